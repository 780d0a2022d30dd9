/* The hash of one cell of a wide table: a value, keyed by its component's name and its row.
 *
 * A cell is a dozen bytes, and XXH3 would spend most of such a call on choosing a path and finishing. Cells
 * are only ever added up, and XXH3 finishes their sum, so they take just its inner step: two words are XORed
 * with two keys and multiplied, and the halves of the product are XORed.
 *
 * The words are those of the value's encoding, little-endian, 16 bytes at a time. The last 16 may overlap
 * those before, and a shorter value gives its two ends. An encoding that is long, or varies in size, gives
 * its digest. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_CELL_HASH_H
#define VARVE_SERIALIZE_SNAPSHOT_CELL_HASH_H

#include "storage/types/type.h"

enum {
    VARVE_LONGEST_CELL = 64
};

/* A type is NULL for handles. */
static inline bool varve_cell_is_digested(const varve_type *type) {
    return type && type->shape.encoded_size > VARVE_LONGEST_CELL;
}

typedef struct varve_cell_key {
    uint64_t first;
    uint64_t second;
} varve_cell_key;

/* The constants here are the fractional parts of the square roots of the first primes, made odd. */
static inline varve_cell_key varve_column_key(const varve_type *type) {
    const uint64_t name = type ? type->name_hash : 0x510e527fade682d1U;
    return (varve_cell_key){name, name << 32 | name >> 32};
}

VARVE_ALWAYS_INLINE varve_cell_key varve_row_key(varve_cell_key column, uint64_t row) {
    return (varve_cell_key){column.first + row * 0x6a09e667f3bcc909U,
                            column.second + row * 0xbb67ae8584caa73bU};
}

VARVE_ALWAYS_INLINE uint64_t varve_mix_words(varve_cell_key key, uint64_t left, uint64_t right) {
    left ^= key.first;
    right ^= key.second;
#ifdef __SIZEOF_INT128__
    __extension__ const unsigned __int128 product = (unsigned __int128)left * right;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
    const uint64_t low = (left & UINT32_MAX) * (right & UINT32_MAX);
    const uint64_t first = (left >> 32) * (right & UINT32_MAX) + (low >> 32);
    const uint64_t second = (left & UINT32_MAX) * (right >> 32) + (first & UINT32_MAX);
    return (left * right) ^ ((left >> 32) * (right >> 32) + (first >> 32) + (second >> 32));
#endif
}

/* `size` is a constant of 8 or less. */
VARVE_ALWAYS_INLINE uint64_t varve_word_at(const char *bytes, size_t size) {
    uint64_t word = 0;
    if (varve_is_little_endian()) {
        memcpy(&word, bytes, size);
        return word;
    }
    while (size-- > 0) {
        word = word << 8 | (unsigned char)bytes[size];
    }
    return word;
}

/* Of an encoding of 1 to VARVE_LONGEST_CELL bytes. */
VARVE_ALWAYS_INLINE uint64_t varve_cell_hash(varve_cell_key key, const char *bytes, size_t size) {
    if (size - 8 <= 8) {
        return varve_mix_words(key, varve_word_at(bytes, 8), varve_word_at(bytes + size - 8, 8));
    }
    if (size - 4 < 4) {
        return varve_mix_words(key, varve_word_at(bytes, 4), varve_word_at(bytes + size - 4, 4));
    }
    if (size < 4) {
        return varve_mix_words(key, varve_word_at(bytes, 1) | varve_word_at(bytes + size / 2, 1) << 8,
                               varve_word_at(bytes + size - 1, 1));
    }
    const char *last = bytes + size - 16;
    uint64_t sum = varve_mix_words(key, varve_word_at(last, 8), varve_word_at(last + 8, 8));
    do {
        key.first += 0x3c6ef372fe94f82bU;
        key.second += 0xa54ff53a5f1d36f1U;
        sum += varve_mix_words(key, varve_word_at(bytes, 8), varve_word_at(bytes + 8, 8));
    } while ((bytes += 16) < last);
    return sum;
}

static inline uint64_t varve_digested_cell_hash(const varve_type *type, uint32_t row, uint64_t digest) {
    return varve_mix_words(varve_row_key(varve_column_key(type), row), digest, 0);
}

/* The sum of the cells of adjacent values of a hashed type, the first of which is in this row of its table.
 */
uint64_t varve_sum_cells(const varve_type *type, uint32_t row, const char *values, uint32_t count);

#endif
