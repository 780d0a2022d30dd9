/* usage: trials VARVE COUNT [FIRST_SEED]
 *
 * Merges random pairs of edits with `varve merge` and with `git merge-file`. Each result must be right, or
 * else must not load. On a failure it names the seed, and leaves the files in a temporary folder. */
#define _XOPEN_SOURCE 700

#include "tests/tools/varve/merge/game.h"
#include "tests/tools/varve/merge/judge.h"

#include <assert.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    FILE_SIZE = 1 << 15,
    CLOSE_LOOK_EVERY = 8 /* seeds; that takes more processes */
};

typedef struct trials {
    game game;
    const char *varve;
    char folder[4096];
    unsigned long seed;
    branches all;
    unsigned long clean, conflicts, git_clean, git_conflicts, git_refused;
} trials;

static const char *const sides[] = {"ours", "theirs"};

/* `problem` is NULL if there is none. */
static void expect(const trials *run, const char *who, const char *problem) {
    if (problem) {
        fprintf(stderr, "seed %lu, %s: %s. The files are in %s\n", run->seed, who, problem, run->folder);
        exit(1);
    }
}

/* ---- Files and processes ---- */

/* Returns the exit status. Its two streams go to the files "output" and "log". */
static int spawn(const char *const *arguments) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "output", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child;
    int status = 0;
    const bool has_run =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ) == 0 &&
        waitpid(child, &status, 0) == child;
    posix_spawn_file_actions_destroy(&actions);
    return has_run && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int merge(const trials *run, const char *ours, const char *theirs, const char *option) {
    return spawn((const char *[]){run->varve, "merge", "base", ours, theirs, "-o", "-", option, NULL});
}

static void read_file(const char *path, char *letters) {
    FILE *file = fopen(path, "rb");
    assert(file);
    const size_t length = fread(letters, 1, FILE_SIZE, file);
    assert(length < FILE_SIZE);
    letters[length] = '\0';
    fclose(file);
}

static bool are_equal(const char *path, const char *other) {
    static char left[FILE_SIZE], right[FILE_SIZE];
    read_file(path, left);
    read_file(other, right);
    return strcmp(left, right) == 0;
}

/* Writes "merged" without its markers, as an editor would that is told to accept one side. */
static void accept_side(int side, const char *path) {
    FILE *in = fopen("merged", "rb"), *out = fopen(path, "wb");
    assert(in && out);
    static char line[FILE_SIZE];
    for (int inside = NONE; fgets(line, sizeof line, in);) {
        if (strchr("<=>", *line)) {
            inside = *line == '>' ? NONE : *line == '=';
        } else if (inside != !side) {
            fputs(line, out);
        }
    }
    fclose(in);
    fclose(out);
}

/* ---- One trial ---- */

static void load_result(const trials *run, const char *path, design *merged) {
    expect(run, path, game_load(&run->game, path, merged) ? NULL : "it does not load");
    game_save_again(&run->game, "saved");
    expect(run, path, are_equal(path, "saved") ? NULL : "the game saves other bytes");
}

static void check_clean(const trials *run) {
    design merged;
    load_result(run, "merged", &merged);
    expect(run, "varve merge", judge_clean(&run->all, &merged, false));
    if (run->seed % CLOSE_LOOK_EVERY == 0) {
        const bool is_same = merge(run, "theirs", "ours", NULL) == 0 && are_equal("merged", "output");
        expect(run, "varve merge", is_same ? NULL : "it depends on which side is ours");
    }
}

static void check_conflict(const trials *run) {
    static char log[FILE_SIZE];
    design merged;
    read_file("log", log);
    expect(run, "varve merge", strstr(log, "conflict: ") ? NULL : "it names no conflict");
    expect(run, "varve merge", are_independent(&run->all) ? "the conflict is a false one" : NULL);
    expect(run, "varve merge", game_load(&run->game, "merged", &merged) ? "a conflict loads" : NULL);
    for (int side = 0; side < 2; side++) {
        const char *option = side ? "--theirs" : "--ours";
        accept_side(side, "resolved");
        load_result(run, "resolved", &merged);
        expect(run, option, judge_resolved(&run->all, side, &merged));
        if (run->seed % CLOSE_LOOK_EVERY == 0) {
            const bool is_same = merge(run, "ours", "theirs", option) == 0 && are_equal("resolved", "output");
            expect(run, option, is_same ? NULL : "it differs from that side of the markers");
        }
    }
}

static void try_varve(trials *run) {
    const int status = merge(run, "ours", "theirs", NULL);
    expect(run, "varve merge",
           (status == 0 || status == 1) && rename("output", "merged") == 0 ? NULL : "it failed");
    (status == 0 ? check_clean : check_conflict)(run);
    ++*(status == 0 ? &run->clean : &run->conflicts);
}

static void try_git(trials *run) {
    const int status = spawn((const char *[]){"git", "merge-file", "-p", "ours", "base", "theirs", NULL});
    expect(run, "git merge-file", status >= 0 && status < 127 ? NULL : "it failed");
    design merged;
    const bool loads = game_load(&run->game, "output", &merged);
    if (loads) {
        expect(run, "git merge-file",
               status == 0 ? judge_clean(&run->all, &merged, true) : "a conflict loads");
    }
    ++*(loads ? &run->git_clean : status == 0 ? &run->git_refused : &run->git_conflicts);
}

static void try_seed(trials *run) {
    uint64_t random = run->seed * UINT64_C(0x2545f4914f6cdd1d);
    for (int entity = 0; entity < ENTITY_COUNT; entity++) {
        run->game.ids[entity] = next_random(&random);
    }
    design_generate(&run->all.base, &random);
    game_save(&run->game, &run->all.base, "base");
    for (int side = 0; side < 2; side++) {
        run->all.sides[side] = run->all.base;
        design_edit(&run->all.sides[side], side, &random);
        game_save(&run->game, &run->all.sides[side], sides[side]);
    }
    try_varve(run);
    try_git(run);
}

int main(int count, char **arguments) {
    static trials run;
    assert(count == 3 || count == 4);
    const unsigned long total = strtoul(arguments[2], NULL, 10),
                        first = count > 3 ? strtoul(arguments[3], NULL, 10) : 1;
    char *varve = realpath(arguments[1], NULL);
    const char *temporary = getenv("TMPDIR");
    snprintf(run.folder, sizeof run.folder, "%s/varve-merge-XXXXXX", temporary ? temporary : "/tmp");
    const bool is_ready = varve && mkdtemp(run.folder) && chdir(run.folder) == 0;
    assert(is_ready);
    run.varve = varve;
    run.game = game_open();
    for (run.seed = first; run.seed < first + total; run.seed++) {
        try_seed(&run);
    }
    printf("varve merge:    %lu right, %lu conflicts\n", run.clean, run.conflicts);
    printf("git merge-file: %lu right, %lu conflicts, %lu refused on loading\n", run.git_clean,
           run.git_conflicts, run.git_refused);
    const bool has_all_outcomes =
        run.clean > run.git_clean && run.conflicts && run.git_clean && run.git_conflicts;
    expect(&run, "all seeds", total < 100 || has_all_outcomes ? NULL : "an outcome never came up");

    static const char *const files[] = {"base",     "ours",  "theirs", "merged",
                                        "resolved", "saved", "output", "log"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        remove(files[i]);
    }
    varve_world_destroy(run.game.world);
    free(varve);
    return rmdir(run.folder) != 0;
}
