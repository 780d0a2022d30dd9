/* Validates a component's fields. Code that runs after this check can trust them. */
#ifndef VARVE_STORAGE_TYPES_SHAPE_CHECK_H
#define VARVE_STORAGE_TYPES_SHAPE_CHECK_H

#include "storage/base/memory.h"

#include <varve/component.h>

/* What a deep copy of the fields needs room for. */
typedef struct varve_shape_totals {
    size_t fields;
    size_t enumerators;
    size_t adapter_bytes;
    size_t name_bytes;
} varve_shape_totals;

/* VARVE_ERR_ARGUMENT or VARVE_ERR_LIMIT, naming the component, the field and the rule. */
varve_status varve_shape_check(varve_memory *memory, const varve_component_desc *desc,
                               varve_shape_totals *totals);

/* The kind of what a field holds: a list's items, and otherwise its elements. */
static inline varve_kind varve_field_content(const varve_field *field) {
    return field->kind == VARVE_LIST ? field->item_kind : field->kind;
}

/* An enum is signed if any of its values is negative. */
bool varve_enum_is_signed(const varve_field *field);

/* The bytes of one value; 0 where the field chooses, or if it is no kind. */
size_t varve_kind_size(varve_kind kind);

/* A kind's name for messages, such as "VARVE_F32". */
const char *varve_kind_name(varve_kind kind);

#endif
