/* The packets that are on their way to one client, and what each held. An entry is a ghost's id, or three
 * numbers for a piece: the id with VARVE_PIECE_ENTRY, the first grain, and the count of grains. */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_FLIGHT_H
#define VARVE_SERIALIZE_NET_REPLICATION_FLIGHT_H

#include "serialize/net/replication/protocol.h"

#define VARVE_PIECE_ENTRY 0x80000000U

typedef struct varve_sent_packet {
    uint32_t tick;
    uint16_t entry_count;
    bool is_acknowledged;
} varve_sent_packet;

/* Zero has sent nothing. Packets are numbered from 1. */
typedef struct varve_flight {
    VARVE_VECTOR(varve_sent_packet) packets; /* the last has the number `sent` */
    VARVE_VECTOR(uint32_t) entries;
    size_t first_packet, first_entry; /* those before them are forgotten */
    uint64_t sent;
    uint64_t acknowledged; /* the newest */
} varve_flight;

/* How many packets a write may send. A client that is silent for a whole window gets one a tick. */
static inline size_t varve_flight_room(const varve_flight *flight) {
    const uint64_t unanswered = flight->sent - flight->acknowledged;
    return unanswered < VARVE_PACKET_WINDOW ? (size_t)(VARVE_PACKET_WINDOW - unanswered) : 1;
}

/* Forgets the oldest packets that have arrived, or are taken to be lost. */
void varve_flight_trim(varve_flight *flight, uint32_t acknowledged_tick);

/* A record that fits no packet, compressed if that helps. It is frozen while its grains are sent and
 * acknowledged one by one. */
typedef struct varve_shipment {
    uint32_t tick;
    uint32_t size;
    uint32_t missing;   /* grains */
    uint32_t cursor;    /* the grain at which the next write goes on */
    uint32_t lapped;    /* the last tick at which the cursor reached the end, or 0 */
    uint64_t arrived[]; /* a bit for each grain, and then the bytes */
} varve_shipment;

static inline uint8_t *varve_shipment_bytes(varve_shipment *shipment) {
    return (uint8_t *)(shipment->arrived + varve_grain_count(shipment->size) / 64 + 1);
}

/* The client gathers pieces in one too. Its bytes are uninitialised. NULL after reporting. */
varve_shipment *varve_shipment_create(varve_memory *memory, uint32_t tick, uint32_t size);
void varve_shipment_release(varve_memory *memory, varve_shipment *shipment);

/* Returns whether the grain was missing. */
static inline bool varve_shipment_fill(varve_shipment *shipment, size_t grain) {
    const bool was_missing = !varve_bit_at(shipment->arrived, grain);
    varve_put_bit(shipment->arrived, grain, true);
    shipment->missing -= was_missing;
    return was_missing;
}

#endif
