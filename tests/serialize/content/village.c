#include "tests/serialize/content/village.h"

#include <math.h>

static const varve_field place_fields[] = {VARVE_FIELD(Place, x, VARVE_F32),
                                           VARVE_FIELD(Place, y, VARVE_F32)};
static const varve_field item_fields[] = {VARVE_FIELD(Item, label, VARVE_STRING),
                                          VARVE_FIELD(Item, count, VARVE_U8),
                                          VARVE_FIELD(Item, maker, VARVE_ENTITY)};
static const varve_enumerator moods[] = {{"Glum", MOOD_GLUM}, {"Calm", MOOD_CALM}, {"Merry", MOOD_MERRY}};

bool village_register(varve_world *world, village *v) {
    varve_component_desc place = {
        .name = "Place", .size = sizeof(Place), .fields = place_fields, .field_count = 2};
    v->place = varve_register(world, &place);
    place.name = "Sparkle";
    place.flags = VARVE_UNHASHED;
    place.version = 3;
    v->sparkle = varve_register(world, &place);
    v->numbers = VARVE_COMPONENT(world, Numbers, VARVE_FIELD(Numbers, flag, VARVE_BOOL),
                                 VARVE_FIELD(Numbers, i8, VARVE_I8), VARVE_FIELD(Numbers, i16, VARVE_I16),
                                 VARVE_FIELD(Numbers, i32, VARVE_I32), VARVE_FIELD(Numbers, i64, VARVE_I64),
                                 VARVE_FIELD(Numbers, u8, VARVE_U8), VARVE_FIELD(Numbers, u16, VARVE_U16),
                                 VARVE_FIELD(Numbers, u32, VARVE_U32), VARVE_FIELD(Numbers, u64, VARVE_U64),
                                 VARVE_ARRAY(Numbers, f32, VARVE_F32), VARVE_FIELD(Numbers, f64, VARVE_F64));
    v->villager = VARVE_COMPONENT(
        world, Villager, VARVE_FIELD(Villager, title, VARVE_TEXT), VARVE_ENUM_FIELD(Villager, mood, moods),
        VARVE_FIELD(Villager, friend_of, VARVE_ENTITY), VARVE_STRUCT_ARRAY(Villager, route, place_fields),
        VARVE_STRUCT_LIST(Villager, items, Item, item_fields),
        VARVE_LIST_FIELD(Villager, scores, int32_t, VARVE_I32));
    v->weather = VARVE_COMPONENT(world, Weather, VARVE_FIELD(Weather, wind, VARVE_F64),
                                 VARVE_FIELD(Weather, watcher, VARVE_ENTITY));
    v->asleep = VARVE_TAG(world, Asleep);
    return v->place.id && v->sparkle.id && v->numbers.id && v->villager.id && v->weather.id && v->asleep.id;
}

static bool make_entities(varve_world *world, village *v) {
    /* A clear raises the first page's floor, and `gone` leaves a dead slot above it. */
    bool ok = varve_create(world) && varve_world_clear(world) == VARVE_OK;
    v->well = varve_spawn(world, (varve_value[]){{v->place, &(Place){1, 2}}}, 1);
    v->gone = varve_spawn(world, (varve_value[]){{v->place, &(Place){0, 0}}}, 1);
    v->baker = varve_spawn(world, (varve_value[]){{v->place, &(Place){3, 4}}, {v->asleep, NULL}}, 2);
    v->square = varve_spawn(world, (varve_value[]){{v->place, &(Place){5, 6}}}, 1);
    v->smith = varve_spawn(world, (varve_value[]){{v->sparkle, &(Place){7, 8}}}, 1);
    v->stray = varve_create_at(world, 5000);
    return ok && v->stray && varve_destroy(world, v->gone) == VARVE_OK &&
           varve_set_parent(world, v->smith, v->square) == VARVE_OK &&
           varve_set_parent(world, v->baker, v->square) == VARVE_OK;
}

bool village_build(varve_world *world, village *v) {
    if (!village_register(world, v) || !make_entities(world, v)) {
        return false;
    }
    const Numbers numbers = {true,       INT8_MIN,   INT16_MIN,  INT32_MIN,         INT64_MIN, UINT8_MAX,
                             UINT16_MAX, UINT32_MAX, UINT64_MAX, {-0.0F, INFINITY}, 0.1};
    Item items[] = {{{"hammer", 0}, 1, v->baker}, {{NULL, 0}, 20, v->well}};
    const Villager smith = {"smith\0x",       MOOD_MERRY,    v->baker,
                            {{1, 1}, {2, 2}}, {items, 2, 0}, {(int32_t[]){3, -4, 5}, 3, 0}};
    const Villager baker = {
        .title = {'8', ' ', 'l', 'e', 't', 't', 'e', 'r'}, .mood = MOOD_GLUM, .friend_of = v->gone};
    return varve_add(world, v->well, v->numbers, &numbers) == VARVE_OK &&
           varve_add(world, v->smith, v->villager, &smith) == VARVE_OK &&
           varve_add(world, v->baker, v->villager, &baker) == VARVE_OK &&
           varve_set_name(world, v->square, "square") == VARVE_OK &&
           varve_resource_set(world, v->weather, &(Weather){2.5, v->smith}) == VARVE_OK;
}
