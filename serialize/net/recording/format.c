#include "serialize/net/recording/format.h"

#include "serialize/binary/format.h"
#include "storage/base/hash.h"

enum {
    KIND_AT = 0,
    NUMBER_AT = 1,
    CHECKSUM_AT = 9,
    INPUT_SIZE_AT = 17,
    DELTA_SIZE_AT = 21,
    INPUT_HASH_AT = 25,
    HASH_AT = 33
};

const varve_message_kind varve_recording_kind = {"a recording", "\x89VRC", VARVE_RECORDING_VERSION,
                                                 VARVE_RELEASE_SIZE};

void varve_frame_head_store(uint8_t to[VARVE_FRAME_HEAD_SIZE], const varve_frame_head *head) {
    to[KIND_AT] = head->kind;
    varve_store_little(to + NUMBER_AT, head->number, 8);
    varve_store_little(to + CHECKSUM_AT, head->checksum, 8);
    varve_store_little(to + INPUT_SIZE_AT, head->input_size, 4);
    varve_store_little(to + DELTA_SIZE_AT, head->delta_size, 4);
    varve_store_little(to + INPUT_HASH_AT, head->input_hash, 8);
    varve_store_little(to + HASH_AT, varve_hash(to, HASH_AT), 8);
}

bool varve_frame_head_load(const uint8_t from[VARVE_FRAME_HEAD_SIZE], varve_frame_head *head) {
    *head = (varve_frame_head){.kind = from[KIND_AT],
                               .number = varve_load_little(from + NUMBER_AT, 8),
                               .checksum = varve_load_little(from + CHECKSUM_AT, 8),
                               .input_size = (uint32_t)varve_load_little(from + INPUT_SIZE_AT, 4),
                               .delta_size = (uint32_t)varve_load_little(from + DELTA_SIZE_AT, 4),
                               .input_hash = varve_load_little(from + INPUT_HASH_AT, 8)};
    return varve_load_little(from + HASH_AT, 8) == varve_hash(from, HASH_AT);
}

varve_status varve_recording_begin_call(varve_transfer *transfer, varve_allocator allocator) {
    varve_transfer_begin(transfer, NULL, (varve_limits){0}, (varve_progress){0});
    return varve_transfer_use_allocator(transfer, allocator);
}
