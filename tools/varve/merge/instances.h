/* The entities whose lines do not say all there is to them.
 *
 * The root or a part of a linked instance has only what overrides its prefab, and a part with no overrides
 * has no line unless another line needs it. A stub stands for an entity in another file, for as long as
 * something refers to it. */
#ifndef VARVE_COMMAND_MERGE_INSTANCES_H
#define VARVE_COMMAND_MERGE_INSTANCES_H

#include "tools/varve/merge/merger.h"

#define INSTANCE_COMPONENT "varve.Instance"
#define STUB_COMPONENT "varve.Away"

bool is_stub(const entity *each, side which);
bool is_instance(const entity *each, side which);

/* Whether a component that the base lacks is one without overrides. It is not for a line that both sides have
 * added, unless that is a part's. */
bool has_overrides_only(const entity *each);

/* These two are about a part for which only the other side has a line. This side may have left it just as the
 * prefab has it, or may have removed it, or have linked the root to another prefab. */
bool is_untouched_part(const entity *each, side which);
bool is_removed_part(const entity *each, side which);

/* The line that an untouched part would have. */
node untouched_line(merger *m, const entity *each, side which);

/* Whether merged content overrides the order of its children, which then all need lines. */
bool overrides_order(const record *content);

/* Whether all versions are the same kind of line, with the same link. Otherwise it reports a conflict. */
bool check_link(merger *m, const entity *each);

/* A link is not one line's alone. Where the loser has unlinked or relinked an instance that the winner has
 * changed, this gives the result the winner's root and parts, and drops the loser's lines under them. A
 * part that the loser has moved out of its instance goes back in the same way. */
void keep_links(merger *m);

/* Reports and resolves the overrides in an entity's merged content that contradict each other. */
void reconcile_overrides(merger *m, entity *each);

/* Takes a part that is alive off the list of those that its root has removed. */
void keep_part(merger *m, const entity *each);

#endif
