/* Writes the values of a linked instance's stub in a level. */
#include "serialize/content/unknown.h"
#include "serialize/json/instances.h"
#include "serialize/json/writer.h"
#include "storage/base/prefix.h"
#include "storage/types/trail.h"

/* What follows a step's path at the start of some text, or NULL. */
static const char *after_path(const char *text, const varve_trail *step) {
    if (step->outer && (!(text = after_path(text, step->outer)) || *text++ != '.')) {
        return NULL;
    }
    return varve_after_prefix(text, step->name);
}

/* Whether a path is in the list, or leads to one that is. */
static bool is_given(varve_list given, const varve_trail *step) {
    for (size_t i = 0; i < given.count; i++) {
        const char *text = ((const varve_string *)given.items)[i].text;
        const char *rest = text ? after_path(text, step) : NULL;
        if (rest && (!*rest || *rest == '.')) {
            return true;
        }
    }
    return false;
}

static void put_given(varve_json_writer *to, const varve_place *place, varve_list given,
                      const varve_trail *outer) {
    if (!varve_place_is_struct(place)) {
        varve_json_put_value(to, place, NULL);
        return;
    }
    varve_json_put_open(&to->out, '{', true);
    for (size_t i = 0; i < place->field->field_count; i++) {
        const varve_place part = varve_place_part(place, i);
        const varve_trail step = {outer, part.field->name, i};
        if (is_given(given, &step)) {
            varve_json_put_next(&to->out, step.name, true);
            put_given(to, &part, given, &step);
        }
    }
    varve_json_put_close(&to->out, '}', true);
}

static bool is_empty(const varve_place *place) {
    return varve_place_is_list(place) ? varve_place_part_count(place) == 0
                                      : varve_is_all_zero(place->data, place->size * place->count);
}

static void put_stub(varve_json_writer *to, const varve_place *stub, const char *given) {
    varve_json_put_open(&to->out, '{', true);
    for (size_t i = 0; i < stub->field->field_count; i++) {
        const varve_place part = varve_place_part(stub, i);
        if (part.data != given && !is_empty(&part)) {
            varve_json_put_next(&to->out, part.field->name, true);
            varve_json_put_value(to, &part, NULL);
        }
    }
    varve_json_put_close(&to->out, '}', true);
}

bool varve_json_put_overrides(varve_json_writer *to, const varve_component_desc *type,
                              const varve_place *value, uint32_t number) {
    const size_t place = varve_list_place(to->stubs, number);
    const varve_field *member = varve_json_given_member(to->stubs->column.type);
    if (place == SIZE_MAX || !member) {
        return false;
    }
    char *list = varve_column_value(&to->stubs->column, place) + member->offset;
    if (type == to->stubs->column.type) {
        put_stub(to, value, list);
    } else {
        put_given(to, value, varve_place_list(&(varve_place){member, list, member->size, 1, VARVE_LIST}),
                  &(varve_trail){NULL, varve_true_name(type->name), 0});
    }
    return true;
}
