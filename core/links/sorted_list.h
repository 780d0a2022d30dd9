/* A sorted list: entities by their sort key and then by slot, with the rank of each beside it.
 *
 * To change it, drop entries in one pass, and merge in a batch of new ones. No step relies on the key being a
 * consistent ordering, so a faulty comparison can only misplace entries. */
#ifndef VARVE_CORE_LINKS_SORTED_LIST_H
#define VARVE_CORE_LINKS_SORTED_LIST_H

#include "core/links/sort_key.h"

typedef struct varve_ranked_entity {
    uint64_t rank;
    varve_entity entity;
} varve_ranked_entity;

/* Zero is an empty list. */
typedef struct varve_sorted_list {
    VARVE_VECTOR(varve_entity) entities;
    VARVE_VECTOR(uint64_t) ranks;            /* as many */
    VARVE_VECTOR(varve_ranked_entity) batch; /* to be merged in; has as much room again, for sorting */
} varve_sorted_list;

void varve_sorted_list_discard(varve_memory *memory, varve_sorted_list *list);

/* Makes room for a batch, and for `total` entries after its merge; false after reporting. */
bool varve_sorted_list_reserve(varve_memory *memory, varve_sorted_list *list, size_t batch, size_t total);

/* Keeps the entries whose slots have a bit in this bitmap. */
void varve_sorted_list_retain(varve_sorted_list *list, const uint64_t *slots);

/* Gives each entry the handle that its slot has now. */
void varve_sorted_list_renew_handles(varve_sorted_list *list, const varve_index *index);

/* Adds an entity to the batch, in which slots must rise. */
static inline void varve_sorted_list_stage(varve_sorted_list *list, uint64_t rank, varve_entity entity) {
    VARVE_APPEND(&list->batch, (varve_ranked_entity){rank, entity});
}

/* Sorts the batch, merges it in and empties it. */
void varve_sorted_list_merge(varve_sorted_list *list, const varve_sort_key *key);

/* The first place from `first` on whose entry does not come before this value. */
size_t varve_sorted_list_start_of(const varve_sorted_list *list, const varve_sort_key *key, const void *value,
                                  size_t first);

/* The first place from `first` on whose entry comes after this value. */
size_t varve_sorted_list_end_of(const varve_sorted_list *list, const varve_sort_key *key, const void *value,
                                size_t first);

#endif
