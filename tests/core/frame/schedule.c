/* The order of systems, what runs side by side, and setting a schedule up. */
#include "tests/core/frame/probe.h"

#include <math.h>

/* Adds probes that all write to one log, and gives the log of one frame. */
typedef struct lineup {
    char log[64];
    probe probes[12];
    size_t count;
} lineup;

static void line_up(fixture *f, lineup *line, varve_system_desc desc) {
    line->probes[line->count].log = line->log;
    probe_add(f, &line->probes[line->count++], desc);
}

static const char *one_frame(fixture *f, lineup *line, double delta) {
    line->log[0] = 0;
    step_frames(f, 1, delta);
    return line->log;
}

WORLD_TEST(schedule, runs_by_phase_then_constraint_then_registration) {
    lineup line = {0};
    line_up(f, &line, (varve_system_desc){.name = "render", .phase = VARVE_PHASE_RENDER});
    line_up(f, &line, (varve_system_desc){.name = "a", .after = {"c"}});
    line_up(f, &line, (varve_system_desc){.name = "b"});
    line_up(f, &line, (varve_system_desc){.name = "c", .after = {"1"}});
    line_up(f, &line, (varve_system_desc){.name = "d", .before = {"b"}});
    line_up(f, &line, (varve_system_desc){.name = "3", .phase = VARVE_PHASE_POST_PHYSICS});
    line_up(f, &line, (varve_system_desc){.name = "2", .phase = VARVE_PHASE_PHYSICS});
    line_up(f, &line, (varve_system_desc){.name = "1", .phase = VARVE_PHASE_PRE_PHYSICS});
    line_up(f, &line, (varve_system_desc){.name = "input", .phase = VARVE_PHASE_INPUT});
    CHECK_TEXT(one_frame(f, &line, 0), "i123cadbr");
    CHECK_TEXT(varve_system_at(f->world, 4)->name, "c");
    CHECK_TEXT(varve_system_at(f->world, 4)->phase, VARVE_PHASE_UPDATE);
    CHECK(!varve_system_at(f->world, 9));
}

WORLD_TEST(schedule, physics_phases_repeat_together_with_those_added_between) {
    lineup line = {0};
    line_up(f, &line, (varve_system_desc){.name = "update"});
    line_up(f, &line, (varve_system_desc){.name = "3", .phase = VARVE_PHASE_POST_PHYSICS});
    CHECK_OK(f->world, varve_phase_add(f->world, "contacts", VARVE_PHASE_POST_PHYSICS));
    CHECK_OK(f->world, varve_phase_add(f->world, "network", VARVE_PHASE_PRE_PHYSICS));
    CHECK_OK(f->world, varve_phase_add(f->world, "last", NULL));
    line_up(f, &line, (varve_system_desc){.name = "z", .phase = "last"});
    line_up(f, &line, (varve_system_desc){.name = "2", .phase = "contacts"});
    line_up(f, &line, (varve_system_desc){.name = "1", .phase = VARVE_PHASE_PRE_PHYSICS});
    line_up(f, &line, (varve_system_desc){.name = "n", .phase = "network"});
    CHECK_TEXT(one_frame(f, &line, 2), "n123uz");
    CHECK_OK(f->world, varve_schedule_configure(f->world, &(varve_schedule_desc){.fixed_step = 1}));
    CHECK_TEXT(one_frame(f, &line, 2), "n123123uz");
    CHECK_TEXT(one_frame(f, &line, 0.5), "nuz");

    CHECK_FAILS(f->world, varve_phase_add(f->world, "last", NULL), VARVE_ERR_EXISTS, "'last'");
    CHECK_FAILS(f->world, varve_phase_add(f->world, "x", "nowhere"), VARVE_ERR_MISSING, "'nowhere'");
}

WORLD_TEST(schedule, a_cycle_is_refused_naming_its_systems) {
    lineup line = {0};
    line_up(f, &line, (varve_system_desc){.name = "bystander", .before = {"aim"}});
    line_up(f, &line, (varve_system_desc){.name = "aim", .before = {"fire"}});
    line_up(f, &line, (varve_system_desc){.name = "fire"});
    varve_system_desc closing = {.name = "reload", .run = probe_run, .after = {"fire"}, .before = {"aim"}};
    CHECK_FAILS(f->world, varve_system_add(f->world, &closing), VARVE_ERR_CYCLE,
                "'aim' before 'fire' before 'reload' before 'aim'");
    closing = (varve_system_desc){.name = "self", .run = probe_run, .after = {"self"}};
    CHECK_FAILS(f->world, varve_system_add(f->world, &closing), VARVE_ERR_CYCLE, "'self' before 'self'");
    closing =
        (varve_system_desc){.name = "early", .phase = VARVE_PHASE_INPUT, .run = probe_run, .after = {"aim"}};
    CHECK_FAILS(f->world, varve_system_add(f->world, &closing), VARVE_ERR_CYCLE,
                "phase 'update' comes after 'input'");
    closing = (varve_system_desc){.name = "fire", .run = probe_run, .before = {"bystander"}};
    CHECK_FAILS(f->world, varve_system_replace(f->world, &closing), VARVE_ERR_CYCLE,
                "'fire' before 'bystander'");
    CHECK_TEXT(one_frame(f, &line, 0), "baf");
}

WORLD_TEST(schedule, a_constraint_on_no_system_fails_the_step_unless_loose) {
    probe p = {0};
    probe_add(f, &p, (varve_system_desc){.name = "a", .after = {"mvoe"}});
    const uint64_t before = varve_checksum(f->world, 0);
    CHECK_FAILS(f->world, varve_step(f->world, 1), VARVE_ERR_MISSING, "system 'a' runs after 'mvoe'");
    CHECK_EQ(varve_checksum(f->world, 0), before);
    const varve_system_desc loose = {
        .name = "a", .run = probe_run, .user = &p, .after = {"mvoe"}, .loose_order = true};
    CHECK_OK(f->world, varve_system_replace(f->world, &loose));
    step_frames(f, 1, 1);
    CHECK_EQ(p.turns, 1);
}

static bool run_side_by_side(fixture *f, varve_system_desc one, varve_system_desc other) {
    char batches[8] = "";
    probe probes[2] = {0};
    CHECK_OK(f->world,
             varve_schedule_configure(f->world, &(varve_schedule_desc){.jobs = backward_jobs(batches)}));
    one.name = "one", other.name = "other";
    probe_add(f, &probes[0], one);
    probe_add(f, &probes[1], other);
    step_frames(f, 1, 0);
    CHECK_OK(f->world, varve_system_remove(f->world, "one"));
    CHECK_OK(f->world, varve_system_remove(f->world, "other"));
    CHECK_EQ(probes[0].turns + probes[1].turns, 2);
    return strcmp(batches, "b") == 0;
}

WORLD_TEST(schedule, only_systems_that_do_not_conflict_run_side_by_side) {
    const varve_system_desc descs[] = {
        {.query.terms = {{f->position, VARVE_READ}}},
        {.reads = {f->position}},
        {.query.terms = {{f->position, VARVE_WRITE}, {f->enemy, VARVE_READ}}},
        {.query.terms = {{f->position, VARVE_WRITE}, {f->enemy, VARVE_WITHOUT}}},
        {.writes = {f->position}},
        {.query.terms = {{f->velocity, VARVE_WRITE}, {f->position, VARVE_WITHOUT}}},
        {.sends = {f->score}},
        {.exclusive = true},
    };
    const char *const expected[] = {"yy---yy-", "yy---yy-", "---y-yy-", "--y--yy-",
                                    "-----yy-", "yyyyy-y-", "yyyyyyy-", "--------"};
    for (size_t i = 0; i < LENGTH(descs); i++) {
        char row[LENGTH(descs) + 1] = "";
        for (size_t j = 0; j < LENGTH(descs); j++) {
            row[j] = run_side_by_side(f, descs[i], descs[j]) ? 'y' : '-';
        }
        CHECK_TEXT(row, expected[i]);
    }
}

static varve_verdict create_one(varve_context *context) {
    varve_defer_create(context->commands);
    return VARVE_CONTINUE;
}

WORLD_TEST(schedule, commands_take_effect_at_stated_points_and_no_others) {
    probe conflicting = {0}, ordered = {0}, exclusive = {0}, receiving = {.event = f->enemy}, later = {0};
    add_system(f, (varve_system_desc){.name = "1", .writes = {f->position}, .run = create_one});
    probe_add(f, &conflicting, (varve_system_desc){.name = "conflicting", .reads = {f->position}});
    probe_add(f, &ordered, (varve_system_desc){.name = "ordered", .after = {"1"}});
    add_system(f, (varve_system_desc){.name = "2", .run = create_one});
    probe_add(f, &exclusive, (varve_system_desc){.name = "exclusive", .exclusive = true});
    add_system(f, (varve_system_desc){.name = "3", .sends = {f->enemy}, .run = create_one});
    probe_add(f, &receiving, (varve_system_desc){.name = "receiving"});
    add_system(f, (varve_system_desc){.name = "4", .run = create_one});
    probe_add(f, &later, (varve_system_desc){.name = "later", .phase = VARVE_PHASE_RENDER});
    step_frames(f, 1, 0);
    CHECK_EQ(conflicting.entities, 0);
    CHECK_EQ(ordered.entities, 1);
    CHECK_EQ(exclusive.entities, 2);
    CHECK_EQ(receiving.entities, 3);
    CHECK_EQ(later.entities, 4);
}

WORLD_TEST(schedule, systems_stay_through_clear_swap_and_compact) {
    probe p = {.verdict = VARVE_DONE};
    probe_add(f, &p, (varve_system_desc){.name = "once"});
    step_frames(f, 2, 1);
    CHECK_EQ(p.turns, 1);
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_EQ(varve_schedule_clock(f->world).frame, 0);
    step_frames(f, 2, 1);
    CHECK_EQ(p.turns, 2);

    varve_world *staging = fixture_twin(f);
    CHECK(varve_create(staging));
    CHECK_OK(f->world, varve_world_swap(f->world, staging));
    CHECK_OK(f->world, varve_world_compact(f->world));
    step_frames(f, 1, 1);
    CHECK_EQ(p.turns, 3);
    CHECK_EQ(p.entities, 1);
    CHECK(!varve_system_at(staging, 0));
    CHECK_EQ(varve_schedule_clock(staging).frame, 2);
    varve_world_destroy(staging);
}

WORLD_TEST(schedule, replacing_keeps_rank_timer_and_cursors_and_removing_does_not) {
    lineup line = {.probes[0].event = f->enemy};
    line_up(f, &line, (varve_system_desc){.name = "a", .interval = 2});
    line_up(f, &line, (varve_system_desc){.name = "b"});
    step_frames(f, 1, 1);
    CHECK_OK(f->world, varve_events_send(f->world, f->enemy, NULL));
    CHECK_TEXT(one_frame(f, &line, 2), "ab");

    probe successor = {.log = line.log, .letter = 'A', .verdict = VARVE_DONE, .event = f->enemy};
    const varve_system_desc desc = {
        .name = "a", .run = probe_run, .user = &successor, .interval = 2, .receives = {f->enemy}};
    CHECK_OK(f->world, varve_system_replace(f->world, &desc));
    CHECK_TEXT(one_frame(f, &line, 1), "Ab");
    CHECK_EQ(successor.received, 0);
    CHECK(varve_system_is_done(f->world, "a"));

    CHECK_OK(f->world, varve_system_remove(f->world, varve_system_at(f->world, 0)->name));
    CHECK_FAILS(f->world, varve_system_remove(f->world, "a"), VARVE_ERR_MISSING, "'a'");
    CHECK_FAILS(f->world, varve_system_replace(f->world, &desc), VARVE_ERR_MISSING, "'a'");
    CHECK_TEXT(one_frame(f, &line, 1), "b");
    CHECK_OK(f->world, varve_system_add(f->world, &desc));
    CHECK_TEXT(one_frame(f, &line, 2), "bA");
}

static uint64_t checksum_with_order(fixture *f, const char *order) {
    probe probes[3] = {0};
    CHECK_OK(f->world, varve_world_clear(f->world));
    for (size_t i = 0; i < 3; i++) {
        probes[i] = (probe){.event = f->enemy, .verdict = order[i] == 'b' ? VARVE_DONE : VARVE_CONTINUE};
        probe_add(f, &probes[i],
                  (varve_system_desc){.name = (char[]){order[i], 0}, .interval = order[i] - 'a' + 1});
    }
    CHECK_OK(f->world, varve_events_send(f->world, f->enemy, NULL));
    step_frames(f, 2, 1.25);
    const uint64_t checksum = varve_checksum(f->world, VARVE_CHECKSUM_PRESENT);
    while (varve_system_at(f->world, 0)) {
        CHECK_OK(f->world, varve_system_remove(f->world, varve_system_at(f->world, 0)->name));
    }
    return checksum;
}

WORLD_TEST(schedule, state_goes_by_name_and_not_by_registration_order) {
    const uint64_t forward = checksum_with_order(f, "abc");
    CHECK_EQ(checksum_with_order(f, "cab"), forward);
    CHECK(checksum_with_order(f, "abd") != forward);
}

WORLD_TEST(schedule, a_bad_desc_is_refused_by_name) {
    char long_name[VARVE_MAX_PROFILE_NAME + 2] = "";
    memset(long_name, 'x', VARVE_MAX_PROFILE_NAME + 1);
    varve_verdict (*each)(varve_context *, varve_iter *) =
        (varve_verdict(*)(varve_context *, varve_iter *))(void (*)(void))probe_run;
    add_system(f, (varve_system_desc){.name = "taken", .run = create_one});
    const struct {
        varve_system_desc desc;
        varve_status status;
        const char *text;
    } cases[] = {
        {{.run = probe_run}, VARVE_ERR_ARGUMENT, "needs a name"},
        {{.name = "a\nb", .run = probe_run}, VARVE_ERR_ARGUMENT, "control character"},
        {{.name = "a\xff", .run = probe_run}, VARVE_ERR_ARGUMENT, "UTF-8"},
        {{.name = long_name, .run = probe_run}, VARVE_ERR_LIMIT, "63 bytes"},
        {{.name = "a", .run = probe_run, .after = {long_name}}, VARVE_ERR_LIMIT, "`after`"},
        {{.name = "taken", .run = probe_run}, VARVE_ERR_EXISTS, "'taken'"},
        {{.name = "a", .phase = "fysics", .run = probe_run}, VARVE_ERR_MISSING, "unknown phase 'fysics'"},
        {{.name = "a"}, VARVE_ERR_ARGUMENT, "either `run` or `each`"},
        {{.name = "a", .run = probe_run, .each = each}, VARVE_ERR_ARGUMENT, "either"},
        {{.name = "a", .run = probe_run, .interval = -1}, VARVE_ERR_ARGUMENT, "interval"},
        {{.name = "a", .run = probe_run, .interval = NAN}, VARVE_ERR_ARGUMENT, "interval"},
        {{.name = "a", .run = probe_run, .reads = {{999}}},
         VARVE_ERR_ARGUMENT,
         "unknown component in `reads`"},
        {{.name = "a", .run = probe_run, .writes = {{0}, f->score}},
         VARVE_ERR_ARGUMENT,
         "null component in `writes`"},
        {{.name = "a", .run = probe_run, .sends = {f->buffer, f->score}, .local = true},
         VARVE_ERR_ARGUMENT,
         "system 'a' is local, so it cannot send 'Score'"},
        {{.name = "a", .run = probe_run, .writes = {f->buffer, f->score}, .local = true},
         VARVE_ERR_ARGUMENT,
         "system 'a' is local, so it cannot write 'Score'"},
        {{.name = "a", .run = probe_run, .query.terms = {{f->health, VARVE_WRITE}}, .local = true},
         VARVE_ERR_ARGUMENT,
         "system 'a' is local, so it cannot write 'Health'"},
        {{.name = "a", .run = probe_run, .query.terms = {{f->buffer, VARVE_WRITE | VARVE_FROM_PARENT}}},
         VARVE_ERR_ARGUMENT,
         "Buffer"},
        {{.name = "a", .each = each, .exclusive = true}, VARVE_ERR_ARGUMENT, "`exclusive`"},
        {{.name = "a", .each = each, .writes = {f->score}}, VARVE_ERR_ARGUMENT, "`writes`"},
        {{.name = "a", .each = each, .query.terms = {{f->score, VARVE_WRITE}}, .reads = {f->score}},
         VARVE_ERR_ARGUMENT,
         "writes 'Score'"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        CHECK_FAILS(f->world, varve_system_add(f->world, &cases[i].desc), cases[i].status, cases[i].text);
    }
    CHECK_FAILS(f->world, varve_system_add(f->world, NULL), VARVE_ERR_ARGUMENT, "needs a name");
    CHECK_EQ(varve_step(NULL, 0), VARVE_ERR_ARGUMENT);
    CHECK(!varve_system_at(f->world, 1));
}

WORLD_TEST(schedule, bad_settings_are_refused_and_the_old_ones_stay) {
    CHECK_OK(f->world,
             varve_schedule_configure(f->world, &(varve_schedule_desc){.jobs = backward_jobs(NULL)}));
    const struct {
        varve_schedule_desc desc;
        varve_status status;
        const char *text;
    } cases[] = {
        {{.threads = 2, .jobs = backward_jobs(NULL)}, VARVE_ERR_ARGUMENT, "not both"},
        {{.jobs.worker_count = 2}, VARVE_ERR_ARGUMENT, "both run and worker_count"},
        {{.jobs = {backward_jobs(NULL).run, 5000, NULL}}, VARVE_ERR_LIMIT, "5000 workers"},
        {{.threads = 5000}, VARVE_ERR_LIMIT, "5000 threads"},
        {{.fixed_step = INFINITY}, VARVE_ERR_ARGUMENT, "fixed step"},
        {{.fixed_step = 1e-300}, VARVE_ERR_ARGUMENT, "fixed step"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        CHECK_FAILS(f->world, varve_schedule_configure(f->world, &cases[i].desc), cases[i].status,
                    cases[i].text);
    }
    CHECK_EQ(varve_schedule_measure(f->world).workers, 4);
}

WORLD_TEST(schedule, a_world_that_does_not_use_it_pays_nothing) {
    const size_t allocations = f->memory.allocations;
    CHECK_EQ(varve_schedule_clock(f->world).frame, 0);
    CHECK(!varve_events_exist(f->world, f->score) && !varve_system_at(f->world, 0));
    CHECK(!varve_profile_get(f->world, "a", 0).name && !varve_system_is_done(f->world, "a"));
    CHECK_OK(f->world, varve_events_advance(f->world));
    CHECK_EQ(f->memory.allocations, allocations);
    CHECK_EQ(varve_lookup(f->world, "varve.Clock").id, 0);
}

WORLD_TEST(schedule, the_graph_shows_why_systems_wait_and_keeps_names_as_text) {
    const varve_component odd =
        varve_register(f->world, &(varve_component_desc){.name = "a\"\\b", .size = 4});
    add_system(f, (varve_system_desc){.name = "\"]; x -> y &lt; \\", .writes = {odd}, .run = create_one});
    add_system(f,
               (varve_system_desc){.name = "reader", .reads = {odd}, .sends = {f->enemy}, .run = create_one});
    add_system(f, (varve_system_desc){
                      .name = "last", .after = {"reader"}, .receives = {f->enemy}, .run = create_one});
    char text[2048], cut[40];
    const size_t length = varve_schedule_graph(f->world, text, sizeof text);
    CHECK_EQ(length, strlen(text));
    CHECK(strstr(text, "s0 [label=\"\\\"]; x -> y &amp;lt; \\\\\","));
    CHECK(strstr(text, "s0 -> s1 [label=\" a\\\"\\\\b\"]"));
    CHECK(strstr(text, "s1 -> s2 [label=\" before\"") && strstr(text, "label=\" Enemy\""));
    CHECK_EQ(varve_schedule_graph(f->world, cut, sizeof cut), length);
    CHECK(strlen(cut) == sizeof cut - 1 && strncmp(cut, text, sizeof cut - 1) == 0);
}
