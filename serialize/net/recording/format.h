/* The layout of a recording, which docs/wire-formats.md specifies:
 *
 *     | start | frame head, input, delta | frame head, input, delta | ... | end head |
 *
 * Nothing is ever rewritten, and there is no index to lose: a reader goes from head to head.
 *
 * The start is an envelope with no body, whose head is the recorder's VARVE_VERSION. Heads and deltas hold
 * that release's checksums, and another may compute others. So a reader matches them only with each other. */
#ifndef VARVE_SERIALIZE_NET_RECORDING_FORMAT_H
#define VARVE_SERIALIZE_NET_RECORDING_FORMAT_H

#include "serialize/net/envelope.h"
#include "serialize/net/recording.h"

enum {
    VARVE_RELEASE_SIZE = 4,
    VARVE_RECORDING_START_SIZE = 19,
    VARVE_FRAME_HEAD_SIZE = 41
};

typedef enum varve_frame_kind {
    VARVE_FRAME_DELTA,
    VARVE_FRAME_KEY,
    VARVE_FRAME_END
} varve_frame_kind;

typedef struct varve_frame_head {
    uint64_t number;
    uint64_t checksum;
    uint64_t input_hash;
    uint32_t input_size;
    uint32_t delta_size;
    uint8_t kind; /* a varve_frame_kind, unless the file is malformed */
} varve_frame_head;

extern const varve_message_kind varve_recording_kind;

void varve_frame_head_store(uint8_t to[VARVE_FRAME_HEAD_SIZE], const varve_frame_head *head);

/* False if the bytes do not match their hash. */
bool varve_frame_head_load(const uint8_t from[VARVE_FRAME_HEAD_SIZE], varve_frame_head *head);

/* Begins a call that has no world, with the allocator of a desc. */
varve_status varve_recording_begin_call(varve_transfer *transfer, varve_allocator allocator);

#endif
