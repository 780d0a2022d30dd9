/* The payload stores that come with the library: blobs in memory, and a file for each blob. Each keeps what
 * it was given in one block, which the world releases with the store. */
#include "core/frame/payloads.h"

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

/* The file's size, or -1 with errno set. It leaves the file at its start. */
static int64_t measure(FILE *file) {
    /* A directory opens and seeks, but does not read. */
    if ((fgetc(file) == EOF && ferror(file)) || fseek(file, 0, SEEK_END) != 0) {
        return -1;
    }
#ifdef _WIN32
    const int64_t size = _ftelli64(file);
#else
    const int64_t size = ftell(file);
#endif
    return size >= 0 && fseek(file, 0, SEEK_SET) == 0 ? size : -1;
}

/* NULL, or the cause of a failure. */
static const char *read_whole(FILE *file, const varve_allocator *allocator, varve_blob *loaded) {
    const int64_t size = measure(file);
    if (size <= 0) {
        return size < 0 ? strerror(errno) : NULL;
    }
    void *bytes = (uint64_t)size <= SIZE_MAX / 2
                      ? allocator->allocate((size_t)size, VARVE_CACHE_LINE, allocator->user)
                      : NULL;
    if (!bytes) {
        return "out of memory";
    }
    if (fread(bytes, 1, (size_t)size, file) != (size_t)size) {
        const char *cause = ferror(file) ? strerror(errno) : "it ended early";
        allocator->release(bytes, (size_t)size, VARVE_CACHE_LINE, allocator->user);
        return cause;
    }
    *loaded = (varve_blob){bytes, (size_t)size};
    return NULL;
}

static bool load_from_file(uint64_t blob, varve_blob *loaded, varve_error *why, void *user) {
    const files *store = user;
    FILE *file = fopen(store->paths[blob], "rb");
    const char *cause = file ? read_whole(file, &store->allocator, loaded) : strerror(errno);
    if (cause) {
        snprintf(why->message, sizeof why->message, "%s: '%s'", cause, store->paths[blob]);
    }
    if (file) {
        fclose(file);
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
