/* The callbacks that a scene installs in its world, since it needs to know more than observers are told. A
 * world without a scene pays for a test of one pointer, and the short paths do not even test that. */
#ifndef VARVE_CORE_WORLD_SCENE_HOOKS_H
#define VARVE_CORE_WORLD_SCENE_HOOKS_H

#include "core/world/restore_source.h"

#include <varve/error.h>

enum {
    VARVE_DEATH_ROUNDS = 2 /* one to stop every simulation, and one to take every entity out of the scene */
};

/* What a snapshot keeps of the scene, beside its components. A world with no scene gives all zeros. */
typedef struct varve_scene_mark {
    varve_entity root;  /* a scene that is behind may have the root's component on others too */
    uint64_t signature; /* of the Life types that the scene keeps up to date; it compares across worlds */
    uint32_t version;   /* of its behaviours, within its world; 0 if the scene has work left to do */
} varve_scene_mark;

typedef struct varve_scene_hooks {
    /* The first five run in the middle of a structural call, and may not make another. */

    /* An entity's parent, or its place among its siblings, has changed. */
    void (*relinked)(varve_world *world, varve_entity entity);
    /* Entities are about to die. All of them are still whole, and no observer has been told. A call uses one
     * of the two forms. `dying` is called for each entity, children first, in each of the rounds. */
    void (*subtree_dying)(varve_world *world, varve_entity root);
    void (*dying)(varve_world *world, varve_entity entity, unsigned round);
    /* A value is coming from a clone, a load or a diff. `present` is the one that it replaces, or NULL. The
     * scene may change `coming` before observers see it. */
    void (*arriving)(varve_world *world, varve_component component, const void *present, void *coming);
    /* A snapshot is in place, and observers are about to hear what came with it. */
    void (*restored)(varve_world *world, varve_scene_mark mark, bool is_foreign);

    /* For a snapshot to keep, and hand to `restored`. */
    varve_scene_mark (*mark)(const varve_world *world);

    /* A call is ending, and the observers' commands come next. VARVE_OK or VARVE_ERR_PARTIAL. */
    varve_status (*sync)(varve_world *world, bool has_failed);

    /* A swap with another world has reserved, and can no longer fail. VARVE_OK or VARVE_ERR_PARTIAL. */
    varve_status (*swapping)(varve_world *world);
    /* The swap has brought the contents of a world that had this mark. `sync` follows. */
    void (*swapped)(varve_world *world, varve_scene_mark mark);

    /* Runs a restore that must keep hooks paired, inside a structural call. */
    varve_status (*direct_restore)(varve_world *world, varve_restore_source *source);

    /* Refuses to let a type be unregistered if the scene or play mode needs it. */
    varve_status (*check_unregister)(varve_world *world, varve_component component);

    /* Calls are being made as parts of a larger one, so their ends neither sync the scene nor apply the
     * observers' commands. */
    bool is_held;

    /* The larger call has reserved and not yet committed, so their ends release nothing either. */
    bool keeps_reservations;
} varve_scene_hooks;

#endif
