/* Statuses and error messages. */
#ifndef VARVE_ERROR_H
#define VARVE_ERROR_H

#include <varve/base.h>

VARVE_BEGIN_DECLARATIONS

typedef enum varve_status {
    VARVE_OK = 0,
    VARVE_ERR_ARGUMENT,    /**< a bad argument: an unknown component, another call's flag, a NULL */
    VARVE_ERR_MEMORY,      /**< the allocator or a copy hook failed */
    VARVE_ERR_LIMIT,       /**< past a stated limit, or a size that overflows */
    VARVE_ERR_STALE,       /**< the entity is not alive */
    VARVE_ERR_EXISTS,      /**< it is already there */
    VARVE_ERR_MISSING,     /**< it is not there */
    VARVE_ERR_CYCLE,       /**< a cycle in the hierarchy, or in the order of systems */
    VARVE_ERR_BUSY,        /**< not now: a structural call from a callback, or something is in use */
    VARVE_ERR_INVALIDATED, /**< the world's structure changed under an iterator */
    VARVE_ERR_MISMATCH,    /**< component types or sizes disagree, or a check of the world failed */
    VARVE_ERR_PARTIAL,     /**< it took effect, but not all the commands that it set off did */
    VARVE_ERR_IO,          /**< a file could not be read or written */
    VARVE_ERR_FORMAT,      /**< a file or content is malformed */
} varve_status;

typedef struct varve_error {
    varve_status status;
    char message[256]; /**< names the entity, component, field or file position */
} varve_error;

/** The world's latest failure. Never NULL. A call that succeeds leaves it alone, and the next failure
 * overwrites it. */
VARVE_API const varve_error *varve_last_error(const varve_world *world);

/** Resets the world's last error to VARVE_OK and an empty message, so that you can tell whether the calls
 * that follow fail. It does nothing inside on_error or a parallel system, or if the world is NULL. */
VARVE_API void varve_clear_last_error(varve_world *world);

/** Whether a call that returned this status made its change: true for VARVE_OK and VARVE_ERR_PARTIAL. Test
 * this, not `status == VARVE_OK`, before you retry a call or free a move-only value that you passed to it. */
VARVE_INLINE bool varve_took_effect(varve_status status);

/** The name of a status, such as "VARVE_ERR_STALE", in static storage. Any thread. */
VARVE_API const char *varve_status_name(varve_status status);

VARVE_END_DECLARATIONS

#include <varve/detail/error_inline.h>

#endif
