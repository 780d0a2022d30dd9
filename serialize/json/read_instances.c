/* Lists the fields that the stub of a linked instance gives. */
#include "serialize/content/unknown.h"
#include "serialize/json/instances.h"
#include "serialize/json/reader.h"
#include "storage/types/trail.h"

#include <stdlib.h>

/* The trail begins with the component's name, as in "Stats.speed.max". */
static bool add_path(varve_json_reader *reader, const varve_trail *trail) {
    const size_t size = varve_trail_format(trail, NULL, 0) + 1;
    char *text = varve_content_take(reader->content, size, 1);
    if (!text || !VARVE_RESERVE(&reader->document.transfer->memory, &reader->paths, reader->paths.count + 1,
                                "overrides")) {
        return false;
    }
    varve_trail_format(trail, text, size);
    VARVE_APPEND(&reader->paths, (varve_string){text, 0});
    return true;
}

/* The value has been read, so each of its members knows its field. */
static bool add_paths(varve_json_reader *reader, varve_json_value value, const varve_field *field,
                      const varve_trail *step) {
    if (field->kind != VARVE_STRUCT || field->count > 1 || field->field_count == 0) {
        return add_path(reader, step);
    }
    if (varve_json_lead(value) == '"' || (varve_json_lead(value) == '[' && varve_json_wraps_array(field))) {
        return add_path(reader, &(varve_trail){step, field->fields->name, 0});
    }
    VARVE_JSON_EACH(member, value) {
        const varve_field *inner = member.node->memo;
        if (!add_paths(reader, member, inner, &(varve_trail){step, inner->name, 0})) {
            return false;
        }
    }
    return true;
}

bool varve_json_note_given(varve_json_reader *reader, varve_json_value value, const varve_json_type *type) {
    const varve_component_desc *desc = (type->whole ? type->whole : type)->desc;
    return add_paths(reader, value, &varve_content_type(desc)->shape.whole,
                     &(varve_trail){NULL, varve_true_name(desc->name), 0});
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
