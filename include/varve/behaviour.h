/* Behaviours: hooks that run for the components of one type while their entities are in the scene.
 *
 *     added -> begin -> simulate, ticks -> end -> removing
 *
 * When one call brings several entities into the scene, every `added` runs before any `begin`. Parents go
 * first. Within an entity, bases go before their members, and otherwise the order is by name. When entities
 * leave, every `end` runs before any `removing`, and children go first. Removing a component from its entity
 * runs its `end` and then its `removing`. Each of those two runs once, only if its `begin` or `added` ran,
 * and while the value can still be read.
 *
 * A component's stage, task and tick subscriptions are stored in a second component on the same entity,
 * "varve.Life.<name>". So they are in snapshots, checksums and files. All hooks run on the thread that
 * changes the world. */
#ifndef VARVE_BEHAVIOUR_H
#define VARVE_BEHAVIOUR_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** The names of the exclusive systems that run behaviours, for a system's `before` and `after`. Each system
 * is added with the first behaviour that needs it. */
#define VARVE_SYSTEM_PRE_PHYSICS_TICKS "varve.pre-physics-ticks"
#define VARVE_SYSTEM_POST_PHYSICS_TICKS "varve.post-physics-ticks"
#define VARVE_SYSTEM_TASKS "varve.tasks" /**< in the update phase */

/** The argument of every hook. It is valid until the hook returns. */
typedef struct varve_hook {
    varve_world *world;
    /** For deferred changes, which are applied as an observer's are. In `simulate`, a tick or `receive`, they
     * are applied when the hook returns or makes a structural call. */
    varve_commands *commands;
    varve_entity entity;
    varve_component component;
    /** In `added` and `begin`: true if the value has been through this hook before, because it was cloned,
     * loaded, swapped in or restored. Its task and subscriptions then carry on. */
    bool resumed;
    uint32_t step;              /**< in `simulate`: 0 at first, then the step of the last varve_wait */
    float delta;                /**< the seconds of the frame or fixed step; 0 outside tasks and ticks */
    varve_component event_type; /**< of the scene event received, or that woke the task; otherwise null */
    const void *event;
    void *user;
} varve_hook;

/** What `simulate` returns. All zeros finishes the task. Otherwise `simulate` is called again with `step` as
 * soon as any of the given conditions is met, or in the next frame if none is given. */
typedef struct varve_wait {
    uint32_t step;
    uint32_t frames;
    double seconds;        /**< of varve_schedule_clock time; always at least one frame */
    varve_component event; /**< wake at once when the component gets this scene event */
} varve_wait;

/** The hooks of one component type. Any of them may be NULL. */
typedef struct varve_behaviour_desc {
    varve_component component;

    /** These four have the limits of an observer: they may read, write values in place and record
     * commands. */
    void (*added)(const varve_hook *hook);
    void (*begin)(const varve_hook *hook);
    void (*end)(const varve_hook *hook);
    void (*removing)(const varve_hook *hook);

    /** These four may also make structural calls, unless they run for a scene event whose sender could not.
     * Components that are due together run in order of entity slot.
     *
     * `simulate` runs one step of the component's task, which is a simple coroutine. The task starts the next
     * time that tasks run after `begin`, and is cancelled before `end`. A wait with NaN seconds or an unknown
     * event type is reported, and finishes the task. */
    varve_wait (*simulate)(const varve_hook *hook);
    void (*pre_physics)(const varve_hook *hook);
    void (*post_physics)(const varve_hook *hook);
    bool (*receive)(const varve_hook *hook); /**< true consumes the scene event */
    void *user;
} varve_behaviour_desc;

/** Sets a type's hooks, replacing any that it has. Its components that are already in the scene get the
 * `added` and `begin` calls that they have not had. A behaviour survives clear, swap and restore, and ends
 * when its type is unregistered. VARVE_ERR_ARGUMENT for a local type. Structural, and VARVE_ERR_BUSY during a
 * step. */
VARVE_API varve_status varve_behaviour_set(varve_world *world, const varve_behaviour_desc *desc);

/** Returns the value of the hook's component for reading, as varve_get does. NULL once the hook has removed
 * the component or destroyed its entity. */
VARVE_API const void *varve_hook_get(const varve_hook *hook);

/** Returns the value of the hook's component for writing, and marks it as changed, as varve_get_mut does.
 * NULL once the hook has removed the component or destroyed its entity. */
VARVE_API void *varve_hook_get_mut(const varve_hook *hook);

/** Whether the component has a task that has neither finished nor been cancelled. */
VARVE_API bool varve_has_task(const varve_world *world, varve_entity entity, varve_component component);

typedef enum varve_physics_tick {
    VARVE_PRE_PHYSICS = 1,
    VARVE_POST_PHYSICS,
} varve_physics_tick;

/** Subscribes a component to a physics tick. Its hook runs from the next time that the tick's phase does,
 * until it unsubscribes or its simulation ends. Subscribing again changes nothing. VARVE_ERR_MISSING unless
 * the component is simulating, and VARVE_ERR_ARGUMENT if its behaviour lacks the hook. Hooks and observers
 * may call this; a parallel system gets VARVE_ERR_BUSY. */
VARVE_API varve_status varve_subscribe(varve_world *world, varve_entity entity, varve_component component,
                                       varve_physics_tick tick);

/** Cancels a component's subscription to a physics tick at once, even from inside that tick. It also succeeds
 * if the entity is alive and has no such subscription. */
VARVE_API varve_status varve_unsubscribe(varve_world *world, varve_entity entity, varve_component component,
                                         varve_physics_tick tick);

/** Whether the component has a subscription to this tick. */
VARVE_API bool varve_is_subscribed(const varve_world *world, varve_entity entity, varve_component component,
                                   varve_physics_tick tick);

VARVE_END_DECLARATIONS

#endif
