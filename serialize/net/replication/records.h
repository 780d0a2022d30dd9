/* Writes a subject's record: all that has changed in it since a tick, or the whole of it.
 *
 * A record is the same for every tick between two of its subject's changes, so clients share it even when
 * they have acknowledged different ticks. Only one with a handle or an input in it is a client's own. */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_RECORDS_H
#define VARVE_SERIALIZE_NET_REPLICATION_RECORDS_H

#include "serialize/net/replication/subjects.h"

enum {
    VARVE_RECORD_SLACK = 32 /* this many bytes can be read from the start of any record */
};

/* The head of a record in the cache. Its bytes follow. */
typedef struct varve_cached_record {
    uint32_t first; /* it is for the ticks from this one on */
    uint32_t span;  /* and for this many */
    uint32_t size;
    uint32_t next; /* of the same subject, or 0 */
} varve_cached_record;

/* The records of the present tick. A subject's `cached` is the place of its newest. Places go on from tick to
 * tick, so that emptying the cache visits no subject. */
typedef struct varve_records {
    varve_subjects *subjects;
    varve_wire_writer bytes;
    uint32_t base; /* the place of the first of these bytes, counted in fours; not 0 */
} varve_records;

/* What a record depends on. */
typedef struct varve_record_request {
    const varve_viewer *viewer; /* for the handles that it may see */
    uint32_t subject;
    uint32_t since; /* 0 asks for the whole entity */
    bool remaps;    /* all of its handles are wanted */
    uint64_t input;
} varve_record_request;

/* Call this before each tick's first record. */
void varve_records_clear(varve_records *records);

/* What a search reads, for a loop to keep at hand. It lasts until a record is written. */
typedef struct varve_record_cache {
    const uint32_t *places;
    const uint8_t *bytes;
    uint32_t base;
} varve_record_cache;

static inline varve_record_cache varve_records_cache(const varve_records *records) {
    return (varve_record_cache){records->subjects->cached.items, records->bytes.items, records->base};
}

/* The cached record of a subject since a tick, or NULL. */
static inline const varve_cached_record *varve_records_find(varve_record_cache cache, uint32_t subject,
                                                            uint32_t since) {
    for (uint32_t place = cache.places[subject]; place >= cache.base;) {
        const varve_cached_record *record = (const void *)(cache.bytes + (size_t)(place - cache.base) * 4);
        if (since - record->first < record->span) {
            return record;
        }
        place = record->next;
    }
    return NULL;
}

/* Finds or writes a record, which lasts until the next call. NULL after reporting. */
const varve_cached_record *varve_records_get(varve_records *records, const varve_record_request *request);

/* Writes the records that clients will most likely ask for, while values that have just been read are still
 * in the processor's cache. False after reporting. */
bool varve_records_anticipate(varve_records *records, const varve_value_read *reads, size_t count);

#endif
