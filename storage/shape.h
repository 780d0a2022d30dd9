/* A shape is a component's fields, checked and copied, with what follows from them. Everything that goes
 * through a value field by field starts here. A shape is immutable, so any thread may use it. */
#ifndef VARVE_STORAGE_SHAPE_H
#define VARVE_STORAGE_SHAPE_H

#include "storage/memory.h"

#include <varve/component.h>

typedef struct varve_shape {
    const varve_field
        *fields; /* a deep copy, in declared order, with no count of 0; NULL if there are none */
    size_t field_count;
    size_t size;       /* of one value */
    size_t copy_bytes; /* of the one allocation that holds the copy */
    bool owns;         /* a string or list somewhere */
    bool has_entities; /* an entity somewhere, in lists too */
    bool is_packed; /* numbers, enums and entities, in declared order with no gap: its bytes are its encoding
                     */
} varve_shape;

/* Checks desc's fields against its size, and copies them. Errors name the component and the field. */
varve_status varve_shape_create(varve_memory *memory, const varve_component_desc *desc, varve_shape *shape);
void varve_shape_release(varve_memory *memory, varve_shape *shape);

/* The name of a field in which two shapes differ, or NULL if none does. `was` does not count. */
const char *varve_shape_difference(const varve_shape *shape, const varve_shape *other);

/* The copy and destroy hooks of a shape that owns. They report nothing and count no bytes. */
bool varve_shape_copy(const varve_shape *shape, const varve_allocator *allocator, void *to, const void *from,
                      size_t count);
void varve_shape_destroy(const varve_shape *shape, const varve_allocator *allocator, void *values,
                         size_t count);

/* Passes every entity reference that is not null through `map`, and stores the answer if it differs. */
typedef varve_entity varve_entity_map(varve_entity entity, void *user);
void varve_shape_remap(const varve_shape *shape, void *values, size_t count, varve_entity_map *map,
                       void *user);

#endif
