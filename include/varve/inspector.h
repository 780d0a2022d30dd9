/* The inspector: a web page that shows a running world, and goes back through its recorded frames. Link
 * varve::inspector to use these calls. docs/inspector.md describes the page and its JSON API.
 *
 *     varve_inspector *inspector = varve_inspector_create(world, NULL);
 *     printf("Open %s\n", varve_inspector_url(inspector));
 *     for (;;) {
 *         if (varve_inspector_poll(inspector)) {
 *             varve_step(world, delta);
 *         }
 *     }
 *
 * A thread of the inspector's own serves HTTP on the loopback interface, and reads snapshots. It may call the
 * types' copy and destroy hooks and their adapters. The world is touched only inside varve_inspector_poll. */
#ifndef VARVE_INSPECTOR_H
#define VARVE_INSPECTOR_H

#include <varve/history.h>
#include <varve/undo.h>

#if defined(_WIN32) && defined(VARVE_SHARED) && defined(VARVE_BUILDING_INSPECTOR)
#define VARVE_INSPECTOR_API __declspec(dllexport)
#else
#define VARVE_INSPECTOR_API VARVE_API
#endif

VARVE_BEGIN_DECLARATIONS

typedef struct varve_inspector varve_inspector;

/** Options for an inspector. */
typedef struct varve_inspector_desc {
    const char *title; /**< for the page's heading; it is copied */
    uint16_t port;     /**< on 127.0.0.1; 0 takes any that is free */
    bool allow_edits;  /**< let the page edit fields, and pause, step and rewind the game */
    /** The frames of the timeline. While the world is in play mode, play's own are shown instead. It must
     * outlast the last poll. */
    const varve_history *history;
    /** An editor's stack, which then gets each edit as a step. It must outlast the last poll. Without one,
     * the inspector keeps its own list of edits, and undoing one writes back that field alone. */
    varve_undo_stack *undo;
    double step_delta; /**< the seconds of a frame that the page steps in play mode; 0 is 1/60 */
} varve_inspector_desc;

/** Starts serving a world, or returns NULL: with VARVE_ERR_IO if the port is not available. Refused where
 * structural calls are. */
VARVE_INSPECTOR_API varve_inspector *varve_inspector_create(varve_world *world,
                                                            const varve_inspector_desc *desc);

/** Stops serving and frees the inspector, before or after its world, on the thread that has the world. NULL
 * is fine. */
VARVE_INSPECTOR_API void varve_inspector_destroy(varve_inspector *inspector);

/** Returns the page's address, which lasts as long as the inspector, or "" for NULL. It holds a random token,
 * and whoever has it can do all that the page can. Any thread. */
VARVE_INSPECTOR_API const char *varve_inspector_url(const varve_inspector *inspector);

/** Does the world's share of at most one request, and never waits. A first snapshot is spread over many
 * polls. Call it once a frame, and also while paused: between steps, or in an exclusive system. Where
 * structural calls are refused it does nothing. It may take a snapshot, so ask again for mutable pointers,
 * and with `allow_edits` it is structural. A request's failure goes to the page, and not to varve_last_error
 * or on_error.
 *
 * Returns whether to run a frame: false while the page has paused the game, but true once for each step. Play
 * mode is paused and stepped through its own calls, so there the result is always true, as it is for NULL. */
VARVE_INSPECTOR_API bool varve_inspector_poll(varve_inspector *inspector);

VARVE_END_DECLARATIONS

#endif
