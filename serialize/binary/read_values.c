/* Reading a column. Unless its type has strings or lists, it is in the file just as it will be in memory. */
#include "serialize/binary/decoder.h"

#include "serialize/content/expansion.h"

static void *take(varve_decoder *in, size_t count, size_t size) {
    return varve_decoder_is_good(in)
               ? varve_decoder_accept_block(in, varve_content_take(in->content, count, size))
               : NULL;
}

static void read_list(varve_decoder *in, const varve_place *place) {
    const varve_field *field = place->field;
    const uint64_t least = field->item_kind == VARVE_STRUCT
                               ? varve_least_size(field->fields, field->field_count)
                           : field->item_kind == VARVE_STRING ? 4
                                                              : field->item_size;
    const size_t count = varve_decoder_count(in, least, "items");
    if (varve_decoder_is_good(in)) {
        varve_decoder_accept(in, varve_allowance_claim(&in->content->allowance, in->content->memory.host, 1,
                                                       varve_list_walk_cost(field), "lists"));
    }
    void *items = count > 0 ? take(in, count, field->item_size) : NULL;
    memcpy(place->data, &(varve_list){items, items ? count : 0, 0}, sizeof(varve_list));
}

static void read_string(varve_decoder *in, const varve_place *place) {
    size_t length;
    const char *text = varve_decoder_string(in, &length);
    const char *copy =
        text && length > 0
            ? varve_decoder_accept_block(in, varve_content_take_text(in->content, text, length))
            : NULL;
    memcpy(place->data, &(varve_string){copy, 0}, sizeof(varve_string));
}

static void read_place(varve_decoder *in, const varve_place *place) {
    if (varve_place_is_list(place)) {
        read_list(in, place);
    }
    const size_t part_count = varve_place_part_count(place);
    if (varve_place_is_list(place) && varve_kind_is_scalar(place->field->item_kind)) {
        varve_decoder_numbers(in, varve_place_list(place).items, part_count, place->field->item_size);
    } else if (varve_kind_is_scalar(place->kind)) {
        varve_decoder_numbers(in, place->data, place->count, place->size);
    } else if (place->kind == VARVE_TEXT) {
        varve_decoder_numbers(in, place->data, place->count * place->size, 1);
    } else if (varve_place_is_leaf(place)) {
        read_string(in, place);
    } else {
        for (size_t i = 0; varve_decoder_is_good(in) && i < part_count; i++) {
            const varve_place part = varve_place_part(place, i);
            read_place(in, &part);
        }
    }
}

static const void *read_values(varve_decoder *in, const varve_component_desc *type, size_t rows,
                               bool borrows) {
    if (varve_is_stored_raw(type) && borrows) {
        return varve_decoder_bytes(in, rows * type->size);
    }
    void *values = take(in, rows, type->size);
    if (varve_is_stored_raw(type)) {
        varve_decoder_numbers(in, values, rows * type->size, 1);
        return values;
    }
    for (size_t row = 0; varve_decoder_is_good(in) && type->size > 0 && row < rows; row++) {
        const varve_place value = varve_shape_place(&varve_content_type(type)->shape, values, row);
        read_place(in, &value);
    }
    return values;
}

const varve_component_desc *varve_read_type_index(varve_decoder *in, const char *user) {
    const uint64_t index = varve_decoder_number(in, 4);
    if (!varve_decoder_is_good(in) || index >= in->content->types.count) {
        varve_decoder_refuse(in, "%s is of type %" PRIu64 ", but there are %zu types", user, index,
                             in->content->types.count);
        return NULL;
    }
    return in->content->types.items[index];
}

varve_content_column varve_read_column(varve_decoder *in, size_t rows, bool borrows) {
    const varve_component_desc *type = varve_read_type_index(in, "a column");
    if (!type) {
        return (varve_content_column){0};
    }
    const uint64_t length = varve_decoder_number(in, 8);
    if (length > in->end - in->at || length < rows * varve_least_size(type->fields, type->field_count)) {
        varve_decoder_refuse(
            in, "a column of %zu values of component '%s' cannot be %" PRIu64 " bytes long, with %zu left",
            rows, type->name, length, in->end - in->at);
        return (varve_content_column){0};
    }
    const size_t body_end = in->end;
    in->end = in->at + (size_t)length;
    const varve_content_column column = {type, read_values(in, type, rows, borrows)};
    if (varve_decoder_is_good(in) && in->at < in->end) {
        in->mark = in->at;
        varve_decoder_refuse(in, "the column of component '%s' goes on for %zu bytes after its last value",
                             type->name, in->end - in->at);
    }
    in->end = body_end;
    return column;
}
