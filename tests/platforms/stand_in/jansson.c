/* See jansson.h. Running out of memory ends the program. */
#include "tests/platforms/stand_in/jansson.h"

#include "storage/base/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct json_t {
    char kind;     /* its first character */
    char *key;     /* if it is a member */
    char *letters; /* if it is a string */
    json_t *parts; /* members or elements */
    size_t count;
};

typedef struct cursor {
    const char *at, *end;
} cursor;

static void *resize(void *block, size_t size) {
    if (!(block = realloc(block, size))) {
        abort();
    }
    return block;
}

/* Skips blanks, and returns the next character, or 0 at the end. */
static char peek(cursor *in) {
    while (in->at < in->end && isspace((unsigned char)*in->at)) {
        in->at++;
    }
    return in->at < in->end ? *in->at : '\0';
}

static bool accept(cursor *in, char wanted) {
    const bool is_next = peek(in) == wanted;
    in->at += is_next;
    return is_next;
}

/* ---- Strings ---- */

/* Reads \uXXXX. Returns 0 for anything else. */
static uint32_t read_unit(cursor *in) {
    char digits[5] = "";
    if (in->end - in->at < 6 || memcmp(in->at, "\\u", 2) != 0) {
        return 0;
    }
    memcpy(digits, in->at + 2, 4);
    in->at += 6;
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (uint32_t)strtoul(digits, NULL, 16) : 0;
}

/* Returns the character that an escape stands for, or 0. */
static uint32_t read_escape(cursor *in) {
    static const char names[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *name = memchr(names, in->at[1], sizeof names - 1);
    if (name) {
        in->at += 2;
        return (uint32_t)meanings[name - names];
    }
    const uint32_t first = read_unit(in);
    if (first >> 10 != 0xd800 >> 10) {
        return varve_utf8_can_encode(first) ? first : 0;
    }
    const uint32_t second = read_unit(in);
    return second >> 10 == 0xdc00 >> 10 ? 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff)) : 0;
}

/* The caller frees `letters` even after a failure. */
static bool read_string(cursor *in, char **letters) {
    if (!accept(in, '"')) {
        return false;
    }
    const char *close = in->at;
    while (close < in->end && *close != '"') {
        close += *close == '\\' && in->end - close > 1 ? 2 : 1;
    }
    char *out = *letters = resize(NULL, (size_t)(close - in->at) + 1);
    while (close < in->end && in->at < close && (unsigned char)*in->at >= ' ') {
        if (*in->at != '\\') {
            *out++ = *in->at++;
            continue;
        }
        const uint32_t code = read_escape(in);
        if (code == 0) {
            return false;
        }
        out += varve_utf8_encode(code, out);
    }
    *out = 0;
    return in->at == close && accept(in, '"');
}

/* ---- Values ---- */

static bool read_value(cursor *in, json_t *value) {
    value->kind = peek(in);
    if (value->kind != '{' && value->kind != '[') {
        return value->kind == '"' ? read_string(in, &value->letters) : accept(in, '0');
    }
    const char close = *in->at++ == '{' ? '}' : ']';
    if (accept(in, close)) {
        return true;
    }
    do {
        if ((value->count & (value->count - 1)) == 0) { /* 0 or a power of two */
            value->parts = resize(value->parts, (2 * value->count + 1) * sizeof *value->parts);
        }
        json_t *part = &value->parts[value->count++];
        *part = (json_t){0};
        if ((close == '}' && !(read_string(in, &part->key) && accept(in, ':'))) || !read_value(in, part)) {
            return false;
        }
    } while (accept(in, ','));
    return accept(in, close);
}

static void release_parts(json_t *value) {
    for (size_t i = 0; i < value->count; i++) {
        release_parts(&value->parts[i]);
    }
    free(value->parts);
    free(value->key);
    free(value->letters);
}

void json_decref(json_t *value) {
    release_parts(value);
    free(value);
}

json_t *json_loadb(const char *text, size_t size, size_t flags, json_error_t *error) {
    (void)flags;
    cursor in = {text, text + size};
    json_t *root = resize(NULL, sizeof *root);
    *root = (json_t){0};
    if (read_value(&in, root) && !peek(&in) && in.at == in.end) {
        return root;
    }
    json_decref(root);
    const bool is_cut_short = in.at == in.end;
    *error = (json_error_t){(int)(in.at - text) + !is_cut_short,
                            is_cut_short ? json_error_premature_end_of_input : json_error_invalid_syntax,
                            "this is not JSON"};
    return NULL;
}

enum json_error_code json_error_code(const json_error_t *error) {
    return error->code;
}

size_t json_array_size(const json_t *array) {
    return array->kind == '[' ? array->count : 0;
}

json_t *json_array_get(const json_t *array, size_t index) {
    return &array->parts[index];
}

void *json_object_iter(json_t *object) {
    return object->kind == '{' ? object->parts : NULL;
}

void *json_object_iter_next(json_t *object, void *member) {
    json_t *next = (json_t *)member + 1;
    return next < object->parts + object->count ? next : NULL;
}

const char *json_object_iter_key(void *member) {
    return ((json_t *)member)->key;
}

json_t *json_object_iter_value(void *member) {
    return member;
}

const char *json_string_value(const json_t *string) {
    return string->letters;
}

size_t json_string_length(const json_t *string) {
    return strlen(string->letters);
}
