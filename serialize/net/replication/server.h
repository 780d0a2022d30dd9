/* The server's side. The work that clients can share is done once a tick:
 *
 *     scan.c        finds the values that may have changed, from the world's change ticks
 *     subjects.h    keeps the encoding of each entity that some client sees, and when each unit last changed
 *     records.c     writes an entity's changes since a tick, and caches that for the other clients
 *
 * All that a client adds is the tick at which it last acknowledged each entity:
 *
 *     viewer.c      its view
 *     packets.c     chooses records for it, and packs them
 *     flight.c      remembers what each packet held, until it is acknowledged or lost
 *     acks.c        reads its acknowledgements
 *
 * A record holds values, and not differences. So it takes a client from any tick since the one acknowledged
 * to the present one, and neither side keeps old states. "Tick" here is the replicator's, which counts
 * updates from 1, unless its type is varve_tick. */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_SERVER_H
#define VARVE_SERIALIZE_NET_REPLICATION_SERVER_H

#include "serialize/diff/draft.h"
#include "serialize/net/replication/flight.h"
#include "serialize/net/replication/records.h"
#include "serialize/net/replication/scan.h"

/* The memory in which packets.c writes, for one client after another. */
typedef struct varve_outbox {
    varve_wire_writer bodies;
    varve_wire_writer sealed;
    VARVE_VECTOR(struct varve_draft_packet) drafts;
    VARVE_VECTOR(varve_packet) packets;
    VARVE_VECTOR(struct varve_claim) claims;
} varve_outbox;

struct varve_replicator {
    varve_attachment attachment;
    varve_world *world;
    varve_memory memory;
    varve_busy busy;
    varve_protocol protocol;
    varve_subjects subjects;
    varve_scan scan;
    varve_records records;
    varve_outbox outbox;
    varve_entity_list newcomers;           /* scratch, for a view that is replaced */
    varve_viewer *viewers;                 /* a list */
    uint64_t queried[VARVE_CHANNEL_WORDS]; /* a bit for each channel whose unlisted resource was reported */
    uint32_t tick;
    bool is_updated; /* the last update succeeded */
};

/* An entity in a client's view, or one that has left it and whose going is not yet acknowledged. Its index is
 * its id on the wire. Id 0 is the resources. This is the part that every write reads. */
typedef struct varve_ghost {
    uint32_t subject;      /* VARVE_NO_SUBJECT if it is leaving, or the id is free */
    uint32_t acknowledged; /* the client has it as it was at this tick, or later; 0 if it may lack it */
} varve_ghost;

/* The rest. Each of the ticks is the first whose records reflect an event of this client's. */
typedef struct varve_ghost_details {
    varve_entity entity;
    uint64_t input;
    varve_shipment *shipment; /* NULL unless a record is on its way in pieces */
    uint32_t began;           /* it entered the view, or left it */
    uint32_t remapped;        /* an entity that it mentions did */
    uint32_t touched;         /* either of those, or its input changed */
    uint32_t served;          /* the last tick that had room for it, of those that lacked room for some */
    float priority;
    bool may_be_known; /* some record of it was written */
} varve_ghost_details;

struct varve_viewer {
    varve_replicator *replicator;
    varve_viewer *next;
    VARVE_VECTOR(varve_ghost) ghosts;
    /* Two bits for each ghost. */
    VARVE_VECTOR(uint64_t) pending; /* it may have something to send */
    VARVE_VECTOR(uint64_t) special; /* its details matter; else a shared record will do, and any ack */
    VARVE_VECTOR(varve_ghost_details) details;
    VARVE_VECTOR(uint32_t) free_ids; /* has room for all */
    varve_map ids;                   /* by entity, but for id 0 */
    varve_flight flight;
    varve_viewer_desc desc; /* with the defaults filled in */
    varve_viewer_stats stats;
    uint32_t written;    /* the tick of its last write */
    uint32_t unhindered; /* that of the last one that had room for everything */
    uint32_t introduced; /* the last channel whose name a packet gave */
    bool owes_pieces;    /* the last write that lacked room left none for a shipment under way */
};

/* Begins a call, which varve_replicator_leave ends, or refuses it. One that `reads_values` may not come from
 * a callback, when the world may be halfway through a change. */
varve_status varve_replicator_enter(varve_replicator *replicator, const char *action, bool reads_values);
varve_status varve_replicator_leave(varve_replicator *replicator, varve_status status);

/* Frees a viewer that its replicator lists. */
void varve_viewer_discard(varve_viewer *viewer);

/* The id of an entity's ghost, or 0 if it has none. */
static inline uint32_t varve_viewer_find(const varve_viewer *viewer, varve_entity entity) {
    return (uint32_t)(uintptr_t)varve_map_next(&viewer->ids, entity, &(size_t){0});
}

/* Whether an entity is in the view as of the last update. */
static inline bool varve_viewer_has(const varve_viewer *viewer, varve_entity entity) {
    const uint32_t id = varve_viewer_find(viewer, entity), subject = viewer->ghosts.items[id].subject;
    return id && subject && viewer->replicator->subjects.changed.items[subject] != VARVE_DIED;
}

/* For a viewer that sees all: shows or hides an entity, by what it has. False after reporting. */
bool varve_viewer_consider(varve_viewer *viewer, varve_entity entity);

/* Takes a ghost out of the view, if it is in it. */
void varve_viewer_dismiss(varve_viewer *viewer, uint32_t id);

/* Notes that the client has a record of a special ghost, from this tick. */
void varve_viewer_note_arrival(varve_viewer *viewer, uint32_t id, uint32_t tick);

/* Frees a ghost's shipment, if it has one. */
void varve_viewer_drop_shipment(varve_viewer *viewer, uint32_t id);

void varve_outbox_discard(varve_memory *memory, varve_outbox *outbox);

#endif
