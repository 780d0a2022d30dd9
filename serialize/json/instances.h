/* Stubs of linked instances (see serialize/prefab/types.h). Content lists the fields that a stub gives, in
 * the stub's `fields`. JSON says that by which keys are there: the reader makes the list from them, and in a
 * level the writer writes those fields and not the list. */
#ifndef VARVE_SERIALIZE_JSON_INSTANCES_H
#define VARVE_SERIALIZE_JSON_INSTANCES_H

#include "core/links/instance_hooks.h"

#define VARVE_JSON_GIVEN_FIELDS "fields"

/* The member that holds the list, if this type is that of stubs; otherwise NULL. */
static inline const varve_field *varve_json_given_member(const varve_component_desc *type) {
    const bool is_stub = (type->flags & VARVE_SPARSE) && strcmp(type->name, VARVE_STUB_NAME) == 0;
    for (size_t i = 0; is_stub && i < type->field_count; i++) {
        const varve_field *field = &type->fields[i];
        if (strcmp(field->name, VARVE_JSON_GIVEN_FIELDS) == 0 && field->kind == VARVE_LIST &&
            field->count == 1 && field->item_kind == VARVE_STRING) {
            return field;
        }
    }
    return NULL;
}

#endif
