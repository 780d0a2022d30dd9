/* Comparing two boxed values, of which one or both may be in pages.
 *
 * The fields are walked in declared order, through places in the type's initial value, which give their
 * offsets. The walk steps over all that lies in equal pages, and hands the rest on a page at a time. */
#include "serialize/diff/change.h"

typedef struct field_walk {
    varve_change *change;
    varve_diff_part before; /* the values' own bytes */
    varve_diff_part after;
    varve_page_list pages;      /* the pages in which those differ */
    varve_page_list item_pages; /* the same for the current string or list */
    uint32_t owner_index;       /* of the next string or list */
} field_walk;

static varve_memory *memory_of(const field_walk *walk) {
    return &walk->change->compare->diff->memory;
}

static size_t offset_of(const field_walk *walk, const varve_place *place) {
    return (size_t)(place->data - (const char *)walk->change->type->initial);
}

/* ---- Strings and lists ---- */

static bool compare_items(field_walk *walk, const varve_trail *step, const varve_place *list,
                          const varve_diff_part *before, const varve_diff_part *after) {
    for (size_t i = 0; i < walk->item_pages.count; i++) {
        const size_t page = walk->item_pages.items[i];
        const varve_items items = varve_diff_part_page(after, page);
        const varve_place old = varve_item_place(list->field, varve_diff_part_page(before, page).data, 0);
        const varve_place item = varve_item_place(list->field, items.data, 0);
        if (!varve_change_compare_elements(walk->change, step, &old, &item,
                                           page * varve_items_per_page(&items), items.count)) {
            return false;
        }
    }
    return true;
}

static bool compare_owner(field_walk *walk, const varve_trail *step, const varve_place *owner) {
    varve_change *change = walk->change;
    const uint32_t index = walk->owner_index++;
    const size_t offset = offset_of(walk, owner);
    const varve_diff_part before = varve_diff_owned_part(change->type, &change->before, owner, offset, index);
    const varve_diff_part after = varve_diff_owned_part(change->type, &change->after, owner, offset, index);
    const bool is_string = owner->kind == VARVE_STRING;
    if (is_string && before.items.count <= 1 && after.items.count <= 1) {
        return true; /* a NULL string is an empty one */
    }
    if (before.items.count != after.items.count) {
        return varve_change_list_owner(change, step, owner, &before, &after);
    }
    if (!varve_diff_parts_compare(memory_of(walk), &before, &after, &walk->item_pages)) {
        return false;
    }
    return is_string
               ? walk->item_pages.count == 0 || varve_change_list_owner(change, step, owner, &before, &after)
               : compare_items(walk, step, owner, &before, &after);
}

/* ---- The value's own bytes ---- */

static size_t left_in_page(size_t offset) {
    return VARVE_VALUE_PAGE - offset % VARVE_VALUE_PAGE;
}

/* The first offset from this one on that lies in a page which differs, or SIZE_MAX. */
static size_t next_suspect_byte(const field_walk *walk, size_t offset) {
    size_t low = 0;
    for (size_t high = walk->pages.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (walk->pages.items[middle] < offset / VARVE_VALUE_PAGE) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < walk->pages.count ? VARVE_MAX(offset, walk->pages.items[low] * VARVE_VALUE_PAGE) : SIZE_MAX;
}

/* Returns the same place in one side's value. Only the rest of its first page can be read there. */
static varve_place place_in(const field_walk *walk, const varve_diff_part *side, const varve_place *place) {
    const size_t offset = offset_of(walk, place);
    varve_place moved = *place;
    moved.data = varve_diff_part_page(side, offset / VARVE_VALUE_PAGE).data + offset % VARVE_VALUE_PAGE;
    return moved;
}

/* For a leaf that crosses from one page into another. */
static bool compare_split_leaf(field_walk *walk, const varve_trail *step, const varve_place *leaf) {
    char *both = varve_comparison_scratch(walk->change->compare, 2, leaf->size);
    if (!both) {
        return false;
    }
    varve_place before = *leaf, after = *leaf;
    before.data = both;
    after.data = both + leaf->size;
    varve_diff_part_read(&walk->before, offset_of(walk, leaf), leaf->size, before.data);
    varve_diff_part_read(&walk->after, offset_of(walk, leaf), leaf->size, after.data);
    return varve_change_compare_places(walk->change, step, &before, &after);
}

static bool compare_place(field_walk *walk, const varve_trail *step, const varve_place *place);

/* For an array that has no strings or lists. */
static bool compare_plain_array(field_walk *walk, const varve_trail *step, const varve_place *array) {
    const size_t start = offset_of(walk, array), end = start + array->count * array->size;
    for (size_t offset = start; (offset = next_suspect_byte(walk, offset)) < end;) {
        const size_t index = (offset - start) / array->size;
        const varve_place first = varve_place_part(array, index);
        const size_t count =
            VARVE_MIN(array->count - index, left_in_page(offset_of(walk, &first)) / array->size);
        const varve_place before = place_in(walk, &walk->before, &first);
        const varve_place after = place_in(walk, &walk->after, &first);
        if (count > 0 ? !varve_change_compare_elements(walk->change, step, &before, &after, index, count)
                      : !compare_place(walk, &(varve_trail){step, NULL, index}, &first)) {
            return false;
        }
        offset = start + (index + VARVE_MAX(count, 1)) * array->size;
    }
    return true;
}

static bool compare_each_part(field_walk *walk, const varve_trail *step, const varve_place *place) {
    for (size_t i = 0, count = varve_place_part_count(place); i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        const char *name = varve_place_is_struct(place) ? part.field->name : NULL;
        if (!compare_place(walk, &(varve_trail){step, name, i}, &part)) {
            return false;
        }
    }
    return true;
}

static bool compare_place(field_walk *walk, const varve_trail *step, const varve_place *place) {
    if (place->count == 1 && (VARVE_KIND_BIT(place->kind) & VARVE_OWNING_KINDS)) {
        return compare_owner(walk, step, place);
    }
    if (varve_field_kinds(place->field) & VARVE_OWNING_KINDS) {
        return compare_each_part(walk, step, place);
    }
    const size_t offset = offset_of(walk, place), size = place->count * place->size;
    if (next_suspect_byte(walk, offset) >= offset + size) {
        return true;
    }
    if (size <= left_in_page(offset)) {
        const varve_place before = place_in(walk, &walk->before, place);
        const varve_place after = place_in(walk, &walk->after, place);
        return varve_change_compare_places(walk->change, step, &before, &after);
    }
    if (varve_place_is_leaf(place)) {
        return compare_split_leaf(walk, step, place);
    }
    return varve_place_is_array(place) ? compare_plain_array(walk, step, place)
                                       : compare_each_part(walk, step, place);
}

/* For a type that has no fields. */
static bool compare_bytes(field_walk *walk) {
    if (!walk->change->compare->keeps_fields_only) {
        return walk->pages.count == 0 || varve_change_list_whole(walk->change);
    }
    for (size_t i = 0; i < walk->pages.count; i++) {
        const size_t page = walk->pages.items[i];
        const varve_items before = varve_diff_part_page(&walk->before, page);
        if (!varve_change_list_bytes(walk->change, page * VARVE_VALUE_PAGE, before.data,
                                     varve_diff_part_page(&walk->after, page).data, before.count)) {
            return false;
        }
    }
    return true;
}

/* ---- Values ---- */

static bool compare_by_page(varve_change *change) {
    const varve_type *type = change->type;
    field_walk walk = {.change = change,
                       .before = varve_diff_own_bytes(type, &change->before),
                       .after = varve_diff_own_bytes(type, &change->after)};
    const varve_place root = varve_shape_place(&type->shape, type->initial, 0);
    const bool listed =
        varve_diff_parts_compare(memory_of(&walk), &walk.before, &walk.after, &walk.pages) &&
        (type->shape.field_count > 0 ? compare_each_part(&walk, NULL, &root) : compare_bytes(&walk));
    VARVE_DISCARD(memory_of(&walk), &walk.pages);
    VARVE_DISCARD(memory_of(&walk), &walk.item_pages);
    return listed;
}

/* In one piece if it has no pages. */
static varve_diff_value value_of(const varve_view_box *box) {
    if (box->saved && varve_box_of(box->saved)->is_paged) {
        return (varve_diff_value){.box = box->saved};
    }
    return (varve_diff_value){.whole = box->saved ? varve_box_bytes(box->saved) : box->live};
}

/* If a world's value has had only ranged writes since the base snapshot, lets it be read through its box
 * there. */
static bool use_base_snapshot(varve_comparison *compare, const varve_view *view, const varve_view_box *box,
                              varve_entity entity, varve_diff_value *value) {
    if (!view->world || !(value->box = varve_view_base_box(view, box->type, entity))) {
        return true;
    }
    if (!compare->ranges.items &&
        !varve_view_sort_ranges(view, &compare->diff->memory, &compare->scratch, &compare->ranges)) {
        return false;
    }
    value->written = varve_view_ranges_of(compare->ranges, box->type, entity);
    return true;
}

bool varve_diff_list_boxes(varve_comparison *compare, varve_entity entity, const varve_view_box *before,
                           const varve_view_box *after) {
    if (!before->type || !after->type) {
        const varve_view_box *lone = after->type ? after : before;
        const varve_diff_value value = value_of(lone);
        return !lone->type ||
               varve_diff_list_lone_value(compare, after->type ? VARVE_DIFF_ADDED : VARVE_DIFF_REMOVED,
                                          entity, lone->type, &value);
    }
    if (!varve_diff_compares(after->type) || (before->saved && before->saved == after->saved)) {
        return true;
    }
    varve_change change = {compare,         entity, after->type, value_of(before),
                           value_of(after), NULL,   {NULL, NULL}};
    if (change.before.whole && change.after.whole) {
        return varve_diff_list_change(compare, entity, after->type, change.before.whole, change.after.whole);
    }
    return use_base_snapshot(compare, &compare->before, before, entity, &change.before) &&
           use_base_snapshot(compare, &compare->after, after, entity, &change.after) &&
           compare_by_page(&change);
}
