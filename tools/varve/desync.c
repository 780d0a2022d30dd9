/* varve desync: the first frame at which two recordings part. The frames' heads have their checksums, so only
 * that one frame is decoded. A search between its two states then names the entity and the field.
 * Only recordings of releases with different checksums are decoded frame by frame. */
#include "tools/varve/console.h"
#include "tools/varve/recording.h"

#include <varve/checksum.h>
#include <varve/desync.h>
#include <varve/entity.h>

#include <inttypes.h>
#include <string.h>

#ifdef VARVE_COMMAND_REPLAYS

typedef struct comparison {
    replay runs[2];
    size_t at[2];       /* the index of the frame in hand, in each */
    size_t equal_count; /* frames that both have, and in which they agree */
    uint64_t last_equal;
    bool has_parted; /* at the frame in hand */
    bool inputs_differ;
    uint64_t input_frame; /* the first at which they do */

    varve_bytes bytes[2];
    varve_snapshot *snapshots[2];
    varve_desync *searches[2];
} comparison;

static varve_recorded_frame frame_in_hand(const comparison *both, int side) {
    return varve_recording_frame_at(both->runs[side].recording, both->at[side]);
}

/* These return EXIT_YES, or EXIT_TROUBLE after complaining. */

static int compare_inputs(comparison *both, uint64_t frame) {
    varve_bytes *inputs = both->bytes;
    for (int side = 0; side < 2; side++) {
        replay *run = &both->runs[side];
        if (varve_recording_input(run->recording, frame, &inputs[side], &run->error) != VARVE_OK) {
            return replay_complain(run);
        }
    }
    both->input_frame = frame;
    both->inputs_differ = inputs[0].size != inputs[1].size ||
                          (inputs[0].size > 0 && memcmp(inputs[0].data, inputs[1].data, inputs[0].size) != 0);
    return EXIT_YES;
}

static int compare_states(comparison *both) {
    const bool are_comparable = share_checksums(both->runs[0].info.release, both->runs[1].info.release);
    uint64_t checksums[2];
    for (int side = 0; side < 2; side++) {
        replay *run = &both->runs[side];
        if (!are_comparable && !replay_seek(run, both->at[side])) {
            return replay_complain(run);
        }
        checksums[side] = are_comparable ? frame_in_hand(both, side).checksum : varve_checksum(run->world, 0);
    }
    both->has_parted = checksums[0] != checksums[1];
    return EXIT_YES;
}

static int find_frame(comparison *both) {
    while (both->at[0] < both->runs[0].info.frame_count && both->at[1] < both->runs[1].info.frame_count) {
        const varve_recorded_frame ours = frame_in_hand(both, 0), theirs = frame_in_hand(both, 1);
        if (ours.number == theirs.number) {
            if ((!both->inputs_differ && compare_inputs(both, ours.number) != EXIT_YES) ||
                compare_states(both) != EXIT_YES) {
                return EXIT_TROUBLE;
            }
            if (both->has_parted) {
                return EXIT_YES;
            }
            both->equal_count++;
            both->last_equal = ours.number;
        }
        both->at[0] += ours.number <= theirs.number;
        both->at[1] += theirs.number <= ours.number;
    }
    return both->equal_count > 0 ? EXIT_YES : complain("the two recordings have no frame's number in common");
}

static int find_field(comparison *both) {
    varve_error error;
    for (int side = 0; side < 2; side++) {
        replay *run = &both->runs[side];
        if (!replay_seek(run, both->at[side])) {
            return replay_complain(run);
        }
        if (!(both->snapshots[side] = varve_snapshot_take(run->world, 0))) {
            return complain("%s", varve_last_error(run->world)->message);
        }
        if (!(both->searches[side] = varve_desync_create(both->snapshots[side], NULL, &error))) {
            return complain("%s", error.message);
        }
    }
    const varve_bytes *message = &(varve_bytes){0};
    for (int side = 0; !varve_desync_result(both->searches[0]); side = !side) {
        if (varve_desync_step(both->searches[side], message->data, message->size, &both->bytes[side],
                              &error) != VARVE_OK) {
            return complain("%s", error.message);
        }
        message = &both->bytes[side];
    }
    return EXIT_YES;
}

static void add_text(text *out, const comparison *both, const varve_desync_report *report) {
    if (report) {
        text_print(out, "frame %" PRIu64 ": ", frame_in_hand(both, 0).number);
        text_add(out, report->message);
        text_add(out, "\n\"here\" is ");
        text_escape(out, both->runs[0].path);
        text_add(out, ", and \"there\" is ");
        text_escape(out, both->runs[1].path);
        text_add(out, "\n");
    }
    if (both->equal_count > 0) {
        text_add(out, "they agree in ");
        text_count(out, both->equal_count, "frame", "frames");
        text_print(out, ", up to frame %" PRIu64 "\n", both->last_equal);
    }
    if (both->inputs_differ) {
        text_print(out, "their inputs first differ at frame %" PRIu64 "\n", both->input_frame);
    } else if (report) {
        text_add(out, "their inputs are the same up to there\n");
    }
}

static void add_report(text *out, const varve_desync_report *report) {
    static const char *const kinds[] = {"none",  "entity",        "parent",    "component",  "layout",
                                        "value", "sibling_order", "row_order", "next_handle"};
    const char *const members[][2] = {{"kind", kinds[report->kind]},    {"table", report->table},
                                      {"component", report->component}, {"field", report->field},
                                      {"here", report->ours},           {"there", report->theirs},
                                      {"message", report->message}};
    const varve_entity entity = report->entity ? report->entity : report->their_entity;
    if (entity) {
        text_print(out, ", \"id\": \"%" PRIu32 "v%" PRIu32 "\"", varve_slot(entity),
                   varve_generation(entity));
    }
    for (size_t i = 0; i < sizeof members / sizeof members[0]; i++) {
        if (*members[i][1]) {
            text_print(out, ", \"%s\": ", members[i][0]);
            text_json(out, members[i][1]);
        }
    }
}

static void add_json(text *out, const comparison *both, const varve_desync_report *report) {
    text_print(out, "{\"equal_frames\": %zu", both->equal_count);
    if (both->inputs_differ) {
        text_print(out, ", \"input_frame\": %" PRIu64, both->input_frame);
    }
    if (report) {
        text_print(out, ", \"frame\": %" PRIu64, frame_in_hand(both, 0).number);
        add_report(out, report);
    }
    text_add(out, "}\n");
}

static int compare(comparison *both, const options *given) {
    for (int side = 0; side < 2; side++) {
        const char *operand = given->operands.words[side];
        if (names_a_frame(operand)) {
            return complain("%s is one frame; \"varve diff\" compares two of those", operand);
        }
        if (!replay_open(&both->runs[side], operand, given)) {
            return replay_complain(&both->runs[side]);
        }
    }
    if (find_frame(both) != EXIT_YES || (both->has_parted && find_field(both) != EXIT_YES)) {
        return EXIT_TROUBLE;
    }
    text out = {0};
    (given->json ? add_json : add_text)(&out, both,
                                        both->has_parted ? varve_desync_result(both->searches[0]) : NULL);
    console_write(&out);
    text_release(&out);
    return both->has_parted ? EXIT_NO : EXIT_YES;
}

int run_desync(const options *given) {
    comparison both = {.has_parted = false};
    const int status = compare(&both, given);
    for (int side = 0; side < 2; side++) {
        varve_desync_destroy(both.searches[side]);
        varve_snapshot_destroy(both.snapshots[side]);
        varve_bytes_release(&both.bytes[side]);
        replay_close(&both.runs[side]);
    }
    return status;
}

#endif
