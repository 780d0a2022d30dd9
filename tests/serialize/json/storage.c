/* Version 2 of the format: sparse components and toggles. */
#include "tests/serialize/content/battle.h"
#include "tests/serialize/json/level.h"

#include <string.h>

#define VERSION_2(...) "{\"varve\": 2, " #__VA_ARGS__ "}"
#define REFUSED(text, message) CHECK_FAILS(f->world, level_load(f->world, text), VARVE_ERR_FORMAT, message)

static const varve_load_desc replace = {.flags = VARVE_LOAD_REPLACE};

JSON_TEST(json_storage, the_sample_of_version_2_loads) {
    const battle built = battle_register(fixture_twin(f), BATTLE_MIXED);
    battle_fill(&built, BATTLE_SAMPLE_COUNT);
    battle_register(f->world, BATTLE_MIXED);
    CHECK_OK(f->world,
             varve_json_load_file(f->world, VARVE_TEST_FOLDER "/serialize/json/version-2.json", &replace));
    CHECK_EQ(varve_checksum(f->world, 0), varve_checksum(built.world, 0));
    varve_world_destroy(built.world);
}

JSON_TEST(json_storage, converts_to_binary_and_back_without_loss) {
    level_fill(f);
    const battle field = battle_register(f->world, BATTLE_MIXED);
    battle_fill(&field, 100);
    level_check_conversion(f->world, 0);
    level_check_conversion(f->world, VARVE_SAVE_HANDLES);
}

JSON_TEST(json_storage, a_change_of_storage_changes_no_line_of_an_entity) {
    const battle mixed = battle_register(fixture_twin(f), BATTLE_MIXED);
    const battle other =
        battle_register(fixture_twin(f), (battle_flags){VARVE_TOGGLE, VARVE_SPARSE | VARVE_TOGGLE, 0});
    battle_fill(&mixed, BATTLE_SAMPLE_COUNT);
    varve_bytes before = level_save(mixed.world, 0);
    CHECK(strstr(before.data, "\"Stunned\": {\"sparse\": true}") &&
          strstr(before.data, "\"off\": [\"Poison\", \"Shield\"]"));
    CHECK_OK(other.world, level_load(other.world, before.data));
    varve_bytes after = level_save(other.world, 0);
    CHECK_TEXT(strstr(after.data, "\"entities\""), strstr(before.data, "\"entities\""));
    varve_bytes_release(&before);
    varve_bytes_release(&after);
    varve_world_destroy(mixed.world);
    varve_world_destroy(other.world);
}

JSON_TEST(json_storage, by_hand_a_type_has_the_storage_that_the_program_gives_it) {
    const battle field = battle_register(f->world, BATTLE_MIXED);
    const char text[] = VERSION_2("entities"
                                  : [
                                      {
                                          "name" : "a",
                                          "off" : [ "Poison", "Health" ],
                                          "Health" : {},
                                          "Poison" : {"source" : "b"},
                                          "Shield" : {}
                                      },
                                      {
                                          "name" : "b",
                                          "off" : [ "Shield", "Health" ],
                                          "Health" : {},
                                          "Poison" : {"source" : "b"},
                                          "Shield" : {}
                                      },
                                      {"name" : "c", "id" : "b", "Stunned" : true}
                                  ]);
    varve_file_report report;
    CHECK_OK(f->world,
             varve_json_load_memory(f->world, text, strlen(text), &(varve_load_desc){.report = &report}));
    CHECK(report.note_count == 1 && report.notes->kind == VARVE_NOTE_SWITCHED_ON && report.notes->count == 2);
    CHECK_TEXT(report.notes->component, "Health");
    varve_file_report_release(&report);
    const varve_entity a = varve_find(f->world, "a"), b = varve_find(f->world, "b"),
                       c = varve_find(f->world, "c");
    CHECK(!varve_is_on(f->world, a, field.poison) && varve_is_on(f->world, a, field.shield));
    CHECK(varve_is_on(f->world, b, field.poison) && !varve_is_on(f->world, b, field.shield));
    CHECK_EQ(((const Poison *)varve_get(f->world, a, field.poison))->source, c);
    CHECK(varve_has(f->world, c, field.stunned));
    CHECK_OK(f->world, level_load(f->world, ENTITIES({"name" : "d", "Poison" : {"damage" : 3}})));
    CHECK_TEXT(level_value(f->world, "d", "Poison.damage"), "3");
}

JSON_TEST(json_storage, an_unknown_value_with_omitted_fields_keeps_its_storage_and_its_switch) {
    const char text[] =
        VERSION_2("types"
                  : {
                      "Aura" : {
                          "sparse" : true,
                          "toggle" : true,
                          "fields" : [ {"name" : "a", "kind" : "u8"}, {"name" : "b", "kind" : "u8"} ]
                      }
                  },
                    "entities"
                  : [ {"Aura" : {"a" : 1}, "off" : ["Aura"]} ]);
    varve_content *content = varve_json_read_memory(text, strlen(text), NULL, NULL);
    varve_error error;
    CHECK_EQ(varve_content_write_memory(content, &(varve_bytes){0}, NULL, &error), VARVE_ERR_MISSING);
    CHECK_ERROR(&error, VARVE_ERR_MISSING, "entity 0 leaves out Aura.b");
    varve_content_destroy(content);
    CHECK_OK(f->world, level_load(f->world, text));
    varve_bytes saved = level_save(f->world, 0);
    CHECK(strstr(saved.data, "\"sparse\": true, \"toggle\": true") &&
          strstr(saved.data, "\"Aura\": {\"a\": 1},"));
    CHECK(strstr(saved.data, "\"off\": [\"Aura\"]"));
    varve_bytes_release(&saved);
}

JSON_TEST(json_storage, a_component_named_off_needs_its_escape_only_in_version_2) {
    CHECK(varve_spawn(f->world, &(varve_value){VARVE_TAG(f->world, off), NULL}, 1));
    varve_bytes first = level_save(f->world, 0);
    CHECK(strstr(first.data, "\"varve\": 1") && !strstr(first.data, "$off"));
    level_check_conversion(f->world, 0);
    const battle field = battle_register(f->world, BATTLE_MIXED);
    battle_fill(&field, BATTLE_SAMPLE_COUNT);
    varve_bytes second = level_save(f->world, 0);
    CHECK(strstr(second.data, "\"varve\": 2") && strstr(second.data, "\"$off\": {}"));
    level_check_conversion(f->world, 0);
    varve_bytes_release(&first);
    varve_bytes_release(&second);
}

JSON_TEST(json_storage, each_mistake_has_its_own_message) {
    battle_register(f->world, BATTLE_MIXED);
    REFUSED(VERSION_2("entities"
                      : [ {"off" : ["Shield"]} ]),
            "entities[0].off[0]: the entity has no component \"Shield\" to be off");
    REFUSED(VERSION_2("entities" : [ {"Shield" : {}, "off" : ["Sheild"]} ]), "did you mean \"Shield\"?");
    REFUSED(VERSION_2("entities"
                      : [ {"Shield" : {}, "off" : [ "Shield", "Shield" ]} ]),
            "off[1]: Shield is listed twice");
    REFUSED(VERSION_2("entities"
                      : [ {"Shield" : {}, "off" : "Shield"} ]),
            "entities[0].off: expected an array");
    REFUSED(VERSION_2("entities" : [ {"Shield" : {}, "off" : [1]} ]), "entities[0].off[0]: expected");
    REFUSED(VERSION_2("entities" : [ {"Stunned" : {}, "$Stunned" : {}} ]), "it has Stunned twice");
    REFUSED(VERSION_2("entities" : [ {"varve.Off.Shield" : true} ]), "is a switch");
    REFUSED(VERSION_2("types" : {"T" : {}}, "entities" : [ {"T" : {}, "off" : ["T"]} ]), "T cannot be off");
    REFUSED(ENTITIES({"Shield" : {}, "off" : ["Shield"]}), "\"off\" is new in version 2");
    REFUSED(JSON({"varve" : 1, "types" : {"T" : {"sparse" : true}}, "entities" : [ {"T" : {}} ]}),
            "\"sparse\" is new in version 2");
    CHECK_EQ(varve_next_entity(f->world, 0), 0);
}

JSON_TEST(json_storage, a_tag_with_the_name_of_a_switch_switches_nothing) {
    const battle field = battle_register(f->world, BATTLE_MIXED);
    CHECK_OK(f->world, level_load(f->world, JSON({
                                      "varve" : 1,
                                      "types" : {"varve.Off.Shield" : {}},
                                      "entities" : [ {"Shield" : {}, "varve.Off.Shield" : {}} ]
                                  })));
    CHECK(varve_is_on(f->world, varve_next_entity(f->world, 0), field.shield));
}
