/* Play mode, for editors: simulate the scene, pause, step, rewind, and stop with the edited world back.
 *
 * Rewinding and stopping keep every behaviour's hooks paired, as a restore with VARVE_RESTORE_NOTIFY does.
 * Calls that run or restore frames are structural, and VARVE_ERR_BUSY during a step or a scene event.
 * Outside play they give VARVE_ERR_MISSING, unless they say otherwise. */
#ifndef VARVE_PLAY_H
#define VARVE_PLAY_H

#include <varve/diff.h>
#include <varve/history.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_play_desc {
    varve_history_desc history; /**< the frames to rewind to */
    bool no_history;            /**< record none */
    bool paused;                /**< start paused */
    bool notify; /**< tell observers what a rewind or the stop changes; what they do in turn stays done */
} varve_play_desc;

typedef enum varve_play_mode {
    VARVE_EDITING = 0,
    VARVE_PLAYING,
    VARVE_PAUSED,
} varve_play_mode;

typedef struct varve_play_state {
    varve_play_mode mode;
    uint64_t frame;  /**< 0 is just after simulation began */
    uint64_t oldest; /**< the frames that varve_play_seek can reach */
    uint64_t newest;
    double record_seconds; /**< what recording the latest frame took */
} varve_play_state;

/** Takes a snapshot and begins simulation. VARVE_ERR_MISSING without a scene root, VARVE_ERR_EXISTS in play
 * or if the scene is simulating, and otherwise it fails as varve_snapshot_take does. */
VARVE_API varve_status varve_play_start(varve_world *world, const varve_play_desc *desc);

/** Runs a frame with varve_step and records it, if the mode is VARVE_PLAYING; in the others it does nothing.
 * A system's VARVE_STOP pauses. VARVE_ERR_PARTIAL if the frame ran but could not be recorded. */
VARVE_API varve_status varve_play_advance(varve_world *world, double delta);

/** Pauses, and runs one frame in the same way. */
VARVE_API varve_status varve_play_step(varve_world *world, double delta);

/** Each sets the mode. A hook or an exclusive system may call them, and its frame runs to the end. */
VARVE_API varve_status varve_play_pause(varve_world *world);
VARVE_API varve_status varve_play_resume(varve_world *world);

/** Pauses at a recorded frame, earlier or later, with the handles that it would issue next. Later frames stay
 * until the next one runs. VARVE_ERR_MISSING for a frame that is not in the history. */
VARVE_API varve_status varve_play_seek(varve_world *world, uint64_t frame);

/** The same for this many frames back, or the oldest if it is nearer. */
VARVE_API varve_status varve_play_rewind(varve_world *world, uint64_t frames);

/** Ends simulation and restores the edited world exactly, with VARVE_RESTORE_RETIRE: no handle made in play
 * is issued again. If memory runs out it stays paused, for another try. */
VARVE_API varve_status varve_play_stop(varve_world *world);

/** What has changed since the start, for the caller to destroy. */
VARVE_API varve_diff *varve_play_changes(varve_world *world);

/** False for an entry that is only the bookkeeping of the scene, the schedule or the tables. Any thread. */
VARVE_API bool varve_play_can_keep(const varve_diff_entry *entry);

/** Stops, and then makes the changes at these indices of a diff from varve_play_changes, passing over those
 * that cannot be kept. If they would not apply to the edited world, it fails as varve_diff_apply does and
 * play goes on. VARVE_ERR_PARTIAL if it stopped and memory then ran out: the diff can still be applied. */
VARVE_API varve_status varve_play_stop_keeping(varve_world *world, const varve_diff *changes,
                                               const size_t *indices, size_t count);

/** The mode, the frame and the range of recorded frames. All zeros outside play. */
VARVE_API varve_play_state varve_play_inspect(const varve_world *world);

/** The recorded frames, for reading their snapshots, checksums and sizes. It is play's, and lasts until the
 * stop. NULL outside play, and with no_history. */
VARVE_API const varve_history *varve_play_history(const varve_world *world);

VARVE_END_DECLARATIONS

#endif
