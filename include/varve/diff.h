/* Diffs: what differs between two states of a world, field by field. The cost is proportional to what
 * changed. The two states, `before` and `after`, are the diff's sides.
 *
 * A diff of all components is empty exactly when the checksums of its two sides are equal. A diff is
 * immutable, and any thread may read it. It owns copies of everything that it points to, so it may outlive
 * both sides. Only their allocator, and the hooks of the types that it lists, must stay valid as long as the
 * diff. */
#ifndef VARVE_DIFF_H
#define VARVE_DIFF_H

#include <varve/component.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_diff varve_diff;

/** What an entry reports. Entries are sorted: entities by slot, then resources by name, then
 * VARVE_DIFF_FUTURE. Within a slot, a destroyed entity comes before a created one. The entries about an
 * entity itself come first, then its components by name, with their fields in declaration order. */
typedef enum varve_diff_kind {
    VARVE_DIFF_CREATED = 1, /**< its parent and each of its components have entries of their own */
    VARVE_DIFF_DESTROYED,   /**< each of its components has an entry of its own */
    VARVE_DIFF_REPARENTED,  /**< it has another parent, or gained or lost one */
    VARVE_DIFF_REORDERED,   /**< it moved among its siblings; only the fewest moves needed are listed */
    VARVE_DIFF_ADDED,       /**< a component or resource */
    VARVE_DIFF_REMOVED,     /**< a component or resource */
    VARVE_DIFF_CHANGED,     /**< one field; or a whole value, if it has no fields, or hooks and no adapters */
    VARVE_DIFF_ROW_ORDER,   /**< a table's rows are in another order, starting at this entity */
    VARVE_DIFF_FUTURE,      /**< the id allocator's state differs: new entities will get other handles */
} varve_diff_kind;

/** An entry's state on one side of the diff. Members that do not apply are zero. */
typedef struct varve_diff_state {
    const void *value;     /**< the whole component or resource; see varve_diff_desc.fields_only */
    const void *field;     /**< the part that changed, as the value has it; unaligned in a packed struct */
    varve_entity parent;   /**< set in destroyed, reparented and reordered entries */
    varve_entity previous; /**< the previous sibling, in those entries */
} varve_diff_state;

typedef struct varve_diff_entry {
    varve_diff_kind kind;
    varve_kind field_kind; /**< VARVE_STRUCT for a whole value; a list is one field if its length changed */
    varve_entity entity;   /**< 0 for a resource, and for VARVE_DIFF_FUTURE */
    const char *name;      /**< the entity's latest name, or NULL */
    const varve_component_desc *component; /**< NULL unless added, removed or changed */
    const char *field;                     /**< if changed, a path such as "slots[2].count", or "" for all */
    size_t field_size;
    varve_diff_state before;
    varve_diff_state after;
    /** In a `fields_only` diff, for a type with no fields: the offset of the changed bytes within the
     * value. */
    size_t byte_offset;
} varve_diff_entry;

/** The flags of the calls that make a diff. */
enum {
    VARVE_DIFF_PRESENT = 1 << 28, /**< leave out the id allocator's state, like VARVE_CHECKSUM_PRESENT */
};

/** Options for a diff. A diff that is limited to some components lists where those were added, removed or
 * changed, on entities and as resources, and the creation or destruction of entities that have one. It leaves
 * out the hierarchy, row order and the id allocator's state. Other components are not compared, so their
 * layouts may differ between the sides. */
typedef struct varve_diff_desc {
    uint32_t flags;                /**< VARVE_DIFF_PRESENT */
    const char *const *components; /**< the names of the components to compare; read only during the call */
    size_t component_count;        /**< 0 compares all components */
    /** Copy only what changed, so that a small change to a large value is cheap. In every VARVE_DIFF_CHANGED
     * entry, `value` is then NULL on both sides, and `field` points to a copy of that field alone. A type
     * with hooks is still treated as one field, and one with adapters keeps its values. A type with no fields
     * gets an entry for each byte range that holds changes: `field_size` bytes, starting at `byte_offset`.
     * Such a diff prints and applies like any other. */
    bool fields_only;
} varve_diff_desc;

/** The flags of varve_diff_apply. */
enum {
    /** Apply an entry even if the world's value or parent no longer matches the entry's `before`. */
    VARVE_APPLY_OVERWRITE = 1 << 29,
};

/** Compares two snapshots, which may be of different worlds. Types are matched by name, and a type with two
 * different layouts is VARVE_ERR_MISMATCH. On failure it returns NULL and fills in `error`, which may be
 * NULL. Any thread may call it while the worlds keep running: the allocator of `after` and the copy hooks are
 * then called on that thread. */
VARVE_API varve_diff *varve_diff_snapshots(const varve_snapshot *before, const varve_snapshot *after,
                                           uint32_t flags, varve_error *error);

/** Compares a snapshot with a world's current state, matching types by name. On failure it returns NULL and
 * reports to the world. Otherwise it only reads the world, so iterators and pointers stay valid, and an
 * observer may call it. VARVE_ERR_BUSY in a parallel system, and in an observer or hook that runs during a
 * snapshot or restore. */
VARVE_API varve_diff *varve_diff_to_world(const varve_snapshot *before, varve_world *after, uint32_t flags);

/** Compares a world's current state with a snapshot, so that applying the diff takes the world to the
 * snapshot. It only reads the world, and fails as varve_diff_to_world does. */
VARVE_API varve_diff *varve_diff_from_world(varve_world *before, const varve_snapshot *after, uint32_t flags);

/** Compares two snapshots as varve_diff_snapshots does, with the options in `desc`. VARVE_ERR_ARGUMENT for a
 * component name that is NULL or empty. A name that neither snapshot has lists nothing and is not an error,
 * since a snapshot knows only the types that it has values of. */
VARVE_API varve_diff *varve_diff_snapshots_with(const varve_snapshot *before, const varve_snapshot *after,
                                                const varve_diff_desc *desc, varve_error *error);

/** Compares a snapshot with a world as varve_diff_to_world does, with the options in `desc`.
 * VARVE_ERR_ARGUMENT for a component name that is not in the snapshot, and is unregistered or local in the
 * world. */
VARVE_API varve_diff *varve_diff_to_world_with(const varve_snapshot *before, varve_world *after,
                                               const varve_diff_desc *desc);

/** Compares a world with a snapshot as varve_diff_from_world does, with the options in `desc`.
 * VARVE_ERR_ARGUMENT for a component name that is not in the snapshot, and is unregistered or local in the
 * world. */
VARVE_API varve_diff *varve_diff_from_world_with(varve_world *before, const varve_snapshot *after,
                                                 const varve_diff_desc *desc);

/** Destroys a diff and its copies of values. Any thread. NULL is fine. If this is called from a callback
 * while the diff is being printed or applied, the diff is freed when that outer call returns. */
VARVE_API void varve_diff_destroy(varve_diff *diff);

/** Returns the number of entries in a diff. */
VARVE_API size_t varve_diff_count(const varve_diff *diff);

/** Returns the entry at `index`, or NULL if that is out of range. The entry and everything that it points to
 * are valid until the diff is destroyed. */
VARVE_API const varve_diff_entry *varve_diff_at(const varve_diff *diff, size_t index);

/** Writes an entry as one line of UTF-8 with no control character, such as
 * `42 "player" Health.current 100 -> 75`. As with snprintf, the text is cut to fit, always ends in a NUL,
 * and its full length is returned. The wording is for people, and may change. */
VARVE_API size_t varve_diff_format_entry(const varve_diff *diff, size_t index, char *buffer, size_t capacity);

/** Writes every entry's line, each followed by a newline. As with snprintf, the text is cut to fit, always
 * ends in a NUL, and its full length is returned. */
VARVE_API size_t varve_diff_format(const varve_diff *diff, char *buffer, size_t capacity);

/** Passes each entry's line of text to `print`, with no newline. The line is valid until `print` returns.
 * VARVE_ERR_MEMORY if there was no memory for a very long line, which is then passed truncated. */
VARVE_API varve_status varve_diff_print(const varve_diff *diff, void (*print)(const char *line, void *user),
                                        void *user);

/** Applies the entries at these indices to a world, all or nothing. The indices may be in any order.
 * Observers and removal readers are notified. Entities are created with their original handles, even if those
 * were retired. A moved entity goes after the sibling that its entry names, or last if that sibling is not
 * there. VARVE_DIFF_ROW_ORDER and VARVE_DIFF_FUTURE entries cannot be applied, and do nothing. Structural.
 *
 * If an entry no longer applies, the call fails and the error names the entry:
 * - VARVE_ERR_STALE: its entity or the new parent is not alive.
 * - VARVE_ERR_EXISTS: the slot is taken, the component or another member of its group is there, an entity to
 *   destroy would keep a child, or a base to remove would keep a member.
 * - VARVE_ERR_MISSING: the component, resource or list item is not there, or a new member would lack a base.
 * - VARVE_ERR_MISMATCH: the value or parent is not the entry's `before`, or the type is unknown or differs.
 * - VARVE_ERR_CYCLE: an entity would be its own ancestor. */
VARVE_API varve_status varve_diff_apply(varve_world *world, const varve_diff *diff, const size_t *indices,
                                        size_t count, uint32_t flags);

/** Applies every entry, as varve_diff_apply does. A world that equals the `before` side gets the entities,
 * handles, values, hierarchy and resources of the `after` side, except for changes to values that checksums
 * ignore. If the diff is limited to some components, a created entity is a root with only those components,
 * and a destroyed entity is destroyed with all that it has. Structural. */
VARVE_API varve_status varve_diff_apply_all(varve_world *world, const varve_diff *diff, uint32_t flags);

/** Restores a destroyed entity and its descendants from a snapshot, with their handles and values, and leaves
 * the rest of the world unchanged. The entity goes after the nearest of its earlier siblings that is still
 * there, or first if none is. VARVE_ERR_MISSING if the snapshot does not have the entity, VARVE_ERR_STALE if
 * its parent is dead, VARVE_ERR_EXISTS if one of the slots is in use, and VARVE_ERR_MISMATCH as for a
 * restore. Structural. */
VARVE_API varve_status varve_revive_subtree(varve_world *world, const varve_snapshot *snapshot,
                                            varve_entity root);

VARVE_END_DECLARATIONS

#endif
