/* Play mode: a snapshot of the edited world and a history of the frames since, kept with the world from start
 * to stop. None of it is in the world's contents, so no restore turns it back. */
#include "serialize/timeline/play.h"
#include "serialize/diff/diff.h"

#include "core/frame/clock.h"
#include "core/frame/thread.h"
#include "core/scene/scene.h"
#include "serialize/snapshot/restore_source.h"

#include <stdlib.h>

typedef struct play {
    varve_attachment attachment;
    varve_play_mode mode;
    uint64_t frame;
    varve_snapshot *edited;
    varve_history *history; /* or NULL */
    uint64_t record_nanoseconds;
    uint32_t restore_flags;
} play;

static void release(varve_attachment *attachment, varve_world *world) {
    play *session = (play *)attachment;
    varve_history_destroy(session->history);
    varve_snapshot_destroy(session->edited);
    varve_release(&world->storage.memory, session, 1, sizeof *session);
}

static const varve_attachment_kind play_kind = {.detach = release};

static play *play_of(const varve_world *world) {
    return world ? (play *)varve_world_attachment(world, &play_kind) : NULL;
}

const varve_snapshot *varve_play_edited(const varve_world *world) {
    const play *session = play_of(world);
    return session ? session->edited : NULL;
}

static varve_status check_playing(varve_world *world, const char *action) {
    return play_of(world) ? VARVE_OK
                          : VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                                       "cannot %s: the world is not in play", action);
}

static varve_status begin_in_play(varve_world *world, const char *action) {
    const varve_status status = varve_scene_begin_between_frames(world, action);
    return status == VARVE_OK ? check_playing(world, action) : status;
}

varve_play_state varve_play_inspect(const varve_world *world) {
    const play *session = play_of(world);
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
    const play *session = play_of(world);
    return session ? session->history : NULL;
}

/* ---- Running ---- */

/* `status` is that of the call which made the frame, and which took effect. */
static varve_status record(varve_world *world, play *session, varve_status status) {
    if (!session->history) {
        return status;
    }
    const uint64_t start = varve_nanoseconds();
    const varve_status recorded = varve_history_record(session->history, session->frame);
    session->record_nanoseconds = varve_nanoseconds() - start;
    if (recorded != VARVE_OK) {
        /* Any that are left from this number on are of a future that has been abandoned. */
        if (varve_history_measure(session->history).newest >= session->frame) {
            varve_history_clear(session->history);
        }
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                          "frame %" PRIu64 " of play cannot be rewound to: %s", session->frame,
                          varve_last_error(world)->message);
    }
    return status;
}

static varve_status check_start(varve_world *world) {
    const varve_status status = varve_scene_begin_between_frames(world, "start play");
    if (status != VARVE_OK) {
        return status;
    }
    if (!play_of(world) && !varve_scene_root(world)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "cannot start play: the scene has no root; give it one with varve_scene_set_root");
    }
    if (play_of(world) || varve_scene_is_simulating(varve_scene_of(world))) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_EXISTS, "cannot start play: the %s already",
                          play_of(world) ? "world is in play" : "scene is simulating");
    }
    /* A scene that memory has left behind is no state to come back to. */
    return varve_world_end(world, VARVE_OK) == VARVE_OK ? VARVE_OK : VARVE_ERR_MEMORY;
}

varve_status varve_play_start(varve_world *world, const varve_play_desc *desc) {
    varve_status status = check_start(world);
    play *session =
        status == VARVE_OK ? varve_allocate(&world->storage.memory, 1, sizeof *session, "play") : NULL;
    if (!session) {
        return status == VARVE_OK ? VARVE_ERR_MEMORY : status;
    }
    const varve_play_desc given = desc ? *desc : (varve_play_desc){0};
    session->mode = given.paused ? VARVE_PAUSED : VARVE_PLAYING;
    session->restore_flags = given.notify ? VARVE_RESTORE_NOTIFY : 0;
    if (!(given.no_history || (session->history = varve_history_create(world, &given.history))) ||
        !(session->edited = varve_snapshot_take(world, 0))) {
        release(&session->attachment, world);
        return varve_last_error(world)->status;
    }
    varve_world_attach(world, &session->attachment, &play_kind);
    if (!varve_took_effect(status = varve_simulation_begin(world))) {
        varve_world_remove_attachment(world, &session->attachment);
        release(&session->attachment, world);
        return status;
    }
    return record(world, session, status);
}

static varve_status run_frame(varve_world *world, play *session, double delta) {
    const varve_status status = varve_step(world, delta);
    if (!varve_took_effect(status)) {
        return status;
    }
    session->frame++;
    session->mode = varve_schedule_clock(world).stopped ? VARVE_PAUSED : session->mode;
    return record(world, session, status);
}

varve_status varve_play_advance(varve_world *world, double delta) {
    const varve_status status = varve_scene_begin_between_frames(world, "advance play");
    play *session = play_of(world);
    return status == VARVE_OK && session && session->mode == VARVE_PLAYING ? run_frame(world, session, delta)
                                                                           : status;
}

varve_status varve_play_step(varve_world *world, double delta) {
    varve_status status = begin_in_play(world, "step play");
    if (status == VARVE_OK && varve_took_effect(status = run_frame(world, play_of(world), delta))) {
        play_of(world)->mode = VARVE_PAUSED;
    }
    return status;
}

static varve_status set_mode(varve_world *world, varve_play_mode mode, const char *action) {
    varve_status status = varve_scene_check_thread(world, action);
    if (status == VARVE_OK && (status = check_playing(world, action)) == VARVE_OK) {
        play_of(world)->mode = mode;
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
    varve_status status = begin_in_play(world, "rewind");
    if (status != VARVE_OK) {
        return status;
    }
    play *session = play_of(world);
    if (!session->history) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "cannot rewind: play was started with no history");
    }
    const varve_snapshot *snapshot = varve_history_snapshot(session->history, frame);
    status = snapshot ? varve_restore_with_hooks(world, snapshot, session->restore_flags) : VARVE_ERR_MISSING;
    if (varve_took_effect(status)) {
        session->frame = frame;
        session->mode = VARVE_PAUSED;
    }
    return status;
}

varve_status varve_play_rewind(varve_world *world, uint64_t frames) {
    const varve_play_state state = varve_play_inspect(world);
    return varve_play_seek(world, VARVE_MAX(state.frame - VARVE_MIN(frames, state.frame), state.oldest));
}

varve_status varve_play_stop(varve_world *world) {
    varve_status status = begin_in_play(world, "stop play");
    if (status != VARVE_OK) {
        return status;
    }
    play *session = play_of(world);
    session->mode = VARVE_PAUSED;
    /* Nothing simulates in the edited world, so this ends the simulation too. */
    status = varve_restore_with_hooks(world, session->edited, session->restore_flags | VARVE_RESTORE_RETIRE);
    if (varve_took_effect(status)) {
        varve_world_remove_attachment(world, &session->attachment);
        release(&session->attachment, world);
    }
    return status;
}

/* ---- Keeping changes ---- */

varve_diff *varve_play_changes(varve_world *world) {
    return world && check_playing(world, "list the changes of play") == VARVE_OK
               ? varve_diff_to_world(play_of(world)->edited, world, VARVE_DIFF_PRESENT)
               : NULL;
}

bool varve_play_can_keep(const varve_diff_entry *entry) {
    static const char *const schedule_types[] = {"varve.Clock", "varve.Systems", "varve.Events."};
    if (!entry || entry->kind == VARVE_DIFF_ROW_ORDER || entry->kind == VARVE_DIFF_FUTURE) {
        return false;
    }
    for (size_t i = 0; entry->component && i < VARVE_DETAIL_LENGTH(schedule_types); i++) {
        if (strncmp(entry->component->name, schedule_types[i], strlen(schedule_types[i])) == 0) {
            return false;
        }
    }
    return !entry->component || !varve_scene_owns(entry->component->name);
}

typedef struct choice {
    const varve_diff *changes;
    size_t *indices;
    size_t count;
} choice;

static bool is_life_of(const varve_diff_entry *entry, const varve_component_desc *component) {
    const size_t length = strlen(VARVE_LIFE_PREFIX);
    return entry->kind == VARVE_DIFF_ADDED &&
           strncmp(entry->component->name, VARVE_LIFE_PREFIX, length) == 0 &&
           strcmp(entry->component->name + length, component->name) == 0;
}

/* An entity's entries lie together. */
static void choose_life(choice *chosen, size_t index) {
    const varve_diff_entry *kept = varve_diff_at(chosen->changes, index), *entry;
    while (index > 0 && varve_diff_at(chosen->changes, index - 1)->entity == kept->entity) {
        index--;
    }
    for (; (entry = varve_diff_at(chosen->changes, index)) && entry->entity == kept->entity; index++) {
        if (is_life_of(entry, kept->component)) {
            chosen->indices[chosen->count++] = index;
            return;
        }
    }
}

static int compare_indices(const void *a, const void *b) {
    const size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

/* A value that entered the scene in play is kept with its life, and so resumes: it has been through `added`
 * already. Sorting brings the fields of one value together, so that its life is chosen once. */
static void choose_lives(choice *chosen) {
    qsort(chosen->indices, chosen->count, sizeof *chosen->indices, compare_indices);
    const varve_diff_entry *latest = NULL;
    for (size_t i = 0, count = chosen->count; i < count; i++) {
        const varve_diff_entry *kept = varve_diff_at(chosen->changes, chosen->indices[i]);
        if (!kept || !kept->entity || (kept->kind != VARVE_DIFF_ADDED && kept->kind != VARVE_DIFF_CHANGED)) {
            continue;
        }
        if (!latest || latest->entity != kept->entity ||
            strcmp(latest->component->name, kept->component->name) != 0) {
            choose_life(chosen, chosen->indices[i]);
        }
        latest = kept;
    }
}

/* Applies a choice to a copy of the edited world, to learn whether it can be. */
static varve_status rehearse(varve_world *world, const choice *chosen) {
    const varve_storage *storage = &world->storage;
    varve_world *copy = varve_world_create(&(varve_world_desc){
        .allocator = storage->memory.allocator, .like = world, .max_slot = storage->index.max_slot});
    if (!copy) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MEMORY,
                          "out of memory for a world in which to try the changes to keep");
    }
    varve_status status = varve_snapshot_restore(copy, play_of(world)->edited, 0);
    status = status == VARVE_OK ? varve_diff_apply(copy, chosen->changes, chosen->indices, chosen->count, 0)
                                : status;
    if (status != VARVE_OK) {
        varve_report(varve_world_host(world), status, "cannot keep these changes: %s",
                     varve_last_error(copy)->message);
    }
    varve_world_destroy(copy);
    return status;
}

static varve_status stop_and_apply(varve_world *world, const choice *chosen) {
    varve_status status = rehearse(world, chosen);
    if (status != VARVE_OK || !varve_took_effect(status = varve_play_stop(world))) {
        return status;
    }
    const varve_status applied = varve_diff_apply(world, chosen->changes, chosen->indices, chosen->count, 0);
    if (!varve_took_effect(applied)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL, "play stopped, but kept no changes: %s",
                          varve_last_error(world)->message);
    }
    return status == VARVE_OK ? applied : status;
}

varve_status varve_play_stop_keeping(varve_world *world, const varve_diff *changes, const size_t *indices,
                                     size_t count) {
    varve_status status = begin_in_play(world, "stop play");
    status =
        status == VARVE_OK ? varve_check_list(varve_world_host(world), indices, count, "indices") : status;
    if (status != VARVE_OK || count == 0) {
        return status == VARVE_OK ? varve_play_stop(world) : status;
    }
    const size_t room = 2 * sizeof *indices; /* for each entry and its life */
    choice chosen = {changes, varve_allocate(&world->storage.memory, count, room, "changes to keep"), 0};
    if (!chosen.indices) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        const varve_diff_entry *entry = varve_diff_at(changes, indices[i]);
        if (!entry || varve_play_can_keep(entry)) { /* the rehearsal says what is wrong with no entry */
            chosen.indices[chosen.count++] = indices[i];
        }
    }
    choose_lives(&chosen);
    if (changes) {
        varve_hold(&changes->holds); /* a hook may destroy it */
    }
    status = stop_and_apply(world, &chosen);
    varve_diff_let_go(changes);
    varve_release(&world->storage.memory, chosen.indices, count, room);
    return status;
}
