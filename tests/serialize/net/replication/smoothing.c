/* Interpolation and prediction. */
#include "tests/serialize/net/replication/duo.h"

static const duo_type smooth[] = {{"Position", {.interpolated = true}},
                                  {"Target", {.interpolated = true}},
                                  {"Velocity", {.resource = true, .interpolated = true}},
                                  {.name = "Enemy"},
                                  {0}};

static void move(duo *d, varve_entity entity, float x) {
    varve_set(d->server.world, entity, d->server.position, &(Position){x, 0});
}

static float x_at(const duo *d, varve_entity entity, double tick) {
    Position position;
    CHECK(varve_replica_interpolate(d->replica, varve_replica_entity(d->replica, entity), d->client.position,
                                    tick, &position));
    return position.x;
}

Test(replication_smoothing, floats_are_blended_across_a_lost_packet_and_the_oldest_samples_go) {
    duo d;
    duo_open(&d);
    duo_connect(&d, smooth, (varve_viewer_desc){0}, (varve_replica_desc){.samples = 3});
    const varve_entity entity = duo_spawn(&d, 0);
    for (int tick = 1; tick <= 5; tick++) {
        move(&d, entity, 10 * (float)tick);
        if (tick == 4) {
            duo_write(&d);
        } else {
            duo_tick(&d);
        }
    }
    CHECK(x_at(&d, entity, 2.5) == 25 && x_at(&d, entity, 4) == 40 && x_at(&d, entity, 5) == 50);
    CHECK(x_at(&d, entity, 1) == 20 && x_at(&d, entity, 99) == 50);

    Position before, after;
    double fraction;
    const varve_entity copy = varve_replica_entity(d.replica, entity);
    CHECK(varve_replica_samples(d.replica, copy, d.client.position, 3.5, &before, &after, &fraction));
    CHECK(before.x == 30 && after.x == 50 && fraction == 0.25);
    CHECK(!varve_replica_samples(d.replica, copy, d.client.target, 3, &before, &after, &fraction));
    CHECK(!varve_replica_interpolate(d.replica, 0, d.client.position, 3, &before));
    duo_close(&d);
}

Test(replication_smoothing, a_move_after_a_rest_is_blended_from_the_tick_at_which_it_began) {
    duo d;
    duo_open(&d);
    duo_connect(&d, smooth, (varve_viewer_desc){0}, (varve_replica_desc){0});
    const varve_entity entity = duo_spawn(&d, 0);
    for (int tick = 1; tick <= 40; tick++) {
        duo_tick(&d);
    }
    /* It moves in ticks 41 and 42, and the client hears of that in 44. */
    for (int tick = 41; tick <= 43; tick++) {
        move(&d, entity, tick == 41 ? 10 : 20);
        duo_write(&d);
    }
    duo_tick(&d);
    CHECK(x_at(&d, entity, 20) == 0 && x_at(&d, entity, 40) == 0);
    CHECK(x_at(&d, entity, 41) == 10 && x_at(&d, entity, 42) == 20);
    duo_close(&d);
}

Test(replication_smoothing, handles_are_mapped_and_not_blended_and_a_resource_has_samples_too) {
    duo d;
    duo_open(&d);
    duo_connect(&d, smooth, (varve_viewer_desc){0}, (varve_replica_desc){0});
    const varve_entity entities[] = {duo_spawn(&d, 0), duo_spawn(&d, 0)};
    for (int i = 0; i < 2; i++) {
        varve_set(d.server.world, entities[0], d.server.target, &(Target){entities[i]});
        varve_resource_set(d.server.world, d.server.velocity, &(Velocity){(float)i, 0});
        duo_tick(&d);
    }
    Target target;
    Velocity wind;
    const varve_entity copy = varve_replica_entity(d.replica, entities[0]);
    CHECK(varve_replica_interpolate(d.replica, copy, d.client.target, 1.9, &target) && target.entity == copy);
    CHECK(varve_replica_interpolate(d.replica, VARVE_RESOURCES, d.client.velocity, 1.5, &wind) &&
          wind.x == 0.5F);
    duo_close(&d);
}

Test(replication_smoothing, a_type_that_is_not_listed_as_interpolated_is_named) {
    duo d;
    duo_open(&d);
    duo_connect(&d, smooth, (varve_viewer_desc){0}, (varve_replica_desc){0});
    varve_world *client = d.client.world;
    const varve_entity entity = duo_spawn(&d, 0);
    duo_tick(&d);
    const varve_entity copy = varve_replica_entity(d.replica, entity);
    Position out;
    double fraction;
    CHECK_REFUSED(client, varve_replica_interpolate(d.replica, copy, d.client.enemy, 1, &out),
                  VARVE_ERR_ARGUMENT, "'Enemy': list it with `.interpolated = true`");
    CHECK_REFUSED(client, varve_replica_samples(d.replica, copy, d.client.velocity, 1, &out, &out, &fraction),
                  VARVE_ERR_ARGUMENT, "'Velocity': list it with `.interpolated = true`");
    CHECK_REFUSED(client, varve_replica_interpolate(d.replica, VARVE_RESOURCES, d.client.position, 1, &out),
                  VARVE_ERR_ARGUMENT,
                  "'Position': list it with `.resource = true` and `.interpolated = true`");
    CHECK_REFUSED(client, varve_replica_interpolate(d.replica, copy, (varve_component){999}, 1, &out),
                  VARVE_ERR_ARGUMENT, "unknown component");

    /* To lack a value is no mistake. */
    varve_clear_last_error(client);
    CHECK(!varve_replica_interpolate(d.replica, copy, d.client.target, 1, &out));
    CHECK(!varve_replica_interpolate(d.replica, varve_create(client), d.client.position, 1, &out));
    CHECK(!varve_replica_interpolate(d.replica, VARVE_RESOURCES, d.client.velocity, 1, &out));
    CHECK_TEXT(varve_last_error(client)->message, "");
    duo_close(&d);
}

typedef struct predictor {
    duo *d;
    uint64_t last_input; /* each is a step of 1 */
    varve_correction heard;
    int calls;
} predictor;

static void replay(const varve_correction *correction, void *user) {
    predictor *p = user;
    Position *position = varve_get_mut(correction->world, correction->entity, p->d->client.position);
    position->x += (float)(p->last_input - correction->input);
    CHECK_OK(correction->world, varve_set(correction->world, correction->entity, p->d->client.score, NULL));
    p->heard = *correction;
    p->calls++;
}

Test(replication_smoothing, a_wrong_prediction_is_corrected_though_the_server_changed_nothing) {
    duo d;
    predictor p = {.d = &d, .last_input = 3};
    duo_open(&d);
    duo_connect(&d, smooth, (varve_viewer_desc){0}, (varve_replica_desc){.reconcile = replay, .user = &p});
    const varve_entity avatar = duo_spawn(&d, 10);
    duo_tick(&d);
    const varve_entity copy = varve_replica_entity(d.replica, avatar);
    varve_set(d.client.world, copy, d.client.position, &(Position){13, 5});
    varve_add(d.client.world, copy, d.client.enemy, NULL);

    /* A wall stopped the first two steps. */
    CHECK_OK(d.server.world, varve_viewer_confirm_input(d.viewer, avatar, 2));
    duo_write(&d);
    duo_tick(&d);
    const Position *position = duo_get(&d, avatar, "Position");
    CHECK(position->x == 11 && position->y == 0 && !duo_get(&d, avatar, "Enemy"));
    CHECK(p.calls == 1 && p.heard.entity == copy && p.heard.input == 2 && p.heard.tick == 3);
    duo_tick(&d);
    CHECK_EQ(p.calls, 1);

    move(&d, avatar, 50);
    duo_tick(&d);
    CHECK(p.calls == 2 && position->x == 51);
    varve_viewer_confirm_input(d.viewer, avatar, 0);
    move(&d, avatar, 60);
    duo_tick(&d);
    CHECK(p.calls == 2 && position->x == 60);
    duo_close(&d);
}

Test(replication_smoothing, an_entity_is_put_back_when_its_prediction_ends) {
    duo d;
    predictor p = {.d = &d, .last_input = 3};
    duo_open(&d);
    duo_connect(&d, smooth, (varve_viewer_desc){0}, (varve_replica_desc){.reconcile = replay, .user = &p});
    const varve_entity car = duo_spawn(&d, 10);
    varve_viewer_confirm_input(d.viewer, car, 1);
    duo_tick(&d);
    CHECK(((const Position *)duo_get(&d, car, "Position"))->x == 12);
    varve_viewer_confirm_input(d.viewer, car, 0);
    duo_tick(&d);
    CHECK(p.calls == 1 && ((const Position *)duo_get(&d, car, "Position"))->x == 10);
    duo_close(&d);
}

Test(replication_smoothing, inputs_are_replayed_after_a_restore_of_the_client) {
    duo d;
    predictor p = {.d = &d, .last_input = 3};
    duo_open(&d);
    duo_connect(&d, smooth, (varve_viewer_desc){0}, (varve_replica_desc){.reconcile = replay, .user = &p});
    const varve_entity avatar = duo_spawn(&d, 10);
    varve_viewer_confirm_input(d.viewer, avatar, 1);
    duo_tick(&d);
    varve_snapshot *saved = varve_snapshot_take(d.client.world, 0);
    CHECK_OK(d.client.world, varve_snapshot_restore(d.client.world, saved, 0));
    duo_tick(&d);
    CHECK(p.calls == 2 && p.heard.input == 1 && p.heard.tick == 1);
    CHECK(((const Position *)duo_get(&d, avatar, "Position"))->x == 12);
    varve_snapshot_destroy(saved);
    duo_close(&d);
}
