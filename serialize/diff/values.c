/* Comparing two values, or parts of them, that each lie in one piece. */
#include "serialize/diff/change.h"

#include "storage/types/compare.h"

/* ---- Bytes ---- */

/* The offset of the first byte that differs from `offset` on, or `size`. */
static size_t first_difference(const char *bytes, const char *other, size_t offset, size_t size) {
    enum {
        SHORT_RUN = 16,
        LONG_RUN = 1024
    };
    while (size - offset >= SHORT_RUN && memcmp(bytes + offset, other + offset, SHORT_RUN) == 0) {
        offset += SHORT_RUN;
        while (offset % LONG_RUN < SHORT_RUN && size - offset >= LONG_RUN &&
               memcmp(bytes + offset, other + offset, LONG_RUN) == 0) {
            offset += LONG_RUN;
        }
    }
    while (offset < size && bytes[offset] == other[offset]) {
        offset++;
    }
    return offset;
}

size_t varve_diff_trim_equal_bytes(const char *before, const char *after, size_t *size) {
    const size_t first = first_difference(before, after, 0, *size);
    assert(first < *size);
    size_t end = *size;
    while (end - first > sizeof(uint64_t) &&
           memcmp(before + end - sizeof(uint64_t), after + end - sizeof(uint64_t), sizeof(uint64_t)) == 0) {
        end -= sizeof(uint64_t);
    }
    while (before[end - 1] == after[end - 1]) {
        end--;
    }
    *size = end - first;
    return first;
}

/* ---- Fields ---- */

/* Elements with equal bytes are skipped in bulk. */
bool varve_change_compare_elements(varve_change *change, const varve_trail *outer, const varve_place *before,
                                   const varve_place *after, size_t first, size_t count) {
    const size_t size = count * after->size;
    varve_place element = *before, other = *after;
    for (size_t offset = 0; (offset = first_difference(before->data, after->data, offset, size)) < size;) {
        const size_t index = offset / after->size;
        element.data = before->data + index * after->size;
        other.data = after->data + index * after->size;
        if (!varve_change_compare_places(change, &(varve_trail){outer, NULL, first + index}, &element,
                                         &other)) {
            return false;
        }
        offset = (index + 1) * after->size;
    }
    return true;
}

/* A shortcut for fields of the commonest sizes: true if their bytes are equal. */
static bool is_plainly_equal(const varve_field *field, const char *before, const char *after) {
    if (field->size == sizeof(uint32_t)) {
        return memcmp(before + field->offset, after + field->offset, sizeof(uint32_t)) == 0;
    }
    return field->size == sizeof(uint64_t) &&
           memcmp(before + field->offset, after + field->offset, sizeof(uint64_t)) == 0;
}

/* For a struct that has these fields. */
static inline bool compare_members(varve_change *change, const varve_trail *outer, const varve_field *whole,
                                   const char *before, const char *after) {
    const varve_field *fields = whole->fields;
    for (size_t i = 0, count = whole->field_count; i < count; i++) {
        if (is_plainly_equal(&fields[i], before, after)) {
            continue;
        }
        const varve_place member =
            varve_place_part(&(varve_place){whole, (char *)before, 0, 1, VARVE_STRUCT}, i);
        varve_place other = member;
        other.data = (char *)after + fields[i].offset;
        if (!varve_change_compare_places(change, &(varve_trail){outer, fields[i].name, i}, &member, &other)) {
            return false;
        }
    }
    return true;
}

static inline bool leaves_equal(const varve_place *before, const varve_place *after) {
    if (!varve_kind_is_scalar(after->kind)) {
        return varve_place_equal(before, after);
    }
    return after->size == sizeof(uint32_t) ? memcmp(before->data, after->data, sizeof(uint32_t)) == 0
                                           : memcmp(before->data, after->data, after->size) == 0;
}

static bool compare_parts(varve_change *change, const varve_trail *step, const varve_place *before,
                          const varve_place *after) {
    if (varve_place_is_struct(after)) {
        return compare_members(change, step, after->field, before->data, after->data);
    }
    const size_t count = varve_place_part_count(after);
    if (count != varve_place_part_count(before)) {
        return varve_change_list_field(change, step, before, after);
    }
    if (count == 0) {
        return true;
    }
    const varve_place first = varve_place_part(before, 0), other_first = varve_place_part(after, 0);
    return varve_change_compare_elements(change, step, &first, &other_first, 0, count);
}

bool varve_change_compare_places(varve_change *change, const varve_trail *step, const varve_place *before,
                                 const varve_place *after) {
    if (varve_place_is_leaf(after)) {
        return leaves_equal(before, after) || varve_change_list_field(change, step, before, after);
    }
    return compare_parts(change, step, before, after);
}

/* ---- Values ---- */

bool varve_diff_list_change(varve_comparison *compare, varve_entity entity, const varve_type *type,
                            const char *before, const char *after) {
    assert(before && after && varve_diff_compares(type));
    varve_change change = {compare, entity, type, {.whole = before}, {.whole = after}, NULL, {NULL, NULL}};
    /* The fields of a type with hooks may describe what it owns, so none can be applied alone, unless it owns
     * through adapters. */
    if (type->shape.field_count > 0 && (!varve_type_has_hooks(type) || type->shape.is_adapted)) {
        const bool listed = compare_members(&change, NULL, &type->shape.whole, before, after);
        if (!listed || change.kept || !type->desc.equal) {
            return listed;
        }
    }
    if (varve_type_equal(type, before, after)) {
        return true;
    }
    return compare->keeps_fields_only && !varve_type_has_hooks(type)
               ? varve_change_list_bytes(&change, 0, before, after, type->desc.size)
               : varve_change_list_whole(&change);
}

bool varve_diff_list_value(varve_comparison *compare, varve_entity entity, const varve_type *type,
                           const char *before, const char *after) {
    if (before && after) {
        return !varve_diff_compares(type) || memcmp(before, after, type->desc.size) == 0 ||
               varve_diff_list_change(compare, entity, type, before, after);
    }
    return varve_diff_list_lone_value(compare, after ? VARVE_DIFF_ADDED : VARVE_DIFF_REMOVED, entity, type,
                                      &(varve_diff_value){.whole = after ? after : before});
}
