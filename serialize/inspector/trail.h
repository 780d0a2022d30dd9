/* A walk over the leaves of a value that knows the path to each. The path is spelt only when it is asked for.
 */
#ifndef VARVE_SERIALIZE_INSPECTOR_TRAIL_H
#define VARVE_SERIALIZE_INSPECTOR_TRAIL_H

#include "storage/types/place.h"

enum {
    VARVE_LONGEST_PATH = 512
};

typedef struct varve_trail_step {
    const char *name; /* NULL for an index */
    size_t index;
} varve_trail_step;

/* Zero is at the whole value. Each level of fields has a name, and may be an array of lists. */
typedef struct varve_field_trail {
    varve_trail_step steps[3 * VARVE_MAX_FIELD_DEPTH];
    size_t count;
} varve_field_trail;

/* Calls back for each leaf of these kinds. Stops and returns false once the callback does. */
typedef bool varve_trail_visitor(const varve_place *leaf, void *user);
bool varve_trail_walk(varve_field_trail *trail, const varve_place *place, uint32_t kinds,
                      varve_trail_visitor *visit, void *user);

/* "items[2].count", cut to fit. Returns the buffer. */
const char *varve_trail_spell(const varve_field_trail *trail, char buffer[VARVE_LONGEST_PATH]);

#endif
