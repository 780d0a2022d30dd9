/* Handles: how they are issued, claimed, staled and retired. */
#include "tests/support/sample.h"

static varve_entity handle(uint32_t slot, uint32_t generation) {
    return (uint64_t)generation << 32 | slot;
}

WORLD_TEST(entities, a_new_entity_is_alive_and_empty) {
    const varve_entity entity = varve_create(f->world);
    CHECK(varve_is_alive(f->world, entity));
    CHECK_EQ(varve_slot(entity), 1);
    CHECK_EQ(entity, handle(1, varve_generation(entity)));
    CHECK_EQ(varve_entity_at(f->world, 1), entity);
    CHECK_EQ(varve_entity_count(f->world), 1);
    CHECK_EQ(varve_components_of(f->world, entity, NULL, 0), 0);
}

WORLD_TEST(entities, a_destroyed_handle_stays_dead_while_its_slot_is_reused_empty) {
    varve_entity dead[50];
    for (size_t i = 0; i < LENGTH(dead); i++) {
        const varve_entity entity = varve_create(f->world);
        CHECK_EQ(varve_slot(entity), 1);
        CHECK_EQ(varve_components_of(f->world, entity, NULL, 0), 0);
        CHECK_EQ(varve_first_child(f->world, entity), 0);
        for (size_t earlier = 0; earlier < i; earlier++) {
            CHECK(!varve_is_alive(f->world, dead[earlier]));
        }
        CHECK_OK(f->world, varve_add(f->world, entity, f->health, NULL));
        CHECK_OK(f->world, varve_add(f->world, entity, f->buffer, NULL));
        CHECK_OK(f->world, varve_set_parent(f->world, varve_create(f->world), entity));
        CHECK_OK(f->world, varve_destroy(f->world, entity));
        dead[i] = entity;
    }
    CHECK_EQ(varve_entity_count(f->world), 0);
}

WORLD_TEST(entities, the_lowest_free_slot_is_reused_first) {
    static varve_entity entities[9000];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    const uint32_t freed[] = {8999, 64, 4096, 3, 4095}, reused[] = {3, 64, 4095, 4096, 8999, 9001};
    for (size_t i = 0; i < LENGTH(freed); i++) {
        CHECK_OK(f->world, varve_destroy(f->world, entities[freed[i] - 1]));
    }
    for (size_t i = 0; i < LENGTH(reused); i++) {
        CHECK_EQ(varve_slot(varve_create(f->world)), reused[i]);
    }
}

WORLD_TEST(entities, a_slot_whose_generation_would_wrap_is_retired) {
    CHECK_OK(f->world, varve_revive(f->world, handle(1, UINT32_MAX - 3)));
    varve_entity last = varve_entity_at(f->world, 1);
    for (int turn = 0; turn < 10; turn++) {
        CHECK_OK(f->world, varve_destroy(f->world, last));
        const varve_entity entity = varve_create(f->world);
        CHECK(varve_slot(entity) == 2 || varve_generation(entity) > varve_generation(last));
        last = entity;
    }
    CHECK_EQ(varve_slot(last), 2);
    CHECK_REFUSED(f->world, varve_create_at(f->world, 1), VARVE_ERR_LIMIT, "retired");
    CHECK_VALID(f->world);

    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_OK(f->world, varve_world_compact(f->world));
    varve_entity later[3];
    spawn_numbered(f->world, f->health, LENGTH(later), later);
    CHECK_EQ(varve_slot(later[0]), 2);
}

WORLD_TEST(entities, a_retired_slot_can_be_revived_and_retires_again) {
    CHECK_OK(f->world, varve_revive(f->world, handle(1, UINT32_MAX)));
    CHECK_OK(f->world, varve_destroy(f->world, handle(1, UINT32_MAX)));
    CHECK_OK(f->world, varve_revive(f->world, handle(1, 7)));
    CHECK(varve_is_alive(f->world, handle(1, 7)));
    CHECK_OK(f->world, varve_destroy(f->world, handle(1, 7)));
    CHECK(varve_slot(varve_create(f->world)) > 1);
}

WORLD_TEST(entities, reviving_in_a_retired_slot_costs_its_pages_free_slots_and_nothing_else) {
    const varve_entity neighbour = spawn_number(f->world, f->health, 4), last = handle(2, UINT32_MAX);
    for (int turn = 0; turn < 2; turn++) { /* the slot's own last handle costs nothing */
        CHECK_OK(f->world, varve_revive(f->world, last));
        CHECK_OK(f->world, varve_destroy(f->world, last));
    }
    CHECK_EQ(varve_slot(varve_create(f->world)), 3);

    CHECK_OK(f->world, varve_revive(f->world, handle(2, 7)));
    CHECK_EQ(number_of(f->world, neighbour, f->health), 4);
    CHECK_EQ(varve_create(f->world), handle(4096, 0));
    CHECK_OK(f->world, varve_destroy(f->world, handle(2, 7)));
    CHECK_REFUSED(f->world, varve_create_at(f->world, 2), VARVE_ERR_LIMIT, "retired");
}

WORLD_TEST(entities, mutating_calls_refuse_a_stale_handle_and_spare_the_slots_new_entity) {
    varve_world *world = f->world;
    const varve_entity stale = spawn_number(world, f->health, 1);
    CHECK_OK(world, varve_destroy(world, stale));
    const varve_entity heir = spawn_number(world, f->health, 2), child = varve_create(world);
    CHECK_OK(world, varve_set_parent(world, child, heir));
    CHECK_EQ(varve_slot(heir), varve_slot(stale));
    const uint64_t before = portrait(world);

    const varve_entity refused[] = {stale, 0, handle(77777, 1), UINT64_MAX};
    for (size_t i = 0; i < LENGTH(refused); i++) {
        const varve_entity entity = refused[i];
        const char *cause = "not alive";
        Health out = {-1};
        CHECK_FAILS(world, varve_destroy(world, entity), VARVE_ERR_STALE, cause);
        CHECK_FAILS(world, varve_add(world, entity, f->owned, &(Owned){0}), VARVE_ERR_STALE, cause);
        CHECK_FAILS(world, varve_add(world, entity, f->buffer, NULL), VARVE_ERR_STALE, cause);
        CHECK_FAILS(world, varve_set(world, entity, f->health, NULL), VARVE_ERR_STALE, cause);
        CHECK_FAILS(world, varve_remove(world, entity, f->health), VARVE_ERR_STALE, cause);
        CHECK_FAILS(world, varve_take(world, entity, f->health, &out), VARVE_ERR_STALE, cause);
        CHECK_FAILS(world, varve_reshape(world, entity, NULL, 0, &f->health, 1), VARVE_ERR_STALE, cause);
        CHECK_FAILS(world, varve_set_parent(world, entity, 0), VARVE_ERR_STALE, cause);
        CHECK_FAILS(world, varve_insert_before(world, entity, child), VARVE_ERR_STALE, cause);
        CHECK_REFUSED(world, varve_get_mut(world, entity, f->health), VARVE_ERR_STALE, cause);
        CHECK_REFUSED(world, varve_ensure(world, entity, f->health), VARVE_ERR_STALE, cause);
        CHECK_EQ(out.points, -1);
    }
    CHECK_FAILS(world, varve_set_parent(world, child, stale), VARVE_ERR_STALE, "not alive");
    CHECK_FAILS(world, varve_insert_before(world, child, stale), VARVE_ERR_STALE, "not alive");
    CHECK_EQ(portrait(world), before);
    CHECK_EQ(varve_count(world, f->buffer), 0);
}

WORLD_TEST(entities, reading_calls_accept_any_value_and_record_no_error) {
    const varve_entity live = spawn_number(f->world, f->health, 1);
    CHECK_OK(f->world, varve_add(f->world, live, f->buffer, NULL));
    const varve_entity dead = spawn_number(f->world, f->health, 2);
    CHECK_OK(f->world, varve_destroy(f->world, dead));

    const uint32_t edges[] = {0, 1, 2, 3, 4095, 4096, VARVE_MAX_SLOT, VARVE_MAX_SLOT + 1, UINT32_MAX};
    for (size_t s = 0; s < LENGTH(edges); s++) {
        CHECK_EQ(varve_entity_at(f->world, edges[s]), edges[s] == 1 ? live : 0);
        for (size_t g = 0; g < LENGTH(edges); g++) {
            const varve_entity entity = handle(edges[s], edges[g]);
            CHECK_EQ(varve_is_alive(f->world, entity), entity == live);
            CHECK_EQ(varve_has(f->world, entity, f->health), entity == live);
            CHECK_EQ(varve_get(f->world, entity, f->buffer) != NULL, entity == live);
            CHECK_EQ(varve_components_of(f->world, entity, NULL, 0), entity == live ? 2 : 0);
            CHECK_EQ(varve_next_entity(f->world, entity), edges[s] == 0 ? live : 0);
            CHECK_EQ(varve_parent(f->world, entity), 0);
        }
        CHECK(!varve_has(f->world, live, (varve_component){edges[s]}));
    }
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
}

WORLD_TEST(entities, create_at_uses_the_chosen_slot_and_skipped_slots_become_free) {
    const varve_entity far = varve_create_at(f->world, 10000), near = varve_create_at(f->world, 2);
    CHECK_EQ(varve_slot(far), 10000);
    CHECK_EQ(varve_entity_at(f->world, 2), near);
    CHECK_EQ(varve_entity_count(f->world), 2);
    CHECK_EQ(varve_slot(varve_create(f->world)), 1);
    for (uint32_t slot = 3; slot < 10000; slot++) {
        CHECK_EQ(varve_slot(varve_create(f->world)), slot);
    }
    CHECK_EQ(varve_slot(varve_create(f->world)), 10001);
}

WORLD_TEST(entities, create_at_does_not_bring_back_an_old_handle) {
    const varve_entity first = varve_create_at(f->world, 5);
    CHECK_OK(f->world, varve_destroy(f->world, first));
    CHECK_EQ(varve_slot(varve_create_at(f->world, 5)), 5);
    CHECK(!varve_is_alive(f->world, first));
}

WORLD_TEST(entities, revive_brings_back_that_very_handle_empty) {
    const varve_entity entity = spawn_number(f->world, f->health, 3);
    CHECK_OK(f->world, varve_destroy(f->world, entity));
    CHECK_OK(f->world, varve_revive(f->world, entity));
    CHECK(varve_is_alive(f->world, entity));
    CHECK(!varve_has(f->world, entity, f->health));

    CHECK_OK(f->world, varve_revive(f->world, handle(5000, 42)));
    CHECK_EQ(varve_entity_at(f->world, 5000), handle(5000, 42));
    CHECK_EQ(varve_slot(varve_create(f->world)), 2);
}

WORLD_TEST(entities, reviving_an_old_handle_keeps_the_slots_later_ones_dead) {
    varve_entity past[5];
    for (size_t i = 0; i < LENGTH(past); i++) {
        past[i] = varve_create(f->world);
        CHECK_OK(f->world, varve_destroy(f->world, past[i]));
    }
    CHECK_OK(f->world, varve_revive(f->world, past[1]));
    CHECK_OK(f->world, varve_destroy(f->world, past[1]));
    for (int turn = 0; turn < 10; turn++) {
        const varve_entity entity = varve_create(f->world);
        CHECK(!contains(past, LENGTH(past), entity));
        CHECK_OK(f->world, varve_destroy(f->world, entity));
    }
}

WORLD_TEST(entities, claims_refuse_slot_zero_a_live_slot_and_a_slot_past_the_limit_and_grow_nothing) {
    varve_world *world = f->world;
    const varve_entity live = varve_create(world);
    const uint32_t past = VARVE_DEFAULT_MAX_SLOT + 1;
    const size_t allocations = f->memory.allocations;
    CHECK_REFUSED(world, varve_create_at(world, 0), VARVE_ERR_ARGUMENT, "slot 0");
    CHECK_REFUSED(world, varve_create_at(world, 1), VARVE_ERR_EXISTS, "slot 1");
    CHECK_REFUSED(world, varve_create_at(world, past), VARVE_ERR_LIMIT, "134217728");
    CHECK_REFUSED(world, varve_create_at(world, UINT32_MAX), VARVE_ERR_LIMIT, "4294967295");
    CHECK_FAILS(world, varve_revive(world, handle(0, 3)), VARVE_ERR_ARGUMENT, "slot 0");
    CHECK_FAILS(world, varve_revive(world, live), VARVE_ERR_EXISTS, "slot 1");
    CHECK_FAILS(world, varve_revive(world, handle(1, 9)), VARVE_ERR_EXISTS, "slot 1");
    CHECK_FAILS(world, varve_revive(world, handle(past, 1)), VARVE_ERR_LIMIT, "134217728");
    CHECK_EQ(f->memory.allocations, allocations);
    CHECK_EQ(varve_entity_count(world), 1);
    CHECK(varve_is_alive(world, live));
}

Test(entities, max_slot_limits_every_way_to_make_one) {
    varve_world *world = varve_world_create(&(varve_world_desc){.max_slot = 10});
    CHECK_REFUSED(world, varve_create_at(world, 11), VARVE_ERR_LIMIT, "10");
    const varve_entity last = varve_create_at(world, 10);
    CHECK_FAILS(world, varve_spawn_many(world, NULL, 0, 10, NULL), VARVE_ERR_LIMIT, "10");
    CHECK_EQ(varve_entity_count(world), 1);
    CHECK_OK(world, varve_spawn_many(world, NULL, 0, 9, NULL));
    CHECK_REFUSED(world, varve_create(world), VARVE_ERR_LIMIT, "10");
    CHECK_REFUSED(world, varve_spawn(world, NULL, 0), VARVE_ERR_LIMIT, "10");
    CHECK_OK(world, varve_destroy(world, last));
    CHECK_EQ(varve_slot(varve_create(world)), 10);
    CHECK_VALID(world);
    varve_world_destroy(world);
}

/* Nothing is timed: at this size, quadratic work would never finish. */
Test(entities, a_million_slots_can_be_claimed_in_any_order) {
    enum {
        COUNT = 1 << 20
    };
    const uint32_t strides[] = {COUNT - 1, 611953}; /* downwards, and scattered */
    for (size_t s = 0; s < LENGTH(strides); s++) {
        varve_world *world = varve_world_create(NULL);
        for (uint32_t i = 1; i <= COUNT; i++) {
            const uint32_t slot = 1 + i * strides[s] % COUNT;
            CHECK_EQ(varve_slot(varve_create_at(world, slot)), slot);
        }
        CHECK_EQ(varve_slot(varve_create(world)), COUNT + 1);
        varve_world_destroy(world);
    }
}

WORLD_TEST(entities, live_ones_are_visited_in_ascending_slot_order) {
    const uint32_t made[] = {70000, 5, 4096, 1, 4095, 64, 63}, visited[] = {1, 5, 63, 4095, 4096, 70000};
    for (size_t i = 0; i < LENGTH(made); i++) {
        CHECK_OK(f->world, varve_add(f->world, varve_create_at(f->world, made[i]),
                                     i % 2 ? f->health : VARVE_DISABLED, NULL));
    }
    CHECK_OK(f->world, varve_destroy(f->world, varve_entity_at(f->world, 64)));
    varve_entity entity = 0;
    for (size_t i = 0; i < LENGTH(visited); i++) {
        entity = varve_next_entity(f->world, entity);
        CHECK_EQ(varve_slot(entity), visited[i]);
        CHECK_OK(f->world, varve_destroy(f->world, entity)); /* the walk goes on from a dead handle */
    }
    CHECK_EQ(varve_next_entity(f->world, entity), 0);
}

WORLD_TEST(entities, destroying_one_leaves_the_others_values_alone) {
    varve_entity entities[500];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    for (size_t i = 0; i < LENGTH(entities); i += 3) {
        CHECK_OK(f->world, varve_destroy(f->world, entities[i]));
    }
    for (size_t i = 0; i < LENGTH(entities); i++) {
        CHECK(i % 3 ? number_of(f->world, entities[i], f->health) == (int32_t)i
                    : !varve_is_alive(f->world, entities[i]));
    }
    CHECK_EQ(varve_count(f->world, f->health), 333);
}

Test(entities, retired_slots_are_named_when_they_leave_no_room) {
    varve_world *world = varve_world_create(&(varve_world_desc){.max_slot = 10});
    CHECK_OK(world, varve_revive(world, handle(1, UINT32_MAX)));
    CHECK_OK(world, varve_destroy(world, handle(1, UINT32_MAX)));
    CHECK(varve_create(world) != 0);
    CHECK_FAILS(
        world, varve_spawn_many(world, NULL, 0, 9, NULL), VARVE_ERR_LIMIT,
        "1 are retired because they or their page ran out of generations, 1 are in use and 8 are free");

    /* An old handle of a retired slot retires its whole page. */
    CHECK_OK(world, varve_revive(world, handle(1, 0)));
    CHECK_OK(world, varve_world_clear(world));
    CHECK_REFUSED(world, varve_create(world), VARVE_ERR_LIMIT, "of the 10 slots (max_slot), 10 are retired");
    varve_world_destroy(world);
}
