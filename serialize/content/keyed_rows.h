/* Splits the rows of a block or a table by which sparse components their entities have. A load or an adoption
 * needs that when those components decide an entity's table, or which of its values is kept as unknown. */
#ifndef VARVE_SERIALIZE_CONTENT_KEYED_ROWS_H
#define VARVE_SERIALIZE_CONTENT_KEYED_ROWS_H

#include <stddef.h>
#include <stdint.h>

typedef struct varve_keyed_row {
    const uint32_t *keys; /* one for each such component; equal sets are listed in the same order */
    uint32_t key_count;
    uint32_t row;
} varve_keyed_row;

/* Brings rows with equal keys together, and keeps them in their order. */
void varve_keyed_rows_sort(varve_keyed_row *rows, size_t count);

/* How many rows in a row have the keys of the first. `count` is at least 1. */
size_t varve_keyed_rows_alike(const varve_keyed_row *rows, size_t count);

#endif
