/* The order in which observers' commands are applied, when they set off observers in turn. */
#include "tests/support/sample.h"

typedef struct tree {
    varve_component number;
    int32_t heard[15];
    size_t count;
    varve_commands *outermost;
} tree;

/* Node n has the children 2n and 2n + 1. */
static void grow(const varve_notice *notice, void *user) {
    tree *nodes = user;
    const int32_t node = number_of(notice->world, notice->entity, nodes->number);
    CHECK(nodes->count < LENGTH(nodes->heard));
    nodes->heard[nodes->count++] = node;
    if (node == 1) {
        nodes->outermost = notice->commands;
    } else {
        CHECK_EQ(varve_defer_destroy(nodes->outermost, notice->entity), VARVE_ERR_BUSY);
    }
    for (int32_t child = 2 * node; node < 8 && child <= 2 * node + 1; child++) {
        CHECK(varve_defer_spawn(notice->commands, &(varve_value){nodes->number, &child}, 1));
    }
}

WORLD_TEST(reactions, go_depth_first_while_the_outer_buffers_take_no_commands) {
    static const int32_t expected[] = {1, 2, 4, 8, 9, 5, 10, 11, 3, 6, 12, 13, 7, 14, 15};
    tree nodes = {.number = f->health};
    const varve_observer observer = varve_observe(
        f->world, &(varve_observer_desc){
                      .events = VARVE_ON_ADD, .component = f->health, .callback = grow, .user = &nodes});
    for (int round = 0; round < 2; round++) {
        nodes.count = 0;
        spawn_number(f->world, f->health, 1);
        CHECK_EQ(nodes.count, LENGTH(expected));
        for (size_t i = 0; i < LENGTH(expected); i++) {
            CHECK_EQ(nodes.heard[i], expected[i]);
        }
    }
    varve_unobserve(f->world, observer);
}
