/* varve's tasks on the crowd: its world, its frame, and a history to roll it back with. */
#include <stdio.h>
#include <string.h>

#include <varve/net.h>

#include "benchmarks/adapters/hash.h"
#include "benchmarks/adapters/varve_scene.h"
#include "benchmarks/scenes/crowd.h"
#include "benchmarks/scenes/netcode.h"

typedef struct Inventory {
    varve_list items;
} Inventory;

typedef struct crowd_world {
    const bench_trial *trial;
    crowd_plan plan;
    varve_world *world;
    varve_history *history;
    varve_component position, velocity, kind, status, inventory, map;
    varve_component extras[CROWD_EXTRAS];
    const varve_query *movers;
} crowd_world;

/* A type of 32-bit words, declared and without padding. */
static varve_component register_words(varve_world *world, const char *name, size_t size) {
    const varve_field words = {
        .name = "words", .kind = VARVE_U32, .size = size, .count = size / sizeof(uint32_t)};
    return varve_register(
        world,
        &(varve_component_desc){
            .name = name, .size = size, .align = sizeof(uint32_t), .fields = &words, .field_count = 1});
}

static void register_types(crowd_world *crowd) {
    varve_world *world = crowd->world;
    crowd->position = register_words(world, "Position", sizeof(Position));
    crowd->velocity = register_words(world, "Velocity", sizeof(Velocity));
    crowd->kind = register_words(world, "Kind", sizeof(uint32_t));
    crowd->status = register_words(world, "Status", CROWD_STATUS_BYTES);
    crowd->inventory =
        VARVE_COMPONENT(world, Inventory, VARVE_LIST_FIELD(Inventory, items, uint32_t, VARVE_U32));
    crowd->map = register_words(world, "Tiles", CROWD_MAP_BYTES);
    for (int i = 0; i < CROWD_EXTRAS; i++) {
        char name[16];
        snprintf(name, sizeof name, "Extra%d", i);
        crowd->extras[i] = register_words(world, name, crowd_extra_size((size_t)i));
    }
}

/* The serial number decides the actor's name and values. */
static void spawn(const crowd_world *crowd, uint32_t kind_number, bool has_status, uint32_t serial) {
    crowd_values own = crowd_values_of(serial);
    uint32_t *words = own.words;
    const varve_string name = {.text = own.name};
    const Position position = position_of(serial);
    const Velocity velocity = velocity_of(0);
    const Inventory inventory = {{.items = words, .count = CROWD_ITEMS}};

    const crowd_kind *kind = &crowd->plan.kinds[kind_number];
    varve_value values[CROWD_MOST_COMPONENTS] = {
        {crowd->position, &position}, {crowd->kind, &kind_number}, {VARVE_NAME, &name}};
    size_t count = 3;
    if (kind->moves) {
        values[count++] = (varve_value){crowd->velocity, &velocity};
    }
    if (kind->carries) {
        values[count++] = (varve_value){crowd->inventory, &inventory};
    }
    if (has_status) {
        values[count++] = (varve_value){crowd->status, words};
    }
    for (size_t i = 0; i < kind->extra_count; i++) {
        values[count++] = (varve_value){crowd->extras[kind->extras[i]], words};
    }
    varve_spawn(crowd->world, values, count);
}

static crowd_world open_crowd(bench_trial *trial) {
    crowd_world crowd = {.trial = trial, .plan = crowd_make_plan(trial), .world = scene_world(trial, NULL)};
    register_types(&crowd);
    crowd.movers = varve_query_get(crowd.world, &(varve_query_desc){.terms = {{crowd.position, VARVE_WRITE},
                                                                              {crowd.velocity, VARVE_READ}}});
    for (uint32_t i = 0; i < trial->entities; i++) {
        spawn(&crowd, crowd_kind_at(trial, i), i % 2, i);
    }
    if (trial->workload->has_map) {
        varve_resource_set(crowd.world, crowd.map, NULL);
    }
    return crowd;
}

/* A replacement takes the slot that was just freed, so the actors always fill the slots from 1 on. */
static void churn(const crowd_world *crowd, uint64_t *random) {
    varve_world *world = crowd->world;
    for (size_t i = 0; i < crowd_churn(crowd->trial); i++) {
        const varve_entity actor = varve_entity_at(world, 1 + crowd_random(random, crowd->trial->entities));
        trial_check(crowd->trial, actor != 0, "an actor's slot is empty");
        const bool has_status = varve_has(world, actor, crowd->status);
        if (i % 2) {
            const uint32_t kind = *(const uint32_t *)varve_get(world, actor, crowd->kind);
            varve_destroy(world, actor);
            spawn(crowd, kind, has_status, crowd_random(random, CROWD_SERIAL_LIMIT));
        } else if (has_status) {
            varve_remove(world, actor, crowd->status);
        } else {
            varve_add(world, actor, crowd->status, NULL);
        }
    }
}

static void dig(const crowd_world *crowd, uint64_t *random) {
    for (int i = 0; i < CROWD_TILES_PER_FRAME; i++) {
        const size_t offset = crowd_random(random, CROWD_MAP_BYTES);
        unsigned char *tile = varve_resource_mut_range(crowd->world, crowd->map, offset, 1);
        ++*tile;
    }
}

static void simulate(void *state, uint64_t frame) {
    const crowd_world *crowd = state;
    uint64_t random = crowd_seed(frame);
    scene_step(crowd->movers);
    churn(crowd, &random);
    if (crowd->trial->workload->has_map) {
        dig(crowd, &random);
    }
}

static void open_ring(void *state, size_t frames) {
    crowd_world *crowd = state;
    crowd->history = varve_history_create(crowd->world, &(varve_history_desc){.max_frames = frames});
}

static void record(void *state, uint64_t frame) {
    const crowd_world *crowd = state;
    varve_history_record(crowd->history, frame);
}

static uint64_t checksum(void *state) {
    const crowd_world *crowd = state;
    return varve_checksum(crowd->world, 0);
}

static void restore(void *state, uint64_t frame) {
    const crowd_world *crowd = state;
    varve_history_restore(crowd->history, frame, 0);
}

/* A new world has no cached hashes and shares nothing, so it shows a write that the history or the checksum
 * missed in both the play and the replay. */
static void check_newest_frame(bench_trial *trial, const crowd_world *crowd) {
    const uint64_t newest = varve_history_measure(crowd->history).newest;
    varve_world *copy = scene_world(trial, crowd->world);
    varve_snapshot_restore(copy, varve_history_snapshot(crowd->history, newest), 0);
    trial_check(trial, varve_count(copy, VARVE_NAME) == trial->entities, "the count of actors is wrong");
    trial_check(trial, varve_checksum(copy, 0) == varve_checksum(crowd->world, 0),
                "a copy of the newest frame has another checksum");
}

static void run(bench_trial *trial, void (*measure)(bench_trial *, const netcode_game *)) {
    crowd_world crowd = open_crowd(trial);
    measure(trial, &(netcode_game){&crowd, open_ring, simulate, record, checksum, restore});
    check_newest_frame(trial, &crowd);
}

void task_crowd_record(bench_trial *trial) {
    run(trial, netcode_measure_record);
}

void task_crowd_rollback(bench_trial *trial) {
    run(trial, netcode_measure_rollback);
}

void task_crowd_memory(bench_trial *trial) {
    run(trial, netcode_measure_memory);
}

/* The sender's snapshots are not timed, as the floor's copy of the frame before is not. */
void task_crowd_delta(bench_trial *trial) {
    crowd_world crowd = open_crowd(trial);
    varve_world *receiver = scene_world(trial, crowd.world);
    varve_snapshot *before = varve_snapshot_take(crowd.world, 0);
    varve_bytes delta = {0};
    varve_delta_write(NULL, before, &delta, NULL, NULL);
    varve_delta_apply(receiver, delta.data, delta.size, 0);
    while (crowd_next_delta(trial)) {
        simulate(&crowd, trial->pass);
        varve_snapshot *after = varve_snapshot_take(crowd.world, 0);
        crowd_start_delta(trial);
        varve_delta_write(before, after, &delta, NULL, NULL);
        varve_delta_apply(receiver, delta.data, delta.size, 0);
        crowd_stop_delta(trial, delta.size);
        varve_snapshot_destroy(before);
        before = after;
    }
    trial_check(trial, varve_checksum(receiver, 0) == varve_checksum(crowd.world, 0),
                "the receiver has another checksum");
}

varve_world *crowd_play_into(bench_trial *trial, varve_recorder *recorder, uint64_t frames) {
    crowd_world crowd = open_crowd(trial);
    for (uint64_t frame = 0; frame < frames; frame++) {
        simulate(&crowd, frame);
        varve_snapshot *snapshot = varve_snapshot_take(crowd.world, 0);
        varve_recorder_add(recorder, frame, snapshot, NULL, 0, NULL);
        varve_snapshot_destroy(snapshot);
    }
    return crowd.world;
}

/* ---- Replication ---- */

typedef struct crowd_server {
    crowd_world crowd;
    varve_replicated_type types[CROWD_EXTRAS + 6];
    varve_replicator *replicator;
    varve_viewer *viewers[CROWD_CLIENTS];
    uint64_t sent[CROWD_CLIENTS]; /* packets */
    uint64_t *seen_by;            /* by index: a bit for each client */
    varve_entity *actors;         /* by index, as the clients have been shown them */
    uint32_t *replaced;           /* the indices of this tick's */
    unsigned char acks[CROWD_CLIENTS][160];
    size_t ack_sizes[CROWD_CLIENTS];
} crowd_server;

static void open_server(bench_trial *trial, crowd_server *server) {
    const crowd_world *crowd = &server->crowd;
    const varve_component own[] = {crowd->position, crowd->velocity,  crowd->kind,
                                   crowd->status,   crowd->inventory, VARVE_NAME};
    for (size_t i = 0; i < CROWD_EXTRAS + 6; i++) {
        server->types[i].component = i < CROWD_EXTRAS ? crowd->extras[i] : own[i - CROWD_EXTRAS];
    }
    server->replicator =
        varve_replicator_create(crowd->world, &(varve_replicator_desc){server->types, CROWD_EXTRAS + 6});
    server->seen_by = trial_array(trial, trial->entities, sizeof *server->seen_by);
    server->actors = trial_array(trial, trial->entities, sizeof *server->actors);
    server->replaced = trial_array(trial, trial->entities, sizeof *server->replaced);
    const crowd_view *views = crowd_make_views(trial);
    for (uint32_t client = 0; client < CROWD_CLIENTS; client++) {
        server->viewers[client] =
            varve_viewer_create(server->replicator, &(varve_viewer_desc){.packet_size = CROWD_PACKET_BYTES,
                                                                         .session = 1 + client});
        for (size_t i = 0; i < views[client].count; i++) {
            const uint32_t index = views[client].indices[i];
            server->seen_by[index] |= (uint64_t)1 << client;
            server->actors[index] = varve_entity_at(crowd->world, 1 + index);
            varve_viewer_show(server->viewers[client], &server->actors[index], 1);
        }
    }
}

/* A game knows what it has spawned, so this is not timed. */
static size_t list_replaced(const crowd_server *server) {
    size_t count = 0;
    for (uint32_t i = 0; i < server->crowd.trial->entities; i++) {
        const varve_entity actor = varve_entity_at(server->crowd.world, 1 + i);
        server->replaced[count] = i;
        count += server->actors[i] != actor;
        server->actors[i] = actor;
    }
    return count;
}

/* What a client that has had all its packets sends, as docs/wire-formats.md specifies it. To run 64 replicas
 * in this process would leave the caches as no server finds them. */
static void write_ack(crowd_server *server, uint32_t client, size_t packet_count) {
    unsigned char *ack = memcpy(server->acks[client], "\x89VRA\1\0\0\0\0\0", 10), *at = ack + 11;
    ack[6] = (unsigned char)(1 + client);
    for (uint64_t left = server->sent[client] += packet_count; left > 0; left >>= 7) {
        *at++ = (unsigned char)(left > 0x7f ? left | 0x80 : left);
    }
    const size_t bitmap_size = packet_count / 8 + 4;
    *at++ = (unsigned char)bitmap_size;
    at = (unsigned char *)memset(at, 0xff, bitmap_size) + bitmap_size;
    ack[10] = (unsigned char)(at - ack - 11);
    const uint64_t hash = XXH3_64bits(ack, (size_t)(at - ack));
    memcpy(at, &hash, sizeof hash);
    server->ack_sizes[client] = (size_t)(at - ack) + sizeof hash;
}

/* Returns the last client's packets. */
static varve_packets serve(crowd_server *server, size_t replaced_count, size_t packet_counts[CROWD_CLIENTS]) {
    for (const uint32_t *index = server->replaced; index < server->replaced + replaced_count; index++) {
        for (uint64_t clients = server->seen_by[*index]; clients; clients &= clients - 1) {
            varve_viewer_show(server->viewers[__builtin_ctzll(clients)], &server->actors[*index], 1);
        }
    }
    varve_replicator_update(server->replicator);
    varve_packets packets;
    for (size_t client = 0; client < CROWD_CLIENTS; client++) {
        if (server->ack_sizes[client] > 0) {
            varve_viewer_read_ack(server->viewers[client], server->acks[client], server->ack_sizes[client]);
        }
        varve_viewer_write(server->viewers[client], &packets);
        packet_counts[client] = packets.count;
    }
    return packets;
}

static void check_client(const crowd_server *server, const varve_world *world, const varve_replica *replica) {
    const crowd_world *crowd = &server->crowd;
    size_t seen = 0;
    for (uint32_t i = 0; i < crowd->trial->entities; i++) {
        const varve_entity actor = server->actors[i], copy = varve_replica_entity(replica, actor);
        bool agrees = (copy != 0) == server->seen_by[i] >> (CROWD_CLIENTS - 1);
        agrees &= !copy ||
                  (strcmp(varve_name(world, copy), varve_name(crowd->world, actor)) == 0 &&
                   varve_has(world, copy, crowd->status) == varve_has(crowd->world, actor, crowd->status) &&
                   memcmp(varve_get(world, copy, crowd->position),
                          varve_get(crowd->world, actor, crowd->position), sizeof(uint32_t[3])) == 0);
        trial_check(crowd->trial, agrees, "a client's actor differs");
        seen += copy != 0;
    }
    trial_check(crowd->trial, seen == varve_entity_count(world), "a client has an actor too many");
}

/* The server's whole tick is timed: its views, the update, the acknowledgements and the packets. One client
 * is real, to check the result. */
void task_crowd_replicate(bench_trial *trial) {
    crowd_server *server = trial_array(trial, 1, sizeof *server);
    server->crowd = open_crowd(trial);
    open_server(trial, server);
    varve_world *world = scene_world(trial, server->crowd.world);
    varve_replica *replica = varve_replica_create(
        world, &(varve_replica_desc){.types = server->types, .type_count = CROWD_EXTRAS + 6});
    while (crowd_next_tick(trial)) {
        size_t packet_counts[CROWD_CLIENTS];
        simulate(&server->crowd, trial->pass);
        const size_t replaced_count = list_replaced(server);
        trial_start(trial);
        const varve_packets packets = serve(server, replaced_count, packet_counts);
        trial_stop(trial);
        for (size_t i = 0; i < packets.count; i++) {
            varve_replica_read(replica, packets.items[i].data, packets.items[i].size);
        }
        for (uint32_t client = 0; client < CROWD_CLIENTS; client++) {
            write_ack(server, client, packet_counts[client]);
        }
    }
    check_client(server, world, replica);
}
