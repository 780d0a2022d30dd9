#include "core/links/slot_list.h"

enum {
    FEW = sizeof((varve_slot_list *)NULL)->few / sizeof(uint32_t),
    FIRST_CAPACITY = 16, /* a cache line of slots */
    MOST_IN_RUN = 512,
    LEAST_GROWTH = 4096, /* of the heap, in bytes */
};

void *varve_index_memory_take(varve_index_memory memory, size_t size) {
    void *block = varve_heap_take(memory.heap, size);
    const size_t growth = VARVE_MAX(size * 2, VARVE_MAX(memory.heap->bytes / 4, LEAST_GROWTH));
    return block || !varve_heap_grow(memory.source, memory.heap, growth, "a field index")
               ? block
               : varve_heap_take(memory.heap, size);
}

void varve_index_memory_give(varve_index_memory memory, void *block) {
    varve_heap_give(memory.source, memory.heap, block, SIZE_MAX);
}

static uint32_t *slots_of(const varve_slot_list *run) {
    assert(!run->has_runs);
    return run->capacity ? run->slots : (uint32_t *)run->few;
}

static size_t item_size(const varve_slot_list *list) {
    return list->has_runs ? sizeof *list->runs : sizeof *list->slots;
}

void varve_slot_list_discard(varve_index_memory memory, varve_slot_list *list) {
    for (uint32_t i = 0; list->has_runs && i < list->count; i++) {
        varve_slot_list_discard(memory, &list->runs[i]);
    }
    if (list->capacity) {
        varve_index_memory_give(memory, list->slots);
    }
    *list = (varve_slot_list){0};
}

/* ---- Searching ---- */

/* How many of a run's slots are below this one. It has no branch that depends on them. */
static uint32_t count_below(const varve_slot_list *run, uint32_t slot) {
    const uint32_t *slots = slots_of(run), *low = slots;
    uint32_t left = run->count;
    for (; left > 1; left -= left / 2) {
        low += low[left / 2 - 1] < slot ? left / 2 : 0;
    }
    return (uint32_t)(low - slots) + (left == 1 && *low < slot);
}

/* The first run that reaches this slot, or else the last. A list without runs is its own. */
static varve_slot_list *run_for(const varve_slot_list *list, uint32_t slot) {
    if (!list->has_runs) {
        return (varve_slot_list *)list;
    }
    uint32_t low = 0;
    for (uint32_t high = list->count - 1; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const varve_slot_list *run = &list->runs[middle];
        if (slots_of(run)[run->count - 1] < slot) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return &list->runs[low];
}

varve_slot_span varve_slot_list_after(const varve_slot_list *list, uint32_t after) {
    const varve_slot_list *run = run_for(list, after + 1);
    const uint32_t *slots = slots_of(run);
    return (varve_slot_span){slots + (after ? count_below(run, after + 1) : 0), slots + run->count};
}

/* ---- Inserting ---- */

/* Makes room for one more slot, or run. */
static bool make_room(varve_index_memory memory, varve_slot_list *list) {
    if (list->count < VARVE_MAX(list->capacity, FEW)) {
        return true;
    }
    const uint32_t capacity = VARVE_MAX(list->count * 2, FIRST_CAPACITY);
    void *items = varve_index_memory_take(memory, capacity * item_size(list));
    if (!items) {
        return false;
    }
    memcpy(items, list->capacity ? list->slots : list->few, list->count * item_size(list));
    if (list->capacity) {
        varve_index_memory_give(memory, list->slots);
    }
    list->slots = items;
    list->capacity = capacity & INT32_MAX;
    return true;
}

/* Moves the upper half of the full run in which a slot belongs to a new run. */
static bool split(varve_index_memory memory, varve_slot_list *list, uint32_t slot) {
    if (!list->has_runs) {
        varve_slot_list *runs = varve_index_memory_take(memory, FIRST_CAPACITY * sizeof *runs);
        if (!runs) {
            return false;
        }
        runs[0] = *list;
        *list = (varve_slot_list){.count = 1, .capacity = FIRST_CAPACITY, .has_runs = true, .runs = runs};
    }
    varve_slot_list upper = {.count = MOST_IN_RUN / 2, .capacity = MOST_IN_RUN};
    if (!make_room(memory, list) ||
        !(upper.slots = varve_index_memory_take(memory, MOST_IN_RUN * sizeof *upper.slots))) {
        return false;
    }
    varve_slot_list *run = run_for(list, slot), *end = list->runs + list->count++;
    run->count -= upper.count;
    memcpy(upper.slots, run->slots + run->count, upper.count * sizeof *upper.slots);
    memmove(run + 2, run + 1, (size_t)(end - run - 1) * sizeof *run);
    run[1] = upper;
    return true;
}

bool varve_slot_list_insert(varve_index_memory memory, varve_slot_list *list, uint32_t slot) {
    varve_slot_list *run = run_for(list, slot);
    if (run->count == MOST_IN_RUN) {
        return split(memory, list, slot) && varve_slot_list_insert(memory, list, slot);
    }
    if (!make_room(memory, run)) {
        return false;
    }
    uint32_t *slots = slots_of(run), at = run->count;
    /* New entities take rising slots, so they need no search. */
    if (at > 0 && slot < slots[at - 1]) {
        at = count_below(run, slot);
        memmove(slots + at + 1, slots + at, (run->count - at) * sizeof *slots);
    }
    slots[at] = slot;
    run->count++;
    return true;
}

/* ---- Removing ---- */

void varve_slot_list_remove(varve_index_memory memory, varve_slot_list *list, uint32_t slot) {
    varve_slot_list *run = run_for(list, slot);
    const uint32_t at = count_below(run, slot);
    uint32_t *slots = slots_of(run);
    assert(at < run->count && slots[at] == slot);
    memmove(slots + at, slots + at + 1, (--run->count - at) * sizeof *slots);
    if (run->count > 0) {
        return;
    }
    varve_slot_list_discard(memory, run);
    if (run != list) {
        memmove(run, run + 1, (size_t)(list->runs + --list->count - run) * sizeof *run);
    }
    if (list->count == 0) {
        varve_slot_list_discard(memory, list);
    }
}

size_t varve_slot_list_check(const varve_slot_list *list) {
    const varve_slot_list *runs = list->has_runs ? list->runs : list;
    size_t count = 0;
    uint32_t last = 0;
    for (const varve_slot_list *run = runs; run < runs + (list->has_runs ? list->count : 1); run++) {
        if (run->has_runs || run->count == 0 || run->count > VARVE_MAX(run->capacity, FEW)) {
            return SIZE_MAX;
        }
        for (uint32_t i = 0; i < run->count; last = slots_of(run)[i++], count++) {
            if (slots_of(run)[i] < last) {
                return SIZE_MAX;
            }
        }
    }
    return count;
}
