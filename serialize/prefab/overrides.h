/* What reverting and applying overrides share. Both first bring every instance up to date, so that a prefab
 * and its baseline agree, and do so again afterwards. */
#ifndef VARVE_SERIALIZE_PREFAB_OVERRIDES_H
#define VARVE_SERIALIZE_PREFAB_OVERRIDES_H

#include "serialize/prefab/differences.h"

/* A whole structural call: updates the instances, selects overrides, lets `edit` draft its changes, and
 * commits. */
varve_status varve_overrides_edit(varve_world *world, varve_entity entity, const char *path,
                                  const char *action, void (*edit)(varve_differences *found));

typedef void varve_difference_handler(varve_differences *found, const varve_difference *difference);
void varve_overrides_each(varve_differences *found, varve_override_kind kind,
                          varve_difference_handler *handle);

/* Gives one side the other's value. A component that is put back comes with its switch. */
void varve_override_copy(varve_crossing crossing, varve_entity to, varve_entity from,
                         const varve_difference *difference);

/* Refuses a move that depends on another override, which was not selected. */
bool varve_override_check_move(varve_linker *linker, varve_entity entity, varve_entity parent,
                               const char *why_missing);

#endif
