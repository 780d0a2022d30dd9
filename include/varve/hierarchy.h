/* The hierarchy: parents and ordered children. Links are stored beside the entity index and not as
 * components, so reparenting moves no row and splits no table. */
#ifndef VARVE_HIERARCHY_H
#define VARVE_HIERARCHY_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Makes `child` the last child of `parent`, or a root if `parent` is 0. VARVE_ERR_CYCLE if `parent` is
 * `child` or one of its descendants. Refused where structural calls are. It invalidates walks. It does not
 * invalidate query iterators, unless it moves entities into or out of a scene (see scene.h), changes the tags
 * that they inherit (see prefab.h), or sets off an observer whose commands are structural. */
VARVE_API varve_status varve_set_parent(varve_world *world, varve_entity child, varve_entity parent);

/** Moves `child` to just before `sibling`, under the parent of `sibling`. VARVE_ERR_ARGUMENT if `sibling` is
 * a root, since roots have no order. In all else it is like varve_set_parent. */
VARVE_API varve_status varve_insert_before(varve_world *world, varve_entity child, varve_entity sibling);

/** Returns the entity's parent, or 0 if the entity is a root or dead. Constant time. */
VARVE_API varve_entity varve_parent(const varve_world *world, varve_entity entity);

/** Returns the entity's first child, or 0 if it has none. Constant time. */
VARVE_API varve_entity varve_first_child(const varve_world *world, varve_entity entity);

/** Returns the entity's last child, or 0 if it has none. Constant time. */
VARVE_API varve_entity varve_last_child(const varve_world *world, varve_entity entity);

/** Returns the entity's next sibling, or 0 if it is the last child or a root. Constant time. */
VARVE_API varve_entity varve_next_sibling(const varve_world *world, varve_entity entity);

/** Returns the entity's previous sibling, or 0 if it is the first child or a root. Constant time. */
VARVE_API varve_entity varve_previous_sibling(const varve_world *world, varve_entity entity);

/** Returns the tick at which any entity last gained, lost or changed its parent or its place among its
 * siblings, or 0. Spawning and destroying a child count. So may a restore, a swap, a clear, and a move to
 * where the entity already was. Compare it with a tick from varve_mark. Constant time. */
VARVE_API varve_tick varve_hierarchy_tick(const varve_world *world);

/** A depth-first iterator that visits each parent before its children. It allocates nothing and needs no
 * clean-up. */
typedef struct varve_walk {
    varve_entity entity;
    size_t depth;        /**< 0 at the root */
    bool skip_children;  /**< set it to skip this entity's descendants */
    varve_status status; /**< why varve_walk_next returned false: VARVE_OK at the normal end */
    struct {
        const varve_world *world;
        varve_entity root;
        uint64_t version;
        bool finished;
    } cursor; /**< the library's */
} varve_walk;

/** Starts a walk over `root` and its descendants: call varve_walk_next to reach the first. If `root` is 0 the
 * walk covers every entity, and takes the roots in slot order. */
VARVE_API varve_walk varve_walk_from(const varve_world *world, varve_entity root);

/** Advances a walk to its next entity. Returns false at the end, and also on failure, with `status` set:
 * VARVE_ERR_STALE if the root is dead, and VARVE_ERR_INVALIDATED if any hierarchy link has changed or the
 * current entity has been destroyed. Adding and removing components during a walk is fine. */
VARVE_API bool varve_walk_next(varve_walk *walk);

/** A run of entities that are adjacent in memory and inherit the same parent value. Where runs are split
 * depends on the chunk size, so your results should not depend on it. The pointers are valid until `combine`
 * returns. */
typedef struct varve_propagation {
    size_t count;
    const void *locals;
    void *globals;
    const void *parent_global; /**< of the nearest ancestor that has a `global`, or NULL */
} varve_propagation;

typedef struct varve_propagate_desc {
    varve_component local;  /**< the input, such as a transform relative to the parent */
    varve_component global; /**< the output, such as a world transform */
    /** Computes `globals` for each run. Process the runs in order: a run's parent may be in an earlier run of
     * the same call. */
    void (*combine)(const varve_propagation *runs, size_t run_count, void *user);
    void *user;
    varve_entity root; /**< the subtree to update; 0 is the whole world */
    varve_tick since;  /**< skip the subtrees that have not changed after this tick; 0 skips nothing */
} varve_propagate_desc;

/** Computes inherited values, such as world transforms, down the hierarchy. It passes each entity that has
 * both components to `combine`, parents before children, and marks its `global` as changed. Prefabs and
 * disabled entities are included, and so are components that are switched off. `local` and `global` may be
 * the same component. VARVE_ERR_ARGUMENT if either has the flag VARVE_LOCAL, and VARVE_ERR_STALE if the root
 * is dead. The callback may not make structural calls. If it calls varve_mark, all the runs of that call
 * count as written after the mark. A parallel system that calls this must declare both components.
 *
 * With `since`, it visits only dirty subtrees: those where, after that tick, either component was written or
 * added, a `global` was removed, or a parent changed. If every `global` was correct at that tick, the result
 * equals that of a full pass. Get the tick from varve_mark just after the previous call, or use a system's
 * `last_run`. Writes are detected per row for a VARVE_TRACK_ROWS component and per chunk for any other.
 * If either is VARVE_SPARSE, any such change has everything visited. Unchanged entities may be visited too,
 * so `combine` must be safe to repeat. */
VARVE_API varve_status varve_propagate(varve_world *world, const varve_propagate_desc *desc);

VARVE_END_DECLARATIONS

#endif
