#include "storage/archetype.h"

#include "storage/storage.h"

#include <assert.h>
#include <stdlib.h>

/* An archetype, its types and its saved columns are one block. */
static size_t archetype_size(size_t column_count) {
    return sizeof(varve_archetype) + column_count * (sizeof(varve_type *) + sizeof(varve_saved_column));
}

static int compare_names(const void *left, const void *right) {
    return strcmp((*(varve_type *const *)left)->desc.name, (*(varve_type *const *)right)->desc.name);
}

static uint32_t saved_align(const varve_type *type) {
    if (!type) {
        return sizeof(varve_entity);
    }
    return type->is_boxed ? 1 : (uint32_t)type->desc.align;
}

/* The most aligned columns come first, so none needs padding. */
static void lay_out_saved_rows(varve_archetype *archetype, varve_saved_column *columns) {
    varve_row_layout *layout = &archetype->layout;
    uint32_t aligns = 0;
    for (uint32_t i = 0; i < layout->column_count; i++) {
        aligns |= saved_align(archetype->types[i]);
    }
    layout->columns = columns;
    layout->align = (uint16_t)(1U << varve_highest_bit(aligns));
    for (uint32_t align; aligns; aligns -= align) {
        align = 1U << varve_highest_bit(aligns);
        for (uint32_t i = 0; i < layout->column_count; i++) {
            const varve_type *type = archetype->types[i];
            if (saved_align(type) == align && !(type && type->is_boxed)) {
                columns[i].size = (uint32_t)(type ? type->desc.size : sizeof(varve_entity));
                columns[i].offset = layout->row_bytes;
                layout->row_bytes += columns[i].size;
            }
        }
    }
}

varve_archetype *varve_archetype_create(varve_storage *storage, varve_table *table,
                                        const varve_component *components, size_t count) {
    varve_archetype *archetype = varve_allocate(&storage->memory, 1, archetype_size(count + 1), "a table");
    if (!archetype) {
        return NULL;
    }
    archetype->layout = (varve_row_layout){.column_count = (uint32_t)count + 1, .is_archetype = true};
    archetype->table = table;
    archetype->data_bytes = sizeof(varve_entity);
    for (size_t i = 0; i < count; i++) {
        varve_type *type = archetype->types[i + 1] = varve_type_of(storage, components[i]);
        assert(type);
        archetype->hash += type->name_hash;
        archetype->data_bytes += (uint32_t)type->desc.size;
    }
    qsort(archetype->types + 1, count, sizeof *archetype->types, compare_names);
    for (uint32_t column = 1; column <= count; column++) {
        if (archetype->types[column]->is_boxed) {
            archetype->boxes_first = archetype->boxes_end > 0 ? archetype->boxes_first : column;
            archetype->boxes_end = column + 1;
        }
    }
    lay_out_saved_rows(archetype, (varve_saved_column *)(void *)(archetype->types + count + 1));
    return archetype;
}

static void release_if_unused(varve_memory *memory, varve_archetype *archetype) {
    if (!archetype->table && archetype->saved_count == 0) {
        varve_release(memory, archetype, 1, archetype_size(archetype->layout.column_count));
    }
}

void varve_archetype_detach_table(varve_memory *memory, varve_archetype *archetype) {
    assert(archetype->table);
    archetype->table = NULL;
    release_if_unused(memory, archetype);
}

void varve_archetype_retain(varve_archetype *archetype) {
    assert(archetype->table);
    if (archetype->saved_count++ == 0) {
        for (uint32_t i = 1; i < archetype->layout.column_count; i++) {
            archetype->types[i]->references++;
        }
    }
}

void varve_archetype_release(varve_memory *memory, varve_archetype *archetype) {
    assert(archetype->saved_count > 0);
    if (--archetype->saved_count == 0) {
        for (uint32_t i = 1; i < archetype->layout.column_count; i++) {
            varve_type_release(memory, archetype->types[i]);
        }
        release_if_unused(memory, archetype);
    }
}

int varve_archetype_order(const varve_archetype *archetype, const varve_archetype *other) {
    if (archetype->hash != other->hash) {
        return archetype->hash < other->hash ? -1 : 1;
    }
    const uint32_t count = archetype->layout.column_count, other_count = other->layout.column_count;
    for (uint32_t i = 1; archetype != other && i < count && i < other_count; i++) {
        const int order = compare_names(&archetype->types[i], &other->types[i]);
        if (order != 0) {
            return order;
        }
    }
    return (int)count - (int)other_count;
}

uint32_t varve_archetype_column(const varve_archetype *archetype, const char *name) {
    for (uint32_t low = 1, high = archetype->layout.column_count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        const int order = strcmp(archetype->types[middle]->desc.name, name);
        if (order == 0) {
            return middle;
        }
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return 0;
}
