/* A peer: one player's copy of the game, kept in step by rollback.
 *
 * Frame N is the world after N steps, and input N leads from it to the next. A peer runs ahead on a guess of
 * the other's input, and when a guess proves wrong it rolls back and simulates again. A frame is confirmed
 * once all input before it is known, and agreed once both peers have the same checksum for it. */
#ifndef ROLLBACK_PEER_H
#define ROLLBACK_PEER_H

#include "game.h"
#include "link.h"

enum {
    FRAMES = 10000,
    MOST_PREDICTED = 8, /* frames; then it waits for input */
    HISTORY_FRAMES = 32 /* it also waits rather than lose a frame that is not agreed */
};

/* One value per frame from each side. Ours are sent again and again until the other side has them. */
typedef struct Exchange {
    uint64_t ours[FRAMES + 1], theirs[FRAMES + 1];
    uint32_t our_count, their_count;
    uint32_t delivered; /* of ours */
} Exchange;

typedef struct Peer {
    int player;
    Game game;
    varve_history *history;
    Exchange inputs, checksums; /* there is a checksum for each confirmed frame */
    uint64_t guesses[FRAMES];   /* the other's input, as each frame was last simulated */
    uint32_t frame;
    uint32_t agreed_count;
    bool has_desync; /* at frame `agreed_count` */
    uint32_t rollbacks, frames_replayed, deepest_rollback, waits;
} Peer;

/* The peer starts as all zeros, and must not move. */
void peer_open(Peer *peer, int player);
void peer_close(const Peer *peer);

void peer_receive(Peer *peer, const Packet *packet);

/* Corrects the past, steps one frame with these buttons unless it must wait, and returns what to send. */
Packet peer_tick(Peer *peer, uint64_t buttons);

static inline uint32_t peer_confirmed_frame(const Peer *peer) {
    return peer->checksums.our_count - 1;
}

#endif
