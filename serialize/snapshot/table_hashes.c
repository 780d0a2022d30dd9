/* The checksum's cache of a table that is not wide: a hash for each run of each column, and their sums. A
 * table that finds no memory for one is hashed whole whenever it is dirty. */
#include "serialize/snapshot/chunk_walk.h"
#include "serialize/snapshot/wide_hashes.h"
#include "storage/base/require.h"
#include "storage/rows.h"

typedef enum column_kind {
    UNHASHED,
    PACKED, /* its bytes are its encoding */
    ENCODED,
    /* A boxed value is a run by itself. Its entity is kept after its hash, so that it is not hashed again
     * just for sharing a dirty page with another. */
    BOXED,
} column_kind;

/* The cache begins with one of these for each column. */
typedef struct column_hashes {
    uint64_t sum;
    uint64_t hash; /* varve_column_hash of the sum */
    uint64_t *runs;
    uint32_t shift;
    column_kind kind;
} column_hashes;

static size_t run_words(const column_hashes *column) {
    return column->kind == BOXED ? 2 : column->kind != UNHASHED;
}

static bool is_wide(const varve_table *table) {
    return table->hashes.block ? table->hashes.moved_words > 0 : varve_is_wide(table->archetype);
}

static column_hashes *columns_of(const varve_table *table) {
    return table->rows.count <= table->hashes.row_capacity ? table->hashes.block : NULL;
}

/* ---- Hashing ---- */

static VARVE_NEVER_INLINE uint64_t digest_rows(const varve_storage *storage, const varve_table *table,
                                               uint32_t column, uint32_t row, uint32_t end) {
    varve_digest digest;
    varve_digest_begin(&digest);
    for (uint32_t count; row < end; row += count) {
        const varve_row_run run = varve_table_run_at(storage, table, row);
        count = VARVE_MIN(run.end - run.first, end - row);
        varve_digest_add(&digest, table->types[column],
                         varve_detail_cell(run.chunk, &table->columns[column], run.first), count);
    }
    return varve_digest_end(&digest);
}

static uint64_t hash_run(const varve_storage *storage, const varve_table *table, uint32_t column,
                         uint32_t shift, uint32_t run) {
    const varve_column_layout *layout = &table->columns[column];
    const varve_type *type = table->types[column];
    const uint32_t first = run << shift, count = VARVE_MIN(table->rows.count - first, 1U << shift);
    const bool is_in_first = first + count <= table->full_capacity;
    const char *values = is_in_first ? varve_table_values(table, 0, layout) + (size_t)first * layout->size
                                     : varve_table_cell(table, layout, first);
    if (shift == 0) {
        return varve_hash_pair(run, varve_value_digest(type, values, NULL, VARVE_WHOLE_VALUE));
    }
    /* In a stripe, a column runs on from one chunk to the next. */
    const bool is_in_one_piece =
        is_in_first || (count <= table->full_capacity && varve_table_cell(table, layout, first + count - 1) ==
                                                             values + (size_t)(count - 1) * layout->size);
    return varve_hash_pair(run, is_in_one_piece && (!type || type->shape.is_packed)
                                    ? varve_hash(values, (size_t)count * layout->size)
                                    : digest_rows(storage, table, column, first, first + count));
}

uint64_t varve_table_column_hash(const varve_storage *storage, const varve_table *table, uint32_t column) {
    const varve_type *type = table->types[column];
    if (is_wide(table)) {
        return varve_wide_column_hash(storage, table, column);
    }
    if (columns_of(table)) {
        return columns_of(table)[column].hash;
    }
    const uint32_t shift = varve_run_shift(type);
    uint64_t sum = 0;
    for (uint32_t run = 0; varve_is_hashed(type) && run < varve_run_count(table->rows.count, shift); run++) {
        sum += hash_run(storage, table, column, shift, run);
    }
    return varve_column_hash(type, sum);
}

static uint64_t hash_table(const varve_storage *storage, const varve_table *table) {
    const column_hashes *columns = columns_of(table);
    uint64_t components = 0;
    if (table->rows.count == 0) {
        return 0;
    }
    for (uint32_t i = 1; i < table->column_count; i++) {
        components += columns ? columns[i].hash : varve_table_column_hash(storage, table, i);
    }
    return varve_hash_pair(columns ? columns[0].hash : varve_table_column_hash(storage, table, 0),
                           components);
}

static void total_table(varve_storage *storage, varve_table *table) {
    storage->hashes.tables -= table->hashes.total;
    storage->hashes.tables += table->hashes.total = hash_table(storage, table);
}

/* ---- Fitting the cache to the table ---- */

static column_kind kind_of(const varve_type *type) {
    if (!varve_is_hashed(type)) {
        return UNHASHED;
    }
    if (varve_run_shift(type) == 0) {
        return type->is_boxed ? BOXED : ENCODED;
    }
    return !type || type->shape.is_packed ? PACKED : ENCODED;
}

/* Returns the cache's size. `columns` may be NULL. */
static size_t lay_out(const varve_table *table, uint32_t capacity, column_hashes *columns) {
    size_t words = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        column_hashes column = {.shift = varve_run_shift(table->types[i]), .kind = kind_of(table->types[i])};
        if (columns) {
            column.runs = (uint64_t *)(void *)(columns + table->column_count) + words;
            columns[i] = column;
        }
        words += varve_run_count(capacity, column.shift) * run_words(&column);
    }
    return table->column_count * sizeof *columns + words * sizeof(uint64_t);
}

/* It grows when the table's own memory has, so a table that is warm keeps its cache. */
static bool grow(varve_storage *storage, varve_table *table) {
    varve_table_hashes *hashes = &table->hashes;
    const uint64_t room = (uint64_t)table->rows.capacity * table->rows.chunk_count;
    const uint32_t capacity =
        (uint32_t)VARVE_MIN(VARVE_MAX(room, (uint64_t)hashes->row_capacity * 2), UINT32_MAX);
    const size_t bytes = lay_out(table, capacity, NULL);
    varve_memory quiet = varve_memory_quiet(&storage->memory);
    column_hashes *columns = varve_allocate_aligned(&quiet, bytes, VARVE_PLAIN_ALIGN, "a checksum");
    if (!columns) {
        return false;
    }
    storage->memory.bytes = quiet.bytes;
    lay_out(table, capacity, columns);
    for (uint32_t i = 0; hashes->row_count > 0 && i < table->column_count; i++) {
        const column_hashes *old = (column_hashes *)hashes->block + i;
        columns[i].sum = old->sum;
        columns[i].hash = old->hash;
        memcpy(columns[i].runs, old->runs,
               varve_run_count(hashes->row_count, old->shift) * run_words(old) * sizeof *old->runs);
    }
    varve_release(&storage->memory, hashes->block, hashes->bytes, 1);
    *hashes = (varve_table_hashes){.total = hashes->total,
                                   .block = columns,
                                   .bytes = bytes,
                                   .row_count = hashes->row_count,
                                   .row_capacity = capacity};
    return true;
}

static void fit_column(column_hashes *column, const varve_type *type, uint32_t old_runs, uint32_t runs) {
    const size_t words = run_words(column);
    if (old_runs == 0) {
        column->sum = 0;
    }
    for (size_t at = runs * words; at < old_runs * words; at += words) {
        column->sum -= column->runs[at];
    }
    for (size_t at = old_runs * words; at < runs * words; at++) {
        column->runs[at] = 0;
    }
    if (old_runs == 0 || runs < old_runs) {
        column->hash = varve_column_hash(type, column->sum);
    }
}

static void mark_from(varve_storage *storage, const varve_table *table, uint32_t row) {
    while (row < table->rows.count) {
        const varve_row_run run = varve_table_run_at(storage, table, row);
        run.chunk->stamps[0].dirty.checksum |= varve_detail_pages(run.first, run.end, table->page_shift);
        varve_dirty_set_add(&storage->dirty.chunks, VARVE_FOR_CHECKSUM,
                            (uint32_t)(run.chunk - storage->head.chunks));
        row += run.end - run.first;
    }
}

/* Gives the cache the table's count of runs, and marks the rows from the last that both have. */
static void fit(varve_world *world, varve_table *table) {
    varve_storage *storage = &world->storage;
    const uint32_t had = table->hashes.row_count, count = table->rows.count;
    if (count > table->hashes.row_capacity && !grow(storage, table)) {
        table->hashes.row_count = 0;
        varve_forget_value_hashes(world); /* those of this table's values will not be kept up to date */
        return;
    }
    column_hashes *columns = table->hashes.block;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const uint32_t shift = columns[i].shift;
        if (had == 0 || (had - 1) >> shift != (count - 1) >> shift) {
            fit_column(&columns[i], table->types[i], varve_run_count(had, shift),
                       varve_run_count(count, shift));
        }
    }
    table->hashes.row_count = count;
    mark_from(storage, table, VARVE_MAX(VARVE_MIN(had, count), 1) - 1);
}

/* ---- Refreshing ---- */

static void set_run(column_hashes *column, uint64_t *entry, uint64_t hash) {
    column->sum += hash - *entry;
    *entry = hash;
}

/* Of rows [row, end) of a chunk, in a BOXED column. A value that had only ranged writes waits for its ranges.
 */
static void refresh_values(varve_world *world, const varve_chunk *chunk, uint32_t index, uint32_t row,
                           uint32_t end, varve_ranges written) {
    const varve_table *table = varve_table_of(chunk);
    const varve_column_layout *layout = &table->columns[index];
    column_hashes *column = (column_hashes *)table->hashes.block + index;
    const uint32_t before = chunk->ordinal * table->full_capacity;
    const varve_entity *entities = varve_chunk_entities(chunk);
    const varve_row_ticks *ticks = varve_detail_row_ticks(chunk, layout, row);
    const varve_tick since = world->storage.dirty.checksum_tick;
    for (uint64_t *entry = column->runs + ((size_t)before + row) * 2; row < end; row++, ticks--, entry += 2) {
        const bool is_due = ticks->written > since
                                ? written.items || !(ticks->logged & VARVE_LOGGED_FOR_CHECKSUM)
                                : entry[1] != entities[row];
        if (is_due) {
            const uint64_t digest =
                varve_cached_value_digest(world, table->types[index], entities[row],
                                          varve_detail_cell(chunk, layout, row), ticks->written, written);
            set_run(column, entry, varve_hash_pair(before + row, digest));
            entry[1] = entities[row];
        }
    }
}

/* Hashes the dirty runs of a column in chunks [first, end). One that lies in two chunks is hashed once. */
static VARVE_NEVER_INLINE void refresh_column(varve_world *world, const varve_table *table, uint32_t index,
                                              uint32_t first, uint32_t end) {
    column_hashes *column = (column_hashes *)table->hashes.block + index;
    const uint64_t old_sum = column->sum;
    for (uint32_t ordinal = first, run = 0; ordinal < end; ordinal++) {
        const varve_stamp *stamps = table->rows.stamps + (size_t)ordinal * table->column_count;
        const uint32_t before = ordinal * table->full_capacity, rows = varve_table_chunk_rows(table, ordinal);
        uint64_t pages = stamps[0].dirty.checksum | stamps[index].dirty.checksum;
        for (uint32_t row, row_end; varve_take_page_run(&pages, table->page_shift, rows, &row, &row_end);) {
            if (column->kind == BOXED) {
                refresh_values(world, varve_table_chunk_at(&world->storage, table, ordinal), index, row,
                               row_end, VARVE_WHOLE_VALUE);
                continue;
            }
            for (run = VARVE_MAX(run, (before + row) >> column->shift);
                 run < varve_run_count(before + row_end, column->shift); run++) {
                set_run(column, &column->runs[run],
                        hash_run(&world->storage, table, index, column->shift, run));
            }
        }
    }
    if (column->sum != old_sum) {
        column->hash = varve_column_hash(table->types[index], column->sum);
    }
}

static void refresh_packed(const varve_table *table, uint32_t index, uint64_t pages) {
    column_hashes *column = (column_hashes *)table->hashes.block + index;
    const char *values = varve_table_values(table, 0, &table->columns[index]);
    const size_t size = table->columns[index].size;
    const uint32_t count = table->rows.count, run_rows = 1U << column->shift;
    if (count <= run_rows) {
        column->sum = column->runs[0] = varve_hash_pair(0, varve_hash(values, count * size));
    }
    for (uint32_t first = 0; count > run_rows && first < count; first += run_rows) {
        const uint32_t end = VARVE_MIN(first + run_rows, count), run = first >> column->shift;
        if (pages & varve_detail_pages(first, end, table->page_shift)) {
            set_run(column, &column->runs[run],
                    varve_hash_pair(run, varve_hash(values + first * size, (end - first) * size)));
        }
    }
    column->hash = varve_column_hash(table->types[index], column->sum);
}

/* Most tables of a game have one chunk, and most columns are packed. They are listed as bits first, which
 * takes no branches and says which comes next. */
static void refresh_small_table(varve_world *world, const varve_table *table) {
    const column_hashes *columns = table->hashes.block;
    const varve_stamp *stamps = table->rows.stamps;
    const uint64_t moved = stamps[0].dirty.checksum;
    uint64_t packed = 0, others = 0;
    for (uint32_t i = table->column_count; i-- > 0;) {
        const bool is_due = (moved | stamps[i].dirty.checksum) != 0;
        packed = packed << 1 | (uint64_t)(is_due & (columns[i].kind == PACKED));
        others = others << 1 | (uint64_t)(is_due & (columns[i].kind > PACKED));
    }
    while (packed) {
        const uint32_t index = varve_lowest_bit(packed);
        if (packed &= packed - 1) {
            varve_prefetch_column(varve_table_values(table, 0, &table->columns[varve_lowest_bit(packed)]));
        }
        refresh_packed(table, index, moved | stamps[index].dirty.checksum);
    }
    for (; others; others &= others - 1) {
        refresh_column(world, table, varve_lowest_bit(others), 0, 1);
    }
}

static bool is_dirty(const varve_storage *storage, const varve_table *table, uint32_t ordinal) {
    return varve_dirty_set_has(&storage->dirty.chunks, VARVE_FOR_CHECKSUM,
                               table->rows.chunks[ordinal].number);
}

/* Takes a dirty chunk together with its dirty neighbours, column by column, which follows the memory. */
static void refresh_around(varve_world *world, varve_table *table, uint32_t ordinal) {
    varve_storage *storage = &world->storage;
    const column_hashes *columns = columns_of(table);
    uint32_t first = ordinal, end = ordinal + 1;
    while (first > 0 && (!columns || is_dirty(storage, table, first - 1))) {
        first--;
    }
    while (end < table->rows.chunk_count && (!columns || is_dirty(storage, table, end))) {
        end++;
    }
    if (columns && table->rows.chunk_count == 1 && table->rows.count > 0 && table->column_count <= 64) {
        refresh_small_table(world, table);
    } else {
        for (uint32_t i = 0; columns && i < table->column_count; i++) {
            if (columns[i].kind != UNHASHED) {
                refresh_column(world, table, i, first, end);
            }
        }
    }
    varve_stamp *stamps = table->rows.stamps + (size_t)first * table->column_count;
    for (size_t i = 0; i < (size_t)(end - first) * table->column_count; i++) {
        stamps[i].dirty.checksum = 0;
    }
    for (ordinal = first; ordinal < end; ordinal++) {
        varve_dirty_set_remove(&storage->dirty.chunks, VARVE_FOR_CHECKSUM,
                               table->rows.chunks[ordinal].number);
    }
    total_table(storage, table);
}

VARVE_ALWAYS_INLINE void prefetch_chunk(const varve_chunk *chunk) {
    if (chunk->block && varve_table_of(chunk)->hashes.moved_words > 0) {
        varve_wide_hashes_prefetch(chunk);
    } else if (chunk->block && chunk->stamps[0].dirty.checksum) {
        varve_prefetch_bytes(chunk->block, 4 * VARVE_CACHE_LINE);
    }
}

static void refresh_chunk(varve_world *world, const varve_chunk *chunk) {
    varve_table *table = varve_table_of(chunk);
    if (table->rows.count != table->hashes.row_count) {
        fit(world, table);
        /* That may have marked chunks whose numbers have had their turn. They are next to the last. */
        const uint32_t last = VARVE_MAX(varve_table_filled_chunks(table), 1) - 1;
        if (last != chunk->ordinal) {
            refresh_around(world, table, last);
        }
    }
    refresh_around(world, table, chunk->ordinal);
}

void varve_table_hashes_refresh(varve_world *world) {
    varve_storage *storage = &world->storage;
    varve_chunk_walk walk;
    varve_walk_chunks(&walk, storage, VARVE_FOR_CHECKSUM, NULL);
    for (const varve_walked_chunk *at; (at = varve_chunk_walk_next(&walk));) {
        const varve_chunk *chunk = varve_chunk_numbered(storage, at->number);
        prefetch_chunk(varve_chunk_numbered(storage, at[1].number));
        if (!chunk->block || !varve_dirty_set_has(&storage->dirty.chunks, VARVE_FOR_CHECKSUM, at->number)) {
            continue; /* it was hashed along with another of its table */
        }
        if (is_wide(varve_table_of(chunk))) {
            varve_wide_hashes_refresh(world, chunk);
        } else {
            refresh_chunk(world, chunk);
        }
    }
    varve_dirty_set_clear(&storage->dirty.chunks, VARVE_FOR_CHECKSUM);
}

void varve_table_hashes_mend(varve_world *world, uint32_t location, uint32_t id, varve_ranges written) {
    varve_storage *storage = &world->storage;
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const uint32_t index = varve_detail_column(chunk, id)->index;
    varve_table *table = index > 0 ? varve_table_of(chunk) : NULL;
    if (table && is_wide(table)) {
        varve_wide_hashes_mend(world, location, index, written);
        return;
    }
    column_hashes *column = table && columns_of(table) ? &columns_of(table)[index] : NULL;
    if (!column || column->kind == UNHASHED) {
        return;
    }
    if (column->kind == BOXED) {
        refresh_values(world, chunk, index, varve_row_at(location), varve_row_at(location) + 1, written);
    } else {
        const uint32_t run =
            (chunk->ordinal * table->full_capacity + varve_row_at(location)) >> column->shift;
        set_run(column, &column->runs[run], hash_run(storage, table, index, column->shift, run));
    }
    column->hash = varve_column_hash(table->types[index], column->sum);
    total_table(storage, table);
}

/* ---- Validating ---- */

static bool is_run_dirty(const varve_storage *storage, const varve_table *table, uint32_t index, uint32_t row,
                         uint32_t end) {
    for (; row < end; row++) {
        const varve_row_run at = varve_table_run_at(storage, table, row);
        const uint64_t pages = at.chunk->stamps[0].dirty.checksum | at.chunk->stamps[index].dirty.checksum;
        if ((pages >> (at.first >> table->page_shift) & 1) ||
            varve_range_log_has(&storage->dirty.checksum_ranges, table->columns[index].id,
                                varve_slot(varve_chunk_entities(at.chunk)[at.first]))) {
            return true;
        }
    }
    return false;
}

static const char *check_column(const varve_storage *storage, const varve_table *table, uint32_t index) {
    const column_hashes *column = (const column_hashes *)table->hashes.block + index;
    const uint32_t cached = table->hashes.row_count, count = table->rows.count;
    uint64_t sum = 0;
    for (uint32_t run = 0; column->kind != UNHASHED && run < varve_run_count(cached, column->shift); run++) {
        const uint32_t first = run << column->shift, end = VARVE_MIN(first + (1U << column->shift), cached);
        const uint64_t hash = column->runs[run * run_words(column)];
        VARVE_REQUIRE(end != VARVE_MIN(first + (1U << column->shift), count) ||
                      is_run_dirty(storage, table, index, first, end) ||
                      hash == hash_run(storage, table, index, column->shift, run));
        sum += hash;
    }
    VARVE_REQUIRE(column->sum == sum && column->hash == varve_column_hash(table->types[index], sum));
    return NULL;
}

static const char *check_table(const varve_storage *storage, const varve_table *table) {
    bool has_dirty_chunk = false;
    for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
        has_dirty_chunk |= is_dirty(storage, table, ordinal);
    }
    if (is_wide(table)) {
        VARVE_REQUIRE(has_dirty_chunk || table->hashes.total == varve_wide_table_hash(storage, table));
        VARVE_REQUIRE(has_dirty_chunk || !varve_wide_cache_fits(table) ||
                      table->hashes.intact_count == table->rows.count);
        return varve_wide_hashes_check(storage, table);
    }
    VARVE_REQUIRE(has_dirty_chunk || !columns_of(table) || table->hashes.row_count == table->rows.count);
    VARVE_REQUIRE(has_dirty_chunk || table->hashes.total == hash_table(storage, table));
    const char *broken = NULL;
    for (uint32_t i = 0; !broken && table->hashes.row_count > 0 && i < table->column_count; i++) {
        broken = check_column(storage, table, i);
    }
    return broken;
}

const char *varve_table_hashes_check(const varve_storage *storage) {
    uint64_t total = 0;
    for (size_t i = 0; i < storage->tables.count; i++) {
        const varve_table *table = varve_table_list_read(&storage->tables)[i];
        const char *broken = check_table(storage, table);
        if (broken) {
            return broken;
        }
        total += table->hashes.total;
    }
    VARVE_REQUIRE(total == storage->hashes.tables);
    return NULL;
}
