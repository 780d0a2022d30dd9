#include "core/scene/task.h"

#include "core/frame/system.h"

#include <math.h>

typedef void tick_hook(const varve_hook *hook);

static uint64_t event_key(const varve_world *world, varve_component type) {
    return varve_type_of(&world->storage, type)->name_hash | 1;
}

/* ---- Tasks ---- */

static varve_task task_for(varve_scene *scene, const varve_hook *hook, varve_wait wait) {
    varve_world *world = scene->world;
    const bool has_condition = wait.frames || wait.seconds != 0 || wait.event.id;
    const char *fault = isnan(wait.seconds)                                   ? "NaN seconds"
                        : wait.event.id && !varve_describe(world, wait.event) ? "an unknown event type"
                        : has_condition && !wait.step ? "something, with no step to go on at"
                                                      : NULL;
    if (fault) {
        varve_report(varve_world_host(world), VARVE_ERR_ARGUMENT,
                     "the task of component '%s' of " VARVE_ENTITY_FORMAT " has finished: it waited for %s",
                     varve_describe(world, hook->component)->name, VARVE_ENTITY_PARTS(hook->entity), fault);
    }
    if (fault || !wait.step) {
        return (varve_task){0};
    }
    const varve_clock clock = varve_schedule_clock(world);
    const bool is_timed = wait.seconds > VARVE_TIME_TOLERANCE;
    const uint32_t frames = !has_condition || (wait.seconds != 0 && !is_timed) ? 1 : wait.frames;
    return (varve_task){.step = wait.step,
                        .frames = frames,
                        .due_frame = frames ? clock.frame + frames : 0,
                        .seconds = is_timed ? wait.seconds : 0,
                        .due_time = is_timed ? clock.time + wait.seconds : 0,
                        .event = wait.event.id ? event_key(world, wait.event) : 0};
}

/* The life keeps its old wait until the step returns, so a clone made during the step runs that step too. */
static void run_step(varve_scene *scene, const varve_behaviour *behaviour, varve_hook hook) {
    assert(varve_life_stage(varve_life_of(scene, hook.entity, behaviour)) == VARVE_LIFE_SIMULATING);
    const uint64_t epoch = scene->world->epoch;
    varve_running_task running = {hook.entity, behaviour, false, scene->running};
    hook.step = varve_life_of(scene, hook.entity, behaviour)->task.step;
    scene->running = &running;
    const varve_wait wait =
        behaviour->desc.simulate && varve_hook_get(&hook) ? behaviour->desc.simulate(&hook) : (varve_wait){0};
    scene->running = running.outer;
    if (!running.is_cancelled && scene->world->epoch == epoch) {
        const varve_task task = task_for(scene, &hook, wait);
        varve_life_mut(scene, hook.entity, behaviour)->task = task;
    }
}

void varve_task_offer_event(varve_scene *scene, const varve_behaviour *behaviour, varve_hook hook) {
    for (const varve_running_task *task = scene->running; task; task = task->outer) {
        if (task->entity == hook.entity && task->behaviour == behaviour) {
            return;
        }
    }
    const varve_life *life = varve_life_of(scene, hook.entity, behaviour);
    if (varve_life_stage(life) == VARVE_LIFE_SIMULATING && varve_describe(scene->world, hook.event_type) &&
        life->task.event == event_key(scene->world, hook.event_type)) {
        run_step(scene, behaviour, hook);
    }
}

static varve_hook hook_in_frame(const varve_context *context, varve_task_entry entry) {
    varve_hook hook = varve_life_hook(context->user, entry.entity, entry.behaviour);
    hook.delta = context->delta;
    return hook;
}

static void apply_commands(varve_context *context) {
    if (varve_life_apply_commands(context->user) != VARVE_OK) {
        varve_context_fail(context);
    }
}

/* If a hook clears or restores the world, the remaining tasks do not run. Ticks stop likewise. */
static varve_verdict run_tasks(varve_context *context) {
    varve_scene *scene = context->user;
    const varve_clock clock = varve_schedule_clock(scene->world);
    const varve_task_entries *due = varve_task_queue_due(scene, &clock);
    if (!due) {
        varve_context_fail(context);
        return VARVE_CONTINUE;
    }
    const uint64_t epoch = scene->world->epoch;
    for (size_t i = 0; i < due->count && scene->world->epoch == epoch; i++) {
        const varve_task_entry next = due->items[i];
        if (varve_task_is_due(varve_life_of(scene, next.entity, next.behaviour), &clock)) {
            run_step(scene, next.behaviour, hook_in_frame(context, next));
            apply_commands(context);
        }
    }
    if (scene->world->epoch != epoch) {
        scene->task_queue.seen = 0;
    }
    return VARVE_CONTINUE;
}

bool varve_has_task(const varve_world *world, varve_entity entity, varve_component component) {
    const varve_scene *scene = varve_scene_of(world);
    const varve_life *life = varve_life_of(scene, entity, varve_behaviour_of(scene, component));
    return varve_life_stage(life) == VARVE_LIFE_SIMULATING &&
           (life->task.due_frame || life->task.due_time > 0 || life->task.event);
}

/* ---- Ticks ---- */

static size_t number_of(varve_physics_tick tick) {
    return (size_t)tick - VARVE_PRE_PHYSICS;
}

static tick_hook *hook_for(const varve_behaviour *behaviour, varve_physics_tick tick) {
    return tick == VARVE_PRE_PHYSICS ? behaviour->desc.pre_physics : behaviour->desc.post_physics;
}

static varve_verdict run_ticks(varve_context *context, varve_physics_tick tick) {
    varve_scene *scene = context->user;
    const varve_task_entries *subscribers = varve_task_queue_subscribers(scene, number_of(tick));
    if (!subscribers) {
        varve_context_fail(context);
        return VARVE_CONTINUE;
    }
    const uint64_t epoch = scene->world->epoch;
    for (size_t i = 0; i < subscribers->count && scene->world->epoch == epoch; i++) {
        const varve_task_entry next = subscribers->items[i];
        const varve_hook hook = hook_in_frame(context, next);
        if (varve_life_ticks(varve_life_of(scene, next.entity, next.behaviour), number_of(tick)) &&
            hook_for(next.behaviour, tick) && varve_hook_get(&hook)) {
            hook_for(next.behaviour, tick)(&hook);
            apply_commands(context);
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict run_pre_physics(varve_context *context) {
    return run_ticks(context, VARVE_PRE_PHYSICS);
}

static varve_verdict run_post_physics(varve_context *context) {
    return run_ticks(context, VARVE_POST_PHYSICS);
}

bool varve_is_subscribed(const varve_world *world, varve_entity entity, varve_component component,
                         varve_physics_tick tick) {
    const varve_scene *scene = varve_scene_of(world);
    return number_of(tick) < VARVE_TICK_COUNT &&
           varve_life_ticks(varve_life_of(scene, entity, varve_behaviour_of(scene, component)),
                            number_of(tick));
}

static varve_status check_subscriber(varve_world *world, varve_entity entity, varve_component component,
                                     varve_physics_tick tick) {
    varve_status status = varve_scene_check_thread(world, "change a subscription");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, entity)) != VARVE_OK ||
        (status = varve_world_check_component(world, component)) != VARVE_OK) {
        return status;
    }
    if (number_of(tick) >= VARVE_TICK_COUNT) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "tick %d is neither VARVE_PRE_PHYSICS nor VARVE_POST_PHYSICS", (int)tick);
    }
    return VARVE_OK;
}

static varve_status set_subscribed(varve_world *world, varve_entity entity, varve_component component,
                                   varve_physics_tick tick, bool subscribed) {
    if (varve_is_subscribed(world, entity, component, tick) != subscribed) {
        varve_scene *scene = varve_scene_of(world);
        varve_life_mut(scene, entity, varve_behaviour_of(scene, component))->subscribed[number_of(tick)] =
            subscribed;
    }
    return VARVE_OK;
}

varve_status varve_subscribe(varve_world *world, varve_entity entity, varve_component component,
                             varve_physics_tick tick) {
    const varve_status status = check_subscriber(world, entity, component, tick);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_behaviour *behaviour = varve_behaviour_of(varve_scene_of(world), component);
    const char *name = varve_describe(world, component)->name;
    if (!behaviour || !hook_for(behaviour, tick)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "cannot subscribe component '%s': it has no behaviour with a %s hook", name,
                          tick == VARVE_PRE_PHYSICS ? "pre_physics" : "post_physics");
    }
    if (!varve_is_simulating(world, entity, component)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "cannot subscribe: " VARVE_ENTITY_FORMAT
                          " has no component '%s' that is simulating",
                          VARVE_ENTITY_PARTS(entity), name);
    }
    return set_subscribed(world, entity, component, tick, true);
}

varve_status varve_unsubscribe(varve_world *world, varve_entity entity, varve_component component,
                               varve_physics_tick tick) {
    const varve_status status = check_subscriber(world, entity, component, tick);
    return status == VARVE_OK ? set_subscribed(world, entity, component, tick, false) : status;
}

/* ---- The systems ---- */

static varve_status add_system(varve_scene *scene, const char *name, const char *phase,
                               varve_verdict (*run)(varve_context *context)) {
    const varve_system_desc *present;
    for (size_t place = 0; (present = varve_system_at(scene->world, place)); place++) {
        if (present->run == run) {
            return VARVE_OK;
        }
    }
    return varve_system_add(
        scene->world,
        &(varve_system_desc){.name = name, .phase = phase, .run = run, .user = scene, .exclusive = true});
}

varve_status varve_tasks_add_systems(varve_scene *scene, const varve_behaviour_desc *desc) {
    varve_status status = VARVE_OK;
    if (desc->pre_physics) {
        status = add_system(scene, VARVE_SYSTEM_PRE_PHYSICS_TICKS, VARVE_PHASE_PRE_PHYSICS, run_pre_physics);
    }
    if (status == VARVE_OK && desc->post_physics) {
        status =
            add_system(scene, VARVE_SYSTEM_POST_PHYSICS_TICKS, VARVE_PHASE_POST_PHYSICS, run_post_physics);
    }
    if (status == VARVE_OK && desc->simulate) {
        status = add_system(scene, VARVE_SYSTEM_TASKS, VARVE_PHASE_UPDATE, run_tasks);
    }
    return status;
}
