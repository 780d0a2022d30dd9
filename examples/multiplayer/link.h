/* Sending through ENet, over a network that is made bad on purpose. A real game calls enet_peer_send. */
#ifndef LINK_H
#define LINK_H

#include <enet/enet.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    STATE_CHANNEL, /* varve's packets one way, and its acknowledgements the other */
    INPUT_CHANNEL,
    FINAL_CHANNEL, /* the only reliable one */
    CHANNELS
};

enum {
    LINK_LOSS = 15,   /* in per cent */
    LINK_DELAY = 30,  /* in milliseconds, each way */
    LINK_JITTER = 40, /* enough to reorder ticks */
    LINK_ROOM = 256
};

typedef struct Delayed {
    ENetPeer *peer;
    ENetPacket *packet;
    uint32_t due;
    uint8_t channel;
} Delayed;

typedef struct Link {
    ENetHost *host;
    uint64_t dice;
    Delayed delayed[LINK_ROOM];
    size_t count;
} Link;

/* Makes a host on a free port of 127.0.0.1. False if that fails. */
bool link_open(Link *link, size_t peers);
void link_close(Link *link);

/* The datagram may be lost, repeated or overtaken. */
void link_send(Link *link, ENetPeer *peer, uint8_t channel, const void *data, size_t size);

/* Waits for an event, and returns false once ENet's clock reaches `until`. */
bool link_wait(Link *link, uint32_t until, ENetEvent *event);

/* A random number below `limit`. */
uint32_t roll(uint64_t *dice, uint32_t limit);

#endif
