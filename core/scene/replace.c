#include "core/scene/replace.h"

#include "core/world/commands.h"

#include <stdlib.h>

static const char purpose[] = "the scene";

static void set_replacing(varve_scene *scene, bool is_replacing_contents) {
    assert(scene->is_replacing_contents != is_replacing_contents);
    scene->is_replacing_contents = scene->hooks.is_held = is_replacing_contents;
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
    varve_lives_end_subtree(scene, scene->root);
    apply_local_commands(scene); /* a failure is reported, and the swap goes on */
    set_replacing(scene, false);
    scene->sync.is_swapped = true;
}

/* ---- The lives that change stage ---- */

/* A life whose stage in the snapshot is not its stage in the world. */
typedef struct stage_change {
    varve_entity entity;
    const varve_behaviour *behaviour;
    uint32_t depth; /* in the hierarchy of the side where its stage is higher */
    varve_stage_of_life lower_stage;
} stage_change;

typedef VARVE_VECTOR(stage_change) stage_change_list;

typedef struct varve_stage_changes {
    varve_scene *scene;
    stage_change_list falls, rises;
} varve_stage_changes;

static bool note_stage_change(const varve_value_difference *life, void *user) {
    varve_stage_changes *changes = user;
    assert(life->which < changes->scene->behaviours.ranked.count);
    const varve_stage_of_life other = varve_life_stage(life->counterpart);
    if (varve_life_stage(life->value) <= other) {
        return true;
    }
    stage_change_list *list = life->is_incoming ? &changes->rises : &changes->falls;
    if (!VARVE_RESERVE(varve_scene_memory(changes->scene), list, list->count + 1, purpose)) {
        return false;
    }
    list->items[list->count++] =
        (stage_change){life->entity, changes->scene->behaviours.ranked.items[life->which], 0, other};
    return true;
}

static bool find_stage_changes(varve_stage_changes *changes, const varve_restore_source *source) {
    const varve_scene *scene = changes->scene;
    const size_t count = scene->behaviours.ranked.count;
    if (count == 0) {
        return true;
    }
    varve_component *lives = varve_world_scratch(scene->world, count, sizeof *lives);
    if (!lives) {
        return false;
    }
    for (size_t rank = 0; rank < count; rank++) {
        lives[rank] = scene->behaviours.ranked.items[rank]->life;
    }
    return source->compare(source, scene->world, lives, count, note_stage_change, changes);
}

/* An entity's parent in the source, or in the world if the source is NULL. */
static varve_entity parent_in(const varve_scene *scene, const varve_restore_source *source,
                              varve_entity entity) {
    return source ? source->parent(source, entity) : varve_parent(scene->world, entity);
}

/* `known` caches the depth of each ancestor's children, so that no path is climbed twice. */
static bool find_depth(varve_scene *scene, stage_change *change, varve_map *known,
                       const varve_restore_source *source) {
    const varve_entity first = parent_in(scene, source, change->entity);
    uintptr_t base = 0, steps = 0;
    for (varve_entity above = first; above && !(base = (uintptr_t)varve_map_next(known, above, &(size_t){0}));
         above = parent_in(scene, source, above)) {
        steps++;
    }
    change->depth = (uint32_t)(base + steps);
    if (!varve_map_reserve(varve_scene_memory(scene), known, steps, purpose)) {
        return false;
    }
    for (varve_entity above = first; steps > 0; steps--, above = parent_in(scene, source, above)) {
        varve_map_insert(known, above, (void *)(base + steps));
    }
    return true;
}

static int parents_first(const void *a, const void *b) {
    const stage_change *left = a, *right = b;
    if (left->depth != right->depth) {
        return left->depth < right->depth ? -1 : 1;
    }
    if (left->entity != right->entity) {
        return varve_slot(left->entity) < varve_slot(right->entity) ? -1 : 1;
    }
    return (left->behaviour->rank > right->behaviour->rank) -
           (left->behaviour->rank < right->behaviour->rank);
}

static bool sort_changes(varve_scene *scene, stage_change_list *list, const varve_restore_source *source) {
    varve_map known = {0};
    bool found = true;
    for (size_t i = 0; found && i < list->count; i++) {
        found = find_depth(scene, &list->items[i], &known, source);
    }
    varve_map_discard(varve_scene_memory(scene), &known);
    if (found && list->count > 1) {
        qsort(list->items, list->count, sizeof *list->items, parents_first);
    }
    return found;
}

static void run_falls(varve_scene *scene, const stage_change_list *falls) {
    for (varve_stage_of_life stage = VARVE_LIFE_SIMULATING; stage > VARVE_LIFE_OUTSIDE; stage--) {
        for (size_t i = falls->count; i-- > 0;) {
            const stage_change *fall = &falls->items[i];
            if (fall->lower_stage < stage &&
                varve_life_stage(varve_life_of(scene, fall->entity, fall->behaviour)) == stage) {
                varve_life_lower(scene, fall->entity, fall->behaviour);
            }
        }
    }
}

void varve_scene_prepare_resumes(varve_scene *scene) {
    if (!scene->stage_changes) {
        return;
    }
    varve_scene_find_root(scene);
    for (size_t i = 0; i < scene->stage_changes->rises.count; i++) {
        const stage_change *rise = &scene->stage_changes->rises.items[i];
        varve_life_prepare_resume(varve_life_mut(scene, rise->entity, rise->behaviour), rise->lower_stage);
        varve_scene_note(scene, rise->entity, 0);
    }
}

/* ---- The call ---- */

static varve_status resume_arrivals(varve_scene *scene, const varve_restore_source *source) {
    const varve_status status = varve_scene_sync(scene);
    const varve_status applied = apply_local_commands(scene);
    if (status != VARVE_OK) {
        return status; /* a second install would hide the lives that have not resumed yet */
    }
    if (source->install(source, scene->world, true) != VARVE_OK) {
        return VARVE_FAIL(varve_world_host(scene->world), VARVE_ERR_PARTIAL,
                          "the world is restored, but for what resuming hooks wrote: %s",
                          varve_last_error(scene->world)->message);
    }
    return applied;
}

varve_status varve_scene_restore(varve_scene *scene, const varve_restore_source *source) {
    varve_stage_changes changes = {.scene = scene};
    varve_status status = VARVE_ERR_MEMORY;
    if (find_stage_changes(&changes, source) && sort_changes(scene, &changes.falls, NULL) &&
        sort_changes(scene, &changes.rises, source)) {
        set_replacing(scene, true);
        run_falls(scene, &changes.falls);
        const varve_status applied = apply_local_commands(scene);
        scene->stage_changes = &changes;
        status = source->install(source, scene->world, false);
        scene->stage_changes = NULL;
        if (status == VARVE_OK) {
            status = changes.rises.count > 0 ? resume_arrivals(scene, source) : varve_scene_sync(scene);
        } else {
            scene->sync.needs_full_sync = true;
        }
        set_replacing(scene, false);
        status = status == VARVE_OK ? applied : status;
    }
    VARVE_DISCARD(varve_scene_memory(scene), &changes.falls);
    VARVE_DISCARD(varve_scene_memory(scene), &changes.rises);
    return varve_world_end(scene->world, status);
}
