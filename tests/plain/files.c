/* Saving to real files, on every platform. It works in a new folder under the current one. */
#define _POSIX_C_SOURCE 200809L

#include <varve/varve.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

static varve_world *world;

/* Saves one entity more than last time, and reads the file back. */
static void save(const char *path) {
    varve_create(world);
    if (varve_save_file(world, path, NULL) != VARVE_OK) {
        puts(varve_last_error(world)->message);
        fflush(stdout);
    }
    varve_content *content = varve_content_read_file(path, NULL, NULL);
    assert(content && varve_content_inspect(content)->entity_count == varve_entity_count(world));
    varve_content_destroy(content);
}

static void check_refused(const char *path, const char *cause) {
    assert(varve_save_file(world, path, NULL) == VARVE_ERR_IO);
    assert(strstr(varve_last_error(world)->message, cause));
}

#ifdef _WIN32

/* For varve_filesystem_widen, which the DLL does not export. */
#include "storage/base/filesystem_windows.c"

#include <sddl.h>
#include <wchar.h>

/* The full path, with the prefix for long ones. It lasts until the next call. */
static const wchar_t *widen(const char *path) {
    static wchar_t relative[2000], full[3000] = L"\\\\?\\";
    assert(MultiByteToWideChar(CP_UTF8, 0, path, -1, relative, 2000));
    assert(GetFullPathNameW(relative, 2900, full + 4, NULL));
    return full;
}

static void make_folder(const char *path) {
    assert(CreateDirectoryW(widen(path), NULL));
}

static void remove_folder(const char *path) {
    assert(RemoveDirectoryW(widen(path)));
}

static void remove_file(const char *path) {
    assert(DeleteFileW(widen(path)));
}

static void enter_folder(const char *path) {
    assert(SetCurrentDirectoryA(path));
}

static unsigned long process_id(void) {
    return GetCurrentProcessId();
}

static HANDLE hold(const char *path, DWORD sharing) {
    HANDLE file = CreateFileW(widen(path), GENERIC_READ, sharing, NULL, OPEN_EXISTING, 0, NULL);
    assert(file != INVALID_HANDLE_VALUE);
    return file;
}

static DWORD WINAPI close_soon(void *file) {
    Sleep(150);
    CloseHandle(file);
    return 0;
}

/* Does as a virus scanner does. */
static void hold_for_a_moment(const char *path, DWORD sharing) {
    assert(CloseHandle(CreateThread(NULL, 0, close_soon, hold(path, sharing), 0, NULL)));
}

static void check_files_that_are_open_elsewhere(void) {
    save("scanned");
    hold_for_a_moment("scanned", FILE_SHARE_READ);
    save("scanned");
    hold_for_a_moment("scanned", 0);
    save("scanned");
    hold_for_a_moment("scanned", 0);
    assert(varve_load_file(world, "scanned", &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}) == VARVE_OK);

    const size_t saved = varve_entity_count(world);
    HANDLE file = hold("scanned", FILE_SHARE_READ);
    varve_create(world);
    check_refused("scanned", "another program has it open");
    CloseHandle(file);
    assert(varve_load_file(world, "scanned", &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}) == VARVE_OK);
    assert(varve_entity_count(world) == saved);
    remove_file("scanned");
}

/* Whether the ACL has an entry for everyone. */
static bool is_public(const char *path) {
    _Alignas(8) char rights[4096];
    char *text;
    DWORD size;
    assert(GetFileSecurityA(path, DACL_SECURITY_INFORMATION, rights, sizeof rights, &size));
    assert(ConvertSecurityDescriptorToStringSecurityDescriptorA(rights, SDDL_REVISION_1,
                                                                DACL_SECURITY_INFORMATION, &text, NULL));
    const bool has_everyone = strstr(text, ";WD)");
    LocalFree(text);
    return has_everyone;
}

static void check_rights(void) {
    save("locked");
    assert(SetFileAttributesA("locked", FILE_ATTRIBUTE_READONLY));
    check_refused("locked", "it is read-only");
    assert(SetFileAttributesA("locked", FILE_ATTRIBUTE_NORMAL));

    /* Whichever a new file is, make the old one the opposite. */
    save("shared");
    const bool usual = is_public("shared");
    void *rights;
    assert(ConvertStringSecurityDescriptorToSecurityDescriptorA(
        usual ? "D:P(A;;FA;;;BA)(A;;FA;;;OW)" : "D:P(A;;FA;;;WD)", SDDL_REVISION_1, &rights, NULL));
    assert(SetFileSecurityA("shared", DACL_SECURITY_INFORMATION, rights) && is_public("shared") != usual);
    LocalFree(rights);
    save("shared");
    assert(is_public("shared") != usual);
    remove_file("shared");
    remove_file("locked");
}

/* Wine takes long paths with or without the prefix that Windows needs, so look at the paths themselves. */
static void check_long_path_prefix(void) {
    static const struct {
        const char *given;
        const wchar_t *expected;
    } starts[] = {{"C:/games/./old/../", L"\\\\?\\C:\\games\\"},
                  {"//server/share/", L"\\\\?\\UNC\\server\\share\\"},
                  {"\\\\.\\C:\\", L"\\\\?\\C:\\"},
                  {"\\\\?\\C:\\", L"\\\\?\\C:\\"}};
    char path[VARVE_PATH_SIZE + 1];
    wchar_t wide[VARVE_PATH_SIZE];
    for (size_t i = 0; i < sizeof starts / sizeof starts[0]; i++) {
        const size_t length = wcslen(starts[i].expected);
        snprintf(path, sizeof path, "%s%0255d", starts[i].given, 0);
        assert(varve_filesystem_widen(path, wide) && wcsncmp(wide, starts[i].expected, length) == 0 &&
               wcslen(wide) == length + 255);
    }
    snprintf(path, sizeof path, "%0255d", 0); /* long only with the current folder */
    assert(varve_filesystem_widen(path, wide) && wcscmp(wide, widen(path)) == 0);
    assert(varve_filesystem_widen("saves/one", wide) && wcscmp(wide, L"saves/one") == 0);
    snprintf(path, sizeof path, "%04090d", 0);
    check_refused(path, "too long");
}

static void check_this_system(void) {
    check_long_path_prefix();
    check_files_that_are_open_elsewhere();
    check_rights();
    check_refused("NUL", "not a file that can be replaced");
}

#else

#include <sys/stat.h>
#include <unistd.h>

static void make_folder(const char *path) {
    assert(mkdir(path, 0777) == 0);
}

static void remove_folder(const char *path) {
    assert(rmdir(path) == 0);
}

static void remove_file(const char *path) {
    assert(unlink(path) == 0);
}

static void enter_folder(const char *path) {
    assert(chdir(path) == 0);
}

static unsigned long process_id(void) {
    return (unsigned long)getpid();
}

static void check_this_system(void) {
    struct stat facts;
    assert(symlink("target", "link") == 0);
    save("link");
    assert(chmod("target", 0640) == 0);
    save("link");
    assert(lstat("link", &facts) == 0 && S_ISLNK(facts.st_mode));
    assert(stat("target", &facts) == 0 && (facts.st_mode & 0777) == 0640);
    remove_file("link");
    remove_file("target");
}

#endif

static void save_twice_and_remove(const char *path) {
    save(path);
    save(path);
    remove_file(path);
}

/* Four folders of 100 letters, and in each a name of 255. */
static void check_long_paths(char *path, size_t length) {
    memset(path + length, 'd', 100);
    path[length += 100] = 0;
    make_folder(path);
    path[length] = '/';
    memset(path + length + 1, 'n', 255);
    path[length + 256] = 0;
    save_twice_and_remove(path);
    if (length < 400) {
        check_long_paths(path, length + 1);
    }
    path[length] = 0;
    remove_folder(path);
}

int main(void) {
    char folder[64], path[1000];
    snprintf(folder, sizeof folder, "files-%lu", process_id());
    make_folder(folder);
    enter_folder(folder);
    world = varve_world_create(NULL);

    save_twice_and_remove("caf\xc3\xa9 \xe4\xb8\x96\xe7\x95\x8c \xf0\x9f\x8c\x8d.varve");
    check_long_paths(path, 0);
    check_refused(".", "not a file that can be replaced");
    check_refused("absent/save", "No such file");
    check_this_system();

    varve_world_destroy(world);
    enter_folder("..");
    remove_folder(folder); /* which fails if a temporary file was left */
    return 0;
}
