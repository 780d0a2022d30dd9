/* Setting a schedule up: its settings, its phases and its systems. */
#include "core/frame/schedule.h"

#include "core/frame/delivery.h"
#include "core/frame/progress.h"
#include "core/frame/reload.h"

static const char purpose[] = "the schedule";

enum {
    DEFAULT_MAX_FIXED_STEPS = 8,
    DEFAULT_MAX_ROLLBACK = 256
};

static const char *const built_in_phases[] = {VARVE_PHASE_INPUT,   VARVE_PHASE_PRE_PHYSICS,
                                              VARVE_PHASE_PHYSICS, VARVE_PHASE_POST_PHYSICS,
                                              VARVE_PHASE_UPDATE,  VARVE_PHASE_RENDER};

/* ---- Making and ending ---- */

static void discard_scratch(varve_schedule *schedule) {
    for (uint32_t i = 0; schedule->scratch && i < varve_jobs_workers(&schedule->desc.jobs); i++) {
        varve_scratch_discard(&schedule->scratch[i]);
    }
}

static void discard_workers(varve_schedule *schedule) {
    discard_scratch(schedule);
    varve_release(&schedule->world->storage.memory, schedule->scratch,
                  varve_jobs_workers(&schedule->desc.jobs), sizeof *schedule->scratch);
    varve_thread_pool_destroy(schedule->pool);
}

static void compact(varve_attachment *attachment, varve_world *world) {
    varve_schedule *schedule = (varve_schedule *)(void *)attachment;
    if (!varve_is_busy(&world->stepping)) {
        varve_schedule_close_gaps(schedule);
        for (size_t i = 0; i < schedule->systems.count; i++) {
            varve_system_discard_invocations(schedule->systems.items[i]);
            varve_inboxes_visit_journals(schedule->systems.items[i], varve_journal_compact);
        }
        discard_scratch(schedule);
        VARVE_DISCARD(&world->storage.memory, &schedule->wave);
    }
}

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_schedule *schedule = (varve_schedule *)(void *)attachment;
    varve_memory *memory = &world->storage.memory;
    varve_schedule_close_gaps(schedule);
    for (size_t i = 0; i < schedule->systems.count; i++) {
        varve_constraints_unlink(schedule->systems.items[i]);
        varve_schedule_destroy_system(schedule, schedule->systems.items[i]);
    }
    discard_workers(schedule);
    varve_phases_discard(memory, &schedule->phases);
    VARVE_DISCARD(memory, &schedule->systems);
    varve_planner_discard(memory, &schedule->planner);
    VARVE_DISCARD(memory, &schedule->order);
    VARVE_DISCARD(memory, &schedule->plan);
    VARVE_DISCARD(memory, &schedule->wave);
    varve_map_discard(memory, &schedule->graph.vertices);
    varve_release(memory, schedule, 1, sizeof *schedule);
}

static const varve_attachment_kind schedule_kind = {.detach = detach, .compact = compact};

static void report_to_world(const varve_error *error, void *world) {
    varve_report(varve_world_host(world), error->status, "%s", error->message);
}

/* Applies settings that have been checked. */
static varve_status set_up(varve_schedule *schedule, varve_schedule_desc desc) {
    varve_world *world = schedule->world;
    varve_thread_pool *pool = NULL;
    if (desc.threads > 1) {
        pool = varve_thread_pool_create(
            &(varve_thread_pool_desc){desc.threads, world->storage.memory.allocator, report_to_world, world});
        if (!pool) {
            return varve_last_error(world)->status;
        }
        desc.jobs = varve_thread_pool_jobs(pool);
    }
    const uint32_t workers = varve_jobs_workers(&desc.jobs);
    varve_scratch *scratch = varve_allocate(&world->storage.memory, workers, sizeof *scratch, purpose);
    if (!scratch) {
        varve_thread_pool_destroy(pool);
        return VARVE_ERR_MEMORY;
    }
    for (uint32_t i = 0; i < workers; i++) {
        varve_scratch_init(&scratch[i], world);
    }
    discard_workers(schedule);
    desc.max_fixed_steps = desc.max_fixed_steps ? desc.max_fixed_steps : DEFAULT_MAX_FIXED_STEPS;
    desc.max_rollback = desc.max_rollback ? desc.max_rollback : DEFAULT_MAX_ROLLBACK;
    schedule->desc = desc;
    schedule->pool = pool;
    schedule->scratch = scratch;
    return VARVE_OK;
}

varve_schedule *varve_schedule_find(const varve_world *world) {
    return world ? (varve_schedule *)(void *)varve_world_attachment(world, &schedule_kind) : NULL;
}

varve_status varve_schedule_begin(varve_world *world, const char *action, varve_schedule **begun) {
    varve_status status = varve_world_begin(world, action);
    if (status != VARVE_OK) {
        return status;
    }
    if ((status = varve_busy_check(&world->stepping, varve_world_host(world), action, NULL)) != VARVE_OK ||
        (status = varve_clock_register(world)) != VARVE_OK) {
        return status;
    }
    varve_schedule *schedule = *begun =
        varve_world_ensure_attachment(world, &schedule_kind, sizeof *schedule, purpose);
    if (!schedule) {
        return VARVE_ERR_MEMORY;
    }
    schedule->timers = varve_lookup(world, VARVE_TIMERS_NAME);
    const varve_type *off_list = varve_off_list_type(world);
    schedule->off_list = (varve_component){off_list ? off_list->id : 0};
    schedule->type_count = world->storage.registry.count;
    if (schedule->scratch) {
        return VARVE_OK;
    }
    schedule->world = world;
    if (!varve_delivery_install(schedule)) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = schedule->phases.list.count; i < VARVE_DETAIL_LENGTH(built_in_phases); i++) {
        if (!varve_phases_insert(&world->storage.memory, &schedule->phases, i, built_in_phases[i], 0)) {
            return VARVE_ERR_MEMORY;
        }
    }
    schedule->first_fixed = varve_phases_find(&schedule->phases, VARVE_PHASE_PRE_PHYSICS);
    schedule->last_fixed = varve_phases_find(&schedule->phases, VARVE_PHASE_POST_PHYSICS);
    return set_up(schedule, (varve_schedule_desc){0});
}

varve_status varve_schedule_configure(varve_world *world, const varve_schedule_desc *desc) {
    const varve_schedule_desc given = desc ? *desc : (varve_schedule_desc){0};
    varve_schedule *schedule;
    varve_status status = varve_schedule_begin(world, "configure the schedule", &schedule);
    if (status != VARVE_OK || (status = varve_jobs_check(varve_world_host(world), &given.jobs)) != VARVE_OK) {
        return status;
    }
    if (given.threads > 0 && given.jobs.run) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "a schedule takes `threads` or `jobs`, not both");
    }
    if (!varve_is_period(given.fixed_step)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "a fixed step must be 0, or " VARVE_PERIODS);
    }
    return set_up(schedule, given);
}

varve_schedule_stats varve_schedule_measure(const varve_world *world) {
    const varve_schedule *schedule = varve_schedule_find(world);
    return schedule ? (varve_schedule_stats){varve_jobs_workers(&schedule->desc.jobs), schedule->scratch_peak}
                    : (varve_schedule_stats){.workers = 1};
}

/* ---- Phases ---- */

/* A phase outlives the module build that added it, so it is no error for a later build to add it again. */
static varve_status add_phase(varve_world *world, const char *name, const char *before, uint32_t build) {
    varve_schedule *schedule;
    varve_status status = varve_schedule_begin(world, "add a phase", &schedule);
    if (status != VARVE_OK ||
        (status = varve_short_name_check(varve_world_host(world), name, "phase")) != VARVE_OK) {
        return status;
    }
    varve_phases *phases = &schedule->phases;
    if (varve_phases_find(phases, name)) {
        return build ? VARVE_OK
                     : VARVE_FAIL(varve_world_host(world), VARVE_ERR_EXISTS, "there is a phase '%s' already",
                                  name);
    }
    const varve_phase *next = before ? varve_phases_find(phases, before) : NULL;
    if (before && !next) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "cannot put phase '%s' before unknown phase '%s'", name, before);
    }
    varve_schedule_forget_order(schedule);
    return varve_phases_insert(&world->storage.memory, phases, next ? next->place : phases->list.count, name,
                               build)
               ? VARVE_OK
               : VARVE_ERR_MEMORY;
}

varve_status varve_phase_add(varve_world *world, const char *name, const char *before) {
    varve_setup *setup = varve_setup_pause(world);
    const varve_status status = add_phase(world, name, before, setup ? setup->builds.arriving : 0);
    varve_setup_resume(world, setup);
    return status;
}

/* ---- Systems ---- */

varve_status varve_schedule_make_system(varve_schedule *schedule, const varve_system_desc *desc,
                                        varve_name_check *check, const void *argument, varve_system **made) {
    varve_memory *memory = &schedule->world->storage.memory;
    varve_system *system;
    varve_status status = varve_system_create(schedule->world, desc, &system);
    if (status != VARVE_OK) {
        return status;
    }
    status = check(schedule, system->name, argument);
    if (status == VARVE_OK && !(system->in_phase = varve_phases_find(&schedule->phases, system->phase))) {
        status = VARVE_FAIL(memory->host, VARVE_ERR_MISSING, "system '%s' is in unknown phase '%s'",
                            system->name, system->phase);
    }
    if (status != VARVE_OK) {
        varve_system_destroy(system);
        return status;
    }
    if (!varve_planner_reserve(memory, &schedule->planner, system) ||
        !varve_constraints_acquire(memory, &schedule->graph, system)) {
        varve_schedule_destroy_system(schedule, system);
        return VARVE_ERR_MEMORY;
    }
    *made = system;
    return VARVE_OK;
}

void varve_schedule_destroy_system(varve_schedule *schedule, varve_system *system) {
    varve_constraints_release(&schedule->world->storage.memory, &schedule->graph, system);
    varve_planner_release(&schedule->planner, system);
    varve_system_destroy(system);
}

varve_status varve_schedule_refuse_name(varve_schedule *schedule, const char *name) {
    return VARVE_FAIL(varve_world_host(schedule->world), VARVE_ERR_EXISTS, "there is a system '%s' already",
                      name);
}

bool varve_schedule_reserve(varve_schedule *schedule, size_t more) {
    varve_memory *memory = &schedule->world->storage.memory;
    const size_t total = schedule->systems.count + more;
    return VARVE_RESERVE(memory, &schedule->systems, total, purpose) &&
           VARVE_RESERVE(memory, &schedule->order, total, purpose) &&
           VARVE_RESERVE(memory, &schedule->plan, total, purpose);
}

const varve_system_list *varve_schedule_close_gaps(varve_schedule *schedule) {
    varve_system_list *systems = &schedule->systems;
    if (schedule->gap_count == 0) {
        return systems;
    }
    size_t kept = 0;
    for (size_t i = 0; i < systems->count; i++) {
        if (systems->items[i]) {
            systems->items[i]->rank = kept;
            systems->items[kept++] = systems->items[i];
        }
    }
    systems->count = kept;
    schedule->gap_count = 0;
    return systems;
}

/* Exchanges one system for another. With either NULL, it adds or removes. */
static void exchange(varve_schedule *schedule, varve_system *old, varve_system *system) {
    varve_system_list *systems = &schedule->systems;
    assert(old ? systems->items[old->rank] == old : system && systems->count < systems->capacity);
    const size_t rank = old ? old->rank : systems->count++;
    varve_schedule_forget_order(schedule);
    systems->items[rank] = system;
    if (old) {
        varve_constraints_unlink(old);
    }
    if (system) {
        system->rank = rank;
        varve_constraints_link(system);
    } else if (++schedule->gap_count > systems->count / 2) {
        varve_schedule_close_gaps(schedule);
    }
}

void varve_schedule_exchange_all(varve_schedule *schedule, varve_system_list *systems) {
    assert(schedule->gap_count == 0);
    varve_schedule_forget_order(schedule);
    for (size_t i = 0; i < schedule->systems.count; i++) {
        varve_constraints_unlink(schedule->systems.items[i]);
    }
    VARVE_EXCHANGE(varve_system_list, schedule->systems, *systems);
    for (size_t i = 0; i < schedule->systems.count; i++) {
        schedule->systems.items[i]->rank = i;
        varve_constraints_link(schedule->systems.items[i]);
    }
}

static varve_status check_name(varve_schedule *schedule, const char *name, const void *replaces) {
    const bool exists = varve_schedule_system(schedule, name) != NULL;
    if (exists == *(const bool *)replaces) {
        return VARVE_OK;
    }
    return exists ? varve_schedule_refuse_name(schedule, name)
                  : VARVE_FAIL(varve_world_host(schedule->world), VARVE_ERR_MISSING,
                               "there is no system '%s' to replace", name);
}

/* Puts a system in the place of an old one, which may be NULL, unless that leaves no order. */
static varve_status try_exchange(varve_schedule *schedule, varve_system *old, varve_system *system) {
    if (!varve_schedule_reserve(schedule, 1)) {
        return VARVE_ERR_MEMORY;
    }
    exchange(schedule, old, system);
    if (varve_constraints_allow(&schedule->graph, system)) {
        return VARVE_OK;
    }
    const varve_status status = varve_schedule_order(schedule); /* which names the systems at fault */
    assert(status == VARVE_ERR_CYCLE);
    exchange(schedule, system, old);
    return status;
}

static varve_status install(varve_world *world, const varve_system_desc *desc, bool replaces) {
    varve_schedule *schedule;
    varve_system *system;
    varve_status status =
        varve_schedule_begin(world, replaces ? "replace a system" : "add a system", &schedule);
    if (status != VARVE_OK ||
        (status = varve_schedule_make_system(schedule, desc, check_name, &replaces, &system)) != VARVE_OK) {
        return status;
    }
    varve_system *old = system->vertex->system;
    if ((status = try_exchange(schedule, old, system)) != VARVE_OK) {
        varve_schedule_destroy_system(schedule, system);
    } else if (old) {
        varve_progress_hand_over(old, system);
        varve_schedule_destroy_system(schedule, old);
    }
    return status;
}

varve_status varve_system_add(varve_world *world, const varve_system_desc *desc) {
    varve_setup *setup = varve_setup_pause(world);
    const varve_status status =
        setup ? varve_schedule_draft(world, desc, setup->builds) : install(world, desc, false);
    varve_setup_resume(world, setup);
    return status;
}

varve_status varve_system_replace(varve_world *world, const varve_system_desc *desc) {
    return install(world, desc, true);
}

varve_status varve_system_remove(varve_world *world, const char *name) {
    varve_schedule *schedule;
    varve_status status = varve_schedule_begin(world, "remove a system", &schedule);
    if (status != VARVE_OK ||
        (status = varve_short_name_check(varve_world_host(world), name, "system")) != VARVE_OK) {
        return status;
    }
    varve_system *system = varve_schedule_system(schedule, name);
    if (!system) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING, "there is no system '%s' to remove",
                          name);
    }
    exchange(schedule, system, NULL);
    varve_progress_hand_over(system, NULL);
    varve_schedule_destroy_system(schedule, system);
    return VARVE_OK;
}

const varve_system_desc *varve_system_at(const varve_world *world, size_t place) {
    varve_schedule *schedule = varve_schedule_find(world);
    return schedule && varve_schedule_order(schedule) == VARVE_OK && place < schedule->order.count
               ? &schedule->order.items[place]->desc
               : NULL;
}
