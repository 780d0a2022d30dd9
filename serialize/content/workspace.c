#include "serialize/content/workspace.h"

#include <string.h>

size_t varve_declared_size(const varve_field *fields, size_t count, size_t size) {
    size_t declared = 0;
    for (const varve_field *field = fields; count > 0; field++, count--) {
        declared += field->kind == VARVE_STRUCT
                        ? field->count * varve_declared_size(field->fields, field->field_count,
                                                             field->size / field->count)
                        : field->size;
    }
    return declared > 0 ? declared : size;
}

void *varve_workspace_take_values(const varve_workspace *space, size_t count, size_t size, size_t declared,
                                  size_t align) {
    if (varve_allowance_claim(space->allowance, space->memory->host, count, declared, "values") != VARVE_OK) {
        return NULL;
    }
    return varve_arena_array(space->memory, space->arena, count, size, align, "content");
}

void *varve_workspace_take(const varve_workspace *space, size_t count, size_t size, size_t align) {
    return varve_workspace_take_values(space, count, size, size, align);
}

void *varve_workspace_take_zeroed(const varve_workspace *space, size_t count, size_t size) {
    void *items = varve_workspace_take(space, count, size, VARVE_PLAIN_ALIGN);
    return items ? memset(items, 0, count * size) : NULL;
}
