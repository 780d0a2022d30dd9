/* Many entities in one call. Each call is all or nothing, and works on whole columns where it can. */
#ifndef VARVE_BULK_H
#define VARVE_BULK_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** One component's values for many entities. */
typedef struct varve_column {
    varve_component component;
    const void *data; /**< NULL gives all the initial value */
    size_t stride;    /**< bytes from one entity's value to the next; 0 gives all the same one */
} varve_column;

/** Makes `entity_count` entities with the same components, taking each component's values from a column. The
 * result is that of as many calls of varve_spawn. Lists their handles unless `out_or_null` is NULL.
 * Structural. */
VARVE_API varve_status varve_spawn_many(varve_world *world, const varve_column *columns, size_t column_count,
                                        size_t entity_count, varve_entity *out_or_null);

/** Gives every entity that the query matches a copy of the value, unless it has the component already.
 * Rows keep their order, and whole chunks change tables when the component is a tag. Structural. */
VARVE_API varve_status varve_add_all(varve_world *world, const varve_query *query, varve_component component,
                                     const void *value);

/** Removes a component from every entity that the query matches. Structural. */
VARVE_API varve_status varve_remove_all(varve_world *world, const varve_query *query,
                                        varve_component component);

/** Destroys every entity that the query matches, and their subtrees. Structural. */
VARVE_API varve_status varve_destroy_all(varve_world *world, const varve_query *query);

/** Looks up one component for a list of entities, overlapping the cache misses. `out` gets what varve_get
 * would give for each. Returns how many are not NULL. */
VARVE_API size_t varve_get_many(const varve_world *world, const varve_entity *entities, size_t count,
                                varve_component component, const void **out);

/** Looks up one component for a list of entities, for writing, and marks each value that it finds as changed.
 * `out` gets NULL for an entity that is dead or lacks it, which is not an error. Returns how many it
 * found. */
VARVE_API size_t varve_get_mut_many(varve_world *world, const varve_entity *entities, size_t count,
                                    varve_component component, void **out);

/** Consecutive values of one component and their entities, valid until the next structural change. For a
 * sparse or local component, adding or removing one of its values is such a change. */
typedef struct varve_slice {
    size_t count;
    const varve_entity *entities;
    const void *values;
} varve_slice;

/** A varve_slice whose values may be written. */
typedef struct varve_slice_mut {
    size_t count;
    const varve_entity *entities;
    void *values;
} varve_slice_mut;

/** Lists all values of a component in iteration order, a slice per chunk, and returns how many slices
 * there are. Prefabs and disabled entities are included, and so are values that are switched off. A sparse
 * component comes in slot order, in slices that may be as short as one value. A local one comes in long
 * slices, in an order that depends on its history. */
VARVE_API size_t varve_slices(const varve_world *world, varve_component component, varve_slice *out,
                              size_t capacity);

/** Lists all values of a component for writing, a slice per chunk, and returns how many slices there are. It
 * marks the slices that it lists as changed, so any threads may then write them. */
VARVE_API size_t varve_slices_mut(varve_world *world, varve_component component, varve_slice_mut *out,
                                  size_t capacity);

/** Copies all varve_count values of a component, in the order of varve_slices, and their entities. Either
 * array may be NULL. The caller owns the copies. VARVE_ERR_LIMIT if they would not fit the capacity. */
VARVE_API varve_status varve_copy_all(varve_world *world, varve_component component, varve_entity *entities,
                                      void *values, size_t capacity);

/** Moves all values of a component into `values`, in the order of varve_slices, and destroys the entities
 * that had them, with their subtrees. The caller owns the values; if `values` is NULL they are destroyed too.
 * `entities` may be NULL. VARVE_ERR_LIMIT if they would not fit the capacity. Structural. */
VARVE_API varve_status varve_drain(varve_world *world, varve_component component, varve_entity *entities,
                                   void *values, size_t capacity);

VARVE_END_DECLARATIONS

#endif
