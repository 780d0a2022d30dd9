#include "serialize/snapshot/chunk_walk.h"

enum {
    USUAL_COLUMNS = 12 /* asking for a fixed amount spares a branch that could not be predicted */
};

VARVE_ALWAYS_INLINE void prefetch_columns(const varve_table *table, varve_dirty_reader reader) {
    varve_prefetch_bytes(table->columns, USUAL_COLUMNS * sizeof *table->columns);
    varve_prefetch_bytes(table->archetype,
                         sizeof *table->archetype +
                             USUAL_COLUMNS * (sizeof *table->types + sizeof(varve_saved_column)));
    varve_prefetch(table->rows.chunks);
    if (reader == VARVE_FOR_CHECKSUM) {
        varve_prefetch_bytes(table->hashes.block, 5 * VARVE_CACHE_LINE);
    } else {
        varve_prefetch(table->hashes.block); /* for the bits that it is handed */
    }
    varve_prefetch(table->vacated.words);
}

bool varve_chunk_walk_fetch(varve_chunk_walk *walk) {
    const varve_storage *storage = walk->storage;
    const varve_table *tables[VARVE_MISS_BATCH];
    const varve_layer *layers[VARVE_MISS_BATCH];
    size_t table_count = 0, layer_count = 0;
    uint32_t count = 0;
    for (uint32_t number;
         count < VARVE_MISS_BATCH &&
         (number = varve_dirty_set_next(&storage->dirty.chunks, walk->reader, walk->from)) != VARVE_NO_NUMBER;
         walk->from = number + 1) {
        const varve_chunk *chunk = varve_chunk_numbered(storage, number);
        const varve_layer *layer = varve_snapshot_chunk(walk->base, number);
        walk->chunks[count++] = (varve_walked_chunk){number, layer};
        if (chunk->block) {
            tables[table_count++] = varve_table_of(chunk);
            varve_prefetch_bytes(varve_table_of(chunk), sizeof(varve_table));
            varve_prefetch_bytes(chunk->stamps, USUAL_COLUMNS * sizeof *chunk->stamps);
        }
        if (layer) {
            varve_prefetch_node(layers[layer_count++] = layer);
        }
    }
    walk->chunks[count] = (varve_walked_chunk){0};
    walk->count = count;
    walk->at = 0;
    for (size_t i = 0; i < table_count; i++) {
        prefetch_columns(tables[i], walk->reader);
    }
    for (size_t i = 0; !walk->reads_stacks && i < layer_count; i++) {
        varve_prefetch_node(layers[i]->last_move);
    }
    for (size_t left = walk->reads_stacks ? layer_count : 0; left > 0;) {
        left = varve_layers_step_down(layers, left);
    }
    return count > 0;
}

void varve_prefetch_rows(const varve_chunk *chunk, const varve_row_set *rows) {
    const varve_chunk copy = *chunk;
    const varve_table *table = varve_table_of(chunk);
    const varve_column_layout *end = table->columns + table->column_count;
    for (uint32_t row = varve_row_set_seek(rows, 0), left = VARVE_MISS_BATCH; row < rows->limit && left > 0;
         row = varve_row_set_seek(rows, row + 2), left--) { /* a row's neighbour mostly shares its lines */
        for (const varve_column_layout *column = table->columns; column < end; column++) {
            varve_prefetch(varve_detail_cell(&copy, column, row));
        }
    }
}

void varve_prefetch_pages(const varve_chunk *chunk, uint32_t column, uint64_t pages,
                          const varve_layer *saved) {
    const varve_column_layout *layout = &varve_table_of(chunk)->columns[column];
    uint64_t starts = pages & ~(pages << 1);
    for (int left = 4; starts && left > 0; left--, starts &= starts - 1) {
        const uint32_t row = varve_lowest_bit(starts) << chunk->page_shift;
        varve_prefetch_column(varve_detail_cell(chunk, layout, row));
        if (row < varve_layer_rows(saved)) {
            varve_prefetch_column(varve_layer_value(saved, column, row));
        }
    }
}
