/* Which calls take a short path, and that none does when its work has a consequence. */
#include "core/world/lifecycle.h"

#include "tests/support/fixture.h"

#include <stdio.h>

/* Every general path ends by calling the world's `react`, and no short path does. */
static size_t general_calls;

static varve_status count_general_call(varve_world *world) {
    (void)world;
    general_calls++;
    return VARVE_OK;
}

static void start_counting(varve_world *world) {
    world->react = count_general_call;
    general_calls = 0;
}

static void count_notice(const varve_notice *notice, void *count) {
    (void)notice;
    ++*(size_t *)count;
}

static varve_observer observe(varve_world *world, uint32_t events, varve_component component, size_t *count) {
    return varve_observe(
        world, &(varve_observer_desc){
                   .events = events, .component = component, .callback = count_notice, .user = count});
}

static varve_component register_numbered(varve_world *world, int number, uint32_t flags) {
    char name[32];
    snprintf(name, sizeof name, "Type%d", number);
    const varve_component_desc desc = {.name = name, .size = sizeof(int32_t), .flags = flags};
    const varve_component component = varve_register(world, &desc);
    CHECK(component.id);
    return component;
}

static varve_entity spawn_with(varve_world *world, varve_component component) {
    const varve_entity entity = varve_spawn(world, &(varve_value){component, NULL}, 1);
    CHECK(entity);
    return entity;
}

static void live_and_die(fixture *f) {
    const varve_entity entity = spawn_with(f->world, f->position);
    CHECK_OK(f->world, varve_add(f->world, entity, f->health, NULL));
    CHECK_OK(f->world, varve_set(f->world, entity, f->health, &(Health){1}));
    CHECK_OK(f->world, varve_remove(f->world, entity, f->health));
    CHECK_OK(f->world, varve_destroy(f->world, entity));
}

/* How many of those five calls take a general path, once their tables exist. */
static size_t count_general_paths(fixture *f) {
    live_and_die(f);
    start_counting(f->world);
    live_and_die(f);
    return general_calls;
}

WORLD_TEST(short_paths, are_taken_whatever_other_entities_and_types_have) {
    varve_world *world = f->world;
    size_t heard = 0;
    const varve_entity other = spawn_with(world, f->velocity);
    CHECK_OK(world, varve_set_parent(world, spawn_with(world, f->owned), other));
    for (int i = 0; i < 80; i++) {
        const varve_component local = register_numbered(world, i, VARVE_LOCAL);
        CHECK_OK(world, varve_add(world, other, local, NULL));
        CHECK(observe(world, VARVE_CHANNEL_EVENTS, local, &heard).id); /* some share a bit with Health */
    }
    CHECK(observe(world, VARVE_CHANNEL_EVENTS, f->velocity, &heard).id);
    CHECK(varve_removals_create(world, f->velocity));
    CHECK_OK(world, varve_scene_open(world));
    CHECK_EQ(count_general_paths(f), 0);
    CHECK_EQ(heard, 0);
}

WORLD_TEST(short_paths, are_left_only_for_the_event_that_is_watched) {
    const struct {
        uint32_t event;
        varve_component component;
        size_t calls;
    } cases[] = {{VARVE_ON_ADD, f->health, 1},       {VARVE_ON_SET, f->health, 1},
                 {VARVE_ON_REMOVE, f->health, 1},    {VARVE_ON_DESTROY, f->health, 0},
                 {VARVE_ON_ADD, f->position, 1},     {VARVE_ON_REMOVE, f->position, 1},
                 {VARVE_ON_DESTROY, f->position, 1}, {VARVE_ON_ADD, {0}, 2},
                 {VARVE_ON_REMOVE, {0}, 2},          {VARVE_ON_DESTROY, {0}, 1}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        check_context("case %zu", i);
        size_t heard = 0;
        const varve_observer observer = observe(f->world, cases[i].event, cases[i].component, &heard);
        CHECK_EQ(count_general_paths(f), cases[i].calls);
        CHECK_EQ(heard, cases[i].calls * 2);
        varve_unobserve(f->world, observer);
        CHECK_EQ(count_general_paths(f), 0);
    }
    const varve_component logged[] = {f->health, f->position, {0}};
    for (size_t i = 0; i < LENGTH(logged); i++) {
        check_context("reader %zu", i);
        varve_removals *reader = varve_removals_create(f->world, logged[i]);
        CHECK_EQ(count_general_paths(f), 1);
        CHECK(varve_removals_next(reader) && varve_removals_next(reader) && !varve_removals_next(reader));
        varve_removals_destroy(reader);
        CHECK_EQ(count_general_paths(f), 0);
    }
}

WORLD_TEST(short_paths, are_taken_for_plain_sparse_and_local_values_that_nothing_watches) {
    varve_world *world = f->world;
    const varve_component kinds[] = {register_numbered(world, 0, VARVE_SPARSE), f->buffer};
    for (size_t i = 0; i < 2 * LENGTH(kinds); i++) {
        const varve_component kind = kinds[i / 2];
        const varve_entity entity = spawn_with(world, kind); /* which leaves room for one value */
        varve_removals *reader = i % 2 ? varve_removals_create(world, kind) : NULL;
        start_counting(world);
        CHECK_OK(world, varve_remove(world, entity, kind));
        CHECK_OK(world, varve_add(world, entity, kind, NULL));
        CHECK_OK(world, varve_set(world, entity, kind, &(int32_t){1}));
        CHECK_OK(world, varve_destroy(world, entity));
        CHECK_EQ(general_calls, reader ? 2 : 0);
        CHECK_EQ(varve_count(world, kind), 0);
        varve_removals_destroy(reader);
    }
}

WORLD_TEST(short_paths, a_watcher_of_a_high_id_hears_of_a_death) {
    varve_component last = {0};
    for (int i = 0; last.id < 130; i++) {
        last = register_numbered(f->world, i, 0);
        check_context("id %u", (unsigned)last.id);
        size_t heard = 0;
        const varve_observer observer = observe(f->world, VARVE_ON_DESTROY, last, &heard);
        CHECK_OK(f->world, varve_destroy(f->world, spawn_with(f->world, last)));
        varve_unobserve(f->world, observer);
        CHECK_EQ(heard, 1);

        varve_removals *reader = varve_removals_create(f->world, last);
        const varve_entity entity = spawn_with(f->world, last);
        CHECK_OK(f->world, varve_destroy(f->world, entity));
        CHECK_EQ(varve_removals_next(reader), entity);
        varve_removals_destroy(reader);
    }
}

WORLD_TEST(short_paths, a_local_value_is_followed_through_a_swap_and_a_compact) {
    varve_world *twin = fixture_twin(f);
    const varve_entity keeps = spawn_with(twin, f->buffer), loses = spawn_with(twin, f->buffer);
    CHECK_OK(f->world, varve_world_swap(f->world, twin));
    CHECK_OK(f->world, varve_remove(f->world, loses, f->buffer));
    CHECK_OK(f->world, varve_world_compact(f->world));
    size_t heard = 0;
    CHECK(observe(f->world, VARVE_ON_REMOVE, f->buffer, &heard).id);
    start_counting(f->world);
    CHECK_OK(f->world, varve_destroy(f->world, loses));
    CHECK_EQ(general_calls, 0);
    CHECK_OK(f->world, varve_destroy(f->world, keeps));
    CHECK(general_calls == 1 && heard == 1);
    CHECK_EQ(varve_count(f->world, f->buffer), 0);
    varve_world_destroy(twin);
}

static size_t count_listed(varve_world *world, varve_component component) {
    varve_deaths deaths = {0};
    CHECK_OK(world, varve_world_end(world, varve_deaths_collect_holders(world, &deaths, component)));
    return deaths.entities.count;
}

WORLD_TEST(short_paths, tables_that_die_whole_are_listed_only_if_a_death_has_a_consequence) {
    varve_world *world = f->world;
    size_t heard = 0;
    const varve_entity first = spawn_with(world, f->position), other = spawn_with(world, f->buffer);
    spawn_with(world, f->position);
    const varve_entity child = spawn_with(world, f->velocity);
    CHECK_OK(world, varve_set_parent(world, child, other));
    CHECK(observe(world, VARVE_ON_DESTROY, f->velocity, &heard).id);
    CHECK_EQ(count_listed(world, f->position), 0);

    CHECK_OK(world, varve_add(world, first, f->buffer, NULL));
    CHECK_EQ(count_listed(world, f->position), 2);
    CHECK_OK(world, varve_remove(world, first, f->buffer));
    CHECK_OK(world, varve_set_parent(world, child, first));
    CHECK_EQ(count_listed(world, f->position), 3);
}

WORLD_TEST(deaths, a_selection_of_part_of_a_table_leaves_the_other_rows) {
    varve_world *world = f->world;
    varve_entity scored[40];
    CHECK_OK(world,
             varve_spawn_many(world, &(varve_column){.component = f->score}, 1, LENGTH(scored), scored));
    const varve_tick since = varve_mark(world);
    for (size_t i = 0; i < LENGTH(scored); i++) {
        if (i % 5 < 2) {
            CHECK(varve_get_mut(world, scored[i], f->score));
        }
    }
    const varve_value both[] = {{f->score, NULL}, {f->enemy, NULL}};
    const varve_entity alone = varve_spawn(world, both, LENGTH(both)); /* its table is selected whole */
    const varve_query *query =
        varve_query_get(world, &(varve_query_desc){.terms = {{f->score, VARVE_READ | VARVE_CHANGED}}});

    varve_deaths deaths = {0};
    CHECK_OK(world, varve_world_begin(world, "destroy"));
    CHECK_OK(world, varve_deaths_collect_selection(world, &deaths, varve_select_since(query, since)));
    varve_deaths_announce(world, &deaths);
    varve_deaths_release(world, &deaths);
    CHECK_OK(world, varve_world_end(world, VARVE_OK));
    CHECK(!varve_is_alive(world, alone));
    for (size_t i = 0; i < LENGTH(scored); i++) {
        CHECK_EQ(varve_is_alive(world, scored[i]), i % 5 >= 2);
    }
}
