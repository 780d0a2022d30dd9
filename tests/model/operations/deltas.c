#include "tests/model/operations/deltas.h"

#include "tests/model/operations.h"

#ifdef VARVE_TESTS_LACK_NET
void restore_through_a_delta(replica *r, const varve_snapshot *snapshot, uint32_t flags) {
    ATTEMPT(r, VARVE_OK, varve_snapshot_restore(r->world, snapshot, flags));
}
#else
#include <varve/net.h>

void restore_through_a_delta(replica *r, const varve_snapshot *snapshot, uint32_t flags) {
    /* A world with a move-only value has no snapshot either, and takes a delta from nothing. */
    varve_snapshot *before = choose_one_in(r->model, 5) ? NULL : varve_snapshot_take(r->world, 0);
    varve_bytes bytes = {0};
    CHECK_EQ(varve_delta_write(before, snapshot, &bytes, NULL, NULL), VARVE_OK);
    varve_snapshot_destroy(before);
    ATTEMPT(r, VARVE_OK, varve_delta_apply(r->world, bytes.data, bytes.size, flags));
    varve_bytes_release(&bytes);
    /* The snapshot that the world keeps holds tokens, which the model does not count. */
    CHECK_OK(r->world, varve_world_compact(r->world));
}
#endif
