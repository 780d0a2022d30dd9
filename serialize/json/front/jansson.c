/* Jansson's trees last only until they are copied. They come from malloc, since the only way to change that
 * would change it for the whole process. Objects keep their members in the order of the text. */
#include "serialize/json/front/jansson.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

/* Replacements for those of Jansson's messages that would mislead or say too little. */
static const char *const rewordings[][2] = {
    {"string or '}' expected", "expected a key between double quotes"},
    {"'}' expected", "expected a comma or }"},
    {"']' expected", "expected a comma or ]"},
    {"':' expected", "expected a colon"},
    {"unexpected token", "expected a value"},
    {"end of file expected", "there is more after the last }"},
    {"duplicate object key", "duplicate key"},
    {"invalid escape", "invalid escape (write a backslash as \\\\)"},
    {"unable to decode byte", "the text is not UTF-8; save the file as UTF-8"},
    {"\\u0000 is not allowed", "text cannot hold \\u0000"},
};

static void describe(const json_error_t *error, varve_json_fault *fault) {
    /* Most of Jansson's allocation failures leave the message empty. */
    fault->is_memory = !error->text[0] || json_error_code(error) == json_error_out_of_memory;
    fault->is_cut_short = json_error_code(error) == json_error_premature_end_of_input;
    fault->end = (unsigned)error->position;
    for (size_t i = 0; i < sizeof rewordings / sizeof rewordings[0]; i++) {
        if (strncmp(error->text, rewordings[i][0], strlen(rewordings[i][0])) == 0) {
            snprintf(fault->cause, sizeof fault->cause, "%s", rewordings[i][1]);
            return;
        }
    }
    const char *excerpt = strstr(error->text, " near ");
    const int length = (int)(excerpt ? (size_t)(excerpt - error->text) : strlen(error->text));
    snprintf(fault->cause, sizeof fault->cause, "%.*s", length, error->text);
}

static json_t *load(const char *text, size_t size, varve_json_fault *fault) {
    json_error_t error;
    json_t *root = json_loadb(text, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
    if (!root) {
        describe(&error, fault);
    }
    return root;
}

static void copy_tree(json_t *value, varve_json_node *node, char **keys) {
    *node = (varve_json_node){.size = 1};
    void *member = json_object_iter(value);
    for (; member || node->count < json_array_size(value); node->count++) {
        varve_json_node *child = node + node->size;
        copy_tree(member ? json_object_iter_value(member) : json_array_get(value, node->count), child, keys);
        if (member) {
            const char *key = json_object_iter_key(member);
            const size_t size = strlen(key) + 1;
            child->key = memcpy(*keys, key, size);
            *keys += size;
            member = json_object_iter_next(value, member);
        }
        child->up = node->size;
        node->size += child->size;
    }
}

static bool parse(const char *text, size_t size, varve_json_node *nodes, char *keys,
                  varve_json_fault *fault) {
    json_t *root = load(text, size, fault);
    if (!root) {
        return false;
    }
    copy_tree(root, nodes, &keys);
    json_decref(root);
    return true;
}

static bool unquote(const char *text, size_t size, char *plain, varve_json_fault *fault) {
    json_t *string = load(text, size, fault);
    if (!string) {
        return false;
    }
    memcpy(plain, json_string_value(string), json_string_length(string) + 1);
    json_decref(string);
    return true;
}

varve_json_parser varve_jansson_parser(void) {
    return (varve_json_parser){parse, unquote};
}
