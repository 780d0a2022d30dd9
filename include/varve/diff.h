/* Diffs: what differs between two states of a world, field by field, at a cost that follows the change.
 *
 * A diff of all components is empty exactly when the checksums of its two sides agree. A diff is immutable,
 * any thread may read it, and it owns copies of all that it points to, so it may outlive both sides. Only
 * their allocator and the hooks of the types that it lists must last as long as it does. */
#ifndef VARVE_DIFF_H
#define VARVE_DIFF_H

#include <varve/component.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_diff varve_diff;

/** Entries come by slot, then resources by name, then VARVE_DIFF_FUTURE. Within a slot, an entity that goes
 * comes before one that arrives. An entity's own entries come first, then its components by name, then
 * their fields as declared. */
typedef enum varve_diff_kind {
    VARVE_DIFF_CREATED = 1, /**< its parent and each of its components have entries of their own */
    VARVE_DIFF_DESTROYED,   /**< each of its components has an entry of its own */
    VARVE_DIFF_REPARENTED,  /**< it has another parent, or gained or lost one */
    VARVE_DIFF_REORDERED,   /**< it moved among its siblings; as few are listed as explain the new order */
    VARVE_DIFF_ADDED,       /**< a component or resource */
    VARVE_DIFF_REMOVED,     /**< a component or resource */
    VARVE_DIFF_CHANGED,     /**< one field, or the whole of a value that has hooks or no fields */
    VARVE_DIFF_ROW_ORDER,   /**< a table has the same entities in another order, from this one on */
    VARVE_DIFF_FUTURE,      /**< free slots will issue other handles */
} varve_diff_kind;

/** What an entry is about, on one side. All that does not apply is zero. */
typedef struct varve_diff_state {
    const void *value;     /**< the whole component or resource; see varve_diff_desc.fields_only */
    const void *field;     /**< the part of it that changed; unaligned if its struct is packed */
    varve_entity parent;   /**< in the entries that destroy, reparent and reorder */
    varve_entity previous; /**< with it, the sibling just before */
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
    /** Where the bytes of an entry of a `fields_only` diff lie, in a value with no fields. */
    size_t byte_offset;
} varve_diff_entry;

/** The flags of the calls that make a diff. */
enum {
    VARVE_DIFF_PRESENT = 1 << 28, /**< leave out the handles to come, as VARVE_CHECKSUM_PRESENT does */
};

/** What a diff is to list. A diff that is limited to some components lists where those were added, removed or
 * changed, on entities and as resources, and the creation or destruction of an entity that has one. It leaves
 * out the hierarchy, row order and the handles to come. It compares no other component, so others may differ
 * in layout. */
typedef struct varve_diff_desc {
    uint32_t flags;                /**< VARVE_DIFF_PRESENT */
    const char *const *components; /**< names, which are read only during the call */
    size_t component_count;        /**< 0 is no limit */
    /** Copy only what changed, so that a small change to a large value is cheap. In every VARVE_DIFF_CHANGED
     * entry, `value` is then NULL on both sides, and `field` points to a copy of the field alone. A type with
     * hooks is still one field. A type with no fields has an entry for each stretch that holds changes, of
     * `field_size` bytes from `byte_offset` on. Such a diff prints and applies like any other. */
    bool fields_only;
} varve_diff_desc;

/** The flags of varve_diff_apply. */
enum {
    VARVE_APPLY_OVERWRITE = 1 << 29, /**< apply entries even where a value or a parent is no longer the one
                                          that they started from */
};

/** Compares two snapshots, which may be of different worlds. Types are matched by name, and one that is laid
 * out differently is VARVE_ERR_MISMATCH. NULL after filling in `error`, which may be NULL.
 * Any thread, while the worlds run on: the allocator of `after` and the copy hooks are then called there. */
VARVE_API varve_diff *varve_diff_snapshots(const varve_snapshot *before, const varve_snapshot *after,
                                           uint32_t flags, varve_error *error);

/** Compares a snapshot with a world as it is now, matching types by name. Errors go to the world, which is
 * otherwise only read: iterators and pointers stay good, and an observer may call this. VARVE_ERR_BUSY from a
 * parallel system, and from an observer or hook that a snapshot or restore runs. */
VARVE_API varve_diff *varve_diff_to_world(const varve_snapshot *before, varve_world *after, uint32_t flags);

/** Compares a world as it is now with a snapshot, so that applying the diff takes the world to the snapshot.
 * It only reads the world, and fails as varve_diff_to_world does. */
VARVE_API varve_diff *varve_diff_from_world(varve_world *before, const varve_snapshot *after, uint32_t flags);

/** Compares two snapshots as varve_diff_snapshots does, limited to the desc's components. VARVE_ERR_ARGUMENT
 * for a name that is NULL or empty. A snapshot knows only the types that it has values of, so a name that
 * neither has is no error, and lists nothing. */
VARVE_API varve_diff *varve_diff_snapshots_with(const varve_snapshot *before, const varve_snapshot *after,
                                                const varve_diff_desc *desc, varve_error *error);

/** Compares a snapshot with a world as varve_diff_to_world does, limited to the desc's components.
 * VARVE_ERR_ARGUMENT for a name that the snapshot does not have and that is unregistered or local in the
 * world. */
VARVE_API varve_diff *varve_diff_to_world_with(const varve_snapshot *before, varve_world *after,
                                               const varve_diff_desc *desc);

/** Compares a world with a snapshot as varve_diff_from_world does, limited to the desc's components.
 * VARVE_ERR_ARGUMENT for a name that the snapshot does not have and that is unregistered or local in the
 * world. */
VARVE_API varve_diff *varve_diff_from_world_with(varve_world *before, const varve_snapshot *after,
                                                 const varve_diff_desc *desc);

/** Destroys a diff and its copies of values. Any thread. NULL is fine. From a callback of a call that prints
 * or applies it, it goes when that call returns. */
VARVE_API void varve_diff_destroy(varve_diff *diff);

/** How many entries there are. */
VARVE_API size_t varve_diff_count(const varve_diff *diff);

/** An entry, which lasts as long as the diff, as does all that it points to. NULL past the last. */
VARVE_API const varve_diff_entry *varve_diff_at(const varve_diff *diff, size_t index);

/** Writes an entry as one line of UTF-8 with no control character, such as
 * `42 "player" Health.current 100 -> 75`. As with snprintf, the text is cut to fit, always ends in a NUL,
 * and its full length is returned. The wording is for people, and may change. */
VARVE_API size_t varve_diff_format_entry(const varve_diff *diff, size_t index, char *buffer, size_t capacity);

/** Writes every entry's line, each followed by a newline. As with snprintf, the text is cut to fit, always
 * ends in a NUL, and its full length is returned. */
VARVE_API size_t varve_diff_format(const varve_diff *diff, char *buffer, size_t capacity);

/** Hands each entry's line to a callback, with no newline. The line lasts until the callback returns.
 * VARVE_ERR_MEMORY if there was no room for a very long one, which then arrives cut short. */
VARVE_API varve_status varve_diff_print(const varve_diff *diff, void (*print)(const char *line, void *user),
                                        void *user);

/** Makes the changes at these indices, given in any order, all or nothing. Observers and removal readers hear
 * of them. Entities are created under their own handles, retired or not. An entity that moves goes after the
 * sibling that its entry names, or last if that is not there. Row order and the handles to come cannot be
 * applied, and those entries do nothing. Structural.
 *
 * An entry that no longer applies is named in the error:
 * - VARVE_ERR_STALE: its entity or the new parent is not alive.
 * - VARVE_ERR_EXISTS: the slot is taken, the component or another member of its group is there, an entity to
 *   destroy would keep a child, or a base to remove would keep a member.
 * - VARVE_ERR_MISSING: the component, resource or list item is not there, or a new member would lack a base.
 * - VARVE_ERR_MISMATCH: the value or parent is not the one from before, or the type is unknown or differs.
 * - VARVE_ERR_CYCLE: an entity would be its own ancestor. */
VARVE_API varve_status varve_diff_apply(varve_world *world, const varve_diff *diff, const size_t *indices,
                                        size_t count, uint32_t flags);

/** Applies every entry, as varve_diff_apply does. A world like the side before gets the entities, handles,
 * values, hierarchy and resources of the side after, but for the changes to values that a checksum ignores.
 * From a limited diff, a new entity comes as a root with only the chosen components, and a destroyed one goes
 * whole. */
VARVE_API varve_status varve_diff_apply_all(varve_world *world, const varve_diff *diff, uint32_t flags);

/** Brings a destroyed entity and its subtree back from a snapshot, with their handles and values, and leaves
 * the rest of the world alone. It goes after the nearest of its earlier siblings that is still there, or
 * first. VARVE_ERR_MISSING if the snapshot does not have it, VARVE_ERR_STALE if its parent is gone,
 * VARVE_ERR_EXISTS if a slot is taken, and VARVE_ERR_MISMATCH as for a restore. Structural. */
VARVE_API varve_status varve_revive_subtree(varve_world *world, const varve_snapshot *snapshot,
                                            varve_entity root);

VARVE_END_DECLARATIONS

#endif
