/* The types that a capture finds: which can be saved, under what names, and how their values are
 * converted. */
#ifndef VARVE_SERIALIZE_CONTENT_CATALOGUE_H
#define VARVE_SERIALIZE_CONTENT_CATALOGUE_H

#include "serialize/content/content.h"

#include <assert.h>

typedef struct varve_catalogue_entry {
    const varve_type *type;
    const char *name;                  /* in the content */
    const varve_component_desc *saved; /* NULL if it is dropped */
    varve_conversion conversion;
    bool is_ignored;    /* the caller wants none of it, so it is neither saved nor reported */
    bool loses_members; /* it is saved, but not all of it */
    size_t value_count;
    size_t nulled_count; /* of references */
} varve_catalogue_entry;

typedef struct varve_catalogue {
    VARVE_VECTOR(varve_catalogue_entry *) by_id; /* NULL for a type that was not met */
    VARVE_VECTOR(varve_catalogue_entry *) entries;
    const char *last_partial; /* the latest name that got VARVE_MEMBERS_PREFIX */
    varve_workspace space;    /* the two vectors also use its memory */
} varve_catalogue;

/* Adds to a type's count of values, and adds its entry if it is new; false after reporting. */
bool varve_catalogue_count(varve_catalogue *catalogue, const varve_type *type, size_t value_count);

/* Adds each type to the content, in the order of their names, or lists it as dropped. */
varve_status varve_catalogue_publish(varve_catalogue *catalogue, varve_content *content, bool allows_loss);

/* Notes what was dropped and nulled; false after reporting. */
bool varve_catalogue_report(const varve_catalogue *catalogue, varve_notes *notes);

/* The entry of the type that has this name in the world, or NULL. */
const varve_catalogue_entry *varve_catalogue_named(const varve_catalogue *catalogue, const char *name);

void varve_catalogue_discard(varve_catalogue *catalogue);

static inline varve_catalogue_entry *varve_catalogue_find(const varve_catalogue *catalogue,
                                                          const varve_type *type) {
    assert(type->id < catalogue->by_id.count && catalogue->by_id.items[type->id]);
    return catalogue->by_id.items[type->id];
}

#endif
