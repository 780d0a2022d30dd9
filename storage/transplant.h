/* Moving a table's rows to its successor: a table of the same components, some of which are laid out anew. */
#ifndef VARVE_STORAGE_TRANSPLANT_H
#define VARVE_STORAGE_TRANSPLANT_H

#include "storage/storage.h"

/* Appends all rows to the successor, which is empty and has room reserved, in order and with their ticks.
 * `values` has an entry for each column of each of the old table's chunks: the new values, which count as
 * written, or NULL to keep the old bytes. The old table is left with no rows, and destroys nothing. */
void varve_table_transplant(varve_storage *storage, varve_table *from, varve_table *to,
                            const char *const *values);

#endif
