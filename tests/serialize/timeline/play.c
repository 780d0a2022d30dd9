/* Play mode. */
#include "tests/support/theatre.h"

static varve_wait count_frames(theatre *t, const varve_hook *hook) {
    if (++((Part *)varve_hook_get_mut(hook))->number == t->count) {
        CHECK_FAILS(t->world, varve_play_stop(t->world), VARVE_ERR_BUSY, "during a step");
        CHECK_FAILS(t->world, varve_play_rewind(t->world, 1), VARVE_ERR_BUSY, "during a step");
        CHECK_OK(t->world, varve_play_pause(t->world));
    }
    return (varve_wait){.step = 1};
}

static int32_t number_of(theatre *t, varve_entity entity) {
    return ((const Part *)varve_get(t->world, entity, t->a))->number;
}

static void advance(varve_world *world, int frames) {
    for (int i = 0; i < frames; i++) {
        CHECK_OK(world, varve_play_advance(world, 0.25));
    }
}

SCENE_TEST(play, pauses_steps_and_rewinds) {
    const varve_entity entity = theatre_cast(t, "e", "A", t->root);
    t->act = count_frames;
    t->count = 3;
    advance(world, 2);
    CHECK_OK(world, varve_play_start(world, &(varve_play_desc){.history = {.max_frames = 4}}));
    advance(world, 9);
    CHECK_EQ(number_of(t, entity), 3);
    CHECK_EQ(varve_play_inspect(world).mode, VARVE_PAUSED);
    CHECK_OK(world, varve_play_resume(world));
    CHECK_OK(world, varve_play_step(world, 0.25));
    advance(world, 2);
    CHECK_EQ(number_of(t, entity), 4);
    CHECK_OK(world, varve_play_resume(world));
    advance(world, 2);
    const uint64_t sixth = varve_checksum(world, 0);

    CHECK_OK(world, varve_play_rewind(world, 2));
    CHECK_EQ(number_of(t, entity), 4);
    CHECK_OK(world, varve_play_seek(world, 6));
    CHECK_EQ(varve_checksum(world, 0), sixth);
    CHECK_FAILS(world, varve_play_seek(world, 2), VARVE_ERR_MISSING, "2");
    CHECK_OK(world, varve_play_rewind(world, UINT64_MAX));
    const varve_play_state state = varve_play_inspect(world);
    CHECK(state.mode == VARVE_PAUSED && state.frame == 3 && state.oldest == 3 && state.newest == 6);
    CHECK_OK(world, varve_play_step(world, 0.25));
    CHECK_EQ(varve_play_inspect(world).newest, 4);
    CHECK_OK(world, varve_play_resume(world));
    advance(world, 2);
    CHECK_EQ(varve_checksum(world, 0), sixth);
}

SCENE_TEST(play, stop_ends_all_that_began_and_brings_the_edited_world_back) {
    const varve_entity stays = theatre_cast(t, "stays", "A", t->root),
                       dies = theatre_cast(t, "dies", "A", t->root);
    const uint64_t edited = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
    CHECK_OK(world, varve_play_start(world, NULL));
    CHECK_SCRIPT(t, "+stays.A +dies.A >stays.A >dies.A");
    CHECK_OK(world, varve_set(world, stays, t->a, &(Part){5}));
    CHECK_OK(world, varve_destroy(world, dies));
    theatre_cast(t, "born", "A", t->root);
    advance(world, 2);
    CHECK_SCRIPT(t, "<dies.A -dies.A +born.A >born.A");
    CHECK_OK(world, varve_play_stop(world));
    CHECK_SCRIPT(t, "<born.A <stays.A -born.A +dies.A'");
    CHECK_EQ(varve_checksum(world, VARVE_CHECKSUM_PRESENT), edited);
    CHECK(varve_is_in_scene(world, dies, t->a) && !varve_is_simulating(world, stays, t->a));
    CHECK_EQ(varve_play_inspect(world).mode, VARVE_EDITING);
}

SCENE_TEST(play, stop_retires_the_handles_of_every_future_that_was_played) {
    varve_entity made[6];
    CHECK_OK(world, varve_play_start(world, NULL));
    for (size_t i = 0; i < LENGTH(made); i++) {
        made[i] = theatre_cast(t, "e", "A", t->root);
        CHECK_OK(world, i % 3 == 1 ? varve_destroy(world, made[i]) : VARVE_OK);
        advance(world, 1);
    }
    theatre_take(t);
    CHECK_OK(world, varve_play_seek(world, 1));
    CHECK_SCRIPT(t, "<e.A <e.A <e.A -e.A -e.A -e.A");
    CHECK_OK(world, varve_play_stop(world));
    for (int round = 0; round < 4; round++) {
        varve_entity fresh[LENGTH(made)];
        CHECK_OK(world, varve_spawn_many(world, NULL, 0, LENGTH(fresh), fresh));
        for (size_t i = 0; i < LENGTH(made); i++) {
            CHECK(!varve_is_alive(world, made[i]));
        }
        for (size_t i = 0; i < LENGTH(fresh); i++) {
            CHECK_OK(world, varve_destroy(world, fresh[i]));
        }
    }
}

static void count_notice(const varve_notice *notice, void *user) {
    *(int *)user += notice->event == VARVE_ON_ADD;
}

SCENE_TEST(play, stop_undoes_a_clear_and_tells_observers_if_asked) {
    theatre_cast(t, "e", "A", t->root);
    varve_observe(
        world, &(varve_observer_desc){
                   .events = VARVE_ON_ADD, .component = t->a, .callback = count_notice, .user = &t->count});
    for (int notify = 0; notify < 2; notify++) {
        CHECK_OK(world, varve_play_start(world, &(varve_play_desc){.notify = notify, .no_history = true}));
        theatre_take(t);
        CHECK_OK(world, varve_world_clear(world));
        CHECK_FAILS(world, varve_play_rewind(world, 1), VARVE_ERR_MISSING, "no history");
        CHECK_OK(world, varve_play_stop(world));
        CHECK_SCRIPT(t, "<e.A -e.A +e.A'");
        CHECK_EQ(varve_scene_root(world), t->root);
        CHECK_EQ(t->count, notify);
    }
}

static size_t choose(const varve_diff *changes, varve_entity first, varve_entity second, size_t *indices) {
    size_t count = 0;
    for (size_t i = 0; i < varve_diff_count(changes); i++) {
        if (varve_diff_at(changes, i)->entity == first || varve_diff_at(changes, i)->entity == second) {
            indices[count++] = i;
        }
    }
    return count;
}

SCENE_TEST(play, stop_keeps_the_chosen_changes_and_no_others) {
    const varve_entity kept = theatre_cast(t, "kept", "A", t->root),
                       lost = theatre_cast(t, "lost", "A", t->root);
    t->act = count_frames;
    CHECK_OK(world, varve_play_start(world, NULL));
    advance(world, 3);
    const varve_entity born = theatre_cast(t, "born", "A", t->root),
                       child = theatre_cast(t, "child", "", born);
    varve_diff *changes = varve_play_changes(world);
    size_t indices[64];
    theatre_take(t);

    CHECK_FAILS(world,
                varve_play_stop_keeping(world, changes, indices, choose(changes, kept, child, indices)),
                VARVE_ERR_STALE, "cannot keep");
    CHECK_FAILS(world, varve_play_stop_keeping(world, changes, &(size_t){999}, 1), VARVE_ERR_ARGUMENT, "999");
    CHECK_FAILS(world, varve_play_stop_keeping(world, NULL, indices, 1), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_EQ(varve_play_inspect(world).mode, VARVE_PLAYING);
    CHECK_SCRIPT(t, "");

    CHECK_OK(world, varve_play_stop_keeping(world, changes, indices, choose(changes, kept, born, indices)));
    CHECK_SCRIPT(t, "<born.A <lost.A <kept.A -born.A +born.A'");
    CHECK(number_of(t, kept) == 3 && number_of(t, lost) == 0 && !varve_is_alive(world, child));
    CHECK(varve_parent(world, born) == t->root && !varve_is_simulating(world, kept, t->a));
    varve_diff_destroy(changes);
}

static void destroy_the_diff(const varve_notice *notice, void *user) {
    (void)notice;
    varve_diff **changes = user;
    varve_diff_destroy(*changes);
    *changes = NULL;
}

SCENE_TEST(play, an_observer_may_destroy_the_changes_that_are_being_kept) {
    CHECK_OK(world, varve_play_start(world, &(varve_play_desc){.notify = true}));
    const varve_entity born = theatre_cast(t, "born", "A", t->root);
    varve_diff *changes = varve_play_changes(world);
    size_t indices[64];
    const size_t count = choose(changes, born, born, indices);
    const varve_observer observer = varve_observe(
        world,
        &(varve_observer_desc){.events = VARVE_ON_DESTROY, .callback = destroy_the_diff, .user = &changes});
    CHECK_OK(world, varve_play_stop_keeping(world, changes, indices, count));
    CHECK(!changes && varve_has(world, born, t->a));
    varve_unobserve(world, observer);
}

SCENE_TEST(play, a_kept_value_resumes_if_it_has_been_through_added) {
    const varve_entity gains = theatre_cast(t, "gains", "", t->root),
                       enters = theatre_cast(t, "enters", "AB", 0);
    CHECK_OK(world, varve_play_start(world, NULL));
    CHECK_OK(world, varve_add(world, gains, t->a, NULL));
    CHECK_OK(world, varve_set_parent(world, enters, t->root));
    CHECK_OK(world, varve_set(world, enters, t->a, &(Part){4}));
    varve_diff *changes = varve_play_changes(world);
    size_t indices[64];
    theatre_take(t);
    CHECK_OK(world,
             varve_play_stop_keeping(world, changes, indices, choose(changes, gains, enters, indices)));
    CHECK_SCRIPT(t,
                 "<enters.B <enters.A <gains.A -enters.B -enters.A -gains.A +enters.A' +enters.B +gains.A'");
    CHECK_OK(world, varve_play_start(world, NULL));
    CHECK_SCRIPT(t, ">gains.A >enters.A >enters.B");
    varve_diff_destroy(changes);
}

SCENE_TEST(play, a_value_kept_without_its_place_stays_outside_the_scene) {
    const varve_entity visitor = theatre_cast(t, "visitor", "A", 0);
    CHECK_OK(world, varve_play_start(world, NULL));
    CHECK_OK(world, varve_set_parent(world, visitor, t->root));
    CHECK_OK(world, varve_set(world, visitor, t->a, &(Part){4}));
    varve_diff *changes = varve_play_changes(world);
    size_t index = 0;
    while (varve_diff_at(changes, index)->entity != visitor ||
           varve_diff_at(changes, index)->kind != VARVE_DIFF_CHANGED) {
        index++;
    }
    theatre_take(t);
    CHECK_FAILS(world, varve_play_stop_keeping(world, changes, (size_t[]){index, index}, 2),
                VARVE_ERR_ARGUMENT, "twice");
    CHECK_OK(world, varve_play_stop_keeping(world, changes, &index, 1));
    CHECK_SCRIPT(t, "<visitor.A -visitor.A");
    CHECK(number_of(t, visitor) == 4 && !varve_has(world, visitor, varve_lookup(world, "varve.Life.A")));
    varve_diff_destroy(changes);
}

typedef struct Pair {
    int32_t first, second;
} Pair;

static void count_resumptions(const varve_hook *hook) {
    *(int *)hook->user += hook->resumed;
}

SCENE_TEST(play, a_value_resumes_once_however_many_of_its_fields_are_kept) {
    const varve_component pair = VARVE_COMPONENT(world, Pair, VARVE_FIELD(Pair, first, VARVE_I32),
                                                 VARVE_FIELD(Pair, second, VARVE_I32));
    int resumptions = 0;
    CHECK_OK(world, varve_behaviour_set(world, &(varve_behaviour_desc){.component = pair,
                                                                       .added = count_resumptions,
                                                                       .user = &resumptions}));
    varve_entity entities[2];
    CHECK_OK(world, varve_spawn_many(world, &(varve_column){pair, NULL, 0}, 1, 2, entities));
    CHECK_OK(world, varve_play_start(world, NULL));
    for (int i = 0; i < 2; i++) {
        CHECK_OK(world, varve_set_parent(world, entities[i], t->root));
        CHECK_OK(world, varve_set(world, entities[i], pair, &(Pair){1, 2}));
    }
    varve_diff *changes = varve_play_changes(world);
    size_t indices[64], count = 0;
    for (size_t parity = 0; parity < 2; parity++) { /* which parts the fields of each value */
        for (size_t i = parity; i < varve_diff_count(changes); i += 2) {
            indices[count++] = i;
        }
    }
    CHECK_OK(world, varve_play_stop_keeping(world, changes, indices, count));
    CHECK_EQ(resumptions, 2);
    CHECK_EQ(((const Pair *)varve_get(world, entities[1], pair))->second, 2);
    varve_diff_destroy(changes);
}

SCENE_TEST(play, keeping_everything_keeps_none_of_the_simulation_itself) {
    const varve_entity entity = theatre_cast(t, "e", "A", t->root),
                       dies = theatre_cast(t, "dies", "AB", t->root);
    t->act = count_frames;
    CHECK_OK(world, varve_play_start(world, NULL));
    advance(world, 2);
    CHECK_OK(world, varve_destroy(world, dies));
    varve_diff *changes = varve_play_changes(world);
    size_t indices[64];
    for (size_t i = 0; i < LENGTH(indices); i++) {
        indices[i] = i;
    }
    theatre_take(t);
    CHECK_OK(world, varve_play_stop_keeping(world, changes, indices, varve_diff_count(changes)));
    CHECK_SCRIPT(t, "<e.A +dies.A' +dies.B' -dies.B -dies.A");
    CHECK(number_of(t, entity) == 2 && !varve_is_alive(world, dies) &&
          !varve_is_simulating(world, entity, t->a));
    CHECK_EQ(varve_schedule_clock(world).frame, 0);
    varve_diff_destroy(changes);
}

SCENE_TEST(play, its_history_can_be_read_until_the_stop) {
    CHECK(!varve_play_history(world) && !varve_play_history(NULL));
    CHECK_OK(world, varve_play_start(world, &(varve_play_desc){.history.checksums = true}));
    theatre_cast(t, "e", "A", t->root);
    advance(world, 3);
    const varve_history *history = varve_play_history(world);
    CHECK_EQ(varve_history_measure(history).frame_count, 4);
    CHECK_EQ(varve_history_checksum(history, 3), varve_checksum(world, 0));
    CHECK_EQ(varve_snapshot_measure(varve_history_snapshot(history, 0)).entity_count, 1);
    CHECK(varve_play_inspect(world).record_seconds > 0);
    CHECK_OK(world, varve_play_stop(world));
    CHECK(!varve_play_history(world));

    CHECK_OK(world, varve_play_start(world, &(varve_play_desc){.no_history = true}));
    advance(world, 1);
    CHECK(!varve_play_history(world) && varve_play_inspect(world).record_seconds == 0);
}

SCENE_TEST(play, calls_out_of_turn_are_refused) {
    CHECK_FAILS(world, varve_play_stop(world), VARVE_ERR_MISSING, "not in play");
    CHECK_FAILS(world, varve_play_pause(world), VARVE_ERR_MISSING, "not in play");
    CHECK_FAILS(world, varve_play_step(world, 1), VARVE_ERR_MISSING, "not in play");
    CHECK_REFUSED(world, varve_play_changes(world), VARVE_ERR_MISSING, "not in play");
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_FAILS(world, varve_play_start(world, NULL), VARVE_ERR_EXISTS, "simulating already");
    CHECK_OK(world, varve_scene_set_root(world, 0));
    CHECK_FAILS(world, varve_play_start(world, NULL), VARVE_ERR_MISSING, "no root");
    CHECK_OK(world, varve_scene_set_root(world, t->root));
    CHECK_OK(world, varve_play_start(world, NULL));
    CHECK_FAILS(world, varve_play_start(world, NULL), VARVE_ERR_EXISTS, "in play already");
    CHECK_FAILS(world, varve_play_step(world, -1), VARVE_ERR_ARGUMENT, "-1");
    CHECK(varve_play_inspect(world).mode == VARVE_PLAYING && varve_play_inspect(world).frame == 0);
}

static bool keep_balance(theatre *t, const varve_hook *hook, char cue) {
    t->count += hook->entity && (cue == '+' || cue == '>') ? 1 : -1;
    return false;
}

SCENE_TEST(play, a_stop_that_runs_out_of_memory_stays_paired_and_can_be_tried_again) {
    t->direct = keep_balance;
    const varve_entity dies = theatre_cast(t, "dies", "AB", t->root);
    const uint64_t edited = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
    for (size_t nth = 1, failed = 1; failed; nth++) {
        check_context("allocation %zu", nth);
        CHECK_OK(world, varve_play_start(world, NULL));
        theatre_cast(t, "born", "A", t->root);
        CHECK_OK(world, varve_destroy(world, dies));
        CHECK_OK(world, varve_world_compact(world));
        counter_fail_from(&f->memory, nth);
        const varve_status status = varve_play_stop(world);
        failed = counter_recover(&f->memory);
        CHECK(nth > 1 || status == VARVE_ERR_MEMORY);
        CHECK_EQ(varve_play_inspect(world).mode == VARVE_PLAYING, status == VARVE_ERR_MEMORY);
        CHECK_OK(world, varve_play_inspect(world).mode == VARVE_EDITING ? varve_world_compact(world)
                                                                        : varve_play_stop(world));
        CHECK_EQ(t->count, 2);
        CHECK_EQ(varve_checksum(world, VARVE_CHECKSUM_PRESENT), edited);
    }
}

SCENE_TEST(play, a_start_that_runs_out_of_memory_stays_paired_and_can_be_tried_again) {
    t->direct = keep_balance;
    theatre_cast(t, "e", "AB", t->root);
    const uint64_t edited = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
    for (size_t nth = 1, failed = 1; failed; nth++) {
        check_context("allocation %zu", nth);
        CHECK_OK(world, varve_world_compact(world));
        counter_fail_from(&f->memory, nth);
        const varve_status status = varve_play_start(world, NULL);
        failed = counter_recover(&f->memory);
        CHECK_EQ(varve_play_inspect(world).mode, status == VARVE_ERR_MEMORY ? VARVE_EDITING : VARVE_PLAYING);
        if (status != VARVE_ERR_MEMORY) {
            CHECK_OK(world, varve_play_stop(world));
        }
        CHECK_EQ(t->count, 2);
        CHECK_EQ(varve_checksum(world, VARVE_CHECKSUM_PRESENT), edited);
        theatre_take(t);
    }
}

SCENE_TEST(play, a_type_that_the_edited_world_has_cannot_be_unregistered_until_the_stop) {
    const varve_entity entity = theatre_cast(t, "e", "A", t->root);
    CHECK_OK(world, varve_add(world, entity, f->enemy, NULL));
    CHECK_OK(world, varve_detach(world, theatre_cast(t, "spare", "B", 0), t->b));
    CHECK_OK(world, varve_resource_set(world, f->health, NULL));
    CHECK_OK(world, varve_play_start(world, NULL));
    CHECK_OK(world, varve_world_clear(world));
    CHECK(varve_spawn(world, &(varve_value){f->frozen, NULL}, 1));
    const varve_component needed[] = {f->enemy, t->a, t->b, f->health};
    for (size_t i = 0; i < LENGTH(needed); i++) {
        CHECK_FAILS(world, varve_unregister(world, needed[i]), VARVE_ERR_BUSY, "stop first");
    }
    CHECK_OK(world, varve_unregister(world, f->frozen));
    CHECK_OK(world, varve_play_stop(world));
    for (size_t i = 0; i < LENGTH(needed); i++) {
        CHECK_OK(world, varve_unregister(world, needed[i]));
    }
}
