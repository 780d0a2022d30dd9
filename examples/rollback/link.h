/* One direction of a bad network, in memory: packets arrive late, out of order or never. Time is in ticks. */
#ifndef ROLLBACK_LINK_H
#define ROLLBACK_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LINK_DELAY = 3,
    LINK_JITTER = 4, /* the most that is added to the delay */
    LINK_LOSS_PERCENT = 10,
    EXCERPT_LENGTH = 32
};

/* Part of the sender's log of one value per frame, and how much it has of the receiver's. */
typedef struct Excerpt {
    uint32_t first, count;
    uint64_t values[EXCERPT_LENGTH];
    uint32_t received;
} Excerpt;

typedef struct Packet {
    Excerpt inputs, checksums;
} Packet;

typedef struct Link {
    uint64_t dice;
    uint32_t sent, lost;
    size_t count;
    struct {
        uint32_t due;
        Packet packet;
    } flying[LINK_DELAY + LINK_JITTER + 1];
} Link;

/* At most one a tick. */
void link_send(Link *link, uint32_t now, Packet packet);

/* False if no packet is due. */
bool link_receive(Link *link, uint32_t now, Packet *packet);

#endif
