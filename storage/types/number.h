/* A number holds any 64-bit integer or double exactly. Every conversion of a scalar goes through one.
 *
 * Games often make the processor flush subnormals to zero, and take them for zero. So subnormals are widened,
 * narrowed and compared through their bits, never by float arithmetic. */
#ifndef VARVE_STORAGE_TYPES_NUMBER_H
#define VARVE_STORAGE_TYPES_NUMBER_H

#include "storage/types/scalar.h"

#include <string.h>

typedef struct varve_number {
    bool is_real;
    bool negative;      /* of a whole number, and never of 0 */
    uint64_t magnitude; /* of a whole number */
    double real;
} varve_number;

varve_number varve_number_load(const varve_place *place);

/* Returns what is wrong, worded to stand between the value and the kind, or NULL. */
const char *varve_number_store(const varve_place *place, varve_number value);

/* The value of the float at this address, which need not be aligned. */
double varve_float_widen(const void *single);

static inline bool varve_kind_is_float(varve_kind kind) {
    return kind == VARVE_F32 || kind == VARVE_F64;
}

static inline uint64_t varve_double_bits(double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static inline bool varve_double_is_zero(double real) {
    return varve_double_bits(real) << 1 == 0;
}

#endif
