#include "tests/support/fixture.h"

static void count_notice(const varve_notice *notice, void *count) {
    (void)notice;
    ++*(int *)count;
}

WORLD_TEST(observer_desc, one_type_refuses_the_null_of_a_failed_lookup) {
    int heard = 0;
    varve_observer_desc desc = {.events = VARVE_ON_ADD,
                                .component = varve_lookup(f->world, "Helth"),
                                .callback = count_notice,
                                .user = &heard,
                                .flags = VARVE_OBSERVE_ONE_TYPE};
    CHECK_REFUSED(f->world, varve_observe(f->world, &desc).id, VARVE_ERR_ARGUMENT, "the null component");
    desc.component = f->health;

    const varve_value values[] = {{f->health, NULL}, {f->position, NULL}};
    CHECK(varve_observe(f->world, &desc).id);
    CHECK(varve_spawn(f->world, values, LENGTH(values)));
    CHECK_EQ(heard, 1);
}

WORLD_TEST(observer_desc, one_type_is_refused_by_name_for_a_query) {
    const varve_query_desc query = {.terms = {{f->health, VARVE_READ}}};
    const varve_observer_desc desc = {
        .events = VARVE_ON_ENTER, .callback = count_notice, .flags = VARVE_OBSERVE_ONE_TYPE};
    CHECK_REFUSED(f->world, varve_observe_query(f->world, &query, &desc).id, VARVE_ERR_ARGUMENT,
                  "VARVE_OBSERVE_ONE_TYPE is not for");
}
