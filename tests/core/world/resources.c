/* Resources: one value per type and world. */
#include "tests/support/sample.h"

static int32_t resource_number(const fixture *f, varve_component component) {
    const int32_t *number = varve_resource(f->world, component);
    CHECK(number != NULL);
    return *number;
}

WORLD_TEST(resources, are_set_read_and_written_one_per_type) {
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, NULL));
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, &(Score){1}));
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, &(Score){2}));
    CHECK_OK(f->world, varve_resource_set(f->world, f->frozen, NULL));
    ((Health *)varve_resource_mut(f->world, f->health))->points -= 1;
    CHECK_EQ(resource_number(f, f->health), FULL_HEALTH - 1);
    CHECK_EQ(resource_number(f, f->score), 2);
    CHECK(varve_resource(f->world, f->frozen) && !varve_resource(f->world, f->enemy));
}

WORLD_TEST(resources, an_absent_one_is_reported_missing) {
    varve_world *world = f->world;
    Health out = {-1};
    CHECK(!varve_resource(world, f->health));
    CHECK_EQ(varve_last_error(world)->status, VARVE_OK);
    CHECK_REFUSED(world, varve_resource_mut(world, f->health), VARVE_ERR_MISSING, "Health");
    CHECK_FAILS(world, varve_resource_replace(world, f->health, NULL, &out), VARVE_ERR_MISSING, "Health");
    CHECK_FAILS(world, varve_resource_take(world, f->health, &out), VARVE_ERR_MISSING, "Health");
    CHECK_FAILS(world, varve_resource_remove(world, f->health, &out), VARVE_ERR_MISSING, "Health");
    CHECK(out.points == -1 && !varve_resource(world, f->health) && !varve_resource_tick(world, f->health));
}

WORLD_TEST(resources, replace_and_remove_hand_back_the_old_value_or_destroy_it) {
    varve_world *world = f->world;
    Owned old[2];
    CHECK_OK(world, varve_resource_set(world, f->owned, &(Owned){.value = 1}));
    CHECK_OK(world, varve_resource_replace(world, f->owned, &(Owned){.value = 2}, NULL));
    CHECK_OK(world, varve_resource_replace(world, f->owned, &(Owned){.value = 3}, &old[0]));
    CHECK_OK(world, varve_resource_remove(world, f->owned, &old[1]));
    CHECK(old[0].value == 2 && old[1].value == 3 && !varve_resource(world, f->owned));
    CHECK_EQ(f->tokens.live, 2);
    CHECK_OK(world, varve_destroy_values(world, f->owned, old, 2));

    CHECK_OK(world, varve_resource_set(world, f->owned, &(Owned){.value = 4}));
    CHECK_OK(world, varve_resource_remove(world, f->owned, NULL));
    CHECK_EQ(f->tokens.live, 0);
}

WORLD_TEST(resources, take_leaves_the_initial_value) {
    Health out;
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, &(Health){1}));
    CHECK_FAILS(f->world, varve_resource_take(f->world, f->health, NULL), VARVE_ERR_ARGUMENT, "Health");
    CHECK_OK(f->world, varve_resource_take(f->world, f->health, &out));
    CHECK_EQ(out.points, 1);
    CHECK_EQ(resource_number(f, f->health), FULL_HEALTH);
}

WORLD_TEST(resources, the_new_value_may_be_the_resource_itself_or_the_place_for_the_old_one) {
    CHECK_OK(f->world, varve_resource_set(f->world, f->owned, &(Owned){.value = 1}));
    CHECK_OK(f->world, varve_resource_set(f->world, f->owned, varve_resource(f->world, f->owned)));
    CHECK(owned_is_live(&f->tokens, varve_resource(f->world, f->owned)));
    CHECK_EQ(f->tokens.live, 1);

    Health exchanged = {2};
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, &(Health){1}));
    CHECK_OK(f->world, varve_resource_replace(f->world, f->health, &exchanged, &exchanged));
    CHECK(exchanged.points == 1 && resource_number(f, f->health) == 2);
}

WORLD_TEST(resources, the_tick_moves_with_every_write_and_no_read) {
    varve_world *world = f->world;
    Health out;
    for (int way = 0; way < 5; way++) {
        const varve_tick mark = varve_mark(world);
        varve_resource(world, f->health);
        spawn_number(world, f->health, 1);
        CHECK_LE(varve_resource_tick(world, f->health), mark);
        CHECK_OK(world, way == 0   ? varve_resource_set(world, f->health, NULL)
                        : way == 1 ? (varve_resource_mut(world, f->health) ? VARVE_OK : VARVE_ERR_MISSING)
                        : way == 2 ? varve_resource_replace(world, f->health, NULL, NULL)
                        : way == 3 ? varve_resource_take(world, f->health, &out)
                                   : varve_resource_remove(world, f->health, NULL));
        CHECK(varve_resource_tick(world, f->health) > mark);
    }
}

WORLD_TEST(resources, are_no_entities_components) {
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, NULL));
    CHECK_EQ(varve_entity_count(f->world) + varve_count(f->world, f->health), 0);
    CHECK_EQ(varve_query_count(QUERY(f->world, {f->health, VARVE_READ})), 0);
}

WORLD_TEST(resources, a_pointer_lasts_until_the_resource_is_removed) {
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, &(Score){1}));
    const Score *score = varve_resource(f->world, f->score);
    for (char name[] = "A"; name[0] <= 'Z'; name[0]++) {
        const varve_component type =
            varve_register(f->world, &(varve_component_desc){.name = name, .size = 4});
        CHECK_OK(f->world, varve_resource_set(f->world, type, NULL));
    }
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, &(Score){2}));
    CHECK_EQ(score->points, 2);
    CHECK_OK(f->world, varve_resource_replace(f->world, f->score, &(Score){3}, NULL));
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_EQ(score->points, 3);
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK(score == varve_resource(f->world, f->score));
}
