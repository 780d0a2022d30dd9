#include "tools/varve/merge/node.h"

#include <assert.h>
#include <string.h>

const node absent_node = {.kind = NODE_ABSENT}, unknown_node = {.kind = NODE_UNKNOWN};

/* ---- Parsing. The text is the library's own, so punctuation needs no checking. ---- */

typedef struct parser {
    pool *memory;
    const char *next;
    text stack; /* the parts so far of each object or array that is open */
} parser;

static char peek(parser *in) {
    in->next += strspn(in->next, " \n,:");
    assert(*in->next);
    return *in->next;
}

/* Returns the length of the string, number or word that it passes. */
static size_t skip_word(parser *in) {
    const char *start = in->next;
    if (*start != '"') {
        in->next += strcspn(start, " \n,]}");
    } else {
        do {
            in->next += *in->next == '\\' ? 2 : 1;
        } while (*in->next != '"');
        in->next++;
    }
    return (size_t)(in->next - start);
}

static node parse_value(parser *in) {
    const char lead = peek(in), *start = in->next;
    if (lead != '{' && lead != '[') {
        return (node){.kind = NODE_LEAF, .word = pool_copy(in->memory, start, skip_word(in))};
    }
    const size_t bottom = in->stack.length;
    for (in->next++; peek(in) != (lead == '{' ? '}' : ']');) {
        start = in->next;
        const char *key = lead == '{' ? pool_copy(in->memory, start + 1, skip_word(in) - 2) : NULL;
        node part = parse_value(in);
        part.key = key;
        text_add_bytes(&in->stack, (const char *)&part, sizeof part);
    }
    in->next++;
    const size_t size = in->stack.length - bottom;
    const node whole = node_make(in->memory, lead == '{' ? NODE_OBJECT : NODE_ARRAY, size / sizeof(node));
    in->stack.length = bottom;
    if (size > 0) {
        memcpy(whole.parts, in->stack.letters + bottom, size);
    }
    return whole;
}

node node_parse(pool *memory, const char *json) {
    parser in = {.memory = memory, .next = json};
    const node root = parse_value(&in);
    text_release(&in.stack);
    return root;
}

/* ---- Walking ---- */

node node_make(pool *memory, node_kind kind, size_t count) {
    return (node){.kind = kind, .count = count, .parts = pool_take(memory, count, sizeof(node))};
}

const node *node_member(const node *object, const char *key) {
    for (size_t i = 0; i < object->count; i++) {
        if (object->parts[i].key && strcmp(object->parts[i].key, key) == 0) {
            return &object->parts[i];
        }
    }
    return &absent_node;
}

const node *node_part(const node *whole, size_t index) {
    return index < whole->count ? &whole->parts[index] : &absent_node;
}

const char *node_unquote(pool *memory, const node *string) {
    assert(string->word && *string->word == '"');
    return pool_copy(memory, string->word + 1, strlen(string->word) - 2);
}

bool node_equal(const node *left, const node *right) {
    if (left->kind != right->kind || left->count != right->count) {
        return false;
    }
    for (size_t i = 0; i < left->count; i++) {
        const node *one = &left->parts[i], *other = &right->parts[i];
        if ((left->kind == NODE_OBJECT && strcmp(one->key, other->key) != 0) || !node_equal(one, other)) {
            return false;
        }
    }
    return !left->word || strcmp(left->word, right->word) == 0;
}

uint64_t node_hash(const node *whole) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = whole->kind;
    for (const char *letter = whole->word; letter && *letter; letter++) {
        hash = (hash ^ (unsigned char)*letter) * odd;
    }
    for (size_t i = 0; i < whole->count; i++) {
        hash = ((hash ^ hash >> 32) + node_hash(&whole->parts[i])) * odd;
    }
    return hash;
}

bool node_lists(const node *whole, const node *item) {
    for (size_t i = 0; i < whole->count; i++) {
        if (node_equal(&whole->parts[i], item)) {
            return true;
        }
    }
    return false;
}

bool node_contains(const node *whole, node_kind kind) {
    for (size_t i = 0; i < whole->count; i++) {
        if (node_contains(&whole->parts[i], kind)) {
            return true;
        }
    }
    return whole->kind == kind;
}

/* ---- Printing ---- */

static bool is_given(const node *field) {
    for (size_t i = 0; field->kind == NODE_STRUCT && i < field->count; i++) {
        if (is_given(&field->parts[i])) {
            return true;
        }
    }
    return field->kind > NODE_UNKNOWN && field->kind != NODE_STRUCT && !field->is_initial;
}

void node_print(text *out, const node *whole) {
    assert(whole->kind > NODE_UNKNOWN);
    if (whole->word) {
        text_add(out, whole->word);
        return;
    }
    const bool has_keys = whole->kind == NODE_OBJECT || whole->kind == NODE_STRUCT;
    const char *separator = "";
    text_add(out, has_keys ? "{" : "[");
    for (size_t i = 0; i < whole->count; i++) {
        const node *part = &whole->parts[i];
        if (has_keys && !is_given(part)) {
            continue;
        }
        text_add(out, separator);
        separator = ", ";
        if (has_keys) {
            text_print(out, "\"%s\": ", part->key);
        }
        node_print(out, part);
    }
    text_add(out, has_keys ? "}" : "]");
}
