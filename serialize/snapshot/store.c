#include "serialize/snapshot/store.h"

#include "serialize/snapshot/snapshot.h"

static const char purpose[] = "a snapshot";

enum {
    LEAST_SLAB = 32 << 10,
    LARGEST_GROWTH = 1 << 30,
    LEAST_TURN = 128 /* stacks of layers take several turns to reach their steady size */
};

/* ---- Keeping ---- */

/* A slab with room for only one of the largest nodes loses it to the first small node that outlives the rest.
 */
static size_t room_for_largest(const varve_store *store) {
    return 4 * VARVE_MIN(store->largest_node, VARVE_DEFAULT_CHUNK_SIZE);
}

static bool grow_heap(varve_store *store, size_t size) {
    /* With no keeper, slabs stay of one size, so that they can go back one by one. */
    size_t step = store->large_bytes > 0 ? VARVE_HEAP_HUGE_GROWTH : LEAST_SLAB;
    if (store->keepers > 0) {
        step = VARVE_MAX(VARVE_MAX(step, room_for_largest(store)),
                         VARVE_MIN(store->heap.bytes / 8, LARGEST_GROWTH));
        /* The first frame of such a world takes half a huge page already. */
        if (store->heap.huge_pages && store->world &&
            store->world->storage.contents.bytes >= VARVE_HUGE_PAGE / 2) {
            step = VARVE_MAX(step, VARVE_HEAP_HUGE_GROWTH);
        }
    }
    store->warming_left = SIZE_MAX;
    return varve_heap_grow(&store->memory, &store->heap, VARVE_MAX(size, step), purpose);
}

static void *take_kept(varve_store *store, size_t bytes) {
    store->largest_node = VARVE_MAX(store->largest_node, bytes);
    void *block = varve_heap_take(&store->heap, bytes);
    return block || !grow_heap(store, bytes) ? block : varve_heap_take(&store->heap, bytes);
}

void varve_store_keep_ahead(varve_store *store, size_t turn) {
    if (store->warming_left == 0) {
        return;
    }
    const size_t spare = store->heap.spare_bytes;
    const size_t margin = VARVE_MAX((store->heap.bytes - spare) / 4, room_for_largest(store)) + LEAST_SLAB;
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

varve_node *varve_store_allocate(varve_store *store, size_t size) {
    const bool is_kept = store->keepers > 0 || store->large_bytes > 0;
    size = varve_align_up(size, VARVE_PLAIN_ALIGN);
    varve_node *node = is_kept ? take_kept(store, size)
                               : varve_allocate_aligned(&store->memory, size, VARVE_PLAIN_ALIGN, purpose);
    if (node) {
        const size_t bytes = is_kept ? varve_heap_cost_of(size) : size;
        *node = (varve_node){.units = (uint32_t)(bytes / VARVE_PLAIN_ALIGN), .is_kept = is_kept};
        store->used_bytes += bytes;
    }
    return node;
}

void varve_store_release(varve_store *store, varve_node *node) {
    store->used_bytes -= varve_node_bytes(node);
    if (node && node->is_kept) {
        varve_heap_give(&store->memory, &store->heap, node,
                        store->keepers > 0 ? SIZE_MAX : store->large_bytes);
    } else {
        varve_release_aligned(&store->memory, node, varve_node_bytes(node), VARVE_PLAIN_ALIGN);
    }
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
    world->storage.hashes.saved = NULL;
    store->world = NULL;
    store->memory.host = NULL;
    store->base = NULL;
    varve_store_weigh_world(store);
}

static void compact(varve_attachment *attachment, varve_world *world) {
    varve_store *store = (varve_store *)attachment;
    (void)world;
    store->memory.is_compacting = true;
    varve_store_weigh_world(store);
    varve_heap_trim(&store->memory, &store->heap);
    store->memory.is_compacting = false;
}

static varve_status validate(const varve_attachment *attachment, varve_world *world) {
    (void)world;
    return varve_store_validate((const varve_store *)attachment);
}

static const varve_attachment_kind kind = {.detach = detach, .compact = compact, .validate = validate};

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
