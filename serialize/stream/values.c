/* Bringing staged values over to the target: which to add, set and remove, and their references. */
#include "serialize/stream/loader.h"

#include "core/links/instance_hooks.h"
#include "core/world/held_types.h"
#include "core/world/id_types.h"
#include "serialize/content/level.h"
#include "serialize/content/library_types.h"
#include "serialize/content/unknown.h"

/* ---- Types ---- */

static const varve_type *target_type(varve_loader_step *step, const varve_type *staged);

/* Registers a type that the load gave the staging world: one of the library's, or a stand-in. */
static bool introduce(varve_loader_step *step, const varve_type *staged) {
    varve_world *world = step->loader->world;
    const varve_storage *from = &step->loader->staging->storage;
    if (staged->is_switch) {
        return target_type(step, varve_type_of(from, varve_switched_by(from, staged))) != NULL;
    }
    return varve_is_stand_in(staged->desc.name)
               ? varve_storage_register(&world->storage, &staged->desc, &(uint32_t){0}) == VARVE_OK
               : varve_register_library_type(world, staged->desc.name) == VARVE_OK;
}

/* The target's type of the same name and layout, or NULL after reporting. */
static const varve_type *target_type(varve_loader_step *step, const varve_type *staged) {
    varve_storage *storage = &step->loader->world->storage;
    if (step->types[staged->id]) {
        return step->types[staged->id];
    }
    if (!varve_storage_lookup(storage, staged->desc.name) && !introduce(step, staged)) {
        return NULL;
    }
    const varve_type *type = varve_storage_lookup(storage, staged->desc.name);
    if (!type) {
        varve_report(&storage->host, VARVE_ERR_MISMATCH,
                     "cannot load component '%s': it has been unregistered since the loader was created",
                     staged->desc.name);
        return NULL;
    }
    if (varve_type_match(&storage->host, type, staged, VARVE_LOCAL) != VARVE_OK) {
        return NULL;
    }
    return step->types[staged->id] = type;
}

/* Whether a file that lacks this component means that the entity should lack it. */
static bool is_held_by_files(const varve_storage *storage, const varve_type *type) {
    const varve_component_desc *desc =
        &(type->is_switch ? varve_type_of(storage, varve_switched_by(storage, type)) : type)->desc;
    return !(desc->flags & (VARVE_LOCAL | VARVE_UNSAVED)) && (desc->size == 0 || desc->field_count > 0) &&
           !varve_is_running_state(desc->name);
}

/* ---- One value ---- */

static varve_entity to_target(varve_entity staged, void *user) {
    varve_loader_step *step = user;
    return !step->has_failed && varve_is_alive(step->loader->staging, staged)
               ? varve_loader_resolve(step, staged)
               : 0;
}

static varve_entity only_resolve(varve_entity staged, void *user) {
    to_target(staged, user);
    return staged;
}

/* Makes the value that the staging world will get in exchange for its own. */
static bool plan_exchange(varve_loader_step *step, varve_exchange exchange) {
    varve_world *world = step->loader->world;
    varve_shape_remap(&exchange.type->shape, exchange.source, 1, only_resolve, step);
    if (step->has_failed || !(exchange.spare = varve_edits_room_for(&step->edits, exchange.type)) ||
        !VARVE_ARENA_RESERVE_ONE(&world->storage.memory, &world->scratch, &step->exchanges) ||
        varve_type_construct(varve_world_host(world), exchange.type, exchange.staged, 1) != VARVE_OK) {
        return false;
    }
    step->exchanges.items[step->exchanges.count++] = exchange;
    return true;
}

void varve_loader_exchange_values(varve_plan *plan) {
    varve_loader_step *step = (varve_loader_step *)(void *)plan;
    for (size_t i = 0; i < step->exchanges.count; i++) {
        const varve_exchange *exchange = &step->exchanges.items[i];
        varve_type_relocate(exchange->type, exchange->spare, exchange->source, 1);
        varve_type_relocate(exchange->type, exchange->source, exchange->staged, 1);
        varve_type_relocate(exchange->type, exchange->staged, exchange->spare, 1);
        varve_shape_remap(&exchange->type->shape, exchange->staged, 1, to_target, step);
    }
}

bool varve_loader_stage_value(varve_loader_step *step, const varve_type *type, const void *source,
                              const void *present, varve_plan_value *value) {
    varve_world *world = step->loader->world;
    const varve_shape *shape = &type->shape;
    *value = (varve_plan_value){.type = type, .event = present ? VARVE_ON_SET : VARVE_ON_ADD};
    if (present && !shape->has_entities && varve_shape_equal(shape, source, present)) {
        return true;
    }
    void *copy = varve_edits_room_for(&step->edits, type);
    if (copy && varve_type_is_move_only(type)) {
        value->staged = plan_exchange(step, (varve_exchange){type, (void *)source, copy, NULL}) ? copy : NULL;
        return value->staged != NULL;
    }
    if (!copy || !varve_type_copy(varve_world_host(world), type, copy, source, 1)) {
        return false;
    }
    varve_shape_remap(shape, copy, 1, to_target, step);
    if (step->has_failed || (present && shape->has_entities && varve_shape_equal(shape, copy, present))) {
        varve_type_destroy(varve_world_host(world), type, copy, 1);
        return !step->has_failed;
    }
    value->staged = copy;
    return true;
}

/* ---- An entity ---- */

typedef struct entity_pair {
    varve_loader_step *step;
    varve_entity staged;
    varve_entity entity;
    size_t index;    /* of its edit; mapping a reference may add others, and so move it */
    bool is_running; /* it is loaded already */
} entity_pair;

typedef bool component_visitor(const entity_pair *pair, const varve_type *type);

static bool each_component(const entity_pair *pair, varve_world *world, varve_entity entity,
                           component_visitor *visit) {
    bool ok = true;
    for (varve_held_types held = varve_held_types_of(world, entity); ok && varve_held_types_next(&held);) {
        ok = visit(pair, held.type);
    }
    return ok;
}

static bool list_if_different(const entity_pair *pair, const varve_type *staged_type) {
    const varve_loader *loader = pair->step->loader;
    if (pair->is_running && !is_held_by_files(&loader->staging->storage, staged_type)) {
        return true;
    }
    const varve_type *type = target_type(pair->step, staged_type);
    varve_plan_value value;
    if (!type ||
        !varve_loader_stage_value(
            pair->step, type, varve_get(loader->staging, pair->staged, (varve_component){staged_type->id}),
            varve_get(loader->world, pair->entity, (varve_component){type->id}), &value)) {
        return false;
    }
    if (value.staged) {
        varve_edits_put(&pair->step->edits, pair->index, value);
    }
    return true;
}

/* An entity may have got its id while it was away, and a prefab's own file has neither its name nor its
 * baseline. */
static bool outlasts_files(const varve_type *type) {
    return varve_type_is_id(type) || strcmp(type->desc.name, VARVE_PREFAB_NAME_NAME) == 0 ||
           strcmp(type->desc.name, VARVE_BASELINE_NAME) == 0;
}

static bool list_if_gone(const entity_pair *pair, const varve_type *type) {
    const varve_loader *loader = pair->step->loader;
    if (!varve_has(loader->staging, pair->staged, varve_lookup(loader->staging, type->desc.name)) &&
        is_held_by_files(&loader->world->storage, type) && !outlasts_files(type)) {
        varve_edits_put(&pair->step->edits, pair->index,
                        (varve_plan_value){.type = type, .event = VARVE_ON_REMOVE});
    }
    return true;
}

bool varve_loader_list_values(varve_loader_step *step, varve_entity staged, size_t *index) {
    const varve_loader *loader = step->loader;
    const varve_entity entity = varve_loader_counterpart(loader, staged)->entity;
    const bool is_new = !varve_is_alive(loader->world, entity);
    const entity_pair pair = {step, staged, entity, *index = step->edits.plan.step_count,
                              !is_new && !varve_is_away(loader->world, entity)};
    return varve_plan_add(&step->edits.plan, entity, is_new,
                          varve_count_held_types(loader->staging, staged) +
                              varve_count_held_types(loader->world, entity)) &&
           each_component(&pair, loader->staging, staged, list_if_different) &&
           (is_new || each_component(&pair, loader->world, entity, list_if_gone));
}

/* ---- Resources ---- */

static bool list_resource(varve_loader_step *step, const varve_type *staged_type, const void *source) {
    const char *name = varve_true_name(staged_type->desc.name);
    if (varve_is_running_state(name) || strcmp(name, VARVE_ID_SEED_NAME) == 0) {
        return true;
    }
    varve_plan_step *resources = &step->edits.plan.resources;
    varve_plan_value *value = &resources->values[resources->value_count];
    const varve_type *type = target_type(step, staged_type);
    if (!type ||
        !varve_loader_stage_value(step, type, source,
                                  varve_resource(step->loader->world, (varve_component){type->id}), value)) {
        return false;
    }
    resources->value_count += value->staged != NULL;
    return true;
}

bool varve_loader_list_resources(varve_loader_step *step) {
    const varve_world *staging = step->loader->staging;
    varve_plan_step *resources = &step->edits.plan.resources;
    resources->values =
        varve_world_scratch(step->loader->world, staging->resources.count, sizeof *resources->values);
    bool ok = resources->values != NULL;
    for (uint32_t id = 0; ok && id < staging->resources.count; id++) {
        const void *source = staging->resources.items[id].value;
        ok = !source || list_resource(step, staging->storage.registry.items[id].type, source);
    }
    return ok;
}
