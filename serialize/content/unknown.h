/* Components that a program does not know. Their values are kept in the world under a stand-in: an ordinary
 * type made from the content's description, so snapshots, clones and reference remapping treat it like any
 * other.
 *
 * A stand-in's name is "varve.Unknown:", a hash of that description in hex, a colon and the true name. So it
 * never collides with the real type, or with another layout of the same name. Content uses the true name,
 * unless two of its types would then have the same one. */
#ifndef VARVE_SERIALIZE_CONTENT_UNKNOWN_H
#define VARVE_SERIALIZE_CONTENT_UNKNOWN_H

#include <varve/content.h>

enum {
    VARVE_STAND_IN_PREFIX = sizeof "varve.Unknown:0123456789abcdef:" - 1,
    VARVE_STAND_IN_NAME_SIZE = VARVE_STAND_IN_PREFIX + VARVE_MAX_SAVED_NAME + 1
};

/* Returns a stand-in's name without its prefix, and any other name unchanged. */
const char *varve_true_name(const char *name);

static inline bool varve_is_stand_in(const char *name) {
    return varve_true_name(name) != name;
}

/* A hash of the fields of one of a content's types. */
uint64_t varve_layout_hash(uint64_t seed, const varve_component_desc *desc);

/* The desc is one of a content's. */
void varve_stand_in_name(const varve_component_desc *desc, char name[VARVE_STAND_IN_NAME_SIZE]);

#endif
