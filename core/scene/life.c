#include "core/scene/life.h"

#include "core/world/commands.h"

static const varve_enumerator stages[] = {
    {"outside", VARVE_LIFE_OUTSIDE}, {"added", VARVE_LIFE_ADDED}, {"simulating", VARVE_LIFE_SIMULATING}};

static const varve_field task_fields[] = {
    VARVE_FIELD(varve_task, step, VARVE_U32),     VARVE_FIELD(varve_task, frames, VARVE_U32),
    VARVE_FIELD(varve_task, seconds, VARVE_F64),  VARVE_FIELD(varve_task, due_frame, VARVE_U64),
    VARVE_FIELD(varve_task, due_time, VARVE_F64), VARVE_FIELD(varve_task, event, VARVE_U64),
};

static const varve_field life_fields[] = {
    VARVE_ENUM_FIELD(varve_life, stage, stages),
    VARVE_ENUM_FIELD(varve_life, former, stages),
    VARVE_ARRAY(varve_life, subscribed, VARVE_BOOL),
    VARVE_STRUCT_FIELD(varve_life, task, task_fields),
};

varve_component varve_life_register(varve_world *world, const varve_component_desc *type) {
    return varve_register_prefixed(world, VARVE_LIFE_PREFIX,
                                   (varve_component_desc){
                                       .name = type->name,
                                       .was = type->was,
                                       .size = sizeof(varve_life),
                                       .align = VARVE_ALIGNOF(varve_life),
                                       .flags = VARVE_TRACK_ROWS | (type->flags & VARVE_UNSAVED),
                                       .fields = life_fields,
                                       .field_count = VARVE_DETAIL_LENGTH(life_fields),
                                   });
}

/* ---- Calling hooks ---- */

varve_hook varve_life_hook(const varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour) {
    return (varve_hook){.world = scene->world,
                        .commands =
                            scene->is_replacing_contents ? scene->local_commands : scene->world->reactions,
                        .entity = entity,
                        .component = behaviour->desc.component,
                        .user = behaviour->desc.user};
}

const void *varve_hook_get(const varve_hook *hook) {
    return hook ? varve_get(hook->world, hook->entity, hook->component) : NULL;
}

void *varve_hook_get_mut(const varve_hook *hook) {
    return hook ? varve_get_mut(hook->world, hook->entity, hook->component) : NULL;
}

varve_status varve_life_apply_commands(varve_scene *scene) {
    varve_world *world = scene->world;
    if (world->reactions->list.count == 0 || varve_host_is_busy(varve_world_host(world))) {
        return VARVE_OK;
    }
    return varve_world_end(world, varve_world_begin(world, "apply a hook's commands"));
}

/* The hook can make no structural call, so pointers to lives stay valid. */
static void call(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour,
                 void (*callback)(const varve_hook *hook), bool resumed) {
    if (callback && varve_has(scene->world, entity, behaviour->desc.component)) {
        varve_hook hook = varve_life_hook(scene, entity, behaviour);
        hook.resumed = resumed;
        varve_host_enter(varve_world_host(scene->world));
        callback(&hook);
        varve_host_leave(varve_world_host(scene->world));
    }
}

/* ---- Raising ---- */

static void cancel_all(varve_life *life) {
    *life = (varve_life){.stage = life->stage, .former = life->former};
}

static void start_task(const varve_scene *scene, varve_life *life, const varve_behaviour *behaviour) {
    const varve_clock clock = varve_schedule_clock(scene->world);
    varve_task *task = &life->task;
    if (life->former < VARVE_LIFE_SIMULATING) {
        cancel_all(life);
        task->due_frame = behaviour->desc.simulate ? VARVE_MAX(clock.frame, 1) : 0;
    } else {
        task->due_frame = VARVE_MIN(task->due_frame, VARVE_MAX(clock.frame + task->frames, 1));
        task->due_time = VARVE_MIN(task->due_time, clock.time + task->seconds);
    }
}

void varve_life_raise(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour) {
    varve_life *life = varve_life_mut(scene, entity, behaviour);
    assert(life->stage < VARVE_LIFE_SIMULATING);
    life->stage++;
    if (life->stage == VARVE_LIFE_SIMULATING) {
        start_task(scene, life, behaviour);
    }
    call(scene, entity, behaviour,
         life->stage == VARVE_LIFE_ADDED ? behaviour->desc.added : behaviour->desc.begin,
         life->former >= life->stage);
}

void varve_lives_raise(varve_scene *scene, varve_entity entity, varve_stage_of_life stage) {
    assert(stage > VARVE_LIFE_OUTSIDE);
    for (const varve_behaviour *each = NULL; (each = varve_behaviour_after(scene, entity, each));) {
        if (varve_life_stage(varve_life_of(scene, entity, each)) + 1 == stage) {
            varve_life_raise(scene, entity, each);
        }
    }
}

void varve_lives_finish_resuming(varve_scene *scene, varve_entity entity) {
    for (const varve_behaviour *each = NULL; (each = varve_behaviour_after(scene, entity, each));) {
        if (varve_life_of(scene, entity, each)->former != VARVE_LIFE_OUTSIDE) {
            varve_life *life = varve_life_mut(scene, entity, each);
            life->former = VARVE_LIFE_OUTSIDE;
            if (life->stage < VARVE_LIFE_SIMULATING) {
                cancel_all(life);
            }
        }
    }
}

/* ---- Lowering ---- */

/* If the world's contents are being replaced, the life keeps its task and subscriptions, so that it can
 * resume. */
void varve_life_lower(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour) {
    varve_life *life = varve_life_mut(scene, entity, behaviour);
    const varve_life before = *life;
    const varve_stage_of_life stage = varve_life_stage(life);
    assert(stage > VARVE_LIFE_OUTSIDE);
    for (varve_running_task *task = scene->running; task; task = task->outer) {
        task->is_cancelled |= task->entity == entity && task->behaviour == behaviour;
    }
    life->task = (varve_task){0};
    call(scene, entity, behaviour, stage == VARVE_LIFE_ADDED ? behaviour->desc.removing : behaviour->desc.end,
         false);
    life = varve_life_mut(scene, entity,
                          behaviour); /* mark it changed again, in case the hook called varve_mark */
    if (scene->is_replacing_contents) {
        *life = before;
        varve_life_prepare_resume(life, stage - 1);
    } else {
        *life = (varve_life){.stage = (uint8_t)(stage - 1)};
    }
}

void varve_lives_lower(varve_scene *scene, varve_entity entity, varve_stage_of_life stage) {
    for (const varve_behaviour *each = NULL; (each = varve_behaviour_before(scene, entity, each));) {
        if (varve_life_stage(varve_life_of(scene, entity, each)) == stage) {
            varve_life_lower(scene, entity, each);
        }
    }
}

void varve_life_finish(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour) {
    while (varve_life_stage(varve_life_of(scene, entity, behaviour)) > VARVE_LIFE_OUTSIDE) {
        varve_life_lower(scene, entity, behaviour);
    }
}

static varve_entity last_descendant(const varve_world *world, varve_entity entity) {
    for (varve_entity child; (child = varve_last_child(world, entity));) {
        entity = child;
    }
    return entity;
}

/* A depth-first walk, backwards. */
static varve_entity step_back(const varve_world *world, varve_entity root, varve_entity entity) {
    if (entity == root) {
        return 0;
    }
    const varve_entity sibling = varve_previous_sibling(world, entity);
    return sibling ? last_descendant(world, sibling) : varve_parent(world, entity);
}

void varve_lives_end_subtree(varve_scene *scene, varve_entity root) {
    const varve_entity last = scene->behaviours.ranked.count ? last_descendant(scene->world, root) : 0;
    for (varve_stage_of_life stage = VARVE_LIFE_SIMULATING; stage > VARVE_LIFE_OUTSIDE; stage--) {
        for (varve_entity entity = last; entity; entity = step_back(scene->world, root, entity)) {
            varve_lives_lower(scene, entity, stage);
        }
    }
}
