#include "serialize/content/set_inserts.h"

#include "serialize/content/expansion.h"
#include "serialize/content/lists.h"

static bool add(varve_set_inserts *inserts, varve_binder *binder, varve_set_insert insert) {
    return VARVE_PUSH(binder->space.memory, inserts, "loading content", insert);
}

/* A switch follows its value, which goes to the world's type in some arrivals and to a stand-in in others. */
static bool add_switches(varve_set_inserts *inserts, varve_binder *binder, const varve_arrival *arrival,
                         const varve_bound_column *column, const varve_content_list *off) {
    uint32_t *numbers = varve_binder_take(binder, VARVE_MIN(arrival->count, off->count), sizeof *numbers);
    if (!numbers) {
        return false;
    }
    size_t count = 0;
    for (size_t row = 0; row < arrival->count; row++) {
        if (varve_list_place(off, arrival->numbers[row]) != SIZE_MAX) {
            numbers[count++] = arrival->numbers[row];
        }
    }
    varve_sparse_set *set = varve_binder_off_set(binder, column);
    return count == 0 || (set ? add(inserts, binder, (varve_set_insert){set, numbers, count, NULL})
                              : varve_binder_note_switched_on(binder, column, count));
}

static bool add_column(varve_set_inserts *inserts, varve_binder *binder, const varve_content_view *view,
                       const varve_arrival *arrival, const varve_bound_column *column) {
    varve_sparse_set *set = varve_binder_set(binder, column);
    if (set && !add(inserts, binder, (varve_set_insert){set, arrival->numbers, arrival->count, column})) {
        return false;
    }
    const varve_content_list *off =
        column->saved ? varve_list_named(view->off, view->off_count, column->saved->desc.name) : NULL;
    return !off || add_switches(inserts, binder, arrival, column, off);
}

bool varve_set_inserts_list(varve_set_inserts *inserts, varve_binder *binder, const varve_content_view *view,
                            const varve_arrival *arrivals, size_t count) {
    for (const varve_arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
        for (size_t i = 0; i < arrival->column_count; i++) {
            if (!add_column(inserts, binder, view, arrival, &arrival->columns[i])) {
                return false;
            }
        }
    }
    return true;
}

static varve_status reserve_room(varve_binder *binder, const varve_slot_plan *plan, varve_sparse_set *set,
                                 size_t count, uint32_t page_count) {
    varve_storage *storage = &binder->world->storage;
    const uint64_t cost = varve_sparse_set_cost(count, page_count, set->type->is_switch) +
                          (uint64_t)count * varve_declared_size_of(&set->type->desc);
    const varve_status status =
        varve_allowance_claim(&binder->world_allowance, &storage->host, 1, cost, "sparse components");
    const size_t freed = plan->replaces ? VARVE_MIN(set->count, count) : 0;
    return status != VARVE_OK || varve_sparse_set_reserve(storage, set, count - freed) ? status
                                                                                       : VARVE_ERR_MEMORY;
}

/* Several inserts may go to one set, which must be reserved only once. */
static varve_status reserve_sets(const varve_set_inserts *inserts, varve_binder *binder,
                                 const varve_slot_plan *plan) {
    const varve_storage *storage = &binder->world->storage;
    size_t *totals =
        varve_workspace_take_zeroed(&binder->space, storage->registry.count, sizeof *totals); /* by id */
    if (!totals) {
        return varve_workspace_status(&binder->space);
    }
    for (size_t i = 0; i < inserts->count; i++) {
        totals[inserts->items[i].set->type->id] += inserts->items[i].count;
    }
    const uint32_t page_count = varve_content_page_count(plan->content, plan->keeps_handles);
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        varve_sparse_set *set = storage->sparse_sets.items[i];
        const size_t count = totals[set->type->id];
        const varve_status status = count > 0 ? reserve_room(binder, plan, set, count, page_count) : VARVE_OK;
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

varve_status varve_set_inserts_reserve(const varve_set_inserts *inserts, varve_binder *binder,
                                       const varve_slot_plan *plan) {
    if (inserts->count == 0) {
        return VARVE_OK;
    }
    const varve_status status = reserve_sets(inserts, binder, plan);
    if (status != VARVE_OK) {
        return status;
    }
    uint32_t *pages = varve_binder_take(binder, plan->content->view.entity_count, sizeof *pages);
    if (!pages) {
        return varve_workspace_status(&binder->space);
    }
    varve_slots_foresee_pages(binder->world, plan, pages);
    for (const varve_set_insert *insert = inserts->items; insert < inserts->items + inserts->count;
         insert++) {
        for (size_t i = 0; i < insert->count; i++) {
            const uint32_t page = pages[insert->numbers[i]];
            if ((i == 0 || page != pages[insert->numbers[i - 1]]) &&
                !varve_sparse_set_reserve_page(&binder->world->storage, insert->set, page)) {
                return VARVE_ERR_MEMORY;
            }
        }
    }
    return VARVE_OK;
}
