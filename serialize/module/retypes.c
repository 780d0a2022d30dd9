/* Which types a reload gives a new record, and how each has changed. */
#include "core/frame/events.h"
#include "core/scene/behaviour.h"
#include "core/world/detached_type.h"
#include "serialize/module/reload.h"

static size_t count_values(const varve_world *world, uint32_t id) {
    const varve_registration *registration = &world->storage.registry.items[id];
    return (registration->sparse ? registration->sparse->count
                                 : varve_table_list_rows(&registration->tables)) +
           (varve_state(world, registration->type) != NULL);
}

static bool is_laid_out_alike(const varve_type *type, const varve_type *other) {
    const varve_component_desc *a = &type->desc, *b = &other->desc;
    return a->size == b->size && a->align == b->align && !a->copy == !b->copy && !a->destroy == !b->destroy &&
           !a->relocate == !b->relocate && !varve_shape_difference(&type->shape, &other->shape);
}

static varve_type_change change_between(const varve_type *old, const varve_type *next) {
    const varve_component_desc *a = &old->desc, *b = &next->desc;
    if (!is_laid_out_alike(old, next) || b->version < a->version || (b->version > a->version && b->migrate)) {
        return VARVE_TYPE_CONVERTED;
    }
    return a->flags != b->flags || a->version != b->version ? VARVE_TYPE_NEW_FLAGS : VARVE_TYPE_SAME_LAYOUT;
}

/* Takes over a reference to `next`. `source` is the retype that this one follows from, or zeros. */
static varve_status add(varve_reload *reload, varve_type *next, const varve_retype *source) {
    varve_storage *storage = &reload->world->storage;
    if (!VARVE_RESERVE(&storage->memory, &reload->retypes, reload->retypes.count + 1, "a module")) {
        varve_type_release(&storage->memory, next);
        return VARVE_ERR_MEMORY;
    }
    varve_type *old = storage->registry.items[next->id].type;
    assert(old && old != next);
    const varve_type_change change = change_between(old, next);
    reload->retypes.items[reload->retypes.count++] = (varve_retype){
        .old = old,
        .next = next,
        .change = VARVE_MAX(change, source->change),
        .is_dropped = source->is_dropped,
        .binding = {.from = old, .to = next, .value_count = count_values(reload->world, old->id)},
        .sparse = {.type = next}};
    return VARVE_OK;
}

/* A type that the arriving build lacks keeps its layout and loses its code. Fields with adapters are code
 * too. */
static varve_status add_dropped(varve_reload *reload, const varve_type *old) {
    varve_component_desc desc = old->desc;
    desc.initial = varve_type_has_hooks(old) ? NULL : desc.initial;
    desc.copy = NULL;
    desc.destroy = NULL;
    desc.migrate = NULL;
    desc.construct = NULL;
    desc.relocate = NULL;
    desc.equal = NULL;
    desc.field_count = old->shape.is_adapted ? 0 : desc.field_count;
    desc.user = NULL;
    varve_type *next;
    const varve_status status = varve_type_create(&reload->world->storage.memory, &desc, old->id, &next);
    if (status != VARVE_OK) {
        return status;
    }
    next->module = old->module;
    return add(reload, next, &(varve_retype){.is_dropped = true});
}

/* The program may have given a twin's name to a type of its own. */
static varve_status add_twin(varve_reload *reload, const varve_retype *source) {
    varve_world *world = reload->world;
    const varve_type *twin =
        varve_type_of(&world->storage, varve_detached_type(world, (varve_component){source->old->id}));
    if (!twin || twin->lease != source->old->lease || !is_laid_out_alike(twin, source->old)) {
        return VARVE_OK;
    }
    varve_component_desc desc = source->next->desc;
    if (!varve_prefix_names(world, VARVE_DETACHED_PREFIX, &desc)) {
        return VARVE_ERR_MEMORY;
    }
    varve_type *next;
    const varve_status status = varve_type_create(&world->storage.memory, &desc, twin->id, &next);
    if (status != VARVE_OK) {
        return status;
    }
    varve_type_share_lease(next, source->next);
    return add(reload, next, source);
}

static varve_status add_queue(varve_reload *reload, const varve_retype *source) {
    const varve_type *queue = varve_queue_type(reload->world, (varve_component){source->old->id});
    if (!queue) {
        return VARVE_OK;
    }
    varve_type *next;
    const varve_status status =
        varve_queue_create_type(&reload->world->storage.memory, source->next, queue->id, &next);
    return status == VARVE_OK ? add(reload, next, source) : status;
}

varve_status varve_reload_list_types(varve_reload *reload) {
    const varve_storage *storage = &reload->world->storage;
    varve_status status = VARVE_OK;
    for (uint32_t id = 1; status == VARVE_OK && id < reload->setup.first_new_id; id++) {
        const varve_type *old = storage->registry.items[id].type;
        varve_type *next = varve_setup_successor(&reload->setup, id);
        if (next) {
            next->references++;
            status = add(reload, next, &(varve_retype){0});
        } else if (old && old->module == reload->setup.module) {
            status = add_dropped(reload, old);
        }
    }
    for (size_t i = 0; status == VARVE_OK && i < reload->retypes.count; i++) {
        const varve_retype source = reload->retypes.items[i]; /* the list may move */
        status = add_twin(reload, &source);
        status = status == VARVE_OK ? add_queue(reload, &source) : status;
    }
    return status;
}

/* Unregisters a type that the set-up added, with its twin and its queue unless those are older. None of them
 * has had a value or a table. */
static void unregister_new_type(varve_reload *reload, varve_component component) {
    if (component.id >= reload->setup.first_new_id) {
        const varve_type *queue = varve_queue_type(reload->world, component);
        unregister_new_type(reload, (varve_component){queue ? queue->id : 0});
        unregister_new_type(reload, varve_detached_type(reload->world, component));
        varve_storage_unregister(&reload->world->storage, component.id);
    }
}

void varve_reload_close_types(varve_reload *reload, bool committed) {
    varve_storage *storage = &reload->world->storage;
    for (size_t i = 0; i < reload->retypes.count; i++) {
        const varve_retype *retype = &reload->retypes.items[i];
        varve_type *spent = committed ? retype->old : retype->next;
        varve_type_retire(spent);
        varve_type_release(&storage->memory, spent);
    }
    for (size_t i = 0; i < reload->setup.successors.count; i++) {
        varve_type_release(&storage->memory, reload->setup.successors.items[i]);
    }
    VARVE_DISCARD(&storage->memory, &reload->retypes);
    VARVE_DISCARD(&storage->memory, &reload->setup.successors);
    for (uint32_t id = reload->setup.first_new_id; !committed && id < storage->registry.count; id++) {
        const varve_type *type = storage->registry.items[id].type;
        if (type && type->module == reload->setup.module) {
            unregister_new_type(reload, (varve_component){id});
        }
    }
}
