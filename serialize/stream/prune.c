/* Pruning: destroying the entities that have an id which a loader's content does not name. */
#include "core/links/instance_hooks.h"
#include "core/world/slot_bits.h"
#include "serialize/stream/loader.h"

typedef struct pruning {
    varve_world *world;
    varve_edits *edits;
    varve_slot_bits named; /* by the content, even if only as an outsider */
    varve_slot_bits moving;
    varve_component prefab_name; /* a level leaves out the prefabs that have one; may be null */
} pruning;

static bool is_spared(const pruning *work, varve_entity entity) {
    return varve_slot_bits_has(work->named, entity) || varve_has(work->world, entity, work->prefab_name);
}

/* An entity that is spared outlives its parent. */
static bool rescue(pruning *work, varve_entity entity) {
    if (varve_slot_bits_has(work->moving, entity)) {
        return true;
    }
    varve_plan_step *step = varve_plan_add(&work->edits->plan, entity, false, 0);
    return step && varve_plan_move(&work->edits->plan, step, 0, 0);
}

static bool destroy_subtree(pruning *work, varve_entity root) {
    bool ok = true;
    for (varve_walk walk = varve_walk_from(work->world, root); ok && varve_walk_next(&walk);) {
        walk.skip_children = is_spared(work, walk.entity);
        ok = walk.skip_children ? rescue(work, walk.entity)
                                : varve_plan_destroy(&work->edits->plan, walk.entity);
    }
    return ok;
}

/* Stops at entities that the content names: those that it describes have turns of their own, and what is
 * under an outsider belongs to another file. `top` may be 0, for the whole world. */
static bool prune_below(pruning *work, varve_entity top) {
    bool ok = true;
    for (varve_walk walk = varve_walk_from(work->world, top); ok && varve_walk_next(&walk);) {
        const bool is_named = is_spared(work, walk.entity);
        walk.skip_children = walk.entity != top && (is_named || varve_id_of(work->world, walk.entity));
        ok = !walk.skip_children || is_named || destroy_subtree(work, walk.entity);
    }
    return ok;
}

static void mark_survivors(pruning *work, const varve_loader *loader) {
    for (varve_entity staged = 0; (staged = varve_next_entity(loader->staging, staged));) {
        varve_entity entity = varve_loader_counterpart(loader, staged)->entity;
        if (!entity && !varve_loader_is_borrowed(loader, staged)) {
            entity = varve_find_id(work->world, varve_id_of(loader->staging, staged));
        }
        if (varve_is_alive(work->world, entity)) {
            varve_slot_bits_add(work->named, entity);
        }
    }
    for (size_t i = 0; i < work->edits->plan.step_count; i++) {
        if (work->edits->plan.steps[i].move) {
            varve_slot_bits_add(work->moving, work->edits->plan.steps[i].entity);
        }
    }
}

bool varve_loader_prune(varve_loader_step *step) {
    const varve_loader *loader = step->loader;
    pruning work = {.world = loader->world, .edits = &step->edits};
    if (loader->desc.prune == VARVE_PRUNE_NONE) {
        return true;
    }
    if (!varve_slot_bits_open(&work.named, work.world) || !varve_slot_bits_open(&work.moving, work.world)) {
        return false;
    }
    work.prefab_name = varve_lookup(work.world, VARVE_PREFAB_NAME_NAME);
    mark_survivors(&work, loader);
    for (size_t i = 0; i < loader->match_count; i++) {
        const varve_counterpart *match = &loader->matches[i];
        if (match->loaded_in && varve_is_alive(work.world, match->entity) &&
            !prune_below(&work, match->entity)) {
            return false;
        }
    }
    return loader->desc.prune != VARVE_PRUNE_ALL || prune_below(&work, loader->desc.parent);
}
