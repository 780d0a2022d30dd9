/* Syncing the scene: updating InScene tags and lives to match the hierarchy, as a structural call ends.
 *
 * The sync first decides whether each noted entity belongs to the scene, and goes as far into its subtree as
 * the answer changes. Then it makes one pass over those entities for each kind of hook. The hooks can make no
 * structural calls, and their commands wait until the sync is done. */
#ifndef VARVE_CORE_SCENE_SYNC_H
#define VARVE_CORE_SCENE_SYNC_H

#include "core/scene/behaviour.h"
#include "storage/base/map.h"

#include <varve/entity.h>

enum {
    VARVE_NOTED_SUBTREE = 1 << 0, /* its descendants may need syncing too */
    VARVE_NOTED_COPY = 1 << 1,    /* it was cloned with InScene set, so check its membership again */
    VARVE_NOTED_STAGES = 1 << 2,  /* it is the root, and simulation may have begun or ended */
};

/* An entity that the current sync is looking at. */
typedef struct varve_visit {
    varve_entity entity;
    uint32_t notes;
    uint32_t below; /* while climbing: the visit that led here, plus 1 */
    uint32_t place; /* its last index in `order`, plus 1; 0 until `belongs` is decided */
    bool belongs;
} varve_visit;

typedef struct varve_sync_note {
    varve_entity entity;
    uint32_t notes;
} varve_sync_note;

typedef struct varve_sync_state {
    VARVE_VECTOR(varve_sync_note) notes;
    bool needs_full_sync; /* a note was lost, or a sync failed, so check the whole scene */
    uint64_t epoch;

    /* Empty between syncs. */
    VARVE_VECTOR(varve_visit) visits;
    varve_map visit_of;           /* by entity, to its index plus 1 */
    VARVE_VECTOR(uint32_t) order; /* of visits, parents first */
    VARVE_VECTOR(varve_value) gains;
    VARVE_VECTOR(varve_component) losses;
} varve_sync_state;

/* Notes an entity for the next sync. It cannot fail, and may be called in the middle of any change. */
void varve_scene_note(varve_scene *scene, varve_entity entity, uint32_t notes);

/* Makes the next sync resume all of a behaviour's lives, because their hooks have not run in this world. */
void varve_scene_resume_lives(varve_scene *scene, const varve_behaviour *behaviour);

/* Forgets the pending work, which was for contents that a restore has replaced. If `root` is 0, it is looked
 * up. */
void varve_scene_sync_restart(varve_scene *scene, varve_entity root, bool needs_full_sync);

/* Syncs the noted entities. VARVE_OK, or VARVE_ERR_PARTIAL if the next sync must finish the work. */
varve_status varve_scene_sync(varve_scene *scene);

/* Frees the sync's memory. Pending notes become a full sync. */
void varve_scene_sync_release(varve_scene *scene);

#endif
