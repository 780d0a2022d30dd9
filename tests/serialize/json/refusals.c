/* Whatever does not load gets a cause and a place, and leaves the world as it was. */
#include "tests/serialize/json/level.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check_refusal(fixture *f, const char *text, varve_limits limits, varve_status status,
                          const char *message) {
    check_context("%.200s", text);
    const uint64_t before = varve_checksum(f->world, 0);
    const varve_load_desc desc = {.flags = VARVE_LOAD_REPLACE, .limits = limits};
    CHECK_FAILS(f->world, varve_json_load_memory(f->world, text, strlen(text), &desc), status, message);
    CHECK_EQ(varve_checksum(f->world, 0), before);
}

#define MALFORMED(text, message) check_refusal(f, text, (varve_limits){0}, VARVE_ERR_FORMAT, message)
#define TOO_MUCH(text, message) check_refusal(f, text, (varve_limits){0}, VARVE_ERR_LIMIT, message)

/* A file whose third line is this text, between two good entities. */
#define LINE_3(text) "{\"varve\": 1, \"entities\": [\r\n{\"Health\": {}},\n" text ",\n{\"Health\": {}}\n]}"
#define WITH_FIELD(...) \
    "{\"varve\": 1, \"entities\": [{\"T\": {}}], \"types\": {\"T\": {\"fields\": [" #__VA_ARGS__ "]}}}"

JSON_TEST(json_refusals, bad_syntax_is_named_with_its_line) {
    level_fill(f);
    MALFORMED(LINE_3("{\"Position\": {\"x\": 1 \"y\": 2}}"),
              "line 3, column 22: expected a comma or }, at '\"y\": 2}},'");
    MALFORMED(LINE_3("{\"Position\": {\"x\": 1, \"x\": 2}}"), "line 3, column 23: duplicate key, at '\"x\"");
    MALFORMED(LINE_3("{\"Position\": {\"x\": 1,5}}"),
              "line 3, column 22: expected a key between double quotes");
    MALFORMED(LINE_3("{\"Position\": {\"x\": 1}"), "line 4, column 1: expected a key between double quotes");
    MALFORMED(LINE_3("{\"Position\": {\"x\": 1}}}"), "line 3, column 23: expected a comma or ]");
    MALFORMED(LINE_3("{\"Position\" {}}"), "line 3, column 13: expected a colon");
    MALFORMED(LINE_3("{\"Position\": }"), "line 3, column 14: expected a value");
    MALFORMED(LINE_3("{,}"), "line 3, column 2: expected a key");
    MALFORMED(LINE_3("{Position: {}}"), "line 3, column 2: expected a key between double quotes");
    MALFORMED(LINE_3("{'Position': {}}"), "line 3, column 2: text goes between double quotes");
    MALFORMED(LINE_3("{\xe2\x80\x9cHealth\xe2\x80\x9d: {}}"), "line 3, column 2: a character outside ASCII");
    MALFORMED(LINE_3("{\"name\": \"door}"), "line 3, column 10: the text has no closing quote");
    MALFORMED(LINE_3("{} # note"), "line 3, column 4: a comment begins with //");
    MALFORMED(LINE_3("{} /* note"), "line 3, column 4: a comment begins with //, or lies between");
    MALFORMED(LINE_3("{\"name\": \"C:\\maps\"}"), "line 3, entities[1].name: invalid escape");
    MALFORMED(LINE_3("{\"name\": \"caf\xe9\"}"), "line 3, entities[1].name: the text is not UTF-8");
    MALFORMED(LINE_3("{\"name\": \"a\\u0000b\"}"), "line 3, entities[1].name: text cannot hold \\u0000");
    MALFORMED(ENTITIES() "\n{}", "line 2, column 1: there is more after the last }");
    MALFORMED("{\"varve\": 1,\n\"entities\": [{}, {", "line 2, column 18: the text ends before");
    MALFORMED(" // nothing\n", "the text is empty");
}

JSON_TEST(json_refusals, a_misspelt_name_is_never_dropped) {
    MALFORMED(LINE_3("{\"Health\": {\"pionts\": 1}}"),
              "line 3, entities[1].Health.pionts: there is no field \"pionts\"; did you mean \"points\"?");
    MALFORMED(ENTITIES({"children" : [ {}, {"game.Chest" : {"items" : [ {"Weight" : 1} ]}} ]}),
              "entities[0].children[1].game.Chest.items[0].Weight: there is no field");
    MALFORMED(ENTITIES({"Enemy" : {"x" : 1}}), "there is no field \"x\"");
    MALFORMED(
        ENTITIES({"position" : {}}),
        "there is no component \"position\" in this program or in \"types\"; did you mean \"Position\"?");
    MALFORMED(ENTITIES({"Disabled" : {}}), "did you mean \"varve.Disabled\"?");
    MALFORMED(ENTITIES({"parnet" : 1}), "did you mean \"parent\"?");
    MALFORMED(ENTITIES({"game.Chest" : {"lid" : "open"}}), "its enumerators; did you mean Open?");
    MALFORMED(JSON({"varve" : 1, "entites" : []}), "there is no key \"entites\"; did you mean \"entities\"?");
    MALFORMED(JSON({"varve" : 1, "resources" : {"Scor" : {}}}), "resources.Scor: there is no component");
    MALFORMED(WITH_FIELD({"name" : "a", "kind" : "f33"}), "types.T.fields[0].kind: there is no kind \"f33\"");
    MALFORMED(WITH_FIELD({"name" : "a", "kind" : "u8", "cuont" : 2}), "did you mean \"count\"?");
    MALFORMED(ENTITIES({"\u001b[2J\ufdd0ff" : {}}), "there is no component \"?[2J?\"");
}

JSON_TEST(json_refusals, a_value_of_the_wrong_type_or_size_is_named_with_its_path) {
    MALFORMED(LINE_3("{\"Position\": [1, 2, 3]}"),
              "line 3, entities[1].Position: an array gives every field in order, and there are 2, not 3");
    MALFORMED(ENTITIES({"Enemy" : []}), "Enemy: expected an object, not an array");
    MALFORMED(LINE_3("7"), "line 3, entities[1]: expected an object, not 7");
    MALFORMED(ENTITIES({"Position" : {"x" : null}}), "Position.x: expected a number, not null");
    MALFORMED(ENTITIES({"Position" : {"x" : true}}), "Position.x: \"true\" is no way to write a VARVE_F32");
    MALFORMED(ENTITIES({"Position" : {"x" : "1,5"}}), "Position.x: \"1,5\" is no way to write a VARVE_F32");
    MALFORMED(ENTITIES({"name" : 5}), "name: expected text between double quotes, not 5");
    MALFORMED(ENTITIES({"Enemy" : false}), "Enemy: expected an object, not false");
    MALFORMED(ENTITIES({"children" : {}}), "children: expected an array, not an object");
    MALFORMED(ENTITIES({"game.Chest" : {"size" : [1]}}), "size: the field has 2 elements, not 1");
    MALFORMED(ENTITIES({"Target" : {"entity" : 1.5}}), "entity: expected an id");
    MALFORMED(ENTITIES({"name" : "a", "varve.Name" : {}}), "it has varve.Name twice");
    TOO_MUCH(ENTITIES({"Health" : {"points" : 1.5}}), "Health.points: \"1.5\" is not whole");
    TOO_MUCH(ENTITIES({"Health" : {"points" : 2147483648}}), "does not fit a VARVE_I32");
    TOO_MUCH(ENTITIES({"Position" : {"x" : 1e39}}), "does not fit a VARVE_F32");
    TOO_MUCH(ENTITIES({"game.Chest" : {"gold" : -1}}), "does not fit a VARVE_U64");
    TOO_MUCH(ENTITIES({"game.Chest" : {"locked" : 2}}), "does not fit a VARVE_BOOL");
    TOO_MUCH(ENTITIES({"game.Chest" : {"code" : "1234567"}}), "room for 6 bytes of text, not 7");

    CHECK(varve_register(f->world, &(varve_component_desc){.name = "Blob", .size = 4}).id);
    check_refusal(f, ENTITIES({"Blob" : {}}), (varve_limits){0}, VARVE_ERR_MISMATCH, "declares no fields");
}

JSON_TEST(json_refusals, ids_and_handles_must_add_up) {
    MALFORMED(ENTITIES({"id" : "Hall "}, {"parent" : "hall"}),
              "no entity has the id \"hall\"; did you mean \"Hall \"?");
    MALFORMED(LINE_3("{\"Target\": {\"entity\": \"hero\"}}"),
              "line 3, column 23: no entity has the id \"hero\"");
    MALFORMED(ENTITIES({"name" : "hall"}, {"parent" : "cellar"}), "\"cellar\", nor that name or path");
    MALFORMED(ENTITIES({"id" : 1}, {"id" : "1"}), "entities[1].id: another entity has the id \"1\"");
    MALFORMED(LINE_3("{\"id\": 1, \"parent\": 1}"), "line 3, column 1: entity 1 is its own ancestor");
    MALFORMED(ENTITIES({"id" : 1, "children" : [ {"parent" : 1} ]}), "has its parent already");
    MALFORMED(JSON({"varve" : 1, "handles" : {}, "entities" : [ {} ]}), "it needs an unused handle");
    MALFORMED(JSON({"varve" : 1, "handles" : {}, "entities" : [ {"id" : "door"} ]}), "expected a handle");
    MALFORMED(JSON({"varve" : 1, "handles" : {}, "entities" : [ {"id" : "1v0"}, {"id" : "1v1"} ]}),
              "two handles have slot 1");
    MALFORMED(JSON({"varve" : 1, "handles" : {}, "entities" : [ {"id" : "1v0", "parent" : "dead 2v0"} ]}),
              "parent is dead");
    MALFORMED("{\"varve\": 1, \"handles\": {\"next\": [\"2v1\",\n\"1v1\"]}}",
              "line 2, column 1: the handles to come are out of order");
}

JSON_TEST(json_refusals, a_description_must_keep_the_rules_of_fields) {
    MALFORMED(WITH_FIELD({"name" : "a"}), "types.T.fields[0]: it needs \"kind\"");
    MALFORMED(WITH_FIELD({"name" : "a", "kind" : "text"}), "a field of this kind needs \"size\"");
    MALFORMED(WITH_FIELD({"name" : "a", "kind" : "u8", "items" : "u8"}),
              "a field of this kind has no \"items\"");
    MALFORMED(WITH_FIELD({"name" : "a", "kind" : "u8", "count" : 0}), "a count is at least 1");
    MALFORMED(WITH_FIELD({"name" : "a", "kind" : "u8"}, {"name" : "a", "kind" : "u8"}),
              "types.T: T: two fields are named \"a\"");
    MALFORMED(WITH_FIELD({"name" : "a", "kind" : "list", "items" : "list"}), "items cannot be lists");
}

JSON_TEST(json_refusals, what_is_not_json_is_refused_wherever_it_is) {
#define UNUSED_TYPE(value) "{\"varve\": 1, \"types\": {\"T\": {\"notes\": [1, " value "]}}}"
    MALFORMED(UNUSED_TYPE("tru"), "line 1, types.T.notes[1]: tru is not JSON");
    MALFORMED(UNUSED_TYPE("1.2.3"), "1.2.3 is not JSON");
    MALFORMED(UNUSED_TYPE("-"), "- is not JSON");
    MALFORMED(UNUSED_TYPE("\"\\q\""), "invalid escape");
    MALFORMED(UNUSED_TYPE("\"\\ud800\""), "types.T.notes[1]");
    MALFORMED(UNUSED_TYPE("\"a\tb\""), "control character");
    MALFORMED(UNUSED_TYPE("\"caf\xe9\""), "not UTF-8");
    CHECK_OK(f->world,
             level_load(f->world, UNUSED_TYPE("null, true, -1e999, 0x1f, \"\\u00e9\", {\"a\": []}")));
    MALFORMED(ENTITIES({"game.Chest" : {"lid" : Ajar}}), "is not one of its enumerators");
}

JSON_TEST(json_refusals, an_enumerator_or_a_next_handle_needs_no_quotes) {
    static const char text[] = "{\"varve\": 1, \"handles\": {\"next\": [2v5]}, \"entities\": ["
                               "{\"id\": \"1v3\", \"name\": \"box\", \"game.Chest\": {\"lid\": Open}}]}";
    CHECK_OK(f->world, varve_json_load_memory(f->world, text, strlen(text),
                                              &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_TEXT(level_value(f->world, "box", "game.Chest.lid"), "Open");
    CHECK_EQ(varve_create(f->world), UINT64_C(5) << 32 | 2);
}

JSON_TEST(json_refusals, both_readers_say_what_a_foreign_file_is) {
    static const char *const cases[][2] = {
        {"```json\n" ENTITIES() "\n```\n", "it has a Markdown code fence"},
        {"Here is the level:\r\n\r\n  ~~~\r\n" ENTITIES() "\r\n~~~", "it has a Markdown code fence"},
        {"<<<<<<< HEAD\n{", "the markers of a merge conflict"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\n", "Git LFS pointer"},
        {"\xef\xbb\xbf\n<!DOCTYPE html>", "XML or HTML"},
        {"\x1f\x8b\x08", "gzip"},
        {"\xef\xbf\xbdVARVE\r\n", "taking it for text"},
        {"iVZBUlZFDQoBAAAA", "base64"},
        {"entities:\n  - name: hero\n", "it is text that begins 'entities:'"},
        {"level = " ENTITIES(), "it is text that begins 'level = {"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        MALFORMED(cases[i][0], cases[i][1]);
        CHECK_FAILS(f->world, varve_load_memory(f->world, cases[i][0], strlen(cases[i][0]), NULL),
                    VARVE_ERR_FORMAT, cases[i][1]);
    }
    static const uint16_t wide[] = u"\ufeff\r\n{\"varve\": 1}";
    CHECK_FAILS(f->world, varve_load_memory(f->world, wide, sizeof wide, NULL), VARVE_ERR_FORMAT,
                "it looks like JSON");
    CHECK_FAILS(f->world, varve_load_memory(f->world, (char[64]){0}, 64, NULL), VARVE_ERR_FORMAT,
                "only zeros");
    CHECK_FAILS(f->world, varve_load_memory(f->world, "\x7f\x45LF\x02", 5, NULL), VARVE_ERR_FORMAT,
                "the signature differs at byte 0");
}

JSON_TEST(json_refusals, foreign_and_newer_files_each_have_their_own_message) {
    MALFORMED(JSON({"name" : "left-pad"}), "it is JSON, but not varve's");
    MALFORMED(JSON([ 1, 2 ]), "it is JSON, but not varve's");
    MALFORMED(JSON({"layers" : [], "varve" : 3}),
              "format version 3 is newer than this library's, which is 2");
    MALFORMED(LINE_3("<level/>"), "line 3, column 1: this character has no place in JSON");
    MALFORMED(LINE_3("<<<<<<< HEAD"), "line 3, column 1: a merge conflict is not resolved");
    MALFORMED(ENTITIES() "\n```\n", "line 2, column 1: a Markdown code fence is not part of JSON");

    varve_bytes binary = {0};
    CHECK_OK(f->world, varve_save_memory(f->world, &binary, NULL));
    CHECK_FAILS(f->world, varve_json_load_memory(f->world, binary.data, binary.size, NULL), VARVE_ERR_FORMAT,
                "it is a binary .varve file");
    varve_bytes_release(&binary);
    CHECK_FAILS(f->world, varve_json_load_file(f->world, NULL, NULL), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_FAILS(f->world, varve_json_save_file(f->world, NULL, NULL), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_EQ(varve_json_load_file(NULL, "level.json", NULL), VARVE_ERR_ARGUMENT);
}

JSON_TEST(json_refusals, text_cut_at_any_length_is_refused) {
    level_fill(f);
    varve_bytes text = level_save(f->world, VARVE_SAVE_HANDLES);
    const uint64_t before = varve_checksum(f->world, 0);
    for (size_t size = 1; size < text.size - 1; size++) {
        check_context("%zu bytes", size);
        char *cut = memcpy(malloc(size), text.data, size);
        CHECK_FAILS(f->world, varve_json_load_memory(f->world, cut, size, NULL), VARVE_ERR_FORMAT, "line ");
        free(cut);
    }
    CHECK_EQ(varve_checksum(f->world, 0), before);
    varve_bytes_release(&text);
}

JSON_TEST(json_refusals, limits_are_kept) {
    check_refusal(f, ENTITIES({}, {}), (varve_limits){.max_bytes = 20}, VARVE_ERR_LIMIT, "max_bytes");
    check_refusal(f, ENTITIES({}, {}), (varve_limits){.max_entities = 1}, VARVE_ERR_LIMIT, "max_entities");
    check_refusal(f, ENTITIES({"game.Chest" : {}}), (varve_limits){.max_depth = 1}, VARVE_ERR_LIMIT,
                  "max_depth");

    static char deep[100000];
    memset(deep, '[', sizeof deep - 1);
    TOO_MUCH(deep, "line 1, column 257: objects and arrays nest deeper");
    size_t length = (size_t)sprintf(deep, "{\"varve\": 1, \"entities\": [");
    for (int i = 0; i < 400; i++) {
        length += (size_t)sprintf(deep + length, i < 200 ? "{\"children\": [" : "]}");
    }
    sprintf(deep + length, "]}");
    TOO_MUCH(deep, "nest deeper");
}

JSON_TEST(json_refusals, a_small_file_cannot_claim_much_memory) {
    TOO_MUCH(WITH_FIELD({"name" : "a", "kind" : "u64", "count" : 4000000000}), "a field has at most");
    TOO_MUCH(WITH_FIELD({"name" : "a", "kind" : "text", "size" : 200000000}), "max_expansion");
    TOO_MUCH(
        JSON({
            "varve" : 1,
            "types" :
                {"T" : {"fields" : [ {"name" : "a", "kind" : "list", "items" : "text", "size" : 9000000} ]}},
            "entities" : [ {"T" : {"a" : [ "", "", "", "", "" ]}} ]
        }),
        "max_expansion");
    TOO_MUCH(JSON({
                 "varve" : 1,
                 "types" : {"T" : {"fields" : [ {"name" : "a", "kind" : "text", "size" : 9000000} ]}},
                 "entities" : [ {"T" : {}}, {"T" : {}}, {"T" : {}}, {"T" : {}} ]
             }),
             "max_expansion");
}

JSON_TEST(json_refusals, running_out_of_memory_anywhere_changes_nothing) {
    level_fill(f);
    varve_bytes text = level_save(f->world, VARVE_SAVE_HANDLES), old = level_save(f->world, 0);
    const size_t old_size = old.size;
    const uint64_t before = varve_checksum(f->world, 0);
    for (int step = 0; step < 3; step++) {
        for (size_t nth = 1;; nth++) {
            check_context("step %d, allocation %zu", step, nth);
            varve_error error = {0};
            counter_fail_from(&f->memory, nth);
            if (step == 0) {
                error.status =
                    varve_json_save_memory(f->world, &old, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES});
            } else if (step == 1) {
                const varve_json_read_desc desc = {.allocator = counter_allocator(&f->memory)};
                varve_content_destroy(varve_json_read_memory(text.data, text.size, &desc, &error));
            } else {
                error.status = varve_json_load_memory(f->world, text.data, text.size, NULL);
            }
            counter_recover(&f->memory);
            if (error.status == VARVE_OK) {
                CHECK(nth > 3);
                break;
            }
            CHECK_EQ(error.status, VARVE_ERR_MEMORY);
            CHECK_EQ(varve_checksum(f->world, 0), before);
            CHECK_EQ(strlen(old.data), step == 0 ? old_size : text.size);
        }
    }
    CHECK_TEXT(old.data, text.data);
    varve_bytes_release(&old);
    varve_bytes_release(&text);
}
