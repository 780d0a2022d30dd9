/* Look-ups in content's lists of sparse values and of switches, which are in canonical order. */
#ifndef VARVE_SERIALIZE_CONTENT_LISTS_H
#define VARVE_SERIALIZE_CONTENT_LISTS_H

#include "serialize/content/content.h"

/* Canonical order, for qsort, among types that are in order. */
int varve_compare_lists(const void *left, const void *right);

/* The list of the named type, or NULL. */
const varve_content_list *varve_list_named(const varve_content_list *lists, size_t count, const char *name);

/* The place of an entity in a list, or SIZE_MAX. */
size_t varve_list_place(const varve_content_list *list, size_t number);

/* Which lists each entity is in. Zero is an index of no lists. */
typedef struct varve_list_index {
    size_t *starts; /* in `lists`, by number, with one more for the end */
    uint32_t *lists;
} varve_list_index;

/* Builds the index in the workspace; false after reporting. */
bool varve_list_index_build(varve_list_index *index, const varve_workspace *space,
                            const varve_content_list *lists, size_t count, size_t entity_count);

/* Returns the ascending indexes of the lists that an entity is in, and sets *count. */
static inline const uint32_t *varve_lists_of(const varve_list_index *index, size_t number, size_t *count) {
    *count = index->starts ? index->starts[number + 1] - index->starts[number] : 0;
    return *count > 0 ? index->lists + index->starts[number] : NULL;
}

#endif
