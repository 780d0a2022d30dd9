/* Which components instances get from their prefab, and copying them either way. */
#include "core/scene/scene.h"
#include "core/world/group.h"
#include "core/world/inherited_types.h"
#include "serialize/prefab/baseline.h"
#include "storage/base/prefix.h"

enum {
    MARKER = 1, /* roles in varve_inherited_names */
    KEPT = 2
};

const varve_outline *varve_outline_of(varve_linker *linker, const varve_type *type) {
    varve_outline *outline = varve_draft_recall(&linker->outlines, (uintptr_t)type);
    if (!outline && (outline = varve_draft_remember(&linker->draft, &linker->outlines, (uintptr_t)type,
                                                    sizeof *outline))) {
        varve_outline_build(&linker->draft, type, outline);
    }
    static const varve_outline none = {.name = ""};
    return outline ? outline : &none;
}

bool varve_is_shared(const varve_linker *linker, const varve_type *type, bool is_root) {
    const char *name = type->desc.name;
    if (varve_type_is_local(type) || !varve_has_prefix(name, "varve.")) {
        return !varve_type_is_local(type);
    }
    for (size_t i = 0; i < VARVE_PREFAB_TYPE_COUNT; i++) {
        if (type == linker->types[i]) {
            return false;
        }
    }
    /* Of the tags of inheritance, an entity's own setting for VARVE_DISABLED alone is shared. */
    if (varve_inherited_tag_of(name).id) {
        return strcmp(name, varve_inherited_names[VARVE_DISABLED.id - 1][0]) == 0;
    }
    return type != linker->id && type->id != VARVE_PREFAB.id && !(is_root && type->id == VARVE_NAME.id) &&
           !varve_scene_owns(name);
}

const varve_type *varve_own_type(const varve_linker *linker, varve_entity entity, const varve_type *type) {
    if (type->id > VARVE_INHERITED_KINDS) {
        return type;
    }
    const varve_storage *storage = &linker->world->storage;
    const varve_type *marker = varve_storage_lookup(storage, varve_inherited_names[type->id - 1][MARKER]);
    const varve_type *kept = varve_storage_lookup(storage, varve_inherited_names[type->id - 1][KEPT]);
    return kept && varve_draft_get(&linker->draft, entity, marker) ? kept : type;
}

void varve_list_shared(varve_linker *linker, varve_entity entity, bool is_root, varve_type_list *list) {
    varve_draft_list_types(&linker->draft, entity, list);
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const varve_type *type = list->items[i];
        if (!varve_is_shared(linker, type, is_root) || !varve_shared_value(linker, entity, type)) {
            continue;
        }
        size_t at = count++;
        for (; at > 0 && varve_rank_of(list->items[at - 1]) > varve_rank_of(type); at--) {
            list->items[at] = list->items[at - 1];
        }
        list->items[at] = type;
    }
    list->count = count;
}

/* Whether the entity has a member of the type's group that is a rival, or else one that is based on it. */
static bool has_in_group(varve_linker *linker, varve_entity entity, const varve_type *type, bool is_rival) {
    varve_type_list held = {0};
    varve_draft_list_types(&linker->draft, entity, &held);
    for (size_t i = 0; i < held.count; i++) {
        if (is_rival ? varve_group_excludes(type, held.items[i]) : held.items[i]->base == type) {
            return true;
        }
    }
    return false;
}

bool varve_can_gain(varve_linker *linker, varve_entity entity, const varve_type *type) {
    const varve_storage *storage = &linker->world->storage;
    if (type->is_switch) {
        return varve_draft_get(&linker->draft, entity,
                               varve_type_of(storage, varve_switched_by(storage, type)));
    }
    return !type->base ||
           (varve_draft_get(&linker->draft, entity, type->base) && !has_in_group(linker, entity, type, true));
}

bool varve_can_lose(varve_linker *linker, varve_entity entity, const varve_type *type) {
    return !type->is_base || !has_in_group(linker, entity, type, false);
}

/* ---- Copying ---- */

varve_entity varve_cross(varve_entity target, void *crossing) {
    const varve_crossing *way = crossing;
    if (way->baseline) {
        return varve_baseline_find(way->baseline, target) ? varve_counterpart(way->linker, way->root, target)
                                                          : target;
    }
    const varve_entity source = varve_source_in_prefab(way->linker, way->root, target);
    return source ? source : target;
}

void varve_copy_component(varve_crossing *crossing, varve_entity to, varve_entity from,
                          const varve_type *type) {
    varve_linker *linker = crossing->linker;
    const void *value = varve_shared_value(linker, from, type);
    void *copy = value ? varve_draft_put(&linker->draft, to, varve_own_type(linker, to, type), value) : NULL;
    if (copy && type->shape.has_entities) {
        varve_shape_remap(&type->shape, copy, 1, varve_cross, crossing);
    }
}

void varve_copy_leaf(varve_crossing *crossing, varve_entity to, varve_entity from, const varve_type *type,
                     const varve_leaf *leaf) {
    if (!leaf->field) {
        varve_copy_component(crossing, to, from, type);
        return;
    }
    varve_draft *draft = &crossing->linker->draft;
    const void *source = varve_draft_get(draft, from, type);
    void *value = source && varve_draft_get(draft, to, type) ? varve_draft_write(draft, to, type) : NULL;
    if (value && !varve_leaf_assign(type, leaf, value, source)) {
        VARVE_DRAFT_FAIL(draft, VARVE_ERR_MEMORY, "out of memory for a copy of %s", leaf->path);
    } else if (value) {
        const varve_place place = varve_leaf_place(leaf, value);
        varve_place_remap(&place, varve_cross, crossing);
    }
}

void varve_copy_shared(varve_crossing *crossing, varve_entity to, varve_entity from,
                       const varve_type_list *types) {
    for (size_t i = 0; i < types->count; i++) {
        varve_copy_component(crossing, to, from, types->items[i]);
    }
}
