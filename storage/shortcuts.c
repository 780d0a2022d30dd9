#include "storage/shortcuts.h"

#include <assert.h>

static varve_shortcut *entry_for(varve_storage *storage, uint32_t id) {
    return &storage->head.shortcuts[id % VARVE_SHORTCUT_COUNT];
}

/* A write through a shortcut does not update row ticks, so a column that has them gets no shortcut. */
static bool applies_to(const varve_shortcut *shortcut, const varve_column_layout *column) {
    return shortcut->id == column->id && shortcut->size == column->size && !column->tracks_rows;
}

static void bind_column(varve_storage *storage, const varve_column_layout *column, uint32_t number) {
    varve_shortcut *shortcut = entry_for(storage, column->id);
    if (applies_to(shortcut, column)) {
        assert(number < shortcut->capacity);
        const varve_chunk *chunk = &storage->head.chunks[number];
        shortcut->places[number] =
            (varve_column_place){varve_detail_cell(chunk, column, 0), &chunk->stamps[column->index]};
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
            shortcut->places[number] = (varve_column_place){0};
        }
    }
}

static void release(varve_storage *storage, varve_shortcut *shortcut) {
    varve_release(&storage->contents, shortcut->places, shortcut->capacity, sizeof *shortcut->places);
    *shortcut = (varve_shortcut){0};
}

static bool lengthen(varve_storage *storage, varve_shortcut *shortcut, size_t count) {
    const size_t old_capacity = shortcut->capacity;
    if (!varve_grow(&storage->contents, &shortcut->places, &shortcut->capacity, count,
                    sizeof *shortcut->places, "the chunk directory")) {
        return false;
    }
    memset(shortcut->places + old_capacity, 0,
           (shortcut->capacity - old_capacity) * sizeof *shortcut->places);
    return true;
}

/* An entry stays with the first component to take it, until that is unregistered or changes its size. */
static bool is_free(const varve_storage *storage, const varve_shortcut *shortcut) {
    const varve_type *holder = varve_type_of(storage, (varve_component){shortcut->id});
    return !holder || holder->desc.size != shortcut->size;
}

static bool open_one(varve_storage *storage, varve_shortcut *shortcut, const varve_column_layout *column) {
    release(storage, shortcut);
    if (!lengthen(storage, shortcut, storage->directory.capacity)) {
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
        if (column->size > 0 && !column->tracks_rows && is_free(storage, shortcut) &&
            !open_one(storage, shortcut, column)) {
            return false;
        }
    }
    return true;
}

bool varve_shortcuts_reserve(varve_storage *storage, size_t count) {
    for (uint32_t i = 0; i < VARVE_SHORTCUT_COUNT; i++) {
        varve_shortcut *shortcut = &storage->head.shortcuts[i];
        if (shortcut->places && shortcut->capacity < count && !lengthen(storage, shortcut, count)) {
            return false;
        }
    }
    return true;
}

void varve_shortcuts_shrink(varve_storage *storage, size_t count) {
    for (uint32_t i = 0; i < VARVE_SHORTCUT_COUNT; i++) {
        varve_shortcut *shortcut = &storage->head.shortcuts[i];
        varve_shrink(&storage->contents, &shortcut->places, &shortcut->capacity, count,
                     sizeof *shortcut->places);
    }
}

void varve_shortcuts_discard(varve_storage *storage) {
    for (uint32_t i = 0; i < VARVE_SHORTCUT_COUNT; i++) {
        release(storage, &storage->head.shortcuts[i]);
    }
}

void varve_shortcuts_swap(varve_storage *storage, varve_storage *other) {
    for (uint32_t i = 0; i < VARVE_SHORTCUT_COUNT; i++) {
        VARVE_EXCHANGE(varve_shortcut, storage->head.shortcuts[i], other->head.shortcuts[i]);
    }
}
