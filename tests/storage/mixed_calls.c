/* Random calls on worlds that the model test cannot afford: long tables, local sets of several blocks, more
 * components than shortcuts, and with files and reloads among the calls. Some allocations fail.
 *
 * A value's number follows from its entity's slot and its component, so no reference is needed. */
#include "storage/sparse_set.h"
#include "tests/serialize/module/game.h"
#include "tools/demo/random.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TYPES = VARVE_SHORTCUT_COUNT + 4,
    LOCAL = TYPES - 1,
    MOST_ENTITIES = 3 * VARVE_SPARSE_BLOCK_ROWS,
    STEPS = 70
};

/* Those that entities get. The first three compete for shortcuts with the next three. */
static const uint32_t in_play[] = {0, 1, 2, 32, 33, 34, LOCAL};

typedef struct build {
    bool wide[TYPES], tracked[TYPES];
    varve_component ids[TYPES];
} build;

typedef struct trial {
    fixture *f;
    demo_random random;
    build build;
    varve_world *other;
    varve_snapshot *snapshot;
    varve_bytes file;
} trial;

static uint32_t below(trial *t, size_t limit) {
    return demo_random_below(&t->random, (uint32_t)limit);
}

static varve_component any_component(trial *t) {
    return t->build.ids[in_play[below(t, LENGTH(in_play))]];
}

static bool set_up(varve_world *world, void *user) {
    build *next = user;
    for (uint32_t i = 0; i < TYPES; i++) {
        char name[16];
        snprintf(name, sizeof name, "Number%u", i);
        const uint32_t flags = i == LOCAL ? VARVE_LOCAL : next->tracked[i] ? VARVE_TRACK_ROWS : 0;
        const varve_component_desc desc = (next->wide[i] ? wide_number : narrow_number)(name, flags);
        next->ids[i] = varve_register(world, &desc);
    }
    return true;
}

/* ---- Checking ---- */

/* Every way to a value gives the same one. A new value, which is 0, gets its number. */
static void check_values(varve_world *world, varve_component component) {
    const size_t size = varve_describe(world, component)->size;
    const size_t offset = size == sizeof(Wide) ? offsetof(Wide, number) : 0;
    const size_t count = varve_slices(world, component, NULL, 0);
    varve_slice *slices = calloc(count + 1, sizeof *slices);
    varve_slices(world, component, slices, count);
    for (const varve_slice *slice = slices; slice != slices + count; slice++) {
        for (size_t row = 0; row < slice->count; row++) {
            const varve_entity entity = slice->entities[row];
            const char *value = (const char *)slice->values + row * size;
            const int32_t *number = (const int32_t *)(const void *)(value + offset);
            const int32_t expected = (int32_t)(varve_slot(entity) * 64 + component.id % 64);
            CHECK(varve_get(world, entity, component) == value);
            CHECK(row % 64 > 0 || varve_owner_of(world, value + size - 1) == entity);
            if (*number == 0) {
                *(int32_t *)(void *)((char *)varve_get_mut(world, entity, component) + offset) = expected;
            }
            CHECK_EQ(*number, expected);
        }
    }
    free(slices);
}

static void check_world(trial *t) {
    CHECK_VALID(t->f->world);
    for (size_t i = 0; i < LENGTH(in_play); i++) {
        check_values(t->f->world, t->build.ids[in_play[i]]);
    }
}

/* ---- Operations ---- */

static varve_status spawn(trial *t) {
    const bool huge = below(t, 4) == 0;
    varve_column columns[LENGTH(in_play)];
    size_t count = 0;
    for (size_t i = 0; i < LENGTH(in_play); i++) {
        if (huge ? in_play[i] == LOCAL : below(t, 2) == 0) {
            columns[count++] = (varve_column){.component = t->build.ids[in_play[i]]};
        }
    }
    const size_t rows = huge ? VARVE_SPARSE_BLOCK_ROWS + below(t, VARVE_SPARSE_BLOCK_ROWS) : below(t, 1500);
    return varve_entity_count(t->f->world) + rows > MOST_ENTITIES
               ? VARVE_OK
               : varve_spawn_many(t->f->world, columns, count, rows, NULL);
}

static varve_status edit_a_run(trial *t) {
    varve_world *world = t->f->world;
    const varve_component component = any_component(t);
    const uint32_t kind = below(t, 3), first = below(t, varve_entity_count(world) + 1);
    varve_status status = VARVE_OK;
    for (uint32_t slot = first; status == VARVE_OK && slot < first + 600; slot++) {
        const varve_entity entity = varve_entity_at(world, slot);
        if (entity) {
            status = kind == 0   ? varve_set(world, entity, component, &(Wide){0})
                     : kind == 1 ? varve_remove(world, entity, component)
                                 : varve_destroy(world, entity);
        }
    }
    return status;
}

static varve_status edit_in_bulk(trial *t) {
    varve_world *world = t->f->world;
    const varve_component wanted = t->build.ids[in_play[below(t, LENGTH(in_play) - 1)]];
    const varve_query *query = varve_query_get(world, &(varve_query_desc){.terms = {{wanted, VARVE_READ}}});
    const varve_component component = below(t, 2) ? any_component(t) : t->f->enemy;
    const uint32_t kind = below(t, 8);
    return !query      ? VARVE_ERR_MEMORY
           : kind < 4  ? varve_add_all(world, query, component, NULL)
           : kind < 6  ? varve_remove_all(world, query, component)
           : kind == 6 ? varve_destroy_all(world, query)
                       : varve_drain(world, component, NULL, NULL, 0);
}

static varve_status take_or_restore(trial *t) {
    if (t->snapshot && below(t, 3)) {
        return varve_snapshot_restore(t->f->world, t->snapshot, 0);
    }
    varve_snapshot_destroy(t->snapshot);
    t->snapshot = varve_snapshot_take(t->f->world, 0);
    return t->snapshot ? VARVE_OK : VARVE_ERR_MEMORY;
}

static varve_status save_or_load(trial *t) {
    if (t->file.size > 0 && below(t, 2)) {
        return varve_load_memory(t->f->world, t->file.data, t->file.size,
                                 &(varve_load_desc){.flags = VARVE_LOAD_REPLACE});
    }
    varve_bytes_release(&t->file);
    return varve_save_memory(t->f->world, &t->file, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES});
}

static varve_status compact(trial *t) {
    return varve_world_compact(t->f->world);
}

static varve_status swap(trial *t) {
    return varve_world_swap(t->f->world, t->other);
}

/* The snapshot and the other world would have the old layouts. */
static varve_status reload(trial *t) {
    varve_snapshot_destroy(t->snapshot);
    t->snapshot = NULL;
    varve_world_destroy(t->other);
    t->other = NULL;
    build next = t->build;
    for (size_t i = 0; i < LENGTH(in_play); i++) {
        next.wide[in_play[i]] ^= below(t, 3) == 0;
        next.tracked[in_play[i]] = below(t, 4) == 0;
    }
    const varve_status status =
        varve_module_load(t->f->world, &(varve_module_desc){"game", set_up, &next}, NULL);
    t->build = status == VARVE_OK ? next : t->build;
    return status;
}

static void run(fixture *f, uint64_t seed) {
    static varve_status (*const operations[])(trial *) = {
        spawn,           spawn,           spawn,        edit_a_run, edit_a_run, edit_in_bulk, edit_in_bulk,
        take_or_restore, take_or_restore, save_or_load, compact,    swap,       reload};
    trial t = {.f = f, .random.state = seed};
    CHECK_OK(f->world, varve_module_load(f->world, &(varve_module_desc){"game", set_up, &t.build}, NULL));
    for (uint32_t step = 0; step < STEPS; step++) {
        const uint32_t choice = below(&t, LENGTH(operations));
        check_context("seed %u, step %u, operation %u", (unsigned)seed, step, choice);
        t.other = t.other ? t.other : fixture_twin(f);
        if (below(&t, 3) == 0) {
            counter_fail_at(&f->memory, 1 + below(&t, (size_t)1 << below(&t, 9)));
        }
        const varve_status status = operations[choice](&t);
        if (counter_recover(&f->memory) == 0 || status != VARVE_ERR_MEMORY) {
            CHECK_OK(f->world, status);
        }
        check_world(&t);
    }
    varve_bytes_release(&t.file);
    varve_snapshot_destroy(t.snapshot);
    varve_world_destroy(t.other);
}

Test(mixed_calls, values_of_a_large_world_stay_in_reach_through_reloads_and_failures) {
    static const size_t chunk_sizes[] = {SMALL_CHUNK, 8192, VARVE_DEFAULT_CHUNK_SIZE};
    for (uint64_t seed = 1; seed <= 6; seed++) {
        fixture f;
        fixture_open(&f, chunk_sizes[seed % LENGTH(chunk_sizes)]);
        run(&f, seed);
        fixture_close(&f);
    }
}
