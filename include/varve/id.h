/* Persistent ids: numbers that name an entity across saves, loads, processes and branches.
 *
 * An entity has no id until varve_ensure_id, varve_set_id, a load or a save with VARVE_SAVE_LEVEL gives it
 * one. The id is the sparse component "varve.Id", so it is in snapshots and files, and giving it moves no
 * row. It is excluded from checksums, so saving a level neither counts as an edit nor desyncs a peer.
 *
 * A clone or an instance of an entity that has an id gets a new one. So does a loaded entity whose id the
 * world already has. New ids are random, and differ from world to world, unless varve_seed_ids is called.
 *
 * Files write an id as 16 hex digits, as "%016" PRIx64 does. docs/levels.md has more. */
#ifndef VARVE_ID_H
#define VARVE_ID_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** A persistent id. 0 is none. */
typedef uint64_t varve_id;

/** Returns the entity's persistent id, or 0 if it has none or is dead. */
VARVE_API varve_id varve_id_of(const varve_world *world, varve_entity entity);

/** Returns the entity's persistent id, and first gives it a new one if it has none. Returns 0 on failure.
 * Structural. */
VARVE_API varve_id varve_ensure_id(varve_world *world, varve_entity entity);

/** Gives the entity this persistent id in place of any that it has, or with 0 takes its id away.
 * VARVE_ERR_EXISTS if another entity has the id. Structural. */
VARVE_API varve_status varve_set_id(varve_world *world, varve_entity entity, varve_id id);

/** Returns the entity that has this persistent id, or 0, which is not an error. Prefabs and disabled entities
 * are found too. It keeps an index as varve_find does: call it on the world's thread, and expect it to
 * advance the tick as varve_mark does. */
VARVE_API varve_entity varve_find_id(varve_world *world, varve_id id);

/** Returns the persistent id that an "id" in a level stands for: the value of 16 hex digits, or else a hash
 * of the text, such as "hero". NULL and "" give 0. Any thread. */
VARVE_API varve_id varve_id_from_text(const char *text);

/** Makes each new id follow from this seed and the entity's handle, so that peers who make the same calls,
 * and frames that are run again, give the same ids. Use a new seed for each session, and none in an editor. 0
 * goes back to random ids. The seed is simulation state, which a file holds only with VARVE_SAVE_HANDLES and
 * which varve_world_clear resets. Structural. */
VARVE_API varve_status varve_seed_ids(varve_world *world, uint64_t seed);

VARVE_END_DECLARATIONS

#endif
