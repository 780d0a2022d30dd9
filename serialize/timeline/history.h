/* What play mode may do to its history, beyond the public calls. */
#ifndef VARVE_SERIALIZE_TIMELINE_HISTORY_H
#define VARVE_SERIALIZE_TIMELINE_HISTORY_H

#include <varve/history.h>

/* Records one of the world's snapshots, which is retained, as a frame that the history lacks. The other
 * frames are dropped unless the newest is just before it, so that the history gets no gap. */
varve_status varve_history_jump_to(varve_history *history, uint64_t frame, const varve_snapshot *snapshot);

#endif
