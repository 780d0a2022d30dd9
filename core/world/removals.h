/* Removal readers. Each component that has a reader has a log of the entities that lost it; id 0 is for those
 * that died. What every reader has passed is dropped when the log next needs room.
 *
 * Recording cannot fail, so a structural call first says what it expects to record. */
#ifndef VARVE_CORE_WORLD_REMOVALS_H
#define VARVE_CORE_WORLD_REMOVALS_H

#include "storage/table.h"

#include <varve/changes.h>

typedef struct varve_removal_log varve_removal_log;
typedef VARVE_VECTOR(varve_removal_log *) varve_removal_logs;

bool varve_removals_want(const varve_removal_logs *logs, uint32_t id);

/* Each is false after reporting. What is expected adds up until the call ends. */
bool varve_removals_expect(varve_world *world, uint32_t id, size_t count);
bool varve_removals_expect_death(varve_world *world, varve_entity entity);
bool varve_removals_expect_all(varve_world *world);

/* An entity that dies is still alive when it is recorded. */
void varve_removals_record(varve_world *world, uint32_t id, varve_entity entity);
void varve_removals_record_table(varve_world *world, uint32_t id, const varve_table *table);
void varve_removals_record_death(varve_world *world, varve_entity entity);
void varve_removals_record_all(varve_world *world);

void varve_removals_release_reserved(varve_world *world);
void varve_removals_compact(varve_world *world);
void varve_removals_discard(varve_world *world);

#endif
