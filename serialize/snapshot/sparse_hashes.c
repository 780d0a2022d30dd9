/* The checksum of sparse sets. Each page of a set caches a hash for each of its words. */
#include "serialize/snapshot/checksum.h"
#include "serialize/snapshot/sparse_part.h"
#include "storage/base/require.h"

/* `world` is NULL to leave the cache of long arrays alone. */
static uint64_t digest_of(varve_world *world, const varve_sparse_set *sparse, uint32_t slot,
                          varve_ranges written) {
    const size_t at = varve_sparse_place(sparse, slot);
    const char *value = varve_sparse_set_value(sparse, at);
    return world && sparse->type->is_boxed
               ? varve_cached_value_digest(world, sparse->type, *varve_sparse_set_entity(sparse, at), value,
                                           varve_sparse_set_ticks(sparse, at)->written, written)
               : varve_value_digest(sparse->type, value, NULL, VARVE_WHOLE_VALUE);
}

static uint64_t hash_word(varve_world *world, const varve_sparse_set *sparse, uint32_t number) {
    const varve_type *type = sparse->type;
    const uint64_t present = varve_sparse_word(sparse, number);
    uint64_t left = varve_is_hashed(type) ? present : 0, sum = 0;
    if (left && varve_is_hashed_alone(type)) {
        while (left) {
            const uint32_t slot = varve_take_slot(&left, number);
            sum += varve_hash_pair(slot, digest_of(world, sparse, slot, VARVE_WHOLE_VALUE));
        }
    } else if (left) {
        varve_digest digest;
        varve_digest_begin(&digest);
        while (left) {
            const size_t at = varve_sparse_place(sparse, varve_take_slot(&left, number));
            varve_digest_add(&digest, type, varve_sparse_set_value(sparse, at), 1);
        }
        sum = varve_digest_end(&digest);
    }
    return varve_word_hash(type, number, present, sum);
}

void varve_sparse_hashes_mend(varve_world *world, const varve_sparse_set *sparse, uint32_t slot,
                              varve_ranges written) {
    if (varve_is_hashed(sparse->type) && varve_sparse_has_slot(sparse, slot) &&
        (varve_sparse_set_ticks(sparse, varve_sparse_place(sparse, slot))->logged &
         VARVE_LOGGED_FOR_CHECKSUM)) {
        digest_of(world, sparse, slot, written);
    }
}

static void refresh_set(varve_world *world, varve_sparse_set *sparse) {
    VARVE_FOR_EACH_DIRTY(number, &sparse->dirty, VARVE_FOR_CHECKSUM) {
        varve_sparse_page *page = varve_sparse_page_at(sparse, number / VARVE_SPARSE_PAGE_WORDS);
        if (page) {
            uint64_t *cached = &page->hashes[number % VARVE_SPARSE_PAGE_WORDS];
            world->storage.hashes.sparse -= *cached;
            world->storage.hashes.sparse += *cached = hash_word(world, sparse, number);
        }
    }
    varve_dirty_set_clear(&sparse->dirty, VARVE_FOR_CHECKSUM);
}

void varve_sparse_hashes_refresh(varve_world *world) {
    varve_storage *storage = &world->storage;
    VARVE_FOR_EACH_DIRTY(id, &storage->dirty.sparse, VARVE_FOR_CHECKSUM) {
        varve_sparse_set *sparse = varve_simulated_set(storage, id);
        if (sparse) {
            refresh_set(world, sparse);
        }
    }
    varve_dirty_set_clear(&storage->dirty.sparse, VARVE_FOR_CHECKSUM);
}

uint64_t varve_sparse_set_hash(const varve_sparse_set *sparse) {
    uint64_t sum = 0;
    for (size_t i = 0; sparse && i < sparse->pages.count; i++) {
        for (size_t word = 0; sparse->pages.items[i] && word < VARVE_SPARSE_PAGE_WORDS; word++) {
            sum += sparse->pages.items[i]->hashes[word];
        }
    }
    return sum;
}

const char *varve_sparse_hashes_check(const varve_storage *storage) {
    uint64_t total = 0;
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        const varve_sparse_set *sparse =
            varve_simulated_set(storage, storage->sparse_sets.items[i]->type->id);
        for (uint32_t number = 0; sparse && number / VARVE_SPARSE_PAGE_WORDS < sparse->pages.count;
             number++) {
            const varve_sparse_page *page = sparse->pages.items[number / VARVE_SPARSE_PAGE_WORDS];
            const bool is_dirty =
                varve_dirty_set_has(&storage->dirty.sparse, VARVE_FOR_CHECKSUM, sparse->type->id) &&
                varve_dirty_set_has(&sparse->dirty, VARVE_FOR_CHECKSUM, number);
            VARVE_REQUIRE(!page || is_dirty ||
                          page->hashes[number % VARVE_SPARSE_PAGE_WORDS] == hash_word(NULL, sparse, number));
        }
        total += varve_sparse_set_hash(sparse);
    }
    VARVE_REQUIRE(total == storage->hashes.sparse);
    return NULL;
}
