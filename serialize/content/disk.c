#include "serialize/content/disk.h"

#include "storage/base/filesystem.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>

enum {
    PREVIEW_BYTES = 4096,
    TEMPORARY_SUFFIX = sizeof ".4294967295.4294967295.tmp",
    MOST_ATTEMPTS = 1000
};

/* Reports what errno says. */
static varve_status fail(varve_transfer *transfer, const char *action) {
    char reason[VARVE_REASON_SIZE];
    return VARVE_FAIL(&transfer->host, VARVE_ERR_IO, "%s: %s", action,
                      varve_filesystem_reason(errno, reason));
}

static varve_status check_path(varve_transfer *transfer, const char *path) {
    return path && *path
               ? VARVE_OK
               : VARVE_FAIL(&transfer->host, VARVE_ERR_ARGUMENT, "the path is %s", path ? "empty" : "NULL");
}

/* ---- Bytes ---- */

varve_status varve_bytes_reserve(varve_transfer *transfer, varve_bytes *bytes, size_t total) {
    if (total <= bytes->capacity) {
        return VARVE_OK;
    }
    varve_memory memory = {.allocator = bytes->capacity > 0 ? bytes->allocator : transfer->memory.allocator,
                           .host = &transfer->host};
    const size_t capacity = VARVE_MAX(total, bytes->capacity + bytes->capacity / 2);
    void *data = varve_allocate_aligned(&memory, capacity, VARVE_CACHE_LINE, "a file's bytes");
    if (!data) {
        return VARVE_ERR_MEMORY;
    }
    const size_t size = bytes->capacity > 0 ? bytes->size : 0;
    if (size > 0) {
        memcpy(data, bytes->data, size);
    }
    varve_bytes_release(bytes);
    *bytes = (varve_bytes){data, size, capacity, memory.allocator};
    return VARVE_OK;
}

void varve_bytes_release(varve_bytes *bytes) {
    if (bytes && bytes->capacity > 0) {
        bytes->allocator.release(bytes->data, bytes->capacity, VARVE_CACHE_LINE, bytes->allocator.user);
    }
    if (bytes) {
        *bytes = (varve_bytes){0};
    }
}

/* ---- Reading ---- */

/* Reads until there are `total` bytes or the file ends. */
static varve_status read_up_to(varve_transfer *transfer, int descriptor, varve_bytes *bytes, size_t total,
                               uint64_t expected) {
    const varve_status status = varve_bytes_reserve(transfer, bytes, total);
    if (status != VARVE_OK) {
        return status;
    }
    while (bytes->size < total) {
        const ptrdiff_t got = varve_filesystem_read(descriptor, (char *)bytes->data + bytes->size,
                                                    VARVE_MIN(total - bytes->size, VARVE_FILE_STEP));
        if (got <= 0) {
            return got == 0 ? VARVE_OK : fail(transfer, "reading it failed");
        }
        bytes->size += (size_t)got;
        if (bytes->size <= expected) {
            varve_transfer_progress(transfer, "reading", bytes->size, expected);
        }
    }
    return VARVE_OK;
}

/* The size that the system gives is only a guess: a pipe has none, and a file may grow. */
static varve_status read_all(varve_transfer *transfer, int descriptor, varve_disk_preview *preview,
                             varve_bytes *bytes) {
    const uint64_t expected = varve_filesystem_size(descriptor);
    size_t total = PREVIEW_BYTES;
    varve_status status = read_up_to(transfer, descriptor, bytes, total, expected);
    if (status == VARVE_OK && preview && bytes->size == total) {
        status = preview(transfer, bytes->data, total);
    }
    while (status == VARVE_OK) {
        status = varve_transfer_check_size(transfer, VARVE_MAX(expected, bytes->size));
        const bool is_at_end = bytes->size < total;
        if (status != VARVE_OK || is_at_end) {
            break;
        }
        /* One byte more than expected, so that the next read finds the end. */
        total = (size_t)VARVE_MIN(expected >= total ? expected : (uint64_t)total * 2 - 1,
                                  transfer->limits.max_bytes) +
                1;
        status = read_up_to(transfer, descriptor, bytes, total, expected);
    }
    return status;
}

varve_status varve_disk_read(varve_transfer *transfer, const char *path, varve_disk_preview *preview,
                             varve_bytes *bytes) {
    varve_status status = check_path(transfer, path);
    if (status != VARVE_OK) {
        return status;
    }
    const int descriptor = varve_filesystem_open(path);
    if (descriptor < 0) {
        return fail(transfer, "opening it failed");
    }
    status = read_all(transfer, descriptor, preview, bytes);
    varve_filesystem_close(descriptor);
    return status;
}

/* ---- Replacing ---- */

static varve_status create_temporary(varve_replacement *file) {
    if (varve_filesystem_is_special(file->path)) {
        return VARVE_FAIL(&file->transfer->host, VARVE_ERR_IO,
                          "it is a folder, a device or a pipe, and not a file that can be replaced");
    }
    /* Another thread may be saving to the same path, and a crash may have left a file behind. */
    for (uint32_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        snprintf(file->temporary, file->block_size / 2, "%s.%" PRIu32 ".%" PRIu32 ".tmp", file->path,
                 varve_filesystem_process(), attempt);
        if ((file->descriptor = varve_filesystem_create(file->temporary, file->path)) >= 0) {
            return VARVE_OK;
        }
        if (errno != EEXIST) {
            break;
        }
    }
    return fail(file->transfer, "making a new file beside it failed");
}

varve_status varve_replacement_begin(varve_replacement *file, varve_transfer *transfer, const char *path) {
    varve_status status = check_path(transfer, path);
    if (status != VARVE_OK) {
        return status;
    }
    const size_t room = strlen(path) + VARVE_PATH_SIZE + TEMPORARY_SUFFIX;
    char *block = varve_allocate(&transfer->memory, 2, room, "a path");
    if (!block) {
        return VARVE_ERR_MEMORY;
    }
    *file = (varve_replacement){transfer, block, block + room, 2 * room, -1};
    varve_filesystem_resolve(path, file->path);
    if ((status = create_temporary(file)) != VARVE_OK) {
        varve_release(&transfer->memory, block, 2, room);
    }
    return status;
}

varve_status varve_replacement_write(varve_replacement *file, const void *data, size_t size) {
    assert(file->descriptor >= 0);
    for (size_t done = 0; done < size;) {
        const ptrdiff_t written = varve_filesystem_write(file->descriptor, (const char *)data + done,
                                                         VARVE_MIN(size - done, VARVE_FILE_STEP));
        if (written <= 0) {
            return fail(file->transfer, "writing failed, and any old file is as it was");
        }
        done += (size_t)written;
    }
    return VARVE_OK;
}

varve_status varve_replacement_end(varve_replacement *file, varve_status status) {
    static const char unflushed[] = "flushing failed, and any old file is as it was";
    if (status == VARVE_OK && !varve_filesystem_flush(file->descriptor)) {
        status = fail(file->transfer, unflushed);
    }
    if (!varve_filesystem_close(file->descriptor) && status == VARVE_OK) {
        status = fail(file->transfer, unflushed);
    }
    if (status == VARVE_OK && !varve_filesystem_replace(file->temporary, file->path)) {
        status = fail(file->transfer, "renaming the new file failed, and any old one is as it was");
    }
    if (status != VARVE_OK) {
        varve_filesystem_remove(file->temporary);
    }
    varve_release(&file->transfer->memory, file->path, 1, file->block_size);
    return status;
}
