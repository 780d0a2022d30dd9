/* Making a layer: choose what it holds and what it lies on, then copy that. */
#include "serialize/snapshot/layer.h"

#include "serialize/snapshot/store.h"
#include "storage/rows.h"

enum {
    LEAST_DEPTH = 12,      /* a stack starts again at one to two times this depth */
    LARGE_ROOT = 16 << 10, /* or twice that, if starting again copies this much */
    RUN_COST = 32,         /* starting to copy a run of one column costs about as much as this many bytes */
    PADDED_ROWS = 256,     /* from this many rows on, columns begin on cache lines, where memcpy is fastest */
    FEW_ROWS = 512,        /* up to here the handles are saved whole, so that finding one takes no search */
    MOST_RUNS = 128,       /* with more of either, the layer is a root */
    MOST_PATCHES = 64
};

typedef struct plan {
    const varve_live_rows *live;
    varve_layer *below; /* NULL for a root */
    bool is_bridged;    /* the stack is full, and a root with a bridge takes its place */
    uint64_t all_pages;
    uint32_t row_count;
    uint32_t moved_count;
    uint32_t run_count;
    uint32_t patch_count;
    size_t patch_bytes;
    size_t patch_padding;
    varve_layer_run runs[MOST_RUNS];
    varve_patch patches[MOST_PATCHES]; /* each with its count of rows in place of an offset */
} plan;

static size_t align_for(const varve_row_layout *layout, uint32_t rows) {
    return rows >= PADDED_ROWS && layout->align < VARVE_CACHE_LINE ? VARVE_CACHE_LINE : layout->align;
}

/* ---- Choosing ---- */

static void plan_root(plan *work) {
    work->below = NULL;
    work->moved_count = work->row_count = work->live->moved->limit;
    work->runs[0] = (varve_layer_run){.end = (uint16_t)work->row_count};
    work->run_count = 1;
    work->patch_count = 0;
    work->patch_bytes = work->patch_padding = 0;
}

/* False if there are too many, as is the next. */
static bool list_runs(plan *work) {
    work->run_count = work->moved_count = 0;
    for (uint32_t first, end = 0; varve_row_set_next(work->live->moved, &first, &end);) {
        if (work->run_count == MOST_RUNS) {
            return false;
        }
        work->runs[work->run_count++] =
            (varve_layer_run){(uint16_t)first, (uint16_t)end, (uint16_t)work->moved_count};
        work->moved_count += end - first;
    }
    return true;
}

static bool add_patch(plan *work, uint32_t column, uint64_t pages) {
    const varve_row_layout *layout = work->live->layout;
    if (pages == 0 || layout->columns[column].size == 0) {
        return true;
    }
    if (work->patch_count == MOST_PATCHES) {
        return false;
    }
    uint32_t rows = work->row_count;
    if (pages != work->all_pages) {
        const uint32_t end = (varve_highest_bit(pages) + 1) << layout->page_shift;
        rows = (varve_count_bits(pages) << layout->page_shift) - (end > rows ? end - rows : 0);
    }
    work->patches[work->patch_count++] = (varve_patch){pages, column, rows};
    work->patch_bytes += (size_t)rows * layout->columns[column].size;
    work->patch_padding += align_for(layout, rows) - 1;
    return true;
}

/* `whole` has a bit for each column, modulo 64, that is to be saved whole whatever was written. */
static bool list_patches(plan *work, uint64_t whole) {
    const varve_row_layout *layout = work->live->layout;
    const varve_stamp *stamps = work->live->chunk->stamps;
    work->patch_count = 0;
    work->patch_bytes = work->patch_padding = 0;
    if (layout->is_archetype && work->run_count > 0 && work->row_count <= FEW_ROWS) {
        add_patch(work, 0, work->all_pages);
    }
    /* The mask of a chunk's handles means moved rows, not writes. */
    for (uint32_t column = layout->is_archetype, count = layout->column_count; column < count; column++) {
        const uint64_t pages = whole >> column % 64 & 1 ? UINT64_MAX : stamps[column].dirty.snapshot;
        if (pages && !add_patch(work, column, pages & work->all_pages)) {
            return false;
        }
    }
    return true;
}

/* Whether all that a layer holds is in columns which are about to be saved whole. */
static bool is_hidden(const plan *work, const varve_layer *layer) {
    if (layer->run_count > 0) {
        return false;
    }
    uint32_t hidden = 0;
    for (uint32_t i = 0; i < work->patch_count && hidden < layer->patch_count; i++) {
        hidden += work->patches[i].column == layer->patches[hidden].column &&
                  work->patches[i].pages == work->all_pages;
    }
    return hidden == layer->patch_count;
}

/* False if a root would be better. */
static bool choose_below(plan *work, uint32_t seed) {
    const varve_row_layout *layout = work->live->layout;
    const size_t whole_bytes = (size_t)work->row_count * layout->row_bytes;
    const size_t moved_bytes = (size_t)work->moved_count * layout->row_bytes;
    while (is_hidden(work, work->below)) {
        work->below = work->below->below;
    }
    const varve_layer *below = work->below;
    const uint32_t least_depth = whole_bytes >= LARGE_ROOT ? 2 * LEAST_DEPTH : LEAST_DEPTH;
    if (below->depth % VARVE_RESTART_DEPTH >= least_depth + seed % least_depth ||
        below->stack_bytes + sizeof *below + moved_bytes + work->patch_bytes > whole_bytes / 2 * 3) {
        /* The stack starts again. If no row has moved since the root, its clean columns are still good. */
        work->is_bridged = work->run_count > 0 || below->last_move != below->root;
        if (work->is_bridged || !list_patches(work, below->patched_columns)) {
            return false;
        }
        work->below = (varve_layer *)below->root;
    }
    return work->patch_bytes + moved_bytes + (size_t)work->run_count * layout->column_count * RUN_COST <
           whole_bytes;
}

/* ---- Copying ---- */

static void copy_runs(const plan *work, char *rows, uint32_t stride, bool streams) {
    const varve_row_layout *layout = work->live->layout;
    const varve_chunk chunk = *work->live->chunk;
    const varve_layer_run *end = work->runs + work->run_count;
    const varve_column_layout *live = work->live->columns;
    for (const varve_saved_column *saved = layout->columns, *last = saved + layout->column_count;
         saved < last; saved++, live++) {
        const size_t size = saved->size;
        const char *from = varve_detail_cell(&chunk, live, 0);
        char *to = rows + (size_t)saved->offset * stride;
        const varve_layer_run *run = work->runs;
        do {
            const size_t bytes = (size_t)(run->end - run->first) * size;
            varve_copy_rows(to, from + run->first * size, bytes, streams);
            to += bytes;
        } while (++run < end);
    }
}

static void copy_patches(const plan *work, varve_layer *layer, char *to, bool streams) {
    const varve_row_layout *layout = layer->layout;
    for (uint32_t i = 0; i < work->patch_count; i++) {
        varve_patch patch = work->patches[i];
        const size_t size = layout->columns[patch.column].size;
        const char *from = varve_detail_cell(work->live->chunk, &work->live->columns[patch.column], 0);
        to = varve_align_address(to, align_for(layout, patch.offset));
        layer->patches[i] = (varve_patch){patch.pages, patch.column, (uint32_t)(to - (char *)layer)};
        layer->patched_columns |= (uint64_t)1 << patch.column % 64;
        for (uint32_t first, end;
             varve_take_page_run(&patch.pages, layout->page_shift, work->row_count, &first, &end);) {
            varve_copy_bytes(to, from + first * size, (end - first) * size, streams);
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

static size_t head_bytes_of(const plan *work) {
    return sizeof(varve_layer) + work->patch_count * sizeof(varve_patch) +
           work->run_count * sizeof(varve_layer_run);
}

/* `room` bytes are left free after its runs. */
static varve_layer *build(varve_store *store, const plan *work, size_t room) {
    const varve_row_layout *layout = work->live->layout;
    const uint32_t moved = work->moved_count,
                   stride = moved >= PADDED_ROWS ? (uint32_t)varve_align_up(moved, 16) : moved;
    const size_t head_bytes = head_bytes_of(work) + room;
    const size_t align = align_for(layout, moved), rows_bytes = (size_t)stride * layout->row_bytes;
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
    for (uint32_t i = 0; i < work->run_count; i++) {
        ((varve_layer_run *)varve_layer_runs(layer))[i] = work->runs[i];
    }
    if (moved > 0) {
        copy_runs(work, rows, stride, store->large_bytes > 0);
    }
    copy_patches(work, layer, rows + rows_bytes, store->large_bytes > 0);
    return layer;
}

/* `bridged` is the plan of the layer that the stack had no room for, or NULL. */
static varve_layer *build_root(varve_store *store, const varve_live_rows *live, const plan *bridged) {
    plan work; /* not zeroed: its lists are long */
    work.live = live;
    plan_root(&work);
    varve_layer *root = build(store, &work, bridged ? sizeof(uint64_t) + head_bytes_of(bridged) : 0);
    if (!root || !bridged) {
        return root;
    }
    varve_layer *bridge = varve_layer_bridge(root), *below = bridged->below;
    bridge->below = below;
    bridge->run_count = (uint16_t)bridged->run_count;
    bridge->patch_count = (uint16_t)bridged->patch_count;
    memcpy(bridge->patches, bridged->patches, bridged->patch_count * sizeof *bridged->patches);
    memcpy(bridge->patches + bridged->patch_count, bridged->runs, bridged->run_count * sizeof *bridged->runs);
    if (below->bridge_above) {
        below->bridge_above->below = NULL;
    }
    below->bridge_above = bridge;
    root->depth =
        VARVE_MAX((below->depth | (VARVE_RESTART_DEPTH - 1)) + 1, VARVE_RESTART_DEPTH); /* it may wrap */
    return root;
}

varve_layer *varve_layer_save(varve_store *store, const varve_live_rows *live, varve_layer *below,
                              uint32_t seed, size_t *copied) {
    plan work; /* not zeroed: its lists are long */
    work.live = live;
    work.below = below;
    work.is_bridged = false;
    work.row_count = live->moved->limit;
    work.all_pages = varve_pages_of(work.row_count, live->layout->page_shift);
    assert(work.row_count > 0);
    const bool can_stack = below && below->layout == live->layout && below->ordinal == live->chunk->ordinal &&
                           list_runs(&work) && list_patches(&work, 0);
    if (can_stack && work.run_count == 0 && work.patch_count == 0 && work.row_count == below->row_count) {
        return below;
    }
    if (!can_stack || !choose_below(&work, seed)) {
        *copied += (size_t)work.row_count * live->layout->row_bytes;
        return build_root(store, live, work.is_bridged ? &work : NULL);
    }
    *copied += (size_t)work.moved_count * live->layout->row_bytes + work.patch_bytes;
    return build(store, &work, 0);
}
