/* Edits that no checksum shows: those to what a type keeps outside its declared fields. Only a type that has
 * hooks or is `partly_declared` is taken to keep anything there. */
#ifndef VARVE_SERIALIZE_TIMELINE_HIDDEN_EDITS_H
#define VARVE_SERIALIZE_TIMELINE_HIDDEN_EDITS_H

#include <varve/changes.h>
#include <varve/snapshot.h>

/* Whether such a value may differ from the one in a snapshot of the world. Plain data is compared byte by
 * byte. Any other value counts if it was written after a tick, unless its equal hook clears it. This reads
 * only what the world and the snapshot do not share. */
bool varve_has_hidden_edits(varve_world *world, const varve_snapshot *state, varve_tick since);

#endif
