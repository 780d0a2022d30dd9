#include "core/scene/replace.h"

#include "core/world/commands.h"

static void set_replacing(varve_scene *scene, bool is_replacing) {
    scene->is_replacing = scene->follower.is_held = is_replacing;
}

static varve_status apply_local_commands(varve_scene *scene) {
    varve_commands *commands = scene->local_commands;
    for (size_t i = 0; i < commands->list.count; i++) {
        const varve_command command = commands->list.items[i];
        const bool is_edit = command.kind == VARVE_COMMAND_ADD || command.kind == VARVE_COMMAND_SET ||
                             command.kind == VARVE_COMMAND_REMOVE;
        if (!is_edit || !varve_local_of(&scene->world->storage, (varve_component){command.id})) {
            commands->list.items[i] = (varve_command){.kind = VARVE_COMMAND_VOID};
            varve_command_drop(commands, &command);
        }
    }
    const varve_status status = varve_commands_apply(commands);
    varve_commands_empty(commands);
    return status;
}

void varve_scene_prepare_swap(varve_scene *scene) {
    set_replacing(scene, true);
    varve_lives_wind_down(scene, scene->root, NULL, NULL);
    apply_local_commands(scene); /* a failure is reported, and is no reason to keep the swap from going on */
    set_replacing(scene, false);
    scene->settling.is_swapped = true;
}

/* ---- The lives that last ---- */

static varve_stage_of_life stage_to_come(const varve_scene *scene, varve_entity entity,
                                         const varve_behaviour *behaviour, const void *user) {
    const varve_replacement *replacement = user;
    const char *name = varve_describe(scene->world, behaviour->life)->name;
    return varve_life_stage(replacement->get(replacement->user, entity, name));
}

/* The map of them goes from an entity to one of these for each of its lives. */
static void *lasting_value(const varve_behaviour *behaviour, varve_stage_of_life stage) {
    return (void *)((uintptr_t)behaviour->rank << 2 | stage);
}

static bool list_lasting(varve_scene *scene, const varve_replacement *replacement, varve_map *lasting) {
    for (varve_walk walk = varve_walk_from(scene->world, scene->root);
         scene->root && varve_walk_next(&walk);) {
        for (const varve_behaviour *each = NULL; (each = varve_behaviour_after(scene, walk.entity, each));) {
            const varve_stage_of_life now = varve_life_stage(varve_life_of(scene, walk.entity, each));
            const varve_stage_of_life then = stage_to_come(scene, walk.entity, each, replacement);
            if (now == VARVE_LIFE_OUTSIDE || then == VARVE_LIFE_OUTSIDE) {
                continue;
            }
            if (!varve_map_reserve(varve_scene_memory(scene), lasting, 1, "the scene")) {
                return false;
            }
            varve_map_insert(lasting, walk.entity, lasting_value(each, VARVE_MIN(now, then)));
        }
    }
    return true;
}

static varve_stage_of_life lasting_stage(const varve_map *lasting, varve_entity entity,
                                         const varve_behaviour *behaviour) {
    size_t probe = 0;
    for (uintptr_t value; (value = (uintptr_t)varve_map_next(lasting, entity, &probe));) {
        if (value >> 2 == behaviour->rank) {
            return (varve_stage_of_life)(value & 3);
        }
    }
    return VARVE_LIFE_OUTSIDE;
}

typedef struct varve_resumption {
    const varve_map *lasting;
    bool found;
} varve_resumption;

void varve_scene_set_arrivals_back(varve_scene *scene) {
    varve_resumption *arrivals = scene->arrivals;
    if (!arrivals) {
        return;
    }
    varve_scene_find_root(scene);
    for (varve_walk walk = varve_walk_from(scene->world, scene->root);
         scene->root && varve_walk_next(&walk);) {
        for (const varve_behaviour *each = NULL; (each = varve_behaviour_after(scene, walk.entity, each));) {
            const varve_stage_of_life reached = lasting_stage(arrivals->lasting, walk.entity, each);
            if (reached < varve_life_stage(varve_life_of(scene, walk.entity, each))) {
                varve_life_set_back(varve_life_mut(scene, walk.entity, each), reached);
                varve_scene_note(scene, walk.entity, 0);
                arrivals->found = true;
            }
        }
    }
}

/* ---- The call ---- */

static varve_status resume_arrivals(varve_scene *scene, const varve_replacement *replacement) {
    const varve_status status = varve_scene_settle(scene);
    const varve_status applied = apply_local_commands(scene);
    if (status != VARVE_OK) {
        return status; /* the lives that are still to resume must not be covered up */
    }
    if (replacement->install(scene->world, replacement->user, true) != VARVE_OK) {
        return VARVE_FAIL(varve_world_host(scene->world), VARVE_ERR_PARTIAL,
                          "the world is restored, but for what resuming hooks wrote: %s",
                          varve_last_error(scene->world)->message);
    }
    return applied;
}

varve_status varve_scene_replace(varve_scene *scene, const varve_replacement *replacement) {
    varve_map lasting = {0};
    varve_status status = VARVE_ERR_MEMORY;
    if (list_lasting(scene, replacement, &lasting)) {
        set_replacing(scene, true);
        varve_lives_wind_down(scene, scene->root, stage_to_come, replacement);
        const varve_status applied = apply_local_commands(scene);
        varve_resumption arrivals = {&lasting, false};
        scene->arrivals = &arrivals;
        status = replacement->install(scene->world, replacement->user, false);
        scene->arrivals = NULL;
        if (status == VARVE_OK) {
            status = arrivals.found ? resume_arrivals(scene, replacement) : varve_scene_settle(scene);
        } else {
            scene->settling.is_behind = true;
        }
        set_replacing(scene, false);
        status = status == VARVE_OK ? applied : status;
    }
    varve_map_discard(varve_scene_memory(scene), &lasting);
    return varve_world_end(scene->world, status);
}
