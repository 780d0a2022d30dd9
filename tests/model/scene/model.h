/* A model of the features that cross in an editor: a scene and its hooks, groups, the schedule, snapshots,
 * play mode, undo, diffs, swaps and files. After every operation the world must agree with a reference, and
 * its hooks must be paired. A call that fails must have run no hook and changed nothing.
 *
 * An operation draws its arguments, makes one call inside TRY, and changes the reference if that took effect.
 * In a sweep it is run again with the same arguments, and a later allocation failing, until it does. */
#ifndef VARVE_TESTS_MODEL_SCENE_MODEL_H
#define VARVE_TESTS_MODEL_SCENE_MODEL_H

#include "tests/model/scene/venue.h"
#include "tests/support/counter.h"
#include "tools/demo/random.h"

enum {
    SCENE_SAVES = 3,
    MOST_FRAMES = 40,
    MOST_UNDO_STEPS = 5,
};

/** The reference at the time of a snapshot, a frame, an undo state or a file. */
typedef struct still {
    cast cast;
    uint64_t checksum;
    uint64_t frame;
    uint64_t commits;    /**< how many there had been */
    uint32_t behaviours; /**< the model's count at the time; 0 if the scene may have been behind */
} still;

typedef struct undo_step {
    still before, after;
} undo_step;

typedef struct step_list {
    undo_step steps[MOST_UNDO_STEPS + 1];
    size_t count, done;
    still current;         /**< what a discard goes back to, and the next step starts from */
    uint64_t checksum;     /**< any other means that there are uncommitted edits */
    bool has_run_on_edits; /**< a frame of play has begun with uncommitted edits */
} step_list;

typedef struct scene_model {
    demo_random random;
    counter memory;
    varve_world_desc desc;
    venue main;
    cast now;
    uint32_t behaviours; /**< moves when the set of types with a behaviour does */
    bool may_be_behind;  /**< since a call ran out of memory halfway */

    varve_snapshot *snapshots[SCENE_SAVES];
    still saves[SCENE_SAVES];
    varve_bytes file;
    still filed;

    bool is_in_play;
    uint64_t frame;
    still edited, frames[MOST_FRAMES];
    varve_undo_stack *stack;
    step_list editor_steps, play_steps;
    uint64_t commits;

    /* The call under way. */
    size_t failing; /**< which allocation, or 0 */
    bool keeps_failing;
    uint64_t witness;
    varve_status status; /**< that it gave */
} scene_model;

typedef struct scene_operation {
    const char *name; /**< NULL ends a table */
    void (*run)(scene_model *m);
    uint32_t weight;
} scene_operation;

/* clang-format off */
#define SCENE_OPERATION(function, weight) {#function, function, weight}
/* clang-format on */

extern const scene_operation scene_edit_operations[], scene_time_operations[], scene_content_operations[];

/** Whether a call on the main world took effect. Unless memory ran out, it must give the expected status. */
#define TRY(m, expected, call) (scene_arm(m), scene_judge(m, (call), expected, CHECK_SITE(#call)))
/** TRY for a call that makes something, such as `entity = varve_create(world)`. */
#define TRY_MAKE(m, made) \
    (scene_arm(m), scene_judge(m, scene_status_of(m, (made) != 0), VARVE_OK, CHECK_SITE(#made)))

void scene_arm(scene_model *m);
varve_status scene_status_of(const scene_model *m, bool was_made);
bool scene_judge(scene_model *m, varve_status status, varve_status expected, const char *file, int line,
                 const char *what);

static inline uint32_t scene_below(scene_model *m, size_t limit) {
    return demo_random_below(&m->random, (uint32_t)limit);
}

static inline bool scene_one_in(scene_model *m, uint32_t times) {
    return scene_below(m, times) == 0;
}

/** NULL if there is none. */
static inline actor *scene_choose_actor(scene_model *m) {
    return m->now.count > 0 ? &m->now.actors[scene_below(m, m->now.count)] : NULL;
}

/** The root, another entity or 0. */
varve_entity scene_choose_parent(scene_model *m);

/** Adds to the reference the copy that the world has of a subtree. */
void scene_note_copy(scene_model *m, varve_entity source, varve_entity copy, varve_entity parent);

/** Has the scene finish what it left undone. */
void scene_catch_up(scene_model *m);

still scene_still(scene_model *m);

/** Whether the world has all the types that it needs. */
bool scene_can_take(const scene_model *m, still *past);

/** Checks what play mode and the undo stack say of themselves. */
void scene_compare_timeline(scene_model *m);

#endif
