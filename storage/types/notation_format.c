/* Writing the notation. It allocates nothing and cannot fail. */
#include "storage/types/notation.h"

#include "storage/base/utf8.h"
#include "storage/types/scalar.h"

#include <stdarg.h>
#include <stdio.h>

void varve_text_append(varve_text *text, const char *letters, size_t length) {
    if (text->length < text->capacity) {
        memcpy(text->buffer + text->length, letters, VARVE_MIN(length, text->capacity - text->length));
    }
    text->length += length;
}

void varve_text_print(varve_text *text, const char *format, ...) {
    const size_t room = text->length < text->capacity ? text->capacity - text->length : 0;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(room ? text->buffer + text->length : NULL, room, format, arguments);
    va_end(arguments);
    text->length += length > 0 ? (size_t)length : 0;
}

size_t varve_text_finish(varve_text *text) {
    if (text->length < text->capacity) {
        text->buffer[text->length] = 0;
    } else if (text->capacity) {
        text->buffer[varve_utf8_character_start(text->buffer, text->capacity - 1)] = 0;
    }
    return text->length;
}

static void append(varve_text *text, const char *letters) {
    varve_text_append(text, letters, strlen(letters));
}

/* How many bytes the character here has, or 0 if it is a control character or not UTF-8. */
static size_t printable_length(const char *letters, size_t left) {
    uint32_t code;
    const size_t length = varve_utf8_decode(letters, left, &code);
    return varve_utf8_is_control(code) ? 0 : length;
}

bool varve_text_is_printable(const char *letters, size_t length) {
    size_t at = 0;
    for (size_t step; at < length && (step = printable_length(letters + at, length - at)) > 0;) {
        at += step;
    }
    return at == length;
}

void varve_text_escape(varve_text *text, const char *letters, size_t length) {
    for (size_t i = 0; i < length;) {
        const char *escaped = letters[i] ? strchr(varve_escaped, letters[i]) : NULL;
        const size_t printable = escaped ? 0 : printable_length(letters + i, length - i);
        if (printable) {
            varve_text_append(text, letters + i, printable);
        } else if (escaped) {
            varve_text_append(text, (char[]){'\\', varve_escapes[escaped - varve_escaped]}, 2);
        } else {
            char escape[sizeof "\\xff"];
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)letters[i]);
            append(text, escape);
        }
        i += VARVE_MAX(printable, 1);
    }
}

void varve_text_quote(varve_text *text, const char *letters, size_t length) {
    append(text, "\"");
    varve_text_escape(text, letters, length);
    append(text, "\"");
}

/* Names each flag that is set, in declared order, and then gives any other bits as a number. */
static void append_bit_flags(const varve_place *place, varve_text *text) {
    const uint64_t bits = varve_place_bits(place);
    uint64_t left = bits;
    for (size_t i = 0; i < place->field->enumerator_count; i++) {
        const varve_enumerator *flag = &place->field->enumerators[i];
        const uint64_t mask = (uint64_t)flag->value & varve_low_bits((uint32_t)place->size * 8);
        if ((bits & mask) == mask && (left & mask)) {
            append(text, left == bits ? "" : "|");
            append(text, flag->name);
            left &= ~mask;
        }
    }
    if (left || !bits) {
        uint64_t room;
        const varve_place rest = {place->field, (char *)&room, place->size, 1, VARVE_ENUM};
        char buffer[VARVE_SCALAR_TEXT_SIZE];
        varve_place_store_bits(&rest, left);
        append(text, left == bits ? "" : "|");
        append(text, varve_scalar_format(&rest, buffer));
    }
}

void varve_place_format(const varve_place *place, varve_text *text) {
    if (!varve_place_is_leaf(place)) {
        const bool is_struct = varve_place_is_struct(place);
        append(text, is_struct ? "{" : "[");
        for (size_t i = 0, count = varve_place_part_count(place); i < count; i++) {
            const varve_place part = varve_place_part(place, i);
            append(text, i ? ", " : "");
            if (is_struct) {
                append(text, part.field->name);
                append(text, ": ");
            }
            varve_place_format(&part, text);
        }
        append(text, is_struct ? "}" : "]");
    } else if (place->kind == VARVE_ENUM && place->field->bit_flags && !varve_enum_name(place)) {
        append_bit_flags(place, text);
    } else if (varve_kind_is_scalar(place->kind)) {
        char buffer[VARVE_SCALAR_TEXT_SIZE];
        append(text, varve_scalar_format(place, buffer));
    } else {
        size_t length;
        const char *letters = varve_place_text(place, &length);
        varve_text_quote(text, letters, length);
    }
}
