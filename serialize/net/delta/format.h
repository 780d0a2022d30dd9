/* What the writer and the reader of deltas agree on. The body is:
 *
 *     | flags | types | scene | floors | slots | links | tables | sparse sets | boxes |
 *
 * It speaks of slots, names and rows of tables, and never of chunks or component ids. */
#ifndef VARVE_SERIALIZE_NET_DELTA_FORMAT_H
#define VARVE_SERIALIZE_NET_DELTA_FORMAT_H

#include "serialize/net/delta.h"
#include "serialize/net/envelope.h"
#include "serialize/net/values.h"
#include "storage/index.h"

extern const varve_message_kind varve_delta_kind;

enum {
    VARVE_DELTA_HEAD_SIZE = 16, /* the two checksums */
    VARVE_DELTA_DESCRIBES_TYPES = 1,
    VARVE_DELTA_HAS_SCENE = 2,
    VARVE_DELTA_FLAGS = 3,
    VARVE_DELTA_NEW_TABLE = 1 /* in place of 1 + the slot of one of a table's entities */
};

/* What happens to a sparse value or a box. It is the low two bits of an entry, which is never 0. */
typedef enum varve_delta_action {
    VARVE_DELTA_REMOVE = 1,
    VARVE_DELTA_SET,
    VARVE_DELTA_EDIT
} varve_delta_action;

/* Whether two worlds with one checksum are sure to agree on this type's values, so that an edit may build on
 * the old one. */
static inline bool varve_delta_trusts(const varve_type *type) {
    return !(type->desc.flags & VARVE_UNHASHED);
}

/* The generation that a slot would most likely have next, which a slot's entry is relative to. */
static inline uint64_t varve_likely_generation(varve_record record, uint64_t floor) {
    return varve_is_live(record.location) ? VARVE_MAX((uint64_t)record.generation + 1, floor)
                                          : varve_next_generation(record, floor);
}

/* An edit of a plain value is the difference of each word of its flat encoding. The last word may be short.
 * Both sides forecast each difference. A group of words has a byte with a bit for each wrong forecast, and
 * those differences follow as signed numbers. Numbers that change a little, floats among them, take a byte or
 * two.
 */
enum {
    VARVE_WORD_SIZE = 4,
    VARVE_GROUP_WORDS = 8,
    VARVE_DIFFERENCE_LIMIT = 6, /* the most bytes that a word takes, with its group's byte */
    VARVE_FORECAST_COUNT = 2048,
    VARVE_FORECAST_STEP =
        37 /* from one place to the next; more than the exponents that one field tends to have */
};

typedef struct varve_forecasts {
    uint32_t differences[VARVE_FORECAST_COUNT]; /* all 0 at the start of a delta */
} varve_forecasts;

/* The forecast for a word is the last difference of one at the same place in its value, and with the same top
 * nine bits. Those are a float's sign and exponent, so floats that gain the same amount are forecast right,
 * as are small integers that do, and words that stay as they are. */
static inline uint32_t *varve_forecast_for(varve_forecasts *forecasts, size_t place, uint32_t old_word) {
    return &forecasts->differences[(place * VARVE_FORECAST_STEP + (old_word >> 23)) % VARVE_FORECAST_COUNT];
}

static inline size_t varve_word_count(size_t size) {
    return (size + VARVE_WORD_SIZE - 1) / VARVE_WORD_SIZE;
}

static inline uint32_t varve_load_word(const void *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

#endif
