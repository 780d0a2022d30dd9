/* Finding the subtrees that a propagation must visit, from change ticks.
 *
 * Visiting stamps global values, which would then look changed. So the changed slots are first collected in
 * a set. Then, in slot order, each that has no changed ancestor is gathered with its subtree. Those subtrees
 * are disjoint, so an entity is visited once.
 *
 * Looking for a changed ancestor takes a step per level. Once those steps outnumber the entities, one sweep
 * down every tree finds the rest, so a call takes linear time at worst. */
#include "core/links/propagate.h"

#include <assert.h>

enum {
    QUEUE_LENGTH = 32
};

/* Rows [first, end) of a chunk, which share a band tick. Either column may have been written in them. */
typedef struct band {
    const varve_chunk *chunk;
    const varve_row_ticks *ticks[2]; /* of the first row; the same twice if only one column was written */
    uint32_t first, end;
    uint64_t written; /* a bit per row */
} band;

typedef struct search {
    varve_propagator *work;
    const varve_index *index;
    varve_tick since;
    uint32_t root; /* a slot, or 0 */
    uint32_t set;  /* which of each page's sets holds the changed slots */
    size_t steps;  /* taken among ancestors */
    size_t queued;
    band queue[QUEUE_LENGTH];
} search;

/* ---- The set of changed slots ---- */

/* NULL if the page has no links. */
static varve_slot_set *set_of(const search *find, uint32_t page_number) {
    varve_links *links = find->index->pages[page_number].links;
    return links ? &varve_link_trailer_of(links)->sets[find->set] : NULL;
}

static bool set_has(const varve_slot_set *set, uint32_t slot) {
    return set->slots[varve_slot_group_of(slot)] >> slot % VARVE_SLOT_GROUP_SIZE & 1;
}

static void set_add(varve_slot_set *set, uint32_t slot) {
    set->groups |= (uint64_t)1 << varve_slot_group_of(slot);
    set->slots[varve_slot_group_of(slot)] |= (uint64_t)1 << slot % VARVE_SLOT_GROUP_SIZE;
}

static bool is_changed(const search *find, uint32_t slot) {
    const varve_slot_set *set = set_of(find, slot >> VARVE_PAGE_SLOT_BITS);
    return set && set_has(set, slot);
}

static void empty_set(const search *find) {
    for (uint32_t page = 0; page < find->index->head->page_count; page++) {
        for (varve_slot_set *set = set_of(find, page); set && set->groups; set->groups &= set->groups - 1) {
            set->slots[varve_lowest_bit(set->groups)] = 0;
        }
    }
}

/* ---- Changed links ---- */

/* Whether a slot has a new parent, or has lost its global value. It may say so of one that lost another. */
static bool is_relinked(const search *find, uint32_t slot) {
    varve_links *links = varve_index_page_of(find->index, slot)->links;
    const varve_link_trailer *trailer = links ? varve_link_trailer_of(links) : NULL;
    return trailer && trailer->slot_ticks[slot % VARVE_PAGE_SLOTS] > find->since &&
           (trailer->reparent_ticks[varve_slot_group_of(slot)] > find->since ||
            !varve_global_at(find->work, slot));
}

static void collect_link_page(const search *find, uint32_t page, const varve_link_trailer *trailer) {
    for (uint32_t group = 0; group < VARVE_PAGE_SLOT_GROUPS; group++) {
        const uint32_t first = page << VARVE_PAGE_SLOT_BITS | group << VARVE_SLOT_GROUP_BITS;
        for (uint32_t i = 0; trailer->group_ticks[group] > find->since && i < VARVE_SLOT_GROUP_SIZE; i++) {
            if (is_relinked(find, first + i) &&
                varve_is_live(varve_index_record(find->index->head, first + i)->location)) {
                set_add(set_of(find, page), first + i);
            }
        }
    }
}

static void collect_links(const search *find) {
    for (uint32_t page = 0; page < find->index->head->page_count; page++) {
        varve_links *links = find->index->pages[page].links;
        if (links && varve_link_trailer_of(links)->page_tick > find->since) {
            collect_link_page(find, page, varve_link_trailer_of(links));
        }
    }
}

/* ---- Changed values ---- */

VARVE_ALWAYS_INLINE void prefetch_slot(const search *find, uint32_t slot) {
    varve_prefetch(varve_links_of(find->index, slot));
    varve_prefetch(varve_index_record(find->index->head, slot));
}

/* Adds a slot to the set and returns true, unless it has no links and is not there already. */
static bool collect_slot(const search *find, uint32_t slot) {
    varve_slot_set *set = set_of(find, slot >> VARVE_PAGE_SLOT_BITS);
    const varve_links *links = varve_links_of(find->index, slot);
    if (!set || !(links->parent || links->first_child || set_has(set, slot))) {
        return false;
    }
    set_add(set, slot);
    prefetch_slot(find, links->parent);
    prefetch_slot(find, links->first_child);
    return true;
}

/* Collects changed rows [first, end) of a chunk. An entity with no links is gathered at once: its page may
 * have no set, and no other row depends on it. With a root, such an entity lies outside. */
static void collect_rows(const search *find, const varve_chunk *chunk, uint32_t first, uint32_t end) {
    const varve_entity *entities = varve_chunk_entities(chunk);
    const uint32_t location = (uint32_t)(chunk - find->index->head->chunks) << VARVE_ROW_BITS;
    for (uint32_t row = first; row < end; row++) {
        const uint32_t start = row;
        while (row < end && !collect_slot(find, varve_slot(entities[row]))) {
            row++;
        }
        if (row > start && !find->root) {
            varve_gather_run(find->work, location + start, row - start, NULL);
        }
    }
}

/* The column of a component, if the chunk has one that has been written since; otherwise NULL. */
static const varve_column_layout *written_column(const search *find, const varve_chunk *chunk,
                                                 varve_component component) {
    const varve_column_layout *column = varve_detail_column(chunk, component.id);
    return column->id && chunk->stamps[column->index].written > find->since ? column : NULL;
}

/* A bit for each of `count` rows that has been written since, from the row whose ticks these are. */
static uint64_t written_rows(const varve_row_ticks *ticks, uint32_t count, varve_tick since) {
    uint64_t rows = 0;
    for (const varve_row_ticks *row = ticks + 1 - count; row <= ticks; row++) {
        rows = rows * 2 + (row->written > since);
    }
    return rows;
}

static const varve_entity *first_written(const band *rows) {
    return varve_chunk_entities(rows->chunk) + rows->first +
           (rows->written ? varve_lowest_bit(rows->written) : 0);
}

/* Changed rows are scattered, and each takes three cache misses in a row: ticks, handle, links. So the queued
 * bands take each step together, and prefetch for the next. */
static void collect_queue(search *find) {
    band *const end = find->queue + find->queued;
    for (band *at = find->queue; at < end; at++) {
        at->written = written_rows(at->ticks[0], at->end - at->first, find->since);
        if (at->ticks[1] != at->ticks[0]) {
            at->written |= written_rows(at->ticks[1], at->end - at->first, find->since);
        }
        varve_prefetch(first_written(at));
    }
    for (const band *at = find->queue; at < end; at++) {
        prefetch_slot(find, varve_slot(*first_written(at)));
    }
    for (band *at = find->queue; at < end; at++) {
        for (uint32_t from, to; varve_take_bit_run(&at->written, &from, &to);) {
            collect_rows(find, at->chunk, at->first + from, at->first + to);
        }
    }
    find->queued = 0;
}

static void queue_band(search *find, band rows) {
    varve_prefetch_bytes(rows.ticks[0] + 1 - (rows.end - rows.first),
                         (rows.end - rows.first) * sizeof(varve_row_ticks));
    find->queue[find->queued++] = rows;
    if (find->queued == QUEUE_LENGTH) {
        collect_queue(find);
    }
}

/* Queues the bands of a chunk in which either column has been written. The two may be the same. */
static void collect_bands(search *find, const varve_chunk *chunk, const varve_column_layout *one,
                          const varve_column_layout *other, uint32_t count) {
    assert(one->tracks_rows && other->tracks_rows && count > 0);
    const varve_tick since = find->since;
    const varve_tick *ones = varve_detail_band_tick(chunk, one, 0),
                     *others = varve_detail_band_tick(chunk, other, 0);
    const uint32_t before = chunk->first_row % VARVE_BAND_ROWS; /* rows of the first band in earlier chunks */
    const ptrdiff_t band_count = (before + count + VARVE_BAND_ROWS - 1) / VARVE_BAND_ROWS;
    for (ptrdiff_t i = 0; i < band_count; i++) {
        if (VARVE_UNLIKELY(ones[-i] > since || others[-i] > since)) {
            const uint32_t start = (uint32_t)i * VARVE_BAND_ROWS, first = VARVE_MAX(start, before) - before;
            queue_band(find, (band){.chunk = chunk,
                                    .ticks = {varve_detail_row_ticks(chunk, one, first),
                                              varve_detail_row_ticks(chunk, other, first)},
                                    .first = first,
                                    .end = VARVE_MIN(start + VARVE_BAND_ROWS - before, count)});
        }
    }
}

static bool is_changed_whole(const varve_column_layout *local, const varve_column_layout *global) {
    return (local && !local->tracks_rows) || (global && !global->tracks_rows);
}

static void collect_chunk(search *find, const varve_chunk *chunk, uint32_t count) {
    const varve_column_layout *local = written_column(find, chunk, find->work->desc.local);
    const varve_column_layout *global = written_column(find, chunk, find->work->desc.global);
    if (is_changed_whole(local, global)) {
        collect_rows(find, chunk, 0, count);
    } else if (local || global) {
        collect_bands(find, chunk, local ? local : global, global ? global : local, count);
    }
}

/* Only tables with global values matter: a local value alone has no effect, and nor has losing one. */
static void collect_values(search *find) {
    const varve_storage *storage = find->work->storage;
    const varve_table_list *list = &storage->registry.items[find->work->desc.global.id].tables;
    for (size_t i = 0; i < list->count; i++) {
        const varve_table *table = varve_table_list_read(list)[i];
        for (uint32_t ordinal = 0, count = varve_table_filled_chunks(table); ordinal < count; ordinal++) {
            collect_chunk(find, varve_table_chunk_at(storage, table, ordinal),
                          varve_table_chunk_rows(table, ordinal));
        }
    }
    collect_queue(find);
}

/* Whether most rows lie in chunks that count as changed whole. Row order is then several times as fast. */
static bool is_mostly_changed(const search *find) {
    const varve_storage *storage = find->work->storage;
    const varve_propagate_desc *desc = &find->work->desc;
    const varve_table_list *list = &storage->registry.items[desc->global.id].tables;
    size_t changed = 0;
    for (size_t i = 0; i < list->count; i++) {
        const varve_table *table = varve_table_list_read(list)[i];
        const uint32_t count = varve_table_has(table, desc->local.id) ? varve_table_filled_chunks(table) : 0;
        for (uint32_t ordinal = 0; ordinal < count; ordinal++) {
            const varve_chunk *chunk = varve_table_chunk_at(storage, table, ordinal);
            if (is_changed_whole(written_column(find, chunk, desc->local),
                                 written_column(find, chunk, desc->global))) {
                changed += varve_table_chunk_rows(table, ordinal);
            }
        }
    }
    return changed > VARVE_MAX(varve_table_list_rows(list) / 2, VARVE_CHUNK_ROWS);
}

/* ---- Changes at and above the root ---- */

static bool is_written(const search *find, uint32_t slot, varve_component component) {
    const uint32_t location = varve_index_record(find->index->head, slot)->location;
    const varve_chunk *chunk = varve_chunk_at(find->work->storage, location);
    const varve_column_layout *column = written_column(find, chunk, component);
    return column && (!column->tracks_rows ||
                      varve_detail_row_ticks(chunk, column, varve_row_at(location))->written > find->since);
}

/* Whether the root has changed, or the value that it inherits. */
static bool is_root_changed(const search *find) {
    const varve_propagator *work = find->work;
    if (is_relinked(find, find->root) ||
        (varve_global_at(work, find->root) && (is_written(find, find->root, work->desc.local) ||
                                               is_written(find, find->root, work->desc.global)))) {
        return true;
    }
    uint32_t slot = varve_parent_slot(find->index, find->root);
    for (; slot && !varve_global_at(work, slot); slot = varve_parent_slot(find->index, slot)) {
        if (is_relinked(find, slot)) {
            return true;
        }
    }
    return slot && is_written(find, slot, work->desc.global);
}

/* ---- Sweeping down ---- */

/* Gathers the highest changed slots that inherit from this one, but not those in slots before `first`. */
static void sweep_heirs(const search *find, uint32_t ancestor, uint32_t first) {
    const void *inherited = varve_nearest_global(find->work, ancestor);
    for (uint32_t slot = varve_links_of(find->index, ancestor)->first_child; slot;) {
        const bool changed = is_changed(find, slot);
        if (changed && slot >= first) {
            varve_gather_subtree(find->work, slot, inherited);
        }
        slot = varve_next_heir(find->index, ancestor, slot, !changed && !varve_global_at(find->work, slot));
    }
}

static void sweep_tree(const search *find, uint32_t top, uint32_t first) {
    if (is_changed(find, top) && top >= first) {
        assert(!varve_parent_slot(find->index, top));
        varve_gather_subtree(find->work, top, NULL);
    }
    for (uint32_t slot = top; slot;) {
        const bool changed = is_changed(find, slot);
        if (!changed && (slot == top || varve_global_at(find->work, slot))) {
            sweep_heirs(find, slot, first);
        }
        slot = varve_next_heir(find->index, top, slot, !changed);
    }
}

/* Gathers the changed subtrees whose tops are in slots from `first` on. */
static void sweep(const search *find, uint32_t first) {
    if (find->root) {
        sweep_tree(find, find->root, first);
        return;
    }
    for (varve_entity entity = 0; (entity = varve_index_next_live(find->index, varve_slot(entity)));) {
        if (!varve_parent_slot(find->index, varve_slot(entity))) {
            sweep_tree(find, varve_slot(entity), first);
        }
    }
}

/* ---- Searching up ---- */

/* What a search found out about the children of one slot. */
typedef struct ancestry {
    uint32_t parent;
    bool is_clean; /* they lie within the root, and under nothing that has changed */
    const void *inherited;
} ancestry;

static ancestry search_up(search *find, uint32_t parent) {
    const varve_index_page *pages = find->index->pages;
    uint32_t slot = parent, steps = 0;
    for (; slot && slot != find->root; steps++) {
        varve_links *links = pages[slot >> VARVE_PAGE_SLOT_BITS].links;
        if (set_has(&varve_link_trailer_of(links)->sets[find->set], slot)) {
            break;
        }
        slot = links[slot % VARVE_PAGE_SLOTS].parent;
    }
    find->steps += steps;
    ancestry found = {.parent = parent, .is_clean = slot == find->root};
    for (slot = found.is_clean ? parent : 0; slot && !found.inherited; find->steps++) {
        found.inherited = varve_global_at(find->work, slot);
        slot = varve_parent_slot(find->index, slot);
    }
    return found;
}

/* Returns false if it gave up searching and swept instead, which leaves nothing to gather. */
static bool gather_page(search *find, uint32_t page, const varve_slot_set *set) {
    ancestry above = {.is_clean = !find->root};
    for (uint64_t groups = set->groups; groups; groups &= groups - 1) {
        const uint32_t group = varve_lowest_bit(groups);
        for (uint64_t slots = set->slots[group]; slots; slots &= slots - 1) {
            const uint32_t slot =
                page << VARVE_PAGE_SLOT_BITS | group << VARVE_SLOT_GROUP_BITS | varve_lowest_bit(slots);
            if (find->steps > find->index->count) {
                sweep(find, slot);
                return false;
            }
            const uint32_t parent = varve_parent_slot(find->index, slot);
            above = parent == above.parent ? above : search_up(find, parent);
            if (above.is_clean) {
                varve_gather_subtree(find->work, slot, above.inherited);
            }
        }
    }
    return true;
}

static void gather_set(search *find) {
    for (uint32_t page = 0; page < find->index->head->page_count; page++) {
        const varve_slot_set *set = set_of(find, page);
        if (set && set->groups && !gather_page(find, page, set)) {
            return;
        }
    }
}

/* ---- The whole search ---- */

/* Each set serves one call at a time. False if all are in use. */
static bool claim_set(search *find, varve_world *world) {
    while (find->set < VARVE_SLOT_SET_COUNT && varve_atomic_exchange(&world->sets_in_use[find->set], 1)) {
        find->set++;
    }
    return find->set < VARVE_SLOT_SET_COUNT;
}

/* Whether the ticks cannot say what has changed, or say that about all has. */
static bool needs_everything(const search *find) {
    return find->index->dropped_links_tick > find->since ||
           (find->root ? is_root_changed(find) : is_mostly_changed(find));
}

bool varve_gather_changes(varve_propagator *work, varve_world *world) {
    const varve_propagate_desc *desc = &work->desc;
    assert(desc->since > 0);
    const bool has_new_links = work->storage->index.links_tick > desc->since;
    const bool has_new_values = varve_changed_tick(world, desc->local) > desc->since ||
                                varve_changed_tick(world, desc->global) > desc->since;
    if (!has_new_links && !has_new_values) {
        return true;
    }
    search find = {
        .work = work, .index = &work->storage->index, .since = desc->since, .root = varve_slot(desc->root)};
    if (needs_everything(&find) || !claim_set(&find, world)) {
        return false;
    }
    if (has_new_links) {
        collect_links(&find);
    }
    if (has_new_values) {
        collect_values(&find);
    }
    gather_set(&find);
    empty_set(&find);
    varve_atomic_store(&world->sets_in_use[find.set], 0);
    return true;
}
