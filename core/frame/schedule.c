/* Setting a schedule up: its settings, its phases and its systems. */
#include "core/frame/schedule.h"

#include "core/frame/clock.h"
#include "core/frame/reload.h"
#include "storage/base/hash.h"

static const char purpose[] = "the schedule";

enum {
    DEFAULT_MAX_FIXED_STEPS = 8
};

static const varve_phase built_in_phases[] = {
    {.name = VARVE_PHASE_INPUT},        {.name = VARVE_PHASE_PRE_PHYSICS}, {.name = VARVE_PHASE_PHYSICS},
    {.name = VARVE_PHASE_POST_PHYSICS}, {.name = VARVE_PHASE_UPDATE},      {.name = VARVE_PHASE_RENDER},
};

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
        for (size_t i = 0; i < schedule->systems.count; i++) {
            varve_system_discard_invocations(schedule->systems.items[i]);
        }
        discard_scratch(schedule);
        VARVE_DISCARD(&world->storage.memory, &schedule->wave);
    }
}

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_schedule *schedule = (varve_schedule *)(void *)attachment;
    varve_memory *memory = &world->storage.memory;
    for (size_t i = 0; i < schedule->systems.count; i++) {
        varve_system_destroy(schedule->systems.items[i]);
    }
    discard_workers(schedule);
    VARVE_DISCARD(memory, &schedule->phases);
    VARVE_DISCARD(memory, &schedule->systems);
    VARVE_DISCARD(memory, &schedule->constraints);
    VARVE_DISCARD(memory, &schedule->order);
    VARVE_DISCARD(memory, &schedule->plan);
    VARVE_DISCARD(memory, &schedule->wave);
    varve_map_discard(memory, &schedule->by_name);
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
    if (!schedule || schedule->scratch) {
        return schedule ? VARVE_OK : VARVE_ERR_MEMORY;
    }
    schedule->world = world;
    if (!VARVE_RESERVE(&world->storage.memory, &schedule->phases, VARVE_DETAIL_LENGTH(built_in_phases),
                       purpose)) {
        return VARVE_ERR_MEMORY;
    }
    memcpy(schedule->phases.items, built_in_phases, sizeof built_in_phases);
    schedule->phases.count = VARVE_DETAIL_LENGTH(built_in_phases);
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

size_t varve_schedule_phase(const varve_schedule *schedule, const char *name) {
    size_t place = 0;
    while (place < schedule->phases.count && strcmp(schedule->phases.items[place].name, name) != 0) {
        place++;
    }
    return place;
}

/* A phase outlives the module build that added it, so it is no error for a later build to add it again. */
static varve_status add_phase(varve_world *world, const char *name, const char *before, uint32_t build) {
    varve_schedule *schedule;
    varve_status status = varve_schedule_begin(world, "add a phase", &schedule);
    if (status != VARVE_OK ||
        (status = varve_short_name_check(varve_world_host(world), name, "phase")) != VARVE_OK) {
        return status;
    }
    const size_t count = schedule->phases.count,
                 place = before ? varve_schedule_phase(schedule, before) : count;
    if (varve_schedule_phase(schedule, name) < count) {
        return build ? VARVE_OK
                     : VARVE_FAIL(varve_world_host(world), VARVE_ERR_EXISTS, "there is a phase '%s' already",
                                  name);
    }
    if (before && place == count) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "cannot put phase '%s' before unknown phase '%s'", name, before);
    }
    if (!VARVE_RESERVE(&world->storage.memory, &schedule->phases, count + 1, purpose)) {
        return VARVE_ERR_MEMORY;
    }
    varve_phase *phase = &schedule->phases.items[place];
    memmove(phase + 1, phase, (schedule->phases.count++ - place) * sizeof *phase);
    varve_short_name_assign(phase->name, name);
    phase->build = build;
    return varve_schedule_order(schedule);
}

varve_status varve_phase_add(varve_world *world, const char *name, const char *before) {
    varve_setup *setup = varve_setup_pause(world);
    const varve_status status = add_phase(world, name, before, setup ? setup->builds.arriving : 0);
    varve_setup_resume(world, setup);
    return status;
}

/* ---- Systems ---- */

static uint64_t key_of(const char *name) {
    return varve_hash(name, strlen(name));
}

varve_system *varve_schedule_system(const varve_schedule *schedule, const char *name) {
    const uint64_t key = key_of(name);
    size_t probe = 0;
    varve_system *system;
    while ((system = varve_map_next(&schedule->by_name, key, &probe)) && strcmp(system->name, name) != 0) {
    }
    return system;
}

/* Exchanges one system for another in the lists. With either NULL, it adds or removes. */
static void exchange(varve_schedule *schedule, const varve_system *old, varve_system *system) {
    varve_system_list *systems = &schedule->systems;
    assert(old ? systems->items[old->rank] == old : system && systems->count < systems->capacity);
    const size_t rank = old ? old->rank : systems->count++;
    if (old) {
        varve_map_remove(&schedule->by_name, key_of(old->name), old);
    }
    if (system) {
        system->rank = rank;
        systems->items[rank] = system;
        varve_map_insert(&schedule->by_name, key_of(system->name), system);
        return;
    }
    systems->count--;
    for (size_t i = rank; i < systems->count; i++) {
        systems->items[i] = systems->items[i + 1];
        systems->items[i]->rank = i;
    }
}

varve_status varve_schedule_check_place(varve_schedule *schedule, const varve_system *system, bool is_taken) {
    varve_host *host = varve_world_host(schedule->world);
    if (is_taken) {
        return VARVE_FAIL(host, VARVE_ERR_EXISTS, "there is a system '%s' already", system->name);
    }
    if (varve_schedule_phase(schedule, system->phase) == schedule->phases.count) {
        return VARVE_FAIL(host, VARVE_ERR_MISSING, "system '%s' is in unknown phase '%s'", system->name,
                          system->phase);
    }
    return VARVE_OK;
}

static size_t count_constraints(varve_system *const *systems, size_t count) {
    size_t constraints = 0;
    for (size_t i = 0; i < count; i++) {
        constraints += systems[i]->after_count + systems[i]->before_count;
    }
    return constraints;
}

bool varve_schedule_reserve(varve_schedule *schedule, varve_system *const *more, size_t count) {
    varve_memory *memory = &schedule->world->storage.memory;
    const size_t total = schedule->systems.count + count;
    const size_t constraints =
        count_constraints(schedule->systems.items, schedule->systems.count) + count_constraints(more, count);
    return VARVE_RESERVE(memory, &schedule->systems, total, purpose) &&
           VARVE_RESERVE(memory, &schedule->order, total, purpose) &&
           VARVE_RESERVE(memory, &schedule->plan, total, purpose) &&
           VARVE_RESERVE(memory, &schedule->constraints, constraints, purpose) &&
           varve_map_reserve(memory, &schedule->by_name, count, purpose);
}

void varve_schedule_exchange_all(varve_schedule *schedule, varve_system_list *systems) {
    for (size_t i = 0; i < schedule->systems.count; i++) {
        varve_map_remove(&schedule->by_name, key_of(schedule->systems.items[i]->name),
                         schedule->systems.items[i]);
    }
    VARVE_EXCHANGE(varve_system_list, schedule->systems, *systems);
    for (size_t i = 0; i < schedule->systems.count; i++) {
        schedule->systems.items[i]->rank = i;
        varve_map_insert(&schedule->by_name, key_of(schedule->systems.items[i]->name),
                         schedule->systems.items[i]);
    }
}

static varve_status check_place(varve_schedule *schedule, varve_system *system, bool replaces) {
    const bool exists = varve_schedule_system(schedule, system->name) != NULL;
    if (replaces && !exists) {
        return VARVE_FAIL(varve_world_host(schedule->world), VARVE_ERR_MISSING,
                          "there is no system '%s' to replace", system->name);
    }
    const varve_status status = varve_schedule_check_place(schedule, system, exists && !replaces);
    return status != VARVE_OK || varve_schedule_reserve(schedule, &system, 1) ? status : VARVE_ERR_MEMORY;
}

static varve_status install(varve_world *world, const varve_system_desc *desc, bool replaces) {
    varve_schedule *schedule;
    varve_system *system;
    varve_status status =
        varve_schedule_begin(world, replaces ? "replace a system" : "add a system", &schedule);
    if (status != VARVE_OK || (status = varve_system_create(world, desc, &system)) != VARVE_OK) {
        return status;
    }
    varve_system *old = varve_schedule_system(schedule, system->name);
    if ((status = check_place(schedule, system, replaces)) == VARVE_OK) {
        exchange(schedule, old, system);
        if ((status = varve_schedule_order(schedule)) != VARVE_OK) {
            exchange(schedule, system, old);
            varve_schedule_order(schedule);
        }
    }
    if (status != VARVE_OK) {
        varve_system_destroy(system);
    } else if (old) {
        varve_system_erase_state(old, system);
        varve_system_destroy(old);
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
    varve_system_erase_state(system, NULL);
    varve_system_destroy(system);
    return varve_schedule_order(schedule);
}

const varve_system_desc *varve_system_at(const varve_world *world, size_t place) {
    const varve_schedule *schedule = varve_schedule_find(world);
    return schedule && place < schedule->order.count ? &schedule->order.items[place]->desc : NULL;
}
