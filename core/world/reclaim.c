#include "core/world/reclaim.h"

#include "core/world/world.h"
#include "storage/chunks.h"

enum {
    WORTH_GIVING_BACK = 64 << 10, /* bytes that a failed call took */
    IDLE_ALLOWANCE = 16 << 20,    /* bytes of new tables between two looks for idle ones, at least */
    COLUMN_BYTES = 176,           /* a column's layout, lookup, stamp, archetype entry and padding, roughly */
    WIDE_TABLE = 128,             /* columns */
    SLICE = 1024,                 /* tables that one call looks at */
    FREED_SLOTS = 1 << 16,
};

/* About what a table takes while it has no rows. */
static size_t weight_of(const varve_table *table) {
    return sizeof *table + (size_t)table->column_count * COLUMN_BYTES + table->archetype->data_bytes;
}

/* ---- After a failure ---- */

static void free_new_tables(varve_world *world) {
    const varve_table_list *tables = &world->storage.tables;
    size_t bytes = 0;
    for (size_t i = 0; i < tables->count; i++) {
        varve_table *table = tables->items[i];
        table->doomed = table->number >= world->reclaim.tables_made && table->rows.count == 0;
        bytes += table->doomed ? weight_of(table) : 0;
    }
    /* A sweep goes through the tables of every query, which a few small tables are not worth. */
    for (size_t i = 0; bytes < WORTH_GIVING_BACK && i < tables->count; i++) {
        tables->items[i]->doomed = false;
    }
    if (bytes >= WORTH_GIVING_BACK) {
        varve_world_free_doomed(world);
    }
}

void varve_reclaim_reserved(varve_world *world) {
    varve_storage *storage = &world->storage;
    varve_storage_release_reserved(storage);
    varve_removals_release_reserved(&world->removals);
    const size_t bytes = varve_storage_bytes(storage);
    if (bytes < world->reclaim.extent.bytes + WORTH_GIVING_BACK) {
        return;
    }
    storage->memory.is_compacting = storage->contents.is_compacting = true;
    varve_arena_discard(&storage->memory, &world->scratch);
    free_new_tables(world);
    varve_storage_trim(storage, world->reclaim.extent);
    varve_removals_compact(world);
    storage->memory.is_compacting = storage->contents.is_compacting = false;
}

/* ---- Idle tables ---- */

static uint32_t *freed_slot(const varve_reclaim *reclaim, const varve_table *table) {
    return &reclaim->freed[table->hash % FREED_SLOTS];
}

static uint32_t fingerprint(const varve_table *table) {
    return (uint32_t)(table->hash >> 32) | 1;
}

void varve_reclaim_note_table(varve_reclaim *reclaim, varve_table *table) {
    table->is_wanted = reclaim->freed && *freed_slot(reclaim, table) == fingerprint(table);
    reclaim->new_bytes += table->is_wanted ? 0 : weight_of(table);
    reclaim->is_due = reclaim->new_bytes >= VARVE_MAX(reclaim->kept_bytes, IDLE_ALLOWANCE);
}

static bool is_idle(const varve_table *table) {
    return table->rows.count == 0 && !table->is_wanted;
}

/* Without memory for it the table is not remembered, and so may be freed again. */
static void remember(varve_world *world, const varve_table *table) {
    varve_reclaim *reclaim = &world->reclaim;
    if (!reclaim->freed) {
        varve_memory quiet = varve_memory_quiet(&world->storage.memory);
        reclaim->freed = varve_allocate(&quiet, FREED_SLOTS, sizeof *reclaim->freed, "");
        world->storage.memory.bytes = quiet.bytes;
    }
    if (reclaim->freed) {
        *freed_slot(reclaim, table) = fingerprint(table);
    }
}

/* Weighs the next slice of the tables, and returns whether that was the last. It keeps ahead of a call that
 * makes many. Tables that change their places between two slices only blur the estimate. */
static bool look_further(varve_reclaim *reclaim, const varve_storage *storage) {
    const size_t slice = SLICE + 4 * (size_t)(storage->tables_made - reclaim->tables_made);
    const size_t end = VARVE_MIN(reclaim->seen.tables + slice, storage->tables.count);
    for (; reclaim->seen.tables < end; reclaim->seen.tables++) {
        const varve_table *table = storage->tables.items[reclaim->seen.tables];
        *(is_idle(table) ? &reclaim->seen.idle_bytes : &reclaim->seen.kept_bytes) += weight_of(table);
    }
    return end == storage->tables.count;
}

static void start_afresh(varve_reclaim *reclaim, size_t kept_bytes) {
    reclaim->is_due = false;
    reclaim->new_bytes = 0;
    reclaim->kept_bytes = kept_bytes;
    reclaim->seen.tables = reclaim->seen.idle_bytes = reclaim->seen.kept_bytes = 0;
}

void varve_reclaim_tables(varve_world *world) {
    varve_storage *storage = &world->storage;
    varve_reclaim *reclaim = &world->reclaim;
    assert(reclaim->is_due && !storage->reserved_tables);
    if (storage->head.structure == reclaim->structure) {
        return;
    }
    if (!look_further(reclaim, storage)) {
        return;
    }
    const size_t idle_bytes = reclaim->seen.idle_bytes;
    start_afresh(reclaim, reclaim->seen.kept_bytes);
    if (idle_bytes / 2 < VARVE_MAX(reclaim->kept_bytes, IDLE_ALLOWANCE / 4)) {
        return;
    }
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *table = storage->tables.items[i];
        table->doomed = is_idle(table) && table->rows.held_count == 0;
        if (table->doomed && table->column_count <= WIDE_TABLE) {
            remember(world, table);
        } else if (is_idle(table)) {
            varve_table_release_chunks(storage, table);
        }
    }
    varve_world_free_doomed(world);
}

void varve_reclaim_reset(varve_world *world) {
    varve_reclaim *reclaim = &world->reclaim;
    varve_release(&world->storage.memory, reclaim->freed, FREED_SLOTS, sizeof *reclaim->freed);
    reclaim->freed = NULL;
    start_afresh(reclaim, 0);
}
