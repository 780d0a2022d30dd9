/* Blocks that a world keeps for a binding to another language: see varve_binding_keep. They are in two lists,
 * so that looking up a name does not pass every closure. */
#ifndef VARVE_CORE_WORLD_KEPT_H
#define VARVE_CORE_WORLD_KEPT_H

#include <varve/binding.h>

/* Zeroes the blocks that cache types. */
void varve_kept_forget_types(varve_world *world);

/* Drops the blocks whose `release` is in this build of a module. */
void varve_kept_drop_build(varve_world *world, uint32_t build);

#endif
