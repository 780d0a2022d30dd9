/* Captures tables. Those that have the same saved components are merged into one block, whose values are then
 * converted run by run. */
#include "serialize/content/capturer.h"
#include "serialize/content/level.h"

#include <stdlib.h>

enum {
    LEAST_LENT_RUN = 16 /* rows on average; shorter runs are cheaper to copy than to list */
};

typedef struct varve_pending_block pending_block;

/* What a capture takes of one of the source's tables. */
typedef struct varve_table_part {
    varve_content_block header; /* its count, and its saved columns without values */
    uint32_t *column_of;        /* the table's column for each of those */
    uint32_t table;
    size_t run_count;
    pending_block *block;
} table_part;

/* A block that is being built from one or more tables. */
struct varve_pending_block {
    table_part **parts;
    size_t part_count;
    size_t count;
    size_t run_count;
    uint32_t *entities;
    varve_source_rows *runs;
};

/* ---- Tables to blocks ---- */

static bool takes_column(const varve_capturer *work, const varve_view_table *table, uint32_t column) {
    return !varve_capture_is_level(work) || !varve_is_inherited_column(table->archetype, column);
}

bool varve_capture_count_values(varve_capturer *work) {
    const varve_source *source = &work->source;
    if (!(work->parts = varve_workspace_take_zeroed(&work->catalogue.space, source->table_count,
                                                    sizeof *work->parts))) {
        return false;
    }
    for (size_t i = 0; i < work->numbering.runs.count; i++) {
        const varve_source_rows *run = &work->numbering.runs.items[i];
        work->parts[run->table].header.count += run->count;
        work->parts[run->table].run_count++;
    }
    bool ok = true;
    for (uint32_t i = 0; i < source->table_count; i++) {
        const size_t count = work->parts[i].header.count;
        work->parts[i].table = i;
        for (uint32_t column = 1; ok && count > 0 && column < source->tables[i].chunks->column_count;
             column++) {
            ok = !takes_column(work, &source->tables[i], column) ||
                 varve_catalogue_count(&work->catalogue, source->tables[i].archetype->types[column], count);
        }
    }
    for (uint32_t i = 0; ok && varve_capture_is_whole(work) && i < source->resource_count; i++) {
        ok = varve_catalogue_count(&work->catalogue, source->resources[i].type, 1);
    }
    return ok && (!work->away ||
                  varve_catalogue_count(&work->catalogue, work->away, work->numbering.outsider_count));
}

/* The table's columns are in order already, unless a stand-in has gone back to its true name. */
static bool list_columns(varve_capturer *work, table_part *part) {
    const varve_view_table *table = &work->source.tables[part->table];
    varve_content_column *columns = varve_capture_take(work, table->chunks->column_count, sizeof *columns);
    if (!columns ||
        !(part->column_of = varve_capture_take(work, table->chunks->column_count, sizeof *part->column_of))) {
        return false;
    }
    part->header.columns = columns;
    for (uint32_t column = 1; column < table->chunks->column_count; column++) {
        if (!takes_column(work, table, column)) {
            continue;
        }
        const varve_content_column saved = {
            varve_catalogue_find(&work->catalogue, table->archetype->types[column])->saved, NULL};
        if (!saved.type) {
            continue;
        }
        size_t at = part->header.column_count++;
        for (; at > 0 && varve_compare_columns(&columns[at - 1], &saved) > 0; at--) {
            columns[at] = columns[at - 1];
            part->column_of[at] = part->column_of[at - 1];
        }
        columns[at] = saved;
        part->column_of[at] = column;
    }
    return true;
}

static int by_columns(const void *left, const void *right) {
    const table_part *a = *(table_part *const *)left, *b = *(table_part *const *)right;
    const int order = varve_compare_blocks(&a->header, &b->header);
    return order != 0 ? order : (a->table > b->table) - (a->table < b->table);
}

static bool form_blocks(varve_capturer *work) {
    table_part **sorted = varve_capture_take(work, work->source.table_count, sizeof *sorted);
    if (!sorted ||
        !(work->blocks = varve_capture_take(work, work->source.table_count, sizeof *work->blocks))) {
        return false;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < work->source.table_count; i++) {
        if (work->parts[i].header.count > 0 && !list_columns(work, sorted[count++] = &work->parts[i])) {
            return false;
        }
    }
    qsort(sorted, count, sizeof *sorted, by_columns);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || varve_compare_blocks(&sorted[i - 1]->header, &sorted[i]->header) != 0) {
            work->blocks[work->block_count++] = (pending_block){.parts = &sorted[i]};
        }
        pending_block *block = sorted[i]->block = &work->blocks[work->block_count - 1];
        block->part_count++;
        block->count += sorted[i]->header.count;
        block->run_count += sorted[i]->run_count;
    }
    return true;
}

/* Adds the block to the content. Its columns point to `lent` for now, so that no values are allocated for
 * them. */
static bool open_block(varve_capturer *work, pending_block *block) {
    const varve_content_block *header = &block->parts[0]->header;
    varve_content_column *columns = (varve_content_column *)header->columns;
    for (size_t i = 0; i < header->column_count; i++) {
        columns[i].values = &work->content->lent;
    }
    if (!(block->runs = varve_capture_take(work, block->run_count, sizeof *block->runs)) ||
        varve_content_add_block(work->content, columns, header->column_count, block->count,
                                &block->entities) != VARVE_OK) {
        return false;
    }
    block->count = block->run_count = 0;
    return true;
}

/* ---- The order of rows ---- */

static void append_run(pending_block *block, varve_source_rows run) {
    assert(block->runs);
    varve_source_rows *last = block->run_count > 0 ? &block->runs[block->run_count - 1] : NULL;
    if (last && last->table == run.table && last->first + last->count == run.first) {
        last->count += run.count;
    } else {
        block->runs[block->run_count++] = run;
    }
    block->count += run.count;
}

static void write_numbers(uint32_t *to, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        to[i] = first + i;
    }
}

static void order_by_number(varve_capturer *work) {
    uint32_t number = 0;
    for (size_t i = 0; i < work->numbering.runs.count; i++) {
        const varve_source_rows run = work->numbering.runs.items[i];
        pending_block *block = work->parts[run.table].block;
        write_numbers(block->entities + block->count, number, run.count);
        append_run(block, run);
        number += run.count;
    }
}

static bool order_by_row(varve_capturer *work) {
    const varve_source *source = &work->source;
    uint32_t **numbers =
        varve_capture_take(work, source->table_count, sizeof *numbers); /* by table and row */
    if (!numbers) {
        return false;
    }
    for (uint32_t i = 0; i < source->table_count; i++) {
        const size_t count = work->parts[i].block ? source->tables[i].count : 0;
        if (!(numbers[i] = varve_capture_take(work, count, sizeof **numbers))) {
            return false;
        }
        memset(numbers[i], 0xff, count * sizeof **numbers);
    }
    uint32_t number = 0;
    for (size_t i = 0; i < work->numbering.runs.count; i++) {
        const varve_source_rows run = work->numbering.runs.items[i];
        write_numbers(numbers[run.table] + run.first, number, run.count);
        number += run.count;
    }
    for (uint32_t i = 0; i < source->table_count; i++) {
        pending_block *block = work->parts[i].block;
        for (uint32_t first = 0, end; block && first < source->tables[i].count; first = end + 1) {
            for (end = first; end < source->tables[i].count && numbers[i][end] != UINT32_MAX;) {
                end++;
            }
            if (end > first) {
                memcpy(block->entities + block->count, numbers[i] + first, (end - first) * sizeof **numbers);
                append_run(block, (varve_source_rows){i, first, end - first});
            }
        }
    }
    return true;
}

/* ---- Filling the blocks ---- */

static bool lend_values(varve_content *content, const char *values, size_t size) {
    return VARVE_PUSH(&content->memory, &content->lent, "content", (varve_span){values, size});
}

static bool can_lend(const varve_capturer *work, const varve_catalogue_entry *entry,
                     const pending_block *block) {
    const uint32_t rewritten = VARVE_KIND_BIT(VARVE_BOOL) | VARVE_KIND_BIT(VARVE_ENTITY);
    return work->lends && varve_is_little_endian() && varve_conversion_is_copy(&entry->conversion) &&
           block->run_count * LEAST_LENT_RUN <= block->count && !(entry->type->shape.kinds & rewritten);
}

static bool fill_column(varve_capturer *work, const pending_block *block, size_t index,
                        varve_content_column *column) {
    const table_part *first = block->parts[0];
    varve_catalogue_entry *entry = varve_catalogue_find(
        &work->catalogue, work->source.tables[first->table].archetype->types[first->column_of[index]]);
    const size_t size = entry->saved->size;
    const bool is_lent = size > 0 && can_lend(work, entry, block);
    char *values = is_lent ? NULL : varve_content_take(work->content, block->count, size);
    bool ok = is_lent || (column->values = values);
    for (size_t i = 0, done = 0; ok && size > 0 && i < block->run_count; i++) {
        const varve_source_rows run = block->runs[i];
        for (varve_source_rows rows = run; ok && rows.count > 0;) {
            const char *from =
                varve_view_table_span(&work->source.tables[run.table],
                                      work->parts[run.table].column_of[index], rows.first, &rows.count);
            ok = !from ? varve_capture_report_no_memory(work, entry)
                 : is_lent
                     ? lend_values(work->content, from, rows.count * size)
                     : varve_capture_convert_values(work, entry, values + done * size, from, rows.count);
            done += rows.count;
            rows.first += rows.count;
            rows.count = run.first + run.count - rows.first;
        }
    }
    return ok && (is_lent || varve_capture_finish_values(work, entry, values, block->count));
}

static bool fill_outsiders(varve_capturer *work) {
    const varve_numbering *numbering = &work->numbering;
    if (!work->away) {
        return true;
    }
    varve_content_column tag = {varve_catalogue_find(&work->catalogue, work->away)->saved, NULL};
    uint32_t *numbers;
    if (varve_content_add_block(work->content, &tag, 1, numbering->outsider_count, &numbers) != VARVE_OK) {
        return false;
    }
    write_numbers(numbers, (uint32_t)numbering->chosen_count, (uint32_t)numbering->outsider_count);
    return true;
}

bool varve_capture_fill_blocks(varve_capturer *work) {
    bool ok = form_blocks(work);
    for (size_t i = 0; ok && i < work->block_count; i++) {
        ok = open_block(work, &work->blocks[i]);
    }
    if (ok && varve_capture_has_handles(work)) {
        ok = order_by_row(work);
    } else if (ok) {
        order_by_number(work);
    }
    for (size_t i = 0, done = 0; ok && i < work->block_count; i++) {
        const varve_content_block *block = &work->content->blocks.items[i];
        for (size_t column = 0; ok && column < block->column_count; column++) {
            ok = fill_column(work, &work->blocks[i], column, (varve_content_column *)&block->columns[column]);
        }
        varve_transfer_progress(work->transfer, "capturing", done += block->count,
                                work->numbering.chosen_count);
    }
    return ok && fill_outsiders(work);
}
