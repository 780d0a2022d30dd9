/* What is sent of an entity's values, and when. */
#include "tests/serialize/net/replication/duo.h"
#include "tests/support/dialogue.h"

#include <math.h>

static Position *position_of(duo *d, varve_entity entity) {
    return varve_get_mut(d->server.world, entity, d->server.position);
}

static Position seen_position(const duo *d, varve_entity entity) {
    return *(const Position *)duo_get(d, entity, "Position");
}

Test(replication_values, only_chosen_components_arrive_beside_the_clients_own) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity entity = duo_spawn(&d, 3);
    varve_add(d.server.world, entity, d.server.velocity, NULL);
    varve_add(d.server.world, entity, d.server.enemy, NULL);
    duo_tick(&d);
    const varve_entity copy = varve_replica_entity(d.replica, entity);
    CHECK(copy != entity && varve_replica_origin(d.replica, copy) == entity);
    CHECK(seen_position(&d, entity).x == 3 && duo_get(&d, entity, "Enemy") &&
          !duo_get(&d, entity, "Velocity"));

    varve_add(d.client.world, copy, d.client.score, &(Score){9});
    varve_remove(d.server.world, entity, d.server.enemy);
    duo_tick(&d);
    CHECK(!duo_get(&d, entity, "Enemy") && ((const Score *)duo_get(&d, entity, "Score"))->points == 9);
    CHECK_EQ(varve_replica_origin(d.replica, varve_clone(d.client.world, copy, 0)), 0);
    duo_close(&d);
}

Test(replication_values, a_changed_field_is_sent_until_it_is_acknowledged_and_no_other) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity entity = duo_spawn(&d, 3);
    varve_add(d.server.world, entity, d.server.health, NULL);
    duo_tick(&d);
    const size_t idle = duo_tick(&d);
    CHECK_LE(idle, 28);
    position_of(&d, entity)->x = 3;
    CHECK_EQ(duo_tick(&d), idle);

    position_of(&d, entity)->y = 1;
    CHECK_EQ(duo_write(&d).items[0].size, idle + 8);
    CHECK_EQ(duo_tick(&d), idle + 8);
    CHECK(seen_position(&d, entity).x == 3 && seen_position(&d, entity).y == 1);
    CHECK_EQ(duo_tick(&d), idle);
    duo_close(&d);
}

Test(replication_values, a_change_that_is_undone_before_its_acknowledgement_is_undone_in_the_client) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity entity = duo_spawn(&d, 1);
    duo_tick(&d);
    position_of(&d, entity)->x = 2;
    duo_deliver(&d, duo_write(&d));
    position_of(&d, entity)->x = 1;
    duo_tick(&d);
    CHECK(seen_position(&d, entity).x == 1);
    duo_close(&d);
}

Test(replication_values, a_late_packet_changes_only_what_has_had_nothing_newer) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity moves = duo_spawn(&d, 1), dies = duo_spawn(&d, 1);
    const forgery first = duo_hold(&d);
    position_of(&d, moves)->x = 2;
    varve_destroy(d.server.world, dies);
    duo_tick(&d);
    CHECK_OK(d.client.world, varve_replica_read(d.replica, first.data, first.size));
    duo_release(&d, first);
    CHECK(seen_position(&d, moves).x == 2 && !varve_replica_entity(d.replica, dies));
    CHECK_EQ(varve_replica_measure(d.replica).complete_tick, 2);
    duo_close(&d);
}

static void count_notice(const varve_notice *notice, void *count) {
    (void)notice;
    ++*(int *)count;
}

Test(replication_values, a_value_that_comes_again_is_not_written_again) {
    duo d;
    int sets = 0;
    duo_begin(&d, (varve_viewer_desc){0});
    varve_observe(d.client.world,
                  &(varve_observer_desc){.events = VARVE_ON_SET, .callback = count_notice, .user = &sets});
    const varve_entity entity = duo_spawn(&d, 1);
    duo_deliver(&d, duo_write(&d));
    duo_tick(&d);
    position_of(&d, entity)->x = 2;
    duo_deliver(&d, duo_write(&d));
    duo_tick(&d);
    CHECK_EQ(sets, 1);
    duo_close(&d);
}

Test(replication_values, quantised_fields_are_rounded_clamped_and_small) {
    static const varve_quantiser grids[] = {{NULL, -1e6, 1e6, 1}, {"x", -10, 10, 0.1}};
    duo d;
    duo_open(&d);
    duo_connect(&d, (duo_type[]){{"Position", {.quantisers = grids, .quantiser_count = 2}}, {0}},
                (varve_viewer_desc){0}, (varve_replica_desc){0});
    const varve_entity entity = duo_spawn(&d, 0);
    duo_tick(&d);
    const size_t idle = duo_tick(&d);
    CHECK(seen_position(&d, entity).x == 0);
    position_of(&d, entity)->x = 0.04F;
    CHECK_EQ(duo_tick(&d), idle);

    static const float cases[][2] = {{1.26F, 1.3F}, {-1.26F, -1.3F}, {55, 10}, {NAN, -10}, {INFINITY, 10}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        position_of(&d, entity)->x = cases[i][0];
        CHECK_EQ(duo_tick(&d), idle + 5);
        CHECK(seen_position(&d, entity).x == cases[i][1]);
    }
    position_of(&d, entity)->y = 1234.6F;
    CHECK_EQ(duo_tick(&d), idle + 7);
    CHECK(seen_position(&d, entity).y == 1235);
    duo_close(&d);
}

typedef struct Terrain {
    double heights[5000];
} Terrain;

Test(replication_values, a_value_larger_than_a_packet_arrives_whole_while_it_changes_and_then_goes_by_parts) {
    static const varve_quantiser grid = {"heights", 0, 1000, 0.25};
    duo d;
    duo_open(&d);
    const varve_component terrain =
        VARVE_COMPONENT(d.server.world, Terrain, VARVE_ARRAY(Terrain, heights, VARVE_F64));
    const varve_component theirs =
        VARVE_COMPONENT(d.client.world, Terrain, VARVE_ARRAY(Terrain, heights, VARVE_F64));
    duo_connect(&d,
                (duo_type[]){{"Terrain", {.resource = true, .quantisers = &grid, .quantiser_count = 1}}, {0}},
                (varve_viewer_desc){.packet_size = 200, .budget = 600}, (varve_replica_desc){0});
    varve_resource_set(d.server.world, terrain, NULL);
    Terrain *rough = varve_resource_mut(d.server.world, terrain);
    for (size_t i = 0; i < LENGTH(rough->heights); i++) {
        rough->heights[i] = (double)(i * i % 997);
    }
    int ticks = 0;
    while (!varve_resource(d.client.world, theirs)) {
        Terrain *written = varve_resource_mut(d.server.world, terrain);
        written->heights[0] = written->heights[4999] = ++ticks;
        varve_packets packets = duo_write(&d);
        CHECK_LE(varve_viewer_measure(d.viewer).bytes, 600);
        packets.count -= packets.count > 1; /* the last is always lost */
        duo_deliver(&d, packets);
        duo_acknowledge(&d);
        CHECK_LE(ticks, 100);
    }
    const Terrain *seen = varve_resource(d.client.world, theirs);
    CHECK(seen->heights[0] == 1 && seen->heights[4999] == 1);
    CHECK_EQ(varve_replica_measure(d.replica).complete_tick, 0);
    CHECK_LE(duo_tick(&d), 80);
    CHECK(seen->heights[0] == ticks && seen->heights[4999] == ticks);

    varve_resource_remove(d.server.world, terrain, NULL);
    duo_tick(&d);
    CHECK(!varve_resource(d.client.world, theirs));
    duo_close(&d);
}

Test(replication_values, the_client_may_store_and_lay_out_a_type_in_its_own_way) {
    duo d;
    dialogue_type type;
    dialogue_describe(&type, VARVE_SPARSE);
    duo_open(&d);
    const varve_component plain = plain_dialogue_register(d.server.world, 0);
    varve_register(d.client.world, &type.desc);
    duo_connect(&d, (duo_type[]){{.name = "Dialogue"}, {0}}, (varve_viewer_desc){0}, (varve_replica_desc){0});
    const varve_entity speaker = varve_create(d.server.world), entity = duo_spawn(&d, 0);
    PlainReply replies[] = {{{.text = "no"}, 0}, {{.text = "a longer reply"}, speaker}};
    varve_set(d.server.world, entity, plain, &(PlainDialogue){5, {.text = "well?"}, {replies, 2, 0}, {0}});
    duo_tick(&d);
    const Dialogue *seen = duo_get(&d, entity, "Dialogue");
    CHECK(seen->self == seen && seen->number == 5 && own_string_is(&seen->line, "well?"));
    CHECK(seen->replies.count == 2 && seen->replies.items[1].speaker == 0);

    varve_viewer_show(d.viewer, &speaker, 1);
    duo_tick(&d);
    seen = duo_get(&d, entity, "Dialogue");
    CHECK(seen->replies.items[1].speaker && own_string_is(&seen->replies.items[1].text, "a longer reply"));
    CHECK_EQ(seen->replies.items[1].speaker, varve_replica_entity(d.replica, speaker));
    duo_close(&d);
    CHECK_EQ(type.counts.live, 0);
}

Test(replication_values, one_member_of_a_group_replaces_another) {
    duo d;
    duo_open(&d);
    varve_component members[2][2];
    for (int side = 0; side < 2; side++) {
        varve_world *world = side ? d.client.world : d.server.world;
        members[side][0] = varve_register(world, &(varve_component_desc){.name = "Orc", .base = "Enemy"});
        members[side][1] = varve_register(world, &(varve_component_desc){.name = "Elf", .base = "Enemy"});
    }
    duo_connect(&d, (duo_type[]){{.name = "Orc"}, {.name = "Elf"}, {.name = "Enemy"}, {0}},
                (varve_viewer_desc){0}, (varve_replica_desc){0});
    const varve_entity entity = duo_spawn(&d, 0);
    varve_add(d.server.world, entity, members[0][0], NULL);
    duo_tick(&d);
    varve_reshape(d.server.world, entity, &(varve_value){members[0][1], NULL}, 1, &members[0][0], 1);
    duo_tick(&d);
    CHECK_EQ(varve_member_of(d.client.world, varve_replica_entity(d.replica, entity), d.client.enemy).id,
             members[1][1].id);
    duo_close(&d);
}

Test(replication_values, the_server_overrules_what_the_client_has_done_to_a_group) {
    static const varve_component_desc orc_desc = {.name = "Orc", .size = sizeof(int32_t), .base = "Health"};
    duo d;
    duo_open(&d);
    varve_world *server = d.server.world, *client = d.client.world;
    const varve_component orc = varve_register(server, &orc_desc),
                          own_orc = varve_register(client, &orc_desc);
    const varve_component elf =
        varve_register(client, &(varve_component_desc){.name = "Elf", .base = "Health"});
    duo_connect(&d, (duo_type[]){{.name = "Orc"}, {.name = "Health"}, {0}}, (varve_viewer_desc){0},
                (varve_replica_desc){0});
    const varve_entity entity = duo_spawn(&d, 0);
    varve_add(server, entity, d.server.health, &(Health){7});
    duo_tick(&d);
    const varve_entity copy = varve_replica_entity(d.replica, entity);

    CHECK_OK(client, varve_add(client, copy, elf, NULL));
    varve_add(server, entity, orc, NULL);
    duo_tick(&d);
    CHECK_EQ(varve_member_of(client, copy, d.client.health).id, own_orc.id);

    CHECK_OK(client, varve_remove(client, copy, d.client.health));
    varve_set(server, entity, orc, &(int32_t){1});
    duo_tick(&d);
    CHECK(varve_has(client, copy, own_orc));
    CHECK_EQ(((const Health *)duo_get(&d, entity, "Health"))->points, 7);

    CHECK_OK(client, varve_reshape(client, copy, &(varve_value){elf, NULL}, 1, &own_orc, 1));
    varve_remove(server, entity, d.server.health);
    duo_tick(&d);
    CHECK_EQ(varve_member_of(client, copy, d.client.health).id, 0);
    duo_close(&d);
}

Test(replication_values, a_restore_of_the_server_is_sent_as_what_it_changed) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){.see_all = true});
    const varve_entity moves = duo_spawn(&d, 1), dies = duo_spawn(&d, 2);
    for (int i = 0; i < 200; i++) {
        duo_spawn(&d, 9);
    }
    varve_snapshot *start = varve_snapshot_take(d.server.world, 0);
    position_of(&d, moves)->x = 5;
    const varve_entity born = duo_spawn(&d, 3);
    varve_destroy(d.server.world, dies);
    duo_tick(&d);
    const varve_entity copy = varve_replica_entity(d.replica, moves);
    CHECK_OK(d.server.world, varve_snapshot_restore(d.server.world, start, 0));
    CHECK_LE(duo_tick(&d), 70);
    CHECK(seen_position(&d, moves).x == 1 && seen_position(&d, dies).x == 2);
    CHECK(varve_replica_entity(d.replica, moves) == copy && !varve_replica_entity(d.replica, born));
    varve_snapshot_destroy(start);
    duo_close(&d);
}

Test(replication_values, a_restore_of_the_client_is_put_right_by_the_next_packet) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity moves = duo_spawn(&d, 1), dies = duo_spawn(&d, 2);
    duo_tick(&d);
    varve_snapshot *start = varve_snapshot_take(d.client.world, 0);
    position_of(&d, moves)->x = 5;
    const varve_entity born = duo_spawn(&d, 3), dead_copy = varve_replica_entity(d.replica, dies);
    varve_destroy(d.server.world, dies);
    duo_tick(&d);
    const varve_entity born_copy = varve_replica_entity(d.replica, born);
    CHECK_OK(d.client.world, varve_snapshot_restore(d.client.world, start, 0));
    const varve_entity own = varve_create(d.client.world);
    CHECK_EQ(own, born_copy);
    duo_tick(&d);
    CHECK(seen_position(&d, moves).x == 5 && seen_position(&d, born).x == 3);
    CHECK(!varve_is_alive(d.client.world, dead_copy) && !varve_has(d.client.world, own, d.client.position));
    varve_snapshot_destroy(start);
    duo_close(&d);
}

Test(replication_values, an_entity_that_the_client_destroyed_is_made_again_with_its_next_change) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity entity = duo_spawn(&d, 1);
    varve_add(d.server.world, entity, d.server.health, &(Health){4});
    duo_tick(&d);
    varve_destroy(d.client.world, varve_replica_entity(d.replica, entity));
    CHECK_EQ(varve_replica_entity(d.replica, entity), 0);
    position_of(&d, entity)->y = 2;
    duo_tick(&d);
    CHECK(seen_position(&d, entity).x == 1 && ((const Health *)duo_get(&d, entity, "Health"))->points == 4);
    duo_close(&d);
}
