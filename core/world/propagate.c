/* Propagation from parents to children. Nodes are gathered as pointers, a batch at a time, so that the host's
 * arithmetic runs in a tight loop of its own.
 *
 * Parents are mostly made before their children, so the whole world is taken in row order, which memory likes
 * best, marking what is done. A node that comes before its parent sends that parent's subtree through a
 * depth-first walk. A search among ancestors goes only so far: past that, the whole tree is walked, which
 * happens to it once. So a call takes linear time, however many nodes lack the values. */
#include "core/world/hierarchy.h"
#include "storage/rows.h"

enum {
    BATCH = 128,
    LONGEST_SEARCH = 16 /* in ancestors */
};

typedef struct propagator {
    varve_storage *storage;
    const varve_propagate_desc *desc;
    bool marks; /* whether the index's marks are this call's to use */
    varve_propagation *end;
    varve_propagation nodes[BATCH];
} propagator;

/* A slot's two values. `local` is NULL unless it has both. */
typedef struct node {
    const void *local;
    void *global;
} node;

static VARVE_NEVER_INLINE varve_propagation *flush(propagator *work, const varve_propagation *end) {
    if (end > work->nodes) {
        work->desc->combine(work->nodes, (size_t)(end - work->nodes), work->desc->user);
    }
    return work->nodes;
}

VARVE_ALWAYS_INLINE varve_propagation *gather(propagator *work, varve_propagation *end,
                                              varve_propagation gathered) {
    *end++ = gathered;
    return VARVE_LIKELY(end < work->nodes + BATCH) ? end : flush(work, end);
}

static node node_at(const propagator *work, uint32_t slot) {
    const uint32_t location = varve_index_record(&work->storage->head, slot)->location;
    const varve_chunk *chunk = varve_chunk_at(work->storage, location);
    const varve_column_layout *local = varve_detail_column(chunk, work->desc->local.id);
    const varve_column_layout *global = varve_detail_column(chunk, work->desc->global.id);
    return (node){local->id && global->id ? varve_detail_cell(chunk, local, varve_row_at(location)) : NULL,
                  global->id ? varve_detail_cell(chunk, global, varve_row_at(location)) : NULL};
}

static uint32_t parent_of(const propagator *work, uint32_t slot) {
    return varve_links_of(&work->storage->index, slot)->parent;
}

/* The global value of this slot or of its nearest ancestor that has one. */
static const void *nearest_global(const propagator *work, uint32_t slot) {
    const void *global = NULL;
    for (; slot && !global; slot = parent_of(work, slot)) {
        global = node_at(work, slot).global;
    }
    return global;
}

/* The slot has links. */
static uint8_t *mark_of(const propagator *work, uint32_t slot) {
    return &varve_link_marks(
        varve_index_page_of(&work->storage->index, slot)->links)[slot % VARVE_PAGE_SLOTS];
}

/* Gathers a slot unless it is done or lacks a value, and returns its global one. */
VARVE_ALWAYS_INLINE const void *gather_slot(propagator *work, uint32_t slot, const void *parent_global) {
    varve_storage *storage = work->storage;
    const node found = node_at(work, slot);
    if (found.local && !(work->marks && *mark_of(work, slot))) {
        varve_get_mut((varve_world *)(void *)storage, varve_handle_at(&storage->index, slot),
                      work->desc->global);
        work->end = gather(work, work->end, (varve_propagation){found.local, found.global, parent_global});
    }
    if (work->marks) {
        *mark_of(work, slot) = true;
    }
    return found.global;
}

/* Gathers all that inherit one value: a slot's children, and those of any among them with no global one.
 * Returns whether more lies below them. */
VARVE_ALWAYS_INLINE bool gather_heirs(propagator *work, uint32_t ancestor, const void *global) {
    const varve_index *index = &work->storage->index;
    bool has_more = false;
    for (uint32_t slot = varve_links_of(index, ancestor)->first_child; slot;) {
        const uint32_t child = varve_links_of(index, slot)->first_child;
        const bool has_global = gather_slot(work, slot, global) != NULL;
        has_more |= has_global && child;
        slot = child && !has_global ? child : varve_next_beside(index, ancestor, slot);
    }
    return has_more;
}

static void gather_subtree(propagator *work, uint32_t root) {
    const varve_index *index = &work->storage->index;
    const void *inherited = nearest_global(work, parent_of(work, root));
    gather_slot(work, root, inherited);
    for (uint32_t slot = root; slot;) {
        const uint32_t child = varve_links_of(index, slot)->first_child;
        const void *global = child ? node_at(work, slot).global : NULL;
        const bool descends =
            global || slot == root ? gather_heirs(work, slot, global ? global : inherited) : child != 0;
        slot = descends ? child : varve_next_beside(index, root, slot);
    }
}

/* Where to walk down from for a child of this slot: the highest of it and its ancestors that has both values
 * and is not done, or 0. After too long a search, it is the root. */
static uint32_t highest_pending(const propagator *work, uint32_t slot) {
    uint32_t pending = 0;
    for (uint32_t steps = 0; slot && (steps > LONGEST_SEARCH || !*mark_of(work, slot)); steps++) {
        pending = steps >= LONGEST_SEARCH || node_at(work, slot).local ? slot : pending;
        slot = parent_of(work, slot);
    }
    return pending;
}

static VARVE_NEVER_INLINE void gather_chunk(propagator *work, const varve_chunk *chunk, uint32_t count) {
    const varve_storage *storage = work->storage;
    const varve_column_layout global = *varve_detail_column(chunk, work->desc->global.id);
    const varve_column_layout local = *varve_detail_column(chunk, work->desc->local.id);
    char *const globals = varve_detail_write_run(&work->storage->head, chunk, &global, 0, count);
    varve_propagation next = {chunk->data + local.offset, globals, NULL};
    varve_propagation *end = work->end;
    uint32_t known_parent = 0, known_page = UINT32_MAX;
    varve_links *links = NULL;
    for (const varve_entity *entity = varve_chunk_entities(chunk), *last = entity + count; entity < last;
         entity++, next.local = (const char *)next.local + local.size,
                            next.global = (char *)next.global + global.size) {
        const uint32_t slot = varve_slot(*entity);
        if (VARVE_UNLIKELY(slot >> VARVE_PAGE_SLOT_BITS != known_page)) {
            known_page = slot >> VARVE_PAGE_SLOT_BITS;
            links = storage->index.pages[known_page].links;
        }
        uint32_t parent = 0;
        if (links) {
            uint8_t *mark = &varve_link_marks(links)[slot % VARVE_PAGE_SLOTS];
            if (VARVE_UNLIKELY(*mark)) {
                continue;
            }
            *mark = true;
            parent = links[slot % VARVE_PAGE_SLOTS].parent;
        }
        if (parent != known_parent) {
            const uint32_t pending = parent && !*mark_of(work, parent) ? highest_pending(work, parent) : 0;
            if (VARVE_UNLIKELY(pending)) {
                *mark_of(work, slot) = false;
                work->end = end;
                gather_subtree(work, pending);
                end = work->end;
                continue;
            }
            const uint32_t location = parent ? varve_index_record(&storage->head, parent)->location : 0;
            const varve_chunk *above = varve_chunk_at(storage, location);
            const varve_column_layout *column = varve_detail_column(above, global.id);
            next.parent_global = VARVE_LIKELY(column->id)
                                     ? varve_detail_cell(above, column, varve_row_at(location))
                                     : nearest_global(work, parent);
            known_parent = parent;
        }
        end = gather(work, end, next);
    }
    work->end = end;
}

static void gather_rows(propagator *work) {
    const varve_storage *storage = work->storage;
    for (uint32_t page = 0; page < storage->head.page_count; page++) {
        if (storage->index.pages[page].links) {
            memset(varve_link_marks(storage->index.pages[page].links), 0, VARVE_PAGE_SLOTS);
        }
    }
    const varve_table_list *list = &storage->registry.items[work->desc->global.id].tables;
    for (size_t i = 0; i < list->count; i++) {
        const varve_table *table = varve_table_list_read(list)[i];
        const uint32_t chunk_count =
            varve_table_has(table, work->desc->local.id) ? varve_table_filled_chunks(table) : 0;
        for (uint32_t ordinal = 0; ordinal < chunk_count; ordinal++) {
            gather_chunk(work, varve_table_chunk_at(storage, table, ordinal),
                         varve_table_chunk_rows(table, ordinal));
        }
    }
}

/* The marks serve one call at a time. Another, on a second thread, walks down from each root instead. */
static void gather_world(propagator *work, varve_world *world) {
    work->marks = !varve_atomic_exchange(&world->marks_in_use, 1);
    if (work->marks) {
        gather_rows(work);
        varve_atomic_store(&world->marks_in_use, 0);
    }
    for (varve_entity entity = 0; !work->marks && (entity = varve_next_entity(world, entity));) {
        if (!parent_of(work, varve_slot(entity))) {
            gather_subtree(work, varve_slot(entity));
        }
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
    work.marks = false;
    work.end = work.nodes;
    varve_host_enter(varve_world_host(world));
    if (desc->root) {
        gather_subtree(&work, varve_slot(desc->root));
    } else {
        gather_world(&work, world);
    }
    flush(&work, work.end);
    varve_host_leave(varve_world_host(world));
    return VARVE_OK;
}
