/* Browsing a view entity by entity: the components that each has, whatever their storage, and their values.
 *
 * A large value is put together in the browser's own buffer, and not in its snapshot, where it would stay. So
 * looking through every frame of a history does not make the history grow. */
#ifndef VARVE_SERIALIZE_INSPECTOR_BROWSE_H
#define VARVE_SERIALIZE_INSPECTOR_BROWSE_H

#include "serialize/snapshot/view.h"

/* Start with zeros and `memory`. It must not move, and all the snapshots that it is pointed at must last
 * until it is discarded. */
typedef struct varve_browser {
    varve_memory *memory;
    varve_view view;
    varve_view_sets sets;
    varve_arena arena;
    const varve_node *large_box; /* whose value is in `large` */
    VARVE_VECTOR(char) large;
} varve_browser;

/* False after reporting. */
bool varve_browser_point_at(varve_browser *browser, varve_view view);
void varve_browser_discard(varve_browser *browser);

/* An entity and its row, or with no entity the resources. `row.chunk.archetype` is NULL if it is dead. */
typedef struct varve_holder {
    varve_entity entity;
    varve_view_row row;
} varve_holder;

varve_holder varve_browse_entity(const varve_browser *browser, varve_entity entity);

static inline bool varve_holder_is_alive(const varve_holder *holder) {
    return holder->row.chunk.archetype != NULL;
}

/* One component of a holder. */
typedef struct varve_held {
    const varve_type *type;
    uint32_t position; /* its column, or the column count plus its place among the sets */
} varve_held;

/* Steps from zero through an entity's components: those of its table, and then the sparse ones. */
bool varve_browse_next(const varve_browser *browser, const varve_holder *holder, varve_held *held);

/* The entity's component or the resource with this name. Its type is NULL if there is none. */
varve_held varve_browse_find(const varve_browser *browser, const varve_holder *holder, const char *name);

bool varve_browse_is_off(const varve_browser *browser, varve_entity entity, const varve_type *type);

/* A value that is there. It lasts until the next call of this. False after reporting. */
bool varve_browse_value(varve_browser *browser, const varve_holder *holder, varve_held held,
                        varve_place *place);

/* NULL if it has none. */
const char *varve_browse_name(const varve_browser *browser, varve_entity entity);

/* It takes a walk through the children. */
uint32_t varve_browse_child_count(const varve_browser *browser, uint32_t slot);

/* The resources in the order of their names, in the browser's arena. NULL after reporting. */
const varve_view_box *varve_browse_resources(varve_browser *browser, size_t *count);

/* A number for an archetype that is the same in every frame, is never 0, and is exact as a double. */
static inline uint64_t varve_archetype_key(const varve_archetype *archetype) {
    return archetype->hash >> 12 | (uint64_t)1 << 52;
}

/* Calls back for every entity, chunk by chunk. Stops and returns false once the callback does. */
typedef bool varve_holder_visitor(const varve_holder *holder, void *user);
bool varve_browse_all(const varve_browser *browser, varve_holder_visitor *visit, void *user);

#endif
