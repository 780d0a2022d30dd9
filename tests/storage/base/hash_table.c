/* The hash table under every map and field index, at sizes where it has many segments. */
#include "storage/base/map.h"
#include "tests/support/fixture.h"

enum {
    MANY = 20000
};

static varve_memory memory_of(counter *count) {
    return (varve_memory){.allocator = counter_allocator(count)};
}

static void *value_of(size_t number) {
    return (void *)(uintptr_t)(number + 1);
}

/* Inserts the numbers below `end`, each under itself modulo `keys`. */
static void fill(varve_memory *memory, varve_map *map, size_t end, size_t keys) {
    while (map->count < end) {
        CHECK(varve_map_reserve(memory, map, 1, "a test"));
        varve_map_insert(map, map->count % keys, value_of(map->count));
    }
}

/* It holds every `step`th number below `end`, each under itself, and nothing else. */
static void check_holds(const varve_map *map, size_t end, size_t step) {
    for (size_t key = 0; key < end + 100; key++) {
        size_t probe = 0;
        const bool is_held = key < end && key % step == 0;
        CHECK(varve_map_next(map, key, &probe) == (is_held ? value_of(key) : NULL));
        CHECK(!is_held || !varve_map_next(map, key, &probe));
    }
    size_t cursor = 0, count = 0;
    for (const varve_map_entry *entry; (entry = varve_hash_table_seek(map, sizeof *entry, &cursor));
         count++) {
        CHECK(entry->value == value_of((size_t)entry->key));
        varve_hash_table_step(map, &cursor);
    }
    CHECK_EQ(count, (end + step - 1) / step);
    CHECK_EQ(map->count, count);
}

static void discard(varve_memory *memory, varve_map *map, const counter *count) {
    varve_map_discard(memory, map);
    CHECK_EQ(count->live_bytes, 0);
    CHECK_EQ(memory->bytes, 0);
}

Test(hash_table, no_insert_allocates_or_probes_for_more_as_the_table_grows) {
    counter count = {0};
    varve_memory memory = memory_of(&count);
    varve_map map = {0};
    for (size_t end = 1; end <= 10 * MANY; end++) {
        const size_t before = memory.bytes;
        fill(&memory, &map, end, SIZE_MAX);
        CHECK_LE(memory.bytes, before + (128 << 10));
    }
    size_t probes = 0;
    for (size_t key = 0; key < map.count; key++) {
        size_t probe = 0;
        CHECK(varve_map_next(&map, key, &probe) == value_of(key));
        probes += probe;
    }
    CHECK_LE(probes, 2 * map.count);
    discard(&memory, &map, &count);
}

Test(hash_table, removing_and_shrinking_keep_the_rest) {
    counter count = {0};
    varve_memory memory = memory_of(&count);
    varve_map map = {0};
    fill(&memory, &map, MANY, SIZE_MAX);
    for (size_t key = 0; key < MANY; key++) {
        if (key % 10) {
            varve_map_remove(&map, key, value_of(key));
        }
    }
    const size_t full = memory.bytes;
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        CHECK_EQ(memory.bytes, full);
        counter_fail_at(&count, nth);
        varve_map_shrink(&memory, &map);
        failures = counter_recover(&count);
        check_holds(&map, MANY, 10);
    }
    CHECK_LE(memory.bytes, full / 4);
    discard(&memory, &map, &count);
}

Test(hash_table, a_failed_split_loses_nothing) {
    counter count = {0};
    varve_memory memory = memory_of(&count);
    varve_map map = {0};
    size_t failures = 0;
    while (map.count < MANY / 4) {
        for (size_t nth = 1; counter_fail_at(&count, nth), !varve_map_reserve(&memory, &map, 1, "a test");
             nth++) {
            check_holds(&map, map.count, 1);
            failures++;
        }
        counter_recover(&count);
        varve_map_insert(&map, map.count, value_of(map.count));
    }
    CHECK_LE(20, failures);
    discard(&memory, &map, &count);
}

Test(hash_table, room_for_many_holds_them_all_whatever_their_keys) {
    counter count = {0};
    varve_memory memory = memory_of(&count);
    varve_map map = {0};
    fill(&memory, &map, MANY, SIZE_MAX);
    counter_fail_at(&count, 1);
    CHECK(!varve_map_reserve(&memory, &map, MANY, "a test"));
    counter_recover(&count);
    CHECK(!varve_map_reserve(&memory, &map, SIZE_MAX / 4, "a test"));
    CHECK(varve_map_reserve(&memory, &map, MANY, "a test"));
    const size_t allocations = count.allocations;
    fill(&memory, &map, 2 * MANY, SIZE_MAX);
    CHECK_EQ(count.allocations, allocations);
    check_holds(&map, 2 * MANY, 1);
    discard(&memory, &map, &count);
}

Test(hash_table, keys_that_repeat_outgrow_a_segment) {
    counter count = {0};
    varve_memory memory = memory_of(&count);
    varve_map map = {0};
    fill(&memory, &map, 6000, 2);
    for (size_t key = 0; key < 2; key++) {
        size_t probe = 0, sum = 0;
        for (void *value; (value = varve_map_next(&map, key, &probe));) {
            sum += (uintptr_t)value;
        }
        CHECK_EQ(sum, 3000 * (3000 + key));
    }
    discard(&memory, &map, &count);
}
