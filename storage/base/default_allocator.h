/* The allocator of a world that was given none: mimalloc if the library was built with it, and otherwise the
 * C library's, which the host may in turn have replaced with mimalloc. It keeps no state of its own. */
#ifndef VARVE_STORAGE_BASE_DEFAULT_ALLOCATOR_H
#define VARVE_STORAGE_BASE_DEFAULT_ALLOCATOR_H

#include <varve/world.h>

varve_allocator varve_default_allocator(void);

bool varve_is_default_allocator(const varve_allocator *allocator);

/* Whether it maps blocks that are aligned to VARVE_HUGE_PAGE straight from the system. The answer never
 * changes while the library is loaded. */
bool varve_default_allocator_maps_slabs(void);

/* Hands the pages of a block back to the system, before the block is freed. Its contents are lost. Does
 * nothing if varve_default_allocator_collect would get at those pages anyway. */
void varve_default_allocator_purge(void *block, size_t size);

/* Hands free pages back to the system. */
void varve_default_allocator_collect(void);

#endif
