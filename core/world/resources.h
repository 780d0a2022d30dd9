/* Resources: per component id, one value in a block of its own. */
#ifndef VARVE_CORE_WORLD_RESOURCES_H
#define VARVE_CORE_WORLD_RESOURCES_H

#include "core/world/staging.h"
#include "storage/index.h"

typedef struct varve_resource_slot {
    void *value; /* NULL if there is none */
    varve_tick tick;
    uint64_t version;        /* moves with every write, even within one tick */
    varve_dirty_masks dirty; /* all bits or none */
    uint64_t hash;           /* the checksum's cache */
} varve_resource_slot;

typedef VARVE_VECTOR(varve_resource_slot) varve_resources;

/* Adds empty slots until there are `count`, which is no more than the world has ids. False after reporting.
 */
bool varve_resources_extend(varve_world *world, size_t count);

/* Sets a slot's change tick and puts it in the dirty set. The caller sets its dirty masks. */
varve_resource_slot *varve_resource_stamp(varve_world *world, uint32_t id);

/* Marks a resource as dirty for snapshots and the checksum, without moving its change tick. */
void varve_resource_mark_dirty(varve_world *world, uint32_t id);

/* A block for a resource's value, or NULL after reporting. */
void *varve_resource_allocate(varve_world *world, const varve_type *type);
void varve_resource_release(varve_world *world, const varve_type *type, void *block);

/* Replaces a resource with the value in a block from varve_resource_allocate, or removes it if `block` is
 * NULL. The old value, if any, is destroyed and its block freed. */
void varve_resources_install(varve_world *world, const varve_type *type, void *block);

/* Destroys the present value and moves another into its block. */
void varve_resources_overwrite(varve_world *world, const varve_type *type, const void *value);

/* Destroys and removes a resource, if it is there. */
void varve_resources_drop(varve_world *world, varve_component component);

/* Stages an initial value for each resource, by id, for varve_resources_reset. */
varve_status varve_resources_stage_initial(varve_world *world, varve_staged **staged);
void varve_resources_reset(varve_world *world, const varve_staged *staged);

/* Exchanges all resources. Each world must have a slot for every resource of the other. */
void varve_resources_swap(varve_world *world, varve_world *other);
void varve_resources_discard(varve_world *world);

/* varve_resource_set, with flags as for varve_stage. */
varve_status varve_resources_set(varve_world *world, varve_component component, const void *value,
                                 uint32_t stage_flags);

#endif
