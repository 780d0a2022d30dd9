#include "core/frame/progress.h"

varve_timer *varve_progress_write_timer(varve_system *system) {
    varve_world *world = system->world;
    if (system->desc.local) {
        return &system->local_timer;
    }
    return varve_clock_register(world) == VARVE_OK
               ? varve_system_entry_write(world, varve_timers_type(world), system->name)
               : NULL;
}

/* Every turn asks, so the type is found by the id that it had when the step began, unless that has gone. */
static const void *find_entry(const varve_system *system, varve_component known,
                              const varve_type *(*find_type)(const varve_world *world)) {
    const varve_type *type = varve_type_of(&system->world->storage, known);
    return varve_system_entry_find(system->world, type ? type : find_type(system->world), system->name);
}

bool varve_progress_is_done(const varve_schedule *schedule, const varve_system *system) {
    const varve_timer *timer =
        system->desc.local ? &system->local_timer : find_entry(system, schedule->timers, varve_timers_type);
    return timer && timer->done;
}

bool varve_progress_is_off(const varve_schedule *schedule, const varve_system *system) {
    if (system->desc.local) {
        return system->is_locally_off;
    }
    /* Most worlds have no such type, and need look for it again only once they have gained a type. */
    const bool may_have_list =
        schedule->off_list.id || schedule->type_count != system->world->storage.registry.count;
    return may_have_list && find_entry(system, schedule->off_list, varve_off_list_type);
}

/* A list that is empty goes, so switching a system off and on again leaves the checksum as it was. */
static void switch_on(varve_world *world, const char *name) {
    const varve_type *type = varve_off_list_type(world);
    if (varve_system_entry_find(world, type, name)) {
        varve_system_entry_erase(world, type, name);
        if (((const varve_list *)varve_state(world, type))->count == 0) {
            varve_resources_drop(world, (varve_component){type->id});
        }
    }
}

static varve_status switch_off(varve_world *world, const char *name) {
    const varve_status status = varve_off_list_register(world);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_type *type = varve_off_list_type(world);
    const bool had_list = varve_state(world, type) != NULL;
    if (varve_system_entry_find(world, type, name) || varve_system_entry_write(world, type, name)) {
        return VARVE_OK;
    }
    if (!had_list) {
        varve_resources_drop(world, (varve_component){type->id});
    }
    return VARVE_ERR_MEMORY;
}

void varve_progress_hand_over(varve_system *system, varve_system *successor) {
    successor = successor && successor->desc.local == system->desc.local ? successor : NULL;
    varve_inboxes_hand_over(system, successor);
    if (successor) {
        successor->local_timer = system->local_timer;
        successor->is_locally_off = system->is_locally_off;
    } else if (!system->desc.local) {
        varve_system_entry_erase(system->world, varve_timers_type(system->world), system->name);
        switch_on(system->world, system->name);
    }
}

/* ---- Public calls ---- */

static varve_system *find_system(const varve_world *world, const char *name) {
    const varve_schedule *schedule = varve_schedule_find(world);
    return schedule && name ? varve_schedule_system(schedule, name) : NULL;
}

bool varve_system_is_done(const varve_world *world, const char *name) {
    const varve_system *system = find_system(world, name);
    if (system && system->desc.local) {
        return system->local_timer.done;
    }
    /* A world can have the timers of systems that it lacks, from a file. */
    const varve_timer *timer = name ? varve_system_entry_find(world, varve_timers_type(world), name) : NULL;
    return timer && timer->done;
}

bool varve_system_is_on(const varve_world *world, const char *name) {
    const varve_system *system = find_system(world, name);
    return system && !varve_progress_is_off(varve_schedule_find(world), system);
}

varve_status varve_system_toggle(varve_world *world, const char *name, bool on) {
    varve_status status = varve_world_begin_local(world, "switch a system", (varve_component){0});
    if (status != VARVE_OK ||
        (status = varve_short_name_check(varve_world_host(world), name, "system")) != VARVE_OK) {
        return status;
    }
    varve_system *system = find_system(world, name);
    if (!system) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING, "there is no system '%s' to switch",
                          name);
    }
    if (system->desc.local) {
        system->is_locally_off = !on;
        return VARVE_OK;
    }
    if (world->is_local_step) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "a local system cannot switch system '%s', which is not local", name);
    }
    if (!on) {
        return switch_off(world, name);
    }
    switch_on(world, name);
    return VARVE_OK;
}
