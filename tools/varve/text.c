/* Text that grows, and what is printable in it: for the terminal, for JSON and for the page. */
#include "tools/varve/text.h"

#include "storage/base/utf8.h"
#include "tools/varve/console.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *or_exit(void *memory) {
    if (!memory) {
        progress_clear();
        fputs("varve: out of memory\n", stderr);
        exit(EXIT_TROUBLE);
    }
    return memory;
}

void *allocate(size_t count, size_t size) {
    return or_exit(calloc(count ? count : 1, size));
}

void text_release(text *out) {
    free(out->letters);
    *out = (text){0};
}

char *text_reserve(text *out, size_t length) {
    if (!out->letters || length > out->capacity - out->length) {
        const bool overflows = length > SIZE_MAX / 4 || out->length > SIZE_MAX / 4;
        out->capacity = out->length * 2 + length + 64;
        out->letters = or_exit(overflows ? NULL : realloc(out->letters, out->capacity));
    }
    return out->letters + out->length;
}

void text_add_bytes(text *out, const char *trusted, size_t length) {
    if (length > 0) {
        memcpy(text_reserve(out, length), trusted, length);
        out->length += length;
    }
}

void text_add(text *out, const char *trusted) {
    text_add_bytes(out, trusted, strlen(trusted));
}

void text_print(text *out, const char *format, ...) {
    for (size_t room = 64;;) {
        va_list arguments;
        va_start(arguments, format);
        const int result = vsnprintf(text_reserve(out, room), room, format, arguments);
        va_end(arguments);
        const size_t length = result > 0 ? (size_t)result : 0;
        if (length < room) {
            out->length += length;
            return;
        }
        room = length + 1;
    }
}

void text_count(text *out, size_t count, const char *one, const char *many) {
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%zu", count);
    for (int i = 0; i < length; i++) {
        text_print(out, "%s%c", i > 0 && (length - i) % 3 == 0 ? "," : "", digits[i]);
    }
    text_print(out, " %s", count == 1 ? one : many);
}

/* Those that drive a terminal, break a line or reverse the text after them. */
static bool is_control(uint32_t code) {
    return varve_utf8_is_control(code) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void text_escape_bytes(text *out, const char *bytes, size_t length, const char *special) {
    for (size_t at = 0; at < length;) {
        uint32_t code;
        const size_t step = varve_utf8_decode(bytes + at, length - at, &code);
        if (step > 0 && !is_control(code)) {
            text_add(out, step == 1 && strchr(special, bytes[at]) ? "\\" : "");
            text_add_bytes(out, bytes + at, step);
        } else if (step > 1) {
            text_print(out, "\\u%04x", (unsigned)code);
        } else if (bytes[at] == '\n' || bytes[at] == '\t') {
            text_add(out, bytes[at] == '\n' ? "\\n" : "\\t");
        } else {
            text_print(out, "\\x%02x", (unsigned char)bytes[at]);
        }
        at += step ? step : 1;
    }
}

void text_escape(text *out, const char *letters) {
    text_escape_bytes(out, letters, strlen(letters), "");
}

void text_json_bytes(text *out, const char *bytes, size_t length) {
    text_add(out, "\"");
    for (size_t at = 0; at < length;) {
        uint32_t code;
        const size_t step = varve_utf8_decode(bytes + at, length - at, &code);
        if (step == 0 || code == 0xfdd0) { /* as JSON files spell a byte that is not UTF-8 */
            text_print(out, "\\ufdd0%02x", (unsigned char)bytes[at++]);
            continue;
        }
        if (is_control(code) || code == '<') {
            text_print(out, "\\u%04x", (unsigned)code);
        } else {
            text_add(out, code == '"' || code == '\\' ? "\\" : "");
            text_add_bytes(out, bytes + at, step);
        }
        at += step;
    }
    text_add(out, "\"");
}

void text_json(text *out, const char *letters) {
    if (letters) {
        text_json_bytes(out, letters, strlen(letters));
    } else {
        text_add(out, "null");
    }
}

void text_add_json_source(text *out, const char *json, size_t length) {
    for (size_t at = 0; at < length;) {
        uint32_t code;
        const size_t step = varve_utf8_decode(json + at, length - at, &code);
        if (step > 0 && code != '\n' && is_control(code)) {
            text_print(out, "\\u%04x", (unsigned)code);
        } else {
            text_add_bytes(out, json + at, step);
        }
        at += step ? step : 1;
    }
}

size_t text_fitting(const char *bytes, size_t length, size_t most) {
    if (length <= most) {
        return length;
    }
    for (int backed = 0; backed < 3 && most > 0 && varve_utf8_is_continuation(bytes[most]); backed++) {
        most--;
    }
    return most;
}
