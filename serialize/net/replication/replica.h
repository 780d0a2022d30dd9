/* The client's side. It keeps the server's values as they were sent, by id, and derives its world's from
 * them. So it can map a reference again when its target comes or goes, and put back what a prediction
 * overwrote.
 *
 * A packet becomes a list of changes, one for each id that it affects, and then a draft of the world. Nothing
 * is kept until the draft cannot fail.
 *
 * An "id" here is the replica's own number for an entity. The server's number is its "wire id", which can be
 * far higher than the count of entities, once a view has shrunk.
 *
 *     remotes.c    gives out ids, counts what the replica holds, and makes room
 *     receive.c    reads records into changes
 *     apply.c      drafts the changes, and commits them
 *     samples.c    interpolates
 *     replica.c    the window of packets, and the other public calls */
#ifndef VARVE_SERIALIZE_NET_REPLICATION_REPLICA_H
#define VARVE_SERIALIZE_NET_REPLICATION_REPLICA_H

#include "serialize/diff/draft.h"
#include "serialize/net/replication/encoding.h"
#include "serialize/net/replication/flight.h"
#include "serialize/net/replication/mentions.h"

#define VARVE_ORIGIN_NAME "varve.Origin"

/* The component that marks an entity as a replica's. A restore can give its handle to another, and a clone
 * can copy the mark, so it counts only if `entity` is its holder. */
typedef struct varve_origin {
    uint64_t origin;
    uint64_t entity;
    uint64_t session;
} varve_origin;

typedef struct varve_held_value {
    struct varve_held_value *next;    /* of the same entity */
    struct varve_held_value *earlier; /* the sample before it, in an interpolated channel */
    varve_mentions *mentions;
    uint64_t weight;  /* about what its strings and lists take in the world */
    uint32_t changed; /* the tick at which it got this value, in an interpolated channel */
    uint32_t rested;  /* the one before it held until this tick; 0 if that is not known */
    uint32_t channel;
    uint32_t size;
    bool is_removal; /* only in a change */
    uint8_t bytes[];
} varve_held_value;

/* What the client has under one id. Id 0 is the resources. */
typedef struct varve_remote {
    varve_entity origin; /* 0 if its entity has gone */
    varve_entity entity;
    uint64_t input; /* that of its newest record; 0 unless the client predicts it */
    varve_held_value *values;
    varve_shipment *shipment;
    struct varve_remote_change *change; /* while a packet is being read */
    uint32_t tick;                      /* of its newest record, so that an older one is ignored */
    uint32_t wire_id;                   /* 0 if the id is spare */
} varve_remote;

enum {
    VARVE_ACK_REPEATS = 8 /* a packet is in this many acknowledgements */
};

/* Which packets have come. */
typedef struct varve_packet_window {
    uint64_t newest;
    uint64_t arrived[VARVE_PACKET_WINDOW / 64]; /* by number, modulo their count */
    /* The oldest that came before each of the last acknowledgements, or 0. The first is for the next one. */
    uint64_t oldest[VARVE_ACK_REPEATS];
    /* A packet from before this tick counts as lost: it might bring back an entity whose departure no remote
     * remembers. */
    uint32_t least_tick;
    /* The newest tick that is known to have had room for everything, and the numbers of its packets. */
    uint32_t closed_tick;
    uint64_t closed_first, closed_last;
} varve_packet_window;

struct varve_replica {
    varve_attachment attachment;
    varve_world *world;
    varve_memory memory;
    varve_busy busy;
    varve_protocol protocol;
    varve_memory protocol_memory; /* apart, since the server has no say in its size */
    varve_error retype_error;     /* why the protocol is stale */
    varve_replica_desc desc;      /* with the defaults filled in */
    varve_replica_stats stats;
    varve_component mark; /* VARVE_ORIGIN_NAME */
    uint32_t session, former_session;
    varve_packet_window window;
    VARVE_VECTOR(varve_remote) remotes; /* by id */
    varve_map ids;                      /* by a hash of the origin, but for id 0 */
    varve_map wire_ids;                 /* the same ids and those of departures, by a hash of the wire id */
    VARVE_VECTOR(uint32_t) spare_ids;
    varve_mention_index mentions;
    /* The ids whose parent would make a cycle, since a record that undoes it has yet to come. */
    VARVE_VECTOR(uint32_t) unlinked;
    uint64_t epoch;       /* the world's, when it was last in step */
    uint64_t weight;      /* of all values */
    uint64_t world_bytes; /* by which packets have grown the world's storage */
    uint32_t tidied;      /* the tick of the packet for which it last made room */
    bool has_slack;       /* since then an entity has departed, or gained or lost a value */
    bool has_strays;      /* an entity that has gone could not be destroyed */
    varve_wire_writer encoding;
    uint8_t ack[VARVE_MAX_ACK_SIZE + VARVE_WIRE_NUMBER_LIMIT];
};

typedef struct varve_remote_change {
    uint32_t id;
    uint32_t tick; /* of its record, or 0 */
    varve_entity origin;
    varve_entity entity;
    uint64_t input;
    varve_held_value *values;     /* those that differ from the ones held; it owns them until the commit */
    varve_shipment *old_shipment; /* owned likewise, if `replaces_shipment` */
    bool replaces_shipment;
    bool is_gone;
    bool is_drafted;  /* it has a place in the list of those to draft */
    bool rewrites;    /* all of its replicated components are to be as they are held */
    bool remaps;      /* those with handles are */
    bool is_unlinked; /* see `unlinked` */
} varve_remote_change;

/* A grain that a packet has filled in. */
typedef struct varve_filled_grain {
    varve_shipment *shipment;
    uint32_t grain;
} varve_filled_grain;

/* The reading of one packet. Its lists are in the arena. It points into itself. */
typedef struct varve_reception {
    varve_draft draft; /* first, for its `on_reserved` */
    varve_replica *replica;
    const varve_codec *codec; /* NULL if there is no packet */
    varve_host cause;         /* where the reader's failures go */
    varve_memory memory;      /* for what lasts no longer than the call */
    varve_arena arena;
    varve_wire_reader in;
    uint32_t session;
    uint64_t number; /* 0 if there is no packet */
    uint32_t tick;
    uint32_t closing; /* how many packets its tick had, if it is the last and they hold everything */
    size_t remote_count, spare_count; /* before it */
    uint64_t storage_bytes;           /* the world's, before it */
    uint32_t least_tick;              /* for the window */
    VARVE_VECTOR(varve_remote_change *) changes;
    VARVE_VECTOR(varve_remote_change *) drafted;
    VARVE_VECTOR(varve_filled_grain) grains;
    varve_map arrivals;   /* the changes that bring an entity, keyed as `ids` is */
    bool only_departures; /* there was no room for the whole packet */
    bool is_incomplete;   /* so some of it was skipped */
    bool has_departures;  /* of something that the replica holds */
    bool is_farewell;     /* the protocol may be stale */
    bool is_committed;
} varve_reception;

/* Appends to one of a reception's lists, unless the reader has failed or does so now. */
#define VARVE_RECEPTION_PUSH(work, list, ...)                                                            \
    (varve_wire_is_good(&(work)->in) && VARVE_ARENA_RESERVE_ONE((work)->in.memory, &(work)->arena, list) \
         ? (VARVE_APPEND(list, __VA_ARGS__), true)                                                       \
         : varve_wire_accept(&(work)->in, VARVE_ERR_MEMORY))

static inline uint64_t varve_origin_key(const varve_replica *replica, varve_entity origin) {
    return varve_hash_pair(replica->mentions.seed, origin);
}

/* The id under which the client has an entity of the server's, or 0. */
uint32_t varve_replica_find(const varve_replica *replica, varve_entity origin);

/* Whether an entity is the one that the replica made for this origin. */
bool varve_replica_made(const varve_replica *replica, varve_entity entity, varve_entity origin);

static inline varve_held_value *varve_held_in(varve_held_value *values, uint32_t channel) {
    while (values && values->channel != channel) {
        values = values->next;
    }
    return values;
}

/* Frees a value that is in no index, and its earlier samples. NULL is fine. */
void varve_held_release(varve_replica *replica, varve_held_value *value);

/* Sets the id of a wire id, and returns whether it has one. */
bool varve_remotes_find(const varve_replica *replica, uint32_t wire_id, uint32_t *id);

/* Gives an id to a wire id that has none. False after a failure. */
bool varve_remotes_add(varve_reception *work, uint32_t wire_id, uint32_t *id);

/* Takes back the ids that a reception gave out. */
void varve_remotes_undo(const varve_reception *work);

/* The bytes that count against `max_bytes`. */
uint64_t varve_remotes_bytes(const varve_replica *replica);

/* Counts what the world's storage has gained or lost since it had `before` bytes. */
void varve_remotes_count_growth(varve_replica *replica, uint64_t before);

/* Frees what entities that went or moved have left behind, in the replica and in its world. It is a
 * structural call of its own, and reports only to the world. */
void varve_remotes_make_room(varve_replica *replica);

/* Finds or adds the change of an id that the replica has room for. NULL after a failure. */
varve_remote_change *varve_reception_change(varve_reception *work, uint32_t id);

/* The change that brings an entity of this origin, or NULL. */
varve_remote_change *varve_reception_arrival(const varve_reception *work, varve_entity origin);

/* Reads the rest of a packet's body. */
void varve_receive_records(varve_reception *work);

/* Makes the changes that take away all that the server has sent. */
void varve_receive_farewell(varve_reception *work);

/* Drafts the changes and commits them, inside a structural call. Then it frees what was not kept, but for the
 * arena. A failure of the reader's is reported only to `cause`. */
varve_status varve_reception_apply(varve_reception *work);

/* Notes the packet as come, unless it is incomplete. */
void varve_replica_note_packet(varve_replica *replica, const varve_reception *work);

#endif
