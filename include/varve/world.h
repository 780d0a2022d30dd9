/* Worlds: making, emptying, shrinking and exchanging them. Worlds share nothing with each other. */
#ifndef VARVE_WORLD_H
#define VARVE_WORLD_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Where a world's memory comes from. Give both functions or neither. It must outlive the world and its
 * snapshots, and be thread-safe if command buffers are filled on several threads. */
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
    void (*on_error)(const varve_error *error, void *user); /**< also hears why creation failed */
    void *user;
    uint32_t max_slot;  /**< the highest slot that an entity may have, and so the most entities */
    bool no_huge_pages; /**< do not advise the system to back a large world with huge pages */
} varve_world_desc;

/** Makes an empty world, or returns NULL and tells on_error why. Any thread. */
VARVE_API varve_world *varve_world_create(const varve_world_desc *desc);

/** Destroys the world, its values, and the queries, buffers and readers still made from it. Observers are
 * not told. Snapshots live on. NULL is fine; from inside a callback it is refused with VARVE_ERR_BUSY. */
VARVE_API void varve_world_destroy(varve_world *world);

/** Destroys every entity, stales every handle, resets resources to their initial values and moves the
 * epoch. Observers and removal readers are told. Types, queries and observers stay. Structural. */
VARVE_API varve_status varve_world_clear(varve_world *world);

/** Gives unused chunks, empty tables and slabs back to the allocator, and if that is the default one and
 * they come to a megabyte, on to the system. Values move in memory, but no handle, value, iteration order or
 * future handle changes. Structural. */
VARVE_API varve_status varve_world_compact(varve_world *world);

/** Exchanges two worlds' entities and resources without copying rows. Both epochs move. Queries,
 * observers and snapshots stay with their world, and everything counts as changed; removal readers hear
 * of what left, and observers are not told. VARVE_ERR_MISMATCH unless types, their ids, allocator and
 * chunk size agree: make the staging world `like` the other. Types that the library has since registered in
 * one of them, such as stand-ins for unknown components, are registered in both. Errors go to `world`.
 * Structural. */
VARVE_API varve_status varve_world_swap(varve_world *world, varve_world *other);

/** Moves whenever handles may have come to mean something else, so caches keyed on them must go. */
VARVE_API uint64_t varve_world_epoch(const varve_world *world);

/** Checks every internal invariant, in time linear in the world, and that what is not marked as written still
 * agrees with the last snapshot and checksum. VARVE_ERR_MISMATCH names the first that is broken, which means
 * a fault in varve, a stray write by its host, or a write through a pointer that was kept too long. */
VARVE_API varve_status varve_world_validate(varve_world *world);

VARVE_END_DECLARATIONS

#endif
