/* Play mode, for editors: simulate the scene, pause, step, rewind, and get the edited world back on stopping.
 *
 * Rewinding and stopping keep every behaviour's hooks paired, as a restore with VARVE_RESTORE_NOTIFY does.
 * Calls that run or restore frames are structural, and give VARVE_ERR_BUSY during a step or a scene event.
 * Outside play, a call gives VARVE_ERR_MISSING unless its comment says otherwise. */
#ifndef VARVE_PLAY_H
#define VARVE_PLAY_H

#include <varve/diff.h>
#include <varve/history.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_play_desc {
    varve_history_desc history; /**< the frames to rewind to */
    bool no_history;            /**< record none */
    bool paused;                /**< start paused */
    bool notify; /**< notify observers on a rewind or stop; any changes that they make are kept */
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

/** Starts play: takes a snapshot of the edited world, and begins simulation. VARVE_ERR_MISSING without a
 * scene root, and VARVE_ERR_EXISTS if the world is in play or the scene is simulating. Otherwise it fails as
 * varve_snapshot_take does. */
VARVE_API varve_status varve_play_start(varve_world *world, const varve_play_desc *desc);

/** Runs a frame with varve_step and records it, if the mode is VARVE_PLAYING. In any other mode it does
 * nothing and succeeds. A system that returns VARVE_STOP pauses play. VARVE_ERR_PARTIAL if the frame ran but
 * could not be recorded. */
VARVE_API varve_status varve_play_advance(varve_world *world, double delta);

/** Runs one frame with varve_step, records it, and leaves play paused. VARVE_ERR_PARTIAL if the frame ran but
 * could not be recorded. */
VARVE_API varve_status varve_play_step(varve_world *world, double delta);

/** Sets the mode to VARVE_PAUSED. A hook or an exclusive system may call this, and the current frame still
 * runs to its end. */
VARVE_API varve_status varve_play_pause(varve_world *world);

/** Sets the mode to VARVE_PLAYING. A hook or an exclusive system may call this. */
VARVE_API varve_status varve_play_resume(varve_world *world);

/** Restores a recorded frame, earlier or later, and pauses. The id allocator is restored too, so new entities
 * get the handles that they got the first time. Later frames stay recorded until the next frame runs.
 * VARVE_ERR_MISSING if the frame is not in the history. */
VARVE_API varve_status varve_play_seek(varve_world *world, uint64_t frame);

/** Goes back this many frames, or to the oldest recorded frame if that is nearer, and pauses. See
 * varve_play_seek. */
VARVE_API varve_status varve_play_rewind(varve_world *world, uint64_t frames);

/** Ends simulation and restores the edited world exactly. It uses VARVE_RESTORE_RETIRE, so no handle made in
 * play is issued again. If memory runs out before the edited world is whole again, the call can be repeated:
 * VARVE_ERR_MEMORY leaves the mode as it was, and VARVE_ERR_PARTIAL leaves play paused. */
VARVE_API varve_status varve_play_stop(varve_world *world);

/** Returns a diff from the edited world to the present one, which the caller must destroy. NULL on failure,
 * and outside play. */
VARVE_API varve_diff *varve_play_changes(varve_world *world);

/** Whether varve_play_stop_keeping would apply this entry of a diff. False for the internal state of the
 * scene, the schedule and the tables. Any thread. */
VARVE_API bool varve_play_can_keep(const varve_diff_entry *entry);

/** Stops play, and then applies the entries at these indices of a diff from varve_play_changes. It skips
 * those for which varve_play_can_keep is false. If the rest would not apply to the edited world, it fails as
 * varve_diff_apply does, and play goes on. VARVE_ERR_PARTIAL if play stopped and memory then ran out: the
 * diff can still be applied. */
VARVE_API varve_status varve_play_stop_keeping(varve_world *world, const varve_diff *changes,
                                               const size_t *indices, size_t count);

/** The mode, the frame and the range of recorded frames. All zeros outside play. */
VARVE_API varve_play_state varve_play_inspect(const varve_world *world);

/** Returns the recorded frames, for reading their snapshots, checksums and sizes. The history belongs to play
 * mode, and is valid until play stops. NULL outside play, and with no_history. */
VARVE_API const varve_history *varve_play_history(const varve_world *world);

VARVE_END_DECLARATIONS

#endif
