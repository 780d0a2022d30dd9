/* An archetype: the identity of a table, shared by the table and by all that snapshots save of it.
 *
 * It lists the component types in the order of their names, after column 0, which holds the handles. It lives
 * until its table and its last saved chunk have both gone, and never changes while it has a saved chunk. */
#ifndef VARVE_STORAGE_ARCHETYPE_H
#define VARVE_STORAGE_ARCHETYPE_H

#include "storage/types/type.h"

typedef struct varve_storage varve_storage;
typedef struct varve_table varve_table;

/* Among n saved rows, a column's values begin `offset * n` bytes in. Tags and boxed types have size 0. */
typedef struct varve_saved_column {
    uint32_t size;
    uint32_t offset;
} varve_saved_column;

/* How a snapshot lays rows out: column by column, with no gaps. */
typedef struct varve_row_layout {
    const varve_saved_column *columns;
    uint32_t column_count;
    uint32_t row_bytes;
    uint16_t align;
    uint8_t page_shift; /* row >> page_shift is the row's bit in a dirty mask */
    bool is_archetype;  /* this layout is the first member of a varve_archetype */
} varve_row_layout;

typedef struct varve_archetype {
    varve_row_layout layout;
    uint64_t hash;       /* the sum of the XXH3 hashes of its components' names */
    uint32_t chunk_rows; /* in a full chunk */
    uint32_t data_bytes; /* of one entity: its handle and all its values */
    /* The columns of boxed types lie in [boxes_first, boxes_end), which is [0, 0) if there are none. */
    uint32_t boxes_first;
    uint32_t boxes_end;

    /* Only the world's thread uses these two. */
    uint32_t saved_count; /* of saved chunks; while above 0, it holds a reference to each type */
    varve_table *table;   /* NULL once the table is destroyed */

    varve_type *types[]; /* by column; NULL for the handles */
} varve_archetype;

/* Makes the archetype of a table that has these components, given in any order. The table then sets
 * `chunk_rows` and `page_shift`. NULL after reporting. */
varve_archetype *varve_archetype_create(varve_storage *storage, varve_table *table,
                                        const varve_component *components, size_t count);

/* Called when the table is destroyed. Frees the archetype unless a saved chunk still uses it. */
void varve_archetype_detach_table(varve_memory *memory, varve_archetype *archetype);

/* These two add and drop a saved chunk's reference. */
void varve_archetype_retain(varve_archetype *archetype);
void varve_archetype_release(varve_memory *memory, varve_archetype *archetype);

/* Iteration order, which is the same in every process: negative, 0 for the same component names, or positive.
 */
int varve_archetype_order(const varve_archetype *archetype, const varve_archetype *other);

/* The column of the component with this name, or 0. */
uint32_t varve_archetype_column(const varve_archetype *archetype, const char *name);

#endif
