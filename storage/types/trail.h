/* The path from a value down to one of its parts, kept as a chain of stack frames. It becomes text only when
 * that is asked for. */
#ifndef VARVE_STORAGE_TYPES_TRAIL_H
#define VARVE_STORAGE_TYPES_TRAIL_H

#include "storage/types/place.h"

/* A path's last step. NULL is the path to the whole value. */
typedef struct varve_trail {
    const struct varve_trail *outer;
    const char *name; /* NULL for an element or item */
    size_t index;     /* among the parts of the outer place */
} varve_trail;

enum {
    VARVE_TRAIL_TEXT_SIZE = 128 /* enough for a message */
};

/* Writes "items[2].count" as snprintf would, and returns its full length. */
size_t varve_trail_format(const varve_trail *trail, char *buffer, size_t capacity);

/* Calls back for each leaf of these kinds in the place that `trail` leads to. Stops and returns false once
 * the callback does. */
typedef bool varve_trail_visitor(const varve_place *leaf, const varve_trail *trail, void *user);
bool varve_trail_walk(const varve_place *place, const varve_trail *trail, uint32_t kinds,
                      varve_trail_visitor *visit, void *user);

#endif
