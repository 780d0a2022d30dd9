/* Writes an entity: its own keys, its name, its components and its switches. */
#include "serialize/json/vocabulary.h"
#include "serialize/json/writer.h"

void varve_json_each_value(varve_json_writer *to, uint32_t number, varve_json_value_visitor *visit,
                           void *user) {
    size_t row, list_count, i = 0;
    const varve_content_block *block = varve_content_locate(to->content, number, &row);
    const uint32_t *lists = varve_lists_of(&to->sparse, number, &list_count);
    for (size_t next = 0; i < block->column_count || next < list_count;) {
        const varve_content_list *list = next < list_count ? &to->view->sparse[lists[next]] : NULL;
        const bool is_sparse = list && (i == block->column_count ||
                                        varve_compare_columns(&list->column, &block->columns[i]) < 0);
        const varve_content_column *column = is_sparse ? &list->column : &block->columns[i++];
        next += is_sparse;
        if (column->type != to->name_type && !(is_sparse && list == to->ids)) {
            visit(to, column, is_sparse ? varve_list_place(list, number) : row, number, user);
        }
    }
}

static void put_member(varve_json_writer *to, const varve_content_column *column, size_t row, uint32_t number,
                       void *user) {
    (void)user;
    varve_json_put_component(to, column, row, number);
}

static void put_name(varve_json_writer *to, uint32_t number) {
    const varve_content_column name = varve_json_name_of(to, number);
    if (name.type) {
        const varve_place whole = varve_json_place_in(&name, 0), text = varve_place_part(&whole, 0);
        varve_json_put_next(&to->out, varve_json_keys[VARVE_JSON_NAME], true);
        varve_json_put_leaf(to, &text);
    }
}

static void put_off(varve_json_writer *to, size_t number) {
    size_t count;
    const uint32_t *lists = varve_lists_of(&to->off, number, &count);
    if (count == 0) {
        return;
    }
    varve_json_put_next(&to->out, varve_json_keys[VARVE_JSON_OFF], true);
    varve_json_put_open(&to->out, '[', false);
    for (size_t i = 0; i < count; i++) {
        varve_json_put_next(&to->out, NULL, false);
        varve_json_put_name(&to->out, to->view->off[lists[i]].column.type->name);
    }
    varve_json_put_close(&to->out, ']', false);
}

/* A member that names an entity, or with -1, none. */
static void put_link(varve_json_writer *to, varve_json_key key, int32_t number) {
    varve_json_put_next(&to->out, varve_json_keys[key], true);
    if (number < 0) {
        varve_json_put_word(&to->out, "null");
    } else {
        varve_json_put_id(to, (size_t)number);
    }
}

/* A row is written only where it is not the one that a reader would assume. */
static void put_row(varve_json_writer *to, uint32_t number) {
    size_t row;
    uint32_t *next_row = &to->next_rows[varve_content_locate(to->content, number, &row) - to->view->blocks];
    if (row != *next_row) {
        varve_json_put_number_member(&to->out, varve_json_keys[VARVE_JSON_ROW], row, true);
    }
    *next_row = (uint32_t)row + 1;
}

void varve_json_put_entity(varve_json_writer *to, uint32_t number, varve_json_position position) {
    const varve_content_view *view = to->view;
    varve_json_put_section(&to->out, NULL, '{', true);
    if (!to->labels.ordinals || to->labels.ordinals[number]) {
        put_link(to, VARVE_JSON_ID, (int32_t)number);
    }
    if (view->parents && view->parents[number] >= 0) {
        put_link(to, VARVE_JSON_PARENT, view->parents[number]);
    }
    if (view->is_level) {
        put_link(to, VARVE_JSON_AFTER, position.after);
    } else {
        put_row(to, number);
    }
    if (position.is_last) {
        varve_json_put_next(&to->out, varve_json_keys[VARVE_JSON_LAST], true);
        varve_json_put_word(&to->out, "true");
    }
    put_name(to, number);
    varve_json_each_value(to, number, put_member, NULL);
    put_off(to, number);
    varve_json_put_close(&to->out, '}', true);
}
