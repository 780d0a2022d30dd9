/* References: relationships between entities. A relationship is a component with an indexed entity field, or
 * a list of them, and its other fields are the data of the edge.
 *
 *     typedef struct Target { varve_entity enemy; float threat; } Target;
 *     static const varve_field target_fields[] = {
 *         VARVE_REFERENCE(Target, enemy, VARVE_CLEANUP_REMOVE), VARVE_FIELD(Target, threat, VARVE_F32)};
 *
 *     size_t attackers = varve_referrers(world, player, target, NULL, 0);
 *
 * The entity with the field is the referrer, and the one that it names is the target. A reference is an
 * ordinary value: write it through any pointer. It splits no table, and snapshots, diffs and files hold it as
 * they do any entity field. A type with a reference gets the flag VARVE_TRACK_ROWS, unless it is local.
 *
 * Lookups find prefabs, disabled entities and components that are switched off. They work in query loops,
 * observers, and parallel systems that have the component in `reads` or `writes`. A lookup may advance the
 * tick, but a loop can write as it looks up: each lookup checks the last four values or runs, and the last
 * batch or array of them, that were handed out for writing. A later write through an older pointer is found
 * after the next mark, snapshot or structural change. Without memory for the index it scans, so only the
 * transitive lookups can fail for lack of memory.
 *
 * A field's varve_cleanup runs when its target is destroyed, in the same call and all or nothing. It does not
 * run for a restore, an undo, a diff, a load or a swap, nor for a handle that was stale when it was
 * written. */
#ifndef VARVE_REFERENCE_H
#define VARVE_REFERENCE_H

#include <varve/query.h>

VARVE_BEGIN_DECLARATIONS

/** Lists the entities whose references in this component (in any, if it is null) hold the target: once each,
 * by ascending slot. Returns how many there are. The target may be dead, which finds stale references, and 0
 * has no referrers. Returns 0 and reports VARVE_ERR_ARGUMENT for a component that has no reference. */
VARVE_API size_t varve_referrers(varve_world *world, varve_entity target, varve_component component,
                                 varve_entity *out, size_t capacity);

/** Lists the live entities that references in this component (in any, if it is null) hold: once each, by
 * ascending slot. Returns how many there are. With varve_query_referrers, it groups a query by target. */
VARVE_API size_t varve_targets(varve_world *world, varve_component component, varve_entity *out,
                               size_t capacity);

/** An iterator over the referrers of a target that the query matches, by ascending slot. `component` is as
 * for varve_referrers, and need not be in the query. The loop may write references: it then finds the
 * referrers that are still ahead of it. */
VARVE_API varve_iter varve_query_referrers(const varve_query *query, varve_entity target,
                                           varve_component component);

/** Whether a reference in this component of the entity (in any, if it is null) holds the target. */
VARVE_API bool varve_refers_to(const varve_world *world, varve_entity entity, varve_component component,
                               varve_entity target);

/** Makes the entity refer to a live target, through a component that has exactly one reference. It adds the
 * component if need be. A single reference is replaced. A list gains an item, unless one has that target.
 *
 * `edge` may be NULL, and otherwise gives the data beside the reference: one item for a list of structs, or
 * the whole component for a single reference. It replaces the data of an edge that is there, and its own
 * reference is ignored. Observers hear of an add or a set. Structural. */
VARVE_API varve_status varve_link(varve_world *world, varve_entity entity, varve_component component,
                                  varve_entity target, const void *edge);

/** Takes a target, live or not, out of the references of the entity's component: a field becomes 0, and in a
 * list the item goes. The component stays. It does nothing if the target is not there, and otherwise
 * observers hear of a set. Structural. */
VARVE_API varve_status varve_unlink(varve_world *world, varve_entity entity, varve_component component,
                                    varve_entity target);

/** Records a varve_link, with a copy of `edge`. It is skipped if either entity has died. */
VARVE_API varve_status varve_defer_link(varve_commands *commands, varve_entity entity,
                                        varve_component component, varve_entity target, const void *edge);

/** Records a varve_unlink. It is skipped if the entity has died. */
VARVE_API varve_status varve_defer_unlink(varve_commands *commands, varve_entity entity,
                                          varve_component component, varve_entity target);

/** Lists the live entities that `start` refers to through this component (any, if it is null), then those
 * that they refer to, and so on. Each comes once, the nearest first, and `start` never comes. Sets
 * `*count` to how many there are. VARVE_ERR_STALE if `start` is dead. */
VARVE_API varve_status varve_targets_transitive(varve_world *world, varve_entity start,
                                                varve_component component, varve_entity *out, size_t capacity,
                                                size_t *count);

/** Lists the referrers of `start` through this component (any, if it is null), then their referrers, and
 * so on. Each comes once, the nearest first, and `start` never comes. Sets `*count` to how many there
 * are. VARVE_ERR_STALE if `start` is dead. */
VARVE_API varve_status varve_referrers_transitive(varve_world *world, varve_entity start,
                                                  varve_component component, varve_entity *out,
                                                  size_t capacity, size_t *count);

VARVE_END_DECLARATIONS

#endif
