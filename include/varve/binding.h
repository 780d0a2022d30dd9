/* For bindings to other languages, varve.hpp among them. A program does not need these calls.
 *
 * They let a binding keep its state and its closures with a world, learn where a call comes from, report its
 * own errors as the library does, and defer work of its own. */
#ifndef VARVE_BINDING_H
#define VARVE_BINDING_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/* ---- Memory that a world keeps ---- */

/** Describes a block for varve_binding_keep. */
typedef struct varve_binding_keep_desc {
    size_t size;
    size_t align;     /**< a power of two; 0 is 16 */
    const char *name; /**< for varve_binding_find; may be NULL */
    /** Runs just before the block is freed; may be NULL. If it is given in a module's set-up function, the
     * block goes when that build does. */
    void (*release)(void *block);
    /** The block is zeroed whenever an id may have come to mean something else: when a type is unregistered,
     * and before and after a module is loaded or unloaded. */
    bool cache_types;
} varve_binding_keep_desc;

/** Allocates a zeroed block that lasts until varve_binding_drop, or until the world has destroyed its last
 * value. It is in no snapshot, and stays with its world in a swap. NULL on failure. Refused in a parallel
 * system. */
VARVE_API void *varve_binding_keep(varve_world *world, const varve_binding_keep_desc *desc);

/** Returns the newest block of varve_binding_keep with this name, or NULL. */
VARVE_API void *varve_binding_find(const varve_world *world, const char *name);

/** Releases and frees a block that varve_binding_keep gave for this world. NULL is fine. Refused in a
 * parallel system. */
VARVE_API varve_status varve_binding_drop(varve_world *world, void *block);

/* ---- Types ---- */

struct varve_component_desc;

/** Registers a type as varve_register does, for a type of the host's language whose full name is `owner`. It
 * is VARVE_ERR_MISMATCH if this call first registered the name for another owner, so that two types with one
 * short name never share an id. A NULL owner is not checked. */
VARVE_API varve_component varve_binding_register(varve_world *world, const struct varve_component_desc *desc,
                                                 const char *owner);

/** Swaps two worlds as varve_world_swap does, though each may have registered types since one was made `like`
 * the other. Both keep all the types, even after a failure.
 *
 * If only one has new types, no row is copied. Otherwise their ids may differ, and each world is copied as by
 * a snapshot and a restore, which fails as those do. Local values then follow their entities one by one, with
 * notices, and VARVE_ERR_PARTIAL says that some were lost for lack of memory. Structural. */
VARVE_API varve_status varve_world_swap_by_name(varve_world *world, varve_world *other);

/* ---- Calls and errors ---- */

/** Where the calling code is, as far as one world knows. */
typedef struct varve_caller {
    bool is_busy;     /**< in an observer, hook, parallel system or set-up: structural calls are refused */
    bool is_in_setup; /**< in a module's set-up function, which may register types all the same */
    varve_commands *commands; /**< in a parallel system or loop, this thread's buffer; otherwise NULL */
    const varve_error *error; /**< varve_last_error, or in a parallel system this thread's latest failure */
} varve_caller;

/** Tells where the calling code is. Any thread. */
VARVE_API varve_caller varve_binding_caller(const varve_world *world);

/** Whether the world is running parallel systems or a parallel loop, even if on one thread. Any thread. */
VARVE_INLINE bool varve_is_parallel(const varve_world *world);

/** Reports a failure as the library reports its own: to varve_last_error and on_error, or in a parallel
 * system to the step. Returns `status`. */
VARVE_API varve_status varve_report_error(varve_world *world, varve_status status, const char *message);

/* ---- Deferred work ---- */

/** What a deferred callback is given when its buffer is applied. */
typedef struct varve_deferred {
    varve_world *world;
    varve_commands *commands; /**< the buffer that is being applied, for resolving its placeholders */
    void *data;
    varve_entity made; /**< set it to the entity that the placeholder is to stand for */
    bool skipped;      /**< set it, and return VARVE_OK, if the command no longer makes sense */
} varve_deferred;

/** Describes a command for varve_defer_callback. */
typedef struct varve_defer_desc {
    /** May make structural calls. If it fails, a user's buffer keeps it for another try. */
    varve_status (*apply)(varve_deferred *deferred);
    /** Runs once, when the command has taken effect or is dropped; may be NULL. */
    void (*release)(void *data);
    size_t size;               /**< of its data */
    size_t align;              /**< a power of two; 0 is 16 */
    varve_entity *placeholder; /**< if not NULL, it gets a placeholder for an entity that `apply` makes */
} varve_defer_desc;

/** Records a command that calls back. Returns its zeroed data, for the caller to fill in before the buffer is
 * applied, or NULL on failure. */
VARVE_API void *varve_defer_callback(varve_commands *commands, const varve_defer_desc *desc);

/** Replaces the buffer's placeholders in the entity fields of a value, as varve_commands_resolve does for one
 * handle. It does nothing for an unknown component. */
VARVE_API void varve_commands_resolve_value(varve_commands *commands, varve_component component, void *value);

/** Notes that the buffer's placeholders may be written in place into an entity's component, or with entity 0
 * into the resource, before or after this call. Once the whole buffer has been applied, they are replaced by
 * their entities, and those of commands that were skipped or dropped by 0. */
VARVE_API varve_status varve_defer_resolve(varve_commands *commands, varve_entity entity,
                                           varve_component component);

VARVE_END_DECLARATIONS

#include <varve/detail/binding_inline.h>

#endif
