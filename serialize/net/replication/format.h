/* The numbers in the format of packets and acknowledgements, which docs/wire-formats.md specifies. */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_FORMAT_H
#define VARVE_SERIALIZE_NET_REPLICATION_FORMAT_H

#include "serialize/net/envelope.h"

#define VARVE_REPLICATION_PURPOSE "replication"

/* A record's head is its kind, then this flag, then its count of values. What pieces add up to is never a
 * piece, so there that kind means a compressed record, and the count is its size. */
enum {
    VARVE_RECORD_CHANGES,
    VARVE_RECORD_WHOLE,
    VARVE_RECORD_GONE,
    VARVE_RECORD_PIECE,
    VARVE_RECORD_COMPRESSED = VARVE_RECORD_PIECE,
    VARVE_RECORD_KINDS = 3,
    VARVE_RECORD_HAS_INPUT = 4,
    VARVE_RECORD_COUNT_SHIFT = 3
};

/* A value's head is its form, then its channel. */
enum {
    VARVE_FORM_REMOVED,
    VARVE_FORM_WHOLE,
    VARVE_FORM_UNITS,
    VARVE_FORMS = 3,
    VARVE_CHANNEL_SHIFT = 2
};

enum {
    VARVE_PACKET_WINDOW = 1024, /* packets that may be on their way, and that an acknowledgement can cover */
    VARVE_MAX_ACK_SIZE = 160,
    VARVE_MASK_UNITS = 64,
    VARVE_GRAIN = 32,           /* a record that fits no packet goes in runs of this many bytes */
    VARVE_MAX_RECORD = 1 << 30, /* in bytes */
    VARVE_MOTION_LIMIT = 16,    /* a run of changes is counted up to this many ticks */
    VARVE_NAME_LIMIT = 40,      /* of a channel's name, as a packet introduces it */
    VARVE_SESSION_SIZE = 4,
    VARVE_PRINT_SIZE = 4 /* of a fingerprint */
};

extern const varve_message_kind varve_packet_kind;
extern const varve_message_kind varve_ack_kind;

static inline bool varve_record_is(uint64_t head, uint64_t kind) {
    return (head & (VARVE_RECORD_KINDS | VARVE_RECORD_HAS_INPUT)) == kind;
}

static inline size_t varve_grain_count(size_t size) {
    return (size + VARVE_GRAIN - 1) / VARVE_GRAIN;
}

static inline bool varve_bit_at(const uint64_t *words, size_t index) {
    return words[index / 64] >> index % 64 & 1;
}

static inline void varve_put_bit(uint64_t *words, size_t index, bool bit) {
    words[index / 64] = (words[index / 64] & ~((uint64_t)1 << index % 64)) | (uint64_t)bit << index % 64;
}

/* Wraps a body in its envelope, at an address with room for it and VARVE_ENVELOPE_LIMIT and the head. Returns
 * the size. */
size_t varve_datagram_seal(const varve_message_kind *kind, const uint8_t *head, const uint8_t *body,
                           size_t size, uint8_t *to);

/* Checks an envelope of at most `limit` bytes, and points the reader at its body. Returns the head, or NULL.
 */
const uint8_t *varve_datagram_open(varve_wire_reader *in, const varve_message_kind *kind, const void *data,
                                   size_t size, size_t limit);

#endif
