/* Deltas: what two snapshots do not share, as portable bytes. Part of net.h, and of the target varve::net.
 *
 * A delta is exact. The receiver gets the same handles, values, hierarchy, row order and id allocator state,
 * and so the same checksum, whatever its platform, chunk size or order of registration. */
#ifndef VARVE_DELTA_H
#define VARVE_DELTA_H

#include <varve/detail/net_linkage.h>
#include <varve/file.h>
#include <varve/snapshot.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_DELTA_VERSION 1u /**< of the format that this library writes; it reads all up to this one */

/** Options for writing a delta. */
typedef struct varve_delta_desc {
    /** zstd's level, from 1 to 22; 0 is 1, and a negative level turns compression off. */
    int compression VARVE_DETAIL_OPTIONAL;
    /** Describe the types that the delta names, for a receiver that has no game code: see `add_types`. */
    bool describe_types VARVE_DETAIL_OPTIONAL;
    /** For new bytes and temporaries; zero is the default. */
    varve_allocator allocator VARVE_DETAIL_OPTIONAL;
} varve_delta_desc;

/** Options for applying a delta. */
typedef struct varve_delta_apply_desc {
    uint32_t flags VARVE_DETAIL_OPTIONAL; /**< varve_snapshot_restore's */
    /** The most bytes that the delta may unpack to, edit and add to the world, together. 0 is the sum of 128
     * MiB, 64 times the delta's size and the world's own. Past it the call fails with VARVE_ERR_LIMIT. */
    uint64_t max_bytes VARVE_DETAIL_OPTIONAL;
    /** Register the types that the world lacks, from the descriptions that `describe_types` wrote. */
    bool add_types VARVE_DETAIL_OPTIONAL;
} varve_delta_apply_desc;

/** What a delta's header says. */
typedef struct varve_delta_info {
    uint64_t before; /**< the checksum of the world that it applies to; 0 if it applies to any */
    uint64_t after;  /**< the checksum of the snapshot that it leads to */
} varve_delta_info;

/** Writes the delta from one snapshot to another into `bytes`, replacing what was there. Either may be the
 * older, and they may be of different worlds. With a NULL `before`, the delta applies to any world.
 * `desc` and `error` may be NULL. VARVE_ERR_MISMATCH if the two lay one type out differently. Any thread. */
VARVE_NET_API varve_status varve_delta_write(const varve_snapshot *before, const varve_snapshot *after,
                                             varve_bytes *bytes, const varve_delta_desc *desc,
                                             varve_error *error);

/** Takes a world that equals the delta's `before` to its `after`, as varve_snapshot_restore would with
 * these flags. VARVE_RESTORE_RETIRE changes the id allocator's state, so the checksum may no longer be
 * the one that the next delta needs. VARVE_ERR_MISMATCH for a world in another state or with other types,
 * and VARVE_ERR_FORMAT for damaged bytes. The world keeps a snapshot of the result, so that the next
 * delta costs only what changed: varve_world_compact frees it. Structural. */
VARVE_NET_API varve_status varve_delta_apply(varve_world *world, const void *data, size_t size,
                                             uint32_t flags);

/** Applies a delta as varve_delta_apply does, with a limit of your own, or to a world that lacks its types.
 * Structural. */
VARVE_NET_API varve_status varve_delta_apply_with(varve_world *world, const void *data, size_t size,
                                                  const varve_delta_apply_desc *desc);

/** Checks that bytes are an undamaged delta, and reads its header, to tell which state it needs without
 * trying it. `error` may be NULL. Any thread. */
VARVE_NET_API varve_status varve_delta_peek(const void *data, size_t size, varve_delta_info *info,
                                            varve_error *error);

VARVE_END_DECLARATIONS

#endif
