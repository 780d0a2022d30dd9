/* Statuses and error messages. */
#ifndef VARVE_ERROR_H
#define VARVE_ERROR_H

#include <varve/base.h>

VARVE_BEGIN_DECLARATIONS

typedef enum varve_status {
    VARVE_OK = 0,
    VARVE_ERR_ARGUMENT,    /**< the call makes no sense: an unknown component, a foreign flag, a NULL */
    VARVE_ERR_MEMORY,      /**< the allocator or a copy hook said no */
    VARVE_ERR_LIMIT,       /**< past a stated limit, or a size that overflows */
    VARVE_ERR_STALE,       /**< the entity is not alive */
    VARVE_ERR_EXISTS,      /**< it is already there */
    VARVE_ERR_MISSING,     /**< it is not there */
    VARVE_ERR_CYCLE,       /**< something would come before itself */
    VARVE_ERR_BUSY,        /**< not now: a structural call from a callback, or something is in use */
    VARVE_ERR_INVALIDATED, /**< the world's structure changed under an iterator */
    VARVE_ERR_MISMATCH,    /**< component types disagree */
    VARVE_ERR_PARTIAL,     /**< it took effect, but not all the commands that it set off did */
    VARVE_ERR_IO,          /**< a file could not be read or written */
    VARVE_ERR_FORMAT,      /**< a file or content is malformed */
} varve_status;

typedef struct varve_error {
    varve_status status;
    char message[256]; /**< names the entity, component, field or file position */
} varve_error;

/** The world's latest failure; success does not reset it. Never NULL. The next failure overwrites it. */
VARVE_API const varve_error *varve_last_error(const varve_world *world);

/** The constant's name, such as "VARVE_ERR_STALE", in static storage. Any thread. */
VARVE_API const char *varve_status_name(varve_status status);

VARVE_END_DECLARATIONS

#endif
