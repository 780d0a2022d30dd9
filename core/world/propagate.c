/* Propagation from parents to children. Nodes are gathered as pointers, a batch at a time, so that the host's
 * arithmetic runs in a tight loop of its own. All the children of a parent are gathered together. */
#include "core/world/hierarchy.h"
#include "storage/rows.h"

enum {
    BATCH = 128
};

typedef struct propagator {
    varve_storage *storage;
    const varve_propagate_desc *desc;
    size_t count;
    varve_propagation nodes[BATCH];
} propagator;

/* The two columns in one chunk. Neighbours in a tree are mostly neighbours in a table, so this is reused. */
typedef struct columns {
    uint32_t number;
    bool has_both;
    const varve_chunk *chunk;
    const varve_column_layout *local;
    const varve_column_layout *global;
} columns;

static void flush(propagator *work) {
    if (work->count > 0) {
        work->desc->combine(work->nodes, work->count, work->desc->user);
        work->count = 0;
    }
}

VARVE_ALWAYS_INLINE void look_at(const propagator *work, columns *found, uint32_t location) {
    if (VARVE_UNLIKELY(location >> VARVE_ROW_BITS != found->number)) {
        const varve_chunk *chunk = varve_chunk_at(work->storage, location);
        const varve_column_layout *local = varve_detail_column(chunk, work->desc->local.id);
        const varve_column_layout *global = varve_detail_column(chunk, work->desc->global.id);
        *found = (columns){location >> VARVE_ROW_BITS, local->id && global->id, chunk, local, global};
    }
}

VARVE_ALWAYS_INLINE void gather(propagator *work, columns *found, uint32_t slot, const void *parent_global) {
    const uint32_t location = varve_index_record(&work->storage->head, slot)->location;
    const uint32_t row = varve_row_at(location);
    look_at(work, found, location);
    if (VARVE_LIKELY(found->has_both)) {
        work->nodes[work->count++] = (varve_propagation){
            varve_detail_cell(found->chunk, found->local, row),
            varve_detail_write_row(&work->storage->head, found->chunk, found->global, row), parent_global};
        if (VARVE_UNLIKELY(work->count == BATCH)) {
            flush(work);
        }
    }
}

/* The last answer of nearest_global, which ends the climb for a whole chain of entities that have none. */
typedef struct ancestor {
    uint32_t slot;
    const void *global;
} ancestor;

/* The global value of this slot or of its nearest ancestor that has one. */
VARVE_ALWAYS_INLINE const void *nearest_global(const propagator *work, columns *found, ancestor *known,
                                               uint32_t slot) {
    const void *global = NULL;
    for (uint32_t at = slot; at && !global; at = varve_links_of(&work->storage->index, at)->parent) {
        if (at == known->slot) {
            global = known->global;
            break;
        }
        const uint32_t location = varve_index_record(&work->storage->head, at)->location;
        look_at(work, found, location);
        global =
            found->global->id ? varve_detail_cell(found->chunk, found->global, varve_row_at(location)) : NULL;
    }
    *known = (ancestor){slot, global};
    return global;
}

static void gather_descendants(propagator *work, uint32_t root) {
    const varve_index *index = &work->storage->index;
    columns of_parent = {0}, of_child = {0};
    ancestor known = {0};
    for (uint32_t parent = root; parent;) {
        uint32_t child = varve_links_of(index, parent)->first_child;
        uint32_t next_parent = 0;
        const void *global = child ? nearest_global(work, &of_parent, &known, parent) : NULL;
        while (child) {
            const varve_links links = *varve_links_of(index, child);
            gather(work, &of_child, child, global);
            next_parent = !next_parent && links.first_child ? child : next_parent;
            child = links.next;
        }
        parent = next_parent ? next_parent : varve_next_beside(index, root, parent);
    }
}

static void gather_world(propagator *work) {
    varve_storage *storage = work->storage;
    const varve_table_list *list = &storage->registry.items[work->desc->global.id].tables;
    columns found = {0};
    for (size_t i = 0; i < list->count; i++) {
        const varve_table *table = varve_table_list_read(list)[i];
        for (uint32_t ordinal = 0;
             varve_table_has(table, work->desc->local.id) && ordinal < table->rows.chunk_count; ordinal++) {
            const varve_entity *entities =
                varve_chunk_entities(varve_table_chunk_at(storage, table, ordinal));
            for (uint32_t row = 0, count = varve_table_chunk_rows(table, ordinal); row < count; row++) {
                if (!varve_links_of(&storage->index, varve_slot(entities[row]))->parent) {
                    gather(work, &found, varve_slot(entities[row]), NULL);
                }
            }
        }
    }
    for (uint32_t page = 0; page < storage->head.page_count; page++) {
        const varve_links *links = storage->index.pages[page].links;
        for (uint32_t i = 0; links && i < VARVE_PAGE_SLOTS; i++) {
            if (!links[i].parent && links[i].first_child) {
                gather_descendants(work, page << VARVE_PAGE_SLOT_BITS | i);
            }
        }
    }
}

static void gather_subtree(propagator *work, uint32_t root) {
    columns found = {0};
    ancestor known = {0};
    const uint32_t parent = varve_links_of(&work->storage->index, root)->parent;
    gather(work, &found, root, nearest_global(work, &found, &known, parent));
    gather_descendants(work, root);
}

static varve_status check_desc(varve_world *world, const varve_propagate_desc *desc) {
    varve_host *host = varve_world_host(world);
    if (!desc || !desc->combine) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "propagation needs a combine callback");
    }
    const varve_component both[] = {desc->local, desc->global};
    for (size_t i = 0; i < 2; i++) {
        const varve_status status = varve_world_check_component(world, both[i]);
        if (status != VARVE_OK) {
            return status;
        }
        if (varve_local_of(&world->storage, both[i])) {
            return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                              "cannot propagate component '%s': it has the flag VARVE_LOCAL",
                              varve_describe(world, both[i])->name);
        }
    }
    return desc->root ? varve_world_check_entity(world, desc->root) : VARVE_OK;
}

varve_status varve_propagate(varve_world *world, const varve_propagate_desc *desc) {
    const varve_status status = world ? check_desc(world, desc) : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK) {
        return status;
    }
    propagator work;
    work.storage = &world->storage;
    work.desc = desc;
    work.count = 0;
    varve_host_enter(varve_world_host(world));
    if (desc->root) {
        gather_subtree(&work, varve_slot(desc->root));
    } else {
        gather_world(&work);
    }
    flush(&work);
    varve_host_leave(varve_world_host(world));
    return VARVE_OK;
}
