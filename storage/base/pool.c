#include "storage/base/pool.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE_POOL = 1 << 20
};

/* A batch counts as large at half the size, since its page faults would cost more than a huge page. */
static bool is_large(const varve_pool *pool, size_t wanted) {
    return wanted > LARGE_POOL / 2 / pool->block_size ||
           pool->block_count + wanted > LARGE_POOL / pool->block_size + 1;
}

static bool add_slab(varve_memory *memory, varve_pool *pool, size_t wanted, const char *purpose) {
    varve_slab slab = {.size = VARVE_MAX(pool->block_count / 4, 1) * pool->block_size,
                       .align = VARVE_CACHE_LINE};
    /* A batch does not count for the first slab, so a pool that shrinks has a small one to keep. */
    const bool takes_large = is_large(pool, pool->block_count > 0 ? wanted : 1);
    if (takes_large) {
        slab.size = varve_align_up(pool->block_size, VARVE_HUGE_PAGE);
        slab.align = varve_slab_align(memory, pool->huge_pages);
    }
    const size_t count = slab.size / pool->block_size;
    if (!VARVE_RESERVE(memory, &pool->slabs, pool->slabs.count + 1, purpose) ||
        !VARVE_RESERVE(memory, &pool->spare, pool->block_count + count, purpose)) {
        return false;
    }
    slab.start = takes_large ? varve_allocate_slab(memory, slab.size, pool->huge_pages, purpose)
                             : varve_allocate_aligned(memory, slab.size, slab.align, purpose);
    if (!slab.start) {
        return false;
    }
    VARVE_APPEND(&pool->slabs, slab);
    pool->block_count += count;
    for (size_t i = count; i-- > 0;) {
        varve_pool_give(pool, slab.start + i * pool->block_size);
    }
    return true;
}

static void *take_spare(varve_pool *pool) {
    assert(pool->spare.count > 0);
    char *block = pool->spare.items[--pool->spare.count];
    VARVE_UNPOISON(block, pool->block_size);
    return block;
}

void *varve_pool_take(varve_memory *memory, varve_pool *pool, size_t wanted, const char *purpose) {
    assert(wanted > 0 && pool->block_size % VARVE_CACHE_LINE == 0);
    return pool->spare.count > 0 || add_slab(memory, pool, wanted, purpose) ? take_spare(pool) : NULL;
}

void varve_pool_give(varve_pool *pool, void *block) {
    assert(block && pool->spare.count < pool->block_count);
    VARVE_POISON(block, pool->block_size);
    VARVE_APPEND(&pool->spare, block);
}

void varve_pool_discard(varve_memory *memory, varve_pool *pool) {
    varve_pool_end_compaction(memory, pool, 0);
}

static int compare_slabs(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t)((const varve_slab *)left)->start;
    const uintptr_t b = (uintptr_t)((const varve_slab *)right)->start;
    return (a > b) - (a < b);
}

/* The slabs that are kept come first, sorted by address. */
static bool is_kept(const varve_pool *pool, size_t kept, const void *block) {
    size_t low = 0;
    for (size_t high = kept; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if ((uintptr_t)pool->slabs.items[middle].start <= (uintptr_t)block) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 &&
           (uintptr_t)block - (uintptr_t)pool->slabs.items[low - 1].start < pool->slabs.items[low - 1].size;
}

static int compare_slab_sizes(const void *left, const void *right) {
    const size_t a = ((const varve_slab *)left)->size;
    const size_t b = ((const varve_slab *)right)->size;
    return a != b ? (a > b) - (a < b) : compare_slabs(left, right);
}

size_t varve_pool_begin_compaction(varve_pool *pool) {
    const size_t used = pool->block_count - pool->spare.count;
    if (used == 0) {
        return 0;
    }
    /* Small slabs first, so that a world that has shrunk does not keep a huge page. */
    qsort(pool->slabs.items, pool->slabs.count, sizeof *pool->slabs.items, compare_slab_sizes);
    size_t kept = 0;
    for (pool->block_count = 0; pool->block_count < used; kept++) {
        pool->block_count += pool->slabs.items[kept].size / pool->block_size;
    }
    qsort(pool->slabs.items, kept, sizeof *pool->slabs.items, compare_slabs);

    size_t spare_count = 0;
    for (size_t i = 0; i < pool->spare.count; i++) {
        if (is_kept(pool, kept, pool->spare.items[i])) {
            pool->spare.items[spare_count++] = pool->spare.items[i];
        }
    }
    pool->spare.count = spare_count;
    return kept;
}

void *varve_pool_relocate(varve_pool *pool, size_t kept, void *block) {
    return is_kept(pool, kept, block) ? block : memcpy(take_spare(pool), block, pool->block_size);
}

void varve_pool_end_compaction(varve_memory *memory, varve_pool *pool, size_t kept) {
    assert(kept <= pool->slabs.count);
    while (pool->slabs.count > kept) {
        const varve_slab *slab = &pool->slabs.items[--pool->slabs.count];
        VARVE_UNPOISON(slab->start, slab->size);
        varve_release_aligned(memory, slab->start, slab->size, slab->align);
    }
    if (kept == 0) {
        pool->block_count = 0;
        VARVE_DISCARD(memory, &pool->spare);
        VARVE_DISCARD(memory, &pool->slabs);
    }
}

static int compare_blocks_downward(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t) * (char *const *)left, b = (uintptr_t) * (char *const *)right;
    return (a < b) - (a > b);
}

void varve_pool_trim(varve_memory *memory, varve_pool *pool) {
    if (pool->spare.count == 0) {
        return;
    }
    varve_slab *slabs = pool->slabs.items;
    char **spare = pool->spare.items;
    qsort(slabs, pool->slabs.count, sizeof *slabs, compare_slabs);
    qsort(spare, pool->spare.count, sizeof *spare, compare_blocks_downward);
    size_t kept = pool->slabs.count, spare_count = 0;
    for (size_t i = pool->slabs.count, at = 0; i-- > 0;) {
        const size_t before = spare_count, count = slabs[i].size / pool->block_size;
        while (at < pool->spare.count && (uintptr_t)spare[at] >= (uintptr_t)slabs[i].start) {
            spare[spare_count++] = spare[at++];
        }
        if (spare_count - before == count) {
            spare_count = before;
            pool->block_count -= count;
            kept--;
            VARVE_EXCHANGE(varve_slab, slabs[i], slabs[kept]);
        }
    }
    pool->spare.count = spare_count;
    varve_pool_end_compaction(memory, pool, kept);
    VARVE_SHRINK(memory, &pool->spare, pool->block_count);
    VARVE_SHRINK(memory, &pool->slabs, kept);
}
