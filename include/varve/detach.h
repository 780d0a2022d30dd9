/* Taking a component off its entity for a while.
 *
 * A detached value stays with its entity as the component "varve.Detached.<name>", so it is in snapshots,
 * clones and files, and dies with the entity. That type is registered by the first detach, or with the
 * component's behaviour. Values move and are never copied, so a move-only type can be detached too. */
#ifndef VARVE_DETACH_H
#define VARVE_DETACH_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Removes a component from its entity and keeps the value for varve_attach. Its `end` and `removing` hooks
 * run. Detaching a member of a group also detaches its bases. VARVE_ERR_MISSING if the entity lacks the
 * component, and VARVE_ERR_EXISTS if it already has a detached one. Structural. */
VARVE_API varve_status varve_detach(varve_world *world, varve_entity entity, varve_component component);

/** Gives a detached component back to its entity, where its hooks run as for a new one. VARVE_ERR_MISSING if
 * it was not detached from this entity. VARVE_ERR_EXISTS if the entity has since gained that component, or
 * another member of its group. Structural. */
VARVE_API varve_status varve_attach(varve_world *world, varve_entity entity, varve_component component);

/** Destroys a detached value. It also succeeds if there is none. Structural. */
VARVE_API varve_status varve_discard_detached(varve_world *world, varve_entity entity,
                                              varve_component component);

/** Returns an entity's detached value of a component, or NULL. The pointer is valid for as long as one from
 * varve_get. */
VARVE_API const void *varve_detached(const varve_world *world, varve_entity entity,
                                     varve_component component);

/** Records a varve_detach. It is skipped if, by then, the entity lacks the component or already has a
 * detached one. */
VARVE_API varve_status varve_defer_detach(varve_commands *commands, varve_entity entity,
                                          varve_component component);

/** Records a varve_attach. It is skipped if, by then, the entity has no such detached value, or has gained
 * the component or another member of its group. */
VARVE_API varve_status varve_defer_attach(varve_commands *commands, varve_entity entity,
                                          varve_component component);

VARVE_END_DECLARATIONS

#endif
