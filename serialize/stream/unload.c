/* Unloading. The whole subtree dies, and each entity that is still referred to is born again in the same
 * plan, with the same handle, as one that is away. So no reference is rewritten. */
#include "core/world/id_types.h"
#include "core/world/slot_bits.h"
#include "serialize/stream/edits.h"
#include "storage/rows.h"

typedef struct unload {
    varve_world *world;
    varve_edits edits;
    varve_slot_bits leaving;
    varve_slot_bits wanted; /* what stays refers to these */
} unload;

bool varve_is_away(const varve_world *world, varve_entity entity) {
    return varve_has(world, entity, varve_lookup(world, VARVE_AWAY_NAME));
}

/* ---- Finding what is referred to ---- */

static varve_entity want(varve_entity target, void *user) {
    const unload *work = user;
    if (varve_is_alive(work->world, target)) {
        varve_slot_bits_add(work->wanted, target);
    }
    return target;
}

static void search_values(unload *work, const varve_type *type, const void *values, size_t count) {
    varve_shape_remap(&type->shape, (void *)values, count, want, work); /* `want` changes nothing */
}

/* Searches the values of those entities that stay, a run at a time. */
static void search_rows(unload *work, const varve_type *type, const varve_entity *entities,
                        const char *values, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && !varve_slot_bits_has(work->leaving, entities[end])) {
            end++;
        }
        search_values(work, type, values + first * type->desc.size, end - first);
    }
}

static void search_table(unload *work, const varve_table *table, varve_component component) {
    const varve_type *type = varve_type_of(&work->world->storage, component);
    for (uint32_t ordinal = 0; ordinal < varve_table_filled_chunks(table); ordinal++) {
        const varve_entity *entities = varve_table_entities(table, ordinal);
        search_rows(work, type, entities, varve_get(work->world, entities[0], component),
                    varve_table_chunk_rows(table, ordinal));
    }
}

static void search_type(unload *work, varve_component component) {
    varve_storage *storage = &work->world->storage;
    const varve_type *type = varve_type_of(storage, component);
    /* Peers differ in their local values, and must agree on which entities there are. */
    if (!type->shape.has_entities || varve_type_is_local(type)) {
        return;
    }
    const void *resource = varve_resource(work->world, component);
    if (resource) {
        search_values(work, type, resource, 1);
    }
    const varve_sparse_set *set = varve_sparse_set_of(storage, component);
    for (uint32_t slot = 0; set && (slot = varve_sparse_next_slot(set, slot));) {
        const varve_entity entity = varve_handle_at(&storage->index, slot);
        search_rows(work, type, &entity, varve_sparse_set_find(set, entity), 1);
    }
    varve_table_list *list = &storage->registry.items[component.id].tables;
    varve_table *const *tables = varve_table_list_read(list);
    for (size_t i = 0; i < list->count; i++) {
        search_table(work, tables[i], component);
    }
}

/* ---- Listing the edits ---- */

static bool list_subtree(unload *work, varve_entity root) {
    bool ok = true;
    for (varve_walk walk = varve_walk_from(work->world, root); ok && varve_walk_next(&walk);) {
        ok = varve_plan_destroy(&work->edits.plan, walk.entity) &&
             (!varve_slot_bits_has(work->wanted, walk.entity) ||
              varve_edits_add_away(&work->edits, walk.entity, varve_id_of(work->world, walk.entity)));
    }
    return ok;
}

static bool is_needed(const unload *work, varve_entity away) {
    return varve_slot_bits_has(work->wanted, away) || varve_first_child(work->world, away);
}

static bool list_forgotten(unload *work) {
    const varve_component tag = varve_lookup(work->world, VARVE_AWAY_NAME);
    if (!tag.id) {
        return true;
    }
    varve_table_list *list = &work->world->storage.registry.items[tag.id].tables;
    varve_table *const *tables = varve_table_list_read(list);
    bool ok = true;
    for (size_t i = 0; i < list->count; i++) {
        for (uint32_t row = 0; ok && row < tables[i]->rows.count; row++) {
            const varve_entity away = varve_table_entity(tables[i], row);
            ok = varve_slot_bits_has(work->leaving, away) || is_needed(work, away) ||
                 varve_plan_destroy(&work->edits.plan, away);
        }
    }
    return ok;
}

static bool list_edits(unload *work, varve_entity root) {
    varve_world *world = work->world;
    if (!varve_slot_bits_open(&work->leaving, world) || !varve_slot_bits_open(&work->wanted, world)) {
        return false;
    }
    for (varve_walk walk = varve_walk_from(world, root); varve_walk_next(&walk);) {
        varve_slot_bits_add(work->leaving, walk.entity);
    }
    for (uint32_t id = 1; id < world->storage.registry.count; id++) {
        if (world->storage.registry.items[id].type) {
            search_type(work, (varve_component){id});
        }
    }
    return list_forgotten(work) && list_subtree(work, root);
}

varve_status varve_stream_unload(varve_world *world, varve_entity root) {
    unload work = {.world = world};
    varve_status status = varve_world_begin(world, "unload a subtree");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, root)) != VARVE_OK ||
        (status = varve_edits_open(&work.edits, world)) != VARVE_OK) {
        return status;
    }
    status = list_edits(&work, root) ? VARVE_OK : varve_edits_failure(&work.edits);
    return varve_world_end(world, varve_edits_close(&work.edits, status));
}
