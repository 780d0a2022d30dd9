#include "storage/directory.h"

#include "storage/shortcuts.h"

#include <assert.h>
#include <string.h>

static const varve_column_layout no_columns[1];

/* Chunk 0, where the records of dead slots point. It is the whole directory of a storage with no chunks.
 * Never written. */
static const varve_chunk empty_chunk = {.lookup = no_columns};

/* ---- Growing ahead of need ---- */

enum {
    LEAST_GROWN_AHEAD = 512, /* chunks */
    ZEROED_AT_ONCE = 32 << 10
};

static void drop_next_block(varve_storage *storage) {
    varve_directory *directory = &storage->directory;
    varve_release(&storage->contents, directory->next_block, directory->next_bytes, 1);
    directory->next_block = NULL;
    directory->next_bytes = directory->zeroed_bytes = 0;
}

/* Doubling the directory and every shortcut in one call would take milliseconds, nearly all in page faults.
 * So while the last eighth of the numbers is used up, each new one touches a slice of the next block. The
 * shortcuts move one by one, and the directory last. Without the memory, they double when they must. */
static void grow_ahead(varve_storage *storage) {
    varve_directory *directory = &storage->directory;
    const size_t capacity = directory->capacity * 2;
    varve_shortcut *shortcut = varve_shortcuts_find_short(storage, capacity);
    const size_t bytes = capacity * (shortcut ? VARVE_PLACE_BYTES : sizeof(varve_chunk));
    if (directory->next_bytes != bytes) {
        drop_next_block(storage);
        varve_memory quiet = varve_memory_quiet(&storage->contents);
        if (!(directory->next_block = varve_allocate_aligned(&quiet, bytes, VARVE_PLAIN_ALIGN, ""))) {
            return;
        }
        storage->contents.bytes = quiet.bytes;
        directory->next_bytes = bytes;
    }
    const size_t slice = VARVE_MIN(bytes - directory->zeroed_bytes, ZEROED_AT_ONCE);
    memset(directory->next_block + directory->zeroed_bytes, 0, slice);
    if ((directory->zeroed_bytes += slice) < bytes) {
        return;
    }
    if (shortcut) {
        varve_shortcut_move(&storage->contents, shortcut, directory->next_block, capacity);
    } else {
        memcpy(directory->next_block, storage->head.chunks, directory->count * sizeof(varve_chunk));
        varve_release(&storage->contents, storage->head.chunks, directory->capacity, sizeof(varve_chunk));
        storage->head.chunks = (varve_chunk *)(void *)directory->next_block;
        directory->capacity = capacity;
    }
    directory->next_block = NULL;
    directory->next_bytes = directory->zeroed_bytes = 0;
}

/* ---- Numbers ---- */

void varve_directory_reset(varve_storage *storage) {
    varve_directory *directory = &storage->directory;
    if (directory->capacity > 0) {
        varve_release(&storage->contents, storage->head.chunks, directory->capacity, sizeof(varve_chunk));
    }
    drop_next_block(storage);
    varve_shortcuts_discard(storage);
    VARVE_DISCARD(&storage->contents, &directory->unused);
    varve_map_discard(&storage->contents, &directory->by_address);
    *directory = (varve_directory){.count = 1};
    storage->head.chunks = (varve_chunk *)&empty_chunk;
}

/* Puts a number on the free list. Its entry's `ordinal` holds its position in that list. */
static void put_unused(varve_storage *storage, size_t place, uint32_t number) {
    assert(place < storage->directory.unused.capacity && number > 0);
    storage->directory.unused.items[place] = number;
    storage->head.chunks[number] = empty_chunk;
    storage->head.chunks[number].ordinal = place & VARVE_MAX_CHUNKS;
}

bool varve_directory_reserve(varve_storage *storage, size_t count) {
    varve_directory *directory = &storage->directory;
    if (!VARVE_RESERVE(&storage->contents, &directory->unused, count, "the chunk directory") ||
        !varve_dirty_set_reserve(&storage->memory, &storage->dirty.chunks, count)) {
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
        chunks[0] = empty_chunk;
        storage->head.chunks = chunks;
        drop_next_block(storage);
    } else if (count > directory->count && directory->capacity >= LEAST_GROWN_AHEAD &&
               count > directory->capacity / 8 * 7) {
        grow_ahead(storage);
    }
    for (; directory->count < count; directory->count++) {
        put_unused(storage, directory->unused.count++, (uint32_t)directory->count);
    }
    return true;
}

void varve_directory_trim(varve_storage *storage, size_t least) {
    varve_directory *directory = &storage->directory;
    if (directory->by_address.count == 0) {
        varve_directory_reset(storage);
        return;
    }
    while (directory->count > least && !storage->head.chunks[directory->count - 1].block) {
        directory->count--;
    }
    size_t kept = 0;
    for (size_t i = 0; i < directory->unused.count; i++) {
        if (directory->unused.items[i] < directory->count) {
            put_unused(storage, kept++, directory->unused.items[i]);
        }
    }
    directory->unused.count = kept;
    drop_next_block(storage);
    VARVE_SHRINK(&storage->contents, &directory->unused, directory->count);
    varve_shrink(&storage->contents, &storage->head.chunks, &directory->capacity, directory->count,
                 sizeof(varve_chunk));
    varve_map_shrink(&storage->contents, &directory->by_address);
    varve_shortcuts_shrink(storage, directory->capacity);
}

void varve_chunk_bind(varve_storage *storage, varve_table *table, uint32_t ordinal) {
    const varve_table_chunk *chunk = &table->rows.chunks[ordinal];
    assert(ordinal < table->rows.held_count && chunk->number > 0 && chunk->number < storage->directory.count);
    storage->head.chunks[chunk->number] =
        (varve_chunk){.block = chunk->block,
                      .lookup = table->lookup,
                      .stamps = table->rows.stamps + (size_t)ordinal * table->column_count,
                      .lookup_mask = table->lookup_mask,
                      .first_row = chunk->first_row,
                      .page_shift = table->page_shift & 15U,
                      .ordinal = ordinal & VARVE_MAX_CHUNKS,
                      .span = chunk->span};
    varve_shortcuts_bind(storage, table, chunk->number);
    if (ordinal == 0) {
        table->binding++;
        storage->head.bindings++;
    }
    varve_move_plan_end(&storage->move_plan);
    varve_sparse_cursor_close(&storage->sparse_cursor);
}

void varve_chunk_unbind(varve_storage *storage, const varve_table *table, uint32_t number) {
    varve_shortcuts_unbind(storage, table, number);
    put_unused(storage, storage->directory.unused.count++, number);
    varve_detail_touch(&storage->head, number);
}

void varve_table_bind(varve_storage *storage, varve_table *table) {
    varve_rows *rows = &table->rows;
    for (uint32_t ordinal = 0; ordinal < rows->held_count; ordinal++) {
        varve_chunk_bind(storage, table, ordinal);
    }
    rows->tail = rows->chunk_count > 0 ? rows->chunks[rows->chunk_count - 1].number : 0;
}

/* Snapshots identify chunks by number, so under its new number every row of the chunk is dirty. */
static void give_number(varve_storage *storage, varve_table *table, uint32_t ordinal, uint32_t number) {
    table->rows.chunks[ordinal].number = number;
    table->rows.tail = table->rows.chunks[table->rows.chunk_count - 1].number;
    varve_chunk_bind(storage, table, ordinal);
    varve_dirty_add_vacated(&storage->head.chunks[number], 0, table->full_capacity);
}

void varve_chunk_renumber(varve_storage *storage, varve_table *table, uint32_t ordinal, uint32_t number) {
    assert(number > 0 && number < storage->directory.count && ordinal < table->rows.chunk_count);
    const uint32_t old = table->rows.chunks[ordinal].number;
    const varve_chunk holder = storage->head.chunks[number];
    if (old == number) {
        return;
    }
    varve_shortcuts_unbind(storage, table, old);
    if (holder.block) {
        varve_shortcuts_unbind(storage, varve_table_of(&holder), number);
        give_number(storage, varve_table_of(&holder), holder.ordinal, old);
    } else {
        put_unused(storage, holder.ordinal, old);
    }
    give_number(storage, table, ordinal, number);
    varve_detail_touch(&storage->head, old);
    varve_detail_touch(&storage->head, number);
}
