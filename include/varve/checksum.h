/* Checksums of a whole world, at a cost that follows what changed. */
#ifndef VARVE_CHECKSUM_H
#define VARVE_CHECKSUM_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** The flags of varve_checksum. */
enum {
    VARVE_CHECKSUM_PRESENT = 1 << 20, /**< leave out the handles to come */
};

/** Hashes all that a restore brings back, bit for bit. It ignores padding where fields are declared, ticks,
 * chunk size, registration order, unused types, pointer width, and the values of VARVE_UNHASHED types.
 * Never 0, but for a foreign flag or a call from where structural calls are refused. It needs no memory, but
 * is slower without. Iterators go on, and mutable pointers must be asked for again. */
VARVE_API uint64_t varve_checksum(varve_world *world, uint32_t flags);

/** The part of the checksum that is one component's: its resource, and its values with their handles, table
 * by table in row order. A write changes that component's alone; a row that moves changes those of all in it.
 */
VARVE_API uint64_t varve_component_checksum(varve_world *world, varve_component component);

VARVE_END_DECLARATIONS

#endif
