#include "storage/base/filesystem.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* ---- Failures ---- */

static bool fail_with(int code) {
    errno = code;
    return false;
}

/* Sets errno for the call to Windows that has just failed. */
static bool fail_as_windows_did(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return fail_with(ENOENT);
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return fail_with(EEXIST);
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
        return fail_with(EACCES);
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return fail_with(EBUSY);
    case ERROR_DISK_FULL:
        return fail_with(ENOSPC);
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return fail_with(ENAMETOOLONG);
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
        return fail_with(EINVAL);
    case ERROR_NO_UNICODE_TRANSLATION:
        return fail_with(EILSEQ);
    default:
        return fail_with(EIO);
    }
}

/* Call it after a failure, with errno set. Pauses and returns true if another try is worth it. */
static bool wait_if_busy(int *waited) {
    if (errno != EBUSY || *waited >= VARVE_FILE_PATIENCE) {
        return false;
    }
    Sleep(VARVE_FILE_PAUSE);
    *waited += VARVE_FILE_PAUSE;
    return true;
}

const char *varve_filesystem_reason(int code, char buffer[VARVE_REASON_SIZE]) {
    if (code == EBUSY) {
        return "another program has it open";
    }
    return strerror_s(buffer, VARVE_REASON_SIZE, code) == 0 ? buffer : "an unknown error";
}

/* ---- Converting a path ---- */

bool varve_filesystem_widen(const char *path, wchar_t out[VARVE_PATH_SIZE]) {
    static const wchar_t drive_prefix[] = L"\\\\?\\", share_prefix[] = L"\\\\?\\UNC";
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, out, VARVE_PATH_SIZE) <= 0) {
        return fail_as_windows_did();
    }
    /* The limit is on the full path. And after the prefix, Windows no longer interprets "/", "." or "..". */
    wchar_t full[VARVE_PATH_SIZE];
    const DWORD length = GetFullPathNameW(out, VARVE_PATH_SIZE, full, NULL);
    if (length == 0) {
        return fail_as_windows_did();
    }
    if (length + wcslen(share_prefix) >= VARVE_PATH_SIZE) {
        return fail_with(ENAMETOOLONG);
    }
    if ((length < MAX_PATH && wcslen(out) < MAX_PATH) || wcsncmp(out, drive_prefix, 4) == 0) {
        return true;
    }
    const bool is_device = wcsncmp(full, L"\\\\.\\", 4) == 0 || wcsncmp(full, drive_prefix, 4) == 0;
    const bool is_share = !is_device && full[0] == L'\\';
    wcscpy(out, is_share ? share_prefix : drive_prefix);
    wcscat(out, full + (is_device ? 4 : is_share ? 1 : 0));
    return true;
}

static bool has_attribute(const wchar_t *path, DWORD attribute) {
    const DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & attribute);
}

/* ---- Open files ---- */

static int open_with(const char *path, DWORD access, DWORD sharing, DWORD creation) {
    wchar_t wide[VARVE_PATH_SIZE];
    if (!varve_filesystem_widen(path, wide)) {
        return -1;
    }
    HANDLE file;
    int waited = 0;
    while ((file = CreateFileW(wide, access, sharing, NULL, creation, FILE_ATTRIBUTE_NORMAL, NULL)) ==
           INVALID_HANDLE_VALUE) {
        fail_as_windows_did();
        if (errno == EACCES && has_attribute(wide, FILE_ATTRIBUTE_DIRECTORY)) {
            errno = creation == CREATE_NEW ? EEXIST : EISDIR;
        }
        if (!wait_if_busy(&waited)) {
            return -1;
        }
    }
    const int descriptor =
        _open_osfhandle((intptr_t)file, (access & GENERIC_WRITE ? _O_RDWR : _O_RDONLY) | _O_NOINHERIT);
    if (descriptor < 0) {
        CloseHandle(file);
    }
    return descriptor;
}

int varve_filesystem_open(const char *path) {
    return open_with(path, GENERIC_READ, SHARE_ALL, OPEN_EXISTING);
}

int varve_filesystem_open_to_write(const char *path) {
    return open_with(path, GENERIC_WRITE, FILE_SHARE_READ, OPEN_EXISTING);
}

int varve_filesystem_create(const char *path, bool is_private) {
    return open_with(path, GENERIC_READ | GENERIC_WRITE, is_private ? 0 : FILE_SHARE_READ, CREATE_NEW);
}

ptrdiff_t varve_filesystem_read(int descriptor, void *data, size_t size) {
    return _read(descriptor, data, (unsigned)size);
}

ptrdiff_t varve_filesystem_write(int descriptor, const void *data, size_t size) {
    return _write(descriptor, data, (unsigned)size);
}

uint64_t varve_filesystem_size(int descriptor) {
    const intptr_t file = _get_osfhandle(descriptor);
    LARGE_INTEGER size;
    return GetFileType((HANDLE)file) == FILE_TYPE_DISK && GetFileSizeEx((HANDLE)file, &size)
               ? (uint64_t)size.QuadPart
               : 0;
}

bool varve_filesystem_seek(int descriptor, uint64_t offset) {
    return _lseeki64(descriptor, (int64_t)offset, SEEK_SET) >= 0;
}

bool varve_filesystem_truncate(int descriptor, uint64_t size) {
    const intptr_t file = _get_osfhandle(descriptor);
    return varve_filesystem_seek(descriptor, size) && (SetEndOfFile((HANDLE)file) || fail_as_windows_did());
}

bool varve_filesystem_flush(int descriptor) {
    return _commit(descriptor) == 0;
}

bool varve_filesystem_close(int descriptor) {
    return _close(descriptor) == 0;
}

/* ---- Paths ---- */

/* Replacing or removing a file that is open is reported as denied access. */
static bool wait_if_open(int *waited) {
    if (GetLastError() == ERROR_ACCESS_DENIED) {
        SetLastError(ERROR_SHARING_VIOLATION);
    }
    fail_as_windows_did();
    return wait_if_busy(waited);
}

bool varve_filesystem_replace(const char *from, const char *to) {
    wchar_t wide_from[VARVE_PATH_SIZE], wide_to[VARVE_PATH_SIZE];
    if (!varve_filesystem_widen(from, wide_from) || !varve_filesystem_widen(to, wide_to)) {
        return false;
    }
    int waited = 0;
    while (!MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
        if (!wait_if_open(&waited)) {
            return false;
        }
    }
    return true;
}

void varve_filesystem_remove(const char *path) {
    wchar_t wide[VARVE_PATH_SIZE];
    int waited = 0;
    bool tries = varve_filesystem_widen(path, wide);
    while (tries) {
        tries = !DeleteFileW(wide) && wait_if_open(&waited);
    }
}

/* Flushing a file and MOVEFILE_WRITE_THROUGH do this already. */
void varve_filesystem_flush_name(char *path) {
    (void)path;
}

bool varve_filesystem_resolve(const char *path, char *out, varve_file_kind *kind) {
    wchar_t wide[VARVE_PATH_SIZE];
    if (!varve_filesystem_widen(path, wide)) {
        return false;
    }
    memcpy(out, path, strlen(path) + 1);
    /* With no access asked for, this opens even a file that another program shares with nobody. */
    HANDLE file = CreateFileW(wide, 0, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        *kind = VARVE_FILE_ABSENT;
        fail_as_windows_did();
        return errno == ENOENT;
    }
    const bool is_special =
        GetFileType(file) != FILE_TYPE_DISK || has_attribute(wide, FILE_ATTRIBUTE_DIRECTORY);
    *kind = is_special ? VARVE_FILE_SPECIAL : VARVE_FILE_ORDINARY;
    CloseHandle(file);
    return true;
}

bool varve_filesystem_may_write(const char *path) {
    wchar_t wide[VARVE_PATH_SIZE];
    if (!varve_filesystem_widen(path, wide)) {
        return false;
    }
    if (has_attribute(wide, FILE_ATTRIBUTE_READONLY)) {
        return fail_with(EACCES);
    }
    HANDLE file = CreateFileW(wide, FILE_WRITE_DATA, SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        fail_as_windows_did();
        return errno == EBUSY; /* it may be free by the time that it is replaced */
    }
    CloseHandle(file);
    return true;
}

size_t varve_filesystem_name_offset(const char *path) {
    size_t offset = strlen(path);
    while (offset > 0 && !strchr("/\\:", path[offset - 1])) {
        offset--;
    }
    return offset;
}

uint32_t varve_filesystem_process(void) {
    return GetCurrentProcessId();
}

#endif
