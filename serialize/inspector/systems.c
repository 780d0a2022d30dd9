/* The route `systems`: the schedule's plan and the profile. No snapshot has them, so it runs in a poll. */
#include "core/frame/schedule.h"
#include "serialize/inspector/inspection.h"

enum {
    FRAMES_AVERAGED = 30
};

/* Over the latest frames in which it has an entry. */
static void write_times(varve_reply *reply, const varve_world *world, const char *name) {
    double sum = 0, most = 0;
    uint32_t count = 0;
    for (uint32_t ago = 0; ago < FRAMES_AVERAGED; ago++) {
        const varve_profile_entry entry = varve_profile_get(world, name, ago);
        count += entry.name != NULL;
        sum += entry.seconds;
        most = VARVE_MAX(most, entry.seconds);
    }
    varve_reply_number(reply, "seconds", count > 0 ? sum / count : 0);
    varve_reply_number(reply, "most_seconds", most);
}

static void write_name(varve_reply *reply, const varve_world *world, varve_component component) {
    const varve_component_desc *desc = varve_describe(world, component);
    if (desc) {
        varve_reply_text(reply, NULL, desc->name);
    }
}

static void write_accesses(varve_reply *reply, const varve_system *system, bool writes) {
    varve_reply_open(reply, writes ? "writes" : "reads", '[');
    for (size_t i = 0; i < system->access_count; i++) {
        if (system->accesses[i].writes == writes) {
            write_name(reply, system->world, system->accesses[i].component);
        }
    }
    varve_reply_close(reply, ']');
}

static void write_events(varve_reply *reply, const varve_system *system, bool sends) {
    varve_reply_open(reply, sends ? "sends" : "receives", '[');
    for (size_t i = 0; i < (sends ? system->send_count : system->receive_count); i++) {
        write_name(reply, system->world, (sends ? system->desc.sends : system->desc.receives)[i]);
    }
    varve_reply_close(reply, ']');
}

static void write_system(varve_reply *reply, const varve_schedule *schedule, const varve_system *system) {
    const varve_system_desc *desc = &system->desc;
    varve_reply_open(reply, NULL, '{');
    varve_reply_text(reply, "name", desc->name);
    varve_reply_text(reply, "phase", system->phase);
    varve_reply_count(reply, "stage", system->placement.stage);
    varve_reply_count(reply, "wave", system->placement.wave);
    varve_reply_flag(reply, "fixed", varve_schedule_is_fixed(schedule, system));
    varve_reply_flag(reply, "local", desc->local);
    varve_reply_flag(reply, "exclusive", desc->exclusive);
    varve_reply_flag(reply, "off", !varve_system_is_on(system->world, desc->name));
    varve_reply_flag(reply, "done", varve_system_is_done(system->world, desc->name));
    write_times(reply, system->world, desc->name);
    write_accesses(reply, system, false);
    write_accesses(reply, system, true);
    write_events(reply, system, false);
    write_events(reply, system, true);
    varve_reply_close(reply, '}');
}

/* The entries of the latest frame that are no system's time. False after reporting. */
static bool write_zones(varve_exchange *exchange) {
    const varve_world *world = exchange->inspection->world;
    const size_t count = varve_profile_entries(world, 0, NULL, 0);
    varve_profile_entry *entries = varve_exchange_array(exchange, count, sizeof *entries);
    if (!entries) {
        return false;
    }
    varve_profile_entries(world, 0, entries, count);
    varve_reply_open(exchange->reply, "zones", '[');
    for (size_t i = 0; i < count; i++) {
        if (entries[i].counter != 0 || !varve_system_is_on(world, entries[i].name)) {
            varve_reply_open(exchange->reply, NULL, '{');
            varve_reply_text(exchange->reply, "name", entries[i].name);
            varve_reply_number(exchange->reply, "counter", (double)entries[i].counter);
            write_times(exchange->reply, world, entries[i].name);
            varve_reply_close(exchange->reply, '}');
        }
    }
    varve_reply_close(exchange->reply, ']');
    return true;
}

bool varve_poll_systems(varve_exchange *exchange) {
    const varve_world *world = exchange->inspection->world;
    varve_schedule *schedule = varve_schedule_find(world);
    varve_reply_count(exchange->reply, "workers", varve_schedule_measure(world).workers);
    varve_reply_open(exchange->reply, "systems", '[');
    if (schedule) {
        varve_schedule_plan(schedule);
        for (size_t i = 0; i < schedule->plan.count; i++) {
            write_system(exchange->reply, schedule, schedule->plan.items[i]);
        }
    }
    varve_reply_close(exchange->reply, ']');
    return write_zones(exchange);
}
