/* Comparisons for qsort and bsearch that put plain numbers in rising order. */
#ifndef VARVE_STORAGE_BASE_ASCENDING_H
#define VARVE_STORAGE_BASE_ASCENDING_H

#include <stddef.h>
#include <stdint.h>

static inline int varve_ascending_u64(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static inline int varve_ascending_size(const void *left, const void *right) {
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

#endif
