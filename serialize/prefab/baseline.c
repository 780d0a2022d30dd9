#include "serialize/prefab/baseline.h"

/* ---- Taking and storing ---- */

static const varve_baseline *index_nodes(varve_linker *linker, varve_baseline *baseline) {
    if (!varve_linker_ok(linker) ||
        !varve_map_reserve(&linker->draft.memory, &baseline->node_of, baseline->nodes.count, "a prefab")) {
        return NULL;
    }
    for (size_t i = 0; i < baseline->nodes.count; i++) {
        if (baseline->nodes.items[i].entity) {
            varve_map_insert(&baseline->node_of, baseline->nodes.items[i].entity, &baseline->nodes.items[i]);
        }
    }
    return baseline;
}

/* A file may hold anything. */
static bool is_well_formed(const varve_baseline *baseline) {
    bool is_sound = baseline->nodes.count > 0 && baseline->nodes.items->entity == baseline->prefab;
    for (size_t i = 0; i < baseline->nodes.count; i++) {
        const varve_baseline_node *node = &baseline->nodes.items[i];
        is_sound &= (uint64_t)node->first_leaf + node->leaf_count <= baseline->leaves.count;
    }
    for (size_t i = 0; i < baseline->leaves.count; i++) {
        const varve_baseline_leaf *leaf = &baseline->leaves.items[i];
        is_sound &= (uint64_t)leaf->first_target + leaf->target_count <= baseline->targets.count;
    }
    return is_sound;
}

static const varve_baseline **cache_of(varve_linker *linker, varve_entity prefab) {
    const varve_baseline **cached = varve_draft_recall(&linker->baselines, prefab);
    return cached ? cached : varve_draft_remember(&linker->draft, &linker->baselines, prefab, sizeof *cached);
}

const varve_baseline *varve_baseline_of(varve_linker *linker, varve_entity prefab) {
    const varve_baseline_value *stored = varve_linker_own(linker, prefab, VARVE_BASELINE_TYPE);
    const varve_baseline **cached = stored ? cache_of(linker, prefab) : NULL;
    varve_baseline *read = cached && !*cached ? varve_draft_take(&linker->draft, 1, sizeof *read) : NULL;
    if (read) {
        *read = (varve_baseline){.prefab = prefab,
                                 .nodes = {stored->nodes.items, varve_count_of(stored->nodes), 0},
                                 .leaves = {stored->leaves.items, varve_count_of(stored->leaves), 0},
                                 .targets = {stored->targets.items, varve_count_of(stored->targets), 0}};
        *cached = is_well_formed(read) ? index_nodes(linker, read) : NULL;
    }
    return cached && varve_linker_ok(linker) ? *cached : NULL;
}

static void record_value(varve_linker *linker, varve_baseline *baseline, const varve_type *type,
                         const void *value) {
    varve_draft *draft = &linker->draft;
    const varve_outline *outline = varve_outline_of(linker, type);
    for (size_t i = 0; i < outline->leaves.count; i++) {
        const varve_leaf *leaf = &outline->leaves.items[i];
        const uint64_t digest = varve_leaf_digest(draft, type, leaf, value, &linker->targets);
        VARVE_DRAFT_PUSH(draft, &baseline->leaves,
                         (varve_baseline_leaf){outline->hash, leaf->key, digest,
                                               (uint32_t)baseline->targets.count,
                                               (uint32_t)linker->targets.count});
        for (size_t j = 0; j < linker->targets.count; j++) {
            VARVE_DRAFT_PUSH(draft, &baseline->targets, linker->targets.items[j]);
        }
    }
}

const varve_baseline *varve_baseline_take(varve_linker *linker, varve_entity prefab) {
    varve_draft *draft = &linker->draft;
    varve_baseline *baseline = varve_draft_take(draft, 1, sizeof *baseline);
    if (!baseline) {
        return NULL;
    }
    baseline->prefab = prefab;
    varve_type_list types = {0};
    for (varve_entity each = prefab; each; each = varve_draft_next_below(draft, prefab, each)) {
        varve_baseline_node node = {.entity = each, .first_leaf = (uint32_t)baseline->leaves.count};
        if (each != prefab) {
            node.parent = varve_draft_parent(draft, each);
            node.previous = varve_draft_previous_sibling(draft, each);
        }
        varve_list_shared(linker, each, each == prefab, &types);
        for (size_t i = 0; i < types.count; i++) {
            record_value(linker, baseline, types.items[i], varve_shared_value(linker, each, types.items[i]));
        }
        node.leaf_count = (uint32_t)baseline->leaves.count - node.first_leaf;
        VARVE_DRAFT_PUSH(draft, &baseline->nodes, node);
    }
    return index_nodes(linker, baseline);
}

void varve_baseline_store(varve_linker *linker, const varve_baseline *baseline) {
    const varve_baseline_value value = {{baseline->nodes.items, baseline->nodes.count, 0},
                                        {baseline->leaves.items, baseline->leaves.count, 0},
                                        {baseline->targets.items, baseline->targets.count, 0}};
    const varve_baseline **cached = cache_of(linker, baseline->prefab);
    if (cached &&
        varve_draft_put(&linker->draft, baseline->prefab, linker->types[VARVE_BASELINE_TYPE], &value)) {
        *cached = baseline;
    }
}

#define ITEMS_ARE_EQUAL(a, b)  \
    ((a).count == (b).count && \
     ((a).count == 0 || memcmp((a).items, (b).items, (a).count * sizeof *(a).items) == 0))

bool varve_baselines_are_equal(const varve_baseline *baseline, const varve_baseline *other) {
    return ITEMS_ARE_EQUAL(baseline->nodes, other->nodes) &&
           ITEMS_ARE_EQUAL(baseline->leaves, other->leaves) &&
           ITEMS_ARE_EQUAL(baseline->targets, other->targets);
}

/* ---- Comparing values ---- */

static bool is_of_type(const varve_baseline_leaf *record, const varve_outline *outline) {
    return record->type == outline->hash || record->type == outline->former_hash;
}

const varve_baseline_leaf *varve_baseline_leaf_of(const varve_baseline *baseline,
                                                  const varve_baseline_node *node,
                                                  const varve_outline *outline, const varve_leaf *leaf) {
    for (size_t i = 0; i < node->leaf_count; i++) {
        const varve_baseline_leaf *record = &baseline->leaves.items[node->first_leaf + i];
        if (is_of_type(record, outline) && (!leaf || record->key == leaf->key)) {
            return record;
        }
    }
    return NULL;
}

/* NULL if the type has been unregistered. */
static const varve_type *type_of_record(varve_linker *linker, const varve_baseline_leaf *record) {
    const varve_type **known = varve_draft_recall(&linker->types_by_hash, record->type);
    if (known || !(known = varve_draft_remember(&linker->draft, &linker->types_by_hash, record->type,
                                                sizeof *known))) {
        return known ? *known : NULL;
    }
    const varve_world *world = linker->world;
    for (uint32_t id = (uint32_t)world->storage.registry.count; !*known && id-- > 0;) {
        const varve_type *type = varve_type_of(&world->storage, (varve_component){id});
        *known = type && varve_type_has_hash(type, record->type) ? type : NULL;
    }
    return *known;
}

void varve_baseline_list_lacking(varve_linker *linker, const varve_baseline *baseline,
                                 const varve_baseline_node *node, varve_entity entity,
                                 varve_type_list *list) {
    list->count = 0;
    for (size_t i = 0; i < node->leaf_count; i++) {
        const varve_baseline_leaf *record = &baseline->leaves.items[node->first_leaf + i];
        const varve_type *type =
            i == 0 || record->type != record[-1].type ? type_of_record(linker, record) : NULL;
        if (type && varve_is_shared(linker, type, false) && !varve_shared_value(linker, entity, type)) {
            VARVE_DRAFT_PUSH(&linker->draft, list, type);
        }
    }
}

static varve_entity if_alive(const varve_linker *linker, varve_entity entity) {
    return varve_draft_is_alive(&linker->draft, entity) ? entity : 0;
}

bool varve_baseline_matches(varve_linker *linker, const varve_baseline *baseline,
                            const varve_baseline_leaf *record, varve_entity root, const varve_type *type,
                            const varve_leaf *leaf, const void *value) {
    const varve_entity_list *targets = &linker->targets;
    bool matches = varve_leaf_digest(&linker->draft, type, leaf, value, &linker->targets) == record->digest &&
                   targets->count == record->target_count;
    for (size_t i = 0; matches && i < targets->count; i++) {
        const varve_entity had = baseline->targets.items[record->first_target + i];
        const varve_entity expected =
            root ? varve_cross(had, &(varve_crossing){linker, root, baseline}) : had;
        matches = if_alive(linker, targets->items[i]) == if_alive(linker, expected);
    }
    return matches;
}

/* ---- Comparing hierarchies ---- */

const varve_baseline_node *varve_node_of_part(varve_linker *linker, const varve_baseline *baseline,
                                              varve_entity root, varve_entity entity) {
    const varve_part *part = varve_linker_own(linker, entity, VARVE_LINK_TYPE);
    return part && part->root == root && varve_counterpart(linker, root, part->source) == entity
               ? varve_baseline_find(baseline, part->source)
               : NULL;
}

bool varve_is_in_order(varve_linker *linker, const varve_baseline *baseline, varve_entity root,
                       varve_entity entity) {
    const varve_baseline_node *parent = varve_node_of_part(linker, baseline, root, entity), *last = parent;
    for (varve_entity child = varve_draft_first_child(&linker->draft, entity); parent && child;
         child = varve_draft_next_sibling(&linker->draft, child)) {
        const varve_baseline_node *node = varve_node_of_part(linker, baseline, root, child);
        const bool is_at_home = node && node->parent == parent->entity;
        if (is_at_home && (!last || node < last)) {
            return false;
        }
        last = is_at_home ? node : NULL;
    }
    return true;
}

void varve_put_in_order(varve_linker *linker, varve_entity entity) {
    varve_draft *draft = &linker->draft;
    const varve_part *part = varve_part_of(linker, entity);
    varve_entity next = varve_draft_first_child(draft, entity);
    for (varve_entity source = part ? varve_draft_first_child(draft, part->source) : 0; source;
         source = varve_draft_next_sibling(draft, source)) {
        const varve_entity child = varve_counterpart(linker, part->root, source);
        if (child && child == next) {
            next = varve_draft_next_sibling(draft, next);
        } else if (child && varve_draft_parent(draft, child) == entity) {
            varve_draft_move(draft, child, entity, next);
        }
    }
}
