/* The writer encodes frames and appends them to a file. It knows nothing of threads: recorder.c lets one at a
 * time use it. After a failure it may only be closed. */
#ifndef VARVE_SERIALIZE_NET_RECORDING_WRITER_H
#define VARVE_SERIALIZE_NET_RECORDING_WRITER_H

#include "serialize/net/recording/format.h"

typedef struct varve_described_type {
    uint64_t name_hash;
    uint32_t fingerprint;
} varve_described_type;

/* It must not move while it is open. */
typedef struct varve_recording_writer {
    varve_transfer transfer; /* its failures go here */
    const varve_codec *codec;
    varve_recorder_desc desc;
    int descriptor;
    const varve_snapshot *previous; /* the caller keeps it alive until the next frame is written */

    /* Of the last keyframe and the deltas since. Sizes are before compression. */
    uint32_t run_length;
    uint64_t keyframe_size;
    uint64_t deltas_size;
    VARVE_VECTOR(varve_described_type) described;

    varve_bytes stored; /* a delta before compression */
    varve_bytes packed;
} varve_recording_writer;

/* The desc has been checked. Close the writer whether or not this succeeds. */
varve_status varve_recording_writer_open(varve_recording_writer *writer, const varve_codec *codec,
                                         const char *path, const varve_recorder_desc *desc);

varve_status varve_recording_writer_add(varve_recording_writer *writer, uint64_t number,
                                        const varve_snapshot *snapshot, const varve_bytes *input);

varve_status varve_recording_writer_flush(varve_recording_writer *writer);

/* If `status` is VARVE_OK, it first marks the file as complete and flushes it. Returns the first failure. */
varve_status varve_recording_writer_close(varve_recording_writer *writer, varve_status status);

#endif
