#include "core/frame/delivery.h"

#include "core/frame/progress.h"

varve_journal_time varve_delivery_time(const varve_schedule *schedule) {
    return (varve_journal_time){varve_schedule_clock(schedule->world).frame, schedule->desc.max_rollback,
                                false};
}

/* ---- What the queues ask ---- */

/* A cursor may have come in a snapshot or a file, from a system of this name that received other events. */
static bool reads_queue(const varve_system *system, const varve_type *queue) {
    const varve_component event = varve_lookup(system->world, queue->desc.name + strlen(VARVE_QUEUE_PREFIX));
    return varve_components_have(system->desc.receives, system->receive_count, event.id) &&
           (!system->desc.local || varve_type_is_local(queue));
}

/* See the table in readers.h. */
static uint64_t first_wanted(const varve_world *world, const varve_type *type, const varve_queue *queue) {
    const varve_schedule *schedule = varve_schedule_find(world);
    const varve_reader *readers = queue->readers.items;
    uint64_t first = varve_queue_aged_end(queue);
    for (size_t i = 0; i < queue->readers.count; i++) {
        const varve_reader *reader = &readers[i], *pause = varve_reader_pause(queue, reader);
        const uint64_t wanted = VARVE_MAX(reader->cursor, pause ? pause->cursor : 0);
        i += pause != NULL;
        const bool is_behind = wanted < first && memchr(reader->system, 0, sizeof reader->system);
        const varve_system *system = is_behind ? varve_schedule_system(schedule, reader->system) : NULL;
        if (system && reads_queue(system, type) && !varve_progress_is_done(schedule, system) &&
            (varve_schedule_is_fixed(schedule, system) ||
             !(pause || varve_progress_is_off(schedule, system)))) {
            first = wanted;
        }
    }
    return first;
}

/* Call this as a frame ends. A local system that is done or off may get no turn in which to say so. Nor does
 * one on a server, which takes no local steps. */
static void pass_over_if_idle(const varve_schedule *schedule, varve_system *system) {
    if (!system->desc.local) {
        return;
    }
    const bool is_abandoned = ++system->frames_without_turn > schedule->desc.max_rollback &&
                              varve_inboxes_backlog(system) > VARVE_MAX_EVENT_BACKLOG;
    if (is_abandoned || system->local_timer.done || system->is_locally_off) {
        varve_inboxes_decline(system, varve_schedule_is_fixed(schedule, system));
    }
}

/* The host ends a frame of its own. */
static varve_status before_advance(varve_world *world) {
    varve_schedule *schedule = varve_schedule_find(world);
    const varve_journal_time now = varve_delivery_time(schedule);
    for (size_t i = 0; i < schedule->systems.count; i++) {
        varve_system *system = schedule->systems.items[i];
        if (!system) {
            continue;
        }
        pass_over_if_idle(schedule, system);
        if (!varve_inboxes_hold(system, now, false)) {
            return varve_last_error(world)->status;
        }
        varve_inboxes_visit_journals(system, varve_journal_close_frame);
    }
    return VARVE_OK;
}

static void closed(varve_world *world, varve_component event) {
    const varve_system_list *systems = &varve_schedule_find(world)->systems;
    for (size_t i = 0; i < systems->count; i++) {
        const varve_system *system = systems->items[i];
        for (size_t at = 0; system && at < system->receive_count; at++) {
            if (system->inbox[at].journal && system->desc.receives[at].id == event.id) {
                varve_journal_discard(system->inbox[at].journal);
            }
        }
    }
}

bool varve_delivery_install(varve_schedule *schedule) {
    static const varve_queue_hooks hooks = {before_advance, closed, first_wanted};
    return varve_queues_set_hooks(schedule->world, &hooks);
}

/* ---- Around a step ---- */

static void update_inboxes(varve_run *run, varve_journal_time now) {
    const varve_system_list *order = &run->schedule->order;
    for (size_t i = 0; i < order->count; i++) {
        varve_system *system = order->items[i];
        if (system->receive_count == 0) {
            continue;
        }
        if (now.ends_step) {
            pass_over_if_idle(run->schedule, system);
        }
        if (!varve_inboxes_update(system, now)) {
            varve_run_blame(run, system);
        }
    }
}

void varve_delivery_begin_step(varve_run *run) {
    update_inboxes(run, varve_delivery_time(run->schedule));
}

void varve_delivery_end_step(varve_run *run) {
    varve_journal_time now = varve_delivery_time(run->schedule);
    now.ends_step = true;
    update_inboxes(run, now);
    varve_queues_age(run->world, false);
}

void varve_delivery_age_local(varve_run *run) {
    const varve_system_list *order = &run->schedule->order;
    const varve_journal_time now = varve_delivery_time(run->schedule);
    for (size_t i = 0; i < order->count; i++) {
        if (!varve_inboxes_hold(order->items[i], now, true)) {
            varve_run_blame(run, order->items[i]);
        }
    }
    varve_queues_age(run->world, true);
}
