/* Fits what a load has just brought to the world that it came to, while the content is still at hand. */
#ifndef VARVE_SERIALIZE_PREFAB_STUBS_H
#define VARVE_SERIALIZE_PREFAB_STUBS_H

#include "serialize/prefab/linker.h"

/* Makes the stubs among a load's entities, which are given by number, name the program's present fields and
 * the world's present ids. Entities of prefabs whose ids were renewed keep the old ones as keys. With
 * `is_prefab`, all the entities are about to be a prefab's. */
void varve_fit_stubs(varve_linker *linker, const varve_content *content, const varve_entity *entities,
                     bool is_prefab);

#endif
