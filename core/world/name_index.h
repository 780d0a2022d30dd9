/* The index behind name lookups. A world has none until it first looks for a name while it has some.
 *
 * It must learn of each entity that gains a name or a parent, and of nothing that is lost. Names it can find
 * by their change ticks, at the cost of a scan; calls that make or name single entities save it that. */
#ifndef VARVE_CORE_WORLD_NAME_INDEX_H
#define VARVE_CORE_WORLD_NAME_INDEX_H

#include "core/world/world.h"

/* The lowest entity with this name, under `*parent` or anywhere if that is NULL. Each backslash in an
 * `escaped` name stands before a letter. The name is not empty. */
varve_entity varve_names_find(varve_world *world, const varve_entity *parent, const char *name, size_t length,
                              bool escaped);

bool varve_name_index_is_current(const varve_world *world);
void varve_name_index_add(varve_world *world, uint32_t slot);

/* To save the scan: ask this before a commit, and if it holds, note every entity that the commit may have
 * named and then call varve_names_caught_up, before any observer runs. None of them allocates. */
static inline bool varve_names_are_current(const varve_world *world) {
    return VARVE_UNLIKELY(world->names) && varve_name_index_is_current(world);
}

/* A live entity may have a new name or parent. */
static inline void varve_names_note(varve_world *world, uint32_t slot) {
    if (VARVE_UNLIKELY(world->names)) {
        varve_name_index_add(world, slot);
    }
}

void varve_names_caught_up(varve_world *world);

#endif
