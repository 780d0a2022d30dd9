#include "serialize/snapshot/array.h"

/* ---- Pages: a count, the items, and what they own ---- */

varve_items varve_array_page(const varve_node *page, const varve_items *like) {
    const size_t *count = varve_node_data(page);
    return (varve_items){like->owning, varve_align_address(count + 1, varve_items_align(like)), *count,
                         like->size};
}

static size_t measure_items(const varve_items *items);

static bool measure_owner(const varve_place *owner, void *bytes) {
    const varve_items items = varve_items_of(owner);
    *(size_t *)bytes += measure_items(&items);
    return true;
}

static size_t measure_items(const varve_items *items) {
    size_t bytes = varve_items_align(items) - 1 + items->count * items->size;
    for (size_t i = 0; items->owning && i < items->count; i++) {
        const varve_place item = varve_items_place(items, i);
        varve_place_each_owner(&item, measure_owner, &bytes);
    }
    return bytes;
}

static char *copy_items(const varve_items *items, char **next);

static bool copy_owner(const varve_place *owner, void *next) {
    const varve_items items = varve_items_of(owner);
    varve_place_lend(owner, items.count > 0 ? copy_items(&items, next) : NULL, items.count);
    return true;
}

static char *copy_items(const varve_items *items, char **next) {
    varve_items copy = *items;
    copy.data =
        memcpy(varve_align_address(*next, varve_items_align(items)), items->data, items->count * items->size);
    *next = copy.data + items->count * items->size;
    for (size_t i = 0; items->owning && i < items->count; i++) {
        const varve_place item = varve_items_place(&copy, i);
        varve_place_each_owner(&item, copy_owner, next);
    }
    return copy.data;
}

static varve_node *save_page(varve_store *store, const varve_items *items) {
    varve_node *page = varve_node_create(store, 0, sizeof(size_t) + measure_items(items));
    if (page) {
        size_t *count = varve_node_data(page);
        *count = items->count;
        copy_items(items, &(char *){(char *)(count + 1)});
    }
    return page;
}

/* ---- Arrays ---- */

size_t varve_array_count(const varve_node *array, const varve_items *like) {
    uint64_t last;
    if (!array) {
        return 0;
    }
    const size_t count = varve_array_page(varve_tree_last(array, &last), like).count;
    return last > 0 ? (size_t)last * varve_items_per_page(like) + count : count;
}

void varve_array_read(const varve_node *array, const varve_items *like, char *to) {
    const varve_node *page;
    for (uint64_t number = 0; (page = varve_tree_get(array, number)); number++) {
        const varve_items items = varve_array_page(page, like);
        memcpy(to, items.data, items.count * items.size);
        to += items.count * items.size;
    }
}

static varve_items live_page(const varve_items *live, size_t first) {
    return (varve_items){live->owning, live->data + first * live->size,
                         VARVE_MIN(live->count - first, varve_items_per_page(live)), live->size};
}

varve_array_changes varve_array_changes_of(const varve_node *array, const varve_items *live,
                                           varve_ranges ranges, size_t list) {
    const size_t per_page = varve_items_per_page(live);
    const bool trusts_ranges = live->count > per_page && varve_array_count(array, live) == live->count;
    return (varve_array_changes){.array = array,
                                 .live = live,
                                 .pages = {.ranges = trusts_ranges ? ranges : VARVE_WHOLE_VALUE,
                                           .list = list,
                                           .page_bytes = per_page * live->size,
                                           .page_count = (live->count + per_page - 1) / per_page}};
}

bool varve_array_next_change(varve_array_changes *changes) {
    while (varve_range_pages_next(&changes->pages)) {
        const varve_node *page = varve_tree_get(changes->array, changes->pages.page);
        changes->first = changes->pages.page * varve_items_per_page(changes->live);
        changes->saved = page ? varve_array_page(page, changes->live) : (varve_items){0};
        const varve_items live = live_page(changes->live, changes->first);
        if (!varve_items_are_identical(&live, &changes->saved)) {
            return true;
        }
    }
    return false;
}

/* An array of one page has no branch above it. */
static bool save_short(varve_store *store, varve_node **array, const varve_items *live, size_t *copied) {
    *array = live->count > 0 ? varve_tree_get(*array, 0) : NULL;
    const varve_items saved = *array ? varve_array_page(*array, live) : (varve_items){0};
    if (varve_items_are_identical(live, &saved)) {
        return true;
    }
    *copied += live->count * live->size;
    return (*array = save_page(store, live)) != NULL;
}

bool varve_array_save(varve_store *store, varve_node **array, const varve_items *live, varve_ranges ranges,
                      size_t list, size_t *copied) {
    assert(!varve_node_is_fresh(*array));
    if (live->count * live->size <= VARVE_VALUE_PAGE || live->count == 1) {
        return save_short(store, array, live, copied);
    }
    varve_array_changes changes = varve_array_changes_of(*array, live, ranges, list);
    while (varve_array_next_change(&changes)) {
        const varve_items items = live_page(live, changes.first);
        varve_node *page = save_page(store, &items);
        if (!page || !varve_tree_set(store, array, changes.pages.page, page)) {
            return false;
        }
        *copied += items.count * items.size;
    }
    for (size_t page = changes.pages.page_count; varve_tree_get(*array, page); page++) {
        if (!varve_tree_set(store, array, page, NULL)) {
            return false;
        }
    }
    return true;
}
