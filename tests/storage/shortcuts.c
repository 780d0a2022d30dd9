/* Access by handle in tables large enough for shortcuts. The validator checks every place that one holds. */
#include "storage/shortcuts.h"
#include "core/world/world.h"
#include "tests/support/fixture.h"

#include <stdio.h>

enum {
    MANY = VARVE_SHORTCUT_ROWS * 3
};

static varve_component register_number(varve_world *world, uint32_t index) {
    char name[16];
    snprintf(name, sizeof name, "Number%u", index);
    return varve_register(world, &(varve_component_desc){.name = name, .size = sizeof(uint32_t)});
}

/* Registers types until one has the same entry as this. */
static varve_component register_rival(varve_world *world, varve_component component) {
    varve_component rival = {0};
    for (uint32_t i = 0; rival.id == 0 || (rival.id - component.id) % VARVE_SHORTCUT_COUNT != 0; i++) {
        rival = register_number(world, i);
    }
    return rival;
}

static bool has_shortcut(const varve_world *world, varve_component component) {
    return ((const varve_world_head *)world)->shortcuts[component.id % VARVE_SHORTCUT_COUNT].id ==
           component.id;
}

/* The entities in the first slots get their slot plus `base`, as a four-byte value. */
static void number(varve_world *world, varve_component component, uint32_t base) {
    for (uint32_t slot = 1; slot <= MANY; slot++) {
        const varve_entity entity = varve_entity_at(world, slot);
        CHECK_OK(world, varve_set(world, entity ? entity : varve_create_at(world, slot), component,
                                  &(uint32_t){base + slot}));
    }
}

static void check_numbers(varve_world *world, varve_component component, uint32_t base) {
    for (uint32_t slot = 1; slot <= MANY; slot++) {
        const varve_entity entity = varve_entity_at(world, slot);
        const uint32_t *value = varve_get(world, entity, component);
        CHECK(value && value == varve_get_mut(world, entity, component));
        CHECK_EQ(*value, base + slot);
    }
    CHECK_VALID(world);
}

WORLD_TEST(shortcuts, two_components_that_want_one_entry_keep_their_own_values) {
    const varve_component rival = register_rival(f->world, f->health);
    number(f->world, f->health, 1000);
    number(f->world, rival, 5000);
    CHECK(has_shortcut(f->world, f->health) && !has_shortcut(f->world, rival));
    check_numbers(f->world, f->health, 1000);
    check_numbers(f->world, rival, 5000);
}

WORLD_TEST(shortcuts, an_unregistered_component_leaves_its_entry_to_another) {
    const varve_component rival = register_rival(f->world, f->health);
    number(f->world, f->health, 1000);
    CHECK_OK(f->world, varve_unregister(f->world, f->health));
    CHECK(!varve_has(f->world, varve_entity_at(f->world, 1), f->health));
    number(f->world, rival, 5000);
    CHECK(has_shortcut(f->world, rival));
    check_numbers(f->world, rival, 5000);
}

WORLD_TEST(shortcuts, the_dead_and_those_without_the_component_find_nothing) {
    number(f->world, f->health, 0);
    const varve_entity dead = varve_entity_at(f->world, 7), stripped = varve_entity_at(f->world, 8);
    CHECK_OK(f->world, varve_destroy(f->world, dead));
    CHECK_OK(f->world, varve_remove(f->world, stripped, f->health));
    CHECK(!varve_get(f->world, dead, f->health) && !varve_get(f->world, stripped, f->health));
    CHECK_REFUSED(f->world, varve_get_mut(f->world, dead, f->health), VARVE_ERR_STALE, "not alive");
    CHECK_REFUSED(f->world, varve_get_mut(f->world, stripped, f->health), VARVE_ERR_MISSING, "Health");
}

WORLD_TEST(shortcuts, writes_through_one_reach_snapshots_checksums_and_change_queries) {
    number(f->world, f->health, 0);
    const uint64_t checksum = varve_checksum(f->world, 0);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    const varve_query *changed =
        varve_query_get(f->world, &(varve_query_desc){.terms = {{f->health, VARVE_CHANGED}}});
    for (uint32_t slot = 1; slot <= MANY; slot += 97) {
        const varve_tick since = varve_mark(f->world);
        ((Health *)varve_get_mut(f->world, varve_entity_at(f->world, slot), f->health))->points = -1;
        varve_iter it = varve_query_since(changed, since);
        CHECK(varve_next(&it) && varve_changed_tick(f->world, f->health) > since);
        CHECK(varve_checksum(f->world, 0) != checksum);
        CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
        CHECK_EQ(varve_checksum(f->world, 0), checksum);
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(shortcuts, a_write_through_one_changes_only_its_row_if_rows_are_tracked) {
    number(f->world, f->score, 0);
    CHECK(has_shortcut(f->world, f->score));
    const varve_query *changed =
        varve_query_get(f->world, &(varve_query_desc){.terms = {{f->score, VARVE_CHANGED}}});
    for (uint32_t slot = 1; slot <= MANY; slot += 13) {
        const varve_tick since = varve_mark(f->world);
        const varve_entity entity = varve_entity_at(f->world, slot);
        CHECK_EQ(((Score *)varve_get_mut(f->world, entity, f->score))->points, slot);
        varve_iter it = varve_query_since(changed, since);
        CHECK(varve_next(&it) && it.count == 1 && it.entities[0] == entity && !varve_next(&it));
    }
}

WORLD_TEST(shortcuts, a_component_that_a_whole_table_loses_is_gone) {
    number(f->world, f->health, 1000);
    const varve_query *all = varve_query_get(f->world, NULL);
    for (int round = 0; round < 2; round++) {
        CHECK_OK(f->world, varve_add_all(f->world, all, f->velocity, NULL));
        CHECK_OK(f->world, varve_remove_all(f->world, all, f->velocity));
        CHECK(!varve_has(f->world, varve_entity_at(f->world, 1), f->velocity));
        check_numbers(f->world, f->health, 1000);
    }
}

WORLD_TEST(shortcuts, a_small_table_can_grow_by_several_chunks_in_one_call) {
    number(f->world, f->health, 1000);
    CHECK_OK(f->world, varve_spawn_many(f->world, &(varve_column){.component = f->health}, 1, 10000, NULL));
    const Health *last = varve_get(f->world, varve_entity_at(f->world, MANY + 10000), f->health);
    CHECK_EQ(last->points, FULL_HEALTH);
    check_numbers(f->world, f->health, 1000);
}

WORLD_TEST(shortcuts, they_follow_chunks_that_are_retagged_moved_renumbered_and_swapped) {
    number(f->world, f->health, 1000);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_add_all(f->world, varve_query_get(f->world, NULL), f->enemy, NULL));
    check_numbers(f->world, f->health, 1000);
    CHECK_OK(f->world, varve_world_compact(f->world));
    check_numbers(f->world, f->health, 1000);
    number(f->world, f->score, 0);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    check_numbers(f->world, f->health, 1000);
    varve_snapshot_destroy(snapshot);

    varve_world *other = fixture_twin(f);
    number(other, f->health, 2000);
    CHECK_OK(f->world, varve_world_swap(f->world, other));
    check_numbers(f->world, f->health, 2000);
    check_numbers(other, f->health, 1000);
    varve_world_destroy(other);
}

Test(shortcuts, they_and_the_directory_double_in_different_calls) {
    fixture f;
    fixture_open(&f, TINY_CHUNK);
    const varve_storage *storage = &f.world->storage;
    const varve_shortcut *positions = &storage->head.shortcuts[f.position.id % VARVE_SHORTCUT_COUNT];
    const varve_shortcut *healths = &storage->head.shortcuts[f.health.id % VARVE_SHORTCUT_COUNT];
    const varve_value values[] = {{f.position, &(Position){1, 2}}, {f.velocity, NULL}, {f.health, NULL}};
    const varve_entity first = varve_spawn(f.world, values, LENGTH(values));
    size_t doublings = 0;
    while (storage->directory.count < 2500) {
        const size_t before[] = {storage->directory.capacity, positions->capacity, healths->capacity};
        CHECK(varve_spawn(f.world, values, LENGTH(values)));
        const size_t grown = (size_t)(storage->directory.capacity > before[0]) +
                             (positions->capacity > before[1]) + (healths->capacity > before[2]);
        if (before[0] >= 1024) {
            CHECK_LE(grown, 1);
            doublings += grown;
        }
    }
    CHECK_EQ(doublings, 6);
    CHECK(((const Position *)varve_get(f.world, first, f.position))->y == 2);
    fixture_close(&f);
}
