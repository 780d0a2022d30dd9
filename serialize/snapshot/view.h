/* A view is a snapshot or a world, read in the same way and never written. A diff has two, and a capture one.
 *
 * Either is something saved, and masks of where it may have changed since: for a world its base and its
 * `unsaved` masks, and for a snapshot itself and no mask. So what two views share is found by comparing the
 * addresses of saved pages. Zero is a view with nothing in it. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_VIEW_H
#define VARVE_SERIALIZE_SNAPSHOT_VIEW_H

#include "serialize/snapshot/snapshot.h"

typedef struct varve_view {
    const varve_snapshot *saved;
    const varve_world *world; /* NULL for a snapshot */
} varve_view;

/* Zero is no table: it has no rows and no columns. */
typedef struct varve_view_table {
    const varve_image *saved;
    const varve_table *live;
    varve_type *const *types;
    uint64_t hash;
    uint32_t column_count;
    uint32_t count;
} varve_view_table;

typedef struct varve_view_row {
    varve_view_table table;
    uint32_t row;
} varve_view_row;

/* Masks of the groups of slots in one page of the index. */
typedef struct varve_view_groups {
    uint64_t records;
    uint64_t links;
} varve_view_groups;

typedef struct varve_view_resource {
    const varve_type *type;
    const char *value;
    const varve_block *saved; /* NULL unless it holds this same value */
} varve_view_resource;

varve_view varve_view_of_world(const varve_world *world);

/* ---- The index: any page, slot or handle ---- */

uint32_t varve_view_page_count(const varve_view *view);
uint64_t varve_view_floor(const varve_view *view, uint32_t page_number);
varve_record varve_view_record(const varve_view *view, uint32_t slot);
varve_links varve_view_links(const varve_view *view, uint32_t slot);
varve_entity varve_view_entity_at(const varve_view *view, uint32_t slot);
varve_entity varve_view_parent(const varve_view *view, uint32_t slot);
varve_entity varve_view_previous_sibling(const varve_view *view, uint32_t slot);
varve_view_row varve_view_locate(const varve_view *view, varve_entity entity);

varve_view_groups varve_views_unshared_groups(const varve_view *view, const varve_view *other,
                                              uint32_t page_number);

/* ---- Tables ---- */

/* The next table with rows in iteration order, or none. Start with *cursor at 0. */
varve_view_table varve_view_next_table(const varve_view *view, size_t *cursor);

/* As varve_image_span. */
const char *varve_view_span(const varve_view_table *table, uint32_t column, uint32_t row, uint32_t *count);

static inline const char *varve_view_value(const varve_view_table *table, uint32_t column, uint32_t row) {
    uint32_t count = 1;
    return varve_view_span(table, column, row, &count);
}

static inline varve_entity varve_view_entity(const varve_view_table *table, uint32_t row) {
    return *(const varve_entity *)(const void *)varve_view_value(table, 0, row);
}

/* Steps through the runs [first, end) of rows that two tables of the same components both have, and do not
 * share in this column. The rest starts at zero. */
typedef struct varve_unshared_runs {
    const varve_view_table *table;
    const varve_view_table *other;
    uint32_t column;
    uint32_t first;
    uint32_t end;
    uint32_t next_ordinal;
    uint64_t pages;
} varve_unshared_runs;

bool varve_unshared_next(varve_unshared_runs *runs);

/* ---- Resources ---- */

/* Lists those that are not local, in no order, unless `out` is NULL. Returns how many there are. */
size_t varve_view_resources(const varve_view *view, varve_view_resource *out);

#endif
