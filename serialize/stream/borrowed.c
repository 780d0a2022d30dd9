#include "serialize/stream/borrowed.h"

#include "core/links/persistent_id.h"
#include "core/world/held_types.h"
#include "serialize/content/ids.h"
#include "serialize/prefab/types.h"
#include "storage/rows.h"

typedef VARVE_VECTOR(varve_entity) entity_list;

/* ---- Copying ---- */

typedef struct copying {
    varve_world *from;
    varve_edits edits;    /* of the staging world */
    varve_entity *copies; /* by the original's slot */
    bool ok;
} copying;

static bool is_outermost_prefab(const varve_world *world, varve_entity entity) {
    do {
        entity = varve_parent(world, entity);
    } while (entity && !varve_has(world, entity, VARVE_PREFAB));
    return entity == 0;
}

static bool list_prefabs(varve_world *world, entity_list *roots) {
    varve_table_list *list = &world->storage.registry.items[VARVE_PREFAB.id].tables;
    varve_table *const *tables = varve_table_list_read(list);
    for (size_t i = 0; i < list->count; i++) {
        if (!VARVE_RESERVE(&world->storage.memory, roots, roots->count + tables[i]->rows.count, "a loader")) {
            return false;
        }
        for (uint32_t row = 0; row < tables[i]->rows.count; row++) {
            const varve_entity entity = varve_table_entity(tables[i], row);
            if (is_outermost_prefab(world, entity)) {
                VARVE_APPEND(roots, entity);
            }
        }
    }
    return true;
}

/* What a prefab refers to outside itself is away in the staging world. */
static varve_entity to_copy(varve_entity original, void *user) {
    copying *work = user;
    if (!work->ok || !varve_is_alive(work->from, original)) {
        return 0;
    }
    varve_entity *copy = &work->copies[varve_slot(original)];
    if (!*copy) {
        const varve_id id = varve_ensure_id(work->from, original);
        work->ok = id && (*copy = varve_edits_new_handle(&work->edits)) &&
                   varve_edits_add_away(&work->edits, *copy, id);
    }
    return *copy;
}

/* The staging world has each type under the same id. */
static void copy_entity(copying *work, varve_entity original, bool is_root) {
    varve_world *from = work->from, *to = work->edits.plan.world;
    const size_t index = work->edits.plan.step_count;
    varve_plan_step *step = varve_plan_add(&work->edits.plan, work->copies[varve_slot(original)], true,
                                           varve_count_held_types(from, original));
    work->ok = step && (is_root ||
                        varve_plan_move(&work->edits.plan, step, to_copy(varve_parent(from, original), work),
                                        to_copy(varve_previous_sibling(from, original), work)));
    for (varve_held_types held = varve_held_types_of(from, original);
         work->ok && varve_held_types_next(&held);) {
        const varve_component component = {held.type->id};
        const varve_type *type = varve_type_of(&to->storage, component);
        if (varve_type_is_local(type) || varve_type_is_move_only(type)) {
            continue;
        }
        void *copy = varve_edits_room_for(&work->edits, type);
        if ((work->ok = copy && varve_type_copy(varve_world_host(to), type, copy,
                                                varve_get(from, original, component), 1))) {
            varve_edits_put(&work->edits, index, (varve_plan_value){NULL, type, copy, VARVE_ON_ADD});
            varve_shape_remap(&type->shape, copy, 1, to_copy, work);
        }
    }
}

static void copy_prefabs(copying *work, const entity_list *roots) {
    for (size_t i = 0; i < roots->count; i++) {
        for (varve_walk walk = varve_walk_from(work->from, roots->items[i]);
             work->ok && varve_walk_next(&walk);) {
            work->ok = (work->copies[varve_slot(walk.entity)] = varve_edits_new_handle(&work->edits)) != 0;
        }
    }
    for (size_t i = 0; i < roots->count; i++) {
        for (varve_walk walk = varve_walk_from(work->from, roots->items[i]);
             work->ok && varve_walk_next(&walk);) {
            copy_entity(work, walk.entity, walk.depth == 0);
        }
    }
}

/* Only memory can run out. */
static bool copy_to_staging(varve_loader *loader, const entity_list *roots) {
    varve_world *staging = loader->staging;
    const size_t slot_count = (size_t)loader->world->storage.head.page_count * VARVE_PAGE_SLOTS;
    copying work = {.from = loader->world, .ok = true};
    if (varve_edits_open(&work.edits, staging) != VARVE_OK ||
        !(work.copies = varve_allocate(&loader->memory, slot_count, sizeof *work.copies, "a loader"))) {
        return false;
    }
    copy_prefabs(&work, roots);
    varve_release(&loader->memory, work.copies, slot_count, sizeof *work.copies);
    return varve_world_end(staging, varve_edits_close(&work.edits, work.ok ? VARVE_OK : VARVE_ERR_MEMORY)) ==
           VARVE_OK;
}

static bool remember_ids(varve_loader *loader) {
    if (!VARVE_RESERVE(&loader->memory, &loader->borrowed, varve_entity_count(loader->staging), "a loader")) {
        return false;
    }
    for (varve_entity copy = 0; (copy = varve_next_entity(loader->staging, copy));) {
        VARVE_APPEND(&loader->borrowed, varve_id_of(loader->staging, copy));
    }
    return true;
}

static varve_status borrow(varve_loader *loader, const varve_instance_hooks *hooks,
                           const entity_list *roots) {
    varve_world *world = loader->world;
    varve_status status = VARVE_OK;
    if (roots->count > 0) {
        status =
            hooks->before_level(world, &(varve_save_desc){.roots = roots->items, .root_count = roots->count});
        status =
            status == VARVE_OK ? varve_ids_give(world, roots->items, roots->count, &(size_t){0}) : status;
    }
    if (!varve_took_effect(status)) {
        return status;
    }
    const bool ok = hooks->share(loader->staging, world) == VARVE_OK &&
                    (roots->count == 0 || (copy_to_staging(loader, roots) && remember_ids(loader)));
    return ok ? VARVE_OK
              : VARVE_FAIL(varve_world_host(world), VARVE_ERR_MEMORY,
                           "out of memory: could not copy the world's prefabs for a loader");
}

varve_status varve_borrow_prefabs(varve_loader *loader) {
    varve_world *world = loader->world;
    const varve_instance_hooks *hooks = varve_instance_hooks_of(world);
    if (!hooks) {
        return VARVE_OK;
    }
    entity_list roots = {0};
    const varve_status status =
        list_prefabs(world, &roots) ? borrow(loader, hooks, &roots) : VARVE_ERR_MEMORY;
    VARVE_DISCARD(&world->storage.memory, &roots);
    return status;
}

/* ---- Preparing ---- */

/* The content's own entity takes the id and the name of one that it describes. If it only refers to a
 * borrowed one, both have the id. */
varve_status varve_borrowed_make_way(varve_loader *loader, const varve_content *content) {
    varve_world *staging = loader->staging;
    const varve_content_list *ids = content && loader->borrowed.count > 0 ? varve_content_ids(content) : NULL;
    if (!ids) {
        return VARVE_OK;
    }
    const varve_component lost[] = {varve_lookup(staging, VARVE_ID_NAME),
                                    varve_lookup(staging, VARVE_PREFAB_NAME_NAME)};
    const varve_value shares = {
        varve_register(staging, &(varve_component_desc){.name = VARVE_SHARES_ID_NAME, .flags = VARVE_LOCAL}),
        NULL};
    varve_status status = shares.component.id ? VARVE_OK : varve_last_error(staging)->status;
    for (size_t i = 0; status == VARVE_OK && i < ids->count; i++) {
        const varve_entity copy = varve_find_id(staging, varve_listed_id(ids, i));
        if (copy) {
            status = varve_content_get(content, ids->entities[i], VARVE_AWAY_NAME).type
                         ? varve_reshape(staging, copy, &shares, 1, NULL, 0)
                         : varve_reshape(staging, copy, NULL, 0, lost, VARVE_DETAIL_LENGTH(lost));
        }
    }
    return status;
}

/* A level has no line for a part that overrides nothing, so its id is known only once it is expanded. */
varve_status varve_borrowed_yield_to_parts(varve_loader *loader) {
    varve_world *staging = loader->staging;
    const varve_instance_hooks *hooks = loader->borrowed.count > 0 ? varve_instance_hooks_of(staging) : NULL;
    for (varve_entity staged = 0; hooks && (staged = varve_next_entity(staging, staged));) {
        if (varve_loader_is_borrowed(loader, staged) || varve_id_of(staging, staged)) {
            continue;
        }
        const varve_id id = hooks->derived_id(staging, staged);
        const varve_entity copy = id ? varve_find_id(staging, id) : 0;
        if (copy && varve_loader_is_borrowed(loader, copy) &&
            (varve_set_id(staging, copy, 0) != VARVE_OK || varve_set_id(staging, staged, id) != VARVE_OK)) {
            return varve_last_error(staging)->status;
        }
    }
    return VARVE_OK;
}

void varve_borrowed_mark_used(varve_loader *loader) {
    const varve_world *staging = loader->staging;
    if (!varve_instance_hooks_of(staging)) {
        return;
    }
    loader->part = varve_lookup(staging, VARVE_PART_NAME);
    loader->baseline = varve_lookup(staging, VARVE_BASELINE_NAME);
    for (varve_entity staged = 0; (staged = varve_next_entity(staging, staged));) {
        const varve_part *part = varve_get(staging, staged, loader->part);
        if (part && part->root == staged && !varve_loader_is_borrowed(loader, staged) &&
            varve_has(staging, part->source, loader->baseline)) {
            varve_loader_counterpart(loader, part->source)->is_used = true;
        }
    }
}

/* ---- Committing ---- */

bool varve_is_indivisible(const varve_loader *loader, varve_entity staged) {
    return varve_has(loader->staging, staged, loader->part) ||
           varve_has(loader->staging, staged, loader->baseline);
}

varve_entity varve_find_part_without_id(const varve_loader *loader, varve_entity staged) {
    varve_world *world = loader->world;
    const varve_part *wanted = varve_get(loader->staging, staged, loader->part);
    if (!wanted || !varve_is_alive(loader->staging, wanted->root) ||
        !varve_is_alive(loader->staging, wanted->source)) {
        return 0;
    }
    const varve_entity root = varve_find_id(world, varve_loader_id_of(loader, wanted->root));
    if (!root) {
        return 0;
    }
    const varve_entity source = varve_find_id(world, varve_loader_id_of(loader, wanted->source));
    const varve_component type = varve_lookup(world, VARVE_PART_NAME);
    for (varve_walk walk = varve_walk_from(world, root); source && varve_walk_next(&walk);) {
        const varve_part *part = varve_get(world, walk.entity, type);
        if (part && part->root == root && part->source == source && !varve_id_of(world, walk.entity)) {
            return walk.entity;
        }
    }
    return 0;
}

static bool refuse_changed(const varve_loader *loader, varve_entity staged) {
    varve_report(varve_world_host(loader->world), VARVE_ERR_INVALIDATED,
                 "cannot go on with a loader: the prefab with the id %016" PRIx64
                 " has changed since it was created. Load the content again.",
                 varve_loader_id_of(loader, staged));
    return false;
}

static varve_entity null_if_dead(varve_entity entity, void *world) {
    return varve_is_alive(world, entity) ? entity : 0;
}

/* The staged baseline has null for each dead entity that the prefab refers to, so it is compared with a copy
 * of the present one that has too. */
static bool stage_baseline(varve_loader_step *step, const varve_type *type, const void *source,
                           const void *present, varve_plan_value *value) {
    varve_world *world = step->loader->world;
    if (!present) {
        return varve_loader_stage_value(step, type, source, NULL, value);
    }
    varve_baseline_value copy;
    if (!varve_type_copy(varve_world_host(world), type, &copy, present, 1)) {
        return false;
    }
    varve_shape_remap(&type->shape, &copy, 1, null_if_dead, world);
    const bool ok = varve_loader_stage_value(step, type, source, &copy, value);
    varve_type_destroy(varve_world_host(world), type, &copy, 1);
    return ok;
}

/* A prefab that had no instance gets the baseline that its first ones made. */
static bool check_baseline(varve_loader_step *step, varve_entity staged) {
    const varve_loader *loader = step->loader;
    varve_world *world = loader->world;
    const varve_type *type = varve_storage_lookup(&world->storage, VARVE_BASELINE_NAME);
    const varve_entity prefab = varve_find_id(world, varve_loader_id_of(loader, staged));
    if (!type || !prefab || varve_is_away(world, prefab)) {
        return refuse_changed(loader, staged);
    }
    const void *present = varve_get(world, prefab, (varve_component){type->id});
    const size_t index = step->edits.plan.step_count;
    varve_plan_value value;
    if (!varve_plan_add(&step->edits.plan, prefab, false, 1) ||
        !stage_baseline(step, type, varve_get(loader->staging, staged, loader->baseline), present, &value)) {
        return false;
    }
    if (value.staged) {
        varve_edits_put(&step->edits, index, value);
    }
    return !present || !value.staged || refuse_changed(loader, staged);
}

bool varve_borrowed_check(varve_loader_step *step) {
    const varve_loader *loader = step->loader;
    for (uint32_t i = 0; i < loader->borrowed.count; i++) {
        if (loader->matches[i].is_used && !check_baseline(step, varve_entity_at(loader->staging, i + 1))) {
            return false;
        }
    }
    return true;
}
