/* The envelope of every message, which docs/wire-formats.md specifies:
 *
 *     | signature, 4 bytes | version | packing | head | the body's size, a number | body | hash of all that |
 *
 * The head has a fixed size for each kind of message, and is never compressed. The hash finds damage. It does
 * not authenticate: a reader must still distrust the body. */
#ifndef VARVE_SERIALIZE_NET_ENVELOPE_H
#define VARVE_SERIALIZE_NET_ENVELOPE_H

#include "serialize/content/transfer.h"
#include "serialize/net/codec.h"
#include "serialize/net/wire.h"

#include <varve/file.h>

typedef struct varve_message_kind {
    const char *name; /* as in "it is not <name>" */
    char signature[5];
    uint8_t version; /* the newest, which is the one written */
    uint8_t head_size;
} varve_message_kind;

enum {
    VARVE_MAX_COMPRESSION = 22,
    VARVE_ENVELOPE_LIMIT = 6 + VARVE_WIRE_NUMBER_LIMIT + 8 /* the most that it adds to a head and a body */
};

/* Replaces `bytes` by a message, or leaves them as they are. The body is compressed if that makes it smaller,
 * unless the level is negative; 0 is 1. `head` may be NULL if the kind has none. VARVE_ERR_MEMORY if the
 * writer has failed. */
varve_status varve_envelope_seal(varve_transfer *transfer, const varve_codec *codec,
                                 const varve_message_kind *kind, const void *head,
                                 const varve_wire_writer *body, int level, varve_bytes *bytes);

/* It points into the message. */
typedef struct varve_envelope {
    const uint8_t *head;
    const uint8_t *packed;
    size_t packed_size;
    uint64_t body_size;
    uint32_t version;
    bool is_compressed;
} varve_envelope;

/* Tells foreign, damaged and newer messages apart. It allocates nothing. */
varve_status varve_envelope_open(varve_host *host, const varve_message_kind *kind, const void *data,
                                 size_t size, varve_envelope *envelope);

/* Points a reader at the body, whose size it claims. Returns whether the reader is good. */
bool varve_envelope_unpack(const varve_envelope *envelope, const varve_codec *codec, varve_wire_reader *in);

#endif
