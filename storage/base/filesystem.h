/* The operating system's files, as POSIX and Windows have them. Paths are UTF-8. A failure is -1 or false,
 * and sets errno. */
#ifndef VARVE_STORAGE_BASE_FILESYSTEM_H
#define VARVE_STORAGE_BASE_FILESYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    VARVE_PATH_SIZE = 4096,
    VARVE_REASON_SIZE = 96,
    VARVE_FILE_STEP = 1 << 20
};

/* For reading. A folder fails with EISDIR, here or when it is read. */
int varve_filesystem_open(const char *path);

/* Makes a file that was not there, with the permissions of `like` if that exists. */
int varve_filesystem_create(const char *path, const char *like);

/* `size` is at most VARVE_FILE_STEP. Both return how many bytes they transferred, which may be fewer. */
ptrdiff_t varve_filesystem_read(int descriptor, void *data, size_t size);
ptrdiff_t varve_filesystem_write(int descriptor, const void *data, size_t size);

/* 0 for anything but an ordinary file. */
uint64_t varve_filesystem_size(int descriptor);

bool varve_filesystem_flush(int descriptor);
bool varve_filesystem_close(int descriptor);

/* Renames in one step that survives a crash. It may write to `from`, but leaves it as it was on failure. */
bool varve_filesystem_replace(char *from, const char *to);
void varve_filesystem_remove(const char *path);

/* Whether there is something at the path that is not an ordinary file. */
bool varve_filesystem_is_special(const char *path);

/* Writes `path` to `out` with its symbolic links resolved, or unchanged if that fails and always on Windows.
 * `out` has room for the longer of `path` and VARVE_PATH_SIZE. */
void varve_filesystem_resolve(const char *path, char *out);

uint32_t varve_filesystem_process(void);

/* Returns the text for an errno, which may be stored in `buffer`. */
const char *varve_filesystem_reason(int code, char buffer[VARVE_REASON_SIZE]);

#endif
