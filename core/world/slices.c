/* Calls on all the values of a component. */
#include "core/world/lifecycle.h"
#include "storage/rows.h"

/* Steps through a registered component's slices. */
typedef struct slicer {
    const varve_storage *storage;
    const varve_registration *registration;
    size_t table;
    uint32_t ordinal;
    uint32_t slot; /* the last of a sparse component's slice */
    varve_slice slice;
    const varve_chunk *chunk; /* NULL for a sparse or local component */
} slicer;

static slicer slice_values(const varve_world *world, varve_component component) {
    return (slicer){.storage = &world->storage, .registration = &world->storage.registry.items[component.id]};
}

/* The dense order of a sparse set depends on its history, so these go by slot. A slice is as many values as
 * happen to lie in that order. */
static bool next_slice_by_slot(slicer *walk, const varve_sparse_set *sparse) {
    uint32_t next = varve_sparse_next_slot(sparse, walk->slot);
    if (!next) {
        return false;
    }
    const size_t first = varve_sparse_place(sparse, next);
    size_t end = first;
    do {
        walk->slot = next;
        next = varve_sparse_next_slot(sparse, next);
    } while (++end % VARVE_SPARSE_BLOCK_ROWS != 0 && next && varve_sparse_place(sparse, next) == end);
    walk->slice = (varve_slice){end - first, varve_sparse_set_entity(sparse, first),
                                varve_sparse_set_value(sparse, first)};
    return true;
}

static bool next_slice(slicer *walk) {
    const varve_sparse_set *sparse = walk->registration->sparse;
    if (sparse && !varve_type_is_local(sparse->type)) {
        return !sparse->type->is_switch && next_slice_by_slot(walk, sparse);
    }
    if (sparse && walk->ordinal < varve_sparse_set_slice_count(sparse)) {
        walk->slice = varve_sparse_set_slice(sparse, walk->ordinal++);
        return true;
    }
    const varve_table_list *list = &walk->registration->tables;
    for (; walk->table < list->count; walk->table++, walk->ordinal = 0) {
        const varve_table *table = varve_table_list_read(list)[walk->table];
        if (walk->ordinal < varve_table_filled_chunks(table)) {
            walk->chunk = varve_table_chunk_at(walk->storage, table, walk->ordinal);
            walk->slice = (varve_slice){
                varve_table_chunk_rows(table, walk->ordinal++), varve_chunk_entities(walk->chunk),
                varve_detail_cell(walk->chunk, varve_table_column(table, walk->registration->type->id), 0)};
            return true;
        }
    }
    return false;
}

size_t varve_count(const varve_world *world, varve_component component) {
    return world ? varve_storage_count(&world->storage, component) : 0;
}

size_t varve_slices(const varve_world *world, varve_component component, varve_slice *out, size_t capacity) {
    if (!varve_describe(world, component)) {
        return 0;
    }
    VARVE_AUDIT(&world->storage.head, NULL, component.id, false);
    size_t count = 0;
    for (slicer walk = slice_values(world, component); next_slice(&walk); count++) {
        if (out && count < capacity) {
            out[count] = walk.slice;
        }
    }
    return count;
}

size_t varve_slices_mut(varve_world *world, varve_component component, varve_slice_mut *out,
                        size_t capacity) {
    if (!world || varve_world_check_component(world, component) != VARVE_OK) {
        return 0;
    }
    varve_world_head *head = &world->storage.head;
    VARVE_AUDIT(head, NULL, component.id, true);
    size_t count = 0;
    for (slicer walk = slice_values(world, component); next_slice(&walk); count++) {
        if (!out || count >= capacity) {
            continue;
        }
        out[count] = (varve_slice_mut){walk.slice.count, walk.slice.entities, (void *)walk.slice.values};
        if (VARVE_UNLIKELY(walk.registration->type->shape.references)) {
            varve_dirty_lend_many(&world->storage, component.id, walk.slice.entities, walk.slice.count,
                                  count > 0);
        }
        if (walk.chunk) {
            varve_detail_write_run(head, walk.chunk, varve_detail_column(walk.chunk, component.id), 0,
                                   (uint32_t)walk.slice.count);
        } else {
            varve_detail_publish(&head->ticks[component.id].run_written, head->tick);
            for (size_t i = 0; i < walk.slice.count; i++) {
                varve_sparse_set_write(&world->storage, walk.registration->sparse,
                                       varve_slot(walk.slice.entities[i]));
            }
        }
    }
    return count;
}

static varve_status check_capacity(varve_world *world, varve_component component, bool has_array,
                                   size_t capacity) {
    const varve_status status = varve_world_check_component(world, component);
    const size_t count = varve_count(world, component);
    if (status == VARVE_OK && has_array && count > capacity) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_LIMIT,
                          "%zu values of component '%s' do not fit a capacity of %zu", count,
                          varve_describe(world, component)->name, capacity);
    }
    return status;
}

/* Copies the handles out, and relocates the values. Either array may be NULL. */
static void copy_out(const varve_world *world, varve_component component, varve_entity *entities,
                     char *values) {
    const varve_type *type = varve_type_of(&world->storage, component);
    size_t done = 0;
    for (slicer walk = slice_values(world, component); next_slice(&walk); done += walk.slice.count) {
        if (entities) {
            memcpy(entities + done, walk.slice.entities, walk.slice.count * sizeof *entities);
        }
        if (values) {
            varve_type_relocate(type, values + done * type->desc.size, walk.slice.values, walk.slice.count);
        }
    }
}

varve_status varve_copy_all(varve_world *world, varve_component component, varve_entity *entities,
                            void *values, size_t capacity) {
    const varve_status status =
        world ? check_capacity(world, component, entities || values, capacity) : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK) {
        return status;
    }
    varve_host *host = varve_world_host(world);
    const varve_type *type = varve_type_of(&world->storage, component);
    if (values && varve_type_is_move_only(type)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "component '%s' is move-only: it has no copy hook",
                          type->desc.name);
    }
    VARVE_AUDIT(&world->storage.head, NULL, component.id, false);
    size_t done = 0;
    for (slicer walk = slice_values(world, component); values && next_slice(&walk);
         done += walk.slice.count) {
        if (!varve_type_copy(host, type, (char *)values + done * type->desc.size, walk.slice.values,
                             walk.slice.count)) {
            varve_type_destroy(host, type, values, done);
            return VARVE_ERR_MEMORY;
        }
    }
    copy_out(world, component, entities, NULL);
    return VARVE_OK;
}

varve_status varve_drain(varve_world *world, varve_component component, varve_entity *entities, void *values,
                         size_t capacity) {
    varve_status status = varve_world_begin(world, "drain a component");
    if (status != VARVE_OK ||
        (status = check_capacity(world, component, entities || values, capacity)) != VARVE_OK) {
        return status;
    }
    varve_deaths deaths = {.spared = values ? component.id : 0};
    if ((status = varve_deaths_collect_holders(world, &deaths, component)) == VARVE_OK) {
        varve_deaths_announce(world, &deaths);
        copy_out(world, component, entities, values);
        world->storage.drained_id = deaths.spared;
        varve_deaths_release(world, &deaths);
        world->storage.drained_id = 0;
    }
    return varve_world_end(world, status);
}
