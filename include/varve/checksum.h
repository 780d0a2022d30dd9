/* Checksums of a whole world. They are incremental: only what is dirty since the last one is hashed again. */
#ifndef VARVE_CHECKSUM_H
#define VARVE_CHECKSUM_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** The flags of varve_checksum. */
enum {
    VARVE_CHECKSUM_PRESENT = 1 << 20, /**< leave out the id allocator's state (free slots' generations) */
};

/** Returns a hash of all the state that a restore brings back, bit for bit. It does not depend on ticks,
 * chunk size, registration order, unused types, pointer width, the padding of types that declare fields, or
 * the values of VARVE_UNHASHED types.
 *
 * Returns 0 only on failure: for an unknown flag, for external state that cannot be saved, or where
 * structural calls are refused. If memory runs out it still succeeds, but more slowly. Iterators stay valid.
 * Ask again for any mutable pointer that you hold, or later writes through it will be missed. */
VARVE_API uint64_t varve_checksum(varve_world *world, uint32_t flags);

/** Returns a hash of one component's state: its resource, and its values with their entities' handles, table
 * by table in row order. Use it to find which component differs when two checksums disagree. A write changes
 * only the written component's hash, and moving a row changes the hash of every component in the row. Returns
 * 0 only on failure: for an unknown component, or as varve_checksum does. */
VARVE_API uint64_t varve_component_checksum(varve_world *world, varve_component component);

VARVE_END_DECLARATIONS

#endif
