/* What the rest of the library may know of play mode. */
#ifndef VARVE_SERIALIZE_TIMELINE_PLAY_H
#define VARVE_SERIALIZE_TIMELINE_PLAY_H

#include <varve/snapshot.h>

/* The snapshot that stopping will restore, or NULL if the world is not in play. */
const varve_snapshot *varve_play_edited(const varve_world *world);

/* VARVE_ERR_MISSING unless the world is in play. `action` completes "cannot ...". */
varve_status varve_play_check(varve_world *world, const char *action);

/* Begins a structural call that needs play mode, and is refused during a step or a scene event. */
varve_status varve_play_begin_call(varve_world *world, const char *action);

#endif
