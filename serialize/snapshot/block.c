#include "serialize/snapshot/block.h"

#include <string.h>

enum {
    LONG_COPY = 1024
};

static size_t align_of(varve_paging paging) {
    return VARVE_MAX(paging.type ? paging.type->desc.align : 1, VARVE_PLAIN_ALIGN);
}

/* The values lie apart from the count. Every snapshot visits the counts of the blocks that it shares, and at
 * the heads of large blocks each would have a memory page, and the same cache set, to itself. */
static varve_block *save_whole(varve_store *store, varve_paging paging, const char *values, uint32_t rows) {
    const size_t bytes = rows * paging.size;
    varve_block *block = varve_store_allocate(store, sizeof *block, VARVE_PLAIN_ALIGN);
    /* On a cache line, as columns are. On AMD's Zen 3, memcpy is several times slower between addresses that
     * are a few bytes apart within their pages, as a column and an allocator's block would otherwise be. */
    const size_t align = VARVE_MAX(align_of(paging), bytes >= LONG_COPY ? VARVE_CACHE_LINE : 1);
    char *copy = block ? varve_store_allocate(store, bytes, align) : NULL;
    if (copy && !(paging.type && paging.type->owns)) {
        varve_copy_bytes(copy, values, bytes, store->large_bytes > 0);
    } else if (!copy || !varve_type_copy(store->memory.host, paging.type, copy, values, rows)) {
        varve_store_release(store, copy);
        varve_store_release(store, block);
        return NULL;
    }
    *block = (varve_block){.references = 1, .values = copy, .rows = rows};
    return block;
}

static void inherit_pages(varve_block *patch, const varve_block *previous, varve_paging paging) {
    const uint32_t count = varve_page_count(VARVE_MIN(patch->rows, previous->rows), paging.shift);
    if (previous->previous) {
        memcpy(patch->pages, previous->pages, count * sizeof *patch->pages);
        return;
    }
    const char *values = previous->values;
    for (uint32_t page = 0; page < count; page++) {
        patch->pages[page] = values + page * (paging.size << paging.shift);
    }
}

varve_block *varve_block_save(varve_store *store, varve_paging paging, const char *values, uint32_t rows,
                              varve_block *previous, uint64_t dirty, size_t *copied) {
    if (previous && dirty == 0) {
        previous->references++;
        return previous;
    }
    const uint32_t page_count = varve_page_count(rows, paging.shift);
    const size_t page_bytes = paging.size << paging.shift;
    dirty =
        previous ? (dirty | ~varve_pages_of(previous->rows, paging.shift)) & varve_low_bits(page_count) : 0;
    const size_t bytes = varve_count_bits(dirty) * page_bytes;
    const size_t whole_bytes = rows * paging.size;
    const size_t patch_bytes = sizeof(varve_block) + page_count * sizeof(char *) + bytes;
    const size_t chain_bytes = (previous ? previous->chain_bytes : 0) + patch_bytes;
    if (!previous || (paging.type && paging.type->owns) || patch_bytes >= whole_bytes ||
        chain_bytes >= whole_bytes / 2 * 3) {
        *copied += whole_bytes;
        return save_whole(store, paging, values, rows);
    }

    const size_t offset = varve_align_up(sizeof(varve_block) + page_count * sizeof(char *), align_of(paging));
    varve_block *patch = varve_store_allocate(store, offset + bytes, align_of(paging));
    if (!patch) {
        return NULL;
    }
    char *copy = (char *)patch + offset;
    *patch = (varve_block){
        .references = 1, .previous = previous, .rows = rows, .chain_bytes = (uint32_t)chain_bytes};
    previous->references++;
    inherit_pages(patch, previous, paging);
    for (uint32_t first, end; varve_take_page_run(&dirty, paging.shift, rows, &first, &end);) {
        memcpy(copy, values + first * paging.size, (end - first) * paging.size);
        *copied += (end - first) * paging.size;
        for (uint32_t page = first >> paging.shift; page << paging.shift < end; page++, copy += page_bytes) {
            patch->pages[page] = copy;
        }
    }
    return patch;
}

void varve_block_release(varve_store *store, varve_block *block, const varve_type *type) {
    while (block && --block->references == 0) {
        varve_block *previous = block->previous;
        varve_store_prefetch_release(previous);
        if (type && type->owns) {
            varve_type_destroy(store->memory.host, type, (char *)block->values, block->rows);
        }
        varve_store_release(store, (void *)block->values);
        varve_store_release(store, block);
        block = previous;
    }
}

void varve_block_read(const varve_block *block, varve_paging paging, uint32_t first, uint32_t end, char *to,
                      bool streams) {
    for (uint32_t row = first; row < end;) {
        const uint32_t piece_end = varve_block_piece_end(block, paging, row, end);
        varve_copy_bytes(to + (row - first) * paging.size, varve_block_row(block, paging, row),
                         (piece_end - row) * paging.size, streams);
        row = piece_end;
    }
}

uint64_t varve_block_difference(const varve_block *block, const varve_block *other, varve_paging paging) {
    if (block == other) {
        return 0;
    }
    const uint32_t rows = block ? block->rows : 0;
    const uint32_t other_rows = other ? other->rows : 0;
    uint64_t different = varve_pages_of(VARVE_MAX(rows, other_rows), paging.shift);
    if (block && other && (block->previous || other->previous)) {
        for (uint32_t page = 0, count = varve_page_count(VARVE_MIN(rows, other_rows), paging.shift);
             page < count; page++) {
            const uint32_t row = page << paging.shift;
            different ^=
                (uint64_t)(varve_block_row(block, paging, row) == varve_block_row(other, paging, row))
                << page;
        }
    }
    return different;
}

bool varve_values_agree(const varve_type *type, const char *values, const char *others, size_t count,
                        bool verifying) {
    const size_t size = type->desc.size;
    if (!type->owns && (verifying || type->shape.is_packed)) {
        return memcmp(values, others, count * size) == 0;
    }
    bool agree = type->shape.field_count > 0 || verifying;
    for (size_t i = 0; agree && i < count; i++) {
        agree = varve_shape_equal(&type->shape, values + i * size, others + i * size);
    }
    return agree;
}
