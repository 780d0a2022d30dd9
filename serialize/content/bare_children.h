/* VARVE_PREFAB and VARVE_DISABLED do not pass to children, which people who write files by hand expect them
 * to. */
#ifndef VARVE_SERIALIZE_CONTENT_BARE_CHILDREN_H
#define VARVE_SERIALIZE_CONTENT_BARE_CHILDREN_H

#include "serialize/content/content.h"

/* Notes how many entities will lack such a tag though their parent has it; false after reporting. */
bool varve_note_bare_children(const varve_world *world, const varve_content *content,
                              const varve_workspace *space, varve_notes *notes);

#endif
