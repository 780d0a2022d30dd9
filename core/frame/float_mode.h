/* A thread's floating-point mode: the settings that change results, which are rounding, flush-to-zero and
 * denormals-are-zero. Work that moves to another thread takes the mode along, so that its results do not
 * depend on the thread. Exception flags and traps are not part of it. */
#ifndef VARVE_CORE_FRAME_FLOAT_MODE_H
#define VARVE_CORE_FRAME_FLOAT_MODE_H

#include <stdint.h>

typedef struct varve_float_mode {
    uint32_t bits; /* their meaning depends on the processor */
} varve_float_mode;

varve_float_mode varve_float_mode_get(void);

/* Sets the calling thread's mode, and returns the one that it had. Cheap if they are equal. */
varve_float_mode varve_float_mode_exchange(varve_float_mode mode);

#endif
