/* A snapshot as the source of a restore that another layer directs. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_RESTORE_SOURCE_H
#define VARVE_SERIALIZE_SNAPSHOT_RESTORE_SOURCE_H

#include <varve/snapshot.h>

/* Has the world's scene direct a restore, so that its hooks stay paired. The caller has begun the structural
 * call and checked its arguments, and this ends it. */
varve_status varve_restore_with_hooks(varve_world *world, const varve_snapshot *snapshot, uint32_t flags);

#endif
