/* Checksums of a whole world, at a cost that follows what changed. */
#ifndef VARVE_CHECKSUM_H
#define VARVE_CHECKSUM_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

enum {
    VARVE_CHECKSUM_PRESENT = 1 << 20, /**< leave out the handles to come */
};

/** Hashes all that a restore brings back, bit for bit. Never 0, but for a call that is refused. */
VARVE_API uint64_t varve_checksum(varve_world *world, uint32_t flags);

VARVE_END_DECLARATIONS

#endif
