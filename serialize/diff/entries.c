/* Visits the suspects and the resources, and lists what differs. */
#include "serialize/diff/copies.h"

#include <assert.h>
#include <stdlib.h>

/* ---- Names ---- */

/* The characters of an entity's name, with their NUL. */
static varve_items name_in(const varve_view_box *box, const varve_node **saved) {
    if (box->saved && varve_box_of(box->saved)->is_paged) {
        *saved = varve_children(box->saved)[0];
        return (varve_items){.count = varve_array_count(*saved, &(varve_items){.size = 1}), .size = 1};
    }
    const char *text = ((const varve_string *)(const void *)varve_view_box_value(box))->text;
    return (varve_items){NULL, (char *)text, text ? strlen(text) + 1 : 0, 1};
}

/* False if the entity has no name on this side, or an empty one. */
static inline bool find_name(const varve_view *side, varve_entity entity, varve_diff_part *name) {
    const varve_view_box box = varve_view_box_by_id(side, VARVE_NAME.id, entity);
    if (!box.type) {
        return false;
    }
    *name = (varve_diff_part){0};
    name->items = name_in(&box, &name->saved);
    return name->items.count > 1;
}

static bool give_name(varve_comparison *compare, varve_entity entity, size_t first) {
    varve_diff *diff = compare->diff;
    varve_diff_part part;
    if (!find_name(&compare->after, entity, &part) && !find_name(&compare->before, entity, &part)) {
        return true;
    }
    const char *name = varve_diff_copy_part(diff, &part);
    for (size_t i = first; i < diff->count; i++) {
        varve_diff_entry_at(diff, i)->name = name;
    }
    return name != NULL;
}

/* Gives the entity's name to the entries from `first` on, if there are any. */
static inline bool name_entries(varve_comparison *compare, varve_entity entity, size_t first) {
    return !compare->has_names || first == compare->diff->count || give_name(compare, entity, first);
}

/* ---- The hierarchy ---- */

typedef struct subject {
    varve_entity entity;
    uint32_t parts; /* as a suspect */
    bool was_alive;
    bool is_alive;
} subject;

static varve_diff_state position(const varve_view *side, bool is_alive, uint32_t slot) {
    const varve_entity parent = is_alive ? varve_view_parent(side, slot) : 0;
    return (varve_diff_state){.parent = parent,
                              .previous = parent ? varve_view_previous_sibling(side, slot) : 0};
}

/* Appends an entry that says where the entity is in the hierarchy on each side. */
static bool list_positions(varve_comparison *compare, varve_diff_kind kind, const subject *who) {
    varve_diff_entry *entry = varve_comparison_append(compare, kind, who->entity);
    if (!entry) {
        return false;
    }
    entry->before = position(&compare->before, who->was_alive, varve_slot(who->entity));
    entry->after = position(&compare->after, who->is_alive, varve_slot(who->entity));
    return true;
}

static bool list_moves(varve_comparison *compare, const subject *who) {
    if (!who->is_alive || varve_diff_filter_limits(&compare->filter)) {
        return true;
    }
    const uint32_t slot = varve_slot(who->entity);
    const varve_entity old_parent = who->was_alive ? varve_view_parent(&compare->before, slot) : 0;
    const bool is_reparented = old_parent != varve_view_parent(&compare->after, slot);
    if ((is_reparented || who->parts & VARVE_SUSPECT_REORDERED) &&
        !list_positions(compare, is_reparented ? VARVE_DIFF_REPARENTED : VARVE_DIFF_REORDERED, who)) {
        return false;
    }
    return !(who->parts & VARVE_SUSPECT_DISPLACED) ||
           varve_comparison_append(compare, VARVE_DIFF_ROW_ORDER, who->entity);
}

/* ---- Entities whose rows came, went or moved ---- */

/* An entity on both sides. It has no chunk on a side where it is not alive. */
typedef struct entity_rows {
    subject who;
    varve_view_row before;
    varve_view_row after;
} entity_rows;

static const varve_type *type_in(const varve_view_row *row, uint32_t column) {
    return column < row->chunk.column_count ? row->chunk.archetype->types[column] : NULL;
}

/* Column 0 has none. */
static varve_view_box box_in(const varve_view *side, const varve_view_row *row, uint32_t column,
                             varve_entity entity) {
    return column ? varve_view_box_by_id(side, type_in(row, column)->id, entity) : (varve_view_box){0};
}

/* The component's column on each side, which is 0 on a side that lacks it. */
static bool list_component(varve_comparison *compare, const entity_rows *rows, uint32_t old,
                           uint32_t column) {
    assert(old > 0 || column > 0);
    const varve_view_row *before = &rows->before, *after = &rows->after;
    const varve_entity entity = rows->who.entity;
    const varve_type *type =
        column ? after->chunk.archetype->types[column] : before->chunk.archetype->types[old];
    if (!varve_diff_filter_passes(&compare->filter, type) || (old && column && !varve_diff_compares(type))) {
        return true;
    }
    if (type->is_boxed) {
        const varve_view_box was = box_in(&compare->before, before, old, entity);
        const varve_view_box is = box_in(&compare->after, after, column, entity);
        return varve_diff_list_boxes(compare, entity, &was, &is);
    }
    return varve_diff_list_value(compare, entity, type,
                                 old ? varve_view_value(&before->chunk, old, before->row) : NULL,
                                 column ? varve_view_value(&after->chunk, column, after->row) : NULL);
}

/* Lists an entity's sparse components, from pair *next on, whose names come before this type's. NULL comes
 * last. */
static bool list_sparse_before(varve_comparison *compare, varve_entity entity, const varve_type *type,
                               size_t *next) {
    bool listed = true;
    for (; listed && *next < compare->set_count && varve_diff_type_order(compare->sets[*next].type, type) < 0;
         ++*next) {
        listed = varve_diff_list_sparse(compare, &compare->sets[*next], entity);
    }
    return listed;
}

static bool list_all_components(varve_comparison *compare, const entity_rows *rows) {
    bool listed = true;
    size_t set = 0;
    for (uint32_t old = 1, column = 1;
         listed && (type_in(&rows->before, old) || type_in(&rows->after, column));) {
        const varve_type *was = type_in(&rows->before, old), *is = type_in(&rows->after, column);
        const int order = varve_diff_type_order(was, is);
        listed = list_sparse_before(compare, rows->who.entity, order <= 0 ? was : is, &set) &&
                 list_component(compare, rows, order <= 0 ? old : 0, order >= 0 ? column : 0);
        old += order <= 0;
        column += order >= 0;
    }
    return listed && list_sparse_before(compare, rows->who.entity, NULL, &set);
}

static bool passes_filter(const varve_comparison *compare, varve_entity entity, const varve_view_row *row) {
    return varve_diff_filter_passes_table(&compare->filter, row->chunk.archetype) ||
           varve_diff_sets_hold(compare, entity);
}

static bool list_existence(varve_comparison *compare, const entity_rows *rows) {
    const subject *who = &rows->who;
    if (!who->was_alive && passes_filter(compare, who->entity, &rows->after)) {
        return varve_comparison_append(compare, VARVE_DIFF_CREATED, who->entity) != NULL;
    }
    if (!who->is_alive && passes_filter(compare, who->entity, &rows->before)) {
        return list_positions(compare, VARVE_DIFF_DESTROYED, who);
    }
    return true;
}

static bool list_entity(varve_comparison *compare, subject who) {
    const size_t first = compare->diff->count;
    entity_rows rows = {.who = who};
    if (who.was_alive) {
        rows.before = varve_view_locate(&compare->before, who.entity);
    }
    if (who.is_alive) {
        rows.after = varve_view_locate(&compare->after, who.entity);
    }
    return list_existence(compare, &rows) && list_moves(compare, &who) &&
           list_all_components(compare, &rows) && name_entries(compare, who.entity, first);
}

static bool list_moved_row(varve_comparison *compare, uint32_t slot, uint32_t parts) {
    const varve_entity before = varve_view_entity_at(&compare->before, slot);
    const varve_entity after = varve_view_entity_at(&compare->after, slot);
    return (!before || list_entity(compare, (subject){before, parts, true, after == before})) &&
           (!after || after == before || list_entity(compare, (subject){after, parts, false, true}));
}

/* ---- Entities that are in the same row ---- */

/* For a finding that does not say where its values are. */
static bool look_up_finding(varve_comparison *compare, const varve_finding *found) {
    if (varve_type_is_sparse(found->type)) {
        const varve_set_pair *pair = varve_diff_find_sets(compare, found->type);
        return !pair || varve_diff_list_sparse(compare, pair, found->entity);
    }
    const varve_view_box before = varve_view_component(&compare->before, found->type, found->entity);
    const varve_view_box after = varve_view_component(&compare->after, found->type, found->entity);
    return varve_diff_list_boxes(compare, found->entity, &before, &after);
}

static bool list_findings(varve_comparison *compare, const varve_suspect_walk *suspect) {
    const size_t first = compare->diff->count;
    const uint32_t parts = varve_suspect_parts(suspect);
    const varve_finding *found = varve_suspect_findings(suspect);
    const varve_entity entity = found ? found->entity : varve_view_entity_at(&compare->after, suspect->slot);
    assert(entity != 0);
    if (parts & VARVE_SUSPECT_LINKS && !list_moves(compare, &(subject){entity, parts, true, true})) {
        return false;
    }
    for (; found; found = found->next) {
        if (found->after ? !varve_diff_list_change(compare, entity, found->type, found->before, found->after)
                         : !look_up_finding(compare, found)) {
            return false;
        }
    }
    return name_entries(compare, entity, first);
}

bool varve_diff_list_entities(varve_comparison *compare) {
    compare->has_names = varve_view_may_have(&compare->before, VARVE_NAME.id) ||
                         varve_view_may_have(&compare->after, VARVE_NAME.id);
    for (varve_suspect_walk suspect = {0}; varve_suspects_next(&compare->suspects, &suspect);) {
        const uint32_t parts = varve_suspect_parts(&suspect);
        if (parts & VARVE_SUSPECT_ROW ? !list_moved_row(compare, suspect.slot, parts)
                                      : !list_findings(compare, &suspect)) {
            return false;
        }
    }
    return true;
}

/* ---- Resources ---- */

static int by_name(const void *left, const void *right) {
    return varve_diff_type_order(*(const varve_type *const *)left, *(const varve_type *const *)right);
}

/* The types have one name. If a side has such a resource, the search has met it under that side's id. */
static varve_view_box find_resource(const varve_view *side, const varve_type *const *types, size_t count) {
    varve_view_box box = {0};
    for (size_t i = 0; !box.type && i < count; i++) {
        box = varve_view_box_like(side, types[i], 0);
    }
    return box;
}

static bool list_resource(varve_comparison *compare, const varve_type *const *types, size_t count) {
    const varve_view_box before = find_resource(&compare->before, types, count);
    const varve_view_box after = find_resource(&compare->after, types, count);
    return (!before.type || varve_comparison_meet(compare, before.type)) &&
           (!after.type || varve_comparison_meet(compare, after.type)) &&
           varve_diff_list_boxes(compare, 0, &before, &after);
}

bool varve_diff_list_resources(varve_comparison *compare) {
    const varve_type **types = compare->resources.items;
    const size_t count = compare->resources.count;
    if (count > 1) {
        qsort(types, count, sizeof *types, by_name);
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && varve_diff_type_order(types[first], types[end]) == 0) {
            end++;
        }
        if (!list_resource(compare, types + first, end - first)) {
            return false;
        }
    }
    return true;
}
