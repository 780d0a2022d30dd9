/* Payloads: bulk bytes, such as meshes and sounds, that stay outside components and snapshots.
 *
 * A world has one store of blobs, numbered from 0, and a component holds a locator into it. */
#ifndef VARVE_PAYLOAD_H
#define VARVE_PAYLOAD_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_BLOBS (1u << 24)

/** A range of bytes in a blob. Declare it in a component as three VARVE_U64 fields. */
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

/** Gives the world a store that loads blobs through your callbacks. No blob is loaded yet. VARVE_ERR_EXISTS
 * if the world has a store. Refused where structural calls are. */
VARVE_API varve_status varve_payloads_open(varve_world *world, const varve_payload_store *store);

/** Gives the world a store with a file for each blob. The paths are UTF-8, and are copied. No file is opened
 * yet. VARVE_ERR_EXISTS if the world has a store. Refused where structural calls are. */
VARVE_API varve_status varve_payloads_open_files(varve_world *world, const char *const *paths, size_t count);

/** Gives the world a store of blobs that are already in memory. The bytes are not copied, so keep each blob
 * valid until it is released. VARVE_ERR_EXISTS if the world has a store. Refused where structural calls
 * are. */
VARVE_API varve_status varve_payloads_open_memory(varve_world *world, const varve_blob *blobs, size_t count);

/** Releases every blob and removes the world's store, as destroying the world does. It also succeeds if there
 * is no store. Refused where structural calls are. */
VARVE_API varve_status varve_payloads_close(varve_world *world);

/** Sets *bytes to a payload, loading its blob if this is the first read. The bytes are valid until the blob
 * is released. After a failure *bytes is NULL. Any number of threads may call this at once, but not while
 * another makes a structural call or releases a blob.
 * - VARVE_ERR_MISSING: there is no store, or no such blob.
 * - VARVE_ERR_STALE: the blob was released.
 * - VARVE_ERR_IO: the blob failed to load. The next read tries again.
 * - VARVE_ERR_LIMIT: offset and length reach past the end of the blob. */
VARVE_API varve_status varve_payloads_read(varve_world *world, varve_locator locator, const void **bytes);

/** Unloads a blob if it is loaded, and makes later reads of it fail. Releasing it again changes nothing.
 * A parallel system or loop may call it: since other threads may be reading, the release then waits until its
 * commands are applied. Refused in an observer or a hook. */
VARVE_API varve_status varve_payloads_release(varve_world *world, uint64_t blob);

/** Records varve_payloads_release in a command buffer. It is skipped if by then there is no such blob. */
VARVE_API varve_status varve_defer_payloads_release(varve_commands *commands, uint64_t blob);

VARVE_END_DECLARATIONS

#endif
