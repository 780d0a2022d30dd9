/* Registering, finding and unregistering component types, and the limits on them. */
#include "tests/support/sample.h"

#include <stdio.h>
#include <string.h>

static varve_component register_numbered(varve_world *world, int number, size_t size) {
    char name[16];
    snprintf(name, sizeof name, "Type%d", number);
    const varve_component component =
        varve_register(world, &(varve_component_desc){.name = name, .size = size});
    CHECK(component.id != 0);
    return component;
}

WORLD_TEST(component_types, the_macros_register_name_layout_flags_and_fields) {
    const varve_component_desc *position = varve_describe(f->world, f->position);
    CHECK_TEXT(position->name, "Position");
    CHECK_EQ(position->size, sizeof(Position));
    CHECK_EQ(position->align, _Alignof(Position));
    CHECK_EQ(position->field_count, 2);
    CHECK_TEXT(position->fields[1].name, "y");
    CHECK_EQ(position->fields[1].offset, offsetof(Position, y));
    CHECK_EQ(varve_describe(f->world, f->score)->flags, VARVE_TRACK_ROWS);
    CHECK_EQ(varve_describe(f->world, f->enemy)->size, 0);
    CHECK_EQ(varve_describe(f->world, VARVE_COMPONENT(f->world, double))->field_count, 0);
}

WORLD_TEST(component_types, are_found_by_name_and_listed_in_order_of_registration) {
    CHECK_EQ(varve_lookup(f->world, "Velocity").id, f->velocity.id);
    CHECK_EQ(varve_lookup(f->world, "velocity").id, 0);
    CHECK_EQ(varve_lookup(f->world, "").id, 0);
    CHECK_EQ(varve_lookup(f->world, NULL).id, 0);
    const varve_component all[] = {VARVE_PREFAB, VARVE_DISABLED, VARVE_NAME, f->position, f->velocity,
                                   f->health,    f->score,       f->target,  f->buffer,   f->owned,
                                   f->enemy,     f->frozen,      {0}};
    varve_component component = {0};
    for (size_t i = 0; i < LENGTH(all); i++) {
        component = varve_next_component(f->world, component);
        CHECK_EQ(component.id, all[i].id);
    }
    CHECK(!varve_describe(f->world, component));
    CHECK(!varve_describe(f->world, (varve_component){UINT32_MAX}));
}

WORLD_TEST(component_types, registering_copies_all_that_the_desc_points_to) {
    char name[] = "Ammo", field_name[] = "rounds";
    int32_t initial = 12;
    varve_field field = {.name = field_name, .kind = VARVE_I32, .size = 4};
    const varve_component ammo = varve_register(
        f->world, &(varve_component_desc){
                      .name = name, .size = 4, .fields = &field, .field_count = 1, .initial = &initial});
    name[0] = field_name[0] = '?';
    field.kind = VARVE_F32;
    initial = 0;
    const varve_component_desc *kept = varve_describe(f->world, ammo);
    for (int i = 0; i < 100; i++) {
        register_numbered(f->world, i, 4); /* the world's copy does not move */
    }
    CHECK_TEXT(kept->name, "Ammo");
    CHECK_TEXT(kept->fields[0].name, "rounds");
    CHECK_EQ(kept->fields[0].kind, VARVE_I32);
    CHECK_EQ(number_of(f->world, varve_spawn(f->world, &(varve_value){ammo, NULL}, 1), ammo), 12);
}

WORLD_TEST(component_types, the_same_name_and_layout_gives_the_same_id_and_keeps_the_first_initial_value) {
    varve_component_desc again = *varve_describe(f->world, f->health);
    again.initial = &(Health){5};
    CHECK_EQ(varve_register(f->world, &again).id, f->health.id);
    CHECK_EQ(*(int32_t *)varve_ensure(f->world, varve_create(f->world), f->health), FULL_HEALTH);
}

WORLD_TEST(component_types, the_same_name_with_another_layout_or_flags_is_refused) {
    const varve_component_desc original = *varve_describe(f->world, f->health);
    varve_component_desc changed[] = {original, original, original, original};
    changed[0].size = 8;
    changed[0].initial = NULL;
    changed[1].flags = VARVE_TRACK_ROWS;
    changed[2].fields = &(varve_field)VARVE_FIELD(Health, points, VARVE_F32);
    changed[3].field_count = 0;
    for (size_t i = 0; i < LENGTH(changed); i++) {
        CHECK_REFUSED(f->world, varve_register(f->world, &changed[i]).id, VARVE_ERR_MISMATCH, "Health");
    }
    CHECK_EQ(varve_describe(f->world, f->health)->size, sizeof(Health));
}

WORLD_TEST(component_types, a_desc_that_makes_no_sense_is_refused_with_its_cause) {
    const struct {
        varve_component_desc desc;
        varve_status status;
        const char *cause;
    } cases[] = {
        {{.size = 4}, VARVE_ERR_ARGUMENT, "name"},
        {{.name = "", .size = 4}, VARVE_ERR_ARGUMENT, "name"},
        {{.name = "Bad", .size = 12, .align = 3}, VARVE_ERR_ARGUMENT, "power of two"},
        {{.name = "Bad", .size = 12, .align = 8}, VARVE_ERR_ARGUMENT, "multiple"},
        {{.name = "Bad", .size = 8192, .align = 8192}, VARVE_ERR_LIMIT, "align"},
        {{.name = "Bad", .size = VARVE_MAX_COMPONENT_SIZE + 1}, VARVE_ERR_LIMIT, "268435457"},
        {{.name = "Bad", .size = SIZE_MAX}, VARVE_ERR_LIMIT, "Bad"},
        {{.name = "Bad", .size = 4, .flags = VARVE_WRITE}, VARVE_ERR_ARGUMENT, "flag"},
        {{.name = "Bad", .size = 4, .flags = VARVE_LOCAL | VARVE_TRACK_ROWS}, VARVE_ERR_ARGUMENT, "local"},
        {{.name = "Bad", .size = 4, .field_count = 1}, VARVE_ERR_ARGUMENT, "field"},
    };
    const size_t bytes = f->memory.live_bytes;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        CHECK_REFUSED(f->world, varve_register(f->world, &cases[i].desc).id, cases[i].status, cases[i].cause);
    }
    CHECK_REFUSED(f->world, varve_register(f->world, NULL).id, VARVE_ERR_ARGUMENT, "name");
    CHECK_EQ(varve_lookup(f->world, "Bad").id, 0);
    CHECK_EQ(f->memory.live_bytes, bytes);
}

WORLD_TEST(component_types, the_default_alignment_is_the_largest_power_of_two_in_the_size_up_to_16) {
    const size_t sizes[] = {1, 6, 12, 24, 64}, aligns[] = {1, 2, 4, 8, 16};
    for (int i = 0; i < (int)LENGTH(sizes); i++) {
        CHECK_EQ(varve_describe(f->world, register_numbered(f->world, i, sizes[i]))->align, aligns[i]);
    }
}

WORLD_TEST(component_types, values_are_aligned_wherever_they_are_kept) {
    const size_t aligns[] = {32, 128, VARVE_MAX_ALIGN};
    for (size_t a = 0; a < LENGTH(aligns) * 2; a++) {
        const size_t align = aligns[a / 2];
        const char name[] = {(char)('A' + a), 0};
        const varve_component wide = varve_register(
            f->world, &(varve_component_desc){
                          .name = name, .size = align, .align = align, .flags = a % 2 * VARVE_LOCAL});
        varve_entity entities[40];
        spawn_numbered(f->world, f->health, LENGTH(entities), entities);
        for (size_t i = 0; i < LENGTH(entities); i++) {
            const void *value = varve_ensure(f->world, entities[i], wide);
            CHECK(value && (uintptr_t)value % align == 0);
        }
        CHECK_OK(f->world, varve_resource_set(f->world, wide, NULL));
        CHECK_EQ((uintptr_t)varve_resource(f->world, wide) % align, 0);
        varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
        CHECK_EQ((uintptr_t)varve_snapshot_get(snapshot, entities[17], name) % align, 0);
        CHECK_EQ((uintptr_t)varve_snapshot_resource(snapshot, name) % align, 0);
        varve_snapshot_destroy(snapshot);
    }
}

WORLD_TEST(component_types, values_of_every_small_size_survive_moves) {
    for (int size = 1; size <= 70; size++) {
        const varve_component type = register_numbered(f->world, size, (size_t)size);
        unsigned char bytes[10 * 70];
        for (size_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = (unsigned char)(i * 7 + size);
        }
        varve_entity entities[10];
        CHECK_OK(f->world, varve_spawn_many(f->world, &(varve_column){type, bytes, 70}, 1, 10, entities));
        for (size_t i = 0; i < LENGTH(entities); i += 2) {
            CHECK_OK(f->world, varve_add(f->world, entities[i], f->health, NULL));
        }
        for (size_t i = 0; i < LENGTH(entities); i++) {
            CHECK(memcmp(varve_get(f->world, entities[i], type), bytes + i * 70, (size_t)size) == 0);
        }
    }
}

static void check_large_rows(fixture *f, size_t size) {
    const varve_component large = register_numbered(f->world, 0, size);
    varve_entity entities[3];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    for (int i = 0; i < 3; i++) {
        memset(varve_ensure(f->world, entities[i], large), i + 1, size);
    }
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_destroy(f->world, entities[0]));
    CHECK_OK(f->world, varve_add(f->world, entities[1], f->enemy, NULL));
    CHECK_EQ(((const char *)varve_get(f->world, entities[2], large))[size - 1], 3);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    for (int i = 0; i < 3; i++) {
        const char *value = varve_get(f->world, entities[i], large);
        CHECK(value[0] == i + 1 && value[size - 1] == i + 1);
        CHECK_EQ(varve_owner_of(f->world, value + size - 1), entities[i]);
        CHECK_EQ(number_of(f->world, entities[i], f->health), i);
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(component_types, a_row_larger_than_a_chunk_works) {
    check_large_rows(f, 100000);
}

Test(component_types, a_component_of_16_mib_works) {
    fixture f;
    fixture_open(&f, 0);
    check_large_rows(&f, 16 << 20);
    fixture_close(&f);
}

WORLD_TEST(component_types, five_thousand_types_and_five_hundred_on_one_entity_work) {
    static varve_component types[5000];
    for (int i = 0; i < (int)LENGTH(types); i++) {
        types[i] = register_numbered(f->world, i, 4);
    }
    const varve_entity entity = varve_create(f->world);
    for (int32_t i = 0; i < (int32_t)LENGTH(types); i += 10) {
        CHECK_OK(f->world, varve_add(f->world, entity, types[i], &i));
    }
    CHECK_EQ(varve_components_of(f->world, entity, NULL, 0), 500);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_remove(f->world, entity, types[2500]));
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    for (int32_t i = 0; i < (int32_t)LENGTH(types); i++) {
        CHECK(i % 10 ? !varve_has(f->world, entity, types[i]) : number_of(f->world, entity, types[i]) == i);
    }
    CHECK_EQ(varve_query_count(QUERY(f->world, {types[0], VARVE_READ}, {types[4990], VARVE_READ})), 1);
    varve_snapshot_destroy(snapshot);
}

Test(component_types, there_can_be_65000_types_and_the_stated_number_on_one_entity) {
    static varve_value values[VARVE_MAX_COMPONENTS_PER_ENTITY + 1];
    varve_world *world = varve_world_create(NULL);
    for (int i = 0; i < 65000; i++) {
        values[i % LENGTH(values)].component = register_numbered(world, i, 4);
    }
    CHECK_REFUSED(world, varve_spawn(world, values, LENGTH(values)), VARVE_ERR_LIMIT, "4096");
    const varve_entity entity = varve_spawn(world, values + 1, LENGTH(values) - 1);
    CHECK_FAILS(world, varve_add(world, entity, values[0].component, NULL), VARVE_ERR_LIMIT, "4096");
    CHECK_EQ(varve_components_of(world, entity, NULL, 0), VARVE_MAX_COMPONENTS_PER_ENTITY);
    CHECK_EQ(varve_entity_count(world), 1);
    CHECK_VALID(world);
    varve_world_destroy(world);
}

WORLD_TEST(component_types, an_entity_larger_than_the_limit_is_refused) {
    varve_value values[65] = {0};
    for (int i = 0; i < (int)LENGTH(values); i++) {
        values[i].component = register_numbered(f->world, i, VARVE_MAX_ENTITY_SIZE / 64);
    }
    CHECK_REFUSED(f->world, varve_spawn(f->world, values, LENGTH(values)), VARVE_ERR_LIMIT, "bytes");
    CHECK_EQ(varve_entity_count(f->world), 0);
}

WORLD_TEST(component_types, unregistering_destroys_its_values_and_keeps_the_entities) {
    varve_entity entities[200];
    populate(f, LENGTH(entities), entities);
    CHECK_OK(f->world, varve_unregister(f->world, f->owned));
    CHECK_EQ(f->tokens.live, 0);
    CHECK_EQ(varve_lookup(f->world, "Owned").id, 0);
    CHECK(!varve_describe(f->world, f->owned) && !varve_resource(f->world, f->owned));
    CHECK_EQ(varve_next_component(f->world, f->buffer).id, f->enemy.id);
    for (size_t i = 0; i < LENGTH(entities); i++) {
        CHECK(!varve_has(f->world, entities[i], f->owned));
        CHECK_EQ(number_of(f->world, entities[i], f->health), i);
    }
    CHECK_FAILS(f->world, varve_add(f->world, entities[1], f->owned, NULL), VARVE_ERR_ARGUMENT, "component");
    CHECK_FAILS(f->world, varve_unregister(f->world, f->owned), VARVE_ERR_ARGUMENT, "component");
}

static void count_notice(const varve_notice *notice, void *count) {
    (void)notice;
    ++*(int *)count;
}

WORLD_TEST(component_types, an_unregistered_name_can_return_with_a_new_id_and_layout) {
    int notices = 0;
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    const varve_query *old = QUERY(f->world, {f->health, VARVE_READ});
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD,
                                                   .component = f->health,
                                                   .callback = count_notice,
                                                   .user = &notices});
    CHECK_OK(f->world, varve_unregister(f->world, f->health));

    const varve_component wider =
        varve_register(f->world, &(varve_component_desc){.name = "Health", .size = 8});
    CHECK(wider.id > f->frozen.id);
    CHECK_OK(f->world, varve_add(f->world, entity, wider, &(int64_t){INT64_MAX}));
    CHECK_EQ(*(const int64_t *)varve_get(f->world, entity, wider), INT64_MAX);
    CHECK_EQ(varve_query_count(QUERY(f->world, {wider, VARVE_READ})), 1);
    CHECK_EQ(collect(varve_query_iter(old), NULL, 0), 0);
    CHECK_EQ(notices, 0);
}

WORLD_TEST(component_types, unregistering_waits_for_snapshots_and_buffers_that_need_its_hooks) {
    const varve_entity entity = spawn_owned(f, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_FAILS(f->world, varve_unregister(f->world, f->owned), VARVE_ERR_BUSY, "Owned");
    varve_snapshot_destroy(snapshot);

    varve_commands *commands = varve_commands_create(f->world);
    CHECK_OK(f->world, varve_defer_set(commands, entity, f->owned, &(Owned){.value = 2}));
    CHECK_FAILS(f->world, varve_unregister(f->world, f->owned), VARVE_ERR_BUSY, "Owned");
    CHECK_EQ(owned_value(f, entity), 1);
    CHECK_OK(f->world, varve_commands_clear(commands));

    CHECK_OK(f->world, varve_unregister(f->world, f->owned));
    CHECK_EQ(f->tokens.live, 0);
}

WORLD_TEST(component_types, a_plain_type_can_be_unregistered_under_a_snapshot_and_a_buffer) {
    const varve_entity entity = spawn_number(f->world, f->health, 7);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_commands *commands = varve_commands_create(f->world);
    CHECK_OK(f->world, varve_defer_set(commands, entity, f->health, NULL));
    CHECK_OK(f->world, varve_defer_add(commands, entity, f->enemy, NULL));
    const varve_component_desc health = {.name = "Health",
                                         .size = sizeof(Health),
                                         .fields = &(varve_field)VARVE_FIELD(Health, points, VARVE_I32),
                                         .field_count = 1};
    CHECK_OK(f->world, varve_unregister(f->world, f->health));
    CHECK_OK(f->world, varve_commands_apply(commands));
    CHECK_EQ(varve_commands_measure(commands).skipped, 1);
    CHECK_FAILS(f->world, varve_snapshot_restore(f->world, snapshot, 0), VARVE_ERR_MISMATCH, "Health");

    const varve_component again = varve_register(f->world, &health);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    CHECK_EQ(number_of(f->world, entity, again), 7);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(component_types, the_built_in_tags_cannot_be_unregistered) {
    CHECK_FAILS(f->world, varve_unregister(f->world, VARVE_PREFAB), VARVE_ERR_ARGUMENT, "Prefab");
    CHECK_FAILS(f->world, varve_unregister(f->world, VARVE_DISABLED), VARVE_ERR_ARGUMENT, "Disabled");
}
