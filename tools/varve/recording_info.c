/* varve info for a recording. It reads only the frames' heads. */
#include "tools/varve/console.h"
#include "tools/varve/recording.h"

#include <inttypes.h>

#ifdef VARVE_COMMAND_REPLAYS

#define RELEASE_FORMAT "%" PRIu32 ".%" PRIu32 ".%" PRIu32
#define RELEASE_PARTS(release) (release) / 10000, (release) / 100 % 100, (release) % 100

typedef struct totals {
    uint64_t keyframe_bytes, delta_bytes, input_bytes;
    varve_recorded_frame first, last;
} totals;

static totals add_up(const replay *run) {
    totals sum = {.first = varve_recording_frame_at(run->recording, 0),
                  .last = varve_recording_frame_at(run->recording, run->chosen)};
    for (size_t i = 0; i < run->info.frame_count; i++) {
        const varve_recorded_frame frame = varve_recording_frame_at(run->recording, i);
        *(frame.is_keyframe ? &sum.keyframe_bytes : &sum.delta_bytes) += frame.state_size;
        sum.input_bytes += frame.input_size;
    }
    return sum;
}

static void add_text(text *out, const replay *run, const totals *sum) {
    const varve_recording_info *info = &run->info;
    text_escape(out, run->path);
    text_print(out,
               "\n  format     recording, version %" PRIu32 ", %" PRIu64
               " bytes\n  written by varve " RELEASE_FORMAT "\n  holds      ",
               info->version, info->size, RELEASE_PARTS(info->release));
    text_count(out, info->frame_count, "frame", "frames");
    if (info->frame_count > 0) {
        text_print(out, ": %" PRIu64 " to %" PRIu64, sum->first.number, sum->last.number);
    }
    text_print(out,
               "\n  keyframes  %zu, in %" PRIu64 " bytes\n  deltas     %zu, in %" PRIu64
               " bytes\n  inputs     %" PRIu64 " bytes\n  complete   %s%s\n",
               info->keyframe_count, sum->keyframe_bytes, info->frame_count - info->keyframe_count,
               sum->delta_bytes, sum->input_bytes, info->problem ? "no: " : "yes",
               info->problem ? info->problem : "");
}

static void add_json(text *out, const replay *run, const totals *sum) {
    const varve_recording_info *info = &run->info;
    text_add(out, "{\"file\": ");
    text_json(out, run->path);
    text_print(out,
               ", \"format\": \"recording\", \"version\": %" PRIu32 ", \"bytes\": %" PRIu64
               ", \"frames\": %zu, \"keyframes\": %zu, \"keyframe_bytes\": %" PRIu64
               ", \"delta_bytes\": %" PRIu64 ", \"input_bytes\": %" PRIu64,
               info->version, info->size, info->frame_count, info->keyframe_count, sum->keyframe_bytes,
               sum->delta_bytes, sum->input_bytes);
    text_print(out, ", \"release\": \"" RELEASE_FORMAT "\"", RELEASE_PARTS(info->release));
    if (info->frame_count > 0) {
        text_print(out, ", \"first\": %" PRIu64 ", \"last\": %" PRIu64, sum->first.number, sum->last.number);
    }
    text_add(out, ", \"problem\": ");
    text_json(out, info->problem);
    text_add(out, "}\n");
}

int describe_recording(const options *given) {
    replay run;
    const int status = replay_open(&run, given->operands.words[0], given) ? EXIT_YES : replay_complain(&run);
    if (status == EXIT_YES) {
        const totals sum = add_up(&run);
        text out = {0};
        (given->json ? add_json : add_text)(&out, &run, &sum);
        console_write(&out);
        text_release(&out);
    }
    replay_close(&run);
    return status;
}

#endif
