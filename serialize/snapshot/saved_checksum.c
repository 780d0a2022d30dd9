/* The checksum of a snapshot. If the world was hashed while it was the same as the snapshot, that result is
 * at hand. Otherwise the first call reads the whole snapshot. It may be on any thread, so what memory it
 * needs comes from the default allocator. */
#include "serialize/snapshot/cell_hash.h"
#include "serialize/snapshot/checksum.h"
#include "serialize/snapshot/sparse_part.h"
#include "serialize/snapshot/view.h"

typedef struct hasher {
    const varve_snapshot *snapshot;
    varve_memory memory;
    varve_arena arena;
    varve_links *slots;            /* room for a page of links or of records */
    const varve_type *sparse_type; /* the one at hand */
    uint64_t present;
    uint64_t future;
} hasher;

/* A paged value is put together for the moment, and not left with its box. */
static bool digest_box(hasher *work, const varve_node *box, uint64_t *digest) {
    const varve_type *type = varve_box_of(box)->type;
    if (!varve_box_of(box)->is_paged) {
        *digest = varve_value_digest(type, varve_box_bytes(box), NULL, VARVE_WHOLE_VALUE);
        return true;
    }
    const size_t size = varve_box_whole_size(box);
    char *whole = varve_allocate_aligned(&work->memory, size, type->desc.align, "a checksum");
    if (whole) {
        varve_box_put_together(box, whole);
        *digest = varve_value_digest(type, whole, NULL, VARVE_WHOLE_VALUE);
        varve_release_aligned(&work->memory, whole, size, type->desc.align);
    }
    return whole != NULL;
}

static bool digest_run(hasher *work, const varve_view_table *table, uint32_t column, uint32_t row,
                       uint32_t end, uint64_t *result) {
    const varve_type *type = table->archetype->types[column];
    if (type && type->is_boxed && varve_run_shift(type) == 0) {
        const varve_entity entity =
            *(const varve_entity *)(const void *)varve_view_table_span(table, 0, row, &(uint32_t){1});
        return digest_box(work, varve_snapshot_box(work->snapshot, type, varve_slot(entity)), result);
    }
    varve_digest digest;
    varve_digest_begin(&digest);
    for (uint32_t count; row < end; row += count) {
        count = end - row;
        const char *values = varve_view_table_span(table, column, row, &count);
        if (!values) {
            return false;
        }
        varve_digest_add(&digest, type, values, count);
    }
    *result = varve_digest_end(&digest);
    return true;
}

static bool add_cells(hasher *work, const varve_view_table *table, uint32_t column, uint64_t *sum) {
    const varve_type *type = table->archetype->types[column];
    const bool reads_boxes = type && type->is_boxed && varve_cell_is_digested(type);
    for (uint32_t row = 0, count; row < table->count; row += count) {
        count = reads_boxes ? 1 : table->count - row;
        const char *values = varve_view_table_span(table, reads_boxes ? 0 : column, row, &count);
        uint64_t digest = 0;
        if (!values ||
            (reads_boxes &&
             !digest_box(work,
                         varve_snapshot_box(work->snapshot, type,
                                            varve_slot(*(const varve_entity *)(const void *)values)),
                         &digest))) {
            return false;
        }
        *sum += reads_boxes ? varve_digested_cell_hash(type, row, digest)
                            : varve_sum_cells(type, row, values, count);
    }
    return true;
}

static bool hash_wide_table(hasher *work, const varve_view_table *table) {
    uint64_t sum = 0;
    for (uint32_t column = 0; column < table->archetype->layout.column_count; column++) {
        const varve_type *type = table->archetype->types[column];
        if (!varve_is_hashed(type)) {
            sum += varve_column_hash(type, 0);
        } else if (!add_cells(work, table, column, &sum)) {
            return false;
        }
    }
    work->present += varve_wide_hash_of(table->count, sum);
    return true;
}

static bool hash_table(hasher *work, const varve_view_table *table) {
    if (varve_is_wide(table->archetype)) {
        return hash_wide_table(work, table);
    }
    uint64_t handles = 0, components = 0;
    for (uint32_t column = 0; column < table->archetype->layout.column_count; column++) {
        const varve_type *type = table->archetype->types[column];
        const uint32_t shift = varve_run_shift(type);
        uint64_t sum = 0;
        for (uint32_t row = 0, end; varve_is_hashed(type) && row < table->count; row = end) {
            uint64_t digest;
            end = row + VARVE_MIN(table->count - row, 1U << shift);
            if (!digest_run(work, table, column, row, end, &digest)) {
                return false;
            }
            sum += varve_hash_pair(row >> shift, digest);
        }
        *(type ? &components : &handles) += varve_column_hash(type, sum);
    }
    work->present += varve_hash_pair(handles, components);
    return true;
}

static bool hash_resource(uint64_t id, const varve_node *saved, const varve_node *none, void *user) {
    hasher *work = user;
    const varve_node *box = varve_tree_get(varve_saved_boxes(saved), 0);
    const varve_type *type = varve_saved_type(saved);
    uint64_t digest = 0;
    (void)id, (void)none;
    if (box && varve_is_hashed(type) && !digest_box(work, box, &digest)) {
        return false;
    }
    work->present += box ? varve_resource_hash(type, digest) : 0;
    return true;
}

static bool digest_word(hasher *work, const varve_saved_word *word, uint64_t *result) {
    const varve_type *type = work->sparse_type;
    const size_t count = varve_count_bits(word->present);
    if (!varve_is_hashed_alone(type)) {
        varve_digest digest;
        varve_digest_begin(&digest);
        varve_digest_add(&digest, type, varve_saved_values(word, type), count);
        *result = varve_digest_end(&digest);
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = varve_slot(word->entities[i]);
        uint64_t digest;
        if (!type->is_boxed) {
            digest = varve_value_digest(type, varve_saved_values(word, type) + i * type->desc.size, NULL,
                                        VARVE_WHOLE_VALUE);
        } else if (!digest_box(work, varve_snapshot_box(work->snapshot, type, slot), &digest)) {
            return false;
        }
        *result += varve_hash_pair(slot, digest);
    }
    return true;
}

static bool hash_word(uint64_t number, const varve_node *leaf, const varve_node *none, void *user) {
    hasher *work = user;
    const varve_saved_word *word = (const varve_saved_word *)leaf;
    uint64_t digest = 0;
    (void)none;
    if (varve_is_hashed(work->sparse_type) && !digest_word(work, word, &digest)) {
        return false;
    }
    work->present += varve_word_hash(work->sparse_type, (uint32_t)number, word->present, digest);
    return true;
}

static bool hash_sparse(uint64_t id, const varve_node *saved, const varve_node *none, void *work) {
    (void)id, (void)none;
    ((hasher *)work)->sparse_type = varve_saved_type(saved);
    return varve_trees_compare(varve_saved_boxes(saved), NULL, hash_word, work);
}

static bool hash_page(uint64_t number, const varve_node *leaf, const varve_node *none, void *user) {
    hasher *work = user;
    const varve_saved_page *page = varve_saved_page_of(leaf);
    (void)none;
    if (page->links) {
        varve_saved_slots_read(page->links, sizeof(varve_links), UINT64_MAX, work->slots);
        work->present += varve_links_hash(work->slots, (uint32_t)number);
    }
    varve_saved_slots_read(page->records, sizeof(varve_record), UINT64_MAX, work->slots);
    work->future += varve_future_hash((const void *)work->slots, page->floor, UINT64_MAX, (uint32_t)number);
    return true;
}

static bool hash_snapshot(hasher *work) {
    const varve_snapshot *snapshot = work->snapshot;
    varve_view_tables tables;
    work->slots = varve_arena_array(&work->memory, &work->arena, VARVE_PAGE_SLOTS, sizeof *work->slots,
                                    VARVE_PLAIN_ALIGN, "a checksum");
    bool hashed = work->slots &&
                  varve_view_list_tables(&(varve_view){snapshot, NULL}, &work->memory, &work->arena, &tables);
    for (size_t i = 0; hashed && i < tables.count; i++) {
        hashed = hash_table(work, &tables.items[i]);
    }
    return hashed && varve_trees_compare(snapshot->trees[VARVE_PART_BOXES], NULL, hash_resource, work) &&
           varve_trees_compare(snapshot->trees[VARVE_PART_SPARSE], NULL, hash_sparse, work) &&
           varve_trees_compare(snapshot->trees[VARVE_PART_INDEX], NULL, hash_page, work);
}

uint64_t varve_snapshot_checksum(const varve_snapshot *snapshot, uint32_t flags) {
    if (!snapshot || (flags & ~(uint32_t)VARVE_CHECKSUM_PRESENT)) {
        return 0;
    }
    varve_saved_sums *sums = (varve_saved_sums *)&snapshot->sums;
    if (!varve_atomic_load(&sums->are_known)) {
        hasher work = {.snapshot = snapshot, .memory.allocator = varve_default_allocator()};
        const bool hashed = hash_snapshot(&work);
        varve_arena_discard(&work.memory, &work.arena);
        if (!hashed) {
            return 0;
        }
        varve_saved_sums_store(sums, work.present, work.present + work.future);
    }
    return varve_checksum_of(varve_atomic_load_wide(flags ? &sums->present : &sums->all));
}
