/* Putting content in canonical order. Duplicates stay, next to each other, for validation to name. */
#include "serialize/content/content.h"

#include "serialize/content/lists.h"
#include "storage/base/ascending.h"

#include <assert.h>
#include <stdlib.h>

static void sort(const void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    if (count > 1) {
        qsort((void *)items, count, size, compare);
    }
}

static varve_type *record_of(const varve_component_desc *desc) {
    return (varve_type *)varve_content_type(desc);
}

/* ---- Types, columns and blocks ---- */

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int compare_types(const void *left, const void *right) {
    return strcmp((*(const varve_component_desc *const *)left)->name,
                  (*(const varve_component_desc *const *)right)->name);
}

int varve_compare_columns(const void *left, const void *right) {
    const uint32_t a = varve_content_type(((const varve_content_column *)left)->type)->id;
    const uint32_t b = varve_content_type(((const varve_content_column *)right)->type)->id;
    return (a > b) - (a < b);
}

int varve_compare_blocks(const void *left, const void *right) {
    const varve_content_block *a = left, *b = right;
    for (size_t i = 0; i < a->column_count && i < b->column_count; i++) {
        const int order = varve_compare_columns(&a->columns[i], &b->columns[i]);
        if (order != 0) {
            return order;
        }
    }
    return (a->column_count > b->column_count) - (a->column_count < b->column_count);
}

static void mark_used(const varve_content_column *column, size_t count, void *user) {
    (void)count, (void)user;
    record_of(column->type)->id = 1;
}

static void order_types(varve_content *content) {
    const varve_component_desc **types = content->types.items;
    for (size_t i = 0; i < content->types.count; i++) {
        record_of(types[i])->id = 0;
    }
    varve_content_each_column(content, mark_used, NULL);
    sort(types, content->types.count, sizeof *types, compare_types);
    uint32_t kept = 0;
    for (size_t i = 0; i < content->types.count; i++) {
        varve_type *type = record_of(types[i]);
        if (type->id == 0) {
            varve_type_release(&content->memory, type);
        } else {
            types[type->id = kept++] = &type->desc;
        }
    }
    content->types.count = kept;
}

void varve_content_each_column(const varve_content *content, varve_column_visitor *visit, void *user) {
    for (size_t i = 0; i < content->blocks.count; i++) {
        const varve_content_block *block = &content->blocks.items[i];
        for (size_t column = 0; column < block->column_count; column++) {
            visit(&block->columns[column], block->count, user);
        }
    }
    for (size_t i = 0; i < content->sparse.count; i++) {
        visit(&content->sparse.items[i].column, content->sparse.items[i].count, user);
    }
    for (size_t i = 0; i < content->resources.count; i++) {
        visit(&content->resources.items[i], 1, user);
    }
}

/* ---- Stale handles ---- */

typedef struct renumbering {
    size_t entity_count;
    const varve_entity *old;
    size_t old_count;
    const varve_entity *sorted;
    size_t count;
} renumbering;

static varve_entity renumber(varve_entity reference, void *user) {
    const renumbering *stale = user;
    if (reference <= stale->entity_count || reference - stale->entity_count > stale->old_count) {
        return reference;
    }
    const varve_entity *found = bsearch(&stale->old[reference - stale->entity_count - 1], stale->sorted,
                                        stale->count, sizeof *found, varve_ascending_u64);
    assert(found);
    return stale->entity_count + (size_t)(found - stale->sorted) + 1;
}

static void renumber_column(const varve_content_column *column, size_t count, void *user) {
    varve_shape_remap(&varve_content_type(column->type)->shape, (void *)column->values, count, renumber,
                      user);
}

static varve_status order_stale(varve_content *content) {
    const size_t entity_count = content->view.entity_count;
    if (content->handles.count <= entity_count) {
        return VARVE_OK;
    }
    varve_entity *sorted = content->handles.items + entity_count;
    const size_t old_count = content->handles.count - entity_count;
    varve_entity *old = varve_allocate(&content->memory, old_count, sizeof *old, "content");
    if (!old) {
        return VARVE_ERR_MEMORY;
    }
    memcpy(old, sorted, old_count * sizeof *old);
    sort(sorted, old_count, sizeof *sorted, varve_ascending_u64);
    size_t count = 1;
    for (size_t i = 1; i < old_count; i++) {
        if (sorted[i] != sorted[count - 1]) {
            sorted[count++] = sorted[i];
        }
    }
    varve_content_each_column(content, renumber_column,
                              &(renumbering){entity_count, old, old_count, sorted, count});
    content->handles.count = entity_count + count;
    varve_release(&content->memory, old, old_count, sizeof *old);
    return VARVE_OK;
}

static bool has_parents(const varve_content_view *view) {
    for (size_t i = 0; view->parents && i < view->entity_count; i++) {
        if (view->parents[i] != -1) {
            return true;
        }
    }
    return false;
}

varve_status varve_content_order(varve_content *content) {
    order_types(content);
    for (size_t i = 0; i < content->blocks.count; i++) {
        const varve_content_block *block = &content->blocks.items[i];
        sort(block->columns, block->column_count, sizeof *block->columns, varve_compare_columns);
    }
    sort(content->blocks.items, content->blocks.count, sizeof(varve_content_block), varve_compare_blocks);
    sort(content->sparse.items, content->sparse.count, sizeof(varve_content_list), varve_compare_lists);
    sort(content->off.items, content->off.count, sizeof(varve_content_list), varve_compare_lists);
    sort(content->resources.items, content->resources.count, sizeof(varve_content_column),
         varve_compare_columns);
    sort(content->dropped.items, content->dropped.count, sizeof(const char *), compare_names);
    sort(content->omissions.items, content->omissions.count, sizeof(varve_omission), varve_compare_omissions);
    if (!has_parents(&content->view)) {
        content->view.parents = NULL;
    }
    const varve_status status = order_stale(content);
    varve_content_publish(content);
    return status;
}
