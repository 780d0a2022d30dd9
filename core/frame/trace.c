/* The profile in Chrome's trace event format: a slice for each timing on its worker's track, a mark where
 * each frame begins, and a track for each counter. Names hold no control characters, so quoting makes them
 * JSON.
 */
#include "core/frame/profile.h"
#include "storage/types/notation.h"

/* Opens an event, and leaves it open for more members. Times are integers, and so the same in any locale. */
static void write_event(varve_text *text, const char *name, char kind, uint32_t worker,
                        uint64_t nanoseconds) {
    varve_text_print(text, ",\n{\"name\":");
    varve_text_quote(text, name, strlen(name));
    varve_text_print(text, ",\"ph\":\"%c\",\"pid\":1,\"tid\":%" PRIu32 ",\"ts\":%" PRIu64 ".%03u", kind,
                     worker + 1, nanoseconds / 1000, (unsigned)(nanoseconds % 1000));
}

static void write_frame(varve_text *text, const varve_profile *profile, uint32_t frames_ago,
                        uint64_t origin) {
    const varve_profile_frame *frame = varve_profile_frame_ago(profile, frames_ago);
    if (profile->latest > frames_ago) {
        write_event(text, "frame", 'i', 0, frame->start - origin);
        varve_text_print(text, ",\"s\":\"p\",\"args\":{\"number\":%" PRIu64 "}}",
                         profile->latest - frames_ago);
    }
    for (size_t i = 0; i < frame->timings.count; i++) {
        const varve_timing *timing = &frame->timings.items[i];
        const uint64_t length = timing->end - timing->start;
        write_event(text, timing->zone->name, 'X', timing->worker, timing->start - origin);
        varve_text_print(text, ",\"dur\":%" PRIu64 ".%03u}", length / 1000, (unsigned)(length % 1000));
    }
    for (size_t i = 0; i < frame->totals.count; i++) {
        if (frame->totals.items[i].is_counted) {
            write_event(text, profile->zones.items[i]->name, 'C', 0, frame->start - origin);
            varve_text_print(text, ",\"args\":{\"value\":%" PRId64 "}}", frame->totals.items[i].counter);
        }
    }
}

size_t varve_profile_trace(const varve_world *world, char *buffer, size_t capacity) {
    const varve_profile *profile = varve_profile_find(world);
    uint64_t origin = UINT64_MAX;
    uint32_t frame_count = 0, worker_count = 1;
    for (const varve_profile_frame *frame; (frame = varve_profile_frame_ago(profile, frame_count));
         frame_count++) {
        origin = VARVE_MIN(origin, frame->start);
        for (size_t i = 0; i < frame->timings.count; i++) {
            origin = VARVE_MIN(origin, frame->timings.items[i].start);
            worker_count = VARVE_MAX(worker_count, frame->timings.items[i].worker + 1);
        }
    }

    varve_text text = {buffer, buffer ? capacity : 0, 0};
    varve_text_print(&text,
                     "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"
                     "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"args\":{\"name\":\"varve\"}}");
    for (uint32_t worker = 0; worker < worker_count; worker++) {
        write_event(&text, "thread_name", 'M', worker, 0);
        varve_text_print(&text, ",\"args\":{\"name\":\"worker %" PRIu32 "\"}}", worker);
    }
    while (frame_count > 0) {
        write_frame(&text, profile, --frame_count, origin);
    }
    varve_text_print(&text, "\n]}\n");
    return varve_text_finish(&text);
}
