#include "storage/dirty.h"

#include "storage/storage.h"

void varve_detail_touch(varve_world_head *head, uint32_t chunk_number) {
    varve_storage *storage = (varve_storage *)(void *)head;
    varve_move_plan_end(&storage->move_plan); /* a stamp has risen, or the chunk has gone */
    varve_dirty_set_touch(&storage->dirty.chunks, chunk_number);
}

void varve_dirty_lend(varve_storage *storage, varve_entity first, uint32_t id, uint32_t count) {
    if (!storage->host.parallel) {
        storage->dirty.loans[storage->dirty.loan_count++ % VARVE_LOAN_COUNT] =
            (varve_loan){first, storage->head.tick, storage->head.structure, id, count};
    }
}

void varve_dirty_lend_many(varve_storage *storage, uint32_t id, const varve_entity *entities, size_t count,
                           bool continues) {
    varve_bulk_loan *loan = &storage->dirty.bulk_loan;
    if (storage->host.parallel || count == 0) {
        return;
    }
    loan->entities.count = continues ? loan->entities.count : 0;
    loan->ids = (loan->tick == storage->head.tick ? loan->ids : 0) | (uint64_t)1 << id % 64;
    loan->tick = storage->head.tick;
    loan->structure = storage->head.structure;
    loan->version++;
    varve_memory quiet = varve_memory_quiet(&storage->memory);
    if (VARVE_RESERVE(&quiet, &loan->entities, loan->entities.count + count, "dirty tracking")) {
        memcpy(loan->entities.items + loan->entities.count, entities, count * sizeof *entities);
        loan->entities.count += count;
    }
    storage->memory.bytes = quiet.bytes;
}

void varve_detail_lend(varve_world_head *head, const varve_chunk *chunk, uint32_t id, uint32_t first,
                       uint32_t count) {
    varve_dirty_lend((varve_storage *)(void *)head, varve_chunk_entities(chunk)[first], id, count);
}

void varve_dirty_discard(varve_memory *memory, varve_dirty *dirty) {
    varve_dirty_set_discard(memory, &dirty->chunks);
    varve_dirty_set_discard(memory, &dirty->pages);
    varve_dirty_set_discard(memory, &dirty->resources);
    varve_dirty_set_discard(memory, &dirty->sparse);
    VARVE_DISCARD(memory, &dirty->bulk_loan.entities);
    varve_range_log_discard(memory, &dirty->snapshot_ranges);
    varve_range_log_discard(memory, &dirty->checksum_ranges);
}

static void collect_sparse(varve_storage *storage) {
    varve_dirty_set *ids = &storage->dirty.sparse;
    /* What has been touched counts as dirty for every reader, so any reader finds it. */
    VARVE_FOR_EACH_DIRTY(id, ids, VARVE_FOR_SNAPSHOT) {
        varve_sparse_set *sparse = varve_sparse_set_of(storage, (varve_component){id});
        if (sparse) {
            varve_dirty_set_collect(&sparse->dirty);
        }
    }
    varve_dirty_set_collect(ids);
}

varve_tick varve_dirty_collect(varve_storage *storage) {
    assert(!storage->host.parallel);
    varve_dirty_set_collect(&storage->dirty.chunks);
    varve_dirty_set_collect(&storage->dirty.pages);
    varve_dirty_set_collect(&storage->dirty.resources);
    collect_sparse(storage);
    return varve_storage_next_tick(storage);
}

/* ---- Ranged writes ---- */

/* Logs a range of a value that has just been stamped, and had these ticks before. Returns the `logged` bits.
 * A log is of no use to a reader that has yet to see a whole write. */
static unsigned log_range(varve_dirty *dirty, varve_row_ticks before, varve_row_ticks *ticks,
                          varve_range range) {
    varve_atomic_set_bits(&dirty->logged_ids, (uint64_t)1 << range.id % 64);
    if ((before.written <= dirty->snapshot_tick || (before.logged & VARVE_LOGGED_FOR_SNAPSHOT)) &&
        varve_range_log_add(&dirty->snapshot_ranges, range)) {
        ticks->logged |= VARVE_LOGGED_FOR_SNAPSHOT;
    }
    if ((before.written <= dirty->checksum_tick || (before.logged & VARVE_LOGGED_FOR_CHECKSUM)) &&
        varve_range_log_add(&dirty->checksum_ranges, range)) {
        ticks->logged |= VARVE_LOGGED_FOR_CHECKSUM;
    }
    return ticks->logged;
}

void varve_dirty_write_row_range(varve_storage *storage, uint32_t location, varve_range range) {
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const varve_column_layout *column = varve_detail_column(chunk, range.id);
    assert(column->tracks_rows);
    const uint32_t row = varve_row_at(location);
    varve_stamp *stamp = &chunk->stamps[column->index];
    varve_row_ticks *ticks = varve_detail_row_ticks(chunk, column, row);
    const varve_row_ticks before = *ticks;
    varve_detail_stamp_rows(chunk, column, row, row + 1, storage->head.tick);
    varve_detail_stamp(&storage->head, chunk, stamp, range.id);
    const unsigned logged = log_range(&storage->dirty, before, ticks, range);
    const uint64_t page = (uint64_t)1 << (row >> chunk->page_shift);
    stamp->dirty.snapshot |= logged & VARVE_LOGGED_FOR_SNAPSHOT ? 0 : page;
    stamp->dirty.checksum |= logged & VARVE_LOGGED_FOR_CHECKSUM ? 0 : page;
}

void varve_dirty_write_sparse_range(varve_storage *storage, varve_range range) {
    varve_sparse_set *sparse = varve_sparse_set_of(storage, (varve_component){range.id});
    varve_row_ticks *ticks = varve_sparse_set_ticks(sparse, varve_sparse_place(sparse, range.slot));
    const varve_row_ticks before = *ticks;
    varve_sparse_set_write(storage, sparse, range.slot);
    log_range(&storage->dirty, before, ticks, range);
}

void varve_dirty_write_resource_range(varve_dirty *dirty, varve_dirty_masks *masks, varve_range range) {
    if (!masks->snapshot && !varve_range_log_add(&dirty->snapshot_ranges, range)) {
        masks->snapshot = UINT64_MAX;
    }
    if (!masks->checksum && !varve_range_log_add(&dirty->checksum_ranges, range)) {
        masks->checksum = UINT64_MAX;
    }
}

/* ---- A bit per row ---- */

void varve_dirty_add_vacated(const varve_chunk *chunk, uint32_t first, uint32_t end) {
    assert(first < end && end <= varve_table_of(chunk)->full_capacity);
    size_t count;
    uint64_t *words = varve_vacated_words(chunk, &count);
    chunk->stamps[0].dirty.snapshot |= varve_detail_pages(first, end, chunk->page_shift);
    for (; first < end && first / 64 < count; first = (first | 63) + 1) {
        words[first / 64] |= varve_word_of_rows(first, end);
    }
}

void varve_mark_chunk_moved(varve_storage *storage, varve_table *table, uint32_t ordinal) {
    const uint32_t number = table->rows.chunks[ordinal].number;
    const varve_chunk *chunk = &storage->head.chunks[number];
    varve_detail_mark(&chunk->stamps[0].dirty, UINT64_MAX);
    varve_dirty_add_vacated(chunk, 0, table->full_capacity);
    varve_detail_touch(&storage->head, number);
}

void varve_dirty_vacated_rows(const varve_chunk *chunk, varve_row_set *rows) {
    const uint64_t pages = chunk->stamps[0].dirty.snapshot;
    if (pages == 0) {
        return;
    }
    size_t count;
    const uint64_t *words = varve_vacated_words(chunk, &count);
    count = VARVE_MIN(count, varve_row_set_words(rows));
    for (uint32_t i = 0; i < count; i++) {
        rows->words[i] |= words[i] & varve_low_bits(rows->limit - i * 64);
    }
    if (count * 64 < rows->limit) {
        const uint64_t covered = varve_pages_of((uint32_t)count * 64, chunk->page_shift);
        varve_row_set_add_pages(rows, pages & ~covered, chunk->page_shift);
    }
}

bool varve_dirty_reserve_rows(varve_storage *storage, varve_table *table) {
    const varve_rows *rows = &table->rows;
    assert(rows->chunk_count > 0);
    const size_t had = table->vacated.count;
    const size_t needed = varve_vacated_word(table, rows->chunk_count - 1, rows->capacity - 1U) + 1;
    if (needed <= had || table->page_shift == 0 || rows->count == 1) {
        return true;
    }
    if (!varve_grow(&storage->memory, &table->vacated.words, &table->vacated.count, needed, sizeof(uint64_t),
                    "dirty tracking")) {
        return false;
    }
    /* The new bits take over from the page masks. */
    memset(table->vacated.words + had, 0, (table->vacated.count - had) * sizeof(uint64_t));
    for (uint32_t ordinal = (uint32_t)(had / varve_vacated_word(table, 1, 0)); ordinal < rows->held_count;
         ordinal++) {
        const varve_chunk *chunk = varve_table_chunk_at(storage, table, ordinal);
        uint64_t pages = chunk->stamps[0].dirty.snapshot;
        for (uint32_t first, end;
             varve_take_page_run(&pages, table->page_shift, table->full_capacity, &first, &end);) {
            varve_dirty_add_vacated(chunk, first, end);
        }
    }
    return true;
}

void varve_dirty_discard_rows(varve_storage *storage, varve_table *table) {
    varve_release(&storage->memory, table->vacated.words, table->vacated.count, sizeof(uint64_t));
    table->vacated.words = NULL;
    table->vacated.count = 0;
}

void varve_dirty_mark_saved(const varve_chunk *chunk) {
    if (chunk->stamps[0].dirty.snapshot) {
        size_t count, handed_count = 0;
        uint64_t *words = varve_vacated_words(chunk, &count);
        uint64_t *handed = chunk->stamps[0].dirty.checksum ? varve_handed_words(chunk, &handed_count) : NULL;
        for (size_t i = 0; i < handed_count; i++) {
            handed[i] |= i < count ? words[i] : UINT64_MAX;
        }
        for (size_t i = 0; i < count; i++) {
            words[i] = 0;
        }
    }
    for (uint32_t i = 0, columns = varve_table_of(chunk)->column_count; i < columns; i++) {
        chunk->stamps[i].dirty.snapshot = 0;
    }
}
