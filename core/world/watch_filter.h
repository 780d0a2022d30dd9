/* A summary of the components that observers, or removal readers, are watching. A short path asks it first,
 * in two or three instructions. "No" is certain. "Maybe" must be checked against the watchers themselves. */
#ifndef VARVE_CORE_WORLD_WATCH_FILTER_H
#define VARVE_CORE_WORLD_WATCH_FILTER_H

#include "storage/table.h"

typedef struct varve_watch_filter {
    uint64_t components; /* a bit for each watched id, modulo 64 */
    /* The components whose entities' deaths are watched, with bits as in a table's `low_ids`. Bit 0 is no
     * component's, so it stands for whatever has no bit: an id from 64 up, or any entity at all. */
    uint64_t deaths;
    size_t ended; /* watchers that have gone since it was built, and whose bits may still be set */
} varve_watch_filter;

/* Notes that a watcher has gone, and says whether to build the filter again from the `left` others. That is
 * so at once among a few. Among many it is seldom, so that each ending takes constant time on average. */
static inline bool varve_watch_filter_note_end(varve_watch_filter *filter, size_t left) {
    return ++filter->ended * 16 >= left;
}

/* Id 0 is every component. */
static inline void varve_watch_filter_add_component(varve_watch_filter *filter, uint32_t id) {
    filter->components |= id ? (uint64_t)1 << id % 64 : UINT64_MAX;
}

/* Id 0 is every entity. */
static inline void varve_watch_filter_add_deaths(varve_watch_filter *filter, uint32_t id) {
    filter->deaths |= id < 64 ? varve_low_id_bit(id) : 1;
}

static inline bool varve_filter_has_component(const varve_watch_filter *filter, uint32_t id) {
    return VARVE_UNLIKELY(filter->components >> id % 64 & 1);
}

/* `deaths` is that member of a filter, or the union of several. */
static inline bool varve_filter_has_deaths(uint64_t deaths, const varve_table *table) {
    return VARVE_UNLIKELY(deaths & (table->low_ids | 1));
}

#endif
