/* Dirty tracking: what has changed, for each reader that caches something about the world.
 *
 *     which chunks, index pages and resources    a dirty set of each
 *     which pages of which column of a chunk     the masks in the column's stamp
 *     which rows came, went or moved             the masks in the stamp of column 0, which count for every
 *                                                column, narrowed by a bit per row
 *     which slots of a sparse set                that set's own dirty set, by word
 *     which values of a boxed type               their row ticks
 *     which bytes of a large value               a range log, while the row's `logged` bit is set
 *
 * A writer sets mask bits every time, but touches the dirty set only when it brings a stamp up to the present
 * tick. So a reader collects, which moves the tick on, before it clears anything. */
#ifndef VARVE_STORAGE_DIRTY_H
#define VARVE_STORAGE_DIRTY_H

#include "storage/dirty_set.h"
#include "storage/range_log.h"
#include "storage/row_set.h"
#include "storage/table.h"

/* A pointer for writing to adjacent values that have references. A stamp says when it was handed out, but the
 * program may write through it later, so the indexes keep an eye on the last few. */
typedef struct varve_loan {
    varve_entity first;
    varve_tick tick;
    uint64_t structure;
    uint32_t id;
    uint32_t count;
} varve_loan;

enum {
    VARVE_LOAN_COUNT = 4
};

/* The last call that handed out many such pointers at once, as a batch does. */
typedef struct varve_bulk_loan {
    VARVE_VECTOR(varve_entity) entities;
    uint64_t ids; /* a bit for each type, modulo 64, that was lent in this tick */
    varve_tick tick;
    uint64_t structure;
    uint64_t version;
} varve_bulk_loan;

typedef struct varve_dirty {
    varve_dirty_set chunks;
    varve_dirty_set pages; /* of the entity index */
    varve_dirty_set resources;
    varve_dirty_set sparse; /* the ids of the sparse sets that have a dirty word, or have gone */
    varve_range_log snapshot_ranges;
    varve_range_log checksum_ranges;
    uint64_t logged_ids; /* a bit for each type, modulo 64, that may have a value with a `logged` bit */
    /* Each reader has every boxed value that was last written at or before its tick. */
    varve_tick snapshot_tick;
    varve_tick checksum_tick;
    varve_loan loans[VARVE_LOAN_COUNT]; /* a ring */
    uint64_t loan_count;                /* of all that there have been */
    varve_bulk_loan bulk_loan;
} varve_dirty;

void varve_dirty_discard(varve_memory *memory, varve_dirty *dirty);

/* Hands all that was touched on to the readers, and returns a tick as varve_mark does. */
varve_tick varve_dirty_collect(varve_storage *storage);

/* Notes a loan, unless parallel systems are running: no index catches up then, so stamps say all. */
VARVE_COLD void varve_dirty_lend(varve_storage *storage, varve_entity first, uint32_t id, uint32_t count);

/* Notes a bulk loan of a type that has references, or with `continues` adds entities to the last one. */
VARVE_COLD void varve_dirty_lend_many(varve_storage *storage, uint32_t id, const varve_entity *entities,
                                      size_t count, bool continues);

/* ---- Ranged writes. For a reader whose log is full, the value is dirty as a whole instead. ---- */

/* The bits of a row's `logged`. */
enum {
    VARVE_LOGGED_FOR_SNAPSHOT = 1,
    VARVE_LOGGED_FOR_CHECKSUM = 2
};

/* Stamps one row of a boxed column as written, and logs the range. */
void varve_dirty_write_row_range(varve_storage *storage, uint32_t location, varve_range range);

/* Stamps the value that a slot has in a sparse set of a boxed type, and logs the range. */
void varve_dirty_write_sparse_range(varve_storage *storage, varve_range range);

/* Logs a range of the resource that has these masks. */
void varve_dirty_write_resource_range(varve_dirty *dirty, varve_dirty_masks *masks, varve_range range);

/* ---- Rows that come, go or move ---- */

/* Touches a chunk in which rows come or go. `stamps` are those of the chunk with this number. */
static inline void varve_touch_rows(varve_world_head *head, uint32_t number, varve_stamp *stamps) {
    if (VARVE_UNLIKELY(stamps[0].written != head->tick)) {
        stamps[0].written = head->tick;
        varve_detail_touch(head, number);
    }
}

/* Touches a chunk, and marks the pages in which rows were appended. */
static inline void varve_mark_rows_added(varve_world_head *head, uint32_t number, varve_stamp *stamps,
                                         uint64_t pages) {
    varve_touch_rows(head, number, stamps);
    varve_detail_mark(&stamps[0].dirty, pages);
}

/* Where a row's bit lies among its table's, which need not reach that far. */
static inline size_t varve_vacated_word(const varve_table *table, uint32_t ordinal, uint32_t row) {
    return (size_t)ordinal * ((table->full_capacity + 63) / 64) + row / 64;
}

/* Sets the bit of a row whose entity has left it, whether or not another takes its place. The caller touches
 * the chunk and marks the row's page. */
static inline void varve_mark_row_vacated(varve_table *table, uint32_t ordinal, uint32_t row) {
    const size_t word = varve_vacated_word(table, ordinal, row);
    if (word < table->vacated.count) {
        table->vacated.words[word] |= (uint64_t)1 << row % 64;
    }
}

/* Marks every row of a chunk as moved: whatever a reader knows of it is void. */
void varve_mark_chunk_moved(varve_storage *storage, varve_table *table, uint32_t ordinal);

/* Of an array with a bit for each of a table's first rows, the words that are a chunk's. NULL if it has none.
 */
static inline uint64_t *varve_chunk_words(const varve_chunk *chunk, uint64_t *words, size_t length,
                                          size_t *count) {
    const varve_table *table = varve_table_of(chunk);
    const size_t first = varve_vacated_word(table, chunk->ordinal, 0);
    const size_t end = VARVE_MIN(varve_vacated_word(table, chunk->ordinal + 1U, 0), length);
    *count = first < end ? end - first : 0;
    return first < end ? words + first : NULL;
}

static inline uint64_t *varve_vacated_words(const varve_chunk *chunk, size_t *count) {
    const varve_table *table = varve_table_of(chunk);
    return varve_chunk_words(chunk, table->vacated.words, table->vacated.count, count);
}

/* ---- For the checksum of a wide table. Writers keep only the snapshots' bits, which a snapshot hands on.
 * ---- */

static inline uint64_t *varve_handed_words(const varve_chunk *chunk, size_t *count) {
    const varve_table *table = varve_table_of(chunk);
    return varve_chunk_words(chunk, table->hashes.block, table->hashes.moved_words, count);
}

/* Adds the rows of a chunk that were vacated since the last checksum. Those past the table's `intact_count`
 * are new too, but need not be among these. */
static inline void varve_dirty_rows_to_hash(const varve_chunk *chunk, varve_row_set *rows) {
    size_t count, handed_count;
    const uint64_t *words = varve_vacated_words(chunk, &count),
                   *handed = varve_handed_words(chunk, &handed_count);
    uint64_t pages = chunk->stamps[0].dirty.checksum;
    count = VARVE_MIN(count, handed_count);
    for (uint32_t first, end; varve_take_page_run(&pages, chunk->page_shift, rows->limit, &first, &end);) {
        for (; first < end; first = (first | 63) + 1) {
            const uint32_t i = first / 64;
            rows->words[i] |=
                varve_word_of_rows(first, end) & (i < count ? words[i] | handed[i] : UINT64_MAX);
        }
    }
}

/* Says that the checksum has a chunk's rows in their places. */
static inline void varve_dirty_mark_rows_hashed(const varve_chunk *chunk) {
    size_t count = 0;
    uint64_t *handed = chunk->stamps[0].dirty.checksum ? varve_handed_words(chunk, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        handed[i] = 0;
    }
    chunk->stamps[0].dirty.checksum = 0;
}

/* ---- For snapshots ---- */

/* Adds the rows of a chunk that were vacated since the last snapshot. Those past the count that it saved are
 * new too, but need not be among these. */
void varve_dirty_vacated_rows(const varve_chunk *chunk, varve_row_set *rows);

/* Counts rows [first, end) as vacated, for snapshots alone. */
void varve_dirty_add_vacated(const varve_chunk *chunk, uint32_t first, uint32_t end);

/* Gives the table a bit for each row that it has room for; false after reporting. Without one, a row is as
 * dirty as its page. */
bool varve_dirty_reserve_rows(varve_storage *storage, varve_table *table);
void varve_dirty_discard_rows(varve_storage *storage, varve_table *table);

/* Says that a chunk is as a snapshot has it. */
void varve_dirty_mark_saved(const varve_chunk *chunk);

/* For validators: the first way in which a dirty set disagrees with the masks and the stamp of one of its
 * numbers, or NULL. */
const char *varve_dirty_check_masks(const varve_dirty_set *set, uint32_t number, varve_dirty_masks masks,
                                    bool is_stamped_now);

#endif
