#define _DEFAULT_SOURCE /* NOLINT: for madvise and posix_memalign */

#include "storage/base/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#if defined(VARVE_USE_MIMALLOC)
#include <mimalloc.h>
#elif defined(_WIN32) || defined(__GLIBC__)
#include <malloc.h>
#endif
#if defined(__linux__)
#include <sys/mman.h>
#endif

/* mimalloc's shared heap, not a heap per world: in 2.0 a heap cannot follow its world to another thread. */
static void *default_allocate(size_t size, size_t align, void *user) {
    (void)user;
#if defined(VARVE_USE_MIMALLOC)
    return mi_malloc_aligned(size, align);
#elif defined(_WIN32)
    return _aligned_malloc(size, align);
#else
    void *block = NULL;
    return posix_memalign(&block, VARVE_MAX(align, sizeof(void *)), size) == 0 ? block : NULL;
#endif
}

static void default_release(void *block, size_t size, size_t align, void *user) {
    (void)size, (void)align, (void)user;
#if defined(VARVE_USE_MIMALLOC)
    mi_free(block);
#elif defined(_WIN32)
    _aligned_free(block);
#else
    free(block);
#endif
}

varve_allocator varve_default_allocator(void) {
    return (varve_allocator){.allocate = default_allocate, .release = default_release};
}

void varve_memory_collect(const varve_memory *memory) {
    if (memory->allocator.release == default_release) {
#if defined(VARVE_USE_MIMALLOC)
        mi_collect(true);
#elif defined(__GLIBC__)
        malloc_trim(0);
#endif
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
        memory->bytes -= size; /* first: the block may hold `memory` itself */
        memory->allocator.release(block, size, align, memory->allocator.user);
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

void *varve_allocate_huge(varve_memory *memory, size_t size, const char *purpose) {
    assert(size % VARVE_HUGE_PAGE == 0);
    void *block = varve_allocate_aligned(memory, size, VARVE_HUGE_PAGE, purpose);
#if defined(MADV_HUGEPAGE)
    if (block) {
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
