/* The route `archetypes`: the memory of each table and each sparse set, strings and lists included. */
#include "serialize/inspector/inspection.h"
#include "storage/types/items.h"

#include <stdlib.h>

/* A table, or else a sparse set. */
typedef struct tally {
    varve_exchange *exchange;
    const varve_archetype *archetype;
    const varve_view_set *set;
    uint64_t count;
    uint64_t row_size;
    uint64_t owned;  /* the bytes in strings and lists */
    uint64_t amount; /* what it is sorted by */
    size_t rank;     /* settles ties */
} tally;

bool varve_poll_memory(varve_exchange *exchange) {
    const varve_world_stats stats = varve_world_measure(exchange->inspection->world);
    varve_reply *reply = exchange->reply;
    varve_reply_open(reply, "memory", '{');
    varve_reply_count(reply, "total", stats.total_bytes);
    varve_reply_count(reply, "chunks", stats.chunk_bytes);
    varve_reply_count(reply, "sparse", stats.sparse_bytes);
    varve_reply_count(reply, "index", stats.index_bytes);
    varve_reply_count(reply, "snapshots", stats.snapshot_bytes);
    varve_reply_count(reply, "spare", stats.spare_bytes);
    varve_reply_close(reply, '}');
    return true;
}

static uint64_t owned_bytes(const varve_place *place) {
    uint64_t bytes = 0;
    if (varve_place_is_list(place)) {
        bytes = (uint64_t)varve_place_part_count(place) * place->field->item_size;
        if (!varve_list_items_own(place->field)) {
            return bytes;
        }
    } else if (varve_place_is_leaf(place) && place->kind == VARVE_STRING) {
        size_t length;
        varve_place_text(place, &length);
        return length;
    }
    for (size_t i = 0, count = varve_place_parts_with(place, VARVE_OWNING_KINDS); i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        bytes += owned_bytes(&part);
    }
    return bytes;
}

static bool owns_text_or_lists(const varve_type *type) {
    return type->shape.kinds & VARVE_OWNING_KINDS;
}

static bool weigh(tally *sum, const varve_holder *holder, varve_held held) {
    varve_place value;
    if (varve_exchange_is_late(sum->exchange)) {
        return varve_refuse_as_late(sum->exchange);
    }
    if (!varve_browse_value(&sum->exchange->browser, holder, held, &value)) {
        return false;
    }
    sum->owned += owned_bytes(&value);
    return true;
}

static bool weigh_column(tally *sum, const varve_view_table *table, varve_held held) {
    for (uint32_t i = 0; i < table->chunk_count; i++) {
        varve_holder holder = {.row.chunk = table->chunks[i]};
        for (; holder.row.row < holder.row.chunk.count; holder.row.row++) {
            holder.entity = varve_view_entity(&holder.row.chunk, holder.row.row);
            if (!weigh(sum, &holder, held)) {
                return false;
            }
        }
    }
    return true;
}

static bool weigh_table(tally *sum, const varve_view_table *table) {
    const varve_archetype *archetype = sum->archetype = table->archetype;
    sum->count = table->count;
    sum->row_size = archetype->data_bytes - sizeof(varve_entity);
    for (uint32_t column = 1; column < archetype->layout.column_count; column++) {
        const varve_type *type = archetype->types[column];
        if (owns_text_or_lists(type) && !weigh_column(sum, table, (varve_held){type, column})) {
            return false;
        }
    }
    return true;
}

static bool weigh_word(uint32_t number, void *user) {
    tally *sum = user;
    const varve_browser *browser = &sum->exchange->browser;
    uint64_t bits = varve_view_word(sum->set, number);
    sum->count += varve_count_bits(bits);
    for (; bits && owns_text_or_lists(sum->set->type); bits &= bits - 1) {
        const varve_holder holder =
            varve_browse_entity(browser, varve_view_holder(sum->set, number * 64 + varve_lowest_bit(bits)));
        if (!weigh(sum, &holder, varve_browse_find(browser, &holder, sum->set->type->desc.name))) {
            return false;
        }
    }
    return true;
}

static bool weigh_set(tally *sum, const varve_view_set *set) {
    sum->set = set;
    sum->row_size = set->type->desc.size;
    return varve_sets_each_unshared(set, &(varve_view_set){0}, weigh_word, sum);
}

/* NULL after refusing or reporting. */
static tally *weigh_all(varve_exchange *exchange, const varve_view_tables *tables, size_t *count) {
    const varve_view_sets *sets = &exchange->browser.sets;
    tally *sums = varve_exchange_array(exchange, tables->count + sets->count, sizeof *sums);
    *count = 0;
    for (size_t i = 0; sums && i < tables->count + sets->count; i++) {
        const varve_view_set *set = i < tables->count ? NULL : &sets->items[i - tables->count];
        if (set && set->type->is_switch) {
            continue;
        }
        tally *sum = &sums[(*count)++];
        *sum = (tally){.exchange = exchange, .rank = i};
        if (!(set ? weigh_set(sum, set) : weigh_table(sum, &tables->items[i]))) {
            return NULL;
        }
    }
    return sums;
}

static void write_tally(varve_reply *reply, const tally *sum) {
    varve_reply_open(reply, NULL, '{');
    varve_reply_flag(reply, "sparse", sum->set != NULL);
    if (sum->archetype) {
        varve_reply_count(reply, "key", varve_archetype_key(sum->archetype));
    }
    varve_reply_open(reply, "components", '[');
    for (uint32_t column = 1; sum->archetype && column < sum->archetype->layout.column_count; column++) {
        varve_reply_text(reply, NULL, sum->archetype->types[column]->desc.name);
    }
    if (sum->set) {
        varve_reply_text(reply, NULL, sum->set->type->desc.name);
    }
    varve_reply_close(reply, ']');
    varve_reply_count(reply, "count", sum->count);
    varve_reply_count(reply, "row_size", sum->row_size);
    varve_reply_count(reply, "owned", sum->owned);
    varve_reply_close(reply, '}');
}

static int by_falling_amount(const void *left, const void *right) {
    const tally *a = left, *b = right;
    return a->amount != b->amount ? (a->amount < b->amount ? 1 : -1)
                                  : (a->rank > b->rank) - (a->rank < b->rank);
}

bool varve_serve_archetypes(varve_exchange *exchange) {
    const bool by_bytes = strcmp(varve_parameter(exchange, "order"), "bytes") == 0;
    varve_reply *reply = exchange->reply;
    varve_view_tables tables;
    varve_window window;
    if (!varve_parameter_window(exchange, &window) ||
        !varve_view_list_tables(&exchange->browser.view, exchange->memory, &exchange->arena, &tables)) {
        return false;
    }
    size_t count;
    tally *sums = weigh_all(exchange, &tables, &count);
    if (!sums) {
        return false;
    }
    uint64_t all_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t bytes = sums[i].count * sums[i].row_size + sums[i].owned;
        sums[i].amount = by_bytes ? bytes : sums[i].count;
        all_bytes += bytes;
    }
    qsort(sums, count, sizeof *sums, by_falling_amount);
    varve_reply_count(reply, "tables", tables.count);
    varve_reply_count(reply, "total", count);
    varve_reply_count(reply, "bytes", all_bytes);
    varve_reply_count(reply, "largest", count > 0 ? sums[0].amount : 0);
    varve_reply_open(reply, "rows", '[');
    for (uint64_t i = window.first; i < count && varve_window_has(window, i); i++) {
        write_tally(reply, &sums[i]);
    }
    varve_reply_close(reply, ']');
    return true;
}
