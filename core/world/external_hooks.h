/* The callbacks of external state, which the first varve_external_register installs. They keep each state and
 * the bytes in its resource in step. A world with none pays for a test of one pointer. */
#ifndef VARVE_CORE_WORLD_EXTERNAL_HOOKS_H
#define VARVE_CORE_WORLD_EXTERNAL_HOOKS_H

#include "core/world/setup.h"

#define VARVE_EXTERNAL_PREFIX "varve.External."

/* Why the bytes are wanted. It matters for a state that has refused its latest bytes. */
typedef enum varve_external_need {
    VARVE_TO_READ, /* the call would describe a state that is not there, so it fails */
    VARVE_TO_KEEP, /* the call only moves or edits the bytes, which stay as they are */
} varve_external_need;

typedef struct varve_external_hooks {
    /* Brings the bytes up to date. A failure leaves those of the state that failed as they were. */
    varve_status (*save)(varve_world *world, varve_external_need need);
    /* Hands each state its bytes, if they or all the world's contents were replaced. A load `keeps_unsaved`
     * states as they are. varve_world_end calls this, and so does a call whose observers must find the state
     * in place. VARVE_OK or VARVE_ERR_PARTIAL. */
    varve_status (*restore)(varve_world *world, bool keeps_unsaved);
    /* Replaces the callbacks of a module's old build by those of its new one. */
    void (*hand_over)(varve_world *world, varve_build_pair builds);
} varve_external_hooks;

#endif
