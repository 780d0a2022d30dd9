#include "serialize/content/keyed_rows.h"

#include <assert.h>
#include <stdlib.h>

static int compare_keys(const varve_keyed_row *a, const varve_keyed_row *b) {
    for (uint32_t i = 0; i < a->key_count && i < b->key_count; i++) {
        if (a->keys[i] != b->keys[i]) {
            return a->keys[i] < b->keys[i] ? -1 : 1;
        }
    }
    return (a->key_count > b->key_count) - (a->key_count < b->key_count);
}

static int compare_rows(const void *left, const void *right) {
    const varve_keyed_row *a = left, *b = right;
    const int order = compare_keys(a, b);
    return order != 0 ? order : (a->row > b->row) - (a->row < b->row);
}

void varve_keyed_rows_sort(varve_keyed_row *rows, size_t count) {
    if (count > 0 && varve_keyed_rows_alike(rows, count) < count) {
        qsort(rows, count, sizeof *rows, compare_rows);
    }
}

size_t varve_keyed_rows_alike(const varve_keyed_row *rows, size_t count) {
    assert(count > 0);
    size_t alike = 1;
    while (alike < count && compare_keys(rows, &rows[alike]) == 0) {
        alike++;
    }
    return alike;
}
