/* Finds the slots in which two sides may differ. Chunks that the sides do not share are compared row by row,
 * skipping rows that their layers share. Every entity is a suspect unless it is in the same row on both
 * sides, with the same values and links. */
#include "serialize/diff/diff.h"

#include <assert.h>

/* ---- Tables ---- */

/* Rows are compared this many at a time with memcmp, and one by one only if that finds a difference. */
enum {
    BATCH_ROWS = 64
};

/* What two sides do not share of one table. Either may have none of it. */
typedef struct table_pair {
    varve_comparison *compare;
    const varve_view_table *before;
    const varve_view_table *after;
    bool has_same_entities;
    uint32_t displaced; /* the slot in the first row that differs */
} table_pair;

/* Rows that two chunks both have. The chunks begin at the same row unless they are of different sizes. */
typedef struct overlap {
    const varve_view_chunk *before;
    const varve_view_chunk *after;
    uint32_t before_row;
    uint32_t after_row;
    uint32_t count;
} overlap;

static bool suspect_row(const table_pair *pair, varve_entity entity) {
    return varve_suspects_add(&pair->compare->suspects, varve_slot(entity), VARVE_SUSPECT_ALL);
}

/* For a row that has another entity on each side. */
static bool suspect_both(table_pair *pair, const char *before, varve_entity entity) {
    if (pair->has_same_entities) {
        const varve_archetype *was = varve_view_locate(&pair->compare->before, entity).chunk.archetype;
        pair->has_same_entities = was && varve_archetype_order(was, pair->after->archetype) == 0;
    }
    pair->displaced = pair->displaced ? pair->displaced : varve_slot(entity);
    return suspect_row(pair, *(const varve_entity *)(const void *)before) && suspect_row(pair, entity);
}

/* Most values are a few words, for which a call of memcmp costs more than the comparison. */
static inline bool bytes_differ(const char *bytes, const char *other, size_t size) {
    enum {
        WORD = sizeof(uint64_t)
    };
    if (size < WORD || size > 2 * (size_t)WORD) {
        return size == WORD / 2 ? memcmp(bytes, other, WORD / 2) != 0 : memcmp(bytes, other, size) != 0;
    }
    return memcmp(bytes, other, WORD) != 0 || memcmp(bytes + size - WORD, other + size - WORD, WORD) != 0;
}

static bool search_rows(table_pair *pair, const overlap *rows, uint32_t column, uint32_t row, uint32_t end) {
    const size_t size = rows->after->archetype->layout.columns[column].size;
    const varve_type *type = rows->after->archetype->types[column];
    varve_suspects *suspects = &pair->compare->suspects;
    for (uint32_t count; row < end; row += count) {
        count = VARVE_MIN(end - row, BATCH_ROWS);
        const char *before = varve_view_span(rows->before, column, rows->before_row + row, &count);
        const char *after = varve_view_span(rows->after, column, rows->after_row + row, &count);
        if (memcmp(before, after, count * size) == 0) {
            continue;
        }
        const varve_entity *entities =
            (const void *)varve_view_span(rows->after, 0, rows->after_row + row, &count);
        for (uint32_t i = 0; i < count; i++, before += size, after += size) {
            if (bytes_differ(before, after, size) &&
                !(type ? varve_suspects_add_finding(suspects,
                                                    &(varve_finding){NULL, entities[i], type, before, after})
                       : suspect_both(pair, before, entities[i]))) {
                return false;
            }
        }
    }
    return true;
}

static bool search_column(table_pair *pair, const overlap *rows, uint32_t column) {
    varve_row_set unshared;
    varve_chunks_unshared_rows(rows->before, rows->after, column, rows->count, &unshared);
    for (uint32_t first, end = 0; varve_row_set_next(&unshared, &first, &end);) {
        if (!search_rows(pair, rows, column, first, end)) {
            return false;
        }
    }
    return true;
}

/* The handles go first, since a row that moved needs no findings. The components then go from last to first,
 * which leaves each entity's findings in order. Boxed values are not in the rows: search_value finds those.
 */
static bool search_overlap(table_pair *pair, const overlap *rows) {
    const varve_archetype *archetype = rows->after->archetype;
    bool found = search_column(pair, rows, 0);
    for (uint32_t column = rows->after->column_count - 1; found && column > 0; column--) {
        found = archetype->layout.columns[column].size == 0 ||
                !varve_comparison_reads(pair->compare, archetype->types[column]) ||
                search_column(pair, rows, column);
    }
    return found;
}

/* A place among the rows of a table's listed chunks. */
typedef struct cursor {
    const varve_view_chunk *chunk;
    const varve_view_chunk *end;
    uint32_t row;
} cursor;

static cursor cursor_of(const varve_view_table *table) {
    return table ? (cursor){table->chunks, table->chunks + table->chunk_count, 0} : (cursor){0};
}

/* UINT32_MAX at the end. */
static uint32_t table_row(const cursor *at) {
    return at->chunk != at->end ? varve_view_first_row(at->chunk) + at->row : UINT32_MAX;
}

static void advance(cursor *at, uint32_t count) {
    assert(at->chunk != at->end && count <= at->chunk->count - at->row);
    if ((at->row += count) == at->chunk->count) {
        *at = (cursor){at->chunk + 1, at->end, 0};
    }
}

/* Suspects the rows of a chunk that come before the other side's next. */
static bool search_surplus(const table_pair *pair, cursor *at, uint32_t others_next) {
    uint32_t count = VARVE_MIN(at->chunk->count - at->row, others_next - table_row(at));
    const varve_entity *entities = (const void *)varve_view_span(at->chunk, 0, at->row, &count);
    advance(at, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!suspect_row(pair, entities[i])) {
            return false;
        }
    }
    return true;
}

static bool meet_types(varve_comparison *compare, const varve_view_table *table) {
    bool met = true;
    for (uint32_t column = 1; met && table && column < table->archetype->layout.column_count; column++) {
        const varve_type *type = table->archetype->types[column];
        met = !varve_diff_filter_passes(&compare->filter, type) || varve_comparison_meet(compare, type);
    }
    return met;
}

static bool search_pair(table_pair *pair) {
    assert(pair->before || pair->after);
    varve_comparison *compare = pair->compare;
    const varve_view_table *either = pair->after ? pair->after : pair->before;
    if (!varve_diff_filter_passes_table(&compare->filter, either->archetype)) {
        return true;
    }
    const bool is_one_record =
        pair->before && pair->after && pair->before->archetype == pair->after->archetype;
    bool found = is_one_record || (meet_types(compare, pair->before) && meet_types(compare, pair->after));
    pair->has_same_entities = pair->before && pair->after && pair->before->count == pair->after->count;
    cursor before = cursor_of(pair->before), after = cursor_of(pair->after);
    while (found && (before.chunk != before.end || after.chunk != after.end)) {
        if (table_row(&before) != table_row(&after)) {
            found = table_row(&before) < table_row(&after) ? search_surplus(pair, &before, table_row(&after))
                                                           : search_surplus(pair, &after, table_row(&before));
            continue;
        }
        assert(before.chunk && after.chunk);
        const overlap rows = {before.chunk, after.chunk, before.row, after.row,
                              VARVE_MIN(before.chunk->count - before.row, after.chunk->count - after.row)};
        found = search_overlap(pair, &rows);
        advance(&before, rows.count);
        advance(&after, rows.count);
    }
    return found && (!pair->has_same_entities || !pair->displaced ||
                     varve_suspects_add(&compare->suspects, pair->displaced, VARVE_SUSPECT_DISPLACED));
}

static bool search_tables(varve_comparison *compare) {
    varve_memory *memory = &compare->diff->memory;
    varve_view_tables before, after;
    bool found =
        varve_view_list_unshared(&compare->before, &compare->after, memory, &compare->scratch, &before) &&
        varve_view_list_unshared(&compare->after, &compare->before, memory, &compare->scratch, &after);
    for (size_t old = 0, next = 0; found && (old < before.count || next < after.count);) {
        int order = old < before.count ? -1 : 1;
        if (old < before.count && next < after.count) {
            order = varve_archetype_order(before.items[old].archetype, after.items[next].archetype);
        }
        found = search_pair(&(table_pair){.compare = compare,
                                          .before = order <= 0 ? &before.items[old++] : NULL,
                                          .after = order >= 0 ? &after.items[next++] : NULL});
    }
    return found;
}

/* ---- Resources and boxed values ---- */

static bool search_value(const varve_type *type, uint32_t slot, void *user) {
    varve_comparison *compare = user;
    if (slot == 0 && varve_diff_filter_passes(&compare->filter, type)) {
        if (!VARVE_PUSH(&compare->diff->memory, &compare->resources, VARVE_DIFF_PURPOSE, type)) {
            return false;
        }
    }
    if (slot == 0 || !varve_comparison_reads(compare, type) ||
        varve_suspects_parts(&compare->suspects, slot) & VARVE_SUSPECT_ROW) {
        return true;
    }
    /* Its row has not moved, so both sides have the entity. */
    const varve_entity entity = varve_view_entity_at(&compare->after, slot);
    return !entity ||
           ((!varve_type_is_sparse(type) || varve_diff_pair_sets(compare)) &&
            varve_suspects_add_finding(&compare->suspects, &(varve_finding){.entity = entity, .type = type}));
}

/* ---- The index ---- */

/* The first slot of the lowest group in a page's mask. */
static uint32_t first_slot(uint32_t page_number, uint64_t groups) {
    return page_number << VARVE_PAGE_SLOT_BITS | varve_lowest_bit(groups) << VARVE_SLOT_GROUP_BITS;
}

static bool search_link_group(varve_comparison *compare, uint32_t first) {
    varve_links buffers[2][VARVE_SLOT_GROUP_SIZE];
    const varve_links *before = varve_view_link_group(&compare->before, first, buffers[0]);
    const varve_links *after = varve_view_link_group(&compare->after, first, buffers[1]);
    if (memcmp(before, after, sizeof buffers[0]) == 0) {
        return true;
    }
    for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
        if ((before[i].parent != after[i].parent || before[i].next != after[i].next) &&
            !varve_suspects_add(&compare->suspects, first + i, VARVE_SUSPECT_LINKS)) {
            return false;
        }
    }
    return true;
}

static bool search_links(uint32_t page_number, void *user) {
    varve_comparison *compare = user;
    uint64_t groups = varve_views_unshared_groups(&compare->before, &compare->after, page_number).links;
    for (; groups; groups &= groups - 1) {
        if (!search_link_group(compare, first_slot(page_number, groups))) {
            return false;
        }
    }
    return true;
}

bool varve_diff_search(varve_comparison *compare) {
    const varve_view *before = &compare->before, *after = &compare->after;
    return search_tables(compare) && varve_diff_search_sets(compare) &&
           varve_views_each_unshared_value(before, after, search_value, compare) &&
           (varve_diff_filter_limits(&compare->filter) ||
            varve_views_each_unshared(before, after, VARVE_PART_INDEX, search_links, compare));
}

/* A slot that is alive on either side does not count: if it is not on both, another entry says so. */
static bool has_same_free_slots(const varve_comparison *compare, uint32_t first, uint64_t floor) {
    varve_record buffers[2][VARVE_SLOT_GROUP_SIZE];
    const varve_record *before = varve_view_record_group(&compare->before, first, buffers[0]);
    const varve_record *after = varve_view_record_group(&compare->after, first, buffers[1]);
    for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
        if (!varve_is_live(before[i].location) && !varve_is_live(after[i].location) &&
            varve_next_generation(before[i], floor) != varve_next_generation(after[i], floor)) {
            return false;
        }
    }
    return true;
}

static bool page_has_same_free_slots(uint32_t page_number, void *user) {
    const varve_comparison *compare = user;
    const uint64_t floor = varve_view_floor(&compare->before, page_number);
    if (floor != varve_view_floor(&compare->after, page_number)) {
        return false;
    }
    uint64_t groups = varve_views_unshared_groups(&compare->before, &compare->after, page_number).records;
    for (; groups; groups &= groups - 1) {
        if (!has_same_free_slots(compare, first_slot(page_number, groups), floor)) {
            return false;
        }
    }
    return true;
}

bool varve_diff_list_future(varve_comparison *compare) {
    return varve_views_each_unshared(&compare->before, &compare->after, VARVE_PART_INDEX,
                                     page_has_same_free_slots, compare) ||
           varve_comparison_append(compare, VARVE_DIFF_FUTURE, 0);
}
