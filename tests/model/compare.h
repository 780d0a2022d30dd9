/* Comparing worlds with their reference and with each other. A difference fails the test. */
#ifndef VARVE_TESTS_MODEL_COMPARE_H
#define VARVE_TESTS_MODEL_COMPARE_H

#include "tests/model/model.h"

/** Everything below, the mirrors, and the two worlds with each other. Updates the pair's summary. */
void compare_pair(pair *both);

/** Validates a world, and compares its entities, values, hierarchy and resources. Allocates nothing. */
void compare_contents(replica *r);

/** How many components an entity has, but for those that the library keeps in an editor. */
size_t count_model_types(const replica *r, varve_entity entity);

/** Iteration order, slices, the standing queries and change ticks. Returns a hash of the order. */
uint64_t compare_queries(const pair *both, const replica *r);

/** Reads the readers in one place to their end. */
void compare_removals(pair *both, size_t place);

void compare_snapshot(const model *m, const varve_snapshot *snapshot, const reference *expected);

/** `where` and the entity, which is 0 for a resource, are for the message. */
void compare_number(const char *where, varve_entity entity, model_type type, uint64_t actual,
                    uint64_t expected);

/** A value, or NULL, with what the reference has: a number, or NULL. */
void compare_value(const model *m, const char *where, varve_entity entity, model_type type, const void *value,
                   const uint64_t *expected);

static inline const uint64_t *record_number(const record *source, model_type type) {
    return source && source->types & ONLY(type) ? &source->cells[type].number : NULL;
}

static inline const uint64_t *resource_number(const reference *source, model_type type) {
    return source->resources & ONLY(type) ? &source->resource_numbers[type] : NULL;
}

static inline uint64_t hash_in(uint64_t hash, uint64_t word) {
    hash = (hash + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

#endif
