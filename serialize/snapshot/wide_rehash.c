/* Hashing again the cells of a wide table that are dirty. */
#include "serialize/snapshot/box.h"
#include "serialize/snapshot/chunk_walk.h"
#include "serialize/snapshot/wide_hashes.h"
#include "storage/rows.h"

/* One chunk, and its part of the cache. */
typedef struct rehash {
    varve_world *world;
    const varve_table *table;
    varve_chunk chunk;
    varve_wide_cache *cache;
    uint64_t *entries;
    uint32_t before; /* rows of the table, in earlier chunks */
    uint32_t count;  /* of its own */
} rehash;

static rehash open_chunk(varve_world *world, const varve_chunk *chunk) {
    const varve_table *table = varve_table_of(chunk);
    return (rehash){world,
                    table,
                    *chunk,
                    varve_wide_cache_of(table),
                    varve_wide_entries(table, chunk->ordinal),
                    chunk->ordinal * table->full_capacity,
                    varve_table_chunk_rows(table, chunk->ordinal)};
}

static void set_entry(varve_wide_cache *cache, uint64_t *entry, uint64_t hash) {
    cache->sum += hash - *entry;
    *entry = hash;
}

/* A boxed value goes through the cache of long arrays. */
static uint64_t hash_cell(const rehash *work, uint32_t column, uint32_t row, varve_ranges written) {
    const varve_type *type = work->table->types[column];
    const varve_column_layout *layout = &work->table->columns[column];
    const char *value = varve_detail_cell(&work->chunk, layout, row);
    if (!type->is_boxed || !varve_cell_is_digested(type)) {
        return varve_sum_cells(type, work->before + row, value, 1);
    }
    const uint64_t digest =
        varve_cached_value_digest(work->world, type, varve_chunk_entities(&work->chunk)[row], value,
                                  varve_detail_row_ticks(&work->chunk, layout, row)->written, written);
    return varve_digested_cell_hash(type, work->before + row, digest);
}

/* ---- The pool ---- */

/* Rows of a chunk, which are hashed column by column. */
typedef struct row_list {
    size_t count;
    struct listed_row {
        size_t row;
        varve_cell_key key; /* without the column's */
        uint64_t sum;
    } rows[32];
} row_list;

VARVE_ALWAYS_INLINE void add_cells(row_list *list, uint64_t key, const char *values, size_t size) {
    const uint64_t second = key << 32 | key >> 32;
    struct listed_row *each = list->rows;
    const struct listed_row *end = each + list->count;
    do {
        each->sum += varve_cell_hash((varve_cell_key){key + each->key.first, second + each->key.second},
                                     values + each->row * size, size);
    } while (++each < end);
}

static VARVE_NEVER_INLINE void add_other_columns(const rehash *work, row_list *list) {
    for (uint32_t i = 1; i < work->table->column_count; i++) {
        for (size_t at = 0; work->cache->columns[i].place == VARVE_POOLED && at < list->count; at++) {
            list->rows[at].sum += hash_cell(work, i, (uint32_t)list->rows[at].row, VARVE_WHOLE_VALUE);
        }
    }
}

/* The list is not empty, and is afterwards. Strings are asked for before the plain columns, and read after.
 */
static void hash_listed(const rehash *work, row_list *list) {
    const varve_table *table = work->table;
    const varve_chunk chunk = work->chunk;
    for (uint32_t i = table->archetype->boxes_first; i < table->archetype->boxes_end; i++) {
        for (size_t at = 0; table->columns[i].tracks_rows && at < list->count; at++) {
            varve_prefetch_owned(table->types[i],
                                 varve_detail_cell(&chunk, &table->columns[i], (uint32_t)list->rows[at].row));
        }
    }
    const varve_wide_column *column = work->cache->columns;
    bool has_others = false;
    for (const varve_column_layout *layout = table->columns, *end = layout + table->column_count;
         layout < end; layout++, column++) {
        const char *values = varve_detail_cell(&chunk, layout, 0);
        // NOLINTBEGIN(bugprone-branch-clone): each copy of the loop knows which way varve_cell_hash goes
        if (column->place != VARVE_POOLED_BYTES) {
            has_others |= column->place == VARVE_POOLED;
        } else if ((size_t)layout->size - 8 <= 8) {
            add_cells(list, column->key, values, layout->size);
        } else if (layout->size == 4) {
            add_cells(list, column->key, values, 4);
        } else {
            add_cells(list, column->key, values, layout->size);
        }
        // NOLINTEND(bugprone-branch-clone)
    }
    if (has_others) {
        add_other_columns(work, list);
    }
    for (size_t at = 0; at < list->count; at++) {
        set_entry(work->cache, &work->entries[list->rows[at].row], list->rows[at].sum);
    }
    list->count = 0;
}

static void refresh_pool(const rehash *work, const varve_row_set *rows) {
    row_list list; /* not zeroed: it is long */
    list.count = 0;
    VARVE_FOR_EACH_ROW(row, rows) {
        if (row >= work->count) {
            set_entry(work->cache, &work->entries[row], 0);
            continue;
        }
        list.rows[list.count++] =
            (struct listed_row){row, varve_row_key((varve_cell_key){0, 0}, work->before + row), 0};
        if (list.count == sizeof list.rows / sizeof *list.rows) {
            hash_listed(work, &list);
        }
    }
    if (list.count > 0) {
        hash_listed(work, &list);
    }
}

/* ---- Columns that have entries of their own ---- */

static void refresh_pages(const rehash *work, uint32_t column, uint64_t pages) {
    const varve_column_layout *layout = &work->table->columns[column];
    const uint32_t shift = work->table->page_shift;
    uint64_t *entries = work->entries + work->cache->columns[column].first;
    for (; pages; pages &= pages - 1) {
        const uint32_t page = varve_lowest_bit(pages), first = VARVE_MIN(page << shift, work->count);
        set_entry(work->cache, &entries[page],
                  varve_sum_cells(work->table->types[column], work->before + first,
                                  varve_detail_cell(&work->chunk, layout, first),
                                  VARVE_MIN(work->count - first, 1U << shift)));
    }
}

/* A boxed value is not hashed again just for sharing a page with another, and one that had only ranged writes
 * waits for its ranges. */
static bool is_written(const rehash *work, const varve_column_layout *layout, uint32_t row) {
    if (!work->table->types[layout->index]->is_boxed) {
        return true;
    }
    const varve_row_ticks *ticks = varve_detail_row_ticks(&work->chunk, layout, row);
    return ticks->written > work->world->storage.dirty.checksum_tick &&
           !(ticks->logged & VARVE_LOGGED_FOR_CHECKSUM);
}

static void refresh_rows(const rehash *work, uint32_t column, const varve_row_set *moved, uint64_t pages) {
    uint64_t *entries = work->entries + work->cache->columns[column].first;
    varve_row_set rows;
    varve_row_set_copy(&rows, moved);
    varve_row_set_add_pages(&rows, pages, work->table->page_shift);
    VARVE_FOR_EACH_ROW(row, &rows) {
        if (row >= work->count) {
            set_entry(work->cache, &entries[row], 0);
        } else if (varve_row_set_has(moved, row) || is_written(work, &work->table->columns[column], row)) {
            set_entry(work->cache, &entries[row], hash_cell(work, column, row, VARVE_WHOLE_VALUE));
        }
    }
}

/* ---- A chunk ---- */

/* The rows that came, went or moved. Its limit takes in those that the cache has and the chunk no longer
 * does. */
static void find_moved(const varve_chunk *chunk, uint32_t unknown_from, uint32_t cached,
                       varve_row_set *moved) {
    const varve_table *table = varve_table_of(chunk);
    const uint32_t capacity = table->full_capacity,
                   limit =
                       varve_rows_in_chunk(VARVE_MAX(cached, table->rows.count), capacity, chunk->ordinal);
    varve_row_set_init(moved, limit);
    varve_dirty_rows_to_hash(chunk, moved);
    varve_row_set_add(moved, varve_rows_in_chunk(unknown_from, capacity, chunk->ordinal), limit);
}

static uint32_t first_unknown(const varve_table *table) {
    return VARVE_MIN(table->hashes.intact_count, table->rows.count);
}

void varve_wide_hashes_prefetch(const varve_chunk *chunk) {
    const varve_table *table = varve_table_of(chunk);
    if (!varve_wide_cache_fits(table) ||
        chunk->ordinal * table->full_capacity >= table->hashes.row_capacity) {
        return;
    }
    const varve_wide_column *columns = varve_wide_cache_of(table)->columns;
    const uint64_t *entries = varve_wide_entries(table, chunk->ordinal);
    const varve_chunk copy = *chunk;
    for (uint32_t i = 1; i < table->column_count; i++) {
        if (columns[i].place > VARVE_POOLED) {
            varve_prefetch(entries + columns[i].first);
            varve_prefetch_column(varve_detail_cell(&copy, &table->columns[i], 0));
        }
    }
    if (!copy.stamps[0].dirty.checksum) {
        return;
    }
    varve_row_set moved;
    find_moved(chunk, first_unknown(table), 0, &moved);
    varve_prefetch(entries + varve_row_set_seek(&moved, 0));
    varve_prefetch(entries + moved.limit);
    varve_prefetch_rows(chunk, &moved);
}

static void mark_rows_hashed(varve_storage *storage, const varve_chunk *chunk) {
    varve_dirty_mark_rows_hashed(chunk);
    varve_dirty_set_remove(&storage->dirty.chunks, VARVE_FOR_CHECKSUM,
                           (uint32_t)(chunk - storage->head.chunks));
}

/* The cache knows nothing of the table's rows from `unknown_from` on, and has entries for `cached` rows. */
static void refresh_chunk(varve_world *world, const varve_chunk *chunk, uint32_t unknown_from,
                          uint32_t cached) {
    const rehash work = open_chunk(world, chunk);
    const uint32_t shift = work.table->page_shift;
    varve_row_set moved;
    find_moved(chunk, unknown_from, cached, &moved);
    const uint64_t all_pages = varve_pages_of(moved.limit, shift);
    const uint64_t moved_pages =
        chunk->stamps[0].dirty.checksum |
        (unknown_from < work.before + moved.limit
             ? ~varve_low_bits((VARVE_MAX(unknown_from, work.before) - work.before) >> shift)
             : 0);
    uint64_t pooled_pages = 0;
    for (uint32_t i = 1; i < work.table->column_count; i++) {
        varve_wide_column *column = &work.cache->columns[i];
        const uint64_t written = chunk->stamps[i].dirty.checksum & all_pages;
        chunk->stamps[i].dirty.checksum = 0;
        if (column->place == VARVE_BY_PAGE) {
            refresh_pages(&work, i, written | (moved_pages & all_pages));
        } else if (column->place == VARVE_BY_ROW) {
            refresh_rows(&work, i, &moved, written);
        } else if (written && column->place != VARVE_NOT_HASHED) {
            pooled_pages |= written;
            column->first +=
                VARVE_MIN(varve_count_bits(written & ~moved_pages) << shift, UINT32_MAX - column->first);
            work.cache->has_costly_column |= column->first > 0 && column->first >= work.table->rows.count;
        }
    }
    varve_row_set_add_pages(&moved, pooled_pages, shift);
    refresh_pool(&work, &moved);
    mark_rows_hashed(&world->storage, chunk);
}

/* Takes away the entries of a chunk that has gone. */
static void drop_chunk(const varve_table *table, uint32_t ordinal) {
    varve_wide_cache *cache = varve_wide_cache_of(table);
    for (uint64_t *entry = varve_wide_entries(table, ordinal); entry < varve_wide_entries(table, ordinal + 1);
         entry++) {
        set_entry(cache, entry, 0);
    }
}

/* Refreshes a chunk, and those in which the table's rows now end or used to. */
static void refresh_with_tail(varve_world *world, varve_table *table, uint32_t ordinal) {
    const varve_storage *storage = &world->storage;
    const uint32_t from = first_unknown(table), cached = table->hashes.row_count,
                   end = VARVE_MAX(cached, table->rows.count);
    bool is_done = false;
    for (uint32_t at = from < table->full_capacity ? 0 : from / table->full_capacity;
         from < end && (uint64_t)at * table->full_capacity < end; at++) {
        if (at < table->rows.chunk_count) {
            refresh_chunk(world, varve_table_chunk_at(storage, table, at), from, cached);
        } else {
            drop_chunk(table, at);
        }
        is_done |= at == ordinal;
    }
    table->hashes.row_count = table->hashes.intact_count = table->rows.count;
    if (!is_done && varve_table_chunk_rows(table, ordinal) > 0) {
        refresh_chunk(world, varve_table_chunk_at(storage, table, ordinal), table->rows.count,
                      table->rows.count);
    }
}

/* ---- The table ---- */

static void total(varve_storage *storage, varve_table *table) {
    storage->hashes.tables -= table->hashes.total;
    storage->hashes.tables += table->hashes.total = varve_wide_table_hash(storage, table);
}

static void mark_hashed(varve_storage *storage, const varve_chunk *chunk) {
    for (uint32_t i = 1; i < varve_table_of(chunk)->column_count; i++) {
        chunk->stamps[i].dirty.checksum = 0;
    }
    mark_rows_hashed(storage, chunk);
}

void varve_wide_hashes_refresh(varve_world *world, const varve_chunk *chunk) {
    varve_storage *storage = &world->storage;
    varve_table *table = varve_table_of(chunk);
    if (!varve_wide_cache_fits(table) && (table->rows.count == 0 || !varve_wide_cache_make(storage, table))) {
        table->hashes.intact_count = 0;
        varve_forget_value_hashes(world); /* those of this table's values will not be kept up to date */
        for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
            mark_hashed(storage, varve_table_chunk_at(storage, table, ordinal));
        }
    } else {
        refresh_with_tail(world, table, chunk->ordinal);
        if (varve_wide_cache_of(table)->has_costly_column && varve_wide_cache_make(storage, table)) {
            refresh_with_tail(world, table, chunk->ordinal);
        }
    }
    if (varve_table_chunk_rows(table, chunk->ordinal) == 0) {
        mark_hashed(storage, chunk);
    }
    total(storage, table);
}

void varve_wide_hashes_mend(varve_world *world, uint32_t location, uint32_t column, varve_ranges written) {
    const varve_chunk *chunk = varve_chunk_at(&world->storage, location);
    varve_table *table = varve_table_of(chunk);
    if (!varve_wide_cache_fits(table)) {
        total(&world->storage, table);
        return;
    }
    const rehash work = open_chunk(world, chunk);
    const varve_wide_column *record = &work.cache->columns[column];
    const uint32_t row = varve_row_at(location);
    if (record->place == VARVE_BY_ROW) {
        set_entry(work.cache, &work.entries[record->first + row], hash_cell(&work, column, row, written));
    } else if (record->place == VARVE_BY_PAGE) {
        refresh_pages(&work, column, (uint64_t)1 << (row >> table->page_shift));
    } else {
        varve_row_set rows;
        varve_row_set_init(&rows, work.count);
        varve_row_set_add(&rows, row, row + 1);
        refresh_pool(&work, &rows);
    }
    total(&world->storage, table);
}
