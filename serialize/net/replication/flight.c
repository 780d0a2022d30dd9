#include "serialize/net/replication/flight.h"

enum {
    OVERTAKEN_TICKS = 16 /* a packet is lost once one that is this much newer has been acknowledged */
};

void varve_flight_trim(varve_flight *flight, uint32_t acknowledged_tick) {
    for (; flight->first_packet < flight->packets.count; flight->first_packet++) {
        const varve_sent_packet *oldest = &flight->packets.items[flight->first_packet];
        if (!oldest->is_acknowledged && (uint64_t)oldest->tick + OVERTAKEN_TICKS > acknowledged_tick &&
            flight->packets.count - flight->first_packet <= VARVE_PACKET_WINDOW) {
            break;
        }
        flight->first_entry += oldest->entry_count;
    }
    if (flight->first_packet > flight->packets.count / 2) {
        flight->packets.count -= flight->first_packet;
        flight->entries.count -= flight->first_entry;
        memmove(flight->packets.items, flight->packets.items + flight->first_packet,
                flight->packets.count * sizeof *flight->packets.items);
        memmove(flight->entries.items, flight->entries.items + flight->first_entry,
                flight->entries.count * sizeof *flight->entries.items);
        flight->first_packet = flight->first_entry = 0;
    }
}

static size_t head_size(uint32_t size) {
    return sizeof(varve_shipment) + (varve_grain_count(size) / 64 + 1) * sizeof(uint64_t);
}

varve_shipment *varve_shipment_create(varve_memory *memory, uint32_t tick, uint32_t size) {
    varve_shipment *shipment =
        varve_allocate_aligned(memory, head_size(size) + size, VARVE_PLAIN_ALIGN, VARVE_REPLICATION_PURPOSE);
    if (shipment) {
        memset(shipment, 0, head_size(size));
        *shipment =
            (varve_shipment){.tick = tick, .size = size, .missing = (uint32_t)varve_grain_count(size)};
    }
    return shipment;
}

void varve_shipment_release(varve_memory *memory, varve_shipment *shipment) {
    if (shipment) {
        varve_release_aligned(memory, shipment, head_size(shipment->size) + shipment->size,
                              VARVE_PLAIN_ALIGN);
    }
}
