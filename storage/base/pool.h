/* Blocks of one size, aligned to a cache line and carved from slabs.
 *
 * A small pool grows by a quarter at a time. A large one takes aligned 2 MiB slabs and asks for huge pages,
 * which spares most page faults and TLB misses. Free blocks are listed outside themselves, so memory is not
 * touched until it is used. Slabs go back to the allocator only when the pool is compacted. */
#ifndef VARVE_STORAGE_BASE_POOL_H
#define VARVE_STORAGE_BASE_POOL_H

#include "storage/base/memory.h"

typedef struct varve_slab {
    char *base;
    size_t size;
    size_t align;
} varve_slab;

typedef struct varve_pool {
    size_t block_size; /* a multiple of the cache line */
    size_t block_count;
    bool huge_pages;
    VARVE_VECTOR(char *) spare; /* has room for every block */
    VARVE_VECTOR(varve_slab) slabs;
} varve_pool;

/* `wanted` is how many blocks the caller is about to take, this one included. NULL after reporting. */
void *varve_pool_take(varve_memory *memory, varve_pool *pool, size_t wanted, const char *purpose);
void varve_pool_give(varve_pool *pool, void *block);
void varve_pool_discard(varve_memory *memory, varve_pool *pool);

static inline size_t varve_pool_spare_bytes(const varve_pool *pool) {
    return pool->spare.count * pool->block_size;
}

/* To compact: begin, which picks the slabs to keep and returns their number; pass every block in use through
 * relocate, which copies it if its slab is to go; and end. Nothing else may use the pool meanwhile. */
size_t varve_pool_begin_compaction(varve_pool *pool);
void *varve_pool_relocate(varve_pool *pool, size_t kept, void *block);
void varve_pool_end_compaction(varve_memory *memory, varve_pool *pool, size_t kept);

#endif
