#include "core/world/world.h"
#include "tests/support/fixture.h"
#include "tests/support/journal.h"

typedef struct Light {
    int32_t lumens;
} Light;

typedef struct Spot {
    int32_t angle;
} Spot;

typedef struct Sphere {
    int32_t radius;
} Sphere;

/* A light is a spot or a sphere, and a spot may be a torch, which is a tag. */
static varve_component light, spot, sphere, torch;

static void register_lights(varve_world *world) {
    light = varve_register(
        world, &(varve_component_desc){.name = "Light",
                                       .size = sizeof(Light),
                                       .fields = &(varve_field)VARVE_FIELD(Light, lumens, VARVE_I32),
                                       .field_count = 1,
                                       .initial = &(Light){800}});
    spot = VARVE_MEMBER(world, "Light", Spot, VARVE_FIELD(Spot, angle, VARVE_I32));
    sphere = VARVE_MEMBER(world, "Light", Sphere, VARVE_FIELD(Sphere, radius, VARVE_I32));
    torch = varve_register(world, &(varve_component_desc){.name = "Torch", .base = "Spot"});
    CHECK(light.id && spot.id && sphere.id && torch.id);
}

static varve_entity make(varve_world *world, varve_component member) {
    const varve_entity entity = varve_spawn(world, &(varve_value){member, NULL}, 1);
    CHECK(entity != 0);
    return entity;
}

static int32_t lumens(const varve_world *world, varve_entity entity) {
    const Light *value = varve_get(world, entity, light);
    return value ? value->lumens : -1;
}

static varve_query *all_with(varve_world *world, varve_component component) {
    return varve_query_get(world, &(varve_query_desc){.terms = {{component, VARVE_READ}}});
}

static varve_component register_tag(varve_world *world, const char *name, const char *base, uint32_t flags) {
    return varve_register(world, &(varve_component_desc){.name = name, .base = base, .flags = flags});
}

WORLD_TEST(group, a_member_is_found_by_each_of_its_bases) {
    varve_world *world = f->world;
    register_lights(world);
    const varve_entity a = make(world, torch), b = make(world, sphere), plain = make(world, f->buffer);
    CHECK(varve_has(world, a, spot) && !varve_has(world, b, spot));
    CHECK(lumens(world, a) == 800 && lumens(world, b) == 800);
    CHECK(varve_query_count(all_with(world, light)) == 2 && varve_query_count(all_with(world, spot)) == 1);
    CHECK_EQ(varve_member_of(world, a, light).id, torch.id);
    CHECK_EQ(varve_member_of(world, a, spot).id, torch.id);
    CHECK_EQ(varve_member_of(world, b, light).id, sphere.id);
    CHECK_EQ(varve_member_of(world, b, spot).id, 0);
    CHECK_EQ(varve_member_of(world, plain, f->buffer).id, f->buffer.id);
    CHECK_EQ(varve_member_of(world, 0, light).id | varve_member_of(NULL, a, light).id, 0);
    CHECK(varve_base_of(world, torch).id == spot.id && varve_base_of(world, light).id == 0);
    CHECK(varve_is_a(world, torch, light) && varve_is_a(world, spot, spot));
    CHECK(!varve_is_a(world, light, torch) && !varve_is_a(world, torch, sphere));
    CHECK(!varve_is_a(world, ANY_COMPONENT, ANY_COMPONENT) && !varve_is_a(world, ANY_COMPONENT, light));
}

WORLD_TEST(group, bases_arrive_before_their_member_and_leave_after_it) {
    varve_world *world = f->world;
    register_lights(world);
    journal notices = {0};
    const varve_entity lamp = varve_create(world);
    journal_observe(&notices, world, ALL_EVENTS, ANY_COMPONENT);
    const varve_component path[] = {light, spot, torch};
    for (size_t i = 0; i < LENGTH(path); i++) {
        CHECK_OK(world, varve_add(world, lamp, torch, NULL));
        CHECK_TEXT(journal_take(&notices), "add 1 Light=800; add 1 Spot=0; add 1 Torch");
        CHECK_OK(world, varve_remove(world, lamp, sphere));
        CHECK_TEXT(journal_take(&notices), "");
        CHECK_OK(world, varve_remove(world, lamp, path[i]));
        CHECK_TEXT(journal_take(&notices), "remove 1 Torch; remove 1 Spot=0; remove 1 Light=800");
        CHECK_EQ(varve_components_of(world, lamp, NULL, 0), 0);
    }
}

WORLD_TEST(group, a_second_member_is_refused_and_nothing_changes) {
    varve_world *world = f->world;
    register_lights(world);
    const varve_entity lamp = make(world, torch);
    const varve_entity dark = varve_spawn(world, &(varve_value){f->enemy, NULL}, 1);
    CHECK_OK(world, varve_add(world, lamp, f->enemy, NULL));
    journal notices = {0};
    journal_observe(&notices, world, ALL_EVENTS, ANY_COMPONENT);
    const uint64_t before = varve_checksum(world, 0);
    const char *text = "both 'Sphere' and 'Spot': it holds one member of group 'Light'";
    const varve_value both[] = {{sphere, NULL}, {torch, NULL}};
    CHECK_FAILS(world, varve_add(world, lamp, sphere, NULL), VARVE_ERR_EXISTS, text);
    CHECK_FAILS(world, varve_set(world, lamp, sphere, &(Sphere){1}), VARVE_ERR_EXISTS, text);
    CHECK_REFUSED(world, varve_ensure(world, lamp, sphere), VARVE_ERR_EXISTS, text);
    CHECK_FAILS(world, varve_reshape(world, dark, both, 2, NULL, 0), VARVE_ERR_EXISTS, text);
    CHECK_REFUSED(world, varve_spawn(world, both, 2), VARVE_ERR_EXISTS, text);
    CHECK_FAILS(world,
                varve_spawn_many(world, (varve_column[]){{spot, NULL, 0}, {sphere, NULL, 0}}, 2, 9, NULL),
                VARVE_ERR_EXISTS, text);
    CHECK_FAILS(world, varve_add_all(world, all_with(world, f->enemy), sphere, NULL), VARVE_ERR_EXISTS, text);
    CHECK_FAILS(world, varve_reshape(world, lamp, both, 1, &light, 1), VARVE_ERR_ARGUMENT,
                "cannot remove component 'Light' while setting a member");
    CHECK_EQ(varve_checksum(world, 0), before);
    CHECK_TEXT(journal_take(&notices), "");
}

WORLD_TEST(group, reshape_exchanges_members_and_keeps_the_base) {
    varve_world *world = f->world;
    register_lights(world);
    const varve_entity lamp = varve_spawn(world, (varve_value[]){{torch, NULL}, {light, &(Light){5}}}, 2);
    journal notices = {0};
    journal_observe(&notices, world, ALL_EVENTS, ANY_COMPONENT);
    CHECK_OK(world, varve_reshape(world, lamp, &(varve_value){sphere, &(Sphere){3}}, 1, &torch, 1));
    CHECK_TEXT(journal_take(&notices), "remove 1 Torch; remove 1 Spot=0; add 1 Sphere=3");
    CHECK_EQ(lumens(world, lamp), 5);

    CHECK_OK(world,
             varve_reshape(world, lamp, &(varve_value){light, varve_get(world, lamp, light)}, 1, &sphere, 1));
    CHECK_TEXT(journal_take(&notices), "remove 1 Sphere=3; set 1 Light=5");
    CHECK_EQ(varve_member_of(world, lamp, light).id, light.id);
    CHECK_OK(world, varve_add(world, lamp, spot, NULL));
    CHECK_TEXT(journal_take(&notices), "add 1 Spot=0");
    CHECK_EQ(lumens(world, lamp), 5);
}

WORLD_TEST(group, take_hands_over_the_value_named_and_destroys_the_rest) {
    varve_world *world = f->world;
    varve_component_desc desc = owned_desc(&f->tokens, "Heirloom");
    desc.base = "Owned";
    const varve_component heirloom = varve_register(world, &desc);
    const varve_component taken[] = {f->owned, heirloom};
    for (int32_t i = 0; i < 2; i++) {
        const varve_entity entity = varve_spawn(
            world, (varve_value[]){{f->owned, &(Owned){.value = 10}}, {heirloom, &(Owned){.value = 11}}}, 2);
        Owned out;
        CHECK_OK(world, varve_take(world, entity, taken[i], &out));
        CHECK(out.value == 10 + i && f->tokens.live == 1);
        CHECK_EQ(varve_components_of(world, entity, NULL, 0), 0);
        CHECK_OK(world, varve_destroy_values(world, taken[i], &out, 1));
    }
}

WORLD_TEST(group, a_type_with_cached_short_paths_can_become_a_base) {
    varve_world *world = f->world;
    const varve_entity entity = varve_create(world);
    CHECK_OK(world, varve_add(world, entity, f->health, NULL));
    CHECK_OK(world, varve_remove(world, entity, f->health));
    const varve_component regrowing = register_tag(world, "Regrowing", "Health", 0);
    for (int i = 0; i < 3; i++) {
        CHECK_OK(world, varve_add(world, entity, f->health, NULL));
        CHECK_OK(world, varve_add(world, entity, regrowing, NULL));
        CHECK_OK(world, varve_remove(world, entity, i % 2 ? regrowing : f->health));
        CHECK_EQ(varve_components_of(world, entity, NULL, 0), 0);
    }
}

WORLD_TEST(group, a_command_for_a_second_member_is_skipped_and_its_value_destroyed) {
    varve_world *world = f->world;
    register_lights(world);
    varve_component_desc desc = owned_desc(&f->tokens, "Screen");
    desc.base = "Light";
    const varve_component screen = varve_register(world, &desc);
    varve_commands *commands = varve_commands_create(world);
    const varve_entity lamp = varve_defer_spawn(commands, &(varve_value){spot, NULL}, 1);
    CHECK_OK(world, varve_defer_add(commands, lamp, screen, &(Owned){.value = 1}));
    CHECK_OK(world, varve_defer_set(commands, lamp, sphere, NULL));
    CHECK_OK(world, varve_defer_add(commands, lamp, torch, NULL));
    CHECK_REFUSED(world, varve_defer_spawn(commands, (varve_value[]){{torch, NULL}, {screen, NULL}}, 2),
                  VARVE_ERR_EXISTS, "both 'Torch' and 'Screen'");
    CHECK_OK(world, varve_commands_apply(commands));
    CHECK(varve_commands_measure(commands).applied == 2 && varve_commands_measure(commands).skipped == 2);
    CHECK_EQ(varve_member_of(world, varve_commands_resolve(commands, lamp), light).id, torch.id);
    CHECK_EQ(f->tokens.live, 0);
}

WORLD_TEST(group, bulk_calls_keep_the_order_of_tables_that_end_up_as_one) {
    varve_world *world = f->world;
    register_lights(world);
    const varve_component kinds[] = {light, spot, sphere, torch};
    varve_entity before[400], after[400];
    for (size_t i = 0; i < LENGTH(before); i++) {
        varve_spawn(world, (varve_value[]){{kinds[i % 4], NULL}, {f->score, &(Score){(int32_t)i}}}, 2);
    }
    CHECK_OK(world, varve_copy_all(world, f->score, before, NULL, LENGTH(before)));
    CHECK_OK(world, varve_remove_all(world, all_with(world, f->score), light));
    CHECK_OK(world, varve_copy_all(world, f->score, after, NULL, LENGTH(after)));
    for (size_t i = 0; i < LENGTH(before); i++) {
        CHECK(after[i] == before[i] && varve_components_of(world, after[i], NULL, 0) == 1);
        CHECK_EQ(((const Score *)varve_get(world, after[i], f->score))->points, varve_slot(after[i]) - 1);
    }
}

WORLD_TEST(group, members_are_unregistered_before_their_base) {
    varve_world *world = f->world;
    register_lights(world);
    const varve_entity a = make(world, torch), b = make(world, spot), c = make(world, sphere);
    CHECK_FAILS(world, varve_unregister(world, spot), VARVE_ERR_BUSY,
                "'Spot' while it is the base of 'Torch'");
    CHECK_OK(world, varve_unregister(world, torch));
    CHECK(lumens(world, a) == -1 && lumens(world, b) == 800);
    CHECK_OK(world, varve_unregister(world, spot));
    CHECK(lumens(world, b) == -1 && lumens(world, c) == 800);
    CHECK_OK(world, varve_unregister(world, sphere));
    CHECK_OK(world, varve_unregister(world, light));
}

WORLD_TEST(group, an_unfit_base_is_refused) {
    varve_world *world = f->world;
    register_lights(world);
    CHECK(register_tag(world, "Cache", NULL, VARVE_UNSAVED).id &&
          register_tag(world, "Hot", "Cache", VARVE_UNSAVED).id);
    CHECK_REFUSED(world, register_tag(world, "A", "Lihgt", 0).id, VARVE_ERR_MISSING, "base 'Lihgt'");
    CHECK_REFUSED(world, register_tag(world, "A", "A", 0).id, VARVE_ERR_MISSING, "base 'A'");
    CHECK_REFUSED(world, register_tag(world, "A", "Buffer", 0).id, VARVE_ERR_ARGUMENT, "local");
    CHECK_REFUSED(world, register_tag(world, "A", "Light", VARVE_LOCAL).id, VARVE_ERR_ARGUMENT, "local");
    CHECK_REFUSED(world, register_tag(world, "A", "Cache", 0).id, VARVE_ERR_ARGUMENT, "unsaved");
    CHECK_REFUSED(world, register_tag(world, "A", "varve.Prefab", 0).id, VARVE_ERR_ARGUMENT,
                  "'varve.Prefab'");
    CHECK_REFUSED(world, register_tag(world, "Torch", "Light", 0).id, VARVE_ERR_MISMATCH,
                  "base 'Spot', not 'Light'");
    CHECK_EQ(register_tag(world, "Torch", "Spot", 0).id, torch.id);
}

WORLD_TEST(group, groups_hold_in_instances_twins_swaps_and_restores) {
    varve_world *world = f->world;
    register_lights(world);
    const varve_entity prefab = varve_spawn(world, (varve_value[]){{light, &(Light){5}}, {torch, NULL}}, 2);
    CHECK_OK(world, varve_set_prefab(world, prefab, true));
    const varve_entity lamp = varve_instantiate(world, prefab, 0);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    varve_world *twin = fixture_twin(f);
    CHECK_OK(world, varve_world_swap(world, twin));
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    for (int i = 0; i < 2; i++) {
        varve_world *each = i ? twin : world;
        CHECK(lumens(each, lamp) == 5 && varve_member_of(each, lamp, light).id == torch.id);
        CHECK_FAILS(each, varve_add(each, lamp, sphere, NULL), VARVE_ERR_EXISTS, "group 'Light'");
    }

    CHECK_OK(twin, varve_unregister(twin, torch));
    CHECK(register_tag(twin, "Torch", "Sphere", 0).id);
    CHECK_FAILS(twin, varve_snapshot_restore(twin, snapshot, 0), VARVE_ERR_MISMATCH,
                "base 'Sphere', not 'Spot'");
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(twin);
}

WORLD_TEST(group, a_group_can_be_deep) {
    varve_component types[300] = {f->enemy};
    for (size_t i = 1; i < LENGTH(types); i++) {
        const char name[] = {'T', (char)('a' + i / 26), (char)('a' + i % 26), 0};
        types[i] = register_tag(f->world, name, varve_describe(f->world, types[i - 1])->name, 0);
    }
    const varve_entity entity = make(f->world, types[299]);
    CHECK_EQ(varve_components_of(f->world, entity, NULL, 0), 300);
    CHECK_EQ(varve_member_of(f->world, entity, f->enemy).id, types[299].id);
    CHECK_OK(f->world, varve_remove(f->world, entity, types[150]));
    CHECK_EQ(varve_components_of(f->world, entity, NULL, 0), 0);
}

WORLD_TEST(group, no_illegal_table_is_made_and_the_validator_would_notice_one) {
    varve_world *world = f->world;
    register_lights(world);
    varve_table *table;
    CHECK_FAILS(world, varve_world_table(world, (varve_component[]){light, torch}, 2, &table),
                VARVE_ERR_MISMATCH, "'Torch' without its base 'Spot'");
    CHECK_FAILS(world, varve_world_table(world, (varve_component[]){light, spot, sphere}, 3, &table),
                VARVE_ERR_EXISTS, "group 'Light'");
    make(world, torch);
    varve_type *type = varve_type_of(&world->storage, torch);
    type->base = varve_type_of(&world->storage, light);
    CHECK_FAILS(world, varve_world_validate(world), VARVE_ERR_MISMATCH,
                "corrupt: an entity cannot have both");
    type->base = varve_type_of(&world->storage, spot);
}
