/* Payloads: bulk bytes, such as meshes and sounds, that stay outside components and snapshots.
 *
 * A world has one store of blobs, numbered from 0, and a component holds a locator into it. */
#ifndef VARVE_PAYLOAD_H
#define VARVE_PAYLOAD_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_BLOBS (1u << 24)

/** Declare it in a component as three VARVE_U64 fields. */
typedef struct varve_locator {
    uint64_t blob;
    uint64_t offset;
    uint64_t length;
} varve_locator;

typedef struct varve_blob {
    const void *bytes;
    size_t size;
} varve_blob;

/** Where blobs come from. Its functions run one at a time, on whichever thread needs them, and must not call
 * into the world. */
typedef struct varve_payload_store {
    size_t blob_count;
    /** Fills in `loaded`; or returns false, with the cause in `why->message`. */
    bool (*load)(uint64_t blob, varve_blob *loaded, varve_error *why, void *user);
    void (*unload)(uint64_t blob, varve_blob loaded, void *user); /**< once for each load; may be NULL */
    void *user;
} varve_payload_store;

/** Gives the world its store, and loads nothing. VARVE_ERR_EXISTS if it has one. Like the other calls here
 * but varve_payloads_read, it is refused where structural calls are. */
VARVE_API varve_status varve_payloads_open(varve_world *world, const varve_payload_store *store);

/** The same, with a file for each blob. The paths are UTF-8, and are copied. */
VARVE_API varve_status varve_payloads_open_files(varve_world *world, const char *const *paths, size_t count);

/** The same, with blobs in memory. The bytes are not copied: keep each until it is released. */
VARVE_API varve_status varve_payloads_open_memory(varve_world *world, const varve_blob *blobs, size_t count);

/** Releases every blob and lets go of the store, as the world's end does. No store is fine. */
VARVE_API varve_status varve_payloads_close(varve_world *world);

/** Finds a payload, loading its blob if this is the first read. The bytes last until the blob is released;
 * after a failure they are NULL. It reads the world, so any number of threads may call it, but none while
 * another makes a structural call or releases a blob.
 * - VARVE_ERR_MISSING: there is no store, or no such blob.
 * - VARVE_ERR_STALE: the blob was released.
 * - VARVE_ERR_IO: it failed to load. The next read tries again.
 * - VARVE_ERR_LIMIT: offset and length reach past its end. */
VARVE_API varve_status varve_payloads_read(varve_world *world, varve_locator locator, const void **bytes);

/** Unloads a blob for good, or makes sure that it never loads. Twice is fine. */
VARVE_API varve_status varve_payloads_release(varve_world *world, uint64_t blob);

VARVE_END_DECLARATIONS

#endif
