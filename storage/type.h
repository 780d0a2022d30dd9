/* The record of a component type. It is immutable but for `is_base` and its references: one from the world
 * that registered it and one from each part of a snapshot that holds its values, which may outlive it. */
#ifndef VARVE_STORAGE_TYPE_H
#define VARVE_STORAGE_TYPE_H

#include "storage/shape.h"

typedef struct varve_type {
    varve_component_desc desc; /* its own copy, with align filled in */
    void *initial;             /* zeros if the desc has none */
    varve_shape shape;
    varve_allocator allocator; /* for its strings and lists */
    uint64_t name_hash;
    size_t references;
    uint32_t id; /* in the world that registered it */
    bool owns;   /* its values cannot be copied or dropped as plain bytes */

    /* Its place in a group, which holds only while it is registered. */
    const struct varve_type *base;
    uint32_t depth; /* how many bases it has */
    bool is_base;   /* some type has named it, now or earlier */
} varve_type;

/* Checks a desc and makes a record with one reference. */
varve_status varve_type_create(varve_memory *memory, const varve_component_desc *desc, uint32_t id,
                               varve_type **created);
void varve_type_release(varve_memory *memory, varve_type *type);

static inline bool varve_type_is_move_only(const varve_type *type) {
    return type->desc.destroy && !type->desc.copy;
}

static inline bool varve_type_is_local(const varve_type *type) {
    return type->desc.flags & VARVE_LOCAL;
}

/* VARVE_ERR_MISMATCH, saying how, unless two types of one name agree in layout, base and `flags`. */
varve_status varve_type_match(varve_host *host, const varve_type *here, const varve_type *other,
                              uint32_t flags);

/* Copies values to uninitialised memory; false after reporting. A move-only type's bytes are copied. */
bool varve_type_copy(varve_host *host, const varve_type *type, void *to, const void *from, size_t count);
void varve_type_destroy(varve_host *host, const varve_type *type, void *values, size_t count);

#endif
