#include "core/links/late_writes.h"

#include "core/links/written_values.h"

enum {
    LARGEST_COPIED = 1024 /* bytes: to file a larger value again is quicker than to compare it */
};

static const char purpose[] = "an index of references";

static bool has_ended(const varve_world *world, const varve_late_writes *late, varve_tick tick,
                      uint64_t structure) {
    return structure != world->storage.head.structure || tick <= varve_closed_tick(late->marks, world);
}

/* NULL if it was a sparse value, and has gone. */
static const char *values_of(const varve_world *world, const varve_loan *loan) {
    return varve_value_in_slot(&world->storage, (varve_component){loan->id}, varve_slot(loan->first));
}

/* How much of each value is copied: all, or nothing. */
static size_t copied_size(const varve_world *world, const varve_loan *loan) {
    const size_t size = world->storage.registry.items[loan->id].type->desc.size;
    return size <= LARGEST_COPIED ? size : 0;
}

/* ---- Comparing ---- */

static void stamp(varve_world *world, const varve_loan *loan, uint32_t index) {
    varve_storage *storage = &world->storage;
    const varve_component component = {loan->id};
    if (!varve_detail_write_at(&storage->head, varve_world_locate(world, loan->first) + index, component,
                               false)) {
        varve_sparse_set_write(storage, varve_sparse_set_of(storage, component), varve_slot(loan->first));
    }
}

/* A loop changes a value or two at a time, so equal stretches are skipped whole. */
static void stamp_changed(varve_world *world, const varve_loan *loan, const char *values, char *copy,
                          size_t size) {
    for (uint32_t first = 0, end; first < loan->count; first = end) {
        end = VARVE_MIN(first + VARVE_BAND_ROWS, loan->count);
        if (size > 0 && memcmp(copy + first * size, values + first * size, (end - first) * size) == 0) {
            continue;
        }
        for (uint32_t i = first; i < end; i++) {
            if (size == 0 || memcmp(copy + i * size, values + i * size, size) != 0) {
                stamp(world, loan, i);
                memcpy(copy + i * size, values + i * size, size);
            }
        }
    }
}

static void compare(varve_world *world, const varve_late_writes *late, varve_watch_list *list) {
    /* The last loan is the newest, and any that end, end together with all before them. */
    const varve_loan *last = list->loans.count > 0 ? &list->loans.items[list->loans.count - 1] : NULL;
    if (!last || has_ended(world, late, last->tick, last->structure)) {
        list->loans.count = 0;
        return;
    }
    char *copy = list->copy.items;
    for (const varve_loan *loan = list->loans.items; loan <= last; loan++) {
        const char *values = values_of(world, loan);
        const size_t size = copied_size(world, loan);
        if (values && (size == 0 || memcmp(copy, values, loan->count * size) != 0)) {
            stamp_changed(world, loan, values, copy, size);
        }
        copy += loan->count * size;
    }
}

/* ---- Copying. What there is no memory for is found when its pointer ends. ---- */

static void watch(const varve_world *world, varve_memory *memory, varve_watch_list *list, varve_loan loan) {
    const char *values = values_of(world, &loan);
    const size_t bytes = loan.count * copied_size(world, &loan);
    if (values && VARVE_RESERVE(memory, &list->loans, list->loans.count + 1, purpose) &&
        VARVE_RESERVE(memory, &list->copy, list->copy.count + bytes + 1, purpose)) {
        VARVE_APPEND(&list->loans, loan);
        memcpy(list->copy.items + list->copy.count, values, bytes);
        list->copy.count += bytes;
    }
}

static void watch_last(const varve_world *world, varve_memory *memory, varve_late_writes *late) {
    const varve_dirty *dirty = &world->storage.dirty;
    late->last.loans.count = late->last.copy.count = 0;
    late->last.version = dirty->loan_count;
    for (uint64_t i = 0; i < VARVE_LOAN_COUNT; i++) {
        const varve_loan *loan = &dirty->loans[(dirty->loan_count + i) % VARVE_LOAN_COUNT];
        if (!has_ended(world, late, loan->tick, loan->structure)) {
            watch(world, memory, &late->last, *loan);
        }
    }
}

/* Entities in adjacent rows become one loan. */
static void watch_type(const varve_world *world, varve_memory *memory, varve_watch_list *list, uint32_t id) {
    const varve_bulk_loan *bulk = &world->storage.dirty.bulk_loan;
    const bool has_rows = !varve_sparse_set_of(&world->storage, (varve_component){id});
    for (size_t at = 0, count; at < bulk->entities.count; at += count) {
        const varve_entity *entities = bulk->entities.items + at;
        const uint32_t location = varve_world_locate(world, entities[0]);
        count = 1;
        while (has_rows && at + count < bulk->entities.count &&
               varve_row_at(location + (uint32_t)count) != 0 &&
               varve_world_locate(world, entities[count]) == location + count) {
            count++;
        }
        if (varve_is_live(location)) {
            watch(world, memory, list,
                  (varve_loan){entities[0], bulk->tick, bulk->structure, id, (uint32_t)count});
        }
    }
}

static void watch_bulk(const varve_world *world, varve_memory *memory, varve_late_writes *late) {
    const varve_storage *storage = &world->storage;
    const varve_bulk_loan *bulk = &storage->dirty.bulk_loan;
    late->bulk.loans.count = late->bulk.copy.count = 0;
    late->bulk.version = bulk->version;
    for (uint32_t id = 1;
         !has_ended(world, late, bulk->tick, bulk->structure) && id < storage->registry.count; id++) {
        const varve_type *type = storage->registry.items[id].type;
        if ((bulk->ids >> id % 64 & 1) && type && type->shape.references) {
            watch_type(world, memory, &late->bulk, id);
        }
    }
}

void varve_late_writes_review(varve_world *world, varve_late_writes *late) {
    compare(world, late, &late->last);
    compare(world, late, &late->bulk);
    varve_memory quiet = varve_memory_quiet(&world->storage.memory);
    if (late->last.version != world->storage.dirty.loan_count) {
        watch_last(world, &quiet, late);
    }
    if (late->bulk.version != world->storage.dirty.bulk_loan.version) {
        watch_bulk(world, &quiet, late);
    }
    world->storage.memory.bytes = quiet.bytes;
}

void varve_late_writes_discard(varve_world *world, varve_late_writes *late) {
    varve_watch_list *lists[] = {&late->last, &late->bulk};
    for (size_t i = 0; i < VARVE_DETAIL_LENGTH(lists); i++) {
        VARVE_DISCARD(&world->storage.memory, &lists[i]->loans);
        VARVE_DISCARD(&world->storage.memory, &lists[i]->copy);
    }
}
