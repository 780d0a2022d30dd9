/* The checksum's running totals. The storage has them so that a table can take its part away when it ends,
 * and so that snapshots and checksums can help each other without either being linked for the other. */
#ifndef VARVE_STORAGE_HASH_TOTALS_H
#define VARVE_STORAGE_HASH_TOTALS_H

#include "storage/base/platform.h"

typedef struct varve_storage varve_storage;

/* A snapshot's sums, without and with the handles to come. Threads that store them all store the same. */
typedef struct varve_saved_sums {
    uint64_t present;
    uint64_t all;
    varve_atomic are_known;
} varve_saved_sums;

typedef struct varve_hash_totals {
    uint64_t tables;
    uint64_t links;
    uint64_t future;
    uint64_t resources;
    uint64_t sparse;
    varve_saved_sums *saved; /* of the snapshot that the world was last the same as, or NULL */
} varve_hash_totals;

static inline uint64_t varve_hashes_sum(const varve_hash_totals *totals, bool with_future) {
    return totals->tables + totals->links + totals->resources + totals->sparse +
           (with_future ? totals->future : 0);
}

static inline void varve_saved_sums_store(varve_saved_sums *sums, uint64_t present, uint64_t all) {
    varve_atomic_store_wide(&sums->present, present);
    varve_atomic_store_wide(&sums->all, all);
    varve_atomic_store(&sums->are_known, 1);
}

/* Gives that snapshot the totals, if nothing is dirty for either. */
void varve_hashes_share(const varve_storage *storage);

#endif
