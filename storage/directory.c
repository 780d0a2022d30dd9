#include "storage/directory.h"

#include "storage/shortcuts.h"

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

void varve_chunk_bind(varve_storage *storage, varve_table *table, uint32_t ordinal) {
    const varve_table_chunk *chunk = &table->rows.chunks[ordinal];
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
}

void varve_chunk_unbind(varve_storage *storage, const varve_table *table, uint32_t number) {
    storage->head.chunks[number] = chunk_of_the_dead;
    varve_shortcuts_unbind(storage, table, number);
    storage->directory.unused.items[storage->directory.unused.count++] = number;
}

void varve_table_bind(varve_storage *storage, varve_table *table) {
    varve_rows *rows = &table->rows;
    for (uint32_t ordinal = 0; ordinal < rows->held_count; ordinal++) {
        if (rows->chunks[ordinal].number != 0) {
            varve_chunk_bind(storage, table, ordinal);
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
        if (!storage->head.chunks[number].block) {
            directory->unused.items[directory->unused.count++] = (uint32_t)number;
        }
    }
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *table = storage->tables.items[i];
        varve_rows *rows = &table->rows;
        if (rows->chunk_count > 0 && rows->tail == 0) {
            rows->tail = rows->chunks[rows->chunk_count - 1].number =
                directory->unused.items[--directory->unused.count];
            varve_chunk_bind(storage, table, rows->chunk_count - 1);
        }
    }
}
