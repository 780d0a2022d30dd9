/* Writing and reading the bodies of messages. docs/wire-formats.md has the primitives:
 *
 *     number   unsigned, seven bits to a byte, lowest first, with the high bit set on all but the last
 *     signed   a number that counts 0, -1, 1, -2 and so on
 *     hash     eight bytes, little-endian
 *     text     its length as a number, then its characters
 *
 * Failures are sticky on both sides, so a caller checks once at the end, and in loops that a count drives. */
#ifndef VARVE_SERIALIZE_NET_WIRE_H
#define VARVE_SERIALIZE_NET_WIRE_H

#include "storage/base/arena.h"

enum {
    VARVE_WIRE_NUMBER_LIMIT = 10 /* the most bytes that a number takes */
};

static inline uint64_t varve_zigzag(int64_t value) {
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t varve_unzigzag(uint64_t number) {
    return number & 1 ? -(int64_t)(number >> 1) - 1 : (int64_t)(number >> 1);
}

/* ---- Writing ---- */

/* Start with `memory` alone. Free it with varve_wire_discard. */
typedef struct varve_wire_writer {
    varve_memory *memory;
    uint8_t *items;
    size_t count;
    size_t capacity;
    bool has_failed; /* it ran out of memory, and has reported that */
} varve_wire_writer;

bool varve_wire_grow(varve_wire_writer *out, size_t more);
void varve_wire_discard(varve_wire_writer *out);

/* Room for `size` more bytes, or NULL. The caller adds what it uses to `count`. */
static inline uint8_t *varve_wire_room(varve_wire_writer *out, size_t size) {
    return size < out->capacity - out->count || varve_wire_grow(out, size) ? out->items + out->count : NULL;
}

/* Returns the address after it. */
static inline uint8_t *varve_store_number(uint8_t *to, uint64_t number) {
    for (; number > 0x7f; number >>= 7) {
        *to++ = (uint8_t)(number | 0x80);
    }
    *to = (uint8_t)number;
    return to + 1;
}

static inline void varve_put_number(varve_wire_writer *out, uint64_t number) {
    uint8_t *to = varve_wire_room(out, VARVE_WIRE_NUMBER_LIMIT);
    if (to) {
        out->count = (size_t)(varve_store_number(to, number) - out->items);
    }
}

static inline void varve_put_signed(varve_wire_writer *out, int64_t value) {
    varve_put_number(out, varve_zigzag(value));
}

void varve_put_bytes(varve_wire_writer *out, const void *bytes, size_t size);
void varve_put_hash(varve_wire_writer *out, uint64_t hash);
void varve_put_text(varve_wire_writer *out, const char *text);

/* varve_put_bytes as a varve_byte_sink, for varve_shape_encode. */
void varve_wire_sink(const void *bytes, size_t size, void *out);

/* ---- Reading ----
 *
 * After a failure nothing is left to read, every number is 0 and every pointer NULL. All memory and all work
 * that the size of the body does not bound is claimed from the budget first. */

typedef struct varve_wire_reader {
    const uint8_t *start;
    const uint8_t *at;
    const uint8_t *end;
    varve_memory *memory; /* failures go to its host */
    varve_arena *arena;
    uint64_t budget; /* what is left of `limit` */
    uint64_t limit;
    varve_status status;
} varve_wire_reader;

/* A reader with nothing to read yet: see varve_envelope_unpack. */
static inline varve_wire_reader varve_wire_reader_of(varve_memory *memory, varve_arena *arena,
                                                     uint64_t limit) {
    return (varve_wire_reader){.memory = memory, .arena = arena, .budget = limit, .limit = limit};
}

static inline bool varve_wire_is_good(const varve_wire_reader *in) {
    return in->status == VARVE_OK;
}

static inline size_t varve_wire_left(const varve_wire_reader *in) {
    return (size_t)(in->end - in->at);
}

/* Fails with VARVE_ERR_FORMAT, and says where. Returns false. */
VARVE_COLD VARVE_PRINTF(2) bool varve_wire_refuse(varve_wire_reader *in, const char *format, ...);

/* Records the status of a step that has reported its own failure. Returns whether the reader is good. */
bool varve_wire_accept(varve_wire_reader *in, varve_status status);

/* Takes count * size from the budget, or fails with VARVE_ERR_LIMIT "for <purpose>". */
bool varve_wire_claim(varve_wire_reader *in, uint64_t count, uint64_t size, const char *purpose);

/* Uninitialised memory from the arena. The first claims it, and the second is for what the reader's own
 * program bounds, such as a copy of something that it has. */
void *varve_wire_take(varve_wire_reader *in, uint64_t count, size_t size, size_t align, const char *purpose);
void *varve_wire_scratch(varve_wire_reader *in, size_t count, size_t size, size_t align);

uint64_t varve_get_long_number(varve_wire_reader *in);

static inline uint64_t varve_get_number(varve_wire_reader *in) {
    return VARVE_LIKELY(in->at != in->end && *in->at <= 0x7f) ? *in->at++ : varve_get_long_number(in);
}

static inline int64_t varve_get_signed(varve_wire_reader *in) {
    return varve_unzigzag(varve_get_number(in));
}

VARVE_COLD void varve_wire_refuse_number(varve_wire_reader *in, uint64_t number, uint64_t most,
                                         const char *what);

/* A number that is at most `most`. `what` begins the message "<what> is 12, and may be at most 11". */
static inline uint64_t varve_get_at_most(varve_wire_reader *in, uint64_t most, const char *what) {
    const uint64_t number = varve_get_number(in);
    if (VARVE_UNLIKELY(number > most)) {
        varve_wire_refuse_number(in, number, most, what);
        return 0;
    }
    return number;
}

/* A count of things that take at least a byte each of what is left. */
static inline size_t varve_get_count(varve_wire_reader *in, const char *what) {
    return (size_t)varve_get_at_most(in, varve_wire_left(in), what);
}

/* The bytes lie in the body. */
const uint8_t *varve_get_bytes(varve_wire_reader *in, uint64_t size);
uint64_t varve_get_hash(varve_wire_reader *in);

/* A terminated copy in the arena, of text that has no NUL. It is "" after a failure. */
const char *varve_get_text(varve_wire_reader *in);

/* Refuses bytes that are left over. Returns whether the reader is good. */
bool varve_wire_finish(varve_wire_reader *in);

#endif
