/* The callbacks of linked prefabs, which serialize/prefab defines. They are the `user` of the type
 * VARVE_PART_NAME, so they go to a world made `like` this one, and a program that never registers that type
 * does not link them. */
#ifndef VARVE_CORE_LINKS_INSTANCE_HOOKS_H
#define VARVE_CORE_LINKS_INSTANCE_HOOKS_H

#include "core/world/world.h"

/* See serialize/prefab/types.h. */
#define VARVE_PART_NAME "varve.Part"
#define VARVE_BASELINE_NAME "varve.Baseline"
#define VARVE_PINS_NAME "varve.Pins"
#define VARVE_PREFAB_NAME_NAME "varve.PrefabName"
#define VARVE_STUB_NAME "varve.Instance"

/* Whether a type of this name holds state that a level has in the form of stubs. */
static inline bool varve_is_link_state(const char *name) {
    return strcmp(name, VARVE_PART_NAME) == 0 || strcmp(name, VARVE_BASELINE_NAME) == 0 ||
           strcmp(name, VARVE_PINS_NAME) == 0 || strcmp(name, VARVE_PREFAB_NAME_NAME) == 0;
}

typedef struct varve_instance_hooks {
    /* The prefab that an entity is a linked instance of, however deep it is nested; or 0. Any thread. */
    varve_entity (*prefab_of)(const varve_world *world, varve_entity entity);
    /* As varve_world_instantiate, for an instance that keeps its link. */
    varve_entity (*instantiate)(varve_world *world, varve_entity prefab, varve_entity parent,
                                varve_entity before);
    /* Copies of a subtree of `size` entities are complete, but not yet announced. It cannot fail. */
    void (*copied)(varve_world *world, const varve_entity *copies, size_t size, size_t count, bool unlinks);

    /* Takes the place of announcing a load's entities, which are given by number. It makes calls of its own,
     * so the load must be done with scratch memory. VARVE_OK or VARVE_ERR_PARTIAL. */
    varve_status (*loaded)(varve_world *world, const varve_content *content, const varve_entity *entities,
                           varve_file_report *report);
    /* The persistent id that follows for a part from its root's and its source's, or 0. */
    uint64_t (*derived_id)(const varve_world *world, varve_entity entity);
    /* Gives a world that is `like` another that one's varve_prefabs_desc. */
    varve_status (*share)(varve_world *world, varve_world *from);

    /* A level is about to be given its ids and captured. This may add to the desc's roots. */
    varve_status (*before_level)(varve_world *world, varve_save_desc *desc);
    /* Cuts the instances in that level down to their overrides. The content is in order, and not sealed. */
    varve_status (*pack_level)(varve_world *world, varve_content *content);
} varve_instance_hooks;

/* NULL until varve_prefabs_open. */
static inline const varve_instance_hooks *varve_instance_hooks_of(const varve_world *world) {
    const varve_type *type = world ? varve_storage_lookup(&world->storage, VARVE_PART_NAME) : NULL;
    return type ? type->desc.user : NULL;
}

#endif
