/* Which flags of a term go together, for descs and for text alike. */
#ifndef VARVE_QUERY_TERM_FLAGS_H
#define VARVE_QUERY_TERM_FLAGS_H

#include <varve/query.h>

enum {
    VARVE_USE_FLAGS = VARVE_WRITE | VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY | VARVE_CHANGED | VARVE_ADDED,
    VARVE_SOURCE_FLAGS = VARVE_FROM_PARENT | VARVE_FROM_ANCESTOR | VARVE_FROM_REFERENCE,
    VARVE_TERM_FLAGS = VARVE_USE_FLAGS | VARVE_SOURCE_FLAGS | VARVE_INCLUDE_OFF
};

/* What is wrong with a term's flags, as words that follow its name; or NULL. */
static inline const char *varve_term_fault(uint32_t flags) {
    const uint32_t source = flags & VARVE_SOURCE_FLAGS;
    if (flags & ~(uint32_t)VARVE_TERM_FLAGS) {
        return "has flags that are not for a term";
    }
    if ((flags & VARVE_WITHOUT) && (flags & VARVE_USE_FLAGS) != VARVE_WITHOUT) {
        return "has other flags beside VARVE_WITHOUT";
    }
    if ((flags & VARVE_ANY) && (flags & VARVE_OPTIONAL)) {
        return "has the flags VARVE_ANY and VARVE_OPTIONAL at once";
    }
    if (source & (source - 1)) {
        return "has more than one of VARVE_FROM_PARENT, VARVE_FROM_ANCESTOR and VARVE_FROM_REFERENCE";
    }
    if (source && (flags & VARVE_WRITE)) {
        return "is read from another entity, so it cannot have VARVE_WRITE";
    }
    return NULL;
}

#endif
