/* Wraps any body in a sound envelope, as a hostile peer could. It needs only the C library and xxHash. */
#ifndef VARVE_TESTS_NET_FORGERY_H
#define VARVE_TESTS_NET_FORGERY_H

#include <stddef.h>
#include <stdint.h>

typedef struct forgery {
    uint8_t *data;
    size_t size;
} forgery;

/** A message of version 1, with its body stored as it is. */
forgery forge_message(const char *signature, const void *head, size_t head_size, const void *body,
                      size_t size);

/** A delta for a world with this checksum, or with 0 for any. */
forgery forge_delta(uint64_t before, const void *body, size_t size);

/** Mends the hash of a message that has been edited. */
void forgery_reseal(forgery message);

void forgery_free(forgery message);

#endif
