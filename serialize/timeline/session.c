#include "serialize/timeline/session.h"

static void release(varve_attachment *attachment, varve_world *world) {
    varve_session *session = (varve_session *)attachment;
    varve_history_destroy(session->history);
    varve_snapshot_destroy(session->edited);
    varve_release(&world->storage.memory, session, 1, sizeof *session);
}

static const varve_attachment_kind session_kind = {.detach = release};

varve_session *varve_session_open(varve_world *world) {
    assert(!varve_session_of(world));
    return varve_world_ensure_attachment(world, &session_kind, sizeof(varve_session), "play");
}

void varve_session_close(varve_world *world, varve_session *session) {
    varve_world_remove_attachment(world, &session->attachment);
    release(&session->attachment, world);
}

varve_session *varve_session_of(const varve_world *world) {
    return world ? (varve_session *)varve_world_attachment(world, &session_kind) : NULL;
}

const varve_snapshot *varve_session_frame(const varve_session *session) {
    return varve_history_has(session->history, session->frame)
               ? varve_history_snapshot(session->history, session->frame)
               : NULL;
}

void varve_session_move_to(varve_session *session, uint64_t frame) {
    session->frame = frame;
    /* Otherwise a rewind would go forwards, to the oldest frame that is left. */
    if (varve_history_measure(session->history).oldest > frame) {
        varve_history_clear(session->history);
    }
}

/* ---- Followers ---- */

static void dismiss(varve_attachment *attachment, varve_world *world) {
    varve_session_follower *follower = (varve_session_follower *)attachment;
    (void)world;
    follower->tell(follower, VARVE_SESSION_STOPPED);
}

static const varve_attachment_kind follower_kind = {.detach = dismiss};

void varve_session_follow(varve_world *world, varve_session_follower *follower) {
    varve_world_attach(world, &follower->attachment, &follower_kind);
}

bool varve_session_tell(varve_world *world, varve_session_event event) {
    bool told = true;
    for (varve_attachment *each = world->attachments; each; each = each->next) {
        if (each->kind == &follower_kind) {
            varve_session_follower *follower = (varve_session_follower *)each;
            told &= follower->tell(follower, event);
        }
    }
    return told;
}
