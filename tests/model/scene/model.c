#include "tests/model/scene/model.h"

#include "tests/model/seeds.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- One call ---- */

/* A hash of what a failure must not change, and the reference does not know. */
static uint64_t witness(scene_model *m) {
    varve_world *world = m->main.world;
    const varve_play_state play = varve_play_inspect(world);
    const uint64_t parts[] = {varve_checksum(world, 0),
                              varve_world_epoch(world),
                              m->main.hooks,
                              play.mode,
                              play.oldest,
                              play.newest,
                              varve_undo_current(m->stack).id};
    uint64_t hash = 0;
    for (size_t i = 0; i < LENGTH(parts); i++) {
        hash = hash * 1000003 + parts[i];
    }
    return hash;
}

void scene_arm(scene_model *m) {
    m->witness = witness(m);
    varve_clear_last_error(m->main.world);
    if (m->failing) {
        (m->keeps_failing ? counter_fail_from : counter_fail_at)(&m->memory, m->failing);
    }
}

varve_status scene_status_of(const scene_model *m, bool was_made) {
    const varve_status status = varve_last_error(m->main.world)->status;
    CHECK(was_made || status != VARVE_OK);
    return was_made && status != VARVE_ERR_PARTIAL ? VARVE_OK : status;
}

bool scene_judge(scene_model *m, varve_status status, varve_status expected, const char *file, int line,
                 const char *what) {
    const varve_error *error = varve_last_error(m->main.world);
    const bool ran_out = counter_recover(&m->memory) > 0 && m->failing;
    m->status = status;
    if (status != expected &&
        !(ran_out && (status == VARVE_ERR_MEMORY || (status == VARVE_ERR_PARTIAL && expected == VARVE_OK)))) {
        check_failed(file, line, what, "it gave %s, not %s (%s)", varve_status_name(status),
                     varve_status_name(expected), error->message);
    }
    if (!varve_took_effect(status)) {
        check_reported(error, status, file, line, what);
        if (witness(m) != m->witness) {
            check_failed(file, line, what, "it ran a hook or changed the world, though it failed: %s",
                         error->message);
        }
    }
    m->may_be_behind |= status == VARVE_ERR_PARTIAL;
    return varve_took_effect(status);
}

void scene_catch_up(scene_model *m) {
    CHECK_OK(m->main.world, varve_world_compact(m->main.world));
    m->may_be_behind = false;
}

/* ---- One seed ---- */

static const scene_operation *choose_operation(scene_model *m) {
    const scene_operation *const tables[] = {scene_edit_operations, scene_time_operations,
                                             scene_content_operations};
    const scene_operation *chosen = NULL;
    uint32_t total = 0;
    for (size_t i = 0; i < LENGTH(tables); i++) {
        for (const scene_operation *each = tables[i]; each->name; each++) {
            total += each->weight;
            chosen = scene_below(m, total) < each->weight ? each : chosen;
        }
    }
    return chosen;
}

typedef struct tally {
    size_t refusals, partials, hooks;
} tally;

/* The first allocation to fail is often a late one, since a sweep ends once the call takes effect. */
static void sweep(scene_model *m, const scene_operation *operation, bool fails, tally *seen) {
    m->failing = fails ? 1 + scene_below(m, 1U << scene_below(m, 6)) : 0;
    m->keeps_failing = scene_one_in(m, 3);
    const demo_random arguments = m->random;
    do {
        m->random = arguments;
        m->status = VARVE_OK;
        operation->run(m);
        venue_compare(&m->main, &m->now, m->may_be_behind);
        scene_compare_timeline(m);
        m->failing += 1 + m->failing / 16;
        seen->refusals += m->status == VARVE_ERR_MEMORY;
    } while (m->status == VARVE_ERR_MEMORY);
    seen->partials += m->status == VARVE_ERR_PARTIAL;
}

static void open_model(scene_model *m, uint64_t seed) {
    static const size_t chunk_sizes[] = {VARVE_MIN_CHUNK_SIZE, 1024, VARVE_DEFAULT_CHUNK_SIZE};
    m->random.state = seed;
    m->desc = (varve_world_desc){.allocator = counter_allocator(&m->memory),
                                 .chunk_size = chunk_sizes[seed % LENGTH(chunk_sizes)]};
    m->behaviours = 1;
    venue_open(&m->main, &m->desc);
    CHECK(varve_removals_create(m->main.world, seed % 2 ? m->main.buffer : m->main.ids[COUNTER]));
    CHECK(m->stack = varve_undo_create(m->main.world, &(varve_undo_desc){.max_steps = MOST_UNDO_STEPS}));
    m->editor_steps = (step_list){.current = scene_still(m)};
    m->editor_steps.checksum = m->editor_steps.current.checksum;
}

static void close_model(scene_model *m) {
    CHECK_OK(m->main.world, varve_world_clear(m->main.world));
    CHECK_EQ(m->main.life_count, 0);
    varve_world_destroy(m->main.world);
    varve_undo_destroy(m->stack);
    varve_bytes_release(&m->file);
    for (size_t i = 0; i < SCENE_SAVES; i++) {
        varve_snapshot_destroy(m->snapshots[i]);
    }
    CHECK_EQ(m->memory.live_bytes, 0);
}

static void run_seed(uint64_t seed, bool sweeps, bool traces, tally *seen) {
    scene_model *m = calloc(1, sizeof *m);
    CHECK(m != NULL);
    open_model(m, seed);
    for (uint32_t step = 1; step <= 300; step++) {
        const scene_operation *next = choose_operation(m);
        check_context("VARVE_MODEL_SEED=%" PRIu64 ", step %u: %s", seed, step, next->name);
        /* Compacting also gives back the memory that would spare the next call its allocations. */
        if (scene_one_in(m, sweeps ? 2 : 20)) {
            scene_catch_up(m);
            venue_compare(&m->main, &m->now, false);
        }
        if (traces) {
            fprintf(stderr, "seed %" PRIu64 ", step %u: %s%s\n", seed, step, next->name,
                    m->may_be_behind ? ", with the scene behind" : "");
        }
        sweep(m, next, sweeps && !scene_one_in(m, 4), seen);
    }
    seen->hooks += m->main.hooks;
    close_model(m);
    free(m);
}

static tally run_seeds(uint64_t usual_count, bool sweeps) {
    const seed_range seeds = seeds_to_run(usual_count);
    tally seen = {0};
    for (uint64_t i = 0; i < seeds.count; i++) {
        run_seed(seeds.first + i, sweeps, seeds.traces, &seen);
    }
    return seen;
}

Test(scene_model, hooks_pair_through_play_undo_swaps_and_files) {
    CHECK_LE(100, run_seeds(30, false).hooks);
}

Test(scene_model, a_call_that_fails_runs_no_hook_and_changes_nothing) {
    const tally seen = run_seeds(30, true);
    CHECK(seen.refusals >= 100 && seen.partials >= 10);
}
