/* Comparing the two values of one component or resource, and listing the fields that differ. */
#include "serialize/diff/diff.h"

/* ---- Paths ---- */

/* The last step of the path to a field. It is on the stack, and becomes text only if the field is listed. */
typedef struct path_step {
    const struct path_step *outer; /* NULL for the first */
    const char *name;              /* NULL for an index */
    size_t index;
} path_step;

static size_t step_length(const path_step *step) {
    if (step->name) {
        return 1 + strlen(step->name);
    }
    size_t length = sizeof "[0]" - 1;
    for (size_t rest = step->index; rest >= 10; rest /= 10) {
        length++;
    }
    return length;
}

/* Writes ".name" or "[index]" so that it ends here, and returns where it begins. */
static char *write_step(const path_step *step, char *end) {
    if (step->name) {
        const size_t length = strlen(step->name);
        end = memcpy(end - length, step->name, length);
        *--end = '.';
        return end;
    }
    *--end = ']';
    size_t rest = step->index;
    do {
        *--end = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    *--end = '[';
    return end;
}

/* The diff's own text of a path, which begins with a dot, or NULL after reporting. */
static const char *keep_path(varve_diff *diff, const path_step *last) {
    size_t length = 0;
    for (const path_step *step = last; step; step = step->outer) {
        length += step_length(step);
    }
    char *text = varve_arena_take(&diff->memory, &diff->values, length + 1, 1, VARVE_DIFF_PURPOSE);
    if (!text) {
        return NULL;
    }
    text += length;
    *text = 0;
    for (const path_step *step = last; step; step = step->outer) {
        text = write_step(step, text);
    }
    return text;
}

/* ---- Fields ---- */

/* A value that changed. Both copies are the diff's own. */
typedef struct change {
    varve_comparison *compare;
    varve_entity entity;
    const varve_kept_type *kept;
    const void *before;
    const void *after;
} change;

/* The path is NULL after reporting. */
static bool list_field(const change *changed, const char *path, const varve_place *before,
                       const varve_place *after) {
    varve_diff_entry *entry =
        path ? varve_comparison_append(changed->compare, VARVE_DIFF_CHANGED, changed->entity) : NULL;
    if (!entry) {
        return false;
    }
    entry->component = &changed->kept->type->desc;
    entry->field = path + 1;
    entry->field_kind = after->kind;
    entry->field_size = after->size;
    entry->before.value = changed->before;
    entry->before.field = before->data;
    entry->after.value = changed->after;
    entry->after.field = after->data;
    return true;
}

/* All the entries about one of a type's own fields share a path. */
static const char *path_text(const change *changed, const path_step *step) {
    varve_diff *diff = changed->compare->diff;
    if (step->outer) {
        return keep_path(diff, step);
    }
    const char **shared = &changed->kept->paths[step->index];
    return *shared ? *shared : (*shared = keep_path(diff, step));
}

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

static bool list_place(const change *changed, const path_step *step, const varve_place *before,
                       const varve_place *after);

/* For an array or a list, of this length on both sides. Elements with equal bytes are skipped in bulk. */
static bool list_elements(const change *changed, const path_step *outer, const varve_place *before,
                          const varve_place *after, size_t count) {
    const varve_place first = varve_place_part(before, 0), other_first = varve_place_part(after, 0);
    const size_t size = count * first.size;
    for (size_t offset = 0; (offset = first_difference(first.data, other_first.data, offset, size)) < size;) {
        const size_t index = offset / first.size;
        const varve_place element = varve_place_part(before, index), other = varve_place_part(after, index);
        if (!list_place(changed, &(path_step){outer, NULL, index}, &element, &other)) {
            return false;
        }
        offset = (index + 1) * first.size;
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

static bool list_members(const change *changed, const path_step *outer, const varve_place *before,
                         const varve_place *after) {
    const varve_field *fields = after->field->fields;
    for (size_t i = 0, count = after->field->field_count; i < count; i++) {
        if (is_plainly_equal(&fields[i], before->data, after->data)) {
            continue;
        }
        const varve_place member = varve_place_part(before, i), other = varve_place_part(after, i);
        if (!list_place(changed, &(path_step){outer, fields[i].name, i}, &member, &other)) {
            return false;
        }
    }
    return true;
}

static bool leaves_equal(const varve_place *before, const varve_place *after) {
    return varve_kind_is_scalar(after->kind) ? memcmp(before->data, after->data, after->size) == 0
                                             : varve_place_equal(before, after);
}

/* Lists what differs in two places, which may be nothing. */
static bool list_place(const change *changed, const path_step *step, const varve_place *before,
                       const varve_place *after) {
    if (varve_place_is_leaf(after)) {
        return leaves_equal(before, after) || list_field(changed, path_text(changed, step), before, after);
    }
    if (varve_place_is_struct(after)) {
        return list_members(changed, step, before, after);
    }
    const size_t count = varve_place_part_count(after);
    if (count != varve_place_part_count(before)) {
        return list_field(changed, path_text(changed, step), before, after);
    }
    return count == 0 || list_elements(changed, step, before, after, count);
}

/* ---- Values ---- */

static bool list_change(varve_comparison *compare, varve_entity entity, const varve_kept_type *kept,
                        const void *before, const void *after) {
    const varve_type *type = kept->type;
    change changed = {.compare = compare, .entity = entity, .kept = kept};
    if (!(changed.before = varve_comparison_keep_value(compare, type, before)) ||
        !(changed.after = varve_comparison_keep_value(compare, type, after))) {
        return false;
    }
    const varve_place before_place = varve_shape_place(&type->shape, changed.before, 0);
    const varve_place after_place = varve_shape_place(&type->shape, changed.after, 0);
    /* The fields of a type with hooks may describe what it owns, so none can be applied alone. */
    return type->shape.field_count == 0 || varve_type_has_hooks(type)
               ? list_field(&changed, ".", &before_place, &after_place)
               : list_members(&changed, NULL, &before_place, &after_place);
}

bool varve_diff_list_value(varve_comparison *compare, varve_entity entity, const varve_type *type,
                           const void *before, const void *after) {
    if (before && after && (!varve_diff_compares(type) || varve_shape_equal(&type->shape, before, after))) {
        return true;
    }
    const varve_kept_type *kept = varve_comparison_keep_type(compare, type);
    if (!kept) {
        return false;
    }
    if (before && after) {
        return list_change(compare, entity, kept, before, after);
    }
    const void *copy = varve_comparison_keep_value(compare, kept->type, after ? after : before);
    varve_diff_entry *entry =
        copy ? varve_comparison_append(compare, after ? VARVE_DIFF_ADDED : VARVE_DIFF_REMOVED, entity) : NULL;
    if (!entry) {
        return false;
    }
    entry->component = &kept->type->desc;
    (after ? &entry->after : &entry->before)->value = copy;
    return true;
}
