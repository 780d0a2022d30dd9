/* Checks the storage's invariants, each from the other side than the one that maintains it. */
#include "storage/base/require.h"
#include "storage/links.h"
#include "storage/shortcuts.h"
#include "storage/sparse_values.h"

static const char *check_column(const varve_storage *storage, const varve_table *table,
                                const varve_chunk *chunk, uint32_t index) {
    const varve_column_layout *column = &table->columns[index];
    const varve_stamp *stamp = &chunk->stamps[index];
    const uint32_t count = varve_table_chunk_rows(table, chunk->ordinal);
    VARVE_REQUIRE(stamp->added <= stamp->written && stamp->written <= storage->head.tick);
    const varve_component_ticks *latest = &storage->head.ticks[column->id];
    VARVE_REQUIRE(stamp->added <= latest->added);
    VARVE_REQUIRE(stamp->written <=
                  VARVE_MAX(VARVE_MAX(latest->row_written, latest->run_written), latest->added));
    VARVE_REQUIRE((uintptr_t)varve_detail_origin(chunk, column) %
                      VARVE_MAX(table->types[index]->desc.align, VARVE_CACHE_LINE) ==
                  0);
    VARVE_REQUIRE(column->offset + (size_t)table->rows.capacity * column->size <= table->rows.chunk_bytes);
    VARVE_REQUIRE(count == 0 || column->size == 0 ||
                  varve_chunks_owner(storage, varve_detail_cell(chunk, column, count - 1)) ==
                      varve_chunk_entities(chunk)[count - 1]);
    for (uint32_t row = 0; column->tracks_rows && row < count; row++) {
        const varve_row_ticks *ticks = varve_detail_row_ticks(chunk, column, row);
        VARVE_REQUIRE(ticks->added > 0 && ticks->added <= stamp->added && ticks->written <= stamp->written);
        VARVE_REQUIRE(ticks->added <= ticks->written);
        VARVE_REQUIRE(ticks->written <= *varve_detail_band_tick(chunk, column, row));
    }
    return NULL;
}

static const char *check_chunk(const varve_storage *storage, const varve_table *table, uint32_t ordinal) {
    const varve_table_chunk *listed = &table->rows.chunks[ordinal];
    const uint32_t number = listed->number;
    VARVE_REQUIRE(number > 0 && number < storage->directory.count);
    const varve_chunk *chunk = &storage->head.chunks[number];
    VARVE_REQUIRE(chunk->block == listed->block && chunk->first_row == listed->first_row &&
                  chunk->span == listed->span && chunk->ordinal == ordinal);
    VARVE_REQUIRE(chunk->first_row < chunk->span * table->full_capacity && (ordinal > 0 || chunk->span <= 2));
    VARVE_REQUIRE(chunk->first_row == 0 || (listed[-1].block == chunk->block &&
                                            listed[-1].first_row + table->full_capacity == chunk->first_row));
    VARVE_REQUIRE(chunk->lookup == table->lookup && chunk->lookup_mask == table->lookup_mask);
    VARVE_REQUIRE(chunk->stamps == table->rows.stamps + (size_t)ordinal * table->column_count);
    for (uint32_t row = 0, count = varve_table_chunk_rows(table, ordinal); row < count; row++) {
        VARVE_REQUIRE(varve_detail_locate(&storage->head, varve_chunk_entities(chunk)[row]) ==
                      (number << VARVE_ROW_BITS | row));
    }
    const char *broken = NULL;
    for (uint32_t i = 1; !broken && i < table->column_count; i++) {
        broken = check_column(storage, table, chunk, i);
    }
    return broken;
}

static const char *check_table(const varve_storage *storage, const varve_table *table) {
    const varve_rows *rows = &table->rows;
    VARVE_REQUIRE(!table->doomed && !table->has_reserved && !table->parked.data &&
                  rows->held_count == rows->chunk_count);
    VARVE_REQUIRE(varve_table_find(storage, varve_table_components(table), table->column_count - 1) == table);
    for (uint32_t i = 1; i < table->column_count; i++) {
        const varve_column_layout *found = varve_table_column(table, table->columns[i].id);
        VARVE_REQUIRE(found->index == i && found->offset == table->columns[i].offset);
        VARVE_REQUIRE(table->types[i] != NULL);
        VARVE_REQUIRE(table->types[i] == varve_type_of(storage, varve_table_components(table)[i - 1]));
        VARVE_REQUIRE(i == 1 || strcmp(table->types[i - 1]->desc.name, table->types[i]->desc.name) < 0);
    }
    if (rows->chunk_count == 0) {
        VARVE_REQUIRE(rows->count == 0 && !varve_table_has_room(table));
        return NULL;
    }
    VARVE_REQUIRE(rows->chunk_count == 1 || rows->capacity == table->full_capacity);
    VARVE_REQUIRE(rows->tail_rows <= rows->capacity &&
                  rows->count == (rows->chunk_count - 1) * rows->capacity + rows->tail_rows);
    VARVE_REQUIRE(rows->tail == rows->chunks[rows->chunk_count - 1].number);
    const char *broken = NULL;
    for (uint32_t ordinal = 0; !broken && ordinal < rows->chunk_count; ordinal++) {
        broken = check_chunk(storage, table, ordinal);
    }
    return broken;
}

static const char *check_shortcut(const varve_storage *storage, const varve_shortcut *shortcut) {
    VARVE_REQUIRE(shortcut->id == 0 || shortcut->capacity >= storage->directory.capacity);
    for (size_t number = 0; shortcut->id != 0 && number < storage->directory.count; number++) {
        const varve_chunk *chunk = &storage->head.chunks[number];
        const varve_column_layout *column = varve_detail_column(chunk, shortcut->id);
        const bool leads = column->id != 0 && column->size == shortcut->size;
        const varve_column_place want = leads ? varve_shortcut_place(chunk, column) : (varve_column_place){0};
        const varve_column_place *place = &shortcut->places[number];
        VARVE_REQUIRE(shortcut->values[number] == want.values && place->values == want.values);
        VARVE_REQUIRE(place->stamp == want.stamp && place->ticks == want.ticks &&
                      place->band_distance == want.band_distance && place->page_shift == want.page_shift);
    }
    return NULL;
}

static const char *check_tables(const varve_storage *storage) {
    varve_table *const *tables = varve_table_list_read(&storage->tables);
    size_t entities = 0, chunks = 0, blocks = 0, columns = 0, listed = 0;
    for (size_t i = 0; i < storage->tables.count; i++) {
        const char *broken = check_table(storage, tables[i]);
        if (broken) {
            return broken;
        }
        VARVE_REQUIRE(i == 0 || tables[i - 1]->hash <= tables[i]->hash);
        entities += tables[i]->rows.count;
        chunks += tables[i]->rows.chunk_count;
        for (uint32_t ordinal = 0; ordinal < tables[i]->rows.chunk_count; ordinal++) {
            blocks += tables[i]->rows.chunks[ordinal].first_row == 0;
        }
        columns += tables[i]->column_count - 1;
    }
    for (size_t id = 1; id < storage->registry.count; id++) {
        listed += storage->registry.items[id].tables.count;
    }
    VARVE_REQUIRE(entities == storage->index.count && listed == columns &&
                  storage->table_map.count == storage->tables.count);
    VARVE_REQUIRE(chunks + storage->directory.unused.count + 1 == storage->directory.count);
    VARVE_REQUIRE(blocks == storage->directory.by_address.count);
    const char *broken = NULL;
    for (size_t i = 0; !broken && i < VARVE_SHORTCUT_COUNT; i++) {
        broken = check_shortcut(storage, &storage->head.shortcuts[i]);
    }
    return broken;
}

static const char *check_planned_tail(const varve_storage *storage, const varve_planned_tail *tail) {
    const varve_chunk *chunk = &storage->head.chunks[tail->table->rows.tail];
    const uint32_t row = tail->table->rows.tail_rows;
    VARVE_REQUIRE(tail->entities == varve_chunk_entities(chunk) &&
                  chunk->stamps[0].written == storage->head.tick);
    const varve_dirty_masks dirty = chunk->stamps[0].dirty;
    VARVE_REQUIRE((row & tail->page_mask) == 0 ||
                  ((dirty.snapshot & dirty.checksum) >> (row >> chunk->page_shift) & 1));
    return NULL;
}

static const char *check_ready_chunk(const varve_storage *storage, const varve_chunk *chunk) {
    const varve_table *from = storage->move_plan.from.table, *to = storage->move_plan.to.table;
    VARVE_REQUIRE(chunk->lookup == from->lookup && chunk->stamps[0].written == storage->head.tick);
    for (uint32_t i = 1; i < from->column_count; i++) {
        varve_stamp own = chunk->stamps[i];
        VARVE_REQUIRE(!varve_stamp_carry(&own, &storage->head.chunks[from->rows.tail].stamps[i]));
        const varve_column_layout *twin = to ? varve_table_column(to, from->columns[i].id) : from->columns;
        if (twin->id == 0) {
            VARVE_REQUIRE(storage->head.ticks[from->columns[i].id].removed == storage->head.tick);
            continue;
        }
        varve_stamp next = storage->head.chunks[to->rows.tail].stamps[twin->index];
        VARVE_REQUIRE(!varve_stamp_carry(&next, &own));
    }
    return NULL;
}

static const char *check_move_plan(const varve_storage *storage) {
    const varve_move_plan *plan = &storage->move_plan;
    if (plan->structure != storage->head.structure) {
        return NULL;
    }
    const varve_table *to = plan->to.table;
    VARVE_REQUIRE(plan->left > 0 && plan->left <= plan->from.table->rows.tail_rows);
    VARVE_REQUIRE(!to || plan->left <= to->rows.capacity - to->rows.tail_rows);
    const char *broken = check_planned_tail(storage, &plan->from);
    broken = broken || !to ? broken : check_planned_tail(storage, &plan->to);
    for (size_t i = 0; !broken && i < VARVE_READY_CHUNKS; i++) {
        if (plan->ready[i / 64] >> i % 64 & 1) {
            broken = check_ready_chunk(storage, &storage->head.chunks[plan->ready_first + i]);
        }
    }
    return broken;
}

static const char *check_index_page(const varve_index *index, uint32_t number, size_t *live) {
    const varve_index_page *page = &index->pages[number];
    const bool retired = page->floor == VARVE_NO_GENERATION;
    VARVE_REQUIRE((page->full == UINT64_MAX) == (index->closed[number / 64] >> number % 64 & 1));
    VARVE_REQUIRE(page->taken || page->full == (retired ? UINT64_MAX : 0));
    for (uint32_t group = 0; page->taken && group < 64; group++) {
        const uint32_t first = number << VARVE_PAGE_SLOT_BITS | group << VARVE_SLOT_GROUP_BITS;
        const varve_record *records = varve_index_record(index->head, first);
        uint64_t taken = retired ? UINT64_MAX : first == 0;
        for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
            if (records[i].location != VARVE_FREE) {
                taken |= (uint64_t)1 << i;
                *live += varve_is_live(records[i].location);
                VARVE_REQUIRE(records[i].generation < page->issued);
            }
        }
        VARVE_REQUIRE(page->taken[group] == taken && (page->full >> group & 1) == (taken == UINT64_MAX));
        VARVE_REQUIRE(taken == UINT64_MAX || first + varve_lowest_bit(~taken) >= index->lowest);
    }
    return NULL;
}

static const char *check_index(const varve_index *index) {
    size_t live = 0;
    for (uint32_t number = 0; number < index->head->page_count; number++) {
        const char *broken = check_index_page(index, number, &live);
        if (broken) {
            return broken;
        }
    }
    VARVE_REQUIRE(live == index->count);
    VARVE_REQUIRE(!index->lowest_ready ||
                  varve_index_record(index->head, index->lowest)->location == VARVE_FREE);
    return NULL;
}

static bool has_component(const varve_storage *storage, uint32_t slot, varve_component component) {
    const varve_sparse_set *sparse = varve_sparse_set_of(storage, component);
    return sparse
               ? varve_sparse_has_slot(sparse, slot)
               : varve_table_has(varve_table_at(storage, varve_index_record(&storage->head, slot)->location),
                                 component.id);
}

static const char *check_sparse_set(const varve_storage *storage, const varve_sparse_set *sparse) {
    const varve_component switched = varve_switched_by(storage, sparse->type);
    VARVE_REQUIRE(!sparse->parked.values && varve_sparse_set_slice_count(sparse) <= sparse->blocks.count);
    size_t count = 0;
    for (uint32_t slot = 0; (slot = varve_sparse_next_slot(sparse, slot)); count++) {
        VARVE_REQUIRE(slot >> VARVE_PAGE_SLOT_BITS < storage->head.page_count &&
                      varve_is_live(varve_index_record(&storage->head, slot)->location) &&
                      varve_sparse_count(storage, slot) > 0);
        if (sparse->type->is_switch) {
            VARVE_REQUIRE(has_component(storage, slot, switched));
            continue;
        }
        const size_t at = varve_sparse_place(sparse, slot);
        const varve_entity entity = varve_handle_at(&storage->index, slot);
        VARVE_REQUIRE(at < sparse->count && *varve_sparse_set_entity(sparse, at) == entity);
        VARVE_REQUIRE(at % VARVE_SPARSE_BLOCK_ROWS <
                      sparse->blocks.items[at / VARVE_SPARSE_BLOCK_ROWS].capacity);
        VARVE_REQUIRE(
            varve_sparse_set_ticks(sparse, at)->written <=
            sparse->pages.items[slot >> VARVE_PAGE_SLOT_BITS]->touched[slot / 64 % VARVE_SPARSE_PAGE_WORDS]);
        VARVE_REQUIRE(at % VARVE_SPARSE_BLOCK_ROWS > 0 || sparse->type->desc.size == 0 ||
                      varve_sparse_set_owner(sparse, varve_sparse_set_value(sparse, at)) == entity);
    }
    VARVE_REQUIRE(count == sparse->count);
    return NULL;
}

static const char *check_sparse_cursor(const varve_storage *storage) {
    const varve_sparse_cursor *cursor = &storage->sparse_cursor;
    if (cursor->key == 0) {
        return NULL;
    }
    const varve_component component = {cursor->id};
    const uint32_t slot = cursor->key - cursor->key % 64, first = slot % VARVE_PAGE_SLOTS;
    const varve_sparse_edit edit = (varve_sparse_edit)(63 - cursor->key % 64);
    const varve_sparse_set *off = varve_off_set_of(storage, component);
    const varve_sparse_set *sparse =
        edit >= VARVE_SPARSE_SWITCH_ON ? off : varve_sparse_set_of(storage, component);
    VARVE_REQUIRE(cursor->set == sparse && (edit != VARVE_SPARSE_REMOVE || !off));
    const varve_sparse_page *page = varve_sparse_page_at(sparse, slot >> VARVE_PAGE_SLOT_BITS);
    VARVE_REQUIRE(page && varve_sparse_page_is_touched(storage, page, slot));
    VARVE_REQUIRE(cursor->present == &page->present[first / 64] && cursor->counts == page->counts + first);
    VARVE_REQUIRE(cursor->records == varve_index_record(&storage->head, slot));
    if (cursor->chunk != 0) {
        const varve_chunk *chunk = &storage->head.chunks[cursor->chunk];
        const varve_column_layout *column = varve_detail_column(chunk, cursor->id);
        VARVE_REQUIRE(!chunk->block || (column->id != 0 && cursor->stamp == &chunk->stamps[column->index]));
    }
    const varve_component_ticks *ticks = &storage->head.ticks[sparse->type->id];
    VARVE_REQUIRE((varve_sparse_edit_gains(edit) ? ticks->added : ticks->removed) == storage->head.tick);
    return NULL;
}

static const char *check_sparse(const varve_storage *storage) {
    size_t values = 0, counted = 0;
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        values += storage->sparse_sets.items[i]->count;
    }
    for (size_t page = 0; page < storage->sparse_counts.count; page++) {
        for (size_t i = 0; storage->sparse_counts.items[page] && i < VARVE_PAGE_SLOTS; i++) {
            counted += storage->sparse_counts.items[page][i];
        }
    }
    VARVE_REQUIRE(values == counted);
    const char *broken = check_sparse_cursor(storage);
    for (size_t i = 0; !broken && i < storage->sparse_sets.count; i++) {
        broken = check_sparse_set(storage, storage->sparse_sets.items[i]);
    }
    return broken;
}

const char *varve_dirty_check_masks(const varve_dirty_set *set, uint32_t number, varve_dirty_masks masks,
                                    bool is_stamped_now) {
    VARVE_REQUIRE(!masks.snapshot || varve_dirty_set_has(set, VARVE_FOR_SNAPSHOT, number));
    VARVE_REQUIRE(!masks.checksum || varve_dirty_set_has(set, VARVE_FOR_CHECKSUM, number));
    VARVE_REQUIRE(!is_stamped_now || (set->words[number / 64].touched >> number % 64 & 1));
    return NULL;
}

static const char *check_dirty(const varve_storage *storage) {
    const varve_tick now = storage->head.tick;
    const char *broken = NULL;
    for (uint32_t number = 1; number < storage->directory.count; number++) {
        const varve_chunk *chunk = &storage->head.chunks[number];
        for (uint32_t i = 0; !broken && chunk->block && i < varve_table_of(chunk)->column_count; i++) {
            broken = varve_dirty_check_masks(&storage->dirty.chunks, number, chunk->stamps[i].dirty,
                                             chunk->stamps[i].written == now);
        }
    }
    for (uint32_t number = 0; !broken && number < storage->head.page_count; number++) {
        const varve_index_page *page = &storage->index.pages[number];
        const varve_dirty_masks masks = {page->records_dirty.snapshot | page->links_dirty.snapshot,
                                         page->records_dirty.checksum | page->links_dirty.checksum};
        broken = varve_dirty_check_masks(&storage->dirty.pages, number, masks, page->touched == now);
    }
    return broken;
}

varve_status varve_storage_validate(varve_storage *storage) {
    const char *broken = check_tables(storage);
    broken = broken ? broken : check_move_plan(storage);
    broken = broken ? broken : check_index(&storage->index);
    broken = broken ? broken : check_sparse(storage);
    broken = broken ? broken : check_dirty(storage);
    return broken
               ? VARVE_FAIL(&storage->host, VARVE_ERR_MISMATCH, "the storage is corrupt: expected %s", broken)
               : VARVE_OK;
}

/* ---- The hierarchy ---- */

static bool is_live_slot(const varve_index *index, uint32_t slot) {
    return slot >> VARVE_PAGE_SLOT_BITS < index->head->page_count &&
           varve_is_live(varve_index_record(index->head, slot)->location);
}

/* Whether the children of a slot lead back to it and to each other. Adds them to the count, and stops if that
 * passes the number of entities, since the list may be a loop. */
static bool check_children(const varve_index *index, uint32_t slot, size_t *children) {
    const uint32_t first = varve_links_of(index, slot)->first_child;
    uint32_t last = 0;
    for (uint32_t child = first; child; last = child, child = varve_links_of(index, child)->next) {
        if (!is_live_slot(index, child) || varve_parent_slot(index, child) != slot ||
            (last && varve_links_of(index, child)->previous != last) || ++*children > index->count) {
            return false;
        }
    }
    return !first || varve_links_of(index, first)->previous == last;
}

/* How many slots lie under some root. One that has a parent and is under no root is in a cycle. */
static size_t count_under_roots(const varve_index *index) {
    size_t count = 0;
    for (uint32_t root = 0; (root = (uint32_t)varve_index_next_live(index, root));) {
        if (!varve_parent_slot(index, root)) {
            for (uint32_t slot = root; (slot = varve_next_below(index, root, slot));) {
                count++;
            }
        }
    }
    return count;
}

varve_status varve_links_validate(varve_storage *storage) {
    const varve_index *index = &storage->index;
    size_t with_parent = 0, children = 0;
    bool sound = true;
    for (uint32_t page = 0; page < index->head->page_count; page++) {
        for (uint32_t i = 0; sound && index->pages[page].links && i < VARVE_PAGE_SLOTS; i++) {
            const uint32_t slot = page << VARVE_PAGE_SLOT_BITS | i;
            const varve_links *links = &index->pages[page].links[i];
            with_parent += links->parent != 0;
            sound = links->parent || !(links->next | links->previous);
            if (sound && (links->parent | links->first_child)) {
                sound = is_live_slot(index, slot) && check_children(index, slot, &children);
            }
        }
    }
    if (!sound || children != with_parent || (with_parent > 0 && count_under_roots(index) != with_parent)) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_MISMATCH,
                          "the hierarchy is corrupt: its links do not form ordered trees");
    }
    return VARVE_OK;
}
