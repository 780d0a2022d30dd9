/* One frame: the phases in order. Each stage of a phase runs wave by wave, and then its results are applied.
 *
 * Once the clock has advanced, the frame runs to its end, and failures are only recorded. An exclusive system
 * may clear, restore or swap the world, so nothing here keeps a pointer to a resource while a system runs. */
#include "core/frame/clock.h"
#include "core/frame/schedule.h"
#include "core/frame/thread.h"

#include <math.h>

typedef struct frame {
    varve_schedule *schedule;
    varve_world *world;
    uint64_t number;
    double time;
    double delta;
    float blend;
    bool is_stopping;
    varve_host first; /* keeps the first failure */
} frame;

/* ---- Failures ---- */

/* Records the world's last error as the frame's failure, unless it has one. */
static void note_failure(frame *now) {
    const varve_error *error = varve_last_error(now->world);
    if (now->first.error.status == VARVE_OK) {
        varve_report(&now->first, VARVE_ERR_PARTIAL, "frame %" PRIu64 " met %s: %s", now->number,
                     varve_status_name(error->status), error->message);
    }
}

static void report_for_system(frame *now, const varve_system *system, const varve_error *cause) {
    if (cause->status != VARVE_OK) {
        varve_report(varve_world_host(now->world), cause->status, "system '%s': %s", system->name,
                     cause->message);
        note_failure(now);
    }
}

/* ---- A system's turn ---- */

/* NULL after reporting. */
static varve_timer *write_timer(const varve_system *system) {
    varve_world *world = system->world;
    return varve_clock_register(world) == VARVE_OK
               ? varve_system_entry_write(world, varve_timers_type(world), system->name)
               : NULL;
}

/* Finds the system's cursor in a queue, and makes both if need be. A new reader starts at the oldest pending
 * event, and has missed none. NULL after reporting. */
static const varve_reader *find_reader(const varve_system *system, varve_component event,
                                       const varve_type **queue) {
    varve_world *world = system->world;
    if (!(*queue = varve_queue_register(world, event))) {
        return NULL;
    }
    const varve_reader *known = varve_system_entry_find(world, *queue, system->name);
    varve_reader *added = known ? NULL : varve_system_entry_write(world, *queue, system->name);
    if (added) {
        added->cursor = ((const varve_queue *)varve_state(world, *queue))->dropped;
    }
    return known ? known : added;
}

/* Notes which events this turn will see. The cursors move only once nothing can stop the turn. */
static bool open_inboxes(varve_system *system) {
    for (size_t i = 0; i < system->receive_count; i++) {
        const varve_reader *reader = find_reader(system, system->desc.receives[i], &system->inbox[i].queue);
        if (!reader) {
            return false;
        }
        system->inbox[i].from = reader->cursor;
        system->inbox[i].to = varve_queue_end(varve_state(system->world, system->inbox[i].queue));
    }
    return true;
}

static void move_cursors(const varve_system *system) {
    for (size_t i = 0; i < system->receive_count; i++) {
        if (system->inbox[i].from != system->inbox[i].to) {
            varve_reader *reader =
                varve_system_entry_write(system->world, system->inbox[i].queue, system->name);
            assert(reader); /* open_inboxes made it, so this allocated nothing */
            reader->cursor = system->inbox[i].to;
        }
    }
}

/* Decides whether the system runs now, and if so adds its invocations to the wave. False after reporting. */
static bool begin_turn(frame *now, varve_system *system) {
    varve_schedule *schedule = now->schedule;
    varve_error cause;
    if (varve_system_is_done(now->world, system->name)) {
        return true;
    }
    const bool condition_holds = varve_system_condition_holds(system, &cause);
    report_for_system(now, system, &cause);
    if (!condition_holds) {
        return true;
    }
    double delta = now->delta;
    if (system->desc.interval > 0) {
        varve_timer *timer = write_timer(system);
        if (!timer) {
            return false;
        }
        delta = varve_take_periods(&timer->lag, delta, system->desc.interval) * system->desc.interval;
        if (delta == 0) {
            return true;
        }
    }
    system->epoch = now->world->epoch;
    system->scratch = schedule->scratch;
    system->context = (varve_context){.world = now->world,
                                      .query = system->query,
                                      .last_run = now->world->bookmarks.items[system->bookmark].seen,
                                      .frame = now->number,
                                      .time = now->time,
                                      .delta = (float)delta,
                                      .blend = now->blend,
                                      .user = system->desc.user};
    varve_split *split = &system->split;
    if (!open_inboxes(system) ||
        varve_system_prepare_invocations(system, varve_jobs_workers(&schedule->desc.jobs)) != VARVE_OK ||
        !VARVE_RESERVE(&now->world->storage.memory, &schedule->wave, schedule->wave.count + split->count,
                       "the schedule")) {
        split->count = 0;
        return false;
    }
    move_cursors(system);
    assert(schedule->wave.count + split->count <= schedule->wave.capacity);
    for (size_t i = 0; i < split->count; i++) {
        schedule->wave.items[schedule->wave.count++] = split->pieces.items[i];
    }
    return true;
}

static void end_turn(frame *now, varve_system *system) {
    varve_error cause;
    const uint32_t verdicts = varve_system_apply_results(system, &cause);
    report_for_system(now, system, &cause);
    now->is_stopping |= (verdicts & VARVE_STOP) != 0;
    if (verdicts & VARVE_DONE) {
        varve_timer *timer = write_timer(system);
        if (timer) {
            timer->done = true;
        } else {
            report_for_system(now, system, varve_last_error(now->world));
        }
    }
}

/* ---- Waves, stages and phases ---- */

static void run_wave(frame *now, varve_system *const *systems, size_t count) {
    varve_schedule *schedule = now->schedule;
    schedule->wave.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!begin_turn(now, systems[i])) {
            report_for_system(now, systems[i], varve_last_error(now->world));
        }
    }
    if (schedule->wave.count == 0) {
        return;
    }
    if (systems[0]->desc.exclusive) {
        assert(count == 1 && schedule->wave.count == 1);
        schedule->wave.items[0]->kind->perform(schedule->wave.items[0], 0);
    } else if (varve_work_run(now->world, &schedule->desc.jobs, schedule->wave.items, schedule->wave.count) !=
               VARVE_OK) {
        note_failure(now);
    }
    const varve_tick tick = varve_mark(now->world);
    for (size_t i = 0; i < count; i++) {
        /* A system that restored or cleared the world must see those changes in its next run. */
        if (systems[i]->split.count > 0 && systems[i]->epoch == now->world->epoch) {
            now->world->bookmarks.items[systems[i]->bookmark].seen = tick;
        }
    }
}

/* Runs the stage that begins at this place in the plan, and returns where the next does. */
static size_t run_stage(frame *now, size_t start) {
    assert(now->schedule->is_planned && start < now->schedule->plan.count);
    varve_system *const *plan = now->schedule->plan.items;
    const size_t count = now->schedule->plan.count, stage = plan[start]->placement.stage;
    size_t end = start;
    while (end < count && plan[end]->placement.stage == stage) {
        const size_t first = end;
        while (end < count && plan[end]->placement.stage == stage &&
               plan[end]->placement.wave == plan[first]->placement.wave) {
            end++;
        }
        run_wave(now, plan + first, end - first);
    }
    for (size_t i = start; i < end; i++) {
        if (now->schedule->order.items[i]->split.count > 0) {
            end_turn(now, now->schedule->order.items[i]);
        }
    }
    return end;
}

/* Runs the phases from `first` up to `end`. */
static void run_phases(frame *now, size_t first, size_t end, double time, double delta) {
    const varve_system_list *plan = &now->schedule->plan;
    now->time = time;
    now->delta = delta;
    for (size_t at = 0; at < plan->count && plan->items[at]->placement.phase < end;) {
        at = plan->items[at]->placement.phase < first ? at + 1 : run_stage(now, at);
    }
}

/* ---- The frame ---- */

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

static void run_frame(frame *now, varve_clock *clock, double delta) {
    varve_schedule *schedule = now->schedule;
    const double step = schedule->desc.fixed_step;
    double fixed_time = clock->fixed_time;
    const uint32_t steps = move_clock(clock, &schedule->desc, delta);
    const double time = clock->time;
    now->number = clock->frame;
    now->blend = step > 0 ? (float)fmin(fmax(clock->fixed_lag / step, 0), 1) : 1;

    /* Every reader has a cursor from the first frame on, so one that runs later can tell what it missed. */
    for (size_t i = 0; i < schedule->order.count; i++) {
        if (!open_inboxes(schedule->order.items[i])) {
            report_for_system(now, schedule->order.items[i], varve_last_error(now->world));
        }
    }
    if (step == 0) {
        run_phases(now, 0, schedule->phases.list.count, time, delta);
        return;
    }
    const size_t first = varve_schedule_phase(schedule, VARVE_PHASE_PRE_PHYSICS);
    const size_t end = varve_schedule_phase(schedule, VARVE_PHASE_POST_PHYSICS) + 1;
    run_phases(now, 0, first, time, delta);
    for (uint32_t i = 0; i < steps; i++) {
        run_phases(now, first, end, fixed_time += step, step);
    }
    run_phases(now, end, schedule->phases.list.count, time, delta);
}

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

static varve_status step(varve_world *world, double delta, bool *stopped) {
    varve_schedule *schedule;
    varve_status status = varve_schedule_begin(world, "step the world", &schedule);
    if (status != VARVE_OK || (status = check_step(schedule, delta)) != VARVE_OK) {
        return status;
    }
    varve_clock *clock =
        varve_profile_ensure(world) ? varve_state_write(world, varve_clock_type(world)) : NULL;
    if (!clock) {
        return VARVE_ERR_MEMORY;
    }
    varve_schedule_plan(schedule);
    varve_profile_next_frame(world);

    frame now = {.schedule = schedule, .world = world};
    varve_busy_enter(&world->stepping, "during a step");
    run_frame(&now, clock, delta);
    if ((*stopped = now.is_stopping)) {
        clock = varve_clock_register(world) == VARVE_OK ? varve_state_write(world, varve_clock_type(world))
                                                        : NULL;
        if (clock) {
            clock->stopped = true;
        } else {
            note_failure(&now);
        }
    }
    varve_busy_leave(&world->stepping);
    varve_events_advance(world);
    reclaim_scratch(schedule);
    return now.first.error.status == VARVE_OK
               ? VARVE_OK
               : VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL, "%s", now.first.error.message);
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
