/* The store: what a world's snapshots have in common. It is made with the first and goes with the last,
 * before or after the world. It holds no snapshot alive.
 *
 * The world's `unsaved` masks are relative to the store's base, the snapshot last taken or restored. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_STORE_H
#define VARVE_SERIALIZE_SNAPSHOT_STORE_H

#include "core/world/world.h"
#include "storage/heap.h"
#include "storage/stream.h"

typedef struct varve_store {
    varve_attachment attachment;
    varve_world *world; /* NULL once it has gone */
    varve_memory memory;
    varve_snapshot *base;
    varve_snapshot *recent; /* all of them, in a list with the latest base first */
    size_t snapshot_count;
    size_t used_bytes; /* by snapshots; the rest of the memory is spare */
    bool is_in_use;    /* by a take or a restore, whose hooks and observers may not destroy snapshots */
    /* The world's size as last weighed, if it was large, and otherwise 0. A large world's snapshots are
     * copied around the cache, and into the heap, which keeps as much spare: an allocator would give it back
     * to the system between one destroy and the next take, and faulting it in again costs more than the copy.
     */
    size_t large_bytes;
    size_t keepers;
    size_t holders;      /* histories and undo stacks, which need it even while they have no snapshot */
    size_t warming_left; /* frames in which the heap still grows ahead of need */
    varve_heap heap;     /* serves a large world, and any while there are keepers */
} varve_store;

/* The world's store, or NULL. Opening makes one, and is NULL after reporting. */
varve_store *varve_store_of(const varve_world *world);
varve_store *varve_store_open(varve_world *world);

/* Frees the store if nothing needs it any more. */
void varve_store_collect(varve_store *store);

/* Sets `large_bytes`. A world that has shrunk to under half the spare memory, or gone, gives that up. */
void varve_store_weigh_world(varve_store *store);

/* Uninitialised, and NULL after reporting. */
void *varve_store_allocate(varve_store *store, size_t size, size_t align);
void varve_store_release(varve_store *store, void *memory);

/* Asks ahead for the start of an allocation, which may be NULL, and for the bookkeeping just before it. */
VARVE_ALWAYS_INLINE void varve_store_prefetch_release(const void *memory) {
    varve_prefetch_bytes((const void *)((uintptr_t)memory - VARVE_CACHE_LINE / 2), 2 * VARVE_CACHE_LINE);
}

/* What an allocation adds to `used_bytes`. 0 for NULL. */
size_t varve_store_bytes_of(const void *memory);

/* Between these two, what snapshots give back is kept for the next. They nest, and may outlast the world. */
void varve_store_begin_keeping(varve_store *store);
void varve_store_end_keeping(varve_store *store);

/* A keeper calls this after each take, and says how many takes make one turn of its ring. Until a whole turn
 * has passed without growth, the heap grows ahead of need. From then on the margin absorbs the odd large
 * frame. It reports no failure, since nothing needs that memory yet. */
void varve_store_keep_ahead(varve_store *store, size_t turn);

void varve_store_release_type(varve_store *store, varve_type *type);

#endif
