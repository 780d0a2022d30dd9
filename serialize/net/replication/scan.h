/* Finds what may have changed in the world since the last update, and has the subjects read it.
 *
 * Change ticks say which columns of which chunks were written, but a new row stamps all of its chunk's. So
 * the scan keeps a copy of each chunk's handles and plain replicated columns, and compares a stamped column
 * with that in one pass. Only the rows that differ are looked up. Other values have a tick each. */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_SCAN_H
#define VARVE_SERIALIZE_NET_REPLICATION_SCAN_H

#include "serialize/net/replication/records.h"

typedef VARVE_VECTOR(uint64_t) varve_scan_bits;

/* Zero is a scan that has seen nothing. */
typedef struct varve_scan {
    VARVE_VECTOR(struct varve_chunk_copy *) chunks; /* by chunk number; may be NULL */
    VARVE_VECTOR(varve_scan_bits) holders;          /* by channel: the slots that had a sparse value */
    uint64_t met[VARVE_CHANNEL_WORDS];              /* a bit for each channel that some entity has had */
    varve_tick since;
    uint64_t epoch;
    uint32_t round; /* counts scans */
    bool is_sound;  /* otherwise the next scan trusts no tick and no copy */
    /* If it `lists_reshaped`, the entities that the last scan found new, or with other components. */
    bool lists_reshaped;
    VARVE_VECTOR(varve_entity) reshaped;
} varve_scan;

varve_status varve_scan_world(varve_scan *scan, varve_records *records);
void varve_scan_discard(varve_scan *scan, varve_memory *memory);

#endif
