#include "serialize/net/replication/scan.h"

#include "storage/rows.h"

#define PURPOSE VARVE_REPLICATION_PURPOSE

typedef struct copied_column {
    uint16_t index; /* among its table's */
    uint16_t channel;
    uint32_t size; /* of a value in the copy; 0 for a tag, and if its rows have ticks */
    char *values;
} copied_column;

/* One block, with the handles and the values after the columns. */
typedef struct varve_chunk_copy {
    uint64_t table; /* its number */
    uint32_t ordinal;
    uint32_t capacity;
    uint32_t count;
    uint32_t round; /* the last that met it */
    size_t bytes;
    varve_entity *entities;
    size_t column_count;
    copied_column columns[];
} chunk_copy;

/* Nearly all that a scan reads is out of the cache, and found through a pointer. So it works in batches: one
 * pass over a batch prefetches, and the next reads. */
enum {
    CHUNK_BATCH = 8,
    VALUE_BATCH = 64,
    ENTITY_BATCH = 8,
    LAST_ROWS = 4,
    COPY_PREFETCH = 320,  /* bytes, for a copy's head and columns */
    COLUMN_PREFETCH = 768 /* past this, the processor follows by itself */
};

typedef struct chunk_visit {
    const varve_table *table;
    uint32_t ordinal, number, count;
} chunk_visit;

typedef struct scanner {
    varve_scan *scan;
    varve_subjects *subjects;
    varve_records *records;
    const varve_storage *storage;
    varve_tick since;
    varve_status status;
    size_t chunk_count, value_count, entity_count;
    chunk_visit chunks[CHUNK_BATCH];
    varve_value_read values[VALUE_BATCH];
    varve_entity entities[ENTITY_BATCH];
} scanner;

static bool keep(scanner *work, varve_status status) {
    work->status = work->status == VARVE_OK ? status : work->status;
    return work->status == VARVE_OK;
}

static void flush_values(scanner *work) {
    if (work->status == VARVE_OK) {
        work->status = varve_subjects_read_values(work->subjects, work->values, work->value_count);
    }
    if (work->status == VARVE_OK &&
        !varve_records_anticipate(work->records, work->values, work->value_count)) {
        work->status = VARVE_ERR_MEMORY;
    }
    work->value_count = 0;
}

static void flush_entities(scanner *work) {
    if (work->status == VARVE_OK) {
        work->status = varve_subjects_read_entities(work->subjects, work->entities, work->entity_count);
    }
    work->entity_count = 0;
}

static inline uint32_t prefetch_subject(const scanner *work, varve_entity entity) {
    const uint32_t number = varve_slot_number(&work->subjects->by_slot, varve_slot(entity));
    varve_prefetch(&work->subjects->all.items[number]);
    return number;
}

static inline void read_value(scanner *work, varve_entity entity, uint32_t channel, const void *value) {
    const uint32_t number = prefetch_subject(work, entity);
    work->values[work->value_count] = (varve_value_read){entity, value, channel, number};
    if ((work->value_count += number != VARVE_NO_SUBJECT) == VALUE_BATCH) {
        flush_values(work);
    }
}

static void read_entity(scanner *work, varve_entity entity) {
    work->entities[work->entity_count] = entity;
    if ((work->entity_count += prefetch_subject(work, entity) != VARVE_NO_SUBJECT) == ENTITY_BATCH) {
        flush_entities(work);
    }
}

static void note_reshaped(scanner *work, varve_entity entity) {
    varve_scan *scan = work->scan;
    if (!scan->lists_reshaped || work->status != VARVE_OK) {
        return;
    }
    if (VARVE_RESERVE(work->subjects->memory, &scan->reshaped, scan->reshaped.count + 1, PURPOSE)) {
        VARVE_APPEND(&scan->reshaped, entity);
    } else {
        work->status = VARVE_ERR_MEMORY;
    }
}

/* An entity that lives on is met again in its new row. */
static void note_vacated(scanner *work, varve_entity entity) {
    if (!varve_is_alive(work->subjects->world, entity)) {
        read_entity(work, entity);
    }
}

/* ---- Tables ---- */

static chunk_copy *make_copy(scanner *work, const varve_table *table, uint32_t ordinal) {
    const size_t capacity = table->rows.capacity;
    size_t count = 0, row_size = sizeof(varve_entity);
    for (uint32_t i = 1; i < table->column_count; i++) {
        if (varve_channel_of(work->subjects->channels, table->columns[i].id)) {
            count++;
            row_size += table->columns[i].tracks_rows ? 0 : table->columns[i].size;
        }
    }
    const size_t head = varve_align_up(sizeof(chunk_copy) + count * sizeof(copied_column), VARVE_PLAIN_ALIGN);
    const size_t bytes = head + capacity * row_size;
    chunk_copy *copy = varve_allocate_aligned(work->subjects->memory, bytes, VARVE_PLAIN_ALIGN, PURPOSE);
    if (!copy) {
        work->status = VARVE_ERR_MEMORY;
        return NULL;
    }
    *copy = (chunk_copy){.table = table->number,
                         .ordinal = ordinal,
                         .capacity = (uint32_t)capacity,
                         .bytes = bytes,
                         .entities = (varve_entity *)(void *)((char *)copy + head)};
    char *values = (char *)(copy->entities + capacity);
    for (uint32_t i = 1; i < table->column_count; i++) {
        const varve_column_layout *column = &table->columns[i];
        const uint32_t channel = varve_channel_of(work->subjects->channels, column->id);
        if (channel) {
            const uint32_t size = column->tracks_rows ? 0 : column->size;
            copy->columns[copy->column_count++] =
                (copied_column){(uint16_t)i, (uint16_t)channel, size, values};
            values += capacity * size;
            varve_put_bit(work->scan->met, channel, true);
        }
    }
    return copy;
}

static void release_copy(varve_memory *memory, chunk_copy **copy) {
    if (*copy) {
        varve_release_aligned(memory, *copy, (*copy)->bytes, VARVE_PLAIN_ALIGN);
        *copy = NULL;
    }
}

static void drop_copy(scanner *work, chunk_copy **copy) {
    for (uint32_t row = 0; row < (*copy)->count; row++) {
        note_vacated(work, (*copy)->entities[row]);
    }
    release_copy(work->subjects->memory, copy);
}

/* A removal fills its hole with one of the last rows, which needs no more than its copy moved. */
static bool follow_move(chunk_copy *copy, uint32_t row, varve_entity entity) {
    for (uint32_t from = copy->count; from-- > row + 1 && copy->count - from <= LAST_ROWS;) {
        if (copy->entities[from] != entity) {
            continue;
        }
        for (const copied_column *column = copy->columns; column < copy->columns + copy->column_count;
             column++) {
            varve_copy_value(column->values + (size_t)row * column->size,
                             column->values + (size_t)from * column->size, column->size);
        }
        return true;
    }
    return false;
}

static void copy_row(const varve_chunk *chunk, chunk_copy *copy, uint32_t row) {
    const varve_table *table = varve_table_of(chunk);
    for (const copied_column *column = copy->columns; column < copy->columns + copy->column_count; column++) {
        varve_copy_value(column->values + (size_t)row * column->size,
                         varve_detail_cell(chunk, &table->columns[column->index], row), column->size);
    }
}

/* Reads the whole of each entity that is new to the chunk. */
static void scan_handles(scanner *work, const varve_chunk *chunk, chunk_copy *copy, uint32_t count) {
    const varve_entity *entities = varve_chunk_entities(chunk);
    for (uint32_t row = count; row < copy->count; row++) {
        note_vacated(work, copy->entities[row]);
    }
    for (uint32_t row = 0; row < count; row++) {
        if (row < copy->count) {
            if (copy->entities[row] == entities[row]) {
                continue;
            }
            note_vacated(work, copy->entities[row]);
        }
        copy->entities[row] = entities[row];
        if (!follow_move(copy, row, entities[row])) {
            copy_row(chunk, copy, row);
            read_entity(work, entities[row]);
            note_reshaped(work, entities[row]);
        }
    }
    copy->count = count;
}

static void scan_ticked_rows(scanner *work, const varve_chunk *chunk, const chunk_copy *copy,
                             const copied_column *column) {
    const varve_column_layout *layout = &varve_table_of(chunk)->columns[column->index];
    for (uint32_t row = 0; layout->tracks_rows && row < copy->count; row++) {
        if (varve_detail_row_ticks(chunk, layout, row)->written > work->since) {
            read_value(work, copy->entities[row], column->channel, varve_detail_cell(chunk, layout, row));
        }
    }
}

static void scan_plain_rows(scanner *work, const varve_chunk *chunk, const chunk_copy *copy,
                            const copied_column *column) {
    const char *values = varve_detail_cell(chunk, &varve_table_of(chunk)->columns[column->index], 0);
    const size_t size = column->size;
    if (memcmp(values, column->values, copy->count * size) == 0) {
        return;
    }
    for (uint32_t row = 0; row < copy->count; row++) {
        if (!varve_bytes_are_equal(values + row * size, column->values + row * size, size)) {
            read_value(work, copy->entities[row], column->channel, values + row * size);
        }
    }
    memcpy(column->values, values, copy->count * size);
}

static bool has_moved_rows(const scanner *work, const varve_chunk *chunk, const chunk_copy *copy,
                           uint32_t count) {
    return chunk->stamps[0].written > work->since || copy->count != count;
}

/* Finds or makes a chunk's copy, and prefetches what is to be compared. */
static void prepare_chunk(scanner *work, const chunk_visit *visit) {
    const varve_chunk *chunk = &work->storage->head.chunks[visit->number];
    chunk_copy **kept = &work->scan->chunks.items[visit->number];
    if (*kept && ((*kept)->table != visit->table->number || (*kept)->ordinal != visit->ordinal ||
                  (*kept)->capacity < visit->count)) {
        drop_copy(work, kept);
    }
    if (!*kept && !(*kept = make_copy(work, visit->table, visit->ordinal))) {
        return;
    }
    chunk_copy *copy = *kept;
    bool is_written = has_moved_rows(work, chunk, copy, visit->count);
    for (const copied_column *column = copy->columns; column < copy->columns + copy->column_count; column++) {
        if (chunk->stamps[column->index].written > work->since) {
            const size_t size = VARVE_MIN(visit->count * column->size, COLUMN_PREFETCH);
            varve_prefetch_bytes(varve_detail_cell(chunk, &visit->table->columns[column->index], 0), size);
            varve_prefetch_bytes(column->values, size);
            is_written = true;
        }
    }
    const size_t size = is_written ? VARVE_MIN(visit->count * sizeof(varve_entity), COLUMN_PREFETCH) : 0;
    varve_prefetch_bytes(copy->entities, size);
    varve_prefetch_bytes(varve_chunk_entities(chunk),
                         has_moved_rows(work, chunk, copy, visit->count) ? size : 0);
}

static void scan_chunk(scanner *work, const chunk_visit *visit) {
    const varve_chunk *chunk = &work->storage->head.chunks[visit->number];
    chunk_copy *copy = work->scan->chunks.items[visit->number];
    if (has_moved_rows(work, chunk, copy, visit->count)) {
        scan_handles(work, chunk, copy, visit->count);
    }
    for (const copied_column *column = copy->columns; column < copy->columns + copy->column_count; column++) {
        if (chunk->stamps[column->index].written > work->since) {
            (column->size ? scan_plain_rows : scan_ticked_rows)(work, chunk, copy, column);
        }
    }
    copy->round = work->scan->round;
}

static void flush_chunks(scanner *work) {
    for (size_t i = 0; i < work->chunk_count && work->status == VARVE_OK; i++) {
        prepare_chunk(work, &work->chunks[i]);
    }
    for (size_t i = 0; i < work->chunk_count && work->status == VARVE_OK; i++) {
        scan_chunk(work, &work->chunks[i]);
    }
    work->chunk_count = 0;
}

static void visit_table(scanner *work, const varve_table *table) {
    varve_prefetch_bytes(table->columns, table->column_count * sizeof *table->columns);
    for (uint32_t ordinal = 0; ordinal < varve_table_filled_chunks(table); ordinal++) {
        const uint32_t number = table->rows.chunks[ordinal].number;
        varve_prefetch_bytes(work->storage->head.chunks[number].stamps,
                             table->column_count * sizeof(varve_stamp));
        varve_prefetch_bytes(work->scan->chunks.items[number], COPY_PREFETCH);
        work->chunks[work->chunk_count++] =
            (chunk_visit){table, ordinal, number, varve_table_chunk_rows(table, ordinal)};
        if (work->chunk_count == CHUNK_BATCH) {
            flush_chunks(work);
        }
    }
}

static void scan_tables(scanner *work) {
    varve_scan *scan = work->scan;
    const varve_storage *storage = work->storage;
    if (!VARVE_RESERVE(work->subjects->memory, &scan->chunks, storage->directory.count, PURPOSE)) {
        work->status = VARVE_ERR_MEMORY;
        return;
    }
    while (scan->chunks.count < storage->directory.count) {
        VARVE_APPEND(&scan->chunks, NULL);
    }
    varve_table *const *tables = varve_table_list_read(&storage->tables);
    for (size_t i = 0, last = storage->tables.count - 1; i < storage->tables.count; i++) {
        varve_prefetch_bytes(tables[VARVE_MIN(i + 2 * CHUNK_BATCH, last)],
                             offsetof(varve_table, next_reserved));
        varve_prefetch(tables[VARVE_MIN(i + CHUNK_BATCH, last)]->rows.chunks);
        visit_table(work, tables[i]);
    }
    flush_chunks(work);
    for (size_t i = 0; i < scan->chunks.count; i++) {
        if (scan->chunks.items[i] && scan->chunks.items[i]->round != scan->round) {
            drop_copy(work, &scan->chunks.items[i]);
        }
    }
}

/* ---- What lies beside the tables ---- */

static void scan_word(scanner *work, uint32_t channel, const varve_sparse_set *sparse, uint32_t word,
                      uint64_t *held) {
    const uint64_t present = varve_sparse_word(sparse, word), flipped = present ^ *held;
    const bool is_written = present && !sparse->type->is_switch &&
                            varve_sparse_page_at(sparse, word / VARVE_SPARSE_PAGE_WORDS)
                                    ->touched[word % VARVE_SPARSE_PAGE_WORDS] > work->since;
    *held = present;
    for (uint64_t bits = flipped | (is_written ? present : 0); bits;) {
        const uint32_t slot = varve_take_slot(&bits, word);
        const varve_entity entity = varve_entity_at(work->subjects->world, slot);
        const bool has_flipped = flipped >> slot % 64 & 1;
        if (entity && has_flipped) {
            varve_put_bit(work->scan->met, channel, true);
            note_reshaped(work, entity);
        }
        if (entity &&
            (has_flipped ||
             varve_sparse_set_ticks(sparse, varve_sparse_place(sparse, slot))->written > work->since)) {
            read_value(work, entity, channel, varve_sparse_set_find(sparse, entity));
        }
    }
}

static void scan_sparse(scanner *work, uint32_t channel, const varve_sparse_set *sparse) {
    varve_scan_bits *holders = &work->scan->holders.items[channel];
    const size_t word_count = sparse->pages.count * VARVE_SPARSE_PAGE_WORDS;
    if (!VARVE_RESERVE(work->subjects->memory, holders, word_count, PURPOSE)) {
        work->status = VARVE_ERR_MEMORY;
        return;
    }
    while (holders->count < word_count) {
        VARVE_APPEND(holders, 0);
    }
    for (uint32_t word = 0; word < holders->count; word++) {
        scan_word(work, channel, sparse, word, &holders->items[word]);
    }
}

static void scan_resource(scanner *work, uint32_t channel, varve_component component) {
    const varve_world *world = work->subjects->world;
    const void *value = varve_resource(world, component);
    if (!value || !work->scan->is_sound || varve_resource_tick(world, component) > work->since) {
        keep(work, varve_subject_read_value(work->subjects, VARVE_RESOURCES_SUBJECT, channel, value));
    }
}

static void scan_channels(scanner *work) {
    const varve_channels *channels = work->subjects->channels;
    varve_scan *scan = work->scan;
    if (!VARVE_RESERVE(work->subjects->memory, &scan->holders, channels->count, PURPOSE)) {
        work->status = VARVE_ERR_MEMORY;
        return;
    }
    while (scan->holders.count < channels->count) {
        VARVE_APPEND(&scan->holders, (varve_scan_bits){0});
    }
    for (uint32_t i = 1; work->status == VARVE_OK && i < channels->count; i++) {
        const varve_type *type = channels->items[i].type;
        const varve_component component = {type->id};
        if (channels->items[i].is_resource) {
            scan_resource(work, i, component);
        } else if (varve_type_is_sparse(type) &&
                   (type->is_switch || !scan->is_sound ||
                    varve_changed_tick(work->subjects->world, component) > work->since)) {
            scan_sparse(work, i, varve_sparse_set_of(work->storage, component));
        }
    }
}

static void scan_parents(scanner *work) {
    const varve_index *index = &work->storage->index;
    for (uint32_t page = 0; index->reparent_tick > work->since && page < index->head->page_count; page++) {
        const varve_link_trailer *trailer =
            index->pages[page].links ? varve_link_trailer_of(index->pages[page].links) : NULL;
        for (uint32_t at = 0; trailer && at < VARVE_PAGE_SLOTS; at++) {
            if (trailer->reparent_ticks[varve_slot_group_of(at)] <= work->since) {
                at |= VARVE_SLOT_GROUP_SIZE - 1;
                continue;
            }
            const uint32_t number =
                varve_slot_number(&work->subjects->by_slot, page << VARVE_PAGE_SLOT_BITS | at);
            if (number && trailer->slot_ticks[at] > work->since &&
                !keep(work, varve_subject_read_parent(work->subjects, number))) {
                return;
            }
        }
    }
}

/* ---- The scan ---- */

static void forget(varve_scan *scan, varve_memory *memory) {
    for (size_t i = 0; i < scan->chunks.count; i++) {
        release_copy(memory, &scan->chunks.items[i]);
    }
    for (size_t i = 0; i < scan->holders.count; i++) {
        VARVE_DISCARD(memory, &scan->holders.items[i]);
    }
}

/* With no copies every row is new, so only the deaths are left to find. */
static void start_again(scanner *work) {
    const varve_subjects *subjects = work->subjects;
    forget(work->scan, subjects->memory);
    for (size_t i = VARVE_RESOURCES_SUBJECT + 1; i < subjects->all.count; i++) {
        note_vacated(work, subjects->all.items[i].entity);
    }
}

varve_status varve_scan_world(varve_scan *scan, varve_records *records) {
    varve_subjects *subjects = records->subjects;
    varve_world *world = subjects->world;
    scanner work = {.scan = scan,
                    .subjects = subjects,
                    .records = records,
                    .storage = &world->storage,
                    .since = scan->since};
    scan->since = varve_mark(world);
    scan->is_sound &= scan->epoch == world->epoch && world->storage.index.dropped_links_tick <= work.since;
    scan->epoch = world->epoch;
    scan->reshaped.count = 0;
    scan->round++;
    if (!scan->is_sound) {
        start_again(&work);
    }
    scan_tables(&work);
    if (work.status == VARVE_OK) {
        scan_channels(&work);
    }
    flush_entities(&work);
    flush_values(&work);
    if (work.status == VARVE_OK) {
        scan_parents(&work);
    }
    scan->is_sound = work.status == VARVE_OK;
    return work.status;
}

void varve_scan_discard(varve_scan *scan, varve_memory *memory) {
    forget(scan, memory);
    VARVE_DISCARD(memory, &scan->chunks);
    VARVE_DISCARD(memory, &scan->holders);
    VARVE_DISCARD(memory, &scan->reshaped);
}
