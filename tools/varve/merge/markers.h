/* A level with conflict markers, as git and editors know them. */
#ifndef VARVE_COMMAND_MERGE_MARKERS_H
#define VARVE_COMMAND_MERGE_MARKERS_H

#include "tools/varve/text.h"

/* Takes the two resolutions as the library wrote them, and puts markers around each entity, resource and type
 * in which they differ. Keeping one side of every marker gives that resolution, byte for byte. */
void add_with_markers(text *out, const char *ours, const char *theirs);

#endif
