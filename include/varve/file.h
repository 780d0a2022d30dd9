/* Saving and loading the binary `.varve` format, on disk or in memory. docs/file-format.md specifies it.
 * Paths are UTF-8.
 *
 * A file that is not a varve file, or is truncated, damaged, malformed or of a newer format, is
 * VARVE_ERR_FORMAT. The message says which, and at what byte. A file that cannot be read or written is
 * VARVE_ERR_IO. */
#ifndef VARVE_FILE_H
#define VARVE_FILE_H

#include <varve/content.h>

VARVE_BEGIN_DECLARATIONS

/** The version that this library writes, unless the content has a VARVE_SPARSE or VARVE_TOGGLE type.
 * Persistent ids and the links of instances are sparse, so they count. */
#define VARVE_FORMAT_VERSION 1u
/** The version that this library writes for content with a VARVE_SPARSE or VARVE_TOGGLE type. It reads
 * this one and all earlier ones. */
#define VARVE_NEWEST_FORMAT_VERSION 2u

/** A buffer that holds a file in memory. Zero it before its first use. Writing to it again replaces the
 * contents and reuses the memory. A write that fails leaves the contents unchanged. */
typedef struct varve_bytes {
    void *data;
    size_t size;
    size_t capacity;           /**< the library's */
    varve_allocator allocator; /**< the library's */
} varve_bytes;

/** Frees the buffer's memory and zeroes the struct. NULL is fine. */
VARVE_API void varve_bytes_release(varve_bytes *bytes);

/* ---- Between a world and a file ---- */

/** Saves a world to a `.varve` file, which is replaced atomically. It acts and fails like
 * varve_content_capture followed by varve_content_write_file, but makes no copy of the world. */
VARVE_API varve_status varve_save_file(varve_world *world, const char *path, const varve_save_desc *desc);

/** Saves a world into `bytes` in the `.varve` format. It acts and fails like varve_content_capture followed
 * by varve_content_write_memory, but makes no copy of the world. */
VARVE_API varve_status varve_save_memory(varve_world *world, varve_bytes *bytes, const varve_save_desc *desc);

/** Loads a `.varve` file into a world, all or nothing: varve_content_read_file, then varve_content_load.
 * Structural. */
VARVE_API varve_status varve_load_file(varve_world *world, const char *path, const varve_load_desc *desc);

/** Loads a `.varve` file from memory into a world, all or nothing: varve_content_read_memory, then
 * varve_content_load. Structural. */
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

/** Reads a `.varve` file, checks its integrity and validates its content. Free the result with
 * varve_content_destroy. On failure it returns NULL and fills in `error`, which may be NULL. Any thread. */
VARVE_API varve_content *varve_content_read_file(const char *path, const varve_read_desc *desc,
                                                 varve_error *error);

/** Reads a `.varve` file from memory, checks its integrity and validates its content. The result does not
 * point into `data`; free it with varve_content_destroy. On failure it returns NULL and fills in `error`,
 * which may be NULL. Any thread. */
VARVE_API varve_content *varve_content_read_memory(const void *data, size_t size, const varve_read_desc *desc,
                                                   varve_error *error);

/** Writes content to a `.varve` file atomically: it writes a temporary file beside `path`, flushes it to disk
 * and renames it, so a crash or a full disk leaves the old file intact. A read-only file is refused. A file
 * whose owner, group or ACL this process cannot give to a new one is overwritten from the temporary file
 * instead, which is not atomic; docs/files.md has the details. Equal content always gives equal
 * bytes. VARVE_ERR_MISSING if the content is JSON that omits a field, and was read without that field's
 * initial value. `error` may be NULL. Any thread. */
VARVE_API varve_status varve_content_write_file(const varve_content *content, const char *path,
                                                const varve_write_desc *desc, varve_error *error);

/** Writes content into `bytes` in the `.varve` format, replacing what was there. Equal content always gives
 * equal bytes. It refuses omitted fields as varve_content_write_file does. `error` may be NULL. Any
 * thread. */
VARVE_API varve_status varve_content_write_memory(const varve_content *content, varve_bytes *bytes,
                                                  const varve_write_desc *desc, varve_error *error);

/** Returns whether `data` starts with the signature of a `.varve` file. It needs only the first eight
 * bytes. */
VARVE_API bool varve_has_file_signature(const void *data, size_t size);

/** Returns the size in bytes of the whole `.varve` file that starts with `data`, as its header states it, so
 * that a reader of a stream knows where to stop. It needs only the first 32 bytes. Returns 0 if they are not
 * the intact header of a format that this library reads; varve_content_read_memory then says why. A file can
 * state any size, so check it against a limit before you allocate. */
VARVE_API uint64_t varve_peek_file_size(const void *data, size_t size);

VARVE_END_DECLARATIONS

#endif
