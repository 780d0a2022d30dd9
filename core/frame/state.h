/* The scheduler's state that rolls back. It is all in resources with declared fields, so snapshots, checksums
 * and files need no code for it.
 *
 * State that belongs to one system is an entry in a list. The list is its resource's first field, and its
 * entries begin with the system's name and are sorted by it. So the state does not depend on ids, or on the
 * order in which systems were added. */
#ifndef VARVE_CORE_FRAME_STATE_H
#define VARVE_CORE_FRAME_STATE_H

#include "core/world/world.h"

/* The name of a system, phase, zone, counter or module, stored in place. */
typedef char varve_short_name[VARVE_MAX_PROFILE_NAME + 1];

/* Refuses a name that is empty, too long or not printable. `what` completes "the name of a". */
varve_status varve_short_name_check(varve_host *host, const char *name, const char *what);

/* Copies a checked name, with zeros after it. */
const char *varve_short_name_assign(varve_short_name to, const char *name);

/* Whether a type that was found by name has the expected fields. A file may have given the name to another
 * layout. */
static inline bool varve_state_has_fields(const varve_type *type, const varve_field *fields, size_t count) {
    return !varve_shape_difference(&type->shape,
                                   &(varve_shape){.whole = {.fields = fields, .field_count = count}});
}

/* The resource, or NULL. The type may be NULL. Systems need not declare this access. */
static inline void *varve_state(const varve_world *world, const varve_type *type) {
    return type && type->id < world->resources.count ? world->resources.items[type->id].value : NULL;
}

/* The resource for writing, which is made if there is none; NULL after reporting. */
void *varve_state_write(varve_world *world, const varve_type *type);

/* One of the resource's lists, by its place among the fields. */
static inline varve_place varve_state_list(const varve_type *type, void *state, size_t field) {
    const varve_place whole = varve_shape_place(&type->shape, state, 0);
    return varve_place_part(&whole, field);
}

/* varve_place_splice for one of the resource's lists, whose items have no hooks. */
bool varve_state_splice(const varve_type *type, void *state, size_t field, size_t index, size_t removed,
                        const void *items, size_t added);

/* Returns a system's entry in the resource of this type, or NULL. */
const void *varve_system_entry_find(const varve_world *world, const varve_type *type, const char *name);

/* Returns a system's entry for writing. If there is none, it adds one that is zeros after the name. NULL
 * after reporting. */
void *varve_system_entry_write(varve_world *world, const varve_type *type, const char *name);

/* Removes a system's entry, if it has one. It cannot fail. */
void varve_system_entry_erase(varve_world *world, const varve_type *type, const char *name);

#endif
