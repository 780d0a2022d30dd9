#include "tools/varve/components.h"

#include <stdlib.h>
#include <string.h>

static component_walk walk_columns(const document *file, uint32_t number, const varve_content_column *columns,
                                   size_t count) {
    return (component_walk){.file = file,
                            .number = number,
                            .next_column = count > 0 ? columns : NULL,
                            .columns_end = count > 0 ? columns + count : NULL};
}

component_walk components_of(const document *file, uint32_t number) {
    size_t row;
    const varve_content_block *block = varve_content_locate(file->content, number, &row);
    component_walk walk = walk_columns(file, number, block->columns, block->column_count);
    walk.block_row = row;
    if (file->first_sparse) {
        walk.next_sparse = file->first_sparse[number];
        walk.sparse_end = file->first_sparse[number + 1];
    }
    return walk;
}

component_walk resources_of(const document *file) {
    return walk_columns(file, NO_ENTITY, file->view->resources, file->view->resource_count);
}

bool component_next(component_walk *walk) {
    const sparse_value *sparse =
        walk->next_sparse < walk->sparse_end ? &walk->file->sparse_values[walk->next_sparse] : NULL;
    const varve_content_column *in_list = sparse ? &walk->file->view->sparse[sparse->list].column : NULL;
    const varve_content_column *in_block = walk->next_column != walk->columns_end ? walk->next_column : NULL;
    if (sparse && (!in_block || strcmp(in_list->type->name, in_block->type->name) < 0)) {
        walk->column = in_list;
        walk->row = sparse->row;
        walk->next_sparse++;
    } else {
        walk->column = in_block ? walk->next_column++ : NULL;
        walk->row = walk->block_row;
    }
    return walk->column != NULL;
}

value component_value(const component_walk *walk) {
    return value_of(walk->file, walk->column, walk->row);
}

static int by_number(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

bool component_is_off(const component_walk *walk) {
    const varve_content_list *off = document_off_list(walk->file, walk->column->type);
    return off && bsearch(&walk->number, off->entities, off->count, sizeof *off->entities, by_number);
}
