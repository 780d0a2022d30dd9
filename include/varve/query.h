/* Queries and their iterators.
 *
 *     for (varve_iter it = varve_query_iter(movers); varve_next(&it);) {
 *         Position *p = varve_write(&it, 0);
 *         const Velocity *v = varve_read(&it, 1);
 *         for (size_t i = 0; i < it.count; i++) { ... }
 *     }
 *
 * Iteration order follows from the world's state alone, and is the same in every process. */
#ifndef VARVE_QUERY_H
#define VARVE_QUERY_H

#include <varve/detail/layout.h>
#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_TERMS 32

/** The flags of a term. */
enum {
    VARVE_READ = 0,          /**< a term requires its component unless a flag says otherwise */
    VARVE_WRITE = 1 << 0,    /**< allows varve_write */
    VARVE_OPTIONAL = 1 << 1, /**< its column is NULL where the component is absent */
    VARVE_WITHOUT = 1 << 2,  /**< goes with no other flag */
    VARVE_ANY = 1 << 3,      /**< at least one of the terms so flagged */
    VARVE_CHANGED = 1 << 4,  /**< for varve_query_since: any term so flagged was written or added */
    VARVE_ADDED = 1 << 5,    /**< for varve_query_since: any term so flagged was added */
};

typedef struct varve_term {
    varve_component component;
    uint32_t flags;
} varve_term;

/** The terms of a query. With no terms it matches every entity. */
typedef struct varve_query_desc {
    /** The list ends at its first null component. A term after that null is refused. */
    varve_term terms[VARVE_MAX_TERMS];
    /** If not 0, the list must have exactly this many terms. Give it when components come from varve_lookup:
     * without it, a failed lookup in the last term looks like the end of the list. */
    size_t term_count VARVE_DETAIL_OPTIONAL;
} varve_query_desc;

/** One run of rows in one chunk. It needs no clean-up, so a loop may break. A copy is an iterator of its
 * own at the same run, which another thread may take. */
typedef struct varve_iter {
    size_t count;
    const varve_entity *entities;
    varve_status status; /**< after varve_next returns false: why */
    varve_cursor cursor; /**< the library's */
} varve_iter;

/** The world owns this query for life. The same terms in the same order find it again by signature
 * hash, so this is cheap to call every frame. NULL with VARVE_ERR_ARGUMENT for an unknown or local
 * component, or flags that contradict each other. A parallel system can find a query but not make one, so
 * call this once beforehand. */
VARVE_API varve_query *varve_query_get(varve_world *world, const varve_query_desc *desc);

/** The caller owns this one, for terms chosen at run time. It shares the same cache. */
VARVE_API varve_query *varve_query_create(varve_world *world, const varve_query_desc *desc);

/** Ends one varve_query_create, before its world ends and not during a loop over it. NULL is fine. Refused in
 * a parallel system. */
VARVE_API void varve_query_destroy(varve_query *query);

/** How many entities match. Like the calls below, any number of threads may call it on one query. */
VARVE_API size_t varve_query_count(const varve_query *query);

/** Whether this entity is alive and matches. */
VARVE_API bool varve_query_matches(const varve_query *query, varve_entity entity);

/** An iterator over all that matches. It stands before the first run: call varve_next. */
VARVE_API varve_iter varve_query_iter(const varve_query *query);

/** Visits only what the VARVE_CHANGED and VARVE_ADDED terms have seen after a tick from varve_mark: exactly
 * the rows of a VARVE_TRACK_ROWS component, and the chunks that hold them otherwise. With no such term
 * it visits everything. */
VARVE_API varve_iter varve_query_since(const varve_query *query, varve_tick since);

/** Steps to the next run. False at the end, or with VARVE_ERR_INVALIDATED in `status` once the world's
 * structure has changed since the iterator was made. */
VARVE_API bool varve_next(varve_iter *it);

/** A term's values for this run. NULL if the component is absent here, there is no such term, or the
 * structure has changed. */
VARVE_INLINE const void *varve_read(const varve_iter *it, size_t term);

/** The same for writing: it stamps the run. Without VARVE_WRITE on the term it returns NULL and ends the
 * loop with VARVE_ERR_ARGUMENT. Threads may write different components, or different chunks of one. */
VARVE_INLINE void *varve_write(varve_iter *it, size_t term);

/** The value in one row of this run, for writing: it stamps that row alone. */
VARVE_INLINE void *varve_write_row(varve_iter *it, size_t term, size_t row);

typedef void varve_each_callback(varve_iter *it, varve_commands *commands, void *user);

/** Calls back for each run of an iterator, then applies the command buffer, if there is one. If the loop
 * ends in an error, that is returned and the commands stay in the buffer. Meanwhile, destroying the query,
 * the buffer or the world is refused with VARVE_ERR_BUSY. */
VARVE_API varve_status varve_each(varve_iter it, varve_commands *commands, varve_each_callback *callback,
                                  void *user);

VARVE_END_DECLARATIONS

#include <varve/detail/query_inline.h>

#endif
