#include "serialize/net/replication/format.h"

#include <varve/replication.h>

const varve_message_kind varve_packet_kind = {"a replication packet", "\x89VRP", VARVE_REPLICATION_VERSION,
                                              VARVE_SESSION_SIZE + VARVE_PRINT_SIZE};
const varve_message_kind varve_ack_kind = {"an acknowledgement", "\x89VRA", VARVE_REPLICATION_VERSION,
                                           VARVE_SESSION_SIZE};

size_t varve_datagram_seal(const varve_message_kind *kind, const uint8_t *head, const uint8_t *body,
                           size_t size, uint8_t *to) {
    /* With room and no compression it allocates nothing, so it needs no transfer. */
    varve_bytes bytes = {.data = to, .capacity = (size_t)VARVE_ENVELOPE_LIMIT + kind->head_size + size};
    varve_transfer unused;
    unused.memory = (varve_memory){.host = NULL};
    varve_envelope_seal(&unused, NULL, kind, head,
                        &(varve_wire_writer){.items = (uint8_t *)body, .count = size}, -1, &bytes);
    return bytes.size;
}

const uint8_t *varve_datagram_open(varve_wire_reader *in, const varve_message_kind *kind, const void *data,
                                   size_t size, size_t limit) {
    varve_host *host = in->memory->host;
    varve_envelope envelope;
    varve_status status = size > limit
                              ? VARVE_FAIL(host, VARVE_ERR_FORMAT, "it has %zu bytes, and %s has at most %zu",
                                           size, kind->name, limit)
                              : varve_envelope_open(host, kind, data, size, &envelope);
    if (status == VARVE_OK && envelope.is_compressed) {
        status = VARVE_FAIL(host, VARVE_ERR_FORMAT, "it is malformed: %s is never compressed", kind->name);
    }
    if (status != VARVE_OK) {
        varve_wire_accept(in, status);
        return NULL;
    }
    in->start = in->at = envelope.packed;
    in->end = envelope.packed + envelope.packed_size;
    return envelope.head;
}
