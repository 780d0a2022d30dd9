/* A query, a command buffer or a removal reader is destroyed by a callback of the call that is using it. */
#include "tests/support/sample.h"

enum {
    COUNT = 40
};

static void destroy_query(const varve_notice *notice, void *user) {
    (void)notice;
    varve_query **query = user;
    varve_query_destroy(*query);
    *query = NULL;
}

static varve_query *own_query(fixture *f) {
    return varve_query_create(f->world, &(varve_query_desc){.terms = {{f->health, VARVE_READ}}});
}

static void spawn_in_two_tables(fixture *f) {
    varve_entity entities[COUNT];
    spawn_numbered(f->world, f->health, COUNT, entities);
    for (size_t i = 0; i < COUNT; i += 2) {
        CHECK_OK(f->world, varve_add(f->world, entities[i], f->enemy, NULL));
    }
}

WORLD_TEST(in_use, a_query_destroyed_during_a_bulk_call_goes_when_the_call_returns) {
    spawn_in_two_tables(f);
    varve_query *query = NULL;
    varve_observe(f->world,
                  &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_REMOVE | VARVE_ON_DESTROY,
                                         .callback = destroy_query,
                                         .user = &query});
    query = own_query(f);
    CHECK_OK(f->world, varve_add_all(f->world, query, f->score, NULL));
    CHECK(!query && varve_count(f->world, f->score) == COUNT);
    query = own_query(f);
    CHECK_OK(f->world, varve_remove_all(f->world, query, f->score));
    CHECK(!query && varve_count(f->world, f->score) == 0);
    query = own_query(f);
    CHECK_OK(f->world, varve_destroy_all(f->world, query));
    CHECK(!query && varve_entity_count(f->world) == 0);

    /* Had it stayed in the cache, a new one would need no memory. */
    const size_t blocks = f->memory.live_blocks;
    query = own_query(f);
    CHECK(f->memory.live_blocks > blocks);
    varve_query_destroy(query);
}

typedef struct loop {
    varve_query *query;
    varve_commands *commands;
    varve_removals *reader;
    size_t rows;
} loop;

static void destroy_on_a_worker(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    (void)commands, (void)worker;
    loop *state = user;
    varve_query_destroy(state->query);
    varve_commands_destroy(state->commands);
    varve_removals_destroy(state->reader);
    state->rows += it->count;
}

WORLD_TEST(in_use, a_parallel_loop_may_destroy_no_query_buffer_or_reader) {
    spawn_in_two_tables(f);
    varve_query *query = own_query(f);
    varve_commands *commands = varve_commands_create(f->world);
    loop state = {.query = query};
    CHECK_FAILS(f->world, varve_each_parallel(varve_query_iter(query), NULL, destroy_on_a_worker, &state),
                VARVE_ERR_PARTIAL, "cannot destroy a query");
    CHECK_EQ(state.rows, COUNT);
    state = (loop){.commands = commands};
    CHECK_FAILS(f->world, varve_each_parallel(varve_query_iter(query), NULL, destroy_on_a_worker, &state),
                VARVE_ERR_PARTIAL, "cannot destroy a command buffer");
    state = (loop){.reader = varve_removals_create(f->world, f->health)};
    CHECK_FAILS(f->world, varve_each_parallel(varve_query_iter(query), NULL, destroy_on_a_worker, &state),
                VARVE_ERR_PARTIAL, "cannot destroy a removal reader");
    varve_removals_destroy(state.reader);
    varve_commands_destroy(commands);
    varve_query_destroy(query);
}

static void spoil_buffer(const varve_notice *notice, void *commands) {
    varve_commands_destroy(commands);
    CHECK_ERROR(varve_commands_error(commands), VARVE_ERR_BUSY, "cannot destroy");
    CHECK_EQ(varve_commands_clear(commands), VARVE_ERR_BUSY);
    CHECK_EQ(varve_commands_apply(commands), VARVE_ERR_BUSY);
    varve_commands_destroy(notice->commands);
    CHECK_ERROR(varve_commands_error(notice->commands), VARVE_ERR_ARGUMENT, "belongs to the world");
}

WORLD_TEST(in_use, a_buffer_that_is_being_applied_cannot_be_destroyed_cleared_or_applied) {
    varve_commands *commands = varve_commands_create(f->world);
    for (size_t i = 0; i < 3; i++) {
        CHECK_OK(f->world, varve_defer_add(commands, varve_defer_create(commands), f->owned, &(Owned){0}));
    }
    varve_observe(f->world,
                  &(varve_observer_desc){.events = VARVE_ON_ADD, .callback = spoil_buffer, .user = commands});
    CHECK_OK(f->world, varve_commands_apply(commands));
    CHECK_EQ(varve_commands_error(commands)->status, VARVE_ERR_BUSY);
    CHECK_EQ(varve_count(f->world, f->owned), 3);
    varve_commands_destroy(commands);
}

static void destroy_reader(const varve_notice *notice, void *user) {
    (void)notice;
    varve_removals **reader = user;
    varve_removals_destroy(*reader);
    *reader = NULL;
}

WORLD_TEST(in_use, a_removal_reader_may_end_during_the_removals_that_it_would_hear_of) {
    spawn_in_two_tables(f);
    varve_removals *ending = varve_removals_create(f->world, f->health);
    varve_removals *staying = varve_removals_create(f->world, f->enemy);
    varve_observe(f->world, &(varve_observer_desc){
                                .events = VARVE_ON_DESTROY, .callback = destroy_reader, .user = &ending});
    CHECK_OK(f->world, varve_world_clear(f->world));
    size_t heard = 0;
    while (varve_removals_next(staying)) {
        heard++;
    }
    CHECK(!ending && heard == COUNT / 2);
    varve_removals_destroy(staying);
}

WORLD_TEST(in_use, the_worlds_own_query_cannot_be_destroyed) {
    spawn_in_two_tables(f);
    varve_query *query = QUERY(f->world, {f->health, VARVE_READ});
    varve_query_destroy(query);
    CHECK_ERROR(varve_last_error(f->world), VARVE_ERR_ARGUMENT, "belongs to its world");
    CHECK_EQ(varve_query_count(query), COUNT);
}

typedef struct listeners {
    varve_world *world;
    varve_observer observer;
    varve_stack_listener listener;
    size_t heard;
} listeners;

static void hear_notice(const varve_notice *notice, void *user) {
    (void)notice;
    ((listeners *)user)->heard++;
}

static void hear_change(const varve_stack_change *change, void *user) {
    (void)change;
    ((listeners *)user)->heard++;
}

static void end_on_a_worker(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    (void)it, (void)commands, (void)worker;
    const listeners *all = user;
    varve_unobserve(all->world, all->observer);
    varve_stack_unlisten(all->world, all->listener);
}

WORLD_TEST(in_use, a_parallel_loop_may_end_no_observer_or_listener) {
    const varve_entity stack =
        varve_spawn(f->world, &(varve_value){varve_stack_component(f->world), NULL}, 1);
    listeners all = {.world = f->world};
    all.observer = varve_observe(
        f->world, &(varve_observer_desc){.events = VARVE_ON_DESTROY, .callback = hear_notice, .user = &all});
    all.listener = varve_stack_listen(f->world, &(varve_stack_listener_desc){0, hear_change, &all});
    const varve_iter it = varve_query_iter(varve_query_get(f->world, NULL));
    CHECK_FAILS(f->world, varve_each_parallel(it, NULL, end_on_a_worker, &all), VARVE_ERR_PARTIAL,
                "cannot unobserve");
    CHECK_OK(f->world, varve_stack_set_size(f->world, stack, 2));
    CHECK_OK(f->world, varve_destroy(f->world, stack));
    CHECK_EQ(all.heard, 2);
}
