/* A snapshot as a tree of hashes, which is the same on every platform. A node's children are sorted by key,
 * so a path of keys leads to the same thing in two snapshots. docs/wire-formats.md lists the keys.
 *
 *     root --+-- entities --slot--> entity --+-- handle, parent
 *            |                               +--name--> value --+-- layout
 *            +-- resources --name--> value                      +-- place --> fields, or blocks of items
 *            +-- siblings --slot--> the one before it
 *            +-- tables --signature--> table --row--> handle
 *            +-- free slots --slot--> next generation
 *
 * Unlike the checksum it goes by slot before row, so that a different order of rows hides no value. */
#ifndef VARVE_SERIALIZE_NET_DESYNC_TREE_H
#define VARVE_SERIALIZE_NET_DESYNC_TREE_H

#include "serialize/net/wire.h"
#include "serialize/snapshot/view.h"

#include <varve/desync.h>

typedef struct varve_hash_entry {
    uint64_t key;
    uint64_t hash;
} varve_hash_entry;

typedef VARVE_VECTOR(varve_hash_entry) varve_hash_list;

/* The root's children, in the order in which they are searched. */
typedef enum varve_tree_area {
    VARVE_AREA_ENTITIES,
    VARVE_AREA_RESOURCES,
    VARVE_AREA_SIBLINGS,
    VARVE_AREA_TABLES,
    VARVE_AREA_FREE_SLOTS,
    VARVE_TREE_AREAS
} varve_tree_area;

/* Start with `view` and `memory`. What it lists is in the arena. */
typedef struct varve_hash_tree {
    varve_view view;
    varve_memory *memory;
    varve_arena arena;
    varve_wire_writer encoding; /* room for what is being hashed */
    bool is_built;
    varve_view_tables tables;
    varve_view_sets sets;
    varve_view_box *resources;
    size_t resource_count;
    varve_hash_list areas[VARVE_TREE_AREAS];
} varve_hash_tree;

enum {
    VARVE_TREE_DEPTH = 5 * VARVE_MAX_FIELD_DEPTH + 4, /* a field may be an array of lists */
    VARVE_TREE_BLOCK = 256,                           /* items of an array or a list */
    VARVE_KEY_HANDLE = 0,                             /* of an entity's children */
    VARVE_KEY_PARENT = 1,
    VARVE_KEY_LAYOUT = 0, /* of a value's */
    VARVE_KEY_CONTENTS = 1
};

/* Plus its number, the key of a free slot. Lower keys are the floors of pages, which must come first: where
 * those differ, one side may list a slot that issues the same handle on both. */
#define VARVE_KEY_FREE_SLOT ((uint64_t)1 << 32)

typedef struct varve_tree_path {
    size_t count;
    uint64_t keys[VARVE_TREE_DEPTH];
} varve_tree_path;

/* What one side can say of the end of a path. Its texts are printable. */
typedef struct varve_desync_finding {
    varve_entity entity;
    char table[256];
    char component[128];
    char field[128];
    char value[128];
} varve_desync_finding;

typedef enum varve_tree_level {
    VARVE_AT_LEAF, /* or at something that this snapshot lacks */
    VARVE_AT_ROOT,
    VARVE_AT_AREA,
    VARVE_AT_ENTITY,
    VARVE_AT_TABLE,
    VARVE_AT_VALUE,
    VARVE_AT_PLACE,
    VARVE_AT_BLOCK
} varve_tree_level;

typedef struct varve_tree_node {
    varve_tree_level level;
    varve_desync_kind kind; /* what it is if it differs */
    uint64_t number;        /* of the area, the row, or the block's first item */
    const varve_view_table *table;
    const varve_type *type;
    varve_place place;
    varve_desync_finding finding; /* but for the text of a place */
} varve_tree_node;

/* ---- hashes.c. Each is false after reporting. ---- */

/* Reads the whole snapshot, the first time. */
bool varve_tree_build(varve_hash_tree *tree);
void varve_tree_discard(varve_hash_tree *tree);

/* Lists a node's children in `room`, or points to a list that the tree has. */
bool varve_tree_children(varve_hash_tree *tree, const varve_tree_node *node, varve_hash_list *room,
                         const varve_hash_list **children);

/* Calls back for the components of a live entity, sparse ones included. The value is NULL for a tag. */
typedef bool varve_component_visitor(const varve_type *type, const char *value, void *user);
bool varve_tree_each_component(varve_hash_tree *tree, varve_entity entity, varve_component_visitor *visit,
                               void *user);

/* Reports that a large value could not be put together, unless the value is there. */
bool varve_tree_has_value(const varve_hash_tree *tree, const varve_type *type, const char *value);

/* ---- paths.c ---- */

/* Any keys. False after reporting. */
bool varve_tree_follow(varve_hash_tree *tree, const varve_tree_path *path, varve_tree_node *node);

/* Completes a node's finding. */
void varve_tree_describe(varve_tree_node *node);

#endif
