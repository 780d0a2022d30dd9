/* A newcomer's mistakes are refused, with advice that works. */
#include "tests/support/sample.h"

static varve_verdict set_score(varve_context *context) {
    varve_resource_set(context->world, ((const fixture *)context->user)->score, NULL);
    return VARVE_CONTINUE;
}

static varve_verdict create(varve_context *context) {
    varve_create(context->world);
    return VARVE_CONTINUE;
}

WORLD_TEST(advice, a_parallel_system_is_told_its_ways_round_a_structural_call) {
    CHECK_OK(f->world, varve_system_add(f->world, &(varve_system_desc){.name = "a", .run = create}));
    CHECK_FAILS(f->world, varve_step(f->world, 0), VARVE_ERR_PARTIAL,
                "exclusive system, or use a command buffer");
    CHECK_OK(f->world,
             varve_system_replace(f->world, &(varve_system_desc){.name = "a", .run = set_score, .user = f}));
    CHECK_FAILS(f->world, varve_step(f->world, 0), VARVE_ERR_PARTIAL, "or write through varve_resource_mut");
}

static void replace_score(const varve_notice *notice, void *user) {
    CHECK_FAILS(notice->world,
                varve_resource_replace(notice->world, ((const fixture *)user)->score, NULL, NULL),
                VARVE_ERR_BUSY, "callback: do that afterwards, or write through varve_resource_mut");
}

WORLD_TEST(advice, an_observer_is_told_what_it_lacks_and_how_to_change_a_resource) {
    varve_observer_desc desc = {.user = f};
    CHECK_REFUSED(f->world, varve_observe(f->world, &desc).id, VARVE_ERR_ARGUMENT, "needs a `callback`");
    desc.callback = replace_score;
    CHECK_REFUSED(f->world, varve_observe(f->world, &desc).id, VARVE_ERR_ARGUMENT, "needs `events`");
    desc.events = VARVE_ON_ADD;
    CHECK(varve_observe(f->world, &desc).id);
    spawn_number(f->world, f->health, 1);
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_ERR_BUSY);
}
