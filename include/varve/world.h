/* Worlds: creating, clearing, compacting and swapping them. Worlds share no state with each other. */
#ifndef VARVE_WORLD_H
#define VARVE_WORLD_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** A custom allocator. Set both functions, or neither for the default. It must outlive the world and its
 * snapshots, and must be thread-safe if command buffers are filled on several threads. */
typedef struct varve_allocator {
    void *(*allocate)(size_t size, size_t align, void *user); /**< may return NULL; align is up to 2 MiB */
    void (*release)(void *memory, size_t size, size_t align, void *user);
    void *user;
} varve_allocator;

#define VARVE_MIN_CHUNK_SIZE 64u
#define VARVE_MAX_CHUNK_SIZE (1u << 30)
#define VARVE_DEFAULT_CHUNK_SIZE (1u << 16)
#define VARVE_DEFAULT_MAX_SLOT ((1u << 27) - 1)
#define VARVE_MAX_SLOT ((1u << 31) - 1)

typedef struct varve_world_desc {
    varve_allocator allocator;
    size_t chunk_size;       /**< in bytes; it affects speed and memory, and never results */
    const varve_world *like; /**< start with this world's component types, under the same ids */
    void (*on_error)(const varve_error *error, void *user); /**< also called if creation fails */
    void *user;
    uint32_t max_slot;  /**< the highest slot that an entity may have, and so the most entities */
    bool no_huge_pages; /**< do not advise the system to back a large world with huge pages */
} varve_world_desc;

/** Creates an empty world. On failure it returns NULL and passes the reason to `on_error`. Any thread. */
VARVE_API varve_world *varve_world_create(const varve_world_desc *desc);

/** Destroys the world, its values, and its remaining queries, command buffers and readers. Observers are not
 * notified. Its snapshots stay valid. NULL is fine. From inside a callback it is refused with
 * VARVE_ERR_BUSY. */
VARVE_API void varve_world_destroy(varve_world *world);

/** Destroys every entity, so that every handle becomes stale, resets resources to their initial values, and
 * advances varve_world_epoch. Observers and removal readers are notified. Types, queries and observers are
 * kept. Structural. */
VARVE_API varve_status varve_world_clear(varve_world *world);

/** Returns unused memory to the allocator: spare chunks, empty tables and slabs. If that is the default
 * allocator and a megabyte or more was freed, it is also asked to return memory to the system. Values move in
 * memory, but handles, values, iteration order and the handles that later entities get are unchanged.
 * Structural. */
VARVE_API varve_status varve_world_compact(varve_world *world);

/** Exchanges the entities and resources of two worlds without copying rows, and advances the epoch of both.
 * Queries, observers and snapshots stay with their world. Everything counts as changed, and removal readers
 * get the entities that left. Observers are not notified.
 *
 * VARVE_ERR_MISMATCH unless the worlds have the same types under the same ids, the same allocator and the
 * same chunk size: create the staging world `like` the other. Types that the library has since registered in
 * only one, such as stand-ins for unknown components, are registered in both. Errors are reported to `world`.
 * Structural. */
VARVE_API varve_status varve_world_swap(varve_world *world, varve_world *other);

/** Returns a counter that advances whenever a handle may have come to mean another entity: on a clear, swap,
 * restore or replacing load. Drop caches that are keyed on handles when it changes. */
VARVE_API uint64_t varve_world_epoch(const varve_world *world);

/** Checks every internal invariant, in time linear in the size of the world. It also checks that whatever is
 * not marked dirty still matches the last snapshot and checksum. VARVE_ERR_MISMATCH names the first
 * violation, which means a bug in varve, a stray write by the host program, or a write through a pointer that
 * was kept too long. */
VARVE_API varve_status varve_world_validate(varve_world *world);

VARVE_END_DECLARATIONS

#endif
