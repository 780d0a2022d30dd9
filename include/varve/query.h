/* Queries and their iterators.
 *
 *     for (varve_iter it = varve_query_iter(movers); varve_next(&it);) {
 *         Position *p = VARVE_WRITE_AS(Position, &it, 0);
 *         const Velocity *v = VARVE_READ_AS(Velocity, &it, 1);
 *         for (size_t i = 0; i < it.count; i++) { ... }
 *     }
 *
 * The two macros are varve_write and varve_read with a type check: see typed.h. Iteration order depends only
 * on the world's state, and is the same in every process. */
#ifndef VARVE_QUERY_H
#define VARVE_QUERY_H

#include <varve/detail/layout.h>
#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_TERMS 32

/** The most entities in one run of an iterator. */
#define VARVE_MAX_RUN 4096

/** The flags of a term. */
enum {
    VARVE_READ = 0,          /**< a term requires its component unless a flag says otherwise */
    VARVE_WRITE = 1 << 0,    /**< allows varve_write */
    VARVE_OPTIONAL = 1 << 1, /**< its column is NULL where the component is absent */
    VARVE_WITHOUT = 1 << 2,  /**< the entity lacks the component; use none of the other five with it */
    VARVE_ANY = 1 << 3,      /**< the entity has at least one of the terms with this flag */
    VARVE_CHANGED = 1 << 4,  /**< for varve_query_since: the component was written or added */
    VARVE_ADDED = 1 << 5,    /**< for varve_query_since: the component was added */
};

/** More flags of a term, which say where it looks for its component. They go with any of those above, except
 * that a term from another entity cannot have VARVE_WRITE. */
enum {
    VARVE_INCLUDE_OFF = 1 << 24,   /**< a VARVE_TOGGLE component counts even while it is switched off */
    VARVE_FROM_PARENT = 1 << 25,   /**< in the entity's parent, and not in the entity */
    VARVE_FROM_ANCESTOR = 1 << 26, /**< in the nearest ancestor that has it, and not in the entity */
    /** In an entity that the previous term refers to: the first in its entity fields that has the component.
     * Give each relationship a component of its own to choose between them. Several terms in a row with this
     * flag all follow the term before the first of them. */
    VARVE_FROM_REFERENCE = 1 << 29,
};

/** One condition of a query: a component, and the flags above. */
typedef struct varve_term {
    varve_component component;
    uint32_t flags;
} varve_term;

/** The terms of a query. With no terms it matches every entity. */
typedef struct varve_query_desc {
    /** The list ends at its first null component. A term after that null is refused. */
    varve_term terms[VARVE_MAX_TERMS];
    /** If not 0, the list must have exactly this many terms. Give it when components come from varve_lookup:
     * without it, a failed lookup in the last term looks like the end of the list. It is not read if all
     * VARVE_MAX_TERMS terms have a component. */
    size_t term_count VARVE_DETAIL_OPTIONAL;
} varve_query_desc;

/** An iterator. It stands on a run: rows that are adjacent in one chunk and in every term. So an entity
 * with a sparse or inherited value is a run by itself. It needs no clean-up, so a loop may break. A copy
 * is an independent iterator at the same run, which another thread may use. */
typedef struct varve_iter {
    size_t count;                 /**< of rows in this run */
    const varve_entity *entities; /**< one per row */
    varve_status status;          /**< why varve_next returned false */
    varve_cursor cursor;          /**< the library's */
} varve_iter;

/** Finds or makes a query that the world owns, and keeps until it is destroyed. The same terms in the same
 * order find the same query by hash, so this is cheap to call every frame.
 *
 * NULL with VARVE_ERR_ARGUMENT for an unknown component, a null one before another term or within
 * `term_count`, or flags that contradict each other. A parallel system can find a query but not make one, so
 * call this once beforehand. */
VARVE_API varve_query *varve_query_get(varve_world *world, const varve_query_desc *desc);

/** Finds or makes a query that the caller owns, for terms chosen at run time. Release it with
 * varve_query_destroy. It shares varve_query_get's cache and refuses the same terms. Refused in a parallel
 * system. */
VARVE_API varve_query *varve_query_create(varve_world *world, const varve_query_desc *desc);

/** Releases a query from varve_query_create. Call it before the world is destroyed, and not during a loop
 * over the query. NULL is fine. Refused in a parallel system. */
VARVE_API void varve_query_destroy(varve_query *query);

/** How many entities the query matches, whatever its change filters say. Many threads may call it at once. */
VARVE_API size_t varve_query_count(const varve_query *query);

/** Whether the entity is alive and the query matches it, whatever its change filters say. Many threads may
 * call it at once. */
VARVE_API bool varve_query_matches(const varve_query *query, varve_entity entity);

/** An iterator over every entity that the query matches. It starts before the first run: call varve_next.
 * Many threads may iterate one query at once. */
VARVE_API varve_iter varve_query_iter(const varve_query *query);

/** An iterator over the matching entities in which any VARVE_CHANGED or VARVE_ADDED term has changed after a
 * tick from varve_mark. It visits exactly the changed rows of a VARVE_TRACK_ROWS or sparse component, and the
 * whole chunks that hold them for any other. If the query has no such term, it visits everything. */
VARVE_API varve_iter varve_query_since(const varve_query *query, varve_tick since);

/** An iterator over the entities of an array, in the array's order. It skips those that are dead or that the
 * query does not match, and visits an entity as often as it is listed. The array must last as long as the
 * loop. Its status is VARVE_ERR_ARGUMENT if `entities` is NULL and `count` is not 0. */
VARVE_API varve_iter varve_query_among(const varve_query *query, const varve_entity *entities, size_t count);

/** Steps to the next run. Returns false at the end. It also returns false, with VARVE_ERR_INVALIDATED in
 * `status`, if the world's structure has changed since the iterator was made, or if a sparse component that
 * the query names has been added or removed. Switching a component on or off ends no loop. */
VARVE_API bool varve_next(varve_iter *it);

/** Returns a term's column for reading: `count` values, one for each row of the run. NULL if the run lacks
 * the component, the query has no such term, or the world's structure has changed. A sparse or inherited
 * value also gives NULL once a sparse component of the query has been added or removed. VARVE_READ_AS adds a
 * type check. */
VARVE_INLINE const void *varve_read(const varve_iter *it, size_t term);

/** Returns a term's column for writing, and marks the whole run as changed. NULL if the run lacks the
 * component. If the term lacks VARVE_WRITE, it returns NULL and ends the loop with VARVE_ERR_ARGUMENT.
 * Threads may write different components at once, or different chunks of one. VARVE_WRITE_AS adds a type
 * check. */
VARVE_INLINE void *varve_write(varve_iter *it, size_t term);

/** Returns the value in one row of the run for writing, and marks only that row as changed. It fails as
 * varve_write does, and also for a row past `count`. VARVE_WRITE_ROW_AS adds a type check. */
VARVE_INLINE void *varve_write_row(varve_iter *it, size_t term, size_t row);

/** The most entities in one batch. */
#define VARVE_MAX_BATCH 256

/** Entities that a query matches, which need not be adjacent. For queries with sparse, toggled or inherited
 * terms, whose runs are short, batches are the faster way to loop. varve_next_batch fills one in. */
typedef struct varve_batch {
    size_t count;                           /**< of entities */
    varve_entity entities[VARVE_MAX_BATCH]; /**< in the iterator's order */
    struct {
        varve_iter *it;
        uint32_t placed; /* the id of the sparse component that `places` is for, or 0 */
        uint32_t places[VARVE_MAX_BATCH];
        uint32_t rows[VARVE_MAX_BATCH];
        varve_batch_segment segments[VARVE_MAX_BATCH];
    } detail; /**< the library's */
} varve_batch;

/** Steps an iterator over its next entities, and fills in the batch with them. It ends and fails as
 * varve_next does. The iterator then stands on no run, and must outlast the batch's use. */
VARVE_API bool varve_next_batch(varve_iter *it, varve_batch *batch);

/** Fills `values` with a pointer to a term's value for each entity of the batch, or NULL where it lacks the
 * component. `size` is that of one value. The pointers last as long as the loop could go on.
 *
 * On failure it returns false, sets every pointer to NULL and ends the loop: with VARVE_ERR_MISMATCH for the
 * wrong size, VARVE_ERR_ARGUMENT if there is no such term, or VARVE_ERR_INVALIDATED. */
VARVE_API bool varve_batch_read(const varve_batch *batch, size_t term, size_t size, const void **values);

/** Fills `values` with a pointer for writing to a term's value for each entity of the batch, and marks those
 * values as changed. It fails as varve_batch_read does, and also if the term lacks VARVE_WRITE. */
VARVE_API bool varve_batch_write(const varve_batch *batch, size_t term, size_t size, void **values);

/** What varve_each calls for each run, with the buffer and the `user` that it was given. */
typedef void varve_each_callback(varve_iter *it, varve_commands *commands, void *user);

/** Calls back for each run of an iterator, and then applies the command buffer, which may be NULL. If the
 * loop ends in an error, it returns that error and the commands stay in the buffer. While it runs, destroying
 * the query, the buffer or the world is refused with VARVE_ERR_BUSY. */
VARVE_API varve_status varve_each(varve_iter it, varve_commands *commands, varve_each_callback *callback,
                                  void *user);

VARVE_END_DECLARATIONS

#include <varve/detail/query_inline.h>

#endif
