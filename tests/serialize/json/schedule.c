/* Files that 0.1.0 saved from a running schedule, after five frames of a second. */
#include "tests/core/frame/probe.h"

#include <varve/json.h>

typedef struct Hit {
    int32_t damage;
    varve_string cause;
} Hit;

static varve_verdict send_hit(varve_context *context) {
    varve_context_send(context, *(const varve_component *)context->user,
                       &(Hit){(int32_t)context->frame, {"rock", 0}});
    return VARVE_CONTINUE;
}

static void go_on_from(fixture *f, varve_status (*load)(varve_world *, const char *, const varve_load_desc *),
                       const char *path) {
    varve_world *world = f->world;
    varve_component hit = VARVE_COMPONENT(world, Hit, VARVE_FIELD(Hit, damage, VARVE_I32),
                                          VARVE_FIELD(Hit, cause, VARVE_STRING));
    probe fixed = {.event = hit}, slow = fixed, once = fixed;
    CHECK_OK(world, varve_schedule_configure(world, &(varve_schedule_desc){.fixed_step = 2}));
    add_system(f, (varve_system_desc){.name = "send", .run = send_hit, .sends = {hit}, .user = &hit});
    probe_add(f, &fixed, (varve_system_desc){.name = "fixed", .phase = VARVE_PHASE_PHYSICS});
    probe_add(f, &slow, (varve_system_desc){.name = "slow", .interval = 8});
    probe_add(f, &once, (varve_system_desc){.name = "once"});

    varve_file_report report = {0};
    CHECK_OK(world, load(world, path, &(varve_load_desc){.report = &report}));
    CHECK_EQ(report.note_count, 0);
    varve_file_report_release(&report);
    const Hit *pending = varve_events_read(world, hit, NULL).items;
    CHECK(pending->damage == 5 && strcmp(pending->cause.text, "rock") == 0);

    step_frames(f, 3, 1);
    CHECK(varve_schedule_clock(world).frame == 8 && varve_schedule_clock(world).fixed_steps == 4 &&
          once.turns == 0);
    /* They miss only what 0.1.0 had dropped. */
    CHECK(fixed.received == 3 && fixed.missed == 1);
    CHECK(slow.turns == 1 && slow.received == 4 && slow.missed == 4);
}

WORLD_TEST(saved_schedule, a_binary_file_of_format_1_goes_on) {
    go_on_from(f, varve_load_file, VARVE_TEST_FOLDER "/serialize/binary/samples/schedule-1.varve");
}

WORLD_TEST(saved_schedule, json_of_format_1_goes_on) {
    go_on_from(f, varve_json_load_file, VARVE_TEST_FOLDER "/serialize/json/schedule-1.json");
}
