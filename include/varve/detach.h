/* Taking a component off its entity for a while.
 *
 * A detached value stays with its entity as the component "varve.Detached.<name>", so it is in snapshots,
 * clones and files, and dies with the entity. That type is registered by the first detach, or with the
 * component's behaviour. Values move and are never copied, so a move-only type can be detached too. */
#ifndef VARVE_DETACH_H
#define VARVE_DETACH_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Removes a component, through `end` and `removing`, and keeps its value. A member of a group takes the
 * values of its bases along. VARVE_ERR_MISSING if the entity lacks it, and VARVE_ERR_EXISTS if it has a
 * detached one already. Structural, as are the next two. */
VARVE_API varve_status varve_detach(varve_world *world, varve_entity entity, varve_component component);

/** Gives the component back, and it starts a new life. VARVE_ERR_MISSING for any entity but the one that it
 * was detached from, and VARVE_ERR_EXISTS if that has gained another, or another member of its group. */
VARVE_API varve_status varve_attach(varve_world *world, varve_entity entity, varve_component component);

/** Destroys a detached value. It succeeds if there is none. */
VARVE_API varve_status varve_discard_detached(varve_world *world, varve_entity entity,
                                              varve_component component);

/** The detached value, which lasts as one from varve_get does, or NULL. */
VARVE_API const void *varve_detached(const varve_world *world, varve_entity entity,
                                     varve_component component);

/** Each records the call, which is skipped if by then it would find something missing or already there. */
VARVE_API varve_status varve_defer_detach(varve_commands *commands, varve_entity entity,
                                          varve_component component);
VARVE_API varve_status varve_defer_attach(varve_commands *commands, varve_entity entity,
                                          varve_component component);

VARVE_END_DECLARATIONS

#endif
