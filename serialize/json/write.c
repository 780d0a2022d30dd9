/* Content as JSON. Where lines break follows from types alone, never from values, so that one changed value
 * is one changed line. Whatever would shift from entity to entity, such as ids and rows, is written only
 * where it is needed. */
#include "serialize/content/expansion.h"
#include "serialize/content/lists.h"
#include "serialize/json/backend.h"
#include "serialize/json/output.h"
#include "serialize/json/vocabulary.h"
#include "storage/types/scalar.h"
#include "storage/types/shape_check.h"

enum {
    LEAVES_PER_LINE = 12,
    ELEMENTS_PER_LINE = 4, /* of a longer array of leaves */
    ENTITIES_PER_PROGRESS = 8192
};

typedef struct writer {
    varve_json_output out;
    const varve_content *content;
    const varve_content_view *view;
    uint32_t version;
    const varve_component_desc *name_type; /* the type that "name" stands for, or NULL */
    bool *is_escaped;                      /* by type: its key begins with VARVE_JSON_ESCAPE */
    varve_list_index sparse, off;
    uint32_t *ids; /* by number, plus 1, with 0 for none; NULL if each entity's id is its number or handle */
    uint32_t *next_rows;   /* by block: the row that a reader would assume */
    uint32_t *mentions;    /* by stale handle: 1 once a value has referred to it */
    varve_omitted omitted; /* from the value that is being written */
    uint64_t owned;        /* what a reader claims for the strings and lists so far */
} writer;

/* ---- Leaves ---- */

static void put_number(varve_json_output *out, varve_kind kind, uint64_t bits) {
    varve_json_put_scalar(out, &(varve_place){NULL, (char *)&bits, sizeof bits, 1, kind});
}

static void put_name(varve_json_output *out, const char *name) {
    varve_json_put_string(out, name, strlen(name));
}

static void put_handle(varve_json_output *out, const char *prefix, varve_entity handle) {
    varve_json_put_word(out, "\"");
    varve_json_put_word(out, prefix);
    put_number(out, VARVE_U64, (uint32_t)handle);
    varve_json_put_word(out, "v");
    put_number(out, VARVE_U64, handle >> 32);
    varve_json_put_word(out, "\"");
}

static void put_id(writer *to, size_t number) {
    if (number >= to->view->entity_count) {
        to->mentions[number - to->view->entity_count] = 1;
        put_handle(&to->out, VARVE_JSON_DEAD, to->view->handles[number]);
    } else if (to->view->has_handles) {
        put_handle(&to->out, "", to->view->handles[number]);
    } else {
        put_number(&to->out, VARVE_U64, to->ids ? to->ids[number] - 1 : number);
    }
}

static void put_leaf(writer *to, const varve_place *place) {
    const char *name = place->kind == VARVE_ENUM ? varve_enum_name(place) : NULL;
    if (name) {
        put_name(&to->out, name);
    } else if (!varve_kind_is_scalar(place->kind)) {
        size_t length;
        const char *text = varve_place_text(place, &length);
        varve_json_put_string(&to->out, text, length);
        to->owned += place->kind == VARVE_STRING && length > 0 ? length + 1 : 0;
    } else if (place->kind != VARVE_ENTITY) {
        varve_json_put_scalar(&to->out, place);
    } else if (varve_place_bits(place)) {
        put_id(to, (size_t)varve_place_bits(place) - 1);
    } else {
        varve_json_put_word(&to->out, "null");
    }
}

/* ---- Values ---- */

/* In `count` elements of a field. Counting stops once it is more than a line holds, as any list is. */
static size_t count_leaves(const varve_field *field, varve_kind kind, size_t count) {
    size_t each = kind == VARVE_LIST ? LEAVES_PER_LINE + 1 : kind != VARVE_STRUCT;
    for (size_t i = 0; kind == VARVE_STRUCT && i < field->field_count && each <= LEAVES_PER_LINE; i++) {
        each += count_leaves(&field->fields[i], field->fields[i].kind, field->fields[i].count);
    }
    return each * VARVE_MIN(count, LEAVES_PER_LINE + 1);
}

static void put_value(writer *to, const varve_place *place) {
    if (varve_place_is_leaf(place)) {
        put_leaf(to, place);
        return;
    }
    const bool is_struct = varve_place_is_struct(place);
    const bool tall = count_leaves(place->field, place->kind, place->count) > LEAVES_PER_LINE;
    const bool in_rows = varve_place_is_array(place) && varve_kind_is_scalar(place->kind);
    if (varve_place_is_list(place)) {
        to->owned += (uint64_t)varve_place_part_count(place) * place->field->item_size;
    }
    varve_json_put_open(&to->out, is_struct ? '{' : '[', tall);
    for (size_t i = 0, count = varve_place_part_count(place); i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        if (to->omitted.count > 0 && is_struct &&
            varve_omitted_covers(&to->omitted, part.data, part.field->size)) {
            continue;
        }
        varve_json_put_next(&to->out, is_struct ? part.field->name : NULL,
                            tall && (!in_rows || i % ELEMENTS_PER_LINE == 0));
        put_value(to, &part);
    }
    varve_json_put_close(&to->out, is_struct ? '}' : ']', tall);
}

static varve_place place_in(const varve_content_column *column, size_t row) {
    return varve_shape_place(&varve_content_type(column->type)->shape, column->values ? column->values : "",
                             row);
}

static void put_component(writer *to, const varve_content_column *column, size_t row, uint32_t owner) {
    const varve_place value = place_in(column, row);
    if (to->content->omissions.count > 0) {
        to->omitted = varve_omitted_in(to->content, column->type, owner, value.data);
    }
    put_value(to, &value);
}

/* ---- Types ---- */

static void put_number_member(varve_json_output *out, const char *key, uint64_t number, bool new_line) {
    varve_json_put_next(out, key, new_line);
    put_number(out, VARVE_U64, number);
}

static void put_name_member(varve_json_output *out, const char *key, const char *name) {
    varve_json_put_next(out, key, false);
    put_name(out, name);
}

/* Begins a member that is a tall object or array. */
static void put_section(varve_json_output *out, const char *key, char bracket, bool new_line) {
    varve_json_put_next(out, key, new_line);
    varve_json_put_open(out, bracket, true);
}

/* Begins an object that takes one line of an array. */
static void put_entry(varve_json_output *out) {
    varve_json_put_next(out, NULL, true);
    varve_json_put_open(out, '{', false);
}

static void put_enumerators(varve_json_output *out, const varve_field *field) {
    put_section(out, "enumerators", '[', false);
    for (size_t i = 0; i < field->enumerator_count; i++) {
        put_entry(out);
        put_name_member(out, "name", field->enumerators[i].name);
        varve_json_put_next(out, "value", false);
        put_number(out, VARVE_I64, (uint64_t)field->enumerators[i].value);
        varve_json_put_close(out, '}', false);
    }
    varve_json_put_close(out, ']', true);
}

/* An array, since their order counts and tools sort the keys of objects. */
static void put_fields(varve_json_output *out, const varve_field *fields, size_t count) {
    put_section(out, "fields", '[', false);
    for (const varve_field *field = fields; field < fields + count; field++) {
        const varve_kind held = varve_field_content(field);
        put_entry(out);
        put_name_member(out, "name", field->name);
        put_name_member(out, "kind", varve_json_kinds[field->kind]);
        if (field->count > 1) {
            put_number_member(out, "count", field->count, false);
        }
        if (field->kind == VARVE_LIST) {
            put_name_member(out, "items", varve_json_kinds[held]);
        }
        if (held == VARVE_TEXT || held == VARVE_ENUM) {
            put_number_member(out, "size",
                              field->kind == VARVE_LIST ? field->item_size : field->size / field->count,
                              false);
        }
        if (held == VARVE_ENUM) {
            put_enumerators(out, field);
        } else if (held == VARVE_STRUCT) {
            put_fields(out, field->fields, field->field_count);
        }
        varve_json_put_close(out, '}', false);
    }
    varve_json_put_close(out, ']', true);
}

static void put_flag(varve_json_output *out, const char *key, bool is_set) {
    if (is_set) {
        varve_json_put_next(out, key, false);
        varve_json_put_word(out, "true");
    }
}

static void put_type(varve_json_output *out, const varve_component_desc *type) {
    varve_json_put_next(out, type->name, true);
    varve_json_put_open(out, '{', false);
    if (type->version) {
        put_number_member(out, "version", type->version, false);
    }
    put_flag(out, "unhashed", type->flags & VARVE_UNHASHED);
    put_flag(out, "sparse", type->flags & VARVE_SPARSE);
    put_flag(out, "toggle", type->flags & VARVE_TOGGLE);
    if (type->field_count) {
        put_fields(out, type->fields, type->field_count);
    }
    varve_json_put_close(out, '}', false);
}

/* ---- Entities ---- */

static void put_entity_name(writer *to, const varve_content_column *column, size_t row) {
    const varve_place whole = place_in(column, row), text = varve_place_part(&whole, 0);
    varve_json_put_next(&to->out, varve_json_keys[VARVE_JSON_NAME], true);
    put_leaf(to, &text);
}

static void put_member(writer *to, const varve_content_column *column, size_t row, uint32_t number) {
    varve_json_output *out = &to->out;
    const char *name = column->type->name;
    varve_json_put_next(out, NULL, true);
    varve_json_put_word(out, "\"");
    if (to->is_escaped[varve_content_type(column->type)->id]) {
        varve_json_put_word(out, VARVE_JSON_ESCAPE);
    }
    varve_json_put_escaped(out, name, strlen(name));
    varve_json_put_word(out, "\": ");
    put_component(to, column, row, number);
}

/* The name comes first. The rest are in the order of their names, whichever storage they have, so that a
 * change of storage changes no line of an entity. */
static void put_components(writer *to, const varve_content_block *block, size_t row) {
    const uint32_t number = block->entities[row];
    const varve_content_column name = to->name_type
                                          ? varve_content_get(to->content, number, to->name_type->name)
                                          : (varve_content_column){0};
    if (name.type) {
        put_entity_name(to, &name, 0);
    }
    size_t list_count, i = 0;
    const uint32_t *lists = varve_lists_of(&to->sparse, number, &list_count);
    for (size_t next = 0; i < block->column_count || next < list_count;) {
        const varve_content_list *list = next < list_count ? &to->view->sparse[lists[next]] : NULL;
        const bool is_sparse = list && (i == block->column_count ||
                                        varve_compare_columns(&list->column, &block->columns[i]) < 0);
        const varve_content_column *column = is_sparse ? &list->column : &block->columns[i++];
        next += is_sparse;
        if (column->type != name.type) {
            put_member(to, column, is_sparse ? varve_list_place(list, number) : row, number);
        }
    }
}

static void put_off(writer *to, size_t number) {
    size_t count;
    const uint32_t *lists = varve_lists_of(&to->off, number, &count);
    if (count == 0) {
        return;
    }
    varve_json_put_next(&to->out, varve_json_keys[VARVE_JSON_OFF], true);
    varve_json_put_open(&to->out, '[', false);
    for (size_t i = 0; i < count; i++) {
        varve_json_put_next(&to->out, NULL, false);
        put_name(&to->out, to->view->off[lists[i]].column.type->name);
    }
    varve_json_put_close(&to->out, ']', false);
}

static void put_entity(writer *to, size_t number) {
    varve_json_output *out = &to->out;
    size_t row;
    const varve_content_block *block = varve_content_locate(to->content, number, &row);
    put_section(out, NULL, '{', true);
    if (!to->ids || to->ids[number]) {
        varve_json_put_next(out, varve_json_keys[VARVE_JSON_ID], true);
        put_id(to, number);
    }
    if (to->view->parents && to->view->parents[number] >= 0) {
        varve_json_put_next(out, varve_json_keys[VARVE_JSON_PARENT], true);
        put_id(to, (size_t)to->view->parents[number]);
    }
    uint32_t *next_row = &to->next_rows[block - to->view->blocks];
    if (row != *next_row) {
        put_number_member(out, varve_json_keys[VARVE_JSON_ROW], row, true);
    }
    *next_row = (uint32_t)row + 1;
    put_components(to, block, row);
    put_off(to, number);
    varve_json_put_close(out, '}', true);
}

static void put_entities(writer *to) {
    const size_t count = to->view->entity_count;
    put_section(&to->out, "entities", '[', true);
    for (size_t number = 0; number < count && to->out.status == VARVE_OK; number++) {
        put_entity(to, number);
        if ((number + 1) % ENTITIES_PER_PROGRESS == 0 || number + 1 == count) {
            varve_transfer_progress(to->out.transfer, "writing", number + 1, count);
        }
    }
    varve_json_put_close(&to->out, ']', true);
}

/* ---- The file ---- */

static void put_handles(writer *to) {
    varve_json_output *out = &to->out;
    const varve_content *content = to->content;
    put_section(out, "handles", '{', true);
    put_section(out, "dead", '[', true);
    for (size_t i = 0; i < to->view->stale_count; i++) {
        if (!to->mentions[i]) { /* no capture leaves one, but another writer's binary file may */
            varve_json_put_next(out, NULL, true);
            put_handle(out, "", to->view->handles[to->view->entity_count + i]);
        }
    }
    varve_json_put_close(out, ']', true);
    put_section(out, "floors", '[', true);
    for (size_t i = 0; i < content->floors.count; i++) {
        put_entry(out);
        put_number_member(out, "page", content->floors.items[i].page, false);
        put_number_member(out, "generation", content->floors.items[i].generation, false);
        varve_json_put_close(out, '}', false);
    }
    varve_json_put_close(out, ']', true);
    put_section(out, "next", '[', true);
    for (size_t i = 0; i < content->next_handles.count; i++) {
        varve_json_put_next(out, NULL, true);
        put_handle(out, "", content->next_handles.items[i]);
    }
    varve_json_put_close(out, ']', true);
    varve_json_put_close(out, '}', true);
}

static void put_root(writer *to) {
    varve_json_output *out = &to->out;
    const varve_content_view *view = to->view;
    varve_json_put_open(out, '{', true);
    put_number_member(out, "varve", to->version, true);
    if (view->dropped_count) {
        put_section(out, "dropped", '[', true);
        for (size_t i = 0; i < view->dropped_count; i++) {
            varve_json_put_next(out, NULL, true);
            put_name(out, view->dropped[i]);
        }
        varve_json_put_close(out, ']', true);
    }
    put_section(out, "types", '{', true);
    for (size_t i = 0; i < view->type_count; i++) {
        put_type(out, view->types[i]);
    }
    varve_json_put_close(out, '}', true);
    put_section(out, "resources", '{', true);
    for (size_t i = 0; i < view->resource_count; i++) {
        varve_json_put_next(out, view->resources[i].type->name, true);
        put_component(to, &view->resources[i], 0, VARVE_OWNER_RESOURCE);
    }
    varve_json_put_close(out, '}', true);
    put_entities(to);
    if (view->has_handles) {
        put_handles(to);
    }
    varve_json_put_close(out, '}', true);
    varve_json_put_word(out, "\n");
}

/* With handles, or if any type has an entity field, every entity gets an id. Otherwise setting a reference
 * would add a line to its target. */
static bool needs_all_ids(const varve_content_view *view) {
    bool needed = view->has_handles;
    for (size_t i = 0; i < view->type_count; i++) {
        needed |= varve_content_type(view->types[i])->shape.has_entities;
    }
    return needed;
}

/* When not all need ids, only parents get them. They are numbered among themselves, so adding or removing
 * other entities changes no id. */
static void number_parents(const varve_content_view *view, uint32_t *ids) {
    for (size_t i = 0; view->parents && i < view->entity_count; i++) {
        if (view->parents[i] >= 0) {
            ids[view->parents[i]] = 1;
        }
    }
    uint32_t count = 0;
    for (size_t i = 0; i < view->entity_count; i++) {
        ids[i] = ids[i] ? ++count : 0;
    }
}

/* Works out once what each entity would otherwise look for; false after reporting. */
static bool index_content(writer *to, const varve_workspace *space) {
    const varve_content_view *view = to->view;
    if (!(to->is_escaped = varve_workspace_take(space, view->type_count, sizeof(bool), 1))) {
        return false;
    }
    for (size_t i = 0; i < view->type_count; i++) {
        const char *name = view->types[i]->name;
        to->is_escaped[i] =
            *name == *VARVE_JSON_ESCAPE || varve_json_key_of(name, to->version) != VARVE_JSON_COMPONENT;
        to->name_type = varve_json_is_name(view->types[i]) ? view->types[i] : to->name_type;
    }
    return varve_list_index_build(&to->sparse, space, view->sparse, view->sparse_count, view->entity_count) &&
           varve_list_index_build(&to->off, space, view->off, view->off_count, view->entity_count);
}

static varve_status write_content(varve_transfer *transfer, const varve_content *content, const char *path,
                                  varve_bytes *bytes) {
    const varve_content_view *view = &content->view;
    const bool all_have_ids = needs_all_ids(view);
    const size_t count = view->block_count + (all_have_ids ? view->stale_count : view->entity_count);
    uint32_t *numbers = varve_allocate(&transfer->memory, count, sizeof *numbers, "ids and rows");
    if (!numbers) {
        return VARVE_ERR_MEMORY;
    }
    writer to = {
        .content = content, .view = view, .version = varve_content_version(content), .next_rows = numbers};
    if (all_have_ids) {
        to.mentions = numbers + view->block_count;
    } else {
        to.ids = numbers + view->block_count;
        number_parents(view, to.ids);
    }
    varve_arena arena = {0};
    const varve_workspace space = {&transfer->memory, &arena, &(varve_allowance){.left = UINT64_MAX}};
    varve_status status =
        index_content(&to, &space) ? varve_json_begin(&to.out, transfer, path, bytes) : VARVE_ERR_MEMORY;
    if (status == VARVE_OK) {
        put_root(&to);
        if (to.out.status == VARVE_OK) {
            to.out.status = varve_expansion_check(content, transfer, to.out.flushed + to.out.used, to.owned);
        }
        status = varve_json_end(&to.out);
    }
    varve_arena_discard(&transfer->memory, &arena);
    varve_release(&transfer->memory, numbers, count, sizeof *numbers);
    return status;
}

varve_status varve_detail_json_write(varve_world *world, const varve_content *content, const char *path,
                                     varve_bytes *bytes, const varve_write_desc *desc, varve_error *error) {
    const varve_write_desc given = desc ? *desc : (varve_write_desc){0};
    varve_transfer transfer;
    varve_transfer_begin(&transfer, world, given.limits, given.progress);
    varve_status status =
        world ? VARVE_OK : varve_content_begin_transfer(content, &transfer, given.limits, given.progress);
    if (status == VARVE_OK && !path && !bytes) {
        status = VARVE_FAIL(&transfer.host, VARVE_ERR_ARGUMENT, "the path or bytes are NULL");
    }
    if (status == VARVE_OK) {
        status = varve_content_check_limits(content, &transfer.limits, &transfer.host);
    }
    if (status == VARVE_OK) {
        varve_hold(&content->holds);
        status = write_content(&transfer, content, path, bytes);
        varve_content_let_go(content);
    }
    return varve_transfer_end(&transfer, status, world ? "save" : "write", path, error);
}
