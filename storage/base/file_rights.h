/* Who may use a file. A file that is to replace another must first have the same rights. */
#ifndef VARVE_STORAGE_BASE_FILE_RIGHTS_H
#define VARVE_STORAGE_BASE_FILE_RIGHTS_H

#include "storage/base/memory.h"

/* Gives a new, private file, which is open as `descriptor`, the rights of the file at `model`:
 *
 *     POSIX     the owner, the group and the permissions
 *     Linux     those, the ACL and the other extended attributes
 *     Windows   the ACL, and the owner and the group if the system allows it
 *
 * Sets `are_equal` if it could. Otherwise the new file still gives no other user a right that the model does
 * not. Returns false only when out of memory, after reporting. */
bool varve_file_rights_copy(varve_memory *memory, const char *model, const char *path, int descriptor,
                            bool *are_equal);

#endif
