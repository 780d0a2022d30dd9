/* Propagation from parents to children. Nodes are gathered as runs of neighbouring rows with one parent, a
 * batch at a time, so that the host's arithmetic runs in a tight loop of its own.
 *
 * Parents are mostly made before their children, so the whole world is taken in row order, which memory likes
 * best. A node that comes before its parent sends that parent's subtree through a depth-first walk, which
 * marks what it does. A search among ancestors goes only so far: past that, the whole tree is walked, which
 * happens to it once. So a call takes linear time, however many nodes lack the values. */
#include "core/world/hierarchy.h"
#include "storage/rows.h"

enum {
    BATCH = 128,
    LONGEST_SEARCH = 16 /* in ancestors */
};

typedef struct propagator {
    varve_storage *storage;
    varve_propagate_desc desc; /* a copy, which `combine` cannot change */
    const varve_table *table;  /* whose rows are being taken; NULL in a call that only walks, with no marks */
    uint32_t position;         /* in it, of the row that a walk was begun for */
    bool has_marks;            /* they have been cleared, and some may be set */
    const varve_chunk *chunk;  /* whose rows have been stamped ahead of being gathered, or NULL */
    varve_propagation *end;
    varve_propagation runs[BATCH];
} propagator;

/* A slot's two values. `local` is NULL unless it has both. */
typedef struct node {
    const void *local;
    void *global;
} node;

static VARVE_NEVER_INLINE void flush(propagator *work) {
    varve_world_head *head = &work->storage->head;
    const varve_tick before = head->tick;
    if (work->end > work->runs) {
        work->desc.combine(work->runs, (size_t)(work->end - work->runs), work->desc.user);
    }
    work->end = work->runs;
    /* The callback took a mark, which the writes that are still to come in this chunk must exceed. */
    if (head->tick != before && work->chunk) {
        varve_detail_write_run(head, work->chunk, varve_detail_column(work->chunk, work->desc.global.id), 0,
                               varve_table_chunk_rows(work->table, work->chunk->ordinal));
    }
}

VARVE_ALWAYS_INLINE void gather(propagator *work, varve_propagation run) {
    *work->end++ = run;
    if (VARVE_UNLIKELY(work->end == work->runs + BATCH)) {
        flush(work);
    }
}

static node node_at(const propagator *work, uint32_t slot) {
    const uint32_t location = varve_index_record(&work->storage->head, slot)->location;
    const varve_chunk *chunk = varve_chunk_at(work->storage, location);
    const varve_column_layout *local = varve_detail_column(chunk, work->desc.local.id);
    const varve_column_layout *global = varve_detail_column(chunk, work->desc.global.id);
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

/* Rises with the row of a table. */
static uint32_t position_of(const varve_chunk *chunk, uint32_t row) {
    return (uint32_t)chunk->ordinal << VARVE_ROW_BITS | row;
}

/* Locations from the start of a chunk. */
typedef struct span {
    uint32_t first, count;
    const char *globals;
} span;

/* The rows of a location's chunk that have been taken, if the table at hand has been up to this position. */
static span span_behind(const propagator *work, uint32_t location, uint32_t position) {
    const varve_chunk *chunk = varve_chunk_at(work->storage, location);
    const varve_table *table = varve_table_of(chunk);
    const varve_column_layout *global = varve_table_column(table, work->desc.global.id);
    span taken = {location - varve_row_at(location), 0, varve_detail_cell(chunk, global, 0)};
    if (table == work->table && position_of(chunk, 0) < position) {
        taken.count = VARVE_MIN(position - position_of(chunk, 0), VARVE_CHUNK_ROWS);
    } else if (table != work->table && global->id && varve_table_has(table, work->desc.local.id) &&
               varve_table_comes_before(table, work->table)) {
        taken.count = VARVE_CHUNK_ROWS;
    }
    return taken;
}

static bool is_done(const propagator *work, uint32_t slot) {
    const uint32_t location = varve_index_record(&work->storage->head, slot)->location;
    return work->table && ((work->has_marks && *mark_of(work, slot)) ||
                           varve_row_at(location) < span_behind(work, location, work->position).count);
}

static void clear_marks(propagator *work) {
    const varve_storage *storage = work->storage;
    for (uint32_t page = 0; page < storage->head.page_count; page++) {
        if (storage->index.pages[page].links) {
            memset(varve_link_marks(storage->index.pages[page].links), 0, VARVE_PAGE_SLOTS);
        }
    }
    work->has_marks = true;
}

/* Gathers a slot unless it is done or lacks a value, and returns its global one. */
VARVE_ALWAYS_INLINE const void *gather_slot(propagator *work, uint32_t slot, const void *parent_global) {
    varve_storage *storage = work->storage;
    const node found = node_at(work, slot);
    if (found.local && !is_done(work, slot)) {
        varve_get_mut((varve_world *)(void *)storage, varve_handle_at(&storage->index, slot),
                      work->desc.global);
        gather(work, (varve_propagation){1, found.local, found.global, parent_global});
    }
    if (work->has_marks) {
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
    for (uint32_t steps = 0; slot && (steps > LONGEST_SEARCH || !is_done(work, slot)); steps++) {
        pending = steps >= LONGEST_SEARCH || node_at(work, slot).local ? slot : pending;
        slot = parent_of(work, slot);
    }
    return pending;
}

/* For a row whose parent is not behind it: walks down from what is pending above, if anything is. */
static VARVE_NEVER_INLINE bool gather_pending(propagator *work, uint32_t parent, uint32_t position) {
    work->position = position;
    const uint32_t pending = highest_pending(work, parent);
    if (pending && !work->has_marks) {
        clear_marks(work);
    }
    if (pending) {
        gather_subtree(work, pending);
    }
    return pending != 0;
}

/* The end of the rows from this one on that share its parent and its page of the index, and are not marked.
 * That page's links and marks may be NULL. */
VARVE_ALWAYS_INLINE uint32_t end_of_run(const varve_entity *entities, uint32_t row, uint32_t count,
                                        const varve_links *links, const uint8_t *marks, uint32_t parent) {
    const uint32_t first_slot = varve_slot(entities[row]) / VARVE_PAGE_SLOTS * VARVE_PAGE_SLOTS;
    while (++row < count) {
        const uint32_t at = varve_slot(entities[row]) - first_slot;
        if (at >= VARVE_PAGE_SLOTS || (links && links[at].parent != parent) || (marks && marks[at])) {
            break;
        }
    }
    return row;
}

static VARVE_NEVER_INLINE void gather_chunk(propagator *work, const varve_chunk *chunk, uint32_t count) {
    varve_world_head *head = &work->storage->head;
    const varve_index_page *pages = work->storage->index.pages;
    const varve_column_layout global = *varve_detail_column(chunk, work->desc.global.id);
    const varve_column_layout local = *varve_detail_column(chunk, work->desc.local.id);
    const char *const locals = varve_detail_cell(chunk, &local, 0);
    char *const globals = varve_detail_write_run(head, chunk, &global, 0, count);
    const varve_entity *const entities = varve_chunk_entities(chunk);
    span known = {0}; /* around the latest parent */
    work->chunk = chunk;
    for (uint32_t row = 0, end; row < count; row = end) {
        const uint32_t slot = varve_slot(entities[row]);
        varve_links *links = pages[slot >> VARVE_PAGE_SLOT_BITS].links;
        const uint8_t *marks = work->has_marks && links ? varve_link_marks(links) : NULL;
        end = row + 1;
        if (marks && marks[slot % VARVE_PAGE_SLOTS]) {
            continue;
        }
        const uint32_t parent = links ? links[slot % VARVE_PAGE_SLOTS].parent : 0;
        const void *inherited = NULL;
        if (parent) {
            const uint32_t location = varve_index_record(head, parent)->location;
            if (VARVE_UNLIKELY(location - known.first >= known.count)) {
                known = span_behind(work, location, position_of(chunk, row));
            }
            if (VARVE_LIKELY(location - known.first < known.count)) {
                inherited = known.globals + (size_t)(location - known.first) * global.size;
            } else if (gather_pending(work, parent, position_of(chunk, row))) {
                continue;
            } else {
                inherited = nearest_global(work, parent);
            }
        }
        end = end_of_run(entities, row, count, links, marks, parent);
        gather(work, (varve_propagation){end - row, locals + (size_t)row * local.size,
                                         globals + (size_t)row * global.size, inherited});
    }
    work->chunk = NULL;
}

static void gather_rows(propagator *work) {
    const varve_storage *storage = work->storage;
    const varve_table_list *list = &storage->registry.items[work->desc.global.id].tables;
    for (size_t i = 0; i < list->count; i++) {
        const varve_table *table = work->table = varve_table_list_read(list)[i];
        const uint32_t chunk_count =
            varve_table_has(table, work->desc.local.id) ? varve_table_filled_chunks(table) : 0;
        for (uint32_t ordinal = 0; ordinal < chunk_count; ordinal++) {
            gather_chunk(work, varve_table_chunk_at(storage, table, ordinal),
                         varve_table_chunk_rows(table, ordinal));
        }
    }
}

/* The marks serve one call at a time. Another, on a second thread, walks down from each root instead. */
static void gather_world(propagator *work, varve_world *world) {
    if (!varve_atomic_exchange(&world->marks_in_use, 1)) {
        gather_rows(work);
        varve_atomic_store(&world->marks_in_use, 0);
        return;
    }
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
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
    VARVE_AUDIT(&world->storage.head, NULL, desc->local.id, false);
    VARVE_AUDIT(&world->storage.head, NULL, desc->global.id, true);
    propagator work;
    work.storage = &world->storage;
    work.desc = *desc;
    work.table = NULL;
    work.chunk = NULL;
    work.has_marks = false;
    work.end = work.runs;
    varve_host_enter(varve_world_host(world));
    if (desc->root) {
        gather_subtree(&work, varve_slot(desc->root));
    } else {
        gather_world(&work, world);
    }
    flush(&work);
    varve_host_leave(varve_world_host(world));
    return VARVE_OK;
}
