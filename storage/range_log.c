#include "storage/range_log.h"

#include <stdlib.h>

enum {
    RECENT_RANGES = 256,
    LEAST_RANGES = 256,
    MOST_RANGES = 4096 /* sorting more would cost as much as reading several megabytes */
};

bool varve_range_log_add(varve_range_log *log, varve_range range) {
    if (log->capacity == 0 || varve_atomic_load(&log->count) > log->capacity) {
        return false;
    }
    const uint32_t at = varve_atomic_add(&log->count, 1);
    if (at < log->capacity) {
        log->items[at] = range;
    }
    return at < log->capacity;
}

bool varve_range_log_has(const varve_range_log *log, uint32_t id, uint32_t slot) {
    for (size_t i = 0; i < varve_range_log_count(log); i++) {
        if (log->items[i].id == id && log->items[i].slot == slot) {
            return true;
        }
    }
    return false;
}

static int compare_ranges(const void *left, const void *right) {
    const varve_range *a = left, *b = right;
    if (a->id != b->id) {
        return a->id < b->id ? -1 : 1;
    }
    if (a->slot != b->slot) {
        return a->slot < b->slot ? -1 : 1;
    }
    if (a->list != b->list) {
        return a->list < b->list ? -1 : 1;
    }
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Keeps the first of equal ranges, as far as a small cache of those that were kept can tell. */
static size_t drop_repeats(varve_range *items, size_t count) {
    uint16_t recent[RECENT_RANGES] = {0};
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        const varve_range range = items[i];
        const size_t start = (range.id + range.slot + range.list) * 97;
        uint16_t *like = &recent[(start + range.offset / VARVE_RANGE_GRAIN) % RECENT_RANGES];
        if (compare_ranges(&range, &items[*like]) != 0 || range.size > items[*like].size) {
            *like = (uint16_t)kept;
            items[kept++] = range;
        }
    }
    return kept;
}

void varve_range_log_sort(varve_range_log *log) {
    size_t count = varve_range_log_count(log);
    log->has_overflowed |= varve_atomic_load(&log->count) > count;
    if (count > 1) {
        count = drop_repeats(log->items, count);
        varve_atomic_store(&log->count, (uint32_t)count);
        qsort(log->items, count, sizeof *log->items, compare_ranges);
    }
}

bool varve_range_log_next(const varve_range_log *log, varve_ranges *ranges) {
    const size_t first = ranges->items ? (size_t)(ranges->items - log->items) + ranges->count : 0;
    const size_t count = varve_range_log_count(log);
    size_t end = first;
    while (end < count && log->items[end].id == log->items[first].id &&
           log->items[end].slot == log->items[first].slot) {
        end++;
    }
    if (end > first) {
        *ranges = (varve_ranges){log->items + first, end - first};
    }
    return end > first;
}

void varve_range_log_clear(varve_memory *memory, varve_range_log *log, bool is_needed) {
    const bool overflowed = log->has_overflowed || varve_atomic_load(&log->count) > log->capacity;
    log->has_overflowed = false;
    varve_atomic_store(&log->count, 0);
    if (log->capacity == 0 ? is_needed : overflowed && log->capacity < MOST_RANGES) {
        varve_memory quiet = varve_memory_quiet(memory);
        (void)VARVE_RESERVE(&quiet, log, VARVE_MAX(log->capacity * 4, LEAST_RANGES), "dirty tracking");
        memory->bytes = quiet.bytes;
    }
}

void varve_range_log_discard(varve_memory *memory, varve_range_log *log) {
    varve_release(memory, log->items, log->capacity, sizeof *log->items);
    *log = (varve_range_log){0};
}

bool varve_ranges_overlap(varve_ranges ranges, size_t list, size_t offset, size_t size) {
    for (size_t i = 0; i < ranges.count; i++) {
        const varve_range *range = &ranges.items[i];
        if (range->list == list && range->offset < offset + size && offset < range->offset + range->size) {
            return true;
        }
    }
    return !ranges.items;
}

bool varve_range_pages_next(varve_range_pages *pages) {
    for (varve_ranges *left = &pages->ranges; left->items; left->items++, left->count--) {
        if (left->count == 0) {
            return false;
        }
        const varve_range *range = left->items;
        if (range->list == pages->list &&
            range->offset + range->size > pages->start + pages->next * pages->page_bytes) {
            const size_t first = (VARVE_MAX(range->offset, pages->start) - pages->start) / pages->page_bytes;
            pages->next = VARVE_MAX(pages->next, first);
            break;
        }
    }
    pages->page = pages->next++;
    return pages->page < pages->page_count;
}
