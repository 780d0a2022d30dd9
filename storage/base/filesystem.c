#undef _GNU_SOURCE /* its strerror_r is another function */
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE
#define _FILE_OFFSET_BITS 64

#include "storage/base/filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#if defined(_WIN32)

#define WIN32_LEAN_AND_MEAN
#include <io.h>
#include <windows.h>

/* Sets errno for the call to Windows that has just failed. */
static bool fail_as_windows_did(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
        errno = ENOENT;
        break;
    case ERROR_ACCESS_DENIED: /* which is also its word for a file that is open */
    case ERROR_SHARING_VIOLATION:
    case ERROR_WRITE_PROTECT:
        errno = EACCES;
        break;
    case ERROR_DISK_FULL:
        errno = ENOSPC;
        break;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        errno = ENAMETOOLONG;
        break;
    case ERROR_NO_UNICODE_TRANSLATION:
        errno = EILSEQ;
        break;
    default:
        errno = EIO;
    }
    return false;
}

static bool widen(const char *path, wchar_t out[VARVE_PATH_SIZE]) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, out, VARVE_PATH_SIZE) > 0 ||
           fail_as_windows_did();
}

static bool is_folder(const wchar_t *path) {
    const DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
}

static int open_with(const char *path, int flags) {
    wchar_t wide[VARVE_PATH_SIZE];
    if (!widen(path, wide)) {
        return -1;
    }
    const int descriptor = _wopen(wide, flags | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
    if (descriptor < 0 && errno == EACCES && is_folder(wide)) {
        errno = flags & _O_EXCL ? EEXIST : EISDIR;
    }
    return descriptor;
}

int varve_filesystem_open(const char *path) {
    return open_with(path, _O_RDONLY);
}

int varve_filesystem_create(const char *path, const char *like) {
    (void)like;
    return open_with(path, _O_WRONLY | _O_CREAT | _O_EXCL);
}

ptrdiff_t varve_filesystem_read(int descriptor, void *data, size_t size) {
    return _read(descriptor, data, (unsigned)size);
}

ptrdiff_t varve_filesystem_write(int descriptor, const void *data, size_t size) {
    return _write(descriptor, data, (unsigned)size);
}

uint64_t varve_filesystem_size(int descriptor) {
    struct _stat64 facts;
    return _fstat64(descriptor, &facts) == 0 && (facts.st_mode & _S_IFREG) ? (uint64_t)facts.st_size : 0;
}

bool varve_filesystem_flush(int descriptor) {
    return _commit(descriptor) == 0;
}

bool varve_filesystem_close(int descriptor) {
    return _close(descriptor) == 0;
}

bool varve_filesystem_replace(char *from, const char *to) {
    wchar_t wide_from[VARVE_PATH_SIZE], wide_to[VARVE_PATH_SIZE];
    return widen(from, wide_from) && widen(to, wide_to) &&
           (MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) ||
            fail_as_windows_did());
}

void varve_filesystem_remove(const char *path) {
    wchar_t wide[VARVE_PATH_SIZE];
    if (widen(path, wide)) {
        _wremove(wide);
    }
}

bool varve_filesystem_is_special(const char *path) {
    wchar_t wide[VARVE_PATH_SIZE];
    struct _stat64 facts;
    return widen(path, wide) &&
           (is_folder(wide) || (_wstat64(wide, &facts) == 0 && !(facts.st_mode & _S_IFREG)));
}

void varve_filesystem_resolve(const char *path, char *out) {
    memcpy(out, path, strlen(path) + 1);
}

uint32_t varve_filesystem_process(void) {
    return GetCurrentProcessId();
}

const char *varve_filesystem_reason(int code, char buffer[VARVE_REASON_SIZE]) {
    return strerror_s(buffer, VARVE_REASON_SIZE, code) == 0 ? buffer : "an unknown error";
}

#else

#include <unistd.h>

#ifdef PATH_MAX
_Static_assert(PATH_MAX <= VARVE_PATH_SIZE, "realpath writes up to PATH_MAX bytes");
#endif

/* Makes a call again for as long as a signal interrupts it. */
#define PERSIST(result, call) \
    do {                      \
        (result) = (call);    \
    } while ((result) < 0 && errno == EINTR)

int varve_filesystem_open(const char *path) {
    int descriptor;
    PERSIST(descriptor, open(path, O_RDONLY | O_CLOEXEC));
    return descriptor;
}

int varve_filesystem_create(const char *path, const char *like) {
    struct stat old;
    const bool replaces = stat(like, &old) == 0;
    const mode_t mode = replaces ? old.st_mode & 0777 : 0666;
    int descriptor;
    PERSIST(descriptor, open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (descriptor >= 0 && replaces) {
        (void)fchmod(descriptor, mode); /* past the umask; some file systems have no permissions to set */
    }
    return descriptor;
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

bool varve_filesystem_replace(char *from, const char *to) {
    if (rename(from, to) != 0) {
        return false;
    }
    /* The new name is durable once its folder is flushed. Without that, a crash still leaves a whole file. */
    char *slash = strrchr(from, '/');
    if (slash) {
        slash[1] = 0;
    }
    const int folder = varve_filesystem_open(slash ? from : ".");
    if (folder >= 0) {
        varve_filesystem_flush(folder);
        close(folder);
    }
    return true;
}

void varve_filesystem_remove(const char *path) {
    unlink(path);
}

bool varve_filesystem_is_special(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && !S_ISREG(facts.st_mode);
}

void varve_filesystem_resolve(const char *path, char *out) {
    if (!realpath(path, out)) {
        memcpy(out, path, strlen(path) + 1);
    }
}

uint32_t varve_filesystem_process(void) {
    return (uint32_t)getpid();
}

const char *varve_filesystem_reason(int code, char buffer[VARVE_REASON_SIZE]) {
    return strerror_r(code, buffer, VARVE_REASON_SIZE) == 0 ? buffer : "an unknown error";
}

#endif
