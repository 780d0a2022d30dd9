/* Linked prefabs: instances that follow later edits to their prefab, except where they override it.
 *
 *     varve_prefabs_open(world, NULL);
 *     varve_entity gate = varve_instantiate_linked(world, tower, 0);
 *     varve_field_set_int(world, gate, "Health.points", 20);    // an override
 *     varve_field_set_int(world, tower, "Health.armour", 3);    // an edit to the prefab
 *     varve_update_instances(world);                            // the gate has 20 points and 3 armour
 *
 * An instance is an ordinary copy. Each of its entities is a part, and is linked to the entity of the prefab
 * that it came from, which is its source. Edit either side by any means: an override is whatever differs from
 * the prefab as it was at the last update. A nested struct is overridden field by field, and an array or a
 * list as a whole. A prefab may contain instances, and a variant is a prefab whose root is one.
 *
 * All of this is kept in sparse components, so snapshots, undo, play mode and files carry it, and no table is
 * split. A call that changes something is structural, and observers hear of it once all of it is in place. It
 * is all or nothing, except that entities are destroyed last: if memory runs out then, they stay as added
 * children, and the call gives VARVE_ERR_PARTIAL. docs/levels.md has more. */
#ifndef VARVE_INSTANCE_H
#define VARVE_INSTANCE_H

#include <varve/content.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_PREFAB_DEPTH 64 /**< prefabs within prefabs, and variants of variants */

/** Where a world finds the prefabs that have files of their own. */
typedef struct varve_prefabs_desc {
    /** Reads the file of the prefab with this name, as varve_json_read_file does, and returns its content,
     * which the library destroys. Otherwise it returns NULL, and may say why in `error`. It may only read
     * the world. It is called when a load or varve_load_prefab needs a name that no prefab has. */
    varve_content *(*read)(const varve_world *world, const char *name, varve_error *error, void *user);
    void *user;
} varve_prefabs_desc;

/** Lets a world have linked prefabs. Call it before any other call in this header, and before loading a file
 * that has instances. Calling it again replaces the desc. A world made `like` this one is open too, but has
 * no `read`. Structural. */
VARVE_API varve_status varve_prefabs_open(varve_world *world, const varve_prefabs_desc *desc);

/* ---- Instances ---- */

/** Makes an instance that keeps its link, and returns its root, or 0 on failure. In all else it is like
 * varve_instantiate. It first passes the prefab's edits on to its other instances. VARVE_ERR_CYCLE if a
 * prefab would then contain itself, and VARVE_ERR_MISSING if the prefab contains one that is missing.
 * Structural. */
VARVE_API varve_entity varve_instantiate_linked(varve_world *world, varve_entity prefab, varve_entity parent);

/** Makes a variant: a linked instance that is itself the root of a prefab. It is a prefab from the start,
 * so query observers and the scene never see it as a live entity. Returns it, or fails as
 * varve_instantiate_linked does. Structural. */
VARVE_API varve_entity varve_create_variant(varve_world *world, varve_entity prefab, varve_entity parent);

/** Passes every edit to a prefab on to its instances, through any nesting and variants: values, components,
 * toggles, children and their order. What a prefab has lost goes from an instance too, unless the instance
 * overrides one of its values: then it stays, as an addition. It reads each prefab once, and of the instances
 * only the parts whose source has changed. VARVE_ERR_CYCLE if a prefab contains itself. Structural. */
VARVE_API varve_status varve_update_instances(varve_world *world);

/** Turns an instance into ordinary entities, which keep their values. Instances that were added under it stay
 * linked. VARVE_ERR_MISSING unless `root` is the root of an instance. Structural. */
VARVE_API varve_status varve_unpack_instance(varve_world *world, varve_entity root);

/** Returns the entity of a prefab that this part came from, which for the root of an instance is the
 * prefab. 0 if the entity is not a part of an instance. A part that is moved out from under its root
 * stops being one until it is moved back. */
VARVE_API varve_entity varve_instance_source(const varve_world *world, varve_entity entity);

/** Returns the root of the instance that this entity is a part of, or 0 if there is none. */
VARVE_API varve_entity varve_instance_root(const varve_world *world, varve_entity entity);

/** Lists the roots of a prefab's own instances and variants, by ascending slot, and sets `*count` to how
 * many there are. */
VARVE_API varve_status varve_instances_of(varve_world *world, varve_entity prefab, varve_entity *out,
                                          size_t capacity, size_t *count);

/* ---- Overrides ---- */

/** How an instance differs from its prefab, and the path that such an override has. */
typedef enum varve_override_kind {
    VARVE_OVERRIDE_FIELD = 1,     /**< "Health.points", or just "Health" if the type declares no fields */
    VARVE_OVERRIDE_ADDED,         /**< a component that the source lacks: "Health" */
    VARVE_OVERRIDE_REMOVED,       /**< a component that only the source has: "Health" */
    VARVE_OVERRIDE_TOGGLED,       /**< a component that is off on one side only: "varve.Off.Health" */
    VARVE_OVERRIDE_CHILD_ADDED,   /**< the entity is not a part, but its parent is: "$added" */
    VARVE_OVERRIDE_CHILD_REMOVED, /**< the entity lacks a part for `source`, which the path names: "#42v3" */
    VARVE_OVERRIDE_PARENT,        /**< the part was moved within its instance: "$parent" */
    VARVE_OVERRIDE_ORDER, /**< its children are not the prefab's in order, then added ones: "$order" */
    /** A level overrides a field or ("$added") a part that is gone. It is kept for the next save, until it is
     * reverted. */
    VARVE_OVERRIDE_ORPHAN,
} varve_override_kind;

/** One way in which an instance differs from its prefab. */
typedef struct varve_override {
    varve_override_kind kind;
    varve_component component; /**< null unless it is about one */
    varve_entity entity;
    varve_entity source; /**< the entity's, or the child that was removed; 0 for an added child */
    /** With `entity`, it selects this override. It lasts until the world's next varve_overrides_of. */
    const char *path;
} varve_override;

/** Lists overrides, parents first, and sets `*count` to how many there are. A NULL path lists all that the
 * instance has at and under the entity. Any other path selects among the entity's own: it names one
 * override, or a component or struct for all the overrides within it. An entity outside any instance has
 * none. The name of an instance's root, and what files leave out, are never overrides. VARVE_ERR_STALE
 * for a dead entity, and VARVE_ERR_MISSING for a path that leads nowhere. */
VARVE_API varve_status varve_overrides_of(varve_world *world, varve_entity entity, const char *path,
                                          varve_override *out, size_t capacity, size_t *count);

/** Reverts the overrides that varve_overrides_of would list, so that the instance has what its prefab has.
 * An added child is destroyed. It also updates instances, as varve_update_instances does.
 * VARVE_ERR_MISSING if the entity is outside any instance. Structural. */
VARVE_API varve_status varve_revert_overrides(varve_world *world, varve_entity entity, const char *path);

/** Writes the overrides that varve_overrides_of would list into the prefab, and updates instances. The
 * prefab is the instance's own, which may be a variant. An added child becomes a part, and orphans stay
 * as they are. VARVE_ERR_MISSING if the entity is outside any instance, and VARVE_ERR_CYCLE if the prefab
 * would contain itself. Structural. */
VARVE_API varve_status varve_apply_overrides(varve_world *world, varve_entity entity, const char *path);

/** Makes a part's field, or all within a struct or a component, an override even while it equals the
 * prefab's. It stays one until it is reverted or applied. An update does this by itself when a prefab takes
 * the value that an instance had chosen. VARVE_ERR_MISSING if the entity is not a part or lacks the field.
 * Structural. */
VARVE_API varve_status varve_pin_override(varve_world *world, varve_entity entity, const char *path);

/* ---- Prefabs in files of their own ---- */

/** Gives a prefab the name by which levels refer to it, or with NULL takes that away. A level leaves a named
 * prefab out, unless it is among the save's `roots`, which is how its own file is written. Its entities that
 * have no persistent id get one that follows from their names. VARVE_ERR_ARGUMENT if the entity lacks
 * VARVE_PREFAB, and VARVE_ERR_EXISTS if another prefab has the name. Structural. */
VARVE_API varve_status varve_set_prefab_name(varve_world *world, varve_entity prefab, const char *name);

/** Returns the name by which levels refer to a prefab, or NULL if it has none. The pointer is valid until the
 * name is changed, removed or restored. */
VARVE_API const char *varve_prefab_name(const varve_world *world, varve_entity prefab);

/** Returns the prefab with this name, and first loads it through the desc's `read` if the world lacks it.
 * The file's one root becomes a prefab root with that name, and instances that were waiting for it are
 * completed. Returns 0 on failure, with the status that `read` or the load gave: VARVE_ERR_MISSING if
 * there is no `read` or it gave none, and VARVE_ERR_FORMAT unless the file has one root and no resources.
 * Structural. */
VARVE_API varve_entity varve_load_prefab(varve_world *world, const char *name);

VARVE_END_DECLARATIONS

#endif
