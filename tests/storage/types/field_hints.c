/* What a field can carry beside its layout: hints for inspectors, bit flags, and not being saved. */
#include "tests/support/fixture.h"

#include <varve/json.h>

#include <math.h>
#include <string.h>

typedef struct Cache {
    varve_string label;
} Cache;

typedef struct Car {
    float speed;
    uint8_t damage;
    int32_t frames;
    Cache cache;
} Car;

static const varve_enumerator damages[] = {{"None", 0}, {"Fire", 1}, {"Ice", 2}, {"Rust", 4}};
static const varve_field cache_fields[] = {VARVE_FIELD_WITH(Cache, label, VARVE_STRING, .unsaved = true)};
static const varve_field car_fields[] = {
    VARVE_FIELD_WITH(Car, speed, VARVE_F32, .min = -5, .max = INFINITY, .unit = "m/s",
                     .description = "Along the road"),
    VARVE_FIELD_WITH(Car, damage, VARVE_ENUM, .enumerators = damages, .enumerator_count = 4,
                     .bit_flags = true),
    VARVE_FIELD_WITH(Car, frames, VARVE_I32, .unsaved = true),
    VARVE_STRUCT_FIELD(Car, cache, cache_fields),
};

/* Registers Car, with `changed` in place of the field of its name, if it has one. */
static varve_component register_car(varve_world *world, varve_field changed) {
    varve_field fields[LENGTH(car_fields)];
    for (size_t i = 0; i < LENGTH(fields); i++) {
        fields[i] = changed.name && strcmp(changed.name, car_fields[i].name) == 0 ? changed : car_fields[i];
    }
    return varve_register(
        world, &(varve_component_desc){.name = "Car",
                                       .size = sizeof(Car),
                                       .align = _Alignof(Car),
                                       .fields = fields,
                                       .field_count = LENGTH(fields),
                                       .initial = &(Car){.frames = -1, .cache.label.text = "new"}});
}

static const varve_field unchanged;

static varve_entity spawn_car(varve_world *world, Car car) {
    return varve_spawn(world, &(varve_value){varve_lookup(world, "Car"), &car}, 1);
}

static const char *format(varve_world *world, varve_entity entity, const char *path) {
    static char text[128];
    CHECK_OK(world, varve_field_format(world, entity, path, text, sizeof text, NULL));
    return text;
}

static varve_status transfer(varve_world *to, varve_world *from, bool as_json, size_t *note_count) {
    varve_bytes bytes = {0};
    varve_file_report report = {0};
    CHECK_OK(from, (as_json ? varve_json_save_memory : varve_save_memory)(from, &bytes, NULL));
    const varve_status status = (as_json ? varve_json_load_memory : varve_load_memory)(
        to, bytes.data, bytes.size, &(varve_load_desc){.report = &report});
    *note_count = report.note_count;
    varve_file_report_release(&report);
    varve_bytes_release(&bytes);
    return status;
}

WORLD_TEST(field_hints, inspection_gives_back_a_copy_of_them) {
    char unit[] = "km/h";
    varve_field speed = car_fields[0];
    speed.unit = unit;
    register_car(f->world, speed);
    unit[0] = 0;
    varve_field_info info;
    CHECK_OK(f->world, varve_field_describe(f->world, spawn_car(f->world, (Car){0}), "Car.speed", &info));
    CHECK(info.field->min == -5 && isinf(info.field->max));
    CHECK_TEXT(info.field->unit, "km/h");
    CHECK_TEXT(info.field->description, "Along the road");
}

WORLD_TEST(field_hints, those_that_make_no_sense_are_refused) {
    CHECK_REFUSED(f->world,
                  register_car(f->world, (varve_field)VARVE_FIELD_WITH(Car, speed, VARVE_F32, .min = 1)).id,
                  VARVE_ERR_ARGUMENT, "Car.speed: its min");
    CHECK_REFUSED(
        f->world,
        register_car(f->world, (varve_field)VARVE_FIELD_WITH(Car, frames, VARVE_I32, .bit_flags = true)).id,
        VARVE_ERR_ARGUMENT, "only an enum");
}

WORLD_TEST(field_hints, registering_again_must_repeat_the_policies_but_not_the_hints) {
    const varve_component car = register_car(f->world, unchanged);
    CHECK_EQ(register_car(f->world, (varve_field)VARVE_FIELD(Car, speed, VARVE_F32)).id, car.id);
    CHECK_REFUSED(f->world, register_car(f->world, (varve_field)VARVE_FIELD(Car, frames, VARVE_I32)).id,
                  VARVE_ERR_MISMATCH, "policy for field 'frames'");

    typedef Target Aim;
    CHECK(VARVE_COMPONENT(f->world, Aim, VARVE_REFERENCE(Aim, entity, VARVE_CLEANUP_NULL)).id != 0);
    CHECK_REFUSED(f->world,
                  VARVE_COMPONENT(f->world, Aim, VARVE_REFERENCE(Aim, entity, VARVE_CLEANUP_DESTROY)).id,
                  VARVE_ERR_MISMATCH, "policy for field 'entity'");
}

Test(field_hints, a_clean_up_policy_does_not_count_between_worlds_or_in_files) {
    varve_world *world = varve_world_create(NULL), *other = varve_world_create(NULL);
    const varve_component target =
        VARVE_COMPONENT(world, Target, VARVE_REFERENCE(Target, entity, VARVE_CLEANUP_NULL));
    VARVE_COMPONENT(other, Target, VARVE_REFERENCE(Target, entity, VARVE_CLEANUP_DESTROY));
    varve_spawn(world, &(varve_value){target, &(Target){varve_create(world)}}, 1);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_OK(other, varve_snapshot_restore(other, snapshot, 0));
    varve_content *content = varve_content_capture(world, NULL);
    CHECK(!varve_content_inspect(content)->types[0]->fields[0].reference);
    CHECK_OK(other, varve_content_load(other, content, NULL));
    varve_content_destroy(content);
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(world);
    varve_world_destroy(other);
}

WORLD_TEST(field_hints, bit_flags_are_spelt_with_bars) {
    register_car(f->world, unchanged);
    const varve_entity car = spawn_car(f->world, (Car){.damage = 5});
    CHECK_TEXT(format(f->world, car, "Car.damage"), "Fire|Rust");
    CHECK_OK(f->world, varve_field_set_text(f->world, car, "Car.damage", "Rust|Ice|0x10"));
    CHECK_TEXT(format(f->world, car, "Car.damage"), "Ice|Rust|16");
    CHECK_FAILS(f->world, varve_field_parse(f->world, car, "Car", "{damage: Fire|Ise}"), VARVE_ERR_FORMAT,
                "did you mean Ice");
    CHECK_FAILS(f->world, varve_field_parse(f->world, car, "Car.damage", "Fire|"), VARVE_ERR_FORMAT,
                "enumerators");
    CHECK_OK(f->world, varve_field_parse(f->world, car, "Car", "{damage: None}"));
    CHECK_TEXT(format(f->world, car, "Car.damage"), "None");
}

Test(field_hints, bit_flags_are_migrated_by_name_one_by_one) {
    static const varve_enumerator moved[] = {{"Ice", 1}, {"Fire", 8}};
    varve_field damage = car_fields[1];
    damage.enumerators = moved;
    damage.enumerator_count = LENGTH(moved);
    for (int as_json = 0; as_json < 2; as_json++) {
        varve_world *old = varve_world_create(NULL), *world = varve_world_create(NULL);
        register_car(old, unchanged);
        register_car(world, damage);
        const varve_entity both = spawn_car(old, (Car){.damage = 3}), none = spawn_car(old, (Car){0});
        size_t notes;
        CHECK_OK(world, transfer(world, old, as_json, &notes));
        CHECK_TEXT(format(world, both, "Car.damage"), "Ice|Fire");
        CHECK_TEXT(format(world, none, "Car.damage"), "0");
        spawn_car(old, (Car){.damage = 5});
        CHECK_FAILS(world, transfer(world, old, as_json, &notes), VARVE_ERR_LIMIT, "bits 0x4 are no longer");
        varve_world_destroy(old);
        varve_world_destroy(world);
    }
}

Test(field_hints, an_unsaved_field_is_in_neither_format_and_loads_as_its_initial_value) {
    for (int as_json = 0; as_json < 2; as_json++) {
        varve_world *from = varve_world_create(NULL), *world = varve_world_create(NULL),
                    *older = varve_world_create(NULL);
        register_car(from, unchanged);
        register_car(world, unchanged);
        register_car(older, (varve_field)VARVE_FIELD(Car, frames, VARVE_I32));
        const varve_entity car = spawn_car(from, (Car){2, 1, 60, {{.text = "warm"}}});
        size_t notes;
        CHECK_OK(world, transfer(world, from, as_json, &notes));
        CHECK_EQ(notes, 0);
        CHECK_TEXT(format(world, car, "Car"),
                   "{speed: 2, damage: Fire, frames: -1, cache: {label: \"new\"}}");

        /* A program that saves the field finds it missing, and what that program saves is ignored. */
        CHECK_OK(older, transfer(older, from, as_json, &notes));
        CHECK_TEXT(format(older, car, "Car.frames"), "-1");
        CHECK_OK(older, varve_field_set_int(older, car, "Car.frames", 30));
        CHECK_OK(world, transfer(world, older, as_json, &notes));
        CHECK_EQ(notes, 1);
        CHECK_TEXT(format(world, varve_entity_at(world, 2), "Car.frames"), "-1");
        varve_world_destroy(from);
        varve_world_destroy(world);
        varve_world_destroy(older);
    }
}

Test(field_hints, a_component_with_no_saved_field_is_still_saved_as_present) {
    for (int as_json = 0; as_json < 2; as_json++) {
        varve_world *world = varve_world_create(NULL);
        const varve_component cache =
            VARVE_COMPONENT(world, Cache, VARVE_FIELD_WITH(Cache, label, VARVE_STRING, .unsaved = true));
        varve_spawn(world, &(varve_value){cache, &(Cache){{.text = "warm"}}}, 1);
        CHECK_OK(world, transfer(world, world, as_json, &(size_t){0}));
        CHECK_TEXT(format(world, varve_entity_at(world, 2), "Cache"), "{label: \"\"}");
        varve_world_destroy(world);
    }
}
