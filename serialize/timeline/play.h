/* What the rest of the library may know of play mode. */
#ifndef VARVE_SERIALIZE_TIMELINE_PLAY_H
#define VARVE_SERIALIZE_TIMELINE_PLAY_H

#include <varve/snapshot.h>

/* The snapshot that stopping will restore, or NULL if the world is not in play. */
const varve_snapshot *varve_play_edited(const varve_world *world);

#endif
