#include "serialize/snapshot/image.h"

#include <string.h>

const char *varve_image_span(const varve_image *image, uint32_t column, uint32_t row, uint32_t *count) {
    const varve_block *block = varve_image_block(image, row / image->capacity, column);
    if (!block) {
        return (const char *)image; /* a tag: any address will do */
    }
    const varve_paging paging = varve_image_paging(image, column);
    const uint32_t first = row % image->capacity;
    *count =
        varve_block_piece_end(block, paging, first, first + VARVE_MIN(*count, block->rows - first)) - first;
    return varve_block_row(block, paging, first);
}

uint32_t varve_image_column(const varve_image *image, const char *name) {
    for (uint32_t low = 1, high = image->column_count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        const int order = strcmp(image->types[middle]->desc.name, name);
        if (order == 0) {
            return middle;
        }
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return 0;
}

static bool is_unchanged(const varve_table *table, const varve_image *image) {
    if (table->rows.count != image->count) {
        return false;
    }
    const varve_stamp *end = table->rows.stamps + (size_t)image->chunk_count * image->column_count;
    const varve_stamp *stamp = table->rows.stamps;
    while (stamp < end && stamp->unsaved == 0) {
        stamp++;
    }
    return stamp == end;
}

static varve_image *allocate_image(varve_store *store, const varve_table *table) {
    const uint32_t chunk_count = varve_table_filled_chunks(table);
    const size_t block_count = (size_t)chunk_count * table->column_count;
    varve_image *image = varve_store_allocate(
        store,
        sizeof *image + (block_count + table->column_count) * sizeof(void *) + chunk_count * sizeof(uint32_t),
        VARVE_PLAIN_ALIGN);
    if (!image) {
        return NULL;
    }
    *image = (varve_image){.references = 1,
                           .hash = table->hash,
                           .count = table->rows.count,
                           .capacity = table->full_capacity,
                           .chunk_count = chunk_count,
                           .column_count = table->column_count,
                           .page_shift = table->page_shift};
    memset(image->blocks, 0, block_count * sizeof *image->blocks);
    image->types =
        memcpy(image->blocks + block_count, table->types, table->column_count * sizeof *image->types);
    image->numbers = (uint32_t *)(void *)(image->types + table->column_count);
    for (uint32_t ordinal = 0; ordinal < image->chunk_count; ordinal++) {
        image->numbers[ordinal] = table->rows.chunks[ordinal].number;
    }
    for (uint32_t column = 1; column < image->column_count; column++) {
        table->types[column]->references++;
    }
    return image;
}

/* Saves one column of chunks [first, end). */
static bool save_column(varve_store *store, const varve_table *table, uint32_t column, uint32_t first,
                        uint32_t end, varve_image *image, const varve_image *previous, size_t *copied) {
    const varve_column_layout *layout = &table->columns[column];
    const varve_paging paging = varve_image_paging(image, column);
    for (uint32_t ordinal = first; layout->size > 0 && ordinal < end; ordinal++) {
        const size_t at = (size_t)ordinal * table->column_count;
        const varve_stamp *stamps = table->rows.stamps + at;
        if (ordinal + 1 < image->chunk_count) {
            const varve_stamp *next = stamps + table->column_count;
            varve_block_prefetch_save(paging, varve_table_values(table, ordinal + 1, layout),
                                      varve_image_block(previous, ordinal + 1, column),
                                      next[0].unsaved | next[column].unsaved);
        }
        image->blocks[at + column] = varve_block_save(
            store, paging, varve_table_values(table, ordinal, layout), varve_table_chunk_rows(table, ordinal),
            varve_image_block(previous, ordinal, column), stamps[0].unsaved | stamps[column].unsaved, copied);
        if (!image->blocks[at + column]) {
            return false;
        }
    }
    return true;
}

varve_image *varve_image_save(varve_store *store, const varve_table *table, varve_image *previous,
                              size_t *copied) {
    if (previous && is_unchanged(table, previous)) {
        previous->references++;
        return previous;
    }
    varve_image *image = allocate_image(store, table);
    for (uint32_t first = 0, end; image && first < image->chunk_count; first = end) {
        end = varve_table_block_end(table, first, image->chunk_count);
        for (uint32_t column = 0; column < table->column_count; column++) {
            if (!save_column(store, table, column, first, end, image, previous, copied)) {
                varve_image_release(store, image);
                return NULL;
            }
        }
    }
    return image;
}

void varve_image_release(varve_store *store, varve_image *image) {
    if (--image->references > 0) {
        return;
    }
    for (uint32_t ordinal = 0; ordinal < image->chunk_count; ordinal++) {
        for (uint32_t column = 0; column < image->column_count; column++) {
            varve_prefetch(varve_image_block(image, ordinal + 4, column));
            varve_block_release(store, varve_image_block(image, ordinal, column), image->types[column]);
        }
    }
    for (uint32_t column = 1; column < image->column_count; column++) {
        varve_store_release_type(store, image->types[column]);
    }
    varve_store_release(store, image);
}

varve_table *varve_image_table(const varve_image *image, const varve_storage *storage) {
    size_t probe = 0;
    for (varve_table *table; (table = varve_map_next(&storage->table_map, image->hash, &probe));) {
        if (table->column_count == image->column_count &&
            memcmp(table->types, image->types, image->column_count * sizeof *image->types) == 0) {
            return table;
        }
    }
    return NULL;
}
