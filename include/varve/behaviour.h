/* Behaviours: what the components of one type do while they are in the scene.
 *
 *     added -> begin -> simulate, ticks -> end -> removing
 *
 * Of all that enters in one call, every `added` runs before any `begin`: parents first, and in one entity
 * bases before their members, then by name. Of the entities that leave, every `end` runs before any
 * `removing`, children first; a component that is removed from its entity has both in turn. An ending runs
 * once, only if its beginning ran, and while the value can still be read.
 *
 * Where each component stands, its task and its subscriptions are the component "varve.Life.<name>" beside
 * it, so they are in snapshots, checksums and files. All hooks run on the thread that changes the world. */
#ifndef VARVE_BEHAVIOUR_H
#define VARVE_BEHAVIOUR_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** The exclusive systems that varve_step runs for behaviours, to order your own against. Each is added with
 * the first behaviour that needs it. */
#define VARVE_SYSTEM_PRE_PHYSICS_TICKS "varve.pre-physics-ticks"
#define VARVE_SYSTEM_POST_PHYSICS_TICKS "varve.post-physics-ticks"
#define VARVE_SYSTEM_TASKS "varve.tasks" /**< in the update phase */

/** What a hook sees. It lasts for one call. */
typedef struct varve_hook {
    varve_world *world;
    /** Applied as an observer's is. From `simulate`, a tick or `receive`, that is when the hook returns or
     * makes a structural call. */
    varve_commands *commands;
    varve_entity entity;
    varve_component component;
    /** In `added` and `begin`: the value has been through this hook before. It is a clone, or was loaded,
     * swapped in or brought back by a restore, and its task and subscriptions carry on. */
    bool resumed;
    uint32_t step;              /**< in `simulate`: 0 at first, and then the one that it asked for */
    float delta;                /**< the seconds of this frame or fixed step, if that is what runs the hook */
    varve_component event_type; /**< of the scene event received, or that woke the task; otherwise null */
    const void *event;
    void *user;
} varve_hook;

/** A task's answer: all zeros when it has finished. Otherwise it goes on at `step` after the first of the
 * conditions that it gives, or in the next frame if it gives none. */
typedef struct varve_wait {
    uint32_t step;
    uint32_t frames;
    double seconds;        /**< by varve_schedule_clock; it never wakes before the next frame */
    varve_component event; /**< a scene event of this type reaches its component; it goes on at once */
} varve_wait;

/** Any hook may be NULL. */
typedef struct varve_behaviour_desc {
    varve_component component;

    /** These four are bound as observers are: they read, write in place and record commands. */
    void (*added)(const varve_hook *hook);
    void (*begin)(const varve_hook *hook);
    void (*end)(const varve_hook *hook);
    void (*removing)(const varve_hook *hook);

    /** The rest may make structural calls too, unless a scene event runs them whose sender could not.
     * Those that wake together run by slot. The task starts when tasks next run after `begin`, and is
     * cancelled before `end`. An answer with NaN seconds or an unknown event is reported, and finishes it. */
    varve_wait (*simulate)(const varve_hook *hook);
    void (*pre_physics)(const varve_hook *hook);
    void (*post_physics)(const varve_hook *hook);
    bool (*receive)(const varve_hook *hook); /**< true consumes the scene event */
    void *user;
} varve_behaviour_desc;

/** Gives a type these hooks, in place of any that it has. Its components that are in the scene already go
 * through the beginnings that they have not had. Behaviours stay through clear, swap and restore, and end
 * with their type. VARVE_ERR_ARGUMENT for a local type. Structural, and VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_behaviour_set(varve_world *world, const varve_behaviour_desc *desc);

/** varve_get and varve_get_mut for the hook's own component. NULL once the hook has got rid of it. */
VARVE_API const void *varve_hook_get(const varve_hook *hook);
VARVE_API void *varve_hook_get_mut(const varve_hook *hook);

/** Whether the component has a task that has neither finished nor been cancelled. */
VARVE_API bool varve_has_task(const varve_world *world, varve_entity entity, varve_component component);

typedef enum varve_physics_tick {
    VARVE_PRE_PHYSICS = 1,
    VARVE_POST_PHYSICS,
} varve_physics_tick;

/** Has the component's hook for this tick called, from the next time that its phase comes round until it is
 * cancelled or simulation ends. Twice is once. VARVE_ERR_MISSING unless the component is simulating, and
 * VARVE_ERR_ARGUMENT if its behaviour lacks the hook. Hooks and observers may; a parallel system may not. */
VARVE_API varve_status varve_subscribe(varve_world *world, varve_entity entity, varve_component component,
                                       varve_physics_tick tick);

/** Cancels at once, from inside the tick too. It succeeds if a live entity has no such subscription. */
VARVE_API varve_status varve_unsubscribe(varve_world *world, varve_entity entity, varve_component component,
                                         varve_physics_tick tick);

/** Whether the component has a subscription to this tick. */
VARVE_API bool varve_is_subscribed(const varve_world *world, varve_entity entity, varve_component component,
                                   varve_physics_tick tick);

VARVE_END_DECLARATIONS

#endif
