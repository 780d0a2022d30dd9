/* Reading layers, comparing them and freeing them. layer_save.c makes them. */
#include "serialize/snapshot/layer.h"

#include "serialize/snapshot/store.h"

enum {
    MOST_BRIDGES = 2 /* beyond that, following the layers costs more than copying the chunk */
};

size_t varve_layers_step_down(const varve_layer **layers, size_t count) {
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        varve_prefetch_node(layers[left] = layers[i]->below);
        left += layers[left] != NULL;
    }
    return left;
}

static void release_root(varve_store *store, const varve_layer *root) {
    if (root->depth != 0 && varve_layer_bridge(root)->below) {
        varve_layer_bridge(root)->below->bridge_above = NULL;
    }
    if (root->layout->is_archetype) {
        varve_archetype_release(varve_store_shared_memory(store),
                                (varve_archetype *)varve_layer_archetype(root));
    }
}

void varve_layers_free(varve_store *store, varve_layer **layers, size_t count) {
    while (count > 0) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            varve_layer *layer = layers[i], *below = layer->below;
            if (layer->bridge_above) {
                layer->bridge_above->below = NULL;
            }
            if (below) {
                varve_prefetch(layers[left++] = below);
            } else {
                release_root(store, layer);
            }
            varve_store_release(store, &layer->node);
        }
        count = 0;
        for (size_t i = 0; i < left; i++) {
            layers[count] = layers[i];
            count += --layers[i]->node.count == 0;
        }
    }
}

/* ---- Reading ---- */

static const varve_patch *find_patch(const varve_layer *layer, uint32_t column) {
    for (const varve_patch *patch = layer->patches; patch < layer->patches + layer->patch_count; patch++) {
        if (patch->column >= column) {
            return patch->column == column ? patch : NULL;
        }
    }
    return NULL;
}

static const char *patched_value(const varve_layer *layer, const varve_patch *patch, uint32_t row) {
    const uint32_t shift = layer->layout->page_shift, page = row >> shift;
    const uint64_t absent = ~patch->pages & varve_low_bits(page);
    const uint32_t skipped = absent ? varve_count_bits(absent) : 0;
    return (const char *)layer + patch->offset +
           (size_t)(row - (skipped << shift)) * layer->layout->columns[patch->column].size;
}

static const char *moved_value(const varve_layer *layer, const varve_layer_run *run, uint32_t column,
                               uint32_t row) {
    const varve_saved_column saved = layer->layout->columns[column];
    return (const char *)layer + layer->rows_offset + (size_t)saved.offset * layer->stride +
           (size_t)(run->index + row - run->first) * saved.size;
}

/* The first run that ends after this row, or NULL. */
static const varve_layer_run *find_run(const varve_layer *layer, uint32_t row) {
    const varve_layer_run *runs = varve_layer_runs(layer);
    uint32_t low = 0;
    for (uint32_t high = layer->run_count; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (runs[middle].end <= row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < layer->run_count ? &runs[low] : NULL;
}

const char *varve_layer_span(const varve_layer *layer, uint32_t column, uint32_t row, uint32_t *count) {
    const uint32_t shift = layer->layout->page_shift, page = row >> shift;
    assert(row < layer->row_count && layer->layout->columns[column].size > 0);
    if (layer->last_move == layer->root && !varve_layer_has_patched(layer, column)) {
        *count = VARVE_MIN(*count, layer->row_count - row);
        layer = layer->root;
    }
    for (;; layer = layer->below) {
        /* What a layer has from here on either is the piece, or cuts it short. */
        *count = VARVE_MIN(*count, layer->row_count - row);
        const varve_patch *patch = find_patch(layer, column);
        const uint64_t ahead = patch ? patch->pages >> page : 0;
        const uint64_t other = ahead & 1 ? ~ahead : ahead;
        if (other) {
            *count = VARVE_MIN(*count, ((page + varve_lowest_bit(other)) << shift) - row);
        }
        if (ahead & 1) {
            return patched_value(layer, patch, row);
        }
        const varve_layer_run *run = find_run(layer, row);
        if (run && run->first <= row) {
            *count = VARVE_MIN(*count, run->end - row);
            return moved_value(layer, run, column, row);
        }
        *count = run ? VARVE_MIN(*count, run->first - row) : *count;
    }
}

/* Of these pages of a patch. */
static uint32_t read_patch(const varve_layer *layer, const varve_patch *patch, uint64_t pages,
                           varve_row_set *rows, varve_piece_reader *read, void *user) {
    const size_t size = layer->layout->columns[patch->column].size;
    uint32_t taken = 0;
    for (uint32_t from, to;
         varve_take_page_run(&pages, layer->layout->page_shift, layer->row_count, &from, &to);) {
        const char *values = patched_value(layer, patch, from);
        for (uint32_t first, end = from; end < to && varve_row_set_find(rows, end, to, &first, &end);) {
            varve_row_set_remove(rows, first, end);
            read(first, end, values + (first - from) * size, user);
            taken += end - first;
        }
    }
    return taken;
}

static uint32_t read_runs(const varve_layer *layer, uint32_t column, varve_row_set *rows,
                          varve_piece_reader *read, void *user) {
    uint32_t taken = 0;
    const varve_layer_run *runs = varve_layer_runs(layer);
    for (const varve_layer_run *run = runs; run < runs + layer->run_count; run++) {
        for (uint32_t first, end = run->first;
             end < run->end && varve_row_set_find(rows, end, run->end, &first, &end);) {
            varve_row_set_remove(rows, first, end);
            read(first, end, moved_value(layer, run, column, first), user);
            taken += end - first;
        }
    }
    return taken;
}

/* The values of a column, if one layer has them all; otherwise NULL. `patch` is that layer's for it, or NULL.
 */
static const char *whole_column(const varve_layer *layer, const varve_patch *patch, uint32_t column) {
    if (!layer->below) {
        return moved_value(layer, varve_layer_runs(layer), column, 0);
    }
    const bool is_whole =
        patch && patch->pages == varve_pages_of(layer->row_count, layer->layout->page_shift);
    return is_whole ? (const char *)layer + patch->offset : NULL;
}

void varve_layer_read(const varve_layer *layer, uint32_t column, varve_row_set *rows,
                      varve_piece_reader *read, void *user) {
    assert(rows->limit <= layer->row_count && layer->layout->columns[column].size > 0);
    const varve_patch *patch = find_patch(layer, column);
    const char *whole = whole_column(layer, patch, column);
    uint64_t open_pages = UINT64_MAX; /* those that no higher patch has */
    for (uint32_t left = whole ? 0 : varve_row_set_count(rows); !whole;) {
        if (patch && (patch->pages & open_pages)) {
            left -= read_patch(layer, patch, patch->pages & open_pages, rows, read, user);
            open_pages &= ~patch->pages;
        }
        if (left == 0 || (left -= read_runs(layer, column, rows, read, user)) == 0) {
            return;
        }
        layer = layer->below;
        patch = find_patch(layer, column);
        whole = whole_column(layer, patch, column);
    }
    const size_t size = layer->layout->columns[column].size;
    for (uint32_t first, end = 0; varve_row_set_next(rows, &first, &end);) {
        read(first, end, whole + first * size, user);
    }
}

size_t varve_layer_take_pieces(const varve_layer *layer, varve_row_set *rows, varve_layer_piece *pieces,
                               size_t capacity) {
    size_t count = 0;
    for (uint32_t left = varve_row_set_count(rows); left > 0; layer = layer->below) {
        const varve_layer_run *runs = varve_layer_runs(layer);
        varve_prefetch(layer->below);
        for (const varve_layer_run *run = runs; run < runs + layer->run_count; run++) {
            for (uint32_t first, end = run->first; varve_row_set_find(rows, end, run->end, &first, &end);) {
                if (count == capacity) {
                    return count;
                }
                varve_row_set_remove(rows, first, end);
                pieces[count++] = (varve_layer_piece){(const char *)layer + layer->rows_offset, layer->stride,
                                                      (uint16_t)(run->index + first - run->first),
                                                      (uint16_t)first, (uint16_t)end};
                left -= end - first;
            }
        }
    }
    return count;
}

/* ---- Comparing ---- */

const varve_layer *varve_layers_take_bridged(const varve_layer **layer, const varve_layer **other) {
    const varve_layer **deeper = (*layer)->depth >= (*other)->depth ? layer : other, *taken = *deeper;
    const uint32_t lead = taken->depth - VARVE_MIN((*layer)->depth, (*other)->depth);
    if (*layer == *other || taken->depth == 0 || lead > MOST_BRIDGES * VARVE_RESTART_DEPTH) {
        return NULL;
    }
    if (!taken->below && !(taken = varve_layer_bridge(taken))->below) {
        return NULL;
    }
    *deeper = taken->below;
    return taken;
}

static void add_runs(const varve_layer *layer, varve_row_set *rows) {
    for (uint32_t i = 0; i < layer->run_count; i++) {
        varve_row_set_add(rows, varve_layer_runs(layer)[i].first, varve_layer_runs(layer)[i].end);
    }
}

void varve_layers_add_unshared(const varve_layer *layer, const varve_layer *other, uint32_t column,
                               varve_row_set *rows) {
    if (!varve_layers_are_related(layer, other)) {
        varve_row_set_add(rows, 0, VARVE_MAX(varve_layer_rows(layer), varve_layer_rows(other)));
        return;
    }
    varve_row_set_add(rows, VARVE_MIN(layer->row_count, other->row_count),
                      VARVE_MAX(layer->row_count, other->row_count));
    for (const varve_layer *taken; (taken = varve_layers_take_unshared(&layer, &other));) {
        const varve_patch *patch = find_patch(taken, column);
        varve_row_set_add_pages(rows, patch ? patch->pages : 0, taken->layout->page_shift);
        add_runs(taken, rows);
    }
}

void varve_layers_add_moved(const varve_layer *layer, const varve_layer *other, varve_row_set *rows) {
    assert(varve_layers_are_related(layer, other));
    varve_row_set_add(rows, VARVE_MIN(layer->row_count, other->row_count), rows->limit);
    layer = layer->last_move;
    other = other->last_move;
    for (const varve_layer *taken; (taken = varve_layers_take_unshared(&layer, &other));) {
        add_runs(taken, rows);
    }
}

uint64_t varve_layers_unshared_pages(const varve_layer *layer, const varve_layer *other) {
    if (layer == other) {
        return 0;
    }
    const uint32_t shift = (layer ? layer : other)->layout->page_shift;
    const uint64_t pages = varve_pages_of(varve_layer_rows(layer), shift);
    const uint64_t other_pages = varve_pages_of(varve_layer_rows(other), shift);
    if (!varve_layers_are_related(layer, other)) {
        return pages | other_pages;
    }
    uint64_t unshared = pages ^ other_pages;
    for (const varve_layer *taken; (taken = varve_layers_take_unshared(&layer, &other));) {
        unshared |= taken->patch_count > 0 ? taken->patches[0].pages : 0;
        for (uint32_t i = 0; i < taken->run_count; i++) {
            unshared |=
                varve_detail_pages(varve_layer_runs(taken)[i].first, varve_layer_runs(taken)[i].end, shift);
        }
    }
    return unshared;
}

size_t varve_layers_bytes_beyond(const varve_layer *layer, const varve_layer *other) {
    if (!varve_layers_are_related(layer, other)) {
        return layer->stack_bytes + varve_node_bytes(&layer->root->node);
    }
    const uint32_t stack_bytes = layer->stack_bytes;
    while (varve_layers_take_unshared(&layer, &other)) {
    }
    return stack_bytes - layer->stack_bytes;
}
