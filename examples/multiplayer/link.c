#include "link.h"

#include <enet/time.h>

uint32_t roll(uint64_t *dice, uint32_t limit) {
    *dice = *dice * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)((*dice >> 32) * limit >> 32);
}

bool link_open(Link *link, size_t peers) {
    ENetAddress loopback = {.port = ENET_PORT_ANY};
    enet_address_set_host_ip(&loopback, "127.0.0.1");
    *link = (Link){.host = enet_host_create(&loopback, peers, CHANNELS, 0, 0)};
    link->dice = link->host ? link->host->address.port : 0;
    return link->host != NULL;
}

void link_close(Link *link) {
    while (link->count > 0) {
        enet_packet_destroy(link->delayed[--link->count].packet);
    }
    enet_host_destroy(link->host);
}

void link_send(Link *link, ENetPeer *peer, uint8_t channel, const void *data, size_t size) {
    const uint32_t luck = roll(&link->dice, 100);
    for (int copies = luck < LINK_LOSS ? 0
                      : luck < 95      ? 1
                                       : 2;
         copies > 0 && link->count < LINK_ROOM; copies--) {
        link->delayed[link->count++] =
            (Delayed){peer, enet_packet_create(data, size, ENET_PACKET_FLAG_UNSEQUENCED),
                      enet_time_get() + LINK_DELAY + roll(&link->dice, LINK_JITTER), channel};
    }
}

static void send_what_is_due(Link *link) {
    for (size_t i = link->count; i-- > 0;) {
        const Delayed delayed = link->delayed[i];
        if (ENET_TIME_GREATER_EQUAL(enet_time_get(), delayed.due)) {
            link->delayed[i] = link->delayed[--link->count];
            if (enet_peer_send(delayed.peer, delayed.channel, delayed.packet) != 0) {
                enet_packet_destroy(delayed.packet);
            }
        }
    }
}

bool link_wait(Link *link, uint32_t until, ENetEvent *event) {
    do {
        send_what_is_due(link);
        if (enet_host_service(link->host, event, 1) > 0) {
            return true;
        }
    } while (ENET_TIME_LESS(enet_time_get(), until));
    return false;
}
