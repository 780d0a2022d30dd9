#include "serialize/net/values.h"

#include "serialize/content/expansion.h"
#include "storage/types/items.h"

/* ---- The canonical encoding ---- */

void varve_put_value(varve_wire_writer *out, const varve_type *type, const void *value) {
    varve_shape_encode(&type->shape, value, 1, varve_wire_sink, out);
}

static bool check_bools(varve_wire_reader *in, const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] > 1) {
            return varve_wire_refuse(in, "a bool is %d, which is neither true nor false", bytes[i]);
        }
    }
    return true;
}

static bool get_scalars(varve_wire_reader *in, varve_kind kind, char *to, size_t size) {
    const uint8_t *bytes = varve_get_bytes(in, size);
    if (!bytes || (kind == VARVE_BOOL && !check_bools(in, bytes, size))) {
        return false;
    }
    memcpy(to, bytes, size);
    return true;
}

static bool fail_in_adapter(varve_wire_reader *in, const varve_place *place) {
    return varve_wire_accept(in, VARVE_FAIL(in->memory->host, VARVE_ERR_MEMORY,
                                            "out of memory: could not set field '%s'", place->field->name));
}

static bool get_characters(varve_wire_reader *in, const varve_place *place) {
    const varve_string_adapter *adapter = place->field->string_adapter;
    if (place->kind == VARVE_STRING && !adapter) {
        const char *text = varve_get_text(in);
        varve_place_lend(place, *text ? text : NULL, 0);
        return varve_wire_is_good(in);
    }
    const size_t length = (size_t)varve_get_at_most(
        in, place->kind == VARVE_TEXT ? place->size : varve_wire_left(in), "the length of some text");
    const char *text = (const char *)varve_get_bytes(in, length);
    if (!text) {
        return false;
    }
    if (place->kind == VARVE_STRING) {
        return varve_wire_claim(in, length, 1, "text") &&
               (adapter->set(place->data, text, length, adapter->user) || fail_in_adapter(in, place));
    }
    memcpy(place->data, text, length);
    memset(place->data + length, 0, place->size - length);
    return true;
}

bool varve_wire_resize_list(varve_wire_reader *in, const varve_place *list, uint64_t count) {
    const varve_list_adapter *adapter = list->field->list_adapter;
    const size_t had = varve_place_list(list).count;
    if (count > varve_list_limit(list->field)) {
        return varve_wire_refuse(in, "list '%s' cannot hold %" PRIu64 " items", list->field->name, count);
    }
    if (count < had) {
        adapter->erase(list->data, (size_t)count, had - (size_t)count, adapter->user);
    }
    return count <= had ||
           (varve_wire_claim(in, count - had, list->field->item_size, "a list") &&
            (adapter->grow(list->data, (size_t)count - had, adapter->user) || fail_in_adapter(in, list)));
}

static bool get_list(varve_wire_reader *in, const varve_place *place) {
    const varve_field *field = place->field;
    const size_t count = varve_get_count(in, "the length of a list");
    if (!varve_wire_claim(in, 1, varve_list_walk_cost(field), "a list")) {
        return false;
    }
    if (field->list_adapter) {
        varve_wire_resize_list(in, place, count);
    } else {
        const varve_items like = {.size = field->item_size};
        char *items =
            count ? varve_wire_take(in, count, like.size, varve_items_align(&like), "a list") : NULL;
        varve_place_lend(place, items ? memset(items, 0, count * like.size) : NULL, items ? count : 0);
    }
    return varve_wire_is_good(in) && varve_get_items(in, field, varve_place_list(place).items, 0, count);
}

bool varve_get_items(varve_wire_reader *in, const varve_field *list, char *items, size_t first, size_t end) {
    if (first < end && varve_kind_is_scalar(list->item_kind)) {
        return get_scalars(in, list->item_kind, items + first * list->item_size,
                           (end - first) * list->item_size);
    }
    for (size_t i = first; i < end && varve_wire_is_good(in); i++) {
        const varve_place item = varve_item_place(list, items, i);
        varve_get_place(in, &item);
    }
    return varve_wire_is_good(in);
}

bool varve_get_place(varve_wire_reader *in, const varve_place *place) {
    if (varve_kind_is_scalar(place->kind)) {
        return get_scalars(in, place->kind, place->data, place->count * place->size);
    }
    if (varve_place_is_list(place)) {
        return get_list(in, place);
    }
    if (varve_place_is_leaf(place)) {
        return get_characters(in, place);
    }
    for (size_t i = 0, count = varve_place_part_count(place); i < count && varve_wire_is_good(in); i++) {
        const varve_place part = varve_place_part(place, i);
        varve_get_place(in, &part);
    }
    return varve_wire_is_good(in);
}

bool varve_get_value(varve_wire_reader *in, const varve_type *type, void *value) {
    if (varve_is_flat(type)) {
        return get_scalars(in, VARVE_U8, value, type->desc.size);
    }
    const varve_place place = varve_shape_place(&type->shape, value, 0);
    return varve_get_place(in, &place);
}

/* ---- The flat encoding ---- */

static size_t field_flat_size(const varve_field *field) {
    if (field->kind != VARVE_STRUCT) {
        return VARVE_KIND_BIT(field->kind) & VARVE_OWNING_KINDS ? 0 : field->size;
    }
    size_t size = 0;
    for (size_t i = 0; i < field->field_count; i++) {
        size += field_flat_size(&field->fields[i]);
    }
    return size * field->count;
}

size_t varve_flat_size(const varve_type *type) {
    return type->shape.encoded_size != SIZE_MAX ? type->shape.encoded_size
                                                : field_flat_size(&type->shape.whole);
}

typedef struct span_walk {
    size_t first, end;
    bool by_flat;
    varve_flat_visitor *visit;
    void *user;
} span_walk;

static void visit_cut(const span_walk *walk, varve_flat_span span) {
    const size_t at = walk->by_flat ? span.flat : span.offset;
    const size_t first = VARVE_MAX(at, walk->first), end = VARVE_MIN(at + span.size, walk->end);
    if (first < end) {
        walk->visit(
            (varve_flat_span){span.offset + (first - at), span.flat + (first - at), end - first, span.kind},
            walk->user);
    }
}

/* Walks a field that lies at `offset` and `flat`, and returns its flat size. */
static size_t walk_field(const span_walk *walk, const varve_field *field, size_t offset, size_t flat) {
    const size_t flat_size = field_flat_size(field), at = walk->by_flat ? flat : offset;
    if (varve_kind_is_scalar(field->kind)) {
        visit_cut(walk, (varve_flat_span){offset, flat, flat_size, field->kind});
        return flat_size;
    }
    const size_t stride = field->size / field->count, flat_stride = flat_size / field->count;
    const size_t step = walk->by_flat ? flat_stride : stride;
    for (size_t i = flat_size > 0 && walk->first > at ? (walk->first - at) / step : 0;
         flat_size > 0 && i < field->count && at + i * step < walk->end; i++) {
        varve_flat_span element = {offset + i * stride, flat + i * flat_stride, stride, field->kind};
        if (field->kind == VARVE_TEXT) {
            walk->visit(element, walk->user);
        }
        for (size_t k = 0; k < field->field_count; k++) {
            const varve_field *member = &field->fields[k];
            element.flat += walk_field(walk, member, element.offset + member->offset, element.flat);
        }
    }
    return flat_size;
}

void varve_each_flat_span(const varve_type *type, size_t first, size_t end, bool by_flat,
                          varve_flat_visitor *visit, void *user) {
    const span_walk walk = {first, end, by_flat, visit, user};
    if (varve_is_flat(type)) {
        visit_cut(&walk, (varve_flat_span){0, 0, type->desc.size, VARVE_U8});
        return;
    }
    size_t flat = 0;
    for (size_t i = 0; i < type->shape.field_count; i++) {
        flat += walk_field(&walk, &type->shape.fields[i], type->shape.fields[i].offset, flat);
    }
}

/* Zeroes what follows a text's NUL. */
static void pad_text(char *text, size_t size) {
    char *end = memchr(text, 0, size);
    if (end) {
        memset(end, 0, size - (size_t)(end - text));
    }
}

typedef struct flat_copy {
    varve_wire_reader *in;
    char *value;
    uint8_t *flat; /* holds [first, end) of the encoding */
    size_t first, end;
} flat_copy;

static void gather(varve_flat_span span, void *user) {
    const flat_copy *copy = user;
    memcpy(copy->flat + span.flat, copy->value + span.offset, span.size);
    if (span.kind == VARVE_TEXT) {
        pad_text((char *)copy->flat + span.flat, span.size);
    }
}

void varve_flatten(const varve_type *type, const char *value, uint8_t *flat) {
    varve_each_flat_span(type, 0, SIZE_MAX, true, gather, &(flat_copy){.value = (char *)value, .flat = flat});
}

static void scatter(varve_flat_span span, void *user) {
    const flat_copy *copy = user;
    const size_t first = VARVE_MAX(span.flat, copy->first), end = VARVE_MIN(span.flat + span.size, copy->end);
    const uint8_t *from = copy->flat + (first - copy->first);
    if (span.kind != VARVE_BOOL || check_bools(copy->in, from, end - first)) {
        memcpy(copy->value + span.offset + (first - span.flat), from, end - first);
    }
}

bool varve_unflatten(varve_wire_reader *in, const varve_type *type, char *value, size_t first,
                     const uint8_t *flat, size_t size) {
    varve_each_flat_span(type, first, first + size, true, scatter,
                         &(flat_copy){in, value, (uint8_t *)flat, first, first + size});
    return varve_wire_is_good(in);
}
