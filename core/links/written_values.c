#include "core/links/written_values.h"

static bool visit_rows(const varve_written_search *search, const varve_chunk *chunk,
                       const varve_column_layout *column, uint32_t first, uint32_t count) {
    return search->visit(search->user, varve_chunk_entities(chunk) + first,
                         varve_detail_cell(chunk, column, first), count);
}

bool varve_search_chunk(const varve_written_search *search, const varve_chunk *chunk) {
    const varve_column_layout *column = varve_detail_column(chunk, search->component.id);
    const varve_tick since = search->since;
    if (column->id == 0 || chunk->stamps[column->index].written <= since) {
        return true;
    }
    const uint32_t count = varve_table_chunk_rows(varve_table_of(chunk), chunk->ordinal);
    if (!column->tracks_rows) {
        return visit_rows(search, chunk, column, 0, count);
    }
    const varve_row_ticks *ticks = varve_detail_row_ticks(chunk, column, 0); /* they run backwards */
    for (uint32_t row = 0, end; row < count; row = end) {
        end = VARVE_MIN(row + VARVE_BAND_ROWS - (chunk->first_row + row) % VARVE_BAND_ROWS, count);
        if (*varve_detail_band_tick(chunk, column, row) <= since) {
            continue;
        }
        for (; row < end; row++) {
            if ((ticks - row)->written > since && !visit_rows(search, chunk, column, row, 1)) {
                return false;
            }
        }
    }
    return true;
}

bool varve_search_word(const varve_written_search *search, const varve_sparse_set *sparse, uint32_t word) {
    for (uint64_t bits = varve_sparse_word(sparse, word); bits;) {
        const size_t at = varve_sparse_place(sparse, varve_take_slot(&bits, word));
        if (varve_sparse_set_ticks(sparse, at)->written > search->since &&
            !search->visit(search->user, varve_sparse_set_entity(sparse, at),
                           varve_sparse_set_value(sparse, at), 1)) {
            return false;
        }
    }
    return true;
}

static bool search_set(const varve_written_search *search, const varve_sparse_set *sparse) {
    for (uint32_t number = 0; number < sparse->pages.count; number++) {
        const varve_sparse_page *page = sparse->pages.items[number];
        for (uint32_t word = 0; page && word < VARVE_SPARSE_PAGE_WORDS; word++) {
            if (page->touched[word] > search->since &&
                !varve_search_word(search, sparse, number * VARVE_SPARSE_PAGE_WORDS + word)) {
                return false;
            }
        }
    }
    return true;
}

bool varve_search_everywhere(const varve_written_search *search, const varve_table_list *tables) {
    const varve_sparse_set *sparse = varve_sparse_set_of(search->storage, search->component);
    if (sparse) {
        return search_set(search, sparse);
    }
    varve_table *const *items = varve_table_list_read(tables);
    for (size_t i = 0; i < tables->count; i++) {
        for (uint32_t ordinal = 0; ordinal < varve_table_filled_chunks(items[i]); ordinal++) {
            if (!varve_search_chunk(search, varve_table_chunk_at(search->storage, items[i], ordinal))) {
                return false;
            }
        }
    }
    return true;
}
