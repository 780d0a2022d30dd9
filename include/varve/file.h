/* Content as a `.varve` file, on disk or in memory. docs/file-format.md has the format. Paths are UTF-8.
 *
 * A file that is foreign, truncated, damaged, malformed or of a newer format is VARVE_ERR_FORMAT, and the
 * message says which, and at what byte. One that cannot be read or written is VARVE_ERR_IO. */
#ifndef VARVE_FILE_H
#define VARVE_FILE_H

#include <varve/content.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_FORMAT_VERSION 1u /**< that this library writes; it reads this one and all before it */

/** A file in memory. Start with all zeros. Writing to it again replaces the file and reuses the memory; a
 * write that fails leaves it as it was. */
typedef struct varve_bytes {
    void *data;
    size_t size;
    size_t capacity;           /**< the library's */
    varve_allocator allocator; /**< the library's */
} varve_bytes;

/** Frees the memory and leaves all zeros. NULL is fine. */
VARVE_API void varve_bytes_release(varve_bytes *bytes);

/* ---- Between a world and a file ---- */

/** varve_content_capture and varve_content_write_file in one, without a copy of the world in between. */
VARVE_API varve_status varve_save_file(varve_world *world, const char *path, const varve_save_desc *desc);
VARVE_API varve_status varve_save_memory(varve_world *world, varve_bytes *bytes, const varve_save_desc *desc);

/** varve_content_read_file and varve_content_load in one. Structural. */
VARVE_API varve_status varve_load_file(varve_world *world, const char *path, const varve_load_desc *desc);
VARVE_API varve_status varve_load_memory(varve_world *world, const void *data, size_t size,
                                         const varve_load_desc *desc);

/* ---- Between content and a file, on any thread ---- */

typedef struct varve_read_desc {
    varve_allocator allocator; /**< for the content */
    varve_limits limits;
    varve_progress progress;
} varve_read_desc;

typedef struct varve_write_desc {
    varve_limits limits;
    varve_progress progress;
} varve_write_desc;

/** Checks a file's integrity, and reads and validates its content, which does not point into `data`. */
VARVE_API varve_content *varve_content_read_file(const char *path, const varve_read_desc *desc,
                                                 varve_error *error);
VARVE_API varve_content *varve_content_read_memory(const void *data, size_t size, const varve_read_desc *desc,
                                                   varve_error *error);

/** Writes a new file beside the old, flushes it to the disk and renames it, so a crash or a full disk leaves
 * the old file whole. The same content always gives the same bytes. */
VARVE_API varve_status varve_content_write_file(const varve_content *content, const char *path,
                                                const varve_write_desc *desc, varve_error *error);
VARVE_API varve_status varve_content_write_memory(const varve_content *content, varve_bytes *bytes,
                                                  const varve_write_desc *desc, varve_error *error);

/** Whether these bytes begin as a `.varve` file does. Eight are enough. */
VARVE_API bool varve_has_file_signature(const void *data, size_t size);

VARVE_END_DECLARATIONS

#endif
