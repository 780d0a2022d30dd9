/* Orders: a query's entities sorted by a component, and the buckets of those that tie.
 *
 *     varve_order *by_depth = varve_order_create(world, &(varve_order_desc){
 *         .query = {{{sprite}, {position}}}, .component = sprite, .field = "depth"});
 *     for (varve_iter it = varve_order_iter(by_depth); varve_next(&it);) { ... }
 *
 * No row moves. The order is cached, and each call first updates it for what was written, spawned, destroyed,
 * restored or loaded. Ties go by ascending slot, so the order depends only on the world's state.
 *
 * A loop may write keys, and keeps the order that it began with. If a call inside that loop then updates the
 * same order, the loop ends with VARVE_ERR_INVALIDATED.
 *
 * An update may advance the tick. A write through a pointer from before an update shows in the order only
 * after the next mark, snapshot or structural change, or the end of the system. Ask for the pointer again to
 * have it show at once. */
#ifndef VARVE_ORDER_H
#define VARVE_ORDER_H

#include <varve/query.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_order varve_order;

/** Describes an order. Give exactly one of `field` and `compare`. */
typedef struct varve_order_desc {
    varve_query_desc query;
    /** What to sort by. A term of the query must require it of the entity itself. */
    varve_component component VARVE_DETAIL_OPTIONAL;
    /** The path of a number, enum, text or string within the component, such as "depth" or "at.xy[1]". Text
     * sorts by its bytes. The two zeros of a float tie, and NaN comes after infinity. */
    const char *field VARVE_DETAIL_OPTIONAL;
    /** Gets two values of the component. Returns less than 0 if `a` comes first, more than 0 if `b` does, and
     * 0 for a tie. If it is inconsistent, each entity still comes once, in no particular order. */
    int (*compare)(const void *a, const void *b, void *user) VARVE_DETAIL_OPTIONAL;
    void *user VARVE_DETAIL_OPTIONAL;
    /** Reverses the order of the keys. Ties still go by ascending slot. */
    bool descending VARVE_DETAIL_OPTIONAL;
    /** Lets parallel systems that declare the query's components use it. The world then updates it before
     * each batch of them, and they see it as it was then. */
    bool parallel VARVE_DETAIL_OPTIONAL;
} varve_order_desc;

/** The entities of an order that tie: all with one material, say, or all in one cell of a map. */
typedef struct varve_bucket {
    const void *value; /**< the component of its first entity; valid as a pointer from varve_get is */
    size_t count;      /**< of its entities; never 0 */
} varve_bucket;

/** Makes an order, copying all that `desc` points to. Destroying the world frees its orders.
 *
 * NULL with VARVE_ERR_MISSING if there is no such field, with VARVE_ERR_MISMATCH for a struct, an array or
 * anything in a list, and with VARVE_ERR_ARGUMENT for any other fault in the desc. Refused in a parallel
 * system. A module's set-up function cannot give a `compare`, which would outlive its code. */
VARVE_API varve_order *varve_order_create(varve_world *world, const varve_order_desc *desc);

/** Frees an order. Call it before the world is destroyed, and not during a loop over the order. NULL is
 * fine. Refused in a parallel system. */
VARVE_API void varve_order_destroy(varve_order *order);

/** An iterator over every entity that the query matches, in order. Its runs are often single rows.
 *
 * If the order cannot be updated, the iterator gives nothing and has the cause in `status`: VARVE_ERR_MEMORY,
 * VARVE_ERR_BUSY in an observer or hook, or in a parallel system unless the desc has `parallel`, or what
 * varve_order_create would report if a reload or varve_unregister has taken the key away. */
VARVE_API varve_iter varve_order_iter(varve_order *order);

/** Lists the entities that the query matches, in order, and sets `*count` to how many there are. A small
 * capacity gives the first few. It fails as varve_order_iter does. */
VARVE_API varve_status varve_order_list(varve_order *order, varve_entity *out, size_t capacity,
                                        size_t *count);

/** An iterator over one bucket: the entities that tie with `value`, by ascending slot. `value` points to a
 * whole component, such as `&(Cell){.index = 7}`. It fails as varve_order_iter does. */
VARVE_API varve_iter varve_order_bucket_iter(varve_order *order, const void *value);

/** Lists the buckets in order, and sets `*count` to how many there are. It fails as varve_order_iter does. */
VARVE_API varve_status varve_order_buckets(varve_order *order, varve_bucket *out, size_t capacity,
                                           size_t *count);

/** Makes the next update sort everything again. Call it when something outside the values changes what
 * `compare` answers, such as the camera's position. Refused in a parallel system. */
VARVE_API varve_status varve_order_reset(varve_order *order);

VARVE_END_DECLARATIONS

#endif
