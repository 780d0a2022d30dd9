/* A pool of fixed-size blocks, aligned to a cache line and cut from slabs.
 *
 * A small pool grows by a quarter at a time. A large one takes 2 MiB slabs and asks for huge pages,
 * which avoids most page faults and TLB misses. The free list is a separate array, so a block's memory is not
 * touched until it is used. Slabs go back to the allocator only when the pool is compacted or trimmed. */
#ifndef VARVE_STORAGE_BASE_POOL_H
#define VARVE_STORAGE_BASE_POOL_H

#include "storage/base/memory.h"

typedef struct varve_slab {
    char *start;
    size_t size;
    size_t align;
} varve_slab;

typedef struct varve_pool {
    size_t block_size; /* a multiple of the cache line */
    size_t block_count;
    bool huge_pages;
    VARVE_VECTOR(char *) spare; /* the free list; has room for every block */
    VARVE_VECTOR(varve_slab) slabs;
} varve_pool;

/* `wanted` is how many blocks the caller is about to take, this one included. NULL after reporting. */
void *varve_pool_take(varve_memory *memory, varve_pool *pool, size_t wanted, const char *purpose);
void varve_pool_give(varve_pool *pool, void *block);
void varve_pool_discard(varve_memory *memory, varve_pool *pool);

static inline size_t varve_pool_spare_bytes(const varve_pool *pool) {
    return pool->spare.count * pool->block_size;
}

/* Frees the slabs that have no block in use. Unlike compaction, it moves nothing. */
void varve_pool_trim(varve_memory *memory, varve_pool *pool);

/* Compaction has three steps, and nothing else may use the pool until they are done. `begin` picks the slabs
 * to keep and returns how many. `relocate` must be called on every block in use, and copies the block if its
 * slab is not kept. `end` frees the other slabs. */
size_t varve_pool_begin_compaction(varve_pool *pool);
void *varve_pool_relocate(varve_pool *pool, size_t kept, void *block);
void varve_pool_end_compaction(varve_memory *memory, varve_pool *pool, size_t kept);

#endif
