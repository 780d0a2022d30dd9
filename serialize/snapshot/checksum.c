/* The checksum. It is a sum of hashes of parts, each keyed by what it is, so parts can be cached and come in
 * any order. Below, H is XXH3, (a, b) is H of two numbers, and a digest is H over a stream in pieces of a
 * fixed size.
 *
 *     column   = sum over runs of 256 rows of (run number, digest of the values' encodings)
 *     table    = (handles' column, sum over components of (H of the name, column))
 *     resource = (H of the name, digest of its encoding)
 *     page     = for 4,096 slots: their links, and the generations that the dead ones issue next
 *
 * Runs are of the table's rows, not of its chunks, so chunk size plays no part. */
#include "core/world/world.h"
#include "serialize/snapshot/block.h"
#include "storage/hash.h"
#include "storage/rows.h"

enum {
    RUN_ROWS = 256,
    PIECE_BYTES = 8192
};

/* Keys for the parts that have no name. */
enum {
    KEY_LINKS = 1,
    KEY_FUTURE,
    KEY_RESOURCE,
    KEY_FLOOR
};

/* ---- Digests ---- */

typedef struct digest {
    uint64_t hash;
    size_t used;
    unsigned char piece[PIECE_BYTES];
} digest;

static void fold(digest *state, const void *bytes, size_t size) {
    state->hash = varve_hash_pair(state->hash, varve_hash(bytes, size));
}

static void absorb(const void *bytes, size_t size, void *user) {
    digest *state = user;
    for (const unsigned char *next = bytes; size > 0;) {
        const size_t taken = VARVE_MIN(size, PIECE_BYTES - state->used);
        if (taken == PIECE_BYTES) {
            fold(state, next, taken);
        } else {
            memcpy(state->piece + state->used, next, taken);
            if ((state->used += taken) == PIECE_BYTES) {
                fold(state, state->piece, PIECE_BYTES);
                state->used = 0;
            }
        }
        next += taken;
        size -= taken;
    }
}

/* `type` is NULL for handles. The last values of a digest need not be copied if they start a piece. */
static void absorb_values(digest *state, const varve_type *type, const char *values, size_t count,
                          bool are_last) {
    const size_t size = count * (type ? type->desc.size : sizeof(varve_entity));
    if (type && !type->shape.is_packed) {
        varve_shape_encode(&type->shape, values, count, absorb, state);
    } else if (are_last && state->used == 0 && size % PIECE_BYTES != 0) {
        absorb(values, size - size % PIECE_BYTES, state);
        fold(state, values + size - size % PIECE_BYTES, size % PIECE_BYTES);
    } else {
        absorb(values, size, state);
    }
    if (are_last && state->used > 0) {
        fold(state, state->piece, state->used);
    }
}

static void begin_digest(digest *state, uint64_t key) {
    state->hash = key;
    state->used = 0;
}

static bool is_hashed(const varve_type *type) {
    return !type || (type->desc.size > 0 && !(type->desc.flags & VARVE_UNHASHED));
}

/* ---- Tables ---- */

static uint32_t run_count(uint32_t rows) {
    return (rows + RUN_ROWS - 1) / RUN_ROWS;
}

static uint64_t hash_run(const varve_storage *storage, const varve_table *table, uint32_t column,
                         uint32_t number) {
    digest state;
    begin_digest(&state, number);
    const uint32_t end = VARVE_MIN((number + 1) * RUN_ROWS, table->rows.count);
    for (uint32_t row = number * RUN_ROWS; row < end;) {
        const varve_row_run run = varve_table_run_at(storage, table, row);
        const uint32_t count = VARVE_MIN(run.end - run.first, end - row);
        row += count;
        absorb_values(&state, table->types[column],
                      varve_detail_cell(run.chunk, &table->columns[column], run.first), count, row == end);
    }
    return state.hash;
}

/* Hashes the runs of rows [first, end) that are not below *next, which moves past them. */
static void refresh_runs(const varve_storage *storage, varve_table *table, uint32_t column, uint32_t first,
                         uint32_t end, uint32_t *next) {
    for (*next = VARVE_MAX(*next, first / RUN_ROWS); *next < run_count(end); ++*next) {
        table->run_hashes.items[(size_t)*next * table->column_count + column] =
            hash_run(storage, table, column, *next);
    }
}

static void refresh_column(const varve_storage *storage, varve_table *table, uint32_t column) {
    const uint32_t count = table->rows.count;
    const uint32_t kept = VARVE_MIN(count, (uint32_t)table->run_hashes.count);
    uint32_t next = 0;
    for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
        varve_stamp *stamps = table->rows.stamps + (size_t)ordinal * table->column_count;
        uint64_t pages = stamps[0].unhashed | stamps[column].unhashed;
        stamps[column].unhashed = 0;
        for (uint32_t first, end;
             pages &&
             varve_take_page_run(&pages, table->page_shift,
                                 varve_rows_in_chunk(kept, table->full_capacity, ordinal), &first, &end);) {
            const uint32_t before = ordinal * table->full_capacity;
            refresh_runs(storage, table, column, before + first, before + end, &next);
        }
    }
    if (count != table->run_hashes.count) {
        refresh_runs(storage, table, column, kept, count, &next);
    }
}

/* Brings a table's cache up to date. Without the memory for one, it leaves the table with none. */
static void refresh_table(varve_storage *storage, varve_table *table) {
    varve_memory quiet = storage->memory;
    quiet.host = NULL;
    const bool cached = VARVE_RESERVE(
        &quiet, &table->run_hashes, (size_t)run_count(table->rows.count) * table->column_count, "a checksum");
    storage->memory.bytes = quiet.bytes;
    /* Backwards, since the mask of column 0 counts for all. */
    for (uint32_t column = table->column_count; cached && column-- > 0;) {
        if (is_hashed(table->types[column])) {
            refresh_column(storage, table, column);
        }
    }
    table->run_hashes.count = cached ? table->rows.count : 0;
}

static uint64_t hash_column(const varve_storage *storage, const varve_table *table, uint32_t column) {
    const varve_type *type = table->types[column];
    uint64_t sum = 0;
    for (uint32_t run = 0, count = is_hashed(type) ? run_count(table->rows.count) : 0; run < count; run++) {
        sum += table->run_hashes.count ? table->run_hashes.items[(size_t)run * table->column_count + column]
                                       : hash_run(storage, table, column, run);
    }
    return type ? varve_hash_pair(type->name_hash, sum) : sum;
}

/* Of all components, or with an id of that one alone. */
static uint64_t hash_tables(varve_storage *storage, const varve_table_list *list, uint32_t id) {
    uint64_t sum = 0;
    for (size_t i = 0; i < list->count; i++) {
        varve_table *table = list->items[i];
        if (table->rows.count == 0) {
            continue;
        }
        refresh_table(storage, table);
        uint64_t columns = 0;
        for (uint32_t column = 1; column < table->column_count; column++) {
            columns += id == 0 || table->columns[column].id == id ? hash_column(storage, table, column) : 0;
        }
        sum += varve_hash_pair(hash_column(storage, table, 0), columns);
    }
    return sum;
}

/* ---- Resources and the index ---- */

static uint64_t hash_resource(varve_world *world, uint32_t id) {
    const varve_type *type = world->storage.registry.items[id].type;
    if (!varve_resource(world, (varve_component){id}) || varve_type_is_local(type)) {
        return 0;
    }
    varve_resource_slot *slot = &world->resources.items[id];
    if (slot->dirt.unhashed) {
        digest state;
        begin_digest(&state, KEY_RESOURCE);
        absorb_values(&state, type, slot->value, is_hashed(type), true);
        slot->hash = varve_hash_pair(type->name_hash, state.hash);
        slot->dirt.unhashed = 0;
    }
    return slot->hash;
}

/* 0 for a page with no link, whether or not it has memory for them. */
static uint64_t hash_links(const varve_index_page *page, uint32_t number) {
    const size_t size = VARVE_PAGE_SLOTS * sizeof(varve_links);
    if (!page->links || varve_is_all_zero(page->links, size)) {
        return 0;
    }
    return varve_hash_pair(varve_handle(number, KEY_LINKS), varve_hash(page->links, size));
}

/* 0 for a page that has issued nothing. A dead slot counts only where its own record is above the floor. */
static uint64_t hash_future(const varve_index *index, uint32_t number) {
    const varve_index_page *page = &index->pages[number];
    const bool may_have_retired = page->issued == VARVE_NO_GENERATION;
    uint64_t sum = page->floor ? varve_hash_pair(varve_handle(number, KEY_FLOOR), page->floor) : 0;
    for (uint32_t group = 0; page->taken && group < 64; group++) {
        for (uint64_t dead = may_have_retired ? UINT64_MAX : ~page->taken[group]; dead; dead &= dead - 1) {
            const uint32_t slot =
                number << VARVE_PAGE_SLOT_BITS | group << VARVE_GROUP_SHIFT | varve_lowest_bit(dead);
            const varve_record record = *varve_index_record(index->head, slot);
            const uint64_t next = varve_next_generation(record, page->floor);
            if (next != page->floor && !varve_is_live(record.location)) {
                sum += varve_hash_pair(varve_handle(slot, KEY_FUTURE), next);
            }
        }
    }
    return sum;
}

static uint64_t hash_index(varve_index *index, bool with_future) {
    uint64_t sum = 0;
    for (uint32_t number = 0; number < index->head->page_count; number++) {
        varve_index_page *page = &index->pages[number];
        if (page->links_dirt.unhashed) {
            page->links_hash = hash_links(page, number);
            page->links_dirt.unhashed = 0;
        }
        if (with_future && page->records_dirt.unhashed) {
            page->future_hash = hash_future(index, number);
            page->records_dirt.unhashed = 0;
        }
        sum += page->links_hash + (with_future ? page->future_hash : 0);
    }
    return sum;
}

static uint64_t finish(uint64_t sum) {
    const uint64_t hash = varve_hash_pair(sum, 0);
    return hash ? hash : 1;
}

uint64_t varve_checksum(varve_world *world, uint32_t flags) {
    if (varve_world_begin(world, "take a checksum") != VARVE_OK ||
        varve_world_check_flags(world, flags, VARVE_CHECKSUM_PRESENT, "a checksum") != VARVE_OK) {
        return 0;
    }
    varve_storage *storage = &world->storage;
    uint64_t sum = hash_tables(storage, &storage->tables, 0) +
                   hash_index(&storage->index, !(flags & VARVE_CHECKSUM_PRESENT));
    for (uint32_t id = 0; id < world->resources.count; id++) {
        sum += hash_resource(world, id);
    }
    return finish(sum);
}

uint64_t varve_component_checksum(varve_world *world, varve_component component) {
    if (varve_world_begin(world, "take a checksum") != VARVE_OK ||
        varve_world_check_component(world, component) != VARVE_OK) {
        return 0;
    }
    varve_storage *storage = &world->storage;
    return finish(hash_tables(storage, &storage->registry.items[component.id].tables, component.id) +
                  hash_resource(world, component.id));
}
