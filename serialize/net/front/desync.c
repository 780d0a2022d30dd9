#include "serialize/net/desync.h"

varve_desync *varve_desync_create(const varve_snapshot *snapshot, const varve_desync_desc *desc,
                                  varve_error *error) {
    return varve_detail_desync_create(snapshot, desc, error);
}

void varve_desync_destroy(varve_desync *search) {
    varve_detail_desync_destroy(search);
}

varve_status varve_desync_step(varve_desync *search, const void *data, size_t size, varve_bytes *reply,
                               varve_error *error) {
    return varve_detail_desync_step(&varve_zstd_codec, search, data, size, reply, error);
}

const varve_desync_report *varve_desync_result(const varve_desync *search) {
    return varve_detail_desync_result(search);
}
