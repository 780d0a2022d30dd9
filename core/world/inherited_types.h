/* The tags in which a world keeps what is inherited down the hierarchy: see core/links/inheritance.h. They
 * are registered on first use, or when a file, a snapshot or a diff brings one. */
#ifndef VARVE_CORE_WORLD_INHERITED_TYPES_H
#define VARVE_CORE_WORLD_INHERITED_TYPES_H

#include <varve/component.h>

/* VARVE_PREFAB and VARVE_DISABLED, whose ids start at 1, each have three such tags. */
enum {
    VARVE_INHERITED_KINDS = 2,
    VARVE_INHERITED_ROLES = 3
};

/* For each kind: the entity's own setting, the marker of those that inherit, and the mark of a tag given. */
extern const char varve_inherited_names[VARVE_INHERITED_KINDS][VARVE_INHERITED_ROLES][24];

/* VARVE_PREFAB or VARVE_DISABLED if the name is one of that kind's, and otherwise the null component. */
varve_component varve_inherited_tag_of(const char *name);

/* If the name is one of those, registers all of its kind that the world lacks. False after reporting. */
bool varve_inherited_types_register(varve_world *world, const char *name);

#endif
