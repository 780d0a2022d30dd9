/* Searching entities for words. The page has the same rules for files, in search.js, and docs/inspector.md
 * states them. Only ASCII letters match in either case. */
#ifndef VARVE_SERIALIZE_INSPECTOR_SEARCH_H
#define VARVE_SERIALIZE_INSPECTOR_SEARCH_H

#include "serialize/inspector/exchange.h"

enum {
    VARVE_MOST_WORDS = 16,
    VARVE_LONGEST_SEARCH = 256, /* bytes; this bounds the work on one long string */
    VARVE_LONGEST_PATH = 512,   /* bytes of a path or value in a reply; the rest is cut */
    VARVE_REMEMBERED_TYPES = 256
};

typedef struct varve_word {
    const char *text;  /* all of it, in lower case */
    const char *path;  /* of `path=value`, or NULL */
    const char *value; /* of that, and otherwise all of it */

    /* The value as each sort of number, if it is one. */
    double real;
    uint64_t bits; /* of an integer, in two's complement */
    bool is_real, is_integer, is_negative;

    varve_entity handle; /* of `#42v3`, or the slot of `#42`; or 0 */
    bool has_generation;
} varve_word;

/* What a type can do for each word: masks with a bit per word. */
typedef struct varve_type_words {
    const varve_type *type;
    uint32_t named;    /* its name or a field's has the word */
    uint32_t possible; /* one of its values might match */
} varve_type_words;

typedef struct varve_search {
    varve_exchange *exchange;
    varve_word words[VARVE_MOST_WORDS];
    size_t count;
    varve_type_words types[VARVE_REMEMBERED_TYPES]; /* a cache, by id */

    /* About the entity at hand. */
    uint32_t wanted; /* the words that nothing has matched yet */
    uint32_t possible;
    const varve_type *type;
    bool explains;
    bool has_failed; /* for lack of memory */
} varve_search;

/* Reads the parameter `search`. NULL after refusing or reporting. */
varve_search *varve_search_create(varve_exchange *exchange);

/* Whether the entity has every word. With `explains`, it writes each field that matched as an element of an
 * array. */
bool varve_search_matches(varve_search *search, const varve_holder *holder, bool explains);

/* Whether some text has every word. */
bool varve_search_matches_text(const varve_search *search, const char *text);

#endif
