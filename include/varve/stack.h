/* Stacks: piles of identical items in an inventory. Twenty arrows are one entity.
 *
 * All of a stack's state is its varve_stack component, so it is rolled back, diffed and saved like any other.
 * Rules and listeners are code, so like observers they are not in snapshots.
 *
 * Calls that change a stack are structural and all or nothing, and one that fails notifies no listener. Each
 * gives VARVE_ERR_STALE for a dead entity, and VARVE_ERR_MISSING for an entity that is not a stack. */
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
    /** The prefab that the items are instances of. With 0, as on a prefab itself, the stack cannot merge or
     * split, unless it is a linked instance (see instance.h): it then goes by its link. */
    varve_entity prefab;
} varve_stack;

/** Returns the varve_stack component, registering it on the first call. Returns the null component if
 * varve_register fails. */
VARVE_API varve_component varve_stack_component(varve_world *world);

/** Returns the entity's varve_stack, or NULL if it has none. */
VARVE_API const varve_stack *varve_stack_of(const varve_world *world, varve_entity entity);

/** Creates a stack of `size` items of a prefab, which must itself be a stack. It instantiates the prefab as
 * varve_instantiate does, and checks the size as varve_stack_set_size does. Returns 0 on failure. */
VARVE_API varve_entity varve_stack_create(varve_world *world, varve_entity prefab, varve_entity parent,
                                          int64_t size);

/* ---- Size and maximum ---- */

/** Sets the number of items. A size of 0 is allowed, and does not destroy the entity. VARVE_ERR_ARGUMENT if
 * the size is negative, and VARVE_ERR_LIMIT if it is above the maximum. */
VARVE_API varve_status varve_stack_set_size(varve_world *world, varve_entity stack, int64_t size);

/** Sets a stack's maximum, or removes it with VARVE_STACK_NO_MAXIMUM. With `clamp`, a larger size is cut to
 * the maximum. Without, the size stays, and the stack accepts no items until it is below the maximum.
 * VARVE_ERR_ARGUMENT if the maximum is negative. */
VARVE_API varve_status varve_stack_set_maximum(varve_world *world, varve_entity stack, int64_t maximum,
                                               bool clamp);

/** Returns how many more items fit: up to the maximum, or up to INT64_MAX if there is none. 0 if the entity
 * is not a stack. */
VARVE_API int64_t varve_stack_room(const varve_world *world, varve_entity stack);

/* ---- Merging and splitting ---- */

/** Whether two different stacks may merge: they have the same prefab, and the rules of both accept. Their
 * sizes are ignored. */
VARVE_API bool varve_stack_is_compatible(const varve_world *world, varve_entity stack, varve_entity other);

/** Moves exactly `amount` items. An emptied source is destroyed, with its subtree.
 * - VARVE_ERR_ARGUMENT: the two are one stack, or the amount is not positive or exceeds the source.
 * - VARVE_ERR_MISMATCH: they are not compatible.
 * - VARVE_ERR_LIMIT: the amount does not fit.
 * - VARVE_ERR_CYCLE: the target would be destroyed with the emptied source, because it lies under it or by a
 *   reference's clean-up policy. */
VARVE_API varve_status varve_stack_merge(varve_world *world, varve_entity target, varve_entity source,
                                         int64_t amount);

/** Moves as many items as fit from `source` to `target`, and sets *moved_or_null to how many. If none can
 * move, it sets 0 and fails as varve_stack_merge does. */
VARVE_API varve_status varve_stack_fill(varve_world *world, varve_entity target, varve_entity source,
                                        int64_t *moved_or_null);

/** Moves `amount` items to a new instance of the source's prefab, and returns that, or 0 on failure. The new
 * stack gets the source's maximum and becomes its next sibling, or a root if the source is one. Observers see
 * it with its final values. VARVE_ERR_ARGUMENT unless the amount is from 1 to size - 1, VARVE_ERR_MISSING if
 * the source has no prefab, and VARVE_ERR_STALE if the prefab is dead. */
VARVE_API varve_entity varve_stack_split(varve_world *world, varve_entity source, int64_t amount);

/* ---- Rules ---- */

typedef struct varve_stack_transfer {
    varve_world *world;
    varve_commands *commands; /**< applied before the merge or split returns */
    varve_entity source;      /**< still alive, even if it is now empty */
    varve_entity target;
    int64_t amount; /**< already counted in both sizes */
    bool is_split;  /**< the target is new, and has the prefab's values */
} varve_stack_transfer;

/** Either callback may be NULL. Like observers, they may not make structural calls. */
typedef struct varve_stack_rules {
    /** Whether `stack`, which has the component, may merge with `other`. Both sides of a merge are asked. */
    bool (*accepts)(const varve_world *world, varve_entity stack, varve_entity other, void *user);
    /** Called when items have moved into a stack that has the component, before observers and listeners. It
     * may use varve_get_mut to update what travels with the items, such as their freshness. */
    void (*receive)(const varve_stack_transfer *transfer, void *user);
    void *user;
} varve_stack_rules;

/** Sets the rules of the stack component, or of a type that extends it. NULL removes them. A stack obeys the
 * rules of its own member of the group, and then those of each base. VARVE_ERR_ARGUMENT for any other type.
 * Refused where structural calls are. */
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

/** Adds a listener, which is called once for each stack whose size or maximum a stack call changes.
 * Listeners run in the order added, once all sizes are final. They hear of the source before the target, and
 * before an emptied source is destroyed. A listener may do what an observer may. One added from inside a
 * callback starts with the next change. */
VARVE_API varve_stack_listener varve_stack_listen(varve_world *world, const varve_stack_listener_desc *desc);

/** Removes a listener at once. It may be called twice, or from inside a callback, but not from a parallel
 * system. */
VARVE_API void varve_stack_unlisten(varve_world *world, varve_stack_listener listener);

VARVE_END_DECLARATIONS

#endif
