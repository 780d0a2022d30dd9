/* Tables large enough that their chunks share stripes. The validator checks how each chunk follows the last.
 */
#include "storage/chunks.h"
#include "tests/support/fixture.h"

static const size_t chunk_sizes[] = {512, VARVE_DEFAULT_CHUNK_SIZE, 3000, 48000};

/* A table whose entity in slot N has N as its Health, and -N as its Score, which tracks rows. */
typedef struct crowd {
    fixture f;
    size_t chunk_rows, span;
} crowd;

static varve_entity spawn_numbered(const fixture *f, varve_world *world) {
    const int32_t number = (int32_t)varve_entity_count(world) + 1;
    return varve_spawn(world, (varve_value[]){{f->health, &(Health){number}}, {f->score, &(Score){-number}}},
                       2);
}

static void grow_to(const fixture *f, varve_world *world, size_t count) {
    while (varve_entity_count(world) < count) {
        CHECK(spawn_numbered(f, world));
    }
}

static varve_table_stats largest_table(const varve_world *world) {
    varve_table_stats tables[8], largest = {0};
    const size_t count = varve_tables_measure(world, tables, LENGTH(tables));
    CHECK_LE(count, LENGTH(tables));
    for (size_t i = 0; i < count; i++) {
        largest = tables[i].entity_count > largest.entity_count ? tables[i] : largest;
    }
    return largest;
}

enum {
    SHORT_CHUNKS = 16 /* those of a table's first stripes, of 2, 2, 4 and 8 */
};

/* Its table has filled its short stripes. */
static void open_crowd(crowd *c, size_t chunk_size) {
    check_context("chunks of %zu bytes", chunk_size);
    fixture_open(&c->f, chunk_size);
    grow_to(&c->f, c->f.world, chunk_size / 16);
    c->chunk_rows = largest_table(c->f.world).rows_per_chunk;
    c->span = varve_stripe_span(varve_align_up(chunk_size, VARVE_CACHE_LINE));
    grow_to(&c->f, c->f.world, SHORT_CHUNKS * c->chunk_rows);
}

static void check_numbers(const fixture *f, varve_world *world, size_t count) {
    size_t seen = 0;
    const varve_query *query = varve_query_get(
        world, &(varve_query_desc){.terms = {{f->health, VARVE_READ}, {f->score, VARVE_READ}}});
    for (varve_iter it = varve_query_iter(query); varve_next(&it); seen += it.count) {
        const Health *healths = varve_read(&it, 0);
        const Score *scores = varve_read(&it, 1);
        for (size_t i = 0; i < it.count; i++) {
            CHECK(healths[i].points == (int32_t)varve_slot(it.entities[i]) &&
                  scores[i].points == -healths[i].points);
            CHECK(varve_get(world, it.entities[i], f->health) == &healths[i]);
            CHECK(i % 61 != 0 || varve_owner_of(world, &scores[i]) == it.entities[i]);
        }
    }
    CHECK_EQ(seen, count);
    CHECK_VALID(world);
}

/* How many times a walk over the component starts at a new place in memory. */
static size_t count_streams(const varve_world *world, varve_component health) {
    varve_slice slices[128];
    const size_t count = varve_slices(world, health, slices, LENGTH(slices));
    CHECK_LE(count, LENGTH(slices));
    size_t streams = 1;
    for (size_t i = 1; i < count; i++) {
        streams += slices[i].values != (const Health *)slices[i - 1].values + slices[i - 1].count;
    }
    return streams;
}

/* Whether the only Score written after a tick is this entity's. */
static bool is_only_change(const fixture *f, varve_world *world, varve_tick since, varve_entity entity) {
    varve_iter it = varve_query_since(
        varve_query_get(world, &(varve_query_desc){.terms = {{f->score, VARVE_CHANGED}}}), since);
    return varve_next(&it) && it.count == 1 && it.entities[0] == entity && !varve_next(&it);
}

static void for_each_size(void (*body)(crowd *c)) {
    for (size_t i = 0; i < LENGTH(chunk_sizes); i++) {
        crowd c;
        open_crowd(&c, chunk_sizes[i]);
        body(&c);
        fixture_close(&c.f);
    }
}

#define STRIPE_TEST(name)              \
    static void name##_body(crowd *c); \
    Test(stripes, name) {              \
        for_each_size(name##_body);    \
    }                                  \
    static void name##_body(crowd *c)

Test(stripes, two_or_more_fill_most_of_a_slab) {
    CHECK_EQ(varve_stripe_span(VARVE_DEFAULT_CHUNK_SIZE), 16);
    CHECK_EQ(varve_stripe_span(VARVE_MAX_CHUNK_SIZE), 1);
    for (size_t size = VARVE_MIN_CHUNK_SIZE; size <= (size_t)2 * VARVE_DEFAULT_CHUNK_SIZE; size += 64) {
        const size_t stripe = varve_stripe_span(size) * size;
        CHECK(stripe <= VARVE_HUGE_PAGE / 2 && VARVE_HUGE_PAGE % stripe <= VARVE_HUGE_PAGE / 7);
    }
}

STRIPE_TEST(each_is_as_long_as_all_before_it_up_to_the_longest) {
    varve_world *world = fixture_twin(&c->f);
    const size_t ends[] = {2, 4, 8, SHORT_CHUNKS, SHORT_CHUNKS + c->span, SHORT_CHUNKS + 2 * c->span};
    for (size_t i = 0; i < LENGTH(ends); i++) {
        grow_to(&c->f, world, ends[i] * c->chunk_rows);
        CHECK_EQ(count_streams(world, c->f.health), i + 1);
        CHECK(spawn_numbered(&c->f, world));
        CHECK_EQ(count_streams(world, c->f.health), i + 2);
        check_numbers(&c->f, world, ends[i] * c->chunk_rows + 1);
    }
    varve_world_destroy(world);
}

STRIPE_TEST(a_table_made_at_once_has_the_longest_from_its_third_chunk) {
    varve_world *world = fixture_twin(&c->f);
    const varve_column columns[] = {{.component = c->f.health}, {.component = c->f.score}};
    CHECK_OK(world, varve_spawn_many(world, columns, 2, (2 + 2 * c->span) * c->chunk_rows, NULL));
    CHECK_EQ(count_streams(world, c->f.health), 3);
    CHECK_VALID(world);
    varve_world_destroy(world);
}

STRIPE_TEST(statistics_count_a_stripe_whole_and_free_it_with_its_last_row) {
    varve_world *world = c->f.world;
    const size_t before = largest_table(world).chunk_bytes;
    const varve_entity first = spawn_numbered(&c->f, world);
    CHECK_EQ(largest_table(world).chunk_count, SHORT_CHUNKS + 1);
    const size_t stripe = before / SHORT_CHUNKS * c->span;
    CHECK_EQ(largest_table(world).chunk_bytes, before + stripe);
    const size_t total = varve_world_measure(world).total_bytes;
    CHECK_OK(world, varve_destroy(world, first));
    CHECK_OK(world, varve_world_compact(world));
    CHECK_EQ(largest_table(world).chunk_bytes, before);
    CHECK_LE(varve_world_measure(world).total_bytes, total - stripe);
}

STRIPE_TEST(an_address_past_the_last_row_has_no_owner) {
    grow_to(&c->f, c->f.world, (SHORT_CHUNKS + 2) * c->chunk_rows);
    const varve_entity last = varve_entity_at(c->f.world, (uint32_t)varve_entity_count(c->f.world));
    const Health *value = varve_get(c->f.world, last, c->f.health);
    CHECK_EQ(varve_owner_of(c->f.world, value), last);
    CHECK_EQ(varve_owner_of(c->f.world, value + 1), 0);
}

STRIPE_TEST(a_written_row_alone_counts_as_changed_wherever_it_is_carried) {
    varve_world *world = c->f.world;
    const uint32_t count = (uint32_t)((SHORT_CHUNKS + 3) * c->chunk_rows);
    grow_to(&c->f, world, count);
    const varve_tick since = varve_mark(world);
    const varve_entity last = varve_entity_at(world, count);
    CHECK(varve_get_mut(world, last, c->f.score));
    CHECK_OK(world, varve_destroy(world, varve_entity_at(world, count - (uint32_t)c->chunk_rows - 1)));
    CHECK(is_only_change(&c->f, world, since, last));
    check_numbers(&c->f, world, count - 1);
}

STRIPE_TEST(they_are_retagged_restored_swapped_and_compacted) {
    varve_world *world = c->f.world;
    const size_t count = (3 * c->span + 2) * c->chunk_rows + 1;
    grow_to(&c->f, world, count);
    const uint64_t checksum = varve_checksum(world, 0);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    const varve_query *all = varve_query_get(world, NULL);
    CHECK_OK(world, varve_add_all(world, all, c->f.enemy, NULL));
    check_numbers(&c->f, world, count);

    /* The second table is made while the first is whole, which leaves gaps for compacting to close. */
    CHECK_OK(world, varve_add_all(world, all, c->f.position, NULL));
    const size_t total = varve_world_measure(world).total_bytes;
    CHECK_OK(world, varve_world_compact(world));
    CHECK(varve_world_measure(world).total_bytes < total);
    check_numbers(&c->f, world, count);

    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    varve_snapshot_destroy(snapshot);
    varve_world *other = fixture_twin(&c->f);
    CHECK_OK(world, varve_world_swap(world, other));
    CHECK_EQ(varve_checksum(other, 0), checksum);
    grow_to(&c->f, other, count + c->span * c->chunk_rows);
    check_numbers(&c->f, other, count + c->span * c->chunk_rows);
    varve_world_destroy(other);
}

/* Destroys the entities in the highest slots. */
static void shrink_to(varve_world *world, size_t count) {
    for (size_t slot = varve_entity_count(world); slot > count; slot--) {
        CHECK_OK(world, varve_destroy(world, varve_entity_at(world, (uint32_t)slot)));
    }
}

static void check_restore_allocates_nothing(fixture *f, varve_world *world) {
    const size_t count = varve_entity_count(world);
    varve_history *history = varve_history_create(world, NULL);
    CHECK_OK(world, varve_history_record(history, 1));
    CHECK_OK(world, varve_history_restore(history, 1, 0));
    shrink_to(world, 1);
    const size_t allocations = f->memory.allocations;
    CHECK_OK(world, varve_history_restore(history, 1, 0));
    CHECK_EQ(f->memory.allocations, allocations);
    CHECK_EQ(varve_entity_count(world), count);
    CHECK_VALID(world);
    varve_history_destroy(history);
}

STRIPE_TEST(a_table_that_grew_row_by_row_is_restored_at_once_in_the_memory_it_had) {
    grow_to(&c->f, c->f.world, 3 * c->span * c->chunk_rows);
    check_restore_allocates_nothing(&c->f, c->f.world);
}

STRIPE_TEST(a_table_of_short_stripes_is_restored_at_once_in_the_memory_it_had) {
    check_restore_allocates_nothing(&c->f, c->f.world);
}

STRIPE_TEST(a_table_made_at_once_is_restored_to_a_few_chunks_in_the_memory_it_had) {
    varve_world *world = fixture_twin(&c->f);
    const varve_column columns[] = {{.component = c->f.health}, {.component = c->f.score}};
    CHECK_OK(world, varve_spawn_many(world, columns, 2, (2 + SHORT_CHUNKS) * c->chunk_rows, NULL));
    shrink_to(world, c->span / 2 * c->chunk_rows);
    check_restore_allocates_nothing(&c->f, world);

    /* Compacted to one chunk, it is a small table again. */
    shrink_to(world, c->chunk_rows);
    CHECK_OK(world, varve_world_compact(world));
    const size_t one_chunk = largest_table(world).chunk_bytes;
    CHECK(spawn_numbered(&c->f, world));
    CHECK_EQ(largest_table(world).chunk_bytes, 2 * one_chunk);
    varve_world_destroy(world);
}

STRIPE_TEST(no_memory_for_one_changes_nothing) {
    varve_world *world = c->f.world;
    const size_t count = varve_entity_count(world);
    const varve_column columns[] = {{.component = c->f.health}, {.component = c->f.score}};
    size_t nth = 0;
    for (varve_status status = VARVE_ERR_MEMORY; status != VARVE_OK;) {
        CHECK_EQ(status, VARVE_ERR_MEMORY);
        check_numbers(&c->f, world, count);
        counter_fail_at(&c->f.memory, ++nth);
        status = varve_spawn_many(world, columns, 2, 3 * count, NULL);
        counter_recover(&c->f.memory);
    }
    CHECK_LE(3, nth);
    CHECK_EQ(varve_entity_count(world), 4 * count);
}

STRIPE_TEST(a_first_chunk_keeps_its_values_and_ticks_into_a_stripe_and_out_again) {
    varve_world *world = fixture_twin(&c->f);
    grow_to(&c->f, world, c->chunk_rows);
    const size_t one_chunk = largest_table(world).chunk_bytes;
    const varve_tick since = varve_mark(world);
    const varve_entity written = varve_entity_at(world, (uint32_t)c->chunk_rows);
    CHECK(varve_get_mut(world, written, c->f.score));

    for (size_t nth = 1; varve_entity_count(world) == c->chunk_rows; nth++) {
        check_numbers(&c->f, world, c->chunk_rows);
        CHECK_EQ(largest_table(world).chunk_bytes, one_chunk);
        counter_fail_at(&c->f.memory, nth);
        spawn_numbered(&c->f, world);
        counter_recover(&c->f.memory);
    }
    check_numbers(&c->f, world, c->chunk_rows + 1);
    CHECK_EQ(count_streams(world, c->f.health), 1);
    shrink_to(world, c->chunk_rows);
    CHECK(is_only_change(&c->f, world, since, written));

    CHECK_OK(world, varve_world_compact(world));
    CHECK_EQ(largest_table(world).chunk_bytes, one_chunk);
    check_numbers(&c->f, world, c->chunk_rows);
    CHECK(is_only_change(&c->f, world, since, written));
    varve_world_destroy(world);
}

/* A world whose table has one chunk, which is full, so that the next row moves it. */
static varve_world *open_brimful(crowd *c) {
    varve_world *world = fixture_twin(&c->f);
    grow_to(&c->f, world, c->chunk_rows);
    return world;
}

static int32_t health_at(const crowd *c, const varve_world *world, size_t slot) {
    return ((const Health *)varve_get(world, varve_entity_at(world, (uint32_t)slot), c->f.health))->points;
}

STRIPE_TEST(the_call_that_moves_a_first_chunk_may_take_its_values_from_there) {
    enum {
        SPAWN,
        SPAWN_MANY,
        ADD,
        CLONE,
        CALLS
    };
    for (int call = SPAWN; call < CALLS; call++) {
        varve_world *world = open_brimful(c);
        const varve_entity first = varve_entity_at(world, 1);
        const Health *healths = varve_get(world, first, c->f.health);
        if (call == SPAWN) {
            CHECK(varve_spawn(world, (varve_value[]){{c->f.health, healths}, {c->f.score, NULL}}, 2));
        } else if (call == SPAWN_MANY) {
            const varve_column columns[] = {{c->f.health, healths, sizeof *healths}, {c->f.score, NULL, 0}};
            CHECK_OK(world, varve_spawn_many(world, columns, 2, c->chunk_rows, NULL));
        } else if (call == ADD) {
            const varve_entity entity = varve_spawn(world, &(varve_value){c->f.score, NULL}, 1);
            CHECK_OK(world, varve_add(world, entity, c->f.health, varve_get(world, first, c->f.health)));
        } else {
            CHECK(varve_clone(world, first, 0));
        }
        CHECK(varve_get(world, first, c->f.health) != healths);
        for (size_t slot = c->chunk_rows + 1; slot <= varve_entity_count(world); slot++) {
            CHECK_EQ(health_at(c, world, slot), slot - c->chunk_rows);
        }
        CHECK_VALID(world);
        varve_world_destroy(world);
    }
}

STRIPE_TEST(a_call_that_fails_to_grow_a_first_chunk_leaves_pointers_and_iterators_valid) {
    varve_world *world = open_brimful(c);
    const varve_query *query =
        varve_query_get(world, &(varve_query_desc){.terms = {{c->f.health, VARVE_WRITE}}});
    const varve_column columns[] = {{.component = c->f.health}, {.component = c->f.score}};
    varve_iter it = varve_query_iter(query);
    CHECK(varve_next(&it));
    const Health *healths = varve_read(&it, 0);
    size_t nth = 0;
    for (varve_status status = VARVE_ERR_MEMORY; status != VARVE_OK;) {
        CHECK_EQ(status, VARVE_ERR_MEMORY);
        CHECK(varve_write(&it, 0) == healths && varve_get(world, it.entities[0], c->f.health) == healths);
        CHECK_EQ(healths[c->chunk_rows - 1].points, c->chunk_rows);
        counter_fail_at(&c->f.memory, ++nth);
        status = varve_spawn_many(world, columns, 2, 4 * c->chunk_rows, NULL);
        counter_recover(&c->f.memory);
    }
    CHECK_LE(3, nth);
    CHECK(!varve_read(&it, 0));
    varve_world_destroy(world);
}
