/* Writes the descriptions of types. */
#include "serialize/json/initial.h"
#include "serialize/json/vocabulary.h"
#include "serialize/json/writer.h"
#include "storage/types/shape_check.h"

static void put_name_member(varve_json_output *out, const char *key, const char *name) {
    varve_json_put_next(out, key, false);
    varve_json_put_name(out, name);
}

static void put_flag(varve_json_output *out, const char *key, bool is_set) {
    if (is_set) {
        varve_json_put_next(out, key, false);
        varve_json_put_word(out, "true");
    }
}

static void put_enumerators(varve_json_output *out, const varve_field *field) {
    varve_json_put_section(out, "enumerators", '[', false);
    for (size_t i = 0; i < field->enumerator_count; i++) {
        varve_json_put_entry(out);
        put_name_member(out, "name", field->enumerators[i].name);
        varve_json_put_next(out, "value", false);
        varve_json_put_number(out, VARVE_I64, (uint64_t)field->enumerators[i].value);
        varve_json_put_close(out, '}', false);
    }
    varve_json_put_close(out, ']', true);
}

/* An array, since their order counts and tools sort the keys of objects. */
static void put_fields(varve_json_output *out, const varve_field *fields, size_t count, bool is_level) {
    varve_json_put_section(out, "fields", '[', false);
    for (const varve_field *field = fields; field < fields + count; field++) {
        const varve_kind held = varve_field_content(field);
        varve_json_put_entry(out);
        put_name_member(out, "name", field->name);
        put_name_member(out, "kind", varve_json_kinds[field->kind]);
        if (field->count > 1) {
            varve_json_put_number_member(out, "count", field->count, false);
        }
        if (field->kind == VARVE_LIST) {
            put_name_member(out, "items", varve_json_kinds[held]);
        }
        if (held == VARVE_TEXT || held == VARVE_ENUM) {
            varve_json_put_number_member(
                out, "size", field->kind == VARVE_LIST ? field->item_size : field->size / field->count,
                false);
        }
        if (held == VARVE_ENUM) {
            put_flag(out, "flags", is_level && field->bit_flags);
            put_enumerators(out, field);
        } else if (held == VARVE_STRUCT) {
            put_fields(out, field->fields, field->field_count, is_level);
        }
        varve_json_put_close(out, '}', false);
    }
    varve_json_put_close(out, ']', true);
}

static void put_type(varve_json_output *out, const varve_component_desc *type, bool is_level) {
    varve_json_begin_record(out, is_level, false);
    varve_json_put_next(out, type->name, true);
    varve_json_put_open(out, '{', false);
    if (type->version) {
        varve_json_put_number_member(out, "version", type->version, false);
    }
    put_flag(out, "unhashed", type->flags & VARVE_UNHASHED);
    put_flag(out, "sparse", type->flags & VARVE_SPARSE);
    put_flag(out, "toggle", type->flags & VARVE_TOGGLE);
    if (is_level && type->initial) {
        varve_json_put_next(out, "initial", false);
        varve_json_put_initial(out, type);
    }
    if (type->field_count) {
        put_fields(out, type->fields, type->field_count, is_level);
    }
    varve_json_put_close(out, '}', false);
    varve_json_end_record(out);
}

/* A program that has taken the library's name keeps the key. */
static bool has_room_for_revision(const varve_content_view *view) {
    for (size_t i = 0; i < view->type_count; i++) {
        if (strcmp(view->types[i]->name, VARVE_JSON_REVISION) == 0) {
            return false;
        }
    }
    return true;
}

void varve_json_put_types(varve_json_writer *to, uint32_t revision) {
    const varve_content_view *view = to->view;
    varve_json_put_section(&to->out, "types", '{', true);
    if (revision && has_room_for_revision(view)) {
        put_type(&to->out, &(varve_component_desc){.name = VARVE_JSON_REVISION, .version = revision},
                 view->is_level);
    }
    for (size_t i = 0; i < view->type_count; i++) {
        if (!to->ids || view->types[i] != to->ids->column.type) {
            put_type(&to->out, view->types[i], view->is_level);
        }
    }
    varve_json_put_close(&to->out, '}', true);
}
