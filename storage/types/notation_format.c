/* Writing the notation. It allocates nothing and cannot fail. */
#include "storage/types/notation.h"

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

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

size_t varve_text_finish(varve_text *text) {
    if (text->length < text->capacity) {
        text->buffer[text->length] = 0;
    } else if (text->capacity) {
        size_t end = text->capacity - 1;
        while (end > 0 && continues_character(text->buffer[end])) {
            end--;
        }
        text->buffer[end] = 0;
    }
    return text->length;
}

static void append(varve_text *text, const char *letters) {
    varve_text_append(text, letters, strlen(letters));
}

/* How many bytes the character here has, or 0 if it is a control character or not UTF-8. */
static size_t printable_length(const char *letters, size_t left) {
    const unsigned char lead = (unsigned char)*letters;
    if (lead < 0x80) {
        return lead >= ' ' && lead != 0x7f;
    }
    const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || length > left) {
        return 0;
    }
    uint32_t code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!continues_character(letters[i])) {
            return 0;
        }
        code = code << 6 | ((unsigned char)letters[i] & 0x3fU);
    }
    const uint32_t lowest = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
    return code >= lowest && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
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
    } else if (varve_kind_is_scalar(place->kind)) {
        char buffer[VARVE_SCALAR_TEXT_SIZE];
        append(text, varve_scalar_format(place, buffer));
    } else {
        size_t length;
        const char *letters = varve_place_text(place, &length);
        varve_text_quote(text, letters, length);
    }
}
