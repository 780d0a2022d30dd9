/* A shape is a checked copy of a component's fields, with facts derived from them. All code that walks a
 * value field by field starts here. A shape is immutable, so any thread may use it. */
#ifndef VARVE_STORAGE_TYPES_SHAPE_H
#define VARVE_STORAGE_TYPES_SHAPE_H

#include "storage/base/memory.h"
#include "storage/types/place.h"

#include <varve/component.h>

#define VARVE_POLICY_BIT(cleanup) (1U << (cleanup))

/* What varve_reference_code returns: the start of a table of callbacks, which a higher layer defines. */
typedef struct varve_detail_references {
    /* That function's address in the library. A module's may be that of a stub, which goes with it. */
    const struct varve_detail_references *(*self)(void);
} varve_detail_references;

typedef struct varve_shape {
    const varve_detail_references *references; /* NULL if it has none */
    /* A deep copy, in declared order, with no count of 0; NULL if there are none. */
    const varve_field *fields;
    size_t field_count;
    size_t size;          /* of one value */
    size_t copy_bytes;    /* of the one allocation that holds the copy */
    size_t encoded_size;  /* of one value; SIZE_MAX if text, a string or a list makes it vary */
    size_t encoded_limit; /* an estimate of the largest encoding; SIZE_MAX with a string or a list */
    size_t owner_count;   /* of the strings and lists that it owns, but for those inside items */
    uint32_t kinds;       /* a VARVE_KIND_BIT for each, at any depth */
    uint32_t policies;    /* a VARVE_POLICY_BIT for each reference, at any depth; 0 if it has none */
    bool owns;            /* a varve_string or varve_list somewhere */
    bool is_adapted;      /* a string or list of the program's own somewhere */
    bool has_entities;    /* an entity somewhere, in lists too */
    bool is_packed;    /* its bytes are its encoding: scalars in order with no gap, or no fields or hooks */
    varve_field whole; /* the value as a nameless struct of those fields */
} varve_shape;

/* The root of a value's tree of places. It points into the shape. */
static inline varve_place varve_shape_place(const varve_shape *shape, const void *values, size_t index) {
    return (varve_place){&shape->whole, (char *)values + index * shape->size, shape->size, 1, VARVE_STRUCT};
}

/* Checks desc's fields against its size, and copies them. Errors name the component and the field. */
varve_status varve_shape_create(varve_memory *memory, const varve_component_desc *desc, varve_shape *shape);
void varve_shape_release(varve_memory *memory, varve_shape *shape);

/* The name of a field in which two shapes' layouts differ, or NULL if none does. */
const char *varve_shape_difference(const varve_shape *shape, const varve_shape *other);

/* For two shapes of one layout: the name of a field that they have the library treat differently, as a
 * reference, as bit flags or by not saving it; or NULL. */
const char *varve_shape_policy_difference(const varve_shape *shape, const varve_shape *other);

/* The copy and destroy hooks of a shape that owns. They report nothing and count no bytes. */
bool varve_shape_copy(const varve_shape *shape, const varve_allocator *allocator, void *to, const void *from,
                      size_t count);
void varve_shape_destroy(const varve_shape *shape, const varve_allocator *allocator, void *values,
                         size_t count);

/* Visits the leaves of these kinds, field by field. The visitor gets `count` leaves like `first`, `stride`
 * bytes apart. */
typedef void varve_leaf_visitor(const varve_place *first, size_t count, size_t stride, void *user);
void varve_shape_visit(const varve_shape *shape, const void *values, size_t count, uint32_t kinds,
                       varve_leaf_visitor *visit, void *user);

/* Passes every entity reference that is not null through `map`, and stores the answer if it differs. */
typedef varve_entity varve_entity_map(varve_entity entity, void *user);
void varve_shape_remap(const varve_shape *shape, void *values, size_t count, varve_entity_map *map,
                       void *user);

/* The canonical encoding, which is the same on every platform. Fields come in declared order with nothing
 * between them. Scalars are little-endian. Text (up to its NUL), strings and lists follow their length,
 * written seven bits to a byte, lowest first, with the high bit set on all but the last. A NULL string is
 * an empty one. A type without fields is its bytes, or nothing if it has hooks.
 *
 * The sink gets the values' encodings one after another, cut into pieces at arbitrary points. */
typedef void varve_byte_sink(const void *bytes, size_t size, void *user);
void varve_shape_encode(const varve_shape *shape, const void *values, size_t count, varve_byte_sink *sink,
                        void *user);

/* The fast path for encoding one value. Writes to a buffer of *size bytes, and sets *size to the bytes used.
 * Returns false unless the value fits and has only scalars, text, strings and lists of scalars. */
bool varve_shape_encode_short(const varve_shape *shape, const void *value, char *buffer, size_t *size);

/* Like varve_shape_encode, for `count` places like `first`, one after another. */
void varve_places_encode(const varve_place *first, size_t count, varve_byte_sink *sink, void *user);

/* As a shape's `encoded_limit`. It is the same on every platform. */
size_t varve_place_encoded_limit(const varve_place *place);

/* The shape of a place that is a struct. It points into the fields of the place's own shape. */
varve_shape varve_place_shape(const varve_place *place);

/* Whether the encodings agree, so floats compare bit for bit. The places are of one type. */
bool varve_shape_equal(const varve_shape *shape, const void *value, const void *other);
bool varve_place_equal(const varve_place *place, const varve_place *other);

#endif
