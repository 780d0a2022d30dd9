/* The operating system's files. filesystem_posix.c and filesystem_windows.c each implement all of this, and
 * use nothing else of the library. Paths are UTF-8. A failure is -1 or false, and sets errno.
 *
 * On Windows a file that another program has open may refuse to be opened, replaced or removed. Virus
 * scanners and indexers open every new file for a moment, so those calls try again for VARVE_FILE_PATIENCE.
 */
#ifndef VARVE_STORAGE_BASE_FILESYSTEM_H
#define VARVE_STORAGE_BASE_FILESYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    VARVE_PATH_SIZE = 4096,
    VARVE_REASON_SIZE = 96,
    VARVE_FILE_STEP = 1 << 20,
    VARVE_FILE_PATIENCE = 2000, /* milliseconds that a call waits for another program to let go of a file */
    VARVE_FILE_PAUSE = 10       /* milliseconds between two tries */
};

/* ---- Open files ---- */

/* For reading. A folder fails with EISDIR, here or when it is read. */
int varve_filesystem_open(const char *path);

/* Opens an existing file for writing, and keeps its contents. Others who call this wait until it is closed.
 */
int varve_filesystem_open_to_write(const char *path);

/* Makes a file that was not there, for reading and writing. No other user can open a private one until it is
 * given other rights (POSIX) or closed (Windows). */
int varve_filesystem_create(const char *path, bool is_private);

/* `size` is at most VARVE_FILE_STEP. Both return how many bytes they transferred, which may be fewer. */
ptrdiff_t varve_filesystem_read(int descriptor, void *data, size_t size);
ptrdiff_t varve_filesystem_write(int descriptor, const void *data, size_t size);

/* 0 for anything but an ordinary file. */
uint64_t varve_filesystem_size(int descriptor);

bool varve_filesystem_seek(int descriptor, uint64_t offset);
bool varve_filesystem_truncate(int descriptor, uint64_t size);
bool varve_filesystem_flush(int descriptor);
bool varve_filesystem_close(int descriptor);

/* ---- Paths ---- */

/* Renames in one step. */
bool varve_filesystem_replace(const char *from, const char *to);
void varve_filesystem_remove(const char *path);

/* Makes a file's name survive a power cut, as far as the system allows. It writes to `path`, and restores it.
 */
void varve_filesystem_flush_name(char *path);

typedef enum varve_file_kind {
    VARVE_FILE_ABSENT,
    VARVE_FILE_ORDINARY,
    VARVE_FILE_SPECIAL /* a folder, a device or a pipe */
} varve_file_kind;

/* Finds the file that opening `path` for writing would change or make, and writes its path to `out`, which
 * has room for strlen(path) + VARVE_PATH_SIZE bytes. On POSIX this follows symbolic links, dangling ones too.
 */
bool varve_filesystem_resolve(const char *path, char *out, varve_file_kind *kind);

/* Whether this process may write to an existing file. Renaming over the file would not check that. */
bool varve_filesystem_may_write(const char *path);

/* Returns the offset of the last part of a path: the file's own name. */
size_t varve_filesystem_name_offset(const char *path);

uint32_t varve_filesystem_process(void);

/* Returns the text for an errno, which may be stored in `buffer`. */
const char *varve_filesystem_reason(int code, char buffer[VARVE_REASON_SIZE]);

#ifdef _WIN32
/* Converts a path for Windows' own calls. A long one gets the prefix that lifts the limit of 260 characters.
 */
bool varve_filesystem_widen(const char *path, wchar_t out[VARVE_PATH_SIZE]);
#endif

#endif
