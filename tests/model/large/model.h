/* A second model test, for values that span pages and for all that reads dirty tracking.
 *
 * The reference keeps a fingerprint of each value, taken just after it is written. Checksums, snapshots,
 * steps and propagation each come at random intervals, so each has a backlog of changes to get right. */
#ifndef VARVE_TESTS_MODEL_LARGE_MODEL_H
#define VARVE_TESTS_MODEL_LARGE_MODEL_H

#include "tests/support/bulky.h"
#include "tests/support/check.h"
#include "tests/support/counter.h"
#include "tests/support/ledger.h"
#include "tools/demo/random.h"

typedef enum large_type {
    BLOB,
    GRID,
    HOLLOW,
    ROUTE,
    BOOK,
    ATLAS,
    HOOKED, /* an Owned */
    OFFSET, /* a uint32_t, as is the next */
    TOTAL,  /* propagated from the offsets */
    FLAG,   /* a tag */
    LARGE_TYPES,
} large_type;

enum {
    SLOTS = 12, /**< slot 0 stands for the resources */
    SAVES = 6,
};

typedef struct large_row {
    varve_entity entity; /**< 0 if the slot is free */
    varve_entity parent;
    uint64_t prints[LARGE_TYPES]; /**< 0 where it lacks the type */
    bool is_unseen[LARGE_TYPES];  /**< written since the type's system last ran */
} large_row;

typedef struct large_state {
    large_row rows[SLOTS];
} large_state;

typedef struct large_save {
    varve_snapshot *snapshot; /**< NULL while this place is empty */
    size_t owners;
    large_state state;
    uint64_t checksums[2]; /**< without and with VARVE_CHECKSUM_PRESENT; 0 until they are known */
} large_save;

typedef struct large_model large_model;

/** What a system with a change filter has seen. No restore reverts it. */
typedef struct large_watcher {
    large_model *model;
    large_type type;
    uint64_t prints[SLOTS];
} large_watcher;

struct large_model {
    demo_random random;
    bool sweeps;     /**< every LARGE_ATTEMPT runs out of memory at several points before it succeeds */
    size_t failures; /**< that the sweep has caused */
    counter memory;
    ledger tokens;
    varve_world *world, *aside;
    large_state state, aside_state;
    varve_component_desc descs[LARGE_TYPES];
    varve_component ids[LARGE_TYPES];
    uint32_t in_play; /**< a bit for each type */
    large_save saves[SAVES];
    large_watcher watchers[LARGE_TYPES];
    varve_tick propagated;
};

/** Ends with a NULL name. */
typedef struct large_operation {
    const char *name;
    void (*run)(large_model *m);
    uint32_t weight;
} large_operation;

/* clang-format off */
#define LARGE_OPERATION(function, weight) {#function, function, weight}
/* clang-format on */

extern const large_operation large_write_operations[], large_structure_operations[],
    large_snapshot_operations[], large_reader_operations[];

#define FOR_LARGE_TYPES(type) for (large_type type = 0; type < LARGE_TYPES; type++)

/* ---- Choosing. Draw one per statement, so that a seed means the same to every compiler. ---- */

static inline uint32_t large_below(large_model *m, size_t limit) {
    return demo_random_below(&m->random, (uint32_t)limit);
}

static inline bool large_one_in(large_model *m, size_t odds) {
    return large_below(m, odds) == 0;
}

large_type large_choose_type(large_model *m);

/** A live entity's row, or NULL. */
large_row *large_choose_entity(large_model *m);

/** The row of an entity that has the type, or that of the resources if it is one; or NULL. */
large_row *large_choose_holder(large_model *m, large_type type);

/** A place that holds a snapshot, or NULL. */
large_save *large_choose_save(large_model *m);

/* ---- Values. Entity 0 is the resource. ---- */

const void *large_value(const large_model *m, varve_entity entity, large_type type);
const void *large_saved_value(const large_model *m, const large_save *save, size_t slot, large_type type);

/** Tells the reference that a value has been written. */
void large_note_write(large_model *m, large_row *row, large_type type);

/** Makes one random change to a value, by one of the calls that hand out a pointer. */
void large_edit(large_model *m, large_row *row, large_type type);

/** Gives each of a value's strings and lists a random length. */
void large_fill(large_model *m, large_row *row, large_type type);

/* ---- Checking ---- */

void large_compare(large_model *m);

/** Compares a snapshot with its reference, lets go of it for all its owners, and empties the place. */
void large_discard(large_model *m, large_save *save);

void large_add_systems(large_model *m);

/** Makes a call that returns whether it succeeded. In a sweep, each failure must leave the world as it was.
 */
#define LARGE_ATTEMPT(m, call)                                                         \
    for (size_t nth = large_arm(m, 1); !large_disarm(m, (call), CHECK_SITE(#call));) { \
        nth = large_arm(m, nth + 1);                                                   \
    }

/** Fails the Nth allocation, or one soon after. Returns which. */
size_t large_arm(large_model *m, size_t nth);
bool large_disarm(large_model *m, bool succeeded, const char *file, int line, const char *what);

#endif
