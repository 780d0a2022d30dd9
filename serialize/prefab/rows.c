#include "serialize/prefab/rows.h"

#include <stdlib.h>

static void add_cells(varve_draft *draft, varve_loose_row *rows, const varve_content_column *column,
                      const uint32_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *value = column->type->size > 0 ? varve_column_value(column, i) : NULL;
        VARVE_DRAFT_PUSH(draft, &rows[numbers[i]].cells, (varve_loose_cell){column->type, value, false});
    }
}

varve_loose_row *varve_rows_read(varve_draft *draft, const varve_content *content) {
    const varve_content_view *view = &content->view;
    varve_loose_row *rows = varve_draft_take(draft, view->entity_count, sizeof *rows);
    if (!rows) {
        return NULL;
    }
    for (size_t number = 0; number < view->entity_count; number++) {
        rows[number].parent = view->parents ? view->parents[number] : -1;
    }
    for (size_t i = 0; i < view->block_count; i++) {
        for (size_t j = 0; j < view->blocks[i].column_count; j++) {
            add_cells(draft, rows, &view->blocks[i].columns[j], view->blocks[i].entities,
                      view->blocks[i].count);
        }
    }
    for (size_t i = 0; i < view->sparse_count; i++) {
        add_cells(draft, rows, &view->sparse[i].column, view->sparse[i].entities, view->sparse[i].count);
    }
    for (size_t i = 0; i < view->off_count; i++) {
        for (size_t j = 0; j < view->off[i].count; j++) {
            varve_loose_row *row = &rows[view->off[i].entities[j]];
            for (size_t k = 0; k < row->cells.count; k++) {
                row->cells.items[k].is_off |= row->cells.items[k].type == view->off[i].column.type;
            }
        }
    }
    return varve_draft_ok(draft) ? rows : NULL;
}

/* ---- Blocks ---- */

static size_t count_columns(const varve_loose_row *row) {
    size_t count = 0;
    while (count < row->cells.count && !(row->cells.items[count].type->flags & VARVE_SPARSE)) {
        count++;
    }
    return count;
}

static int compare_archetypes(const varve_loose_row *a, const varve_loose_row *b) {
    const size_t count = count_columns(a), other_count = count_columns(b);
    for (size_t i = 0; i < count && i < other_count; i++) {
        const uint32_t id = varve_content_type(a->cells.items[i].type)->id;
        const uint32_t other = varve_content_type(b->cells.items[i].type)->id;
        if (id != other) {
            return id < other ? -1 : 1;
        }
    }
    return (count > other_count) - (count < other_count);
}

static int by_archetype(const void *left, const void *right) {
    const varve_loose_row *a = *(const varve_loose_row *const *)left,
                          *b = *(const varve_loose_row *const *)right;
    const int order = compare_archetypes(a, b);
    return order != 0 ? order : (a->number > b->number) - (a->number < b->number);
}

static void copy_cell(const varve_content_column *column, size_t row, const varve_loose_cell *cell) {
    if (cell->value) {
        memcpy(varve_column_value(column, row), cell->value, column->type->size);
    }
}

static varve_status write_block(varve_draft *draft, varve_content *content, varve_loose_row *const *rows,
                                size_t count) {
    const size_t column_count = count_columns(*rows);
    varve_content_column *columns = varve_draft_take(draft, column_count, sizeof *columns);
    if (!columns) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < column_count; i++) {
        columns[i].type = (*rows)->cells.items[i].type;
    }
    uint32_t *numbers;
    const varve_status status = varve_content_add_block(content, columns, column_count, count, &numbers);
    for (size_t row = 0; status == VARVE_OK && row < count; row++) {
        numbers[row] = rows[row]->number;
        for (size_t i = 0; i < column_count; i++) {
            copy_cell(&columns[i], row, &rows[row]->cells.items[i]);
        }
    }
    return status;
}

/* ---- Lists ---- */

/* One type's sparse values and switches. They are counted, and then filled in. */
typedef struct lists {
    varve_content_column column;
    uint32_t *holders, *off;
    size_t holder_count, off_count;
} lists;

static void list_cells(lists *by_type, varve_loose_row *const *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < rows[i]->cells.count; j++) {
            const varve_loose_cell *cell = &rows[i]->cells.items[j];
            lists *into = &by_type[varve_content_type(cell->type)->id];
            if (into->holders) {
                into->holders[into->holder_count] = rows[i]->number;
                copy_cell(&into->column, into->holder_count, cell);
            }
            if (into->off && cell->is_off) {
                into->off[into->off_count] = rows[i]->number;
            }
            into->holder_count += (cell->type->flags & VARVE_SPARSE) != 0;
            into->off_count += cell->is_off;
        }
    }
}

/* The rows are in the order of their numbers. */
static varve_status write_lists(varve_draft *draft, varve_content *content, varve_loose_row *const *rows,
                                size_t count) {
    lists *by_type = varve_draft_take(draft, content->types.count, sizeof *by_type);
    if (!by_type) {
        return VARVE_ERR_MEMORY;
    }
    list_cells(by_type, rows, count);
    for (size_t i = 0; i < content->types.count; i++) {
        lists *each = &by_type[i];
        each->column.type = content->types.items[i];
        if ((each->holder_count > 0 && varve_content_add_sparse(content, &each->column, each->holder_count,
                                                                &each->holders) != VARVE_OK) ||
            (each->off_count > 0 &&
             varve_content_add_off(content, each->column.type, each->off_count, &each->off) != VARVE_OK)) {
            return varve_content_status(content);
        }
        each->holder_count = each->off_count = 0;
    }
    list_cells(by_type, rows, count);
    return VARVE_OK;
}

/* ---- The whole ---- */

static varve_entity renumber(varve_entity reference, void *rows) {
    return (varve_entity)((const varve_loose_row *)rows)[reference - 1].number + 1;
}

static void renumber_column(const varve_content_column *column, size_t count, void *rows) {
    varve_shape_remap(&varve_content_type(column->type)->shape, (void *)column->values, count, renumber,
                      rows);
}

varve_status varve_rows_write(varve_draft *draft, varve_content *content, varve_loose_row *rows,
                              const uint32_t *order, size_t count) {
    varve_loose_row **listed = varve_draft_take(draft, count, sizeof *listed);
    if (!listed) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        listed[i] = &rows[order[i]];
        listed[i]->number = (uint32_t)i;
    }
    content->view.entity_count = content->blocks.count = content->sparse.count = content->off.count = 0;
    int32_t *parents;
    varve_status status = varve_content_set_entities(content, count, &parents, NULL);
    if (status != VARVE_OK || (status = write_lists(draft, content, listed, count)) != VARVE_OK) {
        return status;
    }
    for (size_t i = 0; i < count; i++) {
        parents[i] = listed[i]->parent < 0 ? -1 : (int32_t)rows[listed[i]->parent].number;
    }
    qsort(listed, count, sizeof *listed, by_archetype);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_archetypes(listed[first], listed[end]) == 0) {
            end++;
        }
        if ((status = write_block(draft, content, listed + first, end - first)) != VARVE_OK) {
            return status;
        }
    }
    varve_content_each_column(content, renumber_column, rows);
    return varve_content_order(content);
}
