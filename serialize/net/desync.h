/* The search for a desync, as front/ calls it. desync/search.c has the exchange. */
#ifndef VARVE_SERIALIZE_NET_DESYNC_H
#define VARVE_SERIALIZE_NET_DESYNC_H

#include "serialize/net/codec.h"

#include <varve/desync.h>

VARVE_API varve_desync *varve_detail_desync_create(const varve_snapshot *snapshot,
                                                   const varve_desync_desc *desc, varve_error *error);
VARVE_API void varve_detail_desync_destroy(varve_desync *search);
VARVE_API varve_status varve_detail_desync_step(const varve_codec *codec, varve_desync *search,
                                                const void *data, size_t size, varve_bytes *reply,
                                                varve_error *error);
VARVE_API const varve_desync_report *varve_detail_desync_result(const varve_desync *search);

#endif
