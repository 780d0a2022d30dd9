/* Sites: where the world has the values that snapshots keep in boxes, and which of them are dirty.
 *
 * A component's value is dirty if its row or sparse word is, and its row tick is later than the base, so one
 * that only moved is not. Nor is one whose `logged` bit is set: the base has a box for it, and the range log
 * has every difference from that box. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_SITE_H
#define VARVE_SERIALIZE_SNAPSHOT_SITE_H

#include "serialize/snapshot/snapshot.h"

typedef struct varve_value_site {
    varve_live_value live;
    varve_row_ticks *ticks;          /* NULL for a resource */
    const varve_tick *resource_tick; /* NULL for a component */
    varve_dirty_masks *masks;        /* of its column, or of the resource; NULL for a sparse value */
    uint64_t bits;                   /* its own among those */
} varve_value_site;

static inline varve_tick varve_site_written(const varve_value_site *site) {
    return site->ticks ? site->ticks->written : *site->resource_tick;
}

/* The column is of a boxed type. */
static inline varve_value_site varve_site_in_row(const varve_chunk *chunk, const varve_column_layout *column,
                                                 uint32_t row) {
    return (varve_value_site){{varve_table_of(chunk)->types[column->index], varve_chunk_entities(chunk)[row],
                               varve_detail_cell(chunk, column, row), VARVE_WHOLE_VALUE},
                              varve_detail_row_ticks(chunk, column, row),
                              NULL,
                              &chunk->stamps[column->index].dirty,
                              (uint64_t)1 << (row >> chunk->page_shift)};
}

/* Finds the value of a boxed type that the entity in a slot has, or for slot 0 any type's resource. False if
 * there is none, or the type is local. Any id and slot. */
bool varve_find_live_value(const varve_world *world, uint32_t id, uint32_t slot, varve_value_site *site);

/* Whether a value is dirty as a whole. `base` is the world's, and may be NULL. */
bool varve_site_is_dirty(const varve_world *world, const varve_snapshot *base, const varve_value_site *site);

/* Makes a value dirty as a whole, if it was written after the base's tick. */
void varve_site_mark_dirty(varve_world *world, const varve_value_site *site);

/* Calls back once for each value that may differ from the base, if the range log is sorted. Otherwise a value
 * may come several times, each with some of its ranges. Stops and returns false once the callback does. */
typedef bool varve_site_visitor(const varve_value_site *site, void *user);
bool varve_each_dirty_value(const varve_world *world, const varve_snapshot *base, varve_site_visitor *visit,
                            void *user);

#endif
