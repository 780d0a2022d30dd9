/* A JSON document to walk. All that it knows of varve's format is that entities come in a long array. The
 * outline of the file is parsed at once, and each entity only when it is opened, so there is never a tree of
 * the whole file.
 *
 * A function that returns false or NULL has reported why to the transfer. */
#ifndef VARVE_SERIALIZE_JSON_DOCUMENT_H
#define VARVE_SERIALIZE_JSON_DOCUMENT_H

#include "serialize/content/transfer.h"
#include "serialize/json/backend.h"
#include "serialize/json/scan.h"
#include "storage/base/arena.h"
#include "storage/base/map.h"

#include <assert.h>

/* Zero is a value that is absent. */
typedef struct varve_json_value {
    varve_json_node *node;
    const varve_json_token *token;
} varve_json_value;

typedef struct varve_json_document {
    varve_transfer *transfer;
    const varve_json_parser *parser;
    const char *text, *end;
    varve_allowance allowance; /* for the reader's own memory and steps; the content has another */
    varve_arena arena;

    varve_json_value root;
    varve_json_value opened; /* the element of the outline that `entity` was scanned from */
    varve_json_scan outline, entity;
    varve_map trees; /* of entities, by the hash of their skeleton */
    VARVE_VECTOR(char) unquoted;
} varve_json_document;

/* The text is UTF-8, and outlasts the document. Discard it even after a failure. */
bool varve_json_parse(varve_json_document *document, varve_transfer *transfer,
                      const varve_json_parser *parser, const char *text, size_t size);
void varve_json_discard(varve_json_document *document);

/* Parses an entity, so that it can be walked until the next one is opened. */
bool varve_json_open(varve_json_document *document, varve_json_value *entity);

/* ---- Walking ---- */

/* '{', '[', '"', or the first letter of a number or word. */
static inline char varve_json_lead(varve_json_value value) {
    assert(value.node);
    return *value.token->text;
}

static inline bool varve_json_is_word(varve_json_value value, const char *word) {
    return value.token->length == strlen(word) && memcmp(value.token->text, word, strlen(word)) == 0;
}

static inline varve_json_value varve_json_after(varve_json_value value, size_t nodes) {
    return (varve_json_value){value.node + nodes, value.token + nodes};
}

/* Loops over an object's members or an array's elements. One that is absent has none. */
#define VARVE_JSON_EACH(child, parent)                                                    \
    for (varve_json_value child = (parent).node ? varve_json_after(parent, 1) : (parent); \
         child.node && child.node != (parent).node + (parent).node->size;                 \
         child = varve_json_after(child, child.node->size))

/* The value is an object or an array, as `lead` says, or is absent. */
bool varve_json_expect(varve_json_document *document, varve_json_value value, char lead);

/* Finds an object's members by their keys, and refuses any other. The first `required` must be there. */
bool varve_json_members(varve_json_document *document, varve_json_value object, const char *const *keys,
                        size_t count, size_t required, varve_json_value *members);

/* Returns a string's decoded characters, or the text of a number or word. They contain no NUL, and are valid
 * until the next call. */
const char *varve_json_letters(varve_json_document *document, varve_json_value value, size_t *length);

/* The parser sees only skeletons, so a value's own text is checked when it is read. This checks every string
 * and word in a value that may never be read. */
bool varve_json_check_syntax(varve_json_document *document, varve_json_value value);

/* ---- Memory and steps, all claimed from the allowance ---- */

bool varve_json_claim(varve_json_document *document, uint64_t count, uint64_t size, const char *purpose);

/* Zeroed, and lasts as long as the document. */
void *varve_json_take(varve_json_document *document, size_t count, size_t size);

/* An intern table holds records that are keyed by a byte string. Each record begins with a
 * varve_json_entry. */
typedef struct varve_json_entry {
    const char *key; /* the document's copy, with a NUL after it */
    size_t length;
} varve_json_entry;

/* Finds the record, or adds one of `size` bytes that is zero past its entry. */
void *varve_json_intern(varve_json_document *document, varve_map *set, const void *key, size_t length,
                        size_t size);

#endif
