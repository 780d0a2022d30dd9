/* Sparse sets, as a part of a snapshot. Local ones are left out.
 *
 *     tree by component id --> saved type --> tree by word --> | present | handles | values |
 *
 * A saved word has what 64 slots have of one type, in slot order, and is saved again whole when it is dirty.
 * A boxed type's words have no values: those are boxes, like any other (see box.h). */
#ifndef VARVE_SERIALIZE_SNAPSHOT_SPARSE_PART_H
#define VARVE_SERIALIZE_SNAPSHOT_SPARSE_PART_H

#include "serialize/snapshot/box.h"
#include "serialize/snapshot/snapshot.h"

typedef struct varve_saved_word {
    varve_node node;
    uint64_t present; /* a bit per slot; never 0 */
    varve_entity entities[];
} varve_saved_word;

/* The word may be NULL. */
static inline uint64_t varve_saved_present(const varve_saved_word *word) {
    return word ? word->present : 0;
}

/* Where a slot that is present comes among the word's handles and values. */
static inline uint32_t varve_saved_rank(const varve_saved_word *word, uint32_t slot) {
    assert(word->present >> slot % 64 & 1);
    return varve_count_bits(word->present & varve_low_bits(slot % 64));
}

/* The type is not boxed. */
static inline const char *varve_saved_values(const varve_saved_word *word, const varve_type *type) {
    assert(!type->is_boxed);
    return varve_align_address(word->entities + varve_count_bits(word->present), type->desc.align);
}

/* A fresh word, whose handles and values are uninitialised; NULL after reporting. */
varve_saved_word *varve_saved_word_create(varve_store *store, const varve_type *type, uint64_t present);

/* ---- Reading. A snapshot or a saved type may be NULL, and so may what these return. ---- */

/* The saved type with this id, whatever its record. varve_saved_type gives that. */
static inline const varve_node *varve_snapshot_sparse_at(const varve_snapshot *snapshot, uint32_t id) {
    return varve_tree_get(varve_snapshot_tree(snapshot, VARVE_PART_SPARSE), id);
}

/* The saved type with this name. It takes a search through the sparse types. */
const varve_node *varve_snapshot_sparse_named(const varve_snapshot *snapshot, const char *name);

/* Any number. */
static inline const varve_saved_word *varve_saved_word_at(const varve_node *saved, uint32_t number) {
    return (const varve_saved_word *)varve_tree_get(varve_saved_boxes(saved), number);
}

/* The value of exactly this handle. A large one is put together, and is NULL if there is no memory. */
const char *varve_saved_sparse_value(const varve_snapshot *snapshot, const varve_node *saved,
                                     varve_entity entity);

/* ---- The world's side ---- */

/* The set with this id, unless it is local or there is none. */
static inline varve_sparse_set *varve_simulated_set(const varve_storage *storage, uint32_t id) {
    varve_sparse_set *sparse = varve_sparse_set_of(storage, (varve_component){id});
    return sparse && !varve_type_is_local(sparse->type) ? sparse : NULL;
}

#endif
