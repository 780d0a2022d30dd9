/* A world's types that have references, each with a field index whose keys are its targets' handles.
 *
 * All of it is a cache. The list follows the registry, and an index is made when it is first needed. Where
 * memory or a parallel system forbids either, a lookup reads the values that the index lacks. */
#ifndef VARVE_CORE_LINKS_REFERENCE_INDEX_H
#define VARVE_CORE_LINKS_REFERENCE_INDEX_H

#include "core/links/field_index.h"
#include "core/links/late_writes.h"
#include "core/links/reference_fields.h"

typedef struct varve_reference_type {
    const varve_storage *storage;
    varve_component component;
    const varve_type *type;
    varve_field_index *index; /* NULL until it is needed */
    uint64_t version;         /* the storage's `reference_version`, as of `type` */
    size_t offset;            /* of its only reference, if that is in no list; otherwise SIZE_MAX */
} varve_reference_type;

typedef struct varve_references {
    varve_attachment attachment;
    uint64_t version;
    varve_reference_type *types; /* in the order of their names, which is the same in every world */
    size_t count;
    varve_late_writes late_writes;
    VARVE_VECTOR(uint64_t) dying; /* a bit per slot for cleanup.c, all 0 between its calls */
} varve_references;

/* The world's, brought up to date, which ends the pointers to its types. NULL if memory ran out, or if there
 * is work to do while parallel systems run. It reports nothing. */
varve_references *varve_references_of(varve_world *world);

/* Makes the type's index if it can, and returns it or NULL. It reports nothing. */
varve_field_index *varve_reference_index_open(varve_world *world, varve_reference_type *type);

/* Makes every index, so that parallel systems find them. */
void varve_reference_indexes_open(varve_world *world);

/* Steps through the types that a lookup reads: one, or for the null component all that have references. */
typedef struct varve_reference_walk {
    varve_world *world;
    varve_references *references; /* may be NULL */
    varve_component wanted;
    size_t next;
    const varve_type *type;
    varve_field_index *index; /* may be NULL */
    bool is_caught_up;
} varve_reference_walk;

varve_reference_walk varve_reference_walk_of(varve_world *world, varve_component wanted);

/* Steps to the next type, and catches its index up. */
bool varve_reference_walk_next(varve_reference_walk *walk);

/* Steps to the next type, and sets only `type`. */
bool varve_reference_walk_next_type(varve_reference_walk *walk);

/* Refuses a component that is unknown or has no reference. The error goes to `host`. */
varve_status varve_check_references(const varve_world *world, varve_host *host, varve_component component);

#endif
