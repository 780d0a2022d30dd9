#include "core/world/row_reservations.h"

#include "storage/chunks.h"

#include <stdlib.h>

static int by_number(const void *left, const void *right) {
    const varve_table *a = *(varve_table *const *)left, *b = *(varve_table *const *)right;
    return (a->number > b->number) - (a->number < b->number);
}

varve_status varve_world_reserve_rows(varve_world *world, varve_table **tables, size_t count) {
    qsort(tables, count, sizeof *tables, by_number);
    varve_status status = VARVE_OK;
    for (size_t first = 0, end = 0; status == VARVE_OK && first < count; first = end) {
        while (end < count && tables[end] == tables[first]) {
            end++;
        }
        status = varve_table_reserve(&world->storage, tables[first], end - first);
    }
    return status;
}

bool varve_world_reserve_sparse(varve_world *world, const size_t *counts, size_t id_count) {
    for (size_t id = 0; id < id_count; id++) {
        varve_sparse_set *set = counts[id] > 0 ? world->storage.registry.items[id].sparse : NULL;
        if (set && !varve_sparse_set_reserve(&world->storage, set, counts[id])) {
            return false;
        }
    }
    return true;
}
