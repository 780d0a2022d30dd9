/* A walk through the chunks that are dirty for a reader, in order of number, which prefetches.
 *
 * In a game most chunks are small tables, and the cache is cold when a frame ends. What describes a chunk and
 * its layers is then a chain of misses that takes longer than the work on its rows. So the walk asks for each
 * link of that chain for a batch of chunks at once. A chunk that becomes dirty during the walk may be passed
 * over, and one that becomes clean may still be visited. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_CHUNK_WALK_H
#define VARVE_SERIALIZE_SNAPSHOT_CHUNK_WALK_H

#include "serialize/snapshot/snapshot.h"

typedef struct varve_chunk_walk {
    const varve_storage *storage;
    varve_dirty_reader reader;
    const varve_snapshot *base; /* may be NULL */
    bool reads_stacks;          /* the caller may set this, to have the layers fetched all the way down */

    uint32_t from; /* the number at which the next batch begins */
    uint32_t count;
    uint32_t at;
    /* The batch, and after it number 0, which is no chunk's. */
    struct varve_walked_chunk {
        uint32_t number;
        const varve_layer *layer; /* the base's; may be NULL */
    } chunks[VARVE_MISS_BATCH + 1];
} varve_chunk_walk;

typedef struct varve_walked_chunk varve_walked_chunk;

static inline void varve_walk_chunks(varve_chunk_walk *walk, const varve_storage *storage,
                                     varve_dirty_reader reader, const varve_snapshot *base) {
    walk->storage = storage;
    walk->reader = reader;
    walk->base = base;
    walk->reads_stacks = false;
    walk->from = walk->count = walk->at = 0;
}

/* False after the last. */
bool varve_chunk_walk_fetch(varve_chunk_walk *walk);

/* NULL after the last. The element after the one returned says what to prefetch. */
static inline const varve_walked_chunk *varve_chunk_walk_next(varve_chunk_walk *walk) {
    return walk->at < walk->count || varve_chunk_walk_fetch(walk) ? &walk->chunks[walk->at++] : NULL;
}

/* Chunk 0, which has no block, if the number is not in use. */
static inline const varve_chunk *varve_chunk_numbered(const varve_storage *storage, uint32_t number) {
    return &storage->head.chunks[number < storage->directory.count ? number : 0];
}

/* Asks for the start of a piece of a column, which mostly ends before the hardware would pick it up. */
VARVE_ALWAYS_INLINE void varve_prefetch_column(const char *values) {
    varve_prefetch_node(values);
    varve_prefetch_node((const void *)((uintptr_t)values + 3 * (size_t)VARVE_CACHE_LINE));
}

/* Does that for the first few runs of these pages of a column. `saved` may be NULL: if not, its rows come
 * too. */
void varve_prefetch_pages(const varve_chunk *chunk, uint32_t column, uint64_t pages,
                          const varve_layer *saved);

/* Asks for the handles and values of the first few of these rows. */
void varve_prefetch_rows(const varve_chunk *chunk, const varve_row_set *rows);

#endif
