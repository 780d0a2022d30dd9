/* An entity's components in a document, whichever storage they have, and whether each is switched off. */
#ifndef VARVE_COMMAND_COMPONENTS_H
#define VARVE_COMMAND_COMPONENTS_H

#include "tools/varve/value.h"

/* A walk in the order of the components' names. Zero is a walk over nothing. */
typedef struct component_walk {
    const varve_content_column *column; /* the component at hand; NULL before the first and after the last */
    size_t row;

    const document *file;
    uint32_t number;
    const varve_content_column *next_column, *columns_end;
    size_t block_row;
    size_t next_sparse, sparse_end; /* in the document's `sparse_values` */
} component_walk;

/* The document is open. */
component_walk components_of(const document *file, uint32_t number);
component_walk resources_of(const document *file);

/* Moves to the next component, and returns false if there is none. */
bool component_next(component_walk *walk);

/* These two are about the component at hand. */
value component_value(const component_walk *walk);
bool component_is_off(const component_walk *walk);

#endif
