/* Changing an entity's parent in the middle of a structural call. storage/links.h reads and stores links. */
#ifndef VARVE_CORE_LINKS_HIERARCHY_H
#define VARVE_CORE_LINKS_HIERARCHY_H

#include "core/world/world.h"
#include "storage/links.h"

/* Makes a live slot a root, if it is not one. */
void varve_hierarchy_unlink(varve_world *world, uint32_t slot);

/* Puts a root under a parent: before the sibling `before`, or last if that is 0. varve_links_reserve has been
 * called for the slot and the parent. */
void varve_hierarchy_link(varve_world *world, uint32_t slot, uint32_t parent, uint32_t before);

/* Makes room for the links of a parent, which may be 0, and of the next `count` entities to be made. Their
 * slots have been reserved. False after reporting. */
bool varve_hierarchy_reserve_children(varve_storage *storage, varve_entity parent, size_t count);

#endif
