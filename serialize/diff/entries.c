/* Comparing suspects and resources in full, and listing what differs. */
#include "serialize/diff/diff.h"

#include <stdio.h>
#include <stdlib.h>

/* ---- Values ---- */

static bool extend_path(varve_comparison *compare, const varve_place *place, size_t index) {
    char digits[sizeof "[18446744073709551615]"];
    const bool is_named = varve_place_is_struct(place);
    const char *step = is_named ? place->field->fields[index].name : digits;
    const size_t length = is_named ? strlen(step) : (size_t)snprintf(digits, sizeof digits, "[%zu]", index);
    if (!VARVE_RESERVE(&compare->diff->memory, &compare->path, compare->path.count + 1 + length,
                       VARVE_DIFF_PURPOSE)) {
        return false;
    }
    if (is_named) {
        compare->path.items[compare->path.count++] = '.';
    }
    memcpy(compare->path.items + compare->path.count, step, length);
    compare->path.count += length;
    return true;
}

static bool list_field(varve_comparison *compare, varve_diff_entry *entry, const varve_place *before,
                       const varve_place *after) {
    const char *path = compare->path.count
                           ? varve_comparison_keep_text(compare, compare->path.items, compare->path.count)
                           : ".";
    if (!path) {
        return false;
    }
    entry->field = path + 1;
    entry->field_kind = after->kind;
    entry->field_size = after->size;
    entry->before.field = before->data;
    entry->after.field = after->data;
    return varve_comparison_append(compare, entry);
}

/* The two places differ. */
static bool list_fields(varve_comparison *compare, varve_diff_entry *entry, const varve_place *before,
                        const varve_place *after) {
    const size_t count = varve_place_part_count(after), depth = compare->path.count;
    if (count == 0 || count != varve_place_part_count(before)) {
        return list_field(compare, entry, before, after);
    }
    bool listed = true;
    for (size_t i = 0; listed && i < count; i++) {
        const varve_place before_part = varve_place_part(before, i), after_part = varve_place_part(after, i);
        listed = varve_place_equal(&before_part, &after_part) ||
                 (extend_path(compare, after, i) && list_fields(compare, entry, &before_part, &after_part));
        compare->path.count = depth;
    }
    return listed;
}

/* A value is NULL on a side that lacks the component. */
static bool list_values(varve_comparison *compare, varve_entity entity, const varve_type *type,
                        const void *before, const void *after) {
    if (before && after && (!varve_diff_compares(type) || varve_shape_equal(&type->shape, before, after))) {
        return true;
    }
    varve_diff_entry entry = {.kind = after ? VARVE_DIFF_ADDED : VARVE_DIFF_REMOVED, .entity = entity};
    const varve_type *kept = varve_comparison_keep_type(compare, type);
    if (!kept || (before && !(entry.before.value = varve_comparison_keep_value(compare, kept, before))) ||
        (after && !(entry.after.value = varve_comparison_keep_value(compare, kept, after)))) {
        return false;
    }
    entry.component = &kept->desc;
    if (!before || !after) {
        return varve_comparison_append(compare, &entry);
    }
    entry.kind = VARVE_DIFF_CHANGED;
    const varve_place before_place = varve_shape_place(&kept->shape, entry.before.value, 0);
    const varve_place after_place = varve_shape_place(&kept->shape, entry.after.value, 0);
    /* The fields of a type with hooks may describe what it owns, so none can be applied alone. */
    return kept->desc.copy || kept->desc.destroy ? list_field(compare, &entry, &before_place, &after_place)
                                                 : list_fields(compare, &entry, &before_place, &after_place);
}

/* By name, with NULL last. */
static int type_order(const varve_type *type, const varve_type *other) {
    if (!type || !other) {
        return type ? -1 : 1;
    }
    return type == other ? 0 : strcmp(type->desc.name, other->desc.name);
}

/* ---- Entities ---- */

static const varve_type *type_in(const varve_view_row *row, uint32_t column) {
    return column < row->table.column_count ? row->table.types[column] : NULL;
}

static bool list_components(varve_comparison *compare, varve_entity entity, const varve_view_row *before,
                            const varve_view_row *after) {
    bool listed = true;
    for (uint32_t old = 1, column = 1; listed && (type_in(before, old) || type_in(after, column));) {
        const int order = type_order(type_in(before, old), type_in(after, column));
        listed = list_values(compare, entity, order < 0 ? type_in(before, old) : type_in(after, column),
                             order <= 0 ? varve_view_value(&before->table, old, before->row) : NULL,
                             order >= 0 ? varve_view_value(&after->table, column, after->row) : NULL);
        old += order <= 0;
        column += order >= 0;
    }
    return listed;
}

static varve_diff_state position(const varve_view *side, const varve_view_row *row, uint32_t slot) {
    const varve_entity parent = row->table.count > 0 ? varve_view_parent(side, slot) : 0;
    return (varve_diff_state){.parent = parent,
                              .previous = parent ? varve_view_previous_sibling(side, slot) : 0};
}

static bool list_existence(varve_comparison *compare, varve_entity entity, const varve_view_row *before,
                           const varve_view_row *after) {
    const uint32_t slot = varve_slot(entity);
    varve_diff_entry entry = {.kind = VARVE_DIFF_CREATED, .entity = entity};
    if (before->table.count == 0 && !varve_comparison_append(compare, &entry)) {
        return false;
    }
    entry.before = position(&compare->before, before, slot);
    entry.after = position(&compare->after, after, slot);
    if (after->table.count == 0) {
        entry.kind = VARVE_DIFF_DESTROYED;
        return varve_comparison_append(compare, &entry);
    }
    entry.kind = entry.before.parent != entry.after.parent ? VARVE_DIFF_REPARENTED : VARVE_DIFF_REORDERED;
    if ((entry.kind == VARVE_DIFF_REPARENTED || varve_slots_have(&compare->reordered, slot)) &&
        !varve_comparison_append(compare, &entry)) {
        return false;
    }
    return !varve_slots_have(&compare->displaced, slot) ||
           varve_comparison_append(compare,
                                   &(varve_diff_entry){.kind = VARVE_DIFF_ROW_ORDER, .entity = entity});
}

static const char *name_in(const varve_view_row *row) {
    for (uint32_t column = 1; column < row->table.column_count; column++) {
        if (row->table.types[column]->id == VARVE_NAME.id) {
            const varve_string *name = (const void *)varve_view_value(&row->table, column, row->row);
            return name->text && name->text[0] ? name->text : NULL;
        }
    }
    return NULL;
}

static bool list_entity(varve_comparison *compare, varve_entity entity) {
    varve_diff *diff = compare->diff;
    const size_t first = diff->entries.count;
    const varve_view_row before = varve_view_locate(&compare->before, entity);
    const varve_view_row after = varve_view_locate(&compare->after, entity);
    if (!list_existence(compare, entity, &before, &after) ||
        !list_components(compare, entity, &before, &after)) {
        return false;
    }
    const char *name = name_in(&after);
    name = name ? name : name_in(&before);
    if (name && first < diff->entries.count &&
        !(name = varve_comparison_keep_text(compare, name, strlen(name)))) {
        return false;
    }
    for (size_t i = first; i < diff->entries.count; i++) {
        diff->entries.items[i].name = name;
    }
    return true;
}

bool varve_diff_list_entities(varve_comparison *compare) {
    bool listed = true;
    for (uint32_t slot = 0; listed && (slot = varve_slots_next(&compare->suspects, slot));) {
        const varve_entity before = varve_view_entity_at(&compare->before, slot);
        const varve_entity after = varve_view_entity_at(&compare->after, slot);
        listed = (!before || list_entity(compare, before)) &&
                 (!after || after == before || list_entity(compare, after));
    }
    return listed;
}

/* ---- Resources ---- */

static int by_name(const void *left, const void *right) {
    return type_order(((const varve_view_resource *)left)->type, ((const varve_view_resource *)right)->type);
}

/* By name, and ending in one with no type. */
static const varve_view_resource *sorted_resources(varve_comparison *compare, const varve_view *side) {
    const size_t count = varve_view_resources(side, NULL);
    varve_view_resource *resources = varve_comparison_scratch(compare, count + 1, sizeof *resources);
    if (!resources) {
        return NULL;
    }
    varve_view_resources(side, resources);
    qsort(resources, count, sizeof *resources, by_name);
    resources[count] = (varve_view_resource){0};
    for (size_t i = 0; i < count; i++) {
        if (!varve_comparison_meet(compare, resources[i].type)) {
            return NULL;
        }
    }
    return resources;
}

bool varve_diff_list_resources(varve_comparison *compare) {
    const varve_view_resource *before = sorted_resources(compare, &compare->before);
    const varve_view_resource *after = before ? sorted_resources(compare, &compare->after) : NULL;
    bool listed = after != NULL;
    while (listed && (before->type || after->type)) {
        const int order = type_order(before->type, after->type);
        listed = (before->saved && before->saved == after->saved) ||
                 list_values(compare, 0, order < 0 ? before->type : after->type,
                             order <= 0 ? before->value : NULL, order >= 0 ? after->value : NULL);
        before += order <= 0;
        after += order >= 0;
    }
    return listed;
}
