#include "tests/support/chest.h"
#include "tests/support/fixture.h"

#include <string.h>

static varve_world *world;
static varve_component chest;
static varve_entity entity;

static void open_chest(fixture *f) {
    const varve_component_desc desc = chest_desc();
    const Chest sample = chest_sample();
    world = f->world;
    chest = varve_register(world, &desc);
    entity = varve_spawn(world, &(varve_value){chest, &sample}, 1);
}

static const char *text_of(const char *path) {
    static char text[2048];
    CHECK_OK(world, varve_field_format(world, entity, path, text, sizeof text, NULL));
    return text;
}

WORLD_TEST(inspect, typed_reads_convert) {
    open_chest(f);
    bool truth = false;
    int64_t whole = 0;
    uint64_t count = 0;
    double real = 0;
    varve_entity maker = 0;
    CHECK_OK(world, varve_field_get_bool(world, entity, "game.Chest.lid", &truth));
    CHECK_OK(world, varve_field_get_int(world, entity, "game.Chest.items[1].weight", &whole));
    CHECK_OK(world, varve_field_get_uint(world, entity, "game.Chest.items[0].runes.length", &count));
    CHECK_OK(world, varve_field_get_float(world, entity, "game.Chest.hinges[1].angle", &real));
    CHECK_OK(world, varve_field_get_entity(world, entity, "game.Chest.items[0].maker", &maker));
    CHECK(truth && whole == -1 && count == 2 && real == -0.5 && varve_slot(maker) == 2);
    CHECK_FAILS(world, varve_field_get_uint(world, entity, "game.Chest.items[1].weight", &count),
                VARVE_ERR_LIMIT, "-1 does not fit");
    CHECK_FAILS(world, varve_field_get_int(world, entity, "game.Chest.size[0]", &whole), VARVE_ERR_LIMIT,
                "0.9 is not whole");
    CHECK_FAILS(world, varve_field_get_int(world, entity, "game.Chest.size", &whole), VARVE_ERR_MISMATCH,
                "array");
    CHECK_FAILS(world, varve_field_get_int(world, entity, "game.Chest.key", &whole), VARVE_ERR_MISMATCH,
                "VARVE_ENTITY");
    CHECK_FAILS(world, varve_field_get_int(world, entity, "game.Chest.gold", NULL), VARVE_ERR_ARGUMENT,
                "NULL");
    CHECK(whole == -1 && count == 2);
}

WORLD_TEST(inspect, typed_writes_convert_or_change_nothing) {
    open_chest(f);
    CHECK_FAILS(world, varve_field_set_int(world, entity, "game.Chest.items[0].weight", 40000),
                VARVE_ERR_LIMIT,
                "cannot write game.Chest.items[0].weight of entity 1v0: 40000 does not fit a VARVE_I16");
    CHECK_FAILS(world, varve_field_set_int(world, entity, "game.Chest.lid", 128), VARVE_ERR_LIMIT, "128");
    CHECK_FAILS(world, varve_field_set_int(world, entity, "game.Chest.label", 1), VARVE_ERR_MISMATCH,
                "VARVE_STRING");
    CHECK_FAILS(world, varve_field_set_int(world, entity, "game.Chest.items.length", -1), VARVE_ERR_LIMIT,
                "-1");
    CHECK_FAILS(world, varve_field_set_int(world, entity, "game.Chest.size.length", 3), VARVE_ERR_MISMATCH,
                "fixed");
    CHECK_TEXT(text_of("game.Chest"), chest_sample_text);

    CHECK_OK(world, varve_field_set_bool(world, entity, "game.Chest.locked", false));
    CHECK_OK(world, varve_field_set_int(world, entity, "game.Chest.lid", -1));
    CHECK_OK(world, varve_field_set_uint(world, entity, "game.Chest.gold", UINT64_MAX));
    CHECK_OK(world, varve_field_set_float(world, entity, "game.Chest.size[1]", 0.1));
    CHECK_OK(world, varve_field_set_float(world, entity, "game.Chest.owners.length", 3));
    CHECK_OK(world, varve_field_set_entity(world, entity, "game.Chest.owners[1]", entity));
    const Chest *held = varve_get(world, entity, chest);
    CHECK(!held->locked && held->lid == LID_BROKEN && held->gold == UINT64_MAX && held->size[1] == 0.1F);
    CHECK_TEXT(text_of("game.Chest.owners"), "[3v1, 1v0, null]");
}

WORLD_TEST(inspect, text_is_taken_as_it_is_and_enums_by_name) {
    open_chest(f);
    char text[8];
    size_t length;
    CHECK_OK(world, varve_field_set_text(world, entity, "game.Chest.lid", "Broken"));
    CHECK_OK(world, varve_field_get_text(world, entity, "game.Chest.lid", text, sizeof text, NULL));
    CHECK_TEXT(text, "Broken");
    CHECK_FAILS(world, varve_field_set_text(world, entity, "game.Chest.lid", "Ajar"), VARVE_ERR_FORMAT,
                "\"Ajar\" is not one");
    CHECK_OK(world, varve_field_set_text(world, entity, "game.Chest.code", "\"234\""));
    CHECK_FAILS(world, varve_field_set_text(world, entity, "game.Chest.code", "123456"), VARVE_ERR_LIMIT,
                "room for 5");
    CHECK_TEXT(((const Chest *)varve_get(world, entity, chest))->code, "\"234\"");
    CHECK_FAILS(world, varve_field_set_text(world, entity, "game.Chest.gold", "1"), VARVE_ERR_MISMATCH,
                "VARVE_U64");

    CHECK_OK(world, varve_field_set_text(world, entity, "game.Chest.label", "a caf\xc3\xa9 door"));
    CHECK_OK(world, varve_field_get_text(world, entity, "game.Chest.label", text, 7, &length));
    CHECK_TEXT(text, "a caf");
    CHECK_EQ(length, 12);
    CHECK_OK(world, varve_field_get_text(world, entity, "game.Chest.label", NULL, 0, &length));
    CHECK_FAILS(world, varve_field_get_text(world, entity, "game.Chest.label", text, 8, NULL),
                VARVE_ERR_LIMIT, "13 bytes");
}

WORLD_TEST(inspect, a_bad_path_is_named_with_its_cause) {
    open_chest(f);
    static const struct {
        const char *path;
        varve_status status;
        const char *cause;
    } cases[] = {
        {"", VARVE_ERR_MISSING, "no component"},
        {"game", VARVE_ERR_MISSING, "no component"},
        {"Health.points", VARVE_ERR_MISSING, "has no Health"},
        {"game.Chest.gol", VARVE_ERR_MISSING, "no field \"gol\""},
        {"game.Chest.golden", VARVE_ERR_MISSING, "no field \"golden\""},
        {"game.Chest.gold.x", VARVE_ERR_MISSING, "not a struct"},
        {"game.Chest.items.name", VARVE_ERR_MISSING, "[index]"},
        {"game.Chest.items[2]", VARVE_ERR_MISSING, "whose length is 2"},
        {"game.Chest.size[18446744073709551616]", VARVE_ERR_MISSING, "past the end"},
        {"game.Chest.gold[1]", VARVE_ERR_MISSING, "not an array"},
        {"game.Chest[0]", VARVE_ERR_MISSING, "not an array"},
        {"game.Chest.", VARVE_ERR_ARGUMENT, "each dot"},
        {"game.Chest.size[-1]", VARVE_ERR_ARGUMENT, "index"},
        {"game.Chest.size[1", VARVE_ERR_ARGUMENT, "index"},
        {"game.Chest.size[1]x", VARVE_ERR_ARGUMENT, "index"},
    };
    varve_field_info info;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        check_context("path %s", cases[i].path);
        CHECK_FAILS(world, varve_field_describe(world, entity, cases[i].path, &info), cases[i].status,
                    cases[i].cause);
        CHECK(strstr(varve_last_error(world)->message, cases[i].path));
    }
    CHECK_FAILS(world, varve_field_describe(world, entity, NULL, &info), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_FAILS(world, varve_field_describe(world, 0, "game.Chest", &info), VARVE_ERR_STALE, "not alive");
}

WORLD_TEST(inspect, describe_gives_what_a_tree_needs) {
    open_chest(f);
    const Chest *held = varve_get(world, entity, chest);
    varve_field_info info;
    CHECK_OK(world, varve_field_describe(world, entity, "game.Chest", &info));
    CHECK(info.component.id == chest.id && info.kind == VARVE_STRUCT && info.data == held &&
          info.part_count == 11);
    CHECK_TEXT(info.field->fields[10].name, "owners");
    CHECK_OK(world, varve_field_describe(world, entity, "game.Chest.size", &info));
    CHECK(info.is_array && info.kind == VARVE_F32 && info.part_count == 2 && info.size == 8);
    CHECK_OK(world, varve_field_describe(world, entity, "game.Chest.items[1]", &info));
    CHECK(!info.is_array && info.kind == VARVE_STRUCT && info.data == (Item *)held->items.items + 1);
    CHECK_OK(world, varve_field_describe(world, entity, "game.Chest.items.length", &info));
    CHECK(info.kind == VARVE_U64 && !info.data);
}

WORLD_TEST(inspect, names_may_have_dots) {
    typedef struct Body {
        Position centre;
        float masses[1];
    } Body;
    open_chest(f);
    const varve_component body = VARVE_COMPONENT(world, Body, VARVE_FIELD(Body, centre.y, VARVE_F32),
                                                 VARVE_ARRAY(Body, masses, VARVE_F32));
    const varve_component longer = varve_register(world, &(varve_component_desc){.name = "Body.centre"});
    CHECK_OK(world, varve_add(world, entity, body, NULL));
    CHECK_OK(world, varve_field_set_int(world, entity, "Body.centre.y", 4));
    CHECK_OK(world, varve_field_set_int(world, entity, "Body.masses[0]", 5));
    CHECK_TEXT(text_of("Body"), "{centre.y: 4, masses: 5}");
    CHECK_OK(world, varve_field_parse(world, entity, "Body", "{centre.y: 6}"));
    CHECK_TEXT(text_of("Body.centre.y"), "6");
    CHECK_OK(world, varve_add(world, entity, longer, NULL));
    CHECK_TEXT(text_of("Body.centre"), "{}");
}

WORLD_TEST(inspect, text_reads_back_exactly) {
    open_chest(f);
    char bytes[256] = {0}, text[2048];
    for (int i = 1; i < 256; i++) {
        bytes[i - 1] = (char)i;
    }
    CHECK_OK(world, varve_field_set_text(world, entity, "game.Chest.label", bytes));
    CHECK_OK(world, varve_field_set_text(world, entity, "game.Chest.code", "\xc3\xa9\xc2\x9b\n"));
    CHECK_OK(world, varve_field_set_int(world, entity, "game.Chest.lid", -7));
    CHECK_TEXT(text_of("game.Chest.code"), "\"\xc3\xa9\\xc2\\x9b\\n\"");
    CHECK_OK(world, varve_field_format(world, entity, "game.Chest", text, sizeof text, NULL));

    entity = varve_spawn(world, &(varve_value){chest, NULL}, 1);
    CHECK_OK(world, varve_field_parse(world, entity, "game.Chest", text));
    CHECK_TEXT(text_of("game.Chest"), text);
    CHECK_TEXT(((const Chest *)varve_get(world, entity, chest))->label.text, bytes);
    CHECK_OK(world, varve_field_parse(world, entity, "game.Chest.items", " [ {runes : [], weight:2,} , ] "));
    CHECK_TEXT(text_of("game.Chest.items"), "[{name: \"sword\", weight: 2, maker: 2v1, runes: []}]");
    CHECK_OK(world, varve_field_parse(world, entity, "game.Chest.items.length", "0"));
    CHECK_TEXT(text_of("game.Chest.items.length"), "0");
}

WORLD_TEST(inspect, bad_text_changes_nothing) {
    open_chest(f);
    static const char *const cases[][2] = {
        {"{gold: 1, gould: 2}", "at column 11, expected a field's name and a colon, not \"gould\""},
        {"{gold: 1 lid: Open}", "expected a comma or }"},
        {"{size: [1]}", "has 2 elements, not 1"},
        {"{size: [1, 2, 3]}", "only 2 elements"},
        {"{label: oak}", "double quotes"},
        {"{label: \"\\q\"}", "backslash"},
        {"{label: \"\\x00\"}", "backslash"},
        {"{} {}", "more text"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        CHECK_FAILS(world, varve_field_parse(world, entity, "game.Chest", cases[i][0]), VARVE_ERR_FORMAT,
                    cases[i][1]);
    }
    char cut[512] = {0};
    for (size_t length = 0; chest_sample_text[length]; length++) {
        CHECK_FAILS(world, varve_field_parse(world, entity, "game.Chest", cut), VARVE_ERR_FORMAT,
                    "game.Chest");
        cut[length] = chest_sample_text[length];
    }
    for (size_t nth = 1;; nth++) {
        CHECK_TEXT(text_of("game.Chest"), chest_sample_text);
        counter_fail_at(&f->memory, nth);
        const varve_status status =
            varve_field_parse(world, entity, "game.Chest", "{items: [{}, {}, {name: \"a\\tb\"}]}");
        if (!counter_recover(&f->memory)) {
            break;
        }
        CHECK_FAILED(world, status, VARVE_ERR_MEMORY, "out of memory");
    }
    CHECK_TEXT(text_of("game.Chest.items[2].name"), "\"a\\tb\"");
}

static void hear_set(const varve_notice *notice, void *heard) {
    ++*(int *)heard;
    int64_t gold = 0;
    CHECK_OK(world, varve_field_get_int(world, notice->entity, "game.Chest.gold", &gold));
    CHECK_EQ(gold, 7);
    CHECK_EQ(varve_field_set_int(world, notice->entity, "game.Chest.gold", 8), VARVE_ERR_BUSY);
    CHECK_OK(world, varve_defer_create(notice->commands) ? VARVE_OK : VARVE_ERR_MEMORY);
}

WORLD_TEST(inspect, a_write_is_stamped_heard_and_rolled_back) {
    open_chest(f);
    int heard = 0;
    varve_observe(world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_SET, .component = chest, .callback = hear_set, .user = &heard});
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    const varve_tick before = varve_mark(world);
    CHECK_FAILS(world, varve_field_set_int(world, entity, "game.Chest.gold", -7), VARVE_ERR_LIMIT, "-7");
    CHECK_TEXT(text_of("game.Chest.gold"), "250");
    CHECK(heard == 0 && varve_changed_tick(world, chest) <= before);
    CHECK_OK(world, varve_field_set_int(world, entity, "game.Chest.gold", 7));
    CHECK(heard == 1 && varve_changed_tick(world, chest) > before);
    CHECK_EQ(varve_entity_count(world), 2);
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    CHECK_TEXT(text_of("game.Chest"), chest_sample_text);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(inspect, reaches_resources_and_local_components) {
    open_chest(f);
    CHECK_FAILS(world, varve_field_set_int(world, VARVE_RESOURCES, "game.Chest.gold", 1), VARVE_ERR_MISSING,
                "no resource game.Chest");
    CHECK_OK(world, varve_resource_set(world, chest, NULL));
    const varve_tick before = varve_mark(world);
    CHECK_OK(world, varve_field_parse(world, VARVE_RESOURCES, "game.Chest", chest_sample_text));
    CHECK_TEXT(((const Chest *)varve_resource(world, chest))->label.text, "old \"oak\"");
    CHECK(varve_resource_tick(world, chest) > before);

    const varve_component local = varve_register(
        world, &(varve_component_desc){.name = "Local",
                                       .size = 4,
                                       .flags = VARVE_LOCAL,
                                       .fields = &(varve_field)VARVE_FIELD(Buffer, handle, VARVE_I32),
                                       .field_count = 1});
    CHECK_OK(world, varve_add(world, entity, local, NULL));
    CHECK_OK(world, varve_field_set_int(world, entity, "Local.handle", 9));
    CHECK_TEXT(text_of("Local"), "{handle: 9}");
}
