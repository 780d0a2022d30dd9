#include "tests/model/operations/deltas.h"

#include "tests/model/operations.h"

#ifdef VARVE_TESTS_LACK_NET
void restore_through_a_delta(replica *r, const varve_snapshot *snapshot, uint32_t flags) {
    ATTEMPT(r, VARVE_OK, varve_snapshot_restore(r->world, snapshot, flags));
}

void restore_through_a_recording(replica *r, const varve_snapshot *snapshot, uint32_t flags) {
    restore_through_a_delta(r, snapshot, flags);
}
#else
#include "tests/serialize/net/tape.h"

#include <stdio.h>

/* The snapshot is the last frame, so unless it is also the first, the seek decodes it without the types. */
static void seek_in_a_recording(replica *r, varve_snapshot *before, const varve_snapshot *snapshot,
                                uint32_t flags) {
    char path[64];
    tape_make_file(path);
    varve_recorder *recorder = varve_recorder_create(path, &(varve_recorder_desc){.synchronous = true}, NULL);
    CHECK(!before || varve_recorder_add(recorder, 0, before, NULL, 0, NULL) == VARVE_OK);
    CHECK_EQ(varve_recorder_add(recorder, 1, snapshot, NULL, 0, NULL), VARVE_OK);
    CHECK_EQ(varve_recorder_finish(recorder, NULL), VARVE_OK);
    varve_snapshot_destroy(before);
    varve_recording *recording = varve_recording_open(path, NULL, NULL);
    ATTEMPT(r, VARVE_OK, varve_recording_seek(r->world, recording, 1, flags));
    varve_recording_close(recording);
    CHECK_EQ(remove(path), 0);
}

static void apply_a_delta(replica *r, varve_snapshot *before, const varve_snapshot *snapshot,
                          uint32_t flags) {
    varve_bytes bytes = {0};
    CHECK_EQ(varve_delta_write(before, snapshot, &bytes, NULL, NULL), VARVE_OK);
    varve_snapshot_destroy(before);
    ATTEMPT(r, VARVE_OK, varve_delta_apply(r->world, bytes.data, bytes.size, flags));
    varve_bytes_release(&bytes);
}

void restore_through_a_delta(replica *r, const varve_snapshot *snapshot, uint32_t flags) {
    /* A world with a move-only value has no snapshot either, and takes a delta from nothing. */
    varve_snapshot *before = choose_one_in(r->model, 5) ? NULL : varve_snapshot_take(r->world, 0);
    (choose_one_in(r->model, 8) ? seek_in_a_recording : apply_a_delta)(r, before, snapshot, flags);
    /* The snapshot that the world keeps holds tokens, which the model does not count. */
    CHECK_OK(r->world, varve_world_compact(r->world));
}

void restore_through_a_recording(replica *r, const varve_snapshot *snapshot, uint32_t flags) {
    seek_in_a_recording(r, choose_one_in(r->model, 2) ? NULL : varve_snapshot_take(r->world, 0), snapshot,
                        flags);
}
#endif
