/* Saving, comparing and reading sparse sets. sparse_restore.c restores them. */
#include "serialize/snapshot/sparse_part.h"

#include "serialize/snapshot/restore.h"
#include "storage/base/require.h"
#include "storage/rows.h"

/* ---- Reading ---- */

const varve_node *varve_snapshot_sparse_named(const varve_snapshot *snapshot, const char *name) {
    return varve_saved_type_named(varve_snapshot_tree(snapshot, VARVE_PART_SPARSE), name);
}

const char *varve_saved_sparse_value(const varve_snapshot *snapshot, const varve_node *saved,
                                     varve_entity entity) {
    const uint32_t slot = varve_slot(entity);
    const varve_saved_word *word = varve_saved_word_at(saved, slot / 64);
    if (!(varve_saved_present(word) >> slot % 64 & 1) ||
        word->entities[varve_saved_rank(word, slot)] != entity) {
        return NULL;
    }
    const varve_type *type = varve_saved_type(saved);
    return type->is_boxed ? varve_box_value(snapshot, varve_snapshot_box(snapshot, type, slot))
                          : varve_saved_values(word, type) + varve_saved_rank(word, slot) * type->desc.size;
}

/* ---- Saving ---- */

static size_t bytes_in_word(const varve_type *type) {
    return type->is_boxed ? 0 : type->desc.size;
}

static size_t data_bytes(const varve_type *type, const varve_saved_word *word) {
    return varve_count_bits(varve_saved_present(word)) * type->desc.size;
}

/* Whether a word of the world is the same as a saved one, which may be NULL, but for boxed values. */
static bool is_same_word(const varve_storage *storage, const varve_sparse_set *sparse, uint32_t number,
                         const varve_saved_word *word) {
    uint64_t left = varve_sparse_word(sparse, number);
    const size_t size = bytes_in_word(sparse->type);
    bool is_same = left == varve_saved_present(word);
    for (size_t i = 0; is_same && left; i++) {
        const varve_entity entity = varve_handle_at(&storage->index, varve_take_slot(&left, number));
        is_same = word->entities[i] == entity &&
                  (size == 0 || memcmp(varve_saved_values(word, sparse->type) + i * size,
                                       varve_sparse_set_find(sparse, entity), size) == 0);
    }
    return is_same;
}

varve_saved_word *varve_saved_word_create(varve_store *store, const varve_type *type, uint64_t present) {
    const size_t entry = sizeof(varve_entity) + bytes_in_word(type);
    varve_saved_word *word = (varve_saved_word *)varve_store_allocate(
        store, sizeof *word + varve_count_bits(present) * entry + type->desc.align - 1);
    if (word) {
        word->present = present;
    }
    return word;
}

/* The word has a value. NULL after reporting. */
static varve_saved_word *copy_word(const varve_draft *draft, const varve_sparse_set *sparse,
                                   uint32_t number) {
    const varve_type *type = sparse->type;
    uint64_t left = varve_sparse_word(sparse, number);
    const size_t count = varve_count_bits(left), size = bytes_in_word(type);
    varve_saved_word *word = varve_saved_word_create(draft->store, type, left);
    if (!word) {
        return NULL;
    }
    char *values = size > 0 ? (char *)varve_saved_values(word, type) : NULL;
    for (size_t i = 0; left; i++) {
        const uint32_t slot = varve_take_slot(&left, number);
        word->entities[i] = varve_handle_at(&draft->world->storage.index, slot);
        if (values) {
            varve_copy_value(values + i * size,
                             varve_sparse_set_value(sparse, varve_sparse_place(sparse, slot)), size);
        }
    }
    draft->snapshot->stats.copied_bytes += count * size;
    return word;
}

bool varve_draft_save_word(const varve_draft *draft, const varve_sparse_set *sparse, uint32_t number) {
    const varve_type *type = sparse->type;
    varve_snapshot *snapshot = draft->snapshot;
    const varve_saved_word *old = varve_saved_word_at(varve_snapshot_sparse_at(snapshot, type->id), number);
    if (is_same_word(&draft->world->storage, sparse, number, old)) {
        return true;
    }
    const bool is_empty = varve_sparse_word(sparse, number) == 0;
    varve_saved_word *word = is_empty ? NULL : copy_word(draft, sparse, number);
    snapshot->stats.data_bytes += data_bytes(type, word) - data_bytes(type, old);
    return (is_empty || word) && varve_saved_type_put(draft->store, &snapshot->trees[VARVE_PART_SPARSE], type,
                                                      number, (varve_node *)word);
}

typedef struct dropping {
    varve_snapshot_stats *stats;
    const varve_type *type;
} dropping;

static bool uncount_word(uint64_t number, const varve_node *word, const varve_node *none, void *user) {
    const dropping *work = user;
    (void)number, (void)none;
    work->stats->data_bytes -= data_bytes(work->type, (const varve_saved_word *)word);
    return true;
}

/* For a type that has been unregistered or reloaded. In the second case all its words are dirty. */
static bool drop_type(const varve_draft *draft, const varve_node *saved) {
    const varve_type *type = varve_saved_type(saved);
    varve_trees_compare(varve_saved_boxes(saved), NULL, uncount_word,
                        &(dropping){&draft->snapshot->stats, type});
    return varve_tree_set(draft->store, &draft->snapshot->trees[VARVE_PART_SPARSE], type->id, NULL);
}

static bool save_set(const varve_draft *draft, uint32_t id) {
    const varve_sparse_set *sparse = varve_simulated_set(&draft->world->storage, id);
    const varve_node *old = varve_snapshot_sparse_at(draft->base, id);
    if (old && (!sparse || varve_saved_type(old) != sparse->type) && !drop_type(draft, old)) {
        return false;
    }
    if (!sparse) {
        return true;
    }
    VARVE_FOR_EACH_DIRTY(number, &sparse->dirty, VARVE_FOR_SNAPSHOT) {
        if (!varve_draft_save_word(draft, sparse, number)) {
            return false;
        }
    }
    return true;
}

static bool save(const varve_draft *draft) {
    VARVE_FOR_EACH_DIRTY(id, &draft->world->storage.dirty.sparse, VARVE_FOR_SNAPSHOT) {
        if (!save_set(draft, id)) {
            return false;
        }
    }
    return true;
}

static void mark_saved(varve_world *world) {
    varve_storage *storage = &world->storage;
    VARVE_FOR_EACH_DIRTY(id, &storage->dirty.sparse, VARVE_FOR_SNAPSHOT) {
        varve_sparse_set *sparse = varve_sparse_set_of(storage, (varve_component){id});
        if (sparse) {
            varve_dirty_set_clear(&sparse->dirty, VARVE_FOR_SNAPSHOT);
        }
    }
    varve_dirty_set_clear(&storage->dirty.sparse, VARVE_FOR_SNAPSHOT);
}

/* ---- Comparing ---- */

static bool rebase_word(uint64_t number, const varve_node *word, const varve_node *next, void *sparse) {
    (void)word, (void)next;
    varve_dirty_set_add(&((varve_sparse_set *)sparse)->dirty, VARVE_FOR_SNAPSHOT, (uint32_t)number);
    return true;
}

static bool rebase_type(uint64_t id, const varve_node *saved, const varve_node *next, void *user) {
    varve_storage *storage = user;
    varve_sparse_set *sparse = varve_simulated_set(storage, (uint32_t)id);
    varve_dirty_set_add(&storage->dirty.sparse, VARVE_FOR_SNAPSHOT, (uint32_t)id);
    return !sparse ||
           varve_trees_compare(varve_saved_boxes(saved), varve_saved_boxes(next), rebase_word, sparse);
}

static void rebase(varve_world *world, const varve_node *tree, const varve_node *next) {
    varve_trees_compare(tree, next, rebase_type, &world->storage);
}

/* ---- Validating ---- */

typedef struct set_check {
    const varve_storage *storage;
    const varve_sparse_set *sparse;
} set_check;

static VARVE_COLD bool is_dirty_or_same(uint64_t number, const varve_node *word, const varve_node *none,
                                        void *user) {
    const set_check *work = user;
    (void)none;
    return (varve_dirty_set_has(&work->storage->dirty.sparse, VARVE_FOR_SNAPSHOT, work->sparse->type->id) &&
            varve_dirty_set_has(&work->sparse->dirty, VARVE_FOR_SNAPSHOT, (uint32_t)number)) ||
           is_same_word(work->storage, work->sparse, (uint32_t)number, (const varve_saved_word *)word);
}

static VARVE_COLD const char *check(const varve_world *world, const varve_snapshot *base,
                                    const varve_type **type) {
    const varve_storage *storage = &world->storage;
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        set_check work = {storage, varve_simulated_set(storage, storage->sparse_sets.items[i]->type->id)};
        if (!work.sparse) {
            continue;
        }
        const varve_node *saved = varve_snapshot_sparse_at(base, work.sparse->type->id);
        saved = saved && varve_saved_type(saved) == work.sparse->type ? saved : NULL;
        *type = work.sparse->type;
        for (uint32_t slot = 0; (slot = varve_sparse_next_slot(work.sparse, slot)); slot |= 63) {
            const varve_node *word = (const varve_node *)varve_saved_word_at(saved, slot / 64);
            VARVE_REQUIRE(is_dirty_or_same(slot / 64, word, NULL, &work));
        }
        *type = NULL;
        VARVE_REQUIRE(varve_trees_compare(varve_saved_boxes(saved), NULL, is_dirty_or_same, &work));
    }
    return NULL;
}

const varve_part varve_sparse_part = {.save = save,
                                      .mark_saved = mark_saved,
                                      .rebase = rebase,
                                      .check = check,
                                      .match = varve_sparse_match,
                                      .reserve = varve_sparse_reserve,
                                      .cancel = varve_sparse_cancel,
                                      .commit = varve_sparse_commit};
