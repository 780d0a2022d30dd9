#include "core/links/late_writes.h"

#include "core/links/written_values.h"

enum {
    MOST_COPIED = 1 << 16 /* bytes: to file more than this again is quicker than to compare it */
};

/* The first of a loan's values, or NULL if its pointer has ended. */
static const char *values_of(const varve_world *world, const varve_loan *loan, varve_tick closed) {
    const varve_storage *storage = &world->storage;
    return loan->count > 0 && loan->tick > closed && loan->structure == storage->head.structure
               ? varve_value_in_slot(storage, (varve_component){loan->id}, varve_slot(loan->first))
               : NULL;
}

static size_t size_of(const varve_world *world, const varve_loan *loan) {
    return world->storage.registry.items[loan->id].type->desc.size;
}

static void stamp_changed(varve_world *world, varve_watched_loan *watched, const char *values) {
    const varve_loan *loan = &watched->loan;
    const size_t size = size_of(world, loan);
    char *copy = watched->copy.count > 0 ? watched->copy.items : NULL;
    if (copy && memcmp(copy, values, watched->copy.count) == 0) {
        return;
    }
    const uint32_t location = varve_world_locate(world, loan->first);
    const varve_entity *entities =
        varve_chunk_entities(varve_chunk_at(&world->storage, location)) + varve_row_at(location);
    /* A loop changes a value or two at a time, so equal stretches are skipped whole. */
    for (size_t first = 0, end; first < loan->count; first = end) {
        end = VARVE_MIN(first + VARVE_BAND_ROWS, loan->count);
        if (copy && memcmp(copy + first * size, values + first * size, (end - first) * size) == 0) {
            continue;
        }
        for (size_t i = first; i < end; i++) {
            if (!copy || memcmp(copy + i * size, values + i * size, size) != 0) {
                varve_get_mut(world, entities[i], (varve_component){loan->id});
            }
        }
        if (copy) {
            memcpy(copy + first * size, values + first * size, (end - first) * size);
        }
    }
}

static void watch(varve_world *world, varve_watched_loan *watched, const char *values) {
    const size_t bytes = watched->loan.count * size_of(world, &watched->loan);
    varve_memory quiet = varve_memory_quiet(&world->storage.memory);
    if (bytes <= MOST_COPIED && VARVE_RESERVE(&quiet, &watched->copy, bytes, "an index of references")) {
        memcpy(watched->copy.items, values, bytes);
        watched->copy.count = bytes;
    }
    world->storage.memory.bytes = quiet.bytes;
}

void varve_late_writes_review(varve_world *world, varve_late_writes *late) {
    varve_dirty *dirty = &world->storage.dirty;
    const varve_tick closed = varve_closed_tick(late->marks, world);
    const uint64_t loan_count = dirty->loan_count, new_loans = loan_count - late->loan_count;
    varve_loan loans[VARVE_LOAN_COUNT];
    memcpy(loans, dirty->loans, sizeof loans); /* stamping lends too */
    late->is_watching = false;
    for (uint64_t i = 0; i < VARVE_LOAN_COUNT; i++) {
        varve_watched_loan *watched = &late->watched[i];
        const char *values = values_of(world, &watched->loan, closed);
        if (values) {
            stamp_changed(world, watched, values);
        }
        if ((i - late->loan_count) % VARVE_LOAN_COUNT < new_loans) {
            watched->loan = loans[i];
            watched->copy.count = 0;
            if ((values = values_of(world, &watched->loan, closed))) {
                watch(world, watched, values);
            }
        }
        watched->loan.count = values ? watched->loan.count : 0;
        late->is_watching |= values != NULL;
    }
    late->loan_count = dirty->loan_count = loan_count;
}

void varve_late_writes_discard(varve_world *world, varve_late_writes *late) {
    for (size_t i = 0; i < VARVE_LOAN_COUNT; i++) {
        VARVE_DISCARD(&world->storage.memory, &late->watched[i].copy);
    }
}
