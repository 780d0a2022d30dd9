/* The inline functions of binding.h. */
#ifndef VARVE_DETAIL_BINDING_INLINE_H
#define VARVE_DETAIL_BINDING_INLINE_H

#include <varve/detail/layout.h>

VARVE_BEGIN_DECLARATIONS

VARVE_INLINE bool varve_is_parallel(const varve_world *world) {
    return world && ((const varve_world_head *)world)->audit;
}

VARVE_END_DECLARATIONS

#endif
