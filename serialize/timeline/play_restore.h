/* Restoring a snapshot so that the scene's hooks stay paired. */
#ifndef VARVE_SERIALIZE_TIMELINE_PLAY_RESTORE_H
#define VARVE_SERIALIZE_TIMELINE_PLAY_RESTORE_H

#include <varve/snapshot.h>

/* A whole structural call, already begun and checked, on a world whose scene is open. */
varve_status varve_restore_with_hooks(varve_world *world, const varve_snapshot *snapshot, uint32_t flags);

#endif
