#include "serialize/diff/copies.h"

#include "storage/types/assign.h"

static inline char *take(varve_diff *diff, size_t size, size_t align) {
    return varve_arena_take(&diff->memory, &diff->values, size, align, VARVE_DIFF_PURPOSE);
}

/* ---- Strings and lists ---- */

/* Points an owner at a copy of a part. */
static bool fill_owner(varve_diff *diff, const varve_place *owner, const varve_diff_part *part) {
    const char *items = NULL;
    if (part->items.count > 0 && !(items = varve_diff_copy_part(diff, part))) {
        return false;
    }
    varve_place_lend(owner, items, part->items.count);
    return true;
}

/* Points an owner at a copy of the items that it points at now. */
static bool deepen_owner(const varve_place *owner, void *diff) {
    return fill_owner(diff, owner, &(varve_diff_part){.items = varve_items_of(owner)});
}

const char *varve_diff_copy_part(varve_diff *diff, const varve_diff_part *part) {
    varve_items copy = part->items;
    if (!(copy.data = take(diff, copy.count * copy.size, varve_items_align(&copy)))) {
        return NULL;
    }
    varve_diff_part_read(part, 0, copy.count, copy.data);
    for (size_t i = 0; copy.owning && i < copy.count; i++) {
        const varve_place item = varve_items_place(&copy, i);
        if (!varve_place_each_owner(&item, deepen_owner, diff)) {
            return NULL;
        }
    }
    return copy.data;
}

/* ---- Fields ---- */

/* Gives a place uninitialised bytes of its own. */
static bool take_place(varve_diff *diff, varve_place *place) {
    assert(place->count == 1 && place->kind != VARVE_STRUCT);
    return (place->data = take(diff, place->size, _Alignof(uint64_t))) != NULL;
}

const void *varve_diff_copy_place(varve_diff *diff, const varve_place *place) {
    varve_place copy = *place;
    if (!take_place(diff, &copy)) {
        return NULL;
    }
    varve_copy_value(copy.data, place->data, place->size);
    return !(VARVE_KIND_BIT(copy.kind) & VARVE_OWNING_KINDS) || deepen_owner(&copy, diff) ? copy.data : NULL;
}

const void *varve_diff_copy_owner(varve_diff *diff, const varve_place *owner, const varve_diff_part *part) {
    varve_place copy = *owner;
    return take_place(diff, &copy) && fill_owner(diff, &copy, part) ? copy.data : NULL;
}

/* ---- Whole values ---- */

typedef struct box_copy {
    varve_diff *diff;
    const varve_type *type;
    const varve_diff_value *value;
    const varve_diff_value *other; /* the other side's, or NULL */
    const char *other_copy;
    char *copy;
    uint32_t index;
} box_copy;

static bool copy_owned_part(const varve_place *owner, void *user) {
    box_copy *work = user;
    const uint32_t index = work->index++;
    const size_t offset = (size_t)(owner->data - work->copy);
    const varve_diff_part part = varve_diff_owned_part(work->type, work->value, owner, offset, index);
    if (work->other) {
        const varve_diff_part other = varve_diff_owned_part(work->type, work->other, owner, offset, index);
        if (varve_diff_parts_are_shared(&part, &other)) {
            memcpy(owner->data, work->other_copy + offset, owner->size);
            return true;
        }
    }
    return fill_owner(work->diff, owner, &part);
}

/* For a value that has a box, and no hooks. */
static const void *copy_by_parts(box_copy *work) {
    const varve_type *type = work->type;
    if (!(work->copy = take(work->diff, type->desc.size, type->desc.align))) {
        return NULL;
    }
    const varve_diff_part bytes = varve_diff_own_bytes(type, work->value);
    varve_diff_part_read(&bytes, 0, type->desc.size, work->copy);
    const varve_place root = varve_shape_place(&type->shape, work->copy, 0);
    return !type->shape.owns || varve_place_each_owner(&root, copy_owned_part, work) ? work->copy : NULL;
}

/* For a type that owns something. A move-only value's bytes are copied, and no more, unless it has adapters.
 */
static bool copy_owning(varve_diff *diff, const varve_type *kept, char *copy, const char *value) {
    if (kept->shape.owns || (varve_type_is_move_only(kept) && !kept->shape.is_adapted)) {
        const varve_place root = varve_shape_place(&kept->shape, memcpy(copy, value, kept->desc.size), 0);
        return !kept->shape.owns || varve_place_each_owner(&root, deepen_owner, diff);
    }
    if (!VARVE_RESERVE(&diff->memory, &diff->owned, diff->owned.count + 1, VARVE_DIFF_PURPOSE) ||
        !varve_type_duplicate(diff->memory.host, kept, copy, value)) {
        return false;
    }
    VARVE_APPEND(&diff->owned, (varve_diff_owned){kept, copy});
    return true;
}

const void *varve_diff_copy_value(varve_diff *diff, const varve_type *kept, const varve_diff_value *value) {
    if (value->box) {
        return copy_by_parts(&(box_copy){.diff = diff, .type = kept, .value = value});
    }
    char *copy = take(diff, kept->desc.size, kept->desc.align);
    if (!copy || kept->owns) {
        return copy && copy_owning(diff, kept, copy, value->whole) ? copy : NULL;
    }
    varve_copy_value(copy, value->whole, kept->desc.size);
    return copy;
}

bool varve_diff_copy_each(varve_diff *diff, const varve_type *kept, const varve_diff_value *before,
                          const varve_diff_value *after, const void *copies[2]) {
    if (!(copies[0] = varve_diff_copy_value(diff, kept, before))) {
        return false;
    }
    copies[1] = before->box && after->box
                    ? copy_by_parts(&(box_copy){diff, kept, after, before, copies[0], NULL, 0})
                    : varve_diff_copy_value(diff, kept, after);
    return copies[1] != NULL;
}
