/* The references within one value: finding them, and clearing them. Nothing here knows of a world. */
#ifndef VARVE_CORE_LINKS_REFERENCE_FIELDS_H
#define VARVE_CORE_LINKS_REFERENCE_FIELDS_H

#include "storage/types/type.h"

/* Sets of VARVE_POLICY_BIT. */
enum {
    VARVE_CLEANING_POLICIES = VARVE_POLICY_BIT(VARVE_CLEANUP_NULL) | VARVE_POLICY_BIT(VARVE_CLEANUP_REMOVE) |
                              VARVE_POLICY_BIT(VARVE_CLEANUP_DESTROY),
    VARVE_ALL_POLICIES = VARVE_CLEANING_POLICIES | VARVE_POLICY_BIT(VARVE_CLEANUP_NONE),
};

/* Picks some of a value's references: those with one of the policies whose target `test` accepts. It is asked
 * in the order of the fields, and never about 0. */
typedef struct varve_reference_filter {
    uint32_t policies;
    bool (*test)(varve_entity target, void *user);
    void *user;
} varve_reference_filter;

/* A filter for the references to one target, which must outlast it. */
varve_reference_filter varve_references_to(const varve_entity *target, uint32_t policies);

/* Whether the filter picks any reference. It stops at the first. */
bool varve_references_any(const varve_type *type, const void *value, const varve_reference_filter *filter);

/* Gives each borrowed list that clearing would shorten a block of its own, which changes no item. False if
 * memory runs out; it reports nothing. */
bool varve_references_reserve_clear(const varve_type *type, void *value,
                                    const varve_reference_filter *filter);

/* Sets each reference that the filter picks to 0. If it is in a list, the innermost list loses that item. */
void varve_references_clear(const varve_type *type, void *value, const varve_reference_filter *filter);

/* Where a type's reference lies, if it has just one. */
typedef struct varve_sole_reference {
    size_t count;            /* of the type's references; an array or a list within a list counts for two */
    const varve_field *list; /* that it is in, or NULL */
    size_t list_offset;      /* in the value */
    size_t offset;           /* in the value, or in an item of the list */
} varve_sole_reference;

varve_sole_reference varve_sole_reference_of(const varve_type *type);

static inline varve_entity varve_entity_in(const void *bytes, size_t offset) {
    varve_entity entity;
    memcpy(&entity, (const char *)bytes + offset, sizeof entity);
    return entity;
}

#endif
