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
    VARVE_TRACK_ROWS = 1 << 8, /**< keep change ticks per row as well as per column: 16 bytes a row */
    VARVE_UNSAVED = 1 << 9,    /**< left out of files on purpose, and listed as dropped */
    VARVE_UNHASHED = 1 << 10,  /**< its values are left out of checksums and diffs */
    VARVE_LOCAL = 1 << 11,     /**< outside snapshots, checksums, files and queries; see varve_slices */
};

typedef struct varve_migration varve_migration;

typedef struct varve_component_desc {
    const char *name;
    size_t size;  /**< 0 is a tag */
    size_t align; /**< 0 is the largest power of two that divides size, up to 16 */
    uint32_t flags;
    const varve_field *fields;
    size_t field_count;
    const void *initial; /**< NULL is all zeros. A move-only type's must own nothing. */
    /** For values that own something; a type with string or list fields gets both from the library.
     * `to` is uninitialised, and a copy that fails leaves nothing to destroy. Values move by memcpy.
     * Such a type is hashed, compared and saved through its declared fields alone. */
    bool (*copy)(void *to, const void *from, size_t count, void *user);
    void (*destroy)(void *values, size_t count, void *user);
    void *user;

    const char *was;  /**< its name in older files */
    uint32_t version; /**< raise it when saved values need more than their fields matched by name */
    /** Finishes each loaded value of an older version: see content.h. False fails the load. */
    bool (*migrate)(varve_migration *migration, void *user);

    /** The name of a registered type, whose group this one joins: see group.h. Neither may be local, and
     * under a VARVE_UNSAVED base this one must be unsaved too. */
    const char *base;
} varve_component_desc;

/** Tags that every world has. Queries skip entities with one unless a term names it. */
#define VARVE_PREFAB VARVE_LITERAL(varve_component, 1)
#define VARVE_DISABLED VARVE_LITERAL(varve_component, 2)
/** An entity's name, as a varve_string. Every world has it: see name.h. */
#define VARVE_NAME VARVE_LITERAL(varve_component, 3)

/** Registers a type, copying all that desc points to. The same name and layout again returns the same id
 * and keeps the first hooks and initial value; another layout, version or flags is VARVE_ERR_MISMATCH.
 * A new type is refused with VARVE_ERR_BUSY wherever a structural call is. */
VARVE_API varve_component varve_register(varve_world *world, const varve_component_desc *desc);

/** Removes the type from every entity, destroys its values and resource, and ends its observers.
 * Afterwards nothing keeps its hooks, and its id is never issued again. VARVE_ERR_BUSY while a snapshot
 * or a command buffer holds values that need its hooks, or a type names it as its base. Structural. */
VARVE_API varve_status varve_unregister(varve_world *world, varve_component component);

/** The type with this name, or the null component. */
VARVE_API varve_component varve_lookup(const varve_world *world, const char *name);

/** The world's copy of a type's desc, or NULL. It lasts until the type is unregistered or its module is
 * reloaded. */
VARVE_API const varve_component_desc *varve_describe(const varve_world *world, varve_component component);

/** The type registered after this one. The null component starts the walk, and ends it. */
VARVE_API varve_component varve_next_component(const varve_world *world, varve_component previous);

/** Destroys values that were taken, drained or copied out of the world. Does nothing for plain data. */
VARVE_API varve_status varve_destroy_values(varve_world *world, varve_component component, void *values,
                                            size_t count);

/** Registers a struct under its own name: `VARVE_COMPONENT(world, Health)`, followed by any fields.
 * In C++ it must be trivially copyable, `Health{}` is its initial value, and an empty struct is a tag. */
#define VARVE_COMPONENT(world, ...) VARVE_DETAIL_REGISTER(world, 0, VARVE_DETAIL_NULL, __VA_ARGS__)
/** The same with flags: `VARVE_COMPONENT_WITH(world, VARVE_TRACK_ROWS, Health)`. */
#define VARVE_COMPONENT_WITH(world, type_flags, ...) \
    VARVE_DETAIL_REGISTER(world, type_flags, VARVE_DETAIL_NULL, __VA_ARGS__)
/** Registers a tag: `VARVE_TAG(world, Enemy)`. */
#define VARVE_TAG(world, tag) VARVE_DETAIL_TAG(world, #tag)

VARVE_END_DECLARATIONS

#include <varve/detail/component_macros.h>

#endif
