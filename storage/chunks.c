#include "storage/chunks.h"

#include "storage/shortcuts.h"

#include <assert.h>
#include <string.h>

enum {
    LONGEST_SPAN = 1 << (VARVE_CHUNK_POOLS - 1)
};

_Static_assert((LONGEST_SPAN - 1) * VARVE_CHUNK_ROWS <= UINT16_MAX, "a chunk's first_row has 16 bits");

/* ---- Blocks ---- */

/* Two or more stripes fill a slab, with little left over. */
uint32_t varve_stripe_span(size_t chunk_size) {
    const size_t in_slab = VARVE_HUGE_PAGE / chunk_size;
    const size_t stripes = VARVE_MAX((in_slab + LONGEST_SPAN - 1) / LONGEST_SPAN, 2);
    return (uint32_t)VARVE_MAX(in_slab / stripes, 1);
}

void varve_chunk_pools_init(varve_storage *storage, size_t chunk_size, bool huge_pages) {
    for (uint32_t i = 0; i < VARVE_CHUNK_POOLS; i++) {
        storage->chunk_pools[i] =
            (varve_pool){.block_size = chunk_size * VARVE_MIN(1U << i, varve_stripe_span(chunk_size)),
                         .huge_pages = huge_pages};
    }
}

/* How many more chunks this one's block has room for. */
static uint32_t room_after(const varve_table *table, const varve_table_chunk *chunk) {
    return chunk->span - 1U - chunk->first_row / table->full_capacity;
}

uint32_t varve_table_chunks_spanned(const varve_table *table) {
    const uint32_t count = table->rows.chunk_count;
    return count > 0 ? count + room_after(table, &table->rows.chunks[count - 1]) : 0;
}

/* The map from address to block. A block of size class n has at least 2^n bytes and under 2^(n+1). Its key is
 * n and its address >> n. An address inside the block, shifted likewise, is then at most 2 higher. */
static uint64_t address_key(uintptr_t address, uint32_t size_class) {
    return (uint64_t)(address >> size_class) << 5 | size_class;
}

static uint64_t block_key(const char *data, uint32_t bytes) {
    return address_key((uintptr_t)data, varve_highest_bit(bytes));
}

static bool is_pooled(const varve_storage *storage, const varve_table *table, uint32_t bytes) {
    const size_t block_size = varve_chunk_size(storage);
    return bytes == table->full_bytes && bytes > block_size / 2 && bytes <= block_size &&
           table->align <= VARVE_CACHE_LINE;
}

static char *take_spare(varve_table *table) {
    assert(table->rows.spare);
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

/* The pool for a block of this size, or NULL if it comes straight from the allocator. */
static varve_pool *pool_for(varve_storage *storage, const varve_table *table, uint32_t bytes) {
    if (bytes > table->full_bytes) {
        return &storage->chunk_pools[varve_highest_bit(bytes / table->full_bytes - 1) + 1];
    }
    return is_pooled(storage, table, bytes) ? &storage->chunk_pools[0] : NULL;
}

/* `wanted` is as for varve_pool_take. */
static char *take_block(varve_storage *storage, varve_table *table, uint32_t bytes, size_t wanted) {
    varve_directory *directory = &storage->directory;
    if (!varve_map_reserve(&storage->contents, &directory->by_address, 1, "the chunk directory")) {
        return NULL;
    }
    varve_pool *pool = pool_for(storage, table, bytes);
    char *data;
    if (pool) {
        data = varve_pool_take(&storage->contents, pool, wanted, "chunks");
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
    varve_pool *pool = pool_for(storage, table, bytes);
    if (pool) {
        varve_pool_give(pool, data);
    } else if (bytes == table->full_bytes) {
        memcpy(data, &table->rows.spare, sizeof(char *));
        VARVE_POISON(data + sizeof(char *), bytes - sizeof(char *));
        table->rows.spare = data;
    } else {
        varve_release_aligned(&storage->contents, data, bytes, table->align);
    }
}

/* The size of the block that holds the chunk at this ordinal. */
static uint32_t bytes_of(const varve_table *table, uint32_t ordinal) {
    return (ordinal == 0 ? table->rows.chunk_bytes : table->full_bytes) * table->rows.chunks[ordinal].span;
}

/* Frees the chunks from this ordinal on. A stripe is freed with its first chunk. */
static void release_from(varve_storage *storage, varve_table *table, uint32_t ordinal) {
    varve_rows *rows = &table->rows;
    while (rows->held_count > ordinal) {
        const varve_table_chunk *chunk = &rows->chunks[--rows->held_count];
        if (chunk->first_row == 0) {
            give_block(storage, table, chunk->block, bytes_of(table, rows->held_count));
        }
        varve_chunk_unbind(storage, table, chunk->number);
        if (rows->held_count == ordinal && ordinal > 0) {
            /* So that dirty tracking still finds the table. */
            varve_detail_touch(&storage->head, chunk[-1].number);
        }
    }
}

/* ---- Reserving ---- */

static size_t list_item_size(const varve_table *table) {
    return table->column_count * sizeof(varve_stamp) + sizeof(varve_table_chunk);
}

static bool resize_list(varve_storage *storage, varve_memory *memory, varve_table *table, uint32_t capacity) {
    varve_rows *rows = &table->rows;
    assert(capacity >= rows->held_count);
    varve_stamp *stamps = varve_allocate(memory, capacity, list_item_size(table), "a table's list of chunks");
    if (!stamps) {
        return false;
    }
    varve_table_chunk *chunks =
        (varve_table_chunk *)(void *)(stamps + (size_t)capacity * table->column_count);
    if (rows->stamps) {
        memcpy(stamps, rows->stamps, (size_t)rows->held_count * table->column_count * sizeof *stamps);
        memcpy(chunks, rows->chunks, rows->held_count * sizeof *chunks);
        varve_release(memory, rows->stamps, rows->list_capacity, list_item_size(table));
    }
    rows->stamps = stamps;
    rows->chunks = chunks;
    rows->list_capacity = capacity;
    varve_table_bind(storage, table);
    return true;
}

bool varve_table_reserve_list(varve_storage *storage, varve_table *table, uint32_t chunk_count) {
    const uint32_t capacity = table->rows.list_capacity;
    return chunk_count <= capacity ||
           resize_list(storage, &storage->contents, table, VARVE_MAX(chunk_count, capacity * 2));
}

static uint32_t longest_span(const varve_storage *storage, const varve_table *table) {
    return is_pooled(storage, table, table->full_bytes) ? varve_stripe_span(varve_chunk_size(storage)) : 1;
}

/* How many chunks the first block holds, in a table of `chunk_count`. */
static uint32_t first_span(const varve_storage *storage, const varve_table *table, size_t chunk_count) {
    return chunk_count > 1 && longest_span(storage, table) > 1 ? 2 : 1;
}

/* How many chunks a later block holds: as many as all before it, or the most that it can if the table is
 * about to fill those. If a table shrinks and grows again, its longest stripes start at the same ordinal, so
 * that it asks each pool for no more than it gave back. */
static uint32_t next_span(const varve_storage *storage, const varve_table *table, size_t wanted) {
    const varve_rows *rows = &table->rows;
    const bool skips_ahead =
        rows->stripes_from > 0 ? rows->held_count >= rows->stripes_from : wanted >= LONGEST_SPAN;
    return VARVE_MIN(skips_ahead ? LONGEST_SPAN : rows->held_count, longest_span(storage, table));
}

/* Finds memory for the next chunk of a table that is growing to `chunk_count`. On failure the result's block
 * is NULL, after reporting. */
static varve_table_chunk place_chunk(varve_storage *storage, varve_table *table, size_t chunk_count) {
    varve_rows *rows = &table->rows;
    if (rows->held_count == 0) {
        const uint32_t span = first_span(storage, table, chunk_count);
        return (varve_table_chunk){.block = take_block(storage, table, rows->chunk_bytes * span, 1),
                                   .span = (uint8_t)span};
    }
    varve_table_chunk last = rows->chunks[rows->held_count - 1];
    if (rows->held_count == 1 && table->parked.data) { /* it is about to move there */
        last = (varve_table_chunk){.block = table->parked.data, .span = table->parked.span};
    }
    if (room_after(table, &last) > 0) {
        last.first_row = (uint16_t)(last.first_row + table->full_capacity);
        return last;
    }
    const size_t wanted = chunk_count - rows->held_count;
    const uint32_t span = next_span(storage, table, wanted);
    char *block = take_block(storage, table, table->full_bytes * span, (wanted + span - 1) / span);
    if (block && span == longest_span(storage, table) && rows->stripes_from == 0) {
        rows->stripes_from = (uint16_t)rows->held_count;
    }
    return (varve_table_chunk){.block = block, .span = (uint8_t)span};
}

static bool add_chunk(varve_storage *storage, varve_table *table, size_t chunk_count) {
    assert(table->rows.held_count < VARVE_MIN(chunk_count, table->rows.list_capacity));
    varve_directory *directory = &storage->directory;
    if (directory->unused.count == 0 && !varve_directory_reserve(storage, directory->count + 1)) {
        return false;
    }
    varve_table_chunk chunk = place_chunk(storage, table, chunk_count);
    if (!chunk.block) {
        return false;
    }
    chunk.number = directory->unused.items[--directory->unused.count];
    const uint32_t ordinal = table->rows.held_count++;
    table->rows.chunks[ordinal] = chunk;
    varve_chunk_bind(storage, table, ordinal);
    varve_stamp *stamps = varve_table_chunk_at(storage, table, ordinal)->stamps;
    memset(stamps, 0, table->column_count * sizeof *stamps);
    varve_mark_chunk_moved(storage, table, ordinal);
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

static uint32_t first_block_rows(const varve_table *table) {
    return (uint32_t)table->rows.capacity * table->rows.chunks[0].span;
}

static void list_as_reserved(varve_storage *storage, varve_table *table) {
    assert(!table->has_reserved);
    table->has_reserved = true;
    table->next_reserved = storage->reserved_tables;
    storage->reserved_tables = table;
}

/* Allocates a block for the table's only chunk to move to. */
static bool park(varve_storage *storage, varve_table *table, uint32_t capacity, uint32_t span) {
    assert(!table->parked.data && table->has_reserved);
    const uint32_t bytes = varve_table_measure(table, capacity);
    table->parked = (varve_parked_chunk){take_block(storage, table, bytes * span, 1), (uint16_t)capacity,
                                         (uint8_t)span, bytes};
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
    list_as_reserved(storage, table);
    const uint32_t capacity = capacity_for(table, count), span = first_span(storage, table, chunk_count);
    if (rows->held_count == 0) {
        rows->chunk_bytes = varve_table_measure(table, capacity);
        if (!add_chunk(storage, table, chunk_count)) {
            return VARVE_ERR_MEMORY;
        }
        varve_table_lay_out(table, capacity, NULL);
        rows->chunk_count = 1;
        varve_table_bind(storage, table);
    } else if (capacity * span > first_block_rows(table) && !park(storage, table, capacity, span)) {
        return VARVE_ERR_MEMORY;
    }
    while (rows->held_count < chunk_count) {
        if (!add_chunk(storage, table, chunk_count)) {
            return VARVE_ERR_MEMORY;
        }
    }
    return count < VARVE_SHORTCUT_ROWS || varve_shortcuts_open(storage, table) ? VARVE_OK : VARVE_ERR_MEMORY;
}

/* ---- Committing ---- */

static void move_to_parked(varve_storage *storage, varve_table *table) {
    assert(table->parked.data && table->rows.chunk_count == 1 && table->rows.count <= table->parked.capacity);
    varve_rows *rows = &table->rows;
    varve_table_chunk *first = &rows->chunks[0];
    const varve_parked_chunk old = {first->block, rows->capacity, first->span, rows->chunk_bytes};
    varve_table_lay_out(table, table->parked.capacity, &table->parked);
    first->block = table->parked.data;
    first->span = table->parked.span;
    rows->chunk_bytes = table->parked.bytes;
    table->parked = old;
    varve_table_bind(storage, table); /* the reserved chunks too, as their columns have moved with these */
}

static bool is_about_to_grow(const varve_table *table) {
    return table->parked.data &&
           (uint32_t)table->parked.capacity * table->parked.span > first_block_rows(table);
}

void varve_chunks_grow(varve_storage *storage) {
    for (varve_table *table = storage->reserved_tables; table; table = table->next_reserved) {
        if (is_about_to_grow(table)) {
            move_to_parked(storage, table);
        }
    }
}

void varve_table_make_room(varve_storage *storage, varve_table *table) {
    varve_rows *rows = &table->rows;
    if (is_about_to_grow(table)) {
        move_to_parked(storage, table);
    }
    if (varve_table_has_room(table)) {
        return;
    }
    assert(rows->chunk_count < rows->held_count && rows->tail_rows == table->full_capacity);
    rows->tail = rows->chunks[rows->chunk_count++].number;
    rows->tail_rows = 0;
}

void varve_table_drop_tail(varve_storage *storage, varve_table *table) {
    assert(table->rows.chunk_count > 1 && table->rows.tail_rows == 0);
    varve_rows *rows = &table->rows;
    release_from(storage, table, --rows->chunk_count);
    rows->tail = rows->chunks[rows->chunk_count - 1].number;
    rows->tail_rows = rows->capacity;
    table->hashes.intact_count = VARVE_MIN(table->hashes.intact_count, rows->count);
}

void varve_table_resize(varve_storage *storage, varve_table *table, uint32_t count) {
    varve_rows *rows = &table->rows;
    if (rows->held_count == 0) {
        assert(count == 0);
        return;
    }
    if (is_about_to_grow(table)) {
        move_to_parked(storage, table);
    }
    assert(count <= (uint64_t)rows->held_count * rows->capacity);
    table->hashes.intact_count = VARVE_MIN(table->hashes.intact_count, count);
    rows->count = count;
    rows->chunk_count = VARVE_MAX((count + rows->capacity - 1) / rows->capacity, 1);
    rows->tail = rows->chunks[rows->chunk_count - 1].number;
    rows->tail_rows = count - (rows->chunk_count - 1) * rows->capacity;
    release_from(storage, table, rows->chunk_count);
}

void varve_table_rewind(varve_storage *storage, varve_table *table) {
    assert(table->rows.chunk_count > 0);
    varve_rows *rows = &table->rows;
    for (uint32_t ordinal = 0; ordinal < rows->chunk_count; ordinal++) {
        varve_mark_chunk_moved(storage, table, ordinal);
    }
    rows->count = rows->tail_rows = 0;
    rows->chunk_count = 1;
    rows->tail = rows->chunks[0].number;
    if (!table->has_reserved) {
        list_as_reserved(storage, table);
    }
    storage->head.structure++;
}

void varve_table_release_reserved(varve_storage *storage, varve_table *table) {
    if (table->parked.data) {
        give_block(storage, table, table->parked.data, table->parked.bytes * table->parked.span);
        table->parked.data = NULL;
    }
    release_from(storage, table, table->rows.chunk_count);
    table->has_reserved = false;
}

void varve_table_release_chunks(varve_storage *storage, varve_table *table) {
    release_from(storage, table, 0);
    release_spares(storage, table);
    varve_release(&storage->contents, table->rows.stamps, table->rows.list_capacity, list_item_size(table));
    table->rows = (varve_rows){0};
    varve_table_forget_hashes(storage, table);
}

VARVE_COLD void varve_table_trim(varve_storage *storage, varve_table *table) {
    varve_rows *rows = &table->rows;
    assert(!table->has_reserved);
    if (rows->count == 0) {
        varve_table_release_chunks(storage, table);
        return;
    }
    release_spares(storage, table);
    if (rows->chunk_count <= rows->stripes_from) {
        rows->stripes_from = 0;
    }
    varve_memory quiet = varve_memory_quiet(&storage->contents);
    if (rows->held_count < rows->list_capacity / 2 && resize_list(storage, &quiet, table, rows->held_count)) {
        storage->contents.bytes = quiet.bytes;
    }
}

/* ---- Compacting ---- */

VARVE_COLD bool varve_table_reserve_shrink(varve_storage *storage, varve_table *table) {
    const uint32_t count = table->rows.count, capacity = capacity_for(table, count);
    if (count == 0 || count > capacity || capacity >= first_block_rows(table)) {
        return true;
    }
    list_as_reserved(storage, table);
    return park(storage, table, capacity, 1);
}

/* The pool has copied the bytes of a chunk's block from `old`. This moves the values that need more. */
static void relocate_values(const varve_table *table, uint32_t ordinal, const char *old) {
    for (uint32_t i = 1; i < table->column_count; i++) {
        char *values = varve_table_values(table, ordinal, &table->columns[i]);
        if (table->types[i]->desc.relocate) {
            varve_type_relocate(table->types[i], values, old + (values - table->rows.chunks[ordinal].block),
                                varve_table_chunk_rows(table, ordinal));
        }
    }
}

static void relocate_chunks(varve_storage *storage, varve_table *table, varve_pool *pool, size_t kept) {
    for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
        const uint32_t bytes = bytes_of(table, ordinal);
        varve_table_chunk *chunk = &table->rows.chunks[ordinal];
        const char *old = chunk->block;
        if (chunk->first_row > 0) {
            chunk->block = chunk[-1].block;
        } else if (pool_for(storage, table, bytes) == pool) {
            varve_map_remove(&storage->directory.by_address, block_key(chunk->block, bytes), chunk->block);
            chunk->block = varve_pool_relocate(pool, kept, chunk->block);
            varve_map_insert(&storage->directory.by_address, block_key(chunk->block, bytes), chunk->block);
        }
        if (chunk->block != old) {
            relocate_values(table, ordinal, old);
        }
    }
}

static void compact_pool(varve_storage *storage, varve_pool *pool) {
    const size_t kept = varve_pool_begin_compaction(pool);
    for (size_t i = 0; i < storage->tables.count; i++) {
        relocate_chunks(storage, storage->tables.items[i], pool, kept);
    }
    varve_pool_end_compaction(&storage->contents, pool, kept);
}

VARVE_COLD void varve_chunks_compact(varve_storage *storage) {
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *table = storage->tables.items[i];
        if (table->rows.count == 0) {
            varve_table_release_chunks(storage, table);
            continue;
        }
        varve_table_resize(storage, table, table->rows.count);
        if (table->rows.chunk_count <= table->rows.stripes_from) {
            table->rows.stripes_from = 0;
        }
        if (table->parked.data) {
            move_to_parked(storage, table);
        }
    }
    varve_storage_release_reserved(storage);

    for (size_t i = 0; i < VARVE_CHUNK_POOLS; i++) {
        compact_pool(storage, &storage->chunk_pools[i]);
    }
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table_bind(storage, storage->tables.items[i]);
        release_spares(storage, storage->tables.items[i]);
    }
    if (storage->directory.by_address.count == 0) {
        varve_directory_reset(storage);
    }
}

/* ---- From an address to an entity ---- */

static varve_entity owner_in_block(const varve_storage *storage, const char *data, uintptr_t address) {
    /* A block that holds rows begins with a live handle, whose record leads back to it. */
    const uint32_t location = varve_detail_locate(&storage->head, *(const varve_entity *)(const void *)data);
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    if (chunk->block != data || chunk->first_row > 0) {
        return 0;
    }
    const varve_table *table = varve_table_of(chunk);
    const size_t before = VARVE_MIN((size_t)chunk->ordinal * table->full_capacity, table->rows.count);
    const size_t count = VARVE_MIN(table->rows.count - before, (size_t)chunk->span * table->full_capacity);
    for (uint32_t i = 1; i < table->column_count; i++) {
        const varve_column_layout *column = &table->columns[i];
        const uintptr_t offset = address - (uintptr_t)varve_detail_origin(chunk, column);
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
