/* The zoo, with all its kinds of state, over links that lose, repeat and reorder. */
#include "tests/model/seeds.h"
#include "tests/serialize/net/replication/likeness.h"
#include "tests/serialize/net/replication/safari.h"
#include "tests/support/fixture.h"
#include "tools/demo/random.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CLIENTS = 3,
    LINK_ROOM = 1024,
    LONGEST_DELAY = 6,
    CRAMPED_BYTES = 300000
};

typedef struct datagram {
    void *data;
    size_t size;
    uint32_t due;
    bool is_ack;
} datagram;

typedef struct client {
    zoo z;
    varve_viewer *viewer;
    varve_replica *replica;
    varve_viewer_desc desc;
    varve_entity own; /* an entity that the server knows nothing of */
    uint32_t loss;    /* in per cent */
    datagram link[LINK_ROOM];
    size_t link_count;
} client;

typedef struct game {
    zoo z;
    counter memory;
    demo_random random;
    varve_replicated_type types[SAFARI_TYPES];
    varve_replicator *replicator;
    varve_snapshot *saved;
    client clients[CLIENTS];
    uint32_t now;
    bool is_calm;      /* nothing is lost or late */
    bool lacks_memory; /* now and then */
    bool lacks_room;   /* in the clients, for all but a small view */
    size_t exact_ticks, failures, partial_reads;
} game;

static uint32_t below(game *g, size_t limit) {
    return demo_random_below(&g->random, (uint32_t)limit);
}

static void arm(game *g) {
    if (g->lacks_memory && !g->is_calm && below(g, 3) == 0) {
        counter_fail_at(&g->memory, 1 + below(g, 1U << below(g, 7)));
    }
}

/* Returns whether the call took effect. */
static bool judge(game *g, varve_world *world, varve_status status) {
    const size_t failures = counter_recover(&g->memory);
    g->failures += status != VARVE_OK;
    if (failures == 0 || status != VARVE_ERR_MEMORY) {
        CHECK_OK(world, status);
    }
    return status == VARVE_OK;
}

static void post(game *g, client *c, varve_packet packet, bool is_ack) {
    const uint32_t copies = g->is_calm ? 1 : below(g, 100) < c->loss ? 0 : 1 + (below(g, 8) == 0);
    for (uint32_t i = 0; i < copies && c->link_count < LINK_ROOM; i++) {
        const uint32_t delay = g->is_calm || c->loss == 0 ? 0 : below(g, LONGEST_DELAY);
        c->link[c->link_count++] = (datagram){memcpy(malloc(packet.size), packet.data, packet.size),
                                              packet.size, g->now + delay, is_ack};
    }
}

static void read_packet(game *g, client *c, datagram packet) {
    varve_world *world = c->z.world;
    const uint64_t before = g->lacks_memory || g->lacks_room ? varve_checksum(world, 0) : 0;
    const size_t held = varve_replica_measure(c->replica).entity_count;
    arm(g);
    const varve_status status = varve_replica_read(c->replica, packet.data, packet.size);
    if (g->lacks_room && (status == VARVE_ERR_LIMIT || status == VARVE_ERR_PARTIAL)) {
        counter_recover(&g->memory);
        CHECK_FAILED(world, status, status, "more than the limit");
        CHECK_LE(varve_replica_measure(c->replica).entity_count, held);
        CHECK(status == VARVE_ERR_PARTIAL || varve_checksum(world, 0) == before);
        g->partial_reads += status == VARVE_ERR_PARTIAL;
    } else if (!judge(g, world, status)) {
        CHECK_EQ(varve_checksum(world, 0), before);
    }
}

static void deliver(game *g, client *c) {
    for (size_t i = 0; i < c->link_count;) {
        const datagram arrived = c->link[i];
        if (arrived.due > g->now) {
            i++;
            continue;
        }
        c->link[i] = c->link[--c->link_count];
        if (arrived.is_ack) {
            CHECK_OK(g->z.world, varve_viewer_read_ack(c->viewer, arrived.data, arrived.size));
        } else {
            read_packet(g, c, arrived);
        }
        free(arrived.data);
    }
}

static void connect_client(game *g, client *c) {
    static const size_t sizes[] = {VARVE_MIN_PACKET_SIZE, 300, 1200, 9000};
    c->desc = (varve_viewer_desc){.packet_size = sizes[below(g, LENGTH(sizes))],
                                  .budget = below(g, 2) ? 0 : 1000 + below(g, 4000),
                                  .see_all = below(g, 3) == 0 && !g->lacks_room,
                                  .session = 1 + g->now};
    c->loss = 20 * below(g, 3);
    CHECK((c->viewer = varve_viewer_create(g->replicator, &c->desc)) != NULL);
}

static void disconnect_client(client *c) {
    varve_viewer_destroy(c->viewer);
    while (c->link_count > 0) {
        free(c->link[--c->link_count].data);
    }
    CHECK_OK(c->z.world, varve_replica_reset(c->replica));
    CHECK_EQ(varve_entity_count(c->z.world), 1);
    CHECK(varve_is_alive(c->z.world, c->own));
}

static void edit_view(game *g, client *c) {
    varve_entity chosen[48];
    size_t count = 0;
    const uint32_t way = below(g, 8);
    for (size_t left = way == 0 ? LENGTH(chosen) : below(g, 4); left > 0; left--) {
        chosen[count] = varve_entity_at(g->z.world, 1 + below(g, varve_entity_count(g->z.world) + 2));
        count += chosen[count] != 0;
    }
    arm(g);
    const varve_status status = (way == 0  ? varve_viewer_set_view
                                 : way < 5 ? varve_viewer_show
                                           : varve_viewer_hide)(c->viewer, chosen, count);
    for (size_t i = 0, done = judge(g, g->z.world, status) ? count : 0; i < done; i++) {
        CHECK_EQ(varve_viewer_can_see(c->viewer, chosen[i]), way < 5);
    }
    if (count > 0 && varve_viewer_can_see(c->viewer, chosen[0])) {
        CHECK_OK(g->z.world, varve_viewer_set_priority(c->viewer, chosen[0], 0.5F + (float)below(g, 4)));
        CHECK_OK(g->z.world, varve_viewer_confirm_input(c->viewer, chosen[0], below(g, 3)));
    }
}

/* Returns whether the client says that it has all of the present tick, and then checks that. */
static bool serve(game *g, client *c) {
    varve_packets packets;
    size_t total = 0;
    arm(g);
    const bool is_written = judge(g, g->z.world, varve_viewer_write(c->viewer, &packets));
    for (size_t i = 0; i < packets.count; i++) {
        CHECK_LE(packets.items[i].size, c->desc.packet_size);
        total += packets.items[i].size;
        post(g, c, packets.items[i], false);
    }
    CHECK(!is_written || (packets.count > 0 && (!c->desc.budget || total <= c->desc.budget)));
    deliver(g, c);
    post(g, c, varve_replica_write_ack(c->replica), true);
    if (varve_replica_measure(c->replica).complete_tick != varve_replicator_tick_count(g->replicator)) {
        return false;
    }
    likeness pair = {g->z.world, c->z.world, c->viewer, c->replica, g->types, SAFARI_TYPES, ""};
    if (likeness_check(&pair)) {
        FAIL("at tick %u, client %d: %s", g->now, (int)(c - g->clients), pair.difference);
    }
    g->exact_ticks++;
    return true;
}

static bool declare_nothing(varve_world *world, void *user) {
    (void)world, (void)user;
    return true;
}

/* Every entity that has an interpolated value can be drawn straight after a reload. */
static void reload(game *g, const client *c) {
    const varve_module_desc module = {.name = "game", .setup = declare_nothing};
    varve_world *world = c->z.world;
    CHECK_OK(g->z.world, varve_module_load(g->z.world, &module, NULL));
    CHECK_OK(world, varve_module_load(world, &module, NULL));
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        CHECK_EQ(varve_replica_interpolate(c->replica, entity, c->z.types[ZOO_SPOT], g->now, &(Spot){0}),
                 varve_has(world, entity, c->z.types[ZOO_SPOT]));
    }
}

/* Gives each client a view of about one entity in `stride`. */
static void thin_views(game *g, uint32_t stride) {
    for (client *c = g->clients; c < g->clients + CLIENTS; c++) {
        CHECK_OK(g->z.world, varve_viewer_set_view(c->viewer, NULL, 0));
        for (varve_entity entity = 0; (entity = varve_next_entity(g->z.world, entity));) {
            if (below(g, stride) == 0 &&
                (stride == 1 || !varve_has(g->z.world, entity, g->z.types[ZOO_PADDOCK]))) {
                CHECK_OK(g->z.world, varve_viewer_show(c->viewer, &entity, 1));
            }
        }
    }
}

static void disturb(game *g) {
    const uint32_t choice = below(g, 60);
    if (choice < 3) {
        varve_snapshot_destroy(g->saved);
        g->saved = varve_snapshot_take(g->z.world, 0);
    } else if (choice < 5 && g->saved) {
        CHECK_OK(g->z.world, varve_snapshot_restore(g->z.world, g->saved, 0));
    } else if (choice == 5) {
        CHECK_OK(g->z.world, varve_world_compact(g->z.world));
    } else if (choice == 6) {
        client *c = &g->clients[below(g, CLIENTS)];
        disconnect_client(c);
        connect_client(g, c);
    } else if (choice == 7) {
        reload(g, &g->clients[below(g, CLIENTS)]);
    }
    zoo_play(&g->z, below(g, 3) ? below(g, 12) : 0);
}

/* Returns whether every client has all of the tick. */
static bool play_tick(game *g) {
    g->now++;
    if (!g->is_calm) {
        disturb(g);
    }
    for (client *c = g->clients; !g->is_calm && c < g->clients + CLIENTS; c++) {
        if (!c->desc.see_all && below(g, 2)) {
            edit_view(g, c);
        }
    }
    do {
        arm(g);
    } while (!judge(g, g->z.world, varve_replicator_update(g->replicator)));
    bool is_exact = true;
    for (client *c = g->clients; c < g->clients + CLIENTS; c++) {
        if (!g->is_calm && !c->desc.see_all && below(g, 3) == 0) {
            edit_view(g, c);
        }
        is_exact &= (g->is_calm || below(g, 10) > 0) && serve(g, c);
    }
    return is_exact;
}

static void open_game(game *g, uint64_t seed) {
    const varve_allocator allocator = counter_allocator(&g->memory);
    g->random.state = seed;
    zoo_open(&g->z, &(varve_world_desc){.allocator = allocator, .chunk_size = seed % 2 ? 512 : 0}, 0);
    g->z.random += seed;
    zoo_spawn(&g->z, seed % 3 && !g->lacks_room ? 30 : 150);
    safari_list_types(&g->z, false, g->types);
    g->replicator = varve_replicator_create(g->z.world, &(varve_replicator_desc){g->types, SAFARI_TYPES});
    for (size_t i = 0; i < CLIENTS; i++) {
        client *c = &g->clients[i];
        varve_replicated_type types[SAFARI_TYPES];
        zoo_open(&c->z, &(varve_world_desc){.allocator = allocator, .chunk_size = g->lacks_room ? 512 : 0},
                 1 + 3 * i);
        safari_list_types(&c->z, false, types);
        c->own = varve_create(c->z.world);
        c->replica = varve_replica_create(
            c->z.world, &(varve_replica_desc){types, SAFARI_TYPES, .samples = 3,
                                              .max_bytes = g->lacks_room ? CRAMPED_BYTES : 0});
        connect_client(g, c);
    }
}

static void run_seeds(uint64_t count, bool lacks_memory, bool lacks_room) {
    const seed_range seeds = seeds_to_run(count);
    size_t exact_ticks = 0, failures = 0, partial_reads = 0;
    for (uint64_t seed = seeds.first; seed - seeds.first < seeds.count; seed++) {
        game *g = calloc(1, sizeof *g);
        check_context("VARVE_MODEL_SEED=%" PRIu64, seed);
        g->lacks_memory = lacks_memory;
        g->lacks_room = lacks_room;
        open_game(g, seed);
        for (int round = 0; round < 3; round++) {
            g->is_calm = false;
            if (lacks_room) {
                thin_views(g, 1);
            }
            for (int i = 0; i < 30; i++) {
                play_tick(g);
            }
            if (lacks_room) {
                thin_views(g, 50);
            }
            g->is_calm = true;
            for (int waited = 0; !play_tick(g); waited++) {
                CHECK_LE(waited, 600);
            }
        }
        for (client *c = g->clients; c < g->clients + CLIENTS; c++) {
            CHECK_VALID(c->z.world);
            disconnect_client(c);
            varve_world_destroy(c->z.world);
        }
        varve_snapshot_destroy(g->saved);
        varve_world_destroy(g->z.world);
        CHECK_EQ(g->memory.live_bytes, 0);
        exact_ticks += g->exact_ticks;
        failures += g->failures;
        partial_reads += g->partial_reads;
        free(g);
    }
    CHECK_LE(9 * seeds.count, exact_ticks);
    CHECK_LE(lacks_memory ? 10 * seeds.count : 0, failures);
    CHECK_LE(lacks_room ? seeds.count : 0, partial_reads);
}

Test(replication_lossy, clients_converge_and_know_when_they_have) {
    run_seeds(6, false, false);
}

Test(replication_lossy, a_failed_allocation_on_either_side_loses_nothing) {
    run_seeds(4, true, false);
}

Test(replication_lossy, clients_that_were_full_catch_up_once_their_views_shrink) {
    run_seeds(2, true, true);
}
