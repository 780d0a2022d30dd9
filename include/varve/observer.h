/* Observers: callbacks for components that come, go and are replaced, and for entities that die.
 *
 * They run in registration order: after an add or set, before a remove or destroy, with the entity's data
 * readable. An entity's destroy notice comes first, then a remove notice per component, by name.
 * A callback may read the world and write through varve_get_mut; all else goes in its command buffer. */
#ifndef VARVE_OBSERVER_H
#define VARVE_OBSERVER_H

#include <varve/error.h>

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
};

/** What an observer sees. It lasts for one call. */
typedef struct varve_notice {
    varve_world *world;
    varve_commands *commands; /**< applied before the call that caused the notice returns */
    uint32_t event;
    varve_entity entity;
    varve_component component; /**< in a destroy notice, the one that the observer asked for */
} varve_notice;

typedef struct varve_observer_desc {
    uint32_t events;
    varve_component component; /**< the null component means any, unless `component_count` is 1 */
    void (*callback)(const varve_notice *notice, void *user);
    void *user;
    /** Set it to 1 if `component` must name a type. A null there, as from a misspelt varve_lookup, is then
     * VARVE_ERR_ARGUMENT. 0 allows a null, and more than 1 is refused. */
    size_t component_count;
} varve_observer_desc;

/** Adds an observer. One added from inside a callback starts with the next notice. Returns an id of 0 on
 * failure: VARVE_ERR_ARGUMENT for a bad desc, or VARVE_ERR_BUSY in a parallel system. */
VARVE_API varve_observer varve_observe(varve_world *world, const varve_observer_desc *desc);

/** Ends an observer at once. Twice, or from inside a callback, is fine. Refused in a parallel system. */
VARVE_API void varve_unobserve(varve_world *world, varve_observer observer);

VARVE_END_DECLARATIONS

#endif
