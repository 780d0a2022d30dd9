/* The order in which observers hear of what a restore does. */
#include "tests/serialize/diff/expect.h"
#include "tests/support/journal.h"
#include "tests/support/sample.h"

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

/* The table that is made first has the lower chunk number. */
static varve_entity last_local_after_a_restore(bool is_health_first) {
    fixture f;
    fixture_open(&f, 0);
    CHECK_OK(f.world, varve_destroy(f.world, spawn_number(f.world, is_health_first ? f.health : f.score, 0)));
    const varve_entity staying[] = {varve_create(f.world), varve_create(f.world)};
    varve_snapshot *before = take(f.world);
    const varve_entity going[] = {spawn_number(f.world, f.health, 0), spawn_number(f.world, f.score, 0)};
    const varve_entity holders[] = {going[0], going[1], staying[0], staying[1]};
    for (size_t i = 0; i < LENGTH(holders); i++) {
        CHECK_OK(f.world, varve_add(f.world, holders[i], f.buffer, NULL));
    }
    CHECK_OK(f.world, varve_snapshot_restore(f.world, before, 0));
    varve_entity left[LENGTH(staying)];
    CHECK_OK(f.world, varve_copy_all(f.world, f.buffer, left, NULL, LENGTH(left)));
    varve_snapshot_destroy(before);
    fixture_close(&f);
    return left[1];
}

Test(restore, leaves_local_values_in_one_order_however_chunks_are_numbered) {
    CHECK_EQ(last_local_after_a_restore(true), last_local_after_a_restore(false));
}
