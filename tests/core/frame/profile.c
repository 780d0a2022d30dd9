/* The profile, its counters and callbacks, and its trace. */
#include "tests/core/frame/probe.h"

#include <time.h>

static varve_verdict draw(varve_context *context) {
    for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 1000;) {
    }
    varve_context_publish(context, "draw calls", 2);
    varve_context_publish(context, "draw calls", (int64_t)context->frame);
    return VARVE_CONTINUE;
}

static varve_verdict show(varve_context *context) {
    *(int64_t *)context->user = varve_profile_get(context->world, "draw calls", 0).counter;
    return VARVE_CONTINUE;
}

WORLD_TEST(profile, it_has_each_systems_time_and_counters_for_other_systems) {
    int64_t shown = 0;
    add_system(f, (varve_system_desc){.name = "draw", .run = draw});
    add_system(f, (varve_system_desc){.name = "hud", .after = {"draw"}, .run = show, .user = &shown});
    step_frames(f, 3, 0);
    CHECK_EQ(shown, 5);
    CHECK_EQ(varve_profile_get(f->world, "draw calls", 1).counter, 4);
    CHECK(!varve_profile_get(f->world, "draw calls", 2).name);
    varve_profile_entry entries[3] = {0};
    CHECK_EQ(varve_profile_entries(f->world, 0, entries, 2), 3);
    CHECK_TEXT(entries[0].name, "draw");
    CHECK(entries[0].seconds > 0 && !entries[2].name);
}

static void opened(const char *name, uint32_t worker, void *log) {
    strncat(log, (char[]){'(', name[0], (char)('0' + worker), 0}, 4);
}

static void closed(const char *name, uint32_t worker, void *log) {
    (void)worker;
    strncat(log, (char[]){name[0], ')', 0}, 3);
}

WORLD_TEST(profile, a_hosts_profiler_hears_every_beginning_and_end) {
    char log[64] = "";
    probe a = {.log = log}, b = {.log = log};
    CHECK_OK(f->world, varve_profile_configure(f->world, &(varve_profile_desc){0, opened, closed, log}));
    CHECK_OK(f->world,
             varve_schedule_configure(f->world, &(varve_schedule_desc){.jobs = backward_jobs(NULL)}));
    probe_add(f, &a, (varve_system_desc){.name = "a"});
    probe_add(f, &b, (varve_system_desc){.name = "b"});
    CHECK_OK(f->world, varve_profile_begin(f->world, "whole"));
    step_frames(f, 1, 0);
    CHECK_OK(f->world, varve_profile_end(f->world));
    CHECK_TEXT(log, "(w0(b1bb)(a0aa)w)");
    CHECK(varve_profile_get(f->world, "whole", 0).seconds >= varve_profile_get(f->world, "a", 0).seconds);
}

WORLD_TEST(profile, the_trace_has_the_frames_kept_and_names_stay_text) {
    const uint64_t checksum = varve_checksum(f->world, 0);
    CHECK_OK(f->world, varve_profile_configure(f->world, &(varve_profile_desc){.frames = 3}));
    for (int frame = 1; frame <= 5; frame++) {
        CHECK_OK(f->world, varve_profile_next_frame(f->world));
        CHECK_OK(f->world, varve_profile_begin(f->world, "\"},{\\ é"));
        CHECK_OK(f->world, varve_profile_count(f->world, "count", -frame));
        CHECK_OK(f->world, varve_profile_end(f->world));
    }
    char text[2048];
    CHECK_EQ(varve_profile_trace(f->world, text, sizeof text), varve_profile_trace(f->world, NULL, 0));
    CHECK(strstr(text, "{\"name\":\"\\\"},{\\\\ é\",\"ph\":\"X\""));
    CHECK(strstr(text, "{\"value\":-3}") && strstr(text, "{\"number\":5}") &&
          !strstr(text, "{\"value\":-2}"));
    CHECK_TEXT(text + strlen(text) - 5, "}\n]}\n");
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
}

WORLD_TEST(profile, bad_input_is_refused) {
    CHECK_FAILS(f->world, varve_profile_end(f->world), VARVE_ERR_MISSING, "no open zone");
    CHECK_FAILS(f->world, varve_profile_begin(f->world, "a\tb"), VARVE_ERR_ARGUMENT, "zone");
    CHECK_FAILS(f->world, varve_profile_count(f->world, "", 1), VARVE_ERR_ARGUMENT, "counter");
    CHECK_FAILS(f->world, varve_profile_configure(f->world, &(varve_profile_desc){.begin = opened}),
                VARVE_ERR_ARGUMENT, "both");
    CHECK_FAILS(f->world, varve_profile_configure(f->world, &(varve_profile_desc){.frames = UINT32_MAX}),
                VARVE_ERR_LIMIT, "frames");
}

WORLD_TEST(profile, it_cannot_be_configured_inside_a_zone) {
    CHECK_OK(f->world, varve_profile_begin(f->world, "loading"));
    CHECK_FAILS(f->world, varve_profile_configure(f->world, NULL), VARVE_ERR_BUSY, "inside a zone");
    CHECK_OK(f->world, varve_profile_end(f->world));
    CHECK_OK(f->world, varve_profile_configure(f->world, NULL));
}
