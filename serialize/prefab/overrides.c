/* Listing, pinning, reverting and applying overrides. The last two first bring every instance up to date, so
 * that a prefab and its baseline agree, and do so again afterwards. */
#include "serialize/prefab/differences.h"
#include "serialize/prefab/keys.h"
#include "serialize/prefab/update.h"

/* ---- Listing and pinning ---- */

static void hand_out(const varve_differences *found, varve_override *out, size_t capacity) {
    varve_linker *linker = found->linker;
    varve_prefabs *prefabs = varve_prefabs_of(linker->world);
    if (!varve_linker_check(linker, prefabs ? VARVE_OK : VARVE_ERR_MEMORY) || !prefabs) {
        return;
    }
    varve_arena_reset(&prefabs->paths);
    for (size_t i = 0; i < found->list.count && i < capacity; i++) {
        out[i] = found->list.items[i].override;
        const size_t size = strlen(out[i].path) + 1;
        char *path = varve_arena_take(&linker->world->storage.memory, &prefabs->paths, size, 1, "overrides");
        if (!varve_linker_check(linker, path ? VARVE_OK : VARVE_ERR_MEMORY) || !path) {
            return;
        }
        out[i].path = memcpy(path, out[i].path, size);
    }
}

varve_status varve_overrides_of(varve_world *world, varve_entity entity, const char *path,
                                varve_override *out, size_t capacity, size_t *count) {
    varve_linker linker;
    varve_status status = varve_check_output(world, out, capacity, count);
    if (status != VARVE_OK || (status = varve_linker_open(&linker, world, "list overrides")) != VARVE_OK ||
        (status = varve_host_check_serial(varve_world_host(world), "list overrides", NULL)) != VARVE_OK ||
        (status = varve_world_check_entity(world, entity)) != VARVE_OK) {
        return status;
    }
    varve_differences found = {.linker = &linker};
    if (varve_select_differences(&found, entity, path) && capacity > 0) {
        hand_out(&found, out, capacity);
    }
    status = varve_draft_close(&linker.draft);
    *count = status == VARVE_OK ? found.list.count : 0;
    return status;
}

static void refuse_outsider(varve_linker *linker, varve_entity entity) {
    VARVE_DRAFT_FAIL(&linker->draft, VARVE_ERR_MISSING,
                     VARVE_ENTITY_FORMAT " is no part of a linked instance", VARVE_ENTITY_PARTS(entity));
}

varve_status varve_pin_override(varve_world *world, varve_entity entity, const char *path) {
    varve_linker linker;
    varve_field_info field;
    varve_status status = varve_linker_begin(&linker, world, "pin an override");
    if (status != VARVE_OK || (status = varve_field_describe(world, entity, path, &field)) != VARVE_OK) {
        return status;
    }
    const varve_type *type = varve_type_of(&world->storage, field.component);
    const varve_outline *outline = varve_outline_of(&linker, type);
    const varve_part *part = varve_part_of(&linker, entity);
    if (!part) {
        refuse_outsider(&linker, entity);
    }
    for (size_t i = 0;
         part && varve_is_shared(&linker, type, part->root == entity) && i < outline->leaves.count; i++) {
        const varve_leaf *leaf = &outline->leaves.items[i];
        if (varve_path_is_within(leaf->path, path) || varve_path_is_within(path, leaf->path)) {
            varve_pin_leaf(&linker, entity, type, leaf);
        }
    }
    return varve_linker_end(&linker);
}

/* ---- What reverting and applying share ---- */

typedef void difference_handler(varve_differences *found, const varve_difference *difference);

static void handle_kind(varve_differences *found, varve_override_kind kind, difference_handler *handle) {
    for (size_t i = 0; i < found->list.count; i++) {
        if (found->list.items[i].override.kind == kind) {
            handle(found, &found->list.items[i]);
        }
    }
}

/* Gives one side the other's component or leaf, or its lack of the component. */
static void copy_value(varve_crossing crossing, varve_entity to, varve_entity from,
                       const varve_difference *difference) {
    if (difference->leaf) {
        varve_copy_leaf(&crossing, to, from, difference->type, difference->leaf);
    } else if (!varve_shared_value(crossing.linker, from, difference->type)) {
        varve_remove_shared(crossing.linker, to, difference->type);
    } else if (!difference->type->is_switch || varve_can_gain(crossing.linker, to, difference->type)) {
        varve_copy_component(&crossing, to, from, difference->type);
    }
}

/* A component that is put back comes with its switch. */
static void copy_value_and_switch(varve_crossing crossing, varve_entity to, varve_entity from,
                                  const varve_difference *difference) {
    varve_linker *linker = crossing.linker;
    const varve_sparse_set *off =
        varve_off_set_of(&linker->world->storage, (varve_component){difference->type->id});
    const bool is_new = !varve_shared_value(linker, to, difference->type);
    copy_value(crossing, to, from, difference);
    if (off && is_new && varve_shared_value(linker, to, difference->type)) {
        varve_copy_component(&crossing, to, from, off->type);
    }
}

/* Refuses a move that depends on another override, which was not selected. */
static bool check_move(varve_linker *linker, varve_entity entity, varve_entity parent,
                       const char *why_missing) {
    if (!parent || varve_draft_contains(&linker->draft, entity, parent)) {
        varve_place_name place;
        VARVE_DRAFT_FAIL(&linker->draft, parent ? VARVE_ERR_CYCLE : VARVE_ERR_MISSING,
                         "cannot move %s: its new parent %s", varve_linker_place(linker, entity, place),
                         parent ? "lies under it" : why_missing);
    }
    return varve_linker_ok(linker);
}

static varve_status edit_overrides(varve_world *world, varve_entity entity, const char *path,
                                   const char *action, void (*edit)(varve_differences *found)) {
    varve_linker linker;
    varve_status status = varve_linker_begin(&linker, world, action);
    if (status != VARVE_OK || (status = varve_world_check_entity(world, entity)) != VARVE_OK) {
        return status;
    }
    varve_update_all(&linker);
    varve_differences found = {.linker = &linker};
    if (varve_select_differences(&found, entity, path)) {
        edit(&found);
    } else {
        refuse_outsider(&linker, entity);
    }
    return varve_linker_end(&linker);
}

/* ---- Reverting ---- */

static void revert_value(varve_differences *found, const varve_difference *difference) {
    const varve_override *override = &difference->override;
    if (difference->type) {
        copy_value_and_switch((varve_crossing){found->linker, found->root, found->baseline}, override->entity,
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
    if (check_move(linker, move->entity, home, "has been removed from the instance")) {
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
    handle_kind(found, VARVE_OVERRIDE_CHILD_ADDED, revert_addition);
    handle_kind(found, VARVE_OVERRIDE_ORPHAN, revert_addition);
    handle_kind(found, VARVE_OVERRIDE_ORDER, revert_order);
    for (size_t i = 0; i < found->list.count; i++) {
        const varve_difference *difference = &found->list.items[i];
        if (difference->type || difference->override.kind == VARVE_OVERRIDE_ORPHAN) {
            revert_value(found, difference);
        }
    }
    varve_update_all(found->linker);
}

varve_status varve_revert_overrides(varve_world *world, varve_entity entity, const char *path) {
    return edit_overrides(world, entity, path, "revert overrides", revert);
}

/* ---- Applying ---- */

static varve_crossing way_back(const varve_differences *found) {
    return (varve_crossing){found->linker, found->root, NULL};
}

static varve_entity source_of(const varve_differences *found, varve_entity entity) {
    return varve_source_in_prefab(found->linker, found->root, entity);
}

/* Gives the prefab an empty entity for each that was added, which becomes a part. If that was in an instance
 * of its own, the prefab's entity takes its place there. */
static void adopt(varve_differences *found, varve_entity top, varve_entity_list *adopted) {
    varve_linker *linker = found->linker;
    varve_draft *draft = &linker->draft;
    if (varve_draft_contains(draft, top, found->baseline->prefab)) {
        varve_place_name place;
        VARVE_DRAFT_FAIL(draft, VARVE_ERR_CYCLE,
                         "the prefab %s would contain itself: it lies under its own instance",
                         varve_linker_place(linker, found->baseline->prefab, place));
    }
    for (varve_entity each = top; each && varve_linker_ok(linker);) {
        if (source_of(found, each)) {
            each = varve_draft_next_beside(draft, top, each);
            continue;
        }
        const varve_part *link = varve_linker_own(linker, each, VARVE_LINK_TYPE);
        const varve_part had = link ? *link : (varve_part){0};
        const varve_entity made =
            varve_linker_create(linker, source_of(found, varve_draft_parent(draft, each)));
        if (had.root && varve_draft_contains(draft, top, had.root)) {
            varve_crossing back = way_back(found);
            varve_linker_link(linker, made, had.root == each ? made : source_of(found, had.root), had.source);
            varve_copy_component(&back, made, each, linker->types[VARVE_PINS_TYPE]);
        }
        varve_linker_unlink(linker, each);
        varve_linker_link(linker, each, found->root, made);
        VARVE_DRAFT_PUSH(draft, adopted, each);
        each = varve_draft_next_below(draft, top, each);
    }
}

typedef struct adoption {
    const varve_differences *found;
    bool is_referred_to; /* by the value at hand */
} adoption;

/* The source of an entity that has just been adopted, and any other entity as it is. */
static varve_entity follow_adoption(varve_entity target, void *user) {
    const varve_differences *found = ((const adoption *)user)->found;
    const varve_entity source = source_of(found, target);
    return source && !varve_baseline_find(found->baseline, source) ? source : target;
}

static varve_entity probe_adoption(varve_entity target, void *user) {
    ((adoption *)user)->is_referred_to |= follow_adoption(target, user) != target;
    return target;
}

/* A reference to an addition may have been applied before the addition was. It now gets the new source. */
static void redirect_to_adopted(varve_differences *found, varve_entity source) {
    varve_draft *draft = &found->linker->draft;
    varve_list_shared(found->linker, source, false, &found->types);
    for (size_t i = 0; i < found->types.count; i++) {
        const varve_type *type = found->types.items[i];
        adoption work = {found, false};
        if (type->shape.has_entities) {
            varve_shape_remap(&type->shape, (void *)varve_draft_get(draft, source, type), 1, probe_adoption,
                              &work);
        }
        void *value = work.is_referred_to ? varve_draft_write(draft, source, type) : NULL;
        if (value) {
            varve_shape_remap(&type->shape, value, 1, follow_adoption, &work);
        }
    }
}

static void adopt_additions(varve_differences *found) {
    varve_linker *linker = found->linker;
    varve_entity_list adopted = {0};
    for (size_t i = 0; i < found->list.count; i++) {
        if (found->list.items[i].override.kind == VARVE_OVERRIDE_CHILD_ADDED) {
            adopt(found, found->list.items[i].override.entity, &adopted);
        }
    }
    for (size_t i = 0; i < adopted.count; i++) {
        const varve_entity entity = adopted.items[i], source = source_of(found, entity);
        varve_crossing back = way_back(found);
        varve_list_shared(linker, entity, false, &found->types);
        varve_copy_shared(&back, source, entity, &found->types);
        varve_copy_component(&back, source, entity, linker->types[VARVE_STUB_TYPE]);
        varve_draft_remove(&linker->draft, entity, linker->types[VARVE_STUB_TYPE]);
    }
    for (size_t i = 0; adopted.count > 0 && i < found->baseline->nodes.count; i++) {
        redirect_to_adopted(found, found->baseline->nodes.items[i].entity);
    }
}

static void apply_parent(varve_differences *found, const varve_difference *difference) {
    varve_draft *draft = &found->linker->draft;
    const varve_entity parent = source_of(found, varve_draft_parent(draft, difference->override.entity));
    if (check_move(found->linker, difference->override.source, parent,
                   "is an addition that the prefab lacks")) {
        varve_draft_move(draft, difference->override.source, parent, 0);
    }
}

/* Puts an entity's source before that of its next sibling, of those whose source has the same parent; or
 * last. */
static void place_source(const varve_differences *found, varve_entity entity) {
    varve_draft *draft = &found->linker->draft;
    const varve_entity source = source_of(found, entity), parent = varve_draft_parent(draft, source);
    varve_entity next = varve_draft_next_sibling(draft, entity);
    while (next && varve_draft_parent(draft, source_of(found, next)) != parent) {
        next = varve_draft_next_sibling(draft, next);
    }
    varve_draft_move(draft, source, parent, source_of(found, next));
}

/* Places the sources that were added or moved. It goes backwards, since each is placed by the next. */
static void place_sources(const varve_differences *found) {
    for (size_t i = found->list.count; i-- > 0 && varve_linker_ok(found->linker);) {
        const varve_override *override = &found->list.items[i].override;
        if (override->kind == VARVE_OVERRIDE_CHILD_ADDED || override->kind == VARVE_OVERRIDE_PARENT) {
            place_source(found, override->entity);
        }
    }
}

/* Gives the children of an entity's source the order of its own. */
static void order_sources(const varve_differences *found, varve_entity entity) {
    varve_draft *draft = &found->linker->draft;
    const varve_entity parent = source_of(found, entity);
    varve_entity previous = 0;
    for (varve_entity child = varve_draft_first_child(draft, entity); parent && child;
         child = varve_draft_next_sibling(draft, child)) {
        const varve_entity source = source_of(found, child);
        if (!source || varve_draft_parent(draft, source) != parent) {
            continue;
        }
        varve_entity later = previous;
        while (later && later != source) {
            later = varve_draft_next_sibling(draft, later);
        }
        if (previous && !later) {
            varve_draft_move(draft, source, parent, varve_draft_next_sibling(draft, previous));
        }
        previous = source;
    }
}

static void apply_order(varve_differences *found, const varve_difference *difference) {
    order_sources(found, difference->override.entity);
}

/* A part that was moved out from under the removed child stays, as an addition. */
static void apply_removal(varve_differences *found, const varve_difference *difference) {
    varve_linker *linker = found->linker;
    varve_draft *draft = &linker->draft;
    const varve_entity top = difference->override.source;
    if (!varve_draft_is_alive(draft, top)) {
        return;
    }
    for (varve_entity source = top; source; source = varve_draft_next_below(draft, top, source)) {
        for (varve_entity part;
             varve_linker_ok(linker) && (part = varve_counterpart(linker, found->root, source));) {
            varve_linker_unlink(linker, part);
        }
    }
    varve_draft_destroy(draft, top);
}

static void apply(varve_differences *found) {
    adopt_additions(found);
    handle_kind(found, VARVE_OVERRIDE_PARENT, apply_parent);
    place_sources(found);
    handle_kind(found, VARVE_OVERRIDE_ORDER, apply_order);
    for (size_t i = 0; i < found->list.count; i++) {
        const varve_difference *difference = &found->list.items[i];
        if (difference->type) {
            copy_value_and_switch(way_back(found), difference->override.source, difference->override.entity,
                                  difference);
        }
    }
    handle_kind(found, VARVE_OVERRIDE_CHILD_REMOVED, apply_removal);
    found->linker->keeps_order = found->root;
    varve_update_all(found->linker);
    /* The update has pinned them, as values that the prefab caught up with. */
    for (size_t i = 0; i < found->list.count; i++) {
        if (found->list.items[i].type) {
            varve_unpin(found->linker, found->list.items[i].override.entity,
                        found->list.items[i].override.path);
        }
    }
}

varve_status varve_apply_overrides(varve_world *world, varve_entity entity, const char *path) {
    return edit_overrides(world, entity, path, "apply overrides", apply);
}
