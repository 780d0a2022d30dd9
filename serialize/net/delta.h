/* Deltas, as front/ and the rest of serialize/net call them. docs/wire-formats.md specifies the format, and
 * delta/writer.h and delta/reader.h describe the two sides. */
#ifndef VARVE_SERIALIZE_NET_DELTA_H
#define VARVE_SERIALIZE_NET_DELTA_H

#include "serialize/net/codec.h"

#include <varve/delta.h>

VARVE_API varve_status varve_detail_delta_write(const varve_codec *codec, const varve_snapshot *before,
                                                const varve_snapshot *after, varve_bytes *bytes,
                                                const varve_delta_desc *desc, varve_error *error);
VARVE_API varve_status varve_detail_delta_apply(const varve_codec *codec, varve_world *world,
                                                const void *data, size_t size,
                                                const varve_delta_apply_desc *desc);
VARVE_API varve_status varve_detail_delta_peek(const void *data, size_t size, varve_delta_info *info,
                                               varve_error *error);

/* For a chain of deltas, whose checksums may be those of another release. */

/* Applies a delta without comparing checksums: the caller knows that the world is at its base. If it is not,
 * the delta is refused as malformed or leads to some other sound state. */
varve_status varve_delta_apply_next(const varve_codec *codec, varve_world *world, const void *data,
                                    size_t size, const varve_delta_apply_desc *desc);

/* Whether a world is in the state that a delta's head calls `after`. It is if that is its checksum, or if the
 * last delta that it got called its result so, and the world still equals that result. */
bool varve_delta_is_at(varve_world *world, uint64_t after);

#endif
