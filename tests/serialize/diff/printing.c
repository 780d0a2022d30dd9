/* Diffs as text. listing.c has the wording of each kind of entry. */
#include "tests/serialize/diff/expect.h"

#include <string.h>

static varve_diff *name_an_entity(fixture *f, const char *name) {
    const varve_entity entity = varve_create(f->world);
    varve_snapshot *before = take(f->world);
    CHECK_OK(f->world, varve_set(f->world, entity, VARVE_NAME, &(varve_string){.text = name}));
    CHECK_OK(f->world, varve_add(f->world, entity,
                                 varve_register(f->world, &(varve_component_desc){.name = name}), NULL));
    varve_diff *diff = varve_diff_to_world(before, f->world, 0);
    varve_snapshot_destroy(before);
    return diff;
}

WORLD_TEST(diff_print, escapes_names_and_text) {
    CHECK_DIFF(name_an_entity(f, "a\"\n\x1b\xff"),
               "1 \"a\\\"\\n\\x1b\\xff\" added \"a\\\"\\n\\x1b\\xff\"\n"
               "1 \"a\\\"\\n\\x1b\\xff\" added varve.Name {text: \"a\\\"\\n\\x1b\\xff\"}\n");
}

WORLD_TEST(diff_print, cuts_text_to_fit_between_characters) {
    varve_diff *diff = name_an_entity(f, "a\xc3\xa9");
    char text[6];
    CHECK_EQ(varve_diff_format_entry(diff, 0, text, sizeof text), strlen("1 \"a\xc3\xa9\" added a\xc3\xa9"));
    CHECK_TEXT(text, "1 \"a");
    CHECK_EQ(varve_diff_format(diff, NULL, 0),
             varve_diff_format_entry(diff, 0, NULL, 0) + varve_diff_format_entry(diff, 1, NULL, 0) + 2);
    CHECK_EQ(varve_diff_format_entry(diff, 2, text, sizeof text), 0);
    CHECK_TEXT(text, "");
    varve_diff_destroy(diff);
}

static void count_letters(const char *line, void *total) {
    *(size_t *)total += strlen(line) + 1;
}

WORLD_TEST(diff_print, hands_over_lines_of_any_length) {
    char name[2000] = "";
    memset(name, 'n', sizeof name - 1);
    varve_diff *diff = name_an_entity(f, name);
    size_t total = 0;
    CHECK_EQ(varve_diff_print(diff, count_letters, &total), VARVE_OK);
    CHECK_EQ(total, varve_diff_format(diff, NULL, 0));

    size_t cut = 0;
    counter_fail_at(&f->memory, 1);
    CHECK_EQ(varve_diff_print(diff, count_letters, &cut), VARVE_ERR_MEMORY);
    CHECK(cut > total / 2 && cut < total);
    CHECK_EQ(varve_diff_print(diff, NULL, NULL), VARVE_ERR_ARGUMENT);
    varve_diff_destroy(diff);
}
