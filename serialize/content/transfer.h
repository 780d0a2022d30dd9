/* A transfer is the context of one public call that captures, reads or writes content: its limits, progress
 * callback and memory. It holds the call's error until varve_transfer_end, which adds the file's name and
 * passes it on. */
#ifndef VARVE_SERIALIZE_CONTENT_TRANSFER_H
#define VARVE_SERIALIZE_CONTENT_TRANSFER_H

#include "storage/base/memory.h"

#include <varve/content.h>

/* It points into itself, so it must not move. */
typedef struct varve_transfer {
    varve_host host;     /* report failures here */
    varve_memory memory; /* for temporaries, freed before the call ends */
    varve_limits limits; /* with the defaults filled in */
    varve_progress progress;
    varve_world *world; /* may be NULL */
} varve_transfer;

/* If `world` is not NULL, the transfer uses its allocator, and it refuses structural calls while the progress
 * callback runs. */
void varve_transfer_begin(varve_transfer *transfer, varve_world *world, varve_limits limits,
                          varve_progress progress);

/* For a call with no world. An allocator with only one of its functions is VARVE_ERR_ARGUMENT. */
varve_status varve_transfer_use_allocator(varve_transfer *transfer, varve_allocator allocator);

/* Returns `status`. A failure goes to the world, or to `error`, as "cannot <verb> '<path>': <cause>". The
 * path and `error` may be NULL. */
varve_status varve_transfer_end(varve_transfer *transfer, varve_status status, const char *verb,
                                const char *path, varve_error *error);

/* Call it about once a megabyte, and with `done` at `total`. */
void varve_transfer_progress(const varve_transfer *transfer, const char *stage, uint64_t done,
                             uint64_t total);

/* VARVE_ERR_LIMIT past max_bytes, or past what this machine can address. */
varve_status varve_transfer_check_size(varve_transfer *transfer, uint64_t size);

/* These two return VARVE_ERR_LIMIT past max_entities, and past max_depth in the named component. `limits` has
 * its defaults filled in. */
varve_status varve_check_entity_count(const varve_limits *limits, varve_host *host, size_t count);
varve_status varve_check_depth(const varve_limits *limits, varve_host *host, const char *name,
                               uint32_t depth);

/* A file's remaining budget, in bytes of memory or steps of work: see varve_limits.max_expansion. */
typedef struct varve_allowance {
    uint64_t left;
    uint64_t file_size;
    uint32_t max_expansion;
} varve_allowance;

/* A size of 0 is for content that came from no file, and may claim anything. */
varve_allowance varve_allowance_for(const varve_limits *limits, uint64_t file_size);

/* Takes count * size from the allowance, or fails with VARVE_ERR_LIMIT "for <purpose>". */
varve_status varve_allowance_claim(varve_allowance *allowance, varve_host *host, uint64_t count,
                                   uint64_t size, const char *purpose);

/* Returns bytes that were claimed, for memory that is about to be freed. */
static inline void varve_allowance_refund(varve_allowance *allowance, uint64_t bytes) {
    allowance->left += bytes;
}

#endif
