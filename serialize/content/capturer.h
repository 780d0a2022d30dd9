/* State shared by the files of a capture. The numbering orders the entities, and the catalogue chooses the
 * types. Values are counted for the catalogue first, and filled in once it is published. False is after
 * reporting. */
#ifndef VARVE_SERIALIZE_CONTENT_CAPTURER_H
#define VARVE_SERIALIZE_CONTENT_CAPTURER_H

#include "core/links/instance_hooks.h"
#include "serialize/content/catalogue.h"
#include "serialize/content/numbering.h"

typedef struct varve_capturer {
    varve_transfer *transfer;
    const varve_save_desc *desc;
    varve_source source;
    bool lends;
    size_t renewed_ids;
    const varve_type *away;                /* the tag of outsiders; NULL if there are none */
    const varve_instance_hooks *instances; /* NULL unless this is a level of a world that has them */
    varve_content *content;

    varve_arena arena;
    varve_numbering numbering;
    varve_catalogue catalogue;
    struct varve_table_part *parts; /* by table */
    struct varve_pending_block *blocks;
    size_t block_count;
    varve_holders *holders; /* by sparse set */
} varve_capturer;

static inline void *varve_capture_take(varve_capturer *work, size_t count, size_t size) {
    return varve_workspace_take(&work->catalogue.space, count, size, VARVE_PLAIN_ALIGN);
}

static inline bool varve_capture_has_handles(const varve_capturer *work) {
    return work->desc->flags & VARVE_SAVE_HANDLES;
}

static inline bool varve_capture_is_whole(const varve_capturer *work) {
    return work->desc->root_count == 0;
}

static inline bool varve_capture_is_level(const varve_capturer *work) {
    return work->desc->flags & VARVE_SAVE_LEVEL;
}

/* ---- capture_blocks.c ---- */

bool varve_capture_count_values(varve_capturer *work);
bool varve_capture_fill_blocks(varve_capturer *work);

/* ---- capture_values.c ---- */

/* Converts values to their saved layout. The second then makes their bools 0 or 1, and their handles
 * references. */
bool varve_capture_convert_values(varve_capturer *work, const varve_catalogue_entry *entry, char *to,
                                  const char *from, size_t count);
bool varve_capture_finish_values(varve_capturer *work, varve_catalogue_entry *entry, char *values,
                                 size_t count);

/* Reports that there was no memory to reassemble a snapshot's paged value, and returns false. */
bool varve_capture_report_no_memory(const varve_capturer *work, const varve_catalogue_entry *entry);

bool varve_capture_count_sparse_values(varve_capturer *work);
bool varve_capture_fill_lists(varve_capturer *work);
bool varve_capture_fill_resources(varve_capturer *work);

#endif
