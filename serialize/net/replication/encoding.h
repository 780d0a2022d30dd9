/* A channel's values as bytes: see protocol.h. Both sides keep values in this form, so that a change is one
 * that the client would see, after rounding. An entity is the server's handle. */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_ENCODING_H
#define VARVE_SERIALIZE_NET_REPLICATION_ENCODING_H

#include "serialize/net/replication/protocol.h"

typedef VARVE_VECTOR(uint32_t) varve_offsets;

/* Replaces what `out` holds by a value's encoding, and `handles` by the offsets in that of the entities that
 * are not null, in ascending order. */
varve_status varve_channel_encode(const varve_channel *channel, const void *value, varve_wire_writer *out,
                                  varve_offsets *handles);

/* Reads an encoding into a value, as varve_get_place does. Returns whether the reader is good. */
bool varve_channel_decode(const varve_channel *channel, varve_wire_reader *in, void *value);

/* Sets the floats of a value to a blend of those in two sound encodings. */
void varve_channel_blend(const varve_channel *channel, const uint8_t *before, const uint8_t *after,
                         double fraction, void *value);

/* The size of the unit that begins here, in an encoding that is known to be whole. */
static inline size_t varve_unit_size(const varve_unit *unit, const uint8_t *bytes) {
    if (VARVE_LIKELY(unit->size)) {
        return unit->size;
    }
    size_t length = 0, used = 0;
    do {
        length |= (size_t)(bytes[used] & 0x7f) << 7 * used;
    } while (bytes[used++] > 0x7f);
    return used + length;
}

/* memcmp, with no call for a few words. */
static inline bool varve_bytes_are_equal(const void *left, const void *right, size_t size) {
    if (size > 32 || size % 4 != 0) {
        return memcmp(left, right, size) == 0;
    }
    for (size_t i = 0; i < size; i += 4) {
        if (memcmp((const char *)left + i, (const char *)right + i, 4) != 0) {
            return false;
        }
    }
    return true;
}

#endif
