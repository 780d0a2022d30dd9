/* The lifecycle: all that follows when an entity dies, or when a value comes or goes. There are three steps.
 *
 *     collect     List what dies, and reserve room in the removal logs. Only this step can fail.
 *                 Cascades, such as a parent taking its children or a target its referrers, happen
 *                 here, so that a restore or a diff can leave them out.
 *     announce    Tell the scene, then observers, while everything is still there to be read. Then edit
 *                 the referrers that survive. No observer runs after this step.
 *     release     Log the removals, unlink, destroy the values, and free the row and the slot.
 *
 * A call may skip all this, and take a short path, when nothing would come of it. That depends only on the
 * entity, its table and the components that the call names. */
#ifndef VARVE_CORE_WORLD_LIFECYCLE_H
#define VARVE_CORE_WORLD_LIFECYCLE_H

#include "core/world/reference_hooks.h"
#include "query/selection.h"

/* ---- Who is watching ---- */

/* Whether an observer or a removal reader hears when an entity loses this component. */
static inline bool varve_loss_is_watched(const varve_world *world, uint32_t id) {
    return varve_observers_want(&world->observers, VARVE_LOSS_EVENTS, id) ||
           varve_removals_want(&world->removals, id);
}

/* False is certain, and true must be checked with varve_death_is_watched. */
static inline bool varve_death_may_be_watched(const varve_world *world, const varve_table *table) {
    return varve_filter_has_deaths(world->observers.filter.deaths | world->removals.filter.deaths, table);
}

/* Whether an observer or a removal reader hears when an entity of this table dies. This covers the scene,
 * which observes the components that it cares about. It does not cover the entity's sparse components. */
VARVE_PURE bool varve_death_is_watched(const varve_world *world, const varve_table *table);

/* False if the death of these entities is certain to set off no reference's clean-up policy. */
static inline bool varve_deaths_may_clean_up(varve_world *world, const varve_entity *entities, size_t count) {
    const varve_reference_hooks *hooks = varve_reference_hooks_of(world);
    return VARVE_UNLIKELY(hooks) && hooks->may_clean_up(world, entities, count);
}

/* Whether a live slot has something outside its row: a parent, a child or a sparse value. */
static inline bool varve_slot_has_extras(const varve_storage *storage, uint32_t slot) {
    return varve_is_linked(&storage->index, slot) || varve_sparse_count(storage, slot) > 0;
}

/* ---- One value ---- */

/* Releases a value that a live entity is losing. Its loss has been expected (see removals.h) and announced.
 * The value moves to `heir`, or is destroyed if that is NULL. If it has a column, the caller moves the row.
 */
void varve_value_release(varve_world *world, varve_entity entity, const varve_type *type, void *heir);

/* Takes a switch from a live entity, if it has it. That counts as a write of the component that it switches,
 * which change filters have skipped while it was off. */
void varve_switch_on(varve_world *world, varve_entity entity, const varve_type *switch_type);

/* Destroys a value that an entity has, and moves a staged one into its place. */
void varve_value_replace(varve_world *world, varve_entity entity, const varve_type *type, const void *staged);

/* Tells observers that a new entity has gained each of its components. */
void varve_birth_announce(varve_world *world, varve_entity entity);

/* ---- Entities that die together ---- */

typedef struct varve_cleanup_plan varve_cleanup_plan;

/* Start from zero and set any options. Then collect, announce and release, within one structural call. */
typedef struct varve_deaths {
    bool everything;   /* option: every table is collected, so the index is cleared in one go */
    bool keeps_chunks; /* option: emptied tables keep their chunks reserved, for the caller to fill again */
    uint32_t spared;   /* option: a component whose values the caller takes before the release */

    /* Tables that die whole. Their entities are also listed below only if some death among them has a
     * consequence. The world ends up the same either way, row for row. */
    varve_table **tables;
    size_t table_count;
    VARVE_VECTOR(varve_entity) entities; /* in scratch memory, children before their parents */
    uint64_t *is_listed;                 /* a bit per slot; NULL unless subtrees may overlap */
    varve_cleanup_plan *cleanup;         /* what becomes of the referrers that survive; may be NULL */
} varve_deaths;

/* Collects one live entity, with no cascade. Call it once for each, children first. */
varve_status varve_deaths_collect_exactly(varve_world *world, varve_deaths *deaths, varve_entity entity);

/* Adds the part of a subtree that `is_listed` lacks, with no other cascade. False after reporting. */
bool varve_deaths_add_subtree(varve_world *world, varve_deaths *deaths, varve_entity root);

/* Each of these collects some entities into a list that is still empty, with all their descendants and, but
 * for `everything`, all that the clean-up of references destroys. */
varve_status varve_deaths_collect_subtree(varve_world *world, varve_deaths *deaths, varve_entity root);
varve_status varve_deaths_collect_selection(varve_world *world, varve_deaths *deaths,
                                            varve_selection selection);
varve_status varve_deaths_collect_holders(varve_world *world, varve_deaths *deaths,
                                          varve_component component);

void varve_deaths_announce(varve_world *world, const varve_deaths *deaths);
void varve_deaths_release(varve_world *world, const varve_deaths *deaths);

/* ---- One death ---- */

/* All three steps for a subtree. Unless references need cleaning up, each entity is released before the next
 * is announced and no list is made, so it can fail only if a removal log must grow. */
varve_status varve_subtree_destroy(varve_world *world, varve_entity root);

/* varve_subtree_destroy, for a caller that has found that references may need cleaning up. */
varve_status varve_subtree_destroy_as_list(varve_world *world, varve_entity root);

/* Tells observers that a live entity is about to die, and to lose each of its components. */
void varve_death_announce(varve_world *world, varve_entity entity);

/* Releases an entity whose children are gone, and whose death was expected. The value of `spared` is not
 * destroyed. If its table is marked `doomed`, the row is left to go with the table. */
void varve_death_release(varve_world *world, varve_entity entity, uint32_t spared);

/* Destroys an entity's sparse values, or only the local ones. That of `spared` is removed but not destroyed.
 */
void varve_sparse_values_release(varve_storage *storage, varve_entity entity, uint32_t spared,
                                 bool only_local);

/* For callers that rewrite rows, links and slots themselves. Both log a death that was expected. A restore
 * uses the first, which destroys only the entity's local values. A diff uses the second, which destroys all.
 */
void varve_death_release_local(varve_world *world, varve_entity entity);
void varve_death_release_values(varve_world *world, varve_entity entity);

#endif
