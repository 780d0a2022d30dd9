/* A replica that reaches its `max_bytes`. */
#include "tests/serialize/net/replication/duo.h"

enum {
    LIMIT = 300000,
    CROWD = 8000 /* over ten times what fits */
};

static void open_cramped(duo *d, varve_viewer_desc viewer) {
    duo_open(d);
    duo_connect(d, (duo_type[]){{.name = "Position"}, {.name = "Target"}, {0}}, viewer,
                (varve_replica_desc){.max_bytes = LIMIT});
}

/* A tick whose packets may be refused. Returns whether the client has all of it. */
static bool try_tick(duo *d) {
    const varve_packets packets = duo_write(d);
    for (size_t i = 0; i < packets.count; i++) {
        const varve_status status =
            varve_replica_read(d->replica, packets.items[i].data, packets.items[i].size);
        CHECK(status == VARVE_OK || status == VARVE_ERR_LIMIT || status == VARVE_ERR_PARTIAL);
    }
    duo_acknowledge(d);
    return varve_replica_measure(d->replica).complete_tick == varve_replicator_tick_count(d->replicator);
}

/* Shows one more entity a tick, from slot 1 on, until the client has no room. Returns how many it has. */
static size_t fill(duo *d) {
    do {
        duo_spawn(d, 0);
    } while (try_tick(d));
    CHECK_ERROR(varve_last_error(d->client.world), VARVE_ERR_LIMIT, "the limit of 300000 bytes");
    return varve_replica_measure(d->replica).entity_count;
}

Test(replication_room, a_server_cannot_make_a_client_hold_more_than_its_limit) {
    duo d;
    open_cramped(&d, (varve_viewer_desc){0});
    const size_t before = d.client.memory.live_bytes;
    varve_status status = VARVE_OK;
    while (status == VARVE_OK) {
        for (int i = 0; i < 50; i++) {
            duo_spawn(&d, 0);
        }
        const varve_packet packet = duo_write(&d).items[0];
        status = varve_replica_read(d.replica, packet.data, packet.size);
        duo_acknowledge(&d);
        CHECK_LE(d.client.memory.live_bytes - before, 2 * LIMIT);
    }
    CHECK_FAILED(d.client.world, status, VARVE_ERR_LIMIT, "the limit of 300000 bytes");
    CHECK_LE(200, varve_replica_measure(d.replica).entity_count);
    duo_close(&d);
}

Test(replication_room, the_departures_of_a_packet_that_does_not_fit_are_applied) {
    duo d;
    open_cramped(&d, (varve_viewer_desc){0});
    const size_t held = fill(&d);
    const varve_entity first = varve_entity_at(d.server.world, 1), last = duo_spawn(&d, 7);
    for (int i = 0; i < 20; i++) {
        duo_spawn(&d, 0);
    }
    varve_viewer_hide(d.viewer, &first, 1);
    const forgery mixed = duo_hold(&d);
    CHECK_FAILS(d.client.world, varve_replica_read(d.replica, mixed.data, mixed.size), VARVE_ERR_PARTIAL,
                "but for its departures: it asks for more than the limit of 300000 bytes");
    const varve_replica_stats stats = varve_replica_measure(d.replica);
    CHECK(stats.entity_count == held - 1 && stats.complete_tick < stats.tick);
    CHECK(!varve_replica_entity(d.replica, first) && !varve_replica_entity(d.replica, last));
    forgery_free(mixed);

    /* That packet was not acknowledged, so what it lacked comes again. */
    duo_acknowledge(&d);
    varve_viewer_set_view(d.viewer, (varve_entity[]){first, last}, 2);
    for (int waited = 0; !try_tick(&d); waited++) {
        CHECK_LE(waited, 3);
    }
    CHECK(duo_get(&d, first, "Position") && ((const Position *)duo_get(&d, last, "Position"))->x == 7);
    CHECK_EQ(varve_replica_measure(d.replica).entity_count, 2);
    duo_close(&d);
}

Test(replication_room, a_replica_catches_up_with_any_part_of_a_view_that_was_far_too_large) {
    enum {
        KEPT = 250,
        STRIDE = CROWD / KEPT
    };
    for (size_t budget = 0; budget <= 4000; budget += 4000) {
        duo d;
        open_cramped(&d, (varve_viewer_desc){.budget = budget});
        const size_t before = d.client.memory.live_bytes;
        for (int round = 0; round < 2; round++) {
            varve_entity kept[KEPT];
            for (int i = 0; i < CROWD; i++) {
                kept[i / STRIDE] = duo_spawn(&d, (float)i);
            }
            for (int tick = 0; tick < (budget ? 40 : 2); tick++) {
                CHECK(!try_tick(&d));
            }
            varve_viewer_set_view(d.viewer, kept, KEPT);
            for (int waited = 0; !try_tick(&d); waited++) {
                CHECK_LE(waited, budget ? 30 : 4);
                CHECK_LE(d.client.memory.live_bytes - before, 2 * LIMIT);
            }
            CHECK_EQ(varve_replica_measure(d.replica).entity_count, KEPT);
            CHECK(((const Position *)duo_get(&d, kept[KEPT - 1], "Position"))->x == CROWD - 1);
        }
        duo_close(&d);
    }
}

Test(replication_room, tables_that_entities_have_moved_out_of_do_not_fill_a_replica) {
    enum {
        TAGS = 9
    };
    duo d;
    duo_open(&d);
    varve_replicated_type sent[TAGS], taken[TAGS];
    for (int i = 0; i < TAGS; i++) {
        const varve_component_desc tag = {.name = (char[]){'T', (char)('0' + i), 0}};
        sent[i] = (varve_replicated_type){.component = varve_register(d.server.world, &tag)};
        taken[i] = (varve_replicated_type){.component = varve_register(d.client.world, &tag)};
    }
    d.replicator = varve_replicator_create(d.server.world, &(varve_replicator_desc){sent, TAGS});
    d.viewer = varve_viewer_create(d.replicator, NULL);
    d.replica = varve_replica_create(
        d.client.world, &(varve_replica_desc){.types = taken, .type_count = TAGS, .max_bytes = LIMIT / 4});
    const varve_entity entity = duo_spawn(&d, 0);
    int refusals = 0;
    for (int set = 0; set < 1 << TAGS; set++) {
        for (int i = 0; i < TAGS; i++) {
            if (set >> i & 1) {
                varve_set(d.server.world, entity, sent[i].component, NULL);
            } else if (varve_has(d.server.world, entity, sent[i].component)) {
                varve_remove(d.server.world, entity, sent[i].component);
            }
        }
        if (!try_tick(&d)) {
            refusals++;
            CHECK(try_tick(&d));
        }
    }
    CHECK_LE(2, refusals);
    duo_close(&d);
}

Test(replication_room, a_late_packet_does_not_bring_back_an_entity_that_the_replica_has_forgotten) {
    duo d;
    open_cramped(&d, (varve_viewer_desc){0});
    const varve_entity never_had = duo_spawn(&d, 0);
    const forgery first = duo_hold(&d);
    varve_destroy(d.server.world, never_had);
    duo_tick(&d);
    duo_release(&d, first);
    CHECK_EQ(varve_replica_measure(d.replica).entity_count, 0);

    const varve_entity had = duo_spawn(&d, 0);
    const forgery second = duo_hold(&d);
    duo_tick(&d);
    varve_destroy(d.server.world, had);
    duo_tick(&d);
    duo_spawn(&d, 0); /* with the same id */
    for (int i = 0; i < CROWD / 4; i++) {
        duo_spawn(&d, 0);
    }
    const varve_packets packets = duo_write(&d);
    for (size_t i = packets.count; i-- > 1;) {
        varve_replica_read(d.replica, packets.items[i].data, packets.items[i].size);
    }
    CHECK_ERROR(varve_last_error(d.client.world), VARVE_ERR_LIMIT, "the limit");
    duo_release(&d, second);
    CHECK(!varve_replica_entity(d.replica, had));
    duo_close(&d);
}
