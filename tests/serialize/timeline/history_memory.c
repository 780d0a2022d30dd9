/* What a history asks of the allocator, and what it gives back. */
#include "tests/support/sample.h"

#include <string.h>

enum {
    WARM_FRAMES = 400,
    FRAMES = 3000
};

/* A world whose population stays the same while its members change. Live slots are 1 to `population`. */
typedef struct game {
    fixture f;
    uint32_t population;
    uint64_t random;
    varve_history *history;
} game;

static uint32_t below(game *g, uint32_t limit) {
    g->random = g->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(g->random >> 33) % limit;
}

static varve_entity anyone(game *g) {
    return varve_entity_at(g->f.world, 1 + below(g, g->population));
}

static void spawn(fixture *f, bool is_frozen) {
    const varve_value values[] = {{f->health, NULL}, {f->position, NULL}, {f->frozen, NULL}};
    CHECK(varve_spawn(f->world, values, is_frozen ? 3 : 2));
}

static void open_game(game *g, size_t chunk_size, uint32_t population, varve_history_desc desc) {
    fixture *f = &g->f;
    fixture_open(f, chunk_size);
    g->population = population;
    g->random = population;
    for (uint32_t i = 0; i < population; i++) {
        spawn(f, i % 2);
    }
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, NULL));
    g->history = varve_history_create(f->world, &desc);
}

static void step(game *g, uint32_t frame, uint32_t most_writes) {
    fixture *f = &g->f;
    for (uint32_t writes = below(g, most_writes); writes > 0; writes--) {
        write_number(f->world, anyone(g), f->health, (int32_t)frame);
    }
    for (uint32_t deaths = below(g, 3); deaths > 0; deaths--) {
        const varve_entity dying = anyone(g);
        const bool is_frozen = varve_has(f->world, dying, f->frozen);
        CHECK_OK(f->world, varve_destroy(f->world, dying));
        spawn(f, is_frozen);
    }
    const varve_entity thawing = anyone(g), freezing = anyone(g);
    if (varve_has(f->world, thawing, f->frozen) && !varve_has(f->world, freezing, f->frozen)) {
        CHECK_OK(f->world, varve_remove(f->world, thawing, f->frozen));
        CHECK_OK(f->world, varve_add(f->world, freezing, f->frozen, NULL));
    }
    ((Score *)varve_resource_mut(f->world, f->score))->points++;
    CHECK_OK(f->world, varve_history_record(g->history, frame));
}

static void check_allocates_nothing_once_warm(size_t chunk_size, uint32_t population,
                                              varve_history_desc desc) {
    game g;
    desc.checksums = true;
    open_game(&g, chunk_size, population, desc);
    size_t warm = 0, rollbacks = 0, most_bytes = 0;
    for (uint32_t frame = 0; frame < WARM_FRAMES + FRAMES; frame++) {
        check_context("frame %u", frame);
        step(&g, frame, 20);
        const uint32_t depth = below(&g, 64);
        if (depth < 8 && depth <= frame && varve_history_has(g.history, frame - depth)) {
            CHECK_OK(g.f.world, varve_history_restore(g.history, frame - depth, 0));
            CHECK_EQ(varve_checksum(g.f.world, 0), varve_history_checksum(g.history, frame - depth));
            for (uint32_t again = frame - depth + 1; again <= frame; again++) {
                step(&g, again, 20);
            }
            rollbacks++;
        }
        warm = frame < WARM_FRAMES ? g.f.memory.allocations : warm;
        CHECK_EQ(g.f.memory.allocations, warm);
        const size_t bytes = varve_history_measure(g.history).bytes;
        most_bytes = bytes > most_bytes ? bytes : most_bytes;
    }
    CHECK(rollbacks > FRAMES / 20);
    CHECK_LE(varve_world_measure(g.f.world).snapshot_bytes, most_bytes * 2 + (96 << 10));
    varve_history_destroy(g.history);
    fixture_close(&g.f);
}

Test(history_memory, a_ring_of_frames_allocates_nothing_once_warm) {
    check_allocates_nothing_once_warm(0, 10000, (varve_history_desc){.max_frames = 16});
}

Test(history_memory, a_ring_under_a_budget_allocates_nothing_once_warm) {
    check_allocates_nothing_once_warm(0, 10000, (varve_history_desc){.max_bytes = 2 << 20});
}

Test(history_memory, a_small_world_allocates_nothing_once_warm) {
    check_allocates_nothing_once_warm(0, 64, (varve_history_desc){.max_frames = 8});
}

Test(history_memory, a_world_of_many_chunks_allocates_nothing_once_warm) {
    check_allocates_nothing_once_warm(SMALL_CHUNK, 1000, (varve_history_desc){.max_frames = 100});
}

Test(history_memory, stays_near_its_budget_while_the_size_of_frames_drifts) {
    const size_t budget = 2 << 20;
    game g;
    open_game(&g, 0, 10000, (varve_history_desc){.max_bytes = budget});
    for (uint32_t frame = 0; frame < 1000; frame++) {
        step(&g, frame, 1 + frame / 4);
        CHECK_LE(varve_world_measure(g.f.world).snapshot_bytes, budget * 3 / 2);
    }
    varve_history_destroy(g.history);
    fixture_close(&g.f);
}

Test(history_memory, gives_spare_memory_back_to_a_compact_and_at_its_end) {
    game g;
    open_game(&g, 0, 1000, (varve_history_desc){0});
    for (uint32_t frame = 0; frame < 50; frame++) {
        step(&g, frame, 20);
    }
    CHECK_OK(g.f.world, varve_history_clear(g.history));
    CHECK(varve_history_measure(g.history).spare_bytes > 0);
    CHECK_OK(g.f.world, varve_world_compact(g.f.world));
    CHECK_EQ(varve_history_measure(g.history).spare_bytes, 0);

    step(&g, 0, 20);
    varve_snapshot *survivor = varve_snapshot_take(g.f.world, 0);
    const uint64_t taken = portrait(g.f.world);
    step(&g, 1, 20);
    varve_history_destroy(g.history);
    CHECK_OK(g.f.world, varve_snapshot_restore(g.f.world, survivor, 0));
    CHECK_EQ(portrait(g.f.world), taken);
    varve_snapshot_destroy(survivor);
    CHECK_EQ(varve_world_measure(g.f.world).snapshot_bytes, 0);
    fixture_close(&g.f);
}

WORLD_TEST(history_memory, keeps_values_aligned_and_whole_whatever_their_size) {
    static const size_t aligns[] = {1, 64, VARVE_MAX_ALIGN}, sizes[] = {3, 64, 32 * VARVE_MAX_ALIGN};
    static const char *const names[] = {"Odd", "Line", "Large"};
    varve_history *history = varve_history_create(f->world, &(varve_history_desc){.max_frames = 3});
    varve_component types[LENGTH(names)];
    for (size_t i = 0; i < LENGTH(names); i++) {
        types[i] = varve_register(
            f->world, &(varve_component_desc){.name = names[i], .size = sizes[i], .align = aligns[i]});
        CHECK_OK(f->world, varve_resource_set(f->world, types[i], NULL));
    }
    for (int frame = 0; frame < 20; frame++) {
        for (size_t i = 0; i < LENGTH(names); i++) {
            memset(varve_resource_mut(f->world, types[i]), frame, sizes[i]);
        }
        CHECK_OK(f->world, varve_history_record(history, frame));
        const uint64_t oldest = varve_history_measure(history).oldest;
        for (size_t i = 0; i < LENGTH(names); i++) {
            const unsigned char *value =
                varve_snapshot_resource(varve_history_snapshot(history, oldest), names[i]);
            CHECK_EQ((uintptr_t)value % aligns[i], 0);
            CHECK(value[0] == oldest && value[sizes[i] - 1] == oldest);
        }
    }
    varve_history_destroy(history);
}

/* Waves fill a table, past a chunk and an index page, and then leave it empty. */
static void check_waves_allocate_nothing_once_warm(size_t chunk_size) {
    static varve_entity wave[6000];
    fixture waves, *f = &waves;
    fixture_open(f, chunk_size);
    varve_history *history =
        varve_history_create(f->world, &(varve_history_desc){.max_frames = 4, .checksums = true});
    size_t warm = 0;
    for (uint64_t frame = 0; frame < 80; frame += 2) {
        const size_t size = frame % 4 == 0 ? LENGTH(wave) : 3;
        spawn_numbered(f->world, f->health, size, wave);
        CHECK_OK(f->world, varve_history_record(history, frame));
        for (size_t i = 0; i < size; i++) {
            CHECK_OK(f->world, varve_destroy(f->world, wave[i]));
        }
        CHECK_OK(f->world, varve_history_record(history, frame + 1));
        CHECK_OK(f->world, varve_history_restore(history, frame, 0));
        CHECK_OK(f->world, varve_history_restore(history, frame + 1, 0));
        warm = frame < 30 ? f->memory.allocations : warm;
        CHECK_EQ(f->memory.allocations, warm);
    }
    varve_history_destroy(history);
    fixture_close(f);
}

Test(history_memory, rolling_back_over_waves_of_entities_allocates_nothing_once_warm) {
    check_waves_allocate_nothing_once_warm(SMALL_CHUNK);
    check_waves_allocate_nothing_once_warm(0);
}
