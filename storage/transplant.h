/* For hot reload: moves a table's rows to a new table of the same components, some with a new layout. */
#ifndef VARVE_STORAGE_TRANSPLANT_H
#define VARVE_STORAGE_TRANSPLANT_H

#include "storage/storage.h"

/* Appends all rows of `from` to `to`, in order and with their ticks. `to` is empty and has room reserved.
 * `values` has an entry for each column of each chunk of `from`: the new values, which count as written, or
 * NULL to keep the old bytes. `from` is left with no rows, and no value is destroyed. */
void varve_table_transplant(varve_storage *storage, varve_table *from, varve_table *to,
                            const char *const *values);

#endif
