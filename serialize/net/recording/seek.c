/* Taking a world to a recorded frame. The world always gets exactly one delta, so a failure changes nothing,
 * and its observers and local components never see the frames on the way. If the file has no delta that
 * will do, the frame is decoded in a world of the recording's own, and one is written from there. */
#include "serialize/net/delta/format.h"
#include "serialize/net/recording/reader.h"
#include "serialize/snapshot/restore.h"

enum {
    WORK_PER_LIMIT = 16 /* what one seek may decode, in multiples of max_bytes */
};

typedef struct seek {
    varve_transfer transfer;
    const varve_codec *codec;
    varve_recording *recording;
    uint64_t work; /* the bytes unpacked and built so far */
} seek;

static const varve_frame_head *head_at(const varve_recording *recording, size_t index) {
    return &recording->frames.items[index].head;
}

/* Each delta is bounded, but a run of them could grow a world without end. */
static varve_status check_size(seek *call, const varve_world *world) {
    const uint64_t limit = call->recording->max_bytes;
    if (world->storage.contents.bytes > limit) {
        return VARVE_FAIL(&call->transfer.host, VARVE_ERR_LIMIT,
                          "its world grows past the limit (max_bytes) of %" PRIu64 " bytes", limit);
    }
    if (call->work / WORK_PER_LIMIT > limit) {
        return VARVE_FAIL(&call->transfer.host, VARVE_ERR_LIMIT,
                          "the way to the frame takes over %d times the limit (max_bytes) of %" PRIu64
                          " bytes",
                          WORK_PER_LIMIT, limit);
    }
    return VARVE_OK;
}

/* ---- The decoder ---- */

static void drop_decoder(varve_recording *recording) {
    varve_world_destroy(recording->decoder);
    recording->decoder = NULL;
}

static varve_status decode_frame(seek *call, size_t index) {
    varve_recording *recording = call->recording;
    varve_world *decoder = recording->decoder;
    varve_envelope envelope;
    varve_status status = varve_recording_read_delta(recording, &call->transfer, index, &envelope);
    if (status != VARVE_OK) {
        return status;
    }
    /* While the frame before is held, the store grows by just what the delta builds. */
    const varve_store *store = varve_store_of(decoder);
    varve_snapshot *before = varve_snapshot_retain(store ? store->base : NULL);
    const size_t used_before = store ? store->used_bytes : 0;
    status = varve_delta_apply_next(
        call->codec, decoder, recording->buffer.data, recording->buffer.size,
        &(varve_delta_apply_desc){.max_bytes = recording->max_bytes, .add_types = true});
    if (status == VARVE_OK) {
        const size_t used = varve_store_of(decoder)->used_bytes;
        call->work += envelope.body_size + (used - VARVE_MIN(used, used_before));
    }
    varve_snapshot_destroy(before);
    if (status != VARVE_OK) {
        /* The decoder's types and state are the file's own, so whatever it refuses is a fault of the file. */
        const bool is_fault = status != VARVE_ERR_MEMORY && status != VARVE_ERR_LIMIT;
        return varve_recording_fail_at(recording, &call->transfer.host, index,
                                       is_fault ? VARVE_ERR_FORMAT : status, *varve_last_error(decoder));
    }
    recording->decoded_index = index;
    return check_size(call, decoder);
}

/* Goes on from where the decoder is, unless that is past the frame or before its keyframe. */
static varve_status decode_up_to(seek *call, size_t index) {
    varve_recording *recording = call->recording;
    size_t next = index;
    while (head_at(recording, next)->kind != VARVE_FRAME_KEY) {
        next--;
    }
    if (recording->decoder && recording->decoded_index >= next && recording->decoded_index <= index) {
        next = recording->decoded_index + 1;
    } else {
        drop_decoder(recording); /* a type may have another layout after each keyframe */
        recording->decoder = varve_world_create(
            &(varve_world_desc){.allocator = recording->memory.allocator, .max_slot = VARVE_MAX_SLOT});
    }
    if (!recording->decoder) {
        return VARVE_FAIL(&call->transfer.host, VARVE_ERR_MEMORY, "out of memory for a world to decode in");
    }
    for (; next <= index; next++) {
        const varve_status status = decode_frame(call, next);
        if (status != VARVE_OK) {
            drop_decoder(recording);
            return status;
        }
    }
    return VARVE_OK;
}

/* Leaves the frame in `buffer`, as a delta that applies to any world. */
static varve_status make_keyframe(seek *call, size_t index) {
    varve_recording *recording = call->recording;
    varve_host *host = &call->transfer.host;
    varve_status status = decode_up_to(call, index);
    if (status != VARVE_OK) {
        return status;
    }
    /* The snapshot that the last delta made has the mark of the game's scene. A new one would not. */
    const varve_snapshot *snapshot = varve_store_of(recording->decoder)->base;
    assert(snapshot);
    const varve_delta_desc desc = {
        .compression = -1, .describe_types = true, .allocator = recording->memory.allocator};
    return varve_detail_delta_write(call->codec, NULL, snapshot, &recording->buffer, &desc, &host->error);
}

/* ---- The call ---- */

/* An equal checksum alone would not do, since it leaves out VARVE_UNHASHED values. */
static bool is_at(const varve_recording *recording, varve_world *world, size_t index) {
    return recording->sought_world == (uintptr_t)world && recording->sought_index == index &&
           varve_delta_is_at(world, head_at(recording, index)->checksum);
}

/* Leaves in `buffer` the delta that takes the world to the frame. */
static varve_status prepare(seek *call, varve_world *world, size_t index) {
    varve_recording *recording = call->recording;
    if (head_at(recording, index)->kind != VARVE_FRAME_KEY) {
        if (!is_at(recording, world, index - 1)) {
            return make_keyframe(call, index);
        }
        if (check_size(call, world) != VARVE_OK) {
            return VARVE_ERR_LIMIT;
        }
    }
    return varve_recording_read_delta(recording, &call->transfer, index, &(varve_envelope){.head = NULL});
}

static varve_status go_to(const varve_codec *codec, varve_recording *recording, varve_world *world,
                          uint64_t frame, uint32_t flags) {
    seek call = {.codec = codec, .recording = recording};
    size_t index = 0;
    varve_transfer_begin(&call.transfer, world, (varve_limits){0}, (varve_progress){0});
    call.transfer.memory.allocator = recording->memory.allocator;
    varve_status status = varve_recording_find(recording, &call.transfer.host, frame, &index);
    if (status != VARVE_OK || (status = prepare(&call, world, index)) != VARVE_OK) {
        return varve_transfer_end(&call.transfer, status, "seek in a recording", NULL, NULL);
    }
    /* A callback may read the recording meanwhile, and then gets a buffer of its own. */
    varve_bytes delta = recording->buffer;
    recording->buffer = (varve_bytes){0};
    const varve_delta_apply_desc desc = {
        .flags = flags, .max_bytes = recording->max_bytes, .add_types = recording->add_types};
    status = varve_delta_apply_next(codec, world, delta.data, delta.size, &desc);
    varve_bytes_release(&recording->buffer);
    recording->buffer = delta;
    if (varve_took_effect(status)) {
        recording->sought_world = (uintptr_t)world;
        recording->sought_index = index;
    }
    return status;
}

varve_status varve_detail_recording_seek(const varve_codec *codec, varve_world *world,
                                         varve_recording *recording, uint64_t frame, uint32_t flags) {
    varve_status status = varve_world_begin(world, "seek in a recording");
    if (status != VARVE_OK || (status = varve_world_check_flags(world, flags, VARVE_RESTORE_FLAGS,
                                                                "seeking in a recording")) != VARVE_OK) {
        return status;
    }
    if (!recording) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "`recording` is NULL");
    }
    varve_hold(&recording->seeks);
    status = go_to(codec, recording, world, frame, flags);
    varve_recording_let_go(recording);
    return status;
}
