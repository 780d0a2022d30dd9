/* Lists the fields that the stub of a linked instance gives. */
#include "serialize/content/unknown.h"
#include "serialize/json/instances.h"
#include "serialize/json/reader.h"

#include <stdlib.h>

static size_t path_length(const varve_json_step *step) {
    return strlen(step->name) + (step->outer ? path_length(step->outer) + 1 : 0);
}

static bool add_path(varve_json_reader *reader, const varve_json_step *last) {
    const size_t length = path_length(last);
    char *text = varve_content_take(reader->content, length + 1, 1);
    if (!text || !VARVE_RESERVE(&reader->document.transfer->memory, &reader->paths, reader->paths.count + 1,
                                "overrides")) {
        return false;
    }
    char *end = text + length;
    *end = 0;
    for (const varve_json_step *step = last; step; step = step->outer) {
        end = memcpy(end - strlen(step->name), step->name, strlen(step->name));
        if (step->outer) {
            *--end = '.';
        }
    }
    VARVE_APPEND(&reader->paths, (varve_string){text, 0});
    return true;
}

/* The value has been read, so each of its members knows its field. */
static bool add_paths(varve_json_reader *reader, varve_json_value value, const varve_field *field,
                      const varve_json_step *step) {
    if (field->kind != VARVE_STRUCT || field->count > 1 || field->field_count == 0) {
        return add_path(reader, step);
    }
    if (varve_json_lead(value) == '"' || (varve_json_lead(value) == '[' && varve_json_wraps_array(field))) {
        return add_path(reader, &(varve_json_step){step, field->fields->name});
    }
    VARVE_JSON_EACH(member, value) {
        const varve_field *inner = member.node->memo;
        if (!add_paths(reader, member, inner, &(varve_json_step){step, inner->name})) {
            return false;
        }
    }
    return true;
}

bool varve_json_note_given(varve_json_reader *reader, varve_json_value value, const varve_json_type *type) {
    const varve_component_desc *desc = (type->whole ? type->whole : type)->desc;
    return add_paths(reader, value, &varve_content_type(desc)->shape.whole,
                     &(varve_json_step){NULL, varve_true_name(desc->name)});
}

static int by_text(const void *left, const void *right) {
    return strcmp(((const varve_string *)left)->text, ((const varve_string *)right)->text);
}

bool varve_json_store_given(varve_json_reader *reader, const varve_component_desc *stub_type) {
    const size_t count = reader->paths.count;
    const varve_list list = {
        count > 0 ? varve_content_take(reader->content, count, sizeof(varve_string)) : NULL, count, 0};
    if (list.items) {
        qsort(memcpy(list.items, reader->paths.items, count * sizeof(varve_string)), count,
              sizeof(varve_string), by_text);
        const varve_json_lists *stubs = &reader->lists.items[varve_content_type(stub_type)->id];
        char *stub = stubs->values.items + stubs->values.count - stub_type->size;
        memcpy(stub + varve_json_given_member(stub_type)->offset, &list, sizeof list);
    }
    reader->paths.count = 0;
    return list.items || count == 0;
}
