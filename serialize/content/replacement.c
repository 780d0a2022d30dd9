/* Replacing a file so that a failure or a crash loses nothing, and nobody's rights to it change. */
#include "serialize/content/disk.h"
#include "storage/base/file_rights.h"
#include "storage/base/filesystem.h"
#include "storage/base/utf8.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>

enum {
    SUFFIX_SIZE = sizeof ".4294967295.999.tmp",
    MOST_ATTEMPTS = 1000,
    LONGEST_NAME = 255, /* on most file systems */
    COPY_BYTES = 1 << 16
};

static const char unwritten[] = "writing failed, and any old file is as it was";
static const char unflushed[] = "flushing failed, and any old file is as it was";

/* ---- Beginning ---- */

/* Names it NAME.<process>.<attempt>.tmp, with as much of the name as the file system has room for. */
static varve_status create_temporary(varve_replacement *file, bool is_private) {
    const size_t folder = varve_filesystem_name_offset(file->path);
    const char *name = file->path + folder;
    size_t kept = VARVE_MIN(strlen(name), LONGEST_NAME + 1 - SUFFIX_SIZE);
    /* Another thread may be saving to the same path, and a crash may have left a file behind. */
    for (uint32_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        kept = varve_utf8_character_start(name, kept);
        memcpy(file->temporary, file->path, folder + kept);
        snprintf(file->temporary + folder + kept, SUFFIX_SIZE, ".%" PRIu32 ".%" PRIu32 ".tmp",
                 varve_filesystem_process(), attempt);
        if ((file->descriptor = varve_filesystem_create(file->temporary, is_private)) >= 0) {
            return VARVE_OK;
        }
        if (errno == ENAMETOOLONG && kept > 0) {
            kept /= 2;
        } else if (errno != EEXIST) {
            break;
        }
    }
    return varve_disk_fail(file->transfer, "making a new file beside it failed");
}

static varve_status open_temporary(varve_replacement *file, const char *path) {
    varve_transfer *transfer = file->transfer;
    varve_file_kind kind;
    if (!varve_filesystem_resolve(path, file->path, &kind)) {
        return varve_disk_fail(transfer, "looking it up failed");
    }
    if (kind == VARVE_FILE_SPECIAL) {
        return VARVE_FAIL(&transfer->host, VARVE_ERR_IO,
                          "it is a folder, a device or a pipe, and not a file that can be replaced");
    }
    if (kind == VARVE_FILE_ABSENT) {
        return create_temporary(file, false);
    }
    if (!varve_filesystem_may_write(file->path)) {
        return varve_disk_fail(transfer, "it is read-only");
    }
    const varve_status status = create_temporary(file, true);
    if (status != VARVE_OK) {
        return status;
    }
    bool has_same_rights;
    if (!varve_file_rights_copy(&transfer->memory, file->path, file->temporary, file->descriptor,
                                &has_same_rights)) {
        varve_filesystem_close(file->descriptor);
        varve_filesystem_remove(file->temporary);
        return VARVE_ERR_MEMORY;
    }
    file->overwrites = !has_same_rights;
    return VARVE_OK;
}

varve_status varve_replacement_begin(varve_replacement *file, varve_transfer *transfer, const char *path) {
    varve_status status = varve_disk_check_path(transfer, path);
    if (status != VARVE_OK) {
        return status;
    }
    const size_t room = strlen(path) + VARVE_PATH_SIZE + SUFFIX_SIZE;
    char *block = varve_allocate(&transfer->memory, 2, room, "a path");
    if (!block) {
        return VARVE_ERR_MEMORY;
    }
    *file = (varve_replacement){transfer, block, block + room, 2 * room, -1, false};
    if ((status = open_temporary(file, path)) != VARVE_OK) {
        varve_release(&transfer->memory, block, 2, room);
    }
    return status;
}

/* ---- Writing ---- */

varve_status varve_replacement_write(varve_replacement *file, const void *data, size_t size) {
    assert(file->descriptor >= 0);
    return varve_disk_write(file->descriptor, data, size) ? VARVE_OK
                                                          : varve_disk_fail(file->transfer, unwritten);
}

/* ---- Ending by a copy ---- */

/* Copies the bytes from `start` to `end` to the same place in another file. */
static bool copy_range(int from, int to, uint64_t start, uint64_t end, char buffer[COPY_BYTES]) {
    if (!varve_filesystem_seek(from, start) || !varve_filesystem_seek(to, start)) {
        return false;
    }
    while (start < end) {
        errno = EIO; /* for a file that ends early */
        const ptrdiff_t got = varve_filesystem_read(from, buffer, (size_t)VARVE_MIN(end - start, COPY_BYTES));
        if (got <= 0 || !varve_disk_write(to, buffer, (size_t)got)) {
            return false;
        }
        start += (uint64_t)got;
    }
    return true;
}

/* The part past the old file's end goes first. A full disk then fails before any old byte has changed. */
static varve_status copy_into(varve_replacement *file, int old, char buffer[COPY_BYTES], bool *is_torn) {
    const uint64_t old_size = varve_filesystem_size(old), size = varve_filesystem_size(file->descriptor);
    if (size > old_size &&
        !(copy_range(file->descriptor, old, old_size, size, buffer) && varve_filesystem_flush(old))) {
        const int cause = errno;
        *is_torn = !varve_filesystem_truncate(old, old_size);
        errno = cause;
        if (!*is_torn) {
            return varve_disk_fail(file->transfer, unwritten);
        }
    } else {
        *is_torn = !copy_range(file->descriptor, old, 0, VARVE_MIN(size, old_size), buffer) ||
                   !varve_filesystem_truncate(old, size) || !varve_filesystem_flush(old);
    }
    return *is_torn
               ? varve_disk_fail(file->transfer,
                                 "overwriting it failed part way, and the new one is the .tmp file beside it")
               : VARVE_OK;
}

/* Sets `is_torn` if it has damaged the old file. */
static varve_status overwrite(varve_replacement *file, bool *is_torn) {
    varve_memory *memory = &file->transfer->memory;
    char *buffer = varve_allocate(memory, COPY_BYTES, 1, "writing a file");
    if (!buffer) {
        return VARVE_ERR_MEMORY;
    }
    varve_filesystem_flush_name(file->temporary);
    const int old = varve_filesystem_open_to_write(file->path);
    const varve_status status =
        old >= 0 ? copy_into(file, old, buffer, is_torn)
                 : varve_disk_fail(file->transfer, "opening it failed, and it is as it was");
    if (old >= 0) {
        varve_filesystem_close(old);
    }
    varve_release(memory, buffer, COPY_BYTES, 1);
    return status;
}

static varve_status end_by_copy(varve_replacement *file, varve_status status) {
    bool is_torn = false;
    if (status == VARVE_OK) {
        status = overwrite(file, &is_torn);
    }
    varve_filesystem_close(file->descriptor);
    if (!is_torn) {
        varve_filesystem_remove(file->temporary);
    }
    return status;
}

/* ---- Ending ---- */

static varve_status end_by_rename(varve_replacement *file, varve_status status) {
    if (!varve_filesystem_close(file->descriptor) && status == VARVE_OK) {
        status = varve_disk_fail(file->transfer, unflushed);
    }
    if (status == VARVE_OK && !varve_filesystem_replace(file->temporary, file->path)) {
        status =
            varve_disk_fail(file->transfer, "renaming the new file failed, and any old one is as it was");
    }
    if (status == VARVE_OK) {
        varve_filesystem_flush_name(file->path);
    } else {
        varve_filesystem_remove(file->temporary);
    }
    return status;
}

varve_status varve_replacement_end(varve_replacement *file, varve_status status) {
    if (status == VARVE_OK && !varve_filesystem_flush(file->descriptor)) {
        status = varve_disk_fail(file->transfer, unflushed);
    }
    status = file->overwrites ? end_by_copy(file, status) : end_by_rename(file, status);
    varve_release(&file->transfer->memory, file->path, 1, file->block_size);
    return status;
}
