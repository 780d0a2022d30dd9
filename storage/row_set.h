/* A set of the rows of one chunk, or of the slots of one index page. It lives on the stack. */
#ifndef VARVE_STORAGE_ROW_SET_H
#define VARVE_STORAGE_ROW_SET_H

#include "storage/base/platform.h"

#include <assert.h>
#include <string.h>

typedef struct varve_row_set {
    uint32_t limit; /* rows from here on are never in it: adding one does nothing */
    uint64_t words[VARVE_CHUNK_ROWS / 64];
} varve_row_set;

/* The mask of the pages that hold this many rows. */
static inline uint64_t varve_pages_of(uint32_t rows, uint32_t shift) {
    return varve_low_bits((rows + (1U << shift) - 1) >> shift);
}

/* Takes the lowest run of pages out of a mask, as rows [*first, *end) of at most `rows`. False if there is
 * none. */
static inline bool varve_take_page_run(uint64_t *pages, uint32_t shift, uint32_t rows, uint32_t *first,
                                       uint32_t *end) {
    if (!varve_take_bit_run(pages, first, end)) {
        return false;
    }
    *first <<= shift;
    *end = VARVE_MIN(*end << shift, rows);
    return *first < *end;
}

/* The words in use. The first always is. */
static inline uint32_t varve_row_set_words(const varve_row_set *set) {
    return set->limit > 64 ? (set->limit + 63) / 64 : 1;
}

/* Makes it empty. */
static inline void varve_row_set_init(varve_row_set *set, uint32_t limit) {
    assert(limit <= VARVE_CHUNK_ROWS);
    set->limit = limit;
    set->words[0] = 0;
    if (limit > 64) {
        memset(set->words, 0, varve_row_set_words(set) * sizeof *set->words);
    }
}

static inline void varve_row_set_copy(varve_row_set *set, const varve_row_set *from) {
    set->limit = from->limit;
    set->words[0] = from->words[0];
    if (from->limit > 64) {
        memcpy(set->words, from->words, varve_row_set_words(set) * sizeof *set->words);
    }
}

/* The bits of rows [first, end) in the word that holds `first`. */
static inline uint64_t varve_word_of_rows(uint32_t first, uint32_t end) {
    return varve_low_bits(end - (first & ~63U)) & UINT64_MAX << first % 64;
}

/* Adds rows [first, end). */
static inline void varve_row_set_add(varve_row_set *set, uint32_t first, uint32_t end) {
    for (end = VARVE_MIN(end, set->limit); first < end; first = (first | 63) + 1) {
        set->words[first / 64] |= varve_word_of_rows(first, end);
    }
}

/* Adds the rows of the pages in a dirty mask. */
static inline void varve_row_set_add_pages(varve_row_set *set, uint64_t pages, uint32_t shift) {
    for (uint32_t first, end; varve_take_page_run(&pages, shift, set->limit, &first, &end);) {
        varve_row_set_add(set, first, end);
    }
}

static inline bool varve_row_set_has(const varve_row_set *set, uint32_t row) {
    return row < set->limit && (set->words[row / 64] >> row % 64 & 1);
}

/* Finds the first run [*first, *end) of its rows in [from, to). False if there is none. */
static inline bool varve_row_set_find(const varve_row_set *set, uint32_t from, uint32_t to, uint32_t *first,
                                      uint32_t *end) {
    to = VARVE_MIN(to, set->limit);
    uint64_t bits = 0;
    while (from < to && !(bits = set->words[from / 64] >> from % 64)) {
        from = (from | 63) + 1;
    }
    if (from >= to || (from += varve_lowest_bit(bits)) >= to) {
        return false;
    }
    *first = from;
    while (from < to && !(bits = ~set->words[from / 64] >> from % 64)) {
        from = (from | 63) + 1;
    }
    *end = bits ? VARVE_MIN(from + varve_lowest_bit(bits), to) : to;
    return true;
}

/* Steps to the next run: `for (uint32_t first, end = 0; varve_row_set_next(set, &first, &end);)`. */
static inline bool varve_row_set_next(const varve_row_set *set, uint32_t *first, uint32_t *end) {
    return varve_row_set_find(set, *end, set->limit, first, end);
}

/* The first of its rows from this one on, or its limit. */
static inline uint32_t varve_row_set_seek(const varve_row_set *set, uint32_t from) {
    for (; from < set->limit; from = (from | 63) + 1) {
        const uint64_t bits = set->words[from / 64] >> from % 64;
        if (bits) {
            return from + varve_lowest_bit(bits);
        }
    }
    return set->limit;
}

#define VARVE_FOR_EACH_ROW(row, set)                                    \
    for (uint32_t row = varve_row_set_seek(set, 0); row < (set)->limit; \
         row = varve_row_set_seek(set, row + 1))

/* Removes rows [first, end), which are below the limit. */
static inline void varve_row_set_remove(varve_row_set *set, uint32_t first, uint32_t end) {
    for (; first < end; first = (first | 63) + 1) {
        set->words[first / 64] &= ~varve_word_of_rows(first, end);
    }
}

/* Makes it the rows below a limit, which is no higher than before, that were not in it. */
static inline void varve_row_set_invert(varve_row_set *set, uint32_t limit) {
    assert(limit <= set->limit);
    set->limit = limit;
    for (uint32_t i = 0; i < varve_row_set_words(set); i++) {
        set->words[i] = ~set->words[i] & varve_low_bits(limit - i * 64);
    }
}

static inline uint32_t varve_row_set_count(const varve_row_set *set) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < varve_row_set_words(set); i++) {
        count += set->words[i] ? varve_count_bits(set->words[i]) : 0;
    }
    return count;
}

static inline bool varve_row_set_is_empty(const varve_row_set *set) {
    uint64_t any = 0;
    for (uint32_t i = 0; i < varve_row_set_words(set); i++) {
        any |= set->words[i];
    }
    return any == 0;
}

#endif
