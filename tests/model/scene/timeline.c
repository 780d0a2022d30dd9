/* Frames, snapshots, play mode and undo. */
#include "tests/model/scene/model.h"

#include <string.h>

static uint64_t checksum_now(const scene_model *m) {
    return varve_checksum(m->main.world, VARVE_CHECKSUM_PRESENT);
}

still scene_still(scene_model *m) {
    return (still){m->now, checksum_now(m), m->frame, m->commits, m->may_be_behind ? 0 : m->behaviours};
}

bool scene_can_take(const scene_model *m, still *past) {
    return m->main.ids[SPARE].id || !cast_has_role(&past->cast, SPARE);
}

static step_list *steps_in_use(scene_model *m) {
    return m->is_in_play ? &m->play_steps : &m->editor_steps;
}

void scene_compare_timeline(scene_model *m) {
    const varve_play_state play = varve_play_inspect(m->main.world);
    CHECK_EQ(play.mode != VARVE_EDITING, m->is_in_play);
    CHECK_EQ(play.frame, m->frame);
    const step_list *steps = steps_in_use(m);
    CHECK_EQ(varve_undo_measure(m->stack).undo_count, steps->done);
    CHECK_EQ(varve_undo_steps(m->stack, NULL, 0), steps->count);
    CHECK_EQ(varve_undo_has_edits(m->stack), checksum_now(m) != steps->checksum);
}

/* ---- Going back, by any means ---- */

typedef struct journey {
    still *to;
    bool pairs_hooks;
    varve_status expected; /* if the world has the types */
    varve_status (*go)(scene_model *m, const struct journey *how);
    varve_status (*repeat)(scene_model *m, const struct journey *how); /* to be rid of what hooks wrote */
    size_t index;
} journey;

static uint32_t flags_of(const journey *how) {
    return how->pairs_hooks ? VARVE_RESTORE_NOTIFY : 0;
}

/* The hooks that catch a scene up may keep what they write, so only the others vandalise it. */
static bool travel(scene_model *m, journey how) {
    venue *place = &m->main;
    const bool is_exact = how.to->behaviours == m->behaviours;
    const varve_status expected =
        how.expected == VARVE_OK && !scene_can_take(m, how.to) ? VARVE_ERR_MISMATCH : how.expected;
    place->is_unpaired = !how.pairs_hooks;
    place->do_vandalise = is_exact;
    const bool has_arrived = TRY(m, expected, how.go(m, &how));
    if (m->status == VARVE_ERR_PARTIAL && (place->do_vandalise || how.repeat != how.go)) {
        CHECK_OK(place->world, how.repeat(m, &how));
        m->may_be_behind = false;
    }
    if (place->is_unpaired) {
        venue_trust_world(place);
    }
    place->is_unpaired = place->do_vandalise = false;
    if (has_arrived) {
        m->now = how.to->cast;
        m->may_be_behind &= m->status != VARVE_OK;
        CHECK(!is_exact || m->may_be_behind || checksum_now(m) == how.to->checksum);
    }
    return has_arrived;
}

/* ---- Snapshots ---- */

static void take_snapshot(scene_model *m) {
    const size_t index = scene_below(m, SCENE_SAVES);
    varve_snapshot *snapshot;
    if (TRY_MAKE(m, snapshot = varve_snapshot_take(m->main.world, VARVE_SNAPSHOT_VERIFY))) {
        varve_snapshot_destroy(m->snapshots[index]);
        m->snapshots[index] = snapshot;
        m->saves[index] = scene_still(m);
    }
}

static varve_status go_to_snapshot(scene_model *m, const journey *how) {
    return varve_snapshot_restore(m->main.world, m->snapshots[how->index], flags_of(how));
}

static void restore_snapshot(scene_model *m) {
    const size_t index = scene_below(m, SCENE_SAVES);
    if (m->snapshots[index]) {
        travel(m, (journey){&m->saves[index], !scene_one_in(m, 4), VARVE_OK, go_to_snapshot, go_to_snapshot,
                            index});
    }
}

/* ---- Frames ---- */

/* A frame that is short of memory, or finds the scene behind, may pass some of its work over. */
static void count_up(int32_t *expected, bool is_due, int32_t actual, bool is_certain) {
    *expected += is_certain ? is_due : actual == *expected + 1;
}

static void note_frame(scene_model *m) {
    const bool is_certain = !m->may_be_behind;
    count_up(&m->now.steps, true, venue_steps(&m->main), is_certain);
    FOR_ACTORS(each, &m->now) {
        FOR_ROLES(which) {
            if (each->has[which] && (which == COUNTER || which == LIGHT)) {
                count_up(&each->numbers[which], cast_stage(&m->now, each) == SIMULATING,
                         venue_number(&m->main, each->entity, which), is_certain);
            }
        }
    }
}

static bool is_recorded(const scene_model *m, uint64_t frame) {
    return varve_history_has(varve_play_history(m->main.world), frame);
}

static void move_current_state(scene_model *m, const still *to) {
    step_list *steps = &m->play_steps;
    steps->current = *to;
    steps->count = steps->done;
    steps->checksum = checksum_now(m);
    steps->has_run_on_edits = false;
}

static void note_recording(scene_model *m) {
    CHECK(is_recorded(m, m->frame) || m->status == VARVE_ERR_PARTIAL || !varve_play_history(m->main.world));
    if (is_recorded(m, m->frame)) {
        m->frames[m->frame] = scene_still(m);
        if (!m->play_steps.has_run_on_edits) {
            move_current_state(m, &m->frames[m->frame]);
        }
    }
}

static void run_frame(scene_model *m) {
    const bool has_edits = checksum_now(m) != m->play_steps.checksum;
    if (m->frame + 1 == MOST_FRAMES ||
        !TRY(m, VARVE_OK, (m->is_in_play ? varve_play_step : varve_step)(m->main.world, 0.25))) {
        return;
    }
    note_frame(m);
    if (m->is_in_play) {
        m->frame++;
        m->play_steps.has_run_on_edits |= has_edits;
        note_recording(m);
    }
}

/* ---- Play ---- */

static void start_play(scene_model *m) {
    const varve_play_desc desc = {
        .history.max_frames = 6, .no_history = scene_one_in(m, 6), .notify = scene_one_in(m, 2)};
    const varve_status expected = m->is_in_play || m->now.is_simulating ? VARVE_ERR_EXISTS
                                  : m->now.root                         ? VARVE_OK
                                                                        : VARVE_ERR_MISSING;
    if (m->may_be_behind) {
        scene_catch_up(m); /* as the call would, before it finds out whether it can go on */
    }
    const still edited = scene_still(m);
    if (!TRY(m, expected, varve_play_start(m->main.world, &desc))) {
        return;
    }
    m->edited = edited;
    m->is_in_play = m->now.is_simulating = true;
    if (!varve_undo_snapshot(m->stack, varve_undo_current(m->stack))) {
        CHECK_EQ(m->status, VARVE_ERR_PARTIAL);
        CHECK_OK(m->main.world, varve_undo_discard(m->stack, VARVE_RESTORE_NOTIFY));
    }
    m->play_steps = (step_list){.current = scene_still(m), .checksum = checksum_now(m)};
    note_recording(m);
}

static varve_status go_to_frame(scene_model *m, const journey *how) {
    return varve_play_seek(m->main.world, how->index);
}

static void seek_frame(scene_model *m) {
    const uint64_t frame = (m->frame + MOST_FRAMES + 1 - scene_below(m, 4)) % MOST_FRAMES;
    if (!travel(m, (journey){&m->frames[frame], true, is_recorded(m, frame) ? VARVE_OK : VARVE_ERR_MISSING,
                             go_to_frame, go_to_frame, frame})) {
        return;
    }
    m->frame = frame;
    step_list *steps = &m->play_steps;
    if (steps->has_run_on_edits && frame > steps->current.frame) {
        return;
    }
    /* A step goes unless it began before the frame, or the frame was recorded with it. */
    for (; steps->done > 0; steps->done--) {
        undo_step *last = &steps->steps[steps->done - 1];
        if (last->before.frame < frame ||
            (last->after.frame == frame && last->after.commits == m->frames[frame].commits)) {
            last->after = last->after.frame >= frame ? m->frames[frame] : last->after;
            break;
        }
    }
    move_current_state(m, &m->frames[frame]);
}

static varve_status go_to_edited(scene_model *m, const journey *how) {
    (void)how;
    return varve_play_stop(m->main.world);
}

static varve_status finish_stopping(scene_model *m, const journey *how) {
    return varve_play_inspect(m->main.world).mode == VARVE_EDITING ? varve_world_compact(m->main.world)
                                                                   : go_to_edited(m, how);
}

static void stop_play(scene_model *m) {
    CHECK(!m->is_in_play || scene_can_take(m, &m->edited));
    if (travel(m, (journey){&m->edited, true, m->is_in_play ? VARVE_OK : VARVE_ERR_MISSING, go_to_edited,
                            finish_stopping, 0})) {
        m->is_in_play = false;
        m->frame = 0;
    }
}

/* Stops, and keeps the number that one Counter has reached. */
static void stop_keeping(scene_model *m) {
    varve_world *world = m->main.world;
    varve_diff *changes = m->is_in_play ? varve_play_changes(world) : NULL;
    const varve_diff_entry *entry;
    size_t index = 0;
    while ((entry = varve_diff_at(changes, index)) &&
           !(entry->kind == VARVE_DIFF_CHANGED && strcmp(entry->component->name, "Counter") == 0)) {
        index++;
    }
    if (entry && TRY(m, VARVE_OK, varve_play_stop_keeping(world, changes, &index, 1))) {
        const int32_t kept = cast_find(&m->now, entry->entity)->numbers[COUNTER];
        if (m->status == VARVE_ERR_PARTIAL) {
            CHECK_OK(world, finish_stopping(m, NULL));
            CHECK_OK(world, varve_set(world, entry->entity, m->main.ids[COUNTER], &kept));
        }
        m->now = m->edited.cast;
        cast_find(&m->now, entry->entity)->numbers[COUNTER] = kept;
        m->is_in_play = false;
        m->frame = 0;
    }
    varve_diff_destroy(changes);
}

/* ---- Undo ---- */

static void commit_step(scene_model *m) {
    step_list *steps = steps_in_use(m);
    const bool amends = scene_one_in(m, 4);
    if (!TRY(m, amends && steps->done == 0 ? VARVE_ERR_MISSING : VARVE_OK,
             (amends ? varve_undo_amend : varve_undo_commit)(m->stack, "Edit"))) {
        return;
    }
    m->commits++;
    if (!amends) {
        steps->steps[steps->done++].before = steps->current;
    }
    steps->steps[steps->done - 1].after = steps->current = scene_still(m);
    if (steps->done > MOST_UNDO_STEPS) {
        memmove(steps->steps, steps->steps + 1, --steps->done * sizeof *steps->steps);
    }
    steps->count = steps->done;
    steps->checksum = checksum_now(m);
    steps->has_run_on_edits = false;
}

static varve_status discard_edits(scene_model *m, const journey *how) {
    return varve_undo_discard(m->stack, flags_of(how));
}

static varve_status go_to_state(scene_model *m, const journey *how) {
    const size_t current = steps_in_use(m)->done;
    return how->index == current       ? discard_edits(m, how)
           : how->index == current + 1 ? varve_redo(m->stack, flags_of(how))
                                       : varve_undo(m->stack, flags_of(how));
}

/* Undoes, redoes or discards. Uncommitted edits are often in the way, so it may discard them first. */
static void move_in_steps(scene_model *m) {
    step_list *steps = steps_in_use(m);
    const bool has_edits = checksum_now(m) != steps->checksum, discards = scene_one_in(m, has_edits ? 2 : 10);
    const size_t index = discards ? steps->done : scene_one_in(m, 3) ? steps->done + 1 : steps->done - 1;
    const varve_status expected = index > steps->count     ? VARVE_ERR_MISSING
                                  : has_edits && !discards ? VARVE_ERR_BUSY
                                                           : VARVE_OK;
    still *to = discards || index > steps->count ? &steps->current
                : index < steps->done            ? &steps->steps[index].before
                                                 : &steps->steps[index - 1].after;
    const bool was_recorded = is_recorded(m, to->frame);
    if (!travel(m, (journey){to, !scene_one_in(m, 4), expected, go_to_state, discard_edits, index})) {
        return;
    }
    steps->done = index;
    steps->current = *to;
    steps->checksum = checksum_now(m);
    steps->has_run_on_edits = false;
    m->frame = to->frame;
    CHECK(is_recorded(m, m->frame) || !varve_play_history(m->main.world));
    if (!was_recorded) {
        m->frames[m->frame] = *to;
    }
}

/* An editor commits each edit, so an undo often comes straight after a commit. */
static void commit_and_move(scene_model *m) {
    step_list *steps = steps_in_use(m);
    if (checksum_now(m) != steps->checksum && !m->may_be_behind) {
        const size_t failing = m->failing;
        const demo_random arguments = m->random;
        m->failing = 0;
        commit_step(m);
        m->failing = failing;
        m->random = arguments;
    }
    move_in_steps(m);
}

const scene_operation scene_time_operations[] = {SCENE_OPERATION(take_snapshot, 5),
                                                 SCENE_OPERATION(restore_snapshot, 6),
                                                 SCENE_OPERATION(run_frame, 16),
                                                 SCENE_OPERATION(start_play, 8),
                                                 SCENE_OPERATION(seek_frame, 8),
                                                 SCENE_OPERATION(stop_play, 3),
                                                 SCENE_OPERATION(stop_keeping, 3),
                                                 SCENE_OPERATION(commit_step, 10),
                                                 SCENE_OPERATION(move_in_steps, 3),
                                                 SCENE_OPERATION(commit_and_move, 7),
                                                 {0}};
