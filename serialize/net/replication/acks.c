/* Reads a client's acknowledgements. One that lies can only make its own client miss changes. */
#include "serialize/binary/format.h"
#include "serialize/net/replication/server.h"

enum {
    PREFETCH_LIMIT = 4096
};

typedef struct acknowledgement {
    uint64_t newest;
    const uint8_t *bits; /* for `newest`, and on backwards */
    size_t size;
} acknowledgement;

static void note_piece(varve_viewer *viewer, const uint32_t entry[3], uint32_t tick) {
    const uint32_t id = entry[0] & ~VARVE_PIECE_ENTRY;
    varve_shipment *shipment = viewer->details.items[id].shipment;
    if (!shipment || shipment->tick > tick) {
        return; /* it was a piece of an earlier one */
    }
    for (uint32_t grain = entry[1]; grain < entry[1] + entry[2]; grain++) {
        varve_shipment_fill(shipment, grain);
    }
    if (shipment->missing == 0) {
        varve_viewer_note_arrival(viewer, id, shipment->tick);
    }
}

/* The special ghosts come second, when their details have been fetched. */
static void note_entries(varve_viewer *viewer, const uint32_t *entries, size_t count, uint32_t tick) {
    varve_ghost *ghosts = viewer->ghosts.items;
    const uint64_t *special = viewer->special.items;
    uint32_t noted[16];
    for (const uint32_t *entry = entries, *end = entries + count; entry < end;) {
        size_t noted_count = 0;
        for (; entry < end && noted_count < sizeof noted / sizeof *noted; entry++) {
            const uint32_t id = *entry;
            if (VARVE_UNLIKELY(id & VARVE_PIECE_ENTRY)) {
                note_piece(viewer, entry, tick);
                entry += 2;
            } else if (VARVE_UNLIKELY(varve_bit_at(special, id))) {
                varve_prefetch_bytes(&viewer->details.items[noted[noted_count++] = id], VARVE_CACHE_LINE + 1);
            } else {
                ghosts[id].acknowledged = VARVE_MAX(ghosts[id].acknowledged, tick);
            }
        }
        for (size_t i = 0; i < noted_count; i++) {
            varve_viewer_note_arrival(viewer, noted[i], tick);
        }
    }
}

static void note_packets(varve_viewer *viewer, const acknowledgement *ack) {
    varve_flight *flight = &viewer->flight;
    size_t entry = flight->first_entry;
    for (size_t i = flight->first_packet; i < flight->packets.count; i++) {
        varve_sent_packet *packet = &flight->packets.items[i];
        const uint64_t number = flight->sent - (flight->packets.count - 1 - i), age = ack->newest - number;
        if (!packet->is_acknowledged && age / 8 < ack->size && ack->bits[age / 8] >> age % 8 & 1) {
            packet->is_acknowledged = true;
            flight->acknowledged = VARVE_MAX(flight->acknowledged, number);
            viewer->stats.acknowledged_tick = VARVE_MAX(viewer->stats.acknowledged_tick, packet->tick);
            note_entries(viewer, flight->entries.items + entry, packet->entry_count, packet->tick);
        }
        entry += packet->entry_count;
    }
    varve_flight_trim(flight, viewer->stats.acknowledged_tick);
}

static varve_status parse(const varve_viewer *viewer, varve_host *host, const void *data, size_t size,
                          acknowledgement *ack) {
    varve_memory memory = {.host = host};
    varve_wire_reader in = varve_wire_reader_of(&memory, NULL, 0);
    const uint8_t *head = varve_datagram_open(&in, &varve_ack_kind, data, size, VARVE_MAX_ACK_SIZE);
    ack->newest = varve_get_number(&in);
    ack->size = (size_t)varve_get_at_most(&in, VARVE_PACKET_WINDOW / 8, "the size of its bitmap");
    ack->bits = varve_get_bytes(&in, ack->size);
    if (!varve_wire_finish(&in)) {
        return in.status;
    }
    /* A client that has had no packet knows no session. */
    if (ack->newest > 0 && varve_load_little(head, VARVE_SESSION_SIZE) != viewer->desc.session) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH, "it is of another session");
    }
    if (ack->newest > viewer->flight.sent) {
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                          "it is for packet %" PRIu64 ", and %" PRIu64 " have been sent", ack->newest,
                          viewer->flight.sent);
    }
    return VARVE_OK;
}

varve_status varve_detail_viewer_read_ack(varve_viewer *viewer, const void *data, size_t size) {
    static const char action[] = "read an acknowledgement";
    varve_status status =
        viewer ? varve_replicator_enter(viewer->replicator, action, false) : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK) {
        return status;
    }
    const varve_flight *flight = &viewer->flight;
    varve_prefetch(flight->packets.items);
    varve_prefetch(viewer->special.items);
    varve_prefetch_bytes(flight->entries.items,
                         VARVE_MIN(flight->entries.count * sizeof(uint32_t), PREFETCH_LIMIT));
    varve_prefetch_bytes(viewer->ghosts.items,
                         VARVE_MIN(viewer->ghosts.count * sizeof(varve_ghost), PREFETCH_LIMIT));
    varve_host cause = {.user = NULL};
    acknowledgement ack;
    if ((status = parse(viewer, &cause, data, size, &ack)) == VARVE_OK) {
        note_packets(viewer, &ack);
    } else {
        varve_report(viewer->replicator->memory.host, status, "cannot %s: %s", action, cause.error.message);
    }
    return varve_replicator_leave(viewer->replicator, status);
}
