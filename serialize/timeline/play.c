/* Play mode: starting a session, running and recording its frames, and going back. */
#include "serialize/timeline/play.h"

#include "core/frame/clock.h"
#include "core/frame/thread.h"
#include "core/scene/scene.h"
#include "serialize/snapshot/restore_source.h"
#include "serialize/snapshot/snapshot.h"
#include "serialize/timeline/session.h"

const varve_snapshot *varve_play_edited(const varve_world *world) {
    const varve_session *session = varve_session_of(world);
    return session ? session->edited : NULL;
}

varve_status varve_play_check(varve_world *world, const char *action) {
    return varve_session_of(world) ? VARVE_OK
                                   : VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                                                "cannot %s: the world is not in play", action);
}

varve_status varve_play_begin_call(varve_world *world, const char *action) {
    const varve_status status = varve_scene_begin_between_frames(world, action);
    return status == VARVE_OK ? varve_play_check(world, action) : status;
}

varve_play_state varve_play_inspect(const varve_world *world) {
    const varve_session *session = varve_session_of(world);
    if (!session) {
        return (varve_play_state){.mode = VARVE_EDITING};
    }
    const varve_history_stats kept = varve_history_measure(session->history);
    return (varve_play_state){.mode = session->mode,
                              .frame = session->frame,
                              .oldest = kept.frame_count ? kept.oldest : session->frame,
                              .newest = kept.frame_count ? kept.newest : session->frame,
                              .record_seconds = (double)session->record_nanoseconds * 1e-9};
}

const varve_history *varve_play_history(const varve_world *world) {
    const varve_session *session = varve_session_of(world);
    return session ? session->history : NULL;
}

/* ---- Running ---- */

/* Records the current frame. `status` comes from the call that made the frame, and is returned on success. */
static varve_status record(varve_world *world, varve_session *session, varve_status status) {
    assert(varve_took_effect(status));
    if (!session->history) {
        return status;
    }
    const uint64_t start = varve_nanoseconds();
    const varve_status recorded = varve_history_record(session->history, session->frame);
    session->record_nanoseconds = varve_nanoseconds() - start;
    if (recorded != VARVE_OK) {
        /* Frames from this number on are from before a rewind, and must not be mistaken for the new ones. */
        if (varve_history_measure(session->history).newest >= session->frame) {
            varve_history_clear(session->history);
        }
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                          "frame %" PRIu64 " of play cannot be rewound to: %s", session->frame,
                          varve_last_error(world)->message);
    }
    return status;
}

static varve_status check_play_needs(varve_world *world, varve_component component) {
    const char *name = varve_describe(world, component)->name;
    return varve_snapshot_mentions(varve_play_edited(world), name)
               ? VARVE_FAIL(
                     varve_world_host(world), VARVE_ERR_BUSY,
                     "cannot unregister component '%s' in play, since the edited world has it: stop first",
                     name)
               : VARVE_OK;
}

static varve_status check_start(varve_world *world) {
    const varve_status status = varve_scene_begin_between_frames(world, "start play");
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_session_of(world) && !varve_scene_root(world)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "cannot start play: the scene has no root; give it one with varve_scene_set_root");
    }
    if (varve_session_of(world) || varve_scene_is_simulating(varve_scene_of(world))) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_EXISTS, "cannot start play: the %s already",
                          varve_session_of(world) ? "world is in play" : "scene is simulating");
    }
    /* Finish any scene sync that ran out of memory, so that the snapshot has a consistent scene. */
    return varve_world_end(world, VARVE_OK) == VARVE_OK ? VARVE_OK : VARVE_ERR_MEMORY;
}

varve_status varve_play_start(varve_world *world, const varve_play_desc *desc) {
    varve_status status = check_start(world);
    if (status != VARVE_OK) {
        return status;
    }
    varve_session *session = varve_session_open(world);
    if (!session) {
        return VARVE_ERR_MEMORY;
    }
    const varve_play_desc given = desc ? *desc : (varve_play_desc){0};
    session->mode = given.paused ? VARVE_PAUSED : VARVE_PLAYING;
    session->restore_flags = given.notify ? VARVE_RESTORE_NOTIFY : 0;
    if (!(given.no_history || (session->history = varve_history_create(world, &given.history))) ||
        !(session->edited = varve_snapshot_take(world, 0))) {
        varve_session_close(world, session);
        return varve_last_error(world)->status;
    }
    varve_scene_of(world)->check_play_needs = check_play_needs;
    if (!varve_took_effect(status = varve_simulation_begin(world))) {
        varve_session_close(world, session);
        return status;
    }
    status = record(world, session, status);
    if (!varve_session_notify(world, VARVE_SESSION_STARTED)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                          "play has started, but its first edits may not be undone: %s",
                          varve_last_error(world)->message);
    }
    return status;
}

static varve_status run_frame(varve_world *world, varve_session *session, double delta) {
    varve_session_notify(world, VARVE_SESSION_WILL_RUN);
    varve_status status = varve_step(world, delta);
    if (!varve_took_effect(status)) {
        return status;
    }
    session->frame++;
    if (varve_schedule_clock(world).stopped || varve_schedule_local_clock(world).stopped) {
        session->mode = VARVE_PAUSED;
    }
    status = record(world, session, status);
    varve_session_notify(world, VARVE_SESSION_RAN);
    return status;
}

varve_status varve_play_advance(varve_world *world, double delta) {
    const varve_status status = varve_scene_begin_between_frames(world, "advance play");
    varve_session *session = varve_session_of(world);
    return status == VARVE_OK && session && session->mode == VARVE_PLAYING ? run_frame(world, session, delta)
                                                                           : status;
}

varve_status varve_play_step(varve_world *world, double delta) {
    varve_status status = varve_play_begin_call(world, "step play");
    if (status == VARVE_OK && varve_took_effect(status = run_frame(world, varve_session_of(world), delta))) {
        varve_session_of(world)->mode = VARVE_PAUSED;
    }
    return status;
}

static varve_status set_mode(varve_world *world, varve_play_mode mode, const char *action) {
    varve_status status = varve_scene_check_thread(world, action);
    if (status == VARVE_OK && (status = varve_play_check(world, action)) == VARVE_OK) {
        varve_session_of(world)->mode = mode;
    }
    return status;
}

varve_status varve_play_pause(varve_world *world) {
    return set_mode(world, VARVE_PAUSED, "pause");
}

varve_status varve_play_resume(varve_world *world) {
    return set_mode(world, VARVE_PLAYING, "resume");
}

/* ---- Going back ---- */

varve_status varve_play_seek(varve_world *world, uint64_t frame) {
    varve_status status = varve_play_begin_call(world, "rewind");
    if (status != VARVE_OK) {
        return status;
    }
    varve_session *session = varve_session_of(world);
    if (!session->history) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "cannot rewind: play was started with no history");
    }
    const varve_snapshot *snapshot = varve_history_snapshot(session->history, frame);
    status = snapshot ? varve_restore_with_hooks(world, snapshot, session->restore_flags, NULL)
                      : VARVE_ERR_MISSING;
    if (varve_took_effect(status)) {
        session->frame = frame;
        session->mode = VARVE_PAUSED;
        varve_session_notify(world, VARVE_SESSION_SOUGHT);
    }
    return status;
}

varve_status varve_play_rewind(varve_world *world, uint64_t frames) {
    const varve_play_state state = varve_play_inspect(world);
    return varve_play_seek(world, VARVE_MAX(state.frame - VARVE_MIN(frames, state.frame), state.oldest));
}

varve_status varve_play_stop(varve_world *world) {
    varve_status status = varve_play_begin_call(world, "stop play");
    if (status != VARVE_OK) {
        return status;
    }
    varve_session *session = varve_session_of(world);
    const varve_play_mode mode = session->mode;
    session->mode = VARVE_PAUSED; /* which is what the restore's hooks see */
    /* Nothing simulates in the edited world, so this ends the simulation too. */
    bool is_exact;
    status = varve_restore_with_hooks(world, session->edited, session->restore_flags | VARVE_RESTORE_RETIRE,
                                      &is_exact);
    if (!varve_took_effect(status)) {
        session->mode = mode;
        return status;
    }
    /* Otherwise the snapshot has the only copy of some edited value, and play goes on until it is back. */
    if (is_exact) {
        varve_session_notify(world, VARVE_SESSION_STOPPED);
        varve_session_close(world, session);
    }
    return status;
}
