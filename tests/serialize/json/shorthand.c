/* JSON as designers write it: names and paths for references, arrays for structs, flags and tags on a root.
 */
#include "tests/serialize/json/level.h"

#include <string.h>

#define REFUSED(text, message) CHECK_FAILS(f->world, level_load(f->world, text), VARVE_ERR_FORMAT, message)

static varve_entity target_of(fixture *f, const char *name) {
    return ((const Target *)varve_get(f->world, varve_find(f->world, name), f->target))->entity;
}

JSON_TEST(json_shorthand, a_reference_may_be_a_name_or_a_path) {
    varve_world *world = f->world;
    CHECK_OK(
        world,
        level_load(
            world,
            ENTITIES(
                {"name" : "a", "Target" : ["attic/door"]}, {"name" : "b", "Target" : ["/door"]},
                {"name" : "c", "Target" : ["house/cellar/door"]}, {"name" : "d", "Target" : ["cellar"]},
                {"name" : "e", "Target" : ["1/2"]}, {"name" : "f", "Target" : ["house/1\\/2"]},
                {"name" : "g", "Target" : ["a"]}, {"name" : "door", "parent" : "house/attic"},
                {"name" : "attic", "parent" : "/house"}, {"name" : "door", "id" : "a"}, {
                    "name" : "house",
                    "children" :
                        [ {"name" : "cellar", "children" : [ {"name" : "door"} ]}, {"name" : "1/2"} ]
                })));
    static const char *const expected[][2] = {{"a", "house/attic/door"},
                                              {"b", "door"},
                                              {"c", "house/cellar/door"},
                                              {"d", "house/cellar"},
                                              {"e", "house/1\\/2"},
                                              {"f", "house/1\\/2"},
                                              {"g", "door"}};
    for (size_t i = 0; i < LENGTH(expected); i++) {
        check_context("%s", expected[i][0]);
        CHECK(target_of(f, expected[i][0]) != 0);
        CHECK_EQ(target_of(f, expected[i][0]), varve_find_path(world, 0, expected[i][1]));
    }
}

JSON_TEST(json_shorthand, a_name_must_fit_exactly_one_entity) {
    REFUSED("{\"varve\": 1, \"entities\": [{\"Target\": [\"door\"]},\n{\"name\": \"door\"},\n{\"name\": "
            "\"door\"}]}",
            "line 1, column 39: \"door\" fits the entities at lines 2 and 3");
    REFUSED(ENTITIES({"name" : "cellar"}, {"Target" : ["celar"]}), "did you mean \"cellar\"?");
    REFUSED(ENTITIES({"name" : "door"}, {"Target" : ["hall/door"]}), "no entity has the id \"hall/door\"");
    REFUSED(ENTITIES({"name" : "a", "parent" : "x/b"}, {"name" : "b", "parent" : "x/a"}),
            "depend on each other");
    REFUSED(ENTITIES({"name" : "a", "parent" : "a"}), "its own ancestor");
}

JSON_TEST(json_shorthand, an_array_gives_the_fields_of_a_struct_in_order) {
    static const char text[] = JSON({
        "varve" : 1,
        "types" : {
            "Tint" : {"fields" : [ {"name" : "rgb", "kind" : "u8", "count" : 3} ]},
            "Box" : {
                "fields" : [
                    {"name" : "size", "kind" : "u8"}, {
                        "name" : "at",
                        "kind" : "struct",
                        "fields" : [ {"name" : "x", "kind" : "u8"}, {"name" : "y", "kind" : "u8"} ]
                    }
                ]
            }
        },
        "entities" : [ {"Tint" : [ 1, 2, 3 ], "Box" : [ 4, {"y" : 5} ]} ]
    });
    CHECK_OK(f->world, level_load(f->world, ENTITIES({
                                      "name" : "a",
                                      "Position" : [ 1, 2 ],
                                      "game.Chest" : {"hinges" : [ [ 1, 90 ], {"side" : 2} ]}
                                  },
                                                     {"name" : "b", "Position" : [ 3, 4 ]})));
    CHECK_TEXT(level_value(f->world, "a", "Position"), "{x: 1, y: 2}");
    CHECK_TEXT(level_value(f->world, "b", "Position"), "{x: 3, y: 4}");
    CHECK_TEXT(level_value(f->world, "a", "game.Chest.hinges"),
               "[{side: 1, angle: 90}, {side: 2, angle: 0}]");

    varve_bytes again = {0};
    varve_content *content = varve_json_read_memory(text, strlen(text), NULL, NULL);
    CHECK_EQ(varve_json_write_memory(content, &again, NULL, NULL), VARVE_OK);
    CHECK(strstr(again.data, "\"Box\": {\"size\": 4, \"at\": {\"y\": 5}}") &&
          strstr(again.data, "{\"rgb\": [1, 2, 3]}"));
    varve_content_destroy(content);
    varve_bytes_release(&again);
}

JSON_TEST(json_shorthand, bars_join_flags) {
    static const varve_enumerator layers[] = {
        {"None", 0}, {"Ground", 1}, {"Air", 2}, {"Water", 4}, {"Deep", 24}};
    for (int is_declared = 0; is_declared <= 1; is_declared++) {
        const varve_field field = {.name = "layers",
                                   .kind = VARVE_ENUM,
                                   .size = 1,
                                   .enumerators = layers,
                                   .enumerator_count = LENGTH(layers),
                                   .bit_flags = is_declared};
        const varve_component type = varve_register(
            f->world, &(varve_component_desc){.name = "Hits", .size = 1, .fields = &field, .field_count = 1});
        CHECK_OK(f->world, level_load(f->world, ENTITIES({"name" : "a", "Hits" : {"layers" : "Ground|Air"}},
                                                         {"name" : "b", "Hits" : ["Water | 64"]})));
        CHECK_EQ(*(const uint8_t *)varve_get(f->world, varve_find(f->world, "a"), type), 3);
        CHECK_EQ(*(const uint8_t *)varve_get(f->world, varve_find(f->world, "b"), type), 68);
        REFUSED(ENTITIES({"Hits" : ["Ground|Aer"]}), "did you mean Air?");
        REFUSED(ENTITIES({"Hits" : ["Ground|"]}), "Hits[0]");
        REFUSED(ENTITIES({"Hits" : ["Ground|010"]}), "begins with a zero");
        CHECK_EQ(level_load(f->world, ENTITIES({"Hits" : ["Deep|Air"]})),
                 is_declared ? VARVE_OK : VARVE_ERR_FORMAT);

        varve_bytes text = level_save(f->world, VARVE_SAVE_LEVEL), again = {0};
        CHECK(strstr(text.data, is_declared ? "{\"layers\": \"Ground|Air\"}" : "{\"layers\": 3}") &&
              strstr(text.data, "{\"layers\": 68}"));
        varve_content *content = varve_json_read_memory(text.data, text.size, NULL, NULL);
        CHECK_EQ(varve_json_write_memory(content, &again, NULL, NULL), VARVE_OK);
        CHECK_TEXT(again.data, text.data);

        /* A program that lacks the type may meet it in both formats. */
        varve_world *bare = varve_world_create(NULL);
        CHECK_OK(bare, varve_content_load(bare, content, NULL));
        CHECK_OK(bare, varve_save_memory(bare, &again, NULL));
        CHECK_OK(bare, varve_load_memory(bare, again.data, again.size,
                                         &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
        varve_world_destroy(bare);
        varve_content_destroy(content);
        varve_bytes_release(&text);
        varve_bytes_release(&again);
        CHECK_OK(f->world, varve_world_clear(f->world));
        CHECK_OK(f->world, varve_unregister(f->world, type));
    }
}

JSON_TEST(json_shorthand, text_that_begins_with_a_zero_is_no_decimal) {
    REFUSED(ENTITIES({"Health" : {"points" : "008000"}}), "Health.points: \"008000\" begins with a zero");
    REFUSED(ENTITIES({"Position" : {"x" : "-012"}}), "begins with a zero");
    REFUSED(ENTITIES({"game.Chest" : {"lid" : "01"}}), "begins with a zero");
    CHECK_OK(
        f->world,
        level_load(f->world, ENTITIES({"name" : "a", "Health" : ["0x008000"], "Position" : [ "0.5", "0" ]})));
    CHECK_TEXT(level_value(f->world, "a", "Health.points"), "32768");
}

JSON_TEST(json_shorthand, a_schema_is_read_and_written) {
    varve_bytes text = {0}, again = {0};
    CHECK_OK(f->world, level_load(f->world, JSON({"$schema" : "a.json", "varve" : 1})));
    REFUSED(JSON({"$schema" : 1, "varve" : 1}), "$schema: expected text");
    CHECK_OK(f->world, varve_json_save_memory(f->world, &text, &(varve_save_desc){.schema = "../b.json"}));
    varve_content *content = varve_json_read_memory(text.data, text.size, NULL, NULL);
    CHECK_TEXT(varve_content_inspect(content)->schema, "../b.json");
    CHECK_EQ(varve_json_write_memory(content, &again, NULL, NULL), VARVE_OK);
    CHECK_TEXT(again.data, text.data);
    varve_content_destroy(content);
    varve_bytes_release(&text);
    varve_bytes_release(&again);
}

#define TOWER(version, tag)                           \
    "{\"varve\": " version ", \"entities\": [{\"" tag \
    "\": true, \"children\": [{\"children\": [{\"name\": \"gun\"}]}, {}]}]}"

JSON_TEST(json_shorthand, a_tag_on_a_root_covers_its_children_or_gets_a_note) {
    static const struct {
        const char *text;
        uint32_t tag;
        size_t bare; /* what the note counts */
    } cases[] = {
        {TOWER("2", "varve.Prefab"), 1, 0},
        {TOWER("2", "varve.Disabled"), 2, 0},
        {TOWER("1", "varve.PrefabRoot"), 1, 0},
        {TOWER("1", "varve.Prefab"), 1, 2},
        {TOWER("1", "varve.Disabled"), 2, 2},
        {LEVEL_OF({"name" : "tower", "varve.Prefab" : true}, {"name" : "gun", "parent" : "tower"}), 1, 1},
        {ENTITIES({
             "varve.Inactive" : true,
             "children" : [ {"varve.Disabled" : true, "children" : [ {"name" : "gun"} ]} ]
         }),
         2, 0},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        check_context("%s", cases[i].text);
        varve_file_report report;
        varve_world *world = fixture_twin(f);
        CHECK_OK(world, varve_json_load_memory(world, cases[i].text, strlen(cases[i].text),
                                               &(varve_load_desc){.report = &report}));
        CHECK_EQ(varve_has(world, varve_find(world, "gun"), (varve_component){cases[i].tag}),
                 cases[i].bare == 0);
        CHECK_EQ(report.note_count, cases[i].bare > 0);
        CHECK(cases[i].bare == 0 ||
              (report.notes->kind == VARVE_NOTE_NOT_INHERITED && report.notes->count == cases[i].bare));
        varve_file_report_release(&report);
        varve_world_destroy(world);
    }
}
