/* What a destroy hook finds when it looks at its world, and what it may own of it. */
#include "tests/support/fixture.h"

#include <string.h>

typedef struct Helpers {
    varve_commands *commands;
    varve_removals *reader;
    varve_query *query;
} Helpers;

typedef struct onlooker {
    fixture *f;
    varve_entity entity;
    size_t calls, saw_resource, saw_entity, saw_name;
} onlooker;

static void destroy_helpers(void *values, size_t count, void *user) {
    (void)user;
    for (const Helpers *helpers = values; count-- > 0; helpers++) {
        varve_commands_destroy(helpers->commands);
        varve_removals_destroy(helpers->reader);
        varve_query_destroy(helpers->query);
    }
}

static Helpers make_helpers(fixture *f) {
    const Helpers helpers = {varve_commands_create(f->world), varve_removals_create(f->world, f->health),
                             varve_query_create(f->world, NULL)};
    CHECK(varve_defer_spawn(helpers.commands, &(varve_value){f->owned, &(Owned){.value = 1}}, 1) != 0);
    return helpers;
}

static void look_around(void *values, size_t count, void *user) {
    (void)values;
    onlooker *look = user;
    varve_world *world = look->f->world;
    const char *name = varve_name(world, look->entity);
    CHECK_EQ(varve_find(world, "door"), name ? look->entity : 0);
    CHECK_TEXT(name ? name : "door", "door");
    look->calls += count;
    look->saw_resource += varve_resource(world, look->f->health) != NULL;
    look->saw_entity += varve_is_alive(world, look->entity);
    look->saw_name += name != NULL;
}

/* Columns go by name, so the type's name decides whether its hook runs before the entity's name goes. */
static varve_component register_onlooker(onlooker *look, const char *name) {
    look->entity = varve_create(look->f->world);
    CHECK_OK(look->f->world, varve_set_name(look->f->world, look->entity, "door"));
    return varve_register(look->f->world, &(varve_component_desc){
                                              .name = name, .size = 1, .destroy = look_around, .user = look});
}

static void end_world(fixture *f) {
    varve_world_destroy(f->world);
    f->world = NULL;
}

WORLD_TEST(destroy_hooks, may_end_the_buffers_readers_and_queries_of_a_world_that_is_ending) {
    const varve_component type = varve_register(
        f->world,
        &(varve_component_desc){.name = "Helpers", .size = sizeof(Helpers), .destroy = destroy_helpers});
    varve_commands *pending = varve_commands_create(f->world);
    const Helpers helpers[] = {make_helpers(f), make_helpers(f), make_helpers(f)};
    CHECK(varve_spawn(f->world, &(varve_value){type, &helpers[0]}, 1) != 0);
    CHECK_OK(f->world, varve_resource_set(f->world, type, &helpers[1]));
    CHECK(varve_defer_spawn(pending, &(varve_value){type, &helpers[2]}, 1) != 0);
    end_world(f);
    CHECK_EQ(f->memory.live_bytes, 0);
}

WORLD_TEST(destroy_hooks, of_components_find_the_resources_and_names_of_a_world_that_is_ending) {
    onlooker look = {.f = f};
    const varve_component type = register_onlooker(&look, "Mesh");
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, NULL));
    CHECK_OK(f->world, varve_add(f->world, look.entity, type, NULL));
    CHECK_OK(f->world, varve_defer_set(varve_commands_create(f->world), look.entity, type, &(char){1}));
    end_world(f);
    CHECK_EQ(look.calls, 2);
    CHECK_EQ(look.saw_resource, 2);
    CHECK_EQ(look.saw_name, 1);
}

WORLD_TEST(destroy_hooks, of_resources_find_no_entity_whose_values_have_gone) {
    onlooker look = {.f = f};
    CHECK_OK(f->world, varve_resource_set(f->world, register_onlooker(&look, "Device"), NULL));
    end_world(f);
    CHECK_EQ(look.calls, 1);
    CHECK_EQ(look.saw_entity, 0);
}

WORLD_TEST(destroy_hooks, find_a_name_that_went_first_empty) {
    onlooker look = {.f = f};
    const varve_component type = register_onlooker(&look, "zone");
    CHECK_OK(f->world, varve_add(f->world, look.entity, type, NULL));
    CHECK_OK(f->world, varve_destroy(f->world, look.entity));
    CHECK_EQ(look.calls, 1);
    CHECK_EQ(look.saw_name, 0);
}

typedef struct marker {
    varve_world *world;
    varve_tick mark;
} marker;

static void take_mark(void *values, size_t count, void *user) {
    (void)values, (void)count;
    marker *state = user;
    state->mark = varve_mark(state->world);
}

Test(destroy_hooks, a_value_that_replaces_another_is_written_after_its_mark) {
    marker state = {.world = varve_world_create(NULL)};
    varve_world *world = state.world;
    const varve_component type = varve_register(
        world, &(varve_component_desc){.name = "Marker", .size = 1, .destroy = take_mark, .user = &state});
    const varve_entity entity = varve_spawn(world, &(varve_value){type, &(char){1}}, 1);
    CHECK_OK(world, varve_set(world, entity, type, &(char){2}));
    CHECK(state.mark > 0 && varve_changed_tick(world, type) > state.mark);
    varve_world_destroy(world);
}

static bool copy_bytes(void *to, const void *from, size_t count, void *user) {
    (void)user;
    memcpy(to, from, count);
    return true;
}

Test(destroy_hooks, a_value_that_a_restore_brings_back_is_written_after_its_mark) {
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        marker state = {.world = varve_world_create(NULL)};
        varve_world *world = state.world;
        const varve_component type =
            varve_register(world, &(varve_component_desc){.name = "Marker",
                                                          .size = 1,
                                                          .flags = is_sparse ? VARVE_SPARSE : 0,
                                                          .copy = copy_bytes,
                                                          .destroy = take_mark,
                                                          .user = &state});
        const varve_entity entity = varve_spawn(world, &(varve_value){type, &(char){1}}, 1);
        varve_snapshot *start = varve_snapshot_take(world, 0);
        *(char *)varve_get_mut(world, entity, type) = 2;
        CHECK_OK(world, varve_snapshot_restore(world, start, 0));
        varve_iter it = varve_query_since(
            varve_query_get(world, &(varve_query_desc){.terms = {{type, VARVE_CHANGED}}}), state.mark);
        CHECK(state.mark > 0 && varve_next(&it));
        varve_snapshot_destroy(start);
        varve_world_destroy(world);
    }
}

static void write_down(void *values, size_t count, void *text) {
    strncat(text, values, count);
}

Test(destroy_hooks, a_clear_destroys_sparse_values_by_slot) {
    char destroyed[4] = "";
    varve_world *world = varve_world_create(NULL);
    const varve_component letter = varve_register(
        world,
        &(varve_component_desc){
            .name = "Letter", .size = 1, .flags = VARVE_SPARSE, .destroy = write_down, .user = destroyed});
    const varve_entity first = varve_create(world);
    varve_spawn(world, &(varve_value){letter, "b"}, 1);
    CHECK_OK(world, varve_add(world, first, letter, "a"));
    CHECK_OK(world, varve_world_clear(world));
    CHECK_TEXT(destroyed, "ab");
    varve_world_destroy(world);
}
