/* A sort key: how an order ranks two values of its component.
 *
 * A value has a 64-bit rank, which is all there is to compare for a number. For text it is the first eight
 * bytes, and for a comparison of the user's it is 0; equal ranks are then settled from the values. */
#ifndef VARVE_CORE_LINKS_SORT_KEY_H
#define VARVE_CORE_LINKS_SORT_KEY_H

#include "core/links/key_field.h"

typedef struct varve_sort_key {
    const varve_storage *storage;
    varve_component component;
    varve_key_field field; /* unless there is a comparison */
    int (*compare)(const void *a, const void *b, void *user);
    void *user;
    bool descending;
} varve_sort_key;

/* Whether values of equal rank always tie. */
static inline bool varve_sort_key_is_number(const varve_sort_key *key) {
    return !key->compare && !varve_key_field_is_text(&key->field);
}

uint64_t varve_sort_key_rank(const varve_sort_key *key, const void *value);

/* Compares two values of equal rank, in the direction of the order. The key is not a number. */
int varve_sort_key_compare(const varve_sort_key *key, const void *a, const void *b);

/* Whether a fingerprint can tell that a written value has kept its place. A comparison may read what a value
 * owns, and a large value is slow to hash, but both kinds have exact ticks. */
static inline bool varve_sort_key_has_fingerprints(const varve_sort_key *key) {
    return !key->compare || !varve_type_of(key->storage, key->component)->is_boxed;
}

/* A hash of all that a key which is not a number depends on. */
uint64_t varve_sort_key_hash(const varve_sort_key *key, const void *value);

/* A number that changes when the value's key does. */
static inline uint64_t varve_sort_key_fingerprint(const varve_sort_key *key, const void *value) {
    return varve_sort_key_is_number(key) ? varve_key_field_bits(&key->field, value)
                                         : varve_sort_key_hash(key, value);
}

#endif
