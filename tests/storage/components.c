/* Adding, setting, removing and finding the components of one entity. */
#include "tests/support/sample.h"

WORLD_TEST(components, add_refuses_a_duplicate_and_keeps_the_old_value) {
    const varve_entity entity = varve_create(f->world);
    CHECK_OK(f->world, varve_add(f->world, entity, f->health, &(Health){1}));
    CHECK_FAILS(f->world, varve_add(f->world, entity, f->health, &(Health){2}), VARVE_ERR_EXISTS, "Health");
    CHECK_EQ(number_of(f->world, entity, f->health), 1);
}

WORLD_TEST(components, set_inserts_or_replaces) {
    const varve_entity entity = varve_create(f->world);
    for (int32_t points = 1; points <= 2; points++) {
        CHECK_OK(f->world, varve_set(f->world, entity, f->health, &points));
        CHECK_EQ(number_of(f->world, entity, f->health), points);
        CHECK_EQ(varve_count(f->world, f->health), 1);
    }
}

WORLD_TEST(components, a_null_value_is_the_initial_one_or_zeros) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    CHECK_OK(f->world, varve_set(f->world, entity, f->health, NULL));
    CHECK_OK(f->world, varve_add(f->world, entity, f->score, NULL));
    CHECK_EQ(number_of(f->world, entity, f->health), FULL_HEALTH);
    CHECK_EQ(number_of(f->world, entity, f->score), 0);
}

WORLD_TEST(components, removing_a_missing_one_succeeds) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    CHECK_OK(f->world, varve_remove(f->world, entity, f->score));
    CHECK_EQ(number_of(f->world, entity, f->health), 1);
    CHECK_OK(f->world, varve_remove(f->world, entity, f->health));
    CHECK_OK(f->world, varve_remove(f->world, entity, f->health));
    CHECK(varve_is_alive(f->world, entity) && !varve_has(f->world, entity, f->health));
}

WORLD_TEST(components, take_moves_the_value_out_or_says_it_is_missing) {
    const varve_entity entity = spawn_number(f->world, f->health, 8);
    Health out = {0};
    CHECK_FAILS(f->world, varve_take(f->world, entity, f->health, NULL), VARVE_ERR_ARGUMENT, "Health");
    CHECK_OK(f->world, varve_take(f->world, entity, f->health, &out));
    CHECK_FAILS(f->world, varve_take(f->world, entity, f->health, &out), VARVE_ERR_MISSING, "Health");
    CHECK_EQ(out.points, 8);
}

WORLD_TEST(components, a_tag_is_had_got_and_taken_like_any_other) {
    const varve_entity entity = varve_create(f->world);
    CHECK_OK(f->world, varve_add(f->world, entity, f->enemy, NULL));
    CHECK(varve_get(f->world, entity, f->enemy) && varve_get_mut(f->world, entity, f->enemy));
    CHECK(!varve_has(f->world, entity, f->frozen));
    CHECK_OK(f->world, varve_take(f->world, entity, f->enemy, NULL));
    CHECK(!varve_has(f->world, entity, f->enemy));
}

WORLD_TEST(components, get_mut_needs_the_component_and_ensure_adds_it) {
    const varve_entity entity = varve_create(f->world);
    CHECK_REFUSED(f->world, varve_get_mut(f->world, entity, f->health), VARVE_ERR_MISSING, "Health");
    ((Health *)varve_ensure(f->world, entity, f->health))->points -= 1;
    ((Health *)varve_ensure(f->world, entity, f->health))->points -= 1;
    CHECK_EQ(number_of(f->world, entity, f->health), FULL_HEALTH - 2);
}

WORLD_TEST(components, values_survive_moves_between_tables) {
    varve_entity entities[300];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    for (int32_t i = 0; i < 300; i++) {
        CHECK_OK(f->world, varve_add(f->world, entities[i * 7 % 300], f->score, &(Score){i * 7 % 300 * 2}));
        CHECK_OK(f->world, varve_set(f->world, entities[i * 3 % 300], f->enemy, NULL));
    }
    for (int32_t i = 0; i < 300; i++) {
        CHECK_EQ(number_of(f->world, entities[i], f->health), i);
        CHECK_OK(f->world, varve_remove(f->world, entities[i], f->health));
        CHECK_EQ(number_of(f->world, entities[i], f->score), i * 2);
        CHECK_EQ(varve_has(f->world, entities[i], f->enemy), i % 3 == 0);
    }
}

WORLD_TEST(components, spawn_takes_them_in_any_order_but_each_once) {
    const varve_value values[] = {
        {f->score, &(Score){1}}, {f->health, &(Health){2}}, {f->score, &(Score){3}}};
    const varve_entity first = varve_spawn(f->world, values, 2);
    const size_t tables = varve_world_measure(f->world).table_count;
    const varve_entity second = varve_spawn(f->world, values + 1, 2);
    CHECK_EQ(varve_world_measure(f->world).table_count, tables);
    CHECK_EQ(number_of(f->world, first, f->score), 1);
    CHECK_EQ(number_of(f->world, second, f->score), 3);
    CHECK_EQ(number_of(f->world, second, f->health), 2);
    CHECK_REFUSED(f->world, varve_spawn(f->world, values, 3), VARVE_ERR_ARGUMENT, "Score");
    CHECK_REFUSED(f->world, varve_spawn(f->world, NULL, 1), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_EQ(varve_entity_count(f->world), 2);
}

WORLD_TEST(components, reshape_sets_and_removes_several_in_one_move) {
    const varve_value first[] = {{f->health, NULL}, {f->owned, NULL}, {f->enemy, NULL}};
    const varve_entity entity = varve_spawn(f->world, first, LENGTH(first));
    const size_t tables = varve_world_measure(f->world).table_count;
    const varve_value set[] = {{f->score, &(Score){5}}, {f->health, &(Health){6}}, {f->frozen, NULL}};
    const varve_component remove[] = {f->enemy, f->velocity, f->owned};
    CHECK_OK(f->world, varve_reshape(f->world, entity, set, LENGTH(set), remove, LENGTH(remove)));
    CHECK_EQ(varve_world_measure(f->world).table_count, tables + 1);
    CHECK_EQ(varve_components_of(f->world, entity, NULL, 0), 3);
    CHECK_EQ(number_of(f->world, entity, f->score), 5);
    CHECK_EQ(number_of(f->world, entity, f->health), 6);
    CHECK(varve_has(f->world, entity, f->frozen));
    CHECK_OK(f->world, varve_reshape(f->world, entity, NULL, 0, NULL, 0));
}

WORLD_TEST(components, reshape_refuses_a_component_named_twice_and_changes_nothing) {
    varve_world *world = f->world;
    const varve_entity entity = spawn_number(world, f->health, 1);
    const uint64_t before = portrait(world);
    const varve_value set[] = {{f->health, NULL}, {f->score, NULL}, {f->score, NULL}};
    const varve_component remove[] = {f->health, f->health};
    CHECK_FAILS(world, varve_reshape(world, entity, set, 3, NULL, 0), VARVE_ERR_ARGUMENT, "Score");
    CHECK_FAILS(world, varve_reshape(world, entity, set, 2, remove, 1), VARVE_ERR_ARGUMENT, "Health");
    CHECK_FAILS(world, varve_reshape(world, entity, NULL, 0, remove, 2), VARVE_ERR_ARGUMENT, "Health");
    CHECK_FAILS(world, varve_reshape(world, entity, set, 2, NULL, 1), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_EQ(portrait(world), before);
}

/* Every size of first chunk is outgrown on the way, each time while the source is in it. */
WORLD_TEST(components, a_value_may_point_into_the_table_that_grows) {
    varve_world *world = f->world;
    const varve_entity source = spawn_number(world, f->health, 77);
    for (int i = 0; i < 5000; i++) {
        const varve_value value = {f->health, varve_get(world, source, f->health)};
        varve_entity entity = i % 5 == 0 ? varve_spawn(world, &value, 1) : 0;
        if (i % 5 == 1) {
            CHECK_OK(world,
                     varve_spawn_many(world, &(varve_column){f->health, value.data, 0}, 1, 1, &entity));
        } else if (!entity) {
            entity = varve_create(world);
            const varve_value fresh = {f->health, varve_get(world, source, f->health)};
            CHECK_OK(world, i % 5 == 2   ? varve_add(world, entity, f->health, fresh.data)
                            : i % 5 == 3 ? varve_set(world, entity, f->health, fresh.data)
                                         : varve_reshape(world, entity, &fresh, 1, NULL, 0));
        }
        CHECK_EQ(number_of(world, entity, f->health), 77);
    }
}

WORLD_TEST(components, a_value_may_point_at_a_row_that_the_call_moves) {
    varve_entity entities[40];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    const varve_entity last = entities[39]; /* it fills the hole that the first leaves */
    CHECK_OK(f->world, varve_set(f->world, entities[0], f->score, varve_get(f->world, last, f->health)));
    CHECK_EQ(number_of(f->world, entities[0], f->score), 39);
    CHECK_OK(f->world,
             varve_set(f->world, entities[5], f->score, varve_get(f->world, entities[5], f->health)));
    CHECK_EQ(number_of(f->world, entities[5], f->score), 5);

    const varve_value renamed = {f->score, varve_get(f->world, entities[9], f->health)};
    CHECK_OK(f->world, varve_reshape(f->world, entities[9], &renamed, 1, &f->health, 1));
    CHECK_EQ(number_of(f->world, entities[9], f->score), 9);
}

WORLD_TEST(components, reshape_can_exchange_two_values_of_one_entity) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    CHECK_OK(f->world, varve_add(f->world, entity, f->score, &(Score){2}));
    const varve_value crossed[] = {{f->health, varve_get(f->world, entity, f->score)},
                                   {f->score, varve_get(f->world, entity, f->health)}};
    CHECK_OK(f->world, varve_reshape(f->world, entity, crossed, 2, NULL, 0));
    CHECK_EQ(number_of(f->world, entity, f->health), 2);
    CHECK_EQ(number_of(f->world, entity, f->score), 1);
}

WORLD_TEST(components, owner_of_maps_a_pointer_at_or_into_a_value_to_its_entity) {
    static varve_entity entities[6000];
    populate(f, LENGTH(entities), entities);
    for (size_t i = 0; i < LENGTH(entities); i += 2) {
        const char *position = varve_get(f->world, entities[i], f->position);
        CHECK_EQ(varve_owner_of(f->world, position), entities[i]);
        CHECK_EQ(varve_owner_of(f->world, position + sizeof(Position) - 1), entities[i]);
        CHECK_EQ(varve_owner_of(f->world, varve_get(f->world, entities[i + 1], f->health)), entities[i + 1]);
    }
}

WORLD_TEST(components, owner_of_gives_0_for_any_other_pointer) {
    varve_entity entities[2];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, NULL));
    varve_world *other = fixture_twin(f);
    const void *foreign = varve_get(other, spawn_number(other, f->health, 0), f->health);
    const void *vacated = varve_get(f->world, entities[1], f->health);
    CHECK_OK(f->world, varve_destroy(f->world, entities[1]));
    varve_slice slice;
    varve_slices(f->world, f->health, &slice, 1);

    const void *strangers[] = {NULL,    entities,       f->world, (void *)UINTPTR_MAX,
                               foreign, slice.entities, vacated,  varve_resource(f->world, f->health)};
    for (size_t i = 0; i < LENGTH(strangers); i++) {
        CHECK_EQ(varve_owner_of(f->world, strangers[i]), 0);
    }
    varve_world_destroy(other);
}

WORLD_TEST(components, are_listed_per_entity_by_name_with_local_ones_last) {
    const varve_value values[] = {
        {f->velocity, NULL}, {f->buffer, NULL}, {f->enemy, NULL}, {f->health, NULL}};
    const varve_entity entity = varve_spawn(f->world, values, LENGTH(values));
    const char *const names[] = {"Enemy", "Health", "Velocity", "Buffer"};
    varve_component listed[4] = {0};
    CHECK_EQ(varve_components_of(f->world, entity, listed, 2), 4);
    CHECK_EQ(listed[2].id, 0);
    CHECK_EQ(varve_components_of(f->world, entity, listed, 4), 4);
    for (size_t i = 0; i < LENGTH(names); i++) {
        CHECK_TEXT(varve_describe(f->world, listed[i])->name, names[i]);
    }
}

WORLD_TEST(components, an_unknown_one_is_refused_by_every_call_and_the_world_stays) {
    varve_world *world = f->world;
    varve_entity entities[20];
    populate(f, LENGTH(entities), entities);
    const varve_entity entity = entities[0];
    const varve_query *all = varve_query_get(world, NULL);
    const uint64_t before = portrait(world);
    const varve_component unknown[] = {{0}, {777}, {UINT32_MAX}};
    const char *const causes[] = {"component", "777", "4294967295"};
    for (size_t i = 0; i < LENGTH(unknown); i++) {
        const varve_component bad = unknown[i];
        const varve_status refusal = VARVE_ERR_ARGUMENT;
        const varve_value values[] = {{f->owned, NULL}, {bad, NULL}};
        const char *cause = causes[i];
        int64_t out;
        CHECK_FAILS(world, varve_add(world, entity, bad, NULL), refusal, cause);
        CHECK_FAILS(world, varve_set(world, entity, bad, NULL), refusal, cause);
        CHECK_FAILS(world, varve_remove(world, entity, bad), refusal, cause);
        CHECK_FAILS(world, varve_take(world, entity, bad, &out), refusal, cause);
        CHECK_FAILS(world, varve_reshape(world, entity, values, 2, NULL, 0), refusal, cause);
        CHECK_FAILS(world, varve_reshape(world, entity, values, 1, &bad, 1), refusal, cause);
        CHECK_REFUSED(world, varve_get_mut(world, entity, bad), refusal, cause);
        CHECK_REFUSED(world, varve_ensure(world, entity, bad), refusal, cause);
        CHECK_REFUSED(world, varve_spawn(world, values, 2), refusal, cause);
        CHECK_FAILS(world, varve_spawn_many(world, &(varve_column){bad, NULL, 0}, 1, 3, NULL), refusal,
                    cause);
        CHECK_FAILS(world, varve_add_all(world, all, bad, NULL), refusal, cause);
        CHECK_FAILS(world, varve_remove_all(world, all, bad), refusal, cause);
        CHECK_FAILS(world, varve_copy_all(world, bad, NULL, &out, 1), refusal, cause);
        CHECK_FAILS(world, varve_drain(world, bad, NULL, &out, 1), refusal, cause);
        CHECK_FAILS(world, varve_destroy_values(world, bad, &out, 1), refusal, cause);
        CHECK_FAILS(world, varve_unregister(world, bad), refusal, cause);
        CHECK_FAILS(world, varve_resource_set(world, bad, NULL), refusal, cause);
        CHECK_FAILS(world, varve_resource_replace(world, bad, NULL, NULL), refusal, cause);
        CHECK_FAILS(world, varve_resource_take(world, bad, &out), refusal, cause);
        CHECK_FAILS(world, varve_resource_remove(world, bad, NULL), refusal, cause);
        CHECK_REFUSED(world, varve_resource_mut(world, bad), refusal, cause);
        CHECK_REFUSED(world, varve_slices_mut(world, bad, NULL, 0), refusal, cause);
        CHECK(!varve_resource(world, bad) && !varve_count(world, bad) && !varve_slices(world, bad, NULL, 0));
        CHECK(!varve_changed_tick(world, bad) && !varve_added_tick(world, bad) &&
              !varve_run_written_tick(world, bad) && !varve_structure_tick(world, bad) &&
              !varve_resource_tick(world, bad));
    }
    CHECK_EQ(portrait(world), before);
}
