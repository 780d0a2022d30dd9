/* Queries as text, for tools and scripts:
 *
 *     write Position, Velocity, !Frozen, ?Mass, from_parent "Rigid body"
 *
 * Commas separate the terms. A term is a component's name, after its flags: `!` for VARVE_WITHOUT, `?` for
 * VARVE_OPTIONAL, and the words write, any, changed, added, include_off, from_parent, from_ancestor and
 * from_reference.
 *
 * A name needs double quotes unless it has only letters, digits, `_ . : -` and characters beyond ASCII.
 * Within quotes, a backslash stands before a quote or a backslash. Empty text has no terms. */
#ifndef VARVE_QUERY_TEXT_H
#define VARVE_QUERY_TEXT_H

#include <varve/query.h>

VARVE_BEGIN_DECLARATIONS

/** Fills in a desc from text. A failure leaves the desc alone, and its message gives the column, counted in
 * characters from 1: VARVE_ERR_FORMAT for bad syntax, VARVE_ERR_MISSING for an unknown component, with the
 * nearest name, VARVE_ERR_ARGUMENT for flags that contradict each other, and VARVE_ERR_LIMIT for too many
 * terms. */
VARVE_API varve_status varve_query_parse(varve_world *world, const char *text, varve_query_desc *desc);

VARVE_END_DECLARATIONS

#endif
