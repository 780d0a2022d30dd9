/* The world: the storage, its queries, and all that watches or defers changes to them.
 *
 * Every structural call has the same outline. It begins, which refuses it from inside a callback. It checks
 * its arguments, copies owning values aside and reserves, any of which may fail and none of which can be
 * seen. It tells observers of what is about to go, commits, and tells them of what has come. Then it ends,
 * which releases reservations and applies the observers' commands.
 *
 * Spawn, destroy, add, set and remove first try a short path, for plain values that nothing watches. */
#ifndef VARVE_CORE_WORLD_WORLD_H
#define VARVE_CORE_WORLD_WORLD_H

#include "core/world/bookmarks.h"
#include "core/world/observers.h"
#include "core/world/removals.h"
#include "core/world/resources.h"
#include "core/world/scene_hooks.h"
#include "core/world/setup.h"
#include "core/world/spawn.h"
#include "core/world/tables.h"
#include "query/query.h"
#include "storage/base/arena.h"
#include "storage/link_ticks.h"
#include "storage/links.h"

#include <varve/varve.h>

/* State that a higher layer keeps with a world, outside its snapshots. It is the first member of that state,
 * and its kind, a constant of that layer's, is also its identity. */
typedef struct varve_attachment varve_attachment;

typedef struct varve_attachment_kind {
    void (*detach)(varve_attachment *attachment, varve_world *world);  /* the world is about to end */
    void (*compact)(varve_attachment *attachment, varve_world *world); /* may be NULL */
    /* For varve_world_validate; may be NULL. */
    varve_status (*validate)(const varve_attachment *attachment, varve_world *world);
} varve_attachment_kind;

struct varve_attachment {
    const varve_attachment_kind *kind;
    varve_attachment *next;
};

enum {
    VARVE_BUILT_IN_TYPES = 3 /* VARVE_PREFAB, VARVE_DISABLED and VARVE_NAME, whose ids start at 1 */
};

struct varve_world {
    varve_storage storage;
    varve_spawn_cache spawn_cache;
    varve_observers observers;
    varve_removal_logs removals;
    varve_query_cache queries;
    varve_resources resources;
    varve_bookmarks bookmarks;

    varve_commands *buffers;   /* all of this world's, in a list */
    varve_commands *reactions; /* the one that observers record into now */
    /* Applies those commands. The first observer installs it, so that a world's calls do not depend on it. */
    varve_status (*react)(varve_world *world);
    varve_atomic batch_count; /* numbers each buffer's batches of placeholders */

    varve_arena scratch; /* lasts until the structural call under way ends */
    varve_attachment *attachments;
    varve_busy stepping;            /* a step or a scene event may change the world, but not end it */
    bool is_restoring;              /* a restore is committing, so a hook's lookup must not move the tick */
    varve_scene_hooks *scene_hooks; /* part of one of them, or NULL */
    varve_setup *setup;             /* of the module whose set-up function is running, or NULL */
    const char *(*check_hashes)(const varve_world *world); /* for varve_world_validate, once there are any */
    uint64_t epoch;
    uint64_t links_version;
    varve_atomic marks_in_use; /* these two guard the scratch memory in each varve_link_trailer */
    varve_atomic sets_in_use[VARVE_SLOT_SET_COUNT];
};

static inline varve_host *varve_world_host(varve_world *world) {
    return &world->storage.host;
}

static inline uint32_t varve_world_locate(const varve_world *world, varve_entity entity) {
    return varve_detail_locate(&world->storage.head, entity);
}

/* Whether it has any observer or removal reader at all. */
static inline bool varve_world_is_watched(const varve_world *world) {
    return (world->observers.list.count | world->removals.list.count) != 0;
}

/* `action` completes "cannot ... from inside an observer". The world may be NULL. */
varve_status varve_world_begin(varve_world *world, const char *action);

/* The same, for a call that has a better way round the refusal than a command buffer. */
varve_status varve_world_begin_advising(varve_world *world, const char *action, const char *advice);

/* Returns `status`, or what became of the observers' commands if that is VARVE_OK. */
varve_status varve_world_end(varve_world *world, varve_status status);

varve_status varve_world_check_entity(varve_world *world, varve_entity entity);
varve_status varve_check_component(const varve_world *world, varve_host *host, varve_component component);

static inline varve_status varve_world_check_component(varve_world *world, varve_component component) {
    return varve_check_component(world, varve_world_host(world), component);
}

/* Refuses a list that is NULL and not empty. */
varve_status varve_check_list(varve_host *host, const void *items, size_t count, const char *name);

/* Refuses a component that is unknown, or is already in the visited set. Otherwise adds it to that set. */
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

/* The world's attachment of this kind, which is made of `size` zeros if there is none; NULL after reporting.
 */
void *varve_world_ensure_attachment(varve_world *world, const varve_attachment_kind *kind, size_t size,
                                    const char *purpose);

/* Gives the world's next id to the other's type of that id, whose name is free, or uses it up if the other
 * has none. False after reporting. */
bool varve_world_copy_next_type(varve_world *world, const varve_world *from);

/* Registers the built-in types, or those of `like`; false after reporting. */
bool varve_world_register_first_types(varve_world *world, const varve_world *like);

/* Takes back the types from this id on, ids and all. The call under way registered them, and has given
 * nothing a value of one. Releases reservations. */
void varve_world_forget_types(varve_world *world, uint32_t first_id);

/* The place of a declared list at any depth in a value of a component; or an error that says why not. */
varve_status varve_world_find_list(varve_world *world, varve_component component, void *value,
                                   const varve_list *list, varve_place *place);

/* Marks a range of a component, or with entity 0 of a resource, as written. It fills in the id and the slot.
 */
void varve_world_write_range(varve_world *world, const varve_type *type, varve_entity entity,
                             varve_range range);

/* Shows the scene a component that an entity has just gained as a copy. */
static inline void varve_world_show_arrival(varve_world *world, varve_entity entity, uint32_t id) {
    if (VARVE_UNLIKELY(world->scene_hooks)) {
        const varve_component component = {id};
        world->scene_hooks->arriving(world, component, NULL, (void *)varve_get(world, entity, component));
    }
}

/* Call this after a slot's parent or its place among its siblings has changed. It ends the walks under way.
 */
static inline void varve_world_relinked(varve_world *world, uint32_t slot) {
    world->links_version++;
    if (VARVE_UNLIKELY(world->scene_hooks)) {
        world->scene_hooks->relinked(world, varve_handle_at(&world->storage.index, slot));
    }
}

/* Handles may now mean something else. */
static inline void varve_world_move_epoch(varve_world *world) {
    world->epoch++;
    world->links_version++;
    world->storage.head.structure++;
    varve_bookmarks_restore(&world->bookmarks, NULL, 0);
}

#endif
