/* Inheriting VARVE_DISABLED and VARVE_PREFAB down the hierarchy.
 *
 * All of it is kept in plain tags, so queries, snapshots, diffs and files need no code for it. For
 * VARVE_DISABLED these are:
 *
 *     source    varve.Inactive            The entity's own setting.
 *     marker    varve.Inherits.Disabled   It is covered: it or an ancestor has the source.
 *     kept      varve.Keeps.Disabled      It is covered, and was also given VARVE_DISABLED by itself.
 *
 * Only a change of the marker touches the tag. An entity that becomes covered gains the tag, or `kept` if it
 * had the tag already. One that ceases to be covered loses `kept`, or the tag if it lacked that. So where a
 * marker stays as it is, so do all those under it. */
#ifndef VARVE_CORE_LINKS_INHERITANCE_H
#define VARVE_CORE_LINKS_INHERITANCE_H

#include "core/world/inherited_types.h"
#include "core/world/world.h"

typedef struct varve_inherited_tag {
    varve_component tag, source, marker, kept;
    /* Of a walk. */
    bool covers;    /* the slot at hand */
    uint32_t until; /* the first slot that it no longer covers, or 0 */
} varve_inherited_tag;

/* The tags that a world's entities can inherit, and a walk over one subtree. */
typedef struct varve_inheritance {
    varve_world *world;
    varve_inherited_tag tags[VARVE_INHERITED_KINDS];
    size_t count; /* 0 in a world that uses neither */
    uint32_t root;
    bool skips_gains, skips_losses; /* options: markers change in only one direction */
} varve_inheritance;

/* Call it inside a structural call, since it registers the rest of a kind of which the world has a part. */
varve_status varve_inheritance_open(varve_inheritance *rules, varve_world *world);

/* NULL unless this tag can be inherited. */
const varve_inherited_tag *varve_inheritance_find(const varve_inheritance *rules, varve_component tag);

/* Begins a walk over a subtree that lies, or is to lie, under `parent`, which may be 0. */
void varve_inheritance_begin(varve_inheritance *rules, uint32_t root, varve_entity parent);

/* Takes *table, the components of a slot's entity, to those that it has once it inherits what it should. Call
 * it for each slot, parents first. A whole subtree may be left out. */
varve_status varve_inheritance_step(varve_inheritance *rules, uint32_t slot, varve_table **table);

/* Takes *table to its neighbour that has, or lacks, a tag. It may be the same table. */
varve_status varve_table_with_tag(varve_world *world, varve_table **table, varve_component tag, bool present);

/* Adds to the values of a new child of `parent` the tags that it inherits. The new list is in scratch memory.
 */
varve_status varve_inheritance_extend(varve_world *world, varve_entity parent, const varve_value **values,
                                      size_t *count);

#endif
