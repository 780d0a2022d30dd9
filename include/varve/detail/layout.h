/* The part of a world that inline accessors read. Nothing under detail/ is API: it changes with the soname.
 *
 *     handle --slot--> record --location--> chunk --component id--> column --row--> value
 *
 * A component that many entities have also has a shortcut, from the location straight to the column.
 */
#ifndef VARVE_DETAIL_LAYOUT_H
#define VARVE_DETAIL_LAYOUT_H

#include <varve/base.h>

#if defined(__GNUC__)
#define VARVE_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define VARVE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define VARVE_PURE __attribute__((pure))
#define VARVE_COLD __attribute__((cold))
#else
#define VARVE_LIKELY(condition) (condition)
#define VARVE_UNLIKELY(condition) (condition)
#define VARVE_PURE
#define VARVE_COLD
#endif

VARVE_BEGIN_DECLARATIONS

enum {
    VARVE_PAGE_SLOT_BITS = 12, /* the entity index is kept in pages of this many slots */
    VARVE_PAGE_SLOTS = 1 << VARVE_PAGE_SLOT_BITS,
    VARVE_ROW_BITS = 12,
    VARVE_CHUNK_ROWS = 1 << VARVE_ROW_BITS, /* the most that a chunk holds */
    VARVE_BAND_ROWS = 32,                   /* see varve_row_ticks */
    VARVE_SHORTCUT_COUNT = 32,
    VARVE_TRACKS_POINTERS = 2,
};

/* A slot of the entity index. A dead slot points into chunk 0, which has no columns. */
typedef struct varve_record {
    uint32_t generation;
    uint32_t location; /* chunk number above VARVE_ROW_BITS, row below */
} varve_record;

/* Where a component lies in each chunk of a table. */
typedef struct varve_column_layout {
    uint32_t id; /* 0 in an empty entry of a lookup, and for the handles */
    uint32_t offset;
    uint32_t size;
    uint16_t index; /* among the table's columns, and so among a chunk's stamps */
    /* Not 0 for VARVE_TRACK_ROWS, and for values that snapshots save one by one. VARVE_TRACKS_POINTERS if
     * they have references. */
    uint8_t tracks_rows;
    uint8_t band_count; /* per chunk; 0 unless it tracks rows */
} varve_column_layout;

/* The pages, of up to 64, that have been written. */
typedef struct varve_dirty_masks {
    uint64_t snapshot; /* since the last snapshot was taken or restored */
    uint64_t checksum; /* since the last checksum */
} varve_dirty_masks;

/* What has happened to one column of one chunk. */
typedef struct varve_stamp {
    varve_tick written; /* or added */
    varve_tick added;
    varve_dirty_masks dirty;
} varve_stamp;

/* A column that tracks rows has one of these per row. It also has a tick per band of VARVE_BAND_ROWS rows of
 * its block, which no `written` in the band exceeds, so that a search for changes can skip the band. Both run
 * backwards from the first value:
 *
 *     | ... row 1, row 0 | ... band 1, band 0 | value 0, value 1 ... | */
typedef struct varve_row_ticks {
    varve_tick written;
    varve_tick added : 56;
    /* A bit for each reader whose range log has all that changed in the value. A whole write clears them. */
    varve_tick logged : 8;
} varve_row_ticks;

/* A chunk has a block of memory to itself, or shares a stripe: a block that is laid out like one chunk,
 * `span` times as long. */
typedef struct varve_chunk {
    char *block;
    const varve_column_layout *lookup; /* its table's columns, hashed by id */
    varve_stamp *stamps;
    uint16_t lookup_mask;
    uint16_t first_row;      /* among the rows of its block */
    unsigned page_shift : 4; /* row >> page_shift is a bit of a stamp's masks */
    unsigned ordinal : 20;   /* among its table's chunks */
    unsigned span : 8;       /* how many chunks its block holds */
} varve_chunk;

/* All that a write to one column of one chunk needs. */
typedef struct varve_column_place {
    char *values;
    varve_stamp *stamp;     /* NULL if a write needs the full lookup */
    varve_row_ticks *ticks; /* of the chunk's first row; NULL unless the column tracks rows */
    uint32_t band_distance; /* from the tick of that row's band to `values`, in bytes */
    uint16_t band_row;      /* that row's place in its band */
    uint8_t page_shift;
} varve_column_place;

/* Both arrays are by chunk number. Reads have a narrow one of their own, which saves them a shift. */
typedef struct varve_shortcut {
    char **values;
    varve_column_place *places;
    uint32_t id; /* 0 in an empty entry */
    uint32_t size;
    size_t capacity;
} varve_shortcut;

typedef struct varve_component_ticks {
    varve_tick row_written;
    varve_tick run_written;
    varve_tick added;
    varve_tick removed;
} varve_component_ticks;

struct varve_query_head;

/* The first member of every world. */
typedef struct varve_world_head {
    varve_record **records; /* per page of the index */
    varve_chunk *chunks;    /* by chunk number */
    varve_component_ticks *ticks;
    uint32_t page_count;
    uint32_t sparse_type_count;
    varve_tick tick;    /* what a write stamps now */
    uint64_t structure; /* moves with every structural change */
    uint64_t bindings;  /* moves when a query's cached columns may have; not 0 once there is a query */
    /* While parallel systems run, hears of each access to a component or resource, and of its query if any.
     */
    void (*audit)(const struct varve_world_head *head, const struct varve_query_head *query, uint32_t id,
                  bool writes);
    varve_shortcut shortcuts[VARVE_SHORTCUT_COUNT]; /* a component's is at its id modulo their count */
} varve_world_head;

#ifdef NDEBUG
#define VARVE_AUDIT(head, query, id, writes) ((void)0)
#else
#define VARVE_AUDIT(head, query, id, writes) \
    (VARVE_UNLIKELY((head)->audit) ? (head)->audit(head, query, id, writes) : (void)0)
#endif

/* The first member of every query. */
typedef struct varve_query_head {
    varve_world_head *world;
    const uint32_t *ids; /* per term */
    uint32_t term_count;
    uint32_t writable; /* a bit per term */
} varve_query_head;

/* Where a query's term lies in a chunk. */
typedef struct varve_term_column {
    void *values;       /* NULL if the table lacks it */
    varve_stamp *stamp; /* NULL unless the term is writable, and a write has no row ticks to set */
} varve_term_column;

struct varve_iter;

typedef struct varve_cursor {
    const varve_query_head *query;
    bool (*step)(struct varve_iter *it); /* moves to the next run; NULL once the loop has ended */
    uint64_t structure;
    /* If the run is a whole chunk that its query has cached, the world's as of then; otherwise 0. */
    uint64_t bindings;
    const varve_term_column *cached; /* per term, for such a run */
    uint64_t pages;                  /* the mask of such a run's */
    uint64_t versions;               /* the sum of those of the query's sparse sets, and of `list_version` */
    union {
        varve_tick since;    /* if it is `filtered` */
        varve_entity target; /* whose referrers it steps over */
    };
    const varve_entity *list; /* what is left of an array that it steps over */
    const varve_entity *list_end;
    const uint64_t *list_version; /* may be NULL */
    uint32_t position;            /* among the query's tables; or the last slot, if it goes by slot */
    uint32_t chunk;               /* the number of this run's; 0 outside the loop */
    uint32_t first_row;           /* of this run, in its chunk */
    uint32_t end_row;
    /* Masks with a bit per term, for this run. Both are 0 outside one. */
    uint32_t columns;      /* it is a column of the chunk, or the table lacks it */
    uint32_t present;      /* it is decided entity by entity, and these have it */
    uint32_t reference_id; /* the component through which those refer to `target` */
    bool filtered;
    bool has_own_order; /* only `step` knows what comes next */
} varve_cursor;

/* The rows of a batch up to `end` that follow the last segment. They lie in one chunk. */
typedef struct varve_batch_segment {
    uint32_t chunk;
    uint32_t end;
} varve_batch_segment;

/* The component's column, or else an entry whose id is 0. */
static inline const varve_column_layout *varve_detail_find(const varve_column_layout *lookup, uint32_t mask,
                                                           uint32_t id) {
    const varve_column_layout *column = &lookup[id & mask];
    if (VARVE_LIKELY(column->id == id)) {
        return column;
    }
    for (uint32_t probe = id; column->id != id && column->id != 0;) {
        column = &lookup[++probe & mask];
    }
    return column;
}

static inline const varve_column_layout *varve_detail_column(const varve_chunk *chunk, uint32_t id) {
    return varve_detail_find(chunk->lookup, chunk->lookup_mask, id);
}

/* Where the column begins in the chunk's block. */
static inline char *varve_detail_origin(const varve_chunk *chunk, const varve_column_layout *column) {
    return chunk->block + (size_t)column->offset * chunk->span;
}

static inline char *varve_detail_cell(const varve_chunk *chunk, const varve_column_layout *column,
                                      uint32_t row) {
    return varve_detail_origin(chunk, column) + (size_t)(chunk->first_row + row) * column->size;
}

static inline uint32_t varve_detail_locate_in(varve_record *const *pages, uint32_t page_count,
                                              varve_entity entity) {
    const uint32_t slot = (uint32_t)entity;
    if (VARVE_UNLIKELY(slot >> VARVE_PAGE_SLOT_BITS >= page_count)) {
        return 0;
    }
    const varve_record *record = &pages[slot >> VARVE_PAGE_SLOT_BITS][slot % VARVE_PAGE_SLOTS];
    if (VARVE_UNLIKELY(record->generation != (uint32_t)(entity >> 32))) {
        return 0;
    }
    return record->location;
}

/* The entity's location, which is in chunk 0 unless it is alive. */
static inline uint32_t varve_detail_locate(const varve_world_head *head, varve_entity entity) {
    return varve_detail_locate_in(head->records, head->page_count, entity);
}

/* Threads that write different chunks of one component share its ticks. They all store the same value. */
static inline varve_tick varve_detail_peek(const varve_tick *shared) {
#if defined(__GNUC__)
    return __atomic_load_n(shared, __ATOMIC_RELAXED);
#else
    return *(const volatile varve_tick *)shared;
#endif
}

static inline void varve_detail_store(varve_tick *shared, varve_tick now) {
#if defined(__GNUC__)
    __atomic_store_n(shared, now, __ATOMIC_RELAXED);
#else
    *(volatile varve_tick *)shared = now;
#endif
}

static inline void varve_detail_publish(varve_tick *shared, varve_tick now) {
    if (VARVE_UNLIKELY(varve_detail_peek(shared) != now)) {
        varve_detail_store(shared, now);
    }
}

/* The mask of the pages that hold rows [first, end), which is not empty. */
static inline uint64_t varve_detail_pages(uint32_t first, uint32_t end, uint32_t page_shift) {
    return (UINT64_MAX << (first >> page_shift)) & (UINT64_MAX >> (63 - ((end - 1) >> page_shift)));
}

static inline void varve_detail_set_written(varve_row_ticks *ticks, varve_tick now) {
    ticks->written = now;
    ticks->logged = 0;
}

/* These two take the column's origin, and a row of the block. */
static inline varve_tick *varve_detail_band_tick_at(char *origin, uint32_t row) {
    return (varve_tick *)(void *)origin - 1 - row / VARVE_BAND_ROWS;
}

static inline varve_row_ticks *varve_detail_row_ticks_at(char *origin, const varve_column_layout *column,
                                                         uint32_t span, uint32_t row) {
    return (varve_row_ticks *)(void *)(origin - sizeof(varve_tick) * column->band_count * span) - 1 - row;
}

static inline varve_tick *varve_detail_band_tick(const varve_chunk *chunk, const varve_column_layout *column,
                                                 uint32_t row) {
    return varve_detail_band_tick_at(varve_detail_origin(chunk, column), chunk->first_row + row);
}

static inline varve_row_ticks *varve_detail_row_ticks(const varve_chunk *chunk,
                                                      const varve_column_layout *column, uint32_t row) {
    return varve_detail_row_ticks_at(varve_detail_origin(chunk, column), column, chunk->span,
                                     chunk->first_row + row);
}

/* A band may reach into the next chunk of a stripe, and so be shared by threads. */
static inline void varve_detail_stamp_bands(const varve_chunk *chunk, const varve_column_layout *column,
                                            uint32_t first, uint32_t end, varve_tick now) {
    char *origin = varve_detail_origin(chunk, column);
    const uint32_t block_end = chunk->first_row + end;
    for (uint32_t row = chunk->first_row + first; row < block_end; row = (row | (VARVE_BAND_ROWS - 1)) + 1) {
        varve_detail_store(varve_detail_band_tick_at(origin, row), now);
    }
}

static inline void varve_detail_stamp_rows(const varve_chunk *chunk, const varve_column_layout *column,
                                           uint32_t first, uint32_t end, varve_tick now) {
    for (uint32_t row = first; row < end; row++) {
        varve_detail_set_written(varve_detail_row_ticks(chunk, column, row), now);
    }
    varve_detail_stamp_bands(chunk, column, first, end, now);
}

/* Puts a chunk in the world's dirty set. Any thread. */
VARVE_API VARVE_COLD void varve_detail_touch(varve_world_head *head, uint32_t chunk_number);

/* Notes that adjacent values with references are being handed out for writing. Any thread. */
VARVE_API VARVE_COLD void varve_detail_lend(varve_world_head *head, const varve_chunk *chunk, uint32_t id,
                                            uint32_t first, uint32_t count);

/* The volatile keeps a compiler from making one vector operation of the two, which is slower. */
static inline void varve_detail_mark(varve_dirty_masks *masks, uint64_t pages) {
    volatile uint64_t *snapshot = &masks->snapshot;
    *snapshot = *snapshot | pages;
    masks->checksum |= pages;
}

/* Brings a stamp up to the present tick. Whatever did that earlier in this tick has done the rest too: it
 * touched the chunk, and set one of the component's ticks. */
static inline void varve_detail_stamp(varve_world_head *head, const varve_chunk *chunk, varve_stamp *stamp,
                                      uint32_t id) {
    const varve_tick now = head->tick;
    if (VARVE_UNLIKELY(stamp->written != now)) {
        stamp->written = now;
        varve_detail_publish(&head->ticks[id].row_written, now);
        varve_detail_touch(head, (uint32_t)(chunk - head->chunks));
    }
}

/* `lends` says that the program gets the pointer. */
static inline void *varve_detail_write_cell(varve_world_head *head, const varve_chunk *chunk,
                                            const varve_column_layout *column, uint32_t row, bool lends) {
    void *value = varve_detail_cell(chunk, column, row);
    if (VARVE_UNLIKELY(column->tracks_rows)) {
        varve_tick *band = varve_detail_band_tick(chunk, column, row);
        const varve_tick now = head->tick;
        varve_detail_set_written(varve_detail_row_ticks(chunk, column, row), now);
        varve_detail_store(band, now);
        if (lends && column->tracks_rows == VARVE_TRACKS_POINTERS) {
            varve_detail_lend(head, chunk, column->id, row, 1);
        }
    }
    varve_stamp *stamp = &chunk->stamps[column->index];
    varve_detail_mark(&stamp->dirty, (uint64_t)1 << (row >> chunk->page_shift));
    varve_detail_stamp(head, chunk, stamp, column->id);
    return value;
}

static inline void *varve_detail_write_row(varve_world_head *head, const varve_chunk *chunk,
                                           const varve_column_layout *column, uint32_t row) {
    return varve_detail_write_cell(head, chunk, column, row, true);
}

/* Marks pages of a column as written by a loop. */
static inline void varve_detail_stamp_run(varve_world_head *head, uint32_t chunk_number, varve_stamp *stamp,
                                          uint32_t id, uint64_t pages) {
    const varve_tick now = head->tick;
    varve_detail_publish(&head->ticks[id].run_written, now);
    varve_detail_mark(&stamp->dirty, pages);
    if (VARVE_UNLIKELY(stamp->written != now)) {
        stamp->written = now;
        varve_detail_touch(head, chunk_number);
    }
}

static inline void *varve_detail_write_run(varve_world_head *head, const varve_chunk *chunk,
                                           const varve_column_layout *column, uint32_t first, uint32_t end) {
    varve_detail_stamp_run(head, (uint32_t)(chunk - head->chunks), &chunk->stamps[column->index], column->id,
                           varve_detail_pages(first, end, chunk->page_shift));
    if (VARVE_UNLIKELY(column->tracks_rows)) {
        varve_detail_stamp_rows(chunk, column, first, end, head->tick);
        if (column->tracks_rows == VARVE_TRACKS_POINTERS) {
            varve_detail_lend(head, chunk, column->id, first, end - first);
        }
    }
    return varve_detail_cell(chunk, column, first);
}

VARVE_END_DECLARATIONS

#endif
