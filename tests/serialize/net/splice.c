#include "tests/serialize/net/splice.h"

#include <varve/version.h>

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    NUMBER_AT = 1,
    CHECKSUM_AT = 9,
    INPUT_SIZE_AT = 17,
    DELTA_SIZE_AT = 21,
    INPUT_HASH_AT = 25,
    RELEASE_AT = 6,
    DELTA_BASE_AT = 6,
    DELTA_CHECKSUM_AT = 14
};

/* Deltas are for little-endian machines, so numbers are copied as they are. */
static size_t size_at(const uint8_t *bytes) {
    uint32_t size;
    memcpy(&size, bytes, sizeof size);
    return size;
}

static void seal_head(uint8_t *head, size_t input_size) {
    const uint64_t hash = XXH3_64bits(head + SPLICE_HEAD_SIZE, input_size);
    memcpy(head + INPUT_HASH_AT, &hash, sizeof hash);
    forgery_reseal((forgery){head, SPLICE_HEAD_SIZE});
}

forgery splice_begin(void) {
    return forge_message("\x89VRC", &(uint32_t){VARVE_VERSION}, sizeof(uint32_t), NULL, 0);
}

void splice_frame(forgery *recording, uint8_t kind, uint64_t number, const void *delta, size_t size) {
    uint8_t *data = realloc(recording->data, recording->size + SPLICE_HEAD_SIZE + size);
    if (!data) {
        abort();
    }
    uint8_t *head = memset(data + recording->size, 0, SPLICE_HEAD_SIZE);
    head[0] = kind;
    memcpy(head + NUMBER_AT, &number, sizeof number);
    memcpy(head + DELTA_SIZE_AT, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    if (size > 0) {
        memcpy(head + CHECKSUM_AT, (const uint8_t *)delta + DELTA_CHECKSUM_AT, sizeof(uint64_t));
        memcpy(head + SPLICE_HEAD_SIZE, delta, size);
    }
    seal_head(head, 0);
    *recording = (forgery){data, recording->size + SPLICE_HEAD_SIZE + size};
}

/* 0, which is no checksum, stays 0. */
static void scramble(uint8_t *bytes) {
    uint64_t checksum;
    memcpy(&checksum, bytes, sizeof checksum);
    memcpy(bytes, &(uint64_t){checksum * 12345}, sizeof checksum);
}

void splice_as_of_another_release(forgery recording) {
    memcpy(recording.data + RELEASE_AT, &(uint32_t){VARVE_VERSION + 100}, sizeof(uint32_t));
    for (uint8_t *head = recording.data + SPLICE_START_SIZE; *head != SPLICE_END;) {
        uint8_t *delta = head + SPLICE_HEAD_SIZE + size_at(head + INPUT_SIZE_AT);
        scramble(head + CHECKSUM_AT);
        scramble(delta + DELTA_BASE_AT);
        scramble(delta + DELTA_CHECKSUM_AT);
        head = delta + size_at(head + DELTA_SIZE_AT);
    }
    splice_reseal(recording);
}

void splice_reseal(forgery recording) {
    if (recording.size < SPLICE_START_SIZE) {
        return;
    }
    forgery_reseal((forgery){recording.data, SPLICE_START_SIZE});
    for (size_t at = SPLICE_START_SIZE; recording.size - at >= SPLICE_HEAD_SIZE;) {
        uint8_t *head = recording.data + at;
        const size_t input_size = size_at(head + INPUT_SIZE_AT), delta_size = size_at(head + DELTA_SIZE_AT);
        at += SPLICE_HEAD_SIZE;
        if ((uint64_t)input_size + delta_size > recording.size - at) {
            seal_head(head, 0);
            return;
        }
        seal_head(head, input_size);
        if (delta_size >= sizeof(uint64_t)) {
            forgery_reseal((forgery){recording.data + at + input_size, delta_size});
        }
        at += input_size + delta_size;
    }
}
