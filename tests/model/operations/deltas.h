/* Reaching a snapshot through a delta, in place of a restore. */
#ifndef VARVE_TESTS_MODEL_DELTAS_H
#define VARVE_TESTS_MODEL_DELTAS_H

#include "tests/model/model.h"

/** Writes a delta to the snapshot, from nothing or from a snapshot of this world, for it to apply. Now and
 * then the two go into a recording, and the world seeks in that. */
void restore_through_a_delta(replica *r, const varve_snapshot *snapshot, uint32_t flags);

/** Seeks the snapshot in a recording. The world keeps a snapshot of the result. */
void restore_through_a_recording(replica *r, const varve_snapshot *snapshot, uint32_t flags);

#endif
