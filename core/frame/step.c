/* The calls that run systems: a frame in its two halves, and one phase or system on demand. */
#include "core/frame/delivery.h"
#include "core/frame/thread.h"

#include <math.h>

enum {
    /* A host that only runs systems on demand ends no frame of the profile, so that is done for it. */
    MOST_TIMINGS_ON_DEMAND = 4096
};

/* ---- Beginning and ending a run ---- */

static varve_status check_step(varve_schedule *schedule, double delta) {
    varve_world *world = schedule->world;
    if (!(delta >= 0 && delta <= VARVE_LONGEST_TIME)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "a frame's delta must be from 0 to a billion seconds, not %g", delta);
    }
    const varve_system_list *systems = varve_schedule_close_gaps(schedule);
    for (size_t i = 0; i < systems->count; i++) {
        const varve_system *system = systems->items[i];
        for (size_t at = 0; at < system->receive_count; at++) {
            if (!varve_describe(world, system->desc.receives[at])) {
                return VARVE_FAIL(
                    varve_world_host(world), VARVE_ERR_ARGUMENT,
                    "system '%s' receives an event type that was unregistered: replace or remove it",
                    system->name);
            }
        }
    }
    return varve_schedule_check_names(schedule);
}

static varve_status open_run(varve_run *run, varve_world *world, const char *action, double delta) {
    varve_schedule *schedule;
    varve_status status = varve_schedule_begin(world, action, &schedule);
    if (status != VARVE_OK || (status = check_step(schedule, delta)) != VARVE_OK) {
        return status;
    }
    if (!varve_profile_ensure(world)) {
        return VARVE_ERR_MEMORY;
    }
    varve_schedule_plan(schedule);
    *run = (varve_run){.schedule = schedule, .world = world};
    return VARVE_OK;
}

/* Call these around the systems of one half. */
static void enter_half(varve_run *run, bool is_local) {
    varve_busy_enter(&run->world->stepping, "during a step");
    run->world->is_local_step = run->is_local = is_local;
}

static void leave_half(varve_run *run) {
    run->world->is_local_step = false;
    varve_busy_leave(&run->world->stepping);
}

/* Every worker gets room for all that a frame took, since any one of them might do all of the next. */
static void reclaim_scratch(varve_schedule *schedule) {
    const uint32_t workers = varve_jobs_workers(&schedule->desc.jobs);
    size_t taken = 0;
    for (uint32_t i = 0; i < workers; i++) {
        taken += schedule->scratch[i].taken;
    }
    schedule->scratch_peak = VARVE_MAX(schedule->scratch_peak, taken);
    for (uint32_t i = 0; i < workers; i++) {
        varve_scratch_reclaim(&schedule->scratch[i], taken);
    }
}

static varve_status close_run(varve_run *run) {
    reclaim_scratch(run->schedule);
    return run->first.error.status == VARVE_OK
               ? VARVE_OK
               : VARVE_FAIL(varve_world_host(run->world), VARVE_ERR_PARTIAL, "%s", run->first.error.message);
}

/* ---- A frame ---- */

/* Moves the clock by a whole frame, and returns how many fixed steps that holds. */
static uint32_t move_clock(varve_clock *clock, const varve_schedule_desc *desc, double delta) {
    clock->frame++;
    clock->time += delta;
    clock->stopped = false;
    if (desc->fixed_step == 0) {
        return 0;
    }
    const uint32_t steps =
        (uint32_t)fmin(varve_take_periods(&clock->fixed_lag, delta, desc->fixed_step), desc->max_fixed_steps);
    clock->fixed_steps += steps;
    for (uint32_t i = 0; i < steps; i++) {
        clock->fixed_time += desc->fixed_step;
    }
    return steps;
}

static void run_phases(varve_run *run, size_t first, size_t end, double time, double delta) {
    run->time = time;
    run->delta = delta;
    varve_run_phases(run, first, end);
}

/* While time stands still the fixed step never comes. Its readers are asked all the same, so that those that
 * decline hold no events back. */
static void ask_fixed_readers(varve_run *run) {
    const varve_system_list *order = &run->schedule->order;
    for (size_t i = 0; i < order->count; i++) {
        varve_system *system = order->items[i];
        if (system->desc.local == run->is_local && system->receive_count > 0 &&
            varve_schedule_is_fixed(run->schedule, system)) {
            varve_run_admits(run, system);
        }
    }
}

/* Moves a clock, and runs the phases. The simulation's clock may be gone once a system has run. */
static void run_frame(varve_run *run, varve_clock *clock, double delta) {
    const varve_schedule *schedule = run->schedule;
    const double step = schedule->desc.fixed_step;
    double fixed_time = clock->fixed_time;
    const uint32_t steps = move_clock(clock, &schedule->desc, delta);
    const double time = clock->time;
    run->frame = clock->frame;
    run->blend = run->is_local ? schedule->local_blend : varve_fixed_blend(clock, step);
    run->is_stopping = false;
    if (step == 0) {
        run_phases(run, 0, schedule->phases.list.count, time, delta);
        return;
    }
    const size_t first = schedule->first_fixed->place, end = schedule->last_fixed->place + 1;
    run_phases(run, 0, first, time, delta);
    for (uint32_t i = 0; i < steps; i++) {
        run_phases(run, first, end, fixed_time += step, step);
    }
    if (steps == 0 && delta == 0) {
        ask_fixed_readers(run);
    }
    run_phases(run, end, schedule->phases.list.count, time, delta);
}

/* NULL after reporting. */
static varve_clock *write_clock(varve_world *world) {
    const varve_type *type = varve_clock_type(world);
    return type || varve_clock_register(world) == VARVE_OK
               ? varve_state_write(world, type ? type : varve_clock_type(world))
               : NULL;
}

/* False, having run nothing, if there is no memory for the clock. */
static bool step_simulation(varve_run *run, double delta) {
    varve_clock *clock = write_clock(run->world);
    if (!clock) {
        return false;
    }
    varve_profile_next_frame(run->world);
    run->schedule->pace.step_delta = delta;
    run->schedule->awaits_local_half = true;
    run->frame = clock->frame + 1;
    enter_half(run, false);
    varve_delivery_begin_step(run);
    run_frame(run, clock, delta);
    if (run->is_stopping && (clock = write_clock(run->world))) {
        clock->stopped = true;
    } else if (run->is_stopping) {
        varve_run_note_failure(run);
    }
    varve_delivery_end_step(run);
    leave_half(run);
    return true;
}

static void step_local(varve_run *run, double delta) {
    varve_schedule *schedule = run->schedule;
    const varve_clock simulation = varve_schedule_clock(run->world);
    const bool is_alone = !schedule->awaits_local_half;
    schedule->awaits_local_half = false;
    schedule->local_blend =
        varve_pace_advance(&schedule->pace, &simulation, schedule->desc.fixed_step, delta);
    if (is_alone) {
        varve_profile_next_frame(run->world);
    }
    enter_half(run, true);
    run_frame(run, &schedule->local_clock, delta);
    schedule->local_clock.stopped = run->is_stopping;
    if (is_alone) {
        varve_delivery_age_local(run);
    }
    leave_half(run);
}

varve_status varve_step_simulation(varve_world *world, double delta) {
    varve_run run;
    const varve_status status = open_run(&run, world, "step the world", delta);
    if (status != VARVE_OK) {
        return status;
    }
    return step_simulation(&run, delta) ? close_run(&run) : VARVE_ERR_MEMORY;
}

varve_status varve_step_local(varve_world *world, double delta) {
    varve_run run;
    const varve_status status = open_run(&run, world, "step the local systems", delta);
    if (status != VARVE_OK) {
        return status;
    }
    step_local(&run, delta);
    return close_run(&run);
}

static varve_status step(varve_world *world, double delta, bool *stopped) {
    varve_run run;
    const varve_status status = open_run(&run, world, "step the world", delta);
    if (status != VARVE_OK) {
        return status;
    }
    if (!step_simulation(&run, delta)) {
        return VARVE_ERR_MEMORY;
    }
    *stopped = run.is_stopping;
    /* The halves keep the same time here, whatever was done to either clock before. */
    run.schedule->pace =
        (varve_pace){.step_delta = delta, .seen_time = varve_schedule_clock(world).time - delta};
    step_local(&run, delta);
    *stopped |= run.is_stopping;
    return close_run(&run);
}

varve_status varve_step(varve_world *world, double delta) {
    bool stopped;
    return step(world, delta, &stopped);
}

static bool all_are_done(const varve_world *world) {
    size_t place = 0;
    while (varve_system_at(world, place) &&
           varve_system_is_done(world, varve_system_at(world, place)->name)) {
        place++;
    }
    return !varve_system_at(world, place);
}

varve_status varve_loop(varve_world *world, double delta) {
    varve_status status;
    bool stopped = false;
    uint64_t previous = varve_nanoseconds();
    do {
        const uint64_t began = varve_nanoseconds();
        status = step(world, delta == 0 ? (double)(began - previous) * 1e-9 : delta, &stopped);
        previous = began;
    } while (status == VARVE_OK && !stopped && !all_are_done(world));
    return status;
}

varve_clock varve_schedule_local_clock(const varve_world *world) {
    const varve_schedule *schedule = varve_schedule_find(world);
    return schedule ? schedule->local_clock : (varve_clock){0};
}

/* ---- On demand ---- */

/* Enters a half with its clock as it stands. */
static void enter_on_demand(varve_run *run, bool is_local, double delta) {
    const varve_schedule *schedule = run->schedule;
    const varve_clock clock = is_local ? schedule->local_clock : varve_schedule_clock(run->world);
    if (varve_profile_frame_ago(varve_profile_find(run->world), 0)->timings.count >= MOST_TIMINGS_ON_DEMAND) {
        varve_profile_next_frame(run->world);
    }
    run->frame = clock.frame;
    run->time = clock.time;
    run->delta = delta;
    run->blend = is_local && clock.frame > 0 ? schedule->local_blend
                                             : varve_fixed_blend(&clock, schedule->desc.fixed_step);
    enter_half(run, is_local);
}

varve_status varve_run_phase(varve_world *world, const char *phase, double delta) {
    varve_run run;
    varve_status status = open_run(&run, world, "run a phase", delta);
    if (status != VARVE_OK ||
        (status = varve_short_name_check(varve_world_host(world), phase, "phase")) != VARVE_OK) {
        return status;
    }
    const varve_phase *found = varve_phases_find(&run.schedule->phases, phase);
    if (!found) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING, "there is no phase '%s' to run", phase);
    }
    for (int is_local = 0; is_local < 2; is_local++) {
        enter_on_demand(&run, is_local, delta);
        varve_run_phases(&run, found->place, found->place + 1);
        leave_half(&run);
    }
    return close_run(&run);
}

varve_status varve_run_system(varve_world *world, const char *name, double delta) {
    varve_run run;
    varve_status status = open_run(&run, world, "run a system", delta);
    if (status != VARVE_OK ||
        (status = varve_short_name_check(varve_world_host(world), name, "system")) != VARVE_OK) {
        return status;
    }
    varve_system *system = varve_schedule_system(run.schedule, name);
    if (!system) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING, "there is no system '%s' to run", name);
    }
    run.is_forced = true;
    enter_on_demand(&run, system->desc.local, delta);
    varve_run_one(&run, system);
    leave_half(&run);
    return close_run(&run);
}
