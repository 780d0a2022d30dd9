/* Stacks: piles of like items in an inventory. Twenty arrows are one entity.
 *
 * All of a stack's state is its varve_stack component, so it rolls back, is compared and is saved like any
 * other. Rules and listeners are code: like observers they stay with their world.
 *
 * The calls that change a stack are structural and all or nothing: one that fails tells no listener. Each
 * gives VARVE_ERR_STALE for a dead entity and VARVE_ERR_MISSING for one that is no stack. */
#ifndef VARVE_STACK_H
#define VARVE_STACK_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** The component's name, and so the `base` of the types that extend it: see group.h. */
#define VARVE_STACK_NAME "varve.Stack"
#define VARVE_STACK_NO_MAXIMUM 0

/** Give a new stack its value as with any component. Afterwards change it through the calls below, since a
 * direct write is not checked and tells no listener. */
typedef struct varve_stack {
    int64_t size;    /**< 0 or more; initially 1 */
    int64_t maximum; /**< or VARVE_STACK_NO_MAXIMUM */
    /** What the items are. With none it neither merges nor splits; a prefab has none. */
    varve_entity prefab;
} varve_stack;

/** The varve_stack component, which the first call registers. Null after failing as varve_register does. */
VARVE_API varve_component varve_stack_component(varve_world *world);

/** The entity's stack, or NULL. */
VARVE_API const varve_stack *varve_stack_of(const varve_world *world, varve_entity entity);

/** Instantiates a prefab that is a stack, as varve_instantiate does, and makes the instance a stack of `size`
 * of that prefab. The size is refused as varve_stack_set_size would refuse it. */
VARVE_API varve_entity varve_stack_create(varve_world *world, varve_entity prefab, varve_entity parent,
                                          int64_t size);

/* ---- Size and maximum ---- */

/** VARVE_ERR_ARGUMENT if the size is negative and VARVE_ERR_LIMIT if it is above the maximum. 0 is allowed,
 * and destroys nothing. */
VARVE_API varve_status varve_stack_set_size(varve_world *world, varve_entity stack, int64_t size);

/** Sets the maximum, or removes it with VARVE_STACK_NO_MAXIMUM. A size above it is cut to it with `clamp`;
 * without, the size stays and the stack accepts nothing until it is below. VARVE_ERR_ARGUMENT if it is
 * negative. */
VARVE_API varve_status varve_stack_set_maximum(varve_world *world, varve_entity stack, int64_t maximum,
                                               bool clamp);

/** How many more items fit: up to the maximum, or to INT64_MAX with none. 0 for what is no stack. */
VARVE_API int64_t varve_stack_room(const varve_world *world, varve_entity stack);

/* ---- Merging and splitting ---- */

/** Whether two different stacks share a prefab and no rule of either objects. Sizes do not count. */
VARVE_API bool varve_stack_is_compatible(const varve_world *world, varve_entity stack, varve_entity other);

/** Moves exactly `amount` items. An emptied source is destroyed, with its subtree.
 * - VARVE_ERR_ARGUMENT: the two are one stack, or the amount is not positive or exceeds the source.
 * - VARVE_ERR_MISMATCH: they are not compatible.
 * - VARVE_ERR_LIMIT: the amount does not fit.
 * - VARVE_ERR_CYCLE: the target lies under a source that would be destroyed. */
VARVE_API varve_status varve_stack_merge(varve_world *world, varve_entity target, varve_entity source,
                                         int64_t amount);

/** Merges as many items as fit, and fails in the same ways if that is none. Gives how many moved, or 0. */
VARVE_API varve_status varve_stack_fill(varve_world *world, varve_entity target, varve_entity source,
                                        int64_t *moved_or_null);

/** Moves 1 to size - 1 items (else VARVE_ERR_ARGUMENT) to a new instance of the source's prefab, which takes
 * the source's maximum and becomes its next sibling, or a root if the source is one. Observers see it
 * finished. VARVE_ERR_MISSING if the source has no prefab, and VARVE_ERR_STALE if that has died. */
VARVE_API varve_entity varve_stack_split(varve_world *world, varve_entity source, int64_t amount);

/* ---- Rules ---- */

typedef struct varve_stack_transfer {
    varve_world *world;
    varve_commands *commands; /**< applied before the merge or split returns */
    varve_entity source;      /**< still alive, even if it is now empty */
    varve_entity target;
    int64_t amount; /**< both sizes show it already */
    bool is_split;  /**< the target is new, and has the prefab's values */
} varve_stack_transfer;

/** Either callback may be NULL. Like observers, they may not make structural calls. */
typedef struct varve_stack_rules {
    /** Whether `stack`, which has the component, may merge with `other`. Both sides of a merge are asked. */
    bool (*accepts)(const varve_world *world, varve_entity stack, varve_entity other, void *user);
    /** Items have moved into a stack that has the component. It runs before observers and listeners, and may
     * write through varve_get_mut what travels with the items, such as their freshness. */
    void (*receive)(const varve_stack_transfer *transfer, void *user);
    void *user;
} varve_stack_rules;

/** Sets the rules of the stack component or of a type under it, or removes them with NULL. A stack follows
 * those of its member and then of each base. VARVE_ERR_ARGUMENT for any other type. Refused where structural
 * calls are. */
VARVE_API varve_status varve_stack_set_rules(varve_world *world, varve_component component,
                                             const varve_stack_rules *rules);

/* ---- Listeners ---- */

typedef struct varve_stack_listener {
    uint32_t id;
} varve_stack_listener;

typedef struct varve_stack_change {
    varve_world *world;
    varve_commands *commands; /**< applied before the call that made the change returns */
    varve_entity entity;
    int64_t old_size, new_size; /**< a stack that is created or split off grows from 0 */
    int64_t old_maximum, new_maximum;
} varve_stack_change;

typedef struct varve_stack_listener_desc {
    varve_entity entity; /**< 0 is any */
    void (*callback)(const varve_stack_change *change, void *user);
    void *user;
} varve_stack_listener_desc;

/** Adds a listener, which hears once of each stack whose size or maximum a call above has changed: in
 * registration order, with all sizes final, of the source before the target, and before an emptied source is
 * destroyed. It may do what an observer may. One added from inside a callback starts with the next change. */
VARVE_API varve_stack_listener varve_stack_listen(varve_world *world, const varve_stack_listener_desc *desc);

/** Ends a listener at once. Twice, or from inside a callback, is fine. Refused in a parallel system. */
VARVE_API void varve_stack_unlisten(varve_world *world, varve_stack_listener listener);

VARVE_END_DECLARATIONS

#endif
