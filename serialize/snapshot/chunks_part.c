/* The tables, as a part of a snapshot: a stack of layers for each chunk that has rows, by its number. A table
 * is no more than the chunks that have its archetype, so one that is empty or clean costs nothing.
 * chunks_restore.h has how they are restored. */
#include "serialize/snapshot/restore.h"
#include "storage/base/require.h"

void varve_find_moved_rows(const varve_storage *storage, uint32_t number, const varve_layer *saved,
                           uint32_t limit, varve_row_set *moved) {
    const uint32_t common = VARVE_MIN(varve_live_row_count(storage, number), varve_layer_rows(saved));
    varve_row_set_init(moved, limit);
    varve_row_set_add(moved, common, limit);
    if (common > 0) {
        varve_dirty_vacated_rows(&storage->head.chunks[number], moved);
    }
}

/* ---- Saving ---- */

static void count_layer(varve_snapshot_stats *stats, const varve_layer *layer, size_t sign) {
    if (layer) {
        stats->table_count += sign * (layer->ordinal == 0);
        stats->data_bytes += sign * layer->row_count * varve_layer_archetype(layer)->data_bytes;
    }
}

/* `old` is the base's layer. */
static bool put_chunk(const varve_draft *draft, uint32_t number, varve_layer *old,
                      const varve_live_rows *rows) {
    varve_snapshot *snapshot = draft->snapshot;
    varve_layer *layer = NULL;
    if (rows && !(layer = varve_layer_save(draft->store, rows, old, number, &snapshot->stats.copied_bytes))) {
        return false;
    }
    count_layer(&snapshot->stats, old, SIZE_MAX);
    count_layer(&snapshot->stats, layer, 1);
    return layer == old ||
           varve_tree_set(draft->store, &snapshot->trees[VARVE_PART_CHUNKS], number, (varve_node *)layer);
}

bool varve_draft_put_chunk(const varve_draft *draft, uint32_t number, const varve_live_rows *rows) {
    return put_chunk(draft, number, (varve_layer *)varve_snapshot_chunk(draft->base, number), rows);
}

/* A chunk that is about to be saved. */
typedef struct saving {
    varve_walked_chunk at;
    varve_row_set moved; /* its limit is the count of rows */
} saving;

/* Finds the rows that have moved, and asks for the first of what will be copied. */
static void prepare(const varve_storage *storage, varve_walked_chunk at, saving *work) {
    work->at = at;
    varve_find_moved_rows(storage, at.number, at.layer, varve_live_row_count(storage, at.number),
                          &work->moved);
    if (work->moved.limit == 0) {
        return;
    }
    const varve_chunk chunk = storage->head.chunks[at.number];
    const varve_table *table = varve_table_of(&chunk);
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (chunk.stamps[i].dirty.snapshot) {
            varve_prefetch_pages(&chunk, i, chunk.stamps[i].dirty.snapshot, NULL);
        }
    }
    varve_prefetch_rows(&chunk, &work->moved);
}

static bool save_prepared(const varve_draft *draft, const saving *work) {
    varve_storage *storage = &draft->world->storage;
    varve_layer *old = (varve_layer *)work->at.layer;
    if (work->moved.limit == 0) {
        return put_chunk(draft, work->at.number, old, NULL);
    }
    const varve_chunk *chunk = &storage->head.chunks[work->at.number];
    varve_table *table = varve_table_of(chunk);
    const varve_live_rows live = {&table->archetype->layout, chunk, table->columns, &work->moved};
    return varve_dirty_reserve_rows(storage, table) && put_chunk(draft, work->at.number, old, &live);
}

bool varve_draft_save_chunk(const varve_draft *draft, uint32_t number) {
    saving work;
    prepare(&draft->world->storage, (varve_walked_chunk){number, varve_snapshot_chunk(draft->base, number)},
            &work);
    return save_prepared(draft, &work);
}

/* Each chunk is prepared before the one in front of it is copied. */
static bool save(const varve_draft *draft) {
    saving pair[2];
    size_t count = 0;
    varve_chunk_walk walk;
    varve_walk_chunks(&walk, &draft->world->storage, VARVE_FOR_SNAPSHOT, draft->base);
    for (const varve_walked_chunk *at; (at = varve_chunk_walk_next(&walk)); count++) {
        prepare(walk.storage, *at, &pair[count % 2]);
        if (count > 0 && !save_prepared(draft, &pair[(count - 1) % 2])) {
            return false;
        }
    }
    return count == 0 || save_prepared(draft, &pair[(count - 1) % 2]);
}

static void mark_saved(varve_world *world) {
    varve_storage *storage = &world->storage;
    VARVE_FOR_EACH_DIRTY(number, &storage->dirty.chunks, VARVE_FOR_SNAPSHOT) {
        if (number < storage->directory.count && storage->head.chunks[number].block) {
            varve_dirty_mark_saved(&storage->head.chunks[number]);
        }
    }
    varve_dirty_set_clear(&storage->dirty.chunks, VARVE_FOR_SNAPSHOT);
}

/* ---- Comparing ---- */

static void add_layer(const varve_chunk *chunk, const varve_layer *layer) {
    for (uint32_t i = 0; i < layer->run_count; i++) {
        varve_dirty_add_vacated(chunk, varve_layer_runs(layer)[i].first, varve_layer_runs(layer)[i].end);
    }
    for (uint32_t i = 0; i < layer->patch_count; i++) {
        chunk->stamps[layer->patches[i].column].dirty.snapshot |= layer->patches[i].pages;
    }
}

static void rebase_chunk(varve_storage *storage, uint32_t number, const varve_layer *old,
                         const varve_layer *next) {
    varve_dirty_set_add(&storage->dirty.chunks, VARVE_FOR_SNAPSHOT, number);
    const varve_chunk *chunk = varve_chunk_numbered(storage, number);
    if (!chunk->block) {
        return;
    }
    const varve_table *table = varve_table_of(chunk);
    const bool is_same_table =
        old && next && old->layout == next->layout && old->layout == &table->archetype->layout;
    if (is_same_table && old->row_count < next->row_count) {
        varve_dirty_add_vacated(chunk, old->row_count, next->row_count);
    }
    for (const varve_layer *taken; is_same_table && (taken = varve_layers_take_bridged(&old, &next));) {
        add_layer(chunk, taken);
    }
    if (old != next) {
        varve_dirty_add_vacated(chunk, 0, table->full_capacity);
    }
}

/* Chunks wait here until there is a batch, whose stacks are fetched side by side. */
typedef struct rebasing {
    varve_storage *storage;
    size_t count;
    uint32_t numbers[VARVE_MISS_BATCH];
    const varve_layer *old[VARVE_MISS_BATCH];
    const varve_layer *next[VARVE_MISS_BATCH];
} rebasing;

static void rebase_batch(rebasing *work) {
    const varve_layer *old[VARVE_MISS_BATCH], *next[VARVE_MISS_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++) {
        old[count] = work->old[i];
        next[count] = work->next[i];
        count += old[count] && next[count];
    }
    for (size_t left; count > 0; count = left) {
        left = 0;
        for (size_t i = 0; i < count; i++) {
            const bool goes_on = varve_layers_take_bridged(&old[i], &next[i]) != NULL;
            varve_prefetch_node(old[left] = old[i]);
            varve_prefetch_node(next[left] = next[i]);
            left += goes_on && old[i] != next[i];
        }
    }
    for (size_t i = 0; i < work->count; i++) {
        rebase_chunk(work->storage, work->numbers[i], work->old[i], work->next[i]);
    }
    work->count = 0;
}

static bool add_to_batch(uint64_t number, const varve_node *old, const varve_node *next, void *user) {
    rebasing *work = user;
    const varve_chunk *chunk = varve_chunk_numbered(work->storage, (uint32_t)number);
    if (chunk->block) {
        varve_prefetch_bytes(varve_table_of(chunk), sizeof(varve_table));
        varve_prefetch(chunk->stamps);
    }
    work->numbers[work->count] = (uint32_t)number;
    work->old[work->count] = (const varve_layer *)old;
    work->next[work->count] = (const varve_layer *)next;
    if (++work->count == VARVE_MISS_BATCH) {
        rebase_batch(work);
    }
    return true;
}

static void rebase(varve_world *world, const varve_node *tree, const varve_node *next) {
    rebasing work = {.storage = &world->storage};
    varve_trees_compare(tree, next, add_to_batch, &work);
    rebase_batch(&work);
}

typedef struct column_check {
    const varve_chunk *chunk;
    const varve_column_layout *column;
    bool is_same;
} column_check;

static VARVE_COLD void check_piece(uint32_t first, uint32_t end, const char *values, void *user) {
    column_check *work = user;
    work->is_same &= memcmp(varve_detail_cell(work->chunk, work->column, first), values,
                            (size_t)(end - first) * work->column->size) == 0;
}

static VARVE_COLD const char *check_chunk(const varve_storage *storage, uint32_t number,
                                          const varve_layer *layer, const varve_type **type) {
    const uint32_t count = varve_live_row_count(storage, number);
    VARVE_REQUIRE(count == varve_layer_rows(layer) ||
                  varve_dirty_set_has(&storage->dirty.chunks, VARVE_FOR_SNAPSHOT, number));
    varve_row_set moved, clean;
    varve_find_moved_rows(storage, number, layer, count, &moved);
    if (varve_row_set_count(&moved) == count) {
        return NULL;
    }
    const varve_chunk *chunk = &storage->head.chunks[number];
    const varve_table *table = varve_table_of(chunk);
    VARVE_REQUIRE(varve_archetype_table(storage, varve_layer_archetype(layer)) == table &&
                  layer->ordinal == chunk->ordinal);
    for (uint32_t column = 0; column < table->column_count; column++) {
        column_check work = {chunk, &table->columns[column], true};
        if (layer->layout->columns[column].size > 0) {
            varve_find_dirty_rows(chunk, column, &moved, &clean);
            varve_row_set_invert(&clean, VARVE_MIN(count, layer->row_count));
            varve_layer_read(layer, column, &clean, check_piece, &work);
        }
        *type = table->types[column];
        VARVE_REQUIRE(work.is_same);
    }
    *type = NULL;
    return NULL;
}

static VARVE_COLD const char *check(const varve_world *world, const varve_snapshot *base,
                                    const varve_type **type) {
    const size_t limit = VARVE_MAX(world->storage.directory.count, base ? base->chunk_limit : 0);
    const char *broken = NULL;
    for (uint32_t number = 1; !broken && number < limit; number++) {
        broken = check_chunk(&world->storage, number, varve_snapshot_chunk(base, number), type);
    }
    return broken;
}

const varve_part varve_chunks_part = {.save = save,
                                      .mark_saved = mark_saved,
                                      .rebase = rebase,
                                      .check = check,
                                      .match = varve_chunks_match,
                                      .reserve = varve_chunks_reserve,
                                      .cancel = varve_chunks_cancel,
                                      .commit = varve_chunks_commit};
