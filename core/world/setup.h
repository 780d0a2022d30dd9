/* A module's set-up: the function in which a newly loaded build declares its types, systems and observers.
 *
 * Each load of a module is a build, numbered from 1. Whatever holds a callback records which build it came
 * from, with 0 for the host. During set-up the world is busy, as in any callback, so no system or observer
 * runs. That lets the new build's code be listed beside the old build's, until one of the two is dropped.
 *
 * A call that declares something pauses the set-up, so that the library can change the world meanwhile. */
#ifndef VARVE_CORE_WORLD_SETUP_H
#define VARVE_CORE_WORLD_SETUP_H

#include "storage/types/type.h"

#define VARVE_NO_BUILD UINT32_MAX

/* Either may be VARVE_NO_BUILD. */
typedef struct varve_build_pair {
    uint32_t leaving;
    uint32_t arriving;
} varve_build_pair;

typedef struct varve_setup {
    varve_build_pair builds;
    uint64_t module; /* its name's hash; types record this, since build numbers differ between worlds */
    uint32_t first_new_id;
    VARVE_VECTOR(varve_type *) successors; /* new records for the leaving build's types, not yet registered */
} varve_setup;

/* Pauses and returns the set-up, if the call under way comes directly from one. Otherwise returns NULL, and
 * resuming NULL does nothing. The world may be NULL. */
varve_setup *varve_setup_pause(varve_world *world);
void varve_setup_resume(varve_world *world, varve_setup *setup);

/* The build that is being set up, or 0. */
uint32_t varve_setup_build(const varve_world *world);

/* varve_storage_register for a paused set-up. One of the leaving build's types gets a successor. */
varve_status varve_setup_register(varve_world *world, varve_setup *setup, const varve_component_desc *desc,
                                  uint32_t *id);

/* The successor of the type with this id, or NULL. */
varve_type *varve_setup_successor(const varve_setup *setup, uint32_t id);

/* Replaces the leaving build's items in a list by the arriving build's, which are at its end. They take the
 * old items' places in order, and any extra ones follow. So a reload keeps a module's position among the
 * host's. */
#define VARVE_HAND_OVER(vector, build_of, builds) \
    ((vector)->count =                            \
         varve_hand_over((vector)->items, (vector)->count, VARVE_ITEM_SIZE(vector), build_of, builds))

size_t varve_hand_over(void *items, size_t count, size_t size, uint32_t (*build_of)(const void *item),
                       varve_build_pair builds);

#endif
