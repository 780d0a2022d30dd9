/* An image is the saved form of one table that has rows: a block for each column of each chunk. It is
 * immutable and counted, so snapshots share the whole image of a table that nothing touched. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_IMAGE_H
#define VARVE_SERIALIZE_SNAPSHOT_IMAGE_H

#include "serialize/snapshot/block.h"

typedef struct varve_image {
    size_t references;
    uint64_t hash;
    uint32_t count;
    uint32_t capacity; /* rows per chunk */
    uint32_t chunk_count;
    uint32_t column_count;
    uint32_t page_shift;
    varve_type **types;    /* as the table's: NULL for the handles, then by name */
    uint32_t *numbers;     /* of its chunks, as the saved index knows them */
    varve_block *blocks[]; /* per chunk, then per column; NULL for a tag */
} varve_image;

static inline varve_paging varve_image_paging(const varve_image *image, uint32_t column) {
    const varve_type *type = image->types[column];
    return (varve_paging){type, type ? type->desc.size : sizeof(varve_entity), image->page_shift};
}

/* NULL for a tag, past the last chunk, or if the image is. */
static inline varve_block *varve_image_block(const varve_image *image, uint32_t ordinal, uint32_t column) {
    return image && ordinal < image->chunk_count
               ? image->blocks[(size_t)ordinal * image->column_count + column]
               : NULL;
}

/* The value in a row of the table, and how many from it on lie in one piece, up to the *count given. */
const char *varve_image_span(const varve_image *image, uint32_t column, uint32_t row, uint32_t *count);

static inline const char *varve_image_value(const varve_image *image, uint32_t column, uint32_t row) {
    uint32_t count = 1;
    return varve_image_span(image, column, row, &count);
}

static inline varve_entity varve_image_entity(const varve_image *image, uint32_t row) {
    return *(const varve_entity *)(const void *)varve_image_value(image, 0, row);
}

/* The column of the component with this name, or 0. */
uint32_t varve_image_column(const varve_image *image, const char *name);

/* Saves a table that has rows, sharing with `previous`, which is its `saved` or NULL. NULL after reporting.
 */
varve_image *varve_image_save(varve_store *store, const varve_table *table, varve_image *previous,
                              size_t *copied);
void varve_image_release(varve_store *store, varve_image *image);

/* The world's table that the image was or could have been saved from, or NULL. */
varve_table *varve_image_table(const varve_image *image, const varve_storage *storage);

#endif
