#include "core/frame/phases.h"

#include "storage/base/name_map.h"

static const char purpose[] = "the schedule";

_Static_assert(offsetof(varve_phase, name) == 0, "a map by name reads it there");

varve_phase *varve_phases_find(const varve_phases *phases, const char *name) {
    return varve_name_map_find(&phases->by_name, name);
}

static void put(varve_phases *phases, size_t place, varve_phase *phase) {
    phases->list.items[place] = phase;
    phase->place = place;
}

bool varve_phases_insert(varve_memory *memory, varve_phases *phases, size_t place, const char *name,
                         uint32_t build) {
    assert(place <= phases->list.count && !varve_phases_find(phases, name));
    varve_phase *phase;
    if (!VARVE_RESERVE(memory, &phases->list, phases->list.count + 1, purpose) ||
        !varve_map_reserve(memory, &phases->by_name, 1, purpose) ||
        !(phase = varve_allocate(memory, 1, sizeof *phase, purpose))) {
        return false;
    }
    varve_short_name_assign(phase->name, name);
    phase->build = build;
    for (size_t at = phases->list.count++; at > place; at--) {
        put(phases, at, phases->list.items[at - 1]);
    }
    put(phases, place, phase);
    varve_map_insert(&phases->by_name, varve_name_map_key(name), phase);
    return true;
}

void varve_phases_withdraw(varve_memory *memory, varve_phases *phases, uint32_t build) {
    size_t kept = 0;
    for (size_t i = 0; i < phases->list.count; i++) {
        varve_phase *phase = phases->list.items[i];
        if (phase->build == build) {
            varve_map_remove(&phases->by_name, varve_name_map_key(phase->name), phase);
            varve_release(memory, phase, 1, sizeof *phase);
        } else {
            put(phases, kept++, phase);
        }
    }
    phases->list.count = kept;
}

void varve_phases_discard(varve_memory *memory, varve_phases *phases) {
    for (size_t i = 0; i < phases->list.count; i++) {
        varve_release(memory, phases->list.items[i], 1, sizeof(varve_phase));
    }
    VARVE_DISCARD(memory, &phases->list);
    varve_map_discard(memory, &phases->by_name);
}
