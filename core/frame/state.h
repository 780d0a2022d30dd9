/* The frame's state that rolls back. It is all in resources with declared fields, so snapshots, checksums and
 * files need to know nothing of it.
 *
 * What belongs to one system is an entry in a roster: a list that is its resource's first field, whose items
 * begin with a name and are sorted by it. Neither ids nor the order in which systems came can show. */
#ifndef VARVE_CORE_FRAME_STATE_H
#define VARVE_CORE_FRAME_STATE_H

#include "core/world/world.h"

typedef char varve_label[VARVE_MAX_PROFILE_NAME + 1];

/* Refuses a name that would not fit a label, or would not print. `what` completes "the name of a". */
varve_status varve_label_check(varve_host *host, const char *name, const char *what);

/* Copies a checked name, with zeros after it. */
const char *varve_label_assign(varve_label label, const char *name);

/* Whether a type that was found by its name is the one meant. */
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

/* The entry of this name, or NULL. */
const void *varve_roster_find(const varve_world *world, const varve_type *type, const char *name);

/* The same for writing. A new one is zeros after its name. NULL after reporting. */
void *varve_roster_write(varve_world *world, const varve_type *type, const char *name);

void varve_roster_erase(varve_world *world, const varve_type *type, const char *name);

#endif
