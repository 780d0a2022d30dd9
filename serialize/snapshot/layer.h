/* A layer is the saved form of one chunk, or of the records or links of one index page. It is one allocation:
 *
 *     | head | patches | runs | the rows that came or moved, column by column | the patches' pages |
 *
 * A patch is the pages of one column that were written. All else is found in the layers below, down to a
 * root, which has every row. Deep stacks save memory and slow reading down, so a stack starts again once it
 * is a few dozen deep or weighs one and a half roots. Boxed types have no bytes here: see box.h.
 *
 * A root that takes a stack's place has a bridge in it: the head, patches and runs of the layer that would
 * have gone on that stack, with no bytes. So a rollback across the new start still knows what changed. A
 * bridge keeps nothing alive, and loses its `below` when that is freed. Only the world's thread crosses one.
 */
#ifndef VARVE_SERIALIZE_SNAPSHOT_LAYER_H
#define VARVE_SERIALIZE_SNAPSHOT_LAYER_H

#include "serialize/snapshot/node.h"
#include "storage/archetype.h"
#include "storage/row_set.h"

typedef struct varve_patch {
    uint64_t pages;
    uint32_t column;
    uint32_t offset; /* of its first page, from the layer */
} varve_patch;

/* Rows [first, end) of the chunk, which are the layer's from `index` on. */
typedef struct varve_layer_run {
    uint16_t first;
    uint16_t end;
    uint16_t index;
} varve_layer_run;

enum {
    VARVE_RESTART_DEPTH = 256
};

typedef struct varve_layer {
    varve_node node; /* its count includes the layers that lie directly on it */
    struct varve_layer *below;
    struct varve_layer *bridge_above; /* the one that leads here, if any */
    const varve_row_layout *layout;
    uint32_t ordinal; /* among its table's chunks */
    uint32_t rows_offset;
    uint16_t row_count;
    uint16_t stride; /* the rows that each of its columns has room for */
    uint16_t run_count;
    uint16_t patch_count;

    /* Of the stack that it tops. */
    const struct varve_layer *root;
    const struct varve_layer *last_move; /* the highest layer that has runs */
    uint64_t patched_columns;            /* a bit for each, modulo 64 */
    uint32_t stack_bytes;                /* but for the root's */
    uint32_t depth;                      /* plus VARVE_RESTART_DEPTH for each bridge that has led to it */

    varve_patch patches[];
} varve_layer;

/* Of a layer that is a chunk's. */
static inline const varve_archetype *varve_layer_archetype(const varve_layer *layer) {
    assert(layer->layout->is_archetype);
    return (const varve_archetype *)(const void *)layer->layout;
}

/* The layer may be NULL. */
static inline uint32_t varve_layer_rows(const varve_layer *layer) {
    return layer ? layer->row_count : 0;
}

/* ---- Saving ---- */

/* Rows as the world has them. An index page poses as a chunk of one column. */
typedef struct varve_live_rows {
    const varve_row_layout *layout;
    const varve_chunk *chunk;
    const varve_column_layout *columns;
    const varve_row_set
        *moved; /* its limit is the count of rows, and it has all that the layer below lacks */
} varve_live_rows;

/* Saves what differs from `below`, which may be NULL, and adds the bytes that it copied to *copied. Returns
 * `below` if nothing does, and NULL after reporting. Chunks with different `seed`s start again at different
 * depths, so that they do not all do so in one frame. */
varve_layer *varve_layer_save(varve_store *store, const varve_live_rows *live, varve_layer *below,
                              uint32_t seed, size_t *copied);

/* Frees layers whose counts are 0, and lets go of those below. It uses the list up. */
void varve_layers_free(varve_store *store, varve_layer **layers, size_t count);

/* Replaces each layer by the one below it, which it prefetches. Roots leave the list. Returns the new count.
 */
size_t varve_layers_step_down(const varve_layer **layers, size_t count);

/* ---- Reading. The column has bytes, and the rows exist. ---- */

/* The value in a row. *count is cut to how many rows from it on lie in one piece. */
const char *varve_layer_span(const varve_layer *layer, uint32_t column, uint32_t row, uint32_t *count);

static inline const char *varve_layer_value(const varve_layer *layer, uint32_t column, uint32_t row) {
    uint32_t count = 1;
    return varve_layer_span(layer, column, row, &count);
}

static inline varve_entity varve_layer_entity(const varve_layer *layer, uint32_t row) {
    return *(const varve_entity *)(const void *)varve_layer_value(layer, 0, row);
}

/* Hands over a set of rows piece by piece, in no order. It uses the set up. */
typedef void varve_piece_reader(uint32_t first, uint32_t end, const char *values, void *user);
void varve_layer_read(const varve_layer *layer, uint32_t column, varve_row_set *rows,
                      varve_piece_reader *read, void *user);

/* Rows [first, end) of a chunk, in a layer that has them for every column. */
typedef struct varve_layer_piece {
    const char *rows; /* the layer's */
    uint32_t stride;
    uint16_t index; /* of the first, among those */
    uint16_t first;
    uint16_t end;
} varve_layer_piece;

/* Takes up to `capacity` pieces out of a set of rows, and returns how many: 0 once it is empty. They are
 * right for each column that no layer of the stack has patched. */
size_t varve_layer_take_pieces(const varve_layer *layer, varve_row_set *rows, varve_layer_piece *pieces,
                               size_t capacity);

static inline bool varve_layer_has_patched(const varve_layer *layer, uint32_t column) {
    return layer->patched_columns >> column % 64 & 1;
}

static inline const char *varve_piece_values(const varve_layer_piece *piece, varve_saved_column column) {
    return piece->rows + (size_t)column.offset * piece->stride + (size_t)piece->index * column.size;
}

/* ---- Comparing ---- */

/* Whether two layers, either of which may be NULL, lie on one root. If not, any of their rows may differ. */
static inline bool varve_layers_are_related(const varve_layer *layer, const varve_layer *other) {
    return layer && other && layer->root == other->root;
}

/* Takes the next layer off two related stacks, or returns NULL where they meet. The stacks differ only in the
 * runs and patches of these layers, and in the rows that just one of them has. */
static inline const varve_layer *varve_layers_take_unshared(const varve_layer **layer,
                                                            const varve_layer **other) {
    if (*layer == *other) {
        return NULL;
    }
    const varve_layer **deeper = (*layer)->depth >= (*other)->depth ? layer : other;
    const varve_layer *taken = *deeper;
    *deeper = taken->below;
    return taken;
}

static inline const varve_layer_run *varve_layer_runs(const varve_layer *layer) {
    return (const varve_layer_run *)(const void *)(layer->patches + layer->patch_count);
}

/* Of a root whose depth is not 0. */
static inline varve_layer *varve_layer_bridge(const varve_layer *root) {
    return (varve_layer *)(void *)((char *)root->patches + sizeof(uint64_t));
}

/* As varve_layers_take_unshared, but the stacks may also be a bridge or two apart. If it finds no way from
 * one to the other, it returns NULL with the two still different. Neither is NULL. */
const varve_layer *varve_layers_take_bridged(const varve_layer **layer, const varve_layer **other);

/* Adds the rows in which a column of two layers, either of which may be NULL, may differ. */
void varve_layers_add_unshared(const varve_layer *layer, const varve_layer *other, uint32_t column,
                               varve_row_set *rows);

/* Adds the rows in which two related layers may have different entities. */
void varve_layers_add_moved(const varve_layer *layer, const varve_layer *other, varve_row_set *rows);

/* The pages in which two layers of one column may differ. Either may be NULL. */
uint64_t varve_layers_unshared_pages(const varve_layer *layer, const varve_layer *other);

/* As varve_nodes_bytes_beyond. */
size_t varve_layers_bytes_beyond(const varve_layer *layer, const varve_layer *other);

#endif
