#include "core/frame/reload.h"

#include "core/frame/progress.h"

static const char purpose[] = "a module's systems";

static uint32_t build_of_system(const void *item) {
    return (*(varve_system *const *)item)->build;
}

/* A draft may take the name of one of the leaving build's systems. */
static varve_status check_name(varve_schedule *schedule, const char *name, const void *builds) {
    const varve_build_pair *pair = builds;
    const varve_vertex *known = varve_constraints_vertex(&schedule->graph, name);
    const bool is_taken =
        known && (known->is_drafted || (known->system && known->system->build != pair->leaving));
    return is_taken ? varve_schedule_refuse_name(schedule, name) : VARVE_OK;
}

varve_status varve_schedule_draft(varve_world *world, const varve_system_desc *desc,
                                  varve_build_pair builds) {
    varve_schedule *schedule;
    varve_system *system;
    varve_status status = varve_schedule_begin(world, "add a system", &schedule);
    if (status != VARVE_OK) {
        return status;
    }
    if (!VARVE_RESERVE(&world->storage.memory, &schedule->drafts, schedule->drafts.count + 1, purpose)) {
        return VARVE_ERR_MEMORY;
    }
    if ((status = varve_schedule_make_system(schedule, desc, check_name, &builds, &system)) != VARVE_OK) {
        return status;
    }
    system->vertex->is_drafted = true;
    system->build = builds.arriving;
    /* A behaviour may still add the scene's systems after it. */
    system->rank = varve_schedule_close_gaps(schedule)->count;
    assert(schedule->drafts.count < schedule->drafts.capacity);
    schedule->drafts.items[schedule->drafts.count++] = system;
    return VARVE_OK;
}

varve_status varve_schedule_try_drafts(varve_world *world, varve_build_pair builds) {
    varve_schedule *schedule = varve_schedule_find(world);
    const size_t total = schedule ? varve_schedule_close_gaps(schedule)->count + schedule->drafts.count : 0;
    if (total == 0) {
        return VARVE_OK;
    }
    const varve_system_list *drafts = &schedule->drafts;
    varve_system_list next = {0};
    if (!varve_schedule_reserve(schedule, drafts->count) ||
        !VARVE_RESERVE(&world->storage.memory, &next, total, purpose)) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t rank = 0, draft = 0; next.count < total; next.count++) {
        const bool is_due = draft < drafts->count && drafts->items[draft]->rank == rank;
        next.items[next.count] = is_due ? drafts->items[draft++] : schedule->systems.items[rank++];
    }
    VARVE_HAND_OVER(&next, build_of_system, builds);
    varve_schedule_exchange_all(schedule, &next);
    schedule->former = next;
    return varve_schedule_order(schedule);
}

/* The successor, if any, inherits `last_run`. Otherwise it would see every entity as newly added. */
static void retire(varve_schedule *schedule, varve_system *system) {
    varve_system *successor = system->vertex->system;
    if (successor) {
        VARVE_EXCHANGE(size_t, successor->bookmark, system->bookmark);
    }
    varve_progress_hand_over(system, successor);
    varve_schedule_destroy_system(schedule, system);
}

void varve_schedule_keep_drafts(varve_world *world, varve_build_pair builds) {
    varve_schedule *schedule = varve_schedule_find(world);
    if (!schedule) {
        return;
    }
    for (size_t i = 0; i < schedule->former.count; i++) {
        varve_system *system = schedule->former.items[i];
        if (system->build == builds.leaving) {
            retire(schedule, system);
        }
    }
    for (size_t i = 0; i < schedule->systems.count; i++) {
        schedule->systems.items[i]->vertex->is_drafted = false;
        varve_inboxes_visit_journals(schedule->systems.items[i], varve_journal_reload);
    }
    VARVE_DISCARD(&world->storage.memory, &schedule->former);
    VARVE_DISCARD(&world->storage.memory, &schedule->drafts);
}

void varve_schedule_drop_drafts(varve_world *world, varve_build_pair builds) {
    varve_schedule *schedule = varve_schedule_find(world);
    if (!schedule) {
        return;
    }

    if (schedule->former.capacity > 0) { /* they were tried */
        varve_schedule_exchange_all(schedule, &schedule->former);
    }
    for (size_t i = 0; i < schedule->drafts.count; i++) {
        schedule->drafts.items[i]->vertex->is_drafted = false;
        varve_schedule_destroy_system(schedule, schedule->drafts.items[i]);
    }
    varve_phases_withdraw(&world->storage.memory, &schedule->phases, builds.arriving);
    VARVE_DISCARD(&world->storage.memory, &schedule->former);
    VARVE_DISCARD(&world->storage.memory, &schedule->drafts);
    varve_schedule_forget_order(schedule);
}
