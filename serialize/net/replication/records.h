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

/* The records of the present tick. A place is an offset in `bytes`, in fours. */
typedef struct varve_records {
    varve_wire_writer bytes;
    VARVE_VECTOR(uint32_t) places; /* by subject: its newest record, or 0 */
    VARVE_VECTOR(uint32_t) cached; /* the subjects that have one; has room for all */
} varve_records;

/* What a record depends on. */
typedef struct varve_record_request {
    const varve_viewer *viewer; /* for the handles that it may see */
    uint32_t subject;
    uint32_t since; /* 0 asks for the whole entity */
    bool remaps;    /* all of its handles are wanted */
    uint64_t input;
} varve_record_request;

/* Call this when subjects change. */
void varve_records_clear(varve_records *records);

/* Makes room for all subjects; false after reporting. */
bool varve_records_reserve(varve_records *records, const varve_subjects *subjects);
void varve_records_discard(varve_records *records, varve_memory *memory);

static inline const varve_cached_record *varve_record_at(const varve_records *records, uint32_t place) {
    return (const varve_cached_record *)(const void *)(records->bytes.items + (size_t)place * 4);
}

/* Call this when a subject's number is reused. */
static inline void varve_records_forget(varve_records *records, uint32_t subject) {
    for (uint32_t place = records->places.items[subject]; place;
         place = varve_record_at(records, place)->next) {
        ((varve_cached_record *)varve_record_at(records, place))->span = 0;
    }
}

/* The cached record of a subject since a tick, or NULL. */
static inline const varve_cached_record *varve_records_find(const varve_records *records, uint32_t subject,
                                                            uint32_t since) {
    for (uint32_t place = records->places.items[subject]; place;) {
        const varve_cached_record *record = varve_record_at(records, place);
        if (since - record->first < record->span) {
            return record;
        }
        place = record->next;
    }
    return NULL;
}

/* Finds or writes a record, which lasts until the next call. NULL after reporting. */
const varve_cached_record *varve_records_get(varve_records *records, const varve_subjects *subjects,
                                             const varve_record_request *request);

#endif
