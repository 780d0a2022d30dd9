#include "serialize/diff/parts.h"

#include "serialize/diff/diff.h"
#include "storage/base/ascending.h"

#include <stdlib.h>

/* ---- Finding a part ---- */

static varve_diff_part saved_part(const varve_node *array, varve_items like) {
    like.count = varve_array_count(array, &like);
    return (varve_diff_part){.items = like, .saved = array};
}

static bool is_written(const varve_diff_value *value, size_t list) {
    return varve_ranges_overlap(value->written, list, 0, SIZE_MAX);
}

varve_diff_part varve_diff_own_bytes(const varve_type *type, const varve_diff_value *value) {
    varve_items bytes = {NULL, (char *)value->whole, type->desc.size, 1};
    if (!varve_type_is_paged(type) || !value->box) {
        bytes.data = value->whole ? bytes.data : (char *)varve_box_bytes(value->box);
        return (varve_diff_part){.items = bytes};
    }
    return (varve_diff_part){bytes, varve_children(value->box)[0], value->written, 0};
}

varve_diff_part varve_diff_owned_part(const varve_type *type, const varve_diff_value *value,
                                      const varve_place *owner, size_t offset, uint32_t index) {
    assert(index < type->shape.owner_count && (value->whole || value->box));
    const varve_node *array =
        value->box ? varve_children(value->box)[varve_type_is_paged(type) + index] : NULL;
    const size_t list = offset + 1;
    /* As in a snapshot, ranges count only for a long array whose owner was not itself written. */
    const bool has_ranges =
        varve_array_is_paged(array) && !varve_ranges_overlap(value->written, 0, offset, owner->size);
    if (!value->whole || (has_ranges && !is_written(value, list))) {
        return saved_part(array, varve_items_like(owner));
    }
    varve_place live = *owner;
    live.data = (char *)value->whole + offset;
    const varve_items items = varve_items_of(&live);
    return has_ranges && varve_array_count(array, &items) == items.count
               ? (varve_diff_part){items, array, value->written, list}
               : (varve_diff_part){.items = items};
}

/* ---- Reading ---- */

varve_items varve_diff_part_page(const varve_diff_part *part, size_t page) {
    varve_items items = part->items;
    if (!items.data) {
        return varve_array_page(varve_tree_get(part->saved, page), &items);
    }
    const size_t per_page = varve_items_per_page(&items);
    assert(page * per_page < items.count);
    items.data += page * per_page * items.size;
    items.count = VARVE_MIN(items.count - page * per_page, per_page);
    return items;
}

void varve_diff_part_read(const varve_diff_part *part, size_t first, size_t count, char *to) {
    const size_t size = part->items.size;
    assert(first + count <= part->items.count);
    if (part->items.data) {
        memcpy(to, part->items.data + first * size, count * size);
        return;
    }
    const size_t per_page = varve_items_per_page(&part->items);
    for (size_t page = first / per_page, skipped = first % per_page; count > 0; page++, skipped = 0) {
        const varve_items items = varve_diff_part_page(part, page);
        const size_t taken = VARVE_MIN(count, items.count - skipped);
        memcpy(to, items.data + skipped * size, taken * size);
        to += taken * size;
        count -= taken;
    }
}

/* ---- Comparing ---- */

typedef struct page_search {
    varve_memory *memory;
    const varve_diff_part *before;
    const varve_diff_part *after;
    varve_page_list *pages;
} page_search;

static bool compare_page(const page_search *search, size_t page) {
    const varve_items before = varve_diff_part_page(search->before, page);
    if (memcmp(before.data, varve_diff_part_page(search->after, page).data, before.count * before.size) ==
        0) {
        return true;
    }
    return VARVE_PUSH(search->memory, search->pages, VARVE_DIFF_PURPOSE, page);
}

static bool compare_leaves(uint64_t page, const varve_node *leaf, const varve_node *other, void *search) {
    (void)leaf, (void)other;
    return compare_page(search, (size_t)page);
}

/* Leaves out the pages that compare_leaves has seen. */
static bool compare_written(const page_search *search, const varve_diff_part *live, bool has_trees) {
    const size_t per_page = varve_items_per_page(&live->items);
    varve_range_pages written = {.ranges = has_trees ? live->written : VARVE_WHOLE_VALUE,
                                 .list = live->list,
                                 .page_bytes = per_page * live->items.size,
                                 .page_count = (live->items.count + per_page - 1) / per_page};
    while (varve_range_pages_next(&written)) {
        const bool was_seen = has_trees && varve_tree_get(search->before->saved, written.page) !=
                                               varve_tree_get(search->after->saved, written.page);
        if (!was_seen && !compare_page(search, written.page)) {
            return false;
        }
    }
    return true;
}

bool varve_diff_parts_compare(varve_memory *memory, const varve_diff_part *before,
                              const varve_diff_part *after, varve_page_list *pages) {
    assert(before->items.count == after->items.count && before->items.size == after->items.size);
    page_search search = {memory, before, after, pages};
    const bool has_trees = before->saved && after->saved;
    const varve_diff_part *live = before->items.data ? before : after;
    pages->count = 0;
    if (has_trees && !varve_trees_compare(before->saved, after->saved, compare_leaves, &search)) {
        return false;
    }
    const size_t unshared_count = pages->count;
    if (live->items.data && !compare_written(&search, live, has_trees)) {
        return false;
    }
    if (unshared_count > 0 && pages->count > unshared_count) {
        qsort(pages->items, pages->count, sizeof *pages->items, varve_ascending_size);
    }
    return true;
}
