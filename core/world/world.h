/* The world: the storage, its queries, and all that watches or defers changes to them.
 *
 * Every structural call has the same outline:
 *
 *     begin      varve_world_begin refuses it from inside a callback.
 *     prepare    Check the arguments, reserve, and stage copies of the values. It may fail, unseen.
 *     commit     Tell observers what is about to go, make the change, and tell them what has come.
 *                This cannot fail.
 *     end        varve_world_end releases the reservations, and applies the observers' commands.
 *                It may free empty tables, so keep no pointer to one past it.
 *
 * Spawn, destroy, add, set and remove first try a short path, for plain values that nothing watches.
 *
 * The files of this folder call in one direction. From the bottom: call.c, access.c and group.c; tables,
 * staging, observers and removals; the lifecycle; spawn, edit, destroy and resources; commands; and at the
 * top world.c and the calls on whole worlds. The only ways up are `react`, `scene_hooks`, `check_hashes`,
 * `resource_gate`, `external`, `rollback`, attachments, and reclaim.c, which varve_world_end calls to free
 * tables and logs. */
#ifndef VARVE_CORE_WORLD_WORLD_H
#define VARVE_CORE_WORLD_WORLD_H

#include "core/world/bookmarks.h"
#include "core/world/external_hooks.h"
#include "core/world/observers.h"
#include "core/world/reclaim.h"
#include "core/world/removals.h"
#include "core/world/resources.h"
#include "core/world/rollback_hooks.h"
#include "core/world/scene_hooks.h"
#include "core/world/setup.h"
#include "core/world/spawn.h"
#include "core/world/tables.h"
#include "query/query.h"
#include "storage/base/arena.h"
#include "storage/link_ticks.h"
#include "storage/links.h"

#include <varve/varve.h>

/* State that a higher layer keeps with a world, outside its snapshots. The layer's struct has one of these as
 * its first member, and is found by the address of its `kind`, a constant that the layer defines. */
typedef struct varve_attachment varve_attachment;

typedef struct varve_attachment_kind {
    void (*detach)(varve_attachment *attachment, varve_world *world);  /* the world is about to end */
    void (*compact)(varve_attachment *attachment, varve_world *world); /* may be NULL */
    /* For varve_world_validate; may be NULL. */
    varve_status (*validate)(const varve_attachment *attachment, varve_world *world);
    /* Parallel systems are about to run, and may read it. May be NULL, and removes no attachment. */
    void (*before_parallel)(varve_attachment *attachment, varve_world *world);
    /* A type is about to be unregistered or reloaded, so a cache must let go of its values. May be NULL, and
     * removes no attachment. */
    void (*before_retype)(varve_attachment *attachment, varve_world *world);
    /* That is over, whether it succeeded or not. May be NULL, and removes no attachment. */
    void (*after_retype)(varve_attachment *attachment, varve_world *world);
    bool outlasts_values; /* a value may own it, so a world that ends detaches it after the destroy hooks */
} varve_attachment_kind;

struct varve_attachment {
    const varve_attachment_kind *kind;
    varve_attachment *next;
};

/* Lets a parallel system set and remove the resources that it has declared, one call at a time. */
typedef struct varve_resource_gate {
    varve_status (*enter)(varve_world *world, varve_component component, const char *action);
    void (*leave)(varve_world *world);
} varve_resource_gate;

enum {
    VARVE_BUILT_IN_TYPES = 3 /* VARVE_PREFAB, VARVE_DISABLED and VARVE_NAME, whose ids start at 1 */
};

struct varve_world {
    varve_storage storage;
    varve_spawn_cache spawn_cache;
    varve_removal_logs removals;
    varve_observers observers;
    varve_query_cache queries;
    varve_resources resources;
    varve_bookmarks bookmarks;
    varve_reclaim reclaim;

    varve_commands *buffers;   /* all of this world's, in a list */
    varve_commands *reactions; /* the one that observers record into now */
    /* Applies those commands. It comes with the buffer, so a program with no callbacks does not link it. */
    varve_status (*react)(varve_world *world);
    varve_atomic batch_count; /* numbers each buffer's batches of placeholders */

    varve_arena scratch; /* lasts until the structural call under way ends */
    varve_attachment *attachments;
    /* A parallel system cannot add one, so it may leave this to be called once the workers have stopped. */
    void (*attach_later)(varve_world *world);
    varve_busy stepping; /* a step or a scene event may change the world, but not end it */
    bool is_local_step;  /* local systems are running, so simulation state may not be written */
    const varve_resource_gate *resource_gate; /* NULL unless parallel systems are running */
    bool is_restoring;                        /* a restore is committing, so no index may catch up */
    varve_scene_hooks *scene_hooks;           /* NULL unless a scene is open */
    varve_setup *setup;                       /* of the module whose set-up function is running, or NULL */
    const char *(*check_hashes)(const varve_world *world); /* for validation; the first checksum sets it */
    uint64_t epoch;                                        /* see varve_world_move_epoch */
    uint64_t rollback_count;   /* how many of the epoch's moves were restores without VARVE_RESTORE_RETIRE */
    uint64_t id_key;           /* for new persistent ids; 0 has one drawn: see core/links/persistent_id.h */
    uint64_t links_version;    /* moves when any link changes, which ends a walk */
    varve_atomic marks_in_use; /* these two guard the scratch memory in each varve_link_trailer */
    varve_atomic sets_in_use[VARVE_SLOT_SET_COUNT];

    const varve_external_hooks *external; /* NULL until external state is registered */
    varve_rollback_hooks *rollback;       /* NULL until a rollback has begun */
    varve_busy rolling_back;              /* values may be parked, so their types must stay as they are */
};

static inline varve_host *varve_world_host(varve_world *world) {
    return &world->storage.host;
}

static inline uint32_t varve_world_locate(const varve_world *world, varve_entity entity) {
    return varve_detail_locate(&world->storage.head, entity);
}

/* The table of an entity that is alive. */
static inline varve_table *varve_entity_table(const varve_world *world, varve_entity entity) {
    assert(varve_is_live(varve_world_locate(world, entity)));
    return varve_table_at(&world->storage, varve_world_locate(world, entity));
}

/* Whether it has any observer or removal reader at all. */
static inline bool varve_world_is_watched(const varve_world *world) {
    return (world->observers.list.count | world->removals.list.count) != 0;
}

/* Begins a structural call, or refuses it. `action` completes "cannot ... from inside an observer". The world
 * may be NULL. */
varve_status varve_world_begin(varve_world *world, const char *action);

/* varve_world_begin, with other advice in the refusal than to use a command buffer. */
varve_status varve_world_begin_advising(varve_world *world, const char *action, const char *advice);

/* varve_world_begin for a call that a local system may make too, if this component is local. With the null
 * component, the call changes no simulation state, or checks each component with varve_world_check_local. */
varve_status varve_world_begin_local(varve_world *world, const char *action, varve_component component);

/* While local systems run, refuses a registered component that is simulation state. */
varve_status varve_world_check_local(varve_world *world, varve_component component);

/* Why a local system may not change values of this type, in words that follow "which". NULL if it may. */
const char *varve_why_not_local(const varve_type *type);

/* Ends a structural call. Returns `status` if it is a failure, and otherwise the result of applying the
 * observers' commands. */
varve_status varve_world_end(varve_world *world, varve_status status);

/* Refuses an entity that is not alive. */
varve_status varve_world_check_entity(varve_world *world, varve_entity entity);

/* Refuses a component that is not registered. The error goes to `host`, which may be a command buffer's. */
varve_status varve_check_component(const varve_world *world, varve_host *host, varve_component component);

static inline varve_status varve_world_check_component(varve_world *world, varve_component component) {
    return varve_check_component(world, varve_world_host(world), component);
}

/* Refuses a list that is NULL and not empty. */
varve_status varve_check_list(varve_host *host, const void *items, size_t count, const char *name);

/* Checks the arguments of a call that fills an array and returns a status, and zeroes its count. The world
 * may be NULL. */
static inline varve_status varve_check_output(varve_world *world, const void *out, size_t capacity,
                                              size_t *count) {
    varve_host *host = world ? varve_world_host(world) : NULL;
    if (!count) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "`count` is NULL");
    }
    *count = 0;
    return world ? varve_check_list(host, out, capacity, "results") : VARVE_ERR_ARGUMENT;
}

/* Refuses a component that is unknown, is already in the visited set, or fails varve_world_check_local.
 * Otherwise adds it to that set. */
varve_status varve_check_once(varve_world *world, varve_component component);

/* Reports that a live entity lacks a registered component, and returns VARVE_ERR_MISSING. */
varve_status varve_world_report_missing(varve_world *world, varve_entity entity, varve_component component);

/* Refuses flags outside `allowed`. `call` completes "flags ... are not for". */
varve_status varve_world_check_flags(varve_world *world, uint32_t flags, uint32_t allowed, const char *call);

/* An uninitialised array in the scratch arena, or NULL after reporting. */
static inline void *varve_world_scratch(varve_world *world, size_t count, size_t size) {
    return varve_arena_array(&world->storage.memory, &world->scratch, count, size, VARVE_PLAIN_ALIGN,
                             "scratch memory");
}

void varve_world_attach(varve_world *world, varve_attachment *attachment, const varve_attachment_kind *kind);
void varve_world_remove_attachment(varve_world *world, const varve_attachment *attachment);
varve_attachment *varve_world_attachment(const varve_world *world, const varve_attachment_kind *kind);

/* Finds the attachment of this kind, or attaches a new one of `size` zeroed bytes. NULL after reporting. */
void *varve_world_ensure_attachment(varve_world *world, const varve_attachment_kind *kind, size_t size,
                                    const char *purpose);

/* Calls each attachment's `before_retype`. */
void varve_world_before_retype(varve_world *world);
/* Calls each attachment's `after_retype`. */
void varve_world_after_retype(varve_world *world);

/* Registers under the world's next id the type that `from` has under `id`. Its name must be free here. If
 * `from` has no type there, the next id is skipped. False after reporting. */
bool varve_world_copy_type(varve_world *world, const varve_world *from, uint32_t id);

/* Copies the type that `from` has under the world's next id, so that it has the same id in both. */
static inline bool varve_world_copy_next_type(varve_world *world, const varve_world *from) {
    return varve_world_copy_type(world, from, (uint32_t)world->storage.registry.count);
}

/* Registers the built-in types, or those of `like`; false after reporting. */
bool varve_world_register_first_types(varve_world *world, const varve_world *like);

/* Undoes the registration of the types from this id on, so that their ids are issued again. The call under
 * way must have registered them, and no value of them may exist. Also releases all reservations. */
void varve_world_forget_types(varve_world *world, uint32_t first_id);

/* Finds a declared list, at any depth, in a value of a component. Otherwise reports why not. */
varve_status varve_world_find_list(varve_world *world, varve_component component, void *value,
                                   const varve_list *list, varve_place *place);

/* Marks a range of a component, or with entity 0 of a resource, as written. It fills in the id and the slot.
 */
void varve_world_write_range(varve_world *world, const varve_type *type, varve_entity entity,
                             varve_range range);

/* Lets the scene adjust a value that an entity has just gained from a clone or a load. */
static inline void varve_world_show_arrival(varve_world *world, varve_entity entity, uint32_t id) {
    if (VARVE_UNLIKELY(world->scene_hooks)) {
        const varve_component component = {id};
        world->scene_hooks->arriving(world, component, NULL, (void *)varve_get(world, entity, component));
    }
}

/* Call this before reading or moving all of the world's resources. */
static inline varve_status varve_world_save_external(varve_world *world, varve_external_need need) {
    return VARVE_UNLIKELY(world->external) ? world->external->save(world, need) : VARVE_OK;
}

/* Call this after replacing resources, and before telling observers. VARVE_OK or VARVE_ERR_PARTIAL. */
static inline varve_status varve_world_restore_external(varve_world *world, bool keeps_unsaved) {
    return VARVE_UNLIKELY(world->external) ? world->external->restore(world, keeps_unsaved) : VARVE_OK;
}

/* Call this after a slot's parent or its place among its siblings has changed. It ends the walks under way.
 */
static inline void varve_world_relinked(varve_world *world, uint32_t slot) {
    world->links_version++;
    if (VARVE_UNLIKELY(world->scene_hooks)) {
        world->scene_hooks->relinked(world, varve_handle_at(&world->storage.index, slot));
    }
}

/* Call this when the world's contents are replaced, so that a handle may name another entity. It ends
 * iterators and walks, and makes readers of changes see everything again. */
static inline void varve_world_move_epoch(varve_world *world) {
    world->epoch++;
    world->links_version++;
    world->storage.head.structure++;
    varve_bookmarks_restore(&world->bookmarks, NULL, 0);
}

#endif
