/* JSON as a tree. Keys and leaves keep their spelling, escapes and all. The library has one spelling for each
 * value, so in text that it wrote, equal words are equal bits. */
#ifndef VARVE_COMMAND_MERGE_NODE_H
#define VARVE_COMMAND_MERGE_NODE_H

#include "tools/varve/merge/pool.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum node_kind {
    NODE_ABSENT,
    NODE_UNKNOWN, /* in a base that lacks the value, or has it in a form that only the game can migrate */
    NODE_LEAF,
    NODE_REFERENCE, /* a leaf that is an entity's id */

    /* As parsed. */
    NODE_OBJECT,
    NODE_ARRAY,

    /* Once the type is known. */
    NODE_STRUCT, /* has a part for each field, in order, even if that is absent */
    NODE_FIXED_ARRAY,
    NODE_LIST,
    NODE_SET /* of leaves */
} node_kind;

typedef struct node {
    node_kind kind;
    bool is_initial;  /* the file left this field out, and its type's initial value stands in */
    const char *key;  /* without quotes; NULL in an array */
    const char *word; /* of a leaf, with any quotes */
    size_t count;
    struct node *parts;
} node;

extern const node absent_node, unknown_node;

/* The JSON must be valid and strict, and must end in a NUL. The tree does not point into it. */
node node_parse(pool *memory, const char *json);

/* A node of this kind whose parts are all absent. */
node node_make(pool *memory, node_kind kind, size_t count);

/* These two return &absent_node if there is no such part. */
const node *node_member(const node *object, const char *key);
const node *node_part(const node *whole, size_t index);

/* The inside of a string. */
const char *node_unquote(pool *memory, const node *string);

/* Neither looks at the node's own key. */
bool node_equal(const node *left, const node *right);
uint64_t node_hash(const node *whole);

/* Whether one of its parts equals the item. */
bool node_lists(const node *whole, const node *item);

/* Whether the node or any part of it is of this kind. */
bool node_contains(const node *whole, node_kind kind);

/* Leaves out the fields that are absent, unknown or initial. */
void node_print(text *out, const node *whole);

#endif
