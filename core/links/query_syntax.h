/* The syntax of queries as text. It knows no world, so the varve command can use it on a file's names. */
#ifndef VARVE_CORE_LINKS_QUERY_SYNTAX_H
#define VARVE_CORE_LINKS_QUERY_SYNTAX_H

#include <varve/query.h>

typedef struct varve_text_term {
    const char *name; /* in the text, without its quotes and with its escapes */
    size_t length;
    size_t column; /* of the name */
    uint32_t flags;
} varve_text_term;

typedef struct varve_text_query {
    varve_text_term terms[VARVE_MAX_TERMS];
    size_t count;
} varve_text_query;

/* Reads text, and checks that each term's flags go together. A failure leaves its cause, which begins with
 * the column, for the caller to report. */
bool varve_query_scan(const char *text, varve_text_query *query, varve_error *cause);

/* Whether the term has this name. */
bool varve_text_term_is(const varve_text_term *term, const char *name);

/* Writes the term's name, without escapes, to room for `length` characters and a NUL. */
void varve_text_term_copy_name(const varve_text_term *term, char *out);

#endif
