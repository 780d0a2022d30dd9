/* The XOR of two flat arenas, through zstd. The arena is laid out to compress well. */
#include "benchmarks/adapters/floor_delta.h"

#include <string.h>
#include <zstd.h>

#include "benchmarks/adapters/floor_crowd.h"

static void xor_into(unsigned char *restrict to, const unsigned char *restrict from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        to[i] ^= from[i];
    }
}

void arena_delta(bench_trial *trial) {
    const flat_crowd crowd = flat_crowd_open(trial);
    const size_t size = crowd.size;
    unsigned char *before = trial_huge_array(trial, size, 1), *packed = trial_huge_array(trial, size, 1);
    unsigned char *unpacked = trial_huge_array(trial, size, 1);
    unsigned char *received = memcpy(trial_huge_array(trial, size, 1), crowd.arena, size);
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    ZSTD_DCtx *unpacker = ZSTD_createDCtx();
    while (crowd_next_delta(trial)) {
        memcpy(before, crowd.arena, size);
        flat_crowd_simulate(&crowd, trial->pass);
        crowd_start_delta(trial);
        xor_into(before, crowd.arena, size);
        const size_t packed_size = ZSTD_compressCCtx(packer, packed, size, before, size, 1);
        ZSTD_decompressDCtx(unpacker, unpacked, size, packed, packed_size);
        xor_into(received, unpacked, size);
        crowd_stop_delta(trial, packed_size);
    }
    trial_check(trial, memcmp(received, crowd.arena, size) == 0, "the receiver's arena differs");
}
