/* The types in which a world keeps persistent ids: see core/links/persistent_id.h. They are registered on
 * first use, or when a file, a snapshot or a diff brings one. */
#ifndef VARVE_CORE_WORLD_ID_TYPES_H
#define VARVE_CORE_WORLD_ID_TYPES_H

#include "storage/types/type.h"

#define VARVE_ID_NAME "varve.Id"
#define VARVE_ID_SEED_NAME "varve.IdSeed" /* a resource: what varve_seed_ids was given */
#define VARVE_AWAY_NAME "varve.Away"      /* a tag: the entity holds the place of one that is not loaded */

/* Whether this is the type of ids, in a world, a snapshot or content. Even its presence is not hashed. */
static inline bool varve_type_is_id(const varve_type *type) {
    const uint32_t flags = VARVE_SPARSE | VARVE_UNHASHED;
    return (type->desc.flags & flags) == flags && type->desc.size == sizeof(uint64_t) &&
           strcmp(type->desc.name, VARVE_ID_NAME) == 0;
}

/* The desc of the type with this name, which is one of the three above. For any other name, its own is NULL.
 */
varve_component_desc varve_id_type_desc(const char *name);

/* Registers the type with this name, if it is one of those. False after reporting. */
bool varve_id_types_register(varve_world *world, const char *name);

#endif
