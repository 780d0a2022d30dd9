/* Which entity of one document is which of another: by handle or id, or else by path, name and likeness.
 * Pairing decides only how short a diff is. Whatever is paired, every value is still compared. */
#ifndef VARVE_COMMAND_PAIRING_H
#define VARVE_COMMAND_PAIRING_H

#include "tools/varve/document.h"

enum {
    BEFORE,
    AFTER
};

typedef struct pairing {
    document *files; /* BEFORE and AFTER */
    bool by_handle;
    bool by_id;            /* both are levels */
    uint32_t *partners[2]; /* for each side's entities and its top, the other side's, or NO_ENTITY */
} pairing;

/* False after complaining, if --match asks for handles that a file lacks. */
bool pairing_make(pairing *pairs, document files[2], const options *given);
void pairing_release(pairing *pairs);

#endif
