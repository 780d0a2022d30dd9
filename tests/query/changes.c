/* Change ticks, and the queries that filter by them. Score is tracked by row, Health by chunk. */
#include "tests/support/sample.h"

#include <string.h>

enum {
    COUNT = 9000 /* several chunks of any size */
};

static varve_entity entities[COUNT], visited[COUNT];

static size_t since(fixture *f, varve_component component, uint32_t flag, varve_tick mark) {
    return collect(varve_query_since(QUERY(f->world, {component, flag}), mark), visited, COUNT);
}

static bool changed_since(fixture *f, varve_component component, varve_tick mark, varve_entity entity) {
    return contains(visited, since(f, component, VARVE_CHANGED, mark), entity);
}

enum {
    CHANGED = 1,
    ADDED = 2,
    RUN_WRITTEN = 4,
    STRUCTURE = 8,
};

/* Which of a component's ticks have passed the mark, which it then renews. */
static int moved(fixture *f, varve_component component, varve_tick *mark) {
    const int ticks = (varve_changed_tick(f->world, component) > *mark ? CHANGED : 0) |
                      (varve_added_tick(f->world, component) > *mark ? ADDED : 0) |
                      (varve_run_written_tick(f->world, component) > *mark ? RUN_WRITTEN : 0) |
                      (varve_structure_tick(f->world, component) > *mark ? STRUCTURE : 0);
    *mark = varve_mark(f->world);
    return ticks;
}

WORLD_TEST(changes, a_mark_parts_earlier_writes_from_later_ones) {
    CHECK_EQ(varve_changed_tick(f->world, f->health), 0);
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    CHECK_EQ(since(f, f->health, VARVE_CHANGED, 0), 1);
    for (int frame = 0; frame < 3; frame++) {
        const varve_tick mark = varve_mark(f->world);
        CHECK_LE(varve_changed_tick(f->world, f->health), mark);
        write_number(f->world, entity, f->health, 2);
        CHECK(varve_changed_tick(f->world, f->health) > mark);
    }
}

WORLD_TEST(changes, each_of_a_components_ticks_moves_for_its_own_kind_of_change) {
    varve_world *world = f->world;
    const varve_component health = f->health;
    const varve_query *writer = QUERY(world, {health, VARVE_WRITE}), *all = varve_query_get(world, NULL);
    varve_tick mark = varve_mark(world);
    const varve_entity entity = spawn_number(world, health, 1);
    CHECK_EQ(moved(f, health, &mark), CHANGED | ADDED | STRUCTURE);
    write_number(world, entity, health, 2);
    CHECK_EQ(moved(f, health, &mark), CHANGED);
    CHECK_OK(world, varve_set(world, entity, health, NULL));
    CHECK_EQ(moved(f, health, &mark), CHANGED);

    varve_iter it = varve_query_iter(writer);
    CHECK(varve_next(&it) && varve_write_row(&it, 0, 0));
    CHECK_EQ(moved(f, health, &mark), CHANGED);
    CHECK(varve_write(&it, 0) != NULL);
    CHECK_EQ(moved(f, health, &mark), CHANGED | RUN_WRITTEN);
    varve_slices_mut(world, health, &(varve_slice_mut){0}, 1);
    CHECK_EQ(moved(f, health, &mark), CHANGED | RUN_WRITTEN);

    CHECK_OK(world, varve_add(world, entity, f->score, NULL));
    CHECK_OK(world, varve_add_all(world, all, f->enemy, NULL));
    CHECK_OK(world, varve_resource_set(world, health, NULL));
    CHECK_EQ(moved(f, health, &mark), 0);
    CHECK_OK(world, varve_remove(world, entity, health));
    CHECK_EQ(moved(f, health, &mark), CHANGED | STRUCTURE);
    CHECK_OK(world, varve_add_all(world, all, health, NULL));
    CHECK_EQ(moved(f, health, &mark), CHANGED | ADDED | STRUCTURE);
    CHECK_OK(world, varve_destroy(world, entity));
    CHECK_EQ(moved(f, health, &mark), CHANGED | STRUCTURE);
}

WORLD_TEST(changes, bulk_losses_move_the_structure_tick) {
    const varve_query *all = varve_query_get(f->world, NULL);
    const varve_component components[] = {f->health, f->enemy, f->buffer};
    for (int run = 0; run < 12; run++) {
        const varve_component component = components[run / 4];
        spawn_number(f->world, component, 1);
        varve_tick mark = varve_mark(f->world);
        CHECK_OK(f->world, run % 4 == 0   ? varve_remove_all(f->world, all, component)
                           : run % 4 == 1 ? varve_destroy_all(f->world, all)
                           : run % 4 == 2 ? varve_drain(f->world, component, NULL, NULL, 1)
                                          : varve_world_clear(f->world));
        CHECK_EQ(moved(f, component, &mark), CHANGED | STRUCTURE);
    }
}

WORLD_TEST(changes, reading_stamps_nothing) {
    populate(f, 100, entities);
    varve_tick mark = varve_mark(f->world);
    for (varve_iter it = varve_query_iter(QUERY(f->world, {f->score, VARVE_WRITE})); varve_next(&it);) {
        CHECK(varve_read(&it, 0) != NULL);
    }
    const void *values[100];
    Score copies[100];
    varve_get_many(f->world, entities, 100, f->score, values);
    CHECK_OK(f->world, varve_copy_all(f->world, f->score, NULL, copies, 100));
    portrait(f->world);
    varve_snapshot_destroy(varve_snapshot_take(f->world, 0));
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_EQ(since(f, f->score, VARVE_CHANGED, mark), 0);
    CHECK_EQ(moved(f, f->score, &mark), 0);
}

static void write_by(fixture *f, int way, varve_entity entity, varve_component component) {
    varve_world *world = f->world;
    void *value;
    if (way == 0) {
        write_number(world, entity, component, 1);
    } else if (way == 1) {
        CHECK_OK(world, varve_set(world, entity, component, NULL));
    } else if (way == 2) {
        CHECK(varve_ensure(world, entity, component) != NULL);
    } else if (way == 3) {
        CHECK_EQ(varve_get_mut_many(world, &entity, 1, component, &value), 1);
    } else if (way == 4) {
        CHECK_OK(world, varve_reshape(world, entity, &(varve_value){component, NULL}, 1, NULL, 0));
    } else if (way == 5) {
        const varve_value values[] = {{component, NULL}, {f->velocity, NULL}};
        CHECK_OK(world, varve_reshape(world, entity, values, 2, NULL, 0));
    } else if (way == 6) {
        varve_commands *commands = varve_commands_create(world);
        CHECK_OK(world, varve_defer_set(commands, entity, component, NULL));
        CHECK_OK(world, varve_commands_apply(commands));
        varve_commands_destroy(commands);
    } else {
        for (varve_iter it = varve_query_iter(QUERY(world, {component, VARVE_WRITE})); varve_next(&it);) {
            for (size_t i = 0; i < it.count; i++) {
                CHECK(it.entities[i] != entity || varve_write_row(&it, 0, i));
            }
        }
    }
}

WORLD_TEST(changes, since_yields_exactly_the_written_rows_of_a_tracked_component) {
    spawn_numbered(f->world, f->score, COUNT, entities);
    for (int way = 0; way < 8; way++) {
        const varve_tick mark = varve_mark(f->world);
        const size_t rows[] = {0, 1, 2, 64, 4095, 4096, COUNT - 1};
        for (size_t i = 0; i < LENGTH(rows); i++) {
            write_by(f, way, entities[rows[i]], f->score);
        }
        CHECK_EQ(since(f, f->score, VARVE_CHANGED, mark), LENGTH(rows));
        for (size_t i = 0; i < LENGTH(rows); i++) {
            CHECK(contains(visited, LENGTH(rows), entities[rows[i]]));
        }
        CHECK_EQ(since(f, f->score, VARVE_ADDED, mark), 0);
    }
}

WORLD_TEST(changes, since_yields_the_chunks_that_hold_written_rows_otherwise) {
    spawn_numbered(f->world, f->health, COUNT, entities);
    for (int way = 0; way < 8; way++) {
        const varve_entity entity = entities[way * 1000];
        const varve_tick mark = varve_mark(f->world);
        write_by(f, way, entity, f->health);
        size_t chunks = 0;
        for (varve_iter it = varve_query_since(QUERY(f->world, {f->health, VARVE_CHANGED}), mark);
             varve_next(&it);) {
            chunks++;
        }
        CHECK(changed_since(f, f->health, mark, entity));
        CHECK_LE(chunks,
                 way == 5 ? 2 : 1); /* that way moves the row, and may stamp the chunk that it leaves */
    }
}

WORLD_TEST(changes, a_filtered_run_reads_and_stamps_its_own_rows) {
    spawn_numbered(f->world, f->score, 100, entities);
    const varve_tick first = varve_mark(f->world);
    write_number(f->world, entities[41], f->score, -41);
    write_number(f->world, entities[77], f->score, -77);
    const varve_tick second = varve_mark(f->world);
    const varve_query *query = QUERY(f->world, {f->score, VARVE_CHANGED | VARVE_WRITE});
    for (varve_iter it = varve_query_since(query, first); varve_next(&it);) {
        Score *score = varve_write(&it, 0);
        CHECK(it.count == 1 && it.entities[0] == entities[-score->points]);
        CHECK(score == varve_read(&it, 0) && score == varve_write_row(&it, 0, 0));
    }
    CHECK_EQ(since(f, f->score, VARVE_CHANGED, second), 2);
}

WORLD_TEST(changes, added_sees_gains_but_not_writes_and_changed_sees_both) {
    spawn_numbered(f->world, f->score, 100, entities);
    const varve_entity gainer = varve_create(f->world);
    const varve_tick mark = varve_mark(f->world);
    write_number(f->world, entities[3], f->score, 0);
    CHECK_OK(f->world, varve_add(f->world, gainer, f->score, NULL));
    spawn_numbered(f->world, f->score, 10, NULL);
    CHECK_EQ(since(f, f->score, VARVE_ADDED, mark), 11);
    CHECK_EQ(visited[0], gainer);
    CHECK_EQ(since(f, f->score, VARVE_CHANGED, mark), 12);
}

WORLD_TEST(changes, a_tag_that_is_added_is_seen) {
    spawn_numbered(f->world, f->health, 100, entities);
    const varve_tick first = varve_mark(f->world);
    CHECK_OK(f->world, varve_add(f->world, entities[50], f->enemy, NULL));
    CHECK_EQ(since(f, f->enemy, VARVE_ADDED, first), 1);
    const varve_tick second = varve_mark(f->world);
    CHECK_OK(f->world, varve_add_all(f->world, varve_query_get(f->world, NULL), f->frozen, NULL));
    CHECK_EQ(since(f, f->frozen, VARVE_ADDED, second), 100);
    CHECK_EQ(since(f, f->enemy, VARVE_ADDED, first), 1);
    CHECK_EQ(since(f, f->enemy, VARVE_ADDED, second), 0);
    CHECK_EQ(since(f, f->health, VARVE_CHANGED, first), 0);
}

WORLD_TEST(changes, any_flagged_term_is_enough_and_none_means_everything) {
    const varve_component rank = varve_register(
        f->world, &(varve_component_desc){.name = "Rank", .size = 4, .flags = VARVE_TRACK_ROWS});
    const varve_column columns[] = {{f->score, NULL, 0}, {rank, NULL, 0}, {f->health, NULL, 0}};
    CHECK_OK(f->world, varve_spawn_many(f->world, columns, 3, 100, entities));
    const varve_tick mark = varve_mark(f->world);
    write_number(f->world, entities[10], f->score, 1);
    write_number(f->world, entities[20], rank, 1);
    write_number(f->world, entities[20], f->score, 1);
    write_number(f->world, entities[30], rank, 1);
    write_number(f->world, entities[40], f->health, 1);
    const varve_query *query = QUERY(f->world, {f->score, VARVE_CHANGED}, {rank, VARVE_CHANGED},
                                     {f->health, VARVE_READ}, {f->velocity, VARVE_OPTIONAL | VARVE_CHANGED});
    CHECK_EQ(collect(varve_query_since(query, mark), NULL, 0), 3);
    CHECK_EQ(collect(varve_query_iter(query), NULL, 0), 100);
    CHECK_EQ(since(f, f->score, VARVE_READ, mark), 100);
}

WORLD_TEST(changes, a_written_row_stays_changed_when_it_is_carried_into_another_chunk) {
    varve_world *world = f->world;
    const varve_query *all = varve_query_get(world, NULL);
    for (int run = 0; run < 10; run++) {
        const varve_component component = run % 2 ? f->score : f->health;
        const int way = run / 2;
        spawn_numbered(world, component, COUNT, entities);
        CHECK_OK(world, varve_add(world, entities[1], f->velocity, NULL)); /* old rows wait in other tables */
        CHECK_OK(world, varve_add(world, entities[2], f->enemy, NULL));
        const varve_entity last = entities[COUNT - 3];
        const varve_tick mark = varve_mark(world);
        write_number(world, last, component, 1);
        CHECK_OK(world, way == 0   ? varve_destroy(world, entities[0])
                        : way == 1 ? varve_add(world, entities[0], f->velocity, NULL)
                        : way == 2 ? varve_add(world, last, f->velocity, NULL)
                        : way == 3 ? varve_add_all(world, all, f->velocity, NULL)
                                   : varve_add_all(world, all, f->enemy, NULL));
        CHECK_OK(world, varve_world_compact(world));
        CHECK(changed_since(f, component, mark, last));
        CHECK(run % 2 == 0 || since(f, component, VARVE_CHANGED, mark) == 1);
        CHECK_EQ(since(f, component, VARVE_ADDED, mark), 0);
        CHECK_OK(world, varve_world_clear(world));
    }
}

WORLD_TEST(changes, moving_a_row_is_not_writing_it) {
    populate(f, 600, entities);
    const varve_tick mark = varve_mark(f->world);
    for (size_t i = 0; i < 600; i += 6) {
        CHECK_OK(f->world, varve_add(f->world, entities[i], f->frozen, NULL));
        CHECK_OK(f->world, varve_destroy(f->world, entities[i + 3]));
    }
    CHECK_EQ(since(f, f->score, VARVE_CHANGED, mark), 0);
    CHECK_EQ(since(f, f->health, VARVE_CHANGED, mark), 0);
}

WORLD_TEST(changes, ticks_are_right_past_2_to_the_32_and_for_a_reader_that_looked_long_ago) {
    spawn_numbered(f->world, f->score, 100, entities);
    const varve_tick long_ago = varve_mark(f->world);
    write_number(f->world, entities[0], f->score, 0);
    const varve_tick leaps[] = {UINT32_MAX - 2, ((varve_tick)1 << 33) + long_ago - 2, (varve_tick)1 << 63};
    size_t written = 1;
    for (size_t leap = 0; leap < LENGTH(leaps); leap++) {
        ((varve_world_head *)f->world)->tick = leaps[leap];
        for (int frame = 0; frame < 5; frame++) {
            const varve_tick mark = varve_mark(f->world);
            write_number(f->world, entities[written++], f->score, 0);
            CHECK_OK(f->world, varve_add(f->world, entities[written - 1], f->health, NULL));
            CHECK(varve_changed_tick(f->world, f->score) > mark);
            CHECK_EQ(since(f, f->score, VARVE_CHANGED, mark), 1);
            CHECK_EQ(since(f, f->score, VARVE_CHANGED, long_ago), written);
            CHECK(changed_since(f, f->health, mark, entities[written - 1]));
            CHECK_EQ(since(f, f->health, VARVE_ADDED, varve_mark(f->world)), 0);
        }
    }
}

WORLD_TEST(changes, filters_on_two_tracked_components_yield_the_rows_of_either) {
    const varve_component rank = varve_register(
        f->world,
        &(varve_component_desc){.name = "Rank", .size = sizeof(int32_t), .flags = VARVE_TRACK_ROWS});
    CHECK_OK(f->world, varve_spawn_many(f->world, (varve_column[]){{f->score, NULL, 0}, {rank, NULL, 0}}, 2,
                                        COUNT, entities));
    const varve_query *either = QUERY(f->world, {f->score, VARVE_CHANGED}, {rank, VARVE_CHANGED});
    const varve_tick mark = varve_mark(f->world);
    CHECK_EQ(collect(varve_query_since(either, mark), visited, COUNT), 0);
    static varve_entity expected[COUNT];
    size_t count = 0;
    for (size_t i = 0; i < COUNT; i++) {
        /* Stretches that overlap, that cross bands and chunks, and that leave whole bands alone. */
        const bool has_score = i % 700 < 45, has_rank = i % 331 >= 328 || i == COUNT - 1;
        if (has_score) {
            write_number(f->world, entities[i], f->score, 1);
        }
        if (has_rank) {
            write_number(f->world, entities[i], rank, 1);
        }
        expected[count] = entities[i];
        count += has_score || has_rank;
    }
    CHECK_EQ(collect(varve_query_since(either, mark), visited, COUNT), count);
    CHECK(memcmp(visited, expected, count * sizeof *visited) == 0);
}

WORLD_TEST(changes, a_write_after_the_iterator_was_made_is_seen) {
    const varve_entity entity = spawn_number(f->world, f->score, 1);
    const varve_iter it = varve_query_since(QUERY(f->world, {f->score, VARVE_CHANGED}), varve_mark(f->world));
    CHECK_EQ(collect(it, visited, COUNT), 0);
    write_number(f->world, entity, f->score, 2);
    CHECK_EQ(collect(it, visited, COUNT), 1);
}
