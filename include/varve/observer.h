/* Observers: callbacks for components that come, go and are replaced, for entities that move in the hierarchy
 * or die, and for entities that begin or cease to match a query.
 *
 * They run in registration order: after an add or set, before a remove or destroy, with the entity's data
 * readable. An entity's destroy notice comes first, then a remove notice per component, by name. Observers of
 * queries hear of a change before the others if something goes, and after them if something comes.
 * A callback may read the world and write through varve_get_mut; all else goes in its command buffer. */
#ifndef VARVE_OBSERVER_H
#define VARVE_OBSERVER_H

#include <varve/query.h>

VARVE_BEGIN_DECLARATIONS

/** Commands from observers may set off observers this many times over. Then what is pending is dropped,
 * and the call that began the chain gives VARVE_ERR_PARTIAL. */
#define VARVE_MAX_REACTION_DEPTH 128

typedef struct varve_observer {
    uint32_t id;
} varve_observer;

/** The events that an observer can ask for, in any combination. */
enum {
    VARVE_ON_ADD = 1 << 12,     /**< the entity gained the component, by whichever call */
    VARVE_ON_SET = 1 << 13,     /**< a set replaced its value */
    VARVE_ON_REMOVE = 1 << 14,  /**< the entity is about to lose the component, by dying too */
    VARVE_ON_DESTROY = 1 << 15, /**< an entity with the component is about to die */
    /** An entity with the component moved to another parent, or among its siblings. */
    VARVE_ON_REPARENT = 1 << 16,
    VARVE_ON_ENTER = 1 << 17, /**< for varve_observe_query: the entity has begun to match */
    VARVE_ON_LEAVE = 1 << 18, /**< for varve_observe_query: it is about to stop matching, by dying too */
};

/** The flags of an observer. */
enum {
    /** Before the call that adds it returns, the observer hears VARVE_ON_ADD or VARVE_ON_ENTER of all that is
     * there already. That makes the call structural. */
    VARVE_OBSERVE_EXISTING = 1 << 27,
    /** Its set notices have `old_value`. */
    VARVE_OBSERVE_OLD_VALUE = 1 << 28,
    /** `component` must name a type. A null there, as from a misspelt varve_lookup, is VARVE_ERR_ARGUMENT,
     * where it would otherwise observe every type. */
    VARVE_OBSERVE_ONE_TYPE = 1 << 29,
};

/** What an observer sees. It lasts for one call. */
typedef struct varve_notice {
    varve_world *world;
    varve_commands *commands; /**< applied before the call that caused the notice returns */
    uint32_t event;
    varve_entity entity;
    /** What was added, set or removed. In any other notice, the component that the observer asked for. */
    varve_component component;
    /** With VARVE_OBSERVE_OLD_VALUE, the value that a set replaced; otherwise NULL. The world owns it.
     * It is NULL too for a move-only value that was edited in place, as varve_field_set_int does. */
    const void *old_value VARVE_DETAIL_OPTIONAL;
    /** In a reparent notice, the parent before the move: the same as now if only the order changed, and 0 for
     * a root. It may have died in the same call. */
    varve_entity old_parent VARVE_DETAIL_OPTIONAL;
} varve_notice;

typedef struct varve_observer_desc {
    uint32_t events;
    varve_component component; /**< the null component means any, but see VARVE_OBSERVE_ONE_TYPE */
    void (*callback)(const varve_notice *notice, void *user);
    void *user;
    uint32_t flags VARVE_DETAIL_OPTIONAL; /**< the flags of an observer, above */
} varve_observer_desc;

/** Adds an observer. One added from inside a callback starts with the next notice. Returns an id of 0 on
 * failure: VARVE_ERR_ARGUMENT for a bad desc, or VARVE_ERR_BUSY in a parallel system. */
VARVE_API varve_observer varve_observe(varve_world *world, const varve_observer_desc *desc);

/** Adds an observer of the entities that match a query's terms. Like a query, it skips prefabs and disabled
 * entities unless a term names the tag. `desc` names no component, and has any of these events:
 *
 * - VARVE_ON_ENTER and VARVE_ON_LEAVE: once for an entity, however many components one call changes.
 * - VARVE_ON_SET: a term's component was set, in an entity that matches both before and after the call.
 * - VARVE_ON_REPARENT: such an entity was moved.
 * - VARVE_ON_DESTROY: a matching entity is about to die. Its leave notice follows.
 *
 * A toggle is heard just after it is made, and one in a parallel system once the threads are done. While an
 * observer hears of a component's toggles, varve_toggle refuses it from inside an observer or hook: defer it.
 *
 * Returns an id of 0 on failure, as varve_observe does. VARVE_ERR_ARGUMENT also for terms that a query
 * refuses, for a change filter, and for a term that looks in another entity. The observer ends when the
 * component of one of its terms is unregistered. */
VARVE_API varve_observer varve_observe_query(varve_world *world, const varve_query_desc *query,
                                             const varve_observer_desc *desc);

/** Ends an observer at once. Twice, or from inside a callback, is fine. Refused in a parallel system. */
VARVE_API void varve_unobserve(varve_world *world, varve_observer observer);

VARVE_END_DECLARATIONS

#endif
