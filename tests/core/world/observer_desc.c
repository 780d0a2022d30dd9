#include "tests/support/fixture.h"

static void count_notice(const varve_notice *notice, void *count) {
    (void)notice;
    ++*(int *)count;
}

WORLD_TEST(observer_desc, a_count_refuses_the_null_of_a_failed_lookup) {
    int heard = 0;
    varve_observer_desc desc = {.events = VARVE_ON_ADD,
                                .component = varve_lookup(f->world, "Helth"),
                                .callback = count_notice,
                                .user = &heard,
                                .component_count = 1};
    CHECK_REFUSED(f->world, varve_observe(f->world, &desc).id, VARVE_ERR_ARGUMENT, "the null component");
    desc.component = f->health;
    desc.component_count = 2;
    CHECK_REFUSED(f->world, varve_observe(f->world, &desc).id, VARVE_ERR_ARGUMENT, "one component at most");

    const varve_value values[] = {{f->health, NULL}, {f->position, NULL}};
    desc.component_count = 1;
    CHECK(varve_observe(f->world, &desc).id);
    CHECK(varve_spawn(f->world, values, LENGTH(values)));
    CHECK_EQ(heard, 1);
}
