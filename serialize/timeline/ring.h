/* A ring of entries, oldest first and in rising order of their numbers: the frames of a history, or the
 * states of an undo stack, where two neighbours may be the same state. It holds its world's store open, so it
 * may outlast the world.
 *
 * Each entry is charged for what it keeps alive and the entry before it does not, and the oldest for all of
 * its own. So what neighbours share counts once, whatever other snapshots there are. */
#ifndef VARVE_SERIALIZE_TIMELINE_RING_H
#define VARVE_SERIALIZE_TIMELINE_RING_H

#include "serialize/snapshot/snapshot.h"

typedef struct varve_ring_entry {
    uint64_t number;
    union {
        uint64_t checksum; /* in a history */
        uint64_t frame;    /* of play, in an undo stack */
    };
    varve_snapshot *snapshot;
    varve_node *label; /* may be NULL */
    size_t bytes;
    size_t charged; /* for assembled values, when the ring last looked */
} varve_ring_entry;

static inline const char *varve_entry_label(const varve_ring_entry *entry) {
    return varve_node_data(entry->label);
}

typedef struct varve_ring {
    varve_store *store;
    size_t min_count; /* which the limits do not reach below */
    size_t max_count; /* 0, here and for bytes, is no limit */
    size_t max_bytes;
    varve_ring_entry *entries;
    size_t capacity; /* 0 or a power of two */
    size_t first;
    size_t count;
    size_t bytes;        /* but for assembled values, which readers may add at any time */
    size_t charged;      /* the sum of its entries' */
    uint32_t assemblies; /* the store's counts, as of that sum */
    uint32_t bequests;
    bool is_weighed; /* or else its bytes, and those of its entries, are 0 */
} varve_ring;

/* Makes a zeroed struct of this size whose first member is an empty ring; NULL after reporting. */
void *varve_ring_create(varve_world *world, size_t size);
void varve_ring_destroy(varve_ring *ring, size_t size);

/* Drops every entry and frees their list. The ring can be used again. */
void varve_ring_discard(varve_ring *ring);

/* As varve_world_begin. The ring may be NULL, and its world may have gone. */
varve_status varve_ring_begin(const varve_ring *ring, const char *action);

/* Whether entries may be dropped now, which is always so once the world has gone. False after reporting. */
bool varve_ring_may_drop(const varve_ring *ring, const char *action);

static inline varve_ring_entry *varve_ring_at(const varve_ring *ring, size_t index) {
    return &ring->entries[(ring->first + index) & (ring->capacity - 1)];
}

/* How many entries have a lower number. */
size_t varve_ring_rank(const varve_ring *ring, uint64_t number);

/* The entry with this number, or NULL. The ring may be NULL. */
varve_ring_entry *varve_ring_find(const varve_ring *ring, uint64_t number);

/* Puts a snapshot of the world in place of all but the first `kept` entries. The label is copied. */
varve_status varve_ring_push(varve_ring *ring, size_t kept, uint64_t number, const char *label,
                             uint32_t flags);

/* Like varve_ring_push, but first puts `before`, whose snapshot is retained and whose label is left out. If
 * it fails, the ring has neither entry. `before` may be one of the entries that are dropped. */
varve_status varve_ring_push_pair(varve_ring *ring, size_t kept, varve_ring_entry before, uint64_t number,
                                  const char *label);

/* Puts a snapshot that the world has already, with no label, in place of all but the first `kept` entries. It
 * is retained. */
varve_status varve_ring_push_saved(varve_ring *ring, size_t kept, uint64_t number,
                                   const varve_snapshot *snapshot);

/* Gives the newest entry another of the world's snapshots, which is retained. */
void varve_ring_replace_newest(varve_ring *ring, const varve_snapshot *snapshot);

/* What a weighed ring keeps alive, assembled values included. */
size_t varve_ring_bytes(varve_ring *ring);

/* Drops the oldest entries until the limits are met. */
void varve_ring_trim(varve_ring *ring);

void varve_ring_drop_oldest(varve_ring *ring);
void varve_ring_truncate(varve_ring *ring, size_t kept);

/* Has the ring count its bytes from now on. Until then it spares itself the work. */
void varve_ring_weigh(varve_ring *ring);

#endif
