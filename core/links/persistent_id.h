/* Persistent ids. An id is a value of the sparse type VARVE_ID_NAME, and a field index finds it.
 *
 * A new id is a hash of the entity's handle and a key, so making one changes no other state, and an entity
 * that an undo has left without its id gets the same one again. The key is the world's seed if it has one.
 * Otherwise it is random, and changes whenever handles may be issued a second time.
 *
 * Writing the component directly, or applying a diff, can leave two entities with one id. It then belongs to
 * the one in the lower slot, and varve_ids_give replaces the other's. */
#ifndef VARVE_CORE_LINKS_PERSISTENT_ID_H
#define VARVE_CORE_LINKS_PERSISTENT_ID_H

#include "core/world/id_types.h"
#include "core/world/world.h"

/* Gives an id of its own to each entity of these subtrees, or with no roots, of the world. Dead roots are
 * skipped. Sets *renewed to how many had another entity's id. All or nothing, and a structural call. */
varve_status varve_ids_give(varve_world *world, const varve_entity *roots, size_t root_count,
                            size_t *renewed);

/* Gives each entity that an undo has left without its id that id again, if `wanted` has an entity with it.
 * It reads every entity, unless the world has never been taken back or has made no random id. */
varve_status varve_ids_recover(varve_world *world, varve_world *wanted);

/* For copies that are complete, but not yet announced: gives a new id to each that has one. It cannot fail.
 */
void varve_ids_renew(varve_world *world, const varve_entity *copies, size_t count);

/* varve_id_from_text, for text that need not end in a NUL. */
varve_id varve_id_parse(const char *text, size_t length);

#endif
