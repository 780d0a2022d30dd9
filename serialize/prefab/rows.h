/* Content taken apart by entity, so that entities and values can be dropped or added, and put together again.
 * The rows lie in a draft's memory, and their values in the content's. */
#ifndef VARVE_SERIALIZE_PREFAB_ROWS_H
#define VARVE_SERIALIZE_PREFAB_ROWS_H

#include "serialize/content/content.h"
#include "serialize/diff/draft.h"

typedef struct varve_loose_cell {
    const varve_component_desc *type;
    char *value;
    bool is_off;
} varve_loose_cell;

typedef struct varve_loose_row {
    VARVE_VECTOR(varve_loose_cell) cells; /* those of its block come first, and stay in that order */
    int32_t parent;                       /* a row, or -1 */
    uint32_t number;                      /* in the new content */
} varve_loose_row;

/* The content is in order. Returns a row for each entity, or NULL. */
varve_loose_row *varve_rows_read(varve_draft *draft, const varve_content *content);

/* Replaces the content's entities with the rows that `order` lists, which have each other for parents and
 * targets, and puts it in order. Entity fields hold a row plus 1. */
varve_status varve_rows_write(varve_draft *draft, varve_content *content, varve_loose_row *rows,
                              const uint32_t *order, size_t count);

#endif
