/* Runs of frames: in play mode, and in a history. Other operations are what the game does in each frame. */
#include "tests/model/operations.h"
#include "tests/model/operations/deltas.h"
#include "tests/model/operations/editor.h"
#include "tests/model/operations/replication.h"

enum {
    FRAME_COUNT = 4
};

typedef struct frame {
    reference reference;
    summary seen;
} frame;

static frame note_frame(model *m) {
    compare_pair(m->focus);
    return (frame){reference_copy(&m->focus->reference), m->focus->seen};
}

static void free_frames(frame *frames, size_t count) {
    for (size_t i = 0; i < count; i++) {
        reference_free(&frames[i].reference);
    }
}

/* ---- Play mode ---- */

/* The top of a tree, or 0 if that cannot be a scene. */
static varve_entity choose_scene(model *m) {
    const reference *state = &m->focus->reference;
    const record *root = reference_find(state, choose_entity(m));
    while (root && root->parent) {
        root = reference_find(state, root->parent);
    }
    return root && !(root->types & ONLY(PREFAB)) ? root->entity : 0;
}

static void play_a_frame(model *m) {
    for (uint32_t left = 1 + choose_below(m, 3); left > 0; left--) {
        model_take_inner_step(m);
    }
    edit_values(m, m->types & ~ONLY(PREFAB));
    FOR_REPLICAS(r, m->focus) {
        CHECK_OK(r->world, varve_play_step(r->world, 0.25));
    }
}

static void rewind_to(model *m, const frame *frames, size_t number, uint32_t flags) {
    FOR_REPLICAS(r, m->focus) {
        CHECK_OK(r->world, varve_play_seek(r->world, number));
    }
    expect_restore(m, BY_PLAY, &frames[number].reference, &frames[number].seen, flags);
}

static void play(model *m) {
    const varve_entity root = choose_scene(m);
    const varve_play_desc desc = {.notify = choose_one_in(m, 2)};
    const uint32_t flags = desc.notify ? VARVE_RESTORE_NOTIFY : 0;
    if (!root || m->scenario.sweeps) {
        return;
    }
    FOR_REPLICAS(r, m->focus) {
        CHECK_OK(r->world, varve_scene_set_root(r->world, root));
    }
    frame edited = note_frame(m);
    replicate(m);
    FOR_REPLICAS(r, m->focus) {
        CHECK_OK(r->world, varve_play_start(r->world, &desc));
    }
    frame frames[FRAME_COUNT] = {note_frame(m)};
    for (size_t number = 1; number < FRAME_COUNT; number++) {
        play_a_frame(m);
        frames[number] = note_frame(m);
    }
    for (uint32_t left = choose_below(m, 3); left > 0; left--) {
        replicate(m);
        rewind_to(m, frames, choose_below(m, FRAME_COUNT), flags);
    }
    replicate(m);
    FOR_REPLICAS(r, m->focus) {
        CHECK_OK(r->world, varve_play_stop(r->world));
    }
    expect_restore(m, BY_PLAY, &edited.reference, &edited.seen, flags | VARVE_RESTORE_RETIRE);
    replicate(m);
    FOR_REPLICAS(r, m->focus) {
        CHECK_OK(r->world, varve_scene_set_root(r->world, 0));
    }
    free_frames(frames, FRAME_COUNT);
    free_frames(&edited, 1);
}

/* ---- A history ---- */

static void seek_to_a_save(model *m) {
    const saved *save = choose_save(m);
    const uint32_t flags = choose_one_in(m, 2) ? VARVE_RESTORE_NOTIFY : 0;
    FOR_REPLICAS(r, m->focus) {
        restore_through_a_recording(r, save->snapshots[choose_below(m, REPLICA_COUNT)], flags);
    }
    expect_restore(m, BY_RECORDING, &save->reference, &save->seen, flags);
}

/* Seeks come before, between and after the frames, and must leave each of them as it was recorded. */
static void seek_under_a_history(model *m) {
    if (!choose_save(m)) {
        return;
    }
    varve_history *histories[REPLICA_COUNT];
    frame frames[FRAME_COUNT];
    const varve_history_desc desc = {.max_frames = FRAME_COUNT - 1, .checksums = choose_one_in(m, 2)};
    FOR_REPLICAS(r, m->focus) {
        ATTEMPT_MAKE(r, VARVE_OK, histories[r - m->focus->replicas] = varve_history_create(r->world, &desc));
    }
    for (size_t number = 0; number < FRAME_COUNT; number++) {
        edit_values(m, m->types);
        frames[number] = note_frame(m);
        FOR_REPLICAS(r, m->focus) {
            ATTEMPT(r, VARVE_OK, varve_history_record(histories[r - m->focus->replicas], number));
        }
        if (choose_one_in(m, 2)) {
            seek_to_a_save(m);
        }
    }
    for (size_t number = FRAME_COUNT - 1; number > 0; number--) {
        FOR_REPLICAS(r, m->focus) {
            ATTEMPT(r, VARVE_OK, varve_history_restore(histories[r - m->focus->replicas], number, 0));
        }
        expect_restore(m, BY_RESTORE, &frames[number].reference, &frames[number].seen, 0);
    }
    FOR_REPLICAS(r, m->focus) {
        varve_history_destroy(histories[r - m->focus->replicas]);
        CHECK_OK(r->world, varve_world_compact(r->world)); /* what a seek keeps holds tokens */
    }
    free_frames(frames, FRAME_COUNT);
}

const operation play_operations[] = {
    OPERATION(play, 12, STAPLE),
    OPERATION(seek_under_a_history, 8, STAPLE),
    {0},
};
