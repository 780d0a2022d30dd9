/* An outline is a type as overrides see it: a list of leaves. A leaf is a field that is no plain struct, so
 * an array or a list is one leaf. A type that declares no fields, such as a tag, is one leaf as a whole. */
#ifndef VARVE_SERIALIZE_PREFAB_OUTLINE_H
#define VARVE_SERIALIZE_PREFAB_OUTLINE_H

#include "serialize/diff/draft.h"

typedef struct varve_leaf {
    const char *path;         /* such as "Stats.speed.max" */
    const varve_field *field; /* NULL if it is the whole value */
    size_t offset;
    uint64_t key; /* a hash of its place and layout in the type, and of the type's version */
    bool is_saved;
} varve_leaf;

typedef struct varve_outline {
    const varve_type *type;
    const char *name;           /* a stand-in's true one */
    uint64_t hash, former_hash; /* of that, and of its `was` or that again */
    VARVE_VECTOR(varve_leaf) leaves;
} varve_outline;

/* The type may be a world's or content's. The draft keeps any failure. */
void varve_outline_build(varve_draft *draft, const varve_type *type, varve_outline *outline);

/* Whether this is the `hash` or `former_hash` of the type's outline. */
bool varve_type_has_hash(const varve_type *type, uint64_t hash);

/* The leaf has a field. */
static inline varve_place varve_leaf_place(const varve_leaf *leaf, const void *value) {
    const varve_field *field = leaf->field;
    return (varve_place){field, (char *)value + leaf->offset, field->size / field->count, field->count,
                         field->kind};
}

/* A hash of a leaf's value, which is the same on every platform. Its entities are no part of that, since
 * handles change in a load: `targets` is filled with them. */
uint64_t varve_leaf_digest(varve_draft *draft, const varve_type *type, const varve_leaf *leaf,
                           const void *value, varve_entity_list *targets);

/* Makes a leaf that has a field equal to another value's. False if there is no memory. */
bool varve_leaf_assign(const varve_type *type, const varve_leaf *leaf, void *to, const void *from);

/* Passes each entity in a place that is not null through `map`. */
void varve_place_remap(const varve_place *place, varve_entity_map *map, void *user);

/* What a path to a leaf, a struct or the whole value is called now that names may have changed, going by each
 * `was`. NULL if it leads nowhere in this type. */
const char *varve_present_path(varve_draft *draft, const varve_type *type, const char *path);

/* Whether one path is the other, or leads into it. */
bool varve_path_is_within(const char *path, const char *outer);

#endif
