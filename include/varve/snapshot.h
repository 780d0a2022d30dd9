/* Snapshots: immutable copies of a whole world, at a cost that follows what changed.
 *
 * A snapshot shares with the last one taken or restored whatever has not been written since. It depends on
 * this build's struct layouts and stays in memory. Any thread may read one while its world runs on. */
#ifndef VARVE_SNAPSHOT_H
#define VARVE_SNAPSHOT_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** The flags of varve_snapshot_take. */
enum {
    VARVE_SNAPSHOT_FULL = 1 << 16,   /**< copy everything, share nothing */
    VARVE_SNAPSHOT_VERIFY = 1 << 17, /**< compare what it would share; fail with VARVE_ERR_MISMATCH, naming a
                                          component that was written through a pointer kept too long */
};

/** The flags of varve_snapshot_restore, and of the calls that restore through it. */
enum {
    VARVE_RESTORE_RETIRE = 1 << 18, /**< handles made since the snapshot are never issued again, unless a
                                         later restore without this flag turns the clock back */
    VARVE_RESTORE_NOTIFY = 1 << 19, /**< tell observers what comes, goes and changes, and keep the hooks
                                         of a scene paired */
};

/** Takes a snapshot. Owning values go through their copy hook, and a move-only one fails the call with
 * VARVE_ERR_ARGUMENT. Iterators go on, but mutable pointers must be asked for again. */
VARVE_API varve_snapshot *varve_snapshot_take(varve_world *world, uint32_t flags);

/** Brings back handles, values, hierarchy, resources, iteration order and the handles to come, in place,
 * and moves the epoch. What it reverts counts as changed. Local components stay with the entities that
 * stay. The snapshot may be another world's: types are matched by name, and one that is unknown or laid
 * out differently is VARVE_ERR_MISMATCH. Structural. */
VARVE_API varve_status varve_snapshot_restore(varve_world *world, const varve_snapshot *snapshot,
                                              uint32_t flags);

/** Destroys a snapshot, before or after its world, on the thread that has the world or its other snapshots.
 * NULL is fine. From a callback of a call that is using it, it is refused with VARVE_ERR_BUSY. */
VARVE_API void varve_snapshot_destroy(varve_snapshot *snapshot);

/** Whether the entity was alive when the snapshot was taken. */
VARVE_API bool varve_snapshot_is_alive(const varve_snapshot *snapshot, varve_entity entity);

/** As varve_next_entity. */
VARVE_API varve_entity varve_snapshot_next_entity(const varve_snapshot *snapshot, varve_entity previous);

/** As varve_parent. */
VARVE_API varve_entity varve_snapshot_parent(const varve_snapshot *snapshot, varve_entity entity);

/** An entity's value of the named component, which lasts as long as the snapshot, or NULL. */
VARVE_API const void *varve_snapshot_get(const varve_snapshot *snapshot, varve_entity entity,
                                         const char *component_name);

/** The named resource, which lasts as long as the snapshot, or NULL. */
VARVE_API const void *varve_snapshot_resource(const varve_snapshot *snapshot, const char *component_name);

VARVE_END_DECLARATIONS

#endif
