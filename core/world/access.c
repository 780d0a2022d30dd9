/* Looking at entities, types and values, and writing values in place. Nothing here changes the structure. */
#include "core/world/world.h"
#include "storage/sparse_values.h"

/* The page of a live entity's slot, if the set has a value for it. The set may be NULL. */
VARVE_ALWAYS_INLINE const varve_sparse_page *find_page(const varve_world *world,
                                                       const varve_sparse_set *sparse, varve_entity entity) {
    const uint32_t slot = varve_slot(entity);
    const varve_sparse_page *page =
        sparse ? varve_sparse_page_at(sparse, slot >> VARVE_PAGE_SLOT_BITS) : NULL;
    return page && varve_sparse_has_slot(sparse, slot) && varve_is_live(varve_world_locate(world, entity))
               ? page
               : NULL;
}

static void *find_shown(const varve_world *world, varve_entity entity, varve_component component) {
    const varve_shown_value *shown = VARVE_UNLIKELY(world->rollback) ? &world->rollback->shown : NULL;
    return shown && shown->entity == entity && shown->id == component.id ? shown->value : NULL;
}

const void *varve_detail_get_sparse(const varve_world *world, varve_entity entity,
                                    varve_component component) {
    const varve_sparse_set *sparse = varve_sparse_set_of(&world->storage, component);
    const varve_sparse_page *page = find_page(world, sparse, entity);
    if (!page) {
        return find_shown(world, entity, component);
    }
    return VARVE_UNLIKELY(sparse->type->is_switch)
               ? sparse->type->initial
               : varve_sparse_set_value(sparse, page->places[entity % VARVE_PAGE_SLOTS]);
}

VARVE_ALWAYS_INLINE void *get_sparse_mut(varve_world *world, varve_entity entity, varve_component component) {
    varve_sparse_set *sparse = varve_sparse_set_of(&world->storage, component);
    const varve_sparse_page *page = find_page(world, sparse, entity);
    if (!page || sparse->type->is_switch) {
        return NULL;
    }
    if (VARVE_UNLIKELY(sparse->type->shape.references)) {
        varve_dirty_lend(&world->storage, entity, component.id, 1);
    }
    return varve_sparse_write(&world->storage, sparse, page, varve_slot(entity));
}

void *varve_detail_get_mut_elsewhere(varve_world *world, varve_entity entity, varve_component component) {
    void *value = get_sparse_mut(world, entity, component);
    if (!value && !(value = find_shown(world, entity, component)) &&
        varve_world_check_entity(world, entity) == VARVE_OK &&
        varve_world_check_component(world, component) == VARVE_OK) {
        varve_world_report_missing(world, entity, component);
    }
    return value;
}

/* ---- Entities ---- */

varve_entity varve_entity_at(const varve_world *world, uint32_t slot) {
    if (!world || slot >> VARVE_PAGE_SLOT_BITS >= world->storage.head.page_count) {
        return 0;
    }
    const varve_record *record = varve_index_record(&world->storage.head, slot);
    return varve_is_live(record->location) ? varve_handle(slot, record->generation) : 0;
}

varve_entity varve_next_entity(const varve_world *world, varve_entity previous) {
    return world ? varve_index_next_live(&world->storage.index, varve_slot(previous)) : 0;
}

size_t varve_entity_count(const varve_world *world) {
    return world ? world->storage.index.count : 0;
}

typedef struct listing {
    varve_component *out;
    size_t capacity, count;
} listing;

static void list_type(listing *list, const varve_type *type) {
    if (list->count++ < list->capacity) {
        list->out[list->count - 1].id = type->id;
    }
}

/* Lists the table's types from `column` on whose names come before this one, and returns the next column. */
static uint32_t list_columns(listing *list, const varve_table *table, uint32_t column, const char *before) {
    for (; column < table->column_count && (!before || strcmp(table->types[column]->desc.name, before) < 0);
         column++) {
        list_type(list, table->types[column]);
    }
    return column;
}

/* It makes no sparse walk, which goes by the slot's count of values: another thread may be flipping a switch.
 */
size_t varve_components_of(const varve_world *world, varve_entity entity, varve_component *out,
                           size_t capacity) {
    if (!varve_is_alive(world, entity)) {
        return 0;
    }
    const varve_storage *storage = &world->storage;
    const varve_table *table = varve_entity_table(world, entity);
    listing list = {out, out ? capacity : 0, 0};
    uint32_t column = 1;
    for (int is_local = false; is_local <= true; is_local++) {
        for (size_t i = 0; i < storage->sparse_sets.count; i++) {
            const varve_sparse_set *sparse = storage->sparse_sets.items[i];
            if (varve_type_is_local(sparse->type) == is_local && !sparse->type->is_switch &&
                varve_sparse_has_slot(sparse, varve_slot(entity))) {
                column = list_columns(&list, table, column, sparse->type->desc.name);
                list_type(&list, sparse->type);
            }
        }
        column = list_columns(&list, table, column, NULL);
    }
    return list.count;
}

varve_entity varve_owner_of(const varve_world *world, const void *value) {
    return world ? varve_storage_owner(&world->storage, value) : 0;
}

/* ---- Types and resources ---- */

varve_component varve_lookup(const varve_world *world, const char *name) {
    const varve_type *type = world && name ? varve_storage_lookup(&world->storage, name) : NULL;
    return (varve_component){type ? type->id : 0};
}

const varve_component_desc *varve_describe(const varve_world *world, varve_component component) {
    const varve_type *type = world ? varve_type_of(&world->storage, component) : NULL;
    return type ? &type->desc : NULL;
}

varve_component varve_next_component(const varve_world *world, varve_component previous) {
    for (uint64_t id = (uint64_t)previous.id + 1; world && id < world->storage.registry.count; id++) {
        const varve_type *type = world->storage.registry.items[id].type;
        if (type && !type->is_switch) {
            return (varve_component){(uint32_t)id};
        }
    }
    return (varve_component){0};
}

const void *varve_resource(const varve_world *world, varve_component component) {
    if (!world || component.id >= world->resources.count) {
        return NULL;
    }
    VARVE_AUDIT(&world->storage.head, NULL, component.id, false);
    return world->resources.items[component.id].value;
}

varve_tick varve_resource_tick(const varve_world *world, varve_component component) {
    return world && component.id < world->resources.count ? world->resources.items[component.id].tick : 0;
}

/* ---- Ticks ---- */

varve_tick varve_mark(varve_world *world) {
    if (!world || world->storage.host.parallel) {
        return 0;
    }
    varve_spawn_cache_clear(&world->spawn_cache);
    return varve_storage_next_tick(&world->storage);
}

static varve_component_ticks ticks_of(const varve_world *world, varve_component component) {
    if (!world || component.id >= world->storage.registry.count) {
        return (varve_component_ticks){0};
    }
    const varve_component_ticks *ticks = &world->storage.head.ticks[component.id];
    return (varve_component_ticks){varve_detail_peek(&ticks->row_written),
                                   varve_detail_peek(&ticks->run_written), varve_detail_peek(&ticks->added),
                                   varve_detail_peek(&ticks->removed)};
}

/* When a component was last switched on or off. */
static varve_tick toggled_tick(const varve_world *world, varve_component component) {
    const varve_sparse_set *off = world ? varve_off_set_of(&world->storage, component) : NULL;
    const varve_component_ticks ticks = ticks_of(world, (varve_component){off ? off->type->id : 0});
    return off ? VARVE_MAX(ticks.added, ticks.removed) : 0;
}

varve_tick varve_changed_tick(const varve_world *world, varve_component component) {
    const varve_component_ticks ticks = ticks_of(world, component);
    const varve_tick structure = varve_structure_tick(world, component);
    return VARVE_MAX(VARVE_MAX(ticks.row_written, ticks.run_written), structure);
}

varve_tick varve_added_tick(const varve_world *world, varve_component component) {
    return ticks_of(world, component).added;
}

varve_tick varve_run_written_tick(const varve_world *world, varve_component component) {
    return ticks_of(world, component).run_written;
}

varve_tick varve_structure_tick(const varve_world *world, varve_component component) {
    const varve_component_ticks ticks = ticks_of(world, component);
    const varve_tick toggled = toggled_tick(world, component);
    return VARVE_MAX(VARVE_MAX(ticks.added, ticks.removed), toggled);
}

/* ---- Queries ---- */

varve_query *varve_query_get(varve_world *world, const varve_query_desc *desc) {
    return world ? varve_query_cache_find(&world->queries, desc, true) : NULL;
}

varve_query *varve_query_create(varve_world *world, const varve_query_desc *desc) {
    return world ? varve_query_cache_find(&world->queries, desc, false) : NULL;
}
