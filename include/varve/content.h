/* Content: a portable copy of a world or of chosen subtrees, which is what a saved file holds. Types are
 * identified by name and values by field, so it still loads after structs have changed. file.h and json.h
 * read and write it in two formats.
 *
 * Content is immutable, and depends on its world only for the allocator, so any thread may use it. A call
 * that takes no world reports a failure in `error`, which may be NULL. */
#ifndef VARVE_CONTENT_H
#define VARVE_CONTENT_H

#include <varve/component.h>
#include <varve/report.h>
#include <varve/world.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_content varve_content;

/* ---- Limits and progress ---- */

#define VARVE_DEFAULT_MAX_BYTES (UINT64_C(1) << 32)
#define VARVE_DEFAULT_MAX_EXPANSION 256u
#define VARVE_FREE_EXPANSION (32u << 20) /**< bytes allowed on top of max_expansion, for any file */
#define VARVE_MAX_SAVED_NAME 1024u       /**< bytes in the name of a component in content */

/** Limits on what is saved or loaded. A call that would exceed one fails with VARVE_ERR_LIMIT and names
 * it. A save that succeeds loads under the same limits, so give higher ones to both. */
typedef struct varve_limits {
    uint64_t max_bytes;    /**< of a file; 0 is VARVE_DEFAULT_MAX_BYTES */
    uint32_t max_entities; /**< 0 is VARVE_MAX_SLOT */
    uint32_t max_depth;    /**< of nested fields; 0 is VARVE_MAX_FIELD_DEPTH */
    /** Guards against small files that expand enormously. Reading a file, converting its values and storing
     * them in a world may each use this many bytes of memory or steps of work per byte of the file, plus
     * VARVE_FREE_EXPANSION. 0 is VARVE_DEFAULT_MAX_EXPANSION. A save cannot foresee that a struct will grow,
     * nor what parsing JSON takes if this is below 128. */
    uint32_t max_expansion;
} varve_limits;

/** A progress callback, called on the thread that does the work. `stage` is a word in static storage, such as
 * "reading", and within a stage `done` rises to `total`. The callback may not make structural calls. */
typedef struct varve_progress {
    void (*callback)(const char *stage, uint64_t done, uint64_t total, void *user);
    void *user;
} varve_progress;

/* ---- Capturing ---- */

/** The flags of a varve_save_desc. */
enum {
    VARVE_SAVE_HANDLES = 1 << 21, /**< also store handles, row order and the id allocator's state */
    VARVE_SAVE_LOSSY = 1 << 22,   /**< drop types that have no fields, instead of failing */
    /** Save a level, for version control: with a persistent id for every entity, and with no clock or other
     * state of a running world. Entities that lack an id get one first, and keep it even if the save fails.
     * As JSON it has only the fields that differ from their initial values. Not with VARVE_SAVE_HANDLES. */
    VARVE_SAVE_LEVEL = 1 << 6,
};

typedef struct varve_save_desc {
    uint32_t flags;
    const varve_entity *roots; /**< save only these subtrees, and no resources; none is the whole world */
    size_t root_count;
    varve_limits limits;
    varve_progress progress;
    varve_file_report *report; /**< filled in if it is given */
    const char *schema;        /**< for JSON: the address of a JSON Schema, to write as "$schema"; or NULL */
} varve_save_desc;

/** Copies entities and resources into new content, and leaves the world unchanged, but for the ids that
 * VARVE_SAVE_LEVEL gives. A reference to an entity outside the content becomes null. Free the result with
 * varve_content_destroy. Returns NULL on failure: VARVE_ERR_ARGUMENT if a value's type has data but no
 * fields, unless VARVE_SAVE_LOSSY is set, and VARVE_ERR_STALE for a dead root. Refused where structural calls
 * are. */
VARVE_API varve_content *varve_content_capture(varve_world *world, const varve_save_desc *desc);

/** Copies a snapshot's entities and resources into new content, as varve_content_capture does for a world.
 * For VARVE_SAVE_LEVEL they must have ids already, or it is VARVE_ERR_MISSING. On failure it returns NULL and
 * fills in `error`, which may be NULL. Any thread, if the allocator of the snapshot's world is thread-safe.
 */
VARVE_API varve_content *varve_content_capture_snapshot(const varve_snapshot *snapshot,
                                                        const varve_save_desc *desc, varve_error *error);

/** Destroys content, which invalidates every pointer into it. NULL is fine. If this is called from a callback
 * while the content is being loaded or written, the content is freed when that outer call returns. */
VARVE_API void varve_content_destroy(varve_content *content);

/* ---- Loading ---- */

/** The flags of a varve_load_desc. */
enum {
    VARVE_LOAD_REPLACE = 1 << 23, /**< replace the world's contents; the default adds to them */
};

typedef struct varve_load_desc {
    uint32_t flags;
    varve_entity parent; /**< the parent for the loaded roots; 0 leaves them as roots */
    varve_limits limits;
    varve_progress progress;
    varve_file_report *report; /**< filled in if it is given */
    bool dry_run;              /**< run every check and fill in the report's notes, but load nothing */
} varve_load_desc;

/** Creates the content's entities in a world and sets its resources, all or nothing. Values are migrated to
 * this world's types, whether those are sparse or not. A component that was off stays off, unless its type is
 * no longer VARVE_TOGGLE. Values of a type that the world lacks are kept, and written again by the next save.
 * Observers are notified once all references and hierarchy links are in place. Entities get new handles,
 * unless VARVE_LOAD_REPLACE is set and the content was saved with VARVE_SAVE_HANDLES.
 *
 * VARVE_ERR_LIMIT if a value does not fit its field. VARVE_ERR_MISMATCH if a field cannot be converted to its
 * new kind, or a component was saved at a newer version. VARVE_ERR_MISSING if JSON omitted a field of a type
 * that the world lacks. Structural. */
VARVE_API varve_status varve_content_load(varve_world *world, const varve_content *content,
                                          const varve_load_desc *desc);

/** Registers each of the content's types that the world lacks, as the content describes it, all or nothing.
 * This lets a program with no game code load, query and checksum the content. If JSON omits a field of such a
 * type, saving its values takes VARVE_SAVE_LOSSY. */
VARVE_API varve_status varve_content_register_types(varve_world *world, const varve_content *content);

/** Turns values that earlier loads kept as unknown into real components and resources, for every type that
 * has been registered since. They are migrated as a load would migrate them. All or nothing. `report` may be
 * NULL. Structural. */
VARVE_API varve_status varve_adopt_unknown(varve_world *world, varve_file_report *report);

/* ---- Migrating ---- */

/** What a type's `migrate` callback gets for each value of an older version. */
struct varve_migration {
    const varve_component_desc *old_type; /**< with the version that it was saved at */
    const void *old_value;                /**< read it with varve_content_field */
    /** The new value, to be finished by the callback: the type's initial value, with the fields that match by
     * name filled in. It is copied when the callback returns. Its strings and lists are borrowed, so replace
     * them rather than write through them. Its entity references are not handles yet: only copy them from the
     * old value, or set them to 0.
     *
     * A type with adapters, a construct hook or a relocate hook is not copied. This is the real value, to be
     * changed as the program changes any. */
    void *value;
    /** False if an old value did not fit its new field, which then has its initial value. The load fails
     * unless the callback handles that field and sets this to true. */
    bool fits;
};

/* ---- Inspecting ---- */

/** One component's values in content. They are packed as `type` describes: fields in order with no padding,
 * so they may be unaligned. An entity field holds 0 for null, and otherwise the entity's number plus 1. */
typedef struct varve_content_column {
    const varve_component_desc *type;
    const void *values; /**< one for each row; a resource has one */
} varve_content_column;

/** The entities of one archetype: content's counterpart of a table. It has no VARVE_SPARSE components. */
typedef struct varve_content_block {
    size_t count;
    const uint32_t *entities; /**< the number of the entity in each row */
    size_t column_count;
    const varve_content_column *columns; /**< sorted by name */
} varve_content_block;

/** The entities that have one VARVE_SPARSE component, or in which one VARVE_TOGGLE component is off. */
typedef struct varve_content_list {
    size_t count;
    const uint32_t *entities;    /**< their numbers, ascending */
    varve_content_column column; /**< a value for each entity; `values` is NULL in a list of `off` */
} varve_content_list;

/** A read-only view of content. Its entities are numbered from 0, and the numbers give the order of siblings
 * and of roots. */
typedef struct varve_content_view {
    size_t entity_count;
    const int32_t *parents; /**< by number, with -1 for none; NULL if no entity has a parent */
    bool has_handles;
    /** The saved handles, by entity number. After those of the entities come `stale_count` handles of dead
     * entities that values still refer to. */
    const varve_entity *handles;
    size_t stale_count;

    size_t type_count;
    const varve_component_desc *const *types; /**< sorted by name */
    size_t block_count;
    const varve_content_block *blocks;
    size_t resource_count;
    const varve_content_column *resources; /**< sorted by name */
    size_t dropped_count;                  /**< 0 if the content is complete */
    /** The names of the components that were left out, sorted. One that has hooks, and lost only its
     * undeclared members, has "varve.MembersOf:" before its name. */
    const char *const *dropped;

    size_t sparse_count;
    const varve_content_list *sparse; /**< the values of VARVE_SPARSE types, sorted by name */
    size_t off_count;
    const varve_content_list *off; /**< where VARVE_TOGGLE types are switched off, sorted by name */

    /** It is a level: every entity has a "varve.Id" of its own, and JSON is written in the form for version
     * control. Its types have the `initial` that the game had, if that is known. A binary file keeps only the
     * ids. */
    bool is_level;
    const char *schema; /**< what JSON has for "$schema", or NULL */
} varve_content_view;

/** Returns a view of everything in the content. It is valid until the content is destroyed. */
VARVE_API const varve_content_view *varve_content_inspect(const varve_content *content);

/** Returns the block that holds the entity with this number, and sets `*row` to its row there. NULL if there
 * is no such entity. Constant time. */
VARVE_API const varve_content_block *varve_content_locate(const varve_content *content, size_t number,
                                                          size_t *row);

/** Returns an entity's value of the named component, as a column of one value. Both members are NULL if the
 * entity does not have the component. It finds sparse components too, and those that are switched off. */
VARVE_API varve_content_column varve_content_get(const varve_content *content, size_t number,
                                                 const char *component_name);

/** Reads one field of a value in content, by a path such as "items[2].count" or "items.length". The field is
 * converted to `kind` and written to the `size` bytes at `out`. A number converts to any kind that can hold
 * it. Text and strings convert to VARVE_TEXT, and a string also to a borrowed VARVE_STRING. Returns false,
 * and leaves `out` unchanged, if there is no such field or the value does not fit. */
VARVE_API bool varve_content_field(const varve_component_desc *type, const void *value, const char *path,
                                   varve_kind kind, void *out, size_t size);

/** Checks content's counts, names, blocks, lists, parents, cycles, references and handles. VARVE_ERR_FORMAT
 * names the first problem. Every call that reads a file has already done this. */
VARVE_API varve_status varve_content_validate(const varve_content *content, varve_error *error);

VARVE_END_DECLARATIONS

#endif
