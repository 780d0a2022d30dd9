/* Settling: bringing tags and lives into line with the hierarchy as a structural call ends.
 *
 * It first decides, for each noted entity and as much of its subtree as that affects, whether it belongs to
 * the scene. Then it makes a pass over them for each kind of hook. Hooks can change no structure, and their
 * commands wait until it is done, so nothing moves under it. */
#ifndef VARVE_CORE_SCENE_SYNC_H
#define VARVE_CORE_SCENE_SYNC_H

#include "core/scene/behaviour.h"
#include "storage/base/map.h"

#include <varve/entity.h>

enum {
    VARVE_NOTED_SUBTREE = 1 << 0, /* all under it may be out of line too */
    VARVE_NOTED_COPY = 1 << 1,    /* it came with the tag, which it has not earned here */
    VARVE_NOTED_STAGES = 1 << 2,  /* it is the root, and simulation may have begun or ended */
};

typedef struct varve_visit {
    varve_entity entity;
    uint32_t notes;
    uint32_t below; /* while climbing: the visit that led here, plus 1 */
    uint32_t place; /* the last of its places in the order, plus 1; 0 until it is decided */
    bool belongs;
} varve_visit;

typedef struct varve_reminder {
    varve_entity entity;
    uint32_t notes;
} varve_reminder;

typedef struct varve_settling {
    VARVE_VECTOR(varve_reminder) notes;
    bool is_behind;  /* a note was lost, or work left undone, so everything must be looked at */
    bool is_swapped; /* and all of it has come from another world */
    uint64_t epoch;

    /* Empty between settlings. */
    VARVE_VECTOR(varve_visit) visits;
    varve_map visit_of;           /* by entity, to its index plus 1 */
    VARVE_VECTOR(uint32_t) order; /* of visits, parents first */
    VARVE_VECTOR(varve_value) gains;
    VARVE_VECTOR(varve_component) losses;
} varve_settling;

/* It cannot fail, and may be called in the middle of anything. */
void varve_scene_note(varve_scene *scene, varve_entity entity, uint32_t notes);

/* Looks for the root, if the one that it knew has lost the marker. */
void varve_scene_find_root(varve_scene *scene);

/* Has the next settling resume a behaviour's lives, whose hooks have not run in this world. */
void varve_scene_resume_lives(varve_scene *scene, const varve_behaviour *behaviour);

/* VARVE_OK or VARVE_ERR_PARTIAL. */
varve_status varve_scene_sync(varve_scene *scene);

/* Gives back its memory. */
void varve_settling_release(varve_scene *scene);

#endif
