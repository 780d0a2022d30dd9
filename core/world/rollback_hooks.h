/* The callbacks that the first varve_rollback_begin installs, for every later restore to call. */
#ifndef VARVE_CORE_WORLD_ROLLBACK_HOOKS_H
#define VARVE_CORE_WORLD_ROLLBACK_HOOKS_H

#include <varve/error.h>

struct varve_restore;

/* A parked value that observers are hearing of. varve_get finds it, though its entity has no such value. */
typedef struct varve_shown_value {
    varve_entity entity;
    uint32_t id;
    void *value;
} varve_shown_value;

typedef struct varve_rollback_hooks {
    /* The last step of a restore's plan; false after reporting. It needs no cancelling. */
    bool (*reserve)(struct varve_restore *restore);
    /* The first step of its commit, in place of announcing the farewells. VARVE_OK or VARVE_ERR_PARTIAL. */
    varve_status (*take_leave)(struct varve_restore *restore);
    varve_shown_value shown; /* zero outside such a notice */
} varve_rollback_hooks;

#endif
