/* Field indexes: from the keys of a component's values to the entities that have them, lowest slot first.
 *
 * An index is derived state, so no snapshot holds it, and no call that changes the world knows of it. When it
 * is asked, it catches up from dirty tracking: it files again the values that were written, and the slots
 * that got another parent. All of a world's indexes catch up together, since they share one dirty reader.
 *
 * Dirty tracking does not say who has lost a component. Such an entity's keys stay until a lookup meets one
 * of them or the slot is filed again, so an index never holds more than one value's keys for a slot.
 *
 * An index is a cache. It reports no failure, it drops its keys when memory runs out or the world is
 * compacted, and its user must be able to search instead. One that has no owner then ends. */
#ifndef VARVE_CORE_LINKS_FIELD_INDEX_H
#define VARVE_CORE_LINKS_FIELD_INDEX_H

#include "core/links/written_values.h"
#include "core/world/world.h"

typedef struct varve_field_index varve_field_index;

/* What to index. Equal descs give the same index. */
typedef struct varve_field_index_desc {
    varve_component component; /* registered; in tables or in a sparse set */
    bool reads_parent;         /* the keys depend on the parent's slot too */
    /* Returns how many keys a value has, and writes them if that many fit. `parent` is a slot: 0 for a root,
     * or without `reads_parent`. */
    size_t (*keys_of)(const void *value, uint32_t parent, uint64_t *keys, size_t capacity, void *user);
    void *user; /* such as which field to read; it must last as long as the index */
    /* May be NULL. Called before any value is read, since a reload may have changed the type. Returns false
     * if `keys_of` now reads values in another way, so that all of them are filed again. */
    bool (*refresh)(void *user);
} varve_field_index_desc;

/* The index, built or caught up as needed, which may take a mark. It is good until the world changes or
 * another is asked for. NULL if no table has the component, if memory ran out, or if there is work to do
 * while parallel systems run or a restore commits. */
varve_field_index *varve_field_index_get(varve_world *world, const varve_field_index_desc *desc);

/* Makes an index that lasts until it is destroyed, or the world is. NULL after reporting. */
varve_field_index *varve_field_index_create(varve_world *world, const varve_field_index_desc *desc);
void varve_field_index_destroy(varve_world *world, varve_field_index *index);

/* Catches up an index from varve_field_index_create, which may take a mark. False if memory ran out, or if
 * there is work to do while parallel systems run or a restore commits. */
bool varve_field_index_update(varve_world *world, varve_field_index *index);

/* varve_field_index_update for a structural call, which ends every pointer for writing. So it also reads
 * again what was written through those since the last catch-up. */
bool varve_field_index_update_all_writes(varve_world *world, varve_field_index *index);

/* Drops all keys, so that the next catch-up files every value. */
void varve_field_index_empty(varve_world *world, varve_field_index *index);

/* The entity with this key in the lowest slot above that of `after`, which may be 0; or 0. */
varve_entity varve_field_index_next(varve_world *world, varve_field_index *index, uint64_t key,
                                    varve_entity after);

/* Lists the entities with this key in the slots above `after`, lowest first and once each, until `out` is
 * full. Returns how many it listed. */
size_t varve_field_index_list(varve_world *world, varve_field_index *index, uint64_t key, uint32_t after,
                              varve_entity *out, size_t capacity);

/* Whether any entity has this key. It leaves the index as it is. */
bool varve_field_index_has(const varve_world *world, const varve_field_index *index, uint64_t key);

/* Steps through the keys that entities may have, in no particular order. Start with *at at 0, and do not list
 * a key's entities in between. False at the end. */
bool varve_field_index_next_key(const varve_field_index *index, size_t *at, uint64_t *key);

/* These two let a user read an index that could not catch up, from any thread. The first says whether the
 * keys of a slot that has the component are out of date. The second visits all such values, or every value if
 * `index` is NULL; it sets the search's `since` itself. */
bool varve_field_index_is_pending(const varve_world *world, const varve_field_index *index, uint32_t slot);
bool varve_field_index_search_pending(const varve_field_index *index, varve_written_search search);

/* Catches up the indexes that the world has, if any, which may take a mark. */
void varve_field_indexes_catch_up(varve_world *world);

#endif
