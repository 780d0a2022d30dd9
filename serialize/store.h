/* The store: what a world's snapshots have in common. It is made with the first and goes with the last,
 * before or after the world. It holds no snapshot alive.
 *
 * The world's `unsaved` masks are relative to the store's base, the snapshot last taken or restored. */
#ifndef VARVE_SERIALIZE_STORE_H
#define VARVE_SERIALIZE_STORE_H

#include "core/world/world.h"
#include "storage/stream.h"

enum {
    VARVE_SIZE_CLASSES = 4 * 58
};

typedef struct varve_size_class {
    void *spare;  /* a list through the blocks */
    size_t count; /* spare or not */
} varve_size_class;

typedef struct varve_store {
    varve_attachment attachment;
    varve_world *world; /* NULL once it has gone */
    varve_memory memory;
    varve_snapshot *base;
    varve_snapshot *recent; /* all of them, in a list with the latest base first */
    size_t snapshot_count;
    size_t used_bytes; /* by snapshots; the rest of the memory is spare */
    bool is_in_use;    /* by a take or a restore, whose hooks and observers may not destroy snapshots */
    bool streams;      /* the take under way copies around the cache */
    size_t keepers;
    varve_size_class *classes; /* while there are keepers */
} varve_store;

/* The world's store, or NULL. Opening makes one, and is NULL after reporting. */
varve_store *varve_store_of(const varve_world *world);
varve_store *varve_store_open(varve_world *world);

/* Frees the store if nothing needs it any more. */
void varve_store_collect(varve_store *store);

/* Uninitialised, and NULL after reporting. */
void *varve_store_allocate(varve_store *store, size_t size, size_t align);
void varve_store_release(varve_store *store, void *memory);

/* Between these two, what snapshots give back is kept for the next, and the allocator is asked for somewhat
 * more than is needed, so that a ring of snapshots soon stops asking. They nest, and may outlast the world.
 */
bool varve_store_begin_keeping(varve_store *store);
void varve_store_end_keeping(varve_store *store);

void varve_store_release_type(varve_store *store, varve_type *type);

#endif
