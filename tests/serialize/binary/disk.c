/* Files on disk. Each test is a process of its own, and works in a new folder. */
#define _XOPEN_SOURCE 700

#include "tests/serialize/content/saving.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/varve-test-XXXXXX";

static void enter_folder(void) {
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
}

/* Returns how many files were in it. */
static size_t remove_folder(void) {
    size_t count = 0;
    DIR *listing = opendir(".");
    for (const struct dirent *entry; (entry = readdir(listing));) {
        count += unlink(entry->d_name) == 0;
    }
    closedir(listing);
    CHECK(rmdir(folder) == 0);
    return count;
}

static uint64_t checksum_of(const char *path) {
    varve_world *world = varve_world_create(NULL);
    village v;
    CHECK(village_register(world, &v));
    CHECK_OK(world, varve_load_file(world, path, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    const uint64_t checksum = varve_checksum(world, 0);
    close_world(world);
    return checksum;
}

Test(disk, the_sample_of_format_version_1_loads) {
    varve_world *world = varve_world_create(NULL);
    build_village(world);
    CHECK_EQ(checksum_of(VARVE_TEST_FOLDER "/serialize/binary/samples/version-1.varve"),
             varve_checksum(world, 0));
    close_world(world);
}

typedef struct stages {
    char finished[128];
    size_t calls;
} stages;

static void hear(const char *stage, uint64_t done, uint64_t total, void *user) {
    stages *heard = user;
    heard->calls++;
    CHECK_LE(done, total);
    if (done == total && !strstr(heard->finished, stage)) {
        const size_t length = strlen(heard->finished);
        snprintf(heard->finished + length, sizeof heard->finished - length, "%s ", stage);
    }
}

Test(disk, a_write_that_fails_part_way_leaves_the_old_file_whole_and_nothing_else) {
    enter_folder();
    varve_world *world = varve_world_create(NULL);
    const village v = build_village(world);
    stages heard = {0};
    const varve_save_desc desc = {.flags = VARVE_SAVE_HANDLES, .progress = {hear, &heard}};
    CHECK_OK(world, varve_save_file(world, "save.varve", &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}));
    const uint64_t old = varve_checksum(world, 0);
    CHECK_OK(world, varve_spawn_many(world, (varve_column[]){{v.place, &(Place){1, 2}, 0}}, 1, 100000, NULL));

    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    for (rlim_t room = 1; room < 2000000; room *= 11) {
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max}) == 0);
        const varve_status status = varve_save_file(world, "save.varve", &desc);
        CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
        CHECK_FAILED(world, status, VARVE_ERR_IO, "cannot save 'save.varve': writing failed");
        CHECK_EQ(checksum_of("save.varve"), old);
    }
    heard = (stages){0};
    CHECK_OK(world, varve_save_file(world, "save.varve", &desc));
    CHECK_EQ(checksum_of("save.varve"), varve_checksum(world, 0));
    CHECK_OK(world, varve_load_file(world, "save.varve", &(varve_load_desc){.progress = desc.progress}));
    CHECK_TEXT(heard.finished, "capturing writing reading checking decoding loading ");
    CHECK_EQ(remove_folder(), 1);
    close_world(world);
}

Test(disk, a_save_keeps_links_and_permissions_and_replaces_only_files) {
    enter_folder();
    varve_world *world = varve_world_create(NULL);
    CHECK_OK(world, varve_save_file(world, "real", NULL));
    CHECK(chmod("real", 0600) == 0 && symlink("real", "link") == 0 && mkfifo("pipe", 0600) == 0);
    build_village(world);
    CHECK_OK(world, varve_save_file(world, "link", &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}));
    struct stat facts;
    CHECK(stat("real", &facts) == 0 && (facts.st_mode & 0777) == 0600 &&
          checksum_of("real") == varve_checksum(world, 0));
    CHECK_FAILS(world, varve_save_file(world, "pipe", NULL), VARVE_ERR_IO, "not a file that can be replaced");
    CHECK_FAILS(world, varve_save_file(world, "none/save", NULL), VARVE_ERR_IO, "No such file");
    CHECK_FAILS(world, varve_save_file(world, NULL, NULL), VARVE_ERR_ARGUMENT, "path is NULL");
    CHECK_FAILS(world, varve_load_file(world, "none", NULL), VARVE_ERR_IO,
                "cannot load 'none': opening it failed");
    CHECK_FAILS(world, varve_load_file(world, ".", NULL), VARVE_ERR_IO, "directory");
    CHECK_EQ(remove_folder(), 3);
    close_world(world);
}

static void die_while_writing(const char *stage, uint64_t done, uint64_t total, void *user) {
    (void)user;
    if (strcmp(stage, "writing") == 0 && done > 0 && done < total) {
        (void)raise(SIGKILL);
    }
}

Test(disk, a_crash_during_a_save_leaves_the_old_file_whole) {
    enter_folder();
    varve_world *world = varve_world_create(NULL);
    const village v = build_village(world);
    CHECK_OK(world, varve_save_file(world, "save.varve", &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}));
    const uint64_t old = varve_checksum(world, 0);
    CHECK_OK(world, varve_spawn_many(world, (varve_column[]){{v.place, &(Place){1, 2}, 0}}, 1, 300000, NULL));

    const pid_t child = fork();
    if (child == 0) {
        _exit(
            varve_save_file(world, "save.varve", &(varve_save_desc){.progress = {die_while_writing, NULL}}));
    }
    int ending;
    CHECK(waitpid(child, &ending, 0) == child && WIFSIGNALED(ending));
    CHECK_EQ(checksum_of("save.varve"), old);
    CHECK_EQ(remove_folder(), 2); /* the other is the unfinished one */
    close_world(world);
}
