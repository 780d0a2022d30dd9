#include "core/scene/replace.h"

#include "core/world/commands.h"

#include <stdlib.h>

static const char purpose[] = "the scene";

static void set_replacing(varve_scene *scene, bool is_replacing) {
    scene->is_replacing = scene->hooks.is_held = is_replacing;
}

static varve_status apply_local_commands(varve_scene *scene) {
    varve_commands *commands = scene->local_commands;
    for (size_t i = 0; i < commands->list.count; i++) {
        const varve_command command = commands->list.items[i];
        const bool is_edit = command.kind == VARVE_COMMAND_ADD || command.kind == VARVE_COMMAND_SET ||
                             command.kind == VARVE_COMMAND_REMOVE;
        const varve_type *type = varve_type_of(&scene->world->storage, (varve_component){command.id});
        if (!is_edit || !type || !varve_type_is_local(type)) {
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
    varve_lives_wind_down(scene, scene->root);
    apply_local_commands(scene); /* a failure is reported, and is no reason to keep the swap from going on */
    set_replacing(scene, false);
    scene->settling.is_swapped = true;
}

/* ---- The lives that shift ---- */

bool varve_shift_add(varve_scene *scene, varve_shift_list *list, varve_entity entity,
                     const varve_behaviour *behaviour, varve_stage_of_life lower_stage) {
    if (!VARVE_RESERVE(varve_scene_memory(scene), list, list->count + 1, purpose)) {
        return false;
    }
    list->items[list->count++] = (varve_shift){entity, behaviour, 0, lower_stage};
    return true;
}

typedef varve_entity parent_finder(const void *user, varve_entity entity);

static varve_entity present_parent(const void *world, varve_entity entity) {
    return varve_parent(world, entity);
}

/* `known` goes from each ancestor met so far to the depth of its children, so none is climbed past twice. */
static bool find_depth(varve_scene *scene, varve_shift *shift, varve_map *known, parent_finder *parent,
                       const void *user) {
    const varve_entity first = parent(user, shift->entity);
    uintptr_t base = 0, steps = 0;
    for (varve_entity above = first; above && !(base = (uintptr_t)varve_map_next(known, above, &(size_t){0}));
         above = parent(user, above)) {
        steps++;
    }
    shift->depth = (uint32_t)(base + steps);
    if (!varve_map_reserve(varve_scene_memory(scene), known, steps, purpose)) {
        return false;
    }
    for (varve_entity above = first; steps > 0; steps--, above = parent(user, above)) {
        varve_map_insert(known, above, (void *)(base + steps));
    }
    return true;
}

static int parents_first(const void *a, const void *b) {
    const varve_shift *left = a, *right = b;
    if (left->depth != right->depth) {
        return left->depth < right->depth ? -1 : 1;
    }
    if (left->entity != right->entity) {
        return varve_slot(left->entity) < varve_slot(right->entity) ? -1 : 1;
    }
    return (left->behaviour->rank > right->behaviour->rank) -
           (left->behaviour->rank < right->behaviour->rank);
}

static bool sort_shifts(varve_scene *scene, varve_shift_list *list, parent_finder *parent, const void *user) {
    varve_map known = {0};
    bool found = true;
    for (size_t i = 0; found && i < list->count; i++) {
        found = find_depth(scene, &list->items[i], &known, parent, user);
    }
    varve_map_discard(varve_scene_memory(scene), &known);
    if (found && list->count > 1) {
        qsort(list->items, list->count, sizeof *list->items, parents_first);
    }
    return found;
}

static void run_falls(varve_scene *scene, const varve_shift_list *falls) {
    for (varve_stage_of_life stage = VARVE_LIFE_SIMULATING; stage > VARVE_LIFE_OUTSIDE; stage--) {
        for (size_t i = falls->count; i-- > 0;) {
            const varve_shift *fall = &falls->items[i];
            if (fall->lower_stage < stage &&
                varve_life_stage(varve_life_of(scene, fall->entity, fall->behaviour)) == stage) {
                varve_life_lower(scene, fall->entity, fall->behaviour);
            }
        }
    }
}

void varve_scene_set_arrivals_back(varve_scene *scene) {
    if (!scene->shifts) {
        return;
    }
    varve_scene_find_root(scene);
    for (size_t i = 0; i < scene->shifts->rises.count; i++) {
        const varve_shift *rise = &scene->shifts->rises.items[i];
        varve_life_set_back(varve_life_mut(scene, rise->entity, rise->behaviour), rise->lower_stage);
        varve_scene_note(scene, rise->entity, 0);
    }
}

/* ---- The call ---- */

static varve_status resume_arrivals(varve_scene *scene, const varve_replacement *replacement) {
    const varve_status status = varve_scene_sync(scene);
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
    varve_shifts shifts = {0};
    varve_status status = VARVE_ERR_MEMORY;
    if (replacement->find_shifts(scene, replacement->user, &shifts) &&
        sort_shifts(scene, &shifts.falls, present_parent, scene->world) &&
        sort_shifts(scene, &shifts.rises, replacement->parent, replacement->user)) {
        set_replacing(scene, true);
        run_falls(scene, &shifts.falls);
        const varve_status applied = apply_local_commands(scene);
        scene->shifts = &shifts;
        status = replacement->install(scene->world, replacement->user, false);
        scene->shifts = NULL;
        if (status == VARVE_OK) {
            status = shifts.rises.count > 0 ? resume_arrivals(scene, replacement) : varve_scene_sync(scene);
        } else {
            scene->settling.is_behind = true;
        }
        set_replacing(scene, false);
        status = status == VARVE_OK ? applied : status;
    }
    VARVE_DISCARD(varve_scene_memory(scene), &shifts.falls);
    VARVE_DISCARD(varve_scene_memory(scene), &shifts.rises);
    return varve_world_end(scene->world, status);
}
