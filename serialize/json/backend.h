/* The interface between the two halves of JSON support. front/ is the varve::json library: the public calls,
 * and all code that uses Jansson. The rest needs content functions that a shared libvarve does not export, so
 * it is compiled into libvarve. That exports the two functions below for front/ alone, and never links
 * Jansson. */
#ifndef VARVE_SERIALIZE_JSON_BACKEND_H
#define VARVE_SERIALIZE_JSON_BACKEND_H

#include <varve/json.h>

/* One value of a tree. A tree is an array in which each node is followed by its members or elements. */
typedef struct varve_json_node {
    char *key;    /* NULL unless it is a member */
    size_t count; /* of its members or elements */
    size_t size;  /* of its subtree, in nodes */
    size_t up;    /* how many nodes before it its parent is; 0 for the root */
    void *memo;   /* the reader's cached lookup for this node, or NULL */
} varve_json_node;

typedef struct varve_json_fault {
    bool is_memory;
    bool is_cut_short;
    size_t end; /* the offset after the token at fault */
    char cause[160];
} varve_json_fault;

typedef struct varve_json_parser {
    /* Fills in a node for each value, in the order of the text. `keys` has room for `size` bytes. */
    bool (*parse)(const char *text, size_t size, varve_json_node *nodes, char *keys, varve_json_fault *fault);
    /* Decodes one quoted string into `size` bytes at most, a NUL included. */
    bool (*unquote)(const char *text, size_t size, char *plain, varve_json_fault *fault);
} varve_json_parser;

/* A file, or failing that, text in memory. */
typedef struct varve_json_source {
    const char *path;
    const void *text;
    size_t size;
} varve_json_source;

/* With a world, both use its allocator and report to it. Otherwise they report to `error`. */
VARVE_API varve_status varve_detail_json_read(varve_world *world, const varve_json_parser *parser,
                                              varve_json_source source, const varve_json_read_desc *desc,
                                              varve_content **content, varve_error *error);
VARVE_API varve_status varve_detail_json_write(varve_world *world, const varve_content *content,
                                               const char *path, varve_bytes *bytes,
                                               const varve_write_desc *desc, varve_error *error);

#endif
