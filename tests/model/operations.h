/* The operations that a run draws from. Each file of operations/ ends in a table of its own. */
#ifndef VARVE_TESTS_MODEL_OPERATIONS_H
#define VARVE_TESTS_MODEL_OPERATIONS_H

#include "tests/model/attempt.h"
#include "tests/model/choose.h"
#include "tests/model/compare.h"

#include <stdlib.h>

enum {
    DEFERRED = 1 << 0, /**< it records one command for the twin, and so may share a step with its like */
    HARMLESS = 1 << 1, /**< it leaves the checksum alone, and with it the order and the handles to come */
    STAPLE = 1 << 2,   /**< every seed has it; each goes without some of the others */
    IN_PLAY = 1 << 3,  /**< it may run in play mode, as may all that are DEFERRED */
    CROSSES = 1 << 4,  /**< it is among the passages of crossings.h, so an editor always has it, and often */
};

typedef struct operation {
    const char *name; /**< NULL ends a table */
    void (*run)(model *m);
    uint32_t weight;
    uint32_t flags;
} operation;

/* clang-format off */
#define OPERATION(function, weight, flags) {#function, function, weight, flags}
/* clang-format on */

extern const operation entity_operations[], component_operations[], bulk_operations[], hierarchy_operations[],
    resource_operations[], watching_operations[], world_operations[], snapshot_operations[],
    diff_operations[], prefab_operations[], field_operations[], name_operations[], reaction_operations[],
    toggle_operations[], rollback_operations[], system_operations[], level_operations[],
    replication_operations[];

/** Those that only an editor has. */
extern const operation instance_operations[], undo_operations[], play_operations[], file_operations[],
    merge_operations[], module_operations[];

/** Spawns so many entities of one random archetype in the pair in focus. */
void spawn_in_bulk(model *m, size_t rows);

/** One of the places that hold snapshots, or NULL if none does. */
const saved *choose_save(model *m);

/** Follows a call that has restored both worlds in focus with these flags, and compares them. */
void expect_restore(model *m, passage way, const reference *target, const summary *seen, uint32_t flags);

/** Gives a subtree PREFAB or DISABLED, or takes it away. */
void tag_subtree(model *m, varve_entity root, model_type tag, bool adds, bool defers);

/** Visits the records that a standing query matches as the loop begins. The body may not leave the loop. */
#define FOR_MATCHES(name, both, place)                                                    \
    for (record **name##_list = filter_list(&(both)->reference, &(both)->filters[place]), \
                **name##_at = name##_list, *name;                                         \
         (name = *name##_at++) || (free(name##_list), false);)

/** What a call gives that needs the entity to be alive. */
static inline varve_status status_for(const record *target) {
    return target ? VARVE_OK : VARVE_ERR_STALE;
}

/** The same for one that needs it to have a type. */
static inline varve_status status_for_having(const record *target, model_type type) {
    return target && !record_number(target, type) ? VARVE_ERR_MISSING : status_for(target);
}

/** Makes a value for a command of the twin's, in which a Link may name a placeholder. */
static inline void *offer_make_deferred(model *m, offer value, any_value *room) {
    value.number = value.type == LINK ? batch_handle(m, value.number) : value.number;
    return offer_make(m, value, room);
}

/** Compares a value that a world has handed out, and destroys it. */
static inline void consume_value(const replica *r, varve_entity entity, model_type type, void *value,
                                 const uint64_t *expected) {
    compare_value(r->model, "what was handed out", entity, type, value, expected);
    CHECK_OK(r->world, varve_destroy_values(r->world, r->ids[type], value, 1));
}

#endif
