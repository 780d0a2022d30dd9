/* The handles that the index would issue, for a call that plans its births before it makes any. */
#ifndef VARVE_STORAGE_NEXT_HANDLE_H
#define VARVE_STORAGE_NEXT_HANDLE_H

#include "storage/index.h"

/* Finds the next handle after the slot *last, which starts at 0 and moves on to that handle's. It issues
 * nothing, but the slot's page has records afterwards. */
varve_status varve_index_next_handle(varve_memory *memory, varve_index *index, uint32_t *last,
                                     varve_entity *handle);

#endif
