/* An open recording. open.c lists its frames from their heads and reads their bytes, and seek.c takes a world
 * to one. Only the list stays in memory: a frame is read, and checked against its hashes, when it is needed.
 */
#ifndef VARVE_SERIALIZE_NET_RECORDING_READER_H
#define VARVE_SERIALIZE_NET_RECORDING_READER_H

#include "serialize/net/recording/format.h"
#include "storage/base/holds.h"

typedef struct varve_listed_frame {
    varve_frame_head head;
    uint64_t offset; /* of its input, which its delta follows */
} varve_listed_frame;

struct varve_recording {
    varve_memory memory; /* it has a host only while the recording is being opened */
    int descriptor;      /* -1 for one in memory */
    const uint8_t *data;
    uint64_t size;
    uint64_t max_bytes;
    bool add_types;
    uint32_t version;
    uint32_t release;

    /* A seek runs the program's callbacks, which may close the recording. Its source is then gone at once. */
    varve_holds seeks;
    bool is_closed;

    /* Their numbers rise. The first is a keyframe, and so is one in each VARVE_MAX_KEYFRAME_INTERVAL. */
    VARVE_VECTOR(varve_listed_frame) frames;
    size_t keyframe_count;
    varve_host problem; /* its error says why the file has no proper end */
    varve_bytes buffer;

    /* A world of the file's own types, in which seeks decode; or NULL. It is at frame `decoded_index`. */
    varve_world *decoder;
    size_t decoded_index;

    /* Where the last seek went. The world may have gone since, so this is only compared. */
    uintptr_t sought_world;
    size_t sought_index;
};

/* Ends a seek's hold or the owner's, and frees the recording if that was the last. */
void varve_recording_let_go(varve_recording *recording);

/* Finds the index of the frame with this number, or fails with VARVE_ERR_MISSING. */
varve_status varve_recording_find(const varve_recording *recording, varve_host *host, uint64_t number,
                                  size_t *index);

/* Reads a frame's delta into `buffer`, and checks that it is undamaged and is the one that belongs there. */
varve_status varve_recording_read_delta(varve_recording *recording, varve_transfer *transfer, size_t index,
                                        varve_envelope *envelope);

/* Puts "frame N: " before the message of an error, and reports that with `status`. */
varve_status varve_recording_fail_at(const varve_recording *recording, varve_host *host, size_t index,
                                     varve_status status, varve_error cause);

#endif
