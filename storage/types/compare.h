/* Comparing two values of a type, with the help of its hooks. */
#ifndef VARVE_STORAGE_TYPES_COMPARE_H
#define VARVE_STORAGE_TYPES_COMPARE_H

#include "storage/types/type.h"

/* Whether varve_type_equal can see every edit. A type with hooks needs an equal hook for that, or fields that
 * declare each of its bytes: what looks like padding may be a member. */
bool varve_type_is_comparable(const varve_type *type);

/* Whether the declared fields are equal, and the equal hook, if there is one, agrees. */
bool varve_type_equal(const varve_type *type, const void *value, const void *other);

#endif
