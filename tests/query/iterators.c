/* Stepping through runs, reading and writing them, and what ends a loop. */
#include "tests/support/sample.h"

#include <stdlib.h>

WORLD_TEST(iterators, a_loop_reads_and_writes_every_row_once) {
    static varve_entity entities[9000];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    CHECK_OK(f->world, varve_add_all(f->world, varve_query_get(f->world, NULL), f->score, NULL));
    varve_iter it = varve_query_iter(QUERY(f->world, {f->score, VARVE_WRITE}, {f->health, VARVE_READ}));
    while (varve_next(&it)) {
        Score *score = varve_write(&it, 0);
        const Health *health = varve_read(&it, 1);
        for (size_t i = 0; i < it.count; i++) {
            score[i].points += health[i].points;
            CHECK_EQ(it.entities[i], entities[health[i].points]);
            CHECK(varve_write_row(&it, 0, i) == &score[i]);
        }
    }
    CHECK_EQ(it.status, VARVE_OK);
    for (size_t i = 0; i < LENGTH(entities); i++) {
        CHECK_EQ(number_of(f->world, entities[i], f->score), i);
    }
}

WORLD_TEST(iterators, there_are_no_values_outside_the_loop_or_past_the_terms) {
    spawn_number(f->world, f->health, 1);
    varve_iter it = varve_query_iter(QUERY(f->world, {f->health, VARVE_READ}));
    CHECK(!varve_read(&it, 0));
    CHECK(varve_next(&it) && varve_read(&it, 0));
    CHECK(!varve_read(&it, 1) && !varve_read(&it, SIZE_MAX));
    CHECK(!varve_next(&it) && !varve_next(&it));
    CHECK(!varve_read(&it, 0));
    CHECK_EQ(it.count, 0);
    CHECK_EQ(it.status, VARVE_OK);
}

WORLD_TEST(iterators, loops_may_nest_break_and_be_copied) {
    populate(f, 60, NULL);
    const varve_query *query = QUERY(f->world, {f->health, VARVE_READ});
    size_t left = 60;
    for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
        left -= it.count;
        CHECK_EQ(collect(it, NULL, 0), left);
        CHECK_EQ(collect(varve_query_iter(query), NULL, 0), 60);
    }
    varve_iter abandoned = varve_query_iter(query);
    CHECK(varve_next(&abandoned));
    CHECK_OK(f->world, varve_world_clear(f->world));
}

WORLD_TEST(iterators, writing_without_access_or_past_the_run_ends_the_loop) {
    populate(f, 60, NULL);
    const varve_query *query = QUERY(f->world, {f->health, VARVE_READ}, {f->score, VARVE_WRITE});
    const varve_tick mark = varve_mark(f->world);
    const char *const causes[] = {"VARVE_WRITE", "VARVE_WRITE", "term", "row"};
    for (size_t way = 0; way < LENGTH(causes); way++) {
        varve_iter it = varve_query_iter(query);
        CHECK(varve_next(&it));
        CHECK_REFUSED(f->world,
                      way == 0   ? varve_write(&it, 0)
                      : way == 1 ? varve_write_row(&it, 0, 0)
                      : way == 2 ? varve_write(&it, 99)
                                 : varve_write_row(&it, 1, it.count),
                      VARVE_ERR_ARGUMENT, causes[way]);
        CHECK(!varve_next(&it));
        CHECK_EQ(it.status, VARVE_ERR_ARGUMENT);
    }
    CHECK_LE(varve_changed_tick(f->world, f->health), mark);
    CHECK_LE(varve_changed_tick(f->world, f->score), mark);
}

static varve_status change_structure(fixture *f, int way, varve_entity entity, const varve_snapshot *snapshot,
                                     varve_world *other) {
    varve_world *world = f->world;
    const varve_query *all = varve_query_get(world, NULL);
    return way == 0    ? (varve_create(world) ? VARVE_OK : VARVE_ERR_MEMORY)
           : way == 1  ? varve_destroy(world, entity)
           : way == 2  ? varve_add(world, entity, f->frozen, NULL)
           : way == 3  ? varve_set(world, entity, f->velocity, NULL)
           : way == 4  ? varve_remove(world, entity, f->health)
           : way == 5  ? varve_reshape(world, entity, NULL, 0, &f->health, 1)
           : way == 6  ? varve_spawn_many(world, NULL, 0, 2, NULL)
           : way == 7  ? varve_add_all(world, all, f->frozen, NULL)
           : way == 8  ? varve_remove_all(world, all, f->enemy)
           : way == 9  ? varve_destroy_all(world, all)
           : way == 10 ? varve_drain(world, f->score, NULL, NULL, 100)
           : way == 11 ? varve_world_clear(world)
           : way == 12 ? varve_world_compact(world)
           : way == 13 ? varve_snapshot_restore(world, snapshot, 0)
           : way == 14 ? varve_world_swap(other, world)
                       : varve_unregister(world, f->score);
}

WORLD_TEST(iterators, a_structural_change_ends_the_loop_as_invalidated) {
    varve_entity entities[60];
    populate(f, LENGTH(entities), entities);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_world *other = fixture_twin(f);
    const varve_query *query = QUERY(f->world, {f->health, VARVE_WRITE});
    for (int way = 0; way < 16; way++) {
        CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
        varve_iter it = varve_query_iter(query), unstarted = it;
        CHECK(varve_next(&it));
        varve_iter writer = it;
        CHECK_OK(f->world, change_structure(f, way, entities[1], snapshot, other));
        CHECK(!varve_read(&it, 0) && !varve_write(&writer, 0));
        CHECK(!varve_next(&it) && !varve_next(&unstarted) && !varve_next(&writer));
        CHECK_EQ(it.status, VARVE_ERR_INVALIDATED);
        CHECK_EQ(unstarted.status, VARVE_ERR_INVALIDATED);
        CHECK_EQ(writer.status, VARVE_ERR_INVALIDATED);
    }
    varve_world_destroy(other);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(iterators, a_change_in_the_last_run_is_reported_too) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    varve_iter it = varve_query_iter(varve_query_get(f->world, NULL));
    CHECK(varve_next(&it));
    CHECK_OK(f->world, varve_destroy(f->world, entity));
    CHECK(!varve_next(&it));
    CHECK_EQ(it.status, VARVE_ERR_INVALIDATED);
    CHECK_ERROR(varve_last_error(f->world), VARVE_ERR_INVALIDATED, "structure");
}

WORLD_TEST(iterators, calls_that_move_no_row_let_the_loop_go_on) {
    varve_world *world = f->world;
    populate(f, 60, NULL);
    size_t visited = 0;
    varve_iter it = varve_query_iter(QUERY(world, {f->health, VARVE_READ}));
    while (varve_next(&it)) {
        const varve_entity entity = it.entities[0];
        CHECK_OK(world, varve_set(world, entity, f->health, &(Health){-1}));
        CHECK(varve_ensure(world, entity, f->health) != NULL);
        CHECK_OK(world, varve_remove(world, entity, f->frozen));
        CHECK_EQ(varve_add(world, entity, f->health, NULL), VARVE_ERR_EXISTS);
        CHECK_OK(world, varve_set_parent(world, entity, 0));
        CHECK_OK(world, varve_resource_set(world, f->score, NULL));
        CHECK(QUERY(world, {f->score, VARVE_READ}) && VARVE_TAG(world, Late).id && varve_mark(world));
        varve_snapshot_destroy(varve_snapshot_take(world, 0));
        CHECK_EQ(*(const int32_t *)varve_read(&it, 0), -1);
        visited += it.count;
    }
    CHECK_EQ(it.status, VARVE_OK);
    CHECK_EQ(visited, 60);
}

static void destroy_odd_numbers(varve_iter *it, varve_commands *commands, void *user) {
    const Health *health = varve_read(it, 0);
    for (size_t i = 0; i < it->count; i++) {
        if (commands && health[i].points % 2) {
            CHECK_EQ(varve_defer_destroy(commands, it->entities[i]), VARVE_OK);
        }
    }
    *(size_t *)user += it->count;
}

WORLD_TEST(iterators, the_callback_form_applies_its_commands_afterwards) {
    spawn_numbered(f->world, f->health, 500, NULL);
    const varve_query *query = QUERY(f->world, {f->health, VARVE_READ});
    varve_commands *commands = varve_commands_create(f->world);
    size_t visited = 0;
    CHECK_OK(f->world, varve_each(varve_query_iter(query), commands, destroy_odd_numbers, &visited));
    CHECK_EQ(visited, 500);
    CHECK_EQ(varve_commands_measure(commands).applied, 250);
    CHECK_OK(f->world, varve_each(varve_query_iter(query), NULL, destroy_odd_numbers, &visited));
    CHECK_EQ(visited, 750);
    CHECK_FAILS(f->world, varve_each(varve_query_iter(query), NULL, NULL, NULL), VARVE_ERR_ARGUMENT,
                "callback");
}

typedef struct in_use {
    varve_world *world;
    varve_query *query;
    size_t runs;
} in_use;

static void destroy_what_is_in_use(varve_iter *it, varve_commands *commands, void *user) {
    (void)it;
    in_use *loop = user;
    varve_query_destroy(loop->query);
    CHECK_ERROR(varve_last_error(loop->world), VARVE_ERR_BUSY, "a query that varve_each");
    varve_commands_destroy(commands);
    CHECK_ERROR(varve_commands_error(commands), VARVE_ERR_BUSY, "buffer that varve_each");
    varve_world_destroy(loop->world);
    CHECK_ERROR(varve_last_error(loop->world), VARVE_ERR_BUSY, "a world during varve_each");
    loop->runs++;
}

WORLD_TEST(iterators, a_callback_cannot_destroy_what_its_loop_is_using) {
    spawn_numbered(f->world, f->health, 50, NULL);
    in_use loop = {f->world, varve_query_create(f->world, NULL), 0};
    varve_commands *commands = varve_commands_create(f->world);
    CHECK_OK(f->world, varve_each(varve_query_iter(loop.query), commands, destroy_what_is_in_use, &loop));
    CHECK(loop.runs > 0);
    varve_commands_destroy(commands);
    varve_query_destroy(loop.query);
    CHECK_EQ(varve_world_measure(f->world).query_count, 0);
}

static void defer_then_write(varve_iter *it, varve_commands *commands, void *user) {
    (void)user;
    CHECK_EQ(varve_defer_destroy(commands, it->entities[0]), VARVE_OK);
    CHECK(!varve_write(it, 0));
}

WORLD_TEST(iterators, a_callback_loop_that_fails_keeps_its_commands) {
    populate(f, 60, NULL);
    varve_commands *commands = varve_commands_create(f->world);
    const varve_iter it = varve_query_iter(QUERY(f->world, {f->health, VARVE_READ}));
    CHECK_FAILS(f->world, varve_each(it, commands, defer_then_write, NULL), VARVE_ERR_ARGUMENT, "Health");
    CHECK_EQ(varve_commands_measure(commands).pending, 1);
    CHECK_EQ(varve_entity_count(f->world), 60);
}

/* Health numbered from 0, in tables that differ by tags. Every third table is left empty, and one is long. */
static size_t spread_over_tables(fixture *f, uint32_t table_count, size_t longest) {
    varve_value values[1 + 7] = {{f->health, NULL}};
    varve_component tags[LENGTH(values) - 1];
    for (size_t i = 0; i < LENGTH(tags); i++) {
        const char name[] = {'T', (char)('0' + i), 0};
        tags[i] = varve_register(f->world, &(varve_component_desc){.name = name});
    }
    Health health = {0};
    values[0].data = &health;
    for (uint32_t table = 0; table < table_count; table++) {
        size_t count = 1;
        for (size_t i = 0; i < LENGTH(tags); i++) {
            if (table >> i & 1) {
                values[count++] = (varve_value){tags[i], NULL};
            }
        }
        CHECK_OK(f->world, varve_destroy(f->world, varve_spawn(f->world, values, count)));
        for (size_t rows = table == 1 ? longest : (size_t)(table % 3) * table; rows > 0; rows--) {
            CHECK(varve_spawn(f->world, values, count));
            health.points++;
        }
    }
    return (size_t)health.points;
}

/* With `batch_every`, some of the steps take a batch, which may stop in the middle of a table. */
static void check_visits_each_once(fixture *f, size_t count, size_t batch_every) {
    bool *seen = calloc(count, sizeof *seen);
    size_t visits = 0;
    varve_batch batch;
    varve_iter it = varve_query_iter(QUERY(f->world, {f->health, VARVE_WRITE}, {f->score, VARVE_OPTIONAL}));
    for (size_t step = 1;; step++) {
        const bool is_batch = batch_every && step % batch_every == 0;
        if (!(is_batch ? varve_next_batch(&it, &batch) : varve_next(&it))) {
            break;
        }
        for (size_t i = 0; i < (is_batch ? batch.count : it.count); i++, visits++) {
            const Health *health =
                varve_get(f->world, is_batch ? batch.entities[i] : it.entities[i], f->health);
            CHECK(is_batch || health == (const Health *)varve_write(&it, 0) + i);
            CHECK(!seen[health->points]);
            seen[health->points] = true;
        }
    }
    CHECK_EQ(it.status, VARVE_OK);
    CHECK_EQ(visits, count);
    free(seen);
}

WORLD_TEST(iterators, many_tables_of_all_sizes_are_each_visited_once) {
    const size_t count = spread_over_tables(f, 70, 5000);
    check_visits_each_once(f, count, 0);
    check_visits_each_once(f, count, 3);
}

Test(iterators, a_world_too_large_for_the_cache_is_visited_once) {
    fixture f;
    fixture_open(&f, 0);
    check_visits_each_once(&f, spread_over_tables(&f, 70, 270000), 0);
    fixture_close(&f);
}
