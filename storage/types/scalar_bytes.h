/* What the encoding of values and their comparison share. */
#ifndef VARVE_STORAGE_TYPES_SCALAR_BYTES_H
#define VARVE_STORAGE_TYPES_SCALAR_BYTES_H

#include "storage/types/place.h"

/* The bytes of a scalar, or of an array or list of scalars. False for any other place. */
static inline bool varve_scalar_bytes(const varve_place *place, const char **bytes, size_t *size) {
    if (varve_place_is_list(place) && varve_kind_is_scalar(place->field->item_kind)) {
        const varve_list list = varve_place_list(place);
        *bytes = list.items ? list.items : "";
        *size = list.count * place->field->item_size;
        return true;
    }
    *bytes = place->data;
    *size = place->count * place->size;
    return varve_kind_is_scalar(place->kind);
}

#endif
