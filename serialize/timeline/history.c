/* A history is a ring whose entries are frames. It has the store keep its memory, so that the newest frame is
 * made of what the oldest gave back. */
#include "serialize/timeline/history.h"

#include "serialize/snapshot/checksum.h"
#include "serialize/timeline/ring.h"

struct varve_history {
    varve_ring ring;
    uint32_t snapshot_flags;
    bool checksums;
};

static const varve_ring *ring_of(const varve_history *history) {
    return history ? &history->ring : NULL;
}

varve_history *varve_history_create(varve_world *world, const varve_history_desc *desc) {
    const varve_history_desc given = desc ? *desc : (varve_history_desc){0};
    varve_history *history = NULL;
    if (varve_world_begin(world, "create a history") != VARVE_OK ||
        varve_world_check_flags(world, given.snapshot_flags, VARVE_SNAPSHOT_FULL | VARVE_SNAPSHOT_VERIFY,
                                "a history's snapshots") != VARVE_OK ||
        !(history = varve_ring_create(world, sizeof *history))) {
        return NULL;
    }
    history->ring.min_count = 1;
    history->ring.max_count =
        given.max_frames || given.max_bytes ? given.max_frames : VARVE_DEFAULT_HISTORY_FRAMES;
    history->ring.max_bytes = given.max_bytes;
    history->ring.is_weighed = given.max_bytes > 0;
    history->snapshot_flags = given.snapshot_flags;
    history->checksums = given.checksums;
    varve_store_begin_keeping(history->ring.store);
    return history;
}

void varve_history_destroy(varve_history *history) {
    if (history && varve_ring_may_drop(&history->ring, "destroy a history")) {
        varve_store *store = history->ring.store;
        varve_ring_destroy(&history->ring, sizeof *history);
        varve_store_end_keeping(store);
    }
}

varve_status varve_history_record(varve_history *history, uint64_t frame) {
    varve_status status = varve_ring_begin(ring_of(history), "record a frame");
    if (status != VARVE_OK) {
        return status;
    }
    varve_ring *ring = &history->ring;
    status = varve_ring_push(ring, varve_ring_rank(ring, frame), frame, NULL, history->snapshot_flags);
    if (status != VARVE_OK) {
        return status;
    }
    if (history->checksums) {
        varve_ring_at(ring, ring->count - 1)->checksum = varve_checksum_as_saved(ring->store->world, 0);
    }
    varve_store_keep_ahead(ring->store, ring->count);
    varve_ring_trim(ring);
    return VARVE_OK;
}

varve_status varve_history_jump_to(varve_history *history, uint64_t frame, const varve_snapshot *snapshot) {
    assert(history && !varve_history_has(history, frame));
    varve_ring *ring = &history->ring;
    const bool is_next = ring->count > 0 && varve_ring_at(ring, ring->count - 1)->number + 1 == frame;
    const varve_status status = varve_ring_push_saved(ring, is_next ? ring->count : 0, frame, snapshot);
    if (status != VARVE_OK) {
        return status;
    }
    if (history->checksums) {
        varve_ring_at(ring, ring->count - 1)->checksum = varve_snapshot_checksum(snapshot, 0);
    }
    varve_ring_trim(ring);
    return VARVE_OK;
}

/* NULL after saying why the frame is not there. */
static const varve_ring_entry *require_frame(const varve_history *history, uint64_t frame) {
    const varve_ring_entry *entry = varve_ring_find(ring_of(history), frame);
    if (entry || !history) {
        return entry;
    }
    varve_host *host = history->ring.store->memory.host;
    const varve_ring *ring = &history->ring;
    if (ring->count == 0) {
        varve_report(host, VARVE_ERR_MISSING, "frame %" PRIu64 " is not in the history, which is empty",
                     frame);
    } else {
        const uint64_t oldest = varve_ring_at(ring, 0)->number,
                       newest = varve_ring_at(ring, ring->count - 1)->number;
        varve_report(host, VARVE_ERR_MISSING,
                     "frame %" PRIu64 " %s: the history holds frames %" PRIu64 " to %" PRIu64, frame,
                     frame < oldest   ? "has left the ring"
                     : frame > newest ? "is not recorded yet"
                                      : "was skipped",
                     oldest, newest);
    }
    return NULL;
}

varve_status varve_history_restore(varve_history *history, uint64_t frame, uint32_t flags) {
    const varve_status status = varve_ring_begin(ring_of(history), "restore a frame");
    if (status != VARVE_OK) {
        return status;
    }
    const varve_ring_entry *entry = require_frame(history, frame);
    return entry ? varve_snapshot_restore(history->ring.store->world, entry->snapshot, flags)
                 : VARVE_ERR_MISSING;
}

varve_status varve_history_drop_before(varve_history *history, uint64_t frame) {
    const varve_status status = varve_ring_begin(ring_of(history), "drop frames");
    for (size_t left = status == VARVE_OK ? varve_ring_rank(&history->ring, frame) : 0; left > 0; left--) {
        varve_ring_drop_oldest(&history->ring);
    }
    return status;
}

varve_status varve_history_clear(varve_history *history) {
    const varve_status status = varve_ring_begin(ring_of(history), "clear a history");
    if (status == VARVE_OK) {
        varve_ring_truncate(&history->ring, 0);
    }
    return status;
}

/* ---- Reading ---- */

bool varve_history_has(const varve_history *history, uint64_t frame) {
    return varve_ring_find(ring_of(history), frame) != NULL;
}

const varve_snapshot *varve_history_snapshot(const varve_history *history, uint64_t frame) {
    const varve_ring_entry *entry = require_frame(history, frame);
    return entry ? entry->snapshot : NULL;
}

uint64_t varve_history_checksum(const varve_history *history, uint64_t frame) {
    if (history && !history->checksums) {
        varve_report(history->ring.store->memory.host, VARVE_ERR_ARGUMENT,
                     "this history keeps no checksums: set `checksums` in its desc");
        return 0;
    }
    const varve_ring_entry *entry = require_frame(history, frame);
    return entry ? entry->checksum : 0;
}

size_t varve_history_frames(const varve_history *history, uint64_t *out, size_t capacity) {
    const size_t count = history ? history->ring.count : 0;
    for (size_t i = 0; out && i < capacity && i < count; i++) {
        out[i] = varve_ring_at(&history->ring, i)->number;
    }
    return count;
}

varve_history_stats varve_history_measure(const varve_history *history) {
    if (!history) {
        return (varve_history_stats){0};
    }
    varve_ring *ring = (varve_ring *)&history->ring;
    varve_ring_weigh(ring);
    return (varve_history_stats){.frame_count = ring->count,
                                 .oldest = ring->count ? varve_ring_at(ring, 0)->number : 0,
                                 .newest = ring->count ? varve_ring_at(ring, ring->count - 1)->number : 0,
                                 .bytes = varve_ring_bytes(ring),
                                 .spare_bytes = varve_store_spare_bytes(ring->store)};
}
