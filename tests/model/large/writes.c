/* Writing through pointers: to whole values, to ranges of their bytes, and to ranges of their lists. */
#include "tests/model/large/model.h"

#include <string.h>

typedef struct edit {
    large_model *m;
    varve_entity entity;
    varve_component id;
    char *value;
    bool is_declared; /* the world already knows of the write to all that is left to change */
} edit;

static edit edit_of(large_model *m, const large_row *row, large_type type) {
    return (edit){m, row->entity, m->ids[type], (char *)large_value(m, row->entity, type), false};
}

/* ---- Telling the world ---- */

static void declare_through_query(const edit *e) {
    const varve_query *query =
        varve_query_get(e->m->world, &(varve_query_desc){.terms = {{e->id, VARVE_WRITE}}});
    for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
        for (size_t row = 0; row < it.count; row++) {
            if (it.entities[row] == e->entity) {
                CHECK((large_one_in(e->m, 2) ? varve_write(&it, 0) : varve_write_row(&it, 0, row)) != NULL);
            }
        }
    }
}

static void declare_whole(edit *e) {
    e->is_declared = true;
    if (!e->entity) {
        CHECK(varve_resource_mut(e->m->world, e->id) == e->value);
    } else if (large_one_in(e->m, 2)) {
        CHECK(varve_get_mut(e->m->world, e->entity, e->id) == e->value);
    } else {
        declare_through_query(e);
    }
}

static void declare_bytes(edit *e, const void *first, size_t size) {
    if (!e->is_declared) {
        const size_t offset = (size_t)((const char *)first - e->value);
        CHECK(first == (e->entity ? varve_get_mut_range(e->m->world, e->entity, e->id, offset, size)
                                  : varve_resource_mut_range(e->m->world, e->id, offset, size)));
        e->is_declared = true;
    }
}

static char *open_items(const edit *e, const varve_list *list, size_t first, size_t count) {
    return e->entity ? varve_list_mut_range(e->m->world, e->entity, e->id, list, first, count)
                     : varve_resource_list_mut_range(e->m->world, e->id, list, first, count);
}

/* ---- Changing ---- */

/* Mostly short, and otherwise about one, two or three pages: exactly so, or an item more or less. */
static size_t choose_length(large_model *m, size_t item_size) {
    const size_t pages = large_below(m, 4);
    const size_t spread = large_one_in(m, 2) ? 3 : 40;
    return (pages ? pages * (PAGE_BYTES / item_size) - 1 : 0) + large_below(m, spread);
}

typedef struct span {
    size_t first, count;
} span;

static span choose_span(large_model *m, size_t length) {
    const size_t first = large_one_in(m, 8) ? length - 1 : large_below(m, length);
    const size_t most = large_one_in(m, 5) || length - first < 4 ? length - first : 4;
    return (span){first, large_below(m, most + 1)};
}

/* There are few patterns, so that a page often comes back to what an earlier snapshot has. */
static void scribble(large_model *m, void *bytes, size_t size) {
    memset(bytes, (int)large_below(m, 3), size);
}

static void set_text(const edit *e, varve_string *string, size_t length) {
    static char text[4 * PAGE_BYTES];
    memset(text, 'a', length);
    text[large_below(e->m, length + 1)] = 'b';
    text[length] = 0;
    CHECK_OK(e->m->world, varve_string_set(e->m->world, string, text));
}

static void edit_string(edit *e, varve_string *string) {
    declare_bytes(e, string, sizeof *string);
    set_text(e, string, choose_length(e->m, 1));
}

static void edit_length(edit *e, const varve_field *field, varve_list *list) {
    static const uint32_t lent[3 * PAGE_BYTES / sizeof(uint32_t) + 40] = {1, 2, 3, [3000] = 4};
    large_model *m = e->m;
    const size_t length = choose_length(m, field->item_size);
    declare_bytes(e, list, sizeof *list);
    if (list->capacity == 0 && field->item_kind == VARVE_U32 && large_one_in(m, 2)) {
        *list = (varve_list){.items = (void *)lent, .count = length};
    } else if (large_one_in(m, 2)) {
        CHECK_OK(m->world, varve_list_resize(m->world, e->id, e->value, list, length));
    } else if (list->count > 0 && large_one_in(m, 2)) {
        CHECK_OK(m->world, varve_list_remove(m->world, e->id, e->value, list, large_below(m, list->count)));
    } else {
        CHECK_OK(m->world,
                 varve_list_insert(m->world, e->id, e->value, list, large_below(m, list->count + 1), NULL));
    }
}

static void edit_struct(edit *e, const varve_field *fields, size_t field_count, char *value);

static void edit_items(edit *e, const varve_field *field, varve_list *list) {
    large_model *m = e->m;
    const span items = choose_span(m, list->count);
    const bool owns = field->item_kind == VARVE_STRING || field->item_size == sizeof(Chapter);
    if (list->capacity == 0 || (!e->is_declared && !large_one_in(m, 6))) {
        const char *first = NULL;
        LARGE_ATTEMPT(m, (first = open_items(e, list, items.first, items.count)) != NULL);
        CHECK(first == (char *)list->items + items.first * field->item_size);
        e->is_declared = true;
    }
    declare_bytes(e, list, sizeof *list);
    char *first = (char *)list->items + items.first * field->item_size;
    if (!owns) {
        scribble(m, first, items.count * field->item_size);
    } else if (items.count > 0) {
        char *item = first + large_below(m, items.count) * field->item_size;
        if (field->item_kind == VARVE_STRING) {
            edit_string(e, (void *)item);
        } else {
            edit_struct(e, field->fields, field->field_count, item);
        }
    }
}

static void edit_bytes(edit *e, char *bytes, size_t size) {
    const span part = choose_span(e->m, size);
    declare_bytes(e, bytes + part.first, part.count);
    scribble(e->m, bytes + part.first, part.count);
}

static void edit_struct(edit *e, const varve_field *fields, size_t field_count, char *value) {
    const varve_field *field = &fields[large_below(e->m, field_count)];
    void *member = value + field->offset;
    if (field->kind == VARVE_STRING) {
        edit_string(e, member);
    } else if (field->kind != VARVE_LIST) {
        edit_bytes(e, member, field->size);
    } else if (((varve_list *)member)->count == 0 || large_one_in(e->m, 4)) {
        edit_length(e, field, member);
    } else {
        edit_items(e, field, member);
    }
}

void large_edit(large_model *m, large_row *row, large_type type) {
    const varve_component_desc *desc = &m->descs[type];
    edit e = edit_of(m, row, type);
    if (desc->size == 0) {
        return;
    }
    if (large_one_in(m, 5)) {
        declare_whole(&e);
    }
    if (desc->field_count > 0) {
        edit_struct(&e, desc->fields, desc->field_count, e.value);
    } else {
        edit_bytes(&e, e.value, desc->size);
    }
    large_note_write(m, row, type);
}

void large_fill(large_model *m, large_row *row, large_type type) {
    const varve_component_desc *desc = &m->descs[type];
    edit e = edit_of(m, row, type);
    for (size_t i = 0; i < desc->field_count; i++) {
        const varve_field *field = &desc->fields[i];
        declare_whole(&e);
        if (field->kind == VARVE_STRING) {
            edit_string(&e, (void *)(e.value + field->offset));
        } else if (field->kind == VARVE_LIST) {
            edit_length(&e, field, (void *)(e.value + field->offset));
        }
        large_note_write(m, row, type);
    }
}

/* ---- The operations ---- */

static void write_a_value(large_model *m) {
    const large_type type = large_choose_type(m);
    large_row *row = large_choose_holder(m, type);
    for (uint32_t left = 1 + large_below(m, 3); row && left > 0; left--) {
        large_edit(m, row, type);
    }
}

/* The logs fill up with empty ranges, to within a few of each size that they may have. */
static void overflow_the_range_logs(large_model *m) {
    static const uint32_t capacities[] = {256, 1024, 4096};
    const large_type type = large_choose_type(m);
    const large_row *row = large_choose_holder(m, type);
    if (!row) {
        return;
    }
    for (uint32_t left = capacities[large_below(m, LENGTH(capacities))] - 3; left > 0; left--) {
        edit e = edit_of(m, row, type);
        declare_bytes(&e, e.value, 0);
    }
    for (int i = 0; i < 4; i++) {
        write_a_value(m);
    }
}

/* The reference stays as it is. */
static void ask_to_write_and_change_nothing(large_model *m) {
    const large_type type = large_choose_type(m);
    const large_row *row = large_choose_holder(m, type);
    if (row) {
        edit e = edit_of(m, row, type);
        declare_whole(&e);
    }
}

const large_operation large_write_operations[] = {
    LARGE_OPERATION(write_a_value, 60),
    LARGE_OPERATION(overflow_the_range_logs, 2),
    LARGE_OPERATION(ask_to_write_and_change_nothing, 4),
    {0},
};
