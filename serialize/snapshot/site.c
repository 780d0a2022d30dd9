#include "serialize/snapshot/site.h"

#include "serialize/snapshot/part.h"
#include "serialize/snapshot/sparse_part.h"

/* The slot has a value. */
static varve_value_site site_in_set(const varve_sparse_set *sparse, uint32_t slot) {
    const size_t at = varve_sparse_place(sparse, slot);
    return (varve_value_site){.live = {sparse->type, *varve_sparse_set_entity(sparse, at),
                                       varve_sparse_set_value(sparse, at), VARVE_WHOLE_VALUE},
                              .ticks = varve_sparse_set_ticks(sparse, at)};
}

bool varve_find_live_value(const varve_world *world, uint32_t id, uint32_t slot, varve_value_site *site) {
    const varve_storage *storage = &world->storage;
    const varve_type *type = varve_type_of(storage, (varve_component){id});
    if (!type || varve_type_is_local(type)) {
        return false;
    }
    if (slot == 0) {
        varve_resource_slot *resource = id < world->resources.count ? &world->resources.items[id] : NULL;
        if (resource && resource->value) {
            *site = (varve_value_site){{type, 0, resource->value, VARVE_WHOLE_VALUE},
                                       NULL,
                                       &resource->tick,
                                       &resource->dirty,
                                       UINT64_MAX};
        }
        return resource && resource->value;
    }
    const varve_sparse_set *sparse = storage->registry.items[id].sparse;
    if (sparse && type->is_boxed && varve_sparse_has_slot(sparse, slot)) {
        *site = site_in_set(sparse, slot);
        return true;
    }
    const uint32_t location = varve_world_locate(world, varve_entity_at(world, slot));
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const varve_column_layout *column = varve_detail_column(chunk, id);
    if (column->id == 0 || !type->is_boxed) {
        return false;
    }
    *site = varve_site_in_row(chunk, column, varve_row_at(location));
    return true;
}

static bool is_written_whole(const varve_row_ticks *ticks, varve_tick since) {
    return (ticks->written > since) & !(ticks->logged & VARVE_LOGGED_FOR_SNAPSHOT);
}

/* Rows of boxed columns that may have been written. They wait here so that their ticks, then their values and
 * boxes, are fetched side by side. */
typedef struct row_batch {
    const varve_snapshot *base;
    varve_site_visitor *visit;
    void *user;
    size_t count;
    struct candidate {
        const varve_row_ticks *ticks;
        const varve_chunk *chunk;
        uint32_t column;
        uint32_t row;
    } rows[4 * VARVE_MISS_BATCH];
} row_batch;

static varve_value_site site_of(const struct candidate *row) {
    return varve_site_in_row(row->chunk, &varve_table_of(row->chunk)->columns[row->column], row->row);
}

static bool visit_batch(row_batch *batch) {
    const varve_tick since = varve_snapshot_clean_tick(batch->base);
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        batch->rows[count] = batch->rows[i];
        count += is_written_whole(batch->rows[i].ticks, since);
    }
    batch->count = 0;
    for (size_t i = 0; i < count; i++) {
        const varve_live_value live = site_of(&batch->rows[i]).live;
        varve_prefetch_owned(live.type, live.data);
        varve_prefetch_node(varve_snapshot_box(batch->base, live.type, varve_slot(live.entity)));
    }
    for (size_t i = 0; i < count; i++) {
        const varve_value_site site = site_of(&batch->rows[i]);
        if (!batch->visit(&site, batch->user)) {
            return false;
        }
    }
    return true;
}

static bool add_column(row_batch *batch, const varve_chunk *chunk, uint32_t index,
                       const varve_row_set *moved) {
    const varve_column_layout *column = &varve_table_of(chunk)->columns[index];
    varve_row_set rows;
    varve_find_dirty_rows(chunk, index, moved, &rows);
    for (uint32_t word = 0; word < varve_row_set_words(&rows); word++) {
        for (uint64_t bits = rows.words[word]; bits; bits &= bits - 1) {
            const uint32_t row = word * 64 + varve_lowest_bit(bits);
            const varve_row_ticks *ticks = varve_detail_row_ticks(chunk, column, row);
            varve_prefetch(ticks);
            varve_prefetch(varve_detail_cell(chunk, column, row));
            varve_prefetch(varve_chunk_entities(chunk) + row);
            batch->rows[batch->count++] = (struct candidate){ticks, chunk, index, row};
            if (batch->count == sizeof batch->rows / sizeof *batch->rows && !visit_batch(batch)) {
                return false;
            }
        }
    }
    return true;
}

static bool add_chunk(row_batch *batch, const varve_storage *storage, uint32_t number,
                      const varve_layer *saved) {
    const uint32_t count = varve_live_row_count(storage, number);
    if (count == 0) {
        return true;
    }
    const varve_chunk *chunk = &storage->head.chunks[number];
    const varve_table *table = varve_table_of(chunk);
    const varve_tick since = varve_snapshot_clean_tick(batch->base);
    varve_row_set moved;
    moved.limit = 0;
    for (uint32_t i = table->archetype->boxes_first; i < table->archetype->boxes_end; i++) {
        if (chunk->stamps[i].written <= since || !table->types[i]->is_boxed) {
            continue;
        }
        if (moved.limit == 0) {
            varve_find_moved_rows(storage, number, saved, count, &moved);
        }
        if (!add_column(batch, chunk, i, &moved)) {
            return false;
        }
    }
    return true;
}

static bool each_in_chunks(const varve_storage *storage, const varve_snapshot *base,
                           varve_site_visitor *visit, void *user) {
    row_batch batch; /* not zeroed: its list is long */
    batch.base = base;
    batch.visit = visit;
    batch.user = user;
    batch.count = 0;
    varve_chunk_walk walk;
    varve_walk_chunks(&walk, storage, VARVE_FOR_SNAPSHOT, base);
    for (const varve_walked_chunk *at; (at = varve_chunk_walk_next(&walk));) {
        if (!add_chunk(&batch, storage, at->number, at->layer)) {
            return false;
        }
    }
    return visit_batch(&batch);
}

static bool each_in_set(const varve_sparse_set *sparse, varve_tick since, varve_site_visitor *visit,
                        void *user) {
    VARVE_FOR_EACH_DIRTY(number, &sparse->dirty, VARVE_FOR_SNAPSHOT) {
        for (uint64_t left = varve_sparse_word(sparse, number); left;) {
            const varve_value_site site = site_in_set(sparse, varve_take_slot(&left, number));
            if (is_written_whole(site.ticks, since) && !visit(&site, user)) {
                return false;
            }
        }
    }
    return true;
}

void varve_site_mark_dirty(varve_world *world, const varve_value_site *site) {
    varve_storage *storage = &world->storage;
    const varve_entity entity = site->live.entity;
    if (entity) {
        site->ticks->logged &= VARVE_LOGGED_FOR_CHECKSUM;
    }
    if (!site->masks) {
        const uint32_t id = site->live.type->id;
        varve_dirty_set_add(&storage->registry.items[id].sparse->dirty, VARVE_FOR_SNAPSHOT,
                            varve_slot(entity) / 64);
        varve_dirty_set_add(&storage->dirty.sparse, VARVE_FOR_SNAPSHOT, id);
        return;
    }
    site->masks->snapshot |= site->bits;
    if (entity) {
        varve_dirty_set_add(&storage->dirty.chunks, VARVE_FOR_SNAPSHOT,
                            varve_world_locate(world, entity) >> VARVE_ROW_BITS);
    }
}

bool varve_site_is_dirty(const varve_world *world, const varve_snapshot *base, const varve_value_site *site) {
    if (!site->live.entity) {
        assert(site->masks);
        return site->masks->snapshot != 0;
    }
    if (!is_written_whole(site->ticks, varve_snapshot_clean_tick(base))) {
        return false;
    }
    if (!site->masks) {
        return varve_dirty_set_has(&world->storage.registry.items[site->live.type->id].sparse->dirty,
                                   VARVE_FOR_SNAPSHOT, varve_slot(site->live.entity) / 64);
    }
    const uint32_t location = varve_world_locate(world, site->live.entity),
                   number = location >> VARVE_ROW_BITS;
    varve_row_set moved;
    varve_find_moved_rows(&world->storage, number, varve_snapshot_chunk(base, number),
                          varve_row_at(location) + 1, &moved);
    return (site->masks->snapshot & site->bits) || varve_row_set_has(&moved, varve_row_at(location));
}

bool varve_each_dirty_value(const varve_world *world, const varve_snapshot *base, varve_site_visitor *visit,
                            void *user) {
    const varve_dirty *dirty = &world->storage.dirty;
    varve_value_site site;
    if (!each_in_chunks(&world->storage, base, visit, user)) {
        return false;
    }
    VARVE_FOR_EACH_DIRTY(id, &dirty->sparse, VARVE_FOR_SNAPSHOT) {
        const varve_sparse_set *sparse = varve_simulated_set(&world->storage, id);
        if (sparse && sparse->type->is_boxed &&
            !each_in_set(sparse, varve_snapshot_clean_tick(base), visit, user)) {
            return false;
        }
    }
    VARVE_FOR_EACH_DIRTY(id, &dirty->resources, VARVE_FOR_SNAPSHOT) {
        if (varve_find_live_value(world, id, 0, &site) && site.masks->snapshot && !visit(&site, user)) {
            return false;
        }
    }
    for (varve_ranges ranges = {0}; varve_range_log_next(&dirty->snapshot_ranges, &ranges);) {
        if (varve_find_live_value(world, ranges.items->id, ranges.items->slot, &site) &&
            !varve_site_is_dirty(world, base, &site)) {
            site.live.written = ranges;
            if (!visit(&site, user)) {
                return false;
            }
        }
    }
    return true;
}
