/* Who sees what: views, references, parents and the budget. */
#include "tests/serialize/net/replication/duo.h"

static varve_entity copy_of(const duo *d, varve_entity entity) {
    return varve_replica_entity(d->replica, entity);
}

static varve_entity seen_target(const duo *d, varve_entity entity) {
    return ((const Target *)duo_get(d, entity, "Target"))->entity;
}

Test(replication_views, packets_are_the_same_whatever_lies_outside_the_view) {
    forgery packets[2];
    for (int run = 0; run < 2; run++) {
        duo d;
        duo_begin(&d, (varve_viewer_desc){0});
        const varve_entity seen = duo_spawn(&d, 1);
        varve_entity secret = 0;
        for (int i = 0; i <= 5 * run; i++) {
            secret =
                varve_spawn(d.server.world, &(varve_value){d.server.position, &(Position){(float)i, 7}}, 1);
        }
        varve_add(d.server.world, seen, d.server.target, &(Target){secret});
        varve_add(d.server.world, seen, d.server.score, &(Score){run});
        varve_set_parent(d.server.world, seen, secret);
        /* Another client's record of it, which has the handles, is written first. */
        varve_viewer *other = varve_viewer_create(d.replicator, &(varve_viewer_desc){.see_all = true});
        varve_replicator_update(d.replicator);
        varve_viewer_write(other, &(varve_packets){0});
        varve_packets written;
        varve_viewer_write(d.viewer, &written);
        packets[run] = forge_message("\x89VRP", "", 0, written.items[0].data, written.items[0].size);
        duo_close(&d);
    }
    CHECK(packets[0].size == packets[1].size &&
          memcmp(packets[0].data, packets[1].data, packets[0].size) == 0);
    forgery_free(packets[0]);
    forgery_free(packets[1]);
}

Test(replication_views, a_reference_and_a_parent_follow_their_target_in_and_out_of_view) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity target = varve_create(d.server.world), holder = duo_spawn(&d, 1);
    varve_add(d.server.world, holder, d.server.target, &(Target){target});
    varve_set_parent(d.server.world, holder, target);
    for (int round = 0; round < 2; round++) {
        duo_tick(&d);
        CHECK(seen_target(&d, holder) == 0 && varve_parent(d.client.world, copy_of(&d, holder)) == 0);
        varve_viewer_show(d.viewer, &target, 1);
        duo_tick(&d);
        CHECK(copy_of(&d, target) && seen_target(&d, holder) == copy_of(&d, target));
        CHECK_EQ(varve_parent(d.client.world, copy_of(&d, holder)), copy_of(&d, target));
        varve_viewer_hide(d.viewer, &target, 1);
    }
    duo_close(&d);
}

Test(replication_views, a_reference_waits_for_a_target_that_comes_in_a_later_packet) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){.packet_size = VARVE_MIN_PACKET_SIZE});
    const varve_entity holder = duo_spawn(&d, 1);
    varve_entity target = 0;
    duo_tick(&d);
    for (int i = 0; i < 12; i++) {
        target = duo_spawn(&d, 2);
    }
    varve_add(d.server.world, holder, d.server.target, &(Target){target});
    const varve_packets packets = duo_write(&d);
    duo_deliver(&d, (varve_packets){packets.items, 1});
    CHECK(!copy_of(&d, target) && seen_target(&d, holder) == 0);
    CHECK_EQ(varve_replica_measure(d.replica).complete_tick, 1);
    duo_deliver(&d, packets);
    CHECK(copy_of(&d, target) && seen_target(&d, holder) == copy_of(&d, target));
    CHECK_EQ(varve_replica_measure(d.replica).complete_tick, 2);
    duo_close(&d);
}

Test(replication_views, a_target_that_leaves_the_view_takes_only_the_clients_own_children_with_it) {
    duo d;
    duo_open(&d);
    const varve_field owner = VARVE_REFERENCE(Target, entity, VARVE_CLEANUP_DESTROY);
    const varve_component_desc desc = {
        .name = "Owner", .size = sizeof(Target), .fields = &owner, .field_count = 1};
    const varve_component owned = varve_register(d.server.world, &desc);
    varve_register(d.client.world, &desc);
    duo_connect(&d, (duo_type[]){{.name = "Owner"}, {0}}, (varve_viewer_desc){0}, (varve_replica_desc){0});
    const varve_entity target = duo_spawn(&d, 0), holder = duo_spawn(&d, 0);
    varve_add(d.server.world, holder, owned, &(Target){target});
    varve_set_parent(d.server.world, holder, target);
    duo_tick(&d);
    const varve_entity copy = copy_of(&d, holder), effect = varve_create(d.client.world);
    varve_set_parent(d.client.world, effect, copy_of(&d, target));
    varve_viewer_set_view(d.viewer, &holder, 1);
    duo_tick(&d);
    CHECK(copy_of(&d, holder) == copy && !copy_of(&d, target) && !varve_is_alive(d.client.world, effect));
    duo_close(&d);
}

Test(replication_views, a_root_may_lie_under_an_entity_of_the_clients) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity entity = duo_spawn(&d, 0), stage = varve_create(d.client.world);
    duo_tick(&d);
    varve_set_parent(d.client.world, copy_of(&d, entity), stage);
    varve_add(d.server.world, entity, d.server.enemy, NULL);
    duo_tick(&d);
    CHECK_EQ(varve_parent(d.client.world, copy_of(&d, entity)), stage);
    duo_close(&d);
}

/* The client hangs one of the server's roots on a bone of its own, under another. */
static void hang_on_bone(duo *d, varve_entity sword, varve_entity knight) {
    const varve_entity bone = varve_create(d->client.world);
    CHECK_OK(d->client.world, varve_set_parent(d->client.world, bone, copy_of(d, knight)));
    CHECK_OK(d->client.world, varve_set_parent(d->client.world, copy_of(d, sword), bone));
}

Test(replication_views, a_root_under_an_entity_of_the_clients_outlives_it_and_makes_no_cycle) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity sword = duo_spawn(&d, 0), knight = duo_spawn(&d, 0), squire = duo_spawn(&d, 0);
    duo_tick(&d);
    const varve_entity copy = copy_of(&d, sword);
    hang_on_bone(&d, sword, knight);
    varve_destroy(d.server.world, knight);
    duo_tick(&d);
    CHECK_EQ(copy_of(&d, sword), copy);
    CHECK_EQ(varve_entity_count(d.client.world), 3);

    hang_on_bone(&d, sword, squire);
    varve_set_parent(d.server.world, squire, sword);
    duo_tick(&d);
    CHECK_EQ(varve_parent(d.client.world, copy_of(&d, squire)), copy);
    duo_close(&d);
}

Test(replication_views, a_parent_and_child_that_swap_make_no_cycle_when_half_of_it_is_late) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){.packet_size = VARVE_MIN_PACKET_SIZE});
    varve_entity entities[16];
    for (size_t i = 0; i < LENGTH(entities); i++) {
        entities[i] = duo_spawn(&d, 0);
    }
    const varve_entity top = entities[0], bottom = entities[15];
    varve_set_parent(d.server.world, bottom, top);
    duo_tick(&d);
    for (size_t i = 0; i < LENGTH(entities); i++) {
        varve_set(d.server.world, entities[i], d.server.position, &(Position){1, 1});
    }
    varve_set_parent(d.server.world, bottom, 0);
    varve_set_parent(d.server.world, top, bottom);
    const varve_packets packets = duo_write(&d);
    duo_deliver(&d, (varve_packets){packets.items, 1});
    CHECK_EQ(varve_parent(d.client.world, copy_of(&d, top)), 0);
    duo_deliver(&d, packets);
    CHECK_EQ(varve_parent(d.client.world, copy_of(&d, top)), copy_of(&d, bottom));
    duo_close(&d);
}

Test(replication_views, a_view_of_all_leaves_out_prefabs_and_what_has_nothing_to_send) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){.see_all = true});
    const varve_entity actor = duo_spawn(&d, 0), prefab = duo_spawn(&d, 0),
                       bare = varve_create(d.server.world);
    varve_add(d.server.world, prefab, VARVE_PREFAB, NULL);
    CHECK_OK(d.server.world, varve_viewer_set_priority(d.viewer, actor, 2));
    duo_tick(&d);
    CHECK(copy_of(&d, actor) && !copy_of(&d, prefab) && !copy_of(&d, bare));
    varve_add(d.server.world, bare, d.server.enemy, NULL);
    varve_add(d.server.world, actor, VARVE_DISABLED, NULL);
    duo_tick(&d);
    CHECK(!copy_of(&d, actor) && copy_of(&d, bare));
    duo_close(&d);
}

static void show_it(const varve_notice *notice, void *user) {
    const duo *d = user;
    CHECK_OK(notice->world, varve_viewer_show(d->viewer, &notice->entity, 1));
    CHECK_FAILS(notice->world, varve_replicator_update(d->replicator), VARVE_ERR_BUSY,
                "from inside an observer");
}

static void ask_its_origin(const varve_notice *notice, void *user) {
    const duo *d = user;
    CHECK(varve_has(d->server.world, varve_replica_origin(d->replica, notice->entity), d->server.enemy));
    CHECK_FAILS(notice->world, varve_replica_reset(d->replica), VARVE_ERR_BUSY, "applying a packet");
    varve_replica_destroy(d->replica);
}

Test(replication_views, observers_can_show_entities_and_ask_where_they_came_from) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    varve_observe(d.server.world,
                  &(varve_observer_desc){VARVE_ON_ADD, d.server.enemy, show_it, &d, VARVE_OBSERVE_ONE_TYPE});
    varve_observe(d.client.world, &(varve_observer_desc){VARVE_ON_ADD, d.client.enemy, ask_its_origin, &d,
                                                         VARVE_OBSERVE_ONE_TYPE});
    const varve_entity entity = varve_spawn(d.server.world, &(varve_value){d.server.enemy, NULL}, 1);
    duo_tick(&d);
    CHECK(copy_of(&d, entity) != 0);
    CHECK_ERROR(varve_last_error(d.client.world), VARVE_ERR_BUSY, "cannot destroy a replica");
    duo_close(&d);
}

Test(replication_views, a_budget_goes_by_priority_and_starves_nothing) {
    enum {
        COUNT = 60,
        TICKS = 300,
        BUDGET = 150
    };
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    varve_entity entities[COUNT];
    int updates[COUNT] = {0};
    for (int i = 0; i < COUNT; i++) {
        entities[i] = duo_spawn(&d, 0);
    }
    duo_tick(&d);
    varve_viewer_set_budget(d.viewer, BUDGET);
    varve_viewer_set_priority(d.viewer, entities[COUNT - 1], 100);
    varve_viewer_set_priority(d.viewer, entities[0], 0.1F);
    for (int tick = 1; tick <= TICKS; tick++) {
        for (int i = 0; i < COUNT; i++) {
            varve_set(d.server.world, entities[i], d.server.position, &(Position){(float)tick, (float)tick});
        }
        CHECK_LE(duo_tick(&d), BUDGET);
        CHECK_LE(COUNT - 11, varve_viewer_measure(d.viewer).waiting_count);
        for (int i = 0; i < COUNT; i++) {
            updates[i] += ((const Position *)duo_get(&d, entities[i], "Position"))->x == (float)tick;
        }
    }
    CHECK_EQ(updates[COUNT - 1], TICKS);
    CHECK(updates[0] >= 3 && updates[0] <= 6);
    for (int i = 1; i < COUNT - 1; i++) {
        CHECK(updates[i] >= 40 && updates[i] <= 55);
    }
    duo_close(&d);
}

Test(replication_views, a_silent_client_gets_one_packet_a_tick_until_it_answers) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){.packet_size = VARVE_MIN_PACKET_SIZE});
    for (int i = 0; i < 600; i++) {
        duo_spawn(&d, 0);
    }
    size_t sent = 0;
    for (int tick = 0; tick < 60; tick++) {
        sent += duo_write(&d).count;
    }
    CHECK(sent > 1024 && sent < 1024 + 60);
    CHECK_EQ(varve_viewer_measure(d.viewer).acknowledged_tick, 0);
    duo_tick(&d);
    duo_tick(&d);
    CHECK_EQ(varve_replica_measure(d.replica).entity_count, 600);
    CHECK_EQ(varve_viewer_measure(d.viewer).acknowledged_tick, 62);
    duo_close(&d);
}

Test(replication_views, a_client_that_connects_again_starts_afresh_and_refuses_its_old_packets) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity entity = duo_spawn(&d, 1);
    duo_tick(&d);
    const forgery old = duo_hold(&d);
    const varve_packet old_ack = varve_replica_write_ack(d.replica);
    varve_viewer_destroy(d.viewer);
    d.viewer = varve_viewer_create(d.replicator, NULL);
    CHECK_FAILS(d.server.world, varve_viewer_read_ack(d.viewer, old_ack.data, old_ack.size),
                VARVE_ERR_MISMATCH, "another session");
    const varve_packet early = duo_write(&d).items[0];
    CHECK_FAILS(d.client.world, varve_replica_read(d.replica, early.data, early.size), VARVE_ERR_MISMATCH,
                "call varve_replica_reset");
    CHECK_OK(d.client.world, varve_replica_reset(d.replica));
    CHECK_EQ(varve_entity_count(d.client.world), 1);
    duo_acknowledge(&d);
    for (int i = 0; i < 2; i++) {
        CHECK_FAILS(d.client.world, varve_replica_read(d.replica, old.data, old.size), VARVE_ERR_MISMATCH,
                    "another session");
        varve_viewer_show(d.viewer, &entity, 1);
        duo_tick(&d);
    }
    const varve_entity copy = copy_of(&d, entity);
    varve_replica_destroy(d.replica);
    varve_replicator_destroy(d.replicator);
    CHECK(varve_has(d.client.world, copy, d.client.position));
    forgery_free(old);
    duo_close(&d);
}
