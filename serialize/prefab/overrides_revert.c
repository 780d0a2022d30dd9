/* Reverting overrides: the instance becomes as its prefab is. */
#include "serialize/prefab/keys.h"
#include "serialize/prefab/overrides.h"
#include "serialize/prefab/update.h"

static void revert_value(varve_differences *found, const varve_difference *difference) {
    const varve_override *override = &difference->override;
    if (difference->type) {
        varve_override_copy((varve_crossing){found->linker, found->root, found->baseline}, override->entity,
                            override->source, difference);
    }
    varve_unpin(found->linker, override->entity, override->path);
}

/* Puts a part under its source's parent, in its place if the children there follow the prefab's order. */
static void send_home(varve_differences *found, varve_entity entity, varve_entity parent) {
    const bool was_in_order = varve_is_in_order(found->linker, found->baseline, found->root, parent);
    varve_draft_move(&found->linker->draft, entity, parent, 0);
    if (was_in_order) {
        varve_put_in_order(found->linker, parent);
    }
}

static void revert_parent(varve_differences *found, const varve_override *move) {
    varve_linker *linker = found->linker;
    const varve_entity home =
        varve_counterpart(linker, found->root, varve_draft_parent(&linker->draft, move->source));
    if (varve_override_check_move(linker, move->entity, home, "has been removed from the instance")) {
        send_home(found, move->entity, home);
    }
}

/* They go in the prefab's order, so that no part's parent still lies under it. */
static void revert_parents(varve_differences *found) {
    const varve_baseline *baseline = found->baseline;
    const varve_override **moves =
        varve_draft_take(&found->linker->draft, baseline->nodes.count, sizeof *moves);
    for (size_t i = 0; moves && i < found->list.count; i++) {
        const varve_override *override = &found->list.items[i].override;
        if (override->kind == VARVE_OVERRIDE_PARENT) {
            moves[varve_baseline_find(baseline, override->source) - baseline->nodes.items] = override;
        }
    }
    for (size_t i = 0; moves && i < baseline->nodes.count; i++) {
        if (moves[i]) {
            revert_parent(found, moves[i]);
        }
    }
}

static void revert_order(varve_differences *found, const varve_difference *difference) {
    varve_put_in_order(found->linker, difference->override.entity);
}

/* Makes empty parts for a source and what lies under it. */
static void restore_child(varve_differences *found, const varve_override *removal,
                          varve_entity_list *sources) {
    varve_linker *linker = found->linker;
    varve_draft *draft = &linker->draft;
    const bool was_in_order = varve_is_in_order(linker, found->baseline, found->root, removal->entity);
    for (varve_entity source = removal->source; source && varve_linker_ok(linker);) {
        if (varve_counterpart(linker, found->root, source)) {
            source = varve_draft_next_beside(draft, removal->source, source);
            continue;
        }
        const varve_entity parent = varve_counterpart(linker, found->root, varve_draft_parent(draft, source));
        const varve_entity made = varve_linker_create(linker, parent);
        varve_linker_link(linker, made, found->root, source);
        varve_give_derived_id(linker, made);
        VARVE_DRAFT_PUSH(draft, sources, source);
        source = varve_draft_next_below(draft, removal->source, source);
    }
    if (was_in_order) {
        varve_put_in_order(linker, removal->entity);
    }
}

static bool is_among(const varve_differences *list, const varve_difference *difference) {
    for (size_t i = 0; i < list->list.count; i++) {
        const varve_difference *each = &list->list.items[i];
        if (each->override.entity == difference->override.entity && each->type == difference->type &&
            each->leaf == difference->leaf) {
            return true;
        }
    }
    return false;
}

static void restore_children(varve_differences *found) {
    varve_linker *linker = found->linker;
    varve_differences before = {.linker = linker, .baseline = found->baseline, .root = found->root};
    varve_differences after = before;
    varve_find_differences(&before, found->root, true);
    varve_entity_list sources = {0};
    for (size_t i = 0; i < found->list.count; i++) {
        if (found->list.items[i].override.kind == VARVE_OVERRIDE_CHILD_REMOVED) {
            restore_child(found, &found->list.items[i].override, &sources);
        }
    }
    for (size_t i = 0; i < sources.count; i++) {
        varve_list_shared(linker, sources.items[i], false, &found->types);
        varve_copy_shared(&(varve_crossing){linker, found->root, found->baseline},
                          varve_counterpart(linker, found->root, sources.items[i]), sources.items[i],
                          &found->types);
    }
    /* References to those children were null or stale, which only now makes them differ. */
    varve_find_differences(&after, found->root, true);
    for (size_t i = 0; i < after.list.count; i++) {
        if (after.list.items[i].leaf && !is_among(&before, &after.list.items[i])) {
            revert_value(found, &after.list.items[i]);
        }
    }
}

/* Parts that were moved under an added child are not destroyed with it. */
static void revert_addition(varve_differences *found, const varve_difference *difference) {
    varve_linker *linker = found->linker;
    varve_draft *draft = &linker->draft;
    const varve_entity top = difference->override.entity, above = varve_draft_parent(draft, top);
    if (difference->override.source || !varve_draft_is_alive(draft, top)) {
        return;
    }
    for (varve_entity each = top, next; each; each = next) {
        const bool is_part = varve_node_of_part(linker, found->baseline, found->root, each);
        next = is_part ? varve_draft_next_beside(draft, top, each) : varve_draft_next_below(draft, top, each);
        if (is_part) {
            send_home(found, each, above);
        }
    }
    varve_draft_destroy(draft, top);
}

static void revert(varve_differences *found) {
    for (size_t i = 0; i < found->list.count; i++) {
        if (found->list.items[i].override.kind == VARVE_OVERRIDE_CHILD_REMOVED) {
            restore_children(found);
            break;
        }
    }
    revert_parents(found);
    varve_overrides_each(found, VARVE_OVERRIDE_CHILD_ADDED, revert_addition);
    varve_overrides_each(found, VARVE_OVERRIDE_ORPHAN, revert_addition);
    varve_overrides_each(found, VARVE_OVERRIDE_ORDER, revert_order);
    for (size_t i = 0; i < found->list.count; i++) {
        const varve_difference *difference = &found->list.items[i];
        if (difference->type || difference->override.kind == VARVE_OVERRIDE_ORPHAN) {
            revert_value(found, difference);
        }
    }
    varve_update_all(found->linker);
}

varve_status varve_revert_overrides(varve_world *world, varve_entity entity, const char *path) {
    return varve_overrides_edit(world, entity, path, "revert overrides", revert);
}
