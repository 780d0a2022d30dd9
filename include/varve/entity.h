/* Entities and their components, one entity at a time.
 *
 * Every call here that takes a mutable world is structural, except varve_get_mut and varve_get_mut_range.
 * Each fails with VARVE_ERR_STALE for an entity that is not alive and VARVE_ERR_ARGUMENT for an unknown
 * component. A value passed in may point into the same world. */
#ifndef VARVE_ENTITY_H
#define VARVE_ENTITY_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** A component, and the value to give it. */
typedef struct varve_value {
    varve_component component;
    const void *data; /**< NULL is the initial value */
} varve_value;

/** Makes an empty entity in the lowest free slot. */
VARVE_API varve_entity varve_create(varve_world *world);

/** Makes an empty entity in this slot. Refuses slot 0 (VARVE_ERR_ARGUMENT), a live slot
 * (VARVE_ERR_EXISTS), and one that is retired or past the world's max_slot (VARVE_ERR_LIMIT). */
VARVE_API varve_entity varve_create_at(varve_world *world, uint32_t slot);

/** Makes an empty entity with exactly this handle. Refuses slot 0 (VARVE_ERR_ARGUMENT), a live slot
 * (VARVE_ERR_EXISTS) and one past the world's max_slot (VARVE_ERR_LIMIT), but accepts a retired slot. The
 * slot's other old handles stay dead. */
VARVE_API varve_status varve_revive(varve_world *world, varve_entity entity);

/** Makes an entity with these components, each named once, in any order. */
VARVE_API varve_entity varve_spawn(varve_world *world, const varve_value *values, size_t value_count);

/** Destroys an entity and its subtree, children first. */
VARVE_API varve_status varve_destroy(varve_world *world, varve_entity entity);

/** Whether the entity is alive. Any value is safe to pass: 0, a stale handle and a placeholder are not
 * alive. */
VARVE_INLINE bool varve_is_alive(const varve_world *world, varve_entity entity);

/** A handle's slot. No two live entities share a slot, so it can index an array of your own. */
VARVE_INLINE uint32_t varve_slot(varve_entity entity);

/** A handle's generation, which tells apart the entities that have used one slot. */
VARVE_INLINE uint32_t varve_generation(varve_entity entity);

/** The entity that lives in this slot, or 0. */
VARVE_API varve_entity varve_entity_at(const varve_world *world, uint32_t slot);

/** The next live entity in slot order, or 0 after the last. Pass 0 to get the first. `previous` may have
 * died. */
VARVE_API varve_entity varve_next_entity(const varve_world *world, varve_entity previous);

/** How many entities are alive, prefabs and disabled ones included. */
VARVE_API size_t varve_entity_count(const varve_world *world);

/** Adds a component. VARVE_ERR_EXISTS if the entity has it, and the old value stays. */
VARVE_API varve_status varve_add(varve_world *world, varve_entity entity, varve_component component,
                                 const void *value);

/** Adds a component or replaces its value. Replacing moves no row, so iterators go on. */
VARVE_API varve_status varve_set(varve_world *world, varve_entity entity, varve_component component,
                                 const void *value);

/** Removes a component and destroys its value. Succeeds if the entity does not have it. */
VARVE_API varve_status varve_remove(varve_world *world, varve_entity entity, varve_component component);

/** Removes a component and moves its value to `out`, which the caller then owns. VARVE_ERR_MISSING if
 * the entity does not have it. `out` may be NULL for a tag. */
VARVE_API varve_status varve_take(varve_world *world, varve_entity entity, varve_component component,
                                  void *out);

/** Sets some components and removes others, all or nothing, in one table move. No component may be
 * named twice. Observers hear of the removals, then of the adds and sets, each in the order given. */
VARVE_API varve_status varve_reshape(varve_world *world, varve_entity entity, const varve_value *set,
                                     size_t set_count, const varve_component *remove, size_t remove_count);

/** Whether the entity is alive and has the component. */
VARVE_INLINE bool varve_has(const varve_world *world, varve_entity entity, varve_component component);

/** Returns an entity's value for reading, or NULL exactly when varve_has is false. A tag gives a pointer that
 * is not NULL, with no bytes behind it. VARVE_GET_AS adds a type check. */
VARVE_INLINE const void *varve_get(const varve_world *world, varve_entity entity, varve_component component);

/** Returns an entity's value for writing, and marks it as changed. NULL with VARVE_ERR_MISSING if the entity
 * does not have it. Threads may call it at once for different components. VARVE_GET_MUT_AS adds a type
 * check. */
VARVE_INLINE void *varve_get_mut(varve_world *world, varve_entity entity, varve_component component);

/** Returns the address of the byte at `offset` in an entity's value, for writing `size` bytes from there.
 * Only those count as written, so a snapshot or checksum of a large value reads no more than their pages.
 * A string or list in the range counts as written whole. NULL with VARVE_ERR_ARGUMENT for a range that
 * leaves the value; otherwise it fails as varve_get_mut does. */
VARVE_API void *varve_get_mut_range(varve_world *world, varve_entity entity, varve_component component,
                                    size_t offset, size_t size);

/** Returns an entity's value for writing, and marks it as changed. If the entity lacks the component, it
 * first adds the initial value. */
VARVE_API void *varve_ensure(varve_world *world, varve_entity entity, varve_component component);

/** How many entities have the component, prefabs and disabled ones included. */
VARVE_API size_t varve_count(const varve_world *world, varve_component component);

/** Lists an entity's components in the order of their names, local ones last, and returns how many it has.
 * Those that are switched off are included. */
VARVE_API size_t varve_components_of(const varve_world *world, varve_entity entity, varve_component *out,
                                     size_t capacity);

/** The entity that owns the value which this pointer points to or into, or 0 for any other pointer. It needs
 * no scan. */
VARVE_API varve_entity varve_owner_of(const varve_world *world, const void *value);

VARVE_END_DECLARATIONS

#include <varve/detail/entity_inline.h>

#endif
