/* What hooks do when a world's contents are restored, swapped or loaded. */
#include "tests/support/theatre.h"

#include <string.h>

static varve_wait count_seconds(theatre *t, const varve_hook *hook) {
    t->count = (int)hook->step;
    return (varve_wait){.step = hook->step + 1, .seconds = 1};
}

/* e.A has taken step 1, is half a second from step 2, and ticks after physics. */
static varve_entity run_a_while(theatre *t) {
    const varve_entity entity = theatre_cast(t, "e", "A", t->root);
    t->act = count_seconds;
    CHECK_OK(t->world, varve_simulation_begin(t->world));
    theatre_step(t, 7);
    CHECK_OK(t->world, varve_subscribe(t->world, entity, t->a, VARVE_POST_PHYSICS));
    theatre_take(t);
    return entity;
}

static void check_carries_on(theatre *t) {
    t->act = count_seconds;
    theatre_step(t, 2);
    CHECK_SCRIPT(t, "]e.A ]e.A *e.A");
    CHECK_EQ(t->count, 2);
}

static varve_component buffer;

static bool meddle(theatre *t, const varve_hook *hook, char cue) {
    ((Part *)varve_hook_get_mut(hook))->number++;
    CHECK(varve_defer_create(hook->commands));
    if (cue == '+') {
        CHECK_OK(t->world, varve_defer_set(hook->commands, hook->entity, buffer, &(Buffer){9}));
    }
    return false;
}

SCENE_TEST(replace, a_restore_pairs_hooks_only_if_it_notifies_and_is_exact_either_way) {
    const varve_entity entity = run_a_while(t), stays = theatre_cast(t, "stays", "", t->root);
    t->act = NULL;
    CHECK_OK(world, varve_add(world, stays, t->b, NULL));
    CHECK_OK(world, varve_set_enabled(world, stays, false));
    varve_snapshot *before = varve_snapshot_take(world, 0);
    const uint64_t checksum = varve_checksum(world, 0);
    buffer = f->buffer;
    for (int notify = 0; notify < 2; notify++) {
        theatre_cast(t, "new", "A", t->root);
        CHECK_OK(world, varve_destroy(world, entity));
        CHECK_OK(world, varve_set_enabled(world, stays, true));
        theatre_take(t);
        t->direct = meddle;
        CHECK_OK(world, varve_snapshot_restore(world, before, notify ? VARVE_RESTORE_NOTIFY : 0));
        t->direct = NULL;
        CHECK_SCRIPT(t, notify ? "<new.A <stays.B -new.A +e.A' >e.A'" : "");
        CHECK_EQ(varve_checksum(world, 0), checksum);
        CHECK_EQ(varve_has(world, entity, f->buffer), notify);
    }
    check_carries_on(t);
    varve_snapshot_destroy(before);
}

SCENE_TEST(replace, a_restore_goes_by_depth_and_then_by_slot) {
    const varve_entity leaf = theatre_cast(t, "leaf", "A", 0), other = theatre_cast(t, "other", "AB", 0);
    varve_snapshot *empty = varve_snapshot_take(world, 0);
    const varve_entity top = theatre_cast(t, "top", "A", t->root);
    CHECK_OK(world, varve_set_parent(world, leaf, theatre_cast(t, "plain", "", top)));
    CHECK_OK(world, varve_set_parent(world, other, t->root));
    varve_snapshot *full = varve_snapshot_take(world, 0);
    theatre_take(t);
    CHECK_OK(world, varve_snapshot_restore(world, empty, VARVE_RESTORE_NOTIFY));
    CHECK_SCRIPT(t, "-leaf.A -top.A -other.B -other.A");
    CHECK_OK(world, varve_snapshot_restore(world, full, VARVE_RESTORE_NOTIFY));
    CHECK_SCRIPT(t, "+other.A' +other.B' +top.A' +leaf.A'");
    varve_snapshot_destroy(empty);
    varve_snapshot_destroy(full);
}

SCENE_TEST(replace, a_restore_finds_the_few_that_shift_among_many) {
    enum {
        CROWD = 3000
    };
    static varve_entity crowd[CROWD];
    for (size_t i = 0; i < CROWD; i++) {
        crowd[i] = theatre_cast(t, i == 700 ? "dies" : i == 1900 ? "rests" : "e", "A", t->root);
        theatre_take(t);
    }
    varve_snapshot *before = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_destroy(world, crowd[700]));
    CHECK_OK(world, varve_set_parent(world, crowd[1900], 0));
    theatre_cast(t, "born", "A", crowd[5]);
    varve_snapshot *after = varve_snapshot_take(world, 0);
    theatre_take(t);
    for (int round = 0; round < 2; round++) {
        CHECK_OK(world, varve_snapshot_restore(world, before, VARVE_RESTORE_NOTIFY));
        CHECK_SCRIPT(t, "-born.A +dies.A' +rests.A'");
        CHECK_OK(world, varve_snapshot_restore(world, after, VARVE_RESTORE_NOTIFY));
        CHECK_SCRIPT(t, "-rests.A -dies.A +born.A'");
    }
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
}

SCENE_TEST(replace, a_restore_finds_a_last_row_that_went_without_a_write) {
    for (int i = 0; i < 200; i++) {
        const varve_entity last = theatre_cast(t, "e", "A", t->root);
        varve_snapshot *before = varve_snapshot_take(world, 0);
        CHECK_OK(world, varve_destroy(world, last));
        varve_snapshot *after = i % 2 ? varve_snapshot_take(world, 0) : NULL;
        theatre_take(t);
        CHECK_OK(world, varve_snapshot_restore(world, before, VARVE_RESTORE_NOTIFY));
        CHECK_SCRIPT(t, "+e.A'");
        varve_snapshot_destroy(before);
        varve_snapshot_destroy(after);
    }
}

static void leave_a_trace(const varve_notice *notice, void *user) {
    CHECK_OK(notice->world,
             varve_defer_add(notice->commands, notice->entity, *(varve_component *)user, NULL));
}

SCENE_TEST(replace, observers_of_a_restore_still_have_their_way) {
    const varve_entity entity = run_a_while(t);
    varve_snapshot *before = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_destroy(world, entity));
    varve_observe(world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_ADD, .component = t->a, .callback = leave_a_trace, .user = &t->b});
    CHECK_OK(world, varve_snapshot_restore(world, before, VARVE_RESTORE_NOTIFY));
    CHECK_SCRIPT(t, "<e.A -e.A +e.A' >e.A' +e.B >e.B");
    varve_snapshot_destroy(before);
}

SCENE_TEST(replace, a_restore_that_is_refused_runs_no_hook) {
    varve_world *other = fixture_twin(f);
    varve_spawn(other, &(varve_value){VARVE_TAG(other, Stranger), NULL}, 1);
    varve_snapshot *foreign = varve_snapshot_take(other, 0);
    run_a_while(t);
    const uint64_t checksum = varve_checksum(world, 0);
    CHECK_FAILS(world, varve_snapshot_restore(world, foreign, VARVE_RESTORE_NOTIFY), VARVE_ERR_MISMATCH,
                "Stranger");
    CHECK_SCRIPT(t, "");
    CHECK_EQ(varve_checksum(world, 0), checksum);
    check_carries_on(t);
    varve_snapshot_destroy(foreign);
    varve_world_destroy(other);
}

SCENE_TEST(replace, a_swap_ends_what_leaves_and_resumes_what_arrives) {
    run_a_while(t);
    const uint64_t checksum = varve_checksum(world, 0);
    varve_world *other = fixture_twin(f);
    CHECK_OK(world, varve_world_swap(world, other));
    CHECK_SCRIPT(t, "<e.A -e.A");
    CHECK_EQ(varve_scene_root(world), 0);
    CHECK_OK(other, varve_world_swap(other, world));
    CHECK_SCRIPT(t, "+e.A' >e.A'");
    CHECK_EQ(varve_checksum(world, 0), checksum);
    check_carries_on(t);
    varve_world_destroy(other);
}

SCENE_TEST(replace, a_saved_scene_loads_and_begins_again) {
    run_a_while(t);
    CHECK_OK(world, varve_detach(world, theatre_cast(t, "spare", "B", 0), t->b));
    const uint64_t checksum = varve_checksum(world, 0);
    varve_content *saved = varve_content_capture(world, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES});
    CHECK(saved != NULL);
    CHECK_OK(world, varve_content_load(world, saved, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_SCRIPT(t, "<e.A -e.A +e.A' >e.A'");
    CHECK_EQ(varve_checksum(world, 0), checksum);
    check_carries_on(t);

    theatre later;
    theatre_prepare(&later, varve_world_create(NULL));
    CHECK_OK(later.world, varve_content_load(later.world, saved, NULL));
    CHECK_SCRIPT(&later, "+e.A' >e.A'");
    CHECK_EQ(varve_scene_root(later.world), varve_find(later.world, "root"));
    CHECK(varve_detached(later.world, varve_find(later.world, "spare"), later.b));
    check_carries_on(&later);
    varve_world_destroy(later.world);
    varve_content_destroy(saved);
}

SCENE_TEST(replace, a_subtree_loaded_under_another_clock_waits_no_longer_than_it_asked) {
    run_a_while(t);
    varve_content *saved =
        varve_content_capture(world, &(varve_save_desc){.roots = &t->root, .root_count = 1});
    theatre later;
    theatre_open(&later, varve_world_create(NULL));
    later.act = count_seconds;
    CHECK_OK(later.world, varve_simulation_begin(later.world));
    CHECK_OK(later.world, varve_content_load(later.world, saved, &(varve_load_desc){.parent = later.root}));
    CHECK_EQ(varve_scene_root(later.world), later.root);
    theatre_step(&later, 4);
    CHECK_SCRIPT(&later, "+e.A' >e.A' ]e.A ]e.A ]e.A ]e.A *e.A");
    varve_world_destroy(later.world);
    varve_content_destroy(saved);
}

SCENE_TEST(replace, content_that_was_never_in_a_scene_begins_afresh) {
    const varve_entity parent = theatre_cast(t, "p", "", 0);
    theatre_cast(t, "c", "A", parent);
    varve_content *saved =
        varve_content_capture(world, &(varve_save_desc){.roots = &parent, .root_count = 1});
    CHECK_OK(world, varve_content_load(world, saved, &(varve_load_desc){.parent = t->root}));
    CHECK_SCRIPT(t, "+c.A");
    varve_content_destroy(saved);
}

SCENE_TEST(replace, a_revived_subtree_resumes) {
    const varve_entity entity = run_a_while(t);
    varve_snapshot *before = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_destroy(world, entity));
    CHECK_OK(world, varve_revive_subtree(world, before, entity));
    CHECK_SCRIPT(t, "<e.A -e.A +e.A' >e.A'");
    check_carries_on(t);
    varve_snapshot_destroy(before);
}

SCENE_TEST(replace, a_diff_that_moves_a_life_to_another_stage_runs_its_hooks) {
    theatre_cast(t, "e", "A", t->root);
    varve_snapshot *edited = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_simulation_begin(world));
    varve_diff *back = varve_diff_from_world(world, edited, 0),
               *forth = varve_diff_to_world(edited, world, 0);
    CHECK_OK(world, varve_diff_apply_all(world, back, 0));
    CHECK_OK(world, varve_diff_apply_all(world, forth, 0));
    CHECK_SCRIPT(t, "+e.A >e.A <e.A >e.A'");
    varve_diff_destroy(back);
    varve_diff_destroy(forth);
    varve_snapshot_destroy(edited);
}

static void ping_the_scene(const varve_notice *notice, void *user) {
    theatre *t = user;
    const varve_scene_event event = {.type = t->ping, .entity = t->root, .route = VARVE_ROUTE_DOWN};
    if (notice->entity != t->chosen && strcmp(varve_name(t->world, notice->entity), "parent") == 0) {
        CHECK(!varve_is_in_scene(t->world, varve_first_child(t->world, notice->entity), t->a));
        CHECK_OK(t->world, varve_scene_send(t->world, &event, NULL));
        t->count++;
    }
}

SCENE_TEST(replace, a_copy_receives_nothing_before_it_is_added) {
    const varve_entity parent = theatre_cast(t, "parent", "", t->root);
    theatre_cast(t, "e", "A", parent);
    varve_content *saved =
        varve_content_capture(world, &(varve_save_desc){.roots = &parent, .root_count = 1});
    varve_snapshot *whole = varve_snapshot_take(world, 0);
    CHECK(varve_observe(world, &(varve_observer_desc){.events = VARVE_ON_ADD,
                                                      .component = VARVE_NAME,
                                                      .callback = ping_the_scene,
                                                      .user = t})
              .id);
    CHECK_SCRIPT(t, "+e.A");

    const varve_entity clone = varve_clone(world, parent, t->root);
    CHECK_SCRIPT(t, "?e.A +e.A'");
    CHECK_OK(world, varve_destroy(world, clone));
    CHECK_OK(world, varve_destroy(world, parent));
    CHECK_SCRIPT(t, "-e.A -e.A");

    CHECK_OK(world, varve_snapshot_restore(world, whole, VARVE_RESTORE_NOTIFY));
    CHECK_SCRIPT(t, "+e.A'");
    CHECK_OK(world, varve_destroy(world, parent));
    CHECK_OK(world, varve_revive_subtree(world, whole, parent));
    CHECK_SCRIPT(t, "-e.A +e.A'");
    CHECK_OK(world, varve_destroy(world, parent));
    CHECK_OK(world, varve_content_load(world, saved, &(varve_load_desc){.parent = t->root}));
    CHECK_SCRIPT(t, "-e.A +e.A'");
    CHECK_EQ(t->count, 4);
    varve_snapshot_destroy(whole);
    varve_content_destroy(saved);
}

SCENE_TEST(replace, lives_that_were_there_before_their_behaviour_resume_when_it_is_set) {
    run_a_while(t);
    varve_snapshot *running = varve_snapshot_take(world, 0);
    theatre later = *t;
    later.world = fixture_twin(f);
    CHECK_OK(later.world, varve_snapshot_restore(later.world, running, 0));
    const varve_behaviour_desc behaviour = theatre_behaviour(&later, later.a);
    CHECK_OK(later.world, varve_behaviour_set(later.world, &behaviour));
    CHECK_SCRIPT(&later, "+e.A' >e.A'");
    check_carries_on(&later);
    varve_world_destroy(later.world);
    varve_snapshot_destroy(running);
}

SCENE_TEST(replace, opening_a_scene_catches_up_with_edits_made_while_it_was_closed) {
    const varve_entity leaver = theatre_cast(t, "leaver", "", t->root),
                       comer = theatre_cast(t, "comer", "", 0);
    varve_snapshot *edited = varve_snapshot_take(world, 0);
    varve_world *other = fixture_twin(f);
    CHECK_OK(other, varve_snapshot_restore(other, edited, 0));
    CHECK_OK(other, varve_set_parent(other, leaver, 0));
    CHECK_OK(other, varve_set_parent(other, comer, t->root));
    CHECK_OK(other, varve_scene_open(other));
    CHECK(varve_has(other, comer, varve_scene_tag(other)) &&
          !varve_has(other, leaver, varve_scene_tag(other)));
    varve_world_destroy(other);
    varve_snapshot_destroy(edited);
}

SCENE_TEST(replace, a_restore_to_before_a_behaviour_was_set_applies_it_again) {
    const varve_entity entity = theatre_cast(t, "e", "", t->root);
    CHECK_OK(world, varve_add(world, entity, t->ping, NULL));
    varve_undo_stack *stack = varve_undo_create(world, NULL);
    const varve_behaviour_desc behaviour = theatre_behaviour(t, t->ping);
    CHECK_OK(world, varve_behaviour_set(world, &behaviour));
    CHECK_OK(world, varve_undo_commit(stack, "Reload"));
    CHECK_SCRIPT(t, "+e.Ping");
    for (int notify = 0; notify < 2; notify++) {
        const uint32_t flags = notify ? VARVE_RESTORE_NOTIFY : 0;
        CHECK_OK(world, varve_undo(stack, flags));
        CHECK_SCRIPT(t, notify ? "-e.Ping +e.Ping" : "+e.Ping");
        CHECK(varve_is_in_scene(world, entity, t->ping) && !varve_undo_has_edits(stack));
        CHECK_OK(world, varve_redo(stack, flags));
        CHECK_SCRIPT(t, "");
    }
    varve_undo_destroy(stack);
}

static varve_snapshot *checkpoint;

static bool drop_the_checkpoint(theatre *t, const varve_hook *hook, char cue) {
    (void)hook, (void)cue;
    varve_snapshot_destroy(checkpoint);
    CHECK_EQ(varve_last_error(t->world)->status, VARVE_OK);
    return false;
}

SCENE_TEST(replace, an_ending_may_destroy_another_snapshot) {
    varve_snapshot *empty = varve_snapshot_take(world, 0);
    theatre_cast(t, "e", "A", t->root);
    checkpoint = varve_snapshot_take(world, 0);
    t->direct = drop_the_checkpoint;
    CHECK_OK(world, varve_snapshot_restore(world, empty, VARVE_RESTORE_NOTIFY));
    CHECK_SCRIPT(t, "+e.A -e.A");
    varve_snapshot_destroy(empty);
}

SCENE_TEST(replace, lives_of_a_type_that_is_registered_again_resume_when_its_behaviour_is_set) {
    theatre_cast(t, "e", "A", t->root);
    varve_snapshot *before = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_unregister(world, t->a));
    varve_component_desc desc = *varve_describe(world, t->b);
    desc.name = "A";
    const varve_behaviour_desc behaviour = theatre_behaviour(t, varve_register(world, &desc));
    CHECK_OK(world, varve_snapshot_restore(world, before, VARVE_RESTORE_NOTIFY));
    CHECK_SCRIPT(t, "+e.A -e.A");
    CHECK_OK(world, varve_behaviour_set(world, &behaviour));
    CHECK_SCRIPT(t, "+e.A'");
    varve_snapshot_destroy(before);
}

SCENE_TEST(replace, a_restore_corrects_lives_that_the_snapshots_world_did_not_keep_up) {
    const varve_entity entity = theatre_cast(t, "e", "A", t->root);
    varve_world *other = fixture_twin(f);
    CHECK_OK(other, varve_scene_open(other));
    CHECK_OK(world, varve_world_swap(world, other));
    varve_snapshot *ended = varve_snapshot_take(other, 0);
    CHECK_OK(world, varve_snapshot_restore(world, ended, VARVE_RESTORE_NOTIFY));
    CHECK_SCRIPT(t, "+e.A -e.A +e.A'");
    CHECK(varve_is_in_scene(world, entity, t->a));
    varve_snapshot_destroy(ended);
    varve_world_destroy(other);
}
