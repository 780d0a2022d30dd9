#include "serialize/net/delta.h"

varve_status varve_delta_write(const varve_snapshot *before, const varve_snapshot *after, varve_bytes *bytes,
                               const varve_delta_desc *desc, varve_error *error) {
    return varve_detail_delta_write(&varve_zstd_codec, before, after, bytes, desc, error);
}

varve_status varve_delta_apply(varve_world *world, const void *data, size_t size, uint32_t flags) {
    return varve_delta_apply_with(world, data, size, &(varve_delta_apply_desc){.flags = flags});
}

varve_status varve_delta_apply_with(varve_world *world, const void *data, size_t size,
                                    const varve_delta_apply_desc *desc) {
    return varve_detail_delta_apply(&varve_zstd_codec, world, data, size, desc);
}

varve_status varve_delta_peek(const void *data, size_t size, varve_delta_info *info, varve_error *error) {
    return varve_detail_delta_peek(data, size, info, error);
}
