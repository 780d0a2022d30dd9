/* Parking: the local values that a rollback's restores have taken from their entities.
 *
 * A parked value is in no sparse set. It has a node to itself, which says who had it. Values are judged only
 * when the program asks, since an entity that a replay is still building may look like one that it is not.
 *
 * parking.c has the nodes, parking_restore.c fills them, and parking_return.c empties them. */
#ifndef VARVE_SERIALIZE_TIMELINE_PARKING_H
#define VARVE_SERIALIZE_TIMELINE_PARKING_H

#include "core/world/world.h"

/* What two entities with one handle must have in common to be the same. */
typedef struct varve_identity {
    uint64_t components; /* the sum of the hashes of their names */
    uint64_t key;        /* from the program */
} varve_identity;

/* The value follows, at its type's alignment. */
typedef struct varve_parked {
    struct varve_parked *next_spare;
    varve_sparse_set *set;
    varve_entity entity;
    varve_identity identity;
} varve_parked;

/* The empty nodes of one type. They are kept, so that a game's rollbacks soon stop allocating. */
typedef struct varve_parking_stock {
    varve_parked *first;
    size_t count;
    size_t wanted; /* by the restore under way */
    size_t size;   /* of a node, as is the next. A reload may change both between rollbacks. */
    size_t align;
} varve_parking_stock;

typedef struct varve_parking {
    varve_attachment attachment;
    varve_rollback_hooks hooks;
    varve_rollback_desc desc;
    VARVE_VECTOR(varve_parked *) values;      /* oldest first */
    VARVE_VECTOR(varve_parking_stock) stocks; /* by component id */
    size_t wanted;                            /* of all stocks */
} varve_parking;

/* NULL before the world's first rollback. */
varve_parking *varve_parking_of(const varve_world *world);

static inline bool varve_is_rolling_back(const varve_world *world) {
    return varve_is_busy(&world->rolling_back);
}

static inline void *varve_parked_value(varve_parked *parked) {
    return (char *)parked +
           varve_align_up(sizeof *parked, VARVE_MAX(parked->set->type->desc.align, VARVE_PLAIN_ALIGN));
}

/* The identity of a live entity. */
varve_identity varve_identity_of(varve_world *world, varve_entity entity);

/* Reserves for one more value of a type; false after reporting. Reservations add up until they are forgotten.
 */
bool varve_parking_reserve(varve_world *world, const varve_type *type);
void varve_parking_forget_reserved(varve_parking *parking);

/* Moves a live entity's value out of its set, and tells nobody. False if there is no room for it. */
bool varve_parking_take(varve_world *world, varve_sparse_set *set, varve_entity entity,
                        varve_identity identity);

/* Keeps a node whose value has gone for the next. The caller takes it out of the list. */
void varve_parking_recycle(varve_parking *parking, varve_parked *parked);

/* ---- parking_restore.c: the two rollback hooks ---- */

bool varve_parking_plan(struct varve_restore *restore);
varve_status varve_parking_take_leave(struct varve_restore *restore);

#endif
