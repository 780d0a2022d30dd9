/* A client: it predicts its own avatar, and draws everything else a little in the past. */
#include "client.h"

#include "game.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define DRAW_DELAY 5.0 /* in ticks: enough to have the next sample, through jitter and a loss */

typedef struct Client {
    Game game;
    Link *link;
    ENetPeer *server;
    varve_replica *replica;
    varve_entity avatar; /* 0 until the first correction */
    Input inputs[INPUTS + 1];
    uint32_t last_input, confirmed_input;
    double draw_tick;
    FinalMessage final;
    size_t corrections, sprites;
    bool is_connected, has_left;
} Client;

/* ---- Prediction ---- */

/* The avatar is as the server had it after one of our inputs. The later ones bring it to the present. */
static void reconcile(const varve_correction *correction, void *user) {
    Client *client = user;
    client->avatar = correction->entity;
    for (uint64_t number = correction->input + 1; number <= client->last_input; number++) {
        game_apply_input(&client->game, client->avatar, client->inputs[number]);
    }
    client->confirmed_input = (uint32_t)correction->input;
    client->corrections++;
}

static void play(Client *client, uint32_t number) {
    if (client->last_input < INPUTS) {
        const double heading = 2.0 * number + client->last_input / 50.0;
        const Input input = {(int8_t)(100 * cos(heading)), (int8_t)(100 * sin(heading))};
        client->inputs[++client->last_input] = input;
        if (client->avatar) {
            game_apply_input(&client->game, client->avatar, input);
        }
    }
    /* Each input is sent until it is confirmed, so a lost one costs a tick. */
    InputMessage message = {.first = client->confirmed_input + 1,
                            .count = client->last_input - client->confirmed_input};
    if (message.count > 0) {
        memcpy(message.inputs, &client->inputs[message.first], message.count * sizeof(Input));
        link_send(client->link, client->server, INPUT_CHANNEL, &message,
                  offsetof(InputMessage, inputs) + message.count * sizeof(Input));
    }
}

/* ---- Interpolation ---- */

static void draw_sprite(Client *client, Position position) {
    (void)position;
    client->sprites++;
}

static void draw(Client *client) {
    const Game *game = &client->game;
    /* The clock runs by itself, and is eased towards the server's so that jitter does not show. */
    const double error = varve_replica_measure(client->replica).tick - DRAW_DELAY - client->draw_tick;
    client->draw_tick += 1 + (fabs(error) > 20 ? error : error / 20);

    for (varve_entity entity = 0; (entity = varve_next_entity(game->world, entity));) {
        Position position;
        if (entity == client->avatar) {
            draw_sprite(client, *VARVE_GET_AS(Position, game->world, entity, game->position));
        } else if (varve_replica_interpolate(client->replica, entity, game->position, client->draw_tick,
                                             &position)) {
            draw_sprite(client, position);
        }
    }
}

/* ---- The connection ---- */

static void handle(Client *client, const ENetEvent *event) {
    client->is_connected |= event->type == ENET_EVENT_TYPE_CONNECT;
    client->has_left |= event->type == ENET_EVENT_TYPE_DISCONNECT;
    if (event->type != ENET_EVENT_TYPE_RECEIVE) {
        return;
    }
    if (event->channelID == STATE_CHANNEL) {
        varve_replica_read(client->replica, event->packet->data, event->packet->dataLength);
    } else if (event->packet->dataLength == sizeof client->final) {
        memcpy(&client->final, event->packet->data, sizeof client->final);
    }
    enet_packet_destroy(event->packet);
}

static void wait_until(Client *client, uint32_t time) {
    for (ENetEvent event; link_wait(client->link, time, &event);) {
        handle(client, &event);
    }
}

static bool has_final_state(const Client *client) {
    return client->final.tick > 0 &&
           varve_replica_measure(client->replica).complete_tick >= client->final.tick;
}

static uint64_t digest_of(const Client *client) {
    const Game *game = &client->game;
    uint64_t digest = 0;
    for (varve_entity entity = 0; (entity = varve_next_entity(game->world, entity));) {
        const Animal *animal = varve_get(game->world, entity, game->animal);
        digest += game_digest(game, entity, varve_replica_origin(client->replica, entity),
                              varve_replica_origin(client->replica, varve_parent(game->world, entity)),
                              varve_replica_origin(client->replica, animal ? animal->leader : 0));
    }
    return digest;
}

bool client_run(Link *link, const ENetAddress *server, uint32_t number) {
    Client client = {
        .game = game_open(), .link = link, .server = enet_host_connect(link->host, server, CHANNELS, 0)};
    client.replica =
        varve_replica_create(client.game.world, &(varve_replica_desc){.types = client.game.replicated,
                                                                      .type_count = REPLICATED_TYPES,
                                                                      .reconcile = reconcile,
                                                                      .user = &client});
    for (uint32_t next = enet_time_get(); !client.has_left && !has_final_state(&client);) {
        wait_until(&client, next += TICK_MILLISECONDS);
        if (client.is_connected) {
            const varve_packet ack = varve_replica_write_ack(client.replica);
            link_send(link, client.server, STATE_CHANNEL, ack.data, ack.size);
            play(&client, number);
            draw(&client);
        }
    }

    const bool agrees = has_final_state(&client) && digest_of(&client) == client.final.digest &&
                        varve_last_error(client.game.world)->status == VARVE_OK;
    printf("client %" PRIu32 "  %zu corrections, %zu sprites drawn; its %zu entities %s the server's\n",
           number, client.corrections, client.sprites, varve_entity_count(client.game.world),
           agrees ? "match" : "DIFFER from");
    enet_peer_disconnect_now(client.server, 0);
    varve_world_destroy(client.game.world);
    return agrees;
}
