#include "serialize/content/regroup.h"

#include "serialize/content/keyed_rows.h"
#include "serialize/content/lists.h"

#include <assert.h>
#include <stdlib.h>

typedef struct regrouping {
    varve_binder *binder;
    const varve_content_view *view;
    varve_content_list *joined;
    size_t joined_count;
} regrouping;

/* Sorts the content's lists into those that are joined to the blocks and those that stay lists. */
static bool choose_lists(regrouping *work, varve_regrouped *result) {
    const varve_content_view *view = work->view;
    const size_t id_count = work->binder->world->storage.registry.count;
    uint32_t *sources =
        varve_workspace_take_zeroed(&work->binder->space, id_count, sizeof *sources); /* by the world's id */
    varve_content_list *kept =
        sources ? varve_binder_take(work->binder, view->sparse_count, sizeof *kept) : NULL;
    if (!kept || !(work->joined = varve_binder_take(work->binder, view->sparse_count, sizeof *kept))) {
        return false;
    }
    for (size_t i = 0; i < view->type_count; i++) {
        const varve_type *target = varve_binder_target(work->binder, varve_content_type(view->types[i]));
        sources[target ? target->id : 0]++;
    }
    result->lists = kept;
    for (size_t i = 0; i < view->sparse_count; i++) {
        const varve_content_list *list = &view->sparse[i];
        const varve_type *target = varve_binder_target(work->binder, varve_content_type(list->column.type));
        if (target && (!varve_type_is_sparse(target) || sources[target->id] > 1)) {
            work->joined[work->joined_count++] = *list;
        } else {
            kept[result->list_count++] = *list;
        }
    }
    return true;
}

/* Returns the rows of all blocks, each block's together and sorted, or NULL after reporting. */
static varve_keyed_row *sort_rows(const regrouping *work, size_t *piece_count) {
    const varve_content_view *view = work->view;
    varve_list_index index;
    varve_keyed_row *all = varve_binder_take(work->binder, view->entity_count, sizeof *all);
    if (!all || !varve_list_index_build(&index, &work->binder->space, work->joined, work->joined_count,
                                        view->entity_count)) {
        return NULL;
    }
    varve_keyed_row *rows = all;
    for (size_t i = 0; i < view->block_count; i++) {
        const varve_content_block *block = &view->blocks[i];
        for (uint32_t row = 0; row < block->count; row++) {
            size_t count;
            const uint32_t *lists = varve_lists_of(&index, block->entities[row], &count);
            rows[row] = (varve_keyed_row){lists, (uint32_t)count, row};
        }
        varve_keyed_rows_sort(rows, block->count);
        for (size_t at = 0; at < block->count; at += varve_keyed_rows_alike(rows + at, block->count - at)) {
            ++*piece_count;
        }
        rows += block->count;
    }
    return all;
}

/* Makes a block of `count` rows that have the same keys. */
static bool make_piece(const regrouping *work, const varve_content_block *block, const varve_keyed_row *rows,
                       size_t count, varve_content_block *piece) {
    const size_t column_count = block->column_count + rows->key_count;
    uint32_t *entities = varve_binder_take(work->binder, count, sizeof *entities);
    varve_content_column *columns =
        entities ? varve_binder_take(work->binder, column_count, sizeof *columns) : NULL;
    if (!columns) {
        return false;
    }
    for (size_t row = 0; row < count; row++) {
        entities[row] = block->entities[rows[row].row];
    }
    for (size_t i = 0; i < column_count; i++) {
        const varve_content_list *list =
            i < block->column_count ? NULL : &work->joined[rows->keys[i - block->column_count]];
        const varve_content_column *from = list ? &list->column : &block->columns[i];
        const size_t size = from->type->size;
        char *values = varve_binder_take(work->binder, count, size);
        if (!values) {
            return false;
        }
        for (size_t row = 0; size > 0 && row < count; row++) {
            const size_t place = list ? varve_list_place(list, entities[row]) : rows[row].row;
            assert(place != SIZE_MAX);
            memcpy(values + row * size, varve_column_value(from, place), size);
        }
        columns[i] = (varve_content_column){from->type, values};
    }
    qsort(columns, column_count, sizeof *columns, varve_compare_columns);
    *piece = (varve_content_block){count, entities, column_count, columns};
    return true;
}

static bool split_blocks(const regrouping *work, varve_regrouped *result) {
    result->block_count = 0;
    const varve_keyed_row *rows = sort_rows(work, &result->block_count);
    varve_content_block *piece =
        rows ? varve_binder_take(work->binder, result->block_count, sizeof *piece) : NULL;
    if (!piece) {
        return false;
    }
    result->blocks = piece;
    for (size_t i = 0; i < work->view->block_count; i++) {
        const varve_content_block *block = &work->view->blocks[i];
        for (size_t left = block->count, count; left > 0; left -= count, rows += count, piece++) {
            count = varve_keyed_rows_alike(rows, left);
            if (count == block->count && rows->key_count == 0) {
                *piece = *block;
            } else if (!make_piece(work, block, rows, count, piece)) {
                return false;
            }
        }
    }
    return true;
}

bool varve_regroup(varve_binder *binder, const varve_content_view *view, varve_regrouped *result) {
    regrouping work = {.binder = binder, .view = view};
    *result = (varve_regrouped){.blocks = view->blocks, .block_count = view->block_count};
    return view->sparse_count == 0 ||
           (choose_lists(&work, result) && (work.joined_count == 0 || split_blocks(&work, result)));
}
