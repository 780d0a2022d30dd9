/* Replication: an authoritative server keeps each client's world in step with the part of its own that the
 * client may see, over a transport that loses, repeats and reorders packets. Part of net.h, and of the target
 * varve::net.
 *
 * The server has one replicator, and a viewer for each client. A client has a replica. Packets go from a
 * viewer to its replica, and acknowledgements come back. Both sides list the same types, in any order. A
 * "tick" here is the number of one of the replicator's updates, and not a varve_tick.
 *
 * Errors go to the world, and all calls are for its thread. Destroying a world frees its replicators and
 * replicas, so destroy none after that. */
#ifndef VARVE_REPLICATION_H
#define VARVE_REPLICATION_H

#include <varve/detail/net_linkage.h>
#include <varve/inspect.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_REPLICATION_VERSION 1u /**< of the format of packets and acknowledgements */

#define VARVE_MAX_REPLICATED_TYPES 2048u
#define VARVE_MIN_PACKET_SIZE 128u   /**< the least packet size, and the least budget */
#define VARVE_MAX_PACKET_SIZE 65000u /**< a replica refuses a larger packet */

/** Rounds floats to the nearest multiple of `step`, and sends each in the one to four bytes that its range
 * needs. A value outside the range is clamped, and NaN is sent as `min`. */
typedef struct varve_quantiser {
    /** The path of a float, or of an array or struct for all the floats in it, such as "body.speed". NULL is
     * the whole value. Floats in lists are not rounded. Of two quantisers for one float, the later counts. */
    const char *field;
    double min;
    double max;
    double step;
} varve_quantiser;

/** A type to replicate. All but `component` is optional. It may grow, so name the members that you set. */
typedef struct varve_replicated_type {
    varve_component component;
    /** Replicate the resource of this type to every client, and not the component. For both, list the type
     * twice. */
    bool resource VARVE_DETAIL_OPTIONAL;
    /** Clients keep its recent values, for varve_replica_interpolate. It has no strings, lists or hooks. */
    bool interpolated VARVE_DETAIL_OPTIONAL;
    const varve_quantiser *quantisers VARVE_DETAIL_OPTIONAL;
    size_t quantiser_count VARVE_DETAIL_OPTIONAL;
    /** The server has a resource of this type too, and means to keep it from clients. This only stops
     * varve_replicator_update from asking whether `resource` was forgotten. Clients need not set it. */
    bool private_resource VARVE_DETAIL_OPTIONAL;
} varve_replicated_type;

/** Bytes to send as one datagram. */
typedef struct varve_packet {
    const void *data;
    size_t size;
} varve_packet;

/* ---- The server ---- */

typedef struct varve_replicator varve_replicator;
typedef struct varve_viewer varve_viewer;

/** Options for a replicator. */
typedef struct varve_replicator_desc {
    const varve_replicated_type *types; /**< copied */
    size_t type_count;
} varve_replicator_desc;

/** Options for a viewer. */
typedef struct varve_viewer_desc {
    size_t packet_size VARVE_DETAIL_OPTIONAL; /**< the most bytes in a packet; 0 is 1,200 */
    size_t budget VARVE_DETAIL_OPTIONAL;      /**< the most bytes in a tick's packets; 0 is no limit */
    /** The client sees every entity that has a replicated component, and its view cannot be edited. Prefabs
     * and disabled entities are left out, unless that tag is replicated. */
    bool see_all VARVE_DETAIL_OPTIONAL;
    /** Tells this connection's packets from another's. 0 draws a random number. */
    uint32_t session VARVE_DETAIL_OPTIONAL;
} varve_viewer_desc;

/** A tick's packets for one client. They last until the next write for any viewer of that replicator. */
typedef struct varve_packets {
    const varve_packet *items;
    size_t count;
} varve_packets;

/** The state of a connection, as the server sees it. */
typedef struct varve_viewer_stats {
    size_t entity_count;        /**< in the client's view */
    size_t waiting_count;       /**< entities that had something to send, and no room, in the last write */
    size_t bytes;               /**< in the last write's packets */
    uint32_t acknowledged_tick; /**< the newest that the client has acknowledged a packet of, or 0 */
} varve_viewer_stats;

/** Makes a replicator for a server's world, or returns NULL. VARVE_ERR_ARGUMENT for a type that is local or
 * move-only, is listed twice or without its base, or has a quantiser that names no float. */
VARVE_NET_API varve_replicator *varve_replicator_create(varve_world *world,
                                                        const varve_replicator_desc *desc);

/** Destroys a replicator and its viewers. NULL is fine. */
VARVE_NET_API void varve_replicator_destroy(varve_replicator *replicator);

/** Begins the next tick: finds what has changed in the world, once for all clients. Entities that have
 * died leave every view. It calls varve_mark, so ask again for mutable pointers. If it fails, nothing can
 * be written until an update succeeds. VARVE_ERR_MISMATCH once a replicated type has been unregistered,
 * or reloaded with other fields: create the replicator again.
 *
 * VARVE_ERR_PARTIAL, once for each type, if the world has a resource of a type that is listed only as a
 * component, and no entity has had that component. The tick has begun, and the resource is not sent. List the
 * type with `resource` or with `private_resource`. */
VARVE_NET_API varve_status varve_replicator_update(varve_replicator *replicator);

/** The number of the present tick: how many updates there have been. A restore does not turn it back. */
VARVE_NET_API uint32_t varve_replicator_tick_count(const varve_replicator *replicator);

/** Makes a viewer for a client that has connected, or returns NULL. Its view is empty, unless the desc has
 * `see_all`. `desc` may be NULL. */
VARVE_NET_API varve_viewer *varve_viewer_create(varve_replicator *replicator, const varve_viewer_desc *desc);

/** Destroys the viewer of a client that has gone. NULL is fine. */
VARVE_NET_API void varve_viewer_destroy(varve_viewer *viewer);

/** Adds entities to a client's view, from its next write on. Those that are there already stay as they are.
 * VARVE_ERR_STALE if one is not alive. An observer may call it. */
VARVE_NET_API varve_status varve_viewer_show(varve_viewer *viewer, const varve_entity *entities,
                                             size_t count);

/** Takes entities out of a client's view: the client destroys them, and its references to them become 0.
 * Handles that are not in the view are ignored. An observer may call it. */
VARVE_NET_API varve_status varve_viewer_hide(varve_viewer *viewer, const varve_entity *entities,
                                             size_t count);

/** Makes a client's view exactly these entities, by showing and hiding those that differ. VARVE_ERR_STALE if
 * one is not alive. */
VARVE_NET_API varve_status varve_viewer_set_view(varve_viewer *viewer, const varve_entity *entities,
                                                 size_t count);

/** Whether an entity is in a client's view. Ask this about any handle that the client sends you. */
VARVE_NET_API bool varve_viewer_can_see(const varve_viewer *viewer, varve_entity entity);

/** Sets the priority of an entity in a view, or of VARVE_RESOURCES: from 0.001 to 1,000, and 1 to
 * begin with. When the budget is short, entities go in the order of their priority times the ticks that they
 * have waited, so none waits for ever. VARVE_ERR_MISSING if it is not in the view. */
VARVE_NET_API varve_status varve_viewer_set_priority(varve_viewer *viewer, varve_entity entity,
                                                     float priority);

/** Changes the most bytes in a tick's packets for this client. 0 is no limit. */
VARVE_NET_API varve_status varve_viewer_set_budget(varve_viewer *viewer, size_t budget);

/** Says that the client predicts this entity, and that the state which the next write sends, that of the last
 * update before it, includes the client's inputs up to this number. The client's `reconcile` hook then gets
 * that number with the state. 0 ends the prediction, and the client goes back to the server's values.
 * VARVE_ERR_MISSING if the entity is not in the view. */
VARVE_NET_API varve_status varve_viewer_confirm_input(varve_viewer *viewer, varve_entity entity,
                                                      uint64_t input);

/** Writes the present tick's packets for a client: the fields that have changed since it last acknowledged
 * each entity. There is at least one packet, and none for a second write in one tick. A client may skip
 * ticks. VARVE_ERR_MISSING if no update has succeeded, or the last one failed. */
VARVE_NET_API varve_status varve_viewer_write(varve_viewer *viewer, varve_packets *out);

/** Takes an acknowledgement from the client. Those that are repeated or late are fine. VARVE_ERR_FORMAT for
 * damaged bytes, and VARVE_ERR_MISMATCH for those of another session or of packets that were never sent. */
VARVE_NET_API varve_status varve_viewer_read_ack(varve_viewer *viewer, const void *data, size_t size);

/** The state of a viewer's connection. All zero for NULL. */
VARVE_NET_API varve_viewer_stats varve_viewer_measure(const varve_viewer *viewer);

/* ---- The client ---- */

typedef struct varve_replica varve_replica;

/** The argument of `reconcile`: a predicted entity that has been reset to the server's state. */
typedef struct varve_correction {
    varve_world *world;
    varve_entity entity; /**< the client's */
    uint64_t input;      /**< the last input that its state includes: see varve_viewer_confirm_input */
    uint32_t tick;       /**< the server's */
} varve_correction;

/** Options for a replica. */
typedef struct varve_replica_desc {
    const varve_replicated_type *types; /**< copied */
    size_t type_count;
    /** How many values of an interpolated type it keeps for each entity, from 2 to 1,024; 0 is 16. */
    uint32_t samples VARVE_DETAIL_OPTIONAL;
    /** The limit on the memory that the server can make it and its world hold; 0 is 256 MiB. Reading a packet
     * needs room within it too, so leave plenty to spare. See varve_replica_read. */
    uint64_t max_bytes VARVE_DETAIL_OPTIONAL;
    /** Called when a packet has put all of a predicted entity's replicated components back to the server's
     * values. Apply the later inputs again here. It may make any call but varve_world_destroy. */
    void (*reconcile)(const varve_correction *correction, void *user) VARVE_DETAIL_OPTIONAL;
    void *user VARVE_DETAIL_OPTIONAL;
} varve_replica_desc;

/** The state of a connection, as the client sees it. */
typedef struct varve_replica_stats {
    size_t entity_count; /**< that came from the server */
    uint32_t tick;       /**< the newest that a packet has come from, or 0 */
    /** The newest tick of which everything has come, or 0. While it equals `tick`, the client has exactly
     * what it may see of the server's world at that tick. */
    uint32_t complete_tick;
} varve_replica_stats;

/** Makes a replica in a client's world, which may have entities of its own, or returns NULL. It refuses the
 * types that varve_replicator_create does. Structural. */
VARVE_NET_API varve_replica *varve_replica_create(varve_world *world, const varve_replica_desc *desc);

/** Destroys a replica. Its entities stay in the world. NULL is fine. */
VARVE_NET_API void varve_replica_destroy(varve_replica *replica);

/** Destroys the entities and resources that came from the server, and makes the replica ready for another
 * connection, with its types as they are now. If it runs out of memory, call it again. Structural. */
VARVE_NET_API varve_status varve_replica_reset(varve_replica *replica);

/** Applies a packet, all or nothing. Packets may come in any order, or twice: what is out of date is ignored.
 * VARVE_ERR_FORMAT for damaged bytes, and VARVE_ERR_MISMATCH if the server has other types, or the packet is
 * of another session than the first. VARVE_ERR_PARTIAL if it is applied, but there was no memory to destroy
 * an entity: the next packet does that.
 *
 * A packet that would pass `max_bytes` is VARVE_ERR_LIMIT. If it also takes entities out of the view, that
 * much is applied, and it is VARVE_ERR_PARTIAL. Either way the server sends the rest again, and the replica
 * catches up once enough entities have left the view. Meanwhile it may call varve_world_compact. Structural.
 */
VARVE_NET_API varve_status varve_replica_read(varve_replica *replica, const void *data, size_t size);

/** Writes an acknowledgement of the recent packets, in at most 160 bytes. Send one about once a tick. It
 * cannot fail, and is empty only for a NULL replica. Its bytes last until the next is written. */
VARVE_NET_API varve_packet varve_replica_write_ack(varve_replica *replica);

/** The client's entity for a handle of the server's, or 0 if it has none. */
VARVE_NET_API varve_entity varve_replica_entity(const varve_replica *replica, varve_entity origin);

/** The server's handle for an entity of the client's, or 0 if it did not come from the server. */
VARVE_NET_API varve_entity varve_replica_origin(const varve_replica *replica, varve_entity entity);

/** Writes to `out` what an interpolated component, or with VARVE_RESOURCES a resource, was at a time in the
 * server's ticks. Floats are blended between the two samples around it, and other fields are the earlier
 * sample's. A time outside the samples gives the nearest. False if the entity has no such samples. Any number
 * of threads may call it at once.
 *
 * If the type is not listed as `interpolated`, it also reports VARVE_ERR_ARGUMENT to the world, on the
 * calling thread; and VARVE_ERR_MISMATCH once a reload has changed a replicated type. */
VARVE_NET_API bool varve_replica_interpolate(const varve_replica *replica, varve_entity entity,
                                             varve_component component, double tick, void *out);

/** Writes the two samples that varve_replica_interpolate would blend, and how far the time lies from the
 * first to the second, from 0 to 1. Use it for a blend of your own, as of angles. False if there are no
 * samples. It reports the errors that varve_replica_interpolate does. */
VARVE_NET_API bool varve_replica_samples(const varve_replica *replica, varve_entity entity,
                                         varve_component component, double tick, void *before, void *after,
                                         double *fraction);

/** The state of a replica's connection. All zero for NULL. */
VARVE_NET_API varve_replica_stats varve_replica_measure(const varve_replica *replica);

VARVE_END_DECLARATIONS

#endif
