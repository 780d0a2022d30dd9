/* Snapshots: immutable copies of a whole world, at a cost that follows what changed.
 *
 * A snapshot copies only what is dirty, and shares the rest with the last one taken or restored. It depends
 * on this build's struct layouts and stays in memory. Any thread may read one while its world runs on. */
#ifndef VARVE_SNAPSHOT_H
#define VARVE_SNAPSHOT_H

#include <varve/query.h>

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

/** Takes a snapshot, or returns NULL. Values that own memory go through their copy hook, and a move-only
 * one fails the call with VARVE_ERR_ARGUMENT. Iterators stay valid, but ask again for any mutable pointer
 * that you hold. */
VARVE_API varve_snapshot *varve_snapshot_take(varve_world *world, uint32_t flags);

/** Restores handles, values, hierarchy, resources, iteration order and the id allocator's state, in place,
 * and advances varve_world_epoch. What it reverts counts as changed, and each system's `last_run` rolls
 * back. An entity that stays keeps its local components; rollback.h keeps those of the others too. The
 * snapshot may be another world's: types are matched by name, and one that is unknown or laid out
 * differently is VARVE_ERR_MISMATCH. Structural. */
VARVE_API varve_status varve_snapshot_restore(varve_world *world, const varve_snapshot *snapshot,
                                              uint32_t flags);

/** Destroys a snapshot, or undoes one varve_snapshot_retain, before or after its world, on the thread that
 * has the world or its other snapshots. NULL is fine. From a callback of a call that is using it, it is
 * refused with VARVE_ERR_BUSY. */
VARVE_API void varve_snapshot_destroy(varve_snapshot *snapshot);

/** Keeps a snapshot alive, such as one that a history lends, until one more varve_snapshot_destroy. Returns
 * it, or NULL for NULL. Any thread, while the snapshot is sure to be alive. */
VARVE_API varve_snapshot *varve_snapshot_retain(const varve_snapshot *snapshot);

/** What varve_checksum gave, or would have given, when the snapshot was taken. Any thread. It takes constant
 * time if the world was checksummed while it was the same as the snapshot, as a history with `checksums`
 * does. Otherwise the first call reads the whole snapshot, with memory from the default allocator. 0 for
 * NULL, for a flag that is not varve_checksum's, and if there is no such memory. */
VARVE_API uint64_t varve_snapshot_checksum(const varve_snapshot *snapshot, uint32_t flags);

/** Whether the entity was alive when the snapshot was taken. */
VARVE_API bool varve_snapshot_is_alive(const varve_snapshot *snapshot, varve_entity entity);

/** Iterates over a snapshot's entities in slot order. Pass 0 to get the first. Returns 0 after the last. */
VARVE_API varve_entity varve_snapshot_next_entity(const varve_snapshot *snapshot, varve_entity previous);

/** An entity's parent when the snapshot was taken. 0 for a root, and for an entity that was not alive. */
VARVE_API varve_entity varve_snapshot_parent(const varve_snapshot *snapshot, varve_entity entity);

/** An entity's value of the named component, which lasts as long as the snapshot, or NULL.
 * A value over 8 KiB, or with a string or list that long, is saved in pages. The first call that asks for it
 * puts it together in memory from the default allocator, and gives NULL if there is none. */
VARVE_API const void *varve_snapshot_get(const varve_snapshot *snapshot, varve_entity entity,
                                         const char *component_name);

/** The named resource, which lasts as long as the snapshot, or NULL. A large one is put together as for
 * varve_snapshot_get. */
VARVE_API const void *varve_snapshot_resource(const varve_snapshot *snapshot, const char *component_name);

/** A term's values for an iterator's run as they were in a snapshot, such as the frame before, to interpolate
 * from. Returns an array of `it->count` values, in the run's order. An entity that did not have the component
 * then gets its present value, and so do all if the snapshot is NULL. The snapshot may be another world's.
 *
 * `buffer` is aligned for the component, with room for `it->count` values; VARVE_MAX_RUN is always enough.
 * The result lies there, in the snapshot or in the world, so read it before changing any of those. Strings
 * and lists in it are borrowed. NULL where varve_read gives NULL, and with VARVE_ERR_ARGUMENT for a buffer
 * that is too small or a type with a relocate hook. Any thread that may read the term. */
VARVE_API const void *varve_read_snapshot(const varve_iter *it, size_t term, const varve_snapshot *snapshot,
                                          void *buffer, size_t buffer_size);

VARVE_END_DECLARATIONS

#endif
