/* A block is the saved form of one column of one chunk, of one page of the index, or of one resource. It is
 * immutable and counted, and its rows are seen as up to 64 pages.
 *
 * A whole block has all its rows in one piece. A patch has only the pages that changed, a table of pointers
 * to all pages, and a reference to the block before it, which keeps the rest alive. Once a chain of patches
 * has cost one and a half whole blocks, the next is whole again. Owning values are never patched, so that
 * each is destroyed as soon as no snapshot has it.
 *
 * Two blocks that give the same pointer for a page have the same rows in it. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_BLOCK_H
#define VARVE_SERIALIZE_SNAPSHOT_BLOCK_H

#include "serialize/snapshot/store.h"

typedef struct varve_block {
    size_t references;
    struct varve_block *previous; /* NULL in a whole block */
    const char *values;           /* of a whole block */
    uint32_t rows;
    uint32_t chain_bytes; /* of the patches since the whole one */
    const char *pages[];  /* of a patch */
} varve_block;

/* How the rows of a block are laid out. */
typedef struct varve_paging {
    const varve_type *type; /* NULL for the library's own plain rows */
    size_t size;
    uint32_t shift; /* row >> shift is its page */
} varve_paging;

static inline uint32_t varve_page_count(uint32_t rows, uint32_t shift) {
    return (rows + (1U << shift) - 1) >> shift;
}

/* The mask of the pages that hold this many rows. */
static inline uint64_t varve_pages_of(uint32_t rows, uint32_t shift) {
    return varve_low_bits(varve_page_count(rows, shift));
}

/* Takes the lowest run of pages out of a mask, as rows [*first, *end) of at most `rows`. False if there is
 * none. */
static inline bool varve_take_page_run(uint64_t *pages, uint32_t shift, uint32_t rows, uint32_t *first,
                                       uint32_t *end) {
    if (!varve_take_bit_run(pages, first, end)) {
        return false;
    }
    *first <<= shift;
    *end = VARVE_MIN(*end << shift, rows);
    return *first < *end;
}

static inline const char *varve_block_row(const varve_block *block, varve_paging paging, uint32_t row) {
    if (!block->previous) {
        return block->values + row * paging.size;
    }
    return block->pages[row >> paging.shift] + (row & ((1U << paging.shift) - 1)) * paging.size;
}

/* The end of the rows from this one on that lie in one piece, up to `end`. */
static inline uint32_t varve_block_piece_end(const varve_block *block, varve_paging paging, uint32_t row,
                                             uint32_t end) {
    return block->previous ? VARVE_MIN(((row >> paging.shift) + 1) << paging.shift, end) : end;
}

/* Prefetching takes on at most so many pages of a block, and so many bytes of each. */
enum {
    VARVE_PREFETCHED_PAGES = 8,
    VARVE_PREFETCHED_BYTES = 512
};

/* Asks ahead for what a patch of these pages will read. A few scattered pages are too short for the hardware
 * to notice, and each would otherwise wait for the one before. */
VARVE_ALWAYS_INLINE void varve_block_prefetch_save(varve_paging paging, const char *values,
                                                   const varve_block *previous, uint64_t dirty) {
    if (!previous || dirty == 0 || varve_count_bits(dirty) > VARVE_PREFETCHED_PAGES) {
        varve_prefetch(previous);
        return;
    }
    varve_prefetch_bytes(previous, sizeof *previous + 64 * sizeof *previous->pages);
    for (const size_t page_bytes = paging.size << paging.shift; dirty; dirty &= dirty - 1) {
        varve_prefetch_bytes(values + varve_lowest_bit(dirty) * page_bytes,
                             VARVE_MIN(page_bytes, VARVE_PREFETCHED_BYTES));
    }
}

/* The same for reading these pages out of a block, which may be NULL. */
VARVE_ALWAYS_INLINE void varve_block_prefetch_read(const varve_block *block, varve_paging paging,
                                                   uint64_t pages) {
    if (pages == 0 || !block || varve_count_bits(pages) > VARVE_PREFETCHED_PAGES) {
        return;
    }
    for (pages &= varve_pages_of(block->rows, paging.shift); pages; pages &= pages - 1) {
        varve_prefetch_bytes(varve_block_row(block, paging, varve_lowest_bit(pages) << paging.shift),
                             VARVE_MIN(paging.size << paging.shift, VARVE_PREFETCHED_BYTES));
    }
}

/* Saves rows that differ from `previous`, which may be NULL, in the `dirty` pages alone. Adds the bytes that
 * it copies to *copied. NULL after reporting. */
varve_block *varve_block_save(varve_store *store, varve_paging paging, const char *values, uint32_t rows,
                              varve_block *previous, uint64_t dirty, size_t *copied);

/* The block may be NULL, as may `type`. */
void varve_block_release(varve_store *store, varve_block *block, const varve_type *type);

/* Copies rows [first, end) out as bytes, to where row `first` goes. */
void varve_block_read(const varve_block *block, varve_paging paging, uint32_t first, uint32_t end, char *to,
                      bool streams);

/* The pages that two blocks do not share. Either may be NULL, for no rows. */
uint64_t varve_block_difference(const varve_block *block, const varve_block *other, varve_paging paging);

/* Whether `count` values are the same. Owning values without fields cannot be compared: when verifying they
 * get the benefit of the doubt, and otherwise they do not. Padding counts only when verifying. */
bool varve_values_agree(const varve_type *type, const char *values, const char *others, size_t count,
                        bool verifying);

#endif
