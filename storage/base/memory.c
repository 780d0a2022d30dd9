#define _DEFAULT_SOURCE /* NOLINT: for madvise */

#include "storage/base/memory.h"

#include <assert.h>
#include <string.h>

#if defined(__linux__)
#include <sys/mman.h>
#endif

void varve_memory_collect(const varve_memory *memory) {
    if (varve_is_default_allocator(&memory->allocator)) {
        varve_default_allocator_collect();
    }
}

void *varve_allocate_aligned(varve_memory *memory, size_t size, size_t align, const char *purpose) {
    assert(size > 0 && varve_is_power_of_two(align));
    void *block =
        size <= SIZE_MAX / 2 ? memory->allocator.allocate(size, align, memory->allocator.user) : NULL;
    if (!block) {
        varve_report(memory->host, VARVE_ERR_MEMORY, "out of memory: could not allocate %zu bytes for %s",
                     size, purpose);
        return NULL;
    }
    memory->bytes += size;
    return block;
}

void varve_release_aligned(varve_memory *memory, void *block, size_t size, size_t align) {
    if (block) {
        memory->bytes -= size;
        const varve_allocator allocator = memory->allocator; /* a copy: the block may hold `memory` itself */
        if (memory->is_compacting && varve_is_default_allocator(&allocator)) {
            varve_default_allocator_purge(block, size);
        }
        allocator.release(block, size, align, allocator.user);
    }
}

/* On overflow it returns SIZE_MAX, which varve_allocate_aligned refuses. */
static size_t array_size(size_t count, size_t size) {
    if (count == 0 || size == 0) {
        return 1;
    }
    return count > 1 && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

void *varve_allocate(varve_memory *memory, size_t count, size_t size, const char *purpose) {
    const size_t bytes = array_size(count, size);
    void *block = varve_allocate_aligned(memory, bytes, VARVE_PLAIN_ALIGN, purpose);
    return block ? memset(block, 0, bytes) : NULL;
}

void varve_release(varve_memory *memory, void *block, size_t count, size_t size) {
    if (block) {
        varve_release_aligned(memory, block, array_size(count, size), VARVE_PLAIN_ALIGN);
    }
}

size_t varve_slab_align(const varve_memory *memory, bool huge_pages) {
    /* A slab that is to stay off huge pages is mapped too, since the heap would put it on them. */
    const bool is_mapped =
        varve_is_default_allocator(&memory->allocator) && varve_default_allocator_maps_slabs();
    return (huge_pages && VARVE_HAS_HUGE_PAGES) || is_mapped ? VARVE_HUGE_PAGE : VARVE_CACHE_LINE;
}

void *varve_allocate_slab(varve_memory *memory, size_t size, bool huge_pages, const char *purpose) {
    void *block = varve_allocate_aligned(memory, size, varve_slab_align(memory, huge_pages), purpose);
#if defined(MADV_HUGEPAGE)
    if (block && huge_pages) {
        assert(size % VARVE_HUGE_PAGE == 0);
        (void)madvise(block, size, MADV_HUGEPAGE); /* only advice, so a refusal is no error */
    }
#endif
    return block;
}

bool varve_grow(varve_memory *memory, void *items, size_t *capacity, size_t total, size_t size,
                const char *purpose) {
    const size_t grown = VARVE_MAX(total, *capacity * 2);
    void *block = varve_allocate_aligned(memory, array_size(grown, size), VARVE_PLAIN_ALIGN, purpose);
    if (!block) {
        return false;
    }
    void *old;
    memcpy(&old, items, sizeof old);
    if (old) {
        memcpy(block, old, *capacity * size);
        varve_release(memory, old, *capacity, size);
    }
    memcpy(items, &block, sizeof block);
    *capacity = grown;
    return true;
}

void varve_shrink(varve_memory *memory, void *items, size_t *capacity, size_t kept, size_t size) {
    if (kept >= *capacity / 2) {
        return;
    }
    varve_memory quiet = varve_memory_quiet(memory);
    void *old, *block = kept > 0 ? varve_allocate_aligned(&quiet, kept * size, VARVE_PLAIN_ALIGN, "") : NULL;
    if (kept > 0 && !block) {
        return;
    }
    memory->bytes = quiet.bytes;
    memcpy(&old, items, sizeof old);
    if (block) {
        memcpy(block, old, kept * size);
    }
    varve_release(memory, old, *capacity, size);
    memcpy(items, &block, sizeof block);
    *capacity = kept;
}
