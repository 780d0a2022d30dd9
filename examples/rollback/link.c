#include "link.h"

#include "random.h"

void link_send(Link *link, uint32_t now, Packet packet) {
    link->sent++;
    if (random_between(&link->dice, 1, 100) <= LINK_LOSS_PERCENT) {
        link->lost++;
        return;
    }
    link->flying[link->count].due = now + LINK_DELAY + (uint32_t)random_between(&link->dice, 0, LINK_JITTER);
    link->flying[link->count++].packet = packet;
}

bool link_receive(Link *link, uint32_t now, Packet *packet) {
    for (size_t i = 0; i < link->count; i++) {
        if (link->flying[i].due <= now) {
            *packet = link->flying[i].packet;
            link->flying[i] = link->flying[--link->count];
            return true;
        }
    }
    return false;
}
