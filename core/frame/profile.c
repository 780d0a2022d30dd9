#include "core/frame/profile.h"

#include "core/frame/thread.h"
#include "storage/base/name_map.h"

static const char purpose[] = "the profile";

_Static_assert(offsetof(varve_zone, name) == 0, "a map by name reads it there");

enum {
    DEFAULT_FRAMES = 2
};

/* ---- Making and ending ---- */

static void discard_frames(varve_profile *profile) {
    varve_memory *memory = &profile->world->storage.memory;
    for (uint32_t i = 0; profile->frames && i < profile->desc.frames; i++) {
        VARVE_DISCARD(memory, &profile->frames[i].timings);
        VARVE_DISCARD(memory, &profile->frames[i].totals);
    }
    varve_release(memory, profile->frames, profile->desc.frames, sizeof *profile->frames);
}

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_profile *profile = (varve_profile *)(void *)attachment;
    varve_memory *memory = &world->storage.memory;
    discard_frames(profile);
    for (size_t i = 0; i < profile->zones.count; i++) {
        varve_release(memory, profile->zones.items[i], 1, sizeof(varve_zone));
    }
    VARVE_DISCARD(memory, &profile->zones);
    VARVE_DISCARD(memory, &profile->open);
    varve_map_discard(memory, &profile->zones_by_name);
    varve_release(memory, profile, 1, sizeof *profile);
}

static const varve_attachment_kind profile_kind = {.detach = detach};

static bool set_up(varve_profile *profile, varve_profile_desc desc) {
    desc.frames = desc.frames ? desc.frames : DEFAULT_FRAMES;
    varve_profile_frame *frames =
        varve_allocate(&profile->world->storage.memory, desc.frames, sizeof *frames, purpose);
    if (!frames) {
        return false;
    }
    discard_frames(profile);
    frames[0].start = varve_nanoseconds();
    profile->desc = desc;
    profile->frames = frames;
    profile->latest = 0;
    return true;
}

const varve_profile *varve_profile_find(const varve_world *world) {
    const varve_profile *profile = world ? (void *)varve_world_attachment(world, &profile_kind) : NULL;
    return profile && profile->frames ? profile : NULL;
}

varve_profile *varve_profile_ensure(varve_world *world) {
    varve_profile *profile = varve_world_ensure_attachment(world, &profile_kind, sizeof *profile, purpose);
    if (!profile) {
        return NULL;
    }
    profile->world = world;
    return profile->frames || set_up(profile, (varve_profile_desc){0}) ? profile : NULL;
}

varve_status varve_profile_configure(varve_world *world, const varve_profile_desc *desc) {
    const char *action = "configure the profile";
    const varve_status status = varve_world_begin(world, action);
    if (status != VARVE_OK) {
        return status;
    }
    varve_host *host = varve_world_host(world);
    const varve_profile_desc given = desc ? *desc : (varve_profile_desc){0};
    if (!given.begin != !given.end) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "a profiler needs both begin and end");
    }
    if (given.frames > VARVE_MAX_PROFILE_FRAMES) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "a profile of %" PRIu32 " frames is past the limit of %u",
                          given.frames, VARVE_MAX_PROFILE_FRAMES);
    }
    varve_profile *profile = varve_profile_ensure(world);
    if (!profile) {
        return VARVE_ERR_MEMORY;
    }
    if (varve_busy_check(&world->stepping, host, action, NULL) != VARVE_OK) {
        return VARVE_ERR_BUSY;
    }
    if (profile->open.count > 0) {
        varve_report_busy(host, action, "inside a zone", "call varve_profile_end first");
        return VARVE_ERR_BUSY;
    }
    return set_up(profile, given) ? VARVE_OK : VARVE_ERR_MEMORY;
}

/* ---- Zones ---- */

const varve_zone *varve_profile_zone(varve_profile *profile, const char *name) {
    const varve_zone *known = varve_name_map_find(&profile->zones_by_name, name);
    varve_memory *memory = &profile->world->storage.memory;
    varve_zone *zone;
    if (known || !VARVE_RESERVE(memory, &profile->zones, profile->zones.count + 1, purpose) ||
        !varve_map_reserve(memory, &profile->zones_by_name, 1, purpose) ||
        !(zone = varve_allocate(memory, 1, sizeof *zone, purpose))) {
        return known;
    }
    varve_short_name_assign(zone->name, name);
    zone->index = profile->zones.count;
    profile->zones.items[profile->zones.count++] = zone;
    varve_map_insert(&profile->zones_by_name, varve_name_map_key(name), zone);
    return zone;
}

/* ---- Recording ---- */

static varve_profile_frame *latest_frame(const varve_profile *profile) {
    return &profile->frames[profile->latest % profile->desc.frames];
}

static varve_total *total_of(varve_profile *profile, const varve_zone *zone) {
    assert(zone->index < profile->zones.count && !varve_world_host(profile->world)->parallel);
    varve_profile_frame *frame = latest_frame(profile);
    if (!VARVE_RESERVE(&profile->world->storage.memory, &frame->totals, profile->zones.count, purpose)) {
        return NULL;
    }
    while (frame->totals.count <= zone->index) {
        frame->totals.items[frame->totals.count++] = (varve_total){0};
    }
    return &frame->totals.items[zone->index];
}

varve_timing varve_timing_begin(const varve_profile *profile, const varve_zone *zone, uint32_t worker) {
    if (profile->desc.begin) {
        varve_host_enter(varve_world_host(profile->world));
        profile->desc.begin(zone->name, worker, profile->desc.user);
        varve_host_leave(varve_world_host(profile->world));
    }
    return (varve_timing){.zone = zone, .start = varve_nanoseconds(), .worker = worker};
}

void varve_timing_end(const varve_profile *profile, varve_timing *timing) {
    timing->end = varve_nanoseconds();
    if (profile->desc.end) {
        varve_host_enter(varve_world_host(profile->world));
        profile->desc.end(timing->zone->name, timing->worker, profile->desc.user);
        varve_host_leave(varve_world_host(profile->world));
    }
}

/* Makes room for one timing, and returns its zone's total. */
static varve_total *reserve_timing(varve_profile *profile, const varve_zone *zone) {
    varve_profile_frame *frame = latest_frame(profile);
    return VARVE_RESERVE(&profile->world->storage.memory, &frame->timings, frame->timings.count + 1, purpose)
               ? total_of(profile, zone)
               : NULL;
}

bool varve_profile_record(varve_profile *profile, const varve_timing *timing) {
    varve_total *total = reserve_timing(profile, timing->zone);
    if (total) {
        varve_profile_frame *frame = latest_frame(profile);
        assert(frame->timings.count < frame->timings.capacity);
        frame->timings.items[frame->timings.count++] = *timing;
        total->nanoseconds += timing->end - timing->start;
        total->is_timed = true;
    }
    return total != NULL;
}

/* Begins a public call that records. */
static varve_status enter(varve_world *world, varve_profile **profile) {
    if (!world) {
        return VARVE_ERR_ARGUMENT;
    }
    if (varve_host_check_serial(varve_world_host(world), "record in the profile",
                                "count with varve_context_publish") != VARVE_OK) {
        return VARVE_ERR_BUSY;
    }
    return (*profile = varve_profile_ensure(world)) ? VARVE_OK : VARVE_ERR_MEMORY;
}

varve_status varve_profile_next_frame(varve_world *world) {
    varve_profile *profile;
    const varve_status status = enter(world, &profile);
    if (status == VARVE_OK) {
        profile->latest++;
        varve_profile_frame *frame = latest_frame(profile);
        frame->start = varve_nanoseconds();
        frame->timings.count = frame->totals.count = 0;
    }
    return status;
}

varve_status varve_profile_begin(varve_world *world, const char *name) {
    varve_profile *profile;
    varve_status status = enter(world, &profile);
    if (status != VARVE_OK ||
        (status = varve_short_name_check(varve_world_host(world), name, "zone")) != VARVE_OK) {
        return status;
    }
    const varve_zone *zone = varve_profile_zone(profile, name);
    if (!zone || !VARVE_RESERVE(&world->storage.memory, &profile->open, profile->open.count + 1, purpose)) {
        return VARVE_ERR_MEMORY;
    }
    const size_t depth = profile->open.count++;
    const varve_timing timing = varve_timing_begin(profile, zone, 0);
    profile->open.items[depth] = timing;
    return VARVE_OK;
}

varve_status varve_profile_end(varve_world *world) {
    varve_profile *profile;
    const varve_status status = enter(world, &profile);
    if (status != VARVE_OK) {
        return status;
    }
    if (profile->open.count == 0) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING, "the profile has no open zone to end");
    }
    varve_timing timing = profile->open.items[profile->open.count - 1];
    if (!reserve_timing(profile, timing.zone)) {
        return VARVE_ERR_MEMORY;
    }
    profile->open.count--;
    varve_timing_end(profile, &timing);
    return varve_profile_record(profile, &timing) ? VARVE_OK : VARVE_ERR_MEMORY;
}

varve_status varve_profile_count(varve_world *world, const char *name, int64_t amount) {
    varve_profile *profile;
    varve_status status = enter(world, &profile);
    if (status != VARVE_OK ||
        (status = varve_short_name_check(varve_world_host(world), name, "counter")) != VARVE_OK) {
        return status;
    }
    const varve_zone *zone = varve_profile_zone(profile, name);
    varve_total *total = zone ? total_of(profile, zone) : NULL;
    if (!total) {
        return VARVE_ERR_MEMORY;
    }
    total->counter = varve_counter_sum(total->counter, amount);
    total->is_counted = true;
    return VARVE_OK;
}

/* ---- Reading ---- */

const varve_profile_frame *varve_profile_frame_ago(const varve_profile *profile, uint32_t frames_ago) {
    return profile && frames_ago < profile->desc.frames && frames_ago <= profile->latest
               ? &profile->frames[(profile->latest - frames_ago) % profile->desc.frames]
               : NULL;
}

static varve_profile_entry entry_of(const varve_profile_frame *frame, const varve_zone *zone) {
    const varve_total *total =
        zone && zone->index < frame->totals.count ? &frame->totals.items[zone->index] : NULL;
    return total && (total->is_timed || total->is_counted)
               ? (varve_profile_entry){zone->name, (double)total->nanoseconds * 1e-9, total->counter}
               : (varve_profile_entry){0};
}

varve_profile_entry varve_profile_get(const varve_world *world, const char *name, uint32_t frames_ago) {
    const varve_profile *profile = varve_profile_find(world);
    const varve_profile_frame *frame = varve_profile_frame_ago(profile, frames_ago);
    return frame && name ? entry_of(frame, varve_name_map_find(&profile->zones_by_name, name))
                         : (varve_profile_entry){0};
}

size_t varve_profile_entries(const varve_world *world, uint32_t frames_ago, varve_profile_entry *entries,
                             size_t capacity) {
    const varve_profile *profile = varve_profile_find(world);
    const varve_profile_frame *frame = varve_profile_frame_ago(profile, frames_ago);
    size_t count = 0;
    for (size_t i = 0; frame && i < frame->totals.count; i++) {
        const varve_profile_entry entry = entry_of(frame, profile->zones.items[i]);
        if (entry.name && count++ < capacity && entries) {
            entries[count - 1] = entry;
        }
    }
    return count;
}
