#include "tests/serialize/net/peers.h"

#include <string.h>

void peers_open(peers *p, size_t sender_chunk_size, size_t receiver_chunk_size) {
    *p = (peers){.sent = NULL};
    varve_world_desc desc = {.allocator = counter_allocator(&p->memory), .chunk_size = sender_chunk_size};
    zoo_open(&p->sender, &desc, 0);
    desc.chunk_size = receiver_chunk_size;
    zoo_open(&p->receiver, &desc, 5);
}

void peers_close(peers *p) {
    CHECK_VALID(p->sender.world);
    CHECK_VALID(p->receiver.world);
    varve_bytes_release(&p->delta);
    varve_snapshot_destroy(p->sent);
    varve_world_destroy(p->sender.world);
    varve_world_destroy(p->receiver.world);
    CHECK_EQ(p->memory.live_bytes, 0);
}

void peers_write(peers *p) {
    varve_snapshot *now = varve_snapshot_take(p->sender.world, 0);
    varve_error error = {0};
    varve_delta_write(p->sent, now, &p->delta, NULL, &error);
    CHECK_TEXT(error.message, "");
    varve_snapshot_destroy(p->sent);
    p->sent = now;
}

size_t peers_send(peers *p) {
    peers_write(p);
    CHECK_OK(p->receiver.world, varve_delta_apply(p->receiver.world, p->delta.data, p->delta.size, 0));
    check_agreement(&p->sender, &p->receiver);
    return p->delta.size;
}

void check_agreement(const zoo *a, const zoo *b) {
    CHECK_VALID(b->world);
    CHECK_EQ(varve_checksum(b->world, 0), varve_checksum(a->world, 0));
    for (varve_entity entity = 0; (entity = varve_next_entity(a->world, entity));) {
        const void *noise = varve_get(a->world, entity, a->types[ZOO_NOISE]);
        CHECK(!noise ||
              memcmp(noise, varve_get(b->world, entity, b->types[ZOO_NOISE]), sizeof(uint32_t)) == 0);
    }
}
