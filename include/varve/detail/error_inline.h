/* The inline functions of error.h. */
#ifndef VARVE_DETAIL_ERROR_INLINE_H
#define VARVE_DETAIL_ERROR_INLINE_H

#include <varve/base.h>

VARVE_BEGIN_DECLARATIONS

VARVE_INLINE bool varve_took_effect(varve_status status) {
    return status == VARVE_OK || status == VARVE_ERR_PARTIAL;
}

VARVE_END_DECLARATIONS

#endif
