/* Running a phase or a system on demand, switching systems, and the calls that a parallel system has
 * declared. */
#include "tests/core/frame/probe.h"

static varve_verdict create_one(varve_context *context) {
    varve_defer_create(context->commands);
    return VARVE_CONTINUE;
}

static bool never(const varve_world *world, void *user) {
    (void)world, (void)user;
    return false;
}

WORLD_TEST(on_demand, a_phase_runs_once_with_its_commands_and_leaves_the_clock_and_events) {
    probe physics = {.event = f->score}, cloth = {0}, slow = {0}, update = {0};
    CHECK_OK(f->world, varve_schedule_configure(f->world, &(varve_schedule_desc){.fixed_step = 0.25}));
    add_system(f, (varve_system_desc){.name = "create", .phase = VARVE_PHASE_PHYSICS, .run = create_one});
    probe_add(f, &cloth, (varve_system_desc){.name = "cloth", .phase = VARVE_PHASE_PHYSICS, .local = true});
    probe_add(f, &physics, (varve_system_desc){.name = "physics", .phase = VARVE_PHASE_PHYSICS});
    probe_add(f, &slow, (varve_system_desc){.name = "slow", .phase = VARVE_PHASE_PHYSICS, .interval = 6});
    probe_add(f, &update, (varve_system_desc){.name = "update"});
    CHECK_OK(f->world, varve_events_send(f->world, f->score, NULL));
    for (int i = 0; i < 3; i++) {
        CHECK_OK(f->world, varve_run_phase(f->world, VARVE_PHASE_PHYSICS, 2));
    }
    CHECK(physics.turns == 3 && physics.received == 1 && physics.last.delta == 2 && physics.last.frame == 0);
    CHECK(cloth.entities == 3 && slow.turns == 1 && update.turns == 0);
    CHECK(varve_schedule_clock(f->world).time == 0 && varve_schedule_local_clock(f->world).frame == 0);
    CHECK_EQ(varve_events_read(f->world, f->score, NULL).count, 1);
}

WORLD_TEST(on_demand, a_system_runs_despite_its_interval_and_switch_but_not_its_condition_or_verdict) {
    probe bake = {0}, guarded = {0}, once = {.verdict = VARVE_DONE};
    add_system(f, (varve_system_desc){.name = "create", .run = create_one});
    probe_add(f, &bake, (varve_system_desc){.name = "bake", .interval = 60});
    probe_add(f, &guarded, (varve_system_desc){.name = "guarded", .condition = never});
    probe_add(f, &once, (varve_system_desc){.name = "once"});
    CHECK_OK(f->world, varve_system_toggle(f->world, "bake", false));
    const uint64_t checksum = varve_checksum(f->world, 0);
    CHECK_OK(f->world, varve_run_system(f->world, "bake", 0.5));
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    const char *const names[] = {"create", "bake", "guarded", "once", "once"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        CHECK_OK(f->world, varve_run_system(f->world, names[i], 0.5));
    }
    CHECK(bake.turns == 2 && bake.last.delta == 0.5F && bake.entities == 1 && guarded.turns == 0 &&
          once.turns == 1);
}

Test(on_demand, a_host_that_never_steps_does_not_fill_the_profile) {
    fixture f;
    probe p = {0};
    fixture_open(&f, 0);
    CHECK_OK(f.world, varve_profile_configure(f.world, &(varve_profile_desc){.frames = 2}));
    probe_add(&f, &p, (varve_system_desc){.name = "p"});
    size_t bytes = 0;
    for (int i = 0; i < 20000; i++) {
        bytes = i == 10000 ? f.memory.live_bytes : bytes;
        CHECK_OK(f.world, varve_run_system(f.world, "p", 0));
    }
    CHECK_EQ(f.memory.live_bytes, bytes);
    fixture_close(&f);
}

static varve_verdict run_inside(varve_context *context) {
    varve_world *world = context->world;
    CHECK_FAILS(world, varve_run_phase(world, VARVE_PHASE_INPUT, 0), VARVE_ERR_BUSY, "during a step");
    CHECK_FAILS(world, varve_run_system(world, "inside", 0), VARVE_ERR_BUSY, "during a step");
    CHECK_FAILS(world, varve_step_local(world, 0), VARVE_ERR_BUSY, "during a step");
    CHECK_OK(world, varve_system_toggle(world, "inside", false));
    return VARVE_CONTINUE;
}

WORLD_TEST(on_demand, bad_calls_are_refused) {
    varve_world *world = f->world;
    add_system(f, (varve_system_desc){.name = "inside", .run = run_inside, .exclusive = true});
    CHECK_FAILS(world, varve_run_phase(world, "lunch", 0), VARVE_ERR_MISSING, "no phase 'lunch'");
    CHECK_FAILS(world, varve_run_phase(world, NULL, 0), VARVE_ERR_ARGUMENT, "needs a name");
    CHECK_FAILS(world, varve_run_system(world, "cook", 0), VARVE_ERR_MISSING, "no system 'cook'");
    CHECK_FAILS(world, varve_run_system(world, NULL, 0), VARVE_ERR_ARGUMENT, "needs a name");
    CHECK_FAILS(world, varve_run_system(world, "inside", -1), VARVE_ERR_ARGUMENT, "delta");
    CHECK_FAILS(world, varve_step_simulation(world, -1), VARVE_ERR_ARGUMENT, "delta");
    CHECK_FAILS(world, varve_step_local(world, -1), VARVE_ERR_ARGUMENT, "delta");
    CHECK_FAILS(world, varve_system_toggle(world, "cook", true), VARVE_ERR_MISSING, "no system 'cook'");
    CHECK_FAILS(world, varve_system_toggle(world, NULL, true), VARVE_ERR_ARGUMENT, "needs a name");
    CHECK(!varve_system_is_on(world, "cook") && !varve_system_is_on(world, NULL) &&
          !varve_system_is_on(NULL, "cook"));
    CHECK(varve_step_local(NULL, 0) == VARVE_ERR_ARGUMENT && varve_schedule_local_clock(NULL).frame == 0);
    step_frames(f, 1, 0);
    CHECK(!varve_system_is_on(world, "inside"));
}

WORLD_TEST(on_demand, a_switch_rolls_back_and_leaves_no_trace_once_on) {
    probe p = {0};
    probe_add(f, &p, (varve_system_desc){.name = "p"});
    step_frames(f, 1, 1);
    const uint64_t checksum = varve_checksum(f->world, 0);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    for (size_t nth = 1; varve_system_is_on(f->world, "p"); nth++) {
        CHECK_EQ(varve_checksum(f->world, 0), checksum);
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_system_toggle(f->world, "p", false);
        CHECK_EQ(status, counter_recover(&f->memory) ? VARVE_ERR_MEMORY : VARVE_OK);
    }
    CHECK(varve_checksum(f->world, 0) != checksum);
    CHECK_OK(f->world, varve_system_toggle(f->world, "p", true));
    CHECK_EQ(varve_checksum(f->world, 0), checksum);

    CHECK_OK(f->world, varve_system_toggle(f->world, "p", false));
    CHECK_OK(f->world, varve_system_replace(f->world, varve_system_at(f->world, 0)));
    step_frames(f, 1, 1);
    CHECK_EQ(p.turns, 1);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    step_frames(f, 1, 1);
    CHECK_EQ(p.turns, 2);

    CHECK_OK(f->world, varve_system_toggle(f->world, "p", false));
    CHECK_OK(f->world, varve_system_remove(f->world, "p"));
    probe_add(f, &p, (varve_system_desc){.name = "p"});
    CHECK(varve_system_is_on(f->world, "p"));
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(on_demand, the_switches_take_a_type_only_once_used_and_it_reaches_other_worlds) {
    probe p = {0};
    const varve_system_desc desc = {.name = "p", .run = probe_run, .user = &p};
    add_system(f, desc);
    step_frames(f, 1, 1);
    CHECK_OK(f->world, varve_system_toggle(f->world, "p", true));
    CHECK_EQ(VARVE_TAG(f->world, Later).id, varve_lookup(f->world, "varve.Systems").id + 1);

    varve_world *restored = fixture_twin(f), *loaded = fixture_twin(f), *swapped = fixture_twin(f);
    CHECK_OK(f->world, varve_system_toggle(f->world, "p", false));
    varve_world *const others[] = {restored, loaded, swapped};
    for (size_t i = 0; i < LENGTH(others); i++) {
        CHECK_OK(others[i], varve_system_add(others[i], &desc));
    }
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_bytes file = {0};
    CHECK_OK(f->world, varve_save_memory(f->world, &file, NULL));
    CHECK_OK(restored, varve_snapshot_restore(restored, snapshot, 0));
    CHECK_OK(loaded, varve_load_memory(loaded, file.data, file.size, NULL));
    CHECK_OK(swapped, varve_world_swap(swapped, f->world));
    for (size_t i = 0; i < LENGTH(others); i++) {
        CHECK(!varve_system_is_on(others[i], "p"));
        CHECK_OK(others[i], varve_step(others[i], 1));
        varve_world_destroy(others[i]);
    }
    CHECK(p.turns == 1 && varve_system_is_on(f->world, "p"));
    varve_bytes_release(&file);
    varve_snapshot_destroy(snapshot);
}

/* ---- What a parallel system has declared ---- */

typedef struct Note {
    varve_string text;
} Note;

typedef struct scribe {
    varve_component note;
    int faults;
} scribe;

/* It runs on the pool's threads, so it counts what goes wrong. */
static varve_verdict rewrite(varve_context *context) {
    scribe *self = context->user;
    varve_world *world = context->world;
    Note taken, replaced;
    self->faults += varve_resource_set(world, self->note, &(Note){{"first", 0}}) != VARVE_OK;
    self->faults += varve_resource_replace(world, self->note, &(Note){{"second", 0}}, &replaced) != VARVE_OK;
    self->faults += varve_resource_take(world, self->note, &taken) != VARVE_OK;
    self->faults += strcmp(replaced.text.text, "first") != 0 || strcmp(taken.text.text, "second") != 0;
    self->faults +=
        varve_resource_remove(world, self->note, NULL) != VARVE_OK || varve_resource(world, self->note);
    self->faults += varve_resource_set(world, self->note, &taken) != VARVE_OK;
    varve_destroy_values(world, self->note, &taken, 1);
    varve_destroy_values(world, self->note, &replaced, 1);
    return VARVE_CONTINUE;
}

Test(on_demand, systems_side_by_side_set_take_and_remove_the_resources_that_they_write) {
    static const varve_field field = VARVE_FIELD(Note, text, VARVE_STRING);
    static const char *const names[] = {"a", "b", "c", "d", "e", "f"};
    varve_world *world = varve_world_create(NULL);
    scribe scribes[LENGTH(names)];
    CHECK_OK(world, varve_schedule_configure(world, &(varve_schedule_desc){.threads = 4}));
    for (size_t i = 0; i < LENGTH(names); i++) {
        scribes[i] = (scribe){varve_register(world, &(varve_component_desc){.name = names[i],
                                                                            .size = sizeof(Note),
                                                                            .fields = &field,
                                                                            .field_count = 1}),
                              0};
        CHECK_OK(world, varve_system_add(world, &(varve_system_desc){.name = names[i],
                                                                     .run = rewrite,
                                                                     .user = &scribes[i],
                                                                     .writes = {scribes[i].note}}));
    }
    for (int i = 0; i < 100; i++) {
        CHECK_OK(world, varve_step(world, 1));
        varve_checksum(world, 0);
    }
    for (size_t i = 0; i < LENGTH(names); i++) {
        CHECK_EQ(scribes[i].faults, 0);
        CHECK_TEXT(((const Note *)varve_resource(world, scribes[i].note))->text.text, "second");
    }
    CHECK_VALID(world);
    varve_world_destroy(world);
}

static varve_verdict remove_score(varve_context *context) {
    varve_resource_remove(context->world, ((const fixture *)context->user)->score, NULL);
    return VARVE_CONTINUE;
}

static void remove_in_loop(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    (void)it, (void)commands, (void)worker;
    varve_resource_remove(((fixture *)user)->world, ((const fixture *)user)->score, NULL);
}

WORLD_TEST(on_demand, a_resource_that_is_not_in_writes_is_refused_by_name) {
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, NULL));
    add_system(f, (varve_system_desc){.name = "a", .run = remove_score, .reads = {f->score}});
    CHECK_FAILS(f->world, varve_step(f->world, 0), VARVE_ERR_PARTIAL, "list 'Score' in its `writes`");
    spawn_scores(f, 1);
    const varve_query *all =
        varve_query_get(f->world, &(varve_query_desc){.terms = {{f->score, VARVE_READ}}});
    CHECK_FAILS(f->world, varve_each_parallel(varve_query_iter(all), NULL, remove_in_loop, f),
                VARVE_ERR_PARTIAL, "use a command buffer");
    CHECK(varve_resource(f->world, f->score));
}

static varve_verdict read_and_release(varve_context *context) {
    const void *bytes;
    CHECK_OK(context->world, varve_payloads_read(context->world, (varve_locator){0, 0, 1}, &bytes));
    CHECK_OK(context->world, varve_payloads_release(context->world, 0));
    CHECK_OK(context->world, varve_defer_payloads_release(context->commands, 99)); /* skipped */
    return VARVE_DONE;
}

WORLD_TEST(on_demand, a_payload_that_a_system_releases_stays_for_the_others_of_its_stage) {
    const void *bytes;
    CHECK_OK(f->world, varve_payloads_open_memory(f->world, &(varve_blob){"x", 1}, 1));
    add_system(f, (varve_system_desc){.name = "a", .run = read_and_release, .local = true});
    add_system(f, (varve_system_desc){.name = "b", .run = read_and_release, .local = true});
    step_frames(f, 1, 0);
    CHECK_FAILS(f->world, varve_payloads_read(f->world, (varve_locator){0, 0, 1}, &bytes), VARVE_ERR_STALE,
                "released");
}
