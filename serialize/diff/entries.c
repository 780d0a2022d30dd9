/* Going through the suspects and the resources, and listing what differs. */
#include "serialize/diff/diff.h"

#include <assert.h>
#include <stdlib.h>

/* By name, with NULL last. */
static int type_order(const varve_type *type, const varve_type *other) {
    if (!type || !other) {
        return type ? -1 : 1;
    }
    return type == other ? 0 : strcmp(type->desc.name, other->desc.name);
}

/* For a large value of a snapshot that could not be put together. */
static bool report_unread(const varve_comparison *compare, const varve_type *type) {
    varve_report(compare->diff->memory.host, VARVE_ERR_MEMORY,
                 "out of memory: could not read a value of '%s'", type->desc.name);
    return false;
}

/* ---- Entities ---- */

/* An entity on both sides. It has no chunk on a side where it is not alive. */
typedef struct entity_rows {
    varve_entity entity;
    varve_view_row before;
    varve_view_row after;
} entity_rows;

static const varve_type *type_in(const varve_view_row *row, uint32_t column) {
    return column < row->chunk.column_count ? row->chunk.archetype->types[column] : NULL;
}

/* The component's column on each side, which is 0 on a side that lacks it. */
static bool list_component(varve_comparison *compare, const entity_rows *rows, uint32_t old,
                           uint32_t column) {
    const varve_view_row *before = &rows->before, *after = &rows->after;
    const varve_type *type =
        column ? after->chunk.archetype->types[column] : before->chunk.archetype->types[old];
    if (!varve_diff_filter_passes(&compare->filter, type) || (old && column && !varve_diff_compares(type))) {
        return true;
    }
    const char *was = old ? varve_view_value(&before->chunk, old, before->row) : NULL;
    const char *is = column ? varve_view_value(&after->chunk, column, after->row) : NULL;
    return (old && !was) || (column && !is) ? report_unread(compare, type)
                                            : varve_diff_list_value(compare, rows->entity, type, was, is);
}

static bool list_all_components(varve_comparison *compare, const entity_rows *rows) {
    bool listed = true;
    for (uint32_t old = 1, column = 1;
         listed && (type_in(&rows->before, old) || type_in(&rows->after, column));) {
        const int order = type_order(type_in(&rows->before, old), type_in(&rows->after, column));
        listed = list_component(compare, rows, order <= 0 ? old : 0, order >= 0 ? column : 0);
        old += order <= 0;
        column += order >= 0;
    }
    return listed;
}

static bool list_suspect_components(varve_comparison *compare, const entity_rows *rows, uint64_t parts) {
    const uint32_t column_count = rows->after.chunk.column_count;
    assert(column_count > 0 && column_count == rows->before.chunk.column_count);
    for (parts &= ~VARVE_SUSPECT_LINKS; parts; parts &= parts - 1) {
        const uint32_t first = varve_lowest_bit(parts);
        const uint32_t end = first == VARVE_SUSPECT_LAST_BIT ? column_count : first + 1;
        assert(first < column_count);
        for (uint32_t column = first; column < end; column++) {
            if (!list_component(compare, rows, column, column)) {
                return false;
            }
        }
    }
    return true;
}

static varve_diff_state position(const varve_view *side, const varve_view_row *row, uint32_t slot) {
    const varve_entity parent = row->chunk.count > 0 ? varve_view_parent(side, slot) : 0;
    return (varve_diff_state){.parent = parent,
                              .previous = parent ? varve_view_previous_sibling(side, slot) : 0};
}

/* Appends an entry that says where the entity is in the hierarchy on each side. */
static bool list_positions(varve_comparison *compare, varve_diff_kind kind, const entity_rows *rows) {
    varve_diff_entry *entry = varve_comparison_append(compare, kind, rows->entity);
    if (!entry) {
        return false;
    }
    entry->before = position(&compare->before, &rows->before, varve_slot(rows->entity));
    entry->after = position(&compare->after, &rows->after, varve_slot(rows->entity));
    return true;
}

static bool list_existence(varve_comparison *compare, const entity_rows *rows) {
    const varve_view_chunk *before = &rows->before.chunk, *after = &rows->after.chunk;
    if (before->count == 0 && varve_diff_filter_passes_table(&compare->filter, after->archetype)) {
        return varve_comparison_append(compare, VARVE_DIFF_CREATED, rows->entity) != NULL;
    }
    if (after->count == 0 && varve_diff_filter_passes_table(&compare->filter, before->archetype)) {
        return list_positions(compare, VARVE_DIFF_DESTROYED, rows);
    }
    return true;
}

static bool list_moves(varve_comparison *compare, const entity_rows *rows) {
    if (rows->after.chunk.count == 0 || varve_diff_filter_limits(&compare->filter)) {
        return true;
    }
    const uint32_t slot = varve_slot(rows->entity);
    const varve_entity old_parent =
        rows->before.chunk.count > 0 ? varve_view_parent(&compare->before, slot) : 0;
    const bool is_reparented = old_parent != varve_view_parent(&compare->after, slot);
    if ((is_reparented || varve_slots_have(&compare->reordered, slot)) &&
        !list_positions(compare, is_reparented ? VARVE_DIFF_REPARENTED : VARVE_DIFF_REORDERED, rows)) {
        return false;
    }
    return !varve_slots_have(&compare->displaced, slot) ||
           varve_comparison_append(compare, VARVE_DIFF_ROW_ORDER, rows->entity);
}

/* 0 if the chunk has no names. */
static uint32_t name_column(const varve_view_chunk *chunk) {
    for (uint32_t column = chunk->column_count; column-- > 1;) {
        if (chunk->archetype->types[column]->id == VARVE_NAME.id) {
            return column;
        }
    }
    return 0;
}

static const char *name_in(const varve_view_row *row) {
    const uint32_t column = name_column(&row->chunk);
    const varve_string *name = column ? (const void *)varve_view_value(&row->chunk, column, row->row) : NULL;
    return name && name->text && name->text[0] ? name->text : NULL;
}

/* Gives the entity's name to the entries from `first` on. */
static bool name_entries(varve_comparison *compare, const entity_rows *rows, size_t first) {
    varve_diff *diff = compare->diff;
    const char *name = name_in(&rows->after);
    if (!name && !(name = name_in(&rows->before))) {
        return true;
    }
    if (!(name = varve_comparison_keep_text(compare, name, strlen(name)))) {
        return false;
    }
    for (size_t i = first; i < diff->count; i++) {
        varve_diff_entry_at(diff, i)->name = name;
    }
    return true;
}

static bool list_entity(varve_comparison *compare, varve_entity entity, uint64_t parts) {
    const size_t first = compare->diff->count;
    const entity_rows rows = {entity, varve_view_locate(&compare->before, entity),
                              varve_view_locate(&compare->after, entity)};
    return list_existence(compare, &rows) && (!(parts & VARVE_SUSPECT_LINKS) || list_moves(compare, &rows)) &&
           (parts == VARVE_SUSPECT_ALL ? list_all_components(compare, &rows)
                                       : list_suspect_components(compare, &rows, parts)) &&
           (first == compare->diff->count || name_entries(compare, &rows, first));
}

static bool list_slot(varve_comparison *compare, uint32_t slot) {
    const uint64_t parts = varve_suspects_parts(&compare->suspects, slot);
    const varve_entity after = varve_view_entity_at(&compare->after, slot);
    const varve_entity before =
        parts == VARVE_SUSPECT_ALL ? varve_view_entity_at(&compare->before, slot) : after;
    return (!before || list_entity(compare, before, parts)) &&
           (!after || after == before || list_entity(compare, after, parts));
}

bool varve_diff_list_entities(varve_comparison *compare) {
    bool listed = true;
    for (uint32_t slot = 0; listed && (slot = varve_suspects_next(&compare->suspects, slot));) {
        listed = list_slot(compare, slot);
    }
    return listed;
}

/* ---- Resources ---- */

static int by_name(const void *left, const void *right) {
    return type_order(*(const varve_type *const *)left, *(const varve_type *const *)right);
}

static bool list_resource(varve_comparison *compare, const varve_type *like) {
    const varve_view_box before = varve_view_resource(&compare->before, like);
    const varve_view_box after = varve_view_resource(&compare->after, like);
    if ((before.type && !varve_comparison_meet(compare, before.type)) ||
        (after.type && !varve_comparison_meet(compare, after.type))) {
        return false;
    }
    const char *was = before.type ? varve_view_box_value(&before) : NULL;
    const char *is = after.type ? varve_view_box_value(&after) : NULL;
    if ((before.type && !was) || (after.type && !is)) {
        return report_unread(compare, like);
    }
    return (!was && !is) || varve_diff_list_value(compare, 0, is ? after.type : before.type, was, is);
}

bool varve_diff_list_resources(varve_comparison *compare) {
    const varve_type **types = compare->resources.items;
    if (compare->resources.count > 1) {
        qsort(types, compare->resources.count, sizeof *types, by_name);
    }
    bool listed = true;
    for (size_t i = 0; listed && i < compare->resources.count; i++) {
        listed = (i > 0 && type_order(types[i - 1], types[i]) == 0) || list_resource(compare, types[i]);
    }
    return listed;
}
