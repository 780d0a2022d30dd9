/* Propagation from parents to children. A depth-first walk gathers nodes as pointers, a batch at a time, so
 * that the host's arithmetic runs in a tight loop of its own. */
#include "core/world/hierarchy.h"
#include "storage/rows.h"

enum {
    BATCH = 128,
    LEVELS = 64
};

/* The two columns in one chunk. Neighbours in a tree are mostly neighbours in a table, so this is reused. */
typedef struct columns {
    uint32_t number;
    const char *locals; /* NULL unless the chunk has both */
    char *globals;      /* NULL if it has none */
} columns;

/* Where the walk goes on after a subtree. The deepest levels are kept, and the rest found again from links.
 */
typedef struct level {
    uint32_t depth;
    uint32_t next;
    uint32_t parent;
    const void *parent_global;
} level;

typedef struct propagator {
    varve_storage *storage;
    const varve_propagate_desc *desc;
    size_t local_size;
    size_t global_size;
    size_t combined;
    varve_propagation *end; /* of the nodes gathered */
    varve_propagation nodes[BATCH];
    level levels[LEVELS];
} propagator;

static VARVE_NEVER_INLINE varve_propagation *flush(propagator *work, const varve_propagation *end) {
    const size_t count = (size_t)(end - work->nodes);
    if (count > 0) {
        work->desc->combine(work->nodes, count, work->desc->user);
        work->combined += count;
    }
    return work->nodes;
}

static size_t gathered(const propagator *work) {
    return work->combined + (size_t)(work->end - work->nodes);
}

static columns columns_at(const propagator *work, uint32_t location) {
    const varve_chunk *chunk = varve_chunk_at(work->storage, location);
    const varve_column_layout *local = varve_detail_column(chunk, work->desc->local.id);
    const varve_column_layout *global = varve_detail_column(chunk, work->desc->global.id);
    return (columns){location >> VARVE_ROW_BITS, local->id && global->id ? chunk->data + local->offset : NULL,
                     global->id ? chunk->data + global->offset : NULL};
}

/* The global value of this slot or of its nearest ancestor that has one. */
static const void *nearest_global(const propagator *work, uint32_t slot) {
    for (; slot; slot = varve_links_of(&work->storage->index, slot)->parent) {
        const uint32_t location = varve_index_record(&work->storage->head, slot)->location;
        const columns found = columns_at(work, location);
        if (found.globals) {
            return found.globals + varve_row_at(location) * work->global_size;
        }
    }
    return NULL;
}

/* The level of `slot`, given what its children had for a parent's value. */
static VARVE_NEVER_INLINE level find_level(const propagator *work, uint32_t slot, uint32_t depth,
                                           const void *passed_down) {
    const varve_links *links = varve_links_of(&work->storage->index, slot);
    const bool has_own = columns_at(work, varve_index_record(&work->storage->head, slot)->location).globals;
    return (level){depth, links->next, links->parent,
                   has_own ? nearest_global(work, links->parent) : passed_down};
}

/* A subtree's rows are stamped as they are met. The whole world's chunks have been stamped at once. */
VARVE_ALWAYS_INLINE void gather_subtree(propagator *work, uint32_t root, bool stamps) {
    varve_storage *storage = work->storage;
    varve_propagation *end = work->end;
    columns found = {0};
    const void *parent_global = nearest_global(work, varve_links_of(&storage->index, root)->parent);
    uint32_t depth = 0;
    for (uint32_t slot = root;;) {
        const uint32_t location = varve_index_record(&storage->head, slot)->location;
        const uint32_t row = varve_row_at(location);
        if (VARVE_UNLIKELY(location >> VARVE_ROW_BITS != found.number)) {
            found = columns_at(work, location);
        }
        if (VARVE_LIKELY(found.locals)) {
            if (stamps) {
                const varve_chunk *chunk = varve_chunk_at(storage, location);
                varve_detail_write_row(&storage->head, chunk,
                                       varve_detail_column(chunk, work->desc->global.id), row);
            }
            *end++ = (varve_propagation){found.locals + row * work->local_size,
                                         found.globals + row * work->global_size, parent_global};
            end = VARVE_LIKELY(end < work->nodes + BATCH) ? end : flush(work, end);
        }
        const varve_links *links = varve_links_of(&storage->index, slot);
        if (links->first_child) {
            work->levels[depth % LEVELS] = (level){depth, links->next, links->parent, parent_global};
            parent_global = found.globals ? found.globals + row * work->global_size : parent_global;
            slot = links->first_child;
            depth++;
            continue;
        }
        slot = links->next;
        for (uint32_t parent = links->parent; !slot && depth > 0;) {
            level above = work->levels[--depth % LEVELS];
            above =
                VARVE_LIKELY(above.depth == depth) ? above : find_level(work, parent, depth, parent_global);
            slot = above.next;
            parent = above.parent;
            parent_global = above.parent_global;
        }
        if (depth == 0) {
            work->end = end;
            return;
        }
    }
}

static VARVE_NEVER_INLINE void gather_tree(propagator *work, uint32_t root) {
    gather_subtree(work, root, false);
}

/* Stamps every chunk that has both components, and returns their rows. With `singles`, it gathers instead
 * those that are in no tree. */
static size_t visit_chunks(propagator *work, bool singles) {
    varve_storage *storage = work->storage;
    const varve_table_list *list = &storage->registry.items[work->desc->global.id].tables;
    size_t rows = 0;
    for (size_t i = 0; i < list->count; i++) {
        const varve_table *table = varve_table_list_read(list)[i];
        const uint32_t chunk_count =
            varve_table_has(table, work->desc->local.id) ? varve_table_filled_chunks(table) : 0;
        for (uint32_t ordinal = 0; ordinal < chunk_count; ordinal++) {
            const varve_chunk *chunk = varve_table_chunk_at(storage, table, ordinal);
            const uint32_t count = varve_table_chunk_rows(table, ordinal);
            const char *locals = chunk->data + varve_detail_column(chunk, work->desc->local.id)->offset;
            char *globals = varve_detail_write_run(
                &storage->head, chunk, varve_detail_column(chunk, work->desc->global.id), 0, count);
            for (uint32_t row = 0; singles && row < count; row++) {
                if (!varve_is_linked(&storage->index, varve_slot(varve_chunk_entities(chunk)[row]))) {
                    *work->end++ = (varve_propagation){locals + row * work->local_size,
                                                       globals + row * work->global_size, NULL};
                    work->end = work->end < work->nodes + BATCH ? work->end : flush(work, work->end);
                }
            }
            rows += count;
        }
    }
    return rows;
}

static void gather_world(propagator *work) {
    const varve_storage *storage = work->storage;
    const size_t rows = visit_chunks(work, false);
    for (uint32_t page = 0; page < storage->head.page_count; page++) {
        const varve_links *links = storage->index.pages[page].links;
        for (uint32_t i = 0; links && i < VARVE_PAGE_SLOTS && gathered(work) < rows; i++) {
            if (!links[i].parent && links[i].first_child) {
                gather_tree(work, page << VARVE_PAGE_SLOT_BITS | i);
            }
        }
    }
    if (gathered(work) < rows) {
        visit_chunks(work, true);
    }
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
    work.local_size = varve_describe(world, desc->local)->size;
    work.global_size = varve_describe(world, desc->global)->size;
    work.combined = 0;
    work.end = work.nodes;
    varve_host_enter(varve_world_host(world));
    if (desc->root) {
        gather_subtree(&work, varve_slot(desc->root), true);
    } else {
        gather_world(&work);
    }
    flush(&work, work.end);
    varve_host_leave(varve_world_host(world));
    return VARVE_OK;
}
