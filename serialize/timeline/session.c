#include "serialize/timeline/session.h"

#include "serialize/timeline/history.h"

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

varve_status varve_session_move_to(varve_world *world, uint64_t frame, const varve_snapshot *snapshot) {
    varve_session *session = varve_session_of(world);
    assert(session);
    session->frame = frame;
    if (!session->history || varve_session_frame(session) ||
        varve_history_jump_to(session->history, frame, snapshot) == VARVE_OK) {
        return VARVE_OK;
    }
    return VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                      "frame %" PRIu64 " of play cannot be rewound to: %s", frame,
                      varve_last_error(world)->message);
}

/* ---- Listeners ---- */

static void dismiss(varve_attachment *attachment, varve_world *world) {
    varve_session_listener *listener = (varve_session_listener *)attachment;
    (void)world;
    listener->on_event(listener, VARVE_SESSION_STOPPED);
}

static const varve_attachment_kind listener_kind = {.detach = dismiss};

void varve_session_listen(varve_world *world, varve_session_listener *listener) {
    varve_world_attach(world, &listener->attachment, &listener_kind);
}

bool varve_session_notify(varve_world *world, varve_session_event event) {
    bool succeeded = true;
    for (varve_attachment *each = world->attachments; each; each = each->next) {
        if (each->kind == &listener_kind) {
            varve_session_listener *listener = (varve_session_listener *)each;
            succeeded &= listener->on_event(listener, event);
        }
    }
    return succeeded;
}
