/* The prefabs that a staging world borrows from its target, so that a level's instances can be expanded
 * there.
 *
 * Borrowed entities fill the staging world's first slots. A step loads none of them, and finds them in the
 * target by id. Prefabs that the target lacks are read into the staging world, and loaded with the content. A
 * world with no linked prefabs borrows nothing. */
#ifndef VARVE_SERIALIZE_STREAM_BORROWED_H
#define VARVE_SERIALIZE_STREAM_BORROWED_H

#include "serialize/stream/loader.h"

/* Updates the target's instances, gives its prefabs ids, and copies them. It reports to the target. */
varve_status varve_borrow_prefabs(varve_loader *loader);

/* The first runs just before the content is loaded into the staging world, and the others after. They report
 * to that world. */
varve_status varve_borrowed_make_way(varve_loader *loader, const varve_content *content);
varve_status varve_borrowed_yield_to_parts(varve_loader *loader);
void varve_borrowed_mark_used(varve_loader *loader);

/* Whether a staged entity's subtree must come in one step: a prefab or an instance that lacks some of its
 * entities would seem to have been edited. */
bool varve_is_indivisible(const varve_loader *loader, varve_entity staged);

/* The target's counterpart of a staged part, if that has no id; otherwise 0. A part that an update made gets
 * its id only at the next save. */
varve_entity varve_find_part_without_id(const varve_loader *loader, varve_entity staged);

/* Refuses a step if a prefab that was used has been updated in the target since. False after reporting. */
bool varve_borrowed_check(varve_loader_step *step);

#endif
