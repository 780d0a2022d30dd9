/* The order in which observers hear of what a restore takes away. */
#include "tests/serialize/diff/expect.h"
#include "tests/support/journal.h"

WORLD_TEST(restore, announces_the_death_of_children_before_their_parents) {
    varve_world *world = f->world;
    const varve_entity room = varve_create(world), guest = varve_create(world);
    varve_snapshot *before = take(world);
    const varve_entity table = spawn_child(world, room), tray = spawn_child(world, table);
    CHECK_OK(world, varve_set_parent(world, guest, table));
    spawn_child(world, spawn_child(world, table));
    CHECK_OK(world, varve_add(world, spawn_child(world, tray), f->enemy, NULL));
    journal notices = {0};
    journal_observe(&notices, world, VARVE_ON_DESTROY, ANY_COMPONENT);
    CHECK_OK(world, varve_snapshot_restore(world, before, VARVE_RESTORE_NOTIFY));
    CHECK_TEXT(journal_take(&notices), "destroy 7; destroy 4; destroy 6; destroy 5; destroy 3");
    varve_snapshot_destroy(before);
}
