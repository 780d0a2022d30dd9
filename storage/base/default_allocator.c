#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT: for dladdr, madvise and posix_memalign */
#endif

#include "storage/base/default_allocator.h"

#include "storage/base/memory.h"

#include <stdlib.h>

#if defined(VARVE_USE_MIMALLOC)
#include <mimalloc.h>
#elif defined(_WIN32) || defined(__GLIBC__)
#include <malloc.h>
#endif
#if defined(__linux__) || (defined(VARVE_USE_MIMALLOC) && !defined(_WIN32))
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

/* ---- The underlying heap ---- */

/* mimalloc's shared heap, not a heap per world: in 2.0 a heap cannot follow its world to another thread. */
static void *heap_allocate(size_t size, size_t align) {
#if defined(VARVE_USE_MIMALLOC)
    return mi_malloc_aligned(size, align);
#elif defined(_WIN32)
    return _aligned_malloc(size, align);
#else
    void *block = NULL;
    return posix_memalign(&block, VARVE_MAX(align, sizeof(void *)), size) == 0 ? block : NULL;
#endif
}

static void heap_release(void *block) {
#if defined(VARVE_USE_MIMALLOC)
    mi_free(block);
#elif defined(_WIN32)
    _aligned_free(block);
#else
    free(block);
#endif
}

void varve_default_allocator_collect(void) {
#if defined(VARVE_USE_MIMALLOC)
    mi_collect(true);
#elif defined(__GLIBC__)
    malloc_trim(0);
#endif
}

#if defined(VARVE_USE_MIMALLOC) && !defined(_WIN32)

/* Each thread that has used mimalloc calls it once more as it ends, which may be after the host has unloaded
 * varve. So mimalloc is marked to stay loaded. varve itself can still go. */
__attribute__((constructor)) static void keep_mimalloc_loaded(void) {
    Dl_info library;
    if (dladdr((void *)(uintptr_t)mi_free, &library)) {
        (void)dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
}

#endif

/* ---- Wide alignments ----
 * mimalloc 2.0.9 misaligns small blocks that ask for 256 or more, through posix_memalign too. So a small
 * block that asks for more than a cache line lies inside a larger one, whose address is just before it. */

enum {
    LARGEST_PADDED = 4096
};

static bool is_padded(size_t size, size_t align) {
    return align > VARVE_CACHE_LINE && size <= LARGEST_PADDED;
}

static void *allocate_padded(size_t size, size_t align) {
    char *whole = heap_allocate(size + align, sizeof whole);
    if (!whole) {
        return NULL;
    }
    const size_t before = align - (uintptr_t)whole % align;
    assert(before >= sizeof whole);
    memcpy(whole + before - sizeof whole, &whole, sizeof whole);
    VARVE_POISON(whole, before);
    VARVE_POISON(whole + before + size, align - before);
    return whole + before;
}

static void release_padded(char *block) {
    char *whole;
    VARVE_UNPOISON(block - sizeof whole, sizeof whole);
    memcpy(&whole, block - sizeof whole, sizeof whole);
    heap_release(whole);
}

/* ---- Slabs ---- */

#if defined(__linux__)

#if !defined(VARVE_USE_MIMALLOC)
extern int mi_version(void) __attribute__((weak)); /* null unless the host has brought mimalloc */
#endif

/* 0 if the process has none. */
static int mimalloc_version(void) {
#if defined(VARVE_USE_MIMALLOC)
    return mi_version();
#else
    return mi_version ? mi_version() : 0;
#endif
}

/* The heap is preferred, because it reuses a freed slab, and a new mapping's pages must be faulted in again.
 * But of mimalloc, only 2.0.7 to 2.1.7, and their twins 1.8.0 to 1.8.7, serve slabs well:
 * - Earlier ones refuse the alignment.
 * - Later ones put everything on huge pages, even against no_huge_pages. The padding that aligns a slab is
 *   then resident too, which doubles a world.
 * - 3 also ignores no_huge_pages, but touches an aligned block before it can be advised. That leaves
 *   the block on small pages. */
bool varve_default_allocator_maps_slabs(void) {
    const int version = mimalloc_version();
    const bool serves_well = (version >= 180 && version <= 187) || (version >= 207 && version <= 217);
    return version != 0 && !serves_well;
}

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* Maps more than is needed, and unmaps both ends. */
static void *map_slab(size_t size) {
    size = varve_align_up(size, page_size());
    char *whole =
        mmap(NULL, size + VARVE_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (whole == MAP_FAILED) {
        return NULL;
    }
    const size_t before = (0 - (uintptr_t)whole) % VARVE_HUGE_PAGE;
    if (before > 0) {
        munmap(whole, before);
    }
    munmap(whole + before + size, VARVE_HUGE_PAGE - before);
    return whole + before;
}

static void *allocate_slab(size_t size) {
    return varve_default_allocator_maps_slabs() ? map_slab(size) : heap_allocate(size, VARVE_HUGE_PAGE);
}

static void release_slab(void *slab, size_t size) {
    if (varve_default_allocator_maps_slabs()) {
        munmap(slab, size);
    } else {
        heap_release(slab);
    }
}

/* A block that another thread allocated waits in that thread's part of mimalloc, where mi_collect does not
 * reach. Where mimalloc has only replaced malloc, malloc_trim reaches none of it. */
void varve_default_allocator_purge(void *block, size_t size) {
    if (mimalloc_version() != 0) {
        const size_t page = page_size(), before = (0 - (uintptr_t)block) % page;
        if (size >= before + page) {
            (void)madvise((char *)block + before, (size - before) / page * page, MADV_DONTNEED);
        }
    }
}

#else

bool varve_default_allocator_maps_slabs(void) {
    return false;
}

static void *allocate_slab(size_t size) {
    return heap_allocate(size, VARVE_HUGE_PAGE);
}

static void release_slab(void *slab, size_t size) {
    (void)size;
    heap_release(slab);
}

void varve_default_allocator_purge(void *block, size_t size) {
    (void)block, (void)size;
}

#endif

/* ---- The allocator ---- */

static void *allocate(size_t size, size_t align, void *user) {
    (void)user;
    assert(size <= SIZE_MAX / 2 && align <= VARVE_HUGE_PAGE);
    if (align == VARVE_HUGE_PAGE) {
        return allocate_slab(size);
    }
    return is_padded(size, align) ? allocate_padded(size, align) : heap_allocate(size, align);
}

static void release(void *block, size_t size, size_t align, void *user) {
    (void)user;
    if (align == VARVE_HUGE_PAGE) {
        release_slab(block, size);
    } else if (is_padded(size, align)) {
        release_padded(block);
    } else {
        heap_release(block);
    }
}

varve_allocator varve_default_allocator(void) {
    return (varve_allocator){.allocate = allocate, .release = release};
}

bool varve_is_default_allocator(const varve_allocator *allocator) {
    return allocator->release == release;
}
