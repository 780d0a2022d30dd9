/* The calls that give a part of a value, or of one of its lists, for writing. */
#include "core/world/world.h"
#include "storage/types/owned.h"

#include <assert.h>

/* A component of an entity, or with entity 0 a resource. */
typedef struct target {
    varve_world *world;
    varve_entity entity;
    varve_component component;
    const varve_type *type;
    char *value;
} target;

static void *write_whole(const target *to) {
    return to->entity ? varve_get_mut(to->world, to->entity, to->component)
                      : varve_resource_mut(to->world, to->component);
}

static bool find_component(target *to) {
    if (!to->world || varve_world_check_entity(to->world, to->entity) != VARVE_OK) {
        return false;
    }
    to->type = varve_type_of(&to->world->storage, to->component);
    to->value = (char *)varve_get(to->world, to->entity, to->component);
    return to->value || write_whole(to); /* which says why there is none */
}

static bool find_resource(target *to) {
    to->type = to->world ? varve_type_of(&to->world->storage, to->component) : NULL;
    to->value = (char *)varve_resource(to->world, to->component);
    return to->value ? varve_world_check_local(to->world, to->component) == VARVE_OK
                     : write_whole(to) != NULL;
}

static void *write_bytes(const target *to, size_t offset, size_t size) {
    assert(to->type);
    const varve_component_desc *desc = &to->type->desc;
    if (offset > desc->size || size > desc->size - offset) {
        varve_report(varve_world_host(to->world), VARVE_ERR_ARGUMENT,
                     "%zu bytes at offset %zu leave '%s', whose size is %zu", size, offset, desc->name,
                     desc->size);
        return NULL;
    }
    varve_world_write_range(to->world, to->type, to->entity, (varve_range){.offset = offset, .size = size});
    return to->value + offset;
}

static void *write_items(const target *to, const varve_list *list, size_t first, size_t count) {
    assert(to->type);
    varve_host *host = varve_world_host(to->world);
    varve_place place;
    if (varve_world_find_list(to->world, to->component, to->value, list, &place) != VARVE_OK) {
        return NULL;
    }
    const varve_list items = varve_place_list(&place);
    if (first > items.count || count > items.count - first) {
        varve_report(host, VARVE_ERR_ARGUMENT, "%zu items at index %zu leave list '%s', whose length is %zu",
                     count, first, place.field->name, items.count);
        return NULL;
    }
    /* What is borrowed becomes owned, and its lender is not written. */
    const bool is_borrowed = items.capacity == 0;
    if (is_borrowed && !varve_place_splice(&place, &to->world->storage.memory.allocator, 0, 0, NULL, 0)) {
        varve_report(host, VARVE_ERR_MEMORY, "out of memory: could not copy the borrowed list '%s'",
                     place.field->name);
        return NULL;
    }
    const size_t size = place.field->item_size,
                 offset = (size_t)((uintptr_t)place.data - (uintptr_t)to->value);
    if (is_borrowed || offset >= to->type->desc.size) { /* or it lies in an item of another list */
        write_whole(to);
    } else {
        varve_world_write_range(
            to->world, to->type, to->entity,
            (varve_range){.list = offset + 1, .offset = first * size, .size = count * size});
    }
    char *data = varve_place_list(&place).items;
    return data ? data + first * size : place.data; /* an empty range of an empty list: any address will do */
}

void *varve_get_mut_range(varve_world *world, varve_entity entity, varve_component component, size_t offset,
                          size_t size) {
    target to = {.world = world, .entity = entity, .component = component};
    return find_component(&to) ? write_bytes(&to, offset, size) : NULL;
}

void *varve_resource_mut_range(varve_world *world, varve_component component, size_t offset, size_t size) {
    target to = {.world = world, .component = component};
    return find_resource(&to) ? write_bytes(&to, offset, size) : NULL;
}

void *varve_list_mut_range(varve_world *world, varve_entity entity, varve_component component,
                           const varve_list *list, size_t first, size_t count) {
    target to = {.world = world, .entity = entity, .component = component};
    return find_component(&to) ? write_items(&to, list, first, count) : NULL;
}

void *varve_resource_list_mut_range(varve_world *world, varve_component component, const varve_list *list,
                                    size_t first, size_t count) {
    target to = {.world = world, .component = component};
    return find_resource(&to) ? write_items(&to, list, first, count) : NULL;
}
