#include "core/links/reference_fields.h"

#include "storage/types/owned.h"

static bool has_policy(const varve_field *field, uint32_t policies) {
    bool has = field->reference && (VARVE_POLICY_BIT(field->cleanup) & policies);
    for (size_t i = 0; !has && i < field->field_count; i++) {
        has = has_policy(&field->fields[i], policies);
    }
    return has;
}

/* The part count, or 0 if the filter can pick nothing in the place. */
static size_t parts_to_search(const varve_place *place, const varve_reference_filter *filter) {
    return varve_place_is_struct(place) || has_policy(place->field, filter->policies)
               ? varve_place_part_count(place)
               : 0;
}

static bool is_picked(const varve_place *leaf, const varve_reference_filter *filter) {
    const varve_entity target =
        has_policy(leaf->field, filter->policies) ? varve_entity_in(leaf->data, 0) : 0;
    return target && filter->test(target, filter->user);
}

/* ---- Finding ---- */

static bool picks_any(const varve_place *place, const varve_reference_filter *filter, bool enters_lists) {
    if (varve_place_is_leaf(place)) {
        return is_picked(place, filter);
    }
    const size_t count = enters_lists || !varve_place_is_list(place) ? parts_to_search(place, filter) : 0;
    for (size_t i = 0; i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        if (picks_any(&part, filter, enters_lists)) {
            return true;
        }
    }
    return false;
}

bool varve_references_any(const varve_type *type, const void *value, const varve_reference_filter *filter) {
    const varve_place whole = varve_shape_place(&type->shape, value, 0);
    return (type->shape.policies & filter->policies) && picks_any(&whole, filter, true);
}

static bool is_same(varve_entity target, void *wanted) {
    return target == *(const varve_entity *)wanted;
}

varve_reference_filter varve_references_to(const varve_entity *target, uint32_t policies) {
    return (varve_reference_filter){policies, is_same, (void *)target};
}

/* ---- Clearing ---- */

static bool own_lists(const varve_type *type, const varve_place *place,
                      const varve_reference_filter *filter) {
    if (varve_place_is_leaf(place) || !picks_any(place, filter, true)) {
        return true;
    }
    bool owns = !varve_place_is_list(place) || varve_place_splice(place, &type->allocator, 0, 0, NULL, 0);
    for (size_t i = 0; owns && i < varve_place_part_count(place); i++) {
        const varve_place part = varve_place_part(place, i);
        owns = own_lists(type, &part, filter);
    }
    return owns;
}

bool varve_references_reserve_clear(const varve_type *type, void *value,
                                    const varve_reference_filter *filter) {
    const varve_place whole = varve_shape_place(&type->shape, value, 0);
    return !type->owns || own_lists(type, &whole, filter);
}

/* It goes from the back, so that a stretch of items goes in one move. */
static void clear_place(const varve_type *type, const varve_place *place,
                        const varve_reference_filter *filter) {
    if (varve_place_is_leaf(place)) {
        if (is_picked(place, filter)) {
            varve_place_store_bits(place, 0);
        }
        return;
    }
    size_t doomed = 0; /* the items just after this one that are to go */
    for (size_t left = parts_to_search(place, filter); left > 0; left--) {
        const varve_place part = varve_place_part(place, left - 1);
        if (varve_place_is_list(place) && picks_any(&part, filter, false)) {
            doomed++;
            continue;
        }
        clear_place(type, &part, filter);
        if (doomed > 0) {
            varve_place_splice(place, &type->allocator, left, doomed, NULL, 0);
            doomed = 0;
        }
    }
    if (doomed > 0) {
        varve_place_splice(place, &type->allocator, 0, doomed, NULL, 0);
    }
}

void varve_references_clear(const varve_type *type, void *value, const varve_reference_filter *filter) {
    const varve_place whole = varve_shape_place(&type->shape, value, 0);
    clear_place(type, &whole, filter);
}

/* ---- The sole reference ---- */

static void find_sole(varve_sole_reference *sole, const varve_field *field, size_t offset) {
    if (!has_policy(field, VARVE_ALL_POLICIES)) {
        return;
    }
    sole->count += field->count > 1 || (field->kind == VARVE_LIST && sole->list);
    offset += field->offset;
    if (field->kind == VARVE_LIST) {
        sole->list = field;
        sole->list_offset = offset;
        offset = 0;
    }
    if (field->reference) {
        sole->count++;
        sole->offset = offset;
    }
    for (size_t i = 0; i < field->field_count; i++) {
        find_sole(sole, &field->fields[i], offset);
    }
}

varve_sole_reference varve_sole_reference_of(const varve_type *type) {
    varve_sole_reference sole = {0};
    find_sole(&sole, &type->shape.whole, 0);
    return sole;
}
