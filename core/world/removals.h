/* Removal readers. Each component that has a reader has a log of the entities that lost it, and id 0 logs the
 * entities that died. Entries that every reader has passed are dropped when the log next needs room.
 *
 * Recording cannot fail, so a structural call first reserves, by saying what it expects to record. */
#ifndef VARVE_CORE_WORLD_REMOVALS_H
#define VARVE_CORE_WORLD_REMOVALS_H

#include "core/world/watch_filter.h"
#include "storage/base/map.h"

#include <varve/changes.h>

typedef struct varve_removal_log {
    varve_component component;
    VARVE_VECTOR(varve_entity) entries;
    size_t expected; /* entries that the call under way has reserved */
    struct varve_removal_log *next_expecting;
    varve_removals *readers;
    size_t place; /* in the list of logs */
} varve_removal_log;

typedef struct varve_removal_logs {
    VARVE_VECTOR(varve_removal_log *) list;
    varve_map by_id;
    varve_removal_log *expecting; /* a list of those in which the call under way has reserved */
    varve_watch_filter filter;
} varve_removal_logs;

static inline bool varve_removals_have_readers(const varve_removal_logs *logs) {
    return logs->list.count > 0;
}

/* Id 0 is the log of deaths. */
VARVE_PURE bool varve_removals_has_log(const varve_removal_logs *logs, uint32_t id);

/* Whether a component has a reader. */
static inline bool varve_removals_want(const varve_removal_logs *logs, uint32_t id) {
    return varve_filter_has_component(&logs->filter, id) && varve_removals_has_log(logs, id);
}

/* Reserve for `count` losses of a component, for one death, or for the death of every entity. Reservations
 * add up until the call ends. Each is false after reporting. */
bool varve_removals_expect(varve_world *world, uint32_t id, size_t count);
bool varve_removals_expect_death(varve_world *world, varve_entity entity);
bool varve_removals_expect_all(varve_world *world);

/* Record what was expected. A dying entity must still have its components. */
void varve_removals_record(varve_world *world, uint32_t id, varve_entity entity);
void varve_removals_record_table(varve_world *world, uint32_t id, const varve_table *table);
void varve_removals_record_death(varve_world *world, varve_entity entity);
void varve_removals_record_all(varve_world *world);

static inline void varve_removals_release_reserved(varve_removal_logs *logs) {
    for (; logs->expecting; logs->expecting = logs->expecting->next_expecting) {
        logs->expecting->expected = 0;
    }
}

void varve_removals_compact(varve_world *world);
void varve_removals_discard(varve_world *world);

#endif
