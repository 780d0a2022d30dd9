#include "serialize/prefab/differences.h"

#include <stdio.h>

static void add(varve_differences *found, varve_override override, const varve_type *type,
                const varve_leaf *leaf) {
    const varve_storage *storage = &found->linker->world->storage;
    if (type) {
        override.kind = type->is_switch ? VARVE_OVERRIDE_TOGGLED : override.kind;
        override.component = type->is_switch ? varve_switched_by(storage, type) : (varve_component){type->id};
    }
    VARVE_DRAFT_PUSH(&found->linker->draft, &found->list, (varve_difference){override, type, leaf});
}

/* ---- Components ---- */

/* A switch is left out along with its component. */
static bool is_listed(const varve_linker *linker, varve_entity entity, const varve_type *type) {
    const varve_storage *storage = &linker->world->storage;
    if (type->is_switch) {
        type = varve_type_of(storage, varve_switched_by(storage, type));
        return varve_draft_get(&linker->draft, entity, type) && !(type->desc.flags & VARVE_UNSAVED);
    }
    return !(type->desc.flags & VARVE_UNSAVED);
}

static void compare_component(varve_differences *found, varve_entity entity, const varve_baseline_node *node,
                              const varve_type *type) {
    varve_linker *linker = found->linker;
    const varve_outline *outline = varve_outline_of(linker, type);
    if (!varve_baseline_leaf_of(found->baseline, node, outline, NULL)) {
        add(found, (varve_override){VARVE_OVERRIDE_ADDED, {0}, entity, node->entity, outline->name}, type,
            NULL);
        return;
    }
    const void *value = varve_shared_value(linker, entity, type);
    for (size_t i = 0; i < outline->leaves.count; i++) {
        const varve_leaf *leaf = &outline->leaves.items[i];
        const varve_baseline_leaf *record = varve_baseline_leaf_of(found->baseline, node, outline, leaf);
        if (leaf->is_saved && (varve_is_pinned(linker, entity, leaf->path) ||
                               (record && !varve_baseline_matches(linker, found->baseline, record,
                                                                  found->root, type, leaf, value)))) {
            add(found, (varve_override){VARVE_OVERRIDE_FIELD, {0}, entity, node->entity, leaf->path}, type,
                leaf);
        }
    }
}

void varve_find_value_differences(varve_differences *found, varve_entity entity,
                                  const varve_baseline_node *node) {
    varve_linker *linker = found->linker;
    varve_type_list *types = &found->types;
    varve_list_shared(linker, entity, entity == found->root, types);
    for (size_t i = 0; i < types->count; i++) {
        if (is_listed(linker, entity, types->items[i])) {
            compare_component(found, entity, node, types->items[i]);
        }
    }
    varve_baseline_list_lacking(linker, found->baseline, node, entity, types);
    for (size_t i = 0; i < types->count; i++) {
        const char *name = varve_outline_of(linker, types->items[i])->name;
        if (is_listed(linker, entity, types->items[i])) {
            add(found, (varve_override){VARVE_OVERRIDE_REMOVED, {0}, entity, node->entity, name},
                types->items[i], NULL);
        }
    }
    size_t count;
    const varve_pin *pins = varve_pins_of(linker, entity, &count);
    for (size_t i = 0; i < count; i++) {
        if (*varve_text_of(pins[i].value)) {
            const char *path = varve_draft_copy_text(&linker->draft, varve_text_of(pins[i].path));
            add(found, (varve_override){VARVE_OVERRIDE_ORPHAN, {0}, entity, node->entity, path}, NULL, NULL);
        }
    }
}

/* ---- The hierarchy ---- */

static void compare_entity(varve_differences *found, varve_entity entity) {
    varve_linker *linker = found->linker;
    const varve_baseline_node *node = varve_node_of_part(linker, found->baseline, found->root, entity);
    const varve_entity parent = entity == found->root ? 0 : varve_draft_parent(&linker->draft, entity);
    const varve_baseline_node *above = varve_node_of_part(linker, found->baseline, found->root, parent);
    if (!node) {
        const bool is_orphan = varve_stub_is_part(varve_linker_own(linker, entity, VARVE_STUB_TYPE));
        const varve_override_kind kind = is_orphan ? VARVE_OVERRIDE_ORPHAN : VARVE_OVERRIDE_CHILD_ADDED;
        if (above) {
            add(found, (varve_override){kind, {0}, entity, 0, VARVE_ADDED_PATH}, NULL, NULL);
        }
        return;
    }
    varve_find_value_differences(found, entity, node);
    if (parent && (!above || above->entity != node->parent)) {
        add(found, (varve_override){VARVE_OVERRIDE_PARENT, {0}, entity, node->entity, "$parent"}, NULL, NULL);
    }
    if (!varve_is_in_order(linker, found->baseline, found->root, entity)) {
        add(found, (varve_override){VARVE_OVERRIDE_ORDER, {0}, entity, node->entity, "$order"}, NULL, NULL);
    }
}

static void find_removed_children(varve_differences *found, varve_entity entity, bool is_deep) {
    varve_linker *linker = found->linker;
    for (size_t i = 1; i < found->baseline->nodes.count; i++) {
        const varve_baseline_node *node = &found->baseline->nodes.items[i];
        const varve_entity parent = varve_counterpart(linker, found->root, node->parent);
        if (node->entity && !varve_counterpart(linker, found->root, node->entity) &&
            (is_deep ? varve_draft_contains(&linker->draft, entity, parent) : parent == entity)) {
            char path[sizeof "#4294967295v4294967295"];
            snprintf(path, sizeof path, "#%" PRIu32 "v%" PRIu32, VARVE_ENTITY_PARTS(node->entity));
            add(found,
                (varve_override){VARVE_OVERRIDE_CHILD_REMOVED,
                                 {0},
                                 parent,
                                 node->entity,
                                 varve_draft_copy_text(&linker->draft, path)},
                NULL, NULL);
        }
    }
}

void varve_find_differences(varve_differences *found, varve_entity entity, bool is_deep) {
    for (varve_entity each = entity; each;
         each = is_deep ? varve_draft_next_below(&found->linker->draft, entity, each) : 0) {
        compare_entity(found, each);
    }
    find_removed_children(found, entity, is_deep);
}

/* ---- Selecting ---- */

static bool is_selected(const varve_linker *linker, const varve_difference *difference, const char *path) {
    const varve_override *override = &difference->override;
    if (override->kind == VARVE_OVERRIDE_TOGGLED &&
        strcmp(varve_describe(linker->world, override->component)->name, path) == 0) {
        return true;
    }
    return varve_path_is_within(override->path, path) ||
           (difference->leaf && varve_path_is_within(path, override->path));
}

/* Refuses a path that could select nothing, as a misspelt one. */
static void check_path(varve_linker *linker, varve_entity entity, const char *path) {
    const bool is_structural = strcmp(path, VARVE_ADDED_PATH) == 0 || strcmp(path, "$parent") == 0 ||
                               strcmp(path, "$order") == 0 || *path == '#';
    if (!is_structural && !varve_storage_lookup(&linker->world->storage, path)) {
        varve_linker_check(linker, varve_field_describe(linker->world, entity, path, &(varve_field_info){0}));
    }
}

bool varve_select_differences(varve_differences *found, varve_entity entity, const char *path) {
    varve_linker *linker = found->linker;
    const varve_part *part =
        path && strcmp(path, VARVE_ADDED_PATH) == 0 ? NULL : varve_part_of(linker, entity);
    if (!part && !(part = varve_part_of(linker, varve_draft_parent(&linker->draft, entity)))) {
        part = varve_part_of(linker, entity);
    }
    found->root = part ? part->root : 0;
    found->baseline = part ? varve_baseline_of(linker, varve_prefab_of_root(linker, part->root)) : NULL;
    if (!found->baseline) {
        return false;
    }
    varve_find_differences(found, entity, !path);
    size_t count = 0;
    for (size_t i = 0; i < found->list.count; i++) {
        found->list.items[count] = found->list.items[i];
        count += !path || is_selected(linker, &found->list.items[i], path);
    }
    found->list.count = count;
    if (path && count == 0 && varve_linker_ok(linker)) {
        check_path(linker, entity, path);
    }
    return varve_linker_ok(linker);
}
