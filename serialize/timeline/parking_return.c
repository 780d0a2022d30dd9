/* Judging parked values: each goes back to its entity, stays parked, or is destroyed. */
#include "core/world/lifecycle.h"
#include "core/world/row_reservations.h"
#include "core/world/scratch_memory.h"
#include "serialize/timeline/parking.h"

#include <stdlib.h>

typedef enum fate {
    STAYS,
    RETURNS,
    ENDS
} fate;

typedef struct verdict {
    varve_parked *parked;
    size_t index; /* among the parked values */
    fate fate;
} verdict;

typedef struct judgement {
    varve_world *world;
    varve_parking *parking;
    verdict *verdicts; /* by slot, then by name */
    size_t count;
    void *room; /* for any one of the values */
    varve_transitions gains;
} judgement;

/* The value of this type that the handle has now, or NULL. */
static void *present_value(const varve_world *world, const varve_parked *parked) {
    return varve_is_alive(world, parked->entity) ? varve_sparse_set_find(parked->set, parked->entity) : NULL;
}

/* ---- Judging ---- */

static int compare_verdicts(const void *left, const void *right) {
    const verdict *a = left, *b = right;
    const varve_entity one = a->parked->entity, other = b->parked->entity;
    if (one != other) {
        return (varve_slot(one) == varve_slot(other) ? one < other : varve_slot(one) < varve_slot(other)) ? -1
                                                                                                          : 1;
    }
    if (a->parked->set != b->parked->set) {
        return strcmp(a->parked->set->type->desc.name, b->parked->set->type->desc.name);
    }
    return (a->index > b->index) - (a->index < b->index);
}

/* Several restores may have parked a value for one entity and type. The oldest is the one that the player has
 * seen, and the rest came with replays. */
static void judge(const judgement *work, fate of_the_rest) {
    varve_entity identified = 0;
    varve_identity identity = {0};
    const varve_parked *returning = NULL;
    for (verdict *each = work->verdicts; each < work->verdicts + work->count; each++) {
        const varve_parked *parked = each->parked;
        if (parked->entity != identified && varve_is_alive(work->world, parked->entity)) {
            identity = varve_identity_of(work->world, identified = parked->entity);
        }
        if (parked->entity != identified || parked->identity.components != identity.components ||
            parked->identity.key != identity.key) {
            each->fate = of_the_rest;
        } else if (returning && returning->entity == parked->entity && returning->set == parked->set) {
            each->fate = ENDS;
        } else {
            each->fate = RETURNS;
            returning = parked;
        }
    }
}

static bool list_verdicts(judgement *work, fate of_the_rest) {
    if (!(work->verdicts = varve_world_scratch(work->world, work->count, sizeof *work->verdicts))) {
        return false;
    }
    for (size_t i = 0; i < work->count; i++) {
        work->verdicts[i] = (verdict){work->parking->values.items[i], i, STAYS};
    }
    qsort(work->verdicts, work->count, sizeof *work->verdicts, compare_verdicts);
    judge(work, of_the_rest);
    return true;
}

/* ---- Reserving ---- */

/* `gains` counts, by component id, the values that come to an entity that has none. */
static bool reserve_one(judgement *work, const verdict *decided, size_t *gains) {
    varve_world *world = work->world;
    const varve_parked *parked = decided->parked;
    const uint32_t id = parked->set->type->id;
    if (decided->fate != RETURNS || present_value(world, parked)) {
        return decided->fate == STAYS || varve_removals_expect(world, id, 1);
    }
    gains[id]++;
    return varve_sparse_set_reserve_page(&world->storage, parked->set,
                                         varve_slot(parked->entity) >> VARVE_PAGE_SLOT_BITS) &&
           varve_transitions_add(world, &work->gains, VARVE_ON_ADD, parked->entity, id);
}

static bool reserve(judgement *work) {
    varve_world *world = work->world;
    const size_t id_count = work->parking->stocks.count;
    size_t *gains = varve_world_scratch_zeroed(world, id_count, sizeof *gains), size = 1, align = 1;
    if (!gains) {
        return false;
    }
    for (const verdict *each = work->verdicts; each < work->verdicts + work->count; each++) {
        if (!reserve_one(work, each, gains)) {
            return false;
        }
        size = VARVE_MAX(size, each->parked->set->type->desc.size);
        align = VARVE_MAX(align, each->parked->set->type->desc.align);
    }
    if (!varve_world_reserve_sparse(world, gains, id_count)) {
        return false;
    }
    work->room = varve_arena_take(&world->storage.memory, &world->scratch, size, align, "a rollback");
    return work->room != NULL;
}

/* ---- Committing ---- */

/* Exchanges a parked value with the one that its handle has now. */
static void exchange(const judgement *work, varve_parked *parked) {
    const varve_type *type = parked->set->type;
    void *present = varve_sparse_set_write(&work->world->storage, parked->set, varve_slot(parked->entity));
    varve_type_relocate(type, work->room, present, 1);
    varve_type_relocate(type, present, varve_parked_value(parked), 1);
    varve_type_relocate(type, varve_parked_value(parked), work->room, 1);
}

/* Sends the notices that a restore held back. For as long as that takes, varve_get gives the parked value. */
static void announce_end(const judgement *work, varve_parked *parked) {
    varve_world *world = work->world;
    const uint32_t id = parked->set->type->id;
    if (!varve_observers_want(&world->observers, VARVE_ON_DESTROY | VARVE_ON_REMOVE, id)) {
        return;
    }
    const bool is_hidden = present_value(world, parked) != NULL;
    if (is_hidden) {
        exchange(work, parked);
    } else {
        work->parking->hooks.shown = (varve_shown_value){parked->entity, id, varve_parked_value(parked)};
    }
    varve_observers_tell_held_back(world, parked->entity, id);
    work->parking->hooks.shown = (varve_shown_value){0};
    if (is_hidden) {
        exchange(work, parked);
    }
}

static void destroy_value(varve_world *world, varve_parked *parked) {
    varve_removals_record(world, parked->set->type->id, parked->entity);
    varve_type_destroy(varve_world_host(world), parked->set->type, varve_parked_value(parked), 1);
}

/* Observers never heard that the value went, so they do not hear that it comes. */
static void give_back(const judgement *work, varve_parked *parked) {
    varve_world *world = work->world;
    if (!present_value(world, parked)) {
        varve_sparse_set_insert(&world->storage, parked->set, parked->entity, varve_parked_value(parked));
        return;
    }
    varve_notify(world, VARVE_ON_REMOVE, parked->entity, parked->set->type->id);
    exchange(work, parked);
    destroy_value(world, parked);
}

static void commit(judgement *work) {
    varve_parking *parking = work->parking;
    varve_transitions_announce(work->world, &work->gains, VARVE_ON_LEAVE);
    for (const verdict *each = work->verdicts; each < work->verdicts + work->count; each++) {
        if (each->fate == RETURNS) {
            give_back(work, each->parked);
        } else if (each->fate == ENDS) {
            announce_end(work, each->parked);
            destroy_value(work->world, each->parked);
        }
        if (each->fate != STAYS) {
            varve_parking_recycle(parking, each->parked);
            parking->values.items[each->index] = NULL;
        }
    }
    parking->values.count = 0;
    for (size_t i = 0; i < work->count; i++) {
        if (parking->values.items[i]) {
            parking->values.items[parking->values.count++] = parking->values.items[i];
        }
    }
    varve_transitions_announce(work->world, &work->gains, VARVE_ON_ENTER);
}

/* ---- The calls ---- */

static varve_status reclaim(varve_world *world, const char *action, fate of_the_rest) {
    const varve_status status = varve_world_begin_advising(world, action, NULL);
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_is_rolling_back(world)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "cannot %s: there has been no varve_rollback_begin", action);
    }
    judgement work = {
        .world = world, .parking = varve_parking_of(world), .count = varve_rollback_parked_count(world)};
    if (work.count > 0) {
        if (!list_verdicts(&work, of_the_rest) || !reserve(&work)) {
            return varve_world_end(world, VARVE_ERR_MEMORY);
        }
        commit(&work);
    }
    if (of_the_rest == ENDS) {
        varve_busy_leave(&world->rolling_back);
    }
    return varve_world_end(world, VARVE_OK);
}

varve_status varve_rollback_reclaim(varve_world *world) {
    return reclaim(world, "reclaim parked values", STAYS);
}

varve_status varve_rollback_end(varve_world *world) {
    return reclaim(world, "end a rollback", ENDS);
}
