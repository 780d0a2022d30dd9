/* Scratch memory for reading, writing or converting content. What is taken from it counts against an
 * allowance, so that a small file cannot ask for a great deal. */
#ifndef VARVE_SERIALIZE_CONTENT_WORKSPACE_H
#define VARVE_SERIALIZE_CONTENT_WORKSPACE_H

#include "serialize/content/transfer.h"
#include "storage/base/arena.h"

#include <varve/component.h>

typedef struct varve_workspace {
    varve_memory *memory;
    varve_arena *arena;
    varve_allowance *allowance;
} varve_workspace;

/* Uninitialised, and NULL after reporting; the status is then the memory's host's. */
void *varve_workspace_take(const varve_workspace *space, size_t count, size_t size, size_t align);

/* Takes zeroed items of the library's own. NULL after reporting. */
void *varve_workspace_take_zeroed(const varve_workspace *space, size_t count, size_t size);

/* The bytes of a struct that its fields cover, or all of them if it has no fields. Only these count against a
 * file's allowance, since no file stores the rest. */
size_t varve_declared_size(const varve_field *fields, size_t count, size_t size);

static inline size_t varve_declared_size_of(const varve_component_desc *desc) {
    return varve_declared_size(desc->fields, desc->field_count, desc->size);
}

/* Takes memory for the program's structs, and claims `declared` bytes for each. */
void *varve_workspace_take_values(const varve_workspace *space, size_t count, size_t size, size_t declared,
                                  size_t align);

static inline varve_status varve_workspace_status(const varve_workspace *space) {
    return space->memory->host->error.status == VARVE_ERR_LIMIT ? VARVE_ERR_LIMIT : VARVE_ERR_MEMORY;
}

#endif
