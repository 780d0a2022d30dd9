/* Two branches of the world, merged by `varve merge` and loaded by id. Each side edits types of its own, on
 * any entities, so there is no conflict and the reference needs no merge of its own. */
#define _XOPEN_SOURCE 700

#include "tests/model/operations.h"
#include "tests/model/operations/editor.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    BASE,
    OURS,
    THEIRS,
    SIDE_COUNT
};

const char *merge_command(void) {
#ifdef VARVE_TEST_COMMAND
    return VARVE_TEST_COMMAND;
#else
    return getenv("VARVE_TEST_COMMAND");
#endif
}

static void write_file(char *path_template, const varve_bytes *bytes) {
    FILE *file = fdopen(mkstemp(path_template), "wb");
    CHECK(file != NULL);
    CHECK(fwrite(bytes->data, 1, bytes->size, file) == bytes->size && fclose(file) == 0);
}

/* Returns all that the command prints, which the caller frees. */
static char *run(char *const *arguments, size_t *size) {
    FILE *output = tmpfile();
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int status = -1;
    CHECK(output && posix_spawn_file_actions_init(&actions) == 0);
    CHECK(posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO) == 0);
    CHECK(posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ) == 0);
    CHECK(waitpid(child, &status, 0) == child);
    posix_spawn_file_actions_destroy(&actions);
    if (status != 0) {
        FAIL("the merge of %s, %s and %s is not clean", arguments[2], arguments[3], arguments[4]);
    }
    CHECK(fseek(output, 0, SEEK_END) == 0);
    *size = (size_t)ftell(output);
    char *text = malloc(*size);
    CHECK(text && fseek(output, 0, SEEK_SET) == 0 && fread(text, 1, *size, output) == *size);
    CHECK(fclose(output) == 0);
    return text;
}

static char *merge_files(const archive sides[SIDE_COUNT], size_t *size) {
    char paths[SIDE_COUNT][32];
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        snprintf(paths[side], sizeof paths[side], "/tmp/varve-level-XXXXXX");
        write_file(paths[side], &sides[side].bytes);
    }
    const char *const arguments[] = {merge_command(), "merge", paths[BASE], paths[OURS],
                                     paths[THEIRS],   "-o",    "-",         NULL};
    char *text = run((char *const *)arguments, size);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        CHECK(remove(paths[side]) == 0);
    }
    return text;
}

static void take_types(reference *merged, const reference *side, type_set types) {
    FOR_RECORDS(each, side) {
        record *own = reference_find(merged, each->entity);
        own->types = (own->types & ~types) | (each->types & types);
        own->off = (own->off & ~types) | (each->off & types);
        own->link.pinned = (own->link.pinned & ~types) | (each->link.pinned & types);
        baseline *was = &own->link.was;
        was->types = (was->types & ~types) | (each->link.was.types & types);
        was->off = (was->off & ~types) | (each->link.was.off & types);
        FOR_TYPES(type, types) {
            own->cells[type] = each->cells[type];
            was->numbers[type] = each->link.was.numbers[type];
        }
    }
}

static void merge_two_branches(model *m) {
    const type_set editable = m->types & ~ONLY(PREFAB);
    const type_set ours = editable & choose_below(m, ALL_TYPES);
    if (!merge_command() || ours == 0 || ours == editable) {
        return;
    }
    archive sides[SIDE_COUNT] = {0};
    archive_save(m, &sides[BASE], true, true);
    edit_values(m, ours);
    archive_save(m, &sides[OURS], true, true);
    archive_reload(m, &sides[BASE], BY_LEVEL_RELOAD);
    edit_values(m, editable & ~ours);
    archive_save(m, &sides[THEIRS], true, true);

    archive merged = sides[THEIRS];
    merged.bytes.data = merge_files(sides, &merged.bytes.size);
    take_types(&merged.reference, &sides[OURS].reference, ours);
    archive_reload(m, &merged, BY_MERGE);
    free(merged.bytes.data);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        archive_discard(&sides[side]);
    }
}

const operation merge_operations[] = {OPERATION(merge_two_branches, 12, STAPLE), {0}};
