#include "storage/chunks.h"

#include "storage/shortcuts.h"

#include <assert.h>
#include <string.h>

/* ---- The directory ---- */

static const varve_column_layout no_columns[1];

/* All that the directory of a storage with no chunks holds. Never written. */
static const varve_chunk chunk_of_the_dead = {.lookup = no_columns};

void varve_directory_reset(varve_storage *storage) {
    varve_directory *directory = &storage->directory;
    if (directory->capacity > 0) {
        varve_release(&storage->contents, storage->head.chunks, directory->capacity, sizeof(varve_chunk));
    }
    varve_shortcuts_discard(storage);
    VARVE_DISCARD(&storage->contents, &directory->unused);
    varve_map_discard(&storage->contents, &directory->by_address);
    *directory = (varve_directory){.count = 1};
    storage->head.chunks = (varve_chunk *)&chunk_of_the_dead;
}

bool varve_directory_reserve(varve_storage *storage, size_t count) {
    varve_directory *directory = &storage->directory;
    if (!VARVE_RESERVE(&storage->contents, &directory->unused, count, "the chunk directory")) {
        return false;
    }
    if (count > directory->capacity) {
        const size_t capacity = VARVE_MAX(count, directory->capacity * 2);
        varve_chunk *chunks = directory->capacity > 0 ? storage->head.chunks : NULL;
        if (!varve_shortcuts_reserve(storage, capacity) ||
            !varve_grow(&storage->contents, &chunks, &directory->capacity, capacity, sizeof *chunks,
                        "the chunk directory")) {
            return false;
        }
        chunks[0] = chunk_of_the_dead;
        storage->head.chunks = chunks;
    }
    for (; directory->count < count; directory->count++) {
        storage->head.chunks[directory->count] = chunk_of_the_dead;
        directory->unused.items[directory->unused.count++] = (uint32_t)directory->count;
    }
    return true;
}

static void bind_chunk(varve_storage *storage, varve_table *table, uint32_t ordinal) {
    const varve_table_chunk *chunk = &table->rows.chunks[ordinal];
    storage->head.chunks[chunk->number] =
        (varve_chunk){.data = chunk->data,
                      .lookup = table->lookup,
                      .stamps = table->rows.stamps + (size_t)ordinal * table->column_count,
                      .ordinal = ordinal,
                      .lookup_mask = table->lookup_mask,
                      .page_shift = table->page_shift};
    varve_shortcuts_bind(storage, table, chunk->number);
}

void varve_table_bind(varve_storage *storage, varve_table *table) {
    varve_rows *rows = &table->rows;
    for (uint32_t ordinal = 0; ordinal < rows->held_count; ordinal++) {
        if (rows->chunks[ordinal].number != 0) {
            bind_chunk(storage, table, ordinal);
        }
    }
    rows->tail = rows->chunk_count > 0 ? rows->chunks[rows->chunk_count - 1].number : 0;
}

void varve_directory_wipe(varve_storage *storage) {
    varve_shortcuts_wipe(storage);
    for (size_t number = 1; number < storage->directory.count; number++) {
        storage->head.chunks[number] = chunk_of_the_dead;
    }
}

void varve_directory_finish(varve_storage *storage) {
    varve_directory *directory = &storage->directory;
    directory->unused.count = 0;
    for (size_t number = directory->count; number-- > 1;) {
        if (!storage->head.chunks[number].data) {
            directory->unused.items[directory->unused.count++] = (uint32_t)number;
        }
    }
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *table = storage->tables.items[i];
        varve_rows *rows = &table->rows;
        if (rows->chunk_count > 0 && rows->tail == 0) {
            rows->tail = rows->chunks[rows->chunk_count - 1].number =
                directory->unused.items[--directory->unused.count];
            bind_chunk(storage, table, rows->chunk_count - 1);
        }
    }
}

/* ---- Blocks ---- */

/* A block of at least 2^n bytes and under 2^(n+1) is filed under n and the 2^n bytes that it starts in. An
 * address inside it is then at most two such steps further on. */
static uint64_t address_key(uintptr_t address, uint32_t size_class) {
    return (uint64_t)(address >> size_class) << 5 | size_class;
}

static uint64_t block_key(const char *data, uint32_t bytes) {
    return address_key((uintptr_t)data, varve_highest_bit(bytes));
}

static bool is_pooled(const varve_storage *storage, const varve_table *table, uint32_t bytes) {
    const size_t block_size = storage->chunk_pool.block_size;
    return bytes == table->full_bytes && bytes > block_size / 2 && bytes <= block_size &&
           table->align <= VARVE_CACHE_LINE;
}

static char *take_spare(varve_table *table) {
    char *data = table->rows.spare;
    VARVE_UNPOISON(data, table->full_bytes);
    memcpy(&table->rows.spare, data, sizeof(char *));
    return data;
}

static void release_spares(varve_storage *storage, varve_table *table) {
    while (table->rows.spare) {
        varve_release_aligned(&storage->contents, take_spare(table), table->full_bytes, table->align);
    }
}

size_t varve_table_spare_bytes(const varve_table *table) {
    size_t bytes = 0;
    for (const char *data = table->rows.spare; data; memcpy(&data, data, sizeof(char *))) {
        bytes += table->full_bytes;
    }
    return bytes;
}

/* `wanted` is as for varve_pool_take. */
static char *take_block(varve_storage *storage, varve_table *table, uint32_t bytes, size_t wanted) {
    varve_directory *directory = &storage->directory;
    if (!varve_map_reserve(&storage->contents, &directory->by_address, 1, "the chunk directory")) {
        return NULL;
    }
    char *data;
    if (is_pooled(storage, table, bytes)) {
        data = varve_pool_take(&storage->contents, &storage->chunk_pool, wanted, "chunks");
    } else if (bytes == table->full_bytes && table->rows.spare) {
        data = take_spare(table);
    } else {
        data = varve_allocate_aligned(&storage->contents, bytes, table->align, "a chunk");
    }
    if (data) {
        memset(data, 0, sizeof(varve_entity)); /* varve_chunks_owner reads the first handle */
        varve_map_insert(&directory->by_address, block_key(data, bytes), data);
        directory->size_classes |= 1U << varve_highest_bit(bytes);
    }
    return data;
}

static void give_block(varve_storage *storage, varve_table *table, char *data, uint32_t bytes) {
    varve_map_remove(&storage->directory.by_address, block_key(data, bytes), data);
    if (is_pooled(storage, table, bytes)) {
        varve_pool_give(&storage->chunk_pool, data);
    } else if (bytes == table->full_bytes) {
        memcpy(data, &table->rows.spare, sizeof(char *));
        VARVE_POISON(data + sizeof(char *), bytes - sizeof(char *));
        table->rows.spare = data;
    } else {
        varve_release_aligned(&storage->contents, data, bytes, table->align);
    }
}

static uint32_t bytes_of(const varve_table *table, uint32_t ordinal) {
    return ordinal == 0 ? table->rows.chunk_bytes : table->full_bytes;
}

/* Gives back the chunks from this ordinal on. */
static void release_from(varve_storage *storage, varve_table *table, uint32_t ordinal) {
    varve_rows *rows = &table->rows;
    while (rows->held_count > ordinal) {
        const varve_table_chunk *chunk = &rows->chunks[--rows->held_count];
        give_block(storage, table, chunk->data, bytes_of(table, rows->held_count));
        storage->head.chunks[chunk->number] = chunk_of_the_dead;
        varve_shortcuts_unbind(storage, table, chunk->number);
        storage->directory.unused.items[storage->directory.unused.count++] = chunk->number;
    }
}

/* ---- Reserving ---- */

static size_t list_item_size(const varve_table *table) {
    return table->column_count * sizeof(varve_stamp) + sizeof(varve_table_chunk);
}

bool varve_table_reserve_list(varve_storage *storage, varve_table *table, uint32_t chunk_count) {
    varve_rows *rows = &table->rows;
    if (chunk_count <= rows->list_capacity) {
        return true;
    }
    const uint32_t capacity = VARVE_MAX(chunk_count, rows->list_capacity * 2);
    varve_stamp *stamps =
        varve_allocate(&storage->contents, capacity, list_item_size(table), "a table's list of chunks");
    if (!stamps) {
        return false;
    }
    varve_table_chunk *chunks =
        (varve_table_chunk *)(void *)(stamps + (size_t)capacity * table->column_count);
    if (rows->stamps) {
        memcpy(stamps, rows->stamps, (size_t)rows->held_count * table->column_count * sizeof *stamps);
        memcpy(chunks, rows->chunks, rows->held_count * sizeof *chunks);
        varve_release(&storage->contents, rows->stamps, rows->list_capacity, list_item_size(table));
    }
    rows->stamps = stamps;
    rows->chunks = chunks;
    rows->list_capacity = capacity;
    varve_table_bind(storage, table);
    return true;
}

static bool hold_chunk(varve_storage *storage, varve_table *table, uint32_t bytes, size_t chunk_count) {
    varve_directory *directory = &storage->directory;
    char *data = NULL;
    if ((directory->unused.count == 0 && !varve_directory_reserve(storage, directory->count + 1)) ||
        !(data = take_block(storage, table, bytes, chunk_count - table->rows.held_count))) {
        return false;
    }
    const uint32_t ordinal = table->rows.held_count++;
    table->rows.chunks[ordinal] =
        (varve_table_chunk){data, directory->unused.items[--directory->unused.count]};
    bind_chunk(storage, table, ordinal);
    /* Whatever a snapshot or the checksum knows of an earlier chunk in this place is void. */
    varve_stamp *stamps = varve_table_chunk_at(storage, table, ordinal)->stamps;
    memset(stamps, 0, table->column_count * sizeof *stamps);
    stamps[0].unsaved = stamps[0].unhashed = UINT64_MAX;
    return true;
}

/* The capacity of a chunk for a table of this many rows. */
static uint32_t capacity_for(const varve_table *table, size_t count) {
    uint32_t capacity = VARVE_MIN(4, VARVE_MAX(table->full_capacity / 64, 1));
    while (capacity < count && capacity < table->full_capacity) {
        capacity *= 2;
    }
    return capacity > table->full_capacity / 4 * 3 ? table->full_capacity : capacity;
}

static void unsettle(varve_storage *storage, varve_table *table) {
    assert(!table->unsettled);
    table->unsettled = true;
    table->next_unsettled = storage->unsettled;
    storage->unsettled = table;
}

static bool park(varve_storage *storage, varve_table *table, uint32_t capacity) {
    const uint32_t bytes = varve_table_measure(table, capacity);
    table->parked = (varve_parked_chunk){take_block(storage, table, bytes, 1), capacity, bytes};
    return table->parked.data != NULL;
}

varve_status varve_table_reserve(varve_storage *storage, varve_table *table, size_t more) {
    varve_rows *rows = &table->rows;
    if (more <= rows->capacity - rows->tail_rows) {
        return VARVE_OK;
    }
    const size_t count = rows->count + more;
    const size_t chunk_count = (count + table->full_capacity - 1) / table->full_capacity;
    if (chunk_count - rows->held_count >
        VARVE_MAX_CHUNKS - (storage->directory.count - 1 - storage->directory.unused.count)) {
        return VARVE_FAIL(
            &storage->host, VARVE_ERR_LIMIT,
            "a table of %zu entities would pass the limit of %d chunks in a world: raise chunk_size", count,
            VARVE_MAX_CHUNKS);
    }
    if (!varve_table_reserve_list(storage, table, (uint32_t)chunk_count)) {
        return VARVE_ERR_MEMORY;
    }
    unsettle(storage, table);
    const uint32_t capacity = capacity_for(table, count);
    if (rows->held_count == 0) {
        rows->chunk_bytes = varve_table_measure(table, capacity);
        if (!hold_chunk(storage, table, rows->chunk_bytes, chunk_count)) {
            return VARVE_ERR_MEMORY;
        }
        varve_table_lay_out(table, capacity, NULL);
        rows->chunk_count = 1;
        varve_table_bind(storage, table);
    } else if (capacity > rows->capacity && !park(storage, table, capacity)) {
        return VARVE_ERR_MEMORY;
    }
    while (rows->held_count < chunk_count) {
        if (!hold_chunk(storage, table, table->full_bytes, chunk_count)) {
            return VARVE_ERR_MEMORY;
        }
    }
    return count < VARVE_SHORTCUT_ROWS || varve_shortcuts_open(storage, table) ? VARVE_OK : VARVE_ERR_MEMORY;
}

/* ---- Committing ---- */

static void move_to_parked(varve_storage *storage, varve_table *table) {
    varve_rows *rows = &table->rows;
    const varve_parked_chunk old = {rows->chunks[0].data, rows->capacity, rows->chunk_bytes};
    varve_table_lay_out(table, table->parked.capacity, table->parked.data);
    rows->chunks[0].data = table->parked.data;
    rows->chunk_bytes = table->parked.bytes;
    table->parked = old;
    varve_table_bind(storage, table); /* the reserved chunks too, as their columns have moved with these */
}

static bool is_about_to_grow(const varve_table *table) {
    return table->parked.data && table->parked.capacity > table->rows.capacity;
}

void varve_table_make_room(varve_storage *storage, varve_table *table) {
    varve_rows *rows = &table->rows;
    if (is_about_to_grow(table)) {
        move_to_parked(storage, table);
        return;
    }
    assert(rows->chunk_count < rows->held_count && rows->tail_rows == table->full_capacity);
    rows->tail = rows->chunks[rows->chunk_count++].number;
    rows->tail_rows = 0;
}

void varve_table_drop_tail(varve_storage *storage, varve_table *table) {
    varve_rows *rows = &table->rows;
    release_from(storage, table, --rows->chunk_count);
    rows->tail = rows->chunks[rows->chunk_count - 1].number;
    rows->tail_rows = rows->capacity;
}

void varve_table_resize(varve_storage *storage, varve_table *table, uint32_t count) {
    varve_rows *rows = &table->rows;
    if (rows->held_count == 0) {
        return;
    }
    if (is_about_to_grow(table)) {
        move_to_parked(storage, table);
    }
    rows->count = count;
    rows->chunk_count = VARVE_MAX((count + rows->capacity - 1) / rows->capacity, 1);
    rows->tail = rows->chunks[rows->chunk_count - 1].number;
    rows->tail_rows = count - (rows->chunk_count - 1) * rows->capacity;
    release_from(storage, table, rows->chunk_count);
}

void varve_table_rewind(varve_storage *storage, varve_table *table) {
    varve_rows *rows = &table->rows;
    for (uint32_t ordinal = 0; ordinal < rows->chunk_count; ordinal++) {
        varve_stamp *stamps = varve_table_chunk_at(storage, table, ordinal)->stamps;
        stamps[0].unsaved = stamps[0].unhashed = UINT64_MAX;
    }
    rows->count = rows->tail_rows = 0;
    rows->chunk_count = 1;
    rows->tail = rows->chunks[0].number;
    if (!table->unsettled) {
        unsettle(storage, table);
    }
    storage->head.structure++;
}

void varve_table_settle(varve_storage *storage, varve_table *table) {
    if (table->parked.data) {
        give_block(storage, table, table->parked.data, table->parked.bytes);
        table->parked.data = NULL;
    }
    release_from(storage, table, table->rows.chunk_count);
    table->unsettled = false;
}

void varve_table_release_chunks(varve_storage *storage, varve_table *table) {
    release_from(storage, table, 0);
    release_spares(storage, table);
    varve_release(&storage->contents, table->rows.stamps, table->rows.list_capacity, list_item_size(table));
    table->rows = (varve_rows){0};
}

/* ---- Compacting ---- */

bool varve_table_reserve_snug(varve_storage *storage, varve_table *table) {
    const uint32_t capacity = capacity_for(table, table->rows.count);
    if (table->rows.count == 0 || capacity >= table->rows.capacity) {
        return true;
    }
    unsettle(storage, table);
    return park(storage, table, capacity);
}

static void relocate_chunks(varve_storage *storage, varve_table *table, size_t kept) {
    for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
        const uint32_t bytes = bytes_of(table, ordinal);
        char **data = &table->rows.chunks[ordinal].data;
        if (is_pooled(storage, table, bytes)) {
            varve_map_remove(&storage->directory.by_address, block_key(*data, bytes), *data);
            *data = varve_pool_relocate(&storage->chunk_pool, kept, *data);
            varve_map_insert(&storage->directory.by_address, block_key(*data, bytes), *data);
        }
    }
    varve_table_bind(storage, table);
}

void varve_chunks_compact(varve_storage *storage) {
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *table = storage->tables.items[i];
        if (table->rows.count == 0) {
            varve_table_release_chunks(storage, table);
            continue;
        }
        varve_table_resize(storage, table, table->rows.count);
        if (table->parked.data) {
            move_to_parked(storage, table);
        }
    }
    varve_storage_settle(storage);

    const size_t kept = varve_pool_begin_compaction(&storage->chunk_pool);
    for (size_t i = 0; i < storage->tables.count; i++) {
        relocate_chunks(storage, storage->tables.items[i], kept);
        release_spares(storage, storage->tables.items[i]);
    }
    varve_pool_end_compaction(&storage->contents, &storage->chunk_pool, kept);
    if (storage->directory.by_address.count == 0) {
        varve_directory_reset(storage);
    }
}

/* ---- From an address to an entity ---- */

static varve_entity owner_in_block(const varve_storage *storage, const char *data, uintptr_t address) {
    /* A block that holds rows begins with a live handle, whose record leads back to it. */
    const uint32_t location = varve_detail_locate(&storage->head, *(const varve_entity *)(const void *)data);
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    if (chunk->data != data) {
        return 0;
    }
    const varve_table *table = varve_table_of(chunk);
    const size_t count = varve_table_chunk_rows(table, chunk->ordinal);
    for (uint32_t i = 1; i < table->column_count; i++) {
        const varve_column_layout *column = &table->columns[i];
        const uintptr_t offset = address - (uintptr_t)(data + column->offset);
        if (offset < count * column->size) {
            return varve_chunk_entities(chunk)[offset / column->size];
        }
    }
    return 0;
}

varve_entity varve_chunks_owner(const varve_storage *storage, const void *address) {
    const varve_directory *directory = &storage->directory;
    for (uint32_t classes = directory->size_classes; classes; classes &= classes - 1) {
        const uint32_t size_class = varve_lowest_bit(classes);
        for (uintptr_t step = 0; step < 3; step++) {
            size_t probe = 0;
            const uint64_t key = address_key((uintptr_t)address - (step << size_class), size_class);
            const char *data = varve_map_next(&directory->by_address, key, &probe);
            const varve_entity owner = data ? owner_in_block(storage, data, (uintptr_t)address) : 0;
            if (owner) {
                return owner;
            }
        }
    }
    return 0;
}
