/* A range log: the writes to parts of large values that one reader has yet to look at.
 *
 * A writer never allocates. When the log is full it marks the whole value as written instead, and the reader
 * makes more room for next time. So a log with no reader stays empty, and costs nothing. */
#ifndef VARVE_STORAGE_RANGE_LOG_H
#define VARVE_STORAGE_RANGE_LOG_H

#include "storage/base/memory.h"

enum {
    VARVE_RANGE_GRAIN = 1024 /* the bytes to which writers round a range out, where they can */
};

/* Bytes of one value, or of the items of one of its lists. */
typedef struct varve_range {
    uint32_t id;
    uint32_t slot; /* of the entity, or 0 for the resource */
    size_t list;   /* 1 + the list's offset in the value, or 0 for the value's own bytes */
    size_t offset;
    size_t size;
} varve_range;

/* All that was logged for one value. With `items` NULL, the whole value was written. */
typedef struct varve_ranges {
    const varve_range *items;
    size_t count;
} varve_ranges;

#define VARVE_WHOLE_VALUE ((varve_ranges){NULL, 0})

typedef struct varve_range_log {
    varve_range *items;
    size_t capacity;
    varve_atomic count;  /* above the capacity once a range has been turned away */
    bool has_overflowed; /* before it was last sorted */
} varve_range_log;

/* False if there is no room. Any number of threads may add at once. */
bool varve_range_log_add(varve_range_log *log, varve_range range);

static inline size_t varve_range_log_count(const varve_range_log *log) {
    const size_t count = varve_atomic_load(&log->count);
    return VARVE_MIN(count, log->capacity);
}

/* Whether it has a range of this value. It takes a scan. */
bool varve_range_log_has(const varve_range_log *log, uint32_t id, uint32_t slot);

/* Brings each value's ranges together, in order of list and offset, and drops most repeats. */
void varve_range_log_sort(varve_range_log *log);

/* Steps to the next value's ranges in a sorted log. Start with *ranges at zero. */
bool varve_range_log_next(const varve_range_log *log, varve_ranges *ranges);

/* Empties the log. It makes room if the log overflowed, or if the reader now has a large value to follow.
 * Doing without is only slower, so no failure is reported. */
void varve_range_log_clear(varve_memory *memory, varve_range_log *log, bool is_needed);
void varve_range_log_discard(varve_memory *memory, varve_range_log *log);

/* Whether a range of this `list` overlaps these bytes. */
bool varve_ranges_overlap(varve_ranges ranges, size_t list, size_t offset, size_t size);

/* Steps through the pages that the ranges of one `list` touch, each once. The rest starts at zero. */
typedef struct varve_range_pages {
    varve_ranges ranges;
    size_t list;
    size_t start; /* where page 0 begins, as an offset of the ranges */
    size_t page_bytes;
    size_t page_count;
    size_t page;
    size_t next;
} varve_range_pages;

bool varve_range_pages_next(varve_range_pages *pages);

#endif
