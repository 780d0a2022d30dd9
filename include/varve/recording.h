/* Recordings: one file with the state of every frame and the game's own bytes for each, such as its input.
 * Part of net.h, and of the target varve::net.
 *
 * A recorder appends to the file as the game runs, so a crash leaves it readable up to the last whole frame.
 * Frames are known by numbers of the caller's choice that rise and may have gaps. Each is a keyframe, which
 * holds the whole world, or a delta from the frame before. The file describes its types, so reading it needs
 * no game code. */
#ifndef VARVE_RECORDING_H
#define VARVE_RECORDING_H

#include <varve/detail/net_linkage.h>
#include <varve/file.h>
#include <varve/history.h>
#include <varve/snapshot.h>

VARVE_BEGIN_DECLARATIONS

/** The version of the format that this library writes. It reads all up to this one. */
#define VARVE_RECORDING_VERSION 1u

#define VARVE_MAX_KEYFRAME_INTERVAL 4096u    /**< the most frames from one keyframe to the next */
#define VARVE_MAX_RECORDED_INPUT (16u << 20) /**< the most bytes of the game's own in one frame */

/* ---- Writing ---- */

typedef struct varve_recorder varve_recorder;

/** Options for a recorder. */
typedef struct varve_recorder_desc {
    /** Frames from one keyframe to the next. 0 writes one when the deltas since the last add up to eight
     * times its size, and at least every 300 frames. */
    uint32_t keyframe_interval VARVE_DETAIL_OPTIONAL;
    /** zstd's level, from 1 to 22; 0 is 1, and a negative level turns compression off. */
    int compression VARVE_DETAIL_OPTIONAL;
    /** How many frames may wait to be written before varve_recorder_add waits too; 0 is 32. */
    uint32_t max_pending VARVE_DETAIL_OPTIONAL;
    /** Start no thread: varve_recorder_add encodes and writes. That is also the fallback if no thread can be
     * started. */
    bool synchronous VARVE_DETAIL_OPTIONAL;
    /** Zero is the default. It must be thread-safe, unless the recorder is synchronous. */
    varve_allocator allocator VARVE_DETAIL_OPTIONAL;
} varve_recorder_desc;

/** Gives the game's own bytes for a frame, and sets `size`, which starts at 0. They are copied at once. */
typedef const void *varve_input_callback(uint64_t frame, size_t *size, void *user);

/** Starts a recording in a file, which it empties if it exists, or returns NULL. A thread of the recorder's
 * own encodes and writes the frames, and may call the types' adapters. Make all later calls on a thread that
 * may destroy the snapshots that you add: from an observer of a restore, or from a varve_input_callback, they
 * are VARVE_ERR_BUSY. `desc` and `error` may be NULL. */
VARVE_NET_API varve_recorder *varve_recorder_create(const char *path, const varve_recorder_desc *desc,
                                                    varve_error *error);

/** Adds a frame, whose number is above the last one's. It retains the snapshot until the next frame has been
 * written, and copies the input, which may be NULL and 0. Once writing a frame has failed, this and every
 * later call give that failure, and the file keeps the frames before it. `error` may be NULL. */
VARVE_NET_API varve_status varve_recorder_add(varve_recorder *recorder, uint64_t frame,
                                              const varve_snapshot *snapshot, const void *input,
                                              size_t input_size, varve_error *error);

/** Adds those frames of a history that come after the last one added, such as for a bug report. It asks
 * `input` for each frame's own bytes. If it fails, the frames before the failure stay. `input` and
 * `error` may be NULL. */
VARVE_NET_API varve_status varve_recorder_add_history(varve_recorder *recorder, const varve_history *history,
                                                      varve_input_callback *input, void *user,
                                                      varve_error *error);

/** Waits until every frame that was added is on the disk, where it survives a power cut. The recorder's
 * thread is idle from then until the next frame. `error` may be NULL. */
VARVE_NET_API varve_status varve_recorder_flush(varve_recorder *recorder, varve_error *error);

/** Writes the frames that wait, marks the file as complete, flushes it and destroys the recorder, even if
 * that fails. It may come before or after the world's end. Only VARVE_ERR_BUSY leaves the recorder as it was.
 * NULL is fine, for `error` too. */
VARVE_NET_API varve_status varve_recorder_finish(varve_recorder *recorder, varve_error *error);

/* ---- Reading ---- */

typedef struct varve_recording varve_recording;

/** Options for reading a recording. */
typedef struct varve_recording_desc {
    /** The most bytes that a frame's world, or one delta, may take. A seek may decode 16 times as much on its
     * way. 0 is 128 MiB plus 64 times the file's size. Past it a call fails with VARVE_ERR_LIMIT. */
    uint64_t max_bytes VARVE_DETAIL_OPTIONAL;
    /** A seek registers the types that its world lacks, from the file's descriptions. A type is registered
     * when a seek first meets a value of it, so varve_lookup may not find it in earlier frames. Its
     * references become plain entity fields, which varve_referrers does not search. */
    bool add_types VARVE_DETAIL_OPTIONAL;
    varve_allocator allocator VARVE_DETAIL_OPTIONAL; /**< zero is the default */
} varve_recording_desc;

/** What a recording holds. */
typedef struct varve_recording_info {
    uint32_t version; /**< of its format */
    /** The VARVE_VERSION that wrote it. Another minor version may compute other checksums. */
    uint32_t release;
    uint64_t size;         /**< of the file, in bytes */
    size_t frame_count;    /**< the whole frames, which may be none */
    size_t keyframe_count; /**< among those */
    /** NULL if the recorder finished the file. Otherwise it says where the file is cut short or damaged, and
     * lasts as long as the recording. */
    const char *problem;
} varve_recording_info;

/** One frame of a recording. */
typedef struct varve_recorded_frame {
    uint64_t number;
    uint64_t checksum; /**< the world's varve_checksum, in the release that wrote it */
    size_t state_size; /**< the bytes of its keyframe or delta in the file */
    size_t input_size;
    bool is_keyframe;
} varve_recorded_frame;

/** Opens a recording and lists its whole frames, or returns NULL. It may be one that a crash cut short, or
 * that is still being written: later frames need another open. `desc` and `error` may be NULL. Any one thread
 * at a time may use it. */
VARVE_NET_API varve_recording *varve_recording_open(const char *path, const varve_recording_desc *desc,
                                                    varve_error *error);

/** Opens a recording that is in memory, as varve_recording_open does. The bytes must outlast it. */
VARVE_NET_API varve_recording *varve_recording_open_memory(const void *data, size_t size,
                                                           const varve_recording_desc *desc,
                                                           varve_error *error);

/** Closes a recording, before or after the worlds that it was read into, or from a callback of its own seek.
 * NULL is fine. */
VARVE_NET_API void varve_recording_close(varve_recording *recording);

/** How many frames a recording has, and whether it is complete. All zero for NULL. */
VARVE_NET_API varve_recording_info varve_recording_inspect(const varve_recording *recording);

/** The frame at an index, counted from 0 in the file's order. All zero past the last. */
VARVE_NET_API varve_recorded_frame varve_recording_frame_at(const varve_recording *recording, size_t index);

/** Takes a world in any state to the frame with this number, in one restore with these flags of
 * varve_snapshot_restore. The frame after the last one sought costs one delta, and any other a keyframe and
 * the deltas since. VARVE_ERR_MISSING if there is no such frame, and otherwise as varve_delta_apply. Errors
 * go to the world. Structural. */
VARVE_NET_API varve_status varve_recording_seek(varve_world *world, varve_recording *recording,
                                                uint64_t frame, uint32_t flags);

/** Reads the game's own bytes for the frame with this number into `bytes`, replacing what was there. It
 * decodes no state. VARVE_ERR_MISSING if there is no such frame. `error` may be NULL. */
VARVE_NET_API varve_status varve_recording_input(varve_recording *recording, uint64_t frame,
                                                 varve_bytes *bytes, varve_error *error);

VARVE_END_DECLARATIONS

#endif
