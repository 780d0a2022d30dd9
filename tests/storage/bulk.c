/* Calls that work on many entities at once. */
#include "tests/support/sample.h"

#include <string.h>

enum {
    COUNT = 600
};

WORLD_TEST(bulk, spawn_many_makes_what_as_many_spawns_would) {
    static struct {
        char gap;
        Health health;
    } records[5000];
    static varve_entity entities[LENGTH(records)];
    varve_world *twin = fixture_twin(f), *worlds[] = {f->world, twin};
    for (size_t w = 0; w < 2; w++) { /* both start with holes among their slots */
        spawn_numbered(worlds[w], f->score, 200, entities);
        for (size_t i = 0; i < 200; i += 3) {
            CHECK_OK(worlds[w], varve_destroy(worlds[w], entities[i]));
        }
    }
    for (size_t i = 0; i < LENGTH(records); i++) {
        records[i].health.points = (int32_t)i;
    }
    const varve_column columns[] = {{f->health, &records[0].health, sizeof records[0]},
                                    {f->owned, &(Owned){.value = 3}, 0},
                                    {f->score, NULL, 0},
                                    {f->enemy, NULL, 0}};
    CHECK_OK(f->world, varve_spawn_many(f->world, columns, LENGTH(columns), LENGTH(records), entities));
    for (size_t i = 0; i < LENGTH(records); i++) {
        const varve_value values[] = {
            {f->health, &records[i].health}, {f->owned, columns[1].data}, {f->score, NULL}, {f->enemy, NULL}};
        CHECK_EQ(varve_spawn(twin, values, LENGTH(values)), entities[i]);
    }
    CHECK_EQ(portrait(f->world), portrait(twin));
    CHECK_EQ(f->tokens.live, 2 * LENGTH(records));
    varve_world_destroy(twin);
}

WORLD_TEST(bulk, spawn_many_accepts_none_and_refuses_counts_that_overflow) {
    const varve_column columns[] = {{f->health, NULL, 0}, {f->health, NULL, 0}};
    CHECK_OK(f->world, varve_spawn_many(f->world, columns, 1, 0, NULL));
    varve_create(f->world);
    const size_t counts[] = {SIZE_MAX, SIZE_MAX / 4 + 1, UINT32_MAX, VARVE_DEFAULT_MAX_SLOT};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        CHECK_FAILS(f->world, varve_spawn_many(f->world, columns, 1, counts[i], NULL), VARVE_ERR_LIMIT,
                    "entities");
    }
    CHECK_FAILS(f->world, varve_spawn_many(f->world, columns, 2, 1, NULL), VARVE_ERR_ARGUMENT, "Health");
    CHECK_FAILS(f->world, varve_spawn_many(f->world, NULL, 1, 1, NULL), VARVE_ERR_ARGUMENT, "NULL");
    Health values[2] = {0};
    CHECK_FAILS(f->world, varve_spawn_many(f->world, &(varve_column){f->health, values, 1}, 1, 2, NULL),
                VARVE_ERR_ARGUMENT, "stride");
    CHECK_FAILS(f->world,
                varve_spawn_many(f->world, &(varve_column){f->health, values, SIZE_MAX / 2}, 1, 4, NULL),
                VARVE_ERR_LIMIT, "overflow");
    CHECK_EQ(varve_entity_count(f->world), 1);
}

WORLD_TEST(bulk, add_all_gives_matches_a_copy_unless_they_have_one) {
    varve_entity entities[COUNT];
    populate(f, COUNT, entities);
    const varve_query *placed = QUERY(f->world, {f->position, VARVE_READ});
    CHECK_OK(f->world, varve_add_all(f->world, placed, f->owned, varve_get(f->world, entities[8], f->owned)));
    for (int32_t i = 0; i < COUNT; i++) {
        CHECK(i % 2 ? !varve_has(f->world, entities[i], f->owned)
                    : owned_value(f, entities[i]) == (i % 4 ? 8 : i));
        CHECK_EQ(number_of(f->world, entities[i], f->health), i);
    }
}

WORLD_TEST(bulk, add_all_and_remove_all_append_rows_in_order) {
    const varve_component added[] = {f->enemy, f->score};
    for (size_t run = 0; run < 4; run++) {
        const varve_component component = added[run % 2];
        const size_t residents = run / 2 * 7; /* the table moved into is empty, or not */
        varve_entity entities[COUNT], order[COUNT];
        const varve_column columns[] = {{f->health, NULL, 0}, {component, NULL, 0}};
        CHECK_OK(f->world, varve_spawn_many(f->world, columns, 2, residents, entities));
        spawn_numbered(f->world, f->health, COUNT - residents, entities + residents);
        const varve_query *healthy = QUERY(f->world, {f->health, VARVE_READ});

        CHECK_OK(f->world, varve_add_all(f->world, healthy, component, NULL));
        CHECK_EQ(collect(varve_query_iter(QUERY(f->world, {component, VARVE_READ})), order, COUNT), COUNT);
        CHECK(memcmp(order, entities, sizeof order) == 0);
        CHECK_VALID(f->world);

        CHECK_OK(f->world, varve_remove_all(f->world, healthy, component));
        CHECK_EQ(varve_count(f->world, component), 0);
        CHECK_EQ(collect(varve_query_iter(healthy), order, COUNT), COUNT);
        CHECK(memcmp(order, entities, sizeof order) == 0);
        CHECK_EQ(number_of(f->world, entities[COUNT - 1], f->health), COUNT - 1 - residents);
        CHECK_OK(f->world, varve_world_clear(f->world));
    }
}

WORLD_TEST(bulk, tagging_everything_moves_whole_chunks_and_no_value) {
    static varve_entity entities[10000];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    const void *value = varve_get(f->world, entities[5000], f->health);
    const varve_query *healthy = QUERY(f->world, {f->health, VARVE_READ});
    CHECK_OK(f->world, varve_add_all(f->world, healthy, f->enemy, NULL));
    CHECK(varve_has(f->world, entities[5000], f->enemy));
    CHECK(varve_get(f->world, entities[5000], f->health) == value);
    CHECK_EQ(varve_owner_of(f->world, value), entities[5000]);
    CHECK_OK(f->world, varve_remove_all(f->world, healthy, f->enemy));
    CHECK(varve_get(f->world, entities[5000], f->health) == value);
}

WORLD_TEST(bulk, remove_all_leaves_what_does_not_match) {
    varve_entity entities[COUNT];
    populate(f, COUNT, entities);
    CHECK_OK(f->world, varve_remove_all(f->world, QUERY(f->world, {f->score, VARVE_READ}), f->owned));
    for (int32_t i = 0; i < COUNT; i++) {
        CHECK_EQ(varve_has(f->world, entities[i], f->owned), i % 4 == 0 && i % 3 != 0);
        CHECK_EQ(number_of(f->world, entities[i], f->health), i);
    }
    CHECK_EQ(f->tokens.live, varve_count(f->world, f->owned) + 1);
}

WORLD_TEST(bulk, destroy_all_takes_matches_and_their_subtrees) {
    varve_entity entities[COUNT];
    populate(f, COUNT, entities); /* each sixth is a child of the one before, which has a Position */
    CHECK_OK(f->world, varve_set_parent(f->world, entities[2], entities[0]));
    CHECK_OK(f->world, varve_set_parent(f->world, entities[6], entities[1]));
    CHECK_OK(f->world, varve_destroy_all(f->world, QUERY(f->world, {f->position, VARVE_READ})));
    for (int32_t i = 0; i < COUNT; i++) {
        CHECK_EQ(varve_is_alive(f->world, entities[i]), i % 2 == 1 && i % 6 != 5);
    }
    CHECK_EQ(varve_first_child(f->world, entities[1]), 0);
    CHECK_EQ(varve_slot(varve_create(f->world)), 1);
}

WORLD_TEST(bulk, a_missing_query_or_one_of_another_world_is_refused) {
    varve_world *world = f->world, *other = fixture_twin(f);
    spawn_number(world, f->health, 1);
    spawn_number(other, f->health, 1);
    const uint64_t before = portrait(world);
    const varve_query *queries[] = {NULL, varve_query_get(other, NULL)};
    for (size_t i = 0; i < LENGTH(queries); i++) {
        CHECK_FAILS(world, varve_add_all(world, queries[i], f->enemy, NULL), VARVE_ERR_ARGUMENT, "query");
        CHECK_FAILS(world, varve_remove_all(world, queries[i], f->health), VARVE_ERR_ARGUMENT, "query");
        CHECK_FAILS(world, varve_destroy_all(world, queries[i]), VARVE_ERR_ARGUMENT, "query");
    }
    CHECK(portrait(world) == before && portrait(other) == before);
    varve_world_destroy(other);
}

WORLD_TEST(bulk, get_many_agrees_with_get) {
    varve_entity entities[COUNT];
    populate(f, COUNT, entities);
    CHECK_OK(f->world, varve_destroy(f->world, entities[3]));
    CHECK_OK(f->world, varve_add(f->world, entities[4], f->buffer, NULL));
    entities[6] = 0;
    entities[COUNT - 1] = UINT64_MAX;
    const varve_component components[] = {f->score, f->buffer};
    const size_t found[] = {COUNT / 3 - 2, 1};
    for (size_t c = 0; c < LENGTH(components); c++) {
        const void *values[COUNT];
        void *writable[COUNT];
        CHECK_EQ(varve_get_many(f->world, entities, COUNT, components[c], values), found[c]);
        CHECK_EQ(varve_get_mut_many(f->world, entities, COUNT, components[c], writable), found[c]);
        for (size_t i = 0; i < COUNT; i++) {
            CHECK(values[i] == varve_get(f->world, entities[i], components[c]) && writable[i] == values[i]);
        }
    }
    CHECK_EQ(varve_get_many(f->world, NULL, 0, f->score, NULL), 0);
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
}

WORLD_TEST(bulk, slices_give_every_value_in_iteration_order) {
    varve_entity order[COUNT];
    populate(f, COUNT, NULL);
    collect(varve_query_iter(QUERY(f->world, {f->health, VARVE_READ})), order, COUNT);
    varve_slice slices[COUNT] = {0};
    const size_t count = varve_slices(f->world, f->health, NULL, 0);
    CHECK_EQ(varve_slices(f->world, f->health, slices, 1), count);
    CHECK_EQ(slices[1].count, 0);
    CHECK_EQ(varve_slices(f->world, f->health, slices, COUNT), count);
    size_t row = 0;
    for (size_t s = 0; s < count; s++) {
        for (size_t i = 0; i < slices[s].count; i++, row++) {
            CHECK_EQ(slices[s].entities[i], order[row]);
            CHECK((const Health *)slices[s].values + i == varve_get(f->world, order[row], f->health));
        }
    }
    CHECK_EQ(row, COUNT);
}

WORLD_TEST(bulk, slices_mut_stamps_only_the_slices_that_it_lists) {
    populate(f, COUNT, NULL);
    const varve_query *changed = QUERY(f->world, {f->health, VARVE_CHANGED});
    const varve_tick mark = varve_mark(f->world);
    CHECK(varve_slices_mut(f->world, f->health, NULL, 0) > 1);
    CHECK_LE(varve_changed_tick(f->world, f->health), mark);
    varve_slice_mut slice;
    varve_slices_mut(f->world, f->health, &slice, 1);
    ((Health *)slice.values)[0].points = -5;
    CHECK_EQ(number_of(f->world, slice.entities[0], f->health), -5);
    CHECK_EQ(collect(varve_query_since(changed, mark), NULL, 0), slice.count);
}

WORLD_TEST(bulk, copy_all_copies_values_with_their_entities) {
    populate(f, COUNT, NULL);
    const uint64_t before = portrait(f->world);
    varve_entity entities[COUNT / 4], order[COUNT / 4];
    Owned values[COUNT / 4];
    CHECK_FAILS(f->world, varve_copy_all(f->world, f->owned, entities, values, 149), VARVE_ERR_LIMIT, "150");
    CHECK_OK(f->world, varve_copy_all(f->world, f->owned, entities, NULL, 150));
    CHECK_OK(f->world, varve_copy_all(f->world, f->owned, NULL, values, 150));
    collect(varve_query_iter(QUERY(f->world, {f->owned, VARVE_READ})), order, 150);
    for (size_t i = 0; i < 150; i++) {
        CHECK_EQ(entities[i], order[i]);
        CHECK_EQ(values[i].value, owned_value(f, entities[i]));
    }
    CHECK_EQ(f->tokens.live, 301);
    CHECK_OK(f->world, varve_destroy_values(f->world, f->owned, values, 150));
    CHECK_EQ(portrait(f->world), before);
}

WORLD_TEST(bulk, drain_moves_values_out_and_destroys_their_entities) {
    varve_entity all[COUNT], entities[COUNT / 4];
    Owned values[COUNT / 4];
    populate(f, COUNT, all);
    CHECK_OK(f->world, varve_set_parent(f->world, all[8], all[4])); /* drained, and in a drained subtree */
    CHECK_OK(f->world, varve_add(f->world, all[12], VARVE_DISABLED, NULL));
    const size_t copies = f->tokens.copies;
    CHECK_FAILS(f->world, varve_drain(f->world, f->owned, entities, values, 149), VARVE_ERR_LIMIT, "150");
    CHECK_EQ(varve_entity_count(f->world), COUNT);

    CHECK_OK(f->world, varve_drain(f->world, f->owned, entities, values, 150));
    CHECK_EQ(f->tokens.copies, copies);
    for (size_t i = 0; i < 150; i++) {
        CHECK(owned_is_live(&f->tokens, &values[i]) && entities[i] == all[values[i].value]);
    }
    for (size_t i = 0; i < COUNT; i++) {
        CHECK_EQ(varve_is_alive(f->world, all[i]), i % 4 != 0 && i % 12 != 5);
    }
    CHECK_OK(f->world, varve_destroy_values(f->world, f->owned, values, 150));
    CHECK_OK(f->world, varve_drain(f->world, f->owned, NULL, NULL, 0));
}
