#include "serialize/net/replication/records.h"

#include "serialize/net/replication/server.h"
#include "storage/rows.h"

typedef struct record_writer {
    const varve_record_request *request;
    uint8_t *at; /* room was made for all that a value can take */
    /* The record is the same for any `since` in [first, end). */
    uint32_t first, end;
    bool is_personal;
} record_writer;

/* Whether what changed at this tick goes in the record. */
static inline bool is_news(record_writer *out, uint32_t tick) {
    const bool is_later = tick > out->request->since;
    out->end = is_later ? VARVE_MIN(out->end, tick) : out->end;
    out->first = is_later ? out->first : VARVE_MAX(out->first, tick);
    return is_later;
}

/* Zeroes the handles that the client may not see, in a copy of `size` bytes from `offset` in the value. */
static void hide_handles(record_writer *out, const varve_mentions *mentions, size_t offset, size_t size) {
    size_t low = 0;
    for (size_t high = mentions->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (mentions->items[middle].offset < offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; low < mentions->count && mentions->items[low].offset < offset + size; low++) {
        out->is_personal = true;
        if (!varve_viewer_has(out->request->viewer, mentions->items[low].target)) {
            memset(out->at + (mentions->items[low].offset - offset), 0, sizeof(varve_entity));
        }
    }
}

static inline void put_span(record_writer *out, const varve_tracked_value *value, size_t offset,
                            size_t size) {
    varve_copy_value((char *)out->at, (const char *)varve_tracked_bytes(value) + offset, size);
    if (value->mentions) {
        hide_handles(out, value->mentions, offset, size);
    }
    out->at += size;
}

/* A bit for each of the units from `first` on that goes in the record. */
static inline uint64_t choose_units(record_writer *out, const varve_channel *channel,
                                    const varve_tracked_value *value, size_t first) {
    const size_t count = VARVE_MIN(value->unit_count - first, VARVE_MASK_UNITS);
    uint64_t mask = 0;
    for (size_t i = 0; i < count; i++) {
        mask |= (uint64_t)is_news(out, value->ticks[first + i]) << i;
    }
    for (size_t i = 0; out->request->remaps && value->mentions && i < count; i++) {
        mask |= (uint64_t)channel->units.items[first + i].has_entities << i;
    }
    return mask;
}

/* Returns the offset of the units that follow these. */
static size_t put_masked(record_writer *out, const varve_channel *channel, const varve_tracked_value *value,
                         size_t first, uint64_t mask, size_t offset) {
    const size_t end = VARVE_MIN(value->unit_count, first + VARVE_MASK_UNITS);
    if (mask) {
        out->at = varve_store_number(out->at, mask);
    }
    for (size_t i = first; i < end; i++, mask >>= 1) {
        const size_t size = varve_unit_size(&channel->units.items[i], varve_tracked_bytes(value) + offset);
        if (mask & 1) {
            put_span(out, value, offset, size);
        }
        offset += size;
    }
    return offset;
}

/* For a value with more units than one mask has bits. */
static void put_many_units(record_writer *out, const varve_channel *channel,
                           const varve_tracked_value *value) {
    size_t offset = 0, step = 1;
    for (size_t first = 0; first < value->unit_count; first += VARVE_MASK_UNITS, step++) {
        const uint64_t mask = choose_units(out, channel, value, first);
        if (mask) {
            out->at = varve_store_number(out->at, step);
            step = 0;
        }
        offset = put_masked(out, channel, value, first, mask, offset);
    }
    *out->at++ = 0;
}

static void put_value(record_writer *out, const varve_channel *channel, const varve_tracked_value *value,
                      uint32_t tick) {
    const uint32_t head = value->channel << VARVE_CHANNEL_SHIFT;
    if (!value->added) {
        out->at = varve_store_number(out->at, head | VARVE_FORM_REMOVED);
        return;
    }
    const bool is_short = value->unit_count <= VARVE_MASK_UNITS;
    bool is_whole = is_news(out, value->added);
    uint64_t mask = 0;
    if (!is_whole && is_short) {
        mask = choose_units(out, channel, value, 0);
        is_whole = mask == varve_low_bits(value->unit_count);
    }
    out->at = varve_store_number(out->at, head | (is_whole ? VARVE_FORM_WHOLE : VARVE_FORM_UNITS));
    if (channel->is_interpolated) {
        const uint32_t motion = value->changed - value->rested;
        out->at = varve_store_number(out->at, (uint64_t)(tick - value->changed) * VARVE_MOTION_LIMIT +
                                                  (motion < VARVE_MOTION_LIMIT ? motion : 0));
    }
    if (is_whole) {
        put_span(out, value, 0, value->size);
    } else if (is_short) {
        put_masked(out, channel, value, 0, mask, 0);
    } else {
        put_many_units(out, channel, value);
    }
}

static bool is_wanted(const varve_record_request *request, const varve_tracked_value *value) {
    return request->since ? value->changed > request->since || (request->remaps && value->mentions)
                          : value->added != 0;
}

/* The next value that may be wanted, or NULL. */
static const varve_tracked_value *next_value(const varve_record_request *request,
                                             const varve_tracked_value *value) {
    return value->next_changed > request->since || request->remaps ? value->next : NULL;
}

/* Returns how many values the record has, and adds the most bytes that they take. */
static size_t measure(const varve_record_request *request, const varve_subject *subject, uint64_t *size) {
    size_t count = 0;
    for (const varve_tracked_value *value = subject->values; value; value = next_value(request, value)) {
        if (is_wanted(request, value)) {
            count++;
            *size += value->size + (value->unit_count / VARVE_MASK_UNITS + 2) * (2 * VARVE_WIRE_NUMBER_LIMIT);
        }
    }
    return count;
}

static void put_record(record_writer *out, const varve_subjects *subjects, size_t count) {
    const varve_record_request *request = out->request;
    const varve_subject *subject = &subjects->all.items[request->subject];
    out->at = varve_store_number(out->at, count << VARVE_RECORD_COUNT_SHIFT |
                                              (request->input ? VARVE_RECORD_HAS_INPUT : 0U) |
                                              (request->since ? VARVE_RECORD_CHANGES : VARVE_RECORD_WHOLE));
    if (!request->since) {
        out->at = varve_store_number(varve_store_number(out->at, varve_slot(subject->entity)),
                                     varve_generation(subject->entity));
    }
    if (request->input) {
        out->at = varve_store_number(out->at, request->input);
    }
    for (const varve_tracked_value *value = subject->values; value; value = next_value(request, value)) {
        is_news(out, value->changed);
        is_news(out, value->next_changed);
        if (is_wanted(request, value)) {
            put_value(out, &subjects->channels->items[value->channel], value, subjects->tick);
        }
    }
}

const varve_cached_record *varve_records_get(varve_records *records, const varve_subjects *subjects,
                                             const varve_record_request *request) {
    const bool is_personal = request->remaps || request->input;
    const varve_cached_record *found =
        is_personal ? NULL : varve_records_find(records, request->subject, request->since);
    if (found) {
        return found;
    }
    const varve_subject *subject = &subjects->all.items[request->subject];
    uint64_t most = sizeof *found + 4 * VARVE_WIRE_NUMBER_LIMIT + VARVE_RECORD_SLACK;
    const size_t count = measure(request, subject, &most);
    if (most > VARVE_MAX_RECORD) {
        varve_report(subjects->memory->host, VARVE_ERR_LIMIT,
                     VARVE_ENTITY_FORMAT " is past the limit of 1 GiB for replication",
                     VARVE_ENTITY_PARTS(subject->entity));
        return NULL;
    }
    varve_cached_record *record =
        (varve_cached_record *)(void *)varve_wire_room(&records->bytes, (size_t)most);
    if (!record) {
        return NULL;
    }
    record_writer out = {request, (uint8_t *)(record + 1), request->since ? 1 : 0,
                         request->since ? UINT32_MAX : 1, is_personal};
    put_record(&out, subjects, count);
    uint32_t *place = &records->places.items[request->subject];
    *record = (varve_cached_record){out.first, out.end - out.first,
                                    (uint32_t)(out.at - (uint8_t *)(record + 1)), *place};
    if (!out.is_personal && records->bytes.count < VARVE_MAX_RECORD) {
        if (!*place) {
            VARVE_APPEND(&records->cached, request->subject);
        }
        *place = (uint32_t)(records->bytes.count / 4);
        records->bytes.count += sizeof *record + varve_align_up(record->size, 4);
    }
    return record;
}

void varve_records_clear(varve_records *records) {
    while (records->cached.count > 0) {
        records->places.items[records->cached.items[--records->cached.count]] = 0;
    }
    records->bytes.count = 0;
}

bool varve_records_reserve(varve_records *records, const varve_subjects *subjects) {
    records->bytes.memory = subjects->memory;
    records->bytes.has_failed = false;
    if (!VARVE_RESERVE(subjects->memory, &records->places, subjects->all.count, VARVE_REPLICATION_PURPOSE) ||
        !VARVE_RESERVE(subjects->memory, &records->cached, subjects->all.count, VARVE_REPLICATION_PURPOSE) ||
        !varve_wire_room(&records->bytes, 4)) {
        return false;
    }
    records->bytes.count = VARVE_MAX(records->bytes.count, 4); /* so that no place is 0 */
    while (records->places.count < subjects->all.count) {
        VARVE_APPEND(&records->places, 0);
    }
    return true;
}

void varve_records_discard(varve_records *records, varve_memory *memory) {
    VARVE_DISCARD(memory, &records->places);
    VARVE_DISCARD(memory, &records->cached);
    VARVE_DISCARD(memory, &records->bytes);
}
