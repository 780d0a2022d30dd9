/* Finding the values of one component that were written or added after a tick, for the caches that are
 * derived from them: field indexes and orders. A value that moves to another row does not count. */
#ifndef VARVE_CORE_LINKS_WRITTEN_VALUES_H
#define VARVE_CORE_LINKS_WRITTEN_VALUES_H

#include "storage/storage.h"

typedef struct varve_written_search {
    const varve_storage *storage;
    varve_component component;
    varve_tick since;
    /* Gets adjacent values and their entities. False ends the search, which then returns false. */
    bool (*visit)(void *user, const varve_entity *entities, const char *values, size_t count);
    void *user;
} varve_written_search;

/* Whether a search could find anything. Any thread. */
static inline bool varve_has_written_values(const varve_storage *storage, varve_component component,
                                            varve_tick since) {
    const varve_component_ticks *ticks = &storage->head.ticks[component.id];
    return ticks->added > since || varve_detail_peek(&ticks->row_written) > since ||
           varve_detail_peek(&ticks->run_written) > since;
}

/* Searches one chunk. Without row ticks, a write to any of its rows counts for all. */
bool varve_search_chunk(const varve_written_search *search, const varve_chunk *chunk);

/* Searches the 64 slots of one word of the component's sparse set. */
bool varve_search_word(const varve_written_search *search, const varve_sparse_set *sparse, uint32_t word);

/* Searches the component's whole sparse set if it has one, and otherwise these tables. */
bool varve_search_everywhere(const varve_written_search *search, const varve_table_list *tables);

/* The value that a slot's entity has, wherever it is stored. NULL if it is dead or lacks the component. */
static inline const void *varve_value_in_slot(const varve_storage *storage, varve_component component,
                                              uint32_t slot) {
    const uint32_t location = varve_index_record(&storage->head, slot)->location;
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const varve_column_layout *column = varve_detail_column(chunk, component.id);
    if (column->id != 0) {
        return varve_detail_cell(chunk, column, varve_row_at(location));
    }
    const varve_sparse_set *sparse = varve_sparse_set_of(storage, component);
    return sparse ? varve_sparse_set_find(sparse, slot) : NULL;
}

#endif
