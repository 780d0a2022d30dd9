#include "tests/serialize/net/forgery.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static void store(uint8_t *to, uint64_t number) {
    for (size_t i = 0; i < 8; i++) {
        to[i] = (uint8_t)(number >> 8 * i);
    }
}

void forgery_reseal(forgery message) {
    store(message.data + message.size - 8, XXH3_64bits(message.data, message.size - 8));
}

forgery forge_message(const char *signature, const void *head, size_t head_size, const void *body,
                      size_t size) {
    uint8_t length[10];
    size_t length_size = 0;
    for (size_t left = size; length_size == 0 || left > 0; left >>= 7) {
        length[length_size++] = (uint8_t)((left & 0x7f) | (left > 0x7f ? 0x80 : 0));
    }
    forgery message = {.size = 6 + head_size + length_size + size + 8};
    if (!(message.data = malloc(message.size))) {
        abort();
    }
    memcpy(message.data, signature, 4);
    message.data[4] = 1;
    message.data[5] = 0;
    memcpy(message.data + 6, head, head_size);
    memcpy(message.data + 6 + head_size, length, length_size);
    memcpy(message.data + 6 + head_size + length_size, size > 0 ? body : "", size);
    forgery_reseal(message);
    return message;
}

forgery forge_delta(uint64_t before, const void *body, size_t size) {
    uint8_t head[16] = {0};
    store(head, before);
    return forge_message("\x89VDL", head, sizeof head, body, size);
}

void forgery_free(forgery message) {
    free(message.data);
}
