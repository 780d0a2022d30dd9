/* Systems: functions that a world runs each frame, and the context that they get.
 *
 * Systems are ordered by phase, then by `before` and `after`, then as they were added. With any number of
 * threads, the result is the same as running them one by one in that order. Their commands and events are
 * deferred, and then applied in that order and in row order. That happens at the end of each phase, before
 * and after an exclusive system, before a system that is ordered after theirs by name, and before one that
 * receives their events.
 *
 * A system that is not exclusive is called a parallel system, even on one thread. It may touch only the
 * components that it declares. Without NDEBUG, any other access is reported.
 *
 * A local system belongs to this machine, as drawing and sound do. All others are the simulation's. */
#ifndef VARVE_SYSTEM_H
#define VARVE_SYSTEM_H

#include <varve/commands.h>
#include <varve/event.h>
#include <varve/profile.h>
#include <varve/query.h>
#include <varve/scratch.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_SYSTEM_ACCESS 32u     /**< in each of `reads` and `writes` */
#define VARVE_MAX_SYSTEM_EVENTS 8u      /**< in each of `receives` and `sends` */
#define VARVE_MAX_SYSTEM_CONSTRAINTS 8u /**< in each of `after` and `before` */

/** The phases that every world has, in order. The three of physics repeat together under a fixed step. */
#define VARVE_PHASE_INPUT "input"
#define VARVE_PHASE_PRE_PHYSICS "pre-physics"
#define VARVE_PHASE_PHYSICS "physics"
#define VARVE_PHASE_POST_PHYSICS "post-physics"
#define VARVE_PHASE_UPDATE "update"
#define VARVE_PHASE_RENDER "render"

/** What a system returns. */
typedef enum varve_verdict {
    VARVE_CONTINUE = 0,
    VARVE_DONE = 1, /**< never run this system again, unless a restore or a clear undoes that */
    VARVE_STOP = 2, /**< end the loop once this frame is through */
} varve_verdict;

/** A system's argument. It and its command buffer's placeholders are valid until the system returns. Use
 * `world` to reach resources, payloads and the profile. */
typedef struct varve_context {
    varve_world *world;
    const varve_query *query; /**< NULL for a `run` system with no terms */
    varve_commands *commands;
    varve_scratch *scratch; /**< this thread's; reclaimed when the frame ends */
    /** For varve_query_since: the tick just after the system's previous run, or 0. A restore rolls it back.
     */
    varve_tick last_run;
    uint64_t frame; /**< the first is 1; a local system has this and the time from the local clock */
    double time;    /**< in seconds, at the end of this frame or fixed step */
    float delta;    /**< the seconds to simulate: the frame's, the fixed step, or whole intervals */
    /** How far the frame is between the last fixed step and the next, from 0 to 1. For a local system in a
     * world with no fixed step, how far it is between two calls of varve_step_simulation. */
    float blend;
    uint32_t worker; /**< differs between calls that run at the same time */
    void *user;
} varve_context;

/** Describes a system. Each array ends at its first null entry. */
typedef struct varve_system_desc {
    const char *name;  /**< its identity, in constraints, snapshots and files */
    const char *phase; /**< NULL is VARVE_PHASE_UPDATE */
    varve_query_desc query;

    /** Give exactly one of these. `run` is called once. `each` is called for every run of
     * `varve_query_since(query, last_run)`, on many threads. Every run is visited, whatever the calls
     * return. */
    varve_verdict (*run)(varve_context *context);
    varve_verdict (*each)(varve_context *context, varve_iter *it);
    void *user;

    /** If given, the system runs only when this returns true. It may read only what is in `reads`. While it
     * returns false, the system's interval timer stands still, and no events are kept for it. */
    bool (*condition)(const varve_world *world, void *user);
    /** If not 0, the system runs only once this many seconds have passed, and at most once each time that its
     * phase runs. */
    double interval;

    /** The components and resources that the system touches other than through its query's iterator. An
     * `each` system can have no `writes`, and no `reads` that its query writes. Nor can its query read from
     * another entity what it writes. A term that writes a VARVE_TOGGLE component also lets the system switch
     * it, in the entities that it is given. A system may set, take and remove the resources in its `writes`.
     */
    varve_component reads[VARVE_MAX_SYSTEM_ACCESS];
    varve_component writes[VARVE_MAX_SYSTEM_ACCESS];
    varve_component receives[VARVE_MAX_SYSTEM_EVENTS];
    varve_component sends[VARVE_MAX_SYSTEM_EVENTS];
    /** `run` is called alone, on the thread that steps the world. It may touch anything, and make structural
     * calls. */
    bool exclusive;

    /** The names of systems that this one runs after and before. They need not exist until the next step. */
    const char *after[VARVE_MAX_SYSTEM_CONSTRAINTS];
    const char *before[VARVE_MAX_SYSTEM_CONSTRAINTS];
    bool loose_order; /**< ignore the names that are not there, instead of failing the step */

    /** The system belongs to this machine, and runs in varve_step_local. Its timer, its event cursors and
     * whether it is done or off are outside snapshots, checksums and files. It may write and send only
     * VARVE_LOCAL types. Any other is refused: by varve_system_add if the desc declares it, and otherwise
     * when the system or its commands try, even if it is exclusive. It cannot be `before` a system that is
     * not local. */
    bool local;
} varve_system_desc;

/** Adds a system, copying all that `desc` points to. The system survives clear, swap and restore.
 * VARVE_ERR_EXISTS if the name is in use, and VARVE_ERR_MISSING if the phase is unknown. VARVE_ERR_CYCLE,
 * naming the systems, if `before` and `after` contradict each other or the order of phases. Structural, and
 * VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_system_add(varve_world *world, const varve_system_desc *desc);

/** Replaces the system of the same name. The new one keeps the old one's place in the order added, its
 * interval timer, its event cursors, and whether it is done or off, unless only one of the two is local.
 * VARVE_ERR_MISSING if there is no such system; otherwise it fails as varve_system_add does. Structural, and
 * VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_system_replace(varve_world *world, const varve_system_desc *desc);

/** Removes a system, and forgets its interval timer, its event cursors and whether it was done or off.
 * VARVE_ERR_MISSING if there is no such system. Structural, and VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_system_remove(varve_world *world, const char *name);

/** Returns the desc of the system at this index in running order, or NULL past the last. It is the world's
 * copy, valid until that system is replaced or removed. */
VARVE_API const varve_system_desc *varve_system_at(const varve_world *world, size_t place);

/** Whether the system of this name has returned VARVE_DONE. */
VARVE_API bool varve_system_is_done(const varve_world *world, const char *name);

/** Switches a system off or on. While it is off, steps pass over it as if its condition said no, but
 * varve_run_system still runs it. The switch is simulation state, and so rolls back, unless the system is
 * local. VARVE_ERR_MISSING if there is no such system. Structural; an exclusive system may call it. */
VARVE_API varve_status varve_system_toggle(varve_world *world, const char *name, bool on);

/** Whether there is a system of this name, and it is not switched off. */
VARVE_API bool varve_system_is_on(const varve_world *world, const char *name);

/** Returns the events of a type that were sent since the system last ran. Asking again in the same run, on
 * any thread, gives the same events. A local system does not get an event again when a rollback replays its
 * frame and an equal one is sent. If the type is not in `receives`, it gives none and reports
 * VARVE_ERR_ARGUMENT. */
VARVE_API varve_events varve_context_receive(varve_context *context, varve_component type);

/** Returns the events of a type that a local system has received, and that a rollback has withdrawn since it
 * last ran: their frame was replayed, and no equal one was sent. They are valid until the system returns. A
 * system that is not local gets none. If the type is not in `receives`, it gives none and reports
 * VARVE_ERR_ARGUMENT. */
VARVE_API varve_events varve_context_withdrawn(varve_context *context, varve_component type);

/** Sends a copy of an event, whose type must be in `sends`. Its entity fields may hold placeholders from the
 * context's command buffer. VARVE_ERR_ARGUMENT for any other type or placeholder. */
VARVE_API varve_status varve_context_send(varve_context *context, varve_component type, const void *event);

/** Adds to a counter in the profile. The amount appears there when the system's commands are applied. */
VARVE_API varve_status varve_context_publish(varve_context *context, const char *counter, int64_t amount);

VARVE_END_DECLARATIONS

#endif
