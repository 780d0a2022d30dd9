/* Reads a packet's records into changes. The values that it puts together are checked when they are drafted.
 */
#include "serialize/net/replication/replica.h"

enum {
    CHANGE_COST = 256 /* claimed for each id that a packet affects */
};

/* ---- Changes ---- */

varve_remote_change *varve_reception_change(varve_reception *work, uint32_t id) {
    varve_remote *remote = &work->replica->remotes.items[id];
    if (!remote->change) {
        varve_remote_change *change = varve_wire_take(&work->in, 1, VARVE_MAX(sizeof *change, CHANGE_COST),
                                                      VARVE_PLAIN_ALIGN, "an entity");
        if (change && VARVE_RECEPTION_PUSH(work, &work->changes, change)) {
            *change = (varve_remote_change){.id = id, .origin = remote->origin, .entity = remote->entity};
            remote->change = change;
        }
    }
    return varve_wire_is_good(&work->in) ? remote->change : NULL;
}

varve_remote_change *varve_reception_arrival(const varve_reception *work, varve_entity origin) {
    size_t probe = 0;
    varve_remote_change *change;
    do {
        change = varve_map_next(&work->arrivals, varve_origin_key(work->replica, origin), &probe);
    } while (change && change->origin != origin);
    return change;
}

/* ---- Values ---- */

static varve_held_value *stage(varve_reception *work, varve_remote_change *change, uint32_t channel,
                               const uint8_t *bytes, size_t size) {
    const size_t total = sizeof(varve_held_value) + size;
    varve_held_value *value = varve_wire_claim(&work->in, 1, total, "a value")
                                  ? varve_allocate_aligned(&work->replica->memory, total, VARVE_PLAIN_ALIGN,
                                                           VARVE_REPLICATION_PURPOSE)
                                  : NULL;
    if (!value) {
        varve_wire_accept(&work->in, VARVE_ERR_MEMORY);
        return NULL;
    }
    *value = (varve_held_value){
        .next = change->values, .channel = channel, .size = (uint32_t)size, .is_removal = !bytes};
    if (bytes && size > 0) {
        memcpy(value->bytes, bytes, size);
    }
    return change->values = value;
}

static void skip_unit(varve_wire_reader *in, const varve_unit *unit) {
    if (unit->size) {
        varve_get_bytes(in, unit->size);
        return;
    }
    const uint8_t *start = in->at;
    const size_t size = varve_get_count(in, "the size of some text or a list");
    if (in->at - start > 1 && in->at[-1] == 0) {
        varve_wire_refuse(in, "a size has more bytes than it needs");
    }
    varve_get_bytes(in, size);
}

/* A value that a record changes in part. Nothing is copied until a unit differs, since a change comes again
 * in every tick until it is acknowledged. */
typedef struct value_merge {
    const varve_channel *channel;
    const varve_held_value *old;
    varve_wire_writer *out;
    size_t unit, offset; /* how far the walk through `old` has come */
    size_t merged;       /* `out` stands for this many of its bytes */
} value_merge;

/* Units come in ascending order. */
static void merge_unit(value_merge *merge, size_t index, const uint8_t *bytes, size_t size) {
    const varve_unit *units = merge->channel->units.items;
    const uint8_t *old = merge->old->bytes;
    if (merge->channel->is_verbatim) {
        merge->unit = index;
        merge->offset = units[index].offset;
    }
    for (; merge->unit < index; merge->unit++) {
        merge->offset += varve_unit_size(&units[merge->unit], old + merge->offset);
    }
    const size_t old_size = varve_unit_size(&units[index], old + merge->offset);
    if ((old_size != size || memcmp(old + merge->offset, bytes, size) != 0) &&
        varve_wire_room(merge->out, merge->old->size - merge->merged)) {
        varve_put_bytes(merge->out, old + merge->merged, merge->offset - merge->merged);
        varve_put_bytes(merge->out, bytes, size);
        merge->merged = merge->offset + old_size;
    }
}

/* Reads the units that were sent. Without an old value it only skips them. */
static void get_units(varve_wire_reader *in, value_merge *merge) {
    const varve_channel *channel = merge->channel;
    const size_t unit_count = channel->units.count;
    const size_t group_count = (unit_count + VARVE_MASK_UNITS - 1) / VARVE_MASK_UNITS;
    size_t passed = 0; /* groups */
    for (uint64_t step = group_count > 1 ? varve_get_number(in) : 1; step > 0;
         step = group_count > 1 ? varve_get_number(in) : 0) {
        if (step > group_count - passed) {
            varve_wire_refuse(in, "it changes units that '%s' does not have", varve_channel_name(channel));
            return;
        }
        passed += (size_t)step;
        const size_t first = (passed - 1) * VARVE_MASK_UNITS;
        const uint64_t all = varve_low_bits((uint32_t)VARVE_MIN(unit_count - first, VARVE_MASK_UNITS));
        for (uint64_t mask = varve_get_at_most(in, all, "a mask of units"); mask; mask &= mask - 1) {
            const size_t index = first + varve_lowest_bit(mask);
            const uint8_t *start = in->at;
            skip_unit(in, &channel->units.items[index]);
            if (merge->old && varve_wire_is_good(in)) {
                merge_unit(merge, index, start, (size_t)(in->at - start));
            }
        }
    }
}

/* Which entity a record or a piece is for. One that is skipped may have no id. */
typedef struct record_address {
    uint32_t wire_id, id;
    bool is_skipped;
} record_address;

/* A record as it is read. With no change it is skipped, as when it is older than what the client has. */
typedef struct record_reader {
    varve_reception *work;
    varve_remote_change *change;
    record_address address;
    uint32_t tick;
    bool is_whole;
    uint64_t named[VARVE_CHANNEL_WORDS]; /* a bit for each channel that it has had */
} record_reader;

static const varve_channel *get_channel(record_reader *record, uint64_t head) {
    const varve_channels *channels = &record->work->replica->protocol.channels;
    const uint64_t index = head >> VARVE_CHANNEL_SHIFT, form = head & VARVE_FORMS;
    const char *problem = NULL;
    if (index >= channels->count || form == VARVE_FORMS) {
        problem = "a value is of an unknown channel or form";
    } else if (channels->items[index].is_resource != (record->address.wire_id == 0)) {
        problem = "a resource is given to an entity, or a component to none";
    } else if (varve_bit_at(record->named, (size_t)index)) {
        problem = "a record has one channel twice";
    } else if (record->is_whole && form != VARVE_FORM_WHOLE) {
        problem = "a whole entity has only part of a value";
    }
    if (problem) {
        varve_wire_refuse(&record->work->in, "%s", problem);
        return NULL;
    }
    varve_put_bit(record->named, (size_t)index, true);
    return &channels->items[index];
}

/* Returns the new encoding, which lasts until the next value is read, or NULL if no unit that came differs.
 */
static const uint8_t *get_encoding(record_reader *record, const varve_channel *channel, bool is_whole,
                                   const varve_held_value *held, size_t *size) {
    varve_wire_reader *in = &record->work->in;
    const uint8_t *start = in->at;
    if (is_whole) {
        for (size_t i = 0; channel->varies && i < channel->units.count && varve_wire_is_good(in); i++) {
            skip_unit(in, &channel->units.items[i]);
        }
        varve_get_bytes(in, channel->varies ? 0 : channel->size);
        *size = (size_t)(in->at - start);
        return start;
    }
    if (channel->units.count == 0 || (record->change && !held)) {
        varve_wire_refuse(in, "it changes part of a '%s' that the client does not have",
                          varve_channel_name(channel));
    }
    varve_wire_writer *out = &record->work->replica->encoding;
    out->count = 0;
    out->has_failed = false;
    value_merge merge = {.channel = channel, .old = held, .out = out};
    if (varve_wire_claim(in, 1, held ? held->size : 0, "a value")) {
        get_units(in, &merge);
    }
    if (held && merge.merged > 0) {
        varve_put_bytes(out, held->bytes + merge.merged, held->size - merge.merged);
    }
    varve_wire_accept(in, out->has_failed ? VARVE_ERR_MEMORY : VARVE_OK);
    if ((*size = out->count) >= VARVE_MAX_RECORD) {
        varve_wire_refuse(in, "a value has grown past 1 GiB");
    }
    return merge.merged > 0 ? out->items : NULL;
}

static void get_value(record_reader *record) {
    varve_reception *work = record->work;
    varve_wire_reader *in = &work->in;
    const uint64_t head = varve_get_number(in);
    const varve_channel *channel = get_channel(record, head);
    if (!channel) {
        return;
    }
    const uint32_t index = (uint32_t)(head >> VARVE_CHANNEL_SHIFT);
    const varve_held_value *held =
        record->change ? varve_held_in(work->replica->remotes.items[record->address.id].values, index) : NULL;
    if ((head & VARVE_FORMS) == VARVE_FORM_REMOVED) {
        if (held) {
            stage(work, record->change, index, NULL, 0);
        }
        return;
    }
    const uint64_t age =
        channel->is_interpolated
            ? varve_get_at_most(in, (uint64_t)record->tick * VARVE_MOTION_LIMIT - 1, "a value's age")
            : 0;
    size_t size;
    const uint8_t *bytes =
        get_encoding(record, channel, (head & VARVE_FORMS) == VARVE_FORM_WHOLE, held, &size);
    if (!record->change || !bytes || !varve_wire_is_good(in) ||
        (held && held->size == size && memcmp(held->bytes, bytes, size) == 0)) {
        return;
    }
    varve_held_value *value = stage(work, record->change, index, bytes, size);
    if (value) {
        const uint32_t motion = (uint32_t)(age % VARVE_MOTION_LIMIT);
        value->changed = record->tick - (uint32_t)(age / VARVE_MOTION_LIMIT);
        value->rested = motion > 0 && motion < value->changed ? value->changed - motion : 0;
    }
}

/* ---- Records ---- */

/* The server gives an id to another entity, or an entity another id, only once the client has let go. */
static void get_origin(record_reader *record) {
    varve_reception *work = record->work;
    varve_wire_reader *in = &work->in;
    const uint32_t slot = (uint32_t)varve_get_at_most(in, UINT32_MAX, "a slot");
    const varve_entity origin =
        varve_handle(slot, (uint32_t)varve_get_at_most(in, UINT32_MAX, "a generation"));
    varve_remote_change *change = record->change;
    if ((origin == 0) != (record->address.wire_id == 0)) {
        varve_wire_refuse(in, "only id 0 has the null handle");
    }
    if (!change || change->origin == origin || !varve_wire_is_good(in)) {
        return;
    }
    if (change->origin || varve_replica_find(work->replica, origin) ||
        varve_reception_arrival(work, origin)) {
        varve_wire_refuse(in, VARVE_ENTITY_FORMAT " has two ids, or shares one", VARVE_ENTITY_PARTS(origin));
    } else if (varve_map_reserve(in->memory, &work->arrivals, 1, VARVE_REPLICATION_PURPOSE)) {
        change->origin = origin;
        varve_map_insert(&work->arrivals, varve_origin_key(work->replica, origin), change);
    } else {
        varve_wire_accept(in, VARVE_ERR_MEMORY);
    }
}

static void remove_unnamed(const record_reader *record) {
    for (const varve_held_value *held = record->work->replica->remotes.items[record->address.id].values; held;
         held = held->next) {
        if (!varve_bit_at(record->named, held->channel)) {
            stage(record->work, record->change, held->channel, NULL, 0);
        }
    }
}

static void get_record(varve_reception *work, record_address address, uint32_t tick, uint64_t head) {
    const uint32_t id = address.wire_id;
    varve_wire_reader *in = &work->in;
    const uint64_t kind = head & VARVE_RECORD_KINDS;
    const bool is_new = !address.is_skipped && tick > work->replica->remotes.items[address.id].tick;
    record_reader record = {work,
                            is_new ? varve_reception_change(work, address.id) : NULL,
                            address,
                            tick,
                            kind == VARVE_RECORD_WHOLE,
                            {0}};
    varve_remote_change *change = record.change;
    if (change && change->tick) {
        varve_wire_refuse(in, "it has two records of id %" PRIu32, id);
    } else if (kind == VARVE_RECORD_PIECE || (kind == VARVE_RECORD_GONE && (head != kind || id == 0))) {
        varve_wire_refuse(in, "a record of id %" PRIu32 " has the head %" PRIu64, id, head);
    } else if (kind == VARVE_RECORD_CHANGES && change && id && !change->origin) {
        varve_wire_refuse(in, "it changes id %" PRIu32 ", which the client does not have", id);
    }
    if (record.is_whole) {
        get_origin(&record);
    }
    const uint64_t input = head & VARVE_RECORD_HAS_INPUT ? varve_get_number(in) : 0;
    for (uint64_t left = head >> VARVE_RECORD_COUNT_SHIFT; left > 0 && varve_wire_is_good(in); left--) {
        get_value(&record);
    }
    if (change && varve_wire_is_good(in)) {
        change->tick = tick;
        change->input = id ? input : 0;
        change->is_gone = kind == VARVE_RECORD_GONE;
        if (record.is_whole) {
            remove_unnamed(&record);
        }
    }
}

/* ---- Pieces ---- */

/* The shipment that a piece belongs to, or NULL if the client has something newer. */
static varve_shipment *find_shipment(varve_reception *work, uint32_t id, uint32_t tick, uint32_t size) {
    varve_remote *remote = &work->replica->remotes.items[id];
    if (tick <= remote->tick || (remote->shipment && remote->shipment->tick > tick)) {
        return NULL;
    }
    if (remote->shipment && remote->shipment->tick == tick) {
        return remote->shipment->size == size || varve_wire_refuse(&work->in, "two pieces disagree in size")
                   ? remote->shipment
                   : NULL;
    }
    varve_remote_change *change = varve_reception_change(work, id);
    if (change && change->replaces_shipment) {
        varve_wire_refuse(&work->in, "it has pieces of two records of id %" PRIu32, remote->wire_id);
    }
    varve_shipment *shipment = change && varve_wire_claim(&work->in, 1, size + size / 128, "a large record")
                                   ? varve_shipment_create(&work->replica->memory, tick, size)
                                   : NULL;
    if (!shipment) {
        varve_wire_accept(&work->in, VARVE_ERR_MEMORY);
        return NULL;
    }
    change->replaces_shipment = true;
    change->old_shipment = remote->shipment;
    return remote->shipment = shipment;
}

static void get_shipped_record(varve_reception *work, record_address address, varve_shipment *shipment) {
    varve_wire_reader *in = &work->in;
    const varve_wire_reader packet = *in;
    in->start = in->at = varve_shipment_bytes(shipment);
    in->end = in->at + shipment->size;
    uint64_t head = varve_get_number(in);
    if (varve_record_is(head, VARVE_RECORD_COMPRESSED) && head > VARVE_RECORD_COMPRESSED) {
        const varve_envelope frame = {.packed = in->at,
                                      .packed_size = varve_wire_left(in),
                                      .body_size = head >> VARVE_RECORD_COUNT_SHIFT,
                                      .is_compressed = true};
        if (frame.body_size > VARVE_MAX_RECORD) {
            varve_wire_refuse(in, "a compressed record is past 1 GiB");
        } else if (varve_envelope_unpack(&frame, work->codec, in)) {
            head = varve_get_number(in);
        }
    }
    get_record(work, address, shipment->tick, head);
    if (varve_wire_finish(in)) {
        in->start = packet.start, in->at = packet.at, in->end = packet.end;
    }
}

static void get_piece(varve_reception *work, record_address address, uint64_t count) {
    varve_wire_reader *in = &work->in;
    const uint32_t tick = work->tick - (uint32_t)varve_get_at_most(in, work->tick - 1, "a piece's age");
    const uint32_t size = (uint32_t)varve_get_at_most(in, VARVE_MAX_RECORD, "a record's size");
    const size_t total = varve_grain_count(size),
                 first = (size_t)varve_get_at_most(in, total, "a piece's place");
    if (count == 0 || count > total - first) {
        varve_wire_refuse(in, "a piece is empty, or lies outside its record");
        return;
    }
    const size_t start = first * VARVE_GRAIN, end = VARVE_MIN(start + (size_t)count * VARVE_GRAIN, size);
    const uint8_t *bytes = varve_get_bytes(in, end - start);
    varve_shipment *shipment =
        bytes && !address.is_skipped ? find_shipment(work, address.id, tick, size) : NULL;
    if (!shipment || shipment->missing == 0) {
        return;
    }
    for (size_t at = start; at < end; at += VARVE_GRAIN) {
        const uint32_t grain = (uint32_t)(at / VARVE_GRAIN);
        if (!varve_bit_at(shipment->arrived, grain) &&
            VARVE_RECEPTION_PUSH(work, &work->grains, (varve_filled_grain){shipment, grain})) {
            memcpy(varve_shipment_bytes(shipment) + at, bytes + (at - start),
                   VARVE_MIN(end - at, VARVE_GRAIN));
            varve_shipment_fill(shipment, grain);
        }
    }
    if (shipment->missing == 0) {
        get_shipped_record(work, address, shipment);
    }
}

/* ---- Packets ---- */

static void get_entry(varve_reception *work, uint32_t wire_id, uint64_t head) {
    const bool is_departure = head == VARVE_RECORD_GONE;
    const bool is_skipped = work->only_departures && !is_departure;
    uint32_t id;
    const bool is_known = varve_remotes_find(work->replica, wire_id, &id);
    if (!is_known && is_departure) {
        work->least_tick = work->tick; /* this takes no room, however many there are */
        return;
    }
    if (!is_known && !is_skipped && !varve_remotes_add(work, wire_id, &id)) {
        return;
    }
    const varve_remote *remote = &work->replica->remotes.items[id];
    work->is_incomplete |= is_skipped;
    work->has_departures |= is_departure && work->tick > remote->tick && (remote->origin || remote->shipment);
    const record_address address = {wire_id, id, is_skipped};
    if (varve_record_is(head, VARVE_RECORD_PIECE)) {
        get_piece(work, address, head >> VARVE_RECORD_COUNT_SHIFT);
    } else {
        get_record(work, address, work->tick, head);
    }
}

void varve_receive_records(varve_reception *work) {
    varve_wire_reader *in = &work->in;
    for (uint64_t wire_id = 0; varve_wire_left(in) > 0;) {
        wire_id += (uint64_t)varve_get_signed(in);
        const uint64_t head = varve_get_number(in);
        if (wire_id >= VARVE_PIECE_ENTRY) {
            varve_wire_refuse(in, "an id is out of range");
        }
        if (!varve_wire_is_good(in)) {
            return;
        }
        get_entry(work, (uint32_t)wire_id, head);
    }
}

void varve_receive_farewell(varve_reception *work) {
    work->is_farewell = true;
    for (uint32_t id = 0; id < work->replica->remotes.count; id++) {
        const bool is_used = id == 0 || work->replica->remotes.items[id].origin;
        varve_remote_change *change = is_used ? varve_reception_change(work, id) : NULL;
        if (change) {
            change->tick = UINT32_MAX;
            change->is_gone = id != 0;
        }
        if (change && id == 0) {
            remove_unnamed(&(record_reader){.work = work, .change = change});
        }
    }
}
