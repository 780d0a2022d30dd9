/* What `git merge-file` makes of two edits to a save. */
#define _POSIX_C_SOURCE 200809L
#include "tests/serialize/json/level.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum outcome {
    MERGED,
    CONFLICT,
    REFUSED
} outcome;

typedef void edit(fixture *f);

static const varve_load_desc replace = {.flags = VARVE_LOAD_REPLACE};

static int merge_file(char paths[3][64]) {
    const pid_t child = fork();
    if (child == 0) {
        execlp("git", "git", "merge-file", "-q", paths[1], paths[0], paths[2], (char *)NULL);
        _exit(127);
    }
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) < 127);
    return WEXITSTATUS(status);
}

static void save(fixture *f, const char *path, uint32_t flags, const char *line_to_drop) {
    varve_bytes text = level_save(f->world, flags);
    char *line = line_to_drop ? strstr(text.data, line_to_drop) : NULL;
    if (line) {
        memset(line, ' ', strcspn(line, "\n"));
    }
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(text.data, text.size, 1, file) == 1 && fclose(file) == 0);
    varve_bytes_release(&text);
}

/* Each branch loads the world as it is now, makes its edit and saves. The world ends as the merge, if that
 * loads. */
static outcome merge_without(fixture *f, uint32_t flags, edit *ours, edit *theirs, const char *line_to_drop) {
    char folder[] = "/tmp/varve-git-XXXXXX", paths[3][64];
    CHECK(mkdtemp(folder) != NULL);
    for (int i = 0; i < 3; i++) {
        snprintf(paths[i], sizeof paths[i], "%s/%d.json", folder, i);
        if (i > 0) {
            CHECK_OK(f->world, varve_json_load_file(f->world, paths[0], &replace));
            (i == 1 ? ours : theirs)(f);
        }
        save(f, paths[i], flags, line_to_drop);
    }
    const bool is_clean = merge_file(paths) == 0;
    const varve_status status = varve_json_load_file(f->world, paths[1], &replace);
    CHECK(status == VARVE_ERR_FORMAT || (is_clean && status == VARVE_OK));
    CHECK(is_clean || strstr(varve_last_error(f->world)->message, "a merge conflict is not resolved"));
    CHECK(remove(paths[0]) == 0 && remove(paths[1]) == 0 && remove(paths[2]) == 0 && rmdir(folder) == 0);
    return !is_clean ? CONFLICT : status == VARVE_OK ? MERGED : REFUSED;
}

static outcome merge(fixture *f, uint32_t flags, edit *ours, edit *theirs) {
    return merge_without(f, flags, ours, theirs, NULL);
}

/* The ids are chosen, since two that are added between the same neighbours conflict. */
static void build(fixture *f) {
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_OK(
        f->world,
        level_load(
            f->world,
            LEVEL_OF(
                {"id" : "1000000000000000", "name" : "switch", "Target" : {}},
                {"id" : "2000000000000000", "name" : "hall"}, {
                    "id" : "3000000000000000",
                    "name" : "cellar",
                    "children" : [
                        {"id" : "4000000000000000", "name" : "wall", "Health" : {}, "Position" : [ 1, 1 ]},
                        {"id" : "5000000000000000", "name" : "door", "Health" : {}, "Position" : [ 1, 1 ]}
                    ]
                })));
}

static varve_entity named(fixture *f, const char *name) {
    return varve_find(f->world, name);
}

static varve_entity add(fixture *f, const char *name, varve_id id) {
    const varve_entity entity = varve_create(f->world);
    CHECK_OK(f->world, varve_set_name(f->world, entity, name));
    CHECK_OK(f->world, varve_set_id(f->world, entity, id));
    CHECK_OK(f->world, varve_set_parent(f->world, entity, named(f, "hall")));
    return entity;
}

static void add_crate(fixture *f) {
    add(f, "crate", 0x2800000000000000);
}

static void add_barrel(fixture *f) {
    add(f, "barrel", 0x3800000000000000);
}

static void aim_at_door(fixture *f) {
    CHECK_OK(f->world, varve_set(f->world, named(f, "switch"), f->target, &(Target){named(f, "door")}));
}

static void move_door(fixture *f) {
    CHECK_OK(f->world, varve_set(f->world, named(f, "door"), f->position, &(Position){5, 5}));
}

static void hurt_wall(fixture *f) {
    write_number(f->world, named(f, "wall"), f->health, 1);
}

static void delete_door(fixture *f) {
    CHECK_OK(f->world, varve_destroy(f->world, named(f, "door")));
}

static void delete_hall(fixture *f) {
    CHECK_OK(f->world, varve_destroy(f->world, named(f, "hall")));
}

static void replace_door_with_a_copy(fixture *f) {
    const varve_entity door = named(f, "door");
    CHECK(varve_clone(f->world, door, named(f, "cellar")) != 0);
    CHECK_OK(f->world, varve_destroy(f->world, door));
}

static void put_door_in_hall(fixture *f) {
    CHECK_OK(f->world, varve_set_parent(f->world, named(f, "door"), named(f, "hall")));
}

JSON_TEST(json_in_git, edits_to_different_entities_of_a_level_merge) {
    build(f);
    CHECK_EQ(merge(f, VARVE_SAVE_LEVEL, add_crate, aim_at_door), MERGED);
    CHECK_EQ(((const Target *)varve_get(f->world, named(f, "switch"), f->target))->entity, named(f, "door"));
    CHECK_EQ(merge(f, VARVE_SAVE_LEVEL, hurt_wall, move_door), MERGED);
    CHECK_EQ(number_of(f->world, named(f, "wall"), f->health), 1);
    CHECK_TEXT(level_value(f->world, "door", "Position.x"), "5");
    build(f);
    CHECK_EQ(merge(f, VARVE_SAVE_LEVEL, add_crate, add_barrel), MERGED);
    CHECK(varve_find_path(f->world, 0, "hall/crate") && varve_find_path(f->world, 0, "hall/barrel"));
}

JSON_TEST(json_in_git, edits_that_disagree_never_load) {
    static edit *const pairs[][2] = {{delete_door, aim_at_door},
                                     {delete_door, move_door},
                                     {delete_door, put_door_in_hall},
                                     {delete_hall, add_barrel},
                                     {replace_door_with_a_copy, move_door},
                                     {replace_door_with_a_copy, aim_at_door}};
    const uint32_t flags[] = {VARVE_SAVE_LEVEL, 0, VARVE_SAVE_HANDLES};
    for (size_t i = 0; i < LENGTH(pairs) * LENGTH(flags); i++) {
        check_context("pair %zu, form %zu", i / LENGTH(flags), i % LENGTH(flags));
        build(f);
        CHECK(merge(f, flags[i % LENGTH(flags)], pairs[i / LENGTH(flags)][0], pairs[i / LENGTH(flags)][1]) !=
              MERGED);
    }
}

static void add_crate_and_barrel(fixture *f) {
    add_crate(f);
    add_barrel(f);
}

static void put_barrel_first(fixture *f) {
    CHECK_OK(f->world, varve_insert_before(f->world, named(f, "barrel"), named(f, "crate")));
}

static void add_keg(fixture *f) {
    add(f, "keg", 0x1800000000000000);
}

JSON_TEST(json_in_git, a_last_child_that_is_moved_takes_no_new_sibling_along) {
    build(f);
    add_crate_and_barrel(f);
    CHECK_EQ(merge(f, VARVE_SAVE_LEVEL, add_keg, put_barrel_first), CONFLICT);
}

JSON_TEST(json_in_git, two_branches_may_each_add_a_last_child) {
    build(f);
    add_crate_and_barrel(f);
    CHECK_EQ(merge(f, VARVE_SAVE_LEVEL, add_keg, put_door_in_hall), MERGED);
    CHECK_EQ(varve_next_sibling(f->world, named(f, "barrel")), named(f, "keg"));
    CHECK_EQ(varve_next_sibling(f->world, named(f, "keg")), named(f, "door"));
}

JSON_TEST(json_in_git, a_load_notes_that_two_entities_come_after_one_sibling) {
    static const char *const second[] = {"b", "a"};
    for (size_t ties = 0; ties < LENGTH(second); ties++) {
        char text[256];
        snprintf(text, sizeof text,
                 "{\"varve\": 2, \"level\": true, \"entities\": [{\"id\": \"a\", \"after\": null}, "
                 "{\"id\": \"b\", \"after\": \"a\"}, {\"id\": \"c\", \"after\": \"%s\"}]}",
                 second[ties]);
        varve_file_report report;
        CHECK_OK(f->world,
                 varve_json_load_memory(f->world, text, strlen(text),
                                        &(varve_load_desc){.flags = VARVE_LOAD_REPLACE, .report = &report}));
        CHECK_EQ(report.note_count, ties);
        CHECK(ties == 0 || (report.notes[0].kind == VARVE_NOTE_ORDER_TIED && report.notes[0].count == 1));
        varve_file_report_release(&report);
    }
}

JSON_TEST(json_in_git, any_two_edits_to_another_save_conflict) {
    build(f);
    CHECK_EQ(merge(f, 0, add_crate, aim_at_door), CONFLICT);
    build(f);
    CHECK_EQ(merge(f, VARVE_SAVE_HANDLES, hurt_wall, move_door), CONFLICT);
}

static varve_entity nth(fixture *f, uint32_t index) {
    return varve_entity_at(f->world, index + 1);
}

static void heal_all(fixture *f) {
    for (uint32_t i = 0; i < 8; i++) {
        write_number(f->world, nth(f, i), f->health, number_of(f->world, nth(f, i), f->health) + 1);
    }
}

static void boost_fifth(fixture *f) {
    write_number(f->world, nth(f, 4), f->health, 99);
}

/* Both branches change only numbers, so a revision of the structure would be the same in all three files.
 * Healing all gives the text that removing the first entity and adding a last one would. */
JSON_TEST(json_in_git, without_a_revision_of_the_values_an_edit_lands_on_another_entity) {
    varve_entity entities[8];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    CHECK_EQ(merge_without(f, 0, heal_all, boost_fifth, "\"varve.Revision\""), MERGED);
    CHECK_EQ(number_of(f->world, nth(f, 3), f->health), 99);
    write_number(f->world, nth(f, 3), f->health, 4);
    CHECK_EQ(merge(f, 0, heal_all, boost_fifth), CONFLICT);
}

JSON_TEST(json_in_git, an_id_from_another_version_of_a_save_names_the_same_entity_or_none) {
    CHECK_OK(f->world, level_load(f->world, ENTITIES({"name" : "hall"}, {"id" : 1}, {"Target" : [1]},
                                                     {"Target" : ["hall"]})));
    varve_bytes before = level_save(f->world, 0);
    CHECK_OK(f->world, varve_set_parent(f->world, varve_create(f->world), named(f, "hall")));
    varve_bytes after = level_save(f->world, 0);
    char *label = strstr(before.data, "{\"entity\": \"#1.") + strlen("{\"entity\": ");
    label[strcspn(label, "}")] = 0;
    CHECK(!strstr(after.data, label) && strstr(after.data, "{\"entity\": \"hall\"}"));
    varve_bytes_release(&before);
    varve_bytes_release(&after);
}

/* ---- The size of a diff ---- */

/* How many lines of one text the other lacks. */
static size_t count_lines_gone(const char *text, const char *other) {
    size_t count = 0;
    for (size_t length; *text; text += length) {
        char line[1024];
        length = strcspn(text, "\n") + 1;
        CHECK_LE(length, sizeof line - 1);
        snprintf(line, sizeof line, "%.*s", (int)length - 1, text);
        count += !strstr(other, line);
    }
    return count;
}

static void check_diff(fixture *f, edit *change, size_t removed, size_t added) {
    varve_bytes before = level_save(f->world, VARVE_SAVE_LEVEL);
    change(f);
    varve_bytes after = level_save(f->world, VARVE_SAVE_LEVEL);
    CHECK_EQ(count_lines_gone(before.data, after.data), removed);
    CHECK_EQ(count_lines_gone(after.data, before.data), added);
    varve_bytes_release(&before);
    varve_bytes_release(&after);
}

static void put_cellar_in_hall(fixture *f) {
    CHECK_OK(f->world, varve_set_parent(f->world, named(f, "cellar"), named(f, "hall")));
}

static void paint_tile(fixture *f) {
    CHECK_OK(f->world, varve_field_parse(f->world, named(f, "wall"), "Tiles.kinds[500]", "7"));
}

static void paint_sky(fixture *f) {
    *(uint8_t *)varve_resource_mut(f->world, varve_lookup(f->world, "Tiles")) = 9;
}

static void add_tiles(fixture *f) {
    static const varve_field kinds = {.name = "kinds", .kind = VARVE_U8, .size = 1000, .count = 1000};
    static const uint8_t value[1000] = {[999] = 1};
    const varve_component tiles = varve_register(
        f->world,
        &(varve_component_desc){
            .name = "Tiles", .size = 1000, .flags = VARVE_TOGGLE, .fields = &kinds, .field_count = 1});
    CHECK_OK(f->world, varve_set(f->world, named(f, "wall"), tiles, value));
    CHECK_OK(f->world, varve_toggle(f->world, named(f, "wall"), tiles, false));
    CHECK_OK(f->world, varve_set(f->world, named(f, "wall"), f->target, &(Target){named(f, "door")}));
    CHECK_OK(f->world, varve_resource_set(f->world, tiles, value));
}

JSON_TEST(json_in_git, one_edit_to_a_level_is_a_small_diff) {
    build(f);
    add_tiles(f);
    check_diff(f, aim_at_door, 1, 1);
    check_diff(f, add_crate, 0, 1);
    check_diff(f, put_cellar_in_hall, 2, 2);
    check_diff(f, paint_tile, 1, 2);
    check_diff(f, paint_sky, 1, 2);
}

JSON_TEST(json_in_git, two_edits_to_long_values_conflict) {
    build(f);
    add_tiles(f);
    CHECK_EQ(merge(f, VARVE_SAVE_LEVEL, paint_tile, hurt_wall), CONFLICT);
    build(f);
    add_tiles(f);
    CHECK_EQ(merge(f, VARVE_SAVE_LEVEL, paint_tile, add_crate), MERGED);
    CHECK_TEXT(level_value(f->world, "wall", "Tiles.kinds[500]"), "7");
}
