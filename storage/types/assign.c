#include "storage/types/assign.h"

#include "storage/types/owned.h"

bool varve_place_assign(const varve_place *to, const varve_place *from) {
    assert(to->kind == from->kind && to->count == from->count && to->size == from->size);
    if (varve_kind_is_scalar(to->kind) || to->kind == VARVE_TEXT) {
        memcpy(to->data, from->data, to->count * to->size);
        return true;
    }
    if (varve_place_is_leaf(to)) {
        const varve_string_adapter *adapter = to->field->string_adapter;
        size_t length;
        const char *text = varve_place_text(from, &length);
        return adapter->set(to->data, text, length, adapter->user);
    }
    const size_t count = varve_place_part_count(from), had = varve_place_part_count(to);
    const size_t kept = VARVE_MIN(had, count);
    assert(!varve_place_is_list(to) || to->field->list_adapter);
    bool ok = count == had || varve_place_splice(to, NULL, kept, had - kept, NULL, count - kept);
    for (size_t i = 0; ok && i < count; i++) {
        const varve_place part = varve_place_part(to, i), source = varve_place_part(from, i);
        ok = varve_place_assign(&part, &source);
    }
    return ok;
}

bool varve_type_duplicate(varve_host *host, const varve_type *type, void *to, const void *from) {
    if (!varve_type_is_move_only(type)) {
        return varve_type_copy(host, type, to, from, 1);
    }
    assert(type->shape.is_adapted && type->desc.construct);
    if (varve_type_construct(host, type, to, 1) != VARVE_OK) {
        return false;
    }
    const varve_place copy = varve_shape_place(&type->shape, to, 0),
                      source = varve_shape_place(&type->shape, from, 0);
    if (varve_place_assign(&copy, &source)) {
        return true;
    }
    varve_type_destroy(host, type, to, 1);
    varve_report(host, VARVE_ERR_MEMORY, "out of memory: could not copy the fields of component '%s'",
                 type->desc.name);
    return false;
}
