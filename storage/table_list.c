#include "storage/table_list.h"

#include "storage/table.h"

#include <assert.h>
#include <string.h>

enum {
    BATCH = 256
};

bool varve_table_comes_before(const varve_table *table, const varve_table *other) {
    if (table->hash != other->hash) {
        return table->hash < other->hash;
    }
    return varve_archetype_order(table->archetype, other->archetype) < 0;
}

/* Where a table belongs among `count` that are in order. */
static size_t place_of(varve_table *const *tables, size_t count, const varve_table *table) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (varve_table_comes_before(tables[middle], table)) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

/* Sorts the `count` tables after the ordered ones aside, then merges them in from the back. */
static void merge_batch(varve_table **tables, size_t ordered, size_t count) {
    assert(count <= BATCH);
    varve_table *batch[BATCH];
    for (size_t i = 0; i < count; i++) {
        const size_t at = place_of(batch, i, tables[ordered + i]);
        memmove(batch + at + 1, batch + at, (i - at) * sizeof *batch);
        batch[at] = tables[ordered + i];
    }
    for (; count > 0; count--) {
        const size_t at = place_of(tables, ordered, batch[count - 1]);
        memmove(tables + at + count, tables + at, (ordered - at) * sizeof *tables);
        tables[at + count - 1] = batch[count - 1];
        ordered = at;
    }
}

void varve_table_list_merge(varve_table_list *list) {
    while (varve_atomic_exchange(&list->lock, 1)) {
        if (varve_atomic_load(&list->ordered) == list->count) {
            return;
        }
    }
    for (size_t ordered = varve_atomic_load(&list->ordered); ordered < list->count; ordered += BATCH) {
        merge_batch(list->items, ordered, VARVE_MIN(list->count - ordered, BATCH));
    }
    varve_table_list_mark_sorted(list);
    varve_atomic_store(&list->lock, 0);
}

size_t varve_table_list_rows(const varve_table_list *list) {
    varve_table *const *tables = varve_table_list_read(list);
    size_t rows = 0;
    for (size_t i = 0; i < list->count; i++) {
        rows += tables[i]->rows.count;
    }
    return rows;
}

void varve_table_list_remove(varve_memory *memory, varve_table_list *list, const varve_table *table) {
    assert(list->count > 0);
    size_t at = list->count - 1;
    if (list->items[at] != table) {
        at = place_of(varve_table_list_read(list), list->count, table);
    }
    assert(at < list->count && list->items[at] == table);
    memmove(list->items + at, list->items + at + 1, (--list->count - at) * sizeof *list->items);
    if (varve_atomic_load(&list->ordered) > list->count) {
        varve_table_list_mark_sorted(list);
    }
    if (list->count == 0) {
        VARVE_DISCARD(memory, list);
    }
}

void varve_table_list_sweep(varve_memory *memory, varve_table_list *list) {
    const size_t ordered = varve_atomic_load(&list->ordered);
    uint32_t still_ordered = 0;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!list->items[i]->doomed) {
            list->items[kept++] = list->items[i];
            still_ordered += i < ordered;
        }
    }
    list->count = kept;
    varve_atomic_store(&list->ordered, still_ordered);
    if (kept == 0) {
        VARVE_DISCARD(memory, list);
    } else if (kept < list->capacity / 8) {
        VARVE_SHRINK(memory, list, kept * 2);
    }
}
