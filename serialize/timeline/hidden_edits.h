/* Edits that no checksum shows: those to what a type with hooks keeps outside its declared fields. */
#ifndef VARVE_SERIALIZE_TIMELINE_HIDDEN_EDITS_H
#define VARVE_SERIALIZE_TIMELINE_HIDDEN_EDITS_H

#include <varve/changes.h>
#include <varve/snapshot.h>

/* Whether such a value has been written after a tick, and cannot be shown to equal the one in a snapshot of
 * the world. It reads only what the two do not share. */
bool varve_has_hidden_edits(varve_world *world, const varve_snapshot *state, varve_tick since);

#endif
