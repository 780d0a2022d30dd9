/* Content: a world, or chosen subtrees, in a form that outlasts the program. Types go by name and values by
 * field, so it loads after structs have changed. file.h and json.h are two spellings of it.
 *
 * Content is immutable and needs nothing of its world but the allocator: any thread may use it. A call that
 * has no world writes why it failed to `error`, which may be NULL. */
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
#define VARVE_FREE_EXPANSION (32u << 20) /**< bytes that a file of any size may claim */
#define VARVE_MAX_SAVED_NAME 1024u       /**< bytes in the name of a component in content */

/** Past one, a call fails with VARVE_ERR_LIMIT and names it. */
typedef struct varve_limits {
    uint64_t max_bytes;    /**< of a file; 0 is VARVE_DEFAULT_MAX_BYTES */
    uint32_t max_entities; /**< 0 is VARVE_MAX_SLOT */
    uint32_t max_depth;    /**< of nested fields; 0 is VARVE_MAX_FIELD_DEPTH */
    /** Reading a file, and loading what was read, may each claim this many bytes of memory or steps of work
     * for each byte of it, beyond VARVE_FREE_EXPANSION. 0 is VARVE_DEFAULT_MAX_EXPANSION. */
    uint32_t max_expansion;
} varve_limits;

/** Hears how far long work has come, on the calling thread. `stage` is a word in static storage, such as
 * "reading", and within a stage `done` rises to `total`. It may not make structural calls. */
typedef struct varve_progress {
    void (*callback)(const char *stage, uint64_t done, uint64_t total, void *user);
    void *user;
} varve_progress;

/* ---- Capturing ---- */

/** The flags of a varve_save_desc. */
enum {
    VARVE_SAVE_HANDLES = 1 << 21, /**< also store handles, row order and the handles to come */
    VARVE_SAVE_LOSSY = 1 << 22,   /**< drop types that have no fields; the default fails, naming them */
};

typedef struct varve_save_desc {
    uint32_t flags;
    const varve_entity *roots; /**< these subtrees, and no resources; none is the whole world */
    size_t root_count;
    varve_limits limits;
    varve_progress progress;
    varve_file_report *report; /**< filled in if it is given */
} varve_save_desc;

/** Copies entities and resources out of the world, which it leaves as it is. VARVE_ERR_ARGUMENT if a value's
 * type has a size but no fields, unless the loss is allowed; VARVE_ERR_STALE for a dead root. A reference to
 * an entity outside the content becomes null. Refused where structural calls are. */
VARVE_API varve_content *varve_content_capture(varve_world *world, const varve_save_desc *desc);

/** The same from a snapshot, on any thread if its world's allocator is thread-safe. */
VARVE_API varve_content *varve_content_capture_snapshot(const varve_snapshot *snapshot,
                                                        const varve_save_desc *desc, varve_error *error);

/** Destroys content, and all that varve_content_inspect gave. NULL is fine. From a callback of a call that
 * loads or writes it, it goes when that call returns. */
VARVE_API void varve_content_destroy(varve_content *content);

/* ---- Loading ---- */

/** The flags of a varve_load_desc. */
enum {
    VARVE_LOAD_REPLACE = 1 << 23, /**< replace the world's contents; the default adds to them */
};

typedef struct varve_load_desc {
    uint32_t flags;
    varve_entity parent; /**< of the roots loaded */
    varve_limits limits;
    varve_progress progress;
    varve_file_report *report; /**< filled in if it is given */
    bool dry_run;              /**< do all that could fail and fill in the report's notes, but load nothing */
} varve_load_desc;

/** Makes the content's entities and sets its resources, all or nothing. Values are migrated to this world's
 * types, and those of a type that it lacks are kept for the next save. Observers are told once every
 * reference and link is in place. Entities get new handles, unless the load replaces and the content has
 * its own. VARVE_ERR_LIMIT for a value that does not fit its field; VARVE_ERR_MISMATCH for a field that
 * cannot become its new kind, or a component of a newer version. Structural. */
VARVE_API varve_status varve_content_load(varve_world *world, const varve_content *content,
                                          const varve_load_desc *desc);

/** Registers each of the content's types that the world lacks, as the content describes it. With that, a
 * program that has no game code can load, query and checksum it. All or nothing. */
VARVE_API varve_status varve_content_register_types(varve_world *world, const varve_content *content);

/** Gives entities and resources the values that loads kept as unknown, for every type that has been
 * registered since, migrating them as a load would. All or nothing. `report` may be NULL. Structural. */
VARVE_API varve_status varve_adopt_unknown(varve_world *world, varve_file_report *report);

/* ---- Migrating ---- */

/** What a type's `migrate` callback gets for each value of an older version. */
struct varve_migration {
    const varve_component_desc *old_type; /**< with the version that it was saved at */
    const void *old_value;                /**< for varve_content_field */
    /** The initial value, with the fields that match by name filled in. It is copied when the callback
     * returns, so its strings and lists are borrowed: replace them, and do not write through them. Its entity
     * references are not handles yet, and may only be copied from the old value or set to 0. */
    void *value;
    /** False if some field did not fit, and kept its initial value. The load then fails, unless the callback
     * deals with the field and sets this. */
    bool fits;
};

/* ---- Inspecting ---- */

/** Values are laid out as `type` says: fields in order with no padding, so they may be unaligned. An entity
 * field holds 0 for null, and otherwise the entity's number plus 1. */
typedef struct varve_content_column {
    const varve_component_desc *type;
    const void *values; /**< one for each row; a resource has one */
} varve_content_column;

/** The entities of one archetype. */
typedef struct varve_content_block {
    size_t count;
    const uint32_t *entities; /**< the number of the entity in each row */
    size_t column_count;
    const varve_content_column *columns; /**< by name */
} varve_content_block;

/** Entities are numbered from 0. Siblings, and roots, are in the order of their numbers. */
typedef struct varve_content_view {
    size_t entity_count;
    const int32_t *parents; /**< by number, with -1 for none; NULL if no entity has a parent */
    bool has_handles;
    /** By number. The entities' are followed by `stale_count` that values refer to, though they are dead. */
    const varve_entity *handles;
    size_t stale_count;

    size_t type_count;
    const varve_component_desc *const *types; /**< by name */
    size_t block_count;
    const varve_content_block *blocks;
    size_t resource_count;
    const varve_content_column *resources; /**< by name */
    size_t dropped_count;                  /**< content is complete when there are none */
    const char *const *dropped;            /**< components that could not be written, by name */
} varve_content_view;

/** All that the content holds. It lasts as long as the content. */
VARVE_API const varve_content_view *varve_content_inspect(const varve_content *content);

/** An entity's block, and its row in *row, in constant time. NULL if there is no such number. */
VARVE_API const varve_content_block *varve_content_locate(const varve_content *content, size_t number,
                                                          size_t *row);

/** An entity's one value of the named component, or all zeros if it has none. */
VARVE_API varve_content_column varve_content_get(const varve_content *content, size_t number,
                                                 const char *component_name);

/** Converts the part of a content's value at a path, such as "items[2].count" or "items.length", to `kind`,
 * in the `size` bytes at `out`. Any number converts to any kind that holds it. Text and strings convert to
 * VARVE_TEXT, and a string to a borrowed VARVE_STRING. False, with `out` unchanged, if the path leads nowhere
 * or the value does not fit. */
VARVE_API bool varve_content_field(const varve_component_desc *type, const void *value, const char *path,
                                   varve_kind kind, void *out, size_t size);

/** Checks counts, names, blocks, parents, cycles, references and handles: VARVE_ERR_FORMAT names the first
 * that is wrong. Every reader does this before it returns content. */
VARVE_API varve_status varve_content_validate(const varve_content *content, varve_error *error);

VARVE_END_DECLARATIONS

#endif
