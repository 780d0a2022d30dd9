/* Passes one prefab's edits on. Each step goes through the prefab's nodes, and only for one that has changed
 * through its parts. Parts are destroyed last, since references to them must be compared first. */
#include "serialize/prefab/differences.h"
#include "serialize/prefab/update.h"

#include <stdlib.h>

typedef struct publication {
    varve_linker *linker;
    const varve_baseline *before, *after;
    varve_entity_list in_order; /* the parts whose children follow the prefab's order, which has changed */
    varve_type_list types;      /* scratch */
} publication;

static varve_part_list parts_for(const publication *work, varve_entity source) {
    return varve_parts_for(work->linker, work->after->prefab, source);
}

/* ---- The hierarchy ---- */

static void note_orders(publication *work) {
    varve_linker *linker = work->linker;
    varve_map seen = {0};
    for (size_t i = 1; i < work->after->nodes.count; i++) {
        const varve_baseline_node *node = &work->after->nodes.items[i];
        const varve_baseline_node *old = varve_baseline_find(work->before, node->entity);
        if ((old && old->parent == node->parent && old->previous == node->previous) ||
            varve_draft_recall(&seen, node->parent) ||
            !varve_draft_remember(&linker->draft, &seen, node->parent, 1)) {
            continue;
        }
        const varve_part_list parts = parts_for(work, node->parent);
        for (size_t j = 0; j < parts.count; j++) {
            if (parts.items[j].root != linker->keeps_order &&
                varve_is_in_order(linker, work->before, parts.items[j].root, parts.items[j].entity)) {
                VARVE_DRAFT_PUSH(&linker->draft, &work->in_order, parts.items[j].entity);
            }
        }
    }
}

/* An instance has the part already if the child was applied from it. */
static void add_parts(const publication *work, const varve_baseline_node *node, varve_part_list *made) {
    varve_linker *linker = work->linker;
    const varve_part_list parents = parts_for(work, node->parent);
    for (size_t i = 0; i < parents.count; i++) {
        const varve_entity root = parents.items[i].root;
        if (!varve_counterpart(linker, root, node->entity)) {
            const varve_entity entity = varve_linker_create(linker, parents.items[i].entity);
            varve_linker_link(linker, entity, root, node->entity);
            VARVE_DRAFT_PUSH(&linker->draft, made, (varve_found_part){entity, root});
        }
    }
}

static void move_parts(const publication *work, const varve_baseline_node *node,
                       const varve_baseline_node *old) {
    varve_linker *linker = work->linker;
    const varve_part_list parts = parts_for(work, node->entity);
    for (size_t i = 0; i < parts.count; i++) {
        const varve_found_part part = parts.items[i];
        const varve_entity parent = varve_counterpart(linker, part.root, node->parent);
        const varve_part *above = varve_part_of(linker, varve_draft_parent(&linker->draft, part.entity));
        if (parent && above && above->root == part.root && above->source == old->parent &&
            !varve_draft_contains(&linker->draft, part.entity, parent)) {
            varve_draft_move(&linker->draft, part.entity, parent, 0);
        }
    }
}

/* ---- Values ---- */

/* A component that came or went, or one leaf. */
typedef struct edit {
    int64_t rank; /* losses come before leaves, and gains after, each in an order that groups allow */
    size_t number;
    const varve_type *type;
    const varve_leaf *leaf;
    const varve_baseline_leaf *was;
} edit;

typedef VARVE_VECTOR(edit) edit_list;

static int by_rank(const void *left, const void *right) {
    const edit *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : (a->number > b->number) - (a->number < b->number);
}

/* Whether the leaf held an entity that has died, or else one that has entered or left the prefab. */
static bool has_lost_target(const publication *work, const varve_baseline_leaf *was, bool by_death) {
    for (size_t i = 0; i < was->target_count; i++) {
        const varve_entity target = work->before->targets.items[was->first_target + i];
        const bool is_alive = varve_draft_is_alive(&work->linker->draft, target);
        if (by_death ? target && !is_alive
                     : is_alive && !varve_baseline_find(work->before, target) !=
                                       !varve_baseline_find(work->after, target)) {
            return true;
        }
    }
    return false;
}

static edit_list list_edits(publication *work, const varve_baseline_node *old) {
    varve_linker *linker = work->linker;
    varve_type_list *types = &work->types;
    edit_list edits = {0};
    varve_baseline_list_lacking(linker, work->before, old, old->entity, types);
    for (size_t i = 0; i < types->count; i++) {
        VARVE_DRAFT_PUSH(
            &linker->draft, &edits,
            (edit){.rank = -varve_rank_of(types->items[i]), .number = i, .type = types->items[i]});
    }
    varve_list_shared(linker, old->entity, old->entity == work->after->prefab, types);
    for (size_t i = 0; i < types->count; i++) {
        const varve_type *type = types->items[i];
        const varve_outline *outline = varve_outline_of(linker, type);
        if (!varve_baseline_leaf_of(work->before, old, outline, NULL)) {
            VARVE_DRAFT_PUSH(&linker->draft, &edits,
                             (edit){.rank = varve_rank_of(type), .number = i, .type = type});
        }
        const void *value = varve_shared_value(linker, old->entity, type);
        for (size_t j = 0; j < outline->leaves.count; j++) {
            const varve_leaf *leaf = &outline->leaves.items[j];
            const varve_baseline_leaf *was = varve_baseline_leaf_of(work->before, old, outline, leaf);
            if (was && (!varve_baseline_matches(linker, work->before, was, 0, type, leaf, value) ||
                        has_lost_target(work, was, false))) {
                const edit change = {0, edits.count, type, leaf, was};
                VARVE_DRAFT_PUSH(&linker->draft, &edits, change);
            }
        }
    }
    if (edits.count > 1) {
        qsort(edits.items, edits.count, sizeof *edits.items, by_rank);
    }
    return edits;
}

/* An override that the prefab has caught up with would no longer show in a comparison. */
static void pin_if_equal(const publication *work, varve_found_part part, const varve_baseline_node *node,
                         const varve_type *type, const varve_leaf *leaf) {
    varve_linker *linker = work->linker;
    const varve_baseline_leaf *now =
        varve_baseline_leaf_of(work->after, node, varve_outline_of(linker, type), leaf);
    if (now && varve_baseline_matches(linker, work->after, now, part.root, type, leaf,
                                      varve_shared_value(linker, part.entity, type))) {
        varve_pin_leaf(linker, part.entity, type, leaf);
    }
}

static void pass_on_leaf(const publication *work, varve_found_part part, const varve_baseline_node *node,
                         const edit *change) {
    varve_linker *linker = work->linker;
    const void *value = varve_shared_value(linker, part.entity, change->type);
    if (!value || varve_is_pinned(linker, part.entity, change->leaf->path)) {
        return;
    }
    if (varve_baseline_matches(linker, work->before, change->was, part.root, change->type, change->leaf,
                               value)) {
        varve_copy_leaf(&(varve_crossing){linker, part.root, work->after}, part.entity, node->entity,
                        change->type, change->leaf);
    } else if (!has_lost_target(work, change->was, true)) { /* else a clean-up may have changed both sides */
        pin_if_equal(work, part, node, change->type, change->leaf);
    }
}

static void pass_on_gain(const publication *work, varve_found_part part, const varve_baseline_node *node,
                         const varve_type *type) {
    varve_linker *linker = work->linker;
    if (varve_shared_value(linker, part.entity, type)) {
        const varve_outline *outline = varve_outline_of(linker, type);
        for (size_t i = 0; i < outline->leaves.count; i++) {
            pin_if_equal(work, part, node, type, &outline->leaves.items[i]);
        }
    } else if (varve_can_gain(linker, part.entity, type)) {
        varve_unpin(linker, part.entity, varve_outline_of(linker, type)->name);
        varve_copy_component(&(varve_crossing){linker, part.root, work->after}, part.entity, node->entity,
                             type);
    }
}

/* Whether a part has a value of its own, in one type or with NULL in any. */
static bool has_own_value(varve_differences *found, varve_found_part part, const varve_baseline_node *old,
                          const varve_type *type) {
    found->root = part.root;
    found->list.count = 0;
    varve_find_value_differences(found, part.entity, old);
    for (size_t i = 0; i < found->list.count; i++) {
        const varve_override_kind kind = found->list.items[i].override.kind;
        if (kind != VARVE_OVERRIDE_REMOVED && kind != VARVE_OVERRIDE_TOGGLED &&
            (!type || found->list.items[i].type == type)) {
            return true;
        }
    }
    return false;
}

static void pass_on_values(publication *work, const varve_baseline_node *node,
                           const varve_baseline_node *old) {
    varve_linker *linker = work->linker;
    const edit_list edits = list_edits(work, old);
    const varve_part_list parts = edits.count > 0 ? parts_for(work, node->entity) : (varve_part_list){0};
    varve_differences found = {.linker = linker, .baseline = work->before};
    for (size_t i = 0; i < parts.count; i++) {
        const varve_found_part part = parts.items[i];
        for (const edit *change = edits.items; change < edits.items + edits.count; change++) {
            if (change->leaf) {
                pass_on_leaf(work, part, node, change);
            } else if (change->rank > 0) {
                pass_on_gain(work, part, node, change->type);
            } else if (!has_own_value(&found, part, old, change->type) &&
                       varve_can_lose(linker, part.entity, change->type)) {
                varve_remove_shared(linker, part.entity, change->type);
            }
        }
    }
}

/* ---- Nodes that are gone ---- */

/* A load turns the handles of destroyed nodes into nulls, both in the baseline and in their parts. So the
 * part for one of those nodes is taken to be the one with as many such parts before it. */
static varve_part_list parts_for_null(const publication *work, size_t ordinal) {
    varve_linker *linker = work->linker;
    const varve_part_list roots = parts_for(work, work->after->prefab);
    varve_part_list parts = {0};
    for (size_t i = 0; i < roots.count; i++) {
        const varve_entity root = roots.items[i].root;
        size_t seen = 0;
        for (varve_entity each = root; each; each = varve_draft_next_below(&linker->draft, root, each)) {
            const varve_part *part = varve_linker_own(linker, each, VARVE_LINK_TYPE);
            if (part && part->root == root && !part->source && seen++ == ordinal) {
                VARVE_DRAFT_PUSH(&linker->draft, &parts, (varve_found_part){each, root});
            }
        }
    }
    return parts;
}

static void destroy_part(varve_draft *draft, varve_entity entity) {
    const varve_entity parent = varve_draft_parent(draft, entity);
    for (varve_entity child; varve_draft_ok(draft) && (child = varve_draft_first_child(draft, entity));) {
        varve_draft_move(draft, child, parent, 0);
    }
    varve_draft_destroy(draft, entity);
}

static void remove_parts(const publication *work) {
    varve_linker *linker = work->linker;
    varve_differences found = {.linker = linker, .baseline = work->before};
    varve_entity_list spared = {0}, doomed = {0};
    for (size_t i = 1, nulls = 0; i < work->before->nodes.count; i++) {
        const varve_baseline_node *old = &work->before->nodes.items[i];
        if (varve_baseline_find(work->after, old->entity)) {
            continue;
        }
        const varve_part_list parts =
            old->entity ? parts_for(work, old->entity) : parts_for_null(work, nulls++);
        for (size_t j = 0; j < parts.count; j++) {
            varve_entity_list *fate = has_own_value(&found, parts.items[j], old, NULL) ? &spared : &doomed;
            VARVE_DRAFT_PUSH(&linker->draft, fate, parts.items[j].entity);
        }
    }
    for (size_t i = 0; i < spared.count; i++) {
        varve_linker_unlink(linker, spared.items[i]);
    }
    for (size_t i = doomed.count; i-- > 0;) {
        destroy_part(&linker->draft, doomed.items[i]);
    }
}

/* ---- The whole ---- */

static void pass_on(publication *work) {
    varve_linker *linker = work->linker;
    const varve_baseline_node *nodes = work->after->nodes.items;
    const size_t count = work->after->nodes.count;
    varve_part_list *made = varve_draft_take(&linker->draft, count, sizeof *made);
    if (!made) {
        return;
    }
    note_orders(work);
    for (size_t i = 1; i < count; i++) {
        const varve_baseline_node *old = varve_baseline_find(work->before, nodes[i].entity);
        if (!old) {
            add_parts(work, &nodes[i], &made[i]);
        } else if (old->parent != nodes[i].parent) {
            move_parts(work, &nodes[i], old);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const varve_baseline_node *old = varve_baseline_find(work->before, nodes[i].entity);
        if (old) {
            pass_on_values(work, &nodes[i], old);
            continue;
        }
        varve_list_shared(linker, nodes[i].entity, false, &work->types);
        for (size_t j = 0; j < made[i].count; j++) {
            varve_copy_shared(&(varve_crossing){linker, made[i].items[j].root, work->after},
                              made[i].items[j].entity, nodes[i].entity, &work->types);
        }
    }
    remove_parts(work);
    for (size_t i = 0; i < work->in_order.count; i++) {
        varve_put_in_order(linker, work->in_order.items[i]);
    }
}

const varve_baseline *varve_publish(varve_linker *linker, varve_entity prefab) {
    publication work = {.linker = linker, .before = varve_baseline_of(linker, prefab)};
    work.after = varve_baseline_take(linker, prefab);
    if (!work.after || (work.before && varve_baselines_are_equal(work.before, work.after))) {
        return work.after;
    }
    if (work.before) {
        const bool visited_many = linker->visits_many;
        linker->visits_many = true;
        pass_on(&work);
        linker->visits_many = visited_many;
    }
    varve_baseline_store(linker, work.after);
    return work.after;
}
