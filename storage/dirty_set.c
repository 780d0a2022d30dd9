#include "storage/dirty_set.h"

#include <assert.h>

static uint32_t summary_count(uint32_t word_count) {
    return (word_count + 63) / 64;
}

static uint64_t bit_of(uint32_t number) {
    return (uint64_t)1 << number % 64;
}

bool varve_dirty_set_reserve(varve_memory *memory, varve_dirty_set *set, size_t count) {
    if (count <= (size_t)set->word_count * 64) {
        return true;
    }
    const uint32_t word_count = VARVE_MAX((uint32_t)((count + 63) / 64), set->word_count * 2);
    varve_dirty_word *words =
        varve_allocate(memory, word_count + summary_count(word_count), sizeof *words, "dirty tracking");
    if (!words) {
        return false;
    }
    if (set->words) {
        memcpy(words, set->words, set->word_count * sizeof *words);
        memcpy(words + word_count, set->summary, summary_count(set->word_count) * sizeof *words);
    }
    varve_dirty_set_discard(memory, set);
    *set = (varve_dirty_set){words, words + word_count, word_count};
    return true;
}

void varve_dirty_set_discard(varve_memory *memory, varve_dirty_set *set) {
    varve_release(memory, set->words, set->word_count + summary_count(set->word_count), sizeof *set->words);
    *set = (varve_dirty_set){0};
}

void varve_dirty_set_touch(varve_dirty_set *set, uint32_t number) {
    assert(number / 64 < set->word_count);
    varve_atomic_set_bits(&set->words[number / 64].touched, bit_of(number));
    varve_atomic_set_bits(&set->summary[number / 64 / 64].touched, bit_of(number / 64));
}

static void hand_on(varve_dirty_word *word) {
    for (int reader = 0; reader < VARVE_READER_COUNT; reader++) {
        word->readers[reader] |= word->touched;
    }
    word->touched = 0;
}

void varve_dirty_set_collect(varve_dirty_set *set) {
    for (uint32_t i = 0; i < summary_count(set->word_count); i++) {
        for (uint64_t bits = set->summary[i].touched; bits; bits &= bits - 1) {
            hand_on(&set->words[i * 64 + varve_lowest_bit(bits)]);
        }
        hand_on(&set->summary[i]);
    }
}

uint32_t varve_dirty_set_search(const varve_dirty_set *set, varve_dirty_reader reader, uint32_t from) {
    while (from / 64 < set->word_count) {
        const uint64_t bits = varve_dirty_bits_from(set->words, reader, from);
        if (bits) {
            return from + varve_lowest_bit(bits);
        }
        uint32_t word = from / 64 + 1;
        uint64_t words = 0;
        while (word < set->word_count && !(words = varve_dirty_bits_from(set->summary, reader, word))) {
            word = (word | 63) + 1;
        }
        from = (words ? word + varve_lowest_bit(words) : word) * 64;
    }
    return VARVE_NO_NUMBER;
}

bool varve_dirty_set_has(const varve_dirty_set *set, varve_dirty_reader reader, uint32_t number) {
    return number / 64 < set->word_count && (varve_dirty_bits_from(set->words, reader, number) & 1);
}

void varve_dirty_set_add(varve_dirty_set *set, varve_dirty_reader reader, uint32_t number) {
    assert(number / 64 < set->word_count);
    set->words[number / 64].readers[reader] |= bit_of(number);
    set->summary[number / 64 / 64].readers[reader] |= bit_of(number / 64);
}

void varve_dirty_set_remove(varve_dirty_set *set, varve_dirty_reader reader, uint32_t number) {
    assert(number / 64 < set->word_count);
    if ((set->words[number / 64].readers[reader] &= ~bit_of(number)) == 0) {
        set->summary[number / 64 / 64].readers[reader] &= ~bit_of(number / 64);
    }
}

void varve_dirty_set_clear(varve_dirty_set *set, varve_dirty_reader reader) {
    for (uint32_t i = 0; i < summary_count(set->word_count); i++) {
        for (uint64_t *bits = &set->summary[i].readers[reader]; *bits; *bits &= *bits - 1) {
            set->words[i * 64 + varve_lowest_bit(*bits)].readers[reader] = 0;
        }
    }
}
