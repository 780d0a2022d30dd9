/* Replication across hot reload, play mode and undo. */
#include "tests/serialize/net/replication/duo.h"
#include "tests/serialize/net/replication/likeness.h"

/* Three builds of one type. The second has the same fields in other places, and the third has one more. */
typedef struct Ship {
    float speed;
    int32_t hull;
} Ship;

typedef struct MovedShip {
    int32_t hull;
    double undeclared;
    float speed;
} MovedShip;

typedef struct ArmedShip {
    float speed;
    int32_t hull, guns;
} ArmedShip;

static const varve_field plain_fields[] = {VARVE_FIELD(Ship, speed, VARVE_F32),
                                           VARVE_FIELD(Ship, hull, VARVE_I32)};
static const varve_field moved_fields[] = {VARVE_FIELD(MovedShip, speed, VARVE_F32),
                                           VARVE_FIELD(MovedShip, hull, VARVE_I32)};
static const varve_field armed_fields[] = {VARVE_FIELD(ArmedShip, speed, VARVE_F32),
                                           VARVE_FIELD(ArmedShip, hull, VARVE_I32),
                                           VARVE_FIELD(ArmedShip, guns, VARVE_I32)};
static const varve_component_desc plain = {
    .name = "Ship", .size = sizeof(Ship), .fields = plain_fields, .field_count = 2};
static const varve_component_desc moved = {
    .name = "Ship", .size = sizeof(MovedShip), .fields = moved_fields, .field_count = 2};
static const varve_component_desc armed = {
    .name = "Ship", .size = sizeof(ArmedShip), .fields = armed_fields, .field_count = 3};

static const duo_type named[] = {{"Ship", {.interpolated = true}},
                                 {"Ship", {.resource = true}},
                                 {.name = "Position"},
                                 {.name = "Target"},
                                 {0}};

static bool declare(varve_world *world, void *build) {
    return varve_register(world, build).id != 0;
}

static varve_status try_load(varve_world *world, const varve_component_desc *build) {
    return varve_module_load(world, &(varve_module_desc){"game", declare, (void *)build}, NULL);
}

static void load(varve_world *world, const varve_component_desc *build) {
    CHECK_OK(world, try_load(world, build));
}

/* After one tick, the client has exactly what it may see. */
static void expect_likeness(duo *d) {
    varve_replicated_type types[DUO_TYPES];
    likeness pair = {d->server.world,
                     d->client.world,
                     d->viewer,
                     d->replica,
                     types,
                     duo_list(d->server.world, named, types),
                     ""};
    duo_tick(d);
    if (likeness_check(&pair)) {
        FAIL("at tick %u, %s", varve_replicator_tick_count(d->replicator), pair.difference);
    }
}

/* Returns a ship that the client has, with a speed of 10 at tick 1 and 20 at tick 2. */
static varve_entity open_fleet(duo *d, varve_viewer_desc viewer) {
    duo_open(d);
    varve_world *server = d->server.world;
    load(server, &plain);
    load(d->client.world, &plain);
    duo_connect(d, named, viewer, (varve_replica_desc){0});
    const varve_component type = varve_lookup(server, "Ship");
    const varve_entity ship = duo_spawn(d, 0);
    varve_resource_set(server, type, &(Ship){1, 2});
    for (int tick = 1; tick <= 2; tick++) {
        varve_set(server, ship, type, &(Ship){10 * (float)tick, 5});
        expect_likeness(d);
    }
    return ship;
}

static bool interpolate(const duo *d, varve_entity ship, void *out) {
    return varve_replica_interpolate(d->replica, varve_replica_entity(d->replica, ship),
                                     varve_lookup(d->client.world, "Ship"), 1.5, out);
}

static int64_t hull_of(const duo *d, varve_entity ship) {
    return ((const Ship *)duo_get(d, ship, "Ship"))->hull;
}

/* ---- Hot reload ---- */

Test(replication_editor, either_side_may_reload_with_the_same_fields_in_other_places) {
    duo d;
    const varve_entity ship = open_fleet(&d, (varve_viewer_desc){0});
    load(d.server.world, &moved);
    varve_field_set_int(d.server.world, ship, "Ship.hull", 6);
    duo_tick(&d);
    CHECK_EQ(hull_of(&d, ship), 6);

    load(d.client.world, &moved);
    MovedShip drawn;
    CHECK(interpolate(&d, ship, &drawn) && drawn.speed == 15 && drawn.hull == 5);
    varve_field_set_int(d.server.world, ship, "Ship.hull", 7);
    expect_likeness(&d);
    CHECK_OK(d.client.world, varve_unregister(d.client.world, d.client.score));
    CHECK(interpolate(&d, ship, &drawn) && drawn.speed == 15);
    duo_close(&d);
}

Test(replication_editor, a_reload_with_other_fields_is_named_and_the_old_build_goes_on) {
    duo d;
    Ship drawn;
    varve_packets packets;
    const varve_entity ship = open_fleet(&d, (varve_viewer_desc){0});
    varve_world *server = d.server.world, *client = d.client.world;
    varve_field_set_int(server, ship, "Ship.hull", 6);
    const forgery packet = duo_hold(&d);
    load(server, &armed);
    load(client, &armed);
    CHECK_FAILS(server, varve_replicator_update(d.replicator), VARVE_ERR_MISMATCH,
                "'Ship' was reloaded with other fields or another version: create the replicator again");
    CHECK_FAILS(server, varve_viewer_write(d.viewer, &packets), VARVE_ERR_MISMATCH, "'Ship' was reloaded");
    CHECK_FAILS(client, varve_replica_read(d.replica, packet.data, packet.size), VARVE_ERR_MISMATCH,
                "'Ship' was reloaded with other fields or another version: call varve_replica_reset");
    CHECK_REFUSED(client, interpolate(&d, ship, &(ArmedShip){0}), VARVE_ERR_MISMATCH, "'Ship' was reloaded");
    load(server, &plain);
    load(client, &plain);
    CHECK(interpolate(&d, ship, &drawn) && drawn.speed == 15);
    duo_release(&d, packet);
    CHECK_EQ(hull_of(&d, ship), 6);
    expect_likeness(&d);
    duo_close(&d);
}

Test(replication_editor, a_reset_and_a_new_replicator_take_up_the_new_fields) {
    duo d;
    const varve_entity ship = open_fleet(&d, (varve_viewer_desc){.see_all = true});
    varve_world *server = d.server.world, *client = d.client.world;
    load(server, &armed);
    load(client, &armed);
    varve_field_set_int(server, ship, "Ship.guns", 3);
    CHECK_OK(client, varve_replica_reset(d.replica));
    CHECK(varve_entity_count(client) == 1 && !varve_resource(client, varve_lookup(client, "Ship")));

    varve_replicated_type types[DUO_TYPES];
    varve_replicator_destroy(d.replicator);
    d.replicator =
        varve_replicator_create(server, &(varve_replicator_desc){types, duo_list(server, named, types)});
    d.viewer =
        varve_viewer_create(d.replicator, &(varve_viewer_desc){.see_all = true, .session = DUO_SESSION + 1});
    expect_likeness(&d);
    ArmedShip drawn;
    CHECK(interpolate(&d, ship, &drawn) && drawn.guns == 3);
    duo_close(&d);
}

Test(replication_editor, a_client_that_runs_out_of_memory_in_a_reload_goes_on) {
    size_t late_failures = 0;
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        duo d;
        MovedShip drawn;
        const varve_entity ship = open_fleet(&d, (varve_viewer_desc){0});
        counter_fail_at(&d.client.memory, nth);
        const varve_status status = try_load(d.client.world, &moved);
        failures = counter_recover(&d.client.memory);
        if (status == VARVE_OK && !interpolate(&d, ship, &drawn)) {
            CHECK_ERROR(varve_last_error(d.client.world), VARVE_ERR_MEMORY, "cannot interpolate");
            late_failures++;
        }
        duo_tick(&d);
        CHECK(interpolate(&d, ship, &drawn));
        duo_close(&d);
    }
    CHECK_LE(1, late_failures);
}

/* ---- Play mode and undo ---- */

/* Changes the ship and the resource, destroys its escort, and returns a new child that refers to it. */
static varve_entity skirmish(duo *d, varve_entity ship, varve_entity escort) {
    varve_world *server = d->server.world;
    const varve_entity shot = duo_spawn(d, 3);
    varve_set_parent(server, shot, ship);
    varve_add(server, shot, d->server.target, &ship);
    varve_field_set_int(server, ship, "Ship.hull", 1);
    varve_resource_set(server, varve_lookup(server, "Ship"), &(Ship){8, 9});
    varve_destroy(server, escort);
    return shot;
}

static varve_entity add_escort(duo *d, varve_entity ship) {
    const varve_entity escort = duo_spawn(d, 2);
    varve_set_parent(d->server.world, escort, ship);
    varve_add(d->server.world, ship, d->server.target, &escort);
    expect_likeness(d);
    return escort;
}

/* The escort has come back to life. It left every view when it died, so it is sent only once it is shown. */
static void expect_return(duo *d, varve_entity ship, varve_entity escort, bool sees_all) {
    expect_likeness(d);
    CHECK_EQ(varve_viewer_can_see(d->viewer, escort), sees_all);
    CHECK(sees_all || varve_viewer_show(d->viewer, &escort, 1) == VARVE_OK);
    expect_likeness(d);
    CHECK(duo_get(d, escort, "Position") && hull_of(d, ship) == 5);
    CHECK_EQ(varve_replica_measure(d->replica).entity_count, 2);
}

Test(replication_editor, a_client_follows_play_a_rewind_and_both_ways_to_stop) {
    for (int sees_all = 0; sees_all < 2; sees_all++) {
        duo d;
        const varve_entity ship = open_fleet(&d, (varve_viewer_desc){.see_all = sees_all});
        const varve_entity escort = add_escort(&d, ship), copy = varve_replica_entity(d.replica, ship);
        varve_world *server = d.server.world;
        CHECK_OK(server, varve_scene_set_root(server, ship));
        for (int way = 0; way < 2; way++) {
            CHECK_OK(server, varve_play_start(server, NULL));
            expect_likeness(&d);
            skirmish(&d, ship, escort);
            CHECK_OK(server, varve_play_step(server, 1));
            expect_likeness(&d);
            CHECK(hull_of(&d, ship) == 1 && !duo_get(&d, escort, "Position"));
            CHECK_OK(server, way ? varve_play_rewind(server, 1) : varve_play_stop(server));
            expect_return(&d, ship, escort, sees_all);
        }

        const varve_entity shot = skirmish(&d, ship, escort);
        CHECK_OK(server, varve_play_step(server, 1));
        expect_likeness(&d);
        varve_diff *changes = varve_play_changes(server);
        size_t all[64];
        CHECK_LE(varve_diff_count(changes), LENGTH(all));
        for (size_t i = 0; i < LENGTH(all); i++) {
            all[i] = i;
        }
        CHECK_OK(server, varve_play_stop_keeping(server, changes, all, varve_diff_count(changes)));
        varve_diff_destroy(changes);
        expect_likeness(&d);
        CHECK(hull_of(&d, ship) == 1 && duo_get(&d, shot, "Target") && !duo_get(&d, escort, "Position"));
        CHECK_EQ(varve_replica_entity(d.replica, ship), copy);
        duo_close(&d);
    }
}

Test(replication_editor, a_client_follows_undo_and_redo_and_serving_it_is_no_edit) {
    for (int sees_all = 0; sees_all < 2; sees_all++) {
        duo d;
        const varve_entity ship = open_fleet(&d, (varve_viewer_desc){.see_all = sees_all});
        const varve_entity escort = add_escort(&d, ship);
        varve_world *server = d.server.world;
        varve_undo_stack *undo = varve_undo_create(server, NULL);
        const varve_entity shot = skirmish(&d, ship, escort);
        CHECK_OK(server, varve_undo_commit(undo, "Skirmish"));
        expect_likeness(&d);
        CHECK(!varve_undo_has_edits(undo));
        CHECK_OK(server, varve_undo(undo, 0));
        expect_return(&d, ship, escort, sees_all);
        CHECK_OK(server, varve_redo(undo, 0));
        expect_likeness(&d);
        CHECK(hull_of(&d, ship) == 1 && varve_viewer_can_see(d.viewer, shot) == sees_all);

        /* What takes the slot of an undone entity does not take its place in the view. */
        varve_viewer_show(d.viewer, &shot, 1);
        CHECK_OK(server, varve_undo(undo, 0));
        const varve_entity other = varve_spawn(server, &(varve_value){d.server.position, NULL}, 1);
        expect_likeness(&d);
        CHECK_EQ(varve_viewer_can_see(d.viewer, other), sees_all);
        varve_undo_destroy(undo);
        duo_close(&d);
    }
}
