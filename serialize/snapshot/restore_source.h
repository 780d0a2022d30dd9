/* A restore that the world's scene directs, so that its hooks stay paired. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_RESTORE_SOURCE_H
#define VARVE_SERIALIZE_SNAPSHOT_RESTORE_SOURCE_H

#include <varve/snapshot.h>

/* Restores with the scene's hooks whatever the flags, and ends the structural call, which has begun. Sets
 * *is_exact, which may be NULL, to whether all of the snapshot came back: VARVE_ERR_PARTIAL does not tell. */
varve_status varve_restore_with_hooks(varve_world *world, const varve_snapshot *snapshot, uint32_t flags,
                                      bool *is_exact);

#endif
