/* Memory that comes back unasked: what a failed call reserved, and tables that entities passed through. */
#include "tests/support/fixture.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MANY = 100000,
    SLACK = 64 << 10 /* a failed call may keep this much */
};

/* ---- Failed calls ---- */

typedef struct scene {
    fixture *f;
    varve_entity prefab;
    varve_snapshot *snapshot;
    varve_content *content;
    varve_world *twin;
} scene;

static varve_status spawn_many(scene *s) {
    const varve_column columns[] = {
        {s->f->position, NULL, 0}, {s->f->score, NULL, 0}, {s->f->buffer, NULL, 0}, {s->f->owned, NULL, 0}};
    return varve_spawn_many(s->f->world, columns, LENGTH(columns), MANY, NULL);
}

static varve_status instantiate_many(scene *s) {
    return varve_instantiate_many(s->f->world, s->prefab, 0, MANY / 2, NULL);
}

static varve_status restore(scene *s) {
    return varve_snapshot_restore(s->f->world, s->snapshot, 0);
}

static varve_status restore_with_hooks(scene *s) {
    return varve_snapshot_restore(s->f->world, s->snapshot, VARVE_RESTORE_NOTIFY);
}

static varve_status swap(scene *s) {
    return varve_world_swap(s->f->world, s->twin);
}

static varve_status load(scene *s) {
    return varve_content_load(s->f->world, s->content, NULL);
}

static varve_status add_all(scene *s) {
    return varve_add_all(s->f->world, varve_query_get(s->f->world, NULL), s->f->owned, &(Owned){.value = 1});
}

/* Fails a call at allocations all along its way, until it succeeds. */
static void sweep(scene *s, varve_status (*call)(scene *s)) {
    fixture *f = s->f;
    const varve_query *all = varve_query_get(f->world, NULL);
    const varve_entity witness = varve_spawn(f->world, &(varve_value){f->position, NULL}, 1);
    const void *value = varve_get(f->world, witness, f->position);
    const size_t count = varve_query_count(all);
    const uint64_t checksum = varve_checksum(f->world, 0);
    size_t nth = 1;
    for (;; nth += 1 + nth / 4) {
        check_context("allocation %zu", nth);
        const size_t bytes = f->memory.live_bytes;
        varve_iter it = varve_query_iter(all);
        size_t seen = varve_next(&it) ? it.count : 0;
        counter_fail_at(&f->memory, nth);
        const varve_status status = call(s);
        counter_recover(&f->memory);
        if (varve_took_effect(status)) {
            break;
        }
        CHECK_FAILED(f->world, status, VARVE_ERR_MEMORY, "memory");
        CHECK_LE(f->memory.live_bytes, bytes + SLACK);
        while (varve_next(&it)) {
            seen += it.count;
        }
        CHECK_EQ(seen, count);
        CHECK(varve_get(f->world, witness, f->position) == value);
        CHECK_EQ(varve_checksum(f->world, 0), checksum);
        CHECK_VALID(f->world);
    }
    CHECK(nth > 10);
    CHECK_VALID(f->world);
}

/* Leaves the world small, with a snapshot and a content of it when it was large. */
static scene open_scene(fixture *f) {
    fixture_open(f, 0);
    scene s = {.f = f};
    s.prefab = varve_spawn(f->world, &(varve_value){f->position, NULL}, 1);
    CHECK_OK(f->world,
             varve_set_parent(f->world, varve_spawn(f->world, &(varve_value){f->score, NULL}, 1), s.prefab));
    CHECK_OK(f->world, varve_set_prefab(f->world, s.prefab, true));
    varve_snapshot *small = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, instantiate_many(&s));
    s.snapshot = varve_snapshot_take(f->world, 0);
    s.content = varve_content_capture(f->world, NULL);
    CHECK(small && s.snapshot && s.content);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, small, 0));
    CHECK_OK(f->world, varve_world_compact(f->world));
    varve_snapshot_destroy(small);
    return s;
}

static void close_scene(scene *s) {
    varve_snapshot_destroy(s->snapshot);
    varve_content_destroy(s->content);
    fixture_close(s->f);
}

Test(reclaim, a_bulk_call_that_runs_out_of_memory_gives_back_what_it_took) {
    varve_status (*const calls[])(scene * s) = {spawn_many, instantiate_many, restore, restore_with_hooks,
                                                load,       add_all};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        fixture f;
        scene s = open_scene(&f);
        CHECK_OK(f.world, calls[i] == add_all ? instantiate_many(&s) : VARVE_OK);
        CHECK_OK(f.world, calls[i] == restore_with_hooks ? varve_scene_open(f.world) : VARVE_OK);
        sweep(&s, calls[i]);
        close_scene(&s);
    }
}

WORLD_TEST(reclaim, so_does_one_whose_last_copy_fails) {
    CHECK(varve_create(f->world) != 0);
    const size_t bytes = f->memory.live_bytes;
    const varve_column columns[] = {{f->position, NULL, 0}, {f->owned, &(Owned){.value = 1}, 0}};
    f->tokens.failing_copy = f->tokens.copies + MANY;
    CHECK_FAILS(f->world, varve_spawn_many(f->world, columns, 2, MANY, NULL), VARVE_ERR_MEMORY, "Owned");
    CHECK_LE(f->memory.live_bytes, bytes + SLACK);
    CHECK_EQ(varve_slot(varve_create(f->world)), 2);
}

Test(reclaim, so_does_a_dry_run) {
    fixture f;
    scene s = open_scene(&f);
    const size_t bytes = f.memory.live_bytes;
    CHECK_OK(f.world, varve_content_load(f.world, s.content, &(varve_load_desc){.dry_run = true}));
    CHECK_LE(f.memory.live_bytes, bytes + SLACK);
    close_scene(&s);
}

/* ---- Idle tables ---- */

static varve_component *register_types(varve_world *world, size_t count, size_t size) {
    varve_component *types = calloc(count, sizeof *types);
    CHECK(types != NULL);
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "Type%zu", i);
        types[i] = varve_register(world, &(varve_component_desc){.name = name, .size = size});
    }
    return types;
}

static void add_types(varve_world *world, varve_entity entity, const varve_component *types, uint32_t mask) {
    for (size_t i = 0; mask >> i; i++) {
        CHECK_OK(world, mask >> i & 1 ? varve_add(world, entity, types[i], NULL) : VARVE_OK);
    }
}

Test(reclaim, a_failed_restore_or_swap_frees_the_tables_that_it_made) {
    fixture f;
    fixture_open(&f, 0);
    varve_component *types = register_types(f.world, 9, 4);
    for (uint32_t mask = 0; mask < 1 << 9; mask++) {
        add_types(f.world, varve_create(f.world), types, mask);
    }
    scene s = {.f = &f, .snapshot = varve_snapshot_take(f.world, 0)};
    CHECK_OK(f.world, varve_world_clear(f.world));
    CHECK_OK(f.world, varve_world_compact(f.world));
    add_types(f.world, varve_create(f.world), types, 5);
    sweep(&s, restore);
    s.twin = fixture_twin(&f);
    sweep(&s, swap);
    varve_world_destroy(s.twin);
    free(types);
    close_scene(&s);
}

Test(reclaim, the_tables_that_an_entity_passed_through_go_and_one_in_use_stays) {
    enum {
        TYPES = 1200 /* whose tables would take over 120 MB */
    };
    fixture f;
    fixture_open(&f, 0);
    varve_component *types = register_types(f.world, TYPES, sizeof(uint32_t));
    varve_world *twin = fixture_twin(&f);
    const varve_query *query = varve_query_get(f.world, &(varve_query_desc){.terms = {{types[0], 0}}});
    const varve_entity entity = varve_create(f.world), blinker = varve_create(f.world);
    size_t most = 0, busy_turns = 0;
    for (uint32_t i = 0; i < TYPES; i++) {
        CHECK_OK(f.world, varve_add(f.world, entity, types[i], &i));
        most = f.memory.live_bytes > most ? f.memory.live_bytes : most;
        if (i % 8 == 0) {
            const size_t tables = varve_world_measure(f.world).table_count,
                         allocations = f.memory.allocations;
            CHECK_OK(f.world, varve_add(f.world, blinker, f.frozen, NULL));
            CHECK_OK(f.world, varve_remove(f.world, blinker, f.frozen));
            CHECK_EQ(varve_world_measure(f.world).table_count, tables + (i == 0));
            busy_turns += f.memory.allocations != allocations;
        }
    }
    CHECK_LE(most, 32 << 20);
    CHECK_LE(busy_turns, 10);
    CHECK_EQ(varve_query_count(query), 1);

    static varve_value values[TYPES];
    static uint32_t numbers[TYPES];
    for (uint32_t i = 0; i < TYPES; i++) {
        numbers[i] = i;
        values[i] = (varve_value){types[i], &numbers[i]};
    }
    CHECK(varve_spawn(twin, values, TYPES) == entity && varve_create(twin) == blinker);
    CHECK_EQ(varve_checksum(f.world, 0), varve_checksum(twin, 0));
    varve_world_destroy(twin);
    free(types);
    fixture_close(&f);
}

Test(reclaim, tables_that_keep_coming_back_stay_however_many_they_are) {
    enum {
        TYPES = 11,
        ROUNDS = 6
    };
    fixture f;
    fixture_open(&f, 0);
    varve_component *types = register_types(f.world, TYPES, 4096); /* so that few tables weigh much */
    size_t freed = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        const size_t allocations = f.memory.allocations;
        for (uint32_t mask = 0; mask < 1 << TYPES; mask++) {
            const size_t tables = varve_tables_measure(f.world, NULL, 0);
            const varve_entity entity = varve_create(f.world);
            add_types(f.world, entity, types, mask);
            CHECK_OK(f.world, varve_destroy(f.world, entity));
            freed += varve_tables_measure(f.world, NULL, 0) < tables;
        }
        CHECK(freed > 0);
        CHECK(round < ROUNDS - 2 || f.memory.allocations == allocations);
    }
    free(types);
    fixture_close(&f);
}

/* ---- More tables than one call looks at ---- */

enum {
    CROWD_TYPES = 12,
    CROWD = 1 << CROWD_TYPES /* entities, each in a table of its own: four slices */
};

static void spawn_crowd(varve_world *world, const varve_component *types) {
    for (uint32_t mask = 0; mask < CROWD; mask++) {
        varve_value values[CROWD_TYPES];
        size_t count = 0;
        for (size_t i = 0; i < CROWD_TYPES; i++) {
            values[count] = (varve_value){types[i], NULL};
            count += mask >> i & 1;
        }
        CHECK(varve_spawn(world, values, count) != 0);
    }
}

/* A new entity gains `count` types one by one, beside the crowd. Returns how many tables have no chunk or
 * have gone, of all that were made. */
static size_t reclaimed_beside_a_crowd(size_t count) {
    fixture f;
    fixture_open(&f, 0);
    varve_component *types = register_types(f.world, CROWD_TYPES + count, sizeof(uint32_t));
    spawn_crowd(f.world, types);
    const size_t chunks = varve_world_measure(f.world).chunk_count;
    const varve_entity entity = varve_create(f.world);
    for (size_t i = 0; i < count; i++) {
        CHECK_OK(f.world, varve_add(f.world, entity, types[CROWD_TYPES + i], NULL));
    }
    const size_t reclaimed = chunks + count - varve_world_measure(f.world).chunk_count;
    CHECK_EQ(varve_count(f.world, types[0]), CROWD / 2);
    CHECK_VALID(f.world);
    free(types);
    fixture_close(&f);
    return reclaimed;
}

Test(reclaim, idle_tables_are_found_beyond_the_first_slice) {
    CHECK(reclaimed_beside_a_crowd(800) > 400);
}

Test(reclaim, the_tables_in_use_count_from_every_slice) {
    /* These are enough for a look, and too light beside the whole crowd to be worth freeing. */
    CHECK_EQ(reclaimed_beside_a_crowd(400), 0);
}
