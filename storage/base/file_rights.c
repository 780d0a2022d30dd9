#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE
#define _FILE_OFFSET_BITS 64

#include "storage/base/file_rights.h"

#include "storage/base/filesystem.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

bool varve_file_rights_copy(varve_memory *memory, const char *model, const char *path, int descriptor,
                            bool *are_equal) {
    const SECURITY_INFORMATION acl = DACL_SECURITY_INFORMATION;
    const SECURITY_INFORMATION all = acl | OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION;
    wchar_t wide_model[VARVE_PATH_SIZE], wide_path[VARVE_PATH_SIZE];
    (void)descriptor;
    *are_equal = false;
    if (!varve_filesystem_widen(model, wide_model) || !varve_filesystem_widen(path, wide_path)) {
        return true;
    }
    DWORD size = 0, used;
    if (GetFileSecurityW(wide_model, all, NULL, 0, &size) || GetLastError() != ERROR_INSUFFICIENT_BUFFER) {
        *are_equal = GetLastError() != ERROR_ACCESS_DENIED; /* or else the file system keeps no rights */
        return true;
    }
    void *rights = varve_allocate(memory, size, 1, "a file's rights");
    if (!rights) {
        return false;
    }
    *are_equal = GetFileSecurityW(wide_model, all, rights, size, &used) &&
                 (SetFileSecurityW(wide_path, all, rights) || SetFileSecurityW(wide_path, acl, rights));
    varve_release(memory, rights, size, 1);
    return true;
}

#else

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__

#include <sys/xattr.h>

enum {
    ATTRIBUTE_SIZE = 1 << 16 /* the most that Linux allows for a value, and for the list of names */
};

typedef struct attribute_room {
    char names[ATTRIBUTE_SIZE], value[ATTRIBUTE_SIZE], present[ATTRIBUTE_SIZE];
} attribute_room;

static const char acl_name[] = "system.posix_acl_access";

/* Whether an attribute vouches for the old contents, so that any write would remove or change it. */
static bool is_about_contents(const char *name) {
    return strcmp(name, "security.capability") == 0 || strcmp(name, "security.ima") == 0 ||
           strcmp(name, "security.evm") == 0;
}

static bool copy_attribute(const char *model, int descriptor, const char *name, attribute_room *room) {
    const ssize_t size = getxattr(model, name, room->value, sizeof room->value);
    if (size < 0) {
        return errno == ENODATA;
    }
    /* A security label is usually right already, and setting it may be forbidden even so. */
    return (fgetxattr(descriptor, name, room->present, sizeof room->present) == size &&
            memcmp(room->present, room->value, (size_t)size) == 0) ||
           fsetxattr(descriptor, name, room->value, (size_t)size, 0) == 0;
}

static bool copy_listed_attributes(const char *model, int descriptor, attribute_room *room) {
    const ssize_t size = listxattr(model, room->names, sizeof room->names);
    for (const char *name = room->names; size > 0 && name < room->names + size; name += strlen(name) + 1) {
        if (!is_about_contents(name) && strcmp(name, acl_name) != 0 &&
            !copy_attribute(model, descriptor, name, room)) {
            return false;
        }
    }
    /* Last, since it may take away the right to set the others. */
    return size >= 0 &&
           (getxattr(model, acl_name, NULL, 0) < 0 ? errno == ENODATA || errno == ENOTSUP
                                                   : copy_attribute(model, descriptor, acl_name, room));
}

/* Returns false when out of memory. */
static bool copy_attributes(varve_memory *memory, const char *model, int descriptor, bool *are_equal) {
    /* An ACL from the folder's default would come alive with the group's permissions. */
    if (fgetxattr(descriptor, acl_name, NULL, 0) > 0 && fremovexattr(descriptor, acl_name) != 0) {
        *are_equal = false;
        return true;
    }
    const ssize_t size = listxattr(model, NULL, 0);
    if (size <= 0) {
        *are_equal = size == 0 || errno == ENOTSUP || errno == ENOSYS;
        return true;
    }
    attribute_room *room = varve_allocate_aligned(memory, sizeof *room, VARVE_PLAIN_ALIGN, "a file's rights");
    *are_equal = room && copy_listed_attributes(model, descriptor, room);
    varve_release_aligned(memory, room, sizeof *room, VARVE_PLAIN_ALIGN);
    return room != NULL;
}

#endif

/* The owner and the group come first, so that the permissions never apply to the wrong people. Only what
 * differs is set, since a file system that keeps no rights may refuse to set any. */
bool varve_file_rights_copy(varve_memory *memory, const char *model, const char *path, int descriptor,
                            bool *are_equal) {
    struct stat wanted, present;
    (void)memory;
    (void)path;
    *are_equal = stat(model, &wanted) == 0 && fstat(descriptor, &present) == 0 &&
                 ((present.st_uid == wanted.st_uid && present.st_gid == wanted.st_gid) ||
                  fchown(descriptor, wanted.st_uid, wanted.st_gid) == 0);
#ifdef __linux__
    if (*are_equal && !copy_attributes(memory, model, descriptor, are_equal)) {
        return false;
    }
#endif
    *are_equal = *are_equal && ((present.st_mode & 0777) == (wanted.st_mode & 0777) ||
                                fchmod(descriptor, wanted.st_mode & 0777) == 0);
    return true;
}

#endif
