/* The tables, as a part of a snapshot: a stack of layers for each chunk that has rows, by its number. A table
 * is no more than the chunks that have its archetype, so one that is empty or clean costs nothing.
 * chunks_restore.h has how they are restored. */
#include "serialize/snapshot/restore.h"
#include "storage/base/require.h"

uint32_t varve_live_row_count(const varve_storage *storage, uint32_t number) {
    const varve_chunk *chunk = &storage->head.chunks[number < storage->directory.count ? number : 0];
    return chunk->block ? varve_table_chunk_rows(varve_table_of(chunk), chunk->ordinal) : 0;
}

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

bool varve_draft_put_chunk(const varve_draft *draft, uint32_t number, const varve_live_rows *rows) {
    varve_snapshot *snapshot = draft->snapshot;
    varve_layer *old = (varve_layer *)varve_snapshot_chunk(draft->base, number), *layer = NULL;
    if (rows && !(layer = varve_layer_save(draft->store, rows, old, number, &snapshot->stats.copied_bytes))) {
        return false;
    }
    count_layer(&snapshot->stats, old, SIZE_MAX);
    count_layer(&snapshot->stats, layer, 1);
    return layer == old ||
           varve_tree_set(draft->store, &snapshot->trees[VARVE_PART_CHUNKS], number, (varve_node *)layer);
}

bool varve_draft_save_chunk(const varve_draft *draft, uint32_t number) {
    varve_storage *storage = &draft->world->storage;
    const uint32_t count = varve_live_row_count(storage, number);
    if (count == 0) {
        return varve_draft_put_chunk(draft, number, NULL);
    }
    const varve_chunk *chunk = &storage->head.chunks[number];
    varve_table *table = varve_table_of(chunk);
    varve_row_set moved;
    varve_find_moved_rows(storage, number, varve_snapshot_chunk(draft->base, number), count, &moved);
    const varve_live_rows live = {&table->archetype->layout, chunk, table->columns, &moved};
    return varve_dirty_reserve_rows(storage, table) && varve_draft_put_chunk(draft, number, &live);
}

static bool save(const varve_draft *draft) {
    VARVE_FOR_EACH_DIRTY(number, &draft->world->storage.dirty.chunks, VARVE_FOR_SNAPSHOT) {
        if (!varve_draft_save_chunk(draft, number)) {
            return false;
        }
    }
    return true;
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

static bool rebase_chunk(uint64_t number, const varve_node *leaf, const varve_node *next_leaf, void *user) {
    varve_storage *storage = user;
    const varve_layer *old = (const varve_layer *)leaf, *next = (const varve_layer *)next_leaf;
    varve_dirty_set_add(&storage->dirty.chunks, VARVE_FOR_SNAPSHOT, (uint32_t)number);
    const varve_chunk *chunk = &storage->head.chunks[number < storage->directory.count ? number : 0];
    if (!chunk->block) {
        return true;
    }
    const varve_table *table = varve_table_of(chunk);
    if (!varve_layers_are_related(old, next) || old->layout != &table->archetype->layout) {
        varve_dirty_add_vacated(chunk, 0, table->full_capacity);
        return true;
    }
    if (old->row_count < next->row_count) {
        varve_dirty_add_vacated(chunk, old->row_count, next->row_count);
    }
    for (const varve_layer *taken; (taken = varve_layers_take_unshared(&old, &next));) {
        add_layer(chunk, taken);
    }
    return true;
}

static void rebase(varve_world *world, const varve_node *tree, const varve_node *next) {
    varve_trees_compare(tree, next, rebase_chunk, &world->storage);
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
