/* Taking one row out of a table, to another table or to nowhere.
 *
 * Most of a move depends only on its two tables: where their columns lie, and which stamps and ticks must
 * rise. So after a few moves in a row between the same tables, the storage makes a plan that has done all
 * that. Each further move only copies its values and marks its rows.
 *
 * A plan ends with any other structural change. Whatever else moves the tick, raises a column's stamp or
 * moves a chunk must call varve_move_plan_end. */
#ifndef VARVE_STORAGE_MOVE_PLAN_H
#define VARVE_STORAGE_MOVE_PLAN_H

#include "storage/table.h"

enum {
    VARVE_PLANNED_COLUMNS = 32,
    VARVE_READY_CHUNKS = 2048
};

/* A column of small values that have no row ticks. */
typedef struct varve_planned_column {
    char *last;      /* its values in the last chunk of `from` */
    char *to;        /* and in that of `to` */
    uint32_t offset; /* in `from` */
    uint32_t size;
} varve_planned_column;

/* The last chunk of one of the two tables. */
typedef struct varve_planned_tail {
    varve_table *table;
    varve_entity *entities;
    uint32_t first;     /* the location of its first row */
    uint32_t page_mask; /* a row with none of these bits begins a page */
} varve_planned_tail;

/* The last moves that had no plan. Its tables are only compared, so they may have gone. */
typedef struct varve_move_streak {
    const varve_table *from;
    const varve_table *to;
    uint64_t structure; /* the world's, after the last of them */
    uint32_t length;
} varve_move_streak;

typedef struct varve_move_plan {
    varve_move_streak streak;
    uint64_t structure; /* the world's, after the last move; UINT64_MAX once it has ended */
    uint32_t left;      /* moves until either table needs another chunk */
    bool loses;         /* `to` lacks a component of `from` */
    varve_planned_tail from;
    varve_planned_tail to; /* its table is NULL if the rows are removed */

    /* Set by varve_add or varve_remove, so that the next such call need not look for `to`. */
    uint64_t edge; /* a varve_edge_key, or UINT64_MAX */
    char *gained;  /* the added component's values in the last chunk of `to` */
    uint32_t gained_size;

    const varve_column_layout *unplanned; /* the first column that is moved without the plan, or NULL */
    /* Those that `to` has too fill the array from the front, and the others from the back. */
    const varve_planned_column *kept_end;
    const varve_planned_column *dropped;
    /* A bit for each chunk of `from` that is touched and has no stamp to pass on, by its number from
     * `ready_first` on. */
    uint32_t ready_first;
    uint64_t ready[VARVE_READY_CHUNKS / 64];
    varve_planned_column columns[VARVE_PLANNED_COLUMNS];
} varve_move_plan;

/* Any thread. */
static inline void varve_move_plan_end(varve_move_plan *plan) {
    varve_detail_publish(&plan->structure, UINT64_MAX);
}

/* Whether the plan can move the row at this location, which need not be live, with nothing to do first. */
static inline bool varve_move_plan_is_ready(const varve_move_plan *plan, const varve_world_head *head,
                                            uint32_t location) {
    const uint32_t bit = (location >> VARVE_ROW_BITS) - plan->ready_first;
    return VARVE_LIKELY(plan->structure == head->structure) && VARVE_LIKELY(bit < VARVE_READY_CHUNKS) &&
           VARVE_LIKELY(plan->ready[bit / 64] >> bit % 64 & 1);
}

/* Moves an entity to the next row of another table, which has room. Components that the new table lacks are
 * dropped without being destroyed. Fill in the new components before this call, since their source may be in
 * the old row. */
void varve_row_move(varve_storage *storage, varve_entity entity, uint32_t location, varve_table *table);

/* varve_row_move, to the table of a plan that is ready for the row. It returns VARVE_OK, so that a short path
 * can end by jumping to it. */
varve_status varve_row_move_as_planned(varve_storage *storage, varve_entity entity, uint32_t location);

/* Ends an entity whose values have been destroyed or taken. It returns VARVE_OK too. */
varve_status varve_row_kill(varve_storage *storage, varve_entity entity, uint32_t location);

/* Swap-removes a row: the table's last row moves into it. The caller has already dealt with its values and
 * its index record. */
void varve_row_remove(varve_storage *storage, uint32_t location);

#endif
