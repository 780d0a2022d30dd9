/* Applying overrides: the prefab becomes as its instance is. */
#include "serialize/prefab/keys.h"
#include "serialize/prefab/overrides.h"
#include "serialize/prefab/update.h"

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
    if (varve_override_check_move(found->linker, difference->override.source, parent,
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
    varve_overrides_each(found, VARVE_OVERRIDE_PARENT, apply_parent);
    place_sources(found);
    varve_overrides_each(found, VARVE_OVERRIDE_ORDER, apply_order);
    for (size_t i = 0; i < found->list.count; i++) {
        const varve_difference *difference = &found->list.items[i];
        if (difference->type) {
            varve_override_copy(way_back(found), difference->override.source, difference->override.entity,
                                difference);
        }
    }
    varve_overrides_each(found, VARVE_OVERRIDE_CHILD_REMOVED, apply_removal);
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
    return varve_overrides_edit(world, entity, path, "apply overrides", apply);
}
