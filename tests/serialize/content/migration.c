/* Older files in newer programs, and newer files in older ones. */
#include "core/frame/clock.h"
#include "core/frame/events.h"
#include "tests/serialize/content/saving.h"

typedef struct Old {
    int16_t hp;
    float mana;
    uint8_t luck;
    varve_entity owner;
} Old;

static varve_world *old_world(fixture *f, const char *name, Old value) {
    const varve_field fields[] = {VARVE_FIELD(Old, hp, VARVE_I16), VARVE_FIELD(Old, mana, VARVE_F32),
                                  VARVE_FIELD(Old, luck, VARVE_U8), VARVE_FIELD(Old, owner, VARVE_ENTITY)};
    varve_world *world = bare_world(f);
    const varve_component old = varve_register(
        world, &(varve_component_desc){
                   .name = name, .size = sizeof(Old), .fields = fields, .field_count = LENGTH(fields)});
    value.owner = varve_create(world);
    CHECK(varve_spawn(world, (varve_value[]){{old, &value}}, 1));
    return world;
}

typedef struct New {
    varve_entity owner;
    double mana;
    int64_t points;
    int32_t armour;
} New;

static varve_component register_new(varve_world *world, uint32_t version,
                                    bool (*migrate)(varve_migration *, void *)) {
    varve_field fields[] = {VARVE_FIELD(New, points, VARVE_I64), VARVE_FIELD(New, owner, VARVE_ENTITY),
                            VARVE_FIELD(New, mana, VARVE_F64), VARVE_FIELD(New, armour, VARVE_I32)};
    fields[0].was = "hp";
    return varve_register(world, &(varve_component_desc){.name = "Vitals",
                                                         .was = "Stats",
                                                         .size = sizeof(New),
                                                         .fields = fields,
                                                         .field_count = LENGTH(fields),
                                                         .initial = &(New){.armour = 12},
                                                         .version = version,
                                                         .migrate = migrate});
}

WORLD_TEST(migration, fields_are_added_dropped_reordered_renamed_and_widened) {
    varve_world *old = old_world(f, "Stats", (Old){-300, 0.5F, 9, 0});
    const varve_component vitals = register_new(f->world, 0, NULL);
    CHECK(varve_create(f->world));
    varve_file_report report;
    CHECK_OK(f->world, carry_over(old, f->world, &report));
    const New *value = varve_get(f->world, report.roots[1], vitals);
    CHECK(value->points == -300 && value->mana == 0.5 && value->armour == 12 &&
          value->owner == report.roots[0]);
    CHECK_TEXT(
        take_notes(&report),
        "Vitals renamed 1; Vitals.armour field added 1; Vitals.luck field dropped 1; "
        "Vitals.points field renamed 1; Vitals.mana field converted 1; Vitals.points field converted 1");
    close_world(old);
}

static bool armour_from_luck(varve_migration *migration, void *user) {
    (void)user;
    New *value = migration->value;
    return varve_content_field(migration->old_type, migration->old_value, "luck", VARVE_I32, &value->armour,
                               sizeof value->armour) &&
           value->armour != 13;
}

WORLD_TEST(migration, the_callback_finishes_older_values_only_and_may_refuse) {
    varve_world *old = old_world(f, "Stats", (Old){.luck = 9}),
                *unlucky = old_world(f, "Stats", (Old){.luck = 13}), *behind = bare_world(f);
    const varve_component vitals = register_new(f->world, 2, armour_from_luck);
    CHECK_FAILS(f->world, carry_over(unlucky, f->world, NULL), VARVE_ERR_MISMATCH,
                "'Vitals' of entity 1: its migrate");
    CHECK_OK(f->world, carry_over(old, f->world, NULL));
    CHECK_OK(f->world, carry_over(f->world, f->world, NULL));
    CHECK_EQ(((const New *)varve_get(f->world, varve_entity_at(f->world, 4), vitals))->armour, 9);
    register_new(behind, 1, NULL);
    CHECK_FAILS(behind, carry_over(f->world, behind, NULL), VARVE_ERR_MISMATCH, "version 2, which is newer");
    close_world(old);
    close_world(unlucky);
    close_world(behind);
}

static bool accept_misfit(varve_migration *migration, void *accepts) {
    migration->fits |= *(bool *)accepts;
    return true;
}

/* Loads one value of a type whose one field has changed. Without `expected`, `problem` is in the message. */
static void change_field(varve_field from, const void *value, varve_field to, const void *expected,
                         const char *problem) {
    varve_world *old = varve_world_create(NULL), *new = varve_world_create(NULL);
    bool accepts = false;
    from.name = to.name = "f";
    const varve_component a = varve_register(
        old, &(varve_component_desc){.name = "C", .size = from.size, .fields = &from, .field_count = 1});
    const varve_component b = varve_register(new, &(varve_component_desc){.name = "C",
                                                                          .size = to.size,
                                                                          .fields = &to,
                                                                          .field_count = 1,
                                                                          .version = 1,
                                                                          .migrate = accept_misfit,
                                                                          .user = &accepts});
    CHECK(a.id && b.id && varve_spawn(old, (varve_value[]){{a, value}}, 1));
    if (expected) {
        CHECK_OK(new, carry_over(old, new, NULL));
        CHECK(memcmp(varve_get(new, varve_entity_at(new, 1), b), expected, to.size) == 0);
    } else {
        CHECK(carry_over(old, new, NULL) != VARVE_OK && varve_entity_count(new) == 0);
        CHECK_ERROR(varve_last_error(new), strstr(problem, "become") ? VARVE_ERR_MISMATCH : VARVE_ERR_LIMIT,
                    problem);
        accepts = true;
        CHECK_OK(new, carry_over(old, new, NULL));
    }
    close_world(old);
    close_world(new);
}

#define OF(field_kind, bytes, ...) ((varve_field){.kind = VARVE_##field_kind, .size = bytes, __VA_ARGS__})
#define ONE(field_kind, bytes) OF(field_kind, bytes, .count = 1)

Test(migration, a_value_that_does_not_fit_is_an_error_unless_the_callback_deals_with_it) {
    change_field(ONE(I32, 4), &(int32_t){255}, ONE(U8, 1), &(uint8_t){255}, NULL);
    change_field(ONE(I32, 4), &(int32_t){256}, ONE(U8, 1), NULL, "'C' of entity 0: f: 256 does not fit");
    change_field(ONE(I32, 4), &(int32_t){-1}, ONE(U32, 4), NULL, "-1 does not fit");
    change_field(ONE(F32, 4), &(float){0.5F}, ONE(I32, 4), NULL, "not whole");
    change_field(ONE(U64, 8), &(uint64_t){1}, ONE(ENTITY, 8), NULL, "cannot become");
    change_field(ONE(STRING, sizeof(varve_string)), &(varve_string){"abc", 0}, ONE(TEXT, 4), "abc", NULL);
    change_field(ONE(TEXT, 8), "abcd\0\0\0", ONE(TEXT, 4), NULL, "4 characters and a NUL");
    change_field(OF(U8, 3, .count = 3), "\1\2", OF(U16, 4, .count = 2), (uint16_t[]){1, 2}, NULL);
    change_field(OF(U8, 3, .count = 3), "\1\2\3", OF(U8, 2, .count = 2), NULL, "3 elements do not fit in 2");
    change_field(OF(LIST, sizeof(varve_list), .item_kind = VARVE_I16, .item_size = 2),
                 &(varve_list){(int16_t[]){1, -2}, 2, 0}, OF(U8, 3, .count = 3), NULL, "f[1]: -2");
}

Test(migration, enums_go_by_name) {
    const varve_field before =
        OF(ENUM, 1, .enumerators = (varve_enumerator[]){{"A", 0}, {"B", 1}, {"C", 2}}, .enumerator_count = 3);
    const varve_field after =
        OF(ENUM, 2, .enumerators = (varve_enumerator[]){{"B", -5}, {"A", 1}}, .enumerator_count = 2);
    change_field(before, &(uint8_t){1}, after, &(int16_t){-5}, NULL);
    change_field(before, &(uint8_t){2}, after, NULL, "C is no longer");
    change_field(before, &(uint8_t){3}, after, NULL, "3 has no name");
    change_field(before, &(uint8_t){3}, before, &(uint8_t){3}, NULL);
}

WORLD_TEST(migration, a_type_that_has_joined_a_group_brings_its_base_and_may_not_meet_a_rival) {
    varve_world *old = bare_world(f);
    const varve_component spot = VARVE_TAG(old, Spot), rect = VARVE_TAG(old, Rect);
    const varve_entity light = varve_spawn(old, (varve_value[]){{spot, NULL}}, 1);
    CHECK(varve_register(f->world, &(varve_component_desc){.name = "Spot", .base = "Health"}).id);
    CHECK(varve_register(f->world, &(varve_component_desc){.name = "Rect", .base = "Health"}).id);
    CHECK_OK(f->world, carry_over(old, f->world, NULL));
    CHECK_EQ(((const Health *)varve_get(f->world, light, f->health))->points, FULL_HEALTH);
    CHECK_OK(old, varve_add(old, light, rect, NULL));
    CHECK_FAILS(f->world, carry_over(old, f->world, NULL), VARVE_ERR_EXISTS, "Rect");
    close_world(old);
}

WORLD_TEST(unknown, components_are_reported_kept_through_snapshots_and_written_again) {
    build_village(f->world);
    varve_bytes first = save_bytes(f->world, 0);
    varve_world *world = bare_world(f);
    CHECK(varve_create(world));
    varve_file_report report;
    CHECK_OK(world, varve_load_memory(world, first.data, first.size,
                                      &(varve_load_desc){.flags = VARVE_LOAD_REPLACE, .report = &report}));
    CHECK_TEXT(take_notes(&report), "Asleep unknown 1; Numbers unknown 1; Place unknown 3; Sparkle unknown "
                                    "1; Villager unknown 2; Weather unknown 1");
    CHECK_EQ(varve_lookup(world, "Place").id, 0);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_world_clear(world));
    village late;
    CHECK(village_register(world, &late));
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    for (int adopted = 0; adopted < 2; adopted++) {
        varve_bytes second = save_bytes(world, 0);
        CHECK(same_bytes(&first, &second));
        CHECK_EQ(varve_count(world, late.place), adopted ? 3 : 0);
        CHECK_EQ(varve_resource(world, late.weather) != NULL, adopted);
        CHECK_OK(world, varve_adopt_unknown(world, NULL));
        varve_bytes_release(&second);
    }
    varve_snapshot_destroy(snapshot);
    varve_bytes_release(&first);
    close_world(world);
}

WORLD_TEST(unknown, two_layouts_of_one_name_are_both_kept_and_both_migrate) {
    varve_world *old = old_world(f, "Vitals", (Old){.hp = 5}), *middle = bare_world(f);
    CHECK_OK(middle, carry_over(old, middle, NULL));
    const varve_component vitals = register_new(middle, 0, NULL);
    CHECK(varve_spawn(middle, (varve_value[]){{vitals, &(New){.points = 6}}}, 1));
    const varve_component known = register_new(f->world, 0, NULL);
    CHECK_OK(f->world, carry_over(middle, f->world, NULL));
    CHECK_OK(middle, varve_adopt_unknown(middle, NULL));
    for (uint32_t slot = 2; slot <= 3; slot++) {
        CHECK_EQ(((const New *)varve_get(f->world, varve_entity_at(f->world, slot), known))->points,
                 slot + 3);
        CHECK_EQ(((const New *)varve_get(middle, varve_entity_at(middle, slot), vitals))->points, slot + 3);
    }
    close_world(old);
    close_world(middle);
}

WORLD_TEST(unknown, types_that_the_library_registers_on_first_use_are_known_to_a_new_world) {
    varve_world *world = fixture_twin(f);
    CHECK(varve_spawn(f->world, (varve_value[]){{varve_stack_component(f->world), NULL}}, 1));

    CHECK_OK(f->world, varve_events_send(f->world, f->health, &(Health){3}));
    CHECK_OK(f->world, varve_clock_register(f->world));
    CHECK_OK(f->world, varve_resource_set(f->world, varve_lookup(f->world, VARVE_CLOCK_NAME), NULL));
    varve_file_report report;
    CHECK_OK(world, carry_over(f->world, world, &report));
    CHECK_TEXT(take_notes(&report), "");
    CHECK_EQ(varve_checksum(world, 0), varve_checksum(f->world, 0));
    close_world(world);
}
