/* A history: a ring of a world's latest frames, for rollback and for scrubbing through time.
 *
 * Frames are snapshots, known by numbers of the caller's choice that rise and may have gaps. Once the ring is
 * full and the world has stopped growing, recording asks the allocator for nothing, and restoring only for
 * the strings and lists that it has to make again. Copy hooks still may. Every call belongs to the world's
 * thread. Errors go to the world. Once the world is destroyed, the frames can only be read. */
#ifndef VARVE_HISTORY_H
#define VARVE_HISTORY_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_DEFAULT_HISTORY_FRAMES 64u /**< for a desc that sets neither limit */

typedef struct varve_history varve_history;

/** The oldest frames leave until both limits are met, but the newest always stays. */
typedef struct varve_history_desc {
    size_t max_frames; /**< 0 is no limit */
    /** 0 is no limit. It bounds varve_history_stats.bytes, which includes one whole copy of the world. */
    size_t max_bytes;
    uint32_t snapshot_flags; /**< for varve_snapshot_take */
    bool checksums;          /**< keep each frame's varve_checksum */
} varve_history_desc;

typedef struct varve_history_stats {
    size_t frame_count;
    uint64_t oldest; /**< 0, like newest, while there is no frame */
    uint64_t newest;
    /** What its frames keep alive: strings, lists and the large values that readers have had put together,
     * but not what copy hooks allocate. What neighbouring frames share counts once. Other snapshots of the
     * world neither add to it nor take from it. */
    size_t bytes;
    /** Held besides, ready for the next frames. A world's histories have it in common. */
    size_t spare_bytes;
} varve_history_stats;

/** Makes an empty history, or returns NULL. A world may have several. Refused where structural calls are. */
VARVE_API varve_history *varve_history_create(varve_world *world, const varve_history_desc *desc);

/** Destroys the history, before or after its world. NULL is fine. Refused where structural calls are. */
VARVE_API void varve_history_destroy(varve_history *history);

/** Records the world as this frame, and drops any older recordings of this frame and of later ones. It
 * fails as varve_snapshot_take does, and then drops no frame. */
VARVE_API varve_status varve_history_record(varve_history *history, uint64_t frame);

/** Rolls the world back, or forward, to a frame, as varve_snapshot_restore does and with its flags. Later
 * frames stay until they are recorded over. VARVE_ERR_MISSING if the frame has left the ring or was never in
 * it. Structural. */
VARVE_API varve_status varve_history_restore(varve_history *history, uint64_t frame, uint32_t flags);

/** Drops the frames below this one, such as those that every peer has confirmed. Refused where structural
 * calls are. */
VARVE_API varve_status varve_history_drop_before(varve_history *history, uint64_t frame);

/** Drops every frame. Refused where structural calls are. */
VARVE_API varve_status varve_history_clear(varve_history *history);

/** Whether this frame is in the ring. */
VARVE_API bool varve_history_has(const varve_history *history, uint64_t frame);

/** Returns a frame's snapshot, or NULL with VARVE_ERR_MISSING. The history owns it, and destroys it with
 * the frame: use varve_snapshot_retain to keep it longer. */
VARVE_API const varve_snapshot *varve_history_snapshot(const varve_history *history, uint64_t frame);

/** The world's varve_checksum when the frame was recorded. 0 with VARVE_ERR_MISSING if there is no such
 * frame, and with VARVE_ERR_ARGUMENT if the desc did not ask for checksums. */
VARVE_API uint64_t varve_history_checksum(const varve_history *history, uint64_t frame);

/** Lists the frames' numbers, oldest first, and returns how many there are. */
VARVE_API size_t varve_history_frames(const varve_history *history, uint64_t *out, size_t capacity);

/** Which frames it has, and their memory. Constant time, but for the first call on a history with no
 * `max_bytes`, and the first after a reader has had a large value put together. Those visit each frame. */
VARVE_API varve_history_stats varve_history_measure(const varve_history *history);

VARVE_END_DECLARATIONS

#endif
