/* Writes a tick's packets for one client. It first tries every pending ghost in the order of their ids, which
 * needs no sorting. If they do not fit the budget, it starts again with the most urgent.
 *
 * A shipment waits for its turn as any record does, and is then under way. Those under way share the budget
 * evenly with the rest, so that neither a large entity nor many small ones can hold the others up. */
#include "serialize/binary/format.h"
#include "serialize/net/replication/server.h"

#define PURPOSE VARVE_REPLICATION_PURPOSE

enum {
    HEADER_ROOM = 17, /* before a body's first record, for the three numbers that are known last */
    ID_ROOM = 5,
    PIECE_ROOM = 22, /* a piece's id, head and four numbers */
    NEWS_COST = 8    /* looking up an entity that changed costs about as much as checking this many ghosts */
};

typedef struct varve_draft_packet {
    size_t start, end; /* in the outbox's bodies, after the room for its header */
    size_t entry_count;
} draft_packet;

/* A ghost that competes for the budget. */
typedef struct varve_claim {
    float urgency;
    uint32_t id;
} claim;

/* A heap, with the most urgent first. */
typedef struct claim_queue {
    claim *items;
    size_t count;
} claim_queue;

typedef struct packer {
    varve_viewer *viewer;
    varve_replicator *replicator;
    const varve_codec *codec;
    uint8_t *at, *end; /* in the open packet */
    uint32_t *entry;   /* its next in the flight */
    uint32_t previous; /* the last id in it */
    size_t overhead;   /* the most that a packet takes beside what lies between `start` and `end` */
    size_t record_limit;
    size_t bytes_left;  /* of the budget, but for the open packet */
    size_t entry_count; /* in the flight, with the closed packets */
    bool is_rationed;
    bool is_behind; /* a shipment is of an older state, or not all of it is in these packets */
    varve_status status;
} packer;

/* ---- What is pending ---- */

static void check_all_ghosts(varve_viewer *viewer) {
    const uint32_t *changed = viewer->replicator->subjects.changed.items;
    for (size_t word = 0; word < viewer->pending.count; word++) {
        const varve_ghost *ghosts = viewer->ghosts.items + word * 64;
        uint64_t pending = 0;
        for (size_t i = VARVE_MIN(viewer->ghosts.count - word * 64, 64); i-- > 0;) {
            const uint32_t tick = changed[ghosts[i].subject];
            pending = pending * 2 + (tick > ghosts[i].acknowledged);
            if (VARVE_UNLIKELY(tick == VARVE_DIED)) {
                varve_viewer_dismiss(viewer, (uint32_t)(word * 64 + i));
            }
        }
        viewer->pending.items[word] = pending;
    }
}

static void check_news(varve_viewer *viewer) {
    const varve_subjects *subjects = &viewer->replicator->subjects;
    for (size_t i = 0; i < subjects->news.count; i++) {
        const uint32_t id = varve_viewer_find(viewer, subjects->news.items[i]);
        varve_put_bit(viewer->pending.items, id, true);
        if (subjects->changed.items[viewer->ghosts.items[id].subject] == VARVE_DIED) {
            varve_viewer_dismiss(viewer, id);
        }
    }
}

/* Goes through what has changed or through the view, whichever is less. */
static void find_pending(varve_viewer *viewer) {
    const varve_subjects *subjects = &viewer->replicator->subjects;
    if (viewer->written > 0 && viewer->written + 1 == subjects->tick &&
        subjects->news_overflowed < subjects->tick &&
        subjects->news.count < viewer->ghosts.count / NEWS_COST) {
        check_news(viewer);
    } else {
        check_all_ghosts(viewer);
    }
}

/* The tick of the last thing that a ghost's record tells. */
static uint32_t last_event(const varve_viewer *viewer, uint32_t id) {
    const uint32_t changed = viewer->replicator->subjects.changed.items[viewer->ghosts.items[id].subject];
    return varve_bit_at(viewer->special.items, id) ? VARVE_MAX(changed, viewer->details.items[id].touched)
                                                   : changed;
}

static bool has_news(varve_viewer *viewer, uint32_t id) {
    const bool is_pending = last_event(viewer, id) > viewer->ghosts.items[id].acknowledged;
    varve_put_bit(viewer->pending.items, id, is_pending);
    return is_pending;
}

/* ---- Packets ---- */

static void close_packet(packer *out) {
    varve_outbox *outbox = &out->replicator->outbox;
    draft_packet *draft = &outbox->drafts.items[outbox->drafts.count - 1];
    draft->end = outbox->bodies.count = (size_t)(out->at - outbox->bodies.items);
    draft->entry_count = (size_t)(out->entry - out->viewer->flight.entries.items) - out->entry_count;
    out->entry_count += draft->entry_count;
    out->bytes_left -= out->overhead + (draft->end - draft->start);
}

static bool open_packet(packer *out) {
    varve_memory *memory = &out->replicator->memory;
    varve_outbox *outbox = &out->replicator->outbox;
    varve_flight *flight = &out->viewer->flight;
    const size_t room = VARVE_MIN(out->viewer->desc.packet_size, out->bytes_left) - out->overhead;
    /* A record takes at least two bytes, and a piece, which has three entries, at least six. */
    if (!varve_wire_room(&outbox->bodies, HEADER_ROOM + room + VARVE_RECORD_SLACK) ||
        !VARVE_RESERVE(memory, &outbox->drafts, outbox->drafts.count + 1, PURPOSE) ||
        !VARVE_RESERVE(memory, &flight->entries, out->entry_count + room / 2, PURPOSE)) {
        out->status = VARVE_ERR_MEMORY;
        return false;
    }
    VARVE_APPEND(&outbox->drafts, (draft_packet){.start = outbox->bodies.count + HEADER_ROOM});
    out->at = outbox->bodies.items + outbox->bodies.count + HEADER_ROOM;
    out->end = out->at + room;
    out->entry = flight->entries.items + out->entry_count;
    out->previous = 0;
    *out->at++ = 0; /* it introduces no channel */
    return true;
}

/* What is left of the budget, with the open packet as it is. */
static size_t bytes_left(const packer *out) {
    const varve_outbox *outbox = &out->replicator->outbox;
    const size_t used =
        (size_t)(out->at - outbox->bodies.items) - outbox->drafts.items[outbox->drafts.count - 1].start;
    return out->bytes_left - out->overhead - used;
}

/* Opens another packet, if the budget and the window allow one with room for this. */
static bool next_packet(packer *out, size_t size) {
    if (out->replicator->outbox.drafts.count == varve_flight_room(&out->viewer->flight) ||
        bytes_left(out) < out->overhead + 1 + size) {
        return false;
    }
    close_packet(out);
    return open_packet(out);
}

static inline bool make_room(packer *out, size_t size) {
    return VARVE_LIKELY(size <= (size_t)(out->end - out->at)) || next_packet(out, size);
}

/* Until the client answers, half of the first packet names channels in turn. A client with other types can
 * then say which. */
static void introduce_channels(packer *out) {
    const varve_channels *channels = &out->replicator->protocol.channels;
    const uint32_t total = (uint32_t)channels->count - 1;
    uint8_t *count = out->at - 1, *at = varve_store_number(out->at, total);
    const uint8_t *end = out->at + VARVE_MAX((out->end - out->at) / 2, VARVE_NAME_LIMIT + 8);
    while (*count < VARVE_MIN(total, 0x7f)) {
        const varve_channel *channel = &channels->items[1 + (out->viewer->introduced + *count) % total];
        const size_t length = VARVE_MIN(strlen(varve_channel_name(channel)), VARVE_NAME_LIMIT);
        if (1 + length + VARVE_PRINT_SIZE > (size_t)(end - at)) {
            break;
        }
        *at = (uint8_t)length;
        memcpy(at + 1, varve_channel_name(channel), length);
        varve_store_little(at + 1 + length, channel->fingerprint, VARVE_PRINT_SIZE);
        out->at = at += 1 + length + VARVE_PRINT_SIZE;
        ++*count;
    }
}

static size_t number_size(uint64_t number) {
    return varve_highest_bit(number | 1) / 7 + 1;
}

static bool begin_packets(packer *out, const varve_codec *codec, varve_viewer *viewer, bool is_rationed) {
    varve_replicator *replicator = viewer->replicator;
    const size_t budget = viewer->desc.budget ? viewer->desc.budget : SIZE_MAX;
    const size_t overhead = VARVE_ENVELOPE_LIMIT - VARVE_WIRE_NUMBER_LIMIT + varve_packet_kind.head_size +
                            number_size(viewer->desc.packet_size) +
                            number_size(viewer->flight.sent + VARVE_PACKET_WINDOW) +
                            number_size(replicator->tick) + number_size(VARVE_PACKET_WINDOW);
    *out = (packer){.viewer = viewer,
                    .replicator = replicator,
                    .codec = codec,
                    .overhead = overhead,
                    .record_limit = VARVE_MIN(viewer->desc.packet_size, budget) - overhead - 1 - ID_ROOM,
                    .bytes_left = budget,
                    .entry_count = viewer->flight.entries.count,
                    .is_rationed = is_rationed};
    replicator->outbox.bodies.count = replicator->outbox.drafts.count = 0;
    replicator->outbox.bodies.has_failed = false;
    if (!open_packet(out)) {
        return false;
    }
    if (viewer->flight.acknowledged == 0) {
        introduce_channels(out);
    }
    return true;
}

/* Puts the drafts in envelopes, and notes them as sent. Nothing is noted after a failure. */
static bool seal_packets(packer *out, bool is_complete) {
    varve_viewer *viewer = out->viewer;
    varve_flight *flight = &viewer->flight;
    varve_outbox *outbox = &out->replicator->outbox;
    const size_t count = outbox->drafts.count;
    close_packet(out);
    outbox->sealed.count = outbox->packets.count = 0;
    outbox->sealed.has_failed = false;
    if (!varve_wire_room(&outbox->sealed,
                         outbox->bodies.count + count * (VARVE_ENVELOPE_LIMIT + sizeof(uint64_t))) ||
        !VARVE_RESERVE(&out->replicator->memory, &outbox->packets, count, PURPOSE) ||
        !VARVE_RESERVE(&out->replicator->memory, &flight->packets, flight->packets.count + count, PURPOSE)) {
        return false;
    }
    uint8_t head[VARVE_SESSION_SIZE + VARVE_PRINT_SIZE], header[HEADER_ROOM];
    varve_store_little(head, viewer->desc.session, VARVE_SESSION_SIZE);
    varve_store_little(head + VARVE_SESSION_SIZE, out->replicator->protocol.channels.fingerprint,
                       VARVE_PRINT_SIZE);
    for (size_t i = 0; i < count; i++) {
        const draft_packet *draft = &outbox->drafts.items[i];
        const uint8_t *end = varve_store_number(
            varve_store_number(varve_store_number(header, ++flight->sent), out->replicator->tick),
            is_complete && i + 1 == count ? count : 0);
        const size_t header_size = (size_t)(end - header);
        const uint8_t *body = memcpy(outbox->bodies.items + draft->start - header_size, header, header_size);
        uint8_t *to = outbox->sealed.items + outbox->sealed.count;
        const size_t size =
            varve_datagram_seal(&varve_packet_kind, head, body, header_size + draft->end - draft->start, to);
        outbox->sealed.count += size;
        VARVE_APPEND(&outbox->packets, (varve_packet){to, size});
        VARVE_APPEND(&flight->packets,
                     (varve_sent_packet){out->replicator->tick, (uint16_t)draft->entry_count, false});
    }
    flight->entries.count = out->entry_count;
    if (flight->acknowledged == 0) {
        viewer->introduced += outbox->bodies.items[outbox->drafts.items[0].start];
    }
    varve_flight_trim(flight, viewer->stats.acknowledged_tick);
    return true;
}

/* ---- Records. Each function returns false if it runs out of room or memory. ---- */

static inline void put_id(packer *out, uint32_t id) {
    out->at = varve_store_number(out->at, varve_zigzag((int64_t)id - out->previous));
    out->previous = id;
}

/* VARVE_RECORD_SLACK bytes can be read at `bytes`. */
static inline bool put_record(packer *out, uint32_t id, const void *bytes, size_t size) {
    if (!make_room(out, ID_ROOM + size)) {
        return false;
    }
    put_id(out, id);
    if (VARVE_LIKELY(size <= VARVE_RECORD_SLACK)) {
        memcpy(out->at, bytes, VARVE_RECORD_SLACK);
    } else {
        memcpy(out->at, bytes, size);
    }
    out->at += size;
    *out->entry++ = id;
    return true;
}

/* Sends a run of missing grains from `first`, and returns how many. It stops before `end`. */
static uint32_t put_piece(packer *out, uint32_t id, varve_shipment *shipment, uint32_t first, uint32_t end) {
    if (!make_room(out, PIECE_ROOM + VARVE_GRAIN)) {
        return 0;
    }
    const size_t most = VARVE_MIN((size_t)(out->end - out->at - PIECE_ROOM) / VARVE_GRAIN, end - first);
    uint32_t count = 1;
    while (count < most && !varve_bit_at(shipment->arrived, first + count)) {
        count++;
    }
    put_id(out, id);
    out->at = varve_store_number(out->at, (uint64_t)count << VARVE_RECORD_COUNT_SHIFT | VARVE_RECORD_PIECE);
    out->at = varve_store_number(out->at, out->replicator->tick - shipment->tick);
    out->at = varve_store_number(varve_store_number(out->at, shipment->size), first);
    const size_t size = VARVE_MIN(count * VARVE_GRAIN, shipment->size - first * VARVE_GRAIN);
    memcpy(out->at, varve_shipment_bytes(shipment) + first * VARVE_GRAIN, size);
    out->at += size;
    *out->entry++ = id | VARVE_PIECE_ENTRY;
    *out->entry++ = first;
    *out->entry++ = count;
    return count;
}

/* Sends each missing grain once. A write that lacks room goes on from where the last such stopped. */
static bool put_shipment(packer *out, uint32_t id, varve_shipment *shipment) {
    const uint32_t end = (uint32_t)varve_grain_count(shipment->size);
    out->is_behind |= out->is_rationed || shipment->tick < last_event(out->viewer, id);
    for (uint32_t first = out->is_rationed ? shipment->cursor : 0; first < end;) {
        if (varve_bit_at(shipment->arrived, first)) {
            first++;
            continue;
        }
        const uint32_t count = put_piece(out, id, shipment, first, end);
        if (count == 0) {
            return false;
        }
        first += count;
        if (out->is_rationed) {
            shipment->cursor = first;
            out->viewer->details.items[id].served = out->replicator->tick;
            out->viewer->owes_pieces = false;
        }
    }
    if (out->is_rationed) {
        shipment->cursor = 0;
        shipment->lapped = out->replicator->tick;
    }
    return true;
}

/* NULL after reporting. */
static varve_shipment *make_shipment(const packer *out, const varve_cached_record *record) {
    varve_memory *memory = &out->replicator->memory;
    uint8_t *packed = varve_allocate_aligned(memory, record->size, VARVE_PLAIN_ALIGN, PURPOSE);
    if (!packed) {
        return NULL;
    }
    uint8_t *frame = varve_store_number(packed, (uint64_t)record->size << VARVE_RECORD_COUNT_SHIFT |
                                                    VARVE_RECORD_COMPRESSED);
    const size_t head_size = (size_t)(frame - packed);
    const size_t frame_size =
        out->codec->compress(frame, record->size - head_size, record + 1, record->size, 1);
    const uint32_t size = frame_size > 0 ? (uint32_t)(head_size + frame_size) : record->size;
    varve_shipment *shipment = varve_shipment_create(memory, out->replicator->tick, size);
    if (shipment) {
        memcpy(varve_shipment_bytes(shipment), frame_size > 0 ? packed : (const uint8_t *)(record + 1), size);
    }
    varve_release_aligned(memory, packed, record->size, VARVE_PLAIN_ALIGN);
    return shipment;
}

static bool put_ghost(packer *out, uint32_t id) {
    static const uint8_t gone[VARVE_RECORD_SLACK] = {VARVE_RECORD_GONE};
    varve_viewer *viewer = out->viewer;
    varve_replicator *replicator = out->replicator;
    const varve_ghost ghost = viewer->ghosts.items[id];
    varve_ghost_details *details = &viewer->details.items[id];
    varve_record_request request = {viewer, ghost.subject, ghost.acknowledged, false, 0};
    if (varve_bit_at(viewer->special.items, id)) {
        details->may_be_known = true;
        if (ghost.subject == VARVE_NO_SUBJECT) {
            return put_record(out, id, gone, 1);
        }
        if (details->shipment) {
            return put_shipment(out, id, details->shipment);
        }
        request.remaps = ghost.acknowledged > 0 && details->remapped > ghost.acknowledged;
        request.input = details->input;
    }
    const varve_cached_record *record = varve_records_get(&replicator->records, &request);
    if (!record) {
        out->status = replicator->memory.host->error.status;
        return false;
    }
    if (record->size <= out->record_limit) {
        return put_record(out, id, record + 1, record->size);
    }
    if (!(details->shipment = make_shipment(out, record))) {
        out->status = VARVE_ERR_MEMORY;
        return false;
    }
    varve_put_bit(viewer->special.items, id, true);
    return put_shipment(out, id, details->shipment);
}

/* ---- Choosing ---- */

/* The short path: copies short, shared records while they fit the open packet. Returns the bits that are
 * left. It works on local copies, since a store of bytes could alias anything else. */
static inline uint64_t put_shared(packer *out, uint32_t word, uint64_t bits) {
    const varve_ghost *ghosts = out->viewer->ghosts.items;
    const uint64_t special = out->viewer->special.items[word] & bits;
    const varve_record_cache cache = varve_records_cache(&out->replicator->records);
    uint8_t *at = out->at, *const end = out->end;
    uint32_t *entry = out->entry, previous = out->previous;
    const uint64_t plain = bits & (special - 1) & ~special; /* those below the first special one */
    uint64_t left = plain;
    for (; left; left &= left - 1) {
        const uint32_t id = word * 64 + varve_lowest_bit(left);
        const varve_cached_record *record =
            varve_records_find(cache, ghosts[id].subject, ghosts[id].acknowledged);
        if (VARVE_UNLIKELY(!record || record->size > VARVE_RECORD_SLACK ||
                           ID_ROOM + record->size > (size_t)(end - at))) {
            break;
        }
        const size_t size = record->size;
        at = varve_store_number(at, 2 * (id - previous)); /* ids rise, so this is signed */
        memcpy(at, record + 1, VARVE_RECORD_SLACK);
        at += size;
        *entry++ = previous = id;
    }
    out->at = at, out->entry = entry, out->previous = previous;
    return (bits & ~plain) | left;
}

static bool put_all(packer *out) {
    varve_viewer *viewer = out->viewer;
    for (uint32_t word = 0; word < viewer->pending.count; word++) {
        uint64_t bits = viewer->pending.items[word] | viewer->special.items[word];
        while (bits && (bits = put_shared(out, word, bits))) {
            const uint32_t id = varve_take_slot(&bits, word);
            if (has_news(viewer, id) && !put_ghost(out, id)) {
                return false;
            }
        }
    }
    return true;
}

static bool comes_first(claim a, claim b) {
    return a.urgency > b.urgency || (!(a.urgency < b.urgency) && a.id < b.id);
}

static void sift_down(claim *heap, size_t count, size_t at) {
    const claim moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
        if (!comes_first(heap[child], moving)) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static void make_heap(const claim_queue *queue) {
    for (size_t i = queue->count / 2; i-- > 0;) {
        sift_down(queue->items, queue->count, i);
    }
}

/* The two queues grow from the two ends of the outbox's claims. A shipment that has sent its last grain makes
 * no claim until an acknowledgement tells which of them were lost. */
static void list_claims(packer *out, claim_queue *records, claim_queue *under_way) {
    varve_viewer *viewer = out->viewer;
    *records = (claim_queue){out->replicator->outbox.claims.items, 0};
    *under_way = (claim_queue){records->items + viewer->ghosts.count, 0};
    for (uint32_t word = 0; word < viewer->pending.count; word++) {
        for (uint64_t bits = viewer->pending.items[word] | viewer->special.items[word]; bits;) {
            const uint32_t id = varve_take_slot(&bits, word);
            if (!has_news(viewer, id)) {
                continue;
            }
            const varve_ghost_details *details = &viewer->details.items[id];
            const uint32_t since =
                VARVE_MAX(VARVE_MAX(details->served, viewer->unhindered), details->began - !!id);
            const claim made = {details->priority * (float)VARVE_MAX(out->replicator->tick - since, 1), id};
            if (!details->shipment || details->served < details->shipment->tick) {
                records->items[records->count++] = made;
            } else if (details->shipment->lapped <= viewer->stats.acknowledged_tick) {
                *--under_way->items = made;
                under_way->count++;
            } else {
                out->is_behind = true;
            }
        }
    }
    make_heap(records);
    make_heap(under_way);
}

/* Serves a queue while over `kept` bytes of the budget are left. It stops at the first that does not fit, so
 * that small records cannot starve a large one. */
static void put_queue(packer *out, claim_queue *queue, size_t kept) {
    while (queue->count > 0 && out->status == VARVE_OK && bytes_left(out) > kept &&
           put_ghost(out, queue->items[0].id)) {
        out->viewer->details.items[queue->items[0].id].served = out->replicator->tick;
        queue->items[0] = queue->items[--queue->count];
        sift_down(queue->items, queue->count, 0);
    }
}

/* Returns how many are left. */
static size_t put_most_urgent(packer *out) {
    varve_viewer *viewer = out->viewer;
    varve_outbox *outbox = &out->replicator->outbox;
    if (!VARVE_RESERVE(&out->replicator->memory, &outbox->claims, viewer->ghosts.count, PURPOSE)) {
        out->status = VARVE_ERR_MEMORY;
        return 0;
    }
    claim_queue records, under_way;
    list_claims(out, &records, &under_way);
    if (under_way.count > 0) {
        /* The last record may overrun its half and leave no room, and then the pieces go first next time. */
        put_queue(out, &records, viewer->owes_pieces ? SIZE_MAX : viewer->desc.budget / 2);
        viewer->owes_pieces = true;
        put_queue(out, &under_way, 0);
    }
    put_queue(out, &records, 0);
    return records.count + under_way.count;
}

/* The view may change before a failed write is tried again, and its records must then show that. */
static void drop_unsent_shipments(varve_viewer *viewer) {
    for (uint32_t id = 0; id < viewer->details.count; id++) {
        const varve_shipment *shipment = viewer->details.items[id].shipment;
        if (shipment && shipment->tick > viewer->written) {
            varve_viewer_drop_shipment(viewer, id);
        }
    }
}

static varve_status write_packets(const varve_codec *codec, varve_viewer *viewer, varve_packets *packets) {
    varve_replicator *replicator = viewer->replicator;
    const varve_status status = varve_subjects_read_fresh(&replicator->subjects);
    if (status != VARVE_OK) {
        return status;
    }
    find_pending(viewer);
    packer out;
    size_t waiting = 0;
    if (begin_packets(&out, codec, viewer, false) && !put_all(&out) && out.status == VARVE_OK &&
        begin_packets(&out, codec, viewer, true)) {
        waiting = put_most_urgent(&out);
    }
    if (out.status != VARVE_OK || !seal_packets(&out, waiting == 0 && !out.is_behind)) {
        drop_unsent_shipments(viewer);
        return out.status != VARVE_OK ? out.status : VARVE_ERR_MEMORY;
    }
    viewer->written = replicator->tick;
    viewer->unhindered = waiting == 0 ? replicator->tick : viewer->unhindered;
    viewer->stats.waiting_count = waiting;
    viewer->stats.bytes = replicator->outbox.sealed.count;
    *packets = (varve_packets){replicator->outbox.packets.items, replicator->outbox.packets.count};
    return VARVE_OK;
}

varve_status varve_detail_viewer_write(const varve_codec *codec, varve_viewer *viewer, varve_packets *out) {
    if (out) {
        *out = (varve_packets){0};
    }
    varve_status status =
        viewer ? varve_replicator_enter(viewer->replicator, "write packets", true) : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK) {
        return status;
    }
    varve_replicator *replicator = viewer->replicator;
    if (!out) {
        status = VARVE_FAIL(replicator->memory.host, VARVE_ERR_ARGUMENT, "`out` is NULL");
    } else if (!replicator->is_updated) {
        status = VARVE_FAIL(replicator->memory.host, VARVE_ERR_MISSING,
                            "cannot write packets until varve_replicator_update has succeeded");
    } else if (viewer->written < replicator->tick) {
        status = write_packets(codec, viewer, out);
    }
    return varve_replicator_leave(replicator, status);
}

void varve_outbox_discard(varve_memory *memory, varve_outbox *outbox) {
    VARVE_DISCARD(memory, &outbox->bodies);
    VARVE_DISCARD(memory, &outbox->sealed);
    VARVE_DISCARD(memory, &outbox->drafts);
    VARVE_DISCARD(memory, &outbox->packets);
    VARVE_DISCARD(memory, &outbox->claims);
}
