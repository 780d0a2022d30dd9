/* A side is a snapshot or a world, read in the same way and never written. A diff has two, and a capture one.
 *
 * Either is something saved, and masks of where it may have changed since: for a world its base and its
 * `unsaved` masks, and for a snapshot itself and no mask. So what two sides share is found by comparing the
 * addresses of saved pages. Zero is a side with nothing in it. */
#ifndef VARVE_SERIALIZE_SIDE_H
#define VARVE_SERIALIZE_SIDE_H

#include "serialize/snapshot.h"

typedef struct varve_side {
    const varve_snapshot *saved;
    const varve_world *world; /* NULL for a snapshot */
} varve_side;

/* Zero is no table: it has no rows and no columns. */
typedef struct varve_side_table {
    const varve_image *saved;
    const varve_table *live;
    varve_type *const *types;
    uint64_t hash;
    uint32_t column_count;
    uint32_t count;
} varve_side_table;

typedef struct varve_side_row {
    varve_side_table table;
    uint32_t row;
} varve_side_row;

/* Masks of the groups of slots in one page of the index. */
typedef struct varve_side_groups {
    uint64_t records;
    uint64_t links;
} varve_side_groups;

typedef struct varve_side_resource {
    const varve_type *type;
    const char *value;
    const varve_block *saved; /* NULL unless it holds this same value */
} varve_side_resource;

varve_side varve_side_of_world(const varve_world *world);

/* ---- The index: any page, slot or handle ---- */

uint32_t varve_side_page_count(const varve_side *side);
uint64_t varve_side_floor(const varve_side *side, uint32_t page_number);
varve_record varve_side_record(const varve_side *side, uint32_t slot);
varve_links varve_side_links(const varve_side *side, uint32_t slot);
varve_entity varve_side_entity_at(const varve_side *side, uint32_t slot);
varve_entity varve_side_parent(const varve_side *side, uint32_t slot);
varve_entity varve_side_previous_sibling(const varve_side *side, uint32_t slot);
varve_side_row varve_side_locate(const varve_side *side, varve_entity entity);

varve_side_groups varve_sides_unshared_groups(const varve_side *side, const varve_side *other,
                                              uint32_t page_number);

/* ---- Tables ---- */

/* The next table with rows in iteration order, or none. Start with *cursor at 0. */
varve_side_table varve_side_next_table(const varve_side *side, size_t *cursor);

/* As varve_image_span. */
const char *varve_side_span(const varve_side_table *table, uint32_t column, uint32_t row, uint32_t *count);

static inline const char *varve_side_value(const varve_side_table *table, uint32_t column, uint32_t row) {
    uint32_t count = 1;
    return varve_side_span(table, column, row, &count);
}

static inline varve_entity varve_side_entity(const varve_side_table *table, uint32_t row) {
    return *(const varve_entity *)(const void *)varve_side_value(table, 0, row);
}

/* Steps through the runs [first, end) of rows that two tables of the same components both have, and do not
 * share in this column. The rest starts at zero. */
typedef struct varve_unshared_runs {
    const varve_side_table *table;
    const varve_side_table *other;
    uint32_t column;
    uint32_t first;
    uint32_t end;
    uint32_t next_ordinal;
    uint64_t pages;
} varve_unshared_runs;

bool varve_unshared_next(varve_unshared_runs *runs);

/* ---- Resources ---- */

/* Lists those that are not local, in no order, unless `out` is NULL. Returns how many there are. */
size_t varve_side_resources(const varve_side *side, varve_side_resource *out);

#endif
