/* The entries about one value: their paths, and the copies that they point to. */
#include "serialize/diff/change.h"

#include <assert.h>

/* ---- Paths ---- */

/* The diff's own text of a path, which begins with a dot, or NULL after reporting. */
static const char *keep_path(varve_diff *diff, const varve_trail *trail) {
    const size_t size = varve_trail_format(trail, NULL, 0) + 1;
    char *text = varve_arena_take(&diff->memory, &diff->values, 1 + size, 1, VARVE_DIFF_PURPOSE);
    if (text) {
        text[0] = '.';
        varve_trail_format(trail, text + 1, size);
    }
    return text;
}

/* All the entries about one of a type's own fields share a path. With no step, it is the whole value's. */
static inline const char *path_text(const varve_change *change, const varve_trail *step) {
    varve_diff *diff = change->compare->diff;
    if (!step || step->outer) {
        return step ? keep_path(diff, step) : ".";
    }
    const char **shared = &change->kept->paths[step->index];
    return *shared ? *shared : (*shared = keep_path(diff, step));
}

/* The field at the end of a path, in the diff's own type. For an element or item it is that of its array or
 * list. */
static inline const varve_field *declared_field(const varve_change *change, const varve_trail *step) {
    const varve_field *field =
        step->outer ? declared_field(change, step->outer) : &change->kept->type->shape.whole;
    return step->name ? &field->fields[step->index] : field;
}

/* The place at the end of a path, in a value of the change's type. */
static varve_place follow(const varve_change *change, const varve_trail *step, const void *value) {
    const varve_place outer =
        step->outer ? follow(change, step->outer, value) : varve_shape_place(&change->type->shape, value, 0);
    return varve_place_part(&outer, step->index);
}

static inline const void *field_in(const varve_change *change, const varve_trail *step, const char *value) {
    return step->outer ? follow(change, step, value).data
                       : value + change->type->shape.fields[step->index].offset;
}

/* ---- Entries ---- */

/* A field with an adapter can be copied only along with its value. */
static inline bool keeps_values(const varve_change *change) {
    return !change->compare->keeps_fields_only || change->type->shape.is_adapted;
}

static inline bool keep_type_and_values(varve_change *change) {
    varve_comparison *compare = change->compare;
    return (change->kept = varve_comparison_keep_type(compare, change->type)) &&
           (!keeps_values(change) || varve_diff_copy_both(compare->diff, change->kept->type, &change->before,
                                                          &change->after, change->copies));
}

/* A new entry that lacks only the field on each side. */
VARVE_ALWAYS_INLINE varve_diff_entry *append(varve_change *change, const varve_trail *step, varve_kind kind,
                                             size_t size) {
    const char *path = change->kept || keep_type_and_values(change) ? path_text(change, step) : NULL;
    varve_diff_entry *entry =
        path ? varve_comparison_append(change->compare, VARVE_DIFF_CHANGED, change->entity) : NULL;
    if (entry) {
        entry->component = &change->kept->type->desc;
        ((varve_diff_record *)entry)->field =
            step ? declared_field(change, step) : &change->kept->type->shape.whole;
        entry->field = path + 1;
        entry->field_kind = kind;
        entry->field_size = size;
        entry->before.value = change->copies[0];
        entry->after.value = change->copies[1];
    }
    return entry;
}

static inline void point_into_values(const varve_change *change, const varve_trail *step,
                                     varve_diff_entry *entry) {
    entry->before.field = field_in(change, step, change->copies[0]);
    entry->after.field = field_in(change, step, change->copies[1]);
}

bool varve_change_list_field(varve_change *change, const varve_trail *step, const varve_place *before,
                             const varve_place *after) {
    varve_diff *diff = change->compare->diff;
    varve_diff_entry *entry = append(change, step, after->kind, after->size);
    if (entry && keeps_values(change)) {
        point_into_values(change, step, entry);
        return true;
    }
    return entry && (entry->before.field = varve_diff_copy_place(diff, before)) &&
           (entry->after.field = varve_diff_copy_place(diff, after));
}

bool varve_change_list_owner(varve_change *change, const varve_trail *step, const varve_place *owner,
                             const varve_diff_part *before, const varve_diff_part *after) {
    varve_diff *diff = change->compare->diff;
    varve_diff_entry *entry = append(change, step, owner->kind, owner->size);
    if (entry && keeps_values(change)) {
        point_into_values(change, step, entry);
        return true;
    }
    return entry && (entry->before.field = varve_diff_copy_owner(diff, owner, before)) &&
           (entry->after.field = varve_diff_copy_owner(diff, owner, after));
}

bool varve_change_list_whole(varve_change *change) {
    varve_comparison *compare = change->compare;
    varve_diff_entry *entry = append(change, NULL, VARVE_STRUCT, change->type->desc.size);
    if (!entry ||
        (!keeps_values(change) && !varve_diff_copy_both(compare->diff, change->kept->type, &change->before,
                                                        &change->after, change->copies))) {
        return false;
    }
    entry->before.field = change->copies[0];
    entry->after.field = change->copies[1];
    return true;
}

static const char *copy_bytes(varve_diff *diff, const char *bytes, size_t size) {
    return varve_diff_copy_part(diff, &(varve_diff_part){.items = {NULL, (char *)bytes, size, 1}});
}

bool varve_change_list_bytes(varve_change *change, size_t offset, const char *before, const char *after,
                             size_t size) {
    assert(change->compare->keeps_fields_only && change->type->shape.field_count == 0);
    varve_diff *diff = change->compare->diff;
    const size_t first = varve_diff_trim_equal_bytes(before, after, &size);
    varve_diff_entry *entry = append(change, NULL, VARVE_STRUCT, size);
    if (!entry) {
        return false;
    }
    entry->byte_offset = offset + first;
    return (entry->before.field = copy_bytes(diff, before + first, size)) &&
           (entry->after.field = copy_bytes(diff, after + first, size));
}

bool varve_diff_list_lone_value(varve_comparison *compare, varve_diff_kind kind, varve_entity entity,
                                const varve_type *type, const varve_diff_value *value) {
    assert(kind == VARVE_DIFF_ADDED || kind == VARVE_DIFF_REMOVED);
    const varve_kept_type *kept = varve_comparison_keep_type(compare, type);
    const void *copy = kept ? varve_diff_copy_value(compare->diff, kept->type, value) : NULL;
    varve_diff_entry *entry = copy ? varve_comparison_append(compare, kind, entity) : NULL;
    if (!entry) {
        return false;
    }
    entry->component = &kept->type->desc;
    (kind == VARVE_DIFF_ADDED ? &entry->after : &entry->before)->value = copy;
    return true;
}
