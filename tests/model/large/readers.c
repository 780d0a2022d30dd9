/* What else reads changes: checksums, systems with change filters, propagation, diffs and interpolation. */
#include "tests/model/large/model.h"

#include <stdlib.h>

/* ---- Checksums. The validator compares what they cache with hashes made afresh. ---- */

static void checksum(large_model *m) {
    LARGE_ATTEMPT(m, varve_checksum(m->world, 0) != 0);
    CHECK_VALID(m->world);
}

static void checksum_follows_a_write(large_model *m) {
    const large_type type = large_choose_type(m);
    large_row *row = large_choose_holder(m, type);
    if (row) {
        const uint64_t print = row->prints[type], before = varve_checksum(m->world, 0);
        large_edit(m, row, type);
        CHECK_EQ(varve_checksum(m->world, 0) == before, row->prints[type] == print);
    }
}

/* ---- Propagation ---- */

static uint32_t add_up(uint32_t inherited, uint32_t offset) {
    return inherited * 31 + offset + 1;
}

static void combine(const varve_propagation *runs, size_t run_count, void *user) {
    (void)user;
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        for (size_t i = 0; i < run->count; i++) {
            ((uint32_t *)run->globals)[i] =
                add_up(run->parent_global ? *(const uint32_t *)run->parent_global : 0,
                       ((const uint32_t *)run->locals)[i]);
        }
    }
}

static varve_status propagate_since(const large_model *m, varve_tick since) {
    return varve_propagate(
        m->world, &(varve_propagate_desc){
                      .local = m->ids[OFFSET], .global = m->ids[TOTAL], .combine = combine, .since = since});
}

/* The total that a full propagation gives an entity, or has it hand on. */
static uint32_t expected_total(const large_model *m, varve_entity entity) {
    if (!entity) {
        return 0;
    }
    const uint32_t inherited = expected_total(m, m->state.rows[varve_slot(entity)].parent);
    const uint32_t *offset = large_value(m, entity, OFFSET), *total = large_value(m, entity, TOTAL);
    return !total ? inherited : offset ? add_up(inherited, *offset) : *total;
}

static void expect_totals(large_model *m) {
    for (large_row *row = m->state.rows + 1; row < m->state.rows + SLOTS; row++) {
        if (row->prints[TOTAL]) {
            row->prints[TOTAL] = fingerprint(&m->descs[TOTAL], &(uint32_t){expected_total(m, row->entity)});
        }
    }
}

static void propagate(large_model *m) {
    LARGE_ATTEMPT(m, propagate_since(m, m->propagated) == VARVE_OK);
    m->propagated = varve_mark(m->world);
    expect_totals(m);
    large_compare(m);
}

/* From the second call on its runs are kept, and the validator then checks them after every operation. */
static void propagate_in_full(large_model *m) {
    for (size_t calls = 1 + large_below(m, 3); calls > 0; calls--) {
        m->propagated = 0;
        propagate(m);
    }
}

/* ---- Systems ---- */

static varve_verdict propagate_since_last_run(varve_context *context) {
    CHECK_OK(context->world, propagate_since(context->user, context->last_run));
    return VARVE_CONTINUE;
}

static varve_verdict watch(varve_context *context, varve_iter *it) {
    large_watcher *watcher = context->user;
    const varve_component_desc *desc = &watcher->model->descs[watcher->type];
    for (size_t i = 0; i < it->count; i++) {
        const uint32_t slot = varve_slot(it->entities[i]);
        watcher->prints[slot] = fingerprint(desc, (const char *)varve_read(it, 0) + i * desc->size);
        watcher->model->state.rows[slot].is_unseen[watcher->type] = false;
    }
    return VARVE_CONTINUE;
}

void large_add_systems(large_model *m) {
    CHECK_OK(m->world, varve_system_add(m->world, &(varve_system_desc){.name = "propagate",
                                                                       .run = propagate_since_last_run,
                                                                       .user = m,
                                                                       .reads = {m->ids[OFFSET]},
                                                                       .writes = {m->ids[TOTAL]}}));
    for (large_type type = 0; type < FLAG; type++) {
        m->watchers[type] = (large_watcher){.model = m, .type = type};
        CHECK_OK(m->world, varve_system_add(m->world, &(varve_system_desc){
                                                          .name = m->descs[type].name,
                                                          .query = {.terms = {{m->ids[type], VARVE_CHANGED}}},
                                                          .each = watch,
                                                          .user = &m->watchers[type]}));
    }
    CHECK_OK(m->world, varve_step(m->world, 1));
}

/* A system sees what it had still to see when the restored snapshot was taken, and all that differs from what
 * it saw last. */
static void step(large_model *m) {
    CHECK_OK(m->world, varve_step(m->world, 1));
    expect_totals(m);
    large_compare(m);
    for (size_t slot = 1; slot < SLOTS; slot++) {
        const large_row *row = &m->state.rows[slot];
        for (large_type type = 0; type < FLAG; type++) {
            if (row->prints[type] &&
                (row->is_unseen[type] || m->watchers[type].prints[slot] != row->prints[type])) {
                FAIL("a system missed a write to %s in slot %zu", m->descs[type].name, slot);
            }
        }
    }
}

/* ---- Diffs ---- */

static void check_listing(const large_model *m, const varve_diff *diff, const large_state *before,
                          const large_state *after, large_type type, bool is_chosen) {
    bool is_listed[SLOTS] = {false};
    for (size_t i = 0; i < varve_diff_count(diff); i++) {
        const varve_diff_entry *entry = varve_diff_at(diff, i);
        const uint32_t slot = varve_slot(entry->entity);
        if (!entry->component || varve_lookup(m->world, entry->component->name).id != m->ids[type].id) {
            continue;
        }
        /* A value with many changed fields has many entries. */
        if (!is_listed[slot] || entry->kind != VARVE_DIFF_CHANGED) {
            CHECK(!entry->before.value ||
                  fingerprint(&m->descs[type], entry->before.value) == before->rows[slot].prints[type]);
            CHECK(!entry->after.value ||
                  fingerprint(&m->descs[type], entry->after.value) == after->rows[slot].prints[type]);
        }
        is_listed[slot] = true;
    }
    for (size_t slot = 0; slot < SLOTS; slot++) {
        const large_row *was = &before->rows[slot], *is = &after->rows[slot];
        const bool differs =
            was->prints[type] != is->prints[type] || (is->prints[type] && was->entity != is->entity);
        if (is_listed[slot] != (is_chosen && differs)) {
            FAIL("a diff should %slist %s in slot %zu", is_listed[slot] ? "not " : "", m->descs[type].name,
                 slot);
        }
    }
}

static void diff_some_components(large_model *m) {
    const large_save *save = large_choose_save(m);
    const large_save *other = large_choose_save(m);
    const char *names[LARGE_TYPES];
    varve_diff_desc desc = {.components = names};
    const uint32_t chosen = large_one_in(m, 4) ? 0 : large_below(m, 1U << LARGE_TYPES);
    FOR_LARGE_TYPES(type) {
        names[desc.component_count] = m->descs[type].name;
        desc.component_count += chosen >> type & 1;
    }
    if (!save) {
        return;
    }
    const large_state *before = &save->state, *after = &m->state;
    varve_diff *diff = NULL;
    if (large_one_in(m, 3)) {
        after = &other->state;
        CHECK((diff = varve_diff_snapshots_with(save->snapshot, other->snapshot, &desc, NULL)) != NULL);
    } else if (large_one_in(m, 2)) {
        LARGE_ATTEMPT(m, (diff = varve_diff_to_world_with(save->snapshot, m->world, &desc)) != NULL);
    } else {
        before = &m->state;
        after = &save->state;
        LARGE_ATTEMPT(m, (diff = varve_diff_from_world_with(m->world, save->snapshot, &desc)) != NULL);
    }
    FOR_LARGE_TYPES(type) {
        check_listing(m, diff, before, after, type, chosen == 0 || chosen >> type & 1);
    }
    varve_diff_destroy(diff);
}

static void apply_a_diff(large_model *m) {
    const large_save *save = large_choose_save(m);
    if (!save) {
        return;
    }
    varve_diff *diff = varve_diff_from_world(m->world, save->snapshot, 0);
    LARGE_ATTEMPT(m, varve_diff_apply_all(m->world, diff, 0) == VARVE_OK);
    varve_diff_destroy(diff);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        large_row *row = &m->state.rows[slot], next = save->state.rows[slot];
        FOR_LARGE_TYPES(type) {
            next.is_unseen[type] =
                row->is_unseen[type] || row->entity != next.entity || row->prints[type] != next.prints[type];
        }
        *row = next;
    }
    large_compare(m);
}

/* ---- Interpolation ---- */

static void read_a_snapshot_by_run(large_model *m) {
    const large_save *save = large_choose_save(m);
    const large_type type = large_choose_type(m);
    const varve_component_desc *desc = &m->descs[type];
    const varve_query *query = varve_query_get(m->world, &(varve_query_desc){.terms = {{m->ids[type], 0}}});
    for (varve_iter it = varve_query_iter(query); save && varve_next(&it);) {
        char *buffer = malloc(it.count * desc->size + 1);
        const char *values = varve_read_snapshot(&it, 0, save->snapshot, buffer, it.count * desc->size);
        CHECK(values != NULL);
        for (size_t i = 0; i < it.count; i++) {
            const large_row *then = &save->state.rows[varve_slot(it.entities[i])];
            const uint64_t saved = then->entity == it.entities[i] ? then->prints[type] : 0;
            CHECK_EQ(fingerprint(desc, values + i * desc->size),
                     saved ? saved : fingerprint(desc, varve_get(m->world, it.entities[i], m->ids[type])));
        }
        free(buffer);
    }
}

const large_operation large_reader_operations[] = {
    LARGE_OPERATION(checksum, 12),
    LARGE_OPERATION(checksum_follows_a_write, 6),
    LARGE_OPERATION(propagate, 5),
    LARGE_OPERATION(propagate_in_full, 3),
    LARGE_OPERATION(step, 12),
    LARGE_OPERATION(diff_some_components, 6),
    LARGE_OPERATION(apply_a_diff, 2),
    LARGE_OPERATION(read_a_snapshot_by_run, 5),
    {0},
};
