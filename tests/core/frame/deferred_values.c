/* Values that a parallel system hands to its command buffer. */
#include "tests/support/fixture.h"

static varve_verdict defer_a_moved_value(varve_context *context) {
    fixture *f = context->user;
    Owned value = owned_make(&f->tokens, 7);
    CHECK(varve_defer_spawn_moved(context->commands, &(varve_value){f->owned, &value}, 1) != 0);
    return VARVE_CONTINUE;
}

WORLD_TEST(systems, moving_a_value_into_a_command_is_no_access_to_the_resource_of_its_type) {
    CHECK_OK(f->world, varve_resource_set(f->world, f->owned, NULL));
    CHECK_OK(f->world,
             varve_system_add(f->world,
                              &(varve_system_desc){.name = "give", .run = defer_a_moved_value, .user = f}));
    CHECK_OK(f->world, varve_step(f->world, 1));
    CHECK_EQ(varve_count(f->world, f->owned), 1);
}
