#include "storage/hash_totals.h"

#include "storage/storage.h"

static bool is_clean(const varve_dirty *dirty, varve_dirty_reader reader, const varve_range_log *ranges) {
    return varve_range_log_count(ranges) == 0 &&
           varve_dirty_set_next(&dirty->chunks, reader, 0) == VARVE_NO_NUMBER &&
           varve_dirty_set_next(&dirty->pages, reader, 0) == VARVE_NO_NUMBER &&
           varve_dirty_set_next(&dirty->sparse, reader, 0) == VARVE_NO_NUMBER &&
           varve_dirty_set_next(&dirty->resources, reader, 0) == VARVE_NO_NUMBER;
}

void varve_hashes_share(const varve_storage *storage) {
    const varve_hash_totals *totals = &storage->hashes;
    const varve_dirty *dirty = &storage->dirty;
    if (totals->saved && is_clean(dirty, VARVE_FOR_CHECKSUM, &dirty->checksum_ranges) &&
        is_clean(dirty, VARVE_FOR_SNAPSHOT, &dirty->snapshot_ranges)) {
        varve_saved_sums_store(totals->saved, varve_hashes_sum(totals, false),
                               varve_hashes_sum(totals, true));
    }
}
