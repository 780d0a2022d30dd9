#include "serialize/content/disk.h"

#include "storage/base/filesystem.h"

#include <errno.h>

enum {
    PREVIEW_BYTES = 4096
};

varve_status varve_disk_fail(varve_transfer *transfer, const char *action) {
    char reason[VARVE_REASON_SIZE];
    return VARVE_FAIL(&transfer->host, VARVE_ERR_IO, "%s: %s", action,
                      varve_filesystem_reason(errno, reason));
}

bool varve_disk_write(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ptrdiff_t written = varve_filesystem_write(descriptor, (const char *)data + done,
                                                         VARVE_MIN(size - done, VARVE_FILE_STEP));
        if (written <= 0) {
            return false;
        }
        done += (size_t)written;
    }
    return true;
}

varve_status varve_disk_check_path(varve_transfer *transfer, const char *path) {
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
            return got == 0 ? VARVE_OK : varve_disk_fail(transfer, "reading it failed");
        }
        bytes->size += (size_t)got;
        if (bytes->size <= expected) {
            varve_transfer_progress(transfer, "reading", bytes->size, expected);
        }
    }
    return VARVE_OK;
}

/* `expected` is the size that the system gives, and `stated` the header's. Either is 0 if unknown. */
static varve_status check_sizes(varve_transfer *transfer, size_t got, uint64_t expected, uint64_t stated) {
    if (stated > 0 && expected > stated) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_FORMAT,
                          "the file should end at byte %" PRIu64 ", but has %" PRIu64 " more", stated,
                          expected - stated);
    }
    if (stated > 0 && got > stated) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_FORMAT,
                          "the file should end at byte %" PRIu64 ", but has more", stated);
    }
    return varve_transfer_check_size(transfer, VARVE_MAX(expected > 0 ? expected : stated, got));
}

/* The size that the system gives is only a guess: a pipe has none, and a file may grow. The stated size
 * bounds the reading, but no memory is allocated on its word. */
static varve_status read_all(varve_transfer *transfer, int descriptor, varve_disk_preview *preview,
                             varve_disk_peek *peek, varve_bytes *bytes) {
    const uint64_t expected = varve_filesystem_size(descriptor);
    size_t total = PREVIEW_BYTES;
    varve_status status = read_up_to(transfer, descriptor, bytes, total, expected);
    const bool has_preview = status == VARVE_OK && bytes->size == total;
    if (has_preview && preview) {
        status = preview(transfer, bytes->data, total);
    }
    const uint64_t stated = has_preview && peek ? peek(bytes->data, total) : 0;
    const uint64_t most = VARVE_MIN(stated > 0 ? stated : UINT64_MAX, transfer->limits.max_bytes);
    while (status == VARVE_OK) {
        status = check_sizes(transfer, bytes->size, expected, stated);
        const bool is_at_end = bytes->size < total;
        if (status != VARVE_OK || is_at_end) {
            break;
        }
        /* One byte more than expected, so that the next read finds the end. */
        total = (size_t)VARVE_MIN(expected >= total ? expected : (uint64_t)total * 2 - 1, most) + 1;
        status = read_up_to(transfer, descriptor, bytes, total, expected);
    }
    return status;
}

varve_status varve_disk_read(varve_transfer *transfer, const char *path, varve_disk_preview *preview,
                             varve_bytes *bytes) {
    return varve_disk_read_sized(transfer, path, preview, NULL, bytes);
}

varve_status varve_disk_read_sized(varve_transfer *transfer, const char *path, varve_disk_preview *preview,
                                   varve_disk_peek *peek, varve_bytes *bytes) {
    varve_status status = varve_disk_check_path(transfer, path);
    if (status != VARVE_OK) {
        return status;
    }
    const int descriptor = varve_filesystem_open(path);
    if (descriptor < 0) {
        return varve_disk_fail(transfer, "opening it failed");
    }
    status = read_all(transfer, descriptor, preview, peek, bytes);
    varve_filesystem_close(descriptor);
    return status;
}
