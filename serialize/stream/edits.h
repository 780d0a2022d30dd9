/* The changes that one streaming call makes to a world. They are gathered in any order, and applied as a
 * diff's plan is: all or nothing, with observers told and no clean-up policy run.
 *
 *     varve_edits_open     add steps, and give them values and moves     varve_edits_close
 *
 * An entity has at most one step, or a death and then a birth. All of it is in scratch memory, within one
 * structural call. Functions that return false or NULL have reported. */
#ifndef VARVE_SERIALIZE_STREAM_EDITS_H
#define VARVE_SERIALIZE_STREAM_EDITS_H

#include "core/world/world.h"
#include "serialize/diff/plan.h"

#include <varve/id.h>
#include <varve/stream.h>

/* As the sibling that a moved entity follows: it goes last. No entity has this handle. */
#define VARVE_AFTER_ALL UINT64_MAX

typedef struct varve_edits {
    varve_plan plan;
    VARVE_VECTOR(varve_plan_step) steps;
    uint32_t first_new_type;
    uint32_t next_slot; /* no slot below it is free for a birth */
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

/* Adds a step with room for this many values. The pointer is good until the next step is added. */
varve_plan_step *varve_edits_add(varve_edits *edits, varve_entity entity, bool is_birth, size_t value_count);

/* Gives a step a new parent, which may be 0, and the sibling that it follows, or 0 to come first. */
bool varve_edits_move(varve_edits *edits, varve_plan_step *step, varve_entity parent, varve_entity previous);

bool varve_edits_destroy(varve_edits *edits, varve_entity entity);

/* Creates an entity that is away. Its id may be 0. */
bool varve_edits_add_away(varve_edits *edits, varve_entity entity, varve_id id);

/* ---- Sets of the world's slots ---- */

typedef struct varve_slot_bits {
    uint64_t *words;
} varve_slot_bits;

/* Makes an empty set, for the slots that the index has now. */
bool varve_slot_bits_open(varve_slot_bits *bits, varve_world *world);

static inline void varve_slot_bits_add(varve_slot_bits bits, varve_entity entity) {
    bits.words[varve_slot(entity) / 64] |= (uint64_t)1 << varve_slot(entity) % 64;
}

static inline bool varve_slot_bits_has(varve_slot_bits bits, varve_entity entity) {
    return bits.words[varve_slot(entity) / 64] >> varve_slot(entity) % 64 & 1;
}

#endif
