/* The payload stores that come with the library: blobs in memory, and a file for each blob. Each keeps what
 * it was given in one block, which the world releases with the store. */
#include "core/frame/payloads.h"

#include "storage/base/filesystem.h"

#include <errno.h>
#include <stdio.h>

static const char purpose[] = "a payload store";

static varve_status adopt(varve_world *world, varve_payload_store store, size_t user_bytes) {
    const varve_status status = varve_payloads_adopt(world, &store, user_bytes);
    if (status != VARVE_OK) {
        varve_release(&world->storage.memory, store.user, 1, user_bytes);
    }
    return status;
}

/* ---- Memory ---- */

static bool load_from_memory(uint64_t blob, varve_blob *loaded, varve_error *why, void *blobs) {
    (void)why;
    *loaded = ((const varve_blob *)blobs)[blob];
    return true;
}

varve_status varve_payloads_open_memory(varve_world *world, const varve_blob *blobs, size_t count) {
    const varve_status status = varve_payloads_begin_open(world, count);
    if (status != VARVE_OK) {
        return status;
    }
    for (size_t i = 0; i < count; i++) {
        if (!blobs || (!blobs[i].bytes && blobs[i].size > 0)) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "the bytes of blob %zu are NULL",
                              i);
        }
    }
    const size_t bytes = VARVE_MAX(count, 1) * sizeof *blobs;
    varve_blob *copy = varve_allocate(&world->storage.memory, 1, bytes, purpose);
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = blobs[i];
    }
    return copy ? adopt(world, (varve_payload_store){count, load_from_memory, NULL, copy}, bytes)
                : VARVE_ERR_MEMORY;
}

/* ---- Files ---- */

typedef struct files {
    varve_allocator allocator;
    const char *paths[]; /* then their characters */
} files;

/* Returns NULL, or the cause of a failure, which may point into `reason`. */
static const char *read_bytes(int descriptor, char *bytes, size_t size, char reason[VARVE_REASON_SIZE]) {
    for (size_t done = 0; done < size;) {
        const ptrdiff_t got =
            varve_filesystem_read(descriptor, bytes + done, VARVE_MIN(size - done, VARVE_FILE_STEP));
        if (got <= 0) {
            return got < 0 ? varve_filesystem_reason(errno, reason) : "it ended early";
        }
        done += (size_t)got;
    }
    return NULL;
}

/* Reads a whole file into a new blob. Returns NULL, or the cause of a failure. */
static const char *read_whole(int descriptor, const varve_allocator *allocator, varve_blob *loaded,
                              char reason[VARVE_REASON_SIZE]) {
    const uint64_t size = varve_filesystem_size(descriptor);
    if (size == 0) { /* folders and pipes also have this size */
        const ptrdiff_t got = varve_filesystem_read(descriptor, &(char){0}, 1);
        return got < 0 ? varve_filesystem_reason(errno, reason) : got > 0 ? "it is no ordinary file" : NULL;
    }
    char *bytes =
        size <= SIZE_MAX / 2 ? allocator->allocate((size_t)size, VARVE_CACHE_LINE, allocator->user) : NULL;
    if (!bytes) {
        return "out of memory";
    }
    const char *cause = read_bytes(descriptor, bytes, (size_t)size, reason);
    if (cause) {
        allocator->release(bytes, (size_t)size, VARVE_CACHE_LINE, allocator->user);
    } else {
        *loaded = (varve_blob){bytes, (size_t)size};
    }
    return cause;
}

static bool load_from_file(uint64_t blob, varve_blob *loaded, varve_error *why, void *user) {
    const files *store = user;
    char reason[VARVE_REASON_SIZE];
    const int descriptor = varve_filesystem_open(store->paths[blob]);
    const char *cause = descriptor >= 0 ? read_whole(descriptor, &store->allocator, loaded, reason)
                                        : varve_filesystem_reason(errno, reason);
    if (cause) {
        snprintf(why->message, sizeof why->message, "%s: '%s'", cause, store->paths[blob]);
    }
    if (descriptor >= 0) {
        varve_filesystem_close(descriptor);
    }
    return !cause;
}

static void unload_file(uint64_t blob, varve_blob loaded, void *user) {
    (void)blob;
    const varve_allocator *allocator = &((const files *)user)->allocator;
    if (loaded.bytes) {
        allocator->release((void *)loaded.bytes, loaded.size, VARVE_CACHE_LINE, allocator->user);
    }
}

varve_status varve_payloads_open_files(varve_world *world, const char *const *paths, size_t count) {
    const varve_status status = varve_payloads_begin_open(world, count);
    if (status != VARVE_OK) {
        return status;
    }
    size_t bytes = sizeof(files) + count * sizeof *paths;
    for (size_t i = 0; i < count; i++) {
        if (!paths || !paths[i]) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "the path of blob %zu is NULL", i);
        }
        bytes += strlen(paths[i]) + 1;
    }
    files *store = varve_allocate(&world->storage.memory, 1, bytes, purpose);
    if (!store) {
        return VARVE_ERR_MEMORY;
    }
    store->allocator = world->storage.memory.allocator;
    char *characters = (char *)(store->paths + count);
    for (size_t i = 0; i < count; i++) {
        const size_t size = strlen(paths[i]) + 1;
        store->paths[i] = memcpy(characters, paths[i], size);
        characters += size;
    }
    return adopt(world, (varve_payload_store){count, load_from_file, unload_file, store}, bytes);
}
