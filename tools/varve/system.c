#define _POSIX_C_SOURCE 200809L
#define _FILE_OFFSET_BITS 64

#include "tools/varve/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *base_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\') {
        name--;
    }
    return name;
}

#ifdef _WIN32

/* The C library takes paths in the ANSI code page, and no long ones. So files are opened as varve opens them.
 */
#include "storage/base/filesystem.h"
#include "tools/varve/text.h"

#define WIN32_LEAN_AND_MEAN
#include <fcntl.h>
#include <io.h>
#include <windows.h>

static UINT former_code_page;

static void restore_code_page(void) {
    fflush(NULL);
    SetConsoleOutputCP(former_code_page);
}

void prepare_streams(void) {
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    /* The console is shared with the shell, and with the other programs of a pipeline. */
    former_code_page = GetConsoleOutputCP();
    if ((is_terminal(stdout) || is_terminal(stderr)) && former_code_page != CP_UTF8 &&
        SetConsoleOutputCP(CP_UTF8)) {
        atexit(restore_code_page);
    }
}

static FILE *stream_of(int descriptor, const char *mode) {
    FILE *stream = descriptor >= 0 ? _fdopen(descriptor, mode) : NULL;
    if (descriptor >= 0 && !stream) {
        varve_filesystem_close(descriptor);
    }
    return stream;
}

FILE *open_to_read(const char *path) {
    return stream_of(varve_filesystem_open(path), "rb");
}

FILE *open_to_write(const char *path) {
    const int descriptor = varve_filesystem_open_to_write(path);
    if (descriptor < 0) {
        return errno == ENOENT ? stream_of(varve_filesystem_create(path, false), "wb") : NULL;
    }
    if (varve_filesystem_size(descriptor) > 0 && !varve_filesystem_truncate(descriptor, 0)) {
        varve_filesystem_close(descriptor);
        return NULL;
    }
    return stream_of(descriptor, "wb");
}

bool replace_file(const char *from, const char *to) {
    return varve_filesystem_replace(from, to);
}

void remove_file(const char *path) {
    varve_filesystem_remove(path);
}

const char *reason_for(int code) {
    static char buffer[VARVE_REASON_SIZE];
    return varve_filesystem_reason(code, buffer);
}

uint64_t remaining_size(FILE *stream) {
    const uint64_t size = _fileno(stream) >= 0 ? varve_filesystem_size(_fileno(stream)) : 0;
    const int64_t start = size > 0 ? _ftelli64(stream) : -1;
    return start >= 0 && size > (uint64_t)start ? size - (uint64_t)start : 0;
}

static HANDLE handle_of(int descriptor) {
    const intptr_t handle = descriptor >= 0 ? _get_osfhandle(descriptor) : -1;
    return (HANDLE)handle;
}

/* _isatty says yes to NUL too. */
bool is_terminal(FILE *stream) {
    DWORD mode;
    return GetConsoleMode(handle_of(_fileno(stream)), &mode);
}

static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *facts) {
    const int descriptor = varve_filesystem_open(path);
    if (descriptor < 0) {
        return false;
    }
    const bool is_known = GetFileInformationByHandle(handle_of(descriptor), facts);
    varve_filesystem_close(descriptor);
    return is_known;
}

/* `other` comes first: it is usually absent, and then `path`, which may be a pipe, is left unopened. */
bool is_same_file(const char *path, const char *other) {
    BY_HANDLE_FILE_INFORMATION first, second;
    return identify(other, &second) && identify(path, &first) &&
           first.dwVolumeSerialNumber == second.dwVolumeSerialNumber &&
           first.nFileIndexHigh == second.nFileIndexHigh && first.nFileIndexLow == second.nFileIndexLow;
}

int64_t milliseconds(void) {
    return (int64_t)GetTickCount64();
}

void sleep_for(int count) {
    Sleep((DWORD)count);
}

char *narrow(const wchar_t *wide) {
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *letters = allocate((size_t)size, 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, letters, size, NULL, NULL);
    return letters;
}

#else

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void prepare_streams(void) {
}

FILE *open_to_read(const char *path) {
    return fopen(path, "rb");
}

FILE *open_to_write(const char *path) {
    return fopen(path, "wb");
}

bool replace_file(const char *from, const char *to) {
    return rename(from, to) == 0;
}

void remove_file(const char *path) {
    remove(path);
}

const char *reason_for(int code) {
    return strerror(code);
}

uint64_t remaining_size(FILE *stream) {
    struct stat facts;
    const off_t start = fstat(fileno(stream), &facts) == 0 && S_ISREG(facts.st_mode) ? ftello(stream) : -1;
    return start >= 0 && facts.st_size > start ? (uint64_t)(facts.st_size - start) : 0;
}

bool is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

bool is_same_file(const char *path, const char *other) {
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int64_t milliseconds(void) {
    struct timespec now = {0};
    timespec_get(&now, TIME_UTC);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void sleep_for(int count) {
    nanosleep(&(struct timespec){.tv_nsec = count * 1000000L}, NULL);
}

#endif
