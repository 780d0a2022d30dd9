#include "core/scene/replace.h"

#include "core/world/commands.h"
#include "core/world/holders.h"

#include <stdlib.h>

static const char purpose[] = "the scene";

static void set_replacing(varve_scene *scene, bool is_replacing_contents) {
    assert(scene->is_replacing_contents != is_replacing_contents);
    scene->is_replacing_contents = scene->hooks.is_held = is_replacing_contents;
}

/* ---- The hooks' commands ---- */

static bool is_local_edit(const varve_world *world, const varve_command *command) {
    const bool is_edit = command->kind == VARVE_COMMAND_ADD || command->kind == VARVE_COMMAND_SET ||
                         command->kind == VARVE_COMMAND_REMOVE;
    const varve_type *type = is_edit ? varve_type_of(&world->storage, (varve_component){command->id}) : NULL;
    return type && varve_type_is_local(type);
}

/* Applies the commands for local components, and drops the rest. A value that is added before the commit may
 * go with it, so its removal is reserved for. VARVE_OK or VARVE_ERR_PARTIAL. */
static varve_status apply_local_commands(varve_scene *scene, bool is_before_commit) {
    varve_world *world = scene->world;
    varve_commands *commands = scene->local_commands;
    varve_status status = VARVE_OK;
    for (size_t i = 0; i < commands->list.count; i++) {
        const varve_command command = commands->list.items[i];
        if (is_local_edit(world, &command)) {
            if (!is_before_commit || command.kind == VARVE_COMMAND_REMOVE ||
                varve_removals_expect(world, command.id, 1)) {
                continue;
            }
            status = VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL, "a command was dropped: %s",
                                varve_last_error(world)->message);
        }
        commands->list.items[i] = (varve_command){.kind = VARVE_COMMAND_VOID};
        varve_command_drop(commands, &command);
    }
    scene->hooks.keeps_reservations = is_before_commit;
    const varve_status applied = varve_commands_apply(commands);
    scene->hooks.keeps_reservations = false;
    varve_commands_empty(commands);
    return applied == VARVE_OK ? status : applied;
}

/* ---- A swap ---- */

/* A scene that is behind may have lives that are no longer under its root. */
static void end_stray_lives(varve_scene *scene, const varve_behaviour *behaviour) {
    for (varve_holders holders = varve_holders_of(scene->world, behaviour->life);
         varve_holders_next(&holders);) {
        varve_life_finish(scene, holders.entity, behaviour);
    }
}

varve_status varve_scene_prepare_swap(varve_scene *scene) {
    set_replacing(scene, true);
    varve_lives_end_subtree(scene, scene->root);
    for (size_t i = varve_scene_is_behind(scene) ? scene->behaviours.ranked.count : 0; i-- > 0;) {
        end_stray_lives(scene, scene->behaviours.ranked.items[i]);
    }
    const varve_status status = apply_local_commands(scene, true);
    set_replacing(scene, false);
    return status;
}

/* ---- The lives that change stage ---- */

/* A life whose stage in the snapshot is not its stage in the world. */
typedef struct stage_change {
    varve_entity entity;
    const varve_behaviour *behaviour;
    uint32_t depth; /* in the hierarchy of the side where its stage is higher */
    uint8_t lower_stage, higher_stage;
} stage_change;

typedef VARVE_VECTOR(stage_change) stage_change_list;

typedef struct varve_stage_changes {
    varve_scene *scene;
    stage_change_list falls, rises;
} varve_stage_changes;

/* Whether a life that rises to this stage, or falls from it, needs more than its bytes restored. */
static bool has_work(const varve_scene *scene, const varve_behaviour *behaviour, varve_stage_of_life stage,
                     bool rises) {
    const varve_behaviour_desc *desc = &behaviour->desc;
    if (stage == VARVE_LIFE_ADDED) {
        return (rises ? desc->added : desc->removing) != NULL;
    }
    /* The restore may come from a task, which must learn that it is cancelled. */
    return rises ? desc->begin != NULL : desc->end || scene->running;
}

static bool is_life(varve_component component, void *user) {
    const varve_stage_changes *changes = user;
    const varve_behaviour *behaviour = varve_behaviour_at(&changes->scene->behaviours, component.id);
    return behaviour && behaviour->life.id == component.id;
}

static bool note_stage_change(const varve_value_difference *life, void *user) {
    varve_stage_changes *changes = user;
    varve_scene *scene = changes->scene;
    const varve_behaviour *behaviour = varve_behaviour_at(&scene->behaviours, life->component.id);
    const varve_stage_of_life lower = varve_life_stage(life->counterpart),
                              higher = varve_life_stage(life->value);
    bool is_needed = false;
    for (varve_stage_of_life stage = higher; stage > lower; stage--) {
        is_needed |= has_work(scene, behaviour, stage, life->is_incoming);
    }
    if (!is_needed) {
        return true;
    }
    stage_change_list *list = life->is_incoming ? &changes->rises : &changes->falls;
    return VARVE_PUSH(varve_scene_memory(scene), list, purpose,
                      (stage_change){life->entity, behaviour, 0, (uint8_t)lower, (uint8_t)higher});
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

/* A crowd that was spawned in one go often is. */
static bool is_sorted(const stage_change_list *list) {
    for (size_t i = 1; i < list->count; i++) {
        if (parents_first(&list->items[i - 1], &list->items[i]) > 0) {
            return false;
        }
    }
    return true;
}

static bool sort_changes(varve_scene *scene, stage_change_list *list, const varve_restore_source *source) {
    varve_map known = {0};
    bool found = true;
    for (size_t i = 0; found && i < list->count; i++) {
        found = find_depth(scene, &list->items[i], &known, source);
    }
    varve_map_discard(varve_scene_memory(scene), &known);
    if (found && !is_sorted(list)) {
        qsort(list->items, list->count, sizeof *list->items, parents_first);
    }
    return found;
}

static bool find_stage_changes(varve_stage_changes *changes, const varve_restore_source *source) {
    varve_scene *scene = changes->scene;
    return scene->behaviours.ranked.count == 0 ||
           (source->compare(source, &(varve_difference_visitor){is_life, note_stage_change, changes}) &&
            sort_changes(scene, &changes->falls, NULL) && sort_changes(scene, &changes->rises, source));
}

/* ---- Running their hooks ---- */

static bool crosses(const stage_change *change, varve_stage_of_life stage) {
    return change->lower_stage < stage && stage <= change->higher_stage;
}

static void run_falls(varve_scene *scene, const stage_change_list *falls) {
    for (varve_stage_of_life stage = VARVE_LIFE_SIMULATING; stage > VARVE_LIFE_OUTSIDE; stage--) {
        for (size_t i = falls->count; i-- > 0;) {
            if (crosses(&falls->items[i], stage)) {
                varve_life_lower(scene, falls->items[i].entity, falls->items[i].behaviour);
            }
        }
    }
}

void varve_scene_prepare_resumes(varve_scene *scene) {
    for (size_t i = 0; scene->stage_changes && i < scene->stage_changes->rises.count; i++) {
        const stage_change *rise = &scene->stage_changes->rises.items[i];
        varve_life_prepare_resume(varve_life_mut(scene, rise->entity, rise->behaviour), rise->lower_stage);
    }
}

static void run_rises(varve_scene *scene, const stage_change_list *rises) {
    for (varve_stage_of_life stage = VARVE_LIFE_ADDED; stage <= VARVE_LIFE_SIMULATING; stage++) {
        for (size_t i = 0; i < rises->count; i++) {
            if (crosses(&rises->items[i], stage)) {
                varve_life_raise(scene, rises->items[i].entity, rises->items[i].behaviour);
            }
        }
    }
    for (size_t i = 0; i < rises->count; i++) {
        varve_life_mut(scene, rises->items[i].entity, rises->items[i].behaviour)->former = VARVE_LIFE_OUTSIDE;
    }
}

/* ---- A restore ---- */

/* All that follows the source's `reserve`. VARVE_OK or VARVE_ERR_PARTIAL. */
static varve_status commit_between_hooks(const varve_stage_changes *changes, varve_restore_source *source) {
    varve_scene *scene = changes->scene;
    set_replacing(scene, true);
    run_falls(scene, &changes->falls);
    bool is_complete = apply_local_commands(scene, true) == VARVE_OK;
    scene->stage_changes = changes;
    is_complete &= source->commit(source) == VARVE_OK;
    scene->stage_changes = NULL;
    if (changes->rises.count > 0) {
        run_rises(scene, &changes->rises);
        is_complete &= apply_local_commands(scene, false) == VARVE_OK;
        is_complete &= source->revert_writes(source) == VARVE_OK;
    }
    set_replacing(scene, false);
    return is_complete ? VARVE_OK : VARVE_ERR_PARTIAL;
}

varve_status varve_scene_restore(varve_scene *scene, varve_restore_source *source) {
    varve_stage_changes changes = {.scene = scene};
    varve_status status = find_stage_changes(&changes, source)
                              ? source->reserve(source, changes.falls.count > 0)
                              : VARVE_ERR_MEMORY;
    if (status == VARVE_OK) {
        status = commit_between_hooks(&changes, source);
    }
    VARVE_DISCARD(varve_scene_memory(scene), &changes.falls);
    VARVE_DISCARD(varve_scene_memory(scene), &changes.rises);
    return status;
}
