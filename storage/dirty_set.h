/* A dirty set: the numbers, of chunks, index pages or resources, that each reader has yet to look at.
 *
 * A writer touches a number, from any thread, which costs nothing per reader. A collect hands what was
 * touched on to every reader. It is a bitmap of two levels, so finding the few that are set takes no scan. It
 * never shrinks, so a number that was once valid can always be added. */
#ifndef VARVE_STORAGE_DIRTY_SET_H
#define VARVE_STORAGE_DIRTY_SET_H

#include "storage/base/memory.h"

typedef enum varve_dirty_reader {
    VARVE_FOR_SNAPSHOT, /* since the last snapshot was taken or restored */
    VARVE_FOR_CHECKSUM, /* since the last checksum */
    VARVE_FOR_INDEXES,  /* since the field indexes last caught up */
    VARVE_READER_COUNT
} varve_dirty_reader;

#define VARVE_NO_NUMBER UINT32_MAX

/* A bit for each of 64 numbers, or in the summary for each of 64 such words. */
typedef struct varve_dirty_word {
    uint64_t touched;
    uint64_t readers[VARVE_READER_COUNT];
} varve_dirty_word;

/* Zero is an empty set with no room. */
typedef struct varve_dirty_set {
    varve_dirty_word *words;
    varve_dirty_word *summary; /* one block with the words */
    uint32_t word_count;
} varve_dirty_set;

/* Makes room for the numbers below `count`; false after reporting. */
bool varve_dirty_set_reserve(varve_memory *memory, varve_dirty_set *set, size_t count);
void varve_dirty_set_discard(varve_memory *memory, varve_dirty_set *set);

/* Any number of threads may touch at once. The other calls belong to the world's thread. */
void varve_dirty_set_touch(varve_dirty_set *set, uint32_t number);
void varve_dirty_set_collect(varve_dirty_set *set);

/* A touch for when no other thread can be touching. An atomic one waits for all earlier stores, unless it
 * finds its bits set. */
static inline void varve_dirty_set_touch_alone(varve_dirty_set *set, uint32_t number) {
    set->words[number / 64].touched |= (uint64_t)1 << number % 64;
    set->summary[number / 64 / 64].touched |= (uint64_t)1 << number / 64 % 64;
}

/* The reader's bits in a word, from that of this number on. */
static inline uint64_t varve_dirty_bits_from(const varve_dirty_word *words, varve_dirty_reader reader,
                                             uint32_t number) {
    const varve_dirty_word *word = &words[number / 64];
    return (varve_detail_peek(&word->touched) | word->readers[reader]) >> number % 64;
}

/* The lowest number from this one on that is dirty for the reader, collected or not; or VARVE_NO_NUMBER. */
uint32_t varve_dirty_set_search(const varve_dirty_set *set, varve_dirty_reader reader, uint32_t from);

/* varve_dirty_set_search, with no call if the answer lies in the word of `from`. */
static inline uint32_t varve_dirty_set_next(const varve_dirty_set *set, varve_dirty_reader reader,
                                            uint32_t from) {
    const uint64_t bits = from / 64 < set->word_count ? varve_dirty_bits_from(set->words, reader, from) : 0;
    return bits ? from + varve_lowest_bit(bits) : varve_dirty_set_search(set, reader, from);
}

bool varve_dirty_set_has(const varve_dirty_set *set, varve_dirty_reader reader, uint32_t number);
void varve_dirty_set_add(varve_dirty_set *set, varve_dirty_reader reader, uint32_t number);

/* These two forget only what has been collected. */
void varve_dirty_set_remove(varve_dirty_set *set, varve_dirty_reader reader, uint32_t number);
void varve_dirty_set_clear(varve_dirty_set *set, varve_dirty_reader reader);

#define VARVE_FOR_EACH_DIRTY(number, set, reader)                                           \
    for (uint32_t number = varve_dirty_set_next(set, reader, 0); number != VARVE_NO_NUMBER; \
         number = varve_dirty_set_next(set, reader, number + 1))

#endif
