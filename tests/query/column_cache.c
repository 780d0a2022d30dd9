/* Loops that take their columns from the query's cache, while things happen that make it stale. */
#include "tests/support/sample.h"

#include <stdio.h>

enum {
    TAGS = 7,
    TABLES = 40 /* more than one fill of the cache, and enough for a loop to prefetch */
};

typedef struct spread {
    fixture *f;
    varve_component tags[TAGS];
    const varve_query *query;
} spread;

/* Lists Health, Score for every second table, and the tags that are the bits of the table's number. */
static size_t list_columns(const spread *s, uint32_t table, varve_column *columns) {
    size_t count = 0;
    columns[count++] = (varve_column){s->f->health, NULL, 0};
    if (table % 2) {
        columns[count++] = (varve_column){s->f->score, NULL, 0};
    }
    for (size_t i = 0; i < TAGS; i++) {
        if (table >> i & 1) {
            columns[count++] = (varve_column){s->tags[i], NULL, 0};
        }
    }
    return count;
}

static varve_status spawn_in(const spread *s, uint32_t table, size_t count) {
    varve_column columns[2 + TAGS];
    return varve_spawn_many(s->f->world, columns, list_columns(s, table, columns), count, NULL);
}

static spread open_spread(fixture *f) {
    spread s = {.f = f,
                .query = QUERY(f->world, {f->health, VARVE_WRITE}, {f->score, VARVE_WRITE | VARVE_OPTIONAL})};
    for (int i = 0; i < TAGS; i++) {
        char name[16];
        snprintf(name, sizeof name, "Tag%d", i);
        s.tags[i] = varve_register(f->world, &(varve_component_desc){.name = name});
    }
    for (uint32_t table = 0; table < TABLES; table++) {
        CHECK_OK(f->world, spawn_in(&s, table, 1 + table % 3));
    }
    return s;
}

static void write_run(const fixture *f, varve_iter *it) {
    const varve_component components[] = {f->health, f->score};
    for (size_t term = 0; term < LENGTH(components); term++) {
        CHECK(varve_read(it, term) == varve_get(f->world, it->entities[0], components[term]));
        CHECK(varve_write(it, term) == varve_read(it, term));
    }
}

static void check_all_changed(const fixture *f, varve_tick mark) {
    const varve_component components[] = {f->health, f->score};
    for (size_t i = 0; i < LENGTH(components); i++) {
        CHECK_EQ(collect(varve_query_since(QUERY(f->world, {components[i], VARVE_CHANGED}), mark), NULL, 0),
                 varve_count(f->world, components[i]));
    }
}

/* Twice: the first loop may be the one that fills the cache. */
static void check_loops(const spread *s) {
    for (int pass = 0; pass < 2; pass++) {
        const varve_tick mark = varve_mark(s->f->world);
        size_t visited = 0;
        for (varve_iter it = varve_query_iter(s->query); varve_next(&it); visited += it.count) {
            write_run(s->f, &it);
        }
        CHECK_EQ(visited, varve_count(s->f->world, s->f->health));
        check_all_changed(s->f, mark);
    }
    CHECK_VALID(s->f->world);
}

WORLD_TEST(column_cache, follows_whatever_moves_a_chunk_or_changes_the_tables) {
    varve_world *world = f->world;
    const spread s = open_spread(f);
    varve_world *other = fixture_twin(f);
    varve_snapshot *saved = varve_snapshot_take(world, 0);
    check_loops(&s);
    CHECK_OK(world, spawn_in(&s, 5, 30));
    check_loops(&s);
    CHECK_OK(world, spawn_in(&s, 6, 5000));
    check_loops(&s);
    CHECK_OK(world, spawn_in(&s, TABLES, 1));
    check_loops(&s);
    CHECK_OK(world, varve_add_all(world, s.query, f->enemy, NULL));
    check_loops(&s);
    CHECK_OK(world, varve_snapshot_restore(world, saved, 0));
    check_loops(&s);
    CHECK_OK(world, varve_world_compact(world));
    check_loops(&s);
    for (int swaps = 0; swaps < 2; swaps++) {
        CHECK_OK(world, varve_world_swap(world, other));
        check_loops(&s);
    }
    CHECK_OK(world, varve_world_clear(world));
    check_loops(&s);
    varve_snapshot_destroy(saved);
    varve_world_destroy(other);
}

WORLD_TEST(column_cache, a_write_through_it_is_undone_by_a_restore) {
    const spread s = open_spread(f);
    check_loops(&s);
    const uint64_t before = portrait(f->world), checksum = varve_checksum(f->world, 0);
    varve_snapshot *saved = varve_snapshot_take(f->world, 0);
    for (varve_iter it = varve_query_iter(s.query); varve_next(&it);) {
        ((Health *)varve_write(&it, 0))[it.count - 1].points++;
    }
    CHECK(varve_checksum(f->world, 0) != checksum);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, saved, 0));
    CHECK_EQ(portrait(f->world), before);
    varve_snapshot_destroy(saved);
}

/* A call that fails ends no loop, but it may have moved the stamps, the list of tables or the cache itself.
 */
WORLD_TEST(column_cache, a_loop_goes_on_after_calls_that_fail_in_its_body) {
    const spread s = open_spread(f);
    check_loops(&s);
    const size_t count = varve_count(f->world, f->health);
    const varve_tick mark = varve_mark(f->world);
    size_t visited = 0;
    uint32_t step = 0;
    varve_iter it = varve_query_iter(s.query);
    for (; varve_next(&it); visited += it.count, step++) {
        const uint32_t tables[] = {step % TABLES, TABLES + step};
        for (size_t i = 0; i < LENGTH(tables); i++) {
            /* Far more chunks than it is allowed allocations. */
            counter_fail_from(&f->memory, 1 + step % 12);
            CHECK_EQ(spawn_in(&s, tables[i], 2000000), VARVE_ERR_MEMORY);
            counter_recover(&f->memory);
        }
        CHECK_EQ(collect(varve_query_iter(s.query), NULL, 0), count);
        write_run(f, &it);
    }
    CHECK_EQ(it.status, VARVE_OK);
    CHECK_EQ(visited, count);
    check_all_changed(f, mark);
}

/* Each query's cache would take about 70 KB, and together they pass the world's budget. */
Test(column_cache, queries_past_the_budget_go_without) {
    fixture f;
    fixture_open(&f, 0);
    spread s = open_spread(&f);
    for (uint32_t table = TABLES; table < 1 << TAGS; table++) {
        CHECK_OK(f.world, spawn_in(&s, table, 1));
    }
    size_t growth = 0, first_growth = 0;
    for (uint32_t number = 0; number < 600; number++) {
        varve_query_desc desc = {.terms = {{f.health, VARVE_WRITE}, {f.score, VARVE_WRITE | VARVE_OPTIONAL}}};
        for (uint32_t term = 2; term < VARVE_MAX_TERMS; term++) {
            desc.terms[term] = (varve_term){number >> (term - 2) & 1 ? f.enemy : f.frozen, VARVE_OPTIONAL};
        }
        const size_t bytes = f.memory.live_bytes;
        CHECK((s.query = varve_query_get(f.world, &desc)));
        growth = f.memory.live_bytes - bytes;
        first_growth = number == 0 ? growth : first_growth;
    }
    CHECK_LE(growth, first_growth / 8);
    check_loops(&s);
    fixture_close(&f);
}

typedef struct reader {
    const varve_query *query;
    int64_t sums[8];
} reader;

static void add_up_health(void *data, uint32_t item, uint32_t worker) {
    (void)worker;
    reader *shared = data;
    shared->sums[item] = 0;
    for (varve_iter it = varve_query_iter(shared->query); varve_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            shared->sums[item] += ((const Health *)varve_read(&it, 0))[i].points;
        }
    }
}

WORLD_TEST(column_cache, threads_fill_it_as_they_loop) {
    const spread s = open_spread(f);
    varve_thread_pool *pool = varve_thread_pool_create(&(varve_thread_pool_desc){.threads = 3});
    const varve_jobs jobs = varve_thread_pool_jobs(pool);
    reader shared = {.query = s.query};
    for (uint32_t round = 0; round < 40; round++) {
        /* By turns, a new table empties the cache, and a chunk that grows voids one entry. */
        CHECK_OK(f->world, spawn_in(&s, round % 2 ? round : TABLES + round, 9));
        jobs.run(add_up_health, &shared, LENGTH(shared.sums), jobs.user);
        for (size_t i = 0; i < LENGTH(shared.sums); i++) {
            CHECK_EQ(shared.sums[i], varve_count(f->world, f->health) * FULL_HEALTH);
        }
    }
    varve_thread_pool_destroy(pool);
}
