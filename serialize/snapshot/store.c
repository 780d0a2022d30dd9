#include "serialize/snapshot/store.h"

#include "serialize/snapshot/snapshot.h"

static const char purpose[] = "a snapshot";

enum {
    LEAST_SLAB = 32 << 10,
    LARGEST_GROWTH = 1 << 30,
    LEAST_TURN = 128 /* stacks of layers take several turns to reach their steady size */
};

/* ---- Recycling ---- */

typedef struct varve_recycled {
    struct varve_recycled *next;
} varve_recycled;

/* Costs go up by 16 bytes to the first of these, and then by 64 to the second. */
enum {
    FINELY_RECYCLED = 256,
    LARGEST_RECYCLED = 2048
};

static size_t class_of(size_t cost) {
    return cost <= FINELY_RECYCLED ? cost / 16 : FINELY_RECYCLED / 16 + (cost - FINELY_RECYCLED) / 64;
}

static size_t cost_of_class(size_t index) {
    return index <= FINELY_RECYCLED / 16 ? index * 16 : FINELY_RECYCLED + (index - FINELY_RECYCLED / 16) * 64;
}

_Static_assert(FINELY_RECYCLED / 16 + (LARGEST_RECYCLED - FINELY_RECYCLED) / 64 < VARVE_RECYCLED_CLASSES,
               "each cost has a list");

/* Small nodes that keep their places leave fewer large gaps, which a heap can afford if it has many of those.
 */
static bool recycles(const varve_store *store) {
    return store->keepers > 0 && store->heap.bytes / 64 > store->largest_node;
}

static void *reuse(varve_store *store, size_t cost, size_t size) {
    varve_recycled **list = &store->recycled[class_of(cost)], *piece = *list;
    if (piece) {
        varve_prefetch_bytes(*list = piece->next, cost);
        store->recycled_bytes -= cost;
        VARVE_UNPOISON(piece, size);
    }
    return piece;
}

static void recycle(varve_store *store, varve_node *node, size_t cost) {
    varve_recycled **list = &store->recycled[class_of(cost)], *piece = (varve_recycled *)node;
    VARVE_POISON(piece + 1, cost - VARVE_HEAP_HEADER - sizeof *piece);
    piece->next = *list;
    *list = piece;
    store->recycled_bytes += cost;
}

static void empty_list(varve_store *store, size_t index) {
    for (varve_recycled *piece; (piece = store->recycled[index]);) {
        varve_prefetch(store->recycled[index] = piece->next);
        store->recycled_bytes -= cost_of_class(index);
        varve_heap_give(&store->memory, &store->heap, piece, SIZE_MAX);
    }
}

static void stop_recycling(varve_store *store) {
    for (size_t i = 0; store->recycled_bytes > 0 && i < VARVE_RECYCLED_CLASSES; i++) {
        empty_list(store, i);
    }
}

static void trim(varve_store *store) {
    stop_recycling(store);
    varve_heap_trim(&store->memory, &store->heap);
}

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
    if (!block && store->recycled_bytes > 0) {
        stop_recycling(store);
        block = varve_heap_take(&store->heap, bytes);
    }
    return block || !grow_heap(store, bytes) ? block : varve_heap_take(&store->heap, bytes);
}

void varve_store_keep_ahead(varve_store *store, size_t turn) {
    /* So that a size which is no longer asked for does not keep the heap in pieces. */
    empty_list(store, store->next_emptied++ % VARVE_RECYCLED_CLASSES);
    if (store->warming_left == 0) {
        return;
    }
    const size_t spare = store->heap.spare_bytes;
    const size_t margin =
        VARVE_MAX((store->heap.bytes - varve_store_spare_bytes(store)) / 4, room_for_largest(store)) +
        LEAST_SLAB;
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
        trim(store);
        varve_store_collect(store);
    }
}

/* ---- Allocation ---- */

static varve_node *allocate_kept(varve_store *store, size_t size, size_t *cost) {
    *cost = varve_heap_cost_of(size);
    if (*cost > LARGEST_RECYCLED || !recycles(store)) {
        return take_kept(store, size);
    }
    *cost = *cost > FINELY_RECYCLED ? varve_align_up(*cost, 64) : *cost;
    varve_node *node = reuse(store, *cost, size);
    return node ? node : take_kept(store, *cost - VARVE_HEAP_HEADER);
}

varve_node *varve_store_allocate(varve_store *store, size_t size) {
    const bool is_kept = store->keepers > 0 || store->large_bytes > 0;
    size_t cost = size = varve_align_up(size, VARVE_PLAIN_ALIGN);
    varve_node *node = is_kept ? allocate_kept(store, size, &cost)
                               : varve_allocate_aligned(&store->memory, size, VARVE_PLAIN_ALIGN, purpose);
    if (node) {
        *node = (varve_node){.units = (uint32_t)(cost / VARVE_PLAIN_ALIGN), .is_kept = is_kept};
        store->used_bytes += cost;
    }
    return node;
}

static bool is_recycled(const varve_store *store, size_t cost) {
    return recycles(store) && (cost <= FINELY_RECYCLED || (cost <= LARGEST_RECYCLED && cost % 64 == 0)) &&
           store->recycled_bytes < store->heap.bytes / 4;
}

void varve_store_release(varve_store *store, varve_node *node) {
    const size_t cost = varve_node_bytes(node);
    store->used_bytes -= cost;
    if (!node || !node->is_kept) {
        varve_release_aligned(&store->memory, node, cost, VARVE_PLAIN_ALIGN);
    } else if (is_recycled(store, cost)) {
        recycle(store, node, cost);
    } else {
        varve_heap_give(&store->memory, &store->heap, node,
                        store->keepers > 0 ? SIZE_MAX : store->large_bytes);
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
    trim(store);
    varve_release(&store->memory, store, 1, sizeof *store);
}

void varve_store_weigh_world(varve_store *store) {
    const size_t bytes = store->world ? store->world->storage.contents.bytes : 0;
    const size_t large_bytes = bytes >= VARVE_STREAMING_BYTES ? bytes : 0;
    if (store->keepers == 0 && large_bytes < store->large_bytes &&
        large_bytes < store->heap.spare_bytes / 2) {
        trim(store);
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
    trim(store);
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
        store->heap.huge_pages = world->storage.chunk_pools[0].huge_pages;
        store->used_bytes = memory.bytes;
        varve_world_attach(world, &store->attachment, &kind);
    }
    return store;
}
