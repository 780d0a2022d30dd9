/* Strings and lists as users change them. A list's field, which says what its items are, is found by the
 * list's address in the value. */
#include "storage/types/owned.h"

#include "core/world/world.h"

varve_status varve_string_set(varve_world *world, varve_string *string, const char *text) {
    if (!world || !string) {
        return VARVE_FAIL(world ? varve_world_host(world) : NULL, VARVE_ERR_ARGUMENT,
                          "the string to set is NULL");
    }
    const varve_place place = {NULL, (char *)string, sizeof *string, 1, VARVE_STRING};
    const size_t length = text ? strlen(text) : 0;
    if (!varve_place_assign_string(&place, &world->storage.memory.allocator, text ? text : "", length)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MEMORY,
                          "out of memory: could not allocate %zu bytes for a string", length + 1);
    }
    return VARVE_OK;
}

varve_status varve_world_find_list(varve_world *world, varve_component component, void *value,
                                   const varve_list *list, varve_place *place) {
    const varve_status status = world ? varve_world_check_component(world, component) : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK) {
        return status;
    }
    const varve_type *type = varve_type_of(&world->storage, component);
    if (!value || !list) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "the value of '%s', or its list, is NULL", type->desc.name);
    }
    *place = varve_shape_place(&type->shape, value, 0);
    if (type->shape.is_adapted || !varve_place_find_list(place, list)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "the list is not a declared list in this value of component '%s'", type->desc.name);
    }
    return VARVE_OK;
}

static varve_status splice(varve_world *world, const varve_place *list, size_t index, size_t removed,
                           const void *items, size_t added) {
    const size_t count = varve_place_part_count(list);
    if (index > count || removed > count - index) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "index %zu is past the end of list '%s', whose length is %zu", index,
                          list->field->name, count);
    }
    if (!varve_place_splice(list, &world->storage.memory.allocator, index, removed, items, added)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MEMORY,
                          "out of memory: could not give list '%s' a length of %zu", list->field->name,
                          count - removed + added);
    }
    return VARVE_OK;
}

varve_status varve_list_resize(varve_world *world, varve_component component, void *value, varve_list *list,
                               size_t count) {
    varve_place place;
    const varve_status status = varve_world_find_list(world, component, value, list, &place);
    if (status != VARVE_OK) {
        return status;
    }
    const size_t had = varve_place_part_count(&place), kept = VARVE_MIN(had, count);
    return splice(world, &place, kept, had - kept, NULL, count - kept);
}

varve_status varve_list_append(varve_world *world, varve_component component, void *value, varve_list *list,
                               const void *item) {
    varve_place place;
    const varve_status status = varve_world_find_list(world, component, value, list, &place);
    return status == VARVE_OK ? splice(world, &place, varve_place_part_count(&place), 0, item, 1) : status;
}

varve_status varve_list_insert(varve_world *world, varve_component component, void *value, varve_list *list,
                               size_t index, const void *item) {
    varve_place place;
    const varve_status status = varve_world_find_list(world, component, value, list, &place);
    return status == VARVE_OK ? splice(world, &place, index, 0, item, 1) : status;
}

varve_status varve_list_remove(varve_world *world, varve_component component, void *value, varve_list *list,
                               size_t index) {
    varve_place place;
    const varve_status status = varve_world_find_list(world, component, value, list, &place);
    return status == VARVE_OK ? splice(world, &place, index, 1, NULL, 0) : status;
}
