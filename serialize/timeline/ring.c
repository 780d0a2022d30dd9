#include "serialize/timeline/ring.h"

#include <string.h>

static const char purpose[] = "a history or an undo stack";

void *varve_ring_create(varve_world *world, size_t size) {
    varve_store *store = varve_store_open(world);
    varve_ring *ring = store ? varve_allocate(&store->memory, 1, size, purpose) : NULL;
    if (ring) {
        ring->store = store;
        store->holders++;
    } else if (store) {
        varve_store_collect(store);
    }
    return ring;
}

void varve_ring_destroy(varve_ring *ring, size_t size) {
    varve_store *store = ring->store;
    varve_ring_truncate(ring, 0);
    varve_release(&store->memory, ring->layers, ring->capacity, sizeof *ring->layers);
    varve_release(&store->memory, ring, 1, size);
    store->holders--;
    varve_store_collect(store);
}

varve_status varve_ring_begin(const varve_ring *ring, const char *action) {
    return varve_world_begin(ring ? ring->store->world : NULL, action);
}

bool varve_ring_may_drop(const varve_ring *ring, const char *action) {
    return !ring->store->world || varve_ring_begin(ring, action) == VARVE_OK;
}

/* ---- Finding ---- */

size_t varve_ring_rank(const varve_ring *ring, uint64_t number) {
    size_t low = 0;
    for (size_t high = ring->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (varve_ring_at(ring, middle)->number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

varve_layer *varve_ring_find(const varve_ring *ring, uint64_t number) {
    if (!ring) {
        return NULL;
    }
    const size_t rank = varve_ring_rank(ring, number);
    return rank < ring->count && varve_ring_at(ring, rank)->number == number ? varve_ring_at(ring, rank)
                                                                             : NULL;
}

/* ---- Dropping ---- */

static size_t bytes_beyond(const varve_layer *layer, const varve_layer *other) {
    return varve_store_bytes_of(layer->label) +
           varve_snapshot_bytes_beyond(layer->snapshot, other ? other->snapshot : NULL);
}

static void release_layer(varve_store *store, varve_layer layer) {
    varve_store_release(store, layer.label);
    varve_snapshot_destroy(layer.snapshot);
}

void varve_ring_truncate(varve_ring *ring, size_t kept) {
    while (ring->count > kept) {
        const varve_layer newest = *varve_ring_at(ring, --ring->count);
        ring->bytes -= newest.bytes;
        release_layer(ring->store, newest);
    }
}

void varve_ring_drop_oldest(varve_ring *ring) {
    const varve_layer oldest = *varve_ring_at(ring, 0);
    ring->first++;
    varve_layer *next = --ring->count > 0 ? varve_ring_at(ring, 0) : NULL;
    const size_t freed = bytes_beyond(&oldest, next);
    if (next) {
        next->bytes += oldest.bytes - freed;
    }
    ring->bytes -= freed;
    release_layer(ring->store, oldest);
}

void varve_ring_trim(varve_ring *ring) {
    while (ring->count > ring->min_count && ((ring->max_count && ring->count > ring->max_count) ||
                                             (ring->max_bytes && ring->bytes > ring->max_bytes))) {
        varve_ring_drop_oldest(ring);
    }
}

/* ---- Adding ---- */

static bool grow(varve_ring *ring) {
    const size_t capacity = VARVE_MAX(ring->capacity * 2, 16);
    varve_layer *layers = varve_allocate(&ring->store->memory, capacity, sizeof *layers, purpose);
    if (!layers) {
        return false;
    }
    for (size_t i = 0; i < ring->count; i++) {
        layers[i] = *varve_ring_at(ring, i);
    }
    varve_release(&ring->store->memory, ring->layers, ring->capacity, sizeof *layers);
    ring->layers = layers;
    ring->capacity = capacity;
    ring->first = 0;
    return true;
}

varve_status varve_ring_push(varve_ring *ring, size_t kept, uint64_t number, const char *label,
                             uint32_t flags) {
    varve_store *store = ring->store;
    varve_layer layer = {.number = number};
    if (kept == ring->capacity && !grow(ring)) {
        return VARVE_ERR_MEMORY;
    }
    if (label) {
        const size_t size = strlen(label) + 1;
        if (!(layer.label = varve_store_allocate(store, size, 1))) {
            return VARVE_ERR_MEMORY;
        }
        memcpy(layer.label, label, size);
    }
    if (!(layer.snapshot = varve_snapshot_take(store->world, flags))) {
        varve_store_release(store, layer.label);
        return varve_last_error(store->world)->status;
    }
    varve_ring_truncate(ring, kept);
    layer.bytes = bytes_beyond(&layer, kept > 0 ? varve_ring_at(ring, kept - 1) : NULL);
    *varve_ring_at(ring, ring->count++) = layer;
    ring->bytes += layer.bytes;
    return VARVE_OK;
}
