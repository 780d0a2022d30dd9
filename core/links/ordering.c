#include "core/links/ordering.h"

#include "core/links/written_values.h"

enum {
    WORD_BYTES = (2 + 64) * sizeof(uint64_t) /* for 64 slots: a word of each bitmap, and their fingerprints */
};

void varve_ordering_discard(varve_memory *memory, varve_ordering *ordering) {
    varve_sorted_list_discard(memory, &ordering->list);
    varve_release(memory, ordering->wanted, ordering->word_count, WORD_BYTES);
    *ordering = (varve_ordering){.marks = ordering->marks, .version = ordering->version + 1};
}

/* Makes room for every slot that the world has. */
static bool reserve_slots(varve_memory *memory, varve_ordering *ordering, const varve_storage *storage) {
    const size_t had = ordering->word_count;
    const size_t needed = (size_t)storage->head.page_count * VARVE_SPARSE_PAGE_WORDS;
    if (needed <= had) {
        return true;
    }
    const size_t count = VARVE_MAX(needed, had + had / 2);
    uint64_t *block = varve_allocate(memory, count, WORD_BYTES, "an order");
    if (!block) {
        return false;
    }
    if (had > 0) {
        memcpy(block, ordering->wanted, had * sizeof *block);
        memcpy(block + count, ordering->placed, had * sizeof *block);
        memcpy(block + count * 2, ordering->fingerprints, had * 64 * sizeof *block);
        varve_release(memory, ordering->wanted, had, WORD_BYTES);
    }
    ordering->wanted = block;
    ordering->placed = block + count;
    ordering->fingerprints = block + count * 2;
    ordering->word_count = count;
    return true;
}

/* ---- Who belongs ---- */

static void want(uint64_t *wanted, varve_entity entity) {
    wanted[(uint32_t)entity / 64] |= (uint64_t)1 << entity % 64;
}

static void want_rows(uint64_t *wanted, const varve_query *query) {
    varve_table *const *tables = varve_table_list_read(&query->tables);
    for (size_t i = 0; i < query->tables.count; i++) {
        for (uint32_t ordinal = 0; ordinal < varve_table_filled_chunks(tables[i]); ordinal++) {
            const varve_entity *entities = varve_table_entities(tables[i], ordinal);
            for (uint32_t row = 0, count = varve_table_chunk_rows(tables[i], ordinal); row < count; row++) {
                want(wanted, entities[row]);
            }
        }
    }
}

static void want_holders(uint64_t *wanted, const varve_query *query, const varve_sparse_set *sparse) {
    const varve_storage *storage = varve_query_storage(query);
    for (size_t at = 0; at < sparse->count; at++) {
        const varve_entity entity = *varve_sparse_set_entity(sparse, at);
        const uint32_t location = varve_detail_locate(&storage->head, entity);
        if (varve_query_matches_table(query, varve_table_at(storage, location))) {
            want(wanted, entity);
        }
    }
}

/* ---- Who changed ---- */

typedef struct checker {
    varve_ordering *ordering;
    const varve_sort_key *key;
} checker;

static bool check_values(void *user, const varve_entity *entities, const char *values, size_t count) {
    const varve_sort_key key = *((const checker *)user)->key; /* a copy, which no store below can change */
    const varve_ordering *ordering = ((const checker *)user)->ordering;
    const uint64_t *fingerprints = ordering->fingerprints;
    const size_t size = varve_type_of(key.storage, key.component)->desc.size;
    const bool has_fingerprints = varve_sort_key_has_fingerprints(&key);
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = (uint32_t)entities[i];
        if (!has_fingerprints || fingerprints[slot] != varve_sort_key_fingerprint(&key, values + i * size)) {
            ordering->placed[slot / 64] &= ~((uint64_t)1 << slot % 64);
        }
    }
    return true;
}

/* ---- Committing ---- */

/* Puts the slots that are wanted and not placed in the list's batch. */
static void stage_missing(varve_ordering *ordering, const varve_sort_key *key) {
    for (uint32_t word = 0; word < ordering->word_count; word++) {
        for (uint64_t bits = ordering->wanted[word] & ~ordering->placed[word]; bits;) {
            const uint32_t slot = varve_take_slot(&bits, word);
            const void *value = varve_value_in_slot(key->storage, key->component, slot);
            assert(value);
            ordering->fingerprints[slot] = varve_sort_key_fingerprint(key, value);
            varve_sorted_list_stage(&ordering->list, varve_sort_key_rank(key, value),
                                    varve_handle_at(&key->storage->index, slot));
        }
        ordering->placed[word] = ordering->wanted[word];
    }
}

static bool commit(varve_memory *memory, varve_ordering *ordering, const varve_sort_key *key,
                   bool is_restructured) {
    varve_sorted_list *list = &ordering->list;
    size_t kept = 0, total = 0;
    for (size_t word = 0; word < ordering->word_count; word++) {
        ordering->placed[word] &= ordering->wanted[word];
        kept += varve_count_bits(ordering->placed[word]);
        total += varve_count_bits(ordering->wanted[word]);
    }
    if (!varve_sorted_list_reserve(memory, list, total - kept, total)) {
        return false;
    }
    ordering->version += kept < list->entities.count || kept < total;
    if (kept < list->entities.count) {
        varve_sorted_list_retain(list, ordering->placed);
    }
    assert(list->entities.count == kept);
    if (is_restructured) {
        /* A slot that has a new entity with the same key keeps its place, since ties go by slot. */
        varve_sorted_list_renew_handles(list, &key->storage->index);
    }
    if (kept < total) {
        stage_missing(ordering, key);
        varve_sorted_list_merge(list, key);
    }
    return true;
}

/* Finds who belongs, and who changed among the values that were stamped after a tick. */
static void survey(varve_ordering *ordering, const varve_query *query, const varve_sort_key *key,
                   bool is_restructured, varve_tick after) {
    const varve_sparse_set *sparse = varve_sparse_set_of(key->storage, key->component);
    if (is_restructured) {
        memset(ordering->wanted, 0, ordering->word_count * sizeof *ordering->wanted);
        if (sparse) {
            want_holders(ordering->wanted, query, sparse);
        } else {
            want_rows(ordering->wanted, query);
        }
    }
    if (ordering->since == 0) {
        memset(ordering->placed, 0, ordering->word_count * sizeof *ordering->placed);
    } else if (varve_has_written_values(key->storage, key->component, after)) {
        const varve_written_search search = {key->storage, key->component, after, check_values,
                                             &(checker){ordering, key}};
        varve_search_everywhere(&search, &query->tables);
    }
}

bool varve_ordering_mend(varve_ordering *ordering, varve_world *world, const varve_query *query,
                         const varve_sort_key *key) {
    varve_storage *storage = &world->storage;
    assert(!storage->host.parallel && !world->is_restoring);
    const varve_sparse_set *sparse = varve_sparse_set_of(storage, key->component);
    const uint64_t set_version = sparse ? sparse->version : 0;
    const bool is_restructured = ordering->since == 0 || ordering->structure != storage->head.structure ||
                                 ordering->set_version != set_version;
    const varve_tick closed = varve_closed_tick(ordering->marks, world);
    const varve_tick after = closed > ordering->confirmed ? ordering->confirmed : ordering->since;
    if (!is_restructured && !varve_has_written_values(storage, key->component, after)) {
        return true;
    }
    varve_memory quiet = varve_memory_quiet(&storage->memory);
    const size_t bytes_before = quiet.bytes;
    varve_cache_marks_note(world);
    const varve_tick tick = varve_mark(world);
    bool is_mended = reserve_slots(&quiet, ordering, storage);
    if (is_mended && ordering->word_count > 0) {
        survey(ordering, query, key, is_restructured, after);
        is_mended = commit(&quiet, ordering, key, is_restructured);
    }
    storage->memory.bytes += quiet.bytes - bytes_before; /* the user's comparison may have allocated too */
    if (is_mended) {
        ordering->since = tick;
        ordering->confirmed = closed;
        ordering->structure = storage->head.structure;
        ordering->set_version = set_version;
    }
    return is_mended;
}
