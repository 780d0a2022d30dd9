/* Wrong arguments, other types, and bytes from strangers. */
#include "tests/serialize/net/replication/duo.h"
#include "tests/serialize/net/replication/safari.h"

static void expect_refusal(fixture *f, varve_replicated_type type, const char *text) {
    const varve_replicated_type types[] = {{.component = f->health}, type};
    CHECK_REFUSED(f->world, varve_replicator_create(f->world, &(varve_replicator_desc){types, 2}),
                  VARVE_ERR_ARGUMENT, text);
    CHECK_REFUSED(f->world,
                  varve_replica_create(f->world, &(varve_replica_desc){.types = types, .type_count = 2}),
                  VARVE_ERR_ARGUMENT, text);
}

static void expect_bad_quantiser(fixture *f, varve_component component, varve_quantiser quantiser,
                                 const char *text) {
    expect_refusal(f, (varve_replicated_type){component, .quantisers = &quantiser, .quantiser_count = 1},
                   text);
}

Test(replication_refusals, a_type_that_cannot_be_replicated_is_named) {
    fixture f;
    fixture_open(&f, 0);
    const varve_component orc =
        varve_register(f.world, &(varve_component_desc){.name = "Orc", .base = "Enemy"});
    expect_refusal(&f, (varve_replicated_type){.component = {999}}, "unknown component");
    expect_refusal(&f, (varve_replicated_type){.component = f.buffer}, "'Buffer': it is local");
    expect_refusal(&f, (varve_replicated_type){.component = f.health}, "'Health': it is listed twice");
    expect_refusal(&f, (varve_replicated_type){.component = orc}, "its base is not replicated");
    expect_refusal(&f, (varve_replicated_type){VARVE_NAME, .interpolated = true}, "cannot be interpolated");
    expect_refusal(&f, (varve_replicated_type){f.position, .quantiser_count = 1}, "quantisers is NULL");
    expect_refusal(&f, (varve_replicated_type){f.health, .resource = true, .private_resource = true},
                   "both `resource` and `private_resource`");
    expect_bad_quantiser(&f, f.position, (varve_quantiser){"z", 0, 1, 0.1}, "no field \"z\"");
    expect_bad_quantiser(&f, f.score, (varve_quantiser){"points", 0, 1, 0.1}, "'points' has no float");
    expect_bad_quantiser(&f, f.position, (varve_quantiser){"x", 0, 1, 0}, "`step` above 0");
    expect_bad_quantiser(&f, f.position, (varve_quantiser){"x", 0, 1e10, 1}, "`step` above 0");
    expect_bad_quantiser(&f, f.position, (varve_quantiser){"x", 0, 1e300, 1}, "`step` above 0");
    const varve_replicated_type uncounted = {.component = f.position};
    CHECK_REFUSED(f.world, varve_replicator_create(f.world, &(varve_replicator_desc){.types = &uncounted}),
                  VARVE_ERR_ARGUMENT, "`type_count` is 0");
    CHECK_REFUSED(f.world, varve_replica_create(f.world, &(varve_replica_desc){.samples = 1}),
                  VARVE_ERR_ARGUMENT, "from 2");
    fixture_close(&f);
}

Test(replication_refusals, wrong_arguments_change_nothing) {
    duo d;
    varve_packets packets;
    duo_begin(&d, (varve_viewer_desc){0});
    varve_world *world = d.server.world;
    const varve_entity entities[] = {varve_create(world), 99};
    CHECK_FAILS(world, varve_viewer_write(d.viewer, &packets), VARVE_ERR_MISSING, "varve_replicator_update");
    CHECK_FAILS(world, varve_viewer_write(d.viewer, NULL), VARVE_ERR_ARGUMENT, "`out` is NULL");
    CHECK_FAILS(world, varve_viewer_show(d.viewer, entities, 2), VARVE_ERR_STALE, "entity 99v0");
    CHECK_FAILS(world, varve_viewer_set_view(d.viewer, entities, 2), VARVE_ERR_STALE, "entity 99v0");
    CHECK_FAILS(world, varve_viewer_hide(d.viewer, NULL, 1), VARVE_ERR_ARGUMENT, "NULL");
    CHECK(!varve_viewer_can_see(d.viewer, entities[0]));
    CHECK_FAILS(world, varve_viewer_set_priority(d.viewer, entities[0], 1), VARVE_ERR_MISSING,
                "not in the client's view");
    CHECK_FAILS(world, varve_viewer_confirm_input(d.viewer, 0, 1), VARVE_ERR_MISSING,
                "not in the client's view");
    CHECK_FAILS(world, varve_viewer_set_priority(d.viewer, VARVE_RESOURCES, 0), VARVE_ERR_ARGUMENT,
                "a priority of 0");
    CHECK_FAILS(world, varve_viewer_set_budget(d.viewer, 127), VARVE_ERR_ARGUMENT,
                "less than the limit of 128");
    CHECK_REFUSED(world, varve_viewer_create(d.replicator, &(varve_viewer_desc){.packet_size = 65001}),
                  VARVE_ERR_ARGUMENT, "more than the limit of 65000");
    duo_tick(&d);
    CHECK(varve_viewer_write(d.viewer, &packets) == VARVE_OK && packets.count == 0);

    CHECK(!varve_replicator_create(NULL, NULL) && !varve_viewer_create(NULL, NULL) &&
          !varve_replica_create(NULL, NULL));
    CHECK(varve_replicator_update(NULL) == VARVE_ERR_ARGUMENT &&
          varve_replica_read(NULL, "", 0) == VARVE_ERR_ARGUMENT);
    CHECK(varve_viewer_show(NULL, NULL, 0) == VARVE_ERR_ARGUMENT && varve_replica_write_ack(NULL).size == 0);
    varve_viewer_destroy(NULL);
    varve_replicator_destroy(NULL);
    varve_replica_destroy(NULL);
    duo_close(&d);
}

static void expect_mismatch(duo *d, const duo_type *named, varve_packet packet, const char *text) {
    varve_replicated_type types[DUO_TYPES];
    varve_replica *replica = varve_replica_create(
        d->client.world,
        &(varve_replica_desc){.types = types, .type_count = duo_list(d->client.world, named, types)});
    CHECK_FAILS(d->client.world, varve_replica_read(replica, packet.data, packet.size), VARVE_ERR_MISMATCH,
                text);
    CHECK_EQ(varve_entity_count(d->client.world), 1);
}

Test(replication_refusals, a_client_with_other_types_is_told_which) {
    static const varve_quantiser grid = {NULL, 0, 1, 0.5};
    const duo_type health = {.name = "Health"}, position = {.name = "Position"};
    duo d;
    duo_open(&d);
    duo_connect(&d, (duo_type[]){health, position, {0}}, (varve_viewer_desc){0}, (varve_replica_desc){0});
    duo_spawn(&d, 0);
    const varve_packet first = duo_write(&d).items[0];
    expect_mismatch(&d, (duo_type[]){position, {0}}, first,
                    "the server replicates 'Health', and this client does not");
    expect_mismatch(&d, (duo_type[]){position, health, {.name = "Score"}, {0}}, first,
                    "this client replicates 'Score'");
    expect_mismatch(&d, (duo_type[]){health, {"Position", {.quantisers = &grid, .quantiser_count = 1}}, {0}},
                    first, "'Position' with other fields, quantisers");
    expect_mismatch(&d, (duo_type[]){health, {"Position", {.resource = true}}, {0}}, first,
                    "'Position' without `.resource = true`, and this client with it");
    expect_mismatch(&d, (duo_type[]){health, {"Position", {.interpolated = true}}, {0}}, first,
                    "'Position' without `.interpolated = true`, and this client with it");
    duo_tick(&d);
    varve_replica_reset(d.replica);
    expect_mismatch(&d, (duo_type[]){position, {0}}, duo_write(&d).items[0], "other types than this client");
    duo_close(&d);
}

Test(replication_refusals, a_client_that_forgets_an_option_is_told_which) {
    const duo_type health = {"Health", {.resource = true}}, position = {"Position", {.interpolated = true}};
    duo d;
    duo_open(&d);
    duo_connect(&d, (duo_type[]){health, position, {0}}, (varve_viewer_desc){0}, (varve_replica_desc){0});
    const varve_packet first = duo_write(&d).items[0];
    expect_mismatch(&d, (duo_type[]){{.name = "Health"}, position, {0}}, first,
                    "'Health' with `.resource = true`, and this client without it");
    expect_mismatch(&d, (duo_type[]){health, {.name = "Position"}, {0}}, first,
                    "'Position' with `.interpolated = true`, and this client without it");
    duo_close(&d);
}

Test(replication_refusals, a_resource_that_is_listed_as_a_component_is_reported_once_and_not_sent) {
    duo d;
    varve_packets packets;
    duo_begin(&d, (varve_viewer_desc){0});
    varve_world *server = d.server.world;
    duo_tick(&d);
    const varve_entity entity = duo_spawn(&d, 1);
    varve_resource_set(server, d.server.health, NULL);
    CHECK_FAILS(server, varve_replicator_update(d.replicator), VARVE_ERR_PARTIAL,
                "'Health' is not sent, since its type is listed as a component, which no entity has: set "
                "`.resource = true` on both sides, or `.private_resource = true` to keep it on the server");
    CHECK_OK(server, varve_viewer_write(d.viewer, &packets));
    duo_deliver(&d, packets);
    CHECK(duo_get(&d, entity, "Position") && varve_replica_measure(d.replica).complete_tick == 2);
    duo_tick(&d);
    CHECK(!varve_resource(d.client.world, d.client.health));
    duo_close(&d);
}

Test(replication_refusals, a_replicated_component_may_be_a_resource_of_the_server_alone) {
    static const varve_component_desc mood_desc = {.name = "Mood", .size = 4, .flags = VARVE_SPARSE};
    static const duo_type named[] = {{.name = "Position"},
                                     {.name = "Mood"},
                                     {"Health", {.private_resource = true}},
                                     {.name = "Score"},
                                     {"Score", {.resource = true}},
                                     {0}};
    duo d;
    duo_open(&d);
    varve_world *server = d.server.world, *client = d.client.world;
    const varve_component mood = varve_register(server, &mood_desc);
    const varve_component their_mood = varve_register(client, &mood_desc);
    duo_connect(&d, named, (varve_viewer_desc){0}, (varve_replica_desc){0});
    const varve_entity unseen =
        varve_spawn(server, (varve_value[]){{d.server.position, NULL}, {mood, NULL}}, 2);
    varve_resource_set(server, d.server.position, NULL);
    varve_resource_set(server, d.server.health, NULL);
    varve_resource_set(server, d.server.score, NULL);
    duo_tick(&d);
    varve_destroy(server, unseen);
    varve_resource_set(server, mood, NULL);
    duo_tick(&d);
    CHECK(!varve_resource(client, d.client.position) && !varve_resource(client, d.client.health));
    CHECK(!varve_resource(client, their_mood) && varve_resource(client, d.client.score));
    duo_close(&d);
}

Test(replication_refusals, unregistering_a_replicated_type_ends_it_and_another_does_not) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity entity = duo_spawn(&d, 1);
    varve_add(d.server.world, entity, d.server.score, NULL);
    duo_tick(&d);
    CHECK_OK(d.server.world, varve_unregister(d.server.world, d.server.score));
    CHECK_OK(d.client.world, varve_unregister(d.client.world, d.client.score));
    varve_add(d.server.world, entity, d.server.enemy, NULL);
    duo_tick(&d);
    CHECK(duo_get(&d, entity, "Enemy") != NULL);
    const forgery packet = duo_hold(&d);
    varve_unregister(d.server.world, d.server.enemy);
    varve_unregister(d.client.world, d.client.enemy);
    CHECK_FAILS(d.server.world, varve_replicator_update(d.replicator), VARVE_ERR_MISMATCH,
                "it was unregistered");
    CHECK_FAILS(d.client.world, varve_replica_read(d.replica, packet.data, packet.size), VARVE_ERR_MISMATCH,
                "it was unregistered");
    forgery_free(packet);
    CHECK_OK(d.client.world, varve_replica_reset(d.replica));
    CHECK_EQ(varve_entity_count(d.client.world), 1);
    duo_close(&d);
}

Test(replication_refusals, running_out_of_memory_while_setting_up_leaves_nothing) {
    static const varve_quantiser grid = {"x", 0, 1, 0.5};
    fixture f;
    fixture_open(&f, 0);
    varve_spawn(f.world, &(varve_value){f.position, NULL}, 1);
    const varve_replicated_type type = {f.position, .quantisers = &grid, .quantiser_count = 1};
    size_t nth = 0;
    for (bool is_done = false; !is_done;) {
        counter_fail_at(&f.memory, ++nth);
        varve_replicator *replicator = varve_replicator_create(f.world, &(varve_replicator_desc){&type, 1});
        is_done = varve_viewer_create(replicator, &(varve_viewer_desc){.see_all = true}) &&
                  varve_replica_create(f.world, &(varve_replica_desc){.types = &type, .type_count = 1});
        CHECK(counter_recover(&f.memory) > 0 || is_done);
        CHECK(is_done || varve_last_error(f.world)->status == VARVE_ERR_MEMORY);
        varve_replicator_destroy(replicator);
    }
    CHECK_LE(20, nth);
    fixture_close(&f);
}

/* ---- Bytes ---- */

Test(replication_refusals, damaged_and_cut_bytes_are_refused_in_both_directions) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    duo_spawn(&d, 1);
    const forgery packet = duo_hold(&d);
    for (size_t i = 0; i < packet.size; i++) {
        packet.data[i] ^= 0x10;
        CHECK_FAILS(d.client.world, varve_replica_read(d.replica, packet.data, packet.size), VARVE_ERR_FORMAT,
                    "cannot read a packet");
        packet.data[i] ^= 0x10;
        CHECK_FAILS(d.client.world, varve_replica_read(d.replica, packet.data, i), VARVE_ERR_FORMAT,
                    "cut short");
    }
    CHECK_EQ(varve_replica_measure(d.replica).tick, 0);
    CHECK_FAILS(d.server.world, varve_viewer_read_ack(d.viewer, packet.data, packet.size), VARVE_ERR_FORMAT,
                "not an acknowledgement");
    duo_release(&d, packet);
    const varve_packet ack = varve_replica_write_ack(d.replica);
    for (size_t i = 0; i < ack.size; i++) {
        CHECK_FAILS(d.server.world, varve_viewer_read_ack(d.viewer, ack.data, i), VARVE_ERR_FORMAT,
                    "cut short");
    }
    const forgery early =
        forge_message("\x89VRA", (uint8_t[]){DUO_SESSION, 0, 0, 0}, 4, (uint8_t[]){2, 1, 3}, 3);
    CHECK_FAILS(d.server.world, varve_viewer_read_ack(d.viewer, early.data, early.size), VARVE_ERR_MISMATCH,
                "packet 2, and 1 have been sent");
    static const uint8_t long_ack[161];
    CHECK_FAILS(d.server.world, varve_viewer_read_ack(d.viewer, long_ack, 161), VARVE_ERR_FORMAT,
                "at most 160");
    CHECK_EQ(varve_viewer_measure(d.viewer).acknowledged_tick, 0);
    forgery_free(early);
    duo_close(&d);
}

typedef struct hostile {
    const char *records;
    size_t size;
    varve_status status;
    const char *text;
} hostile;

#define MALFORMED(records, text) \
    { records, sizeof records - 1, VARVE_ERR_FORMAT, text }

/* The channels are the parent, Enemy, Health, Position and Target. Id 1 is entity 1v0, with a Position. Each
 * packet begins with a sound record, of id 2. */
static const hostile hostiles[] = {
    MALFORMED("\x00\x00", "two records of id 2"),
    MALFORMED("\x02\x00", "id 3, which the client does not have"),
    MALFORMED("\x02\x01\x01\x00", "entity 1v0 has two ids"),
    MALFORMED("\x02\x01\x09\x00", "entity 9v0 has two ids"),
    MALFORMED("\x01\x01\x08\x00", "entity 8v0 has two ids, or shares one"),
    MALFORMED("\x02\x01\x00\x00", "only id 0 has the null handle"),
    MALFORMED("\x03\x02", "a record of id 0 has the head 2"),
    MALFORMED("\x05\x02", "an id is out of range"),
    MALFORMED("\x01\x08\x15", "unknown channel"),
    MALFORMED("\x01\x10\x05\x05", "one channel twice"),
    MALFORMED("\x03\x08\x05", "a component to none"),
    MALFORMED("\x02\x09\x03\x00\x04", "only part of a value"),
    MALFORMED("\x01\x08\x0a\x01xxxx", "part of a 'Health' that the client does not have"),
    MALFORMED("\x01\x08\x0e\x04", "a mask of units is 4"),
    MALFORMED("\x01\x08\x0dxxxx", "needs 8 more bytes"),
    MALFORMED("\x01\x13\x00\x20\x00", "lies outside its record"),
    MALFORMED("\x01\x0b\x00\x01\x00\x03", "has the head 3"),
    MALFORMED("\x01\x0b\x00\x02\x00\x00\x00", "1 bytes are left over"),
    /* Compressed records. Each zstd frame holds one byte as it is. */
    MALFORMED("\x01\x0b\x00\x02\x00\x0bx", "does not unpack"),
    MALFORMED("\x01\x0b\x00\x0b\x00\x13\x28\xb5\x2f\xfd\x20\x01\x09\x00\x00\x00", "does not unpack"),
    MALFORMED("\x01\x0b\x00\x0b\x00\x0b\x28\xb5\x2f\xfd\x20\x01\x09\x00\x00\x0b", "has the head 11"),
    MALFORMED("\x01\x0b\x00\x05\x00\x8b\x80\x80\x80\x20", "past 1 GiB"),
    {"\x01\x0b\x00\x05\x00\x83\x80\x80\x80\x20", 10, VARVE_ERR_LIMIT, "for its body"},
    MALFORMED("\x01\x0b\x00\x21\x01x\x00\x0b\x00\x22\x01xx", "two pieces disagree"),
    MALFORMED("\xfe\xff\xff\x7f\x00", "id 134217729, which the client does not have"),
    {"\x01\x0b\x00\x81\x80\x80\x80\x02\x80\x80\x80\x08x", 13, VARVE_ERR_LIMIT, "for a large record"},
};

Test(replication_refusals, a_hostile_packet_is_named_and_changes_nothing) {
    duo d;
    duo_begin(&d, (varve_viewer_desc){0});
    const varve_entity entity = duo_spawn(&d, 1);
    duo_tick(&d);
    const forgery sound = duo_hold(&d);
    const uint64_t checksum = varve_checksum(d.client.world, 0);
    for (size_t i = 0; i < LENGTH(hostiles); i++) {
        uint8_t body[64] = {2, 2, 0, 0, 4, 1, 9, 0};
        memcpy(body + 8, hostiles[i].records, hostiles[i].size);
        const forgery packet = forge_message("\x89VRP", sound.data + 6, 8, body, 8 + hostiles[i].size);
        check_context("case %zu", i);
        CHECK_FAILS(d.client.world, varve_replica_read(d.replica, packet.data, packet.size),
                    hostiles[i].status, hostiles[i].text);
        CHECK(varve_checksum(d.client.world, 0) == checksum && varve_replica_measure(d.replica).tick == 1);
        forgery_free(packet);
    }
    duo_release(&d, sound);
    varve_add(d.server.world, entity, d.server.enemy, NULL);
    duo_tick(&d);
    CHECK(duo_get(&d, entity, "Enemy") && varve_replica_measure(d.replica).entity_count == 1);
    duo_close(&d);
}

Test(replication_refusals, any_changed_byte_of_a_resealed_packet_is_applied_soundly_or_not_at_all) {
    zoo server, client;
    varve_replicator *replicator;
    varve_viewer *viewer = safari_open_server(&server, &replicator);
    varve_replica *replica = safari_open_client(&client, 1 << 22);
    varve_packets packets;
    varve_replicator_update(replicator);
    varve_viewer_write(viewer, &packets);
    const varve_packet packet = packets.items[packets.count - 1];
    size_t refused = 0;
    for (size_t i = 16; i < 3 * (packet.size - 8); i++) {
        uint8_t bytes[300];
        memcpy(bytes, packet.data, packet.size);
        bytes[6] = (uint8_t)(1 + i % 2); /* a replica refuses the session that it has just left */
        bytes[10 + i / 3 % (packet.size - 18)] ^= (uint8_t)(0x81 >> i % 3);
        forgery_reseal((forgery){bytes, packet.size});
        if (varve_replica_read(replica, bytes, packet.size) != VARVE_OK) {
            refused++;
            CHECK_EQ(varve_entity_count(client.world), 0);
        }
        CHECK_VALID(client.world);
        CHECK_OK(client.world, varve_replica_reset(replica));
    }
    CHECK_LE(50, refused);
    varve_world_destroy(server.world);
    varve_world_destroy(client.world);
}

Test(replication_refusals, an_entity_that_could_not_be_destroyed_goes_with_the_next_packet_or_reset) {
    static const varve_field fields[] = {VARVE_REFERENCE(Target, entity, VARVE_CLEANUP_REMOVE)};
    size_t partial[2] = {0};
    for (size_t round = 0; round < 60; round++) {
        const bool resets = round % 2;
        duo d;
        duo_begin(&d, (varve_viewer_desc){0});
        varve_world *client = d.client.world;
        const varve_component aim = varve_register(
            client, &(varve_component_desc){
                        .name = "Aim", .size = sizeof(Target), .fields = fields, .field_count = 1});
        const varve_entity entity = duo_spawn(&d, 0);
        duo_tick(&d);
        const varve_entity copy = varve_replica_entity(d.replica, entity);
        varve_spawn(client, (varve_value[]){{aim, &copy}, {d.client.frozen, NULL}}, 2);
        varve_destroy(d.server.world, entity);
        const varve_packet packet = duo_write(&d).items[0];
        counter_fail_at(&d.client.memory, 1 + round / 2);
        const varve_status status =
            resets ? varve_replica_reset(d.replica) : varve_replica_read(d.replica, packet.data, packet.size);
        counter_recover(&d.client.memory);
        partial[resets] += status == VARVE_ERR_PARTIAL;
        if (resets) {
            CHECK_OK(client, varve_replica_reset(d.replica));
        } else {
            duo_tick(&d);
        }
        CHECK(!varve_is_alive(client, copy));
        duo_close(&d);
    }
    CHECK(partial[0] > 0 && partial[1] > 0);
}

Test(replication_refusals, a_write_that_is_tried_again_has_the_view_as_it_is_then) {
    static const varve_component_desc bulk_desc = {.name = "Bulk", .size = 3000};
    size_t failing = 1;
    for (;; failing++) {
        duo d;
        duo_open(&d);
        varve_world *server = d.server.world;
        const varve_component bulk = varve_register(server, &bulk_desc);
        varve_register(d.client.world, &bulk_desc);
        duo_connect(&d, (duo_type[]){{.name = "Bulk"}, {.name = "Target"}, {0}}, (varve_viewer_desc){0},
                    (varve_replica_desc){0});
        const varve_entity large = duo_spawn(&d, 0), target = varve_create(server);
        varve_add(server, large, bulk, NULL);
        varve_add(server, large, d.server.target, &target);
        CHECK_OK(server, varve_replicator_update(d.replicator));
        varve_packets packets;
        counter_fail_at(&d.server.memory, failing);
        const varve_status status = varve_viewer_write(d.viewer, &packets);
        counter_recover(&d.server.memory);
        if (status == VARVE_OK) {
            duo_close(&d);
            break;
        }
        CHECK_OK(server, varve_viewer_show(d.viewer, &target, 1));
        CHECK_OK(server, varve_viewer_write(d.viewer, &packets));
        duo_deliver(&d, packets);
        CHECK_EQ(((const Target *)duo_get(&d, large, "Target"))->entity,
                 varve_replica_entity(d.replica, target));
        duo_close(&d);
    }
    CHECK_LE(4, failing);
}

typedef struct Lamp {
    bool is_lit;
} Lamp;

Test(replication_refusals, a_bool_that_is_neither_true_nor_false_is_refused) {
    duo d;
    duo_open(&d);
    const varve_component lamp = VARVE_COMPONENT(d.server.world, Lamp, VARVE_FIELD(Lamp, is_lit, VARVE_BOOL));
    VARVE_COMPONENT(d.client.world, Lamp, VARVE_FIELD(Lamp, is_lit, VARVE_BOOL));
    duo_connect(&d, (duo_type[]){{.name = "Lamp"}, {0}}, (varve_viewer_desc){0}, (varve_replica_desc){0});
    varve_add(d.server.world, duo_spawn(&d, 0), lamp, &(Lamp){true});
    const forgery packet = duo_hold(&d);
    packet.data[packet.size - 9] = 2; /* the last byte before the hash */
    forgery_reseal(packet);
    CHECK_FAILS(d.client.world, varve_replica_read(d.replica, packet.data, packet.size), VARVE_ERR_FORMAT,
                "a bool is 2");
    forgery_free(packet);
    duo_close(&d);
}
