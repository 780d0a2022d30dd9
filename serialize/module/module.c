/* A world's modules, and the outline of a load: run the set-up, try all that can fail, then keep one build
 * and drop the other. A module is only a name and the number of its latest build. */
#include "core/frame/reload.h"
#include "core/frame/state.h"
#include "core/scene/scene.h"
#include "core/scene/stack_hooks.h"
#include "core/world/kept.h"
#include "serialize/module/reload.h"
#include "storage/base/hash.h"

static const char purpose[] = "a module";

typedef struct module_entry {
    varve_short_name name;
    uint32_t build; /* one that was unloaded has an empty build */
    bool is_loaded;
} module_entry;

typedef struct module_list {
    varve_attachment attachment;
    VARVE_VECTOR(module_entry) entries;
    uint32_t last_build;
} module_list;

static void detach(varve_attachment *attachment, varve_world *world) {
    module_list *modules = (module_list *)attachment;
    VARVE_DISCARD(&world->storage.memory, &modules->entries);
    varve_release(&world->storage.memory, modules, 1, sizeof *modules);
}

static const varve_attachment_kind modules_kind = {.detach = detach};

static module_entry *find_module(const varve_world *world, const char *name) {
    const module_list *modules = (module_list *)varve_world_attachment(world, &modules_kind);
    for (size_t i = 0; modules && i < modules->entries.count; i++) {
        if (strcmp(modules->entries.items[i].name, name) == 0) {
            return &modules->entries.items[i];
        }
    }
    return NULL;
}

bool varve_module_is_loaded(const varve_world *world, const char *name) {
    const module_entry *entry = world && name ? find_module(world, name) : NULL;
    return entry && entry->is_loaded;
}

/* ---- The set-up ---- */

/* Wraps the world's error callback to keep the first error, since a set-up need not check its calls. */
typedef struct error_recorder {
    void (*on_error)(const varve_error *error, void *user);
    void *user;
    varve_error first;
} error_recorder;

static void record_error(const varve_error *error, void *user) {
    error_recorder *recorder = user;
    if (recorder->first.status == VARVE_OK) {
        recorder->first = *error;
    }
    if (recorder->on_error) {
        recorder->on_error(error, recorder->user);
    }
}

static varve_status run_setup(varve_reload *reload, const varve_module_desc *desc) {
    varve_world *world = reload->world;
    varve_host *host = varve_world_host(world);
    error_recorder recorder = {.on_error = host->on_error, .user = host->user};
    host->on_error = record_error;
    host->user = &recorder;
    varve_setup_resume(world, &reload->setup);
    const bool succeeded = desc->setup(world, desc->user);
    varve_setup_pause(world);
    assert(!varve_host_is_busy(host));
    host->on_error = recorder.on_error;
    host->user = recorder.user;
    if (recorder.first.status != VARVE_OK) {
        /* To the caller, VARVE_ERR_PARTIAL would say that the module was loaded. */
        const varve_status status =
            varve_took_effect(recorder.first.status) ? VARVE_ERR_BUSY : recorder.first.status;
        return VARVE_FAIL(host, status, "cannot load module '%s': %s", reload->name, recorder.first.message);
    }
    return succeeded ? VARVE_OK
                     : VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                                  "cannot load module '%s': its set-up returned false", reload->name);
}

/* ---- Loading ---- */

static void hand_over_external(varve_world *world, varve_build_pair builds) {
    if (world->external) {
        world->external->hand_over(world, builds);
    }
}

static void keep_new_code(varve_world *world, varve_build_pair builds) {
    varve_schedule_keep_drafts(world, builds);
    varve_observers_hand_over(world, builds);
    varve_stack_hooks_reload(world, builds);
    hand_over_external(world, builds);
    varve_behaviours_reload(varve_scene_of(world), builds);
}

static void drop_new_code(varve_world *world, varve_build_pair builds) {
    const varve_build_pair withdrawal = {builds.arriving, VARVE_NO_BUILD};
    varve_schedule_drop_drafts(world, builds);
    varve_observers_hand_over(world, withdrawal);
    varve_stack_hooks_reload(world, withdrawal);
    hand_over_external(world, withdrawal);
    varve_behaviours_drop_drafts(varve_scene_of(world));
}

/* All that can fail. */
static varve_status try_build(varve_reload *reload, const varve_module_desc *desc,
                              varve_file_report *report) {
    varve_status status = desc->setup ? run_setup(reload, desc) : VARVE_OK;
    if (status != VARVE_OK || (status = varve_reload_list_types(reload)) != VARVE_OK ||
        (status = varve_reload_check(reload)) != VARVE_OK ||
        (status = varve_schedule_try_drafts(reload->world, reload->setup.builds)) != VARVE_OK) {
        return status;
    }
    return varve_reload_values(reload, report);
}

static varve_status replace_build(varve_world *world, const varve_module_desc *desc, varve_build_pair builds,
                                  varve_file_report *report) {
    varve_reload reload = {.world = world,
                           .name = desc->name,
                           .setup = {.builds = builds,
                                     .module = varve_hash(desc->name, strlen(desc->name)) | 1,
                                     .first_new_id = (uint32_t)world->storage.registry.count}};
    varve_world_before_retype(world);
    varve_kept_forget_types(world); /* so that a binding registers the new build's types afresh */
    const varve_status status = try_build(&reload, desc, report);
    (status == VARVE_OK ? keep_new_code : drop_new_code)(world, builds);
    varve_reload_close_types(&reload, status == VARVE_OK);
    varve_kept_forget_types(world);
    varve_kept_drop_build(world, status == VARVE_OK ? builds.leaving : builds.arriving);
    varve_world_after_retype(world);
    return status;
}

/* With no set-up, it unloads. */
static varve_status load(varve_world *world, const varve_module_desc *desc, varve_file_report *report) {
    varve_status status =
        varve_busy_check(&world->rolling_back, varve_world_host(world), "replace a module", NULL);
    if (status != VARVE_OK || (status = varve_world_save_external(world, VARVE_TO_KEEP)) != VARVE_OK) {
        return status;
    }
    module_list *modules = varve_world_ensure_attachment(world, &modules_kind, sizeof *modules, purpose);
    if (!modules ||
        !VARVE_RESERVE(&world->storage.memory, &modules->entries, modules->entries.count + 1, purpose)) {
        return VARVE_ERR_MEMORY;
    }
    module_entry *entry = find_module(world, desc->name);
    const varve_build_pair builds = {entry ? entry->build : VARVE_NO_BUILD, modules->last_build + 1};
    if (builds.arriving == VARVE_NO_BUILD) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_LIMIT, "this world has loaded its last module");
    }
    status = replace_build(world, desc, builds, report);
    if (status == VARVE_OK) {
        assert(entry || modules->entries.count < modules->entries.capacity);
        entry = entry ? entry : &modules->entries.items[modules->entries.count++];
        varve_short_name_assign(entry->name, desc->name);
        entry->build = ++modules->last_build;
        entry->is_loaded = desc->setup != NULL;
    }
    return varve_world_end(world, status);
}

varve_status varve_module_load(varve_world *world, const varve_module_desc *desc, varve_file_report *report) {
    varve_notes_clear_report(report);
    varve_status status = varve_scene_begin_between_frames(world, "load a module");
    if (status != VARVE_OK) {
        return status;
    }
    if (!desc || !desc->setup) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "a module needs a set-up function");
    }
    status = varve_short_name_check(varve_world_host(world), desc->name, "module");
    return status == VARVE_OK ? load(world, desc, report) : status;
}

varve_status varve_module_unload(varve_world *world, const char *name) {
    varve_status status = varve_scene_begin_between_frames(world, "unload a module");
    if (status != VARVE_OK ||
        (status = varve_short_name_check(varve_world_host(world), name, "module")) != VARVE_OK) {
        return status;
    }
    if (!varve_module_is_loaded(world, name)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING, "there is no module '%s' to unload",
                          name);
    }
    return load(world, &(varve_module_desc){.name = name}, NULL);
}
