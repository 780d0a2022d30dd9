/* Scratch memory, by itself and in a frame. */
#include "tests/core/frame/probe.h"

WORLD_TEST(scratch, it_grows_without_moving_reports_its_peak_and_then_allocates_nothing) {
    varve_scratch *scratch = varve_scratch_create(f->world);
    size_t allocations = 0;
    for (int round = 0; round < 3; round++) {
        unsigned char *blocks[13];
        for (size_t i = 0; i < LENGTH(blocks); i++) {
            blocks[i] = memset(varve_scratch_take(scratch, 1000, 3, (size_t)1 << i), (int)i, 3000);
            CHECK_EQ((uintptr_t)blocks[i] % ((size_t)1 << i), 0);
        }
        for (size_t i = 0; i < LENGTH(blocks); i++) {
            CHECK(blocks[i][0] == i && blocks[i][2999] == i);
        }
        CHECK_OK(f->world, varve_scratch_reset(scratch));
        CHECK_EQ(varve_scratch_peak(scratch), 13 * 3000 + 8191);
        CHECK(round == 0 || f->memory.allocations == allocations);
        allocations = f->memory.allocations;
    }
    varve_scratch_destroy(scratch);
    CHECK(varve_scratch_take(varve_scratch_create(f->world), 0, 0, 0)); /* the world ends this one */
}

WORLD_TEST(scratch, a_bad_request_is_refused) {
    varve_scratch *scratch = varve_scratch_create(f->world);
    CHECK_REFUSED(f->world, varve_scratch_take(scratch, 1, 1, 3), VARVE_ERR_ARGUMENT, "aligned to 3");
    CHECK_REFUSED(f->world, varve_scratch_take(scratch, SIZE_MAX / 2 + 2, 2, 0), VARVE_ERR_LIMIT, "scratch");
    counter_fail_at(&f->memory, 1);
    CHECK_REFUSED(f->world, varve_scratch_take(scratch, 1, 1, 0), VARVE_ERR_MEMORY, "scratch");
    CHECK_EQ(varve_scratch_peak(scratch), 0);
}

static varve_verdict take_some(varve_context *context) {
    *(void **)context->user = varve_scratch_take(context->scratch, 10000 - 16, 1, 0);
    return VARVE_CONTINUE;
}

WORLD_TEST(scratch, a_frame_reclaims_it_and_reports_the_peak_over_all_workers) {
    void *taken[2];
    CHECK_OK(f->world,
             varve_schedule_configure(f->world, &(varve_schedule_desc){.jobs = backward_jobs(NULL)}));
    add_system(f, (varve_system_desc){.name = "one", .run = take_some, .user = &taken[0]});
    add_system(f, (varve_system_desc){.name = "other", .run = take_some, .user = &taken[1]});
    step_frames(f, 2, 0);
    const void *earlier = taken[0];
    step_frames(f, 1, 0);
    CHECK(taken[0] == earlier && taken[1] != earlier);
    CHECK_EQ(varve_schedule_measure(f->world).scratch_peak, 20000);
}

WORLD_TEST(scratch, a_compact_frees_it_only_when_nothing_is_taken) {
    varve_scratch *scratch = varve_scratch_create(f->world);
    CHECK_OK(f->world, varve_world_compact(f->world));
    const size_t idle = f->memory.live_bytes;
    CHECK(varve_scratch_take(scratch, 100000, 1, 0) != NULL);
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_LE(idle + 100000, f->memory.live_bytes);
    CHECK_OK(f->world, varve_scratch_reset(scratch));
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_EQ(f->memory.live_bytes, idle);
    varve_scratch_destroy(scratch);
}
