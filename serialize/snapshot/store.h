/* The store: what a world's snapshots have in common. It is made with the first and goes with the last,
 * before or after the world. It holds no snapshot alive.
 *
 * What is dirty for snapshots is relative to the store's base: the snapshot last taken or restored. With no
 * base, everything that the world has is dirty. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_STORE_H
#define VARVE_SERIALIZE_SNAPSHOT_STORE_H

#include "core/world/world.h"
#include "serialize/snapshot/node.h"
#include "storage/base/heap.h"
#include "storage/base/stream.h"

typedef uint64_t (*varve_take_hook)(varve_world *world, uint32_t flags);

enum {
    VARVE_RECYCLED_CLASSES = 45
};

struct varve_store {
    varve_attachment attachment;
    varve_world *world; /* NULL once it has gone */
    varve_memory memory;
    varve_snapshot *base;
    varve_snapshot
        *first; /* of the list of them all, in which each follows the base that it was taken from */
    size_t snapshot_count;
    size_t used_bytes; /* by snapshots; the rest of the memory is spare */
    /* Row ticks say nothing about a snapshot from before this tick, since a reload or a full snapshot came
     * between. */
    varve_tick trusted_from;
    varve_atomic assemblies; /* how many values readers have had put together, modulo 2^32 */
    uint32_t bequests;       /* how many times the charge for one has passed to another snapshot */
    bool has_paged_values;   /* so ranged writes are worth logging */
    /* NULL, or a varve_take_hook that hashes the world at each take. A delta sets it, from any thread, once
     * it has needed a snapshot's checksum: this costs what changed, where hashing each snapshot would cost
     * all of it. */
    void *after_take;
    varve_busy busy; /* a snapshot is being taken, restored or destroyed, and callbacks see it half done */
    /* The world's size as last weighed, if it was large, and otherwise 0. A large world's snapshots are
     * copied around the cache, and into the heap, which keeps as much spare: an allocator would give it back
     * to the system between one destroy and the next take, and faulting it in again costs more than the copy.
     */
    size_t large_bytes;
    size_t keepers;
    size_t holders;      /* histories and undo stacks, which need it even while they have no snapshot */
    size_t warming_left; /* frames in which the heap still grows ahead of need */
    size_t largest_node; /* that the heap has served */
    varve_heap heap;     /* serves a large world, and any while there are keepers */
    /* While there are keepers, small nodes wait here for the next of their size. Giving one back to the heap
     * reads its neighbours, which are cold. */
    struct varve_recycled *recycled[VARVE_RECYCLED_CLASSES];
    size_t recycled_bytes;
    size_t next_emptied; /* of those lists */
};

/* The world's store, or NULL. Opening makes one, and is NULL after reporting. */
varve_store *varve_store_of(const varve_world *world);
varve_store *varve_store_open(varve_world *world);

/* Marks the store as busy, so that callbacks can neither destroy its snapshots nor diff its world. The store
 * may be NULL. */
static inline void varve_store_enter(const varve_store *store) {
    if (store) {
        varve_busy_enter(&store->busy, "from inside a call that takes, restores or destroys a snapshot");
    }
}

static inline void varve_store_leave(const varve_store *store) {
    if (store) {
        varve_busy_leave(&store->busy);
    }
}

/* Frees the store if nothing needs it any more. */
void varve_store_collect(varve_store *store);

/* Sets `large_bytes`. A world that has shrunk to under half the spare memory, or gone, gives that up. */
void varve_store_weigh_world(varve_store *store);

/* Memory that begins with a fresh, plain node with no children. The rest is uninitialised. NULL after
 * reporting. */
varve_node *varve_store_allocate(varve_store *store, size_t size);
void varve_store_release(varve_store *store, varve_node *node); /* NULL is fine */

static inline size_t varve_store_spare_bytes(const varve_store *store) {
    return store->heap.spare_bytes + store->recycled_bytes;
}

/* What frees the types and archetypes that snapshots share with the world. */
static inline varve_memory *varve_store_shared_memory(varve_store *store) {
    return store->world ? &store->world->storage.memory : &store->memory;
}

/* Between these two, what snapshots give back is kept for the next. They nest, and may outlast the world. */
void varve_store_begin_keeping(varve_store *store);
void varve_store_end_keeping(varve_store *store);

/* A keeper calls this after each take, and says how many takes make one turn of its ring. Until a whole turn
 * has passed without growth, the heap grows ahead of need. From then on the margin absorbs the odd large
 * frame. It reports no failure, since nothing needs that memory yet. */
void varve_store_keep_ahead(varve_store *store, size_t turn);

#endif
