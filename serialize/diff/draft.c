#include "serialize/diff/draft.h"

#include "core/world/held_types.h"
#include "storage/next_handle.h"

#include <stdlib.h>

static void *take_aligned(size_t size, size_t align, void *user) {
    varve_draft *draft = user;
    void *block = varve_draft_ok(draft) ? varve_arena_array(&draft->world->storage.memory, &draft->arena,
                                                            size, 1, align, "changes to entities")
                                        : NULL;
    if (!block && varve_draft_ok(draft)) {
        draft->status = VARVE_ERR_MEMORY;
    }
    return block;
}

static void keep_block(void *block, size_t size, size_t align, void *user) {
    (void)block, (void)size, (void)align, (void)user;
}

void varve_draft_open(varve_draft *draft, varve_world *world) {
    *draft = (varve_draft){.world = world, .memory.allocator = {take_aligned, keep_block, draft}};
}

static void drop_value(const varve_draft *draft, varve_draft_value *staged) {
    if (staged->value) {
        varve_type_destroy(varve_world_host(draft->world), staged->type, staged->value, 1);
        staged->value = NULL;
    }
}

static void drop_values(const varve_draft *draft, const varve_draft_entity *holder) {
    for (varve_draft_value *staged = holder->values; staged; staged = staged->next) {
        drop_value(draft, staged);
    }
}

varve_status varve_draft_close(varve_draft *draft) {
    for (size_t i = 0; i < draft->entities.count; i++) {
        drop_values(draft, draft->entities.items[i]);
    }
    drop_values(draft, &draft->resources);
    varve_arena_discard(&draft->world->storage.memory, &draft->arena);
    return draft->status;
}

const char *varve_draft_copy_text(varve_draft *draft, const char *text) {
    const size_t size = strlen(text) + 1;
    char *copy = varve_draft_take(draft, size, 1);
    return copy ? memcpy(copy, text, size) : "";
}

void *varve_draft_remember(varve_draft *draft, varve_map *map, uint64_t key, size_t size) {
    void *value = varve_draft_take(draft, 1, size);
    if (!value || !varve_map_reserve(&draft->memory, map, 1, "a draft")) {
        return NULL;
    }
    varve_map_insert(map, key, value);
    return value;
}

static varve_draft_entity *find(const varve_draft *draft, varve_entity entity) {
    return varve_draft_recall(&draft->touched, entity);
}

/* NULL for the null entity, and after a failure. */
static varve_draft_entity *touch(varve_draft *draft, varve_entity entity) {
    varve_draft_entity *found = find(draft, entity);
    if (found || !entity) {
        return varve_draft_ok(draft) ? found : NULL;
    }
    if (!VARVE_RESERVE(&draft->memory, &draft->entities, draft->entities.count + 1, "a draft") ||
        !(found = varve_draft_remember(draft, &draft->touched, entity, sizeof *found))) {
        return NULL;
    }
    const varve_world *world = draft->world;
    *found = (varve_draft_entity){.entity = entity,
                                  .parent = varve_parent(world, entity),
                                  .first_child = varve_first_child(world, entity),
                                  .last_child = varve_last_child(world, entity),
                                  .next = varve_next_sibling(world, entity),
                                  .previous = varve_previous_sibling(world, entity)};
    VARVE_APPEND(&draft->entities, found);
    return found;
}

/* ---- The hierarchy ---- */

bool varve_draft_is_alive(const varve_draft *draft, varve_entity entity) {
    const varve_draft_entity *found = find(draft, entity);
    return found ? !found->is_dead : varve_is_alive(draft->world, entity);
}

varve_entity varve_draft_parent(const varve_draft *draft, varve_entity entity) {
    const varve_draft_entity *found = find(draft, entity);
    return found ? found->parent : varve_parent(draft->world, entity);
}

varve_entity varve_draft_first_child(const varve_draft *draft, varve_entity entity) {
    const varve_draft_entity *found = find(draft, entity);
    return found ? found->first_child : varve_first_child(draft->world, entity);
}

varve_entity varve_draft_next_sibling(const varve_draft *draft, varve_entity entity) {
    const varve_draft_entity *found = find(draft, entity);
    return found ? found->next : varve_next_sibling(draft->world, entity);
}

varve_entity varve_draft_previous_sibling(const varve_draft *draft, varve_entity entity) {
    const varve_draft_entity *found = find(draft, entity);
    return found ? found->previous : varve_previous_sibling(draft->world, entity);
}

varve_entity varve_draft_next_beside(const varve_draft *draft, varve_entity root, varve_entity entity) {
    for (; entity && entity != root; entity = varve_draft_parent(draft, entity)) {
        const varve_entity next = varve_draft_next_sibling(draft, entity);
        if (next) {
            return next;
        }
    }
    return 0;
}

varve_entity varve_draft_next_below(const varve_draft *draft, varve_entity root, varve_entity entity) {
    const varve_entity child = varve_draft_first_child(draft, entity);
    return child ? child : varve_draft_next_beside(draft, root, entity);
}

bool varve_draft_contains(const varve_draft *draft, varve_entity root, varve_entity entity) {
    while (entity && entity != root) {
        entity = varve_draft_parent(draft, entity);
    }
    return entity != 0;
}

static void unlink_entity(varve_draft *draft, varve_draft_entity *child) {
    varve_draft_entity *parent = touch(draft, child->parent);
    varve_draft_entity *previous = touch(draft, child->previous), *next = touch(draft, child->next);
    if (parent && varve_draft_ok(draft)) {
        *(previous ? &previous->next : &parent->first_child) = child->next;
        *(next ? &next->previous : &parent->last_child) = child->previous;
        child->parent = child->previous = child->next = 0;
    }
}

void varve_draft_move(varve_draft *draft, varve_entity entity, varve_entity parent, varve_entity before) {
    varve_draft_entity *child = touch(draft, entity);
    if (!child || entity == before || (child->parent == parent && child->next == before)) {
        return;
    }
    unlink_entity(draft, child);
    varve_draft_entity *above = touch(draft, parent), *next = touch(draft, before);
    varve_draft_entity *previous = above ? touch(draft, next ? next->previous : above->last_child) : NULL;
    child->is_moved = true;
    if (above && varve_draft_ok(draft)) {
        child->parent = parent;
        child->previous = previous ? previous->entity : 0;
        child->next = before;
        *(previous ? &previous->next : &above->first_child) = entity;
        *(next ? &next->previous : &above->last_child) = entity;
    }
}

varve_entity varve_draft_create(varve_draft *draft, varve_entity parent) {
    varve_storage *storage = &draft->world->storage;
    varve_entity handle = 0;
    if (varve_draft_ok(draft)) {
        draft->status =
            varve_index_next_handle(&storage->contents, &storage->index, &draft->last_slot, &handle);
    }
    varve_draft_entity *made = touch(draft, handle);
    if (!made) {
        return 0;
    }
    made->is_new = true;
    varve_draft_move(draft, made->entity, parent, 0);
    return made->entity;
}

void varve_draft_destroy(varve_draft *draft, varve_entity root) {
    varve_draft_entity *top = touch(draft, root);
    if (!top) {
        return;
    }
    unlink_entity(draft, top);
    top->is_moved = false;
    for (varve_entity each = root; each; each = varve_draft_next_below(draft, root, each)) {
        varve_draft_entity *dying = touch(draft, each);
        if (dying) {
            dying->is_dead = true;
        }
    }
    VARVE_DRAFT_PUSH(draft, &draft->doomed, root);
}

void varve_draft_silence(varve_draft *draft, varve_entity root) {
    varve_draft_entity *top = touch(draft, root);
    if (top) {
        top->is_unannounced = draft->has_unannounced = true;
    }
}

/* ---- Values ---- */

static varve_draft_value *find_value(const varve_draft_entity *holder, const varve_type *type) {
    varve_draft_value *staged = holder ? holder->values : NULL;
    while (staged && staged->type != type) {
        staged = staged->next;
    }
    return staged;
}

const void *varve_draft_get(const varve_draft *draft, varve_entity entity, const varve_type *type) {
    const varve_draft_entity *holder = find(draft, entity);
    if (!type || (holder && holder->is_dead)) {
        return NULL;
    }
    const varve_draft_value *staged = find_value(holder, type);
    return staged ? staged->value : varve_present_value(draft->world, entity, type);
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(const varve_type *const *)left)->desc.name,
                  (*(const varve_type *const *)right)->desc.name);
}

void varve_draft_list_types(varve_draft *draft, varve_entity entity, varve_type_list *list) {
    const varve_draft_entity *holder = find(draft, entity);
    list->count = 0;
    for (const varve_draft_value *staged = holder ? holder->values : NULL; staged; staged = staged->next) {
        if (staged->value) {
            VARVE_DRAFT_PUSH(draft, list, staged->type);
        }
    }
    if (varve_is_alive(draft->world, entity)) {
        for (varve_held_types held = varve_held_types_of(draft->world, entity);
             varve_held_types_next(&held);) {
            if (!find_value(holder, held.type)) {
                VARVE_DRAFT_PUSH(draft, list, held.type);
            }
        }
    }
    if (list->count > 1) {
        qsort(list->items, list->count, sizeof *list->items, by_name);
    }
}

/* A new record says that the component is removed. */
static varve_draft_value *touch_value(varve_draft *draft, varve_draft_entity *holder,
                                      const varve_type *type) {
    varve_draft_value *staged = find_value(holder, type);
    if (!holder || staged || !(staged = varve_draft_take(draft, 1, sizeof *staged))) {
        return staged;
    }
    varve_draft_value **at = &holder->values;
    while (*at && by_name(&(*at)->type, &type) < 0) {
        at = &(*at)->next;
    }
    *staged = (varve_draft_value){*at, type, NULL};
    return *at = staged;
}

static void *put(varve_draft *draft, varve_draft_entity *holder, const varve_type *type, const void *value) {
    if (varve_type_is_move_only(type)) {
        VARVE_DRAFT_FAIL(draft, VARVE_ERR_ARGUMENT, "cannot copy component '%s': it is move-only",
                         type->desc.name);
    }
    void *copy = take_aligned(type->desc.size, type->desc.align, draft);
    varve_draft_value *staged = copy ? touch_value(draft, holder, type) : NULL;
    if (!staged) {
        return NULL;
    }
    if (type->desc.size > 0 && !varve_type_copy(varve_world_host(draft->world), type, copy, value, 1)) {
        draft->status = VARVE_ERR_MEMORY;
        return NULL;
    }
    drop_value(draft, staged);
    return staged->value = copy;
}

void *varve_draft_put(varve_draft *draft, varve_entity entity, const varve_type *type, const void *value) {
    return put(draft, touch(draft, entity), type, value);
}

void *varve_draft_put_resource(varve_draft *draft, const varve_type *type, const void *value) {
    if (value) {
        return put(draft, &draft->resources, type, value);
    }
    varve_draft_value *staged = varve_draft_ok(draft) ? touch_value(draft, &draft->resources, type) : NULL;
    if (staged) {
        drop_value(draft, staged);
    }
    return NULL;
}

void *varve_draft_write(varve_draft *draft, varve_entity entity, const varve_type *type) {
    const varve_draft_value *staged = find_value(find(draft, entity), type);
    if (!varve_draft_ok(draft)) {
        return NULL;
    }
    return staged ? staged->value
                  : varve_draft_put(draft, entity, type, varve_present_value(draft->world, entity, type));
}

void varve_draft_remove(varve_draft *draft, varve_entity entity, const varve_type *type) {
    varve_draft_value *staged =
        varve_draft_get(draft, entity, type) ? touch_value(draft, touch(draft, entity), type) : NULL;
    if (!staged) {
        return;
    }
    drop_value(draft, staged);
    const varve_sparse_set *off = varve_off_set_of(&draft->world->storage, (varve_component){type->id});
    if (off) {
        varve_draft_remove(draft, entity, off->type);
    }
}
