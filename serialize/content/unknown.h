/* Components that a program does not know. Their values live in the world under a stand-in: an ordinary type
 * made from the content's description, so snapshots, clones and references treat it as any other.
 *
 * Its name is "varve.Unknown:", a hash of that description in hex, a colon and the true name. So it is never
 * in the way of the real type, or of another layout of the same name. Content goes by the true name, unless
 * it has two types that would share one. */
#ifndef VARVE_SERIALIZE_CONTENT_UNKNOWN_H
#define VARVE_SERIALIZE_CONTENT_UNKNOWN_H

#include <varve/content.h>

enum {
    VARVE_STAND_IN_PREFIX = sizeof "varve.Unknown:0123456789abcdef:" - 1,
    VARVE_STAND_IN_NAME_SIZE = VARVE_STAND_IN_PREFIX + VARVE_MAX_SAVED_NAME + 1
};

/* The end of a stand-in's name, and the whole of any other. */
const char *varve_true_name(const char *name);

static inline bool varve_is_stand_in(const char *name) {
    return varve_true_name(name) != name;
}

/* The desc is one of a content's. */
void varve_stand_in_name(const varve_component_desc *desc, char name[VARVE_STAND_IN_NAME_SIZE]);

#endif
