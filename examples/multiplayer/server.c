/* The server: it runs the game, and tells each client what is near its avatar. */
#include "server.h"

#include "game.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    ANIMALS = 400,
    HERD = 8,
    FIELD = 100, /* metres across */
    SIGHT = 30,
    BUDGET = 1200 /* bytes a tick for each client, which is less than a join takes */
};

typedef struct Player {
    ENetPeer *peer;
    varve_viewer *viewer; /* NULL unless it is connected */
    varve_entity avatar;
    uint32_t last_input;
    size_t bytes, ticks;
} Player;

typedef struct Server {
    Game game;
    Link *link;
    varve_replicator *replicator;
    varve_entity animals[ANIMALS];
    Player players[PLAYERS];
    uint32_t joined, left;
    uint64_t dice;
    bool is_over;
} Server;

/* ---- The game ---- */

/* The first of each herd leads it, and wears a bell. */
static void spawn_animal(Server *server, uint32_t index) {
    const Game *game = &server->game;
    const Position position = {(float)roll(&server->dice, FIELD), (float)roll(&server->dice, FIELD)};
    const Animal animal = {.leader = index % HERD ? server->animals[index - index % HERD] : 0};
    server->animals[index] =
        varve_spawn(game->world, (varve_value[]){{game->position, &position}, {game->animal, &animal}}, 2);
    if (index % HERD == 0) {
        const varve_entity bell = varve_create(game->world);
        varve_set_name(game->world, bell, "bell");
        varve_set_parent(game->world, bell, server->animals[index]);
    }
}

static void simulate(Server *server) {
    const Game *game = &server->game;
    const Weather weather = {sinf((float)varve_replicator_tick_count(server->replicator) / 20) / 8};
    varve_resource_set(game->world, game->weather, &weather);
    for (uint32_t i = 0; i < ANIMALS; i += 3) {
        VARVE_GET_MUT_AS(Position, game->world, server->animals[i], game->position)->x += weather.wind;
    }
    VARVE_GET_MUT_AS(Animal, game->world, server->animals[roll(&server->dice, ANIMALS)], game->animal)
        ->hunger++;

    const uint32_t dying = roll(&server->dice, ANIMALS);
    varve_destroy(game->world, server->animals[dying]);
    spawn_animal(server, dying);

    /* A gust, which no client can predict. */
    const Player *player = &server->players[roll(&server->dice, PLAYERS)];
    if (player->viewer && roll(&server->dice, 10) == 0) {
        VARVE_GET_MUT_AS(Position, game->world, player->avatar, game->position)->y += 1;
    }
}

/* ---- Clients ---- */

static void welcome(Server *server, ENetPeer *peer) {
    Player *player = &server->players[server->joined++];
    char name[32];
    snprintf(name, sizeof name, "player %" PRIu32, server->joined);
    *player =
        (Player){.peer = peer,
                 .viewer = varve_viewer_create(server->replicator, &(varve_viewer_desc){.budget = BUDGET})};
    player->avatar =
        varve_spawn(server->game.world, &(varve_value){server->game.position, &(Position){50, 50}}, 1);
    varve_set_name(server->game.world, player->avatar, name);
    varve_viewer_show(player->viewer, &player->avatar, 1);
    varve_viewer_set_priority(player->viewer, player->avatar, 100);
    peer->data = player;
    printf("server    a client joins at tick %" PRIu32 "\n", varve_replicator_tick_count(server->replicator));
}

static void take_inputs(const Server *server, Player *player, const ENetPacket *packet) {
    InputMessage message = {0};
    memcpy(&message, packet->data, packet->dataLength < sizeof message ? packet->dataLength : sizeof message);
    for (uint32_t i = 0; i < message.count && i < INPUTS; i++) {
        if (message.first + i == player->last_input + 1) {
            game_apply_input(&server->game, player->avatar, message.inputs[i]);
            player->last_input++;
        }
    }
    varve_viewer_confirm_input(player->viewer, player->avatar, player->last_input);
}

static void handle(Server *server, const ENetEvent *event) {
    Player *player = event->peer->data;
    if (event->type == ENET_EVENT_TYPE_CONNECT && server->joined < PLAYERS) {
        welcome(server, event->peer);
    } else if (event->type == ENET_EVENT_TYPE_DISCONNECT && player) {
        varve_viewer_destroy(player->viewer);
        player->viewer = NULL;
        event->peer->data = NULL;
        server->left++;
    } else if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        if (player && event->channelID == STATE_CHANNEL) {
            varve_viewer_read_ack(player->viewer, event->packet->data, event->packet->dataLength);
        } else if (player && event->channelID == INPUT_CHANNEL) {
            take_inputs(server, player, event->packet);
        }
        enet_packet_destroy(event->packet);
    }
}

/* A larger game would ask its spatial index. A child is seen with its parent. */
static void choose_view(const Server *server, const Player *player) {
    const Game *game = &server->game;
    const Position *eye = varve_get(game->world, player->avatar, game->position);
    varve_entity near[2 * ANIMALS + PLAYERS];
    size_t count = 0;
    for (varve_entity entity = 0; (entity = varve_next_entity(game->world, entity));) {
        const varve_entity parent = varve_parent(game->world, entity);
        const Position *position = varve_get(game->world, parent ? parent : entity, game->position);
        if (hypotf(position->x - eye->x, position->y - eye->y) < SIGHT) {
            near[count++] = entity;
        }
    }
    varve_viewer_set_view(player->viewer, near, count);
}

static void send_state(Server *server, Player *player) {
    varve_packets packets;
    choose_view(server, player);
    varve_viewer_write(player->viewer, &packets);
    for (size_t i = 0; i < packets.count; i++) {
        link_send(server->link, player->peer, STATE_CHANNEL, packets.items[i].data, packets.items[i].size);
    }
    player->bytes += varve_viewer_measure(player->viewer).bytes;
    player->ticks++;
}

/* ---- The end, which only an example needs ---- */

static varve_entity if_seen(const Player *player, varve_entity entity) {
    return varve_viewer_can_see(player->viewer, entity) ? entity : 0;
}

static void send_digest(const Server *server, const Player *player) {
    const Game *game = &server->game;
    FinalMessage final = {.tick = varve_replicator_tick_count(server->replicator)};
    for (varve_entity entity = 0; (entity = varve_next_entity(game->world, entity));) {
        const Animal *animal = varve_get(game->world, entity, game->animal);
        if (if_seen(player, entity)) {
            final.digest +=
                game_digest(game, entity, entity, if_seen(player, varve_parent(game->world, entity)),
                            if_seen(player, animal ? animal->leader : 0));
        }
    }
    enet_peer_send(player->peer, FINAL_CHANNEL,
                   enet_packet_create(&final, sizeof final, ENET_PACKET_FLAG_RELIABLE));
    printf("server    sent %s %zu bytes a tick\n", varve_name(game->world, player->avatar),
           player->bytes / player->ticks);
}

static bool have_all_finished(const Server *server) {
    bool have = true;
    for (const Player *player = server->players; player < server->players + PLAYERS; player++) {
        have &= player->last_input == INPUTS;
    }
    return have;
}

/* ---- The loop ---- */

static void tick(Server *server) {
    const bool ends = !server->is_over && have_all_finished(server);
    server->is_over |= ends;
    if (!server->is_over) {
        simulate(server);
    }
    varve_replicator_update(server->replicator);
    for (Player *player = server->players; player < server->players + PLAYERS; player++) {
        if (player->viewer) {
            send_state(server, player);
        }
        if (player->viewer && ends) {
            send_digest(server, player);
        }
    }
}

void server_run(Link *link) {
    Server server = {.game = game_open(), .link = link, .dice = 1};
    server.replicator = varve_replicator_create(
        server.game.world, &(varve_replicator_desc){server.game.replicated, REPLICATED_TYPES});
    for (uint32_t i = 0; i < ANIMALS; i++) {
        spawn_animal(&server, i);
    }
    for (uint32_t next = enet_time_get(); server.left < PLAYERS; tick(&server)) {
        next += TICK_MILLISECONDS;
        for (ENetEvent event; link_wait(link, next, &event);) {
            handle(&server, &event);
        }
    }
    varve_world_destroy(server.game.world);
}
