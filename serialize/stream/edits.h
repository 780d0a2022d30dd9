/* The changes that one streaming call makes to a world. They are gathered in any order, and applied as a
 * diff's plan is: all or nothing, with observers told and no clean-up policy run.
 *
 *     varve_edits_open     add steps to the plan, with values and moves     varve_edits_close
 *
 * All of it is in scratch memory, within one structural call. Functions that return false or NULL have
 * reported. */
#ifndef VARVE_SERIALIZE_STREAM_EDITS_H
#define VARVE_SERIALIZE_STREAM_EDITS_H

#include "serialize/diff/plan.h"

#include <varve/id.h>
#include <varve/stream.h>

/* As the sibling that a moved entity follows: it goes last. No entity has this handle. */
#define VARVE_AFTER_ALL UINT64_MAX

typedef struct varve_edits {
    varve_plan plan;
    uint32_t first_new_type;
    uint32_t last_slot; /* of a new entity */
} varve_edits;

varve_status varve_edits_open(varve_edits *edits, varve_world *world);

/* Applies the edits if `status` is VARVE_OK. If that does not take effect, it destroys the staged values and
 * unregisters the types that were registered since the edits were opened. */
varve_status varve_edits_close(varve_edits *edits, varve_status status);

static inline varve_status varve_edits_failure(const varve_edits *edits) {
    return varve_last_error(edits->plan.world)->status;
}

/* The handle that the next entity to be created would get, after those asked for already; 0 on failure. */
varve_entity varve_edits_new_handle(varve_edits *edits);

/* Gives the step at this index a value. The edits then own what is staged. */
static inline void varve_edits_put(varve_edits *edits, size_t index, varve_plan_value value) {
    varve_plan_step *step = &edits->plan.steps[index];
    step->values[step->value_count++] = value;
}

/* Uninitialised memory in which to stage a value. */
static inline void *varve_edits_room_for(const varve_edits *edits, const varve_type *type) {
    varve_world *world = edits->plan.world;
    return varve_arena_take(&world->storage.memory, &world->scratch, type->desc.size, type->desc.align,
                            "scratch memory");
}

/* Creates an entity that is away. Its id may be 0. */
bool varve_edits_add_away(varve_edits *edits, varve_entity entity, varve_id id);

#endif
