/* Restoring a snapshot.
 *
 * A world's own snapshot first becomes its base. What is dirty is then all that has to be reverted, and the
 * chunks get back the numbers that the saved index knows them by. Any other snapshot is foreign: the world
 * has no base, so all that it has goes, and all that the snapshot has is copied into whatever chunks it
 * finds.
 *
 * Each part plans first, and copies owning values aside, since that may fail. Then each commits. Values are
 * compared on the way, so that change ticks move only for what really differs.
 *
 * restore.c drives this. effects.c works out what observers, removal readers and local components need to
 * know. All lists are in the world's scratch arena. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_RESTORE_H
#define VARVE_SERIALIZE_SNAPSHOT_RESTORE_H

#include "serialize/snapshot/part.h"
#include "serialize/snapshot/site.h"

/* The flags of a restore, and of each call that ends in one. */
#define VARVE_RESTORE_FLAGS (VARVE_RESTORE_RETIRE | VARVE_RESTORE_NOTIFY)

/* A boxed value that the world has and that changes, or goes. */
typedef struct varve_value_edit {
    struct varve_value_edit *next;
    varve_value_site site;
    const varve_node *box; /* NULL if it goes */
    struct varve_edit_step *steps;
} varve_value_edit;

typedef struct varve_restore_effect {
    struct varve_restore_effect *next;
    varve_entity entity;
    uint32_t event;
    uint32_t id;
} varve_restore_effect;

struct varve_restore {
    varve_world *world;
    const varve_snapshot *snapshot;
    const varve_snapshot *base; /* the snapshot, or NULL if that is foreign */
    bool is_foreign;
    bool notifies;
    bool retires;
    bool streams;
    bool expects_hooks; /* a scene's hooks run between the plan and the commit */
    bool is_repeat;     /* it follows a restore of the same snapshot, so only values differ */
    varve_tick planned; /* later writes are those of hooks and observers */

    /* The plan of the chunks. */
    varve_table *tables; /* in which rows may come, go or move */
    struct varve_cargo *cargo;

    /* The plan of the boxes. */
    varve_value_edit *edits;
    struct varve_new_resource *resources;

    struct varve_sparse_copy *sparse_copies; /* the plan of the sparse sets */

    varve_restore_effect *farewells; /* told before the commit */
    varve_restore_effect *greetings; /* and after it */
    varve_transitions transitions;
};

/* The three steps, each for when the one before has succeeded. The caller has entered the snapshot. The first
 * checks that the world can take it, and the second plans. Neither changes the world. The commit must then
 * follow, and gives VARVE_ERR_PARTIAL if there was no memory to revert a boxed value written since the plan.
 */
varve_status varve_restore_open(varve_restore *restore, varve_world *world, const varve_snapshot *snapshot,
                                uint32_t flags);
varve_status varve_restore_reserve(varve_restore *restore);
varve_status varve_restore_commit(varve_restore *restore);

/* The world's type for a saved one, or NULL. */
varve_type *varve_restore_type(const varve_restore *restore, const varve_type *saved);

/* False, after reporting, for a saved type that the world lacks or lays out differently. One that is not the
 * world's very record makes the restore foreign. */
bool varve_restore_match(varve_restore *restore, const varve_type *saved);

static inline void *varve_restore_take(const varve_restore *restore, size_t size, size_t align) {
    varve_world *world = restore->world;
    return varve_arena_take(&world->storage.memory, &world->scratch, size, align, "a restore");
}

/* ---- chunks_plan.c and chunks_commit.c ---- */

bool varve_chunks_match(varve_restore *restore);
bool varve_chunks_reserve(varve_restore *restore);
void varve_chunks_cancel(varve_restore *restore);
void varve_chunks_commit(varve_restore *restore);

/* ---- boxes_restore.c ---- */

bool varve_boxes_match(varve_restore *restore);
bool varve_boxes_reserve(varve_restore *restore);
void varve_boxes_cancel(varve_restore *restore);
void varve_boxes_commit(varve_restore *restore);

/* Makes a value of the world's type from a box, in uninitialised memory; false after reporting. */
bool varve_restore_copy_box(const varve_restore *restore, const varve_type *type, const varve_node *box,
                            char *to);

/* Plans again if callbacks have written boxed values since the plan, so as to revert those too. False if
 * there was no memory for that: the commit then leaves them as they are. */
bool varve_boxes_replan(varve_restore *restore);

/* ---- sparse_restore.c ---- */

bool varve_sparse_match(varve_restore *restore);
bool varve_sparse_reserve(varve_restore *restore);
void varve_sparse_cancel(varve_restore *restore);
void varve_sparse_commit(varve_restore *restore);

/* A slot in which a sparse set differs from the snapshot. If both entities are the same, its value does. */
typedef struct varve_sparse_change {
    varve_sparse_set *set;
    varve_entity leaving;  /* that has a value there now, or 0 */
    varve_entity coming;   /* that is to have one, or 0 */
    const char *value;     /* for that entity, unless the type is boxed */
    const varve_node *box; /* if it is */
} varve_sparse_change;

/* Goes by name, then by slot, once the sets have been planned. It leaves out the boxed values that
 * are edited where they lie. Stops and returns false once the callback does. */
typedef bool varve_sparse_change_visitor(const varve_sparse_change *change, void *user);
bool varve_each_sparse_change(varve_restore *restore, varve_sparse_change_visitor *visit, void *user);

/* ---- effects.c ---- */

/* False after reporting. */
bool varve_restore_find_effects(varve_restore *restore);
void varve_restore_announce_farewells(varve_restore *restore);
void varve_restore_announce_greetings(varve_restore *restore);
void varve_restore_record_farewells(const varve_restore *restore);

#endif
