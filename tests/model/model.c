/* One seed from start to end. Each seed plays with only some types and operations, which reaches states that
 * an even mix would not: long tables, deep trees, long chains of snapshots. */
#include "tests/model/operations.h"
#include "tests/model/operations/editor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const operation *const tables[] = {entity_operations,    component_operations, bulk_operations,
                                          hierarchy_operations, resource_operations,  watching_operations,
                                          world_operations,     snapshot_operations,  diff_operations,
                                          prefab_operations,    field_operations,     name_operations,
                                          reaction_operations,  toggle_operations,    rollback_operations,
                                          system_operations,    level_operations,     replication_operations};

static const operation *const editor_tables[] = {instance_operations, undo_operations,  play_operations,
                                                 file_operations,     merge_operations, module_operations};

typedef struct menu {
    const operation *operations[192];
    size_t count;
    uint32_t total_weight;
} menu;

static void add_to_menu(model *m, menu *chosen, const operation *table) {
    for (const operation *each = table; each->name; each++) {
        const bool is_favoured = m->scenario.is_editor && each->flags & CROSSES;
        const bool is_in = each->flags & STAPLE || is_favoured || !choose_one_in(m, 4);
        for (uint32_t weight = 0; is_in && weight < (is_favoured ? 40 : 1); weight += each->weight) {
            CHECK(chosen->count < LENGTH(chosen->operations));
            chosen->operations[chosen->count++] = each;
            chosen->total_weight += each->weight;
        }
    }
}

static menu choose_menu(model *m) {
    menu chosen = {0};
    for (size_t i = 0; i < LENGTH(tables); i++) {
        add_to_menu(m, &chosen, tables[i]);
    }
    for (size_t i = 0; m->scenario.is_editor && i < LENGTH(editor_tables); i++) {
        add_to_menu(m, &chosen, editor_tables[i]);
    }
    return chosen;
}

/* One with any of these flags, or any at all for 0. */
static const operation *choose_operation(model *m, uint32_t flags) {
    const menu *from = m->menu;
    for (;;) {
        const operation *const *each = from->operations;
        for (uint32_t left = choose_below(m, from->total_weight); left >= (*each)->weight; each++) {
            left -= (*each)->weight;
        }
        if (flags == 0 || (*each)->flags & flags) {
            return *each;
        }
    }
}

static type_set choose_types_in_play(model *m) {
    const uint32_t sixths = 1 + choose_below(m, 5);
    type_set types = 0;
    FOR_TYPES(type, ALL_TYPES) {
        types |= choose_below(m, 6) < sixths ? ONLY(type) : 0;
    }
    /* A move-only value makes snapshots fail. */
    if (m->scenario.is_editor) {
        return (types | ONLY(TRACKED) | ONLY(LINK) | ONLY(PINNED) | ONLY(LOCAL_PINNED)) & ~ONLY(MOVE_ONLY);
    }
    types &= choose_one_in(m, 3) ? ALL_TYPES : ~ONLY(MOVE_ONLY);
    return types | ONLY(choose_one_in(m, 2) ? TRACKED : OWNING);
}

/* A third of the seeds use no such flag. A crowd's types stay in tables, where they can have shortcuts. */
static type_set choose_flagged_types(model *m) {
    const type_set crowd = m->scenario.crowds ? ONLY(PLAIN) | ONLY(ODD) : 0;
    return choose_one_in(m, 3) ? 0 : choose_below(m, ALL_TYPES) & SIMULATED_TYPES & ~BUILT_IN_TYPES & ~crowd;
}

/* With no snapshot or client to hold any, each token must be in a world. */
static void count_tokens(const model *m) {
    size_t held = 0;
    for (size_t i = 0; i < SNAPSHOT_COUNT; i++) {
        if (m->saves[i].snapshots[DIRECT]) {
            return;
        }
    }
    for (size_t i = 0; i < LENGTH(m->pairs); i++) {
        if (m->pairs[i].steps || (m->scenario.is_editor && m->pairs[i].audience)) {
            return;
        }
        held += m->pairs[i].replicas[DIRECT].tokens_held + m->pairs[i].replicas[TWIN].tokens_held;
    }
    CHECK_EQ(m->tokens.live, held);
}

static bool has_shortcut(const model *m) {
    const varve_world_head *head = (const varve_world_head *)m->focus->replicas[DIRECT].world;
    bool found = false;
    for (size_t i = 0; i < VARVE_SHORTCUT_COUNT; i++) {
        found |= head->shortcuts[i].id != 0;
    }
    return found;
}

/* A crowd is founded again if its archetype has no column that a shortcut could lead to. */
static void found_worlds(model *m) {
    for (int tries = 0; tries == 0 || (m->scenario.crowds && !has_shortcut(m)); tries++) {
        CHECK(tries < 50);
        spawn_in_bulk(m, m->scenario.founders);
        compare_pair(m->focus);
    }
}

static void announce(const model *m, uint64_t seed, uint32_t step, const char *what) {
    check_context("VARVE_MODEL_SEED=%" PRIu64 ", step %u: %s (chunks of %zu and %zu bytes)", seed, step, what,
                  m->scenario.chunk_sizes[DIRECT], m->scenario.chunk_sizes[TWIN]);
    if (m->scenario.traces) {
        fprintf(stderr, "seed %" PRIu64 ", step %u: %s\n", seed, step, what);
    }
}

void model_take_inner_step(model *m) {
    const operation *inner = choose_operation(m, DEFERRED | IN_PLAY);
    if (m->scenario.traces) {
        fprintf(stderr, "  within that: %s\n", inner->name);
    }
    inner->run(m);
    batch_apply(m);
    compare_pair(m->focus);
}

static void take_step(model *m, uint64_t seed, uint32_t step) {
    const operation *first = choose_operation(m, 0);
    const uint32_t more = first->flags & DEFERRED && choose_one_in(m, 4) ? choose_below(m, MOST_COMMANDS) : 0;
    const uint64_t checksum = m->focus->seen.checksum;
    announce(m, seed, step, first->name);
    first->run(m);
    for (uint32_t i = 0; i < more; i++) {
        const operation *next = choose_operation(m, DEFERRED);
        announce(m, seed, step, next->name);
        next->run(m);
    }
    batch_apply(m);
    compare_pair(m->focus);
    count_tokens(m);
    if (first->flags & HARMLESS) {
        CHECK_EQ(m->focus->seen.checksum, checksum);
    }
}

size_t model_run(const scenario *plan, uint64_t seed) {
    model *m = calloc(1, sizeof *m);
    CHECK(m != NULL);
    m->scenario = *plan;
    m->random.state = seed;
    m->types = choose_types_in_play(m) | (plan->crowds ? ONLY(PLAIN) | ONLY(ODD) : 0);
    m->sparse = choose_flagged_types(m);
    m->toggled = choose_flagged_types(m);
    m->has_references = seed % 2 == 1;
    if (plan->is_editor) {
        m->sparse |= ONLY(choose_type(m, ONLY(TRACKED) | ONLY(LINK) | ONLY(PINNED)));
        m->toggled |= ONLY(TRACKED) | ONLY(choose_type(m, ONLY(RED) | ONLY(LINK) | ONLY(PINNED)));
        m->has_references = seed % 4 != 0;
    }
    m->focus = &m->pairs[0];
    m->aside = &m->pairs[1];
    for (size_t i = 0; i < REMEMBERED_HANDLES; i++) {
        m->remembered[i] = (varve_entity)1 << 32 | (1 + i % 8);
    }
    const menu from = choose_menu(m);
    m->menu = &from;

    announce(m, seed, 0, "making the worlds");
    pair_open(m, m->focus, NULL);
    pair_open(m, m->aside, m->focus);
    if (plan->founders) {
        found_worlds(m);
    }
    for (uint32_t step = 1; step <= plan->steps; step++) {
        take_step(m, seed, step);
    }

    announce(m, seed, plan->steps + 1, "ending the worlds");
    compare_pair(m->aside);
    FOR_REPLICAS(r, m->focus) {
        CHECK_EQ(varve_checksum(r->world, 0), m->focus->seen.checksum);
    }
    pair_close(m->aside);
    for (size_t i = 0; i < SNAPSHOT_COUNT; i++) {
        saved_discard(m, &m->saves[i]);
    }
    for (size_t i = 0; i < ARCHIVE_COUNT; i++) {
        archive_discard(&m->archives[i]);
    }
    pair_close(m->focus);
    CHECK_EQ(m->memory.live_bytes, 0);
    CHECK_EQ(m->memory.live_blocks, 0);
    ledger_close(&m->tokens);
    const size_t failures = m->failures;
    free(m);
    return failures;
}
