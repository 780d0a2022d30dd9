#include "serialize/net/replication/records.h"

#include "serialize/net/replication/server.h"
#include "storage/rows.h"

enum {
    USUAL_SIZE = VARVE_MASK_UNITS, /* so it has no more units than a mask has bits */
    USUAL_ROOM = sizeof(varve_cached_record) + USUAL_SIZE + 3 * VARVE_WIRE_NUMBER_LIMIT + VARVE_RECORD_SLACK
};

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
    const uint32_t head = (uint32_t)value->channel << VARVE_CHANNEL_SHIFT;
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

/* Completes a record at the end of the cache, which keeps it unless it is personal. */
static inline void keep(varve_records *records, uint32_t subject, varve_cached_record *record,
                        const record_writer *out) {
    uint32_t *place = &records->subjects->cached.items[subject];
    *record = (varve_cached_record){out->first, out->end - out->first,
                                    (uint32_t)(out->at - (uint8_t *)(record + 1)), *place};
    if (!out->is_personal && records->bytes.count < VARVE_MAX_RECORD) {
        *place = records->base + (uint32_t)(records->bytes.count / 4);
        records->bytes.count += sizeof *record + varve_align_up(record->size, 4);
    }
}

const varve_cached_record *varve_records_get(varve_records *records, const varve_record_request *request) {
    const varve_subjects *subjects = records->subjects;
    const bool is_personal = request->remaps || request->input;
    const varve_cached_record *found =
        is_personal ? NULL
                    : varve_records_find(varve_records_cache(records), request->subject, request->since);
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
    records->bytes.has_failed = false;
    varve_cached_record *record =
        (varve_cached_record *)(void *)varve_wire_room(&records->bytes, (size_t)most);
    if (!record) {
        return NULL;
    }
    record_writer out = {request, (uint8_t *)(record + 1), request->since ? 1 : 0,
                         request->since ? UINT32_MAX : 1, is_personal};
    put_record(&out, subjects, count);
    keep(records, request->subject, record, &out);
    return record;
}

/* Whether a subject's newest value is short, was edited in this tick, and is likely to stay its only change.
 */
static inline bool is_usual(const varve_tracked_value *value, uint32_t tick) {
    return value && value->changed == tick && value->next_changed + 1 < tick && value->added > 0 &&
           value->added < tick && !value->mentions && value->size <= USUAL_SIZE;
}

/* put_value for up to seven plain words, with no branch on which of them changed. */
static inline void put_words(record_writer *out, const varve_tracked_value *value, uint32_t tick) {
    const uint32_t count = value->unit_count, head = (uint32_t)value->channel << VARVE_CHANNEL_SHIFT;
    const uint32_t *ticks = value->ticks, *words = ticks + count;
    uint32_t mask = 0, first = VARVE_MAX(out->first, value->added);
    for (uint32_t i = count; i-- > 0;) {
        mask = mask * 2 + (ticks[i] == tick);
        first = VARVE_MAX(first, ticks[i] == tick ? 0 : ticks[i]);
    }
    const bool is_whole = mask + 1 == 1U << count;
    uint8_t *at = varve_store_number(out->at, head | (is_whole ? VARVE_FORM_WHOLE : VARVE_FORM_UNITS));
    *at = (uint8_t)mask;
    at += !is_whole;
    for (uint32_t i = 0; i < count; i++, mask >>= 1) {
        memcpy(at, &words[i], sizeof *words);
        at += (mask & 1) * sizeof *words;
    }
    out->at = at;
    out->first = first;
}

bool varve_records_anticipate(varve_records *records, const varve_value_read *reads, size_t count) {
    const varve_subjects *subjects = records->subjects;
    const varve_record_request request = {.since = subjects->tick - 1};
    records->bytes.has_failed = false;
    if (!varve_wire_room(&records->bytes, count * USUAL_ROOM)) {
        return false;
    }
    for (const varve_value_read *read = reads; read < reads + count; read++) {
        const varve_tracked_value *value = subjects->all.items[read->subject].values;
        if (is_usual(value, subjects->tick)) {
            varve_cached_record *record = (void *)(records->bytes.items + records->bytes.count);
            record_writer out = {&request, (uint8_t *)(record + 1), VARVE_MAX(value->next_changed, 1),
                                 subjects->tick, false};
            *out.at++ = 1 << VARVE_RECORD_COUNT_SHIFT | VARVE_RECORD_CHANGES;
            const varve_channel *channel = &subjects->channels->items[value->channel];
            if (channel->is_words && !channel->is_interpolated && value->unit_count <= 7) {
                put_words(&out, value, subjects->tick);
            } else {
                record_writer general = out; /* so that `out` can stay in registers */
                put_value(&general, channel, value, subjects->tick);
                out = general;
            }
            keep(records, read->subject, record, &out);
        }
    }
    return true;
}

void varve_records_clear(varve_records *records) {
    records->base += (uint32_t)(records->bytes.count / 4);
    records->bytes.count = 0;
    if (records->base == 0 || records->base > INT32_MAX) {
        memset(records->subjects->cached.items, 0, records->subjects->cached.count * sizeof(uint32_t));
        records->base = 1;
    }
}
