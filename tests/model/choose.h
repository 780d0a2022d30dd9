/* Random arguments for operations on the pair in focus. Draw one per statement: C leaves the order of a
 * call's arguments open, and a seed must mean the same to every compiler. */
#ifndef VARVE_TESTS_MODEL_CHOOSE_H
#define VARVE_TESTS_MODEL_CHOOSE_H

#include "tests/model/model.h"

uint32_t choose_below(model *m, size_t limit);
bool choose_one_in(model *m, size_t odds);

/** One of these types, and one that is in play if there is any. */
model_type choose_type(model *m, type_set among);

/** A few of the types that are in play, in any order. Returns how many. */
size_t choose_types(model *m, type_set among, model_type out[TYPE_COUNT]);

/** Mostly a live entity, and now and then one that has died or belongs to the other pair. Never 0. */
varve_entity choose_entity(model *m);

/** Mostly a type that the entity has. */
model_type choose_type_of(model *m, varve_entity entity);

uint64_t choose_number(model *m, model_type type);
filter choose_filter(model *m);

/** A value to pass to both worlds. */
typedef struct offer {
    model_type type;
    uint64_t number;
    bool initial; /**< passed as NULL */
} offer;

offer choose_offer(model *m, model_type type);

/** Makes the value in `room`, and returns what to pass. */
void *offer_make(model *m, offer value, any_value *room);

#endif
