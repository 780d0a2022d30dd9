/* The terms of varve query, and which of a document's entities they match. */
#ifndef VARVE_COMMAND_QUERY_TERMS_H
#define VARVE_COMMAND_QUERY_TERMS_H

#include "tools/varve/document.h"

typedef struct query_term {
    char *name;
    uint32_t flags; /* those of a varve_term */
} query_term;

typedef struct query_terms {
    query_term *items;
    size_t count;
} query_terms;

/* Reads the operands after the file, and --without. An operand that names one of the file's components is
 * that term, and any other is a query as text. Complains if it returns false. Release the terms either way.
 */
bool query_terms_read(query_terms *terms, const document *file, const options *given);
void query_terms_release(query_terms *terms);

/* Whether the term is about a component that the entity itself may have. */
bool query_term_is_shown(const query_term *term);

/* Whether each entity matches, by its number, for free(). Change filters do not apply. */
bool *query_terms_match(const query_terms *terms, const document *file);

#endif
