#include "serialize/snapshot/wide_hashes.h"

#include "storage/base/require.h"
#include "storage/rows.h"

/* ---- Hashing afresh ---- */

/* Of rows [first, end) of a chunk. */
static uint64_t sum_rows(const varve_chunk *chunk, uint32_t column, uint32_t first, uint32_t end) {
    const varve_table *table = varve_table_of(chunk);
    return varve_sum_cells(table->types[column], chunk->ordinal * table->full_capacity + first,
                           varve_detail_cell(chunk, &table->columns[column], first), end - first);
}

uint64_t varve_wide_column_hash(const varve_storage *storage, const varve_table *table, uint32_t column) {
    if (!varve_is_hashed(table->types[column])) {
        return varve_column_hash(table->types[column], 0);
    }
    uint64_t sum = 0;
    for (uint32_t ordinal = 0; ordinal < varve_table_filled_chunks(table); ordinal++) {
        sum += sum_rows(varve_table_chunk_at(storage, table, ordinal), column, 0,
                        varve_table_chunk_rows(table, ordinal));
    }
    return sum;
}

uint64_t varve_wide_table_hash(const varve_storage *storage, const varve_table *table) {
    const varve_wide_cache *cache = varve_wide_cache_fits(table) ? varve_wide_cache_of(table) : NULL;
    uint64_t sum = cache ? cache->sum + cache->unhashed : 0;
    for (uint32_t i = 0; !cache && i < table->column_count; i++) {
        sum += varve_wide_column_hash(storage, table, i);
    }
    return varve_wide_hash_of(table->rows.count, sum);
}

/* ---- Laying out ---- */

static varve_wide_place place_of(const varve_table *table, uint32_t column) {
    const varve_wide_cache *old = varve_wide_cache_of(table);
    const varve_type *type = table->types[column];
    if (!varve_is_hashed(type)) {
        return VARVE_NOT_HASHED;
    }
    if (!type) {
        return VARVE_POOLED_BYTES;
    }
    /* A value that may be long must not be hashed again for a write to its neighbour. */
    const bool may_be_long =
        type->desc.size > VARVE_VALUE_PAGE || (type->shape.kinds & VARVE_KIND_BIT(VARVE_LIST));
    if (may_be_long || (old && (!varve_is_pooled(&old->columns[column]) ||
                                (old->has_costly_column &&
                                 old->columns[column].first >= VARVE_MAX(table->rows.count, 1))))) {
        return varve_cell_is_digested(type) ? VARVE_BY_ROW : VARVE_BY_PAGE;
    }
    return type->shape.is_packed && !varve_cell_is_digested(type) ? VARVE_POOLED_BYTES : VARVE_POOLED;
}

/* Returns how many entries a chunk has. `cache` may be NULL. */
static uint32_t lay_out(const varve_table *table, varve_wide_cache *cache) {
    const uint32_t rows = table->rows.capacity;
    uint32_t entries = rows;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const varve_wide_place place = place_of(table, i);
        if (cache) {
            cache->columns[i] = (varve_wide_column){varve_column_key(table->types[i]).first,
                                                    place > VARVE_POOLED ? entries : 0, place};
            cache->unhashed += place == VARVE_NOT_HASHED ? varve_column_hash(table->types[i], 0) : 0;
        }
        entries += place == VARVE_BY_ROW    ? rows
                   : place == VARVE_BY_PAGE ? varve_run_count(rows, table->page_shift)
                                            : 0;
    }
    return entries;
}

bool varve_wide_cache_make(varve_storage *storage, varve_table *table) {
    const varve_table_hashes old = table->hashes;
    const varve_wide_cache *old_cache = varve_wide_cache_of(table);
    const uint32_t rows = table->rows.capacity, entries = lay_out(table, NULL);
    const bool keeps =
        old_cache && old.row_count > 0 && !old_cache->has_costly_column && old_cache->chunk_rows == rows;
    /* Doubling, so that a large table seldom copies its entries. */
    const uint32_t old_chunks = keeps ? old.row_capacity / rows : 0;
    const uint32_t chunks = VARVE_MAX(table->rows.chunk_count, VARVE_MIN(2 * old_chunks, UINT32_MAX / rows));
    const size_t moved_words = varve_vacated_word(table, chunks - 1, rows - 1) + 1;
    const size_t bytes = sizeof(varve_wide_cache) + table->column_count * sizeof(varve_wide_column) +
                         (moved_words + (size_t)chunks * entries) * sizeof(uint64_t);
    varve_memory quiet = varve_memory_quiet(&storage->memory);
    uint64_t *block = varve_allocate(&quiet, bytes, 1, "a checksum");
    if (!block) {
        return false;
    }
    storage->memory.bytes = quiet.bytes;
    varve_wide_cache *cache = (varve_wide_cache *)(void *)(block + moved_words);
    cache->chunk_rows = rows;
    cache->chunk_entries = lay_out(table, cache);
    if (keeps) {
        cache->sum = old_cache->sum;
        memcpy(block, old.block, old.moved_words * sizeof *block);
        memcpy(cache->columns + table->column_count, varve_wide_entries(table, 0),
               (size_t)old_chunks * entries * sizeof *block);
    }
    table->hashes = (varve_table_hashes){.total = old.total,
                                         .block = block,
                                         .bytes = bytes,
                                         .row_count = keeps ? old.row_count : 0,
                                         .row_capacity = chunks * rows,
                                         .intact_count = keeps ? old.intact_count : 0,
                                         .moved_words = (uint32_t)moved_words};
    varve_release(&storage->memory, old.block, old.bytes, 1);
    return true;
}

/* ---- Validating ---- */

static bool is_cell_dirty(const varve_storage *storage, const varve_chunk *chunk, uint32_t column,
                          uint32_t row) {
    return (column > 0 && (chunk->stamps[column].dirty.checksum >> (row >> chunk->page_shift) & 1)) ||
           varve_range_log_has(&storage->dirty.checksum_ranges, varve_table_of(chunk)->columns[column].id,
                               varve_slot(varve_chunk_entities(chunk)[row]));
}

/* Whether an entry for these rows, of one column or for 0 of the pool, is right or dirty. */
static bool is_entry_right(const varve_storage *storage, const varve_chunk *chunk, const varve_row_set *moved,
                           uint32_t column, uint32_t first, uint32_t end) {
    const varve_table *table = varve_table_of(chunk);
    assert(table->hashes.moved_words > 0);
    const varve_wide_column *columns = varve_wide_cache_of(table)->columns;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        for (uint32_t row = first; row < end && (column > 0 ? i == column : varve_is_pooled(&columns[i]));
             row++) {
            if (row >= moved->limit || varve_row_set_has(moved, row) ||
                is_cell_dirty(storage, chunk, i, row)) {
                return true;
            }
            sum += sum_rows(chunk, i, row, row + 1);
        }
    }
    const uint32_t entry =
        column == 0 ? first
                    : columns[column].first +
                          (columns[column].place == VARVE_BY_PAGE ? first >> table->page_shift : first);
    return varve_wide_entries(table, chunk->ordinal)[entry] == sum;
}

static const char *check_chunk(const varve_storage *storage, const varve_chunk *chunk) {
    const varve_table *table = varve_table_of(chunk);
    assert(table->hashes.moved_words > 0);
    const varve_wide_column *columns = varve_wide_cache_of(table)->columns;
    const uint32_t cached =
        varve_rows_in_chunk(table->hashes.row_count, table->full_capacity, chunk->ordinal);
    varve_row_set moved;
    varve_row_set_init(&moved, varve_rows_in_chunk(VARVE_MIN(table->hashes.intact_count, table->rows.count),
                                                   table->full_capacity, chunk->ordinal));
    varve_dirty_rows_to_hash(chunk, &moved);
    for (uint32_t i = 0; i < table->column_count; i++) {
        const uint32_t step = columns[i].place == VARVE_BY_PAGE ? 1U << table->page_shift : 1;
        for (uint32_t row = 0; (i == 0 || columns[i].place > VARVE_POOLED) && row < cached; row += step) {
            VARVE_REQUIRE(is_entry_right(storage, chunk, &moved, i, row, VARVE_MIN(row + step, cached)));
        }
    }
    return NULL;
}

const char *varve_wide_hashes_check(const varve_storage *storage, const varve_table *table) {
    const varve_wide_cache *cache = varve_wide_cache_of(table);
    if (!cache || table->hashes.row_count == 0) {
        return NULL;
    }
    VARVE_REQUIRE(table->hashes.intact_count <= table->hashes.row_count);
    uint64_t sum = 0;
    for (const uint64_t *entry = varve_wide_entries(table, 0);
         entry < varve_wide_entries(table, table->hashes.row_capacity / cache->chunk_rows); entry++) {
        sum += *entry;
    }
    VARVE_REQUIRE(sum == cache->sum);
    const char *broken = NULL;
    for (uint32_t ordinal = 0; !broken && ordinal < table->rows.chunk_count; ordinal++) {
        broken = check_chunk(storage, varve_table_chunk_at(storage, table, ordinal));
    }
    return broken;
}
