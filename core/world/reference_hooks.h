/* The callbacks of references, which core/links defines. A world has them once one of its types has a
 * reference, so a program with none does not link them. */
#ifndef VARVE_CORE_WORLD_REFERENCE_HOOKS_H
#define VARVE_CORE_WORLD_REFERENCE_HOOKS_H

#include "core/world/world.h"

struct varve_deaths;

typedef struct varve_reference_hooks {
    varve_detail_references head;
    /* False if the death of these entities is certain to set off no clean-up policy. It cannot fail, and it
     * ends the pointers for writing. */
    bool (*may_clean_up)(varve_world *world, const varve_entity *entities, size_t count);
    /* Adds to a list of deaths all that the policies destroy, and plans and reserves their other changes. */
    varve_status (*collect)(varve_world *world, struct varve_deaths *deaths);
    /* Makes those other changes, after the deaths are announced and before any is released. */
    void (*commit)(varve_world *world, const struct varve_deaths *deaths);
    /* Parallel systems are about to run, and can neither make an index nor catch one up. */
    void (*before_parallel)(varve_world *world);
} varve_reference_hooks;

/* NULL if no type of the world has had a reference. */
static inline const varve_reference_hooks *varve_reference_hooks_of(const varve_world *world) {
    return (const varve_reference_hooks *)(const void *)world->storage.references;
}

#endif
