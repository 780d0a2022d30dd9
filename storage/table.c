#include "storage/table.h"

#include "storage/chunks.h"

#include <assert.h>
#include <string.h>

/* ---- Finding ---- */

varve_table *varve_table_find(const varve_storage *storage, const varve_component *components, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        hash += varve_type_of(storage, components[i])->name_hash;
    }
    size_t probe = 0;
    for (varve_table *table; (table = varve_map_next(&storage->table_map, hash, &probe));) {
        size_t found = 0;
        while (found < count && varve_table_has(table, components[found].id)) {
            found++;
        }
        if (found == count && table->column_count == count + 1) {
            return table;
        }
    }
    return NULL;
}

varve_table *varve_archetype_table(const varve_storage *storage, const varve_archetype *archetype) {
    size_t probe = 0;
    for (varve_table *table; (table = varve_map_next(&storage->table_map, archetype->hash, &probe));) {
        if (varve_archetype_order(table->archetype, archetype) == 0) {
            return table;
        }
    }
    return NULL;
}

static bool is_one_more(const varve_table *larger, const varve_table *smaller, uint32_t id) {
    if (larger->column_count != smaller->column_count + 1 || !varve_table_has(larger, id) ||
        varve_table_has(smaller, id)) {
        return false;
    }
    for (uint32_t i = 1; i < smaller->column_count; i++) {
        if (!varve_table_has(larger, smaller->columns[i].id)) {
            return false;
        }
    }
    return true;
}

varve_table *varve_table_find_edge(const varve_storage *storage, varve_table *table, uint32_t id, bool adds) {
    const uint64_t name_hash = varve_plain_hash(storage, id);
    if (name_hash == 0 || varve_table_has(table, id) == adds) {
        return NULL;
    }
    const uint64_t hash = adds ? table->hash + name_hash : table->hash - name_hash;
    size_t probe = 0;
    for (varve_table *other; (other = varve_map_next(&storage->table_map, hash, &probe));) {
        if (adds ? is_one_more(other, table, id) : is_one_more(table, other, id)) {
            table->edges.keys[id % VARVE_EDGE_COUNT] = (uint32_t)varve_edge_key(id, adds);
            table->edges.tables[id % VARVE_EDGE_COUNT] = other;
            return other;
        }
    }
    return NULL;
}

/* ---- Layout ---- */

static uint32_t count_bands(const varve_column_layout *column, uint32_t rows) {
    return column->tracks_rows ? (rows + VARVE_BAND_ROWS - 1) / VARVE_BAND_ROWS : 0;
}

/* Returns a column's offset, at or after *end, and moves *end past the column. A tag takes no room, and gets
 * offset 0. */
static uint32_t place_column(const varve_table *table, uint32_t index, uint32_t capacity, uint64_t *end) {
    const varve_column_layout *column = &table->columns[index];
    if (column->size == 0 && !column->tracks_rows) {
        return 0;
    }
    const uint64_t align = index > 0 ? VARVE_MAX(table->types[index]->desc.align, VARVE_CACHE_LINE) : 1;
    const uint64_t ticks = column->tracks_rows ? capacity * sizeof(varve_row_ticks) +
                                                     count_bands(column, capacity) * sizeof(varve_tick)
                                               : 0;
    const uint64_t offset = (*end + ticks + align - 1) & ~(align - 1);
    *end = offset + (uint64_t)capacity * column->size;
    return (uint32_t)offset;
}

static uint64_t measure(const varve_table *table, uint32_t capacity) {
    uint64_t end = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        place_column(table, i, capacity, &end);
    }
    return (end + VARVE_CACHE_LINE - 1) & ~(uint64_t)(VARVE_CACHE_LINE - 1);
}

uint32_t varve_table_measure(const varve_table *table, uint32_t capacity) {
    return (uint32_t)measure(table, capacity);
}

/* Moves the values and ticks of a table's only chunk to another block, which is laid out as `to`. */
static void move_column(const varve_table *table, const varve_parked_chunk *block,
                        const varve_column_layout *to, const varve_column_layout *from) {
    const uint32_t count = table->rows.count;
    char *target = block->data + (size_t)to->offset * block->span,
         *source = varve_table_values(table, 0, from);
    const size_t bands = count_bands(from, count) * sizeof(varve_tick);
    const varve_type *type = table->types[from->index];
    memcpy(target - bands, source - bands, type ? bands : count * sizeof(varve_entity));
    if (type) {
        varve_type_relocate(type, target, source, count);
    }
    if (from->tracks_rows && count > 0) {
        memcpy(varve_detail_row_ticks_at(target, to, block->span, count - 1),
               varve_detail_row_ticks_at(source, from, table->rows.chunks[0].span, count - 1),
               count * sizeof(varve_row_ticks));
    }
}

void varve_table_lay_out(varve_table *table, uint32_t capacity, const varve_parked_chunk *to) {
    assert(capacity <= table->full_capacity);
    assert(!to || (table->rows.chunk_count == 1 && table->rows.count <= capacity));
    uint64_t end = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        varve_column_layout *column = &table->columns[i];
        const varve_column_layout old = *column;
        column->offset = place_column(table, i, capacity, &end);
        column->band_count = (uint8_t)count_bands(column, capacity);
        if (to) {
            move_column(table, to, column, &old);
        }
        if (i > 0) {
            table->lookup[varve_table_column(table, column->id) - table->lookup] = *column;
        }
    }
    table->rows.capacity = (uint16_t)capacity;
}

/* Chooses as many rows as fit a chunk. If even one row is too large, a chunk is as large as that row. */
static void choose_full_capacity(varve_table *table, size_t chunk_size) {
    const uint64_t one_row = measure(table, 1);
    const uint64_t limit = VARVE_MAX(chunk_size, one_row);
    uint32_t low = 1;
    for (uint32_t high = VARVE_CHUNK_ROWS; low < high;) {
        const uint32_t middle = (low + high + 1) / 2;
        if (measure(table, middle) <= limit) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    /* In a stripe too, a column then begins on a cache line, unless its size is no multiple of four. */
    low -= low >= 256 ? low % 16 : 0;
    table->full_capacity = low;
    table->full_bytes = varve_table_measure(table, low);
    while ((low - 1) >> table->page_shift >= 64) {
        table->page_shift++;
    }
    table->archetype->chunk_rows = low;
    table->archetype->layout.page_shift = table->page_shift;
}

/* ---- Making and ending ---- */

/* A table, its lookup, its columns and their ids are one block. */
static size_t table_size(size_t lookup_size, size_t column_count) {
    return sizeof(varve_table) + (lookup_size + column_count) * sizeof(varve_column_layout) +
           column_count * sizeof(varve_component);
}

/* The smallest lookup in which no two ids collide, or failing that one that is at most half full. */
static size_t choose_lookup_size(const varve_component *components, size_t count) {
    size_t roomy = 1;
    while (roomy < count * 2) {
        roomy *= 2;
    }
    for (size_t size = roomy / 2 > count ? roomy / 2 : roomy; size <= VARVE_MIN(VARVE_MAX(roomy * 2, 16), 64);
         size *= 2) {
        uint64_t used = 0;
        for (size_t i = 0; i < count; i++) {
            used |= (uint64_t)1 << (components[i].id & (size - 1));
        }
        if (varve_count_bits(used) == count) {
            return size;
        }
    }
    return roomy;
}

static void add_column(varve_table *table, uint32_t index) {
    const varve_type *type = table->types[index];
    assert(!varve_table_has(table, type->id));
    const varve_column_layout column = {
        .id = type->id,
        .size = (uint32_t)type->desc.size,
        .index = (uint16_t)index,
        .tracks_rows = type->shape.references ? VARVE_TRACKS_POINTERS
                                              : type->is_boxed || (type->desc.flags & VARVE_TRACK_ROWS)};
    table->columns[index] = column;
    table->lookup[varve_table_column(table, type->id) - table->lookup] = column;
    ((varve_component *)varve_table_components(table))[index - 1].id = type->id;
    table->low_ids |= varve_low_id_bit(type->id);
    table->align = VARVE_MAX(table->align, (uint32_t)type->desc.align);
    table->owns |= type->owns;
    table->tracks_rows |= column.tracks_rows != 0;
}

static varve_status check_limits(varve_storage *storage, const varve_component *components, size_t count) {
    if (count > VARVE_MAX_COMPONENTS_PER_ENTITY) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_LIMIT,
                          "%zu components on one entity are past the limit of %u", count,
                          VARVE_MAX_COMPONENTS_PER_ENTITY);
    }
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += varve_type_of(storage, components[i])->desc.size;
    }
    if (size > VARVE_MAX_ENTITY_SIZE) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_LIMIT,
                          "a size of %" PRIu64 " bytes for one entity's components is past the limit of %u",
                          size, VARVE_MAX_ENTITY_SIZE);
    }
    return VARVE_OK;
}

varve_status varve_table_create(varve_storage *storage, const varve_component *components, size_t count,
                                varve_table **created) {
    const varve_status status = check_limits(storage, components, count);
    if (status != VARVE_OK) {
        return status;
    }
    varve_memory *memory = &storage->memory;
    bool reserved = varve_map_reserve(memory, &storage->table_map, 1, "the map of tables") &&
                    varve_table_list_reserve(memory, &storage->tables, 0);
    for (size_t i = 0; reserved && i < count; i++) {
        varve_registration *registration = &storage->registry.items[components[i].id];
        reserved = varve_table_list_reserve(memory, &registration->tables, registration->type->name_hash);
    }
    const size_t lookup_size = choose_lookup_size(components, count);
    varve_table *table =
        reserved ? varve_allocate(memory, 1, table_size(lookup_size, count + 1), "a table") : NULL;
    if (!table || !(table->archetype = varve_archetype_create(storage, table, components, count))) {
        varve_release(memory, table, 1, table_size(lookup_size, count + 1));
        return VARVE_ERR_MEMORY;
    }
    table->hash = table->archetype->hash;
    table->types = table->archetype->types;
    table->column_count = (uint32_t)count + 1;
    table->lookup_mask = (uint16_t)(lookup_size - 1);
    table->columns = table->lookup + lookup_size;
    table->align = VARVE_CACHE_LINE;
    table->columns[0].size = sizeof(varve_entity);
    for (uint32_t i = 1; i < table->column_count; i++) {
        add_column(table, i);
    }
    choose_full_capacity(table, varve_chunk_size(storage));
    *created = table;
    return VARVE_OK;
}

void varve_table_link(varve_storage *storage, varve_table *table) {
    table->number = storage->tables_made++;
    varve_map_insert(&storage->table_map, table->hash, table);
    varve_table_list_append(&storage->tables, table);
    for (uint32_t i = 1; i < table->column_count; i++) {
        varve_table_list_append(&storage->registry.items[table->columns[i].id].tables, table);
    }
}

void varve_table_forget_hashes(varve_storage *storage, varve_table *table) {
    storage->hashes.tables -= table->hashes.total;
    table->hashes.total = 0;
    table->hashes.row_count = table->hashes.moved_words > 0 ? table->hashes.row_count : 0;
    table->hashes.intact_count = 0;
}

void varve_table_discard(varve_storage *storage, varve_table *table) {
    varve_table_release_chunks(storage, table);
    varve_dirty_discard_rows(storage, table);
    varve_release(&storage->memory, table->hashes.block, table->hashes.bytes, 1);
    varve_archetype_detach_table(&storage->memory, table->archetype);
    varve_release(&storage->memory, table, 1,
                  table_size((size_t)table->lookup_mask + 1, table->column_count));
}

void varve_table_drop(varve_storage *storage, varve_table *table, uint32_t id) {
    assert(table->rows.count == 0 && varve_table_has(table, id));
    /* Of the tables without that component, only one can have an edge to this. */
    const uint64_t without = table->hash - storage->registry.items[id].type->name_hash;
    size_t probe = 0;
    for (varve_table *other; (other = varve_map_next(&storage->table_map, without, &probe));) {
        other->edges = (varve_edges){0};
    }
    for (uint32_t i = 1; i < table->column_count; i++) {
        varve_table_list_remove(&storage->memory, &storage->registry.items[table->columns[i].id].tables,
                                table);
    }
    varve_table_list_remove(&storage->memory, &storage->tables, table);
    varve_map_remove(&storage->table_map, table->hash, table);
    varve_table_discard(storage, table);
}

void varve_tables_sweep(varve_storage *storage) {
    for (size_t id = 1; id < storage->registry.count; id++) {
        varve_table_list_sweep(&storage->memory, &storage->registry.items[id].tables);
    }
    /* Chain the doomed tables together first, since sweeping the list drops the pointers to them. */
    varve_table *doomed = NULL;
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *table = storage->tables.items[i];
        table->edges = (varve_edges){0};
        if (table->doomed) {
            assert(table->rows.count == 0);
            table->next_reserved = doomed;
            doomed = table;
        }
    }
    varve_table_list_sweep(&storage->memory, &storage->tables);
    while (doomed) {
        varve_table *table = doomed;
        doomed = table->next_reserved;
        varve_map_remove(&storage->table_map, table->hash, table);
        varve_table_discard(storage, table);
    }
    if (storage->table_map.count == 0) {
        varve_map_discard(&storage->memory, &storage->table_map);
    }
    varve_map_shrink(&storage->memory, &storage->table_map);
}
