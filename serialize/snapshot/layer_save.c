/* Making a layer: choose what it holds and what it lies on, then copy that. */
#include "serialize/snapshot/layer.h"

#include "serialize/snapshot/store.h"
#include "storage/rows.h"

enum {
    LEAST_DEPTH = 12, /* a stack starts again at one to two times this depth */
    RUN_COST = 32,    /* starting to copy a run of one column costs about as much as this many bytes */
    PADDED_ROWS = 256 /* from this many rows on, columns begin on cache lines, where memcpy is fastest */
};

typedef struct plan {
    const varve_live_rows *live;
    varve_layer *below;     /* NULL for a root */
    uint64_t whole_columns; /* those that are saved whole whatever was written, a bit for each modulo 64 */
    uint64_t all_pages;
    uint32_t row_count;

    uint32_t moved_count;
    uint32_t run_count;
    uint32_t patch_count;
    size_t patch_bytes;
    size_t patch_padding;
} plan;

static uint64_t pages_to_patch(const plan *work, uint32_t column) {
    const varve_live_rows *live = work->live;
    if (live->layout->columns[column].size == 0 || column < live->first_written) {
        return 0;
    }
    return work->whole_columns >> column % 64 & 1
               ? work->all_pages
               : live->chunk->stamps[column].dirty.snapshot & work->all_pages;
}

static uint32_t rows_in_pages(const plan *work, uint64_t pages) {
    const uint32_t shift = work->live->layout->page_shift;
    const uint32_t beyond = (varve_highest_bit(pages) + 1) << shift;
    return (varve_count_bits(pages) << shift) - (beyond > work->row_count ? beyond - work->row_count : 0);
}

static size_t align_for(const varve_row_layout *layout, uint32_t rows) {
    return rows >= PADDED_ROWS && layout->align < VARVE_CACHE_LINE ? VARVE_CACHE_LINE : layout->align;
}

static uint32_t stride_for(uint32_t rows) {
    return rows >= PADDED_ROWS ? (uint32_t)varve_align_up(rows, 16) : rows;
}

/* ---- Choosing ---- */

static void measure_patches(plan *work) {
    const varve_row_layout *layout = work->live->layout;
    work->patch_count = 0;
    work->patch_bytes = work->patch_padding = 0;
    for (uint32_t column = 0; column < layout->column_count; column++) {
        const uint64_t pages = pages_to_patch(work, column);
        if (pages) {
            const uint32_t rows = rows_in_pages(work, pages);
            work->patch_count++;
            work->patch_bytes += (size_t)rows * layout->columns[column].size;
            work->patch_padding += align_for(layout, rows) - 1;
        }
    }
}

static void measure_runs(plan *work) {
    for (uint32_t first, end = 0; varve_row_set_next(work->live->moved, &first, &end);) {
        work->run_count++;
        work->moved_count += end - first;
    }
}

static void plan_root(plan *work) {
    *work = (plan){
        .live = work->live, .row_count = work->row_count, .moved_count = work->row_count, .run_count = 1};
}

/* Whether all that a layer holds is in columns which are about to be saved whole. */
static bool is_hidden(const plan *work, const varve_layer *layer) {
    bool hidden = layer->run_count == 0;
    for (uint32_t i = 0; hidden && i < layer->patch_count; i++) {
        hidden = pages_to_patch(work, layer->patches[i].column) == work->all_pages;
    }
    return hidden;
}

/* Starts the stack again. If no row has moved since the root, its clean columns are still good. */
static void start_again(plan *work) {
    if (work->run_count > 0 || work->below->last_move != work->below->root) {
        plan_root(work);
        return;
    }
    work->whole_columns = work->below->patched_columns;
    work->below = (varve_layer *)work->below->root;
    measure_patches(work);
}

static void choose(plan *work, uint32_t seed) {
    const varve_row_layout *layout = work->live->layout;
    const size_t whole_bytes = (size_t)work->row_count * layout->row_bytes;
    while (is_hidden(work, work->below)) {
        work->below = work->below->below;
    }
    const size_t moved_bytes = (size_t)work->moved_count * layout->row_bytes;
    const size_t bytes = sizeof(varve_layer) + moved_bytes + work->patch_bytes;
    if (work->below->depth >= LEAST_DEPTH + seed % LEAST_DEPTH ||
        work->below->stack_bytes + bytes > whole_bytes / 2 * 3) {
        start_again(work);
    }
    const size_t run_cost = (size_t)work->run_count * layout->column_count * RUN_COST;
    if (work->patch_bytes + moved_bytes + run_cost >= whole_bytes) {
        plan_root(work);
    }
}

/* ---- Copying ---- */

static const char *live_values(const plan *work, uint32_t column) {
    return varve_detail_cell(work->live->chunk, &work->live->columns[column], 0);
}

static void list_runs(const plan *work, varve_layer *layer) {
    varve_layer_run *run = (varve_layer_run *)varve_layer_runs(layer);
    if (!work->below) {
        *run = (varve_layer_run){.end = layer->row_count};
        return;
    }
    for (uint32_t first, end = 0, index = 0; varve_row_set_next(work->live->moved, &first, &end);) {
        *run++ = (varve_layer_run){(uint16_t)first, (uint16_t)end, (uint16_t)index};
        index += end - first;
    }
}

static void copy_runs(const plan *work, varve_layer *layer, bool streams) {
    const varve_layer_run *runs = varve_layer_runs(layer), *end = runs + layer->run_count;
    for (uint32_t column = 0; runs < end && column < layer->layout->column_count; column++) {
        const varve_saved_column saved = layer->layout->columns[column];
        if (saved.size == 0) {
            continue;
        }
        const char *from = live_values(work, column);
        char *to = (char *)layer + layer->rows_offset + (size_t)saved.offset * layer->stride;
        for (const varve_layer_run *run = runs; run < end; run++) {
            varve_copy_rows(to + (size_t)run->index * saved.size, from + (size_t)run->first * saved.size,
                            (size_t)(run->end - run->first) * saved.size, streams);
        }
    }
}

static void copy_patches(const plan *work, varve_layer *layer, char *to, bool streams) {
    const varve_row_layout *layout = layer->layout;
    varve_patch *patch = layer->patches;
    for (uint32_t column = 0; patch < layer->patches + layer->patch_count; column++) {
        uint64_t pages = pages_to_patch(work, column);
        if (pages == 0) {
            continue;
        }
        const size_t size = layout->columns[column].size;
        to = varve_align_address(to, align_for(layout, rows_in_pages(work, pages)));
        *patch++ = (varve_patch){pages, column, (uint32_t)(to - (char *)layer)};
        layer->patched_columns |= (uint64_t)1 << column % 64;
        for (uint32_t first, end;
             varve_take_page_run(&pages, layout->page_shift, work->row_count, &first, &end);) {
            varve_copy_rows(to, live_values(work, column) + first * size, (end - first) * size, streams);
            to += (end - first) * size;
        }
    }
}

static void join_stack(varve_layer *layer, varve_layer *below) {
    layer->below = below;
    if (!below) {
        layer->root = layer->last_move = layer;
        if (layer->layout->is_archetype) {
            varve_archetype_retain((varve_archetype *)varve_layer_archetype(layer));
        }
        return;
    }
    below->node.count++;
    layer->root = below->root;
    layer->last_move = layer->run_count > 0 ? layer : below->last_move;
    layer->patched_columns = below->patched_columns;
    layer->stack_bytes = below->stack_bytes + (uint32_t)varve_node_bytes(&layer->node);
    layer->depth = below->depth + 1;
}

static varve_layer *build(varve_store *store, const plan *work) {
    const varve_row_layout *layout = work->live->layout;
    const uint32_t stride = stride_for(work->moved_count);
    const size_t head_bytes = sizeof(varve_layer) + work->patch_count * sizeof(varve_patch) +
                              work->run_count * sizeof(varve_layer_run);
    const size_t align = align_for(layout, work->moved_count),
                 rows_bytes = (size_t)stride * layout->row_bytes;
    varve_layer *layer = (varve_layer *)varve_store_allocate(
        store, head_bytes + align - 1 + rows_bytes + work->patch_padding + work->patch_bytes);
    if (!layer) {
        return NULL;
    }
    char *rows = varve_align_address((char *)layer + head_bytes, align);
    *layer = (varve_layer){.node = layer->node,
                           .layout = layout,
                           .ordinal = work->live->chunk->ordinal,
                           .rows_offset = (uint32_t)(rows - (char *)layer),
                           .row_count = (uint16_t)work->row_count,
                           .stride = (uint16_t)stride,
                           .run_count = (uint16_t)work->run_count,
                           .patch_count = (uint16_t)work->patch_count};
    layer->node.kind = VARVE_NODE_LAYER;
    join_stack(layer, work->below);
    list_runs(work, layer);
    copy_runs(work, layer, store->large_bytes > 0);
    copy_patches(work, layer, rows + rows_bytes, store->large_bytes > 0);
    return layer;
}

varve_layer *varve_layer_save(varve_store *store, const varve_live_rows *live, varve_layer *below,
                              uint32_t seed, size_t *copied) {
    const uint32_t row_count = live->moved->limit;
    plan work = {.live = live,
                 .below = below,
                 .all_pages = varve_pages_of(row_count, live->layout->page_shift),
                 .row_count = row_count};
    assert(row_count > 0);
    if (below && below->layout == live->layout && below->ordinal == live->chunk->ordinal) {
        measure_runs(&work);
        measure_patches(&work);
        if (work.run_count == 0 && work.patch_count == 0 && row_count == below->row_count) {
            return below;
        }
        choose(&work, seed);
    } else {
        plan_root(&work);
    }
    *copied += (size_t)work.moved_count * live->layout->row_bytes + work.patch_bytes;
    return build(store, &work);
}
