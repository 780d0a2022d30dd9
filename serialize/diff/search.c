/* Finding the slots in which two sides may differ. Tables are compared row against row, outside the pages
 * that they share. An entity that is in the same row of both with the same values and links is cleared of
 * suspicion, and no other is. */
#include "serialize/diff/diff.h"

/* The rows that one memcmp clears, or leaves to be compared one by one. */
enum {
    BATCH_ROWS = 64
};

typedef struct table_pair {
    varve_view_table before;
    varve_view_table after;
    bool has_same_entities;
    uint32_t displaced; /* the slot in the first row that differs */
} table_pair;

static bool suspect_row(varve_comparison *compare, const varve_view_table *table, uint32_t row,
                        uint32_t column) {
    return varve_suspects_add(&compare->suspects, varve_slot(varve_view_entity(table, row)),
                              varve_suspect_column(column));
}

static bool suspect_both(varve_comparison *compare, table_pair *pair, uint32_t row) {
    const varve_entity entity = varve_view_entity(&pair->after, row);
    pair->has_same_entities = pair->has_same_entities &&
                              varve_view_locate(&compare->before, entity).table.types == pair->before.types;
    pair->displaced = pair->displaced ? pair->displaced : varve_slot(entity);
    return suspect_row(compare, &pair->before, row, 0) && suspect_row(compare, &pair->after, row, 0);
}

static bool search_rows(varve_comparison *compare, table_pair *pair, uint32_t column, uint32_t first,
                        uint32_t end) {
    const varve_type *type = pair->after.types[column];
    const size_t size = type ? type->desc.size : sizeof(varve_entity);
    for (uint32_t row = first, count; row < end; row += count) {
        count = VARVE_MIN(end - row, BATCH_ROWS);
        const char *before = varve_view_span(&pair->before, column, row, &count);
        const char *after = varve_view_span(&pair->after, column, row, &count);
        if (memcmp(before, after, count * size) == 0) {
            continue;
        }
        for (uint32_t i = 0; i < count; i++, before += size, after += size) {
            if (memcmp(before, after, size) == 0 ||
                (type && type->owns && varve_shape_equal(&type->shape, before, after))) {
                continue;
            }
            if (!(type ? suspect_row(compare, &pair->after, row + i, column)
                       : suspect_both(compare, pair, row + i))) {
                return false;
            }
        }
    }
    return true;
}

/* Meets a table's types, and suspects the rows that the other has no match for. */
static bool search_surplus(varve_comparison *compare, const varve_view_table *table,
                           const varve_view_table *other) {
    bool found = true;
    for (uint32_t column = 1; found && column < table->column_count; column++) {
        found = !varve_diff_filter_passes(&compare->filter, table->types[column]) ||
                varve_comparison_meet(compare, table->types[column]);
    }
    for (uint32_t row = other->count; found && row < table->count; row++) {
        found = suspect_row(compare, table, row, 0);
    }
    return found;
}

/* Either table may be none. */
static bool search_pair(varve_comparison *compare, table_pair *pair) {
    if (pair->before.saved == pair->after.saved && !pair->before.live && !pair->after.live) {
        return true;
    }
    if (!varve_diff_filter_passes_table(&compare->filter, pair->after.count ? &pair->after : &pair->before)) {
        return true;
    }
    bool found = search_surplus(compare, &pair->before, &pair->after) &&
                 search_surplus(compare, &pair->after, &pair->before);
    pair->has_same_entities = pair->before.count == pair->after.count;
    for (uint32_t column = 0; found && pair->before.count > 0 && column < pair->after.column_count;
         column++) {
        if (column > 0 && !varve_comparison_reads(compare, pair->after.types[column])) {
            continue;
        }
        for (varve_unshared_runs runs = {.table = &pair->before, .other = &pair->after, .column = column};
             found && varve_unshared_next(&runs);) {
            found = search_rows(compare, pair, column, runs.first, runs.end);
        }
    }
    return found && (!pair->has_same_entities || !pair->displaced ||
                     varve_slots_add(&compare->displaced, pair->displaced));
}

/* Iteration order, with no table last. */
static int table_order(const varve_view_table *table, const varve_view_table *other) {
    if (table->count == 0 || other->count == 0) {
        return table->count == 0 ? 1 : -1;
    }
    if (table->hash != other->hash) {
        return table->hash < other->hash ? -1 : 1;
    }
    for (uint32_t i = 1; table->types != other->types && i < table->column_count && i < other->column_count;
         i++) {
        const int order = strcmp(table->types[i]->desc.name, other->types[i]->desc.name);
        if (order != 0) {
            return order;
        }
    }
    return (int)table->column_count - (int)other->column_count;
}

static bool search_tables(varve_comparison *compare) {
    static const varve_view_table none;
    size_t before_cursor = 0, after_cursor = 0;
    varve_view_table before = varve_view_next_table(&compare->before, &before_cursor);
    varve_view_table after = varve_view_next_table(&compare->after, &after_cursor);
    while (before.count > 0 || after.count > 0) {
        const int order = table_order(&before, &after);
        table_pair pair = {.before = order <= 0 ? before : none, .after = order >= 0 ? after : none};
        if (!search_pair(compare, &pair)) {
            return false;
        }
        before = order <= 0 ? varve_view_next_table(&compare->before, &before_cursor) : before;
        after = order >= 0 ? varve_view_next_table(&compare->after, &after_cursor) : after;
    }
    return true;
}

/* ---- The index ---- */

/* Takes the lowest run of groups out of a page's mask, as slots [*first, *end). */
static bool take_slots(uint64_t *groups, uint32_t page_number, uint32_t *first, uint32_t *end) {
    if (!varve_take_page_run(groups, VARVE_GROUP_SHIFT, VARVE_PAGE_SLOTS, first, end)) {
        return false;
    }
    *first += page_number << VARVE_PAGE_SLOT_BITS;
    *end += page_number << VARVE_PAGE_SLOT_BITS;
    return true;
}

static bool search_links(varve_comparison *compare, uint32_t page_number) {
    uint64_t groups = varve_views_unshared_groups(&compare->before, &compare->after, page_number).links;
    for (uint32_t slot, end; take_slots(&groups, page_number, &slot, &end);) {
        for (; slot < end; slot++) {
            const varve_links before = varve_view_links(&compare->before, slot);
            const varve_links after = varve_view_links(&compare->after, slot);
            if ((before.parent != after.parent || before.next != after.next) &&
                !varve_suspects_add(&compare->suspects, slot, VARVE_SUSPECT_LINKS)) {
                return false;
            }
        }
    }
    return true;
}

bool varve_diff_search(varve_comparison *compare) {
    bool found = search_tables(compare);
    if (varve_diff_filter_limits(&compare->filter)) {
        return found;
    }
    for (uint32_t number = 0; found && number < compare->page_count; number++) {
        found = search_links(compare, number);
    }
    return found;
}

/* A slot that is alive on either side does not count: if it is not on both, another entry says so. */
static bool future_differs(const varve_comparison *compare, uint32_t page_number) {
    const uint64_t floor = varve_view_floor(&compare->before, page_number);
    if (floor != varve_view_floor(&compare->after, page_number)) {
        return true;
    }
    uint64_t groups = varve_views_unshared_groups(&compare->before, &compare->after, page_number).records;
    for (uint32_t slot, end; take_slots(&groups, page_number, &slot, &end);) {
        for (; slot < end; slot++) {
            const varve_record before = varve_view_record(&compare->before, slot);
            if (varve_is_live(before.location)) {
                continue;
            }
            const varve_record after = varve_view_record(&compare->after, slot);
            if (!varve_is_live(after.location) &&
                varve_next_generation(before, floor) != varve_next_generation(after, floor)) {
                return true;
            }
        }
    }
    return false;
}

bool varve_diff_list_future(varve_comparison *compare) {
    for (uint32_t number = 0; number < compare->page_count; number++) {
        if (future_differs(compare, number)) {
            return varve_comparison_append(compare, VARVE_DIFF_FUTURE, 0) != NULL;
        }
    }
    return true;
}
