/* Whole files. disk.c reads them into memory, and replacement.c replaces them. Failures go to the transfer,
 * without the path. */
#ifndef VARVE_SERIALIZE_CONTENT_DISK_H
#define VARVE_SERIALIZE_CONTENT_DISK_H

#include "serialize/content/transfer.h"

#include <varve/file.h>

/* Reports VARVE_ERR_IO as "<action>: <what errno says>". */
varve_status varve_disk_fail(varve_transfer *transfer, const char *action);

/* Writes all of these bytes. False, with errno set and nothing reported, if it cannot. */
bool varve_disk_write(int descriptor, const void *data, size_t size);

/* Refuses a path that is NULL or empty. */
varve_status varve_disk_check_path(varve_transfer *transfer, const char *path);

/* Makes room for `total` bytes, keeping those that are there. A failure changes nothing. */
varve_status varve_bytes_reserve(varve_transfer *transfer, varve_bytes *bytes, size_t total);

/* Sees the first 4,096 bytes of a file that has at least that many, and may refuse to have the rest read. */
typedef varve_status varve_disk_preview(varve_transfer *transfer, const void *data, size_t size);

/* Reads a file or a pipe of at most max_bytes into empty bytes, which the caller releases even after a
 * failure. `preview` may be NULL. */
varve_status varve_disk_read(varve_transfer *transfer, const char *path, varve_disk_preview *preview,
                             varve_bytes *bytes);

/* Returns the size that a file's first bytes state for the whole file, or 0 if they state none. */
typedef uint64_t varve_disk_peek(const void *data, size_t size);

/* varve_disk_read for a format whose header states its size. A longer file is VARVE_ERR_FORMAT, and is not
 * read to its end. One that ends within the preview is left for the caller to check. */
varve_status varve_disk_read_sized(varve_transfer *transfer, const char *path, varve_disk_preview *preview,
                                   varve_disk_peek *peek, varve_bytes *bytes);

/* A file replacement: a temporary file that is renamed over the old one once it is complete and flushed. That
 * is atomic. If the temporary file cannot get the old one's rights, it is copied into the old one instead,
 * and removed only afterwards. Either way, a crash leaves a whole file. */
typedef struct varve_replacement {
    varve_transfer *transfer;
    char *path; /* of the old file, with links followed; one block with the new one's */
    char *temporary;
    size_t block_size;
    int descriptor;
    bool overwrites; /* it will be copied, not renamed */
} varve_replacement;

varve_status varve_replacement_begin(varve_replacement *file, varve_transfer *transfer, const char *path);
varve_status varve_replacement_write(varve_replacement *file, const void *data, size_t size);

/* Must follow every begin that succeeded. If `status` is VARVE_OK it puts the new file in place, and
 * otherwise removes it. */
varve_status varve_replacement_end(varve_replacement *file, varve_status status);

#endif
