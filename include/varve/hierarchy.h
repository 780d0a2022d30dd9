/* Parents and ordered children. Links lie beside the entity index, so they move no row and split no table. */
#ifndef VARVE_HIERARCHY_H
#define VARVE_HIERARCHY_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Makes child the last child of parent, or a root when parent is 0. VARVE_ERR_CYCLE if parent is child
 * or lies under it. Refused where structural calls are; it ends walks, but not query iterators. */
VARVE_API varve_status varve_set_parent(varve_world *world, varve_entity child, varve_entity parent);

/** Puts child just before sibling, under sibling's parent. VARVE_ERR_ARGUMENT if sibling is a root. */
VARVE_API varve_status varve_insert_before(varve_world *world, varve_entity child, varve_entity sibling);

/** Each gives 0 where there is none. Roots are not each other's siblings. Constant time. */
VARVE_API varve_entity varve_parent(const varve_world *world, varve_entity entity);
VARVE_API varve_entity varve_first_child(const varve_world *world, varve_entity entity);
VARVE_API varve_entity varve_last_child(const varve_world *world, varve_entity entity);
VARVE_API varve_entity varve_next_sibling(const varve_world *world, varve_entity entity);
VARVE_API varve_entity varve_previous_sibling(const varve_world *world, varve_entity entity);

/** A depth-first walk, each parent before its children. It needs no memory and no clean-up. */
typedef struct varve_walk {
    varve_entity entity;
    size_t depth;        /**< 0 at the root */
    bool skip_children;  /**< set it to step over this entity's subtree */
    varve_status status; /**< after varve_walk_next returns false: why */
    struct {
        const varve_world *world;
        varve_entity root;
        uint64_t version;
        bool finished;
    } cursor; /**< the library's */
} varve_walk;

/** Walks root and its subtree. With root 0 it walks every entity, taking roots in slot order. */
VARVE_API varve_walk varve_walk_from(const varve_world *world, varve_entity root);

/** Steps on. False at the end, with VARVE_ERR_STALE for a dead root, or with VARVE_ERR_INVALIDATED once a
 * link has changed or the entity that it stands on has died. Adding and removing components is fine. */
VARVE_API bool varve_walk_next(varve_walk *walk);

/** One or more entities that lie side by side and inherit the same value. Where runs end depends on the
 * chunk size, so no result should. The pointers last until `combine` returns. */
typedef struct varve_propagation {
    size_t count;
    const void *locals;
    void *globals;
    const void *parent_global; /**< of their nearest ancestor that has one, or NULL */
} varve_propagation;

typedef struct varve_propagate_desc {
    varve_component local;  /**< read, such as a transform relative to the parent */
    varve_component global; /**< written */
    /** Computes `globals` for each run in turn: a run's parent may be in an earlier one of the same call. */
    void (*combine)(const varve_propagation *runs, size_t run_count, void *user);
    void *user;
    varve_entity root; /**< this subtree; 0 is the whole world */
    varve_tick since;  /**< skip the subtrees that have not changed after this tick; 0 skips nothing */
} varve_propagate_desc;

/** Hands every entity that has both components to `combine`, parents before children, prefabs and
 * disabled entities included, and stamps its `global` as written. The two may be one component.
 * VARVE_ERR_ARGUMENT if either has the flag VARVE_LOCAL, and VARVE_ERR_STALE for a dead root.
 * The callback may not make structural calls. A parallel system must declare both components. */
VARVE_API varve_status varve_propagate(varve_world *world, const varve_propagate_desc *desc);

VARVE_END_DECLARATIONS

#endif
