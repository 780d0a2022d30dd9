/* Systems: functions that a world runs each frame, and what they see when they run.
 *
 * Systems run by phase, then by `before` and `after`, then in the order added. Whatever the threads, the
 * result is that of running them one by one in that order. Their commands and events take effect together,
 * in that order and in row order: at the end of the phase, around an exclusive system, and before a system
 * that is ordered after theirs by name or that receives events which theirs sends.
 *
 * A system that is not exclusive is a parallel system, with one thread too. It may touch only what it has
 * declared; without NDEBUG anything else is reported. */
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

/** A system's answer. */
typedef enum varve_verdict {
    VARVE_CONTINUE = 0,
    VARVE_DONE = 1, /**< never run this system again, unless a restore or a clear undoes that */
    VARVE_STOP = 2, /**< end the loop once this frame is through */
} varve_verdict;

/** What a system sees. It lasts for one call, as do its placeholders. Resources, payloads and the profile are
 * reached through `world`. */
typedef struct varve_context {
    varve_world *world;
    const varve_query *query; /**< NULL for a `run` system with no terms */
    varve_commands *commands;
    varve_scratch *scratch; /**< this thread's; reclaimed when the frame ends */
    varve_tick
        last_run; /**< for varve_query_since: just after its previous run, which a restore rolls back; or 0 */
    uint64_t frame;  /**< the first is 1 */
    double time;     /**< in seconds, at the end of this frame or fixed step */
    float delta;     /**< the seconds to simulate: the frame's, the fixed step, or whole intervals */
    float blend;     /**< how far the frame is between the last fixed step and the next, from 0 to 1 */
    uint32_t worker; /**< no two calls have the same one at once */
    void *user;
} varve_context;

/** Each list ends at its first null entry. */
typedef struct varve_system_desc {
    const char *name;  /**< its identity, in constraints, snapshots and files */
    const char *phase; /**< NULL is VARVE_PHASE_UPDATE */
    varve_query_desc query;

    /** Give one of the two. `run` is called once. `each` is called for each run of
     * `varve_query_since(query, last_run)`, on many threads; every run is visited, whatever they answer. */
    varve_verdict (*run)(varve_context *context);
    varve_verdict (*each)(varve_context *context, varve_iter *it);
    void *user;

    /** Asked first, and bound by `reads`. While it says no, the system's timer and cursors stand still. */
    bool (*condition)(const varve_world *world, void *user);
    /** If not 0, it runs only when this many seconds of its phase have gone by, and once at most. */
    double interval;

    /** The components and resources that it touches other than through its query's iterator. An `each`
     * system can write none, nor read one that its query writes. */
    varve_component reads[VARVE_MAX_SYSTEM_ACCESS];
    varve_component writes[VARVE_MAX_SYSTEM_ACCESS];
    varve_component receives[VARVE_MAX_SYSTEM_EVENTS];
    varve_component sends[VARVE_MAX_SYSTEM_EVENTS];
    /** Its `run` has the whole world, alone and on the stepping thread, and may make structural calls. */
    bool exclusive;

    /** Names of other systems, which need not be there before the next step. */
    const char *after[VARVE_MAX_SYSTEM_CONSTRAINTS];
    const char *before[VARVE_MAX_SYSTEM_CONSTRAINTS];
    bool loose_order; /**< ignore the names that are not there, instead of failing the step */
} varve_system_desc;

/** Adds a system, copying all that desc points to. It stays through clear, swap and restore.
 * VARVE_ERR_EXISTS for a name in use, VARVE_ERR_MISSING for an unknown phase, and VARVE_ERR_CYCLE, naming
 * the systems, for constraints that contradict each other or the phases. Like the two calls below it is
 * structural, and refused with VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_system_add(varve_world *world, const varve_system_desc *desc);

/** Puts this in place of the system of the same name, whose rank, timer, cursors and finishing it keeps. */
VARVE_API varve_status varve_system_replace(varve_world *world, const varve_system_desc *desc);

/** Removes a system, with its timer, cursors and finishing. VARVE_ERR_MISSING if there is none. */
VARVE_API varve_status varve_system_remove(varve_world *world, const char *name);

/** The world's copy of a desc, by place in running order, or NULL past the last. It lasts until that system
 * is replaced or removed. */
VARVE_API const varve_system_desc *varve_system_at(const varve_world *world, size_t place);

/** Whether the system has answered VARVE_DONE. */
VARVE_API bool varve_system_is_done(const varve_world *world, const char *name);

/** The events of a type in `receives` that have come since the system last ran; every call in one run of the
 * system gets the same. Any other type gives none, and VARVE_ERR_ARGUMENT. */
VARVE_API varve_events varve_context_receive(varve_context *context, varve_component type);

/** Sends a copy of an event of a type in `sends`. Its entity fields may hold the context's placeholders;
 * any other is VARVE_ERR_ARGUMENT. */
VARVE_API varve_status varve_context_send(varve_context *context, varve_component type, const void *event);

/** Adds to a counter in the profile, where it shows when the system's commands take effect. */
VARVE_API varve_status varve_context_publish(varve_context *context, const char *counter, int64_t amount);

VARVE_END_DECLARATIONS

#endif
