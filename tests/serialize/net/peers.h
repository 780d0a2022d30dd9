/* A sender and a receiver of the zoo, on one counting allocator. They differ in chunk size and in ids. */
#ifndef VARVE_TESTS_PEERS_H
#define VARVE_TESTS_PEERS_H

#include "tests/serialize/net/zoo.h"
#include "tests/support/fixture.h"

#include <varve/net.h>

/** It must not move while it is open. */
typedef struct peers {
    counter memory;
    zoo sender, receiver;
    varve_snapshot *sent; /**< the sender's state that the receiver has, or NULL */
    varve_bytes delta;    /**< the last that was written */
} peers;

void peers_open(peers *p, size_t sender_chunk_size, size_t receiver_chunk_size);

/** Fails the test if a world is invalid or memory is left. */
void peers_close(peers *p);

/** Writes the delta from `sent` to the sender as it is now, which becomes `sent`. */
void peers_write(peers *p);

/** Writes that delta, applies it, checks that the two worlds agree, and returns its size. */
size_t peers_send(peers *p);

/** The worlds have the same checksum, and the same values of the type that no checksum covers. */
void check_agreement(const zoo *a, const zoo *b);

#endif
