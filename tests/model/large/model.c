/* One seed from start to end. Each plays with only some types and operations. VARVE_MODEL_SEEDS and
 * VARVE_MODEL_SEED work as for the first model. */
#include "tests/model/large/model.h"

#include "tests/model/seeds.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

/* ---- Choosing ---- */

large_type large_choose_type(large_model *m) {
    for (;;) {
        const large_type type = large_below(m, LARGE_TYPES);
        if (m->in_play >> type & 1) {
            return type;
        }
    }
}

large_row *large_choose_entity(large_model *m) {
    large_row *chosen = NULL;
    for (size_t slot = 1, count = 0; slot < SLOTS; slot++) {
        large_row *row = &m->state.rows[slot];
        chosen = row->entity && large_one_in(m, ++count) ? row : chosen;
    }
    return chosen;
}

large_row *large_choose_holder(large_model *m, large_type type) {
    large_row *chosen = NULL;
    for (size_t slot = 0, count = 0; slot < SLOTS; slot++) {
        large_row *row = &m->state.rows[slot];
        chosen = row->prints[type] && large_one_in(m, ++count) ? row : chosen;
    }
    return chosen;
}

large_save *large_choose_save(large_model *m) {
    large_save *chosen = NULL;
    for (size_t i = 0, count = 0; i < SAVES; i++) {
        chosen = m->saves[i].snapshot && large_one_in(m, ++count) ? &m->saves[i] : chosen;
    }
    return chosen;
}

/* ---- Values ---- */

const void *large_value(const large_model *m, varve_entity entity, large_type type) {
    return entity ? varve_get(m->world, entity, m->ids[type]) : varve_resource(m->world, m->ids[type]);
}

const void *large_saved_value(const large_model *m, const large_save *save, size_t slot, large_type type) {
    return slot ? varve_snapshot_get(save->snapshot, save->state.rows[slot].entity, m->descs[type].name)
                : varve_snapshot_resource(save->snapshot, m->descs[type].name);
}

void large_note_write(large_model *m, large_row *row, large_type type) {
    row->prints[type] = fingerprint(&m->descs[type], large_value(m, row->entity, type));
    row->is_unseen[type] = true;
}

/* ---- Checking ---- */

void large_compare(large_model *m) {
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        const large_row *row = &m->state.rows[slot];
        CHECK_EQ(varve_entity_at(m->world, slot), row->entity);
        CHECK_EQ(varve_parent(m->world, row->entity), row->parent);
        FOR_LARGE_TYPES(type) {
            const void *value = row->entity || slot == 0 ? large_value(m, row->entity, type) : NULL;
            if (fingerprint(&m->descs[type], value) != row->prints[type]) {
                FAIL("%s in slot %u is not as expected", m->descs[type].name, slot);
            }
        }
    }
    CHECK_VALID(m->world);
}

size_t large_arm(large_model *m, size_t nth) {
    varve_clear_last_error(m->world);
    if (m->sweeps) {
        nth += large_below(m, (nth + 1) / 2); /* a list of strings takes hundreds of allocations */
        (large_one_in(m, 3) ? counter_fail_from : counter_fail_at)(&m->memory, nth);
    }
    return nth;
}

bool large_disarm(large_model *m, bool succeeded, const char *file, int line, const char *what) {
    const size_t failed = counter_recover(&m->memory);
    if (!succeeded) {
        if (!m->sweeps || !failed) {
            check_failed(file, line, what, "%s", varve_last_error(m->world)->message);
        }
        check_reported(varve_last_error(m->world), VARVE_ERR_MEMORY, file, line, what);
        m->failures++;
        large_compare(m);
    }
    return succeeded;
}

/* ---- Running ---- */

static void open_worlds(large_model *m, bool is_small) {
    static const size_t chunk_sizes[] = {VARVE_MIN_CHUNK_SIZE, 512, VARVE_DEFAULT_CHUNK_SIZE, 1 << 18};
    const uint32_t tracking = large_one_in(m, 3) ? 0 : VARVE_TRACK_ROWS;
    const varve_component_desc descs[LARGE_TYPES] = {
        [BLOB] = blob_desc,
        [GRID] = grid_desc,
        [HOLLOW] = hollow_desc,
        [ROUTE] = route_desc,
        [BOOK] = book_desc,
        [ATLAS] = atlas_desc,
        [HOOKED] = owned_desc(&m->tokens, "Hooked"),
        [OFFSET] = {.name = "Offset", .size = sizeof(uint32_t), .flags = tracking},
        [TOTAL] = {.name = "Total", .size = sizeof(uint32_t), .flags = tracking},
        [FLAG] = {.name = "Flag"},
    };
    varve_world_desc desc = {.allocator = counter_allocator(&m->memory),
                             .chunk_size = chunk_sizes[large_below(m, LENGTH(chunk_sizes))]};
    CHECK((m->world = varve_world_create(&desc)) != NULL);
    FOR_LARGE_TYPES(type) {
        m->descs[type] = descs[type];
        m->ids[type] = varve_register(m->world, &descs[type]);
        m->in_play |= large_one_in(m, 4) ? 1U << type : 0;
    }
    m->in_play |= 1U << large_below(m, HOOKED) | 1U << FLAG;
    m->in_play |= large_one_in(m, 2) ? 1U << OFFSET | 1U << TOTAL : 0;
    if (is_small) {
        m->in_play = (m->in_play & 1U << HOOKED) | 1U << OFFSET | 1U << TOTAL | 1U << FLAG;
    }
    large_add_systems(m);
    desc.like = m->world;
    CHECK((m->aside = varve_world_create(&desc)) != NULL);
}

/* Either the worlds or their snapshots go first. */
static void close_worlds(large_model *m) {
    const size_t early = large_below(m, SAVES + 1);
    for (size_t i = 0; i < early; i++) {
        large_discard(m, &m->saves[i]);
    }
    large_compare(m);
    varve_world_destroy(m->world);
    varve_world_destroy(m->aside);
    for (size_t i = early; i < SAVES; i++) {
        large_discard(m, &m->saves[i]);
    }
    CHECK_EQ(m->memory.live_bytes, 0);
    ledger_close(&m->tokens);
}

/* Each operation comes as often as its weight says. The first of each table is in every seed. */
typedef struct menu {
    const large_operation *operations[512];
    size_t count;
} menu;

static void add_to_menu(large_model *m, menu *chosen, const large_operation *table) {
    for (const large_operation *each = table; each->name; each++) {
        for (uint32_t left = each == table || !large_one_in(m, 4) ? each->weight : 0; left > 0; left--) {
            CHECK(chosen->count < LENGTH(chosen->operations));
            chosen->operations[chosen->count++] = each;
        }
    }
}

typedef struct plan {
    uint64_t usual_seeds;
    uint32_t steps;
    bool sweeps;
    bool is_small; /* only small types are in play, so rows share chunks and tables are used again */
} plan;

static size_t run_seed(uint64_t seed, plan how, bool traces) {
    large_model m = {.random = {seed}, .sweeps = how.sweeps};
    menu chosen = {0};
    open_worlds(&m, how.is_small);
    add_to_menu(&m, &chosen, large_write_operations);
    add_to_menu(&m, &chosen, large_structure_operations);
    add_to_menu(&m, &chosen, large_snapshot_operations);
    add_to_menu(&m, &chosen, large_reader_operations);
    for (uint32_t step = 1; step <= how.steps; step++) {
        const large_operation *next = chosen.operations[large_below(&m, chosen.count)];
        check_context("VARVE_MODEL_SEED=%" PRIu64 ", step %u: %s", seed, step, next->name);
        if (traces) {
            fprintf(stderr, "seed %" PRIu64 ", step %u: %s\n", seed, step, next->name);
        }
        next->run(&m);
        if (traces || step % 8 == 0) {
            large_compare(&m);
        }
    }
    close_worlds(&m);
    return m.failures;
}

static size_t run_seeds(plan how) {
    const seed_range seeds = seeds_to_run(how.usual_seeds);
    size_t failures = 0;
    for (uint64_t i = 0; i < seeds.count; i++) {
        failures += run_seed(seeds.first + i, how, seeds.traces);
    }
    return failures;
}

Test(large_model, paged_values_follow_the_reference) {
    run_seeds((plan){.usual_seeds = 50, .steps = 400});
}

Test(large_model, small_values_follow_the_reference_over_long_runs) {
    run_seeds((plan){.usual_seeds = 50, .steps = 1500, .is_small = true});
}

Test(large_model, a_failed_allocation_changes_nothing) {
    CHECK_LE(20, run_seeds((plan){.usual_seeds = 25, .steps = 200, .sweeps = true}));
}
