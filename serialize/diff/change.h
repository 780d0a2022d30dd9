/* Lists how the two values of one component or resource differ.
 *
 * Values are compared in place, and nothing is copied until an entry needs it. values.c compares contiguous
 * memory, large_values.c splits a paged value into contiguous pieces, and change.c makes the entries. Each
 * call returns false or NULL after reporting. */
#ifndef VARVE_SERIALIZE_DIFF_CHANGE_H
#define VARVE_SERIALIZE_DIFF_CHANGE_H

#include "serialize/diff/copies.h"
#include "storage/types/trail.h"

/* A value that both sides have, and that may have changed. */
typedef struct varve_change {
    varve_comparison *compare;
    varve_entity entity;
    const varve_type *type; /* of either side */
    varve_diff_value before;
    varve_diff_value after;
    const varve_kept_type *kept; /* NULL until the first entry */
    const void *copies[2];       /* of both whole values; made with the first entry, unless fields_only */
} varve_change;

/* ---- Entries ---- */

/* Lists a leaf or a list, given its place on each side. */
bool varve_change_list_field(varve_change *change, const varve_trail *step, const varve_place *before,
                             const varve_place *after);

/* Lists a string or list like `owner`, given its items on each side. */
bool varve_change_list_owner(varve_change *change, const varve_trail *step, const varve_place *owner,
                             const varve_diff_part *before, const varve_diff_part *after);

/* Lists the value as a whole. */
bool varve_change_list_whole(varve_change *change);

/* For a fields_only diff of a type with no fields: lists these bytes, trimmed to the range from the first
 * that differs to the last. */
bool varve_change_list_bytes(varve_change *change, size_t offset, const char *before, const char *after,
                             size_t size);

/* Lists a value that only one side has, as added or removed. */
bool varve_diff_list_lone_value(varve_comparison *compare, varve_diff_kind kind, varve_entity entity,
                                const varve_type *type, const varve_diff_value *value);

/* ---- Comparing what lies in one piece ---- */

bool varve_change_compare_places(varve_change *change, const varve_trail *step, const varve_place *before,
                                 const varve_place *after);

/* Compares `count` elements or items of the place at `outer`. `before` and `after` are the first of them, and
 * `first` is their index. */
bool varve_change_compare_elements(varve_change *change, const varve_trail *outer, const varve_place *before,
                                   const varve_place *after, size_t first, size_t count);

#endif
