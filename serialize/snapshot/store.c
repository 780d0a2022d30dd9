#include "serialize/snapshot/store.h"

static const char purpose[] = "a snapshot";

enum {
    LEAST_SLAB = 32 << 10,
    LARGEST_GROWTH = 1 << 30,
    LEAST_TURN = 128 /* a chain of patches may grow for 64 takes before it is first made whole */
};

/* Lies just before what is handed out. */
typedef struct header {
    uint64_t bytes;
    uint32_t offset; /* from the start of the block */
    uint32_t is_kept;
} header;

/* ---- Keeping ---- */

static bool grow_heap(varve_store *store, size_t size) {
    /* With no keeper, slabs stay of one size, so that they can go back one by one. */
    const size_t step = VARVE_MAX(store->keepers > 0 ? VARVE_MIN(store->heap.bytes / 8, LARGEST_GROWTH) : 0,
                                  store->large_bytes > 0 ? VARVE_HEAP_HUGE_GROWTH : LEAST_SLAB);
    store->warming_left = SIZE_MAX;
    return varve_heap_grow(&store->memory, &store->heap, VARVE_MAX(size, step), purpose);
}

static char *take_kept(varve_store *store, size_t bytes) {
    char *block = varve_heap_take(&store->heap, bytes);
    return block || !grow_heap(store, bytes) ? block : varve_heap_take(&store->heap, bytes);
}

void varve_store_keep_ahead(varve_store *store, size_t turn) {
    if (store->warming_left == 0) {
        return;
    }
    const size_t spare = store->heap.spare_bytes;
    const size_t margin = (store->heap.bytes - spare) / 4 + LEAST_SLAB;
    if (spare < margin) {
        varve_host *host = store->memory.host;
        store->memory.host = NULL;
        grow_heap(store, VARVE_MIN(margin - spare, LARGEST_GROWTH));
        store->memory.host = host;
    }
    store->warming_left = VARVE_MIN(store->warming_left - 1, VARVE_MAX(turn, LEAST_TURN));
}

void varve_store_begin_keeping(varve_store *store) {
    store->keepers++;
}

void varve_store_end_keeping(varve_store *store) {
    if (--store->keepers == 0) {
        varve_heap_trim(&store->memory, &store->heap);
        varve_store_collect(store);
    }
}

/* ---- Allocation ---- */

void *varve_store_allocate(varve_store *store, size_t size, size_t align) {
    /* An unusual alignment is met inside the block, so that the heap need not know of it. */
    const size_t bytes = VARVE_MAX(align, sizeof(header)) + size;
    const bool is_kept = store->keepers > 0 || store->large_bytes > 0;
    char *block = is_kept ? take_kept(store, bytes)
                          : varve_allocate_aligned(&store->memory, bytes, VARVE_PLAIN_ALIGN, purpose);
    if (!block) {
        return NULL;
    }
    const size_t offset = sizeof(header) + ((size_t)(0 - (uintptr_t)(block + sizeof(header))) & (align - 1));
    ((header *)(void *)(block + offset))[-1] = (header){bytes, (uint32_t)offset, is_kept};
    store->used_bytes += bytes;
    return block + offset;
}

size_t varve_store_bytes_of(const void *memory) {
    return memory ? (size_t)((const header *)memory)[-1].bytes : 0;
}

void varve_store_release(varve_store *store, void *memory) {
    if (!memory) {
        return;
    }
    const header old = ((const header *)memory)[-1];
    char *block = (char *)memory - old.offset;
    store->used_bytes -= (size_t)old.bytes;
    if (old.is_kept) {
        varve_heap_give(&store->memory, &store->heap, block,
                        store->keepers > 0 ? SIZE_MAX : store->large_bytes);
    } else {
        varve_release_aligned(&store->memory, block, (size_t)old.bytes, VARVE_PLAIN_ALIGN);
    }
}

void varve_store_release_type(varve_store *store, varve_type *type) {
    varve_type_release(store->world ? &store->world->storage.memory : &store->memory, type);
}

/* ---- Its life ---- */

void varve_store_collect(varve_store *store) {
    if (store->snapshot_count > 0 || store->keepers > 0 || store->holders > 0) {
        return;
    }
    if (store->world) {
        varve_world_remove_attachment(store->world, &store->attachment);
    }
    varve_heap_trim(&store->memory, &store->heap);
    varve_release(&store->memory, store, 1, sizeof *store);
}

void varve_store_weigh_world(varve_store *store) {
    const size_t bytes = store->world ? store->world->storage.contents.bytes : 0;
    const size_t large_bytes = bytes >= VARVE_STREAMING_BYTES ? bytes : 0;
    if (store->keepers == 0 && large_bytes < store->large_bytes &&
        large_bytes < store->heap.spare_bytes / 2) {
        varve_heap_trim(&store->memory, &store->heap);
    }
    store->large_bytes = large_bytes;
}

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_store *store = (varve_store *)attachment;
    (void)world;
    store->world = NULL;
    store->memory.host = NULL;
    store->base = NULL;
    varve_store_weigh_world(store);
}

static void compact(varve_attachment *attachment, varve_world *world) {
    varve_store *store = (varve_store *)attachment;
    (void)world;
    varve_store_weigh_world(store);
    varve_heap_trim(&store->memory, &store->heap);
}

static const varve_attachment_kind kind = {detach, compact};

varve_store *varve_store_of(const varve_world *world) {
    return (varve_store *)varve_world_attachment(world, &kind);
}

varve_store *varve_store_open(varve_world *world) {
    varve_store *store = varve_store_of(world);
    varve_memory memory = {.allocator = world->storage.memory.allocator, .host = varve_world_host(world)};
    if (!store && (store = varve_allocate(&memory, 1, sizeof *store, purpose))) {
        store->world = world;
        store->memory = memory;
        store->heap.huge_pages = world->storage.chunk_pool.huge_pages;
        store->used_bytes = memory.bytes;
        varve_world_attach(world, &store->attachment, &kind);
    }
    return store;
}
