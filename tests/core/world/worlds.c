/* Whole worlds: made alike, cleared, compacted and swapped. */
#include "tests/support/journal.h"
#include "tests/support/sample.h"

enum {
    COUNT = 600
};

WORLD_TEST(worlds, one_made_like_another_has_its_types_under_the_same_ids_and_nothing_else) {
    populate(f, 10, NULL);
    CHECK_OK(f->world, varve_unregister(f->world, f->position));
    varve_world *twin = fixture_twin(f);
    varve_world_destroy(f->world);
    f->world = twin;
    CHECK_EQ(varve_entity_count(twin), 0);
    CHECK(!varve_resource(twin, f->velocity) && !varve_describe(twin, f->position));
    CHECK_EQ(varve_lookup(twin, "Frozen").id, f->frozen.id);
    CHECK_EQ(*(int32_t *)varve_ensure(twin, varve_create(twin), f->health), FULL_HEALTH);
    CHECK_EQ(owned_value(f, spawn_owned(f, 5)), 5);
}

WORLD_TEST(worlds, share_nothing) {
    varve_world *twin = fixture_twin(f);
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    CHECK_EQ(spawn_number(twin, f->health, 2), entity);
    CHECK(VARVE_TAG(twin, Late).id != 0 && varve_lookup(f->world, "Late").id == 0);
    CHECK_OK(twin, varve_unregister(twin, f->health));
    CHECK_EQ(varve_destroy(twin, 0), VARVE_ERR_STALE);
    varve_world_destroy(twin);
    CHECK_EQ(number_of(f->world, entity, f->health), 1);
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
}

WORLD_TEST(worlds, destroying_one_ends_what_was_made_from_it_and_tells_no_observer) {
    journal notices = {0};
    const varve_entity entity = spawn_owned(f, 1);
    journal_observe(&notices, f->world, ALL_EVENTS, ANY_COMPONENT);
    CHECK(varve_query_create(f->world, NULL) && varve_removals_create(f->world, f->owned));
    CHECK_OK(f->world, varve_defer_set(varve_commands_create(f->world), entity, f->owned, &(Owned){0}));
    varve_world_destroy(f->world);
    f->world = NULL;
    CHECK_TEXT(journal_take(&notices), "");
    CHECK_EQ(f->memory.live_blocks + f->tokens.live, 0);
}

WORLD_TEST(worlds, ordinary_changes_leave_the_epoch_alone) {
    const uint64_t epoch = varve_world_epoch(f->world);
    populate(f, 50, NULL);
    churn(f, 1, 100);
    varve_snapshot_destroy(varve_snapshot_take(f->world, 0));
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_EQ(varve_world_epoch(f->world), epoch);
}

WORLD_TEST(worlds, clear_destroys_every_entity_stales_every_handle_and_moves_the_epoch) {
    varve_entity past[3][COUNT];
    for (size_t round = 0; round < LENGTH(past); round++) {
        populate(f, COUNT, past[round]);
        CHECK_EQ(varve_slot(past[round][0]), 1);
        for (size_t i = 0; i < round * COUNT; i++) {
            CHECK(!varve_is_alive(f->world, past[i / COUNT][i % COUNT]));
        }
        const uint64_t epoch = varve_world_epoch(f->world);
        CHECK_OK(f->world, varve_world_clear(f->world));
        CHECK(varve_world_epoch(f->world) != epoch);
        CHECK_EQ(varve_entity_count(f->world) + varve_next_entity(f->world, 0), 0);
        CHECK_EQ(varve_count(f->world, f->health), 0);
        CHECK_VALID(f->world);
        if (round == 1) {
            CHECK_OK(f->world, varve_world_compact(f->world));
        }
    }
}

WORLD_TEST(worlds, clear_resets_resources_to_their_initial_values) {
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, &(Health){1}));
    CHECK_OK(f->world, varve_resource_set(f->world, f->owned, &(Owned){.value = 2}));
    const varve_tick mark = varve_mark(f->world);
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_EQ(((const Health *)varve_resource(f->world, f->health))->points, FULL_HEALTH);
    CHECK_EQ(((const Owned *)varve_resource(f->world, f->owned))->value, 0);
    CHECK(!varve_resource(f->world, f->score));
    CHECK(varve_resource_tick(f->world, f->health) > mark);
}

WORLD_TEST(worlds, clear_tells_observers_and_keeps_them_with_types_and_queries) {
    journal notices = {0};
    const varve_query *query = QUERY(f->world, {f->health, VARVE_READ});
    const varve_entity parent = spawn_number(f->world, f->health, 1);
    CHECK_OK(f->world, varve_set_parent(f->world, varve_create(f->world), parent));
    journal_observe(&notices, f->world, ALL_EVENTS, ANY_COMPONENT);
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_TEXT(journal_take(&notices), "destroy 2; destroy 1; remove 1 Health=1");
    spawn_number(f->world, f->health, 2);
    CHECK_TEXT(journal_take(&notices), "add 1 Health=2");
    CHECK_EQ(varve_query_count(query), 1);
}

WORLD_TEST(worlds, compact_gives_back_chunks_tables_and_slabs) {
    static varve_entity entities[20000];
    populate(f, LENGTH(entities), entities);
    for (size_t i = LENGTH(entities); i-- > 0;) {
        CHECK(i % 5000 == 0 || varve_destroy(f->world, entities[i]) == VARVE_OK);
    }
    const varve_world_stats before = varve_world_measure(f->world);
    CHECK_OK(f->world, varve_world_compact(f->world));
    const varve_world_stats after = varve_world_measure(f->world);
    CHECK_LE(after.table_count, 4 + 1); /* and that of entities with no components */
    CHECK_LE(after.chunk_bytes, 4096);
    CHECK_LE(after.spare_bytes, before.spare_bytes / 8);
    CHECK(after.total_bytes < before.total_bytes);
    CHECK_EQ(after.total_bytes, f->memory.live_bytes);
}

WORLD_TEST(worlds, compact_keeps_no_huge_page_of_a_large_batch_for_a_few_entities) {
    CHECK_OK(f->world, varve_spawn_many(f->world, NULL, 0, 100000, NULL));
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK(varve_create(f->world) != 0);
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_LE(varve_world_measure(f->world).spare_bytes, 256 << 10);
}

WORLD_TEST(worlds, compact_changes_no_handle_value_order_or_future_handle) {
    fixture plain;
    fixture_open(&plain, f->chunk_size);
    fixture *both[] = {f, &plain};
    const varve_query *query = QUERY(f->world, {f->health, VARVE_READ});
    for (uint32_t round = 0; round < 4; round++) {
        for (size_t i = 0; i < 2; i++) {
            varve_world *world = both[i]->world;
            populate(both[i], round == 1 ? 5000 : 200, NULL);
            churn(both[i], round, 200);
            CHECK_OK(world,
                     varve_destroy_all(world, QUERY(world, {round % 2 ? f->health : f->score, VARVE_READ})));
        }
        CHECK_OK(f->world, varve_world_compact(f->world));
        CHECK_VALID(f->world);
        CHECK_EQ(portrait(f->world), portrait(plain.world));
        CHECK_EQ(collect(varve_query_iter(query), NULL, 0), varve_count(plain.world, f->health));
    }
    for (int i = 0; i < 6000; i++) {
        CHECK_EQ(varve_create(f->world), varve_create(plain.world));
    }
    fixture_close(&plain);
}

WORLD_TEST(worlds, swap_exchanges_entities_and_resources_without_copying_rows) {
    varve_entity entities[COUNT];
    populate(f, COUNT, entities);
    CHECK_OK(f->world, varve_add(f->world, entities[3], f->buffer, &(Buffer){33}));
    varve_world *other = fixture_twin(f);
    spawn_numbered(other, f->score, 10, NULL);
    CHECK_OK(other, varve_resource_set(other, f->health, NULL));
    const uint64_t portraits[] = {portrait(f->world), portrait(other)};
    const uint64_t epochs[] = {varve_world_epoch(f->world), varve_world_epoch(other)};
    const void *value = varve_get(f->world, entities[300], f->health);
    const size_t copies = f->tokens.copies;

    CHECK_OK(f->world, varve_world_swap(f->world, other));
    CHECK(portrait(f->world) == portraits[1] && portrait(other) == portraits[0]);
    CHECK(varve_world_epoch(f->world) != epochs[0] && varve_world_epoch(other) != epochs[1]);
    CHECK(varve_get(other, entities[300], f->health) == value);
    CHECK_EQ(varve_owner_of(other, value), entities[300]);
    CHECK_EQ(varve_owner_of(f->world, value), 0);
    CHECK_EQ(number_of(other, entities[3], f->buffer), 33);
    CHECK_EQ(f->tokens.copies, copies);
    CHECK_EQ(varve_slot(varve_create(f->world)), 11);
    CHECK_VALID(f->world);

    varve_world_destroy(f->world); /* the contents do not depend on the world that they came from */
    f->world = other;
    churn(f, 1, 300);
}

WORLD_TEST(worlds, after_a_swap_queries_and_observers_stay_and_see_everything_as_changed) {
    varve_world *staging = fixture_twin(f);
    spawn_numbered(staging, f->score, COUNT, NULL);
    CHECK_OK(staging, varve_resource_set(staging, f->health, NULL));
    spawn_numbered(f->world, f->score, 5, NULL);
    journal notices = {0};
    journal_observe(&notices, f->world, ALL_EVENTS, ANY_COMPONENT);
    for (int frame = 0; frame < 50; frame++) {
        varve_mark(f->world); /* so that the two clocks differ */
    }
    varve_world *worlds[] = {f->world, staging};
    const varve_query *queries[] = {QUERY(f->world, {f->score, VARVE_CHANGED}),
                                    QUERY(staging, {f->score, VARVE_ADDED})};
    const varve_tick marks[] = {varve_mark(f->world), varve_mark(staging)};

    CHECK_OK(f->world, varve_world_swap(f->world, staging));
    for (size_t i = 0; i < 2; i++) {
        CHECK_EQ(collect(varve_query_since(queries[i], marks[i]), NULL, 0), i ? 5 : COUNT);
        CHECK(varve_run_written_tick(worlds[i], f->score) > marks[i]);
        CHECK(varve_structure_tick(worlds[i], f->score) > marks[i]);
        CHECK(varve_resource_tick(worlds[i], f->health) > marks[i]);
        CHECK_EQ(collect(varve_query_since(queries[i], varve_mark(worlds[i])), NULL, 0), 0);
        CHECK_VALID(worlds[i]);
    }
    spawn_number(staging, f->health, 1);
    CHECK_TEXT(journal_take(&notices), "");
    spawn_number(f->world, f->health, 2);
    CHECK_TEXT(journal_take(&notices), "add 601 Health=2");
    varve_world_destroy(staging);
}

WORLD_TEST(worlds, swap_refuses_worlds_whose_types_allocator_or_chunk_size_disagree) {
    populate(f, 20, NULL);
    const uint64_t before = portrait(f->world), epoch = varve_world_epoch(f->world);
    const varve_allocator allocator = counter_allocator(&f->memory);
    varve_world *others[] = {
        fixture_twin(f),
        fixture_twin(f),
        varve_world_create(&(varve_world_desc){.like = f->world, .chunk_size = f->chunk_size}),
        varve_world_create(&(varve_world_desc){.like = f->world, .allocator = allocator, .chunk_size = 2048}),
    };
    VARVE_TAG(others[0], Late);
    CHECK_OK(others[1], varve_unregister(others[1], f->score));
    const char *const causes[] = {"Late", "Score", "allocator", "chunk"};
    for (size_t i = 0; i < LENGTH(others); i++) {
        CHECK_FAILS(f->world, varve_world_swap(f->world, others[i]), VARVE_ERR_MISMATCH, causes[i]);
        CHECK_EQ(varve_entity_count(others[i]), 0);
        varve_world_destroy(others[i]);
    }
    CHECK_FAILS(f->world, varve_world_swap(f->world, NULL), VARVE_ERR_ARGUMENT, "world");
    CHECK_FAILS(f->world, varve_world_swap(f->world, f->world), VARVE_ERR_ARGUMENT, "itself");
    CHECK(portrait(f->world) == before && varve_world_epoch(f->world) == epoch);
}

Test(worlds, swap_accepts_types_registered_apart_only_if_ids_and_layouts_agree) {
    varve_world *worlds[4];
    for (size_t i = 0; i < LENGTH(worlds); i++) {
        worlds[i] = varve_world_create(NULL);
        varve_register(worlds[i], &(varve_component_desc){.name = i == 2 ? "Second" : "First", .size = 4});
        varve_register(worlds[i],
                       &(varve_component_desc){.name = i == 2 ? "First" : "Second", .size = i == 3 ? 8 : 4});
    }
    CHECK_FAILS(worlds[0], varve_world_swap(worlds[0], worlds[2]), VARVE_ERR_MISMATCH, "First");
    CHECK_FAILS(worlds[0], varve_world_swap(worlds[0], worlds[3]), VARVE_ERR_MISMATCH, "Second");
    const varve_component first = varve_lookup(worlds[1], "First");
    const varve_entity entity = spawn_number(worlds[1], first, 7);
    CHECK_OK(worlds[0], varve_world_swap(worlds[0], worlds[1]));
    for (size_t i = 1; i < LENGTH(worlds); i++) {
        varve_world_destroy(worlds[i]);
    }
    CHECK_EQ(number_of(worlds[0], entity, first), 7);
    CHECK_VALID(worlds[0]);
    varve_world_destroy(worlds[0]);
}

WORLD_TEST(worlds, swap_refuses_an_entity_past_the_other_worlds_slot_limit) {
    varve_world *small = varve_world_create(&(varve_world_desc){.allocator = counter_allocator(&f->memory),
                                                                .chunk_size = f->chunk_size,
                                                                .like = f->world,
                                                                .max_slot = 10});
    const varve_entity far = varve_create_at(f->world, 11);
    CHECK_FAILS(f->world, varve_world_swap(f->world, small), VARVE_ERR_LIMIT, "max_slot");
    CHECK_FAILS(small, varve_world_swap(small, f->world), VARVE_ERR_LIMIT, "max_slot");
    CHECK(varve_is_alive(f->world, far));
    varve_world_destroy(small);
}

WORLD_TEST(worlds, a_clear_whose_initial_resources_cannot_be_copied_changes_nothing) {
    varve_component_desc desc = owned_desc(&f->tokens, "First");
    desc.initial = &(Owned){.value = 1};
    CHECK_OK(f->world, varve_resource_set(f->world, varve_register(f->world, &desc), &(Owned){.value = 2}));
    desc.name = "Second";
    CHECK_OK(f->world, varve_resource_set(f->world, varve_register(f->world, &desc), &(Owned){.value = 3}));
    spawn_owned(f, 4);
    const uint64_t before = portrait(f->world);
    f->tokens.failing_copy = f->tokens.copies + 2;
    CHECK_FAILS(f->world, varve_world_clear(f->world), VARVE_ERR_MEMORY, "Second");
    CHECK_EQ(portrait(f->world), before);
}
