#include "serialize/json/initial.h"

#include "serialize/content/unknown.h"
#include "serialize/json/json_error.h"
#include "storage/types/scalar.h"

#include <stdio.h>

enum {
    LAYOUT_LENGTH = sizeof "ffff:" - 1,
    COUNT_SIZE = 4
};

static void format_layout(const varve_component_desc *type, char text[LAYOUT_LENGTH + 1]) {
    snprintf(text, LAYOUT_LENGTH + 1, "%04x:", (unsigned)(varve_layout_hash(0, type) & 0xffff));
}

/* ---- Writing ---- */

typedef struct encoder {
    varve_json_output *out;
    size_t zeros; /* held back, in case nothing else follows */
} encoder;

static void put_bits(encoder *to, uint64_t bits, size_t size) {
    static const char digits[] = "0123456789abcdef";
    for (; size > 0; size--, bits >>= 8) {
        if ((bits & 0xff) == 0) {
            to->zeros++;
            continue;
        }
        for (; to->zeros > 0; to->zeros--) {
            varve_json_put_word(to->out, "00");
        }
        varve_json_put(to->out, (char[]){digits[bits >> 4 & 15], digits[bits & 15]}, 2);
    }
}

static void put_place(encoder *to, const varve_place *place) {
    if (!varve_place_is_leaf(place)) {
        const size_t count = varve_place_part_count(place);
        put_bits(to, count, varve_place_is_list(place) ? COUNT_SIZE : 0);
        for (size_t i = 0; i < count; i++) {
            const varve_place part = varve_place_part(place, i);
            put_place(to, &part);
        }
    } else if (varve_kind_is_scalar(place->kind)) {
        put_bits(to, varve_place_bits(place), place->size);
    } else {
        size_t length;
        const char *text = varve_place_text(place, &length);
        for (size_t i = 0; i <= length; i++) {
            put_bits(to, i < length ? (unsigned char)text[i] : 0, 1);
        }
    }
}

void varve_json_put_initial(varve_json_output *out, const varve_component_desc *type) {
    const varve_place value = varve_shape_place(&varve_content_type(type)->shape, type->initial, 0);
    char layout[LAYOUT_LENGTH + 1];
    format_layout(type, layout);
    varve_json_put_word(out, "\"");
    varve_json_put_word(out, layout);
    put_place(&(encoder){.out = out}, &value);
    varve_json_put_word(out, "\"");
}

/* ---- Reading ---- */

typedef struct decoder {
    varve_content *content;
    const char *next, *end; /* bytes; past the end they are all zeros */
    bool is_malformed;
} decoder;

static uint64_t take_bits(decoder *in, size_t size) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size && in->next < in->end; i++) {
        bits |= (uint64_t)(unsigned char)*in->next++ << 8 * i;
    }
    return bits;
}

static bool take_text(decoder *in, const varve_place *place) {
    const char *text = in->next;
    const size_t length = strlen(text);
    in->next += length + (text + length < in->end);
    if (place->kind == VARVE_TEXT) {
        in->is_malformed |= length > place->size;
        memcpy(place->data, text, VARVE_MIN(length, place->size));
        return true;
    }
    const varve_string string = {length ? varve_content_take_text(in->content, text, length) : NULL, 0};
    memcpy(place->data, &string, sizeof string);
    return string.text || length == 0;
}

static bool take_list(decoder *in, const varve_place *place) {
    const size_t count = (size_t)take_bits(in, COUNT_SIZE), size = place->field->item_size;
    const varve_list list = {count ? varve_content_take(in->content, count, size) : NULL, count, 0};
    if (list.items) {
        memset(list.items, 0, count * size);
        memcpy(place->data, &list, sizeof list);
    }
    return list.items || count == 0;
}

/* The place starts as zeros. False after reporting. */
static bool take_place(decoder *in, const varve_place *place) {
    if (varve_place_is_leaf(place) && !varve_kind_is_scalar(place->kind)) {
        return take_text(in, place);
    }
    if (varve_place_is_leaf(place)) {
        const uint64_t bits = take_bits(in, place->size);
        in->is_malformed |= place->kind == VARVE_ENTITY ? bits != 0 : place->kind == VARVE_BOOL && bits > 1;
        varve_place_store_bits(place, bits);
        return true;
    }
    bool ok = !varve_place_is_list(place) || take_list(in, place);
    for (size_t i = 0; ok && in->next < in->end && i < varve_place_part_count(place); i++) {
        const varve_place part = varve_place_part(place, i);
        ok = take_place(in, &part);
    }
    return ok;
}

static bool decode_hex(const char *digits, size_t length, char *bytes) {
    for (size_t i = 0; i + 1 < length; i += 2) {
        const int high = varve_hex_digit(digits[i]), low = varve_hex_digit(digits[i + 1]);
        if (high < 0 || low < 0) {
            return false;
        }
        *bytes++ = (char)(high * 16 + low);
    }
    return length % 2 == 0;
}

bool varve_json_read_initial(varve_json_document *document, varve_json_value record, varve_content *content,
                             const varve_component_desc *type) {
    static const char wanted[] = "the record that varve wrote; the game sets initial values, so delete it";
    size_t length = 0;
    const char *text = varve_json_lead(record) == '"' ? varve_json_letters(document, record, &length) : "";
    char *bytes = text ? varve_json_take(document, length / 2 + 1, 1) : NULL;
    if (!bytes) {
        return false;
    }
    if (length < LAYOUT_LENGTH || text[LAYOUT_LENGTH - 1] != ':' ||
        !decode_hex(text + LAYOUT_LENGTH, length - LAYOUT_LENGTH, bytes)) {
        return varve_json_mismatch(document, record, wanted);
    }
    char layout[LAYOUT_LENGTH + 1];
    format_layout(type, layout);
    if (memcmp(text, layout, LAYOUT_LENGTH) != 0 || type->size == 0) {
        return true;
    }
    decoder in = {content, bytes, bytes + (length - LAYOUT_LENGTH) / 2, false};
    const varve_place value =
        varve_shape_place(&varve_content_type(type)->shape, varve_content_open_initial(type), 0);
    return take_place(&in, &value) &&
           ((!in.is_malformed && in.next == in.end) || varve_json_mismatch(document, record, wanted));
}
