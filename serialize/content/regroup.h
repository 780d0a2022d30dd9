/* Arranges content's entities as the loading world needs them, which is how they were saved unless a type has
 * changed its storage.
 *
 * A sparse list is joined to the blocks if its type is now in tables, or if another saved type goes to the
 * same type of the world. Each block is then split, so that all the rows of a piece have the same columns.
 * The other change needs nothing here: a block's column can go to a sparse set as it is. */
#ifndef VARVE_SERIALIZE_CONTENT_REGROUP_H
#define VARVE_SERIALIZE_CONTENT_REGROUP_H

#include "serialize/content/binding.h"

/* Every entity is in one of the blocks. The lists are those that were not joined. */
typedef struct varve_regrouped {
    const varve_content_block *blocks;
    size_t block_count;
    const varve_content_list *lists;
    size_t list_count;
} varve_regrouped;

/* The result is in the content or in the binder's memory. Call it after varve_binder_expect. False after
 * reporting. */
bool varve_regroup(varve_binder *binder, const varve_content_view *view, varve_regrouped *result);

#endif
