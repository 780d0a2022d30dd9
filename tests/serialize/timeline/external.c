/* State outside the world, through snapshots, checksums, undo, play mode, diffs, files and reloads. */
#include "tests/support/engine.h"
#include "tests/support/theatre.h"

static engine physics, second;

static varve_component attach_as(varve_world *world, engine *state, varve_external_desc desc) {
    memset(state, 0, sizeof *state);
    const varve_component component = varve_external_register(world, &desc);
    CHECK(component.id != 0);
    return component;
}

static varve_component attach(varve_world *world, engine *state) {
    return attach_as(world, state, engine_desc(state));
}

static varve_snapshot *take(varve_world *world) {
    varve_snapshot *snapshot = varve_snapshot_take(world, VARVE_SNAPSHOT_VERIFY);
    CHECK(snapshot != NULL);
    return snapshot;
}

static varve_status load(varve_world *world, const varve_bytes *file, uint32_t flags) {
    return varve_load_memory(world, file->data, file->size, &(varve_load_desc){.flags = flags});
}

/* ---- Snapshots and checksums ---- */

WORLD_TEST(external, goes_along_with_a_history_and_its_checksums) {
    static const size_t sizes[] = {0, 5, 5, 40000, 40000, 9000, 0, 70000};
    const uint64_t bare = varve_checksum(f->world, 0);
    attach(f->world, &physics);
    CHECK_EQ(varve_checksum(f->world, 0), bare);
    varve_history *history = varve_history_create(f->world, &(varve_history_desc){.checksums = true});
    physics.saves = 0;
    for (size_t frame = 0; frame < LENGTH(sizes); frame++) {
        engine_fill(&physics, sizes[frame], (unsigned char)frame);
        CHECK_OK(f->world, varve_history_record(history, frame));
        CHECK(frame == 0 ||
              varve_history_checksum(history, frame) != varve_history_checksum(history, frame - 1));
    }
    CHECK_EQ(physics.saves, LENGTH(sizes));
    for (size_t i = 0; i < 2 * LENGTH(sizes); i++) {
        const unsigned char frame = (unsigned char)(i / 2 * 3 % LENGTH(sizes));
        engine_fill(&physics, 3, 99); /* which the world has not seen */
        CHECK_OK(f->world, varve_history_restore(history, frame, 0));
        CHECK(engine_is(&physics, sizes[frame], frame));
        CHECK_EQ(varve_checksum(f->world, 0), varve_history_checksum(history, frame));
        CHECK_VALID(f->world);
    }
    CHECK_EQ(physics.restores, 2 * LENGTH(sizes));
    varve_history_destroy(history);
}

WORLD_TEST(external, costs_a_snapshot_only_the_pages_that_changed) {
    const varve_component bytes = attach(f->world, &physics);
    engine_fill(&physics, ENGINE_CAPACITY, 1);
    varve_snapshot *snapshots[3] = {take(f->world)};
    const uint64_t checksum = varve_component_checksum(f->world, bytes);
    const varve_tick tick = varve_resource_tick(f->world, bytes);
    snapshots[1] = take(f->world);
    CHECK_EQ(varve_resource_tick(f->world, bytes), tick);
    CHECK_LE(varve_snapshot_measure(snapshots[1]).allocated_bytes, 1024);
    physics.bytes[100000] = physics.bytes[ENGINE_CAPACITY - 1] = 2;
    CHECK(varve_component_checksum(f->world, bytes) != checksum);
    snapshots[2] = take(f->world);
    CHECK_LE(varve_snapshot_measure(snapshots[2]).allocated_bytes, 3 * 8192);
    CHECK_VALID(f->world);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshots[0], 0));
    CHECK(engine_is(&physics, ENGINE_CAPACITY, 1));
    for (size_t i = 0; i < LENGTH(snapshots); i++) {
        varve_snapshot_destroy(snapshots[i]);
    }
}

WORLD_TEST(external, at_rest_is_neither_saved_nor_restored) {
    varve_external_desc desc = engine_desc(&physics);
    desc.change_count = engine_change_count;
    attach_as(f->world, &physics, desc);
    engine_fill(&physics, 10, 1);
    varve_snapshot *start = take(f->world);
    varve_checksum(f->world, 0);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, start, 0));
    CHECK(physics.saves == 1 && physics.restores == 0);
    engine_fill(&physics, 10, 2);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, start, 0));
    varve_checksum(f->world, 0);
    CHECK(physics.saves == 1 && physics.restores == 1 && engine_is(&physics, 10, 1));
    varve_snapshot_destroy(start);
}

static void expect_restored(const varve_notice *notice, void *heard) {
    (void)notice;
    CHECK(engine_is(&physics, 4, 1));
    ++*(int *)heard;
}

WORLD_TEST(external, is_in_place_before_observers_hear_of_what_came) {
    attach(f->world, &physics);
    varve_snapshot *empty = take(f->world);
    engine_fill(&physics, 4, 1);
    varve_spawn(f->world, &(varve_value){f->enemy, NULL}, 1);
    varve_snapshot *full = take(f->world);
    varve_diff *diff = varve_diff_snapshots(empty, full, 0, NULL);
    varve_bytes file = {0};
    CHECK_OK(f->world, varve_save_memory(f->world, &file, NULL));
    int heard = 0;
    varve_observe(f->world, &(varve_observer_desc){
                                .events = VARVE_ON_ADD, .callback = expect_restored, .user = &heard});
    for (int way = 0; way < 3; way++) {
        CHECK_OK(f->world, varve_snapshot_restore(f->world, empty, 0));
        CHECK_EQ(physics.size, 0);
        CHECK_OK(f->world, way == 0   ? varve_snapshot_restore(f->world, full, VARVE_RESTORE_NOTIFY)
                           : way == 1 ? varve_diff_apply_all(f->world, diff, 0)
                                      : load(f->world, &file, 0));
    }
    CHECK_EQ(heard, 3);
    varve_bytes_release(&file);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(empty);
    varve_snapshot_destroy(full);
}

static varve_verdict push_and_hash(varve_context *context) {
    physics.bytes[0]++;
    *(uint64_t *)context->user = varve_checksum(context->world, 0);
    return VARVE_CONTINUE;
}

WORLD_TEST(external, is_in_the_checksum_that_a_local_system_takes) {
    uint64_t checksum = 0;
    attach(f->world, &physics);
    engine_fill(&physics, 4, 1);
    CHECK_OK(f->world, varve_system_add(f->world, &(varve_system_desc){.name = "hash",
                                                                       .run = push_and_hash,
                                                                       .user = &checksum,
                                                                       .exclusive = true,
                                                                       .local = true}));
    for (int frame = 0; frame < 2; frame++) {
        CHECK_OK(f->world, varve_step_local(f->world, 0.25));
        CHECK_EQ(varve_checksum(f->world, 0), checksum);
    }
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
}

/* ---- Editors ---- */

WORLD_TEST(external, is_an_edit_that_can_be_undone) {
    attach(f->world, &physics);
    engine_fill(&physics, 8, 1);
    varve_undo_stack *undo = varve_undo_create(f->world, NULL);
    CHECK(!varve_undo_has_edits(undo));
    engine_fill(&physics, 8, 2);
    CHECK(varve_undo_has_edits(undo));
    CHECK_OK(f->world, varve_undo_commit(undo, "push"));
    physics.save_status = VARVE_ERR_IO;
    CHECK_FAILS(f->world, varve_undo(undo, 0), VARVE_ERR_IO, "'Physics'");
    physics.save_status = VARVE_OK;
    CHECK_OK(f->world, varve_undo(undo, 0));
    CHECK(engine_is(&physics, 8, 1));
    CHECK_OK(f->world, varve_redo(undo, 0));
    CHECK(engine_is(&physics, 8, 2));
    varve_undo_destroy(undo);
}

SCENE_TEST(external, is_rewound_in_play_and_comes_back_when_play_stops) {
    attach(t->world, &physics);
    engine_fill(&physics, 8, 100);
    CHECK_OK(world, varve_play_start(world, NULL));
    for (unsigned char frame = 1; frame <= 3; frame++) {
        engine_fill(&physics, frame, frame);
        CHECK_OK(world, varve_play_advance(world, 0.25));
    }
    CHECK_OK(world, varve_play_rewind(world, 1));
    CHECK(engine_is(&physics, 2, 2));
    physics.restore_status = VARVE_ERR_MEMORY;
    CHECK_FAILS(world, varve_play_stop(world), VARVE_ERR_PARTIAL, "'Physics' is not restored");
    CHECK_EQ(varve_play_inspect(world).mode, VARVE_PAUSED);
    physics.restore_status = VARVE_OK;
    CHECK_OK(world, varve_play_stop(world));
    CHECK(engine_is(&physics, 8, 100));
}

WORLD_TEST(external, is_in_diffs) {
    attach(f->world, &physics);
    engine_fill(&physics, 3, 1);
    varve_snapshot *start = take(f->world);
    physics.bytes[1] = 5;
    varve_diff *back = varve_diff_from_world(f->world, start, 0);
    char text[128];
    varve_diff_format(back, text, sizeof text);
    CHECK(strstr(text, "varve.External.Physics.bytes[1] 5 -> 1") != NULL);
    physics.bytes[2] = 6;
    CHECK_OK(f->world, varve_diff_apply_all(f->world, back, 0));
    CHECK(physics.bytes[1] == 1 && physics.bytes[2] == 6);
    varve_diff_destroy(back);
    varve_snapshot_destroy(start);
}

/* ---- Whole worlds ---- */

WORLD_TEST(external, is_swapped_and_cleared_with_its_world) {
    varve_world *other = fixture_twin(f);
    attach(f->world, &physics);
    engine_fill(&physics, 4, 1);
    CHECK_OK(f->world,
             varve_world_swap(f->world, other)); /* which has no callbacks, and only holds the bytes */
    CHECK_EQ(physics.size, 0);
    attach(other, &second);
    CHECK(engine_is(&second, 4, 1));
    engine_fill(&physics, 6, 2);
    second.save_status = VARVE_ERR_LIMIT;
    CHECK_FAILS(f->world, varve_world_swap(f->world, other), VARVE_ERR_LIMIT, "in the other world");
    second.save_status = VARVE_OK;
    CHECK_OK(f->world, varve_world_swap(f->world, other));
    CHECK(engine_is(&physics, 4, 1) && engine_is(&second, 6, 2));
    for (int round = 0; round < 2; round++) {
        CHECK_OK(f->world, varve_world_clear(f->world));
        CHECK_EQ(physics.size, 0);
        varve_checksum(f->world, 0);
        engine_fill(&physics, 4, 1);
    }
    varve_world_destroy(other);
}

static bool remove_body(theatre *t, const varve_hook *hook, char cue) {
    (void)t, (void)hook;
    physics.size -= cue == '-';
    return false;
}

SCENE_TEST(external, leaves_in_a_swap_as_the_ending_hooks_left_it) {
    theatre_cast(t, "e", "A", t->root);
    attach(world, &physics);
    engine_fill(&physics, 4, 1);
    varve_world *other = fixture_twin(f);
    attach(other, &second);
    t->direct = remove_body;
    CHECK_OK(world, varve_world_swap(world, other));
    CHECK(engine_is(&second, 3, 1));
    varve_world_destroy(other);
}

WORLD_TEST(external, is_saved_and_loaded) {
    varve_world *late = fixture_twin(f);
    attach(f->world, &physics);
    engine_fill(&physics, 20000, 1);
    varve_create(f->world);
    varve_bytes file = {0};
    CHECK_OK(f->world, varve_save_memory(f->world, &file, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}));
    const uint64_t checksum = varve_checksum(f->world, 0);

    engine_fill(&physics, 5, 2);
    CHECK_OK(f->world, load(f->world, &file, 0)); /* adding a level leaves the bodies that are there */
    CHECK(engine_is(&physics, 5, 2));
    CHECK_OK(f->world, load(f->world, &file, VARVE_LOAD_REPLACE));
    CHECK(engine_is(&physics, 20000, 1));
    CHECK_EQ(varve_checksum(f->world, 0), checksum);

    CHECK_OK(late, load(late, &file, VARVE_LOAD_REPLACE));
    attach(late, &second);
    CHECK_OK(late, varve_adopt_unknown(late, NULL));
    CHECK(engine_is(&second, 20000, 1));
    varve_bytes_release(&file);
    varve_world_destroy(late);
}

WORLD_TEST(external, can_stay_out_of_files_and_checksums) {
    varve_external_desc desc = engine_desc(&physics);
    desc.flags = VARVE_UNSAVED | VARVE_UNHASHED;
    attach_as(f->world, &physics, desc);
    engine_fill(&physics, 4, 1);
    varve_snapshot *start = take(f->world);
    varve_bytes file = {0};
    CHECK_OK(f->world, varve_save_memory(f->world, &file, NULL));
    const uint64_t checksum = varve_checksum(f->world, 0);
    engine_fill(&physics, 9, 2);
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    engine_fill(&physics, 9, 3);
    CHECK_OK(f->world, load(f->world, &file, VARVE_LOAD_REPLACE));
    CHECK(engine_is(&physics, 9, 3));
    CHECK_OK(f->world, varve_snapshot_restore(f->world, start, 0));
    CHECK(engine_is(&physics, 4, 1));
    varve_bytes_release(&file);
    varve_snapshot_destroy(start);
}

WORLD_TEST(external, takes_bytes_that_the_program_puts_in_its_resource) {
    const varve_component bytes = attach(f->world, &physics);
    CHECK_OK(f->world,
             varve_resource_set(f->world, bytes, &(varve_list){.items = (char[]){7, 7}, .count = 2}));
    CHECK(engine_is(&physics, 2, 7));
    memset(((varve_list *)varve_resource_mut(f->world, bytes))->items, 8, 2);
    varve_checksum(f->world, 0);
    CHECK(engine_is(&physics, 2, 8));
    CHECK_OK(f->world, varve_unregister(f->world, bytes));
    physics.saves = 0;
    varve_snapshot_destroy(take(f->world));
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK(physics.saves == 0 && engine_is(&physics, 2, 8));
}

typedef struct build {
    engine *state;
    bool fails;
} build;

static bool set_up(varve_world *world, void *user) {
    const build *code = user;
    const varve_external_desc desc = engine_desc(code->state);
    return varve_external_register(world, &desc).id && !code->fails;
}

static varve_status load_build(varve_world *world, build code) {
    return varve_module_load(world, &(varve_module_desc){"physics", set_up, &code}, NULL);
}

WORLD_TEST(external, passes_from_one_build_of_a_module_to_the_next) {
    varve_world *world = f->world;
    memset(&physics, 0, sizeof physics);
    memset(&second, 0, sizeof second);
    CHECK_OK(world, load_build(world, (build){&physics, false}));
    engine_fill(&physics, 4, 1);
    CHECK_FAILS(world, load_build(world, (build){&second, true}), VARVE_ERR_ARGUMENT, "returned false");
    physics.save_status = VARVE_ERR_IO;
    CHECK_FAILS(world, load_build(world, (build){&second, false}), VARVE_ERR_IO, "'Physics'");
    physics.save_status = VARVE_OK;
    CHECK_EQ(second.saves + second.restores + physics.restores, 0);
    CHECK_OK(world, load_build(world, (build){&second, false}));
    CHECK(engine_is(&second, 4, 1));

    engine_fill(&second, 6, 2);
    CHECK_OK(world, varve_module_unload(world, "physics"));
    physics.saves = second.saves = 0;
    varve_checksum(world, 0);
    CHECK_EQ(physics.saves + second.saves, 0);
    CHECK_OK(world, load_build(world, (build){&physics, false}));
    CHECK(engine_is(&physics, 6, 2));
    CHECK_FAILS(
        world,
        varve_module_load(world, &(varve_module_desc){"rival", set_up, &(build){&second, false}}, NULL),
        VARVE_ERR_EXISTS, "another module");
}

/* ---- Failures ---- */

WORLD_TEST(external, that_cannot_be_saved_fails_the_call_by_name) {
    varve_world *world = f->world;
    const varve_component bytes = attach(world, &physics);
    varve_history *history = varve_history_create(world, NULL);
    engine_fill(&physics, 10, 1);
    CHECK_OK(world, varve_history_record(history, 0));
    engine_fill(&physics, 10, 2);
    physics.save_status = VARVE_ERR_LIMIT;
    const char *cause = "cannot save external state 'Physics': its callback gave VARVE_ERR_LIMIT";
    CHECK_FAILS(world, varve_history_record(history, 0), VARVE_ERR_LIMIT, cause);
    CHECK_REFUSED(world, varve_checksum(world, 0), VARVE_ERR_LIMIT, cause);
    CHECK_REFUSED(world, varve_content_capture(world, NULL), VARVE_ERR_LIMIT, cause);
    CHECK_REFUSED(world, varve_diff_to_world(varve_history_snapshot(history, 0), world, 0), VARVE_ERR_LIMIT,
                  cause);
    physics.save_status = VARVE_ERR_PARTIAL;
    CHECK_FAILS(world, varve_history_record(history, 0), VARVE_ERR_ARGUMENT, "VARVE_ERR_PARTIAL");
    CHECK_EQ(*(const char *)((const varve_list *)varve_resource(world, bytes))->items, 1);
    CHECK_OK(world, varve_history_restore(history, 0, 0));
    CHECK(engine_is(&physics, 10, 1));
    varve_history_destroy(history);
}

WORLD_TEST(external, that_refuses_its_bytes_does_not_lose_them) {
    varve_world *world = f->world;
    attach(world, &physics);
    varve_external_desc other = engine_desc(&second);
    other.name = "Cloth";
    attach_as(world, &second, other);
    engine_fill(&physics, 10, 1);
    engine_fill(&second, 10, 1);
    varve_bytes file = {0};
    CHECK_OK(world, varve_save_memory(world, &file, NULL));
    engine_fill(&physics, 10, 2);
    engine_fill(&second, 10, 2);
    physics.restore_status = VARVE_ERR_FORMAT;
    CHECK_FAILS(world, load(world, &file, VARVE_LOAD_REPLACE), VARVE_ERR_PARTIAL,
                "'Physics' is not restored: its callback gave VARVE_ERR_FORMAT");
    CHECK(engine_is(&second, 10, 1));
    CHECK_OK(world, varve_resource_set(world, f->score, NULL));
    CHECK_REFUSED(world, varve_snapshot_take(world, 0), VARVE_ERR_MISMATCH, "'Physics' is not restored");
    CHECK_EQ(physics.restores, 1);

    const varve_external_desc desc = engine_desc(&physics);
    CHECK_REFUSED(world, varve_external_register(world, &desc).id, VARVE_ERR_FORMAT, "restore callback");
    physics.restore_status = VARVE_OK;
    CHECK(varve_external_register(world, &desc).id);
    CHECK(engine_is(&physics, 10, 1));
    CHECK(varve_checksum(world, 0) != 0);
    varve_bytes_release(&file);
}

WORLD_TEST(external, survives_running_out_of_memory) {
    const varve_external_desc desc = engine_desc(&physics);
    memset(&physics, 0, sizeof physics);
    engine_fill(&physics, 30000, 1);
    varve_snapshot *snapshot = NULL;
    for (size_t nth = 1; !snapshot; nth++) {
        CHECK_OK(f->world, varve_world_compact(f->world));
        counter_fail_from(&f->memory, nth);
        snapshot = varve_external_register(f->world, &desc).id ? varve_snapshot_take(f->world, 0) : NULL;
        counter_recover(&f->memory);
        if (!snapshot) {
            CHECK_FAILED(f->world, VARVE_ERR_MEMORY, VARVE_ERR_MEMORY, "out of memory");
        }
        CHECK_VALID(f->world);
    }
    CHECK_EQ(physics.restores, 0);
    engine_fill(&physics, 1, 2);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    CHECK(engine_is(&physics, 30000, 1));
    varve_snapshot_destroy(snapshot);
}

static varve_status meddle(varve_external_writer *writer, void *world) {
    const varve_external_desc desc = engine_desc(&second);
    CHECK_REFUSED(world, varve_create(world), VARVE_ERR_BUSY, "callback");
    CHECK_REFUSED(world, varve_external_register(world, &desc).id, VARVE_ERR_BUSY, "register external state");
    CHECK_EQ(varve_external_write(writer, NULL, 0), VARVE_OK);
    CHECK_EQ(varve_external_write(writer, NULL, 3), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_external_write(writer, "abc", 3), VARVE_ERR_ARGUMENT);
    return VARVE_OK;
}

WORLD_TEST(external, refuses_bad_arguments) {
    varve_world *world = f->world;
    const varve_external_desc good = engine_desc(&physics);
    varve_external_desc bad = good;
    CHECK_EQ(varve_external_register(NULL, &good).id, 0);
    CHECK_EQ(varve_external_write(NULL, "", 1), VARVE_ERR_ARGUMENT);
    CHECK_REFUSED(world, varve_external_register(world, NULL).id, VARVE_ERR_ARGUMENT, "needs a name");
    bad.restore = NULL;
    CHECK_REFUSED(world, varve_external_register(world, &bad).id, VARVE_ERR_ARGUMENT, "needs a restore");
    bad = good;
    bad.flags = VARVE_LOCAL;
    CHECK_REFUSED(world, varve_external_register(world, &bad).id, VARVE_ERR_ARGUMENT,
                  "not for external state");
    const varve_component bytes = attach(world, &physics);
    bad.flags = VARVE_UNSAVED;
    CHECK_REFUSED(world, varve_external_register(world, &bad).id, VARVE_ERR_MISMATCH, "flags");
    bad = (varve_external_desc){.name = good.name, .save = meddle, .restore = good.restore, .user = world};
    CHECK_EQ(varve_external_register(world, &bad).id, bytes.id);
    CHECK_REFUSED(world, varve_checksum(world, 0), VARVE_ERR_ARGUMENT, "3 bytes to write are NULL");
}
