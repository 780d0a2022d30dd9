/* Reading a snapshot's values for the run that an iterator stands on.
 *
 * Most entities lie where they lay, so the saved chunk with the same number is tried first, and the handles
 * are compared to see how far the two agree. If no row has moved in between, even that is skipped. */
#include "serialize/snapshot/snapshot.h"

/* The column of a saved chunk that holds this type, or one that is the same but for its world; or 0. */
static uint32_t find_column(const varve_layer *layer, const varve_table *table,
                            const varve_column_layout *column) {
    const varve_archetype *archetype = varve_layer_archetype(layer);
    if (archetype == table->archetype) {
        return column->index;
    }
    const varve_type *type = table->types[column->index];
    const uint32_t found = varve_archetype_column(archetype, type->desc.name);
    const bool matches = found && (archetype->types[found] == type ||
                                   varve_type_match(NULL, type, archetype->types[found], 0) == VARVE_OK);
    return matches ? found : 0;
}

static bool is_unmoved(const varve_world *world, const varve_snapshot *snapshot, const varve_layer *layer,
                       uint32_t number) {
    const varve_store *store = varve_store_of(world);
    if (store != snapshot->store || world->storage.head.chunks[number].stamps[0].dirty.snapshot != 0) {
        return false;
    }
    const varve_layer *base = store->base == snapshot ? layer : varve_snapshot_chunk(store->base, number);
    return base && base->last_move == layer->last_move;
}

/* How many of these entities lie one after another from this row of a saved chunk on. */
static uint32_t count_in_place(const varve_layer *layer, uint32_t row, const varve_entity *entities,
                               uint32_t count) {
    uint32_t same = 0;
    count = row < layer->row_count ? VARVE_MIN(count, layer->row_count - row) : 0;
    while (same < count) {
        uint32_t piece = count - same;
        const varve_entity *saved = (const void *)varve_layer_span(layer, 0, row + same, &piece);
        if (memcmp(saved, entities + same, piece * sizeof *saved) == 0) {
            same += piece;
            continue;
        }
        while (*saved++ == entities[same]) {
            same++;
        }
        break;
    }
    return same;
}

const void *varve_read_snapshot(const varve_iter *it, size_t term, const varve_snapshot *snapshot, size_t row,
                                size_t *count) {
    const size_t left = it && row < it->count ? it->count - row : 0;
    if (!count) {
        return NULL;
    }
    *count = VARVE_MAX(left, 1);
    if (left == 0 || !snapshot || !varve_read(it, term)) {
        return NULL;
    }
    const varve_cursor *cursor = &it->cursor;
    const varve_chunk *chunk = varve_detail_chunk(cursor);
    const varve_layer *layer = varve_snapshot_chunk(snapshot, cursor->chunk);
    uint32_t saved_row = cursor->first_row + (uint32_t)row, found = 0;
    if (layer && saved_row < layer->row_count) {
        found = is_unmoved((const varve_world *)cursor->query->world, snapshot, layer, cursor->chunk)
                    ? (uint32_t)left
                    : count_in_place(layer, saved_row, it->entities + row, (uint32_t)left);
    }
    if (found == 0) {
        const uint32_t location = varve_snapshot_locate(snapshot, it->entities[row]);
        layer = varve_snapshot_chunk(snapshot, location >> VARVE_ROW_BITS);
        saved_row = varve_row_at(location);
        found = layer ? count_in_place(layer, saved_row, it->entities + row, (uint32_t)left) : 1;
    }
    const uint32_t column = layer ? find_column(layer, varve_table_of(chunk),
                                                varve_detail_column(chunk, cursor->query->ids[term]))
                                  : 0;
    const void *values = column ? varve_snapshot_span(snapshot, layer, column, saved_row, &found) : NULL;
    *count = found;
    return values;
}
