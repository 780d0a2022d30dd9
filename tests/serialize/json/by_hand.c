/* JSON as people write it, and as their editors and scripts save it. */
#include "tests/serialize/json/level.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

JSON_TEST(json_by_hand, a_level_needs_no_types) {
    varve_world *world = f->world;
    CHECK_OK(world,
             level_load(
                 world, JSON({
                     "entities" : [
                         {"name" : "guard", "Target" : {"entity" : "hero"}, "Enemy" : true, "parent" : 7.0}, {
                             "id" : "7",
                             "name" : "hall",
                             "children" : [
                                 {
                                     "name" : "hero",
                                     "id" : "hero",
                                     "Position" : {"y" : 2},
                                     "Health" : {},
                                     "children" : [ {"name" : "lamp"} ]
                                 },
                                 {"name" : "trap", "varve.Disabled" : {}}
                             ]
                         }
                     ],
                     "resources" : {"Target" : {"entity" : "hero"}},
                     "varve" : 1
                 })));
    const varve_entity hero = varve_find_path(world, 0, "hall/hero"),
                       guard = varve_find_path(world, 0, "hall/guard");
    CHECK_EQ(varve_entity_count(world), 5);
    CHECK(varve_find_path(world, 0, "hall/hero/lamp"));
    CHECK_EQ(varve_next_sibling(world, guard), hero);
    CHECK(varve_has(world, varve_next_sibling(world, hero), VARVE_DISABLED));
    CHECK(varve_has(world, guard, f->enemy));
    CHECK_EQ(((const Target *)varve_get(world, guard, f->target))->entity, hero);
    CHECK_EQ(((const Target *)varve_resource(world, f->target))->entity, hero);
    CHECK_TEXT(level_value(world, "hero", "Position"), "{x: 0, y: 2}");
    CHECK_EQ(number_of(world, hero, f->health), FULL_HEALTH);
}

JSON_TEST(json_by_hand, omitted_fields_take_the_programs_initial_values) {
    Chest initial = chest_sample();
    varve_component_desc desc = chest_desc();
    desc.name = "Crate";
    desc.was = "Box";
    desc.initial = &initial;
    CHECK(varve_register(f->world, &desc).id);
    CHECK_OK(f->world,
             level_load(f->world,
                        ENTITIES({"name" : "a", "Crate" : {"hinges" : [ {"side" : 9}, {} ], "code" : "z"}},
                                 {"name" : "b", "Box" : {"items" : [ {"weight" : 2} ], "label" : ""}})));
    CHECK_TEXT(level_value(f->world, "a", "Crate.hinges"), "[{side: 9, angle: 90}, {side: 2, angle: -0.5}]");
    CHECK_TEXT(level_value(f->world, "a", "Crate.code"), "\"z\"");
    CHECK_TEXT(level_value(f->world, "a", "Crate.items[0].runes"), "[\"fire\", \"ice\"]");
    CHECK_TEXT(level_value(f->world, "b", "Crate.items"),
               "[{name: \"\", weight: 2, maker: null, runes: []}]");
    CHECK_TEXT(level_value(f->world, "b", "Crate.label"), "\"\"");
    CHECK_TEXT(level_value(f->world, "b", "Crate.gold"), "250");
}

JSON_TEST(json_by_hand, a_described_type_migrates_and_still_has_initial_values) {
    CHECK_OK(
        f->world,
        level_load(
            f->world, JSON({
                "varve" : 1,
                "types" : {
                    "Health" : {
                        "fields" : [ {"name" : "armour", "kind" : "f64"}, {"name" : "points", "kind" : "u8"} ]
                    }
                },
                "entities" :
                    [ {"name" : "a", "Health" : {"armour" : 2}}, {"name" : "b", "Health" : {"points" : 7}} ]
            })));
    CHECK_TEXT(level_value(f->world, "a", "Health"), "{points: 100}");
    CHECK_TEXT(level_value(f->world, "b", "Health"), "{points: 7}");
}

JSON_TEST(json_by_hand, content_takes_types_from_a_world_or_says_that_it_needs_them) {
    static const char text[] = ENTITIES({"name" : "a", "Health" : {}});
    varve_error error;
    CHECK(!varve_json_read_memory(text, strlen(text), NULL, &error));
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, "there is no component \"Health\" in \"types\"");
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, "load and save the file in its game");

    varve_content *content =
        varve_json_read_memory(text, strlen(text), &(varve_json_read_desc){.types = f->world}, NULL);
    const varve_content_column health = varve_content_get(content, 0, "Health");
    int64_t points = 0;
    CHECK(varve_content_field(health.type, health.values, "points", VARVE_I64, &points, sizeof points));
    CHECK_EQ(points, FULL_HEALTH);
    varve_content_destroy(content);
}

JSON_TEST(json_by_hand, numbers_may_be_spelt_in_any_exact_way) {
    static const char *const cases[][3] = {
        {"worth", "1", "1"},
        {"worth", "-0", "-0"},
        {"worth", "1E+2", "100"},
        {"worth", ".5", "0.5"},
        {"worth", "NaN", "nan"},
        {"worth", "-Infinity", "-inf"},
        {"worth", "\"2.5\"", "2.5"},
        {"gold", "1.0", "1"},
        {"gold", "2e3", "2000"},
        {"gold", "0xff", "255"},
        {"gold", "18446744073709551615", "18446744073709551615"},
        {"gold", "9007199254740993.0", "9007199254740993"},
        {"locked", "1", "true"},
        {"lid", "-1", "Broken"},
        {"lid", "\"Open\"", "Open"},
        {"code", "\"full!!\"", "\"full!!\""},
        {"label", "\"\\ud83d\\ude00\\/\"", "\"\xf0\x9f\x98\x80/\""},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char text[200], path[40];
        check_context("%s", cases[i][1]);
        snprintf(text, sizeof text,
                 "{\"varve\": 1, \"entities\": [{\"name\": \"a\", \"game.Chest\": {\"%s\": %s}}]}",
                 cases[i][0], cases[i][1]);
        snprintf(path, sizeof path, "game.Chest.%s", cases[i][0]);
        CHECK_OK(f->world, varve_world_clear(f->world));
        CHECK_OK(f->world, level_load(f->world, text));
        CHECK_TEXT(level_value(f->world, "a", path), cases[i][2]);
    }
}

JSON_TEST(json_by_hand, comments_and_final_commas_load) {
    CHECK_OK(f->world,
             level_load(f->world, "// a level {\r\n{\"varve\": 1, /* \"types\": [ **/ \"entities\": [\r"
                                  "\t{\"name\": \"a // b\", // it's }\n"
                                  "\"game.Chest\": {\"size\": [1, /*/ } */ 2,],},},\n],}\n// end"));
    CHECK_TEXT(level_value(f->world, "a // b", "game.Chest.size"), "[1, 2]");
}

/* The units are UTF-16's, and are written `width` bytes wide. */
static size_t encode(const uint16_t *units, size_t width, bool big_endian, unsigned char *out) {
    size_t size = 0;
    for (; *units; units++) {
        uint32_t code = *units;
        if (width == 4 && code >> 10 == 0x36) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (*++units & 0x3ff));
        }
        for (size_t i = 0; i < width; i++) {
            out[size++] = (unsigned char)(code >> 8 * (big_endian ? width - 1 - i : i));
        }
    }
    return size;
}

JSON_TEST(json_by_hand, any_unicode_encoding_loads) {
    static const uint16_t units[] =
        u"\ufeff{\"varve\": 1,\r\n\"entities\": [{\"name\": \"\u00e9\u4e16\U0001f600\"}]}\r\n";
    static const char name[] = "\xc3\xa9\xe4\xb8\x96\xf0\x9f\x98\x80";
    unsigned char bytes[sizeof units * 2];
    for (unsigned form = 0; form < 8; form++) {
        check_context("form %u", form);
        const size_t size = encode(units + (form & 1), form & 2 ? 4 : 2, form & 4, bytes);
        CHECK_FAILS(f->world, varve_json_load_memory(f->world, bytes, size - 1, NULL), VARVE_ERR_FORMAT,
                    "line 2: the file begins as UTF-");
        CHECK_OK(f->world, varve_json_load_memory(f->world, bytes, size, NULL));
        CHECK_OK(f->world, varve_destroy(f->world, varve_find(f->world, name)));
    }
    CHECK_OK(f->world, level_load(f->world, "\xef\xbb\xbf" ENTITIES({"name" : "marked"})));
    CHECK(varve_find(f->world, "marked"));
}

JSON_TEST(json_by_hand, entities_can_be_added_to_and_cut_from_a_file_with_handles) {
    static const char text[] = JSON({
        "varve" : 1,
        "handles" : {},
        "entities" : [
            {"id" : "5v2", "row" : 40, "Target" : {"entity" : "dead 9v1"}},
            {"id" : "2v0", "Target" : {"entity" : "5v2"}}, {"id" : "3v7", "row" : 6, "Target" : {}}
        ]
    });
    CHECK_OK(f->world, varve_json_load_memory(f->world, text, strlen(text),
                                              &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    varve_entity order[3];
    CHECK_EQ(collect(varve_query_iter(QUERY(f->world, {f->target, VARVE_READ})), order, 3), 3);
    CHECK_EQ(order[0], (varve_entity)7 << 32 | 3);
    CHECK_EQ(order[1], (varve_entity)2 << 32 | 5);
    CHECK_EQ(order[2], 2);
    CHECK_EQ(((const Target *)varve_get(f->world, order[1], f->target))->entity, (varve_entity)1 << 32 | 9);
}
