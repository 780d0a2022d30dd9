/* Searching a value for kinds of field, and finding its lists. */
#include "storage/types/place.h"

#include "storage/types/shape_check.h"

uint32_t varve_field_kinds(const varve_field *field) {
    uint32_t kinds = VARVE_KIND_BIT(field->kind) | VARVE_KIND_BIT(varve_field_content(field));
    for (size_t i = 0; i < field->field_count; i++) {
        kinds |= varve_field_kinds(&field->fields[i]);
    }
    return kinds;
}

varve_list varve_adapted_list(const varve_place *place) {
    const varve_list_adapter *adapter = place->field->list_adapter;
    size_t count = 0;
    void *items = adapter->items(place->data, &count, adapter->user);
    return items && count > 0 ? (varve_list){items, count, count} : (varve_list){NULL, 0, 0};
}

/* Looks at most `hops` lists deep, and goes straight to an element or item that the address lies in. */
static bool find_list(varve_place *place, const void *address, int hops) {
    if (varve_place_is_list(place) && (place->data == address || hops-- == 0)) {
        return place->data == address;
    }
    size_t first = 0, end = varve_place_parts_with(place, VARVE_KIND_BIT(VARVE_LIST));
    if (end && !varve_place_is_struct(place)) {
        const varve_place element = varve_place_part(place, 0);
        const size_t index = (size_t)((uintptr_t)address - (uintptr_t)element.data) / element.size;
        if (index < end) {
            first = index;
            end = index + 1;
        } else if (hops == 0 || varve_place_is_leaf(&element)) {
            return false;
        }
    }
    for (size_t i = first; i < end; i++) {
        varve_place part = varve_place_part(place, i);
        if (find_list(&part, address, hops)) {
            *place = part;
            return true;
        }
    }
    return false;
}

/* Nearest first, so that the usual list, in the value or in one of its items, costs no scan of items. */
bool varve_place_find_list(varve_place *place, const void *address) {
    return find_list(place, address, 0) || find_list(place, address, 1) ||
           find_list(place, address, VARVE_MAX_FIELD_DEPTH);
}
