/* Listing what has changed in play mode, and keeping some of it when play stops. */
#include "core/scene/scene.h"
#include "serialize/diff/diff.h"
#include "serialize/timeline/play.h"
#include "storage/base/ascending.h"
#include "storage/base/prefix.h"

#include <stdlib.h>

varve_diff *varve_play_changes(varve_world *world) {
    return world && varve_play_check(world, "list the changes of play") == VARVE_OK
               ? varve_diff_to_world(varve_play_edited(world), world, VARVE_DIFF_PRESENT)
               : NULL;
}

bool varve_play_can_keep(const varve_diff_entry *entry) {
    static const char *const schedule_types[] = {"varve.Clock", "varve.Systems", "varve.Events."};
    if (!entry || entry->kind == VARVE_DIFF_ROW_ORDER || entry->kind == VARVE_DIFF_FUTURE) {
        return false;
    }
    for (size_t i = 0; entry->component && i < VARVE_DETAIL_LENGTH(schedule_types); i++) {
        if (varve_has_prefix(entry->component->name, schedule_types[i])) {
            return false;
        }
    }
    return !entry->component || !varve_scene_owns(entry->component->name);
}

typedef struct selection {
    const varve_diff *changes;
    size_t *indices;
    size_t count;
    size_t capacity;
} selection;

static bool is_life_of(const varve_diff_entry *entry, const varve_component_desc *component) {
    const char *name = entry->kind == VARVE_DIFF_ADDED
                           ? varve_after_prefix(entry->component->name, VARVE_LIFE_PREFIX)
                           : NULL;
    return name && strcmp(name, component->name) == 0;
}

/* Also selects the added Life component of the value at `index`, if any. An entity's entries are adjacent. */
static void choose_life(selection *chosen, size_t index) {
    const varve_diff_entry *kept = varve_diff_at(chosen->changes, index), *entry;
    while (index > 0 && varve_diff_at(chosen->changes, index - 1)->entity == kept->entity) {
        index--;
    }
    for (; (entry = varve_diff_at(chosen->changes, index)) && entry->entity == kept->entity; index++) {
        if (is_life_of(entry, kept->component)) {
            assert(chosen->count < chosen->capacity);
            chosen->indices[chosen->count++] = index;
            return;
        }
    }
}

/* A value that entered the scene in play is kept with its Life component, so that its hooks see it as
 * resumed. Sorting brings the fields of one value together, so that its life is chosen once. */
static void choose_lives(selection *chosen) {
    qsort(chosen->indices, chosen->count, sizeof *chosen->indices, varve_ascending_size);
    const varve_diff_entry *latest = NULL;
    for (size_t i = 0, count = chosen->count; i < count; i++) {
        const varve_diff_entry *kept = varve_diff_at(chosen->changes, chosen->indices[i]);
        if (!kept || !kept->entity || (kept->kind != VARVE_DIFF_ADDED && kept->kind != VARVE_DIFF_CHANGED)) {
            continue;
        }
        if (!latest || latest->entity != kept->entity ||
            strcmp(latest->component->name, kept->component->name) != 0) {
            choose_life(chosen, chosen->indices[i]);
        }
        latest = kept;
    }
}

/* Applies a selection to a copy of the edited world, to learn whether it can be. */
static varve_status try_on_copy(varve_world *world, const selection *chosen) {
    const varve_storage *storage = &world->storage;
    varve_world *copy = varve_world_create(&(varve_world_desc){
        .allocator = storage->memory.allocator, .like = world, .max_slot = storage->index.max_slot});
    if (!copy) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MEMORY,
                          "out of memory for a world in which to try the changes to keep");
    }
    varve_status status = varve_snapshot_restore(copy, varve_play_edited(world), 0);
    if (status == VARVE_OK) {
        status = varve_diff_apply(copy, chosen->changes, chosen->indices, chosen->count, 0);
    }
    if (status != VARVE_OK) {
        varve_report(varve_world_host(world), status, "cannot keep these changes: %s",
                     varve_last_error(copy)->message);
    }
    varve_world_destroy(copy);
    return status;
}

static varve_status stop_and_apply(varve_world *world, const selection *chosen) {
    varve_status status = try_on_copy(world, chosen);
    if (status != VARVE_OK) {
        return status;
    }
    status = varve_play_stop(world);
    if (varve_play_edited(world)) {
        return status;
    }
    const varve_status applied = varve_diff_apply(world, chosen->changes, chosen->indices, chosen->count, 0);
    if (!varve_took_effect(applied)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL, "play stopped, but kept no changes: %s",
                          varve_last_error(world)->message);
    }
    return status == VARVE_OK ? applied : status;
}

varve_status varve_play_stop_keeping(varve_world *world, const varve_diff *changes, const size_t *indices,
                                     size_t count) {
    varve_status status = varve_play_begin_call(world, "stop play");
    if (status != VARVE_OK ||
        (status = varve_check_list(varve_world_host(world), indices, count, "indices")) != VARVE_OK) {
        return status;
    }
    if (count == 0) {
        return varve_play_stop(world);
    }
    const size_t room = 2 * sizeof *indices; /* for each entry and its life */
    selection chosen = {changes, varve_allocate(&world->storage.memory, count, room, "changes to keep"), 0,
                        2 * count};
    if (!chosen.indices) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        const varve_diff_entry *entry = varve_diff_at(changes, indices[i]);
        if (!entry || varve_play_can_keep(entry)) { /* try_on_copy reports a bad index */
            chosen.indices[chosen.count++] = indices[i];
        }
    }
    choose_lives(&chosen);
    if (changes) {
        varve_hold(&changes->holds); /* a hook may destroy it */
    }
    status = stop_and_apply(world, &chosen);
    varve_diff_let_go(changes);
    varve_release(&world->storage.memory, chosen.indices, count, room);
    return status;
}
