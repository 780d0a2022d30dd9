/* Giving a value that has adapters the fields of another. Its hooks can only copy the whole of it, or none.
 */
#ifndef VARVE_STORAGE_TYPES_ASSIGN_H
#define VARVE_STORAGE_TYPES_ASSIGN_H

#include "storage/types/type.h"

/* Makes a place equal to another of its type, in which every string and list has an adapter. False if there
 * is no memory, which leaves it valid but partly assigned. */
bool varve_place_assign(const varve_place *to, const varve_place *from);

/* Copies a value to uninitialised memory. If its type is move-only it has adapters, and the copy is a default
 * value with the declared fields assigned. False after reporting. */
bool varve_type_duplicate(varve_host *host, const varve_type *type, void *to, const void *from);

#endif
