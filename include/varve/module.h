/* Modules: gameplay code that can be replaced while its world lives on.
 *
 * The host opens the library, and keeps the old build open until the new one is loaded. A module is all that
 * its set-up function declares: types, systems, observers, behaviours, and the rules and listeners of stacks.
 * What its code hands the world at any other time is the host's to take back. */
#ifndef VARVE_MODULE_H
#define VARVE_MODULE_H

#include <varve/error.h>
#include <varve/report.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_module_desc {
    const char *name; /**< its identity from build to build, under the rules for a system's name */
    /** Runs once in each load, and is not kept. It may call varve_register, varve_system_add,
     * varve_phase_add, varve_observe, varve_behaviour_set, varve_stack_set_rules and varve_stack_listen, look
     * types up and make queries. It must leave values alone, which still have the old layout; other
     * structural calls are refused. The load fails if any call in it does, or with VARVE_ERR_ARGUMENT if it
     * returns false. */
    bool (*setup)(varve_world *world, void *user);
    void *user;
} varve_module_desc;

/** Loads a build of a module, in place of any earlier one, whose code the world then never needs again.
 * Its types keep their ids, and values migrate as those of a file do. A type that it no longer registers
 * stays, as plain data. Handles, queries and iteration order are kept.
 *
 * All or nothing: after any status but VARVE_OK and VARVE_ERR_PARTIAL the old build goes on, no value has
 * changed, and the world keeps nothing of the new. The error names the type:
 * - VARVE_ERR_BUSY: a snapshot, a diff or another world needs its old code; a command buffer or play mode
 *   needs its old layout; or it has hooks and values, and the new build lacks it.
 * - VARVE_ERR_MISMATCH or VARVE_ERR_LIMIT: its values cannot migrate.
 *
 * `report` may be NULL. Structural, and VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_module_load(varve_world *world, const varve_module_desc *desc,
                                         varve_file_report *report);

/** Loads a build that declares nothing, so a later one finds the module's values as they were left.
 * VARVE_ERR_MISSING if the module is not loaded. */
VARVE_API varve_status varve_module_unload(varve_world *world, const char *name);

/** Whether a module of this name has been loaded, and not unloaded since. */
VARVE_API bool varve_module_is_loaded(const varve_world *world, const char *name);

VARVE_END_DECLARATIONS

#endif
