/* What varve writes, it reads back exactly. */
#include "tests/locale/decimal_comma.h"
#include "tests/serialize/json/level.h"

#include <stdio.h>
#include <string.h>

static void check_reloads_exactly(fixture *f) {
    varve_bytes text = level_save(f->world, VARVE_SAVE_HANDLES);
    varve_world *twin = fixture_twin(f);
    CHECK_OK(twin, varve_json_load_memory(twin, text.data, text.size,
                                          &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_EQ(varve_checksum(twin, 0), varve_checksum(f->world, 0));
    CHECK_VALID(twin);
    varve_world_destroy(twin);
    varve_bytes_release(&text);
    level_check_conversion(f->world, 0);
    level_check_conversion(f->world, VARVE_SAVE_HANDLES);
}

JSON_TEST(json_round_trip, an_empty_world_comes_back) {
    check_reloads_exactly(f);
}

JSON_TEST(json_round_trip, every_kind_of_field_and_the_handles_come_back) {
    level_fill(f);
    CHECK_OK(f->world, varve_world_clear(f->world));
    level_fill(f);
    check_reloads_exactly(f);
}

JSON_TEST(json_round_trip, churned_worlds_convert_byte_for_byte) {
    populate(f, 300, NULL);
    for (uint32_t seed = 1; seed <= 8; seed++) {
        check_context("seed %u", seed);
        churn(f, seed, 150);
        level_check_conversion(f->world, VARVE_SAVE_LOSSY);
        level_check_conversion(f->world, VARVE_SAVE_LOSSY | VARVE_SAVE_HANDLES);
    }
}

JSON_TEST(json_round_trip, a_chain_far_deeper_than_the_nesting_limit_comes_back) {
    for (varve_entity parent = 0, count = 0; count < 2000; count++) {
        const varve_entity child = varve_create(f->world);
        CHECK_OK(f->world, varve_set_parent(f->world, child, parent));
        parent = child;
    }
    check_reloads_exactly(f);
}

JSON_TEST(json_round_trip, unknown_components_are_kept_and_written_again) {
    level_fill(f);
    varve_bytes text = level_save(f->world, VARVE_SAVE_HANDLES);
    varve_world *stranger = varve_world_create(NULL);
    CHECK_OK(stranger, varve_json_load_memory(stranger, text.data, text.size,
                                              &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    varve_bytes again = level_save(stranger, VARVE_SAVE_HANDLES);
    CHECK_TEXT(again.data, text.data);
    level_check_conversion(stranger, VARVE_SAVE_HANDLES);
    varve_world_destroy(stranger);
    varve_bytes_release(&again);
    varve_bytes_release(&text);
}

JSON_TEST(json_round_trip, names_that_look_like_keys_or_are_not_unicode_come_back) {
    static const char *const names[] = {"id", "parent", "row",       "name",     "children",
                                        "$",  "$id",    "a\"b\\c\n", "\xff\xc3", "\357\267\22041"};
    const varve_entity entity = varve_create(f->world);
    for (size_t i = 0; i < LENGTH(names); i++) {
        const varve_field field = {.name = "caf\xe9", .kind = VARVE_U8, .size = 1};
        const varve_component type =
            varve_register(f->world, &(varve_component_desc){.name = names[i],
                                                             .size = 1,
                                                             .flags = i % 2 ? VARVE_UNHASHED : 0,
                                                             .fields = &field,
                                                             .field_count = 1,
                                                             .version = (uint32_t)i});
        CHECK_OK(f->world, varve_add(f->world, entity, type, &(uint8_t){(uint8_t)i}));
        CHECK_OK(f->world, varve_resource_set(f->world, type, NULL));
    }
    check_reloads_exactly(f);
}

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

JSON_TEST(json_round_trip, any_bytes_of_text_come_back) {
    static const char *const pieces[] = {"\xef\xb7\x90",     "ff",           "\xed\xa0\x80",
                                         "\xf0\x9f\x98\x80", "\xe2\x80\xa8", "\xc0\x80",
                                         "\\u0041",          "//",           "}"};
    uint64_t state = 1;
    for (int i = 0; i < 2000; i++) {
        char name[64] = "";
        for (int part = 0; part < 6; part++) {
            const uint64_t choice = next_random(&state);
            const char byte[] = {(char)(1 + choice / 2 % 255), 0};
            snprintf(name + strlen(name), 8, "%s", choice % 2 ? pieces[choice / 2 % LENGTH(pieces)] : byte);
        }
        CHECK_OK(f->world, varve_set_name(f->world, varve_create(f->world), name));
    }
    static char longer_than_the_buffer[200000];
    memset(longer_than_the_buffer, 'a', sizeof longer_than_the_buffer - 1);
    CHECK_OK(f->world, varve_set_name(f->world, varve_create(f->world), longer_than_the_buffer));
    check_reloads_exactly(f);
}

/* ---- Numbers ---- */

static varve_component one_field(fixture *f, varve_kind kind, size_t size) {
    char name[16];
    snprintf(name, sizeof name, "Kind%d", (int)kind);
    const varve_field field = {.name = "v", .kind = kind, .size = size};
    return varve_register(
        f->world, &(varve_component_desc){.name = name, .size = size, .fields = &field, .field_count = 1});
}

static void check_spelling(fixture *f, varve_kind kind, size_t size, const void *value,
                           const char *spelling) {
    check_context("%s", spelling);
    const varve_entity entity = varve_spawn(f->world, &(varve_value){one_field(f, kind, size), value}, 1);
    varve_bytes text = level_save(f->world, 0);
    char expected[64];
    snprintf(expected, sizeof expected, "{\"v\": %s}", spelling);
    if (!strstr(text.data, expected)) {
        FAIL("it is not in %s", (const char *)text.data);
    }
    varve_bytes_release(&text);
    check_reloads_exactly(f);
    CHECK_OK(f->world, varve_destroy(f->world, entity));
}

#define SPELLS(kind, type, value, spelling) check_spelling(f, kind, sizeof(type), &(type){value}, spelling)

static void check_spellings(fixture *f) {
    SPELLS(VARVE_F32, float, 0.1F, "0.1");
    SPELLS(VARVE_F32, float, -1234.5F, "-1234.5");
    SPELLS(VARVE_F32, float, 1.0F / 3, "0.33333334");
    SPELLS(VARVE_F32, float, 0.0005F, "0.0005");
    SPELLS(VARVE_F32, float, 100, "100");
    SPELLS(VARVE_F32, float, -0.0F, "-0.0");
    SPELLS(VARVE_F32, float, 1e-45F, "1e-45");
    SPELLS(VARVE_F32, float, 3.4028235e38F, "3.4028235e38");
    SPELLS(VARVE_F32, float, 7.038531e-26F, "7.038531e-26"); /* by way of a double, it would be another */
    SPELLS(VARVE_F32, uint32_t, 0x7fc00000, "\"nan\"");
    SPELLS(VARVE_F32, uint32_t, 0xff800001, "\"-nan(0x1)\"");
    SPELLS(VARVE_F32, uint32_t, 0xff800000, "\"-inf\"");
    SPELLS(VARVE_F64, uint64_t, 0xffffffffffffffff, "\"-nan(0xfffffffffffff)\"");
    SPELLS(VARVE_F64, double, 0.1 + 0.2, "0.30000000000000004");
    SPELLS(VARVE_F64, double, -2.2250738585072014e-308, "-2.2250738585072014e-308");
    SPELLS(VARVE_I8, int8_t, -128, "-128");
    SPELLS(VARVE_U32, uint32_t, UINT32_MAX, "4294967295");
    SPELLS(VARVE_I64, int64_t, -9007199254740991, "-9007199254740991");
    SPELLS(VARVE_I64, int64_t, 9007199254740993, "\"9007199254740993\"");
    SPELLS(VARVE_I64, int64_t, INT64_MIN, "\"-9223372036854775808\"");
    SPELLS(VARVE_U64, uint64_t, UINT64_MAX, "\"18446744073709551615\"");
    SPELLS(VARVE_BOOL, bool, true, "true");
}

JSON_TEST(json_round_trip, numbers_are_short_and_exact) {
    check_spellings(f);
}

JSON_TEST(json_round_trip, numbers_ignore_a_locale_with_a_decimal_comma) {
    if (!use_decimal_comma()) {
        fixture_close(f);
        cr_skip_test("the locale de_DE.UTF-8 is not installed");
    }
    check_spellings(f);
}

JSON_TEST(json_round_trip, random_bits_come_back_in_every_kind_of_number) {
    static const size_t sizes[] = {[VARVE_I8] = 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
    uint64_t state = 2;
    for (varve_kind kind = VARVE_I8; kind <= VARVE_F64; kind++) {
        const varve_component type = one_field(f, kind, sizes[kind]);
        for (int i = 0; i < 1500; i++) {
            CHECK(varve_spawn(f->world, &(varve_value){type, &(uint64_t){next_random(&state)}}, 1));
        }
    }
    check_reloads_exactly(f);
}

/* ---- Diffs ---- */

static size_t count_changed_lines(const char *before, const char *after) {
    size_t changed = 0;
    while (*before && *after) {
        const size_t length = strcspn(before, "\n") + 1;
        changed += strncmp(before, after, length) != 0;
        before += length;
        after += strcspn(after, "\n") + 1;
    }
    CHECK(!*before && !*after);
    return changed;
}

JSON_TEST(json_round_trip, one_changed_value_changes_its_line_and_the_revision) {
    static const char *const edits[][3] = {
        {"room", "Position.x", "-1.2345678e-20"},
        {"rat", "Health.points", "2000000000"},
        {"hunter", "Target.entity", "1v0"},
        {"chest", "game.Chest.key", "null"},
        {"chest", "game.Chest.lid", "77"},
        {"chest", "game.Chest.hinges[1].angle", "nan"},
        {"chest", "game.Chest.items[0].runes[1]",
         "\"a rune whose name is long enough to fill any line\\nand has two\""},
    };
    level_fill(f);
    for (size_t i = 0; i < LENGTH(edits); i++) {
        check_context("%s", edits[i][1]);
        varve_bytes before[] = {level_save(f->world, 0), level_save(f->world, VARVE_SAVE_HANDLES)};
        CHECK_OK(f->world,
                 varve_field_parse(f->world, varve_find(f->world, edits[i][0]), edits[i][1], edits[i][2]));
        varve_bytes after[] = {level_save(f->world, 0), level_save(f->world, VARVE_SAVE_HANDLES)};
        for (size_t form = 0; form < 2; form++) {
            CHECK_EQ(count_changed_lines(before[form].data, after[form].data), 2);
            varve_bytes_release(&before[form]);
            varve_bytes_release(&after[form]);
        }
    }
}

JSON_TEST(json_round_trip, an_entity_that_goes_takes_only_its_own_lines) {
    varve_entity entities[20];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    CHECK_OK(f->world, varve_set_parent(f->world, entities[19], entities[10]));
    varve_bytes before = level_save(f->world, 0);
    CHECK_OK(f->world, varve_destroy(f->world, entities[0]));
    varve_bytes after = level_save(f->world, 0);

    static const char gone[] = "    {\n      \"Health\": {\"points\": 0}\n    },\n";
    char *found = strstr(before.data, gone);
    CHECK(found != NULL);
    memmove(found, found + strlen(gone), strlen(found + strlen(gone)) + 1);
    CHECK_TEXT(strstr(after.data, "\"entities\""), strstr(before.data, "\"entities\""));
    varve_bytes_release(&before);
    varve_bytes_release(&after);
}
