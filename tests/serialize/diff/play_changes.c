/* Telling a game's changes from the bookkeeping of play. */
#include "tests/support/theatre.h"

SCENE_TEST(play_changes, only_what_the_game_changed_can_be_kept) {
    const varve_entity entity = theatre_cast(t, "e", "A", t->root);
    CHECK_OK(world, varve_scene_open(world)); /* again, which changes nothing */
    CHECK_OK(world, varve_play_start(world, NULL));
    CHECK_OK(world, varve_play_advance(world, 0.25));
    CHECK_OK(world, varve_set(world, entity, t->a, &(Part){7}));

    varve_diff *changes = varve_play_changes(world);
    size_t keepable = 0;
    for (size_t i = 0; i < varve_diff_count(changes); i++) {
        const varve_diff_entry *entry = varve_diff_at(changes, i);
        if (varve_play_can_keep(entry)) {
            keepable++;
            CHECK_EQ(entry->entity, entity);
            CHECK_EQ(((const Part *)entry->after.value)->number, 7);
        }
    }
    CHECK_EQ(keepable, 1);
    CHECK(varve_diff_count(changes) > keepable);
    CHECK(!varve_play_can_keep(NULL));
    varve_diff_destroy(changes);
    CHECK_OK(world, varve_play_stop(world));
}
