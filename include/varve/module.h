/* Modules: hot reload, which replaces gameplay code while its world keeps running.
 *
 * Your program opens the shared library, and keeps the old build open until the new one is loaded. A module
 * consists of what its set-up function declares: types, systems, observers, behaviours, and the rules and
 * listeners of stacks. If its code gives the world a callback at any other time, your program must remove
 * that callback before closing the library. */
#ifndef VARVE_MODULE_H
#define VARVE_MODULE_H

#include <varve/error.h>
#include <varve/report.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_module_desc {
    const char *name; /**< the same in every build; the rules for a system's name apply */
    /** Runs once in each load, and the pointer is not kept. It may call varve_register, varve_system_add,
     * varve_phase_add, varve_observe, varve_observe_query, varve_behaviour_set, varve_external_register,
     * varve_stack_set_rules and varve_stack_listen, look types up and make queries. Other structural calls
     * are refused. It must not touch component values, which still have the old layout. The load fails if any
     * call in it fails, or with VARVE_ERR_ARGUMENT if it returns false. */
    bool (*setup)(varve_world *world, void *user);
    void *user;
} varve_module_desc;

/** Loads a build of a module, replacing any earlier build, whose code the world then never calls again. The
 * module's types keep their ids, and their values migrate as they would from a file. A type that the new
 * build does not register stays, as plain data. Handles, queries and iteration order are kept.
 *
 * The load is all or nothing. After any status but VARVE_OK and VARVE_ERR_PARTIAL, the old build is still in
 * use, no value has changed, and the world keeps nothing of the new build. The error names the type:
 * - VARVE_ERR_BUSY: a snapshot, a diff or another world needs the type's old code; a command buffer or play
 *   mode needs its old layout; or it has hooks and values, and the new build does not register it.
 * - VARVE_ERR_MISMATCH or VARVE_ERR_LIMIT: its values cannot migrate.
 *
 * `report` may be NULL. Structural, and VARVE_ERR_BUSY during a step or a rollback. */
VARVE_API varve_status varve_module_load(varve_world *world, const varve_module_desc *desc,
                                         varve_file_report *report);

/** Removes a module's code, as if loading a build that declares nothing. Its values stay, for a later build
 * to find. VARVE_ERR_MISSING if the module is not loaded; otherwise it fails as varve_module_load does. */
VARVE_API varve_status varve_module_unload(varve_world *world, const char *name);

/** Whether a module of this name has been loaded, and not unloaded since. */
VARVE_API bool varve_module_is_loaded(const varve_world *world, const char *name);

VARVE_END_DECLARATIONS

#endif
