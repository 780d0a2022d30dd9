/* The order in which observers hear of what a restore does. */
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

WORLD_TEST(restore, announces_what_comes_and_changes_in_one_order_whatever_the_chunk_size) {
    const varve_value values[] = {{f->health, NULL}, {f->score, NULL}, {f->owned, NULL}};
    varve_entity entities[4];
    for (size_t i = 0; i < LENGTH(entities); i++) {
        entities[i] = varve_spawn(f->world, values, i < 2 ? 3 : 2);
    }
    varve_snapshot *before = take(f->world);
    ((Owned *)varve_get_mut(f->world, entities[0], f->owned))->value = 1;
    ((Owned *)varve_get_mut(f->world, entities[1], f->owned))->value = 1;
    CHECK_OK(f->world, varve_destroy(f->world, entities[2]));
    CHECK_OK(f->world, varve_destroy(f->world, entities[3]));
    journal notices = {0};
    journal_observe(&notices, f->world, VARVE_ON_ADD | VARVE_ON_SET, ANY_COMPONENT);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, VARVE_RESTORE_NOTIFY));
    CHECK_TEXT(journal_take(&notices),
               "set 1 Owned; set 2 Owned; add 3 Health=100; add 3 Score=0; add 4 Health=100; add 4 Score=0");
    varve_snapshot_destroy(before);
}
