/* What a save keeps of the file that it replaces. Each test is a process of its own, and works in a new
 * folder. */
#define _GNU_SOURCE

#include "serialize/content/disk.h"
#include "tests/serialize/content/saving.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PLAYER = 61001,
    OWNER = 61002,
    TEAM = 61003
};

static char folder[] = "/tmp/varve-test-XXXXXX";
static varve_world *world;

static void enter_folder(void) {
    CHECK(mkdtemp(folder) && chmod(folder, 0777) == 0 && chdir(folder) == 0);
    world = varve_world_create(NULL);
    build_village(world);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void leave_folder(void) {
    CHECK(seteuid(getuid()) == 0 && nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    varve_world_destroy(world);
}

TestSuite(replacement, .init = enter_folder, .fini = leave_folder);

/* Root ignores permissions. The player is in the team, but has a group of their own too. */
static void become_player(void) {
    if (geteuid() == 0) {
        CHECK(setgroups(1, &(gid_t){TEAM}) == 0 && setegid(PLAYER) == 0 && seteuid(PLAYER) == 0);
    }
}

static void need_root(void) {
    if (geteuid() != 0) {
        cr_skip_test("only root can make files for other users");
    }
}

static struct stat facts_of(const char *path) {
    struct stat facts;
    CHECK(lstat(path, &facts) == 0);
    return facts;
}

/* Makes a file of `size` zeros. */
static struct stat make_file(const char *path, off_t size, mode_t mode) {
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    CHECK(file >= 0 && ftruncate(file, size) == 0 && fchmod(file, mode) == 0 && close(file) == 0);
    return facts_of(path);
}

static struct stat make_file_of(const char *path, off_t size, uid_t owner, gid_t group) {
    make_file(path, size, 0660);
    CHECK(chown(path, owner, group) == 0);
    return facts_of(path);
}

static size_t count_files(const char *pattern) {
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void save(const char *path) {
    CHECK_OK(world, varve_save_file(world, path, NULL));
    varve_content *content = varve_content_read_file(path, NULL, NULL);
    CHECK(content && varve_content_inspect(content)->entity_count == varve_entity_count(world));
    varve_content_destroy(content);
    CHECK_EQ(count_files("*.tmp") + count_files("*/*.tmp"), 0);
}

/* Saves over a file, checks that its rights stay, and returns whether it was replaced by a rename. */
static bool save_over(const char *path) {
    const struct stat before = facts_of(path);
    save(path);
    const struct stat after = facts_of(path);
    CHECK(after.st_uid == before.st_uid && after.st_gid == before.st_gid && after.st_mode == before.st_mode);
    return after.st_ino != before.st_ino;
}

/* ---- Names ---- */

Test(replacement, links_are_followed_to_a_file_that_is_not_there_yet) {
    char absolute[64];
    snprintf(absolute, sizeof absolute, "%s/saves/second", folder);
    CHECK(mkdir("saves", 0777) == 0 && symlink(absolute, "first") == 0);
    CHECK(symlink("../saves/third", "saves/second") == 0 && symlink("slot", "saves/third") == 0);
    for (int round = 0; round < 2; round++) {
        save("first");
        CHECK(S_ISLNK(facts_of("first").st_mode) && S_ISLNK(facts_of("saves/second").st_mode) &&
              S_ISLNK(facts_of("saves/third").st_mode) && S_ISREG(facts_of("saves/slot").st_mode));
    }
}

Test(replacement, a_link_that_leads_nowhere_is_refused_and_kept) {
    CHECK(symlink("b", "a") == 0 && symlink("a", "b") == 0 && symlink("absent/slot", "lost") == 0);
    CHECK_FAILS(world, varve_save_file(world, "a", NULL), VARVE_ERR_IO, "symbolic links");
    CHECK_FAILS(world, varve_save_file(world, "lost", NULL), VARVE_ERR_IO, "No such file");
    CHECK(S_ISLNK(facts_of("a").st_mode) && S_ISLNK(facts_of("lost").st_mode));
    CHECK_EQ(count_files("*"), 3);
}

Test(replacement, other_hard_links_keep_the_old_contents) {
    make_file("save", 7, 0644);
    CHECK(link("save", "backup") == 0 && save_over("save"));
    CHECK_EQ(facts_of("backup").st_size, 7);
}

static void check_temporary_name(const char *stage, uint64_t done, uint64_t total, void *looks) {
    if (strcmp(stage, "writing") == 0 && done == total) {
        CHECK_EQ(count_files("*\xac.[0-9]*.0.tmp"), 1); /* it ends in a whole character */
        ++*(int *)looks;
    }
}

Test(replacement, a_name_may_be_as_long_as_the_file_system_allows) {
    for (size_t length = 253; length <= 256; length++) {
        char name[257] = "xx";
        for (size_t at = length % 3; at < length; at += 3) {
            memcpy(name + at, "\xe2\x82\xac", 4);
        }
        int looks = 0;
        const varve_save_desc desc = {.progress = {check_temporary_name, &looks}};
        if (length > 255) {
            CHECK_FAILS(world, varve_save_file(world, name, &desc), VARVE_ERR_IO, "too long");
        } else {
            CHECK_OK(world, varve_save_file(world, name, &desc));
            CHECK(looks > 0 && save_over(name));
        }
    }
}

/* ---- Rights ---- */

Test(replacement, a_read_only_file_is_refused) {
    become_player();
    const struct stat before = make_file("locked", 7, 0444);
    CHECK(symlink("locked", "link") == 0);
    CHECK_FAILS(world, varve_save_file(world, "locked", NULL), VARVE_ERR_IO, "it is read-only");
    CHECK_FAILS(world, varve_save_file(world, "link", NULL), VARVE_ERR_IO, "it is read-only");
    CHECK(facts_of("locked").st_ino == before.st_ino && facts_of("locked").st_size == 7);
    CHECK_EQ(count_files("*"), 2);
}

Test(replacement, permissions_come_from_the_old_file_or_else_the_umask) {
    umask(027);
    save("save");
    CHECK_EQ(facts_of("save").st_mode & 0777, 0640);
    CHECK(chmod("save", 0666) == 0 && save_over("save"));
    CHECK(chmod("save", 0600) == 0 && save_over("save"));
}

Test(replacement, owner_and_group_are_kept_by_a_rename_where_they_can_be_set) {
    need_root();
    make_file_of("theirs", 7, OWNER, TEAM);
    make_file_of("mine", 7, PLAYER, TEAM);
    CHECK(save_over("theirs"));
    become_player();
    CHECK(save_over("mine"));
}

Test(replacement, owner_and_group_are_kept_by_a_copy_where_they_cannot) {
    need_root();
    make_file_of("shorter", 7, OWNER, TEAM);
    make_file_of("longer", 9000000, OWNER, TEAM);
    make_file_of("foreign-group", 0, PLAYER, OWNER);
    const varve_component place = varve_lookup(world, "Place");
    CHECK_OK(world, varve_spawn_many(world, (varve_column[]){{place, &(Place){1, 2}, 0}}, 1, 30000, NULL));
    become_player();
    CHECK(!save_over("shorter") && !save_over("longer") && !save_over("foreign-group"));
}

/* Replaces someone else's file by 2,000 bytes, while no file may be written past byte 500. */
static varve_error copy_with_little_room(off_t old_size) {
    static const char contents[2000] = "new";
    need_root();
    make_file_of("save", old_size, OWNER, TEAM);
    become_player();
    varve_transfer transfer;
    varve_replacement file;
    varve_transfer_begin(&transfer, NULL, (varve_limits){0}, (varve_progress){0});
    CHECK_EQ(varve_transfer_use_allocator(&transfer, (varve_allocator){0}), VARVE_OK);
    CHECK_EQ(varve_replacement_begin(&file, &transfer, "save"), VARVE_OK);
    CHECK_EQ(varve_replacement_write(&file, contents, sizeof contents), VARVE_OK);
    CHECK_EQ(facts_of(file.temporary).st_mode & 077, 0); /* the player's own group has no right to it */

    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){500, usual.rlim_max}) == 0);
    const varve_status status = varve_replacement_end(&file, VARVE_OK);
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    CHECK_EQ(status, VARVE_ERR_IO);
    return transfer.host.error;
}

Test(replacement, a_copy_that_finds_the_disk_full_leaves_the_old_file_as_it_was) {
    CHECK(strstr(copy_with_little_room(100).message, "as it was"));
    char kept[200] = {1};
    const int file = open("save", O_RDONLY);
    CHECK(read(file, kept, sizeof kept) == 100 && kept[0] == 0 && close(file) == 0);
    CHECK_EQ(count_files("*"), 1);
}

Test(replacement, a_copy_that_fails_part_way_leaves_the_new_file_beside_the_old) {
    CHECK(strstr(copy_with_little_room(3000).message, "the .tmp file beside it"));
    char temporary[64];
    snprintf(temporary, sizeof temporary, "save.%d.0.tmp", (int)getpid());
    CHECK_EQ(facts_of(temporary).st_size, 2000);
}

Test(replacement, a_copy_does_not_run_beside_another) {
    need_root();
    make_file_of("save", 7, OWNER, TEAM);
    become_player();
    const int other = open("save", O_RDONLY);
    CHECK(flock(other, LOCK_EX) == 0);
    CHECK_FAILS(world, varve_save_file(world, "save", NULL), VARVE_ERR_IO, "busy");
    CHECK(facts_of("save").st_size == 7 && count_files("*") == 1 && close(other) == 0);
    save_over("save");
}

#ifdef __linux__

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include <endian.h>
#include <errno.h>

static const char access_acl[] = "system.posix_acl_access";

typedef struct acl {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[5];
} acl;

/* The player may write and the group may not, though the mask makes the permissions read as 0660. */
static acl share_with_player(const char *path, const char *name) {
    const uint32_t nobody = (uint32_t)ACL_UNDEFINED_ID;
    const uint16_t both = htole16(ACL_READ | ACL_WRITE);
    const acl shared = {{htole32(POSIX_ACL_XATTR_VERSION)},
                        {{htole16(ACL_USER_OBJ), both, nobody},
                         {htole16(ACL_USER), both, htole32(PLAYER)},
                         {htole16(ACL_GROUP_OBJ), 0, nobody},
                         {htole16(ACL_MASK), both, nobody},
                         {htole16(ACL_OTHER), 0, nobody}}};
    if (setxattr(path, name, &shared, sizeof shared, 0) != 0) {
        cr_skip_test("this file system has no ACLs");
    }
    return shared;
}

Test(replacement, an_acl_and_other_attributes_are_kept) {
    make_file("save", 7, 0600);
    const acl before = share_with_player("save", access_acl);
    const bool has_note = setxattr("save", "user.note", "boss", 4, 0) == 0;
    for (int round = 0; round < 2; round++) {
        const bool is_owner = geteuid() == getuid();
        CHECK_EQ(save_over("save"), is_owner);
        acl after;
        CHECK(getxattr("save", access_acl, &after, sizeof after) == sizeof after);
        CHECK(memcmp(&before, &after, sizeof after) == 0);
        CHECK(!has_note || getxattr("save", "user.note", NULL, 0) == 4);
        become_player();
    }
}

Test(replacement, a_folders_default_acl_reaches_only_new_files) {
    make_file("old", 7, 0660);
    share_with_player(".", "system.posix_acl_default");
    CHECK(save_over("old") && getxattr("old", access_acl, NULL, 0) < 0 && errno == ENODATA);
    save("new");
    CHECK(getxattr("new", access_acl, NULL, 0) > 0);
}

Test(replacement, running_out_of_memory_leaves_the_old_file_and_nothing_else) {
    make_file("save", 7, 0600);
    share_with_player("save", access_acl);
    counter memory = {0};
    varve_world *small = varve_world_create(&(varve_world_desc){.allocator = counter_allocator(&memory)});
    for (int round = 0; round < 2; round++) {
        CHECK(truncate("save", 7) == 0);
        varve_status status;
        for (size_t nth = 1; counter_fail_from(&memory, nth), (status = varve_save_file(small, "save", NULL));
             nth++) {
            CHECK(status == VARVE_ERR_MEMORY && facts_of("save").st_size == 7 && count_files("*") == 1);
        }
        counter_recover(&memory);
        become_player();
    }
    varve_world_destroy(small);
    CHECK_EQ(memory.live_blocks, 0);
}

#endif
