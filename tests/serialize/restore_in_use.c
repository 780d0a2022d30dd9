/* A snapshot lasts for as long as it is being restored, into whichever world. */
#include "tests/support/fixture.h"

static void destroy_snapshot(const varve_notice *notice, void *snapshot) {
    (void)notice;
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore_in_use, an_observer_of_another_world_cannot_destroy_the_snapshot) {
    const varve_entity saved = varve_spawn(f->world, &(varve_value){f->health, &(Health){3}}, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_world *other = fixture_twin(f);
    CHECK(varve_create_at(other, 9) != 0);
    varve_observe(other, &(varve_observer_desc){VARVE_ON_DESTROY, {0}, destroy_snapshot, snapshot});

    CHECK_OK(other, varve_snapshot_restore(other, snapshot, VARVE_RESTORE_NOTIFY));
    CHECK_ERROR(varve_last_error(f->world), VARVE_ERR_BUSY, "cannot destroy a snapshot");
    CHECK_EQ(((const Health *)varve_get(other, saved, f->health))->points, 3);
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(other);
}
