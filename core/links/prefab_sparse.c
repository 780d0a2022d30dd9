#include "core/links/prefab_sparse.h"

typedef struct varve_sparse_original {
    struct varve_sparse_original *next;
    varve_sparse_set *set;
    const void *value;
    size_t node;
    varve_staged staged; /* one value for all copies if it is plain, and otherwise one for each */
} original;

varve_status varve_sparse_originals_add(varve_world *world, varve_sparse_originals *list, varve_entity entity,
                                        size_t node) {
    for (varve_sparse_walk walk = varve_sparse_walk_of(&world->storage, entity);
         varve_sparse_walk_next(&walk);) {
        if (varve_type_is_local(walk.type)) {
            continue;
        }
        if (varve_type_is_move_only(walk.type)) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                              "cannot copy " VARVE_ENTITY_FORMAT ": its component '%s' is move-only",
                              VARVE_ENTITY_PARTS(entity), walk.type->desc.name);
        }
        original *added = varve_world_scratch(world, 1, sizeof *added);
        if (!added) {
            return VARVE_ERR_MEMORY;
        }
        *added = (original){.next = list->first, .set = walk.set, .value = walk.value, .node = node};
        list->first = added;
    }
    return VARVE_OK;
}

/* A set is reserved in once, when its first value in the list comes up. */
static bool reserve(varve_storage *storage, const varve_sparse_originals *list, size_t node_count,
                    size_t count) {
    varve_visited_clear(storage);
    for (const original *first = list->first; first; first = first->next) {
        if (!varve_visited_insert(storage, first->set->type->id)) {
            continue;
        }
        size_t per_copy = 0;
        for (const original *each = first; each; each = each->next) {
            per_copy += each->set == first->set;
        }
        if (!varve_sparse_set_reserve_free_pages(storage, first->set, node_count * count) ||
            !varve_sparse_set_reserve(storage, first->set, per_copy * count)) {
            return false;
        }
    }
    return true;
}

varve_status varve_sparse_originals_stage(varve_world *world, const varve_sparse_originals *list,
                                          size_t node_count, size_t count) {
    varve_status status = reserve(&world->storage, list, node_count, count) ? VARVE_OK : VARVE_ERR_MEMORY;
    for (original *each = list->first; each && status == VARVE_OK; each = each->next) {
        const varve_type *type = each->set->type;
        status = varve_stage(world, &each->staged, (varve_column){{type->id}, each->value, 0},
                             type->owns ? count : 1, VARVE_STAGE_DETACH);
        each->staged.stride = type->owns ? each->staged.stride : 0;
    }
    return status;
}

void varve_sparse_originals_unstage(varve_world *world, const varve_sparse_originals *list) {
    for (const original *each = list->first; each; each = each->next) {
        varve_unstage(world, &each->staged, 1);
    }
}

void varve_sparse_originals_insert(varve_world *world, const varve_sparse_originals *list,
                                   const varve_entity *handles, varve_entity (*remap)(varve_entity, void *),
                                   void *user) {
    for (original *each = list->first; each; each = each->next) {
        const varve_shape *shape = &each->set->type->shape;
        varve_sparse_set_insert(&world->storage, each->set, handles[each->node], each->staged.data);
        each->staged.data += each->staged.stride;
        if (shape->has_entities) {
            varve_shape_remap(shape, varve_sparse_set_find(each->set, handles[each->node]), 1, remap, user);
        }
    }
}
