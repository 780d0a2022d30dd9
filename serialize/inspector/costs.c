/* The route `costs`: what each frame's snapshot holds beyond the frame before, and for one frame, whose bytes
 * those are. It compares neighbours, since a snapshot's own figures change if another is taken in between. */
#include "serialize/inspector/inspection.h"
#include "serialize/snapshot/box.h"

enum {
    MOST_BARS = 2000
};

typedef struct share {
    const varve_type *type;
    uint64_t bytes;
} share;

typedef struct breakdown {
    varve_exchange *exchange;
    VARVE_VECTOR(share) shares; /* by type id */
    uint64_t handles;
} breakdown;

static bool charge(breakdown *costs, const varve_type *type, uint64_t bytes) {
    if (!type) {
        costs->handles += bytes;
        return true;
    }
    if (!VARVE_RESERVE(costs->exchange->memory, &costs->shares, (size_t)type->id + 1, "a frame's costs")) {
        return false;
    }
    while (costs->shares.count <= type->id) {
        VARVE_APPEND(&costs->shares, (share){0});
    }
    costs->shares.items[type->id].type = type;
    costs->shares.items[type->id].bytes += bytes;
    return true;
}

static bool charge_layer(breakdown *costs, const varve_layer *layer) {
    const varve_archetype *archetype = varve_layer_archetype(layer);
    const varve_row_layout *layout = layer->layout;
    bool goes_on = true;
    for (uint32_t column = 0; goes_on && column < layout->column_count; column++) {
        goes_on =
            charge(costs, archetype->types[column], (uint64_t)layout->columns[column].size * layer->stride);
    }
    for (uint32_t i = 0; goes_on && i < layer->patch_count; i++) {
        const varve_patch *patch = &layer->patches[i];
        const uint32_t end = (varve_highest_bit(patch->pages) + 1) << layout->page_shift;
        const uint32_t rows =
            (varve_count_bits(patch->pages) << layout->page_shift) - (end - VARVE_MIN(end, layer->row_count));
        goes_on = charge(costs, archetype->types[patch->column],
                         (uint64_t)layout->columns[patch->column].size * rows);
    }
    return goes_on;
}

static bool charge_chunk(uint64_t number, const varve_node *leaf, const varve_node *earlier, void *user) {
    const varve_layer *layer = (const varve_layer *)leaf, *shared = layer,
                      *other = (const varve_layer *)earlier;
    (void)number;
    if (varve_layers_are_related(layer, other)) {
        while (varve_layers_take_unshared(&shared, &other)) {
        }
    } else {
        shared = NULL;
    }
    for (; layer != shared; layer = layer->below) {
        if (!charge_layer(user, layer)) {
            return false;
        }
    }
    return true;
}

static bool charge_type(uint64_t id, const varve_node *saved, const varve_node *earlier, void *user) {
    (void)id;
    return !saved || charge(user, varve_saved_type(saved), varve_nodes_bytes_beyond(saved, earlier));
}

static uint64_t cost_of(const varve_pin *frame) {
    return varve_nodes_bytes_beyond(&frame->snapshot->node, &frame[-1].snapshot->node);
}

static bool write_breakdown(varve_exchange *exchange, const varve_pin *frame) {
    varve_node *const *trees = frame->snapshot->trees, *const *earlier = frame[-1].snapshot->trees;
    varve_reply *reply = exchange->reply;
    breakdown costs = {.exchange = exchange};
    const bool is_whole =
        varve_trees_compare(trees[VARVE_PART_CHUNKS], earlier[VARVE_PART_CHUNKS], charge_chunk, &costs) &&
        varve_trees_compare(trees[VARVE_PART_BOXES], earlier[VARVE_PART_BOXES], charge_type, &costs) &&
        varve_trees_compare(trees[VARVE_PART_SPARSE], earlier[VARVE_PART_SPARSE], charge_type, &costs);
    varve_reply_count(reply, "frame", frame->frame);
    varve_reply_count(reply, "bytes", cost_of(frame));
    varve_reply_count(reply, "whole", frame->snapshot->stats.data_bytes);
    varve_reply_count(reply, "index",
                      costs.handles +
                          varve_nodes_bytes_beyond(trees[VARVE_PART_INDEX], earlier[VARVE_PART_INDEX]));
    varve_reply_open(reply, "components", '[');
    for (size_t id = 0; id < costs.shares.count; id++) {
        if (costs.shares.items[id].bytes > 0) {
            varve_reply_open(reply, NULL, '{');
            varve_reply_text(reply, "name", costs.shares.items[id].type->desc.name);
            varve_reply_count(reply, "bytes", costs.shares.items[id].bytes);
            varve_reply_close(reply, '}');
        }
    }
    varve_reply_close(reply, ']');
    VARVE_DISCARD(exchange->memory, &costs.shares);
    return is_whole;
}

bool varve_serve_costs(varve_exchange *exchange) {
    const varve_pins *pins = &exchange->inspection->pins;
    const varve_pin *frames = pins->frames.items;
    uint64_t chosen = pins->present_frame;
    if (!varve_parameter_count(exchange, "frame", &chosen)) {
        return false;
    }
    /* The oldest frame has none before it. Where frames share a bar, it shows the dearest. */
    const size_t count = pins->frames.count, per_bar = count / MOST_BARS + 1;
    varve_reply_open(exchange->reply, "points", '[');
    for (size_t first = 1; first < count; first += per_bar) {
        uint64_t most = 0, dearest = 0;
        for (size_t i = first; i < VARVE_MIN(count, first + per_bar); i++) {
            const uint64_t cost = cost_of(&frames[i]);
            dearest = cost >= most ? frames[i].frame : dearest;
            most = VARVE_MAX(most, cost);
            if (varve_exchange_is_late(exchange)) {
                return varve_refuse_as_late(exchange);
            }
        }
        varve_reply_open(exchange->reply, NULL, '[');
        varve_reply_count(exchange->reply, NULL, dearest);
        varve_reply_count(exchange->reply, NULL, most);
        varve_reply_close(exchange->reply, ']');
    }
    varve_reply_close(exchange->reply, ']');
    for (size_t i = 1; i < count; i++) {
        if (frames[i].frame == chosen) {
            return write_breakdown(exchange, &frames[i]);
        }
    }
    return true;
}
