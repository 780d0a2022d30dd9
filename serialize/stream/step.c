/* One step of a loader: which entity each staged one is in the target, and where in the hierarchy it goes. */
#include "serialize/stream/borrowed.h"

#include "core/links/persistent_id.h"
#include "core/world/scratch_memory.h"

/* The staged entities of a step, in the order of the walk. */
typedef struct batch {
    VARVE_VECTOR(varve_entity) staged; /* without outsiders, and those that are skipped */
    varve_walk walk;
    varve_entity last_root;
    size_t done_count;
} batch;

/* ---- Matching ---- */

static bool remember(varve_loader_step *step, varve_counterpart *match) {
    varve_world *world = step->loader->world;
    if (!VARVE_ARENA_RESERVE_ONE(&world->storage.memory, &world->scratch, &step->matched)) {
        return false;
    }
    step->matched.items[step->matched.count++] = match;
    return true;
}

/* Finds a staged entity in the target, or chooses a handle that is not alive yet. */
static bool match_entity(varve_loader_step *step, varve_entity staged) {
    const varve_loader *loader = step->loader;
    varve_counterpart *match = varve_loader_counterpart(loader, staged);
    match->matched_in = loader->attempts;
    if (varve_is_alive(loader->world, match->entity)) {
        return true;
    }
    if (!remember(step, match)) {
        return false;
    }
    match->entity = varve_find_id(loader->world, varve_loader_id_of(loader, staged));
    match->entity = match->entity ? match->entity : varve_find_part_without_id(loader, staged);
    return match->entity || (match->entity = varve_edits_new_handle(&step->edits));
}

varve_entity varve_loader_resolve(varve_loader_step *step, varve_entity staged) {
    const varve_loader *loader = step->loader;
    const varve_counterpart *match = varve_loader_counterpart(loader, staged);
    if (match->loaded_in || match->matched_in == loader->attempts) {
        return match->entity;
    }
    const bool ok = match_entity(step, staged) &&
                    (varve_is_alive(loader->world, match->entity) ||
                     varve_edits_add_away(&step->edits, match->entity, varve_loader_id_of(loader, staged)));
    step->has_failed |= !ok;
    return ok ? match->entity : 0;
}

/* Whether the content describes an entity of the target. */
static bool is_described(const varve_loader *loader, varve_entity entity) {
    const varve_entity staged = varve_find_id(loader->staging, varve_id_of(loader->world, entity));
    return staged && !varve_loader_is_outsider(loader, staged);
}

static varve_entity described_from_here_up(const varve_loader *loader, varve_entity entity) {
    while (entity && !is_described(loader, entity)) {
        entity = varve_parent(loader->world, entity);
    }
    return entity;
}

/* Whether an entity's parent was skipped, or was loaded and has gone since. */
static bool is_orphan(const varve_loader *loader, varve_entity staged) {
    const varve_entity parent = varve_parent(loader->staging, staged);
    const varve_counterpart *match = parent ? varve_loader_counterpart(loader, parent) : NULL;
    if (!match || !match->loaded_in || match->loaded_in == loader->attempts) {
        return match && match->is_skipped;
    }
    return !varve_is_alive(loader->world, match->entity) || varve_is_away(loader->world, match->entity);
}

static bool take_entity(varve_loader_step *step, batch *taken, varve_entity staged) {
    const varve_loader *loader = step->loader;
    varve_world *world = loader->world;
    varve_counterpart *match = varve_loader_counterpart(loader, staged);
    if (!remember(step, match)) {
        return false;
    }
    match->is_skipped = is_orphan(loader, staged);
    if (match->is_skipped) {
        return true;
    }
    match->loaded_in = loader->attempts;
    if (!VARVE_ARENA_RESERVE_ONE(&world->storage.memory, &world->scratch, &taken->staged)) {
        return false;
    }
    taken->staged.items[taken->staged.count++] = staged;
    return match_entity(step, staged);
}

/* All of a batch is matched before any value is read, so that a reference within it makes nothing away. */
static bool take_batch(varve_loader_step *step, batch *taken, size_t count) {
    const varve_loader *loader = step->loader;
    size_t whole_depth = SIZE_MAX; /* of the subtree under way that may not be divided */
    for (varve_walk next = taken->walk; varve_walk_next(&next); taken->walk = next) {
        if (varve_loader_is_borrowed(loader, next.entity)) {
            continue;
        }
        if (next.depth <= whole_depth) {
            if (count > 0 && taken->done_count - loader->done_count >= count) {
                return true;
            }
            whole_depth = varve_is_indivisible(loader, next.entity) ? next.depth : SIZE_MAX;
        }
        taken->done_count++;
        if (!varve_loader_is_outsider(loader, next.entity) && !take_entity(step, taken, next.entity)) {
            return false;
        }
    }
    return true;
}

/* ---- Placing ---- */

static varve_entity previous_staged(const varve_loader *loader, varve_entity staged) {
    do {
        staged = varve_previous_sibling(loader->staging, staged);
    } while (staged && varve_loader_is_outsider(loader, staged));
    return staged;
}

/* Siblings that the content lacks keep their places, so they do not count. */
static varve_entity previous_described(const varve_loader *loader, varve_entity entity) {
    do {
        entity = varve_previous_sibling(loader->world, entity);
    } while (entity && !is_described(loader, entity));
    return entity;
}

/* Puts an entity under a parent, after `previous`, which may be NULL. The siblings
 * that move go straight after their anchor, so an entity that follows the anchor now can stay. */
static bool place_under(varve_loader_step *step, varve_plan_step *edit, varve_counterpart *match,
                        varve_entity parent, const varve_counterpart *previous) {
    const varve_loader *loader = step->loader;
    const bool is_there = varve_parent(loader->world, edit->entity) == parent;
    varve_entity after = match->is_root && !is_there ? VARVE_AFTER_ALL : 0;
    match->anchor = after;
    if (previous) {
        after = previous->entity ? previous->entity : VARVE_AFTER_ALL;
        match->anchor = previous->loaded_in == loader->attempts ? previous->anchor : after;
    }
    if (is_there && previous_described(loader, edit->entity) == match->anchor) {
        match->anchor = edit->entity;
        return true;
    }
    return varve_plan_move(&step->edits.plan, edit, parent, after);
}

static bool place_at_top(varve_loader_step *step, varve_plan_step *edit) {
    const varve_loader *loader = step->loader;
    const varve_entity parent = varve_parent(loader->world, edit->entity);
    const bool stays =
        !parent || (loader->desc.prune != VARVE_PRUNE_ALL && !described_from_here_up(loader, parent));
    return stays || varve_plan_move(&step->edits.plan, edit, 0, 0);
}

static bool list_entity(varve_loader_step *step, batch *taken, varve_entity staged) {
    const varve_loader *loader = step->loader;
    const varve_entity staged_parent = varve_parent(loader->staging, staged);
    varve_counterpart *match = varve_loader_counterpart(loader, staged);
    varve_entity parent = 0, previous = 0;
    if (staged_parent) {
        parent = varve_loader_resolve(step, staged_parent);
        previous = previous_staged(loader, staged);
    } else if (match->is_root) {
        parent = loader->desc.parent;
        previous = taken->last_root;
        taken->last_root = staged;
    }
    size_t index;
    if (step->has_failed || !varve_loader_list_values(step, staged, &index)) {
        return false;
    }
    varve_plan_step *edit = &step->edits.plan.steps[index];
    return parent ? place_under(step, edit, match, parent,
                                previous ? varve_loader_counterpart(loader, previous) : NULL)
                  : place_at_top(step, edit);
}

/* ---- The step ---- */

static bool list_step(varve_loader_step *step, batch *taken, size_t count) {
    const varve_loader *loader = step->loader;
    const size_t type_count = loader->staging->storage.registry.count;
    if (!(step->types = varve_world_scratch_zeroed(loader->world, type_count, sizeof *step->types)) ||
        !take_batch(step, taken, count)) {
        return false;
    }
    if (!varve_borrowed_check(step)) {
        return false;
    }
    for (size_t i = 0; i < taken->staged.count; i++) {
        if (!list_entity(step, taken, taken->staged.items[i])) {
            return false;
        }
    }
    return taken->done_count < loader->total ||
           (varve_loader_list_resources(step) && varve_loader_prune(step));
}

/* A handle that a failed attempt chose may go to another entity. So may any, until the epoch is checked. */
static void forget_matches(const varve_loader_step *step) {
    const varve_loader *loader = step->loader;
    for (size_t i = 0; i < step->matched.count; i++) {
        varve_counterpart *match = step->matched.items[i];
        const bool is_sound = loader->done_count > 0 && varve_is_alive(loader->world, match->entity);
        *match = (varve_counterpart){
            .entity = is_sound ? match->entity : 0, .is_root = match->is_root, .is_used = match->is_used};
    }
}

static void finish(varve_loader *loader) {
    varve_file_report *report = &loader->report;
    varve_entity *roots = (varve_entity *)report->roots, *entities = (varve_entity *)report->entities;
    size_t root_count = 0;
    for (size_t i = 0; i < report->root_count; i++) {
        if (!varve_loader_is_outsider(loader, roots[i])) {
            roots[root_count++] = varve_loader_counterpart(loader, roots[i])->entity;
        }
    }
    report->root_count = root_count;
    for (size_t number = 0; number < report->entity_count; number++) {
        entities[number] = entities[number] ? varve_loader_counterpart(loader, entities[number])->entity : 0;
    }
    if (loader->desc.report) {
        *loader->desc.report = *report;
        *report = (varve_file_report){0};
    }
    loader->is_finished = true;
}

static varve_status take_step(varve_loader *loader, size_t count) {
    varve_loader_step step = {.loader = loader};
    varve_status status = varve_edits_open(&step.edits, loader->world);
    if (status != VARVE_OK) {
        return status;
    }
    step.edits.plan.on_reserved = varve_loader_exchange_values;
    loader->attempts++;
    batch taken = {.walk = loader->walk, .last_root = loader->last_root, .done_count = loader->done_count};
    status = list_step(&step, &taken, count) ? VARVE_OK : varve_edits_failure(&step.edits);
    if (!varve_took_effect(status = varve_edits_close(&step.edits, status))) {
        forget_matches(&step);
        return status;
    }
    loader->walk = taken.walk;
    loader->last_root = taken.last_root;
    loader->done_count = taken.done_count;
    loader->epoch = loader->world->epoch;
    if (loader->done_count == loader->total) {
        finish(loader);
    }
    return status;
}

static varve_status check_step(const varve_loader *loader) {
    varve_world *world = loader->world;
    varve_host *host = varve_world_host(world);
    const varve_entity parent = loader->desc.parent;
    if (!loader->matches) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "cannot commit a loader that has not been prepared");
    }
    if (loader->done_count > 0 && loader->epoch != world->epoch) {
        return VARVE_FAIL(
            host, VARVE_ERR_INVALIDATED,
            "cannot go on with a loader: the world has been restored or replaced since its last "
            "step. Load the content again.");
    }
    if (parent && varve_world_check_entity(world, parent) != VARVE_OK) {
        return VARVE_ERR_STALE;
    }
    const varve_entity described = described_from_here_up(loader, parent);
    return described ? VARVE_FAIL(host, VARVE_ERR_CYCLE,
                                  "cannot load under " VARVE_ENTITY_FORMAT
                                  ": it is, or lies under, the content's own entity %016" PRIx64,
                                  VARVE_ENTITY_PARTS(parent), varve_id_of(world, described))
                     : VARVE_OK;
}

varve_status varve_loader_commit(varve_loader *loader, size_t count) {
    varve_world *world = loader ? loader->world : NULL;
    varve_status status = varve_world_begin(world, "commit a loader");
    if (!loader || status != VARVE_OK || loader->is_finished) {
        return status;
    }
    varve_hold(&loader->holds);
    /* That may read the whole world, which a cell that is only added, over several frames, must not. */
    if (loader->matches && loader->done_count == 0 && (count == 0 || loader->desc.prune)) {
        status = varve_ids_recover(world, loader->staging);
    }
    if (status == VARVE_OK && (status = check_step(loader)) == VARVE_OK) {
        status = take_step(loader, count);
    }
    varve_loader_destroy(loader);
    return varve_world_end(world, status);
}
