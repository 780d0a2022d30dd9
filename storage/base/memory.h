/* Allocation. A varve_memory is an allocator plus a count of the bytes allocated through it. One thread at a
 * time may use it. A failed allocation is reported here, with its purpose, so callers only return the
 * failure.
 *
 * In the library's source a "block" is one contiguous allocation. */
#ifndef VARVE_STORAGE_BASE_MEMORY_H
#define VARVE_STORAGE_BASE_MEMORY_H

#include "storage/base/default_allocator.h"
#include "storage/base/host.h"

#include <varve/world.h>

#include <assert.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__)
#define VARVE_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define VARVE_ADDRESS_SANITIZER
#endif
#endif

/* Tells AddressSanitizer that memory on a free list is out of bounds. */
#ifdef VARVE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#define VARVE_POISON(memory, size) ASAN_POISON_MEMORY_REGION(memory, size)
#define VARVE_UNPOISON(memory, size) ASAN_UNPOISON_MEMORY_REGION(memory, size)
#else
#define VARVE_POISON(memory, size) ((void)(memory), (void)(size))
#define VARVE_UNPOISON(memory, size) ((void)(memory), (void)(size))
#endif

enum {
    VARVE_PLAIN_ALIGN = 16
}; /* enough for any of the library's own structs */

typedef struct varve_memory {
    varve_allocator allocator;
    varve_host *host; /* where failures are reported; may be NULL */
    size_t bytes;
    bool is_compacting; /* what is freed will not be wanted again soon, so its pages go to the system */
} varve_memory;

/* Returns a copy that does not report failures, for optional caches. Copy its `bytes` back afterwards. */
static inline varve_memory varve_memory_quiet(const varve_memory *memory) {
    return (varve_memory){.allocator = memory->allocator, .bytes = memory->bytes};
}

/* If the allocator is the default one, asks it to hand the pages that it has free back to the system. */
void varve_memory_collect(const varve_memory *memory);

/* NULL after reporting VARVE_ERR_MEMORY "for <purpose>". The size is not 0. */
void *varve_allocate_aligned(varve_memory *memory, size_t size, size_t align, const char *purpose);
void varve_release_aligned(varve_memory *memory, void *block, size_t size, size_t align); /* NULL is fine */

/* Allocates `count` zeroed items at VARVE_PLAIN_ALIGN. A count of 0 still allocates, so NULL always means
 * failure. */
void *varve_allocate(varve_memory *memory, size_t count, size_t size, const char *purpose);
void varve_release(varve_memory *memory, void *block, size_t count, size_t size);

static inline bool varve_is_all_zero(const void *block, size_t size) {
    assert(size > 0);
    const char *bytes = block;
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

enum {
    VARVE_HUGE_PAGE = 2 << 20
};

/* Whether the system can back an aligned slab with huge pages. Elsewhere the alignment only wastes memory: as
 * much again as the slab, on Windows and WebAssembly. */
#if defined(__linux__) || defined(__FreeBSD__)
#define VARVE_HAS_HUGE_PAGES true
#else
#define VARVE_HAS_HUGE_PAGES false
#endif

/* Allocates a slab: a block of about a huge page or more, which its owner cuts up. With `huge_pages`, the
 * size is a multiple of VARVE_HUGE_PAGE, and the system is advised to use them. Free it with
 * varve_release_aligned, at the alignment that varve_slab_align gives. */
void *varve_allocate_slab(varve_memory *memory, size_t size, bool huge_pages, const char *purpose);
size_t varve_slab_align(const varve_memory *memory, bool huge_pages);

/* A dynamic array. Zero is empty. Call VARVE_RESERVE, which may fail, and then VARVE_APPEND, which cannot. */
#define VARVE_VECTOR(type) \
    struct {               \
        type *items;       \
        size_t count;      \
        size_t capacity;   \
    }

/* Makes room for `total` items; false after reporting. */
#define VARVE_RESERVE(memory, vector, total, purpose) \
    ((total) <= (vector)->capacity ||                 \
     varve_grow(memory, &(vector)->items, &(vector)->capacity, total, VARVE_ITEM_SIZE(vector), purpose))

/* Appends an item, for which room has been reserved. */
#define VARVE_APPEND(vector, ...) \
    (assert((vector)->count < (vector)->capacity), (vector)->items[(vector)->count++] = (__VA_ARGS__))

#define VARVE_DISCARD(memory, vector)                                                     \
    (varve_release(memory, (vector)->items, (vector)->capacity, VARVE_ITEM_SIZE(vector)), \
     (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

#define VARVE_ITEM_SIZE(vector) sizeof *(vector)->items

/* Reallocates an array to hold `total` items, and at least twice as many as before. `items` is the address of
 * the array's pointer. New items are not zeroed. Free the array with varve_release. */
bool varve_grow(varve_memory *memory, void *items, size_t *capacity, size_t total, size_t size,
                const char *purpose);

/* Reallocates an array to hold only its first `kept` items, if that frees over half of it. Without memory for
 * that, it does nothing and reports nothing. */
void varve_shrink(varve_memory *memory, void *items, size_t *capacity, size_t kept, size_t size);

#define VARVE_SHRINK(memory, vector, kept) \
    varve_shrink(memory, &(vector)->items, &(vector)->capacity, kept, VARVE_ITEM_SIZE(vector))

/* Reserves for one item and appends it; false after reporting. */
#define VARVE_PUSH(memory, vector, purpose, ...) \
    (VARVE_RESERVE(memory, vector, (vector)->count + 1, purpose) && (VARVE_APPEND(vector, __VA_ARGS__), true))

#endif
