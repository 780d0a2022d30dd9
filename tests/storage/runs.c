/* Runs of like calls, which move plans and the sparse cursor shorten. Two worlds get the same calls. One is
 * kept from ever having either cache, and they must stay alike down to their stamps and dirty masks. */
#include "storage/rows.h"
#include "tests/support/fixture.h"

#include <stdio.h>

enum {
    SLOTS = 300,
    ROUNDS = 120,
    WIDE = VARVE_PLANNED_COLUMNS + 3
};

/* The first five are in tables. */
enum {
    PLAIN,
    TAG,
    TRACKED,
    LARGE,
    TOGGLED,
    SPARSE,
    SPARSE_TOGGLED,
    TYPES
};

typedef enum edit {
    ADD,
    REMOVE,
    SWITCH_OFF,
    SWITCH_ON,
    DESTROY,
    EDITS
} edit;

typedef struct subject {
    varve_world *world;
    varve_snapshot *snapshot;
    varve_component ids[TYPES];
    varve_value founding[WIDE];
    size_t founding_count;
    bool is_cached;
    uint64_t random;
    size_t planned, at_cursor; /* calls after which each cache was there */
} subject;

static varve_storage *storage_of(const subject *s) {
    return (varve_storage *)(void *)s->world;
}

static uint32_t below(subject *s, uint32_t limit) {
    s->random = s->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(s->random >> 33) % limit;
}

static subject open_subject(size_t chunk_size, size_t founding_count, bool is_cached) {
    static const size_t sizes[TYPES] = {12, 0, 4, 100, 8, 8, 4};
    static const uint32_t flags[TYPES] = {
        0, 0, VARVE_TRACK_ROWS, 0, VARVE_TOGGLE, VARVE_SPARSE, VARVE_SPARSE | VARVE_TOGGLE};
    subject s = {.world = varve_world_create(&(varve_world_desc){.chunk_size = chunk_size}),
                 .founding_count = founding_count,
                 .is_cached = is_cached,
                 .random = chunk_size + founding_count};
    for (size_t i = 0; i < TYPES + founding_count; i++) {
        char name[16];
        snprintf(name, sizeof name, "Type%zu", i * 37 % 100);
        const varve_component id =
            varve_register(s.world, &(varve_component_desc){.name = name,
                                                            .size = i < TYPES ? sizes[i] : i % 20,
                                                            .flags = i < TYPES ? flags[i] : 0});
        *(i < TYPES ? &s.ids[i] : &s.founding[i - TYPES].component) = id;
    }
    return s;
}

static void write_value(subject *s, varve_entity entity, varve_component component) {
    if (varve_has(s->world, entity, component) && varve_describe(s->world, component)->size > 0) {
        *(uint8_t *)varve_get_mut(s->world, entity, component) = (uint8_t)below(s, 256);
    }
}

/* Something that a cache must notice, or outlast. */
static void interrupt(subject *s, varve_entity next) {
    switch (below(s, 100)) {
    case 0:
        varve_mark(s->world);
        break;
    case 1:
        varve_snapshot_destroy(s->snapshot);
        s->snapshot = varve_snapshot_take(s->world, 0);
        break;
    case 2:
        if (s->snapshot && below(s, 8) == 0) {
            CHECK_OK(s->world, varve_snapshot_restore(s->world, s->snapshot, 0));
        }
        break;
    case 3:
        if (below(s, 4) == 0) {
            CHECK_OK(s->world, varve_world_compact(s->world));
        }
        break;
    case 4:
    case 5:
        write_value(s, next, s->founding[0].component);
        break;
    case 6:
        write_value(s, varve_entity_at(s->world, below(s, SLOTS)), s->ids[below(s, TYPES)]);
        break;
    default:
        break;
    }
}

static varve_status make_edit(subject *s, edit kind, varve_entity entity, varve_component component) {
    uint8_t value[100];
    memset(value, (int)below(s, 256), sizeof value);
    switch (kind) {
    case ADD:
        return varve_add(s->world, entity, component, value[0] % 8 ? value : NULL);
    case REMOVE:
        return varve_remove(s->world, entity, component);
    case DESTROY:
        return varve_destroy(s->world, entity);
    default:
        return varve_toggle(s->world, entity, component, kind == SWITCH_ON);
    }
}

/* Returns a digest of what the calls returned. Some handles are stale, and some calls are refused. */
static uint64_t run(subject *s) {
    varve_storage *storage = storage_of(s);
    while (varve_entity_count(s->world) < SLOTS) {
        write_value(s, varve_spawn(s->world, s->founding, s->founding_count), s->founding[0].component);
    }
    const edit kind = (edit)below(s, EDITS + 2) % EDITS;
    const bool toggles = kind == SWITCH_OFF || kind == SWITCH_ON;
    const varve_component component = s->ids[toggles ? TOGGLED + 2 * (below(s, 4) == 0) : below(s, TYPES)];
    const uint32_t stride = below(s, 3) ? 1 : 1 + below(s, SLOTS);
    uint64_t results = 0;
    for (uint32_t slot = below(s, SLOTS), left = kind == DESTROY ? 40 : SLOTS; left > 0; left--) {
        slot = (slot + stride) % SLOTS;
        const varve_entity entity =
            varve_entity_at(s->world, slot + 1) + ((uint64_t)(below(s, 50) == 0) << 32);
        interrupt(s, entity);
        if (!s->is_cached) {
            varve_move_plan_end(&storage->move_plan);
            storage->move_plan.streak.length = 0;
            storage->sparse_cursor = (varve_sparse_cursor){0};
        }
        results = results * 31 + (uint64_t)make_edit(s, kind, entity, component);
        s->planned += storage->move_plan.structure == storage->head.structure;
        s->at_cursor += storage->sparse_cursor.key != 0;
    }
    CHECK_VALID(s->world);
    return results;
}

static void check_alike(const subject *one, const subject *other) {
    const varve_storage *a = storage_of(one), *b = storage_of(other);
    CHECK_EQ(a->directory.count, b->directory.count);
    CHECK(memcmp(a->head.ticks + 1, b->head.ticks + 1, (a->registry.count - 1) * sizeof *a->head.ticks) == 0);
    for (size_t number = 1; number < a->directory.count; number++) {
        const varve_chunk *chunk = &a->head.chunks[number];
        const size_t bytes = chunk->block ? varve_table_of(chunk)->column_count * sizeof(varve_stamp) : 0;
        CHECK(bytes == 0 || memcmp(chunk->stamps, b->head.chunks[number].stamps, bytes) == 0);
    }
    CHECK_EQ(varve_checksum(one->world, 0), varve_checksum(other->world, 0));
}

static void compare_runs(size_t chunk_size, size_t founding_count) {
    subject cached = open_subject(chunk_size, founding_count, true);
    subject plain = open_subject(chunk_size, founding_count, false);
    for (int round = 0; round < ROUNDS; round++) {
        check_context("chunks of %zu bytes, round %d", chunk_size, round);
        CHECK_EQ(run(&cached), run(&plain));
        check_alike(&cached, &plain);
    }
    CHECK(cached.planned > 100 && cached.at_cursor > 100);
    CHECK_EQ(plain.planned + plain.at_cursor, 0);
    varve_snapshot_destroy(cached.snapshot);
    varve_snapshot_destroy(plain.snapshot);
    varve_world_destroy(cached.world);
    varve_world_destroy(plain.world);
}

Test(runs, they_leave_a_world_as_single_calls_do) {
    compare_runs(SMALL_CHUNK, 2);
    compare_runs(0, 2);
}

Test(runs, so_they_do_in_tables_with_more_columns_than_a_plan_holds) {
    compare_runs(16384, WIDE);
}

static void count_notice(const varve_notice *notice, void *heard) {
    (void)notice;
    ++*(int *)heard;
}

WORLD_TEST(runs, an_observer_that_begins_in_the_middle_of_one_hears_the_rest) {
    const varve_component components[] = {f->health, f->buffer};
    for (size_t c = 0; c < LENGTH(components); c++) {
        varve_entity entities[40];
        CHECK_OK(f->world,
                 varve_spawn_many(f->world, &(varve_column){.component = f->position}, 1, 40, entities));
        int heard = 0;
        const varve_observer_desc desc = {.component = components[c],
                                          .events = VARVE_ON_ADD | VARVE_ON_REMOVE,
                                          .callback = count_notice,
                                          .user = &heard};
        for (int adds = 1; adds >= 0; adds--) {
            varve_observer observer = {0};
            for (size_t i = 0; i < LENGTH(entities); i++) {
                observer = i == 30 ? varve_observe(f->world, &desc) : observer;
                CHECK_OK(f->world, adds ? varve_add(f->world, entities[i], components[c], NULL)
                                        : varve_remove(f->world, entities[i], components[c]));
            }
            varve_unobserve(f->world, observer);
        }
        CHECK_EQ(heard, 20);
    }
}

/* A table whose halves have chunk numbers too far apart for a plan to be ready for both. */
Test(runs, one_may_range_over_more_chunks_than_a_plan_remembers) {
    enum {
        COUNT = 600
    };
    fixture f;
    fixture_open(&f, SMALL_CHUNK);
    const varve_component filler =
        varve_register(f.world, &(varve_component_desc){.name = "Filler", .size = SMALL_CHUNK});
    varve_entity entities[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const size_t fillers = i == COUNT / 2 ? VARVE_READY_CHUNKS : 0;
        CHECK_OK(f.world, varve_spawn_many(f.world, &(varve_column){.component = filler}, 1, fillers, NULL));
        entities[i] = varve_spawn(f.world, &(varve_value){f.position, &(Position){(float)i, 0}}, 1);
    }
    varve_mark(f.world);
    size_t planned = 0;
    for (size_t step = 0; step < COUNT; step++) {
        CHECK_OK(f.world, varve_add(f.world, entities[step * 277 % COUNT], f.health, NULL));
        const varve_storage *storage = (const varve_storage *)(const void *)f.world;
        if (storage->move_plan.structure == storage->head.structure && planned++ % 16 == 0) {
            CHECK_VALID(f.world);
        }
    }
    CHECK_LE(COUNT / 2, planned);
    for (size_t i = 0; i < COUNT; i++) {
        CHECK_EQ(((const Position *)varve_get(f.world, entities[i], f.position))->x, i);
    }
    fixture_close(&f);
}
