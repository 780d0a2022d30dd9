#include "game.h"

#include "random.h"

#include <stdio.h>
#include <stdlib.h>

/* Whole numbers, so that every machine computes the same. */
enum {
    WIDTH = 1000,
    HEIGHT = 1000,
    REACH = 30,
    SHIP_SPEED = 9,
    SHOT_SPEED = 25,
    RELOAD_FRAMES = 5,
    ROCK_DAMAGE = 25
};

typedef struct Velocity {
    int32_t x, y;
} Velocity;

typedef struct Health {
    int32_t current;
} Health;

typedef struct Gun {
    uint32_t ready_at;
} Gun;

static void stop(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s: %s\n", varve_status_name(error->status), error->message);
    exit(EXIT_FAILURE);
}

varve_world *create_world(void) {
    return varve_world_create(&(varve_world_desc){.on_error = stop});
}

static varve_entity launch_ship(const Game *game, int player) {
    const varve_value parts[] = {{game->position, &(Position){WIDTH * (player + 1) / 3, REACH}},
                                 {game->health, &(Health){100}},
                                 {game->gun, NULL},
                                 {VARVE_NAME, &(varve_string){.text = player == 0 ? "red" : "blue"}}};
    return varve_spawn(game->world, parts, 4);
}

/* Declared fields keep padding out of checksums, and let a diff name what differs. */
Game game_open(void) {
    varve_world *world = create_world();
    Game game = {.world = world, .commands = varve_commands_create(world)};
    game.position = VARVE_COMPONENT(world, Position, VARVE_FIELD(Position, x, VARVE_I32),
                                    VARVE_FIELD(Position, y, VARVE_I32));
    game.velocity = VARVE_COMPONENT(world, Velocity, VARVE_FIELD(Velocity, x, VARVE_I32),
                                    VARVE_FIELD(Velocity, y, VARVE_I32));
    game.health = VARVE_COMPONENT(world, Health, VARVE_FIELD(Health, current, VARVE_I32));
    game.gun = VARVE_COMPONENT(world, Gun, VARVE_FIELD(Gun, ready_at, VARVE_U32));
    game.rock = VARVE_TAG(world, Rock);
    game.shot = VARVE_TAG(world, Shot);
    game.match =
        VARVE_COMPONENT(world, Match, VARVE_FIELD(Match, dice, VARVE_U64),
                        VARVE_FIELD(Match, frame, VARVE_U32), VARVE_FIELD(Match, rocks_shot, VARVE_U32),
                        VARVE_FIELD(Match, ships_lost, VARVE_U32), VARVE_ARRAY(Match, ships, VARVE_ENTITY));
    Match match = {.dice = 1};
    for (int player = 0; player < PLAYERS; player++) {
        match.ships[player] = launch_ship(&game, player);
    }
    varve_resource_set(world, game.match, &match);
    return game;
}

void game_close(const Game *game) {
    varve_world_destroy(game->world);
}

static void launch(const Game *game, varve_component kind, Position from, Velocity velocity) {
    varve_spawn(game->world,
                (varve_value[]){{kind, NULL}, {game->position, &from}, {game->velocity, &velocity}}, 3);
}

static void steer(const Game *game, varve_entity ship, uint64_t buttons, uint32_t frame) {
    Position *at = VARVE_GET_MUT_AS(Position, game->world, ship, game->position);
    at->x -= (buttons & BUTTON_LEFT) && at->x > 0 ? SHIP_SPEED : 0;
    at->x += (buttons & BUTTON_RIGHT) && at->x < WIDTH ? SHIP_SPEED : 0;
    Gun *gun = VARVE_GET_MUT_AS(Gun, game->world, ship, game->gun);
    if ((buttons & BUTTON_FIRE) && frame >= gun->ready_at) {
        gun->ready_at = frame + RELOAD_FRAMES;
        launch(game, game->shot, *at, (Velocity){0, SHOT_SPEED});
    }
}

static void drop_rock(const Game *game, uint64_t *dice) {
    const int32_t x = random_between(dice, 0, WIDTH);
    const int32_t drift = random_between(dice, -2, 2);
    const int32_t speed = random_between(dice, 3, 9);
    launch(game, game->rock, (Position){x, HEIGHT}, (Velocity){drift, -speed});
}

static void fly(varve_iter *it, varve_commands *commands, void *user) {
    (void)user;
    Position *at = VARVE_WRITE_AS(Position, it, 0);
    const Velocity *velocity = VARVE_READ_AS(Velocity, it, 1);
    for (size_t i = 0; i < it->count; i++) {
        at[i].x += velocity[i].x;
        at[i].y += velocity[i].y;
        if (at[i].y < 0 || at[i].y > HEIGHT) {
            varve_defer_destroy(commands, it->entities[i]);
        }
    }
}

static varve_iter all_of(const Game *game, varve_component kind) {
    return varve_query_iter(varve_query_get(
        game->world, &(varve_query_desc){.terms = {{game->position, VARVE_READ}, {kind, VARVE_READ}}}));
}

/* "First" is safe to rely on: iteration order follows from the world's state, and rolls back with it. */
static varve_entity first_touching(varve_iter it, Position point) {
    while (varve_next(&it)) {
        const Position *at = VARVE_READ_AS(Position, &it, 0);
        for (size_t i = 0; i < it.count; i++) {
            if (abs(at[i].x - point.x) < REACH && abs(at[i].y - point.y) < REACH) {
                return it.entities[i];
            }
        }
    }
    return 0;
}

static void collide(const Game *game, Match *match) {
    const varve_iter shots = all_of(game, game->shot), ships = all_of(game, game->gun);
    for (varve_iter rocks = all_of(game, game->rock); varve_next(&rocks);) {
        const Position *at = VARVE_READ_AS(Position, &rocks, 0);
        for (size_t i = 0; i < rocks.count; i++) {
            const varve_entity shot = first_touching(shots, at[i]), ship = first_touching(ships, at[i]);
            if (shot) {
                match->rocks_shot++;
                varve_defer_destroy(game->commands, shot);
            } else if (ship) {
                VARVE_GET_MUT_AS(Health, game->world, ship, game->health)->current -= ROCK_DAMAGE;
            }
            if (shot || ship) {
                varve_defer_destroy(game->commands, rocks.entities[i]);
            }
        }
    }
    varve_commands_apply(game->commands);
}

static void replace_wrecks(const Game *game, Match *match) {
    for (int player = 0; player < PLAYERS; player++) {
        const Health *health = VARVE_GET_AS(Health, game->world, match->ships[player], game->health);
        if (health->current <= 0) {
            varve_destroy(game->world, match->ships[player]);
            match->ships[player] = launch_ship(game, player);
            match->ships_lost++;
        }
    }
}

void game_step(const Game *game, const uint64_t buttons[PLAYERS]) {
    Match match = *VARVE_RESOURCE_AS(Match, game->world, game->match);
    match.frame++;
    for (int player = 0; player < PLAYERS; player++) {
        steer(game, match.ships[player], buttons[player], match.frame);
    }
    if (match.frame % 2 == 0) {
        drop_rock(game, &match.dice);
    }
    const varve_query *flying = varve_query_get(
        game->world,
        &(varve_query_desc){.terms = {{game->position, VARVE_WRITE}, {game->velocity, VARVE_READ}}});
    varve_each(varve_query_iter(flying), game->commands, fly, NULL);
    collide(game, &match);
    replace_wrecks(game, &match);

    if (game->has_bug && match.frame == PLANTED_FRAME) {
        VARVE_GET_MUT_AS(Health, game->world, match.ships[1], game->health)->current++;
    }
    varve_resource_set(game->world, game->match, &match);
}
