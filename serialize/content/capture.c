/* Captures content. The numbering orders the entities, and the catalogue chooses the types. Tables that have
 * the same saved components are then merged into one block, and each block's values are converted run by
 * run. Each sparse set becomes a list. */
#include "serialize/content/capture.h"

#include "core/links/instance_hooks.h"
#include "core/links/persistent_id.h"
#include "serialize/content/catalogue.h"
#include "serialize/content/ids.h"
#include "serialize/content/level.h"
#include "serialize/content/numbering.h"

#include <assert.h>
#include <stdlib.h>

enum {
    LEAST_LENT_RUN = 16 /* rows on average; shorter runs are cheaper to copy than to list */
};

typedef struct pending_block pending_block;

/* What a capture takes of one of the source's tables. */
typedef struct table_part {
    varve_content_block header; /* its count, and its saved columns without values */
    uint32_t *column_of;        /* the table's column for each of those */
    uint32_t table;
    size_t run_count;
    pending_block *block;
} table_part;

/* A block that is being built from one or more tables. */
struct pending_block {
    table_part **parts;
    size_t part_count;
    size_t count;
    size_t run_count;
    uint32_t *entities;
    varve_source_rows *runs;
};

typedef struct capture {
    varve_transfer *transfer;
    const varve_save_desc *desc;
    varve_source source;
    bool lends;
    size_t renewed_ids;
    const varve_type *away;                /* the tag of outsiders; NULL if there are none */
    const varve_instance_hooks *instances; /* NULL unless this is a level of a world that has them */
    varve_content *content;

    varve_arena arena;
    varve_numbering numbering;
    varve_catalogue catalogue;
    table_part *parts; /* by table */
    pending_block *blocks;
    size_t block_count;
    varve_holders *holders; /* by sparse set */
} capture;

static void *take(capture *work, size_t count, size_t size) {
    return varve_workspace_take(&work->catalogue.space, count, size, VARVE_PLAIN_ALIGN);
}

static bool has_handles(const capture *work) {
    return work->desc->flags & VARVE_SAVE_HANDLES;
}

static bool is_whole(const capture *work) {
    return work->desc->root_count == 0;
}

static bool is_level(const capture *work) {
    return work->desc->flags & VARVE_SAVE_LEVEL;
}

/* ---- Tables to blocks ---- */

static bool takes_column(const capture *work, const varve_view_table *table, uint32_t column) {
    return !is_level(work) || !varve_is_inherited_column(table->archetype, column);
}

/* New ids follow from the seed and from handles, so under other handles it would give old ids again. */
static void choose_ignored(const capture *work) {
    for (size_t i = 0; i < work->catalogue.entries.count; i++) {
        varve_catalogue_entry *entry = work->catalogue.entries.items[i];
        entry->is_ignored = (is_level(work) && varve_is_running_state(entry->name)) ||
                            (work->instances && varve_is_link_state(entry->name)) ||
                            (!has_handles(work) && strcmp(entry->name, VARVE_ID_SEED_NAME) == 0);
    }
}

static bool count_values(capture *work) {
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
    for (uint32_t i = 0; ok && is_whole(work) && i < source->resource_count; i++) {
        ok = varve_catalogue_count(&work->catalogue, source->resources[i].type, 1);
    }
    return ok && (!work->away ||
                  varve_catalogue_count(&work->catalogue, work->away, work->numbering.outsider_count));
}

/* The table's columns are in order already, unless a stand-in has gone back to its true name. */
static bool list_columns(capture *work, table_part *part) {
    const varve_view_table *table = &work->source.tables[part->table];
    varve_content_column *columns = take(work, table->chunks->column_count, sizeof *columns);
    if (!columns || !(part->column_of = take(work, table->chunks->column_count, sizeof *part->column_of))) {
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

static bool form_blocks(capture *work) {
    table_part **sorted = take(work, work->source.table_count, sizeof *sorted);
    if (!sorted || !(work->blocks = take(work, work->source.table_count, sizeof *work->blocks))) {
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
static bool open_block(capture *work, pending_block *block) {
    const varve_content_block *header = &block->parts[0]->header;
    varve_content_column *columns = (varve_content_column *)header->columns;
    for (size_t i = 0; i < header->column_count; i++) {
        columns[i].values = &work->content->lent;
    }
    if (!(block->runs = take(work, block->run_count, sizeof *block->runs)) ||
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

static void order_by_number(capture *work) {
    uint32_t number = 0;
    for (size_t i = 0; i < work->numbering.runs.count; i++) {
        const varve_source_rows run = work->numbering.runs.items[i];
        pending_block *block = work->parts[run.table].block;
        write_numbers(block->entities + block->count, number, run.count);
        append_run(block, run);
        number += run.count;
    }
}

static bool order_by_row(capture *work) {
    const varve_source *source = &work->source;
    uint32_t **numbers = take(work, source->table_count, sizeof *numbers); /* by table and row */
    if (!numbers) {
        return false;
    }
    for (uint32_t i = 0; i < source->table_count; i++) {
        const size_t count = work->parts[i].block ? source->tables[i].count : 0;
        if (!(numbers[i] = take(work, count, sizeof **numbers))) {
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

/* ---- Values ---- */

typedef struct reference_mapper {
    capture *work;
    varve_catalogue_entry *entry;
    varve_status status;
} reference_mapper;

/* A stale handle counts in the checksum, so a whole world with handles keeps those too. */
static varve_entity to_reference(varve_entity entity, void *user) {
    reference_mapper *from = user;
    capture *work = from->work;
    varve_entity reference = 0;
    if (varve_source_is_alive(&work->source, entity)) {
        reference = varve_numbering_reference(&work->numbering, varve_slot(entity));
    } else if (has_handles(work) && is_whole(work) && from->status == VARVE_OK) {
        from->status = varve_content_refer_to_stale(work->content, entity, &reference);
    }
    from->entry->nulled_count += reference == 0;
    return reference;
}

static void normalise_bools(const varve_place *first, size_t count, size_t stride, void *user) {
    (void)user;
    for (size_t i = 0; i < count; i++) {
        first->data[i * stride] = first->data[i * stride] != 0;
    }
}

static bool convert_values(capture *work, const varve_catalogue_entry *entry, char *to, const char *from,
                           size_t count) {
    const size_t size = entry->saved->size;
    if (varve_conversion_is_copy(&entry->conversion)) {
        memcpy(to, from, count * size);
        return true;
    }
    const varve_workspace space = varve_content_workspace(work->content);
    for (size_t i = 0; i < count; i++) {
        varve_error misfit;
        if (varve_convert(&entry->conversion, &space, to + i * size, from + i * entry->type->desc.size,
                          &misfit) != VARVE_OK) {
            return false;
        }
        if (misfit.status != VARVE_OK) { /* only a string with an adapter can hold what a file cannot */
            varve_report(space.memory->host, misfit.status, "cannot save component '%s': %s", entry->name,
                         misfit.message);
            return false;
        }
    }
    return true;
}

static bool finish_values(capture *work, varve_catalogue_entry *entry, char *values, size_t count) {
    const varve_shape *shape = &varve_content_type(entry->saved)->shape;
    reference_mapper from = {work, entry, VARVE_OK};
    varve_shape_visit(shape, values, count, VARVE_KIND_BIT(VARVE_BOOL), normalise_bools, NULL);
    varve_shape_remap(shape, values, count, to_reference, &from);
    return from.status == VARVE_OK;
}

static bool lend_values(varve_content *content, const char *values, size_t size) {
    if (!VARVE_RESERVE(&content->memory, &content->lent, content->lent.count + 1, "content")) {
        return false;
    }
    VARVE_APPEND(&content->lent, (varve_span){values, size});
    return true;
}

static bool can_lend(const capture *work, const varve_catalogue_entry *entry, const pending_block *block) {
    const uint32_t rewritten = VARVE_KIND_BIT(VARVE_BOOL) | VARVE_KIND_BIT(VARVE_ENTITY);
    return work->lends && varve_is_little_endian() && varve_conversion_is_copy(&entry->conversion) &&
           block->run_count * LEAST_LENT_RUN <= block->count && !(entry->type->shape.kinds & rewritten);
}

/* Reports that there was no memory to reassemble a snapshot's paged value. */
static bool report_no_memory(const capture *work, const varve_catalogue_entry *entry) {
    varve_report(work->content->memory.host, VARVE_ERR_MEMORY,
                 "out of memory: could not read a value of '%s'", entry->type->desc.name);
    return false;
}

static bool fill_column(capture *work, const pending_block *block, size_t index,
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
            ok = !from     ? report_no_memory(work, entry)
                 : is_lent ? lend_values(work->content, from, rows.count * size)
                           : convert_values(work, entry, values + done * size, from, rows.count);
            done += rows.count;
            rows.first += rows.count;
            rows.count = run.first + run.count - rows.first;
        }
    }
    return ok && (is_lent || finish_values(work, entry, values, block->count));
}

static bool fill_blocks(capture *work) {
    bool ok = true;
    for (size_t i = 0; ok && i < work->block_count; i++) {
        ok = open_block(work, &work->blocks[i]);
    }
    if (ok && has_handles(work)) {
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
    return ok;
}

static bool fill_outsiders(capture *work) {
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

static bool fill_resource(capture *work, const varve_view_box *from) {
    varve_catalogue_entry *entry = varve_catalogue_find(&work->catalogue, from->type);
    if (!entry->saved) {
        return true;
    }
    const char *value = varve_view_box_value(from);
    if (!value) {
        return report_no_memory(work, entry);
    }
    varve_content_column resource = {entry->saved, NULL};
    if (varve_content_add_resource(work->content, &resource) != VARVE_OK) {
        return false;
    }
    char *saved = varve_column_value(&resource, 0);
    return (entry->saved->size == 0 || convert_values(work, entry, saved, value, 1)) &&
           finish_values(work, entry, saved, 1);
}

static bool fill_resources(capture *work) {
    const uint32_t count = is_whole(work) ? work->source.resource_count : 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!fill_resource(work, &work->source.resources[i])) {
            return false;
        }
    }
    return true;
}

/* ---- Sparse sets to lists ---- */

static bool count_sparse_values(capture *work) {
    const varve_view_sets *sets = &work->source.sets;
    if (!(work->holders = take(work, sets->count, sizeof *work->holders))) {
        return false;
    }
    for (size_t i = 0; i < sets->count; i++) {
        const varve_type *type = sets->items[i].type;
        varve_holders *holders = &work->holders[i];
        if (!varve_numbering_list_holders(&work->numbering, &sets->items[i], &work->catalogue.space,
                                          holders) ||
            (holders->count > 0 && !type->is_switch &&
             !varve_catalogue_count(&work->catalogue, type, holders->count))) {
            return false;
        }
    }
    return true;
}

static void write_holders(uint32_t *numbers, const varve_holders *holders) {
    for (size_t i = 0; i < holders->count; i++) {
        numbers[i] = holders->items[i].number;
    }
}

static bool fill_sparse(capture *work, const varve_view_set *set, const varve_holders *holders) {
    varve_catalogue_entry *entry = varve_catalogue_find(&work->catalogue, set->type);
    varve_content_column column = {entry->saved, NULL};
    uint32_t *numbers;
    if (!entry->saved) {
        return true;
    }
    if (varve_content_add_sparse(work->content, &column, holders->count, &numbers) != VARVE_OK) {
        return false;
    }
    write_holders(numbers, holders);
    for (size_t i = 0; entry->saved->size > 0 && i < holders->count; i++) {
        const char *value = varve_view_sparse_value(set, varve_view_holder(set, holders->items[i].slot));
        if (!(value ? convert_values(work, entry, varve_column_value(&column, i), value, 1)
                    : report_no_memory(work, entry))) {
            return false;
        }
    }
    return finish_values(work, entry, varve_column_value(&column, 0), holders->count);
}

/* A switch is left out along with its component. */
static bool fill_off(capture *work, const varve_type *switch_type, const varve_holders *holders) {
    const varve_catalogue_entry *entry =
        varve_catalogue_named(&work->catalogue, switch_type->desc.name + sizeof VARVE_SWITCH_PREFIX - 1);
    uint32_t *numbers;
    if (!entry || !entry->saved) {
        return true;
    }
    if (varve_content_add_off(work->content, entry->saved, holders->count, &numbers) != VARVE_OK) {
        return false;
    }
    write_holders(numbers, holders);
    return true;
}

static bool fill_lists(capture *work) {
    for (size_t i = 0; i < work->source.sets.count; i++) {
        const varve_view_set *set = &work->source.sets.items[i];
        const varve_holders *holders = &work->holders[i];
        if (holders->count > 0 &&
            !(set->type->is_switch ? fill_off(work, set->type, holders) : fill_sparse(work, set, holders))) {
            return false;
        }
    }
    return true;
}

/* ---- The whole ---- */

static varve_status check_desc(const varve_save_desc *desc, varve_host *host) {
    const uint32_t foreign =
        desc->flags & ~(uint32_t)(VARVE_SAVE_HANDLES | VARVE_SAVE_LOSSY | VARVE_SAVE_LEVEL);
    if (foreign) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "flags 0x%" PRIx32 " are not for a save", foreign);
    }
    if ((desc->flags & VARVE_SAVE_LEVEL) && (desc->flags & VARVE_SAVE_HANDLES)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "a level has no handles, so VARVE_SAVE_LEVEL cannot go with VARVE_SAVE_HANDLES");
    }
    return varve_check_list(host, desc->roots, desc->root_count, "roots");
}

static varve_status finish_level(capture *work) {
    varve_host *host = &work->transfer->host;
    varve_world *world = work->transfer->world;
    const varve_catalogue_entry *parts = varve_catalogue_named(&work->catalogue, VARVE_PART_NAME);
    if (!world && parts && parts->saved) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "a level with linked instances cannot come from a snapshot: save the world itself");
    }
    varve_status status = varve_level_finish(work->content, &work->catalogue);
    if (status == VARVE_OK && work->instances &&
        (status = work->instances->pack_level(world, work->content)) != VARVE_OK &&
        host->error.status == VARVE_OK) {
        host->error = *varve_last_error(world);
    }
    return status;
}

static varve_status fill_content(capture *work, varve_notes *notes) {
    varve_content *content = work->content;
    const char *schema = work->desc->schema;
    content->view.is_level = is_level(work);
    if ((schema && !(content->view.schema = varve_content_take_text(content, schema, strlen(schema)))) ||
        !varve_source_open(&work->source, &work->transfer->memory, &work->arena)) {
        return VARVE_ERR_MEMORY;
    }
    varve_status status =
        varve_number_entities(&work->numbering, &work->source, work->desc, content, &work->arena);
    if (status != VARVE_OK) {
        return status;
    }
    if (!count_values(work) || !count_sparse_values(work)) {
        return VARVE_ERR_MEMORY;
    }
    choose_ignored(work);
    status = varve_catalogue_publish(&work->catalogue, content, work->desc->flags & VARVE_SAVE_LOSSY);
    if (status != VARVE_OK) {
        return status;
    }
    if (!form_blocks(work) || !fill_blocks(work) || !fill_outsiders(work) || !fill_lists(work) ||
        !fill_resources(work) || !varve_catalogue_report(&work->catalogue, notes) ||
        !varve_note_renewed_ids(notes, work->renewed_ids)) {
        return varve_content_status(content);
    }
    status = varve_content_order(content);
    if (status == VARVE_OK && is_level(work)) {
        status = finish_level(work);
    }
    return status == VARVE_OK ? varve_content_seal(content, !work->lends) : status;
}

/* Ends with the content in work->content, or with none if there is a target or a failure. */
static varve_status run(capture *work, const varve_save_target *target) {
    varve_transfer *transfer = work->transfer;
    varve_notes *notes = NULL;
    varve_status status = check_desc(work->desc, &transfer->host);
    if (status != VARVE_OK) {
        return status;
    }
    status = VARVE_ERR_MEMORY;
    if (varve_notes_open(&transfer->memory, work->desc->report, &notes) &&
        (work->content = varve_content_create(transfer, 0))) {
        work->catalogue.space = (varve_workspace){&transfer->memory, &work->arena, &work->content->allowance};
        status = fill_content(work, notes);
        varve_catalogue_discard(&work->catalogue);
        VARVE_DISCARD(&transfer->memory, &work->numbering.runs);
        varve_arena_discard(&transfer->memory, &work->arena);
    }
    if (status == VARVE_OK && target) {
        status = target->write(work->content, transfer, target->user);
    }
    varve_notes_close(notes, status == VARVE_OK, varve_content_inspect(work->content)->entity_count,
                      work->desc->report);
    if (status != VARVE_OK || target) {
        varve_content_destroy(work->content);
        work->content = NULL;
    }
    return status;
}

static const varve_save_desc *prepare_desc(const varve_save_desc *desc) {
    static const varve_save_desc defaults;
    varve_notes_clear_report(desc ? desc->report : NULL);
    return desc ? desc : &defaults;
}

/* Brings up to date what the content is to have. Subtrees and levels have no external state. A level's
 * roots may gain the named prefabs that they refer to. */
static varve_status prepare_world(varve_world *world, varve_save_desc *desc, size_t *renewed_ids) {
    if (!(desc->flags & VARVE_SAVE_LEVEL)) {
        return desc->root_count == 0 ? varve_world_save_external(world, VARVE_TO_READ) : VARVE_OK;
    }
    varve_status status = check_desc(desc, varve_world_host(world));
    const varve_instance_hooks *instances = varve_instance_hooks_of(world);
    status = status == VARVE_OK && instances ? instances->before_level(world, desc) : status;
    status = status == VARVE_OK ? varve_ids_give(world, desc->roots, desc->root_count, renewed_ids) : status;
    return varve_took_effect(status) ? VARVE_OK : status;
}

static varve_status capture_world(varve_world *world, const varve_save_desc *desc,
                                  const varve_save_target *target, const varve_outsiders *outsiders,
                                  varve_content **content) {
    desc = prepare_desc(desc);
    const char *verb = target ? "save" : "capture content";
    varve_status status = varve_world_begin(world, verb);
    size_t renewed_ids = 0;
    varve_save_desc wider = *desc;
    if (status != VARVE_OK || (status = prepare_world(world, &wider, &renewed_ids)) != VARVE_OK) {
        return status;
    }
    varve_transfer transfer;
    varve_transfer_begin(&transfer, world, desc->limits, desc->progress);
    capture work = {.transfer = &transfer,
                    .desc = outsiders->count > 0 ? desc : &wider,
                    .instances = desc->flags & VARVE_SAVE_LEVEL ? varve_instance_hooks_of(world) : NULL,
                    .source.view = varve_view_of_world(world),
                    .lends = target && target->accepts_lent && !(desc->flags & VARVE_SAVE_LEVEL),
                    .renewed_ids = renewed_ids + outsiders->renewed_ids,
                    .away =
                        outsiders->count > 0 ? varve_storage_lookup(&world->storage, VARVE_AWAY_NAME) : NULL,
                    .numbering = {.outsiders = outsiders->items, .outsider_count = outsiders->count}};
    status = run(&work, target);
    *content = work.content;
    return varve_transfer_end(&transfer, status, verb, target ? target->path : NULL, NULL);
}

varve_status varve_save_with(varve_world *world, const varve_save_desc *desc,
                             const varve_save_target *target) {
    varve_content *none;
    return capture_world(world, desc, target, &(varve_outsiders){0}, &none);
}

varve_content *varve_capture_with_outsiders(varve_world *world, const varve_save_desc *desc,
                                            const varve_outsiders *outsiders) {
    varve_content *content = NULL;
    capture_world(world, desc, NULL, outsiders, &content);
    return content;
}

varve_content *varve_content_capture(varve_world *world, const varve_save_desc *desc) {
    return varve_capture_with_outsiders(world, desc, &(varve_outsiders){0});
}

varve_content *varve_content_capture_snapshot(const varve_snapshot *snapshot, const varve_save_desc *desc,
                                              varve_error *error) {
    desc = prepare_desc(desc);
    varve_transfer transfer;
    varve_transfer_begin(&transfer, NULL, desc->limits, desc->progress);
    capture work = {.transfer = &transfer, .desc = desc, .source.view.saved = snapshot};
    varve_status status = snapshot
                              ? varve_transfer_use_allocator(&transfer, snapshot->store->memory.allocator)
                              : VARVE_FAIL(&transfer.host, VARVE_ERR_ARGUMENT, "the snapshot is NULL");
    if (status == VARVE_OK) {
        varve_snapshot_enter(snapshot);
        status = run(&work, NULL);
        varve_snapshot_leave(snapshot);
    }
    varve_transfer_end(&transfer, status, "capture content", NULL, error);
    return work.content;
}
