/* A field that a level leaves out gets the game's initial value, by whatever way the level reaches the game.
 */
#include "tests/serialize/json/level.h"

#include <string.h>

typedef struct Wheel {
    int16_t size, grip;
} Wheel;

typedef struct Cart {
    float speed;
    int32_t load;
    Wheel spare, wheels[2];
    varve_string label;
    varve_entity horse;
} Cart;

static bool note_old_grip(varve_migration *migration, void *seen) {
    return varve_content_field(migration->old_type, migration->old_value, "spare.grip", VARVE_I32, seen, 4);
}

/* Since the description below, `cargo` has been renamed and `speed` has become a float. */
static varve_world *open_game(uint32_t version, int32_t *seen) {
    static const varve_field wheel[] = {VARVE_FIELD(Wheel, size, VARVE_I16),
                                        VARVE_FIELD(Wheel, grip, VARVE_I16)};
    varve_field fields[] = {VARVE_FIELD(Cart, speed, VARVE_F32),    VARVE_FIELD(Cart, load, VARVE_I32),
                            VARVE_STRUCT_FIELD(Cart, spare, wheel), VARVE_STRUCT_ARRAY(Cart, wheels, wheel),
                            VARVE_FIELD(Cart, label, VARVE_STRING), VARVE_FIELD(Cart, horse, VARVE_ENTITY)};
    fields[1].was = "cargo";
    const Cart initial = {0.5F, 7, {1, 2}, {{3, 4}, {5, 6}}, {.text = "new"}, 0};
    varve_world *world = varve_world_create(NULL);
    CHECK(varve_register(world, &(varve_component_desc){.name = "Cart",
                                                        .size = sizeof(Cart),
                                                        .fields = fields,
                                                        .field_count = LENGTH(fields),
                                                        .initial = &initial,
                                                        .version = version,
                                                        .migrate = note_old_grip,
                                                        .user = seen})
              .id);
    return world;
}

#define WHEEL "\"fields\": [{\"name\": \"size\", \"kind\": \"i16\"}, {\"name\": \"grip\", \"kind\": \"i16\"}]"
#define LEVEL(rest)                                                                       \
    "{\"varve\": 1, \"types\": {\"Cart\": {\"fields\": ["                                 \
    "{\"name\": \"speed\", \"kind\": \"i32\"}, {\"name\": \"cargo\", \"kind\": \"i32\"}," \
    "{\"name\": \"spare\", \"kind\": \"struct\", " WHEEL "},"                             \
    "{\"name\": \"wheels\", \"kind\": \"struct\", \"count\": 2, " WHEEL "},"              \
    "{\"name\": \"label\", \"kind\": \"string\"}, {\"name\": \"horse\", \"kind\": \"entity\"}]}}, " rest "}"
#define ONE_CART(...) LEVEL("\"entities\": [{\"name\": \"a\", \"Cart\": " #__VA_ARGS__ "}]")

static const char level[] = LEVEL(
    "\"resources\": {\"Cart\": {\"cargo\": 9}}, \"entities\": ["
    "{\"name\": \"a\", \"id\": 1, \"Cart\": {}},"
    "{\"name\": \"b\", \"Cart\": {\"label\": \"old\", \"speed\": 0, \"spare\": {\"grip\": 0}, \"horse\": 1}},"
    "{\"name\": \"c\", \"Cart\": {\"spare\": {}}}]");

static void check_and_close(varve_world *game) {
    static const char initial[] =
        "{speed: 0.5, load: 7, spare: {size: 1, grip: 2}, "
        "wheels: [{size: 3, grip: 4}, {size: 5, grip: 6}], label: \"new\", horse: null}";
    CHECK_TEXT(level_value(game, "a", "Cart"), initial);
    CHECK_TEXT(level_value(game, "c", "Cart"), initial);
    const varve_component cart = varve_lookup(game, "Cart");
    const Cart *b = varve_get(game, varve_find(game, "b"), cart), *resource = varve_resource(game, cart);
    CHECK(b->speed == 0 && b->load == 7 && b->spare.size == 1 && b->spare.grip == 0 &&
          b->wheels[1].grip == 6);
    CHECK_TEXT(b->label.text, "old");
    CHECK_EQ(b->horse, varve_find(game, "a"));
    CHECK(resource->load == 9 && resource->speed == 0.5F);
    CHECK_VALID(game);
    varve_world_destroy(game);
}

static varve_content *read_alone(const char *text) {
    varve_error error = {0};
    varve_content *content = varve_json_read_memory(text, strlen(text), NULL, &error);
    CHECK_TEXT(error.message, "");
    return content;
}

Test(omissions, a_renamed_or_converted_field_gets_its_initial_value) {
    varve_world *game = open_game(0, NULL);
    CHECK_OK(game, level_load(game, level));
    check_and_close(game);
}

Test(omissions, content_that_was_read_without_the_game_loads_the_same) {
    varve_content *content = read_alone(level);
    varve_world *game = open_game(0, NULL);
    CHECK_OK(game, varve_content_load(game, content, NULL));
    check_and_close(game);
    varve_content_destroy(content);
}

Test(omissions, part_of_an_array_may_be_left_out_and_a_migration_sees_initial_values) {
    varve_content *content = read_alone(ONE_CART({"wheels" : [ {"grip" : 0}, {"size" : 9} ]}));
    int32_t seen = 0;
    varve_world *game = open_game(1, &seen);
    CHECK_OK(game, varve_content_load(game, content, NULL));
    CHECK_TEXT(level_value(game, "a", "Cart.wheels"), "[{size: 3, grip: 0}, {size: 9, grip: 6}]");
    CHECK_EQ(seen, 2);
    varve_world_destroy(game);
    varve_content_destroy(content);
}

JSON_TEST(omissions, a_type_that_is_loaded_by_memcpy_gets_them_too) {
    varve_content *content = read_alone(
        "{\"varve\": 1, \"types\": {\"Health\": {\"fields\": [{\"name\": \"points\", \"kind\": \"i32\"}]}},"
        "\"entities\": [{\"name\": \"a\", \"Health\": {\"points\": 0}}, {\"name\": \"b\", \"Health\": {}}]}");
    CHECK_OK(f->world, varve_content_load(f->world, content, NULL));
    CHECK_TEXT(level_value(f->world, "a", "Health"), "{points: 0}");
    CHECK_TEXT(level_value(f->world, "b", "Health"), "{points: 100}");
    varve_content_destroy(content);
}

Test(omissions, json_leaves_them_out_again) {
    varve_content *content = read_alone(level);
    varve_bytes text = {0};
    CHECK_EQ(varve_json_write_memory(content, &text, NULL, NULL), VARVE_OK);
    varve_world *game = open_game(0, NULL);
    CHECK_OK(game, level_load(game, text.data));
    check_and_close(game);
    varve_bytes_release(&text);
    varve_content_destroy(content);
}

static const char *convert_to_binary(const char *text) {
    static varve_error error;
    error = (varve_error){0};
    varve_content *content = read_alone(text);
    varve_bytes bytes = {0};
    const varve_status status = varve_content_write_memory(content, &bytes, NULL, &error);
    CHECK(status == VARVE_OK || (status == VARVE_ERR_MISSING && bytes.size == 0));
    varve_bytes_release(&bytes);
    varve_content_destroy(content);
    return error.message;
}

#define ALL_BUT(second_wheel)                                                                              \
    LEVEL("\"resources\": {\"Cart\": {\"speed\": 1, \"cargo\": 1, \"label\": \"\", \"spare\": {\"size\": " \
          "1, \"grip\": 1},"                                                                               \
          "\"wheels\": [{\"size\": 1, \"grip\": 1}, " second_wheel "]}}")

Test(omissions, a_binary_file_refuses_them_by_name_unless_they_are_references) {
    CHECK(strstr(convert_to_binary(level), "entity 0 leaves out Cart.speed, whose initial value"));
    CHECK(strstr(convert_to_binary(ALL_BUT("{\"size\": 1}")), "a resource leaves out Cart.wheels[1].grip"));
    CHECK_TEXT(convert_to_binary(ALL_BUT("{\"size\": 1, \"grip\": 1}")), "");
}

JSON_TEST(omissions, an_editor_that_lacks_the_type_keeps_them_out_of_its_saves) {
    for (size_t nth = 1;; nth++) {
        counter_fail_from(&f->memory, nth);
        const varve_status status = level_load(f->world, level);
        counter_recover(&f->memory);
        if (status == VARVE_OK) {
            break;
        }
        CHECK(status == VARVE_ERR_MEMORY && varve_entity_count(f->world) == 0);
    }
    varve_bytes text = level_save(f->world, 0), binary = {0};
    CHECK_OK(f->world, varve_save_memory(f->world, &binary, NULL));
    varve_world *game = open_game(0, NULL);
    CHECK_OK(game, level_load(game, text.data));
    check_and_close(game);
    game = open_game(0, NULL);
    CHECK_OK(game, varve_load_memory(game, binary.data, binary.size, NULL));
    check_and_close(game);
    varve_bytes_release(&text);
    varve_bytes_release(&binary);
}

JSON_TEST(omissions, an_editor_that_could_only_keep_zeros_refuses) {
    CHECK_FAILS(f->world, level_load(f->world, ALL_BUT("{}")), VARVE_ERR_MISSING, "Cart.wheels[1].size");
    varve_content *content = read_alone(level);
    CHECK_FAILS(f->world, varve_content_load(f->world, content, NULL), VARVE_ERR_MISSING,
                "cannot keep an unknown component: entity 0 leaves out Cart.speed");
    varve_content_destroy(content);
}

Test(omissions, types_that_come_from_the_level_cannot_save_its_omitted_fields_as_zero) {
    varve_content *content = read_alone(level);
    varve_world *world = varve_world_create(NULL);
    CHECK_OK(world, varve_content_register_types(world, content));
    CHECK_OK(world, varve_content_load(world, content, NULL));
    varve_bytes bytes = {0};
    CHECK_FAILS(world, varve_save_memory(world, &bytes, NULL), VARVE_ERR_MISSING,
                "'Cart' was registered from JSON");
    CHECK_OK(world, varve_save_memory(world, &bytes, &(varve_save_desc){.flags = VARVE_SAVE_LOSSY}));
    varve_bytes_release(&bytes);
    varve_world_destroy(world);
    varve_content_destroy(content);
}
