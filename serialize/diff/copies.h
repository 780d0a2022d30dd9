/* A diff's own copies of values. All lie in its arena, strings and lists included, so only a value with hooks
 * needs destroying. Each call gives NULL or false after reporting. */
#ifndef VARVE_SERIALIZE_DIFF_COPIES_H
#define VARVE_SERIALIZE_DIFF_COPIES_H

#include "serialize/diff/diff.h"
#include "serialize/diff/parts.h"
#include "storage/rows.h"

/* A whole value. `kept` is the diff's own copy of its type. */
const void *varve_diff_copy_value(varve_diff *diff, const varve_type *kept, const varve_diff_value *value);

/* varve_diff_copy_both, for any type. */
bool varve_diff_copy_each(varve_diff *diff, const varve_type *kept, const varve_diff_value *before,
                          const varve_diff_value *after, const void *copies[2]);

/* Both whole values of a change. A long string or list that they share is copied once. */
static inline bool varve_diff_copy_both(varve_diff *diff, const varve_type *kept,
                                        const varve_diff_value *before, const varve_diff_value *after,
                                        const void *copies[2]) {
    if (kept->is_boxed) {
        return varve_diff_copy_each(diff, kept, before, after, copies);
    }
    const size_t size = kept->desc.size;
    char *both =
        varve_arena_take(&diff->memory, &diff->values, 2 * size, kept->desc.align, VARVE_DIFF_PURPOSE);
    if (!both) {
        return false;
    }
    varve_copy_value(both, before->whole, size);
    varve_copy_value(both + size, after->whole, size);
    copies[0] = both;
    copies[1] = both + size;
    return true;
}

/* A leaf or a list, of a value that has no hooks. */
const void *varve_diff_copy_place(varve_diff *diff, const varve_place *place);

/* A string or list like `owner`, which has the items of this part. */
const void *varve_diff_copy_owner(varve_diff *diff, const varve_place *owner, const varve_diff_part *part);

/* The items of a part, with all that they own. */
const char *varve_diff_copy_part(varve_diff *diff, const varve_diff_part *part);

#endif
