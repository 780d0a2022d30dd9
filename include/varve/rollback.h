/* Keeping local components through a rollback.
 *
 * A restore destroys the local components of the entities that it takes away, though a replay makes most of
 * those again. Between varve_rollback_begin and varve_rollback_end, every restore parks them instead:
 *
 *     varve_rollback_begin(world, NULL);
 *     varve_history_restore(history, wrong, 0);
 *     ...simulate up to the present again...
 *     varve_rollback_end(world);
 *
 * A parked value goes back only to the same entity: one with the same handle and the same components, local
 * ones aside, as when the value was parked. How that entity was made does not matter. */
#ifndef VARVE_ROLLBACK_H
#define VARVE_ROLLBACK_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** What makes two entities with one handle the same. */
typedef struct varve_rollback_desc {
    /** Returns a number that must be equal too, such as a hash of who fired a bullet and when. It is called
     * for a live entity when its values are parked, and again before they go back. It may only read the
     * world, and should not look at local components. May be NULL. */
    uint64_t (*identify)(const varve_world *world, varve_entity entity, void *user);
    void *user;
    bool ignore_components; /**< the components may differ, and `identify` decides alone */
} varve_rollback_desc;

/** Begins a rollback. Until it ends, a restore parks the local components of the entities that it takes away,
 * and observers and removal readers of those components hear nothing yet. If the snapshot is another world's,
 * or is not from this world's past, a handle may name another thing in it. The restore then also parks the
 * values of the entities that stay, unless it knows that they are the same.
 *
 * A rollback may have any number of restores. Meanwhile no type can be unregistered and no module loaded.
 * VARVE_ERR_EXISTS if one has begun already. Refused where structural calls are. */
VARVE_API varve_status varve_rollback_begin(varve_world *world, const varve_rollback_desc *desc);

/** Ends the rollback: gives each parked value back if the same entity is alive, and destroys the rest. A
 * value that goes back replaces one that the entity has gained since. Observers and removal readers hear of
 * each value that is destroyed, and varve_get finds it during its notice, even if the entity is dead.
 *
 * VARVE_ERR_MISSING if no rollback has begun. After VARVE_ERR_MEMORY all is still parked, and the call can be
 * repeated. Structural. */
VARVE_API varve_status varve_rollback_end(varve_world *world);

/** Gives parked values back as varve_rollback_end does, but leaves the rest parked and the rollback open.
 * Use it to draw a world in the middle of a replay, or while scrubbing. It fails as varve_rollback_end
 * does. Structural. */
VARVE_API varve_status varve_rollback_reclaim(varve_world *world);

/** Returns how many values are parked. After varve_rollback_reclaim, that is how many varve_rollback_end
 * would destroy: use it to check that `identify` is not too strict. */
VARVE_API size_t varve_rollback_parked_count(const varve_world *world);

VARVE_END_DECLARATIONS

#endif
