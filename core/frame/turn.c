#include "core/frame/turn.h"

#include "core/frame/delivery.h"
#include "core/frame/progress.h"

/* ---- Failures ---- */

void varve_run_note_failure(varve_run *run) {
    const varve_error *error = varve_last_error(run->world);
    if (run->first.error.status == VARVE_OK) {
        varve_report(&run->first, VARVE_ERR_PARTIAL, "%sframe %" PRIu64 " met %s: %s",
                     run->is_local ? "local " : "", run->frame, varve_status_name(error->status),
                     error->message);
    }
}

static void report_for_system(varve_run *run, const varve_system *system, const varve_error *cause) {
    if (cause->status != VARVE_OK) {
        varve_report(varve_world_host(run->world), cause->status, "system '%s': %s", system->name,
                     cause->message);
        varve_run_note_failure(run);
    }
}

void varve_run_blame(varve_run *run, const varve_system *system) {
    report_for_system(run, system, varve_last_error(run->world));
}

/* ---- A system's turn ---- */

bool varve_run_admits(varve_run *run, varve_system *system) {
    system->frames_without_turn = 0;
    if (varve_progress_is_done(run->schedule, system)) {
        return false;
    }
    varve_error cause;
    cause.status = VARVE_OK;
    const bool may_run = (run->is_forced || !varve_progress_is_off(run->schedule, system)) &&
                         varve_system_condition_holds(system, &cause);
    report_for_system(run, system, &cause);
    if (may_run || system->receive_count == 0) {
        return may_run;
    }
    if ((system->desc.local && !varve_inboxes_update(system, varve_delivery_time(run->schedule))) ||
        !varve_inboxes_decline(system, varve_schedule_is_fixed(run->schedule, system))) {
        varve_run_blame(run, system);
    }
    return false;
}

/* Adds the system's invocations to the wave. Its events count as read only once nothing can stop the turn. */
static bool join_wave(varve_run *run, varve_system *system) {
    varve_schedule *schedule = run->schedule;
    varve_split *split = &system->split;
    const bool has_journals = system->desc.local && system->receive_count > 0;
    if (!varve_inboxes_open(system, has_journals ? varve_delivery_time(schedule) : (varve_journal_time){0}) ||
        varve_system_prepare_invocations(system, varve_jobs_workers(&schedule->desc.jobs)) != VARVE_OK ||
        !VARVE_RESERVE(&run->world->storage.memory, &schedule->wave, schedule->wave.count + split->count,
                       "the schedule")) {
        split->count = 0;
        varve_inboxes_close(system);
        return false;
    }
    varve_inboxes_mark_read(system);
    if (split->count == 0) {
        varve_inboxes_close(system); /* an `each` system whose query is empty has no end to its turn */
    } else {
        varve_system_hold_sent_types(system);
    }
    assert(schedule->wave.count + split->count <= schedule->wave.capacity);
    for (size_t i = 0; i < split->count; i++) {
        schedule->wave.items[schedule->wave.count++] = split->pieces.items[i];
    }
    return true;
}

/* Decides whether the system runs now, and if so has it join the wave. False after reporting. */
static bool begin_turn(varve_run *run, varve_system *system) {
    if (!varve_run_admits(run, system)) {
        return true;
    }
    double delta = run->delta;
    if (system->desc.interval > 0 && !run->is_forced) {
        varve_timer *timer = varve_progress_write_timer(system);
        if (!timer) {
            return false;
        }
        delta = varve_take_periods(&timer->lag, delta, system->desc.interval) * system->desc.interval;
        if (delta == 0) {
            varve_inboxes_wait(system, varve_schedule_is_fixed(run->schedule, system));
            return true;
        }
    }
    system->epoch = run->world->epoch;
    system->scratch = run->schedule->scratch;
    system->context = (varve_context){.world = run->world,
                                      .query = system->query,
                                      .last_run = run->world->bookmarks.items[system->bookmark].seen,
                                      .frame = run->frame,
                                      .time = run->time,
                                      .delta = (float)delta,
                                      .blend = run->blend,
                                      .user = system->desc.user};
    return join_wave(run, system);
}

static void end_turn(varve_run *run, varve_system *system) {
    varve_error cause;
    const uint32_t verdicts = varve_system_apply_results(system, &cause);
    varve_inboxes_close(system);
    report_for_system(run, system, &cause);
    run->is_stopping |= (verdicts & VARVE_STOP) != 0;
    if (verdicts & VARVE_DONE) {
        varve_timer *timer = varve_progress_write_timer(system);
        if (timer) {
            timer->done = true;
        } else {
            varve_run_blame(run, system);
        }
    }
}

/* ---- Waves, stages and phases ---- */

/* Nothing can refuse a write through a pointer, but it moves its component's tick. */
static void look_for_stray_writes(varve_run *run, varve_system *const *systems, size_t count,
                                  varve_tick before) {
    const varve_storage *storage = &run->world->storage;
    for (uint32_t id = 1; id < storage->registry.count; id++) {
        const varve_component_ticks *ticks = &storage->head.ticks[id];
        const varve_type *type = VARVE_MAX(ticks->row_written, ticks->run_written) > before
                                     ? storage->registry.items[id].type
                                     : NULL;
        if (type && !varve_type_is_local(type)) {
            varve_report(varve_world_host(run->world), VARVE_ERR_ARGUMENT,
                         "local system '%s'%s wrote to '%s', which is not VARVE_LOCAL", systems[0]->name,
                         count > 1 ? ", or one that ran beside it," : "", type->desc.name);
            varve_run_note_failure(run);
            return;
        }
    }
}

static void run_wave(varve_run *run, varve_system *const *systems, size_t count) {
    varve_schedule *schedule = run->schedule;
    schedule->wave.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!begin_turn(run, systems[i])) {
            varve_run_blame(run, systems[i]);
        }
    }
    if (schedule->wave.count == 0) {
        return;
    }
    const varve_tick before = run->is_local ? varve_mark(run->world) : 0;
    if (systems[0]->desc.exclusive) {
        assert(count == 1 && schedule->wave.count == 1);
        varve_system_run_exclusive(systems[0]);
    } else if (varve_work_run(run->world, &schedule->desc.jobs, schedule->wave.items, schedule->wave.count) !=
               VARVE_OK) {
        varve_run_note_failure(run);
    }
    if (run->is_local) {
        look_for_stray_writes(run, systems, count, before);
    }
    const varve_tick tick = varve_mark(run->world);
    for (size_t i = 0; i < count; i++) {
        /* A system that restored or cleared the world must see those changes in its next run. */
        if (systems[i]->split.count > 0 && systems[i]->epoch == run->world->epoch) {
            run->world->bookmarks.items[systems[i]->bookmark].seen = tick;
        }
    }
}

/* Runs the stage that begins at this place in the plan, and returns where the next does. */
static size_t run_stage(varve_run *run, size_t start) {
    assert(run->schedule->is_planned && start < run->schedule->plan.count);
    varve_system *const *plan = run->schedule->plan.items;
    const size_t count = run->schedule->plan.count, stage = plan[start]->placement.stage;
    size_t end = start;
    while (end < count && plan[end]->placement.stage == stage) {
        const size_t first = end;
        while (end < count && plan[end]->placement.stage == stage &&
               plan[end]->placement.wave == plan[first]->placement.wave) {
            end++;
        }
        run_wave(run, plan + first, end - first);
    }
    for (size_t i = start; i < end; i++) {
        if (run->schedule->order.items[i]->split.count > 0) {
            end_turn(run, run->schedule->order.items[i]);
        }
    }
    return end;
}

void varve_run_phases(varve_run *run, size_t first, size_t end) {
    const varve_system_list *plan = &run->schedule->plan;
    const size_t offset = run->is_local ? run->schedule->phases.list.count : 0;
    for (size_t at = 0; at < plan->count && plan->items[at]->placement.phase < offset + end;) {
        at = plan->items[at]->placement.phase < offset + first ? at + 1 : run_stage(run, at);
    }
}

void varve_run_one(varve_run *run, varve_system *system) {
    run_wave(run, &system, 1);
    if (system->split.count > 0) {
        end_turn(run, system);
    }
}
