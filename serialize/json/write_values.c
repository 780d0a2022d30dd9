/* Writes values. Where lines break follows from types alone, so a change to a number or to text moves no
 * line. */
#include "serialize/json/vocabulary.h"
#include "serialize/json/writer.h"
#include "storage/types/scalar.h"

enum {
    LEAVES_PER_LINE = 12,
    ELEMENTS_PER_LINE = 4 /* of a longer array of leaves */
};

/* Takes from *bits those of the enumerator, if it has some and they are all there. */
static bool take_flag(const varve_place *place, size_t index, uint64_t *bits) {
    const uint64_t flag =
        (uint64_t)place->field->enumerators[index].value & varve_low_bits((uint32_t)place->size * 8);
    const bool is_set =
        flag != 0 && (*bits & flag) == flag && !strchr(place->field->enumerators[index].name, '|');
    *bits &= is_set ? ~flag : UINT64_MAX;
    return is_set;
}

static bool is_made_of_flags(const varve_place *place) {
    uint64_t bits = varve_place_bits(place);
    if (!place->field->bit_flags || bits == 0) {
        return false;
    }
    for (size_t i = 0; i < place->field->enumerator_count; i++) {
        take_flag(place, i, &bits);
    }
    return bits == 0;
}

static void put_flags(varve_json_output *out, const varve_place *place) {
    uint64_t bits = varve_place_bits(place);
    varve_json_put_word(out, "\"");
    for (size_t i = 0; bits != 0; i++) {
        if (take_flag(place, i, &bits)) {
            const char *name = place->field->enumerators[i].name;
            varve_json_put_escaped(out, name, strlen(name));
            varve_json_put_word(out, bits ? "|" : "\"");
        }
    }
}

void varve_json_put_leaf(varve_json_writer *to, const varve_place *place) {
    const char *name = place->kind == VARVE_ENUM ? varve_enum_name(place) : NULL;
    if (name) {
        varve_json_put_name(&to->out, name);
    } else if (place->kind == VARVE_ENUM && to->view->is_level && is_made_of_flags(place)) {
        put_flags(&to->out, place);
    } else if (!varve_kind_is_scalar(place->kind)) {
        size_t length;
        const char *text = varve_place_text(place, &length);
        varve_json_put_string(&to->out, text, length);
        to->owned += place->kind == VARVE_STRING && length > 0 ? length + 1 : 0;
    } else if (place->kind != VARVE_ENTITY) {
        varve_json_put_scalar(&to->out, place);
    } else if (varve_place_bits(place)) {
        varve_json_put_id(to, (size_t)varve_place_bits(place) - 1);
    } else {
        varve_json_put_word(&to->out, "null");
    }
}

/* In `count` elements of a field. Counting stops once it is more than a line holds, as any list is. */
static size_t count_leaves(const varve_field *field, varve_kind kind, size_t count) {
    size_t each = kind == VARVE_LIST ? LEAVES_PER_LINE + 1 : kind != VARVE_STRUCT;
    for (size_t i = 0; kind == VARVE_STRUCT && i < field->field_count && each <= LEAVES_PER_LINE; i++) {
        each += count_leaves(&field->fields[i], field->fields[i].kind, field->fields[i].count);
    }
    return each * VARVE_MIN(count, LEAVES_PER_LINE + 1);
}

void varve_json_put_value(varve_json_writer *to, const varve_place *place, const char *baseline) {
    if (varve_place_is_leaf(place)) {
        varve_json_put_leaf(to, place);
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
        varve_place usual = part;
        usual.data = is_struct && baseline ? (char *)baseline + part.field->offset : NULL;
        if ((usual.data && varve_place_equal(&part, &usual)) ||
            (to->omitted.count > 0 && is_struct &&
             varve_omitted_covers(&to->omitted, part.data, part.field->size))) {
            continue;
        }
        varve_json_put_next(&to->out, is_struct ? part.field->name : NULL,
                            tall && (!in_rows || i % ELEMENTS_PER_LINE == 0));
        varve_json_put_value(to, &part, usual.data);
    }
    varve_json_put_close(&to->out, is_struct ? '}' : ']', tall);
}

/* A level ends the key with the type's version, so that no merge can put an old value under a new type. */
static void put_key(varve_json_writer *to, const varve_component_desc *type, bool is_escaped) {
    varve_json_output *out = &to->out;
    varve_json_put_next(out, NULL, true);
    varve_json_put_word(out, is_escaped ? "\"" VARVE_JSON_ESCAPE : "\"");
    varve_json_put_escaped(out, type->name, strlen(type->name));
    if (to->view->is_level && (type->version > 0 || strchr(type->name, *VARVE_JSON_AT_VERSION))) {
        varve_json_put_word(out, VARVE_JSON_AT_VERSION);
        varve_json_put_number(out, VARVE_U64, type->version);
    }
    varve_json_put_word(out, "\": ");
}

void varve_json_put_component(varve_json_writer *to, const varve_content_column *column, size_t row,
                              uint32_t owner) {
    const varve_place value = varve_json_place_in(column, row);
    const bool is_resource = owner == VARVE_OWNER_RESOURCE;
    /* A field that was filled in from a level's record is written out in a file that lacks the record. */
    const bool keeps_omissions =
        to->content->omissions.count > 0 && (to->view->is_level || !column->type->initial);
    to->omitted =
        keeps_omissions ? varve_omitted_in(to->content, column->type, owner, value.data) : (varve_omitted){0};
    put_key(to, column->type, !is_resource && to->is_escaped[varve_content_type(column->type)->id]);
    if (!to->stubs || is_resource || !varve_json_put_overrides(to, column->type, &value, owner)) {
        varve_json_put_value(to, &value, to->view->is_level ? column->type->initial : NULL);
    }
}
