#include "storage/shortcuts.h"

#include <assert.h>

static varve_shortcut *entry_for(varve_storage *storage, uint32_t id) {
    return &storage->head.shortcuts[id % VARVE_SHORTCUT_COUNT];
}

varve_column_place varve_shortcut_place(const varve_chunk *chunk, const varve_column_layout *column) {
    varve_column_place place = {.values = varve_detail_cell(chunk, column, 0),
                                .page_shift = chunk->page_shift};
    if (column->tracks_rows == VARVE_TRACKS_POINTERS) {
        return place; /* a write must note its loan too */
    }
    place.stamp = &chunk->stamps[column->index];
    if (column->tracks_rows) {
        place.ticks = varve_detail_row_ticks(chunk, column, 0);
        place.band_distance = (uint32_t)(place.values - (char *)varve_detail_band_tick(chunk, column, 0));
        place.band_row = chunk->first_row % VARVE_BAND_ROWS;
    }
    return place;
}

static void bind_column(varve_storage *storage, const varve_column_layout *column, uint32_t number) {
    varve_shortcut *shortcut = entry_for(storage, column->id);
    if (shortcut->id == column->id && shortcut->size == column->size) {
        assert(number < shortcut->capacity);
        shortcut->places[number] = varve_shortcut_place(&storage->head.chunks[number], column);
        shortcut->values[number] = shortcut->places[number].values;
    }
}

void varve_shortcuts_bind(varve_storage *storage, const varve_table *table, uint32_t number) {
    for (uint32_t i = 1; i < table->column_count; i++) {
        bind_column(storage, &table->columns[i], number);
    }
}

void varve_shortcuts_unbind(varve_storage *storage, const varve_table *table, uint32_t number) {
    for (uint32_t i = 1; i < table->column_count; i++) {
        varve_shortcut *shortcut = entry_for(storage, table->columns[i].id);
        if (shortcut->id == table->columns[i].id) {
            assert(number < shortcut->capacity);
            shortcut->values[number] = NULL;
            shortcut->places[number] = (varve_column_place){0};
        }
    }
}

static void release(varve_memory *memory, varve_shortcut *shortcut) {
    varve_release(memory, shortcut->places, shortcut->capacity, VARVE_PLACE_BYTES);
    *shortcut = (varve_shortcut){0};
}

void varve_shortcut_move(varve_memory *memory, varve_shortcut *shortcut, void *block, size_t capacity) {
    varve_column_place *places = block;
    const varve_shortcut resized = {(char **)(void *)(places + capacity), places, shortcut->id,
                                    shortcut->size, capacity};
    for (size_t i = 0; i < VARVE_MIN(capacity, shortcut->capacity); i++) {
        resized.values[i] = shortcut->values[i];
        resized.places[i] = shortcut->places[i];
    }
    release(memory, shortcut);
    *shortcut = resized;
}

static bool resize(varve_memory *memory, varve_shortcut *shortcut, size_t capacity) {
    void *block = varve_allocate(memory, capacity, VARVE_PLACE_BYTES, "the chunk directory");
    if (block) {
        varve_shortcut_move(memory, shortcut, block, capacity);
    }
    return block != NULL;
}

/* An entry stays with the first component to take it, until that is unregistered or changes its size. */
static bool is_free(const varve_storage *storage, const varve_shortcut *shortcut) {
    const varve_type *holder = varve_type_of(storage, (varve_component){shortcut->id});
    return !holder || holder->desc.size != shortcut->size;
}

static bool open_one(varve_storage *storage, varve_shortcut *shortcut, const varve_column_layout *column) {
    release(&storage->contents, shortcut);
    if (!resize(&storage->contents, shortcut, storage->directory.capacity)) {
        return false;
    }
    shortcut->id = column->id;
    shortcut->size = column->size;
    const varve_table_list *tables = &storage->registry.items[column->id].tables;
    for (size_t i = 0; i < tables->count; i++) {
        const varve_table *table = tables->items[i];
        for (uint32_t ordinal = 0; ordinal < table->rows.held_count; ordinal++) {
            bind_column(storage, varve_table_column(table, column->id), table->rows.chunks[ordinal].number);
        }
    }
    return true;
}

bool varve_shortcuts_open(varve_storage *storage, const varve_table *table) {
    for (uint32_t i = 1; i < table->column_count; i++) {
        const varve_column_layout *column = &table->columns[i];
        varve_shortcut *shortcut = entry_for(storage, column->id);
        if (column->size > 0 && is_free(storage, shortcut) && !open_one(storage, shortcut, column)) {
            return false;
        }
    }
    return true;
}

varve_shortcut *varve_shortcuts_find_short(varve_storage *storage, size_t count) {
    for (uint32_t i = 0; i < VARVE_SHORTCUT_COUNT; i++) {
        if (storage->head.shortcuts[i].places && storage->head.shortcuts[i].capacity < count) {
            return &storage->head.shortcuts[i];
        }
    }
    return NULL;
}

bool varve_shortcuts_reserve(varve_storage *storage, size_t count) {
    for (varve_shortcut *shortcut; (shortcut = varve_shortcuts_find_short(storage, count));) {
        if (!resize(&storage->contents, shortcut, count)) {
            return false;
        }
    }
    return true;
}

void varve_shortcuts_shrink(varve_storage *storage, size_t count) {
    for (uint32_t i = 0; i < VARVE_SHORTCUT_COUNT; i++) {
        varve_shortcut *shortcut = &storage->head.shortcuts[i];
        varve_memory quiet = varve_memory_quiet(&storage->contents);
        if (count < shortcut->capacity / 2 && resize(&quiet, shortcut, count)) {
            storage->contents.bytes = quiet.bytes;
        }
    }
}

void varve_shortcuts_discard(varve_storage *storage) {
    for (uint32_t i = 0; i < VARVE_SHORTCUT_COUNT; i++) {
        release(&storage->contents, &storage->head.shortcuts[i]);
    }
}

void varve_shortcuts_swap(varve_storage *storage, varve_storage *other) {
    for (uint32_t i = 0; i < VARVE_SHORTCUT_COUNT; i++) {
        VARVE_EXCHANGE(varve_shortcut, storage->head.shortcuts[i], other->head.shortcuts[i]);
    }
}
