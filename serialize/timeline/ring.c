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

void varve_ring_discard(varve_ring *ring) {
    varve_ring_truncate(ring, 0);
    varve_release(&ring->store->memory, ring->entries, ring->capacity, sizeof *ring->entries);
    ring->entries = NULL;
    ring->capacity = 0;
}

void varve_ring_destroy(varve_ring *ring, size_t size) {
    varve_store *store = ring->store;
    varve_ring_discard(ring);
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

varve_ring_entry *varve_ring_find(const varve_ring *ring, uint64_t number) {
    if (!ring) {
        return NULL;
    }
    const size_t rank = varve_ring_rank(ring, number);
    return rank < ring->count && varve_ring_at(ring, rank)->number == number ? varve_ring_at(ring, rank)
                                                                             : NULL;
}

/* ---- Dropping ---- */

static size_t bytes_beyond(const varve_ring *ring, const varve_ring_entry *entry,
                           const varve_ring_entry *other) {
    return ring->is_weighed
               ? varve_node_bytes(entry->label) +
                     varve_nodes_bytes_beyond(&entry->snapshot->node, other ? &other->snapshot->node : NULL)
               : 0;
}

void varve_ring_weigh(varve_ring *ring) {
    if (ring->is_weighed) {
        return;
    }
    ring->is_weighed = true;
    for (size_t i = 0; i < ring->count; i++) {
        varve_ring_entry *entry = varve_ring_at(ring, i);
        ring->bytes += entry->bytes = bytes_beyond(ring, entry, i > 0 ? varve_ring_at(ring, i - 1) : NULL);
    }
}

static void update_charge(varve_ring *ring, varve_ring_entry *entry) {
    ring->charged -= entry->charged;
    ring->charged += entry->charged = varve_charged_bytes(&entry->snapshot->charges);
}

size_t varve_ring_bytes(varve_ring *ring) {
    const uint32_t assemblies = varve_atomic_load(&ring->store->assemblies);
    if (ring->assemblies != assemblies || ring->bequests != ring->store->bequests) {
        ring->assemblies = assemblies;
        ring->bequests = ring->store->bequests;
        for (size_t i = 0; i < ring->count; i++) {
            update_charge(ring, varve_ring_at(ring, i));
        }
    }
    return ring->bytes + ring->charged;
}

/* The entry has left the ring. Its charges mostly pass to `neighbour`, which may be NULL. If that takes them
 * all, no other entry needs a look. */
static void release_entry(varve_ring *ring, varve_ring_entry entry, varve_ring_entry *neighbour) {
    varve_store *store = ring->store;
    const bool was_current = ring->bequests == store->bequests;
    const size_t charged = ring->charged;
    ring->charged -= entry.charged;
    varve_store_release(store, entry.label);
    varve_snapshot_destroy(entry.snapshot);
    if (neighbour) {
        update_charge(ring, neighbour);
    }
    if (was_current && ring->charged == charged) {
        ring->bequests = store->bequests;
    }
}

void varve_ring_truncate(varve_ring *ring, size_t kept) {
    while (ring->count > kept) {
        const varve_ring_entry newest = *varve_ring_at(ring, --ring->count);
        ring->bytes -= newest.bytes;
        release_entry(ring, newest, ring->count > 0 ? varve_ring_at(ring, ring->count - 1) : NULL);
    }
}

void varve_ring_drop_oldest(varve_ring *ring) {
    const varve_ring_entry oldest = *varve_ring_at(ring, 0);
    ring->first++;
    varve_ring_entry *next = --ring->count > 0 ? varve_ring_at(ring, 0) : NULL;
    const size_t freed = bytes_beyond(ring, &oldest, next);
    if (next) {
        next->bytes += oldest.bytes - freed;
    }
    ring->bytes -= freed;
    release_entry(ring, oldest, next);
}

void varve_ring_trim(varve_ring *ring) {
    while (ring->count > ring->min_count && ((ring->max_count && ring->count > ring->max_count) ||
                                             (ring->max_bytes && varve_ring_bytes(ring) > ring->max_bytes))) {
        varve_ring_drop_oldest(ring);
    }
}

/* ---- Adding ---- */

static bool grow(varve_ring *ring) {
    const size_t capacity = VARVE_MAX(ring->capacity * 2, 16);
    varve_ring_entry *entries = varve_allocate(&ring->store->memory, capacity, sizeof *entries, purpose);
    if (!entries) {
        return false;
    }
    for (size_t i = 0; i < ring->count; i++) {
        entries[i] = *varve_ring_at(ring, i);
    }
    varve_release(&ring->store->memory, ring->entries, ring->capacity, sizeof *entries);
    ring->entries = entries;
    ring->capacity = capacity;
    ring->first = 0;
    return true;
}

static void put(varve_ring *ring, size_t kept, varve_ring_entry entry) {
    assert(kept <= ring->count && kept < ring->capacity);
    varve_ring_truncate(ring, kept);
    entry.bytes = bytes_beyond(ring, &entry, kept > 0 ? varve_ring_at(ring, kept - 1) : NULL);
    entry.charged = 0;
    update_charge(ring, &entry);
    *varve_ring_at(ring, ring->count++) = entry;
    ring->bytes += entry.bytes;
}

/* Gives an entry a copy of the label, which may be NULL, and a snapshot of the world. */
static varve_status fill_entry(varve_store *store, varve_ring_entry *entry, const char *label,
                               uint32_t flags) {
    if (label) {
        const size_t size = strlen(label) + 1;
        if (!(entry->label = varve_node_create(store, 0, size))) {
            return VARVE_ERR_MEMORY;
        }
        memcpy(varve_node_data(entry->label), label, size);
    }
    if (!(entry->snapshot = varve_snapshot_take(store->world, flags))) {
        varve_store_release(store, entry->label);
        return varve_last_error(store->world)->status;
    }
    return VARVE_OK;
}

varve_status varve_ring_push(varve_ring *ring, size_t kept, uint64_t number, const char *label,
                             uint32_t flags) {
    if (kept == ring->capacity && !grow(ring)) {
        return VARVE_ERR_MEMORY;
    }
    varve_ring_entry entry = {.number = number};
    const varve_status status = fill_entry(ring->store, &entry, label, flags);
    if (status == VARVE_OK) {
        put(ring, kept, entry);
    }
    return status;
}

varve_status varve_ring_push_pair(varve_ring *ring, size_t kept, varve_ring_entry before, uint64_t number,
                                  const char *label) {
    assert(before.snapshot->store == ring->store && before.number < number);
    if (kept + 2 > ring->capacity && !grow(ring)) {
        return VARVE_ERR_MEMORY;
    }
    varve_ring_entry after = {.number = number};
    const varve_status status = fill_entry(ring->store, &after, label, 0);
    if (status == VARVE_OK) {
        before.snapshot = varve_snapshot_retain(before.snapshot);
        before.label = NULL;
        put(ring, kept, before);
        put(ring, kept + 1, after);
    }
    return status;
}

varve_status varve_ring_push_saved(varve_ring *ring, size_t kept, uint64_t number,
                                   const varve_snapshot *snapshot) {
    assert(snapshot->store == ring->store);
    if (kept == ring->capacity && !grow(ring)) {
        return VARVE_ERR_MEMORY;
    }
    put(ring, kept, (varve_ring_entry){.number = number, .snapshot = varve_snapshot_retain(snapshot)});
    return VARVE_OK;
}

void varve_ring_replace_newest(varve_ring *ring, const varve_snapshot *snapshot) {
    assert(snapshot->store == ring->store && ring->count > 0);
    varve_ring_entry *newest = varve_ring_at(ring, ring->count - 1), entry = *newest;
    entry.snapshot = varve_snapshot_retain(snapshot);
    newest->label = NULL; /* it goes to the new entry */
    put(ring, ring->count - 1, entry);
}
