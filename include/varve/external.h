/* External state: what lives outside the world and must go along with it, such as a physics engine's bodies.
 *
 * The world keeps it as bytes, in a resource named "varve.External.<name>". It asks for fresh bytes before a
 * snapshot, checksum, save, diff or swap. It hands bytes back when a restore, load, applied diff, swap or
 * clear has replaced them. So histories, undo and play mode cover the state too. Snapshots share the pages of
 * bytes that are the same as last time.
 *
 * The callbacks run on the world's thread. They may read the world, and may not make structural calls. */
#ifndef VARVE_EXTERNAL_H
#define VARVE_EXTERNAL_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Where a save callback puts its bytes. It lasts for one call. */
typedef struct varve_external_writer varve_external_writer;

/** Describes external state. */
typedef struct varve_external_desc {
    const char *name; /**< its identity across worlds and files; the rules for a system's name apply */
    uint32_t flags;   /**< VARVE_UNSAVED and VARVE_UNHASHED, as for a component type */
    /** Writes the whole state with varve_external_write. Equal states should give equal bytes. Any status but
     * VARVE_OK fails the call that asked, with that status and the state's name. */
    varve_status (*save)(varve_external_writer *writer, void *user);
    /** Replaces the whole state by bytes that `save` wrote, or that a file has: check them. A size of 0 asks
     * for the initial state. The world is already restored, and observers have yet to hear of what came.
     *
     * Any status but VARVE_OK makes the call give VARVE_ERR_PARTIAL. The world then keeps the bytes, and its
     * snapshots, checksums, saves and diffs fail with VARVE_ERR_MISMATCH until this callback has succeeded.
     */
    varve_status (*restore)(const void *data, size_t size, void *user);
    /** Returns a number that differs after each change to the state, so that a state at rest is neither saved
     * nor restored. May be NULL. */
    uint64_t (*change_count)(void *user);
    void *user;
} varve_external_desc;

/** Registers external state, and returns the type of its resource, or the null component on failure.
 * varve_unregister ends it. If the world has bytes of this name that no callback has taken, `restore`
 * gets them now. Registering a name again replaces its callbacks; with other flags it is
 * VARVE_ERR_MISMATCH. A module's set-up may call this, and a reload then carries the state from one build
 * to the next. Structural. */
VARVE_API varve_component varve_external_register(varve_world *world, const varve_external_desc *desc);

/** Appends bytes to the state that is being saved. After a failure the save fails too, whatever its callback
 * returns. */
VARVE_API varve_status varve_external_write(varve_external_writer *writer, const void *data, size_t size);

VARVE_END_DECLARATIONS

#endif
