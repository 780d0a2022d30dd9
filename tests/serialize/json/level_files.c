/* VARVE_SAVE_LEVEL: what a level holds, and how it loads. */
#include "tests/serialize/json/level.h"
#include "tests/support/theatre.h"

#include <stdio.h>
#include <string.h>

#define REFUSED(text, message) CHECK_FAILS(f->world, level_load(f->world, text), VARVE_ERR_FORMAT, message)

static const varve_save_desc as_level = {.flags = VARVE_SAVE_LEVEL};
static const varve_load_desc replace = {.flags = VARVE_LOAD_REPLACE};

/* Releases the text too. */
static void check_saves_as(varve_world *world, varve_bytes *expected) {
    varve_bytes text = level_save(world, VARVE_SAVE_LEVEL);
    CHECK_TEXT(text.data, expected->data);
    varve_bytes_release(&text);
    varve_bytes_release(expected);
}

static void check_comes_back(varve_world *from, varve_world *to) {
    varve_bytes text = level_save(from, VARVE_SAVE_LEVEL);
    CHECK_OK(to, varve_json_load_memory(to, text.data, text.size, &replace));
    CHECK_VALID(to);
    check_saves_as(to, &text);
}

static size_t noted(const varve_file_report *report, varve_note_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < report->note_count; i++) {
        count += report->notes[i].kind == kind ? report->notes[i].count : 0;
    }
    return count;
}

/* The names of an entity's children, or of the roots, with nothing between them. */
static const char *names_under(varve_world *world, const char *parent) {
    static char names[64];
    size_t length = 0;
    for (varve_entity each = parent ? varve_first_child(world, varve_find(world, parent))
                                    : varve_next_entity(world, 0);
         each; each = parent ? varve_next_sibling(world, each) : varve_next_entity(world, each)) {
        if (parent || !varve_parent(world, each)) {
            length += (size_t)snprintf(names + length, sizeof names - length, "%s", varve_name(world, each));
        }
    }
    return names;
}

JSON_TEST(level_files, the_sample_loads_and_is_written_the_same) {
    static const char path[] = VARVE_TEST_FOLDER "/serialize/json/version-2-level.json";
    char sample[4096] = "";
    FILE *file = fopen(path, "rb");
    CHECK(file && fread(sample, 1, sizeof sample - 1, file) > 0 && fclose(file) == 0);
    CHECK_OK(f->world, varve_seed_ids(f->world, 1));
    level_fill(f);
    varve_bytes text = level_save(f->world, VARVE_SAVE_LEVEL);
    CHECK_TEXT(text.data, sample);
    CHECK_OK(f->world, varve_json_load_file(f->world, path, &replace));
    CHECK_TEXT(names_under(f->world, "room"), "ratb\xc3\xa4t \xff"
                                              "chest");
    CHECK_EQ(((const Target *)varve_get(f->world, varve_find(f->world, "hunter"), f->target))->entity, 0);
    check_saves_as(f->world, &text);
}

JSON_TEST(level_files, churned_worlds_come_back_as_the_same_bytes) {
    varve_world *twin = fixture_twin(f);
    populate(f, 200, NULL);
    for (uint32_t seed = 1; seed <= 5; seed++) {
        churn(f, seed, 200);
        check_comes_back(f->world, twin);
    }
    varve_world_destroy(twin);
}

JSON_TEST(level_files, a_save_is_no_edit_and_its_ids_outlast_an_undo) {
    level_fill(f);
    varve_undo_stack *undo = varve_undo_create(f->world, NULL);
    const uint64_t checksum = varve_checksum(f->world, 0);
    varve_bytes text = level_save(f->world, VARVE_SAVE_LEVEL);
    CHECK(varve_checksum(f->world, 0) == checksum && !varve_undo_has_edits(undo));
    CHECK_OK(f->world, varve_destroy(f->world, varve_find(f->world, "room")));
    CHECK_OK(f->world, varve_undo_commit(undo, "delete"));
    CHECK_OK(f->world, varve_undo(undo, 0));
    check_saves_as(f->world, &text);
    varve_undo_destroy(undo);
}

JSON_TEST(level_files, ids_last_through_every_kind_of_file) {
    level_fill(f);
    const varve_id id = varve_ensure_id(f->world, varve_find(f->world, "rat"));
    const uint32_t flags[] = {0, VARVE_SAVE_HANDLES, VARVE_SAVE_LEVEL};
    for (size_t i = 0; i < 2 * LENGTH(flags); i++) {
        varve_bytes bytes = {0};
        varve_world *other = varve_world_create(NULL);
        CHECK_OK(f->world, (i % 2 ? varve_save_memory : varve_json_save_memory)(
                               f->world, &bytes, &(varve_save_desc){.flags = flags[i / 2]}));
        CHECK_OK(other, (i % 2 ? varve_load_memory : varve_json_load_memory)(other, bytes.data, bytes.size,
                                                                             &replace));
        CHECK_TEXT(varve_name(other, varve_find_id(other, id)), "rat");
        varve_bytes_release(&bytes);
        varve_world_destroy(other);
    }
}

JSON_TEST(level_files, only_a_file_with_handles_has_the_seed) {
    varve_world *twin = fixture_twin(f);
    CHECK_OK(f->world, varve_seed_ids(f->world, 3));
    varve_bytes plain = level_save(f->world, 0), exact = level_save(f->world, VARVE_SAVE_HANDLES);
    CHECK(!strstr(plain.data, "IdSeed"));
    CHECK_OK(twin, varve_json_load_memory(twin, exact.data, exact.size, &replace));
    CHECK_EQ(varve_checksum(twin, 0), varve_checksum(f->world, 0));
    CHECK_OK(twin, varve_json_load_memory(twin, plain.data, plain.size, &replace));
    CHECK_OK(f->world, varve_json_load_memory(f->world, plain.data, plain.size, &replace));
    CHECK_EQ(varve_ensure_id(twin, varve_create(twin)), varve_ensure_id(f->world, varve_create(f->world)));
    varve_bytes_release(&plain);
    varve_bytes_release(&exact);
    varve_world_destroy(twin);
}

JSON_TEST(level_files, a_second_copy_gets_new_ids_and_keeps_its_references) {
    static const char room[] =
        LEVEL_OF({"id" : "door"}, {"id" : "lever", "Target" : {"entity" : "door"}}, {});
    varve_file_report report;
    CHECK_OK(f->world, level_load(f->world, room));
    const varve_entity door = varve_find_id(f->world, varve_id_from_text("door"));
    CHECK_OK(f->world,
             varve_json_load_memory(f->world, room, strlen(room), &(varve_load_desc){.report = &report}));
    CHECK_EQ(noted(&report, VARVE_NOTE_IDS_RENEWED), 2);
    CHECK(door && varve_find_id(f->world, varve_id_from_text("door")) == door);
    CHECK_EQ(varve_find_id(f->world, varve_id_of(f->world, report.roots[0])), report.roots[0]);
    CHECK_EQ(((const Target *)varve_get(f->world, report.roots[1], f->target))->entity, report.roots[0]);
    CHECK_EQ(varve_id_of(f->world, report.roots[2]), 0);
    varve_file_report_release(&report);
}

JSON_TEST(level_files, a_save_parts_entities_that_were_given_one_id) {
    const varve_entity first = varve_create(f->world), second = varve_create(f->world);
    const varve_id id = varve_ensure_id(f->world, first);
    varve_snapshot *lacking = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_set(f->world, second, varve_lookup(f->world, "varve.Id"), &id));
    varve_snapshot *repeated = varve_snapshot_take(f->world, 0);
    varve_error error;
    CHECK(!varve_content_capture_snapshot(lacking, &as_level, &error));
    CHECK_ERROR(&error, VARVE_ERR_MISSING, "an id for every entity");
    CHECK(!varve_content_capture_snapshot(repeated, &as_level, &error));
    CHECK_ERROR(&error, VARVE_ERR_EXISTS, "two entities have the id");

    varve_file_report report;
    varve_content_destroy(
        varve_content_capture(f->world, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL, .report = &report}));
    CHECK_EQ(noted(&report, VARVE_NOTE_IDS_RENEWED), 1);
    CHECK(varve_id_of(f->world, first) == id &&
          varve_find_id(f->world, varve_id_of(f->world, second)) == second);
    varve_file_report_release(&report);
    varve_snapshot_destroy(lacking);
    varve_snapshot_destroy(repeated);
}

JSON_TEST(level_files, subtrees_alone_get_ids) {
    level_fill(f);
    const varve_entity roots[] = {varve_find(f->world, "rat"), varve_find(f->world, "room")};
    varve_bytes text = {0};
    CHECK_OK(f->world, varve_json_save_memory(
                           f->world, &text,
                           &(varve_save_desc){.flags = VARVE_SAVE_LEVEL, .roots = roots, .root_count = 2}));
    CHECK(varve_id_of(f->world, roots[0]) && !varve_id_of(f->world, varve_find(f->world, "hunter")));
    CHECK_FAILS(f->world,
                varve_json_save_memory(f->world, &text,
                                       &(varve_save_desc){.flags = VARVE_SAVE_LEVEL | VARVE_SAVE_HANDLES}),
                VARVE_ERR_ARGUMENT, "a level has no handles");
    CHECK_EQ(varve_id_of(f->world, varve_find(f->world, "hunter")), 0);
    varve_bytes_release(&text);
}

/* ---- Initial values ---- */

typedef struct Engine {
    float speed;
    int32_t fuel;
} Engine;

static bool to_centimetres(varve_migration *migration, void *user) {
    float speed;
    (void)user;
    CHECK(varve_content_field(migration->old_type, migration->old_value, "speed", VARVE_F32, &speed,
                              sizeof speed));
    ((Engine *)migration->value)->speed = speed * 100;
    return true;
}

static varve_world *engine_world(Engine initial, uint32_t version) {
    static const varve_field fields[] = {VARVE_FIELD(Engine, speed, VARVE_F32),
                                         VARVE_FIELD(Engine, fuel, VARVE_I32)};
    varve_world *world = varve_world_create(NULL);
    CHECK(varve_register(world, &(varve_component_desc){.name = "Engine",
                                                        .size = sizeof(Engine),
                                                        .fields = fields,
                                                        .field_count = 2,
                                                        .initial = &initial,
                                                        .version = version,
                                                        .migrate = to_centimetres})
              .id);
    return world;
}

/* A level of version 1, whose car has the initial speed of 2.5 and no fuel. */
static varve_bytes engine_level(void) {
    varve_world *world = engine_world((Engine){2.5F, 50}, 1);
    CHECK_OK(world, level_load(world, LEVEL_OF({"id" : "car", "name" : "car", "Engine@1" : {"fuel" : 0}})));
    varve_bytes text = level_save(world, VARVE_SAVE_LEVEL);
    CHECK(strstr(text.data, "\"Engine@1\": {\"fuel\": 0}}"));
    varve_world_destroy(world);
    return text;
}

Test(level_files, a_field_that_is_left_out_follows_the_initial_value_and_migrates_from_the_old_one) {
    varve_bytes text = engine_level();
    varve_content *content = varve_json_read_memory(text.data, text.size, NULL, NULL);
    for (uint32_t i = 0; i < 4; i++) {
        varve_world *world = engine_world((Engine){7, 60}, 1 + i / 2);
        CHECK_OK(world, i % 2 ? varve_content_load(world, content, NULL) : level_load(world, text.data));
        CHECK_TEXT(level_value(world, "car", "Engine"),
                   i / 2 ? "{speed: 250, fuel: 0}" : "{speed: 7, fuel: 0}");
        varve_world_destroy(world);
    }
    varve_content_destroy(content);
    varve_bytes_release(&text);
}

Test(level_files, a_program_without_the_types_has_the_values_and_keeps_the_bytes) {
    varve_bytes text = engine_level(), again = {0};
    varve_content *content = varve_json_read_memory(text.data, text.size, NULL, NULL);
    CHECK_EQ(varve_json_write_memory(content, &again, NULL, NULL), VARVE_OK);
    CHECK_TEXT(again.data, text.data);
    CHECK_EQ(varve_content_write_memory(content, &again, NULL, NULL), VARVE_OK);
    varve_world *game = engine_world((Engine){7, 60}, 1), *editor = varve_world_create(NULL),
                *tool = varve_world_create(NULL);
    CHECK_OK(game, varve_load_memory(game, again.data, again.size, NULL));
    CHECK_TEXT(level_value(game, "car", "Engine"), "{speed: 2.5, fuel: 0}");

    CHECK_OK(tool, varve_content_register_types(tool, content));
    CHECK_OK(tool, varve_content_load(tool, content, NULL));
    check_comes_back(tool, editor);
    check_saves_as(editor, &text);
    varve_content_destroy(content);
    varve_bytes_release(&again);
    varve_world_destroy(game);
    varve_world_destroy(editor);
    varve_world_destroy(tool);
}

Test(level_files, a_renamed_field_that_is_left_out_never_becomes_zero) {
    const varve_field fields[] = {{.name = "pace", .kind = VARVE_F32, .size = sizeof(float), .was = "speed"}};
    varve_world *game = varve_world_create(NULL);
    CHECK(varve_register(game, &(varve_component_desc){.name = "Engine",
                                                       .size = sizeof(float),
                                                       .fields = fields,
                                                       .field_count = 1,
                                                       .initial = &(float){7},
                                                       .version = 1})
              .id);
    varve_bytes text = engine_level(), binary = {0};
    CHECK_OK(game, level_load(game, text.data));
    CHECK_TEXT(level_value(game, "car", "Engine.pace"), "7");
    varve_content *content =
        varve_json_read_memory(text.data, text.size, &(varve_json_read_desc){.types = game}, NULL);
    CHECK_EQ(varve_content_write_memory(content, &binary, NULL, NULL), VARVE_OK);
    CHECK_OK(game, varve_load_memory(game, binary.data, binary.size, &replace));
    CHECK_TEXT(level_value(game, "car", "Engine.pace"), "2.5");
    varve_content_destroy(content);
    varve_bytes_release(&text);
    varve_bytes_release(&binary);
    varve_world_destroy(game);
}

Test(level_files, a_type_whose_initial_value_is_unknown_keeps_its_zeros) {
    varve_world *game = engine_world((Engine){7, 60}, 0);
    CHECK_OK(game, level_load(game, ENTITIES({"name" : "car", "Engine" : [ 0, 0 ]})));
    varve_content *content = varve_content_capture(game, NULL);
    for (int registers = 0; registers <= 1; registers++) {
        varve_world *tool = varve_world_create(NULL);
        CHECK_OK(tool, registers ? varve_content_register_types(tool, content) : VARVE_OK);
        varve_world *twin = varve_world_create(&(varve_world_desc){.like = tool});
        CHECK_OK(twin, varve_content_load(twin, content, NULL));
        varve_bytes text = level_save(twin, VARVE_SAVE_LEVEL);
        CHECK_OK(game, varve_json_load_memory(game, text.data, text.size, &replace));
        CHECK_TEXT(level_value(game, "car", "Engine"), "{speed: 0, fuel: 0}");
        varve_bytes_release(&text);
        varve_world_destroy(twin);
        varve_world_destroy(tool);
    }
    varve_content_destroy(content);
    varve_world_destroy(game);
}

Test(level_files, the_record_holds_an_initial_value_of_every_kind) {
    varve_component_desc desc = chest_desc();
    const Chest initial = chest_sample();
    desc.initial = &initial;
    varve_world *game = varve_world_create(NULL), *tool = varve_world_create(NULL);
    CHECK(varve_register(game, &desc).id);
    CHECK_OK(game, level_load(game, LEVEL_OF({"name" : "chest", "game.Chest" : {"gold" : 1}})));
    varve_bytes text = level_save(game, VARVE_SAVE_LEVEL);
    CHECK(strstr(text.data, "\"game.Chest\": {\"gold\": 1}"));
    varve_content *content = varve_json_read_memory(text.data, text.size, NULL, NULL);
    CHECK_OK(tool, varve_content_register_types(tool, content));
    varve_content_destroy(content);
    CHECK_OK(tool, level_load(tool, text.data));
    char expected[1024];
    snprintf(expected, sizeof expected, "%s", level_value(game, "chest", "game.Chest"));
    CHECK_TEXT(level_value(tool, "chest", "game.Chest"), expected);
    check_saves_as(tool, &text);
    varve_world_destroy(game);
    varve_world_destroy(tool);
}

Test(level_files, an_edited_record_is_refused_and_one_for_other_fields_is_ignored) {
    varve_bytes text = engine_level();
    char *record = strstr(text.data, "\"initial\": \"") + strlen("\"initial\": \"");
    varve_error error;
    *record = *record == '0' ? '1' : '0';
    varve_content *content = varve_json_read_memory(text.data, text.size, NULL, NULL);
    CHECK(content && !varve_content_inspect(content)->types[0]->initial);
    record[5] = 'x';
    CHECK(!varve_json_read_memory(text.data, text.size, NULL, &error));
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, "types.Engine.initial: expected the record that varve wrote");
    varve_content_destroy(content);
    varve_bytes_release(&text);
}

/* ---- What a level leaves out ---- */

SCENE_TEST(level_files, a_running_scene_saves_as_it_did_at_rest_and_begins_anew) {
    theatre_cast(t, "door", "A", t->root);
    varve_bytes text = level_save(world, VARVE_SAVE_LEVEL);
    CHECK_OK(world, varve_simulation_begin(world));
    theatre_step(t, 3);
    CHECK_OK(world, varve_events_open(world, t->ping));
    CHECK_OK(world, varve_events_send(world, t->ping, NULL));
    const varve_component cache =
        varve_register(world, &(varve_component_desc){.name = "Cache", .flags = VARVE_UNSAVED});
    CHECK_OK(world, varve_add(world, t->root, cache, NULL));
    varve_bytes running = level_save(world, VARVE_SAVE_LEVEL);
    CHECK_TEXT(running.data, text.data);
    varve_bytes_release(&running);

    CHECK_OK(world, varve_world_clear(world));
    theatre_take(t);
    CHECK_OK(world, varve_json_load_memory(world, text.data, text.size, &replace));
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_SCRIPT(t, "+door.A >door.A");
    check_saves_as(world, &text);
}

JSON_TEST(level_files, inherited_tags_are_left_out_and_given_ones_stay) {
    varve_world *world = f->world, *twin = fixture_twin(f);
    level_fill(f);
    CHECK_OK(world, varve_set_enabled(world, varve_find(world, "rat"), false));
    CHECK_OK(world, varve_set_active(world, varve_find(world, "room"), false));
    varve_bytes text = level_save(world, VARVE_SAVE_LEVEL);
    CHECK(!strstr(text.data, "varve.Inherits") && !strstr(text.data, "varve.Keeps"));
    varve_bytes_release(&text);
    check_comes_back(world, twin);
    CHECK(varve_has(twin, varve_find(twin, "chest"), VARVE_DISABLED));
    CHECK_OK(twin, varve_set_active(twin, varve_find(twin, "room"), true));
    CHECK(!varve_has(twin, varve_find(twin, "chest"), VARVE_DISABLED) &&
          varve_has(twin, varve_find(twin, "rat"), VARVE_DISABLED));
    varve_world_destroy(twin);
}

/* ---- Order ---- */

JSON_TEST(level_files, after_orders_siblings_and_roots) {
    CHECK_OK(f->world,
             level_load(
                 f->world,
                 LEVEL_OF({"id" : 1, "name" : "f", "parent" : 9},
                          {"id" : 2, "name" : "c", "parent" : 9, "after" : 4},
                          {"id" : 3, "name" : "e", "parent" : 9, "after" : 5},
                          {"id" : 4, "name" : "b", "parent" : 9, "after" : 5},
                          {"id" : 5, "name" : "a", "parent" : 9, "after" : null},
                          {"id" : 6, "name" : "g", "parent" : 9, "after" : "gone"},
                          {"id" : 7, "name" : "h", "parent" : 9, "after" : 8}, {"name" : "i", "parent" : "P"},
                          {"id" : 8, "name" : "Q", "after" : 9, "children" : [ {"id" : 10, "name" : "R"} ]},
                          {"name" : "s", "parent" : 10}, {"id" : 9, "name" : "P", "after" : null})));
    CHECK_TEXT(names_under(f->world, "P"), "aebcfghi");
    CHECK_TEXT(names_under(f->world, NULL), "PQ");
    CHECK_TEXT(names_under(f->world, "R"), "s");
    check_comes_back(f->world, f->world);
}

JSON_TEST(level_files, each_mistake_has_its_place_and_changes_nothing) {
    level_fill(f);
    const uint64_t checksum = varve_checksum(f->world, 0);
    REFUSED("{\"varve\": 2, \"level\": true, \"entities\": [\n{\"id\": \"00000000000000ab\"},\n{\"id\": "
            "\"00000000000000AB\"}]}",
            "line 3, entities[1].id: another entity has the id \"00000000000000ab\" already, at line 2");
    REFUSED(LEVEL_OF({"id" : "0000000000000000"}), "entities[0].id: an id may not be empty");
    REFUSED(LEVEL_OF({"id" : {}}), "entities[0].id: expected an id");
    REFUSED(LEVEL_OF({"id" : 1, "after" : 2}, {"id" : 2, "after" : 1}), "entities[0]: following \"after\"");
    REFUSED(LEVEL_OF({"id" : 1, "parent" : 2}, {"id" : 2, "parent" : 1}), "its own ancestor");
    REFUSED(LEVEL_OF({"id" : 1, "parent" : "gone"}), "no entity has the id \"gone\"");
    REFUSED(LEVEL_OF({"varve.Id" : {"value" : 1}}), "an entity's id goes in \"id\"");
    REFUSED(LEVEL_OF({"Health@3" : {}}), "the value is of version 3, but its type is of version 0");
    REFUSED(JSON({"varve" : 2, "level" : true, "types" : {"varve.Id" : {}}, "entities" : [ {"id" : 1} ]}),
            "other than an id");
    REFUSED(JSON({"varve" : 2, "entities" : [ {"after" : null} ]}),
            "\"after\" is for a file that has \"level\"");
    REFUSED(JSON({"varve" : 1, "level" : true}), "needs \"varve\": 2");
    REFUSED(JSON({"varve" : 2, "level" : true, "handles" : {}}), "a level has no \"handles\"");
    REFUSED("{\"varve\": 2, \"entities\": [\n<<<<<<< ours\n{}\n=======\n{}\n>>>>>>> theirs\n]}",
            "line 2, column 1: a merge conflict");
    REFUSED("{\"varve\": 2, \"entities\": [{\n||||||| base\n}]}", "line 2, column 1: a merge conflict");
    REFUSED("{\"varve\": 2, \"entities\": [{},\n=======\n{}]}", "line 2, column 1: a merge conflict");
    REFUSED("{\"varve\": 2, \"entities\": [{}\n>>>>>>> theirs\n]}", "line 2, column 1: a merge conflict");
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
}

JSON_TEST(level_files, names_that_look_like_its_syntax_come_back) {
    const varve_entity entity = varve_create(f->world);
    static const char *const names[] = {"after", "a@2", "a", "b@", "varve.Revision"};
    for (uint32_t i = 0; i < LENGTH(names); i++) {
        const varve_component tag =
            varve_register(f->world, &(varve_component_desc){.name = names[i], .version = i == 2 ? 2 : 0});
        CHECK_OK(f->world, varve_add(f->world, entity, tag, NULL));
    }
    check_comes_back(f->world, f->world);
    level_check_conversion(f->world, 0);
}

JSON_TEST(level_files, running_out_of_memory_changes_no_checksum) {
    level_fill(f);
    CHECK_OK(f->world, varve_set_enabled(f->world, varve_find(f->world, "hunter"), false));
    varve_file_report report;
    varve_bytes text = {0};
    for (int step = 0; step < 3; step++) {
        const uint64_t checksum = varve_checksum(f->world, 0);
        for (size_t nth = 1;; nth++) {
            const varve_save_desc saving = {
                .flags = step == 1 ? VARVE_SAVE_LEVEL : 0, .schema = "a.json", .report = &report};
            counter_fail_from(&f->memory, nth);
            const varve_status status = step < 2
                                            ? varve_json_save_memory(f->world, &text, &saving)
                                            : varve_json_load_memory(f->world, text.data, text.size,
                                                                     &(varve_load_desc){.report = &report});
            counter_recover(&f->memory);
            if (status == VARVE_OK) {
                break;
            }
            CHECK_FAILED(f->world, status, VARVE_ERR_MEMORY, "memory");
            CHECK_EQ(varve_checksum(f->world, 0), checksum);
        }
        CHECK_EQ(noted(&report, VARVE_NOTE_IDS_RENEWED), step < 2 ? 0 : 5);
        varve_file_report_release(&report);
    }
    check_comes_back(f->world, f->world);
    varve_bytes_release(&text);
}
