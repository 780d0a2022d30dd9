/* Component types. A type's name is its identity across worlds, processes and files. */
#ifndef VARVE_COMPONENT_H
#define VARVE_COMPONENT_H

#include <varve/field.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_COMPONENT_TYPES ((1u << 20) - 1) /**< ever registered in one world */
#define VARVE_MAX_COMPONENTS_PER_ENTITY 4096u
#define VARVE_MAX_COMPONENT_SIZE (1u << 28)
#define VARVE_MAX_ENTITY_SIZE (1u << 30) /**< of all the components of one entity */
#define VARVE_MAX_ALIGN 4096u

/** The flags of a component type. */
enum {
    VARVE_TRACK_ROWS = 1 << 8, /**< keep change ticks per row, not only per chunk: 16 bytes a row */
    VARVE_UNSAVED = 1 << 9,    /**< excluded from files on purpose, and reported as dropped */
    VARVE_UNHASHED = 1 << 10,  /**< its values are excluded from checksums and diffs */
    VARVE_LOCAL = 1 << 11,     /**< stored as VARVE_SPARSE is, and in no snapshot, checksum, diff or file */
    VARVE_SPARSE = 1 << 30,    /**< stored in a sparse set, so adding and removing it moves no row */
    VARVE_TOGGLE = 1 << 7, /**< it can be switched off, and queries then treat it as absent: see toggle.h */
};

typedef struct varve_migration varve_migration;

typedef struct varve_component_desc {
    const char *name;
    size_t size;  /**< 0 makes a tag */
    size_t align; /**< 0 is the largest power of two that divides size, up to 16 */
    uint32_t flags;
    const varve_field *fields;
    size_t field_count;
    /** The default value; NULL is all zeros. For a move-only type it must own nothing. */
    const void *initial;
    /** Hooks for values that own memory or other resources. The library supplies both for a type with string
     * or list fields. `copy` gets uninitialised memory in `to`, and if it returns false it must leave nothing
     * there to destroy. Values are moved with memcpy, unless there is a `relocate` hook. A type with hooks
     * is hashed and saved only through its declared fields, whose strings and lists need adapters. */
    bool (*copy)(void *to, const void *from, size_t count, void *user);
    void (*destroy)(void *values, size_t count, void *user);
    void *user;

    const char *was;  /**< the type's former name, for loading older files */
    uint32_t version; /**< raise it when matching fields by name is not enough to load old values */
    /** Called for each loaded value of an older version, after its fields have been matched by name: see
     * varve_migration. Return false to fail the load. */
    bool (*migrate)(varve_migration *migration, void *user);

    /** The name of a registered base type, whose group this type joins: see group.h. Neither type may be
     * VARVE_LOCAL or VARVE_SPARSE, and if the base is VARVE_UNSAVED then this type must be too. */
    const char *base;

    /* Further hooks, for a type that has `destroy`. Each gets `user`, and none may call the library. */

    /** Makes `count` default values in uninitialised memory, in place of copies of `initial`. If it returns
     * false it must leave nothing there to destroy. Registering a type that has fields or a copy hook makes
     * one value, which lasts as long as the type. */
    bool (*construct)(void *values, size_t count, void *user);
    /** For values that memcpy may not move. Moves `count` of them to uninitialised memory that does not
     * overlap, and ends the originals, which `destroy` will not get. All zeros is not a value of such a
     * type: without `construct` or `initial`, a call that needs a default fails with VARVE_ERR_ARGUMENT. */
    void (*relocate)(void *to, void *from, size_t count, void *user);
    /** Whether two values whose declared fields are equal are equal in all else. Diffs and undo ask it.
     * Without it, a value with bytes that no field declares counts for undo as edited once it is written. */
    bool (*equal)(const void *value, const void *other, void *user);

    /** The bytes that no field declares may be members, and not only padding. Undo, and a restore that
     * notifies observers, then compare all the bytes of plain data. For a value with strings, lists or hooks
     * they count every write as an edit, unless there is an `equal` hook. Checksums, diffs and files are the
     * same with or without it. */
    bool partly_declared;
} varve_component_desc;

/** Built-in tags. A query skips entities that have either one, unless one of its terms names that tag. */
#define VARVE_PREFAB VARVE_LITERAL(varve_component, 1)
#define VARVE_DISABLED VARVE_LITERAL(varve_component, 2)
/** The built-in component that holds an entity's name, as a varve_string: see name.h. */
#define VARVE_NAME VARVE_LITERAL(varve_component, 3)

/** Registers a component type and returns its id, or the null component on failure. Everything that `desc`
 * points to is copied. Registering the same name and layout again returns the same id, and keeps the first
 * hooks, initial value and `partly_declared`. A different layout, version, flags or clean-up policy is
 * VARVE_ERR_MISMATCH. A new type is refused with VARVE_ERR_BUSY wherever structural calls are. */
VARVE_API varve_component varve_register(varve_world *world, const varve_component_desc *desc);

/** Unregisters a type: removes it from every entity, and destroys its values, its resource and its observers.
 * Its hooks are never called afterwards, and its id is never reused. VARVE_ERR_BUSY while a snapshot or a
 * command buffer holds values that need its hooks, while another type names it as its base, during a
 * rollback, and in play mode if the edited world has it. Structural. */
VARVE_API varve_status varve_unregister(varve_world *world, varve_component component);

/** Returns the type with this name, or the null component if there is none. */
VARVE_API varve_component varve_lookup(const varve_world *world, const char *name);

/** Returns the world's copy of a type's desc, or NULL if the type is not registered. The pointer is valid
 * until the type is unregistered or its module is reloaded. */
VARVE_API const varve_component_desc *varve_describe(const varve_world *world, varve_component component);

/** Iterates over types in registration order. Pass the null component to get the first. Returns the null
 * component after the last. */
VARVE_API varve_component varve_next_component(const varve_world *world, varve_component previous);

/** Runs the type's destroy hook on `count` values that were taken, drained or copied out of the world. Does
 * nothing for plain data. */
VARVE_API varve_status varve_destroy_values(varve_world *world, varve_component component, void *values,
                                            size_t count);

/** Registers a struct under its own name: `VARVE_COMPONENT(world, Health)`, followed by any fields.
 * In C++ it must be trivially copyable, `Health{}` is its initial value, and an empty struct is a tag. */
#define VARVE_COMPONENT(world, ...) VARVE_DETAIL_REGISTER(world, 0, VARVE_DETAIL_NULL, __VA_ARGS__)
/** Registers a struct as VARVE_COMPONENT does, with flags: `VARVE_COMPONENT_WITH(world, VARVE_TRACK_ROWS,
 * Health)`. */
#define VARVE_COMPONENT_WITH(world, type_flags, ...) \
    VARVE_DETAIL_REGISTER(world, type_flags, VARVE_DETAIL_NULL, __VA_ARGS__)
/** Registers a tag, which is a component with no data: `VARVE_TAG(world, Enemy)`. */
#define VARVE_TAG(world, tag) VARVE_DETAIL_TAG(world, #tag)

VARVE_END_DECLARATIONS

#include <varve/detail/component_macros.h>

#endif
