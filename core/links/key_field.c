#include "core/links/key_field.h"

#include "storage/types/scalar.h"

char *varve_key_path_copy(varve_memory *memory, const char *path) {
    const size_t length = strlen(path);
    char *copy = varve_allocate(memory, length + 2, 1, "a field's path");
    if (copy) {
        copy[0] = '.';
        memcpy(copy + 1, path, length + 1);
    }
    return copy;
}

void varve_key_path_release(varve_memory *memory, char *path) {
    if (path) {
        varve_release(memory, path, strlen(path) + 1, 1);
    }
}

bool varve_key_field_resolve(const varve_storage *storage, varve_component component, const char *path,
                             varve_key_field *key, varve_error *cause) {
    const varve_type *type = varve_type_of(storage, component);
    *key = (varve_key_field){0};
    if (!type) {
        return VARVE_BECAUSE(cause, VARVE_ERR_ARGUMENT, "the component is not registered");
    }
    /* A failure leaves the place at the last step that was found. */
    varve_place place = varve_shape_place(&type->shape, type->initial, 0);
    bool is_length;
    const bool is_found = varve_place_follow(&place, path, &is_length, cause);
    const size_t offset = (size_t)((uintptr_t)place.data - (uintptr_t)type->initial);
    if (place.field->kind == VARVE_LIST || (is_found && offset >= type->desc.size)) {
        return VARVE_BECAUSE(cause, VARVE_ERR_MISMATCH, "a list or an item of one cannot be a key");
    }
    if (!is_found) {
        return false;
    }
    if (!varve_place_is_leaf(&place)) {
        return VARVE_BECAUSE(cause, VARVE_ERR_MISMATCH, "it is %s, not one number or text",
                             varve_place_is_array(&place) ? "an array" : "a struct");
    }
    *key = (varve_key_field){place.field, offset, place.size, place.kind, varve_scalar_is_signed(&place)};
    return true;
}
