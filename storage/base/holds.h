/* Keeps an object alive through a call that runs the program's callbacks, any of which may destroy it.
 *
 * The count is of those calls, and starts at zero. The owner and each call let go once, and the last to do so
 * frees the object. Such calls take the object as const, on any thread. */
#ifndef VARVE_STORAGE_BASE_HOLDS_H
#define VARVE_STORAGE_BASE_HOLDS_H

#include "storage/base/platform.h"

typedef struct varve_holds {
    varve_atomic count;
} varve_holds;

static inline void varve_hold(const varve_holds *holds) {
    varve_atomic_add((varve_atomic *)&holds->count, 1);
}

/* Returns whether nothing is left that needs the object. */
static inline bool varve_let_go(const varve_holds *holds) {
    return varve_atomic_add((varve_atomic *)&holds->count, -1) == 0;
}

static inline bool varve_is_held(const varve_holds *holds) {
    return varve_atomic_load(&holds->count) > 0;
}

#endif
