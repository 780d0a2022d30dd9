/* Not Jansson: a small JSON parser behind the names that serialize/json/front/jansson.c calls. It lets the
 * rest of varve::json and the command be tested on Windows, for which Debian has no Jansson. Never ship it.
 *
 * varve reads numbers and words itself and hands the parser a 0 for each, so 0 is the only scalar here
 * besides strings. It does not check UTF-8 or look for duplicate keys, and has one message for every mistake.
 */
#ifndef VARVE_TESTS_PLATFORMS_STAND_IN_JANSSON_H
#define VARVE_TESTS_PLATFORMS_STAND_IN_JANSSON_H

#include <stddef.h>

/* The oldest that varve accepts. */
#define JANSSON_VERSION "2.11"

enum {
    JSON_DECODE_ANY = 1,
    JSON_REJECT_DUPLICATES = 2
};

enum json_error_code {
    json_error_invalid_syntax,
    json_error_out_of_memory,
    json_error_premature_end_of_input
};

typedef struct json_error_t {
    int position;
    enum json_error_code code;
    char text[32];
} json_error_t;

typedef struct json_t json_t;

json_t *json_loadb(const char *text, size_t size, size_t flags, json_error_t *error);
enum json_error_code json_error_code(const json_error_t *error);
void json_decref(json_t *value);

size_t json_array_size(const json_t *array);
json_t *json_array_get(const json_t *array, size_t index);

void *json_object_iter(json_t *object);
void *json_object_iter_next(json_t *object, void *member);
const char *json_object_iter_key(void *member);
json_t *json_object_iter_value(void *member);

const char *json_string_value(const json_t *string);
size_t json_string_length(const json_t *string);

#endif
