/* Detaching components and attaching them again. */
#include "tests/support/theatre.h"

#include <string.h>

static int32_t number_in(const void *part) {
    CHECK(part != NULL);
    return ((const Part *)part)->number;
}

static bool write_on_leaving(theatre *t, const varve_hook *hook, char cue) {
    ((Part *)varve_hook_get_mut(hook))->number += cue == '-';
    return t->count;
}

SCENE_TEST(detach, ends_the_component_and_keeps_its_value_for_its_own_entity) {
    const varve_entity entity = theatre_cast(t, "e", "A", t->root), other = theatre_cast(t, "o", "", t->root);
    CHECK_OK(world, varve_set(world, entity, t->a, &(Part){41}));
    CHECK_OK(world, varve_simulation_begin(world));
    t->direct = write_on_leaving;
    CHECK_OK(world, varve_detach(world, entity, t->a));
    CHECK_SCRIPT(t, "+e.A >e.A <e.A -e.A");
    CHECK(!varve_has(world, entity, t->a) && varve_count(world, t->a) == 0);
    CHECK_EQ(number_in(varve_detached(world, entity, t->a)), 42);

    const uint64_t checksum = varve_checksum(world, 0);
    CHECK_FAILS(world, varve_attach(world, other, t->a), VARVE_ERR_MISSING,
                "only to the entity that it left");
    CHECK_FAILS(world, varve_detach(world, entity, t->a), VARVE_ERR_MISSING, "has no component 'A'");
    CHECK_FAILS(world, varve_attach(world, 0, t->a), VARVE_ERR_STALE, "not alive");
    CHECK_EQ(varve_checksum(world, 0), checksum);

    CHECK_OK(world, varve_attach(world, entity, t->a));
    CHECK_SCRIPT(t, "+e.A >e.A");
    CHECK_EQ(number_in(varve_get(world, entity, t->a)), 42);
    CHECK(!varve_detached(world, entity, t->a));
}

SCENE_TEST(detach, never_overwrites_a_value) {
    const varve_entity entity = theatre_cast(t, "e", "A", 0);
    varve_commands *commands = varve_commands_create(world);
    CHECK_OK(world, varve_detach(world, entity, t->a));
    CHECK_OK(world, varve_add(world, entity, t->a, &(Part){2}));
    CHECK_FAILS(world, varve_attach(world, entity, t->a), VARVE_ERR_EXISTS, "gained another 'A'");
    CHECK_FAILS(world, varve_detach(world, entity, t->a), VARVE_ERR_EXISTS, "detached 'A' already");
    CHECK_OK(world, varve_defer_attach(commands, entity, t->a));
    CHECK_OK(world, varve_defer_detach(commands, entity, t->a));
    CHECK_OK(world, varve_commands_apply(commands));
    CHECK_EQ(varve_commands_measure(commands).skipped, 2);
    CHECK_OK(world, varve_discard_detached(world, entity, t->a));
    CHECK_OK(world, varve_discard_detached(world, entity, t->a));
    CHECK_OK(world, varve_defer_detach(commands, entity, t->a));
    CHECK_OK(world, varve_commands_apply(commands));
    CHECK_EQ(number_in(varve_detached(world, entity, t->a)), 2);
}

typedef struct Light {
    int32_t number;
} Light, Spot, Sphere;

WORLD_TEST(detach, a_member_takes_its_bases_along) {
    varve_world *world = f->world;
    const varve_component light = VARVE_COMPONENT(world, Light);
    const varve_component spot = VARVE_MEMBER(world, "Light", Spot),
                          sphere = VARVE_MEMBER(world, "Light", Sphere);
    const varve_entity lamp =
        varve_spawn(world, (varve_value[]){{light, &(Light){1}}, {spot, &(Spot){2}}}, 2);
    CHECK_OK(world, varve_detach(world, lamp, light));
    CHECK(!varve_has(world, lamp, light) && !varve_has(world, lamp, spot));
    CHECK_FAILS(world, varve_attach(world, lamp, sphere), VARVE_ERR_MISSING, "'Sphere'");
    CHECK_OK(world, varve_add(world, lamp, sphere, NULL));
    CHECK_FAILS(world, varve_attach(world, lamp, spot), VARVE_ERR_EXISTS, "another 'Light'");
    CHECK_OK(world, varve_remove(world, lamp, sphere));
    CHECK_OK(world, varve_attach(world, lamp, spot));
    CHECK_EQ(number_in(varve_get(world, lamp, light)), 1);
    CHECK_EQ(number_in(varve_get(world, lamp, spot)), 2);
}

static void count_destroyed(void *values, size_t count, void *user) {
    (void)values;
    *(size_t *)user += count;
}

WORLD_TEST(detach, a_move_only_value_is_destroyed_once_however_it_goes) {
    varve_world *world = f->world;
    char name[400] = {0};
    size_t destroyed = 0;
    const varve_component_desc desc = {.name = memset(name, 'x', sizeof name - 1),
                                       .size = 8,
                                       .destroy = count_destroyed,
                                       .user = &destroyed};
    const varve_component handle = varve_register(world, &desc);
    varve_entity entities[3];
    for (size_t i = 0; i < LENGTH(entities); i++) {
        entities[i] = varve_spawn(world, &(varve_value){handle, &(uint64_t){i}}, 1);
        CHECK_OK(world, varve_detach(world, entities[i], handle));
        CHECK_OK(world, varve_attach(world, entities[i], handle));
        CHECK_OK(world, varve_detach(world, entities[i], handle));
        CHECK_EQ(*(const uint64_t *)varve_detached(world, entities[i], handle), i);
    }
    CHECK_EQ(destroyed, 0);
    CHECK_OK(world, varve_destroy(world, entities[0]));
    CHECK_OK(world, varve_discard_detached(world, entities[1], handle));
    CHECK_OK(world, varve_unregister(world, handle));
    CHECK_EQ(destroyed, 3);
}

WORLD_TEST(detach, works_for_tags_strings_and_local_components_and_rolls_back) {
    varve_world *world = f->world;
    const varve_component types[] = {f->enemy, VARVE_NAME, f->buffer};
    const varve_entity entity = varve_spawn(
        world,
        (varve_value[]){{f->enemy, NULL}, {VARVE_NAME, &(varve_string){"orc", 0}}, {f->buffer, &(Buffer){7}}},
        3);
    for (size_t i = 0; i < LENGTH(types); i++) {
        CHECK_OK(world, varve_detach(world, entity, types[i]));
        CHECK(!varve_has(world, entity, types[i]));
    }
    varve_snapshot *detached = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_discard_detached(world, entity, VARVE_NAME));
    CHECK_OK(world, varve_snapshot_restore(world, detached, 0));
    for (size_t i = 0; i < LENGTH(types); i++) {
        CHECK_OK(world, varve_attach(world, entity, types[i]));
    }
    CHECK_EQ(varve_find(world, "orc"), entity);
    CHECK_EQ(number_in(varve_get(world, entity, f->buffer)), 7);
    varve_snapshot_destroy(detached);
}

SCENE_TEST(detach, unregistering_a_type_ends_its_detached_values_though_no_scene_is_open) {
    CHECK_OK(world, varve_detach(world, theatre_cast(t, "e", "A", 0), t->a));
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    varve_world *other = fixture_twin(f);
    CHECK_OK(other, varve_snapshot_restore(other, snapshot, 0));
    CHECK_OK(other, varve_unregister(other, t->a));
    CHECK_EQ(varve_lookup(other, "varve.Detached.A").id, 0);
    varve_world_destroy(other);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(detach, refuses_a_detached_type_of_another_layout) {
    varve_world *world = f->world;
    const varve_component twin =
        varve_register(world, &(varve_component_desc){.name = "varve.Detached.Position", .size = 1});
    const varve_entity holder = varve_spawn(world, &(varve_value){f->position, NULL}, 1);
    const varve_entity keeper = varve_spawn(world, &(varve_value){twin, NULL}, 1);
    CHECK_FAILS(world, varve_detach(world, holder, f->position), VARVE_ERR_MISMATCH,
                "varve.Detached.Position");
    CHECK_FAILS(world, varve_attach(world, keeper, f->position), VARVE_ERR_MISMATCH,
                "varve.Detached.Position");
    CHECK(varve_has(world, holder, f->position) && varve_has(world, keeper, twin));
}
