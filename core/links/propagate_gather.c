/* Gathering a subtree, or the whole world, for propagation.
 *
 * Parents are mostly made before their children, so the whole world is taken in row order, which memory likes
 * best. A node that comes before its parent sends that parent's subtree through a depth-first walk, which
 * marks what it does. A search among ancestors goes only so far: past that, the whole tree is walked, which
 * happens to it once. So a call takes linear time, however many nodes lack the values. */
#include "core/links/propagate.h"
#include "storage/chunks.h"

#include <assert.h>
#include <string.h>

enum {
    LONGEST_SEARCH = 16 /* in ancestors */
};

/* ---- Batches ---- */

/* Stamps rows as single writes do, since a propagation with a root must not move varve_run_written_tick. One
 * write stands for its whole page, unless the column tracks rows. */
VARVE_ALWAYS_INLINE void *write_rows(varve_world_head *head, const varve_chunk *chunk,
                                     const varve_column_layout *column, uint32_t first, uint32_t end) {
    void *values = varve_detail_write_row(head, chunk, column, first);
    const uint32_t shared = column->tracks_rows ? 0 : (1U << chunk->page_shift) - 1;
    for (uint32_t row = (first | shared) + 1; row < end; row = (row | shared) + 1) {
        varve_detail_write_row(head, chunk, column, row);
    }
    return values;
}

/* A tag's address does not lead back to its row. */
static bool is_global_a_tag(const varve_propagator *work) {
    return varve_type_of(work->storage, work->desc.global)->desc.size == 0;
}

/* The callback has moved the tick, as a mark does, and rows are stamped before they are handed out. So this
 * stamps a batch again, which it may have gone on to write, and the chunk whose other rows are still to
 * come. */
static VARVE_COLD void stamp_again(const varve_propagator *work, const varve_propagation *runs,
                                   size_t count) {
    varve_world_head *head = &work->storage->head;
    const uint32_t id = work->desc.global.id;
    for (const varve_propagation *run = runs; !is_global_a_tag(work) && run < runs + count; run++) {
        const uint32_t location = varve_detail_locate(head, varve_chunks_owner(work->storage, run->globals));
        const varve_chunk *chunk = varve_chunk_at(work->storage, location);
        const uint32_t row = varve_row_at(location);
        assert(varve_is_live(location));
        write_rows(head, chunk, varve_detail_column(chunk, id), row, row + (uint32_t)run->count);
    }
    if (work->chunk) {
        varve_detail_write_run(head, work->chunk, varve_detail_column(work->chunk, id), 0,
                               varve_table_chunk_rows(work->table, work->chunk->ordinal));
    }
}

/* `stamped` is the tick at which the runs were stamped. */
static void hand_out(const varve_propagator *work, const varve_propagation *runs, size_t count,
                     varve_tick stamped) {
    work->desc.combine(runs, count, work->desc.user);
    if (work->storage->head.tick != stamped) {
        stamp_again(work, runs, count);
    }
}

VARVE_NEVER_INLINE void varve_gather_flush(varve_propagator *work) {
    const size_t count = (size_t)(work->end - work->runs);
    if (count == 0) {
        return;
    }
    if (work->kept) {
        varve_kept_runs_add(work->kept, work->runs, count);
    }
    hand_out(work, work->runs, count, work->storage->head.tick);
    work->end = work->runs;
}

VARVE_ALWAYS_INLINE void varve_gather(varve_propagator *work, varve_propagation run) {
    *work->end++ = run;
    if (VARVE_UNLIKELY(work->end == work->runs + VARVE_PROPAGATION_BATCH)) {
        varve_gather_flush(work);
    }
}

VARVE_ALWAYS_INLINE void gather_run(varve_propagator *work, uint32_t location, uint32_t count,
                                    const void *inherited) {
    const varve_chunk *chunk = varve_chunk_at(work->storage, location);
    const varve_column_layout *local = varve_detail_column(chunk, work->desc.local.id);
    const varve_column_layout *global = varve_detail_column(chunk, work->desc.global.id);
    const uint32_t row = varve_row_at(location);
    assert(global->id && count > 0);
    if (local->id) {
        const void *locals = varve_detail_cell(chunk, local, row);
        void *globals = write_rows(&work->storage->head, chunk, global, row, row + count);
        varve_gather(work, (varve_propagation){count, locals, globals, inherited});
    }
}

void varve_gather_run(varve_propagator *work, uint32_t location, uint32_t count, const void *inherited) {
    gather_run(work, location, count, inherited);
}

/* ---- Slots, and which are done ---- */

static uint32_t location_of(const varve_propagator *work, uint32_t slot) {
    return varve_index_record(&work->storage->head, slot)->location;
}

static bool has_column(const varve_propagator *work, uint32_t location, varve_component component) {
    return varve_detail_column(varve_chunk_at(work->storage, location), component.id)->id != 0;
}

static bool has_both(const varve_propagator *work, uint32_t slot) {
    const uint32_t location = location_of(work, slot);
    return has_column(work, location, work->desc.local) && has_column(work, location, work->desc.global);
}

const void *varve_nearest_global(const varve_propagator *work, uint32_t slot) {
    const void *global = NULL;
    for (; slot && !global; slot = varve_parent_slot(&work->storage->index, slot)) {
        global = varve_global_at(work, slot);
    }
    return global;
}

/* The slot has links. */
static uint8_t *mark_of(const varve_propagator *work, uint32_t slot) {
    return &varve_link_trailer_of(varve_index_page_of(&work->storage->index, slot)->links)
                ->marks[slot % VARVE_PAGE_SLOTS];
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
static span span_behind(const varve_propagator *work, uint32_t location, uint32_t position) {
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

static bool is_done(const varve_propagator *work, uint32_t slot) {
    const uint32_t location = location_of(work, slot);
    return work->table && ((work->has_marks && *mark_of(work, slot)) ||
                           varve_row_at(location) < span_behind(work, location, work->position).count);
}

static void clear_marks(varve_propagator *work) {
    const varve_storage *storage = work->storage;
    for (uint32_t page = 0; page < storage->head.page_count; page++) {
        if (storage->index.pages[page].links) {
            memset(varve_link_trailer_of(storage->index.pages[page].links)->marks, 0, VARVE_PAGE_SLOTS);
        }
    }
    work->has_marks = true;
}

/* ---- Walking down ---- */

/* Gathers a slot unless it is done or lacks a value. */
VARVE_ALWAYS_INLINE void gather_slot(varve_propagator *work, uint32_t slot, const void *inherited) {
    const uint32_t location = location_of(work, slot);
    if (has_column(work, location, work->desc.global) && !is_done(work, slot)) {
        gather_run(work, location, 1, inherited);
    }
    if (work->has_marks) {
        *mark_of(work, slot) = true;
    }
}

/* Gathers a slot that has a global value, and the siblings that follow it in the next rows. Returns the last
 * of them, and adds their first children to the bits of *children. */
VARVE_ALWAYS_INLINE uint32_t gather_siblings(varve_propagator *work, uint32_t slot, const void *inherited,
                                             uint32_t *children) {
    const varve_index_page *pages = work->storage->index.pages;
    const uint32_t first = location_of(work, slot);
    uint32_t end = first;
    for (;;) {
        const varve_links *links = &pages[slot >> VARVE_PAGE_SLOT_BITS].links[slot % VARVE_PAGE_SLOTS];
        *children |= links->first_child;
        if (links->first_child) { /* the walk comes to it once these siblings are done */
            varve_prefetch(varve_links_of(&work->storage->index, links->first_child));
            varve_prefetch(varve_index_record(&work->storage->head, links->first_child));
        }
        end++;
        if (!links->next || location_of(work, links->next) != end || varve_row_at(end) == 0) {
            break;
        }
        slot = links->next;
    }
    gather_run(work, first, end - first, inherited);
    return slot;
}

/* Gathers all that inherit one value: a slot's children, and those of any among them with no global one.
 * Returns whether more lies below them. */
VARVE_ALWAYS_INLINE bool gather_heirs(varve_propagator *work, uint32_t ancestor, const void *inherited) {
    const varve_index *index = &work->storage->index;
    uint32_t children = 0;
    for (uint32_t slot = varve_links_of(index, ancestor)->first_child; slot;) {
        const bool has_global = has_column(work, location_of(work, slot), work->desc.global);
        if (has_global && !work->table) {
            slot = gather_siblings(work, slot, inherited, &children);
        } else {
            gather_slot(work, slot, inherited);
            children |= has_global ? varve_links_of(index, slot)->first_child : 0;
        }
        slot = varve_next_heir(index, ancestor, slot, !has_global);
    }
    return children != 0;
}

void varve_gather_subtree(varve_propagator *work, uint32_t root, const void *inherited) {
    const varve_index *index = &work->storage->index;
    gather_slot(work, root, inherited);
    for (uint32_t slot = root; slot;) {
        const uint32_t child = varve_links_of(index, slot)->first_child;
        const void *global = child ? varve_global_at(work, slot) : NULL;
        const bool descends = global || (child && slot == root)
                                  ? gather_heirs(work, slot, global ? global : inherited)
                                  : child != 0;
        slot = descends ? child : varve_next_beside(index, root, slot);
    }
}

/* ---- The whole world, in row order ---- */

/* Where to walk down from for a child of this slot: the highest of it and its ancestors that has both values
 * and is not done, or 0. After too long a search, it is the root. */
static uint32_t highest_pending(const varve_propagator *work, uint32_t slot) {
    uint32_t pending = 0;
    for (uint32_t steps = 0; slot && (steps > LONGEST_SEARCH || !is_done(work, slot)); steps++) {
        pending = steps >= LONGEST_SEARCH || has_both(work, slot) ? slot : pending;
        slot = varve_parent_slot(&work->storage->index, slot);
    }
    return pending;
}

/* For a row whose parent is not behind it: walks down from what is pending above, if anything is. */
static VARVE_NEVER_INLINE bool gather_pending(varve_propagator *work, uint32_t parent, uint32_t position) {
    work->position = position;
    const uint32_t pending = highest_pending(work, parent);
    if (pending && !work->has_marks) {
        clear_marks(work);
    }
    if (pending) {
        varve_gather_subtree(work, pending,
                             varve_nearest_global(work, varve_parent_slot(&work->storage->index, pending)));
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

static VARVE_NEVER_INLINE void gather_chunk(varve_propagator *work, const varve_chunk *chunk,
                                            uint32_t count) {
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
        const uint8_t *marks = work->has_marks && links ? varve_link_trailer_of(links)->marks : NULL;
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
                inherited = varve_nearest_global(work, parent);
            }
        }
        end = end_of_run(entities, row, count, links, marks, parent);
        varve_gather(work, (varve_propagation){end - row, locals + (size_t)row * local.size,
                                               globals + (size_t)row * global.size, inherited});
    }
    work->chunk = NULL;
}

static void stamp_chunk(varve_propagator *work, const varve_chunk *chunk, uint32_t count) {
    varve_detail_write_run(&work->storage->head, chunk, varve_detail_column(chunk, work->desc.global.id), 0,
                           count);
}

/* Visits the chunks that have both components, in row order. */
static void each_chunk(varve_propagator *work,
                       void (*visit)(varve_propagator *work, const varve_chunk *chunk, uint32_t count)) {
    const varve_storage *storage = work->storage;
    const varve_table_list *list = &storage->registry.items[work->desc.global.id].tables;
    for (size_t i = 0; i < list->count; i++) {
        const varve_table *table = work->table = varve_table_list_read(list)[i];
        const uint32_t chunk_count =
            varve_table_has(table, work->desc.local.id) ? varve_table_filled_chunks(table) : 0;
        for (uint32_t ordinal = 0; ordinal < chunk_count; ordinal++) {
            visit(work, varve_table_chunk_at(storage, table, ordinal),
                  varve_table_chunk_rows(table, ordinal));
        }
    }
}

static void hand_out_kept(varve_propagator *work, const varve_kept_runs *kept) {
    const varve_tick stamped = work->storage->head.tick;
    each_chunk(work, stamp_chunk);
    for (size_t first = 0; first < kept->count; first += VARVE_PROPAGATION_BATCH) {
        hand_out(work, kept->items + first, VARVE_MIN(kept->count - first, VARVE_PROPAGATION_BATCH), stamped);
    }
}

static void gather_rows(varve_propagator *work, varve_world *world) {
    varve_kept_runs *kept =
        is_global_a_tag(work) ? NULL : varve_kept_runs_begin(world, work->desc.local, work->desc.global);
    if (kept && kept->state == VARVE_KEPT_READY) {
        hand_out_kept(work, kept);
        return;
    }
    work->kept = kept;
    each_chunk(work, gather_chunk);
    varve_gather_flush(work);
    if (kept) {
        varve_kept_runs_end(kept);
    }
    work->kept = NULL;
}

/* The marks serve one call at a time. Another, on a second thread, walks down from each root instead. */
void varve_gather_world(varve_propagator *work, varve_world *world) {
    if (!varve_atomic_exchange(&world->marks_in_use, 1)) {
        gather_rows(work, world);
        varve_atomic_store(&world->marks_in_use, 0);
        return;
    }
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        if (!varve_parent_slot(&work->storage->index, varve_slot(entity))) {
            varve_gather_subtree(work, varve_slot(entity), NULL);
        }
    }
}
