#undef _GNU_SOURCE /* its strerror_r is another function */
#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE
#define _FILE_OFFSET_BITS 64

#include "storage/base/filesystem.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40 /* in a row, as on Linux */
};

/* Makes a call again for as long as a signal interrupts it. */
#define PERSIST(result, call) \
    do {                      \
        (result) = (call);    \
    } while ((result) < 0 && errno == EINTR)

static bool fail_with(int code) {
    errno = code;
    return false;
}

/* ---- Open files ---- */

static int open_with(const char *path, int flags, mode_t mode) {
    int descriptor;
    PERSIST(descriptor, open(path, flags | O_CLOEXEC, mode));
    return descriptor;
}

int varve_filesystem_open(const char *path) {
    return open_with(path, O_RDONLY, 0);
}

/* A file system that has no locks counts as a success. */
static bool lock(int descriptor) {
    for (int waited = 0; flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         waited += VARVE_FILE_PAUSE) {
        if (waited >= VARVE_FILE_PATIENCE) {
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = VARVE_FILE_PAUSE * 1000000L}, NULL);
    }
    return true;
}

int varve_filesystem_open_to_write(const char *path) {
    const int descriptor = open_with(path, O_WRONLY | O_NOFOLLOW, 0);
    if (descriptor >= 0 && !lock(descriptor)) {
        close(descriptor);
        errno = EBUSY;
        return -1;
    }
    return descriptor;
}

int varve_filesystem_create(const char *path, bool is_private) {
    return open_with(path, O_RDWR | O_CREAT | O_EXCL, is_private ? 0600 : 0666);
}

ptrdiff_t varve_filesystem_read(int descriptor, void *data, size_t size) {
    ssize_t done;
    PERSIST(done, read(descriptor, data, size));
    return done;
}

ptrdiff_t varve_filesystem_write(int descriptor, const void *data, size_t size) {
    ssize_t done;
    PERSIST(done, write(descriptor, data, size));
    return done;
}

uint64_t varve_filesystem_size(int descriptor) {
    struct stat facts;
    return fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0;
}

bool varve_filesystem_seek(int descriptor, uint64_t offset) {
    return lseek(descriptor, (off_t)offset, SEEK_SET) >= 0;
}

bool varve_filesystem_truncate(int descriptor, uint64_t size) {
    int result;
    PERSIST(result, ftruncate(descriptor, (off_t)size));
    return result == 0;
}

bool varve_filesystem_flush(int descriptor) {
#ifdef F_FULLFSYNC
    if (fcntl(descriptor, F_FULLFSYNC) == 0) {
        return true; /* on macOS, fsync stops at the drive's cache */
    }
#endif
    int result;
    PERSIST(result, fsync(descriptor));
    return result == 0 || errno == EINVAL; /* a file system that has nothing to flush */
}

bool varve_filesystem_close(int descriptor) {
    return close(descriptor) == 0 || errno == EINTR;
}

/* ---- Paths ---- */

bool varve_filesystem_replace(const char *from, const char *to) {
    return rename(from, to) == 0;
}

void varve_filesystem_remove(const char *path) {
    unlink(path);
}

void varve_filesystem_flush_name(char *path) {
    const size_t name = varve_filesystem_name_offset(path);
    const char first = path[name];
    path[name] = 0;
    const int folder = varve_filesystem_open(name > 0 ? path : ".");
    path[name] = first;
    if (folder >= 0) {
        varve_filesystem_flush(folder);
        close(folder);
    }
}

/* Replaces the path of a link by that of its target. */
static bool follow_link(char *path, size_t room) {
    char target[VARVE_PATH_SIZE];
    const ssize_t length = readlink(path, target, sizeof target);
    if (length < 0) {
        return false;
    }
    const size_t folder = length > 0 && target[0] == '/' ? 0 : varve_filesystem_name_offset(path);
    if ((size_t)length == sizeof target || folder + (size_t)length >= room) {
        return fail_with(ENAMETOOLONG);
    }
    memcpy(path + folder, target, (size_t)length);
    path[folder + (size_t)length] = 0;
    return true;
}

bool varve_filesystem_resolve(const char *path, char *out, varve_file_kind *kind) {
    /* The system follows the links first, so that one which it would refuse to follow is refused here too. */
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (!exists && errno != ENOENT) {
        return false;
    }
    *kind = !exists ? VARVE_FILE_ABSENT : S_ISREG(facts.st_mode) ? VARVE_FILE_ORDINARY : VARVE_FILE_SPECIAL;
    const size_t length = strlen(path);
    memcpy(out, path, length + 1);
    for (int links = 0; *kind != VARVE_FILE_SPECIAL; links++) {
        if (lstat(out, &facts) != 0) {
            return !exists && errno == ENOENT; /* /dev/fd/N may lead to a file that has no name */
        }
        if (!S_ISLNK(facts.st_mode)) {
            break;
        }
        if (links == MOST_LINKS) {
            return fail_with(ELOOP);
        }
        if (!follow_link(out, length + VARVE_PATH_SIZE)) {
            return false;
        }
    }
    return true;
}

bool varve_filesystem_may_write(const char *path) {
    /* access asks for the real user. Not every system can ask for the effective one, so do that only if
     * needed. */
    if (getuid() == geteuid() && getgid() == getegid()) {
        return access(path, W_OK) == 0;
    }
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

size_t varve_filesystem_name_offset(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

uint32_t varve_filesystem_process(void) {
    return (uint32_t)getpid();
}

const char *varve_filesystem_reason(int code, char buffer[VARVE_REASON_SIZE]) {
    return strerror_r(code, buffer, VARVE_REASON_SIZE) == 0 ? buffer : "an unknown error";
}

#endif
