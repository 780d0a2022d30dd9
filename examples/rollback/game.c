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

/* A resource: what the players press during the frame. */
typedef struct Input {
    uint64_t buttons[PLAYERS];
} Input;

static void stop(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s: %s\n", varve_status_name(error->status), error->message);
    exit(EXIT_FAILURE);
}

varve_world *create_world(void) {
    return varve_world_create(&(varve_world_desc){.on_error = stop});
}

/* ---- Systems ---- */

static void launch(const varve_context *context, varve_component kind, Position from, Velocity velocity) {
    const Game *game = context->user;
    varve_defer_spawn(context->commands,
                      (varve_value[]){{kind, NULL}, {game->position, &from}, {game->velocity, &velocity}}, 3);
}

static varve_verdict steer(varve_context *context) {
    const Game *game = context->user;
    const Match *match = VARVE_RESOURCE_AS(Match, game->world, game->match);
    const Input *input = VARVE_RESOURCE_AS(Input, game->world, game->input);
    for (int player = 0; player < PLAYERS; player++) {
        const uint64_t buttons = input->buttons[player];
        Position *at = VARVE_GET_MUT_AS(Position, game->world, match->ships[player], game->position);
        at->x -= (buttons & BUTTON_LEFT) && at->x > 0 ? SHIP_SPEED : 0;
        at->x += (buttons & BUTTON_RIGHT) && at->x < WIDTH ? SHIP_SPEED : 0;
        Gun *gun = VARVE_GET_MUT_AS(Gun, game->world, match->ships[player], game->gun);
        if ((buttons & BUTTON_FIRE) && context->frame >= gun->ready_at) {
            gun->ready_at = (uint32_t)context->frame + RELOAD_FRAMES;
            launch(context, game->shot, *at, (Velocity){0, SHOT_SPEED});
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict drop_rock(varve_context *context) {
    const Game *game = context->user;
    uint64_t *dice = &VARVE_RESOURCE_MUT_AS(Match, game->world, game->match)->dice;
    const int32_t x = random_between(dice, 0, WIDTH);
    const int32_t drift = random_between(dice, -2, 2);
    const int32_t speed = random_between(dice, 3, 9);
    launch(context, game->rock, (Position){x, HEIGHT}, (Velocity){drift, -speed});
    return VARVE_CONTINUE;
}

static varve_verdict fly(varve_context *context, varve_iter *it) {
    Position *at = VARVE_WRITE_AS(Position, it, 0);
    const Velocity *velocity = VARVE_READ_AS(Velocity, it, 1);
    for (size_t i = 0; i < it->count; i++) {
        at[i].x += velocity[i].x;
        at[i].y += velocity[i].y;
        if (at[i].y < 0 || at[i].y > HEIGHT) {
            varve_defer_destroy(context->commands, it->entities[i]);
        }
    }
    return VARVE_CONTINUE;
}

/* "First" is safe to rely on: iteration order follows from the world's state, and rolls back with it. */
static varve_entity first_touching(const varve_query *query, Position point) {
    for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
        const Position *at = VARVE_READ_AS(Position, &it, 0);
        for (size_t i = 0; i < it.count; i++) {
            if (abs(at[i].x - point.x) < REACH && abs(at[i].y - point.y) < REACH) {
                return it.entities[i];
            }
        }
    }
    return 0;
}

static varve_verdict collide(varve_context *context) {
    const Game *game = context->user;
    for (varve_iter rocks = varve_query_iter(context->query); varve_next(&rocks);) {
        const Position *at = VARVE_READ_AS(Position, &rocks, 0);
        for (size_t i = 0; i < rocks.count; i++) {
            const varve_entity shot = first_touching(game->shots, at[i]),
                               ship = first_touching(game->ships, at[i]);
            if (shot) {
                varve_context_send(context, game->blast, &(Blast){at[i].x, at[i].y});
                varve_defer_destroy(context->commands, shot);
            } else if (ship) {
                VARVE_GET_MUT_AS(Health, game->world, ship, game->health)->current -= ROCK_DAMAGE;
            }
            if (shot || ship) {
                varve_defer_destroy(context->commands, rocks.entities[i]);
            }
        }
    }
    return VARVE_CONTINUE;
}

static varve_entity launch_ship(const Game *game, int player) {
    const varve_value parts[] = {{game->position, &(Position){WIDTH * (player + 1) / 3, REACH}},
                                 {game->health, &(Health){100}},
                                 {game->gun, NULL},
                                 {VARVE_NAME, &(varve_string){.text = player == 0 ? "red" : "blue"}}};
    return varve_spawn(game->world, parts, 4);
}

static varve_verdict keep_score(varve_context *context) {
    const Game *game = context->user;
    Match match = *VARVE_RESOURCE_AS(Match, game->world, game->match);
    match.rocks_shot += (uint32_t)varve_context_receive(context, game->blast).count;
    for (int player = 0; player < PLAYERS; player++) {
        if (VARVE_GET_AS(Health, game->world, match.ships[player], game->health)->current <= 0) {
            varve_destroy(game->world, match.ships[player]);
            match.ships[player] = launch_ship(game, player);
            match.ships_lost++;
        }
    }
    if (game->has_bug && context->frame == PLANTED_FRAME) {
        VARVE_GET_MUT_AS(Health, game->world, match.ships[1], game->health)->current++;
    }
    varve_resource_set(game->world, game->match, &match);
    return VARVE_CONTINUE;
}

/* ---- The game ---- */

/* Declared fields keep padding out of checksums, and let a diff name what differs. */
static void register_types(Game *game) {
    varve_world *world = game->world;
    game->position = VARVE_COMPONENT(world, Position, VARVE_FIELD(Position, x, VARVE_I32),
                                     VARVE_FIELD(Position, y, VARVE_I32));
    game->velocity = VARVE_COMPONENT(world, Velocity, VARVE_FIELD(Velocity, x, VARVE_I32),
                                     VARVE_FIELD(Velocity, y, VARVE_I32));
    game->health = VARVE_COMPONENT(world, Health, VARVE_FIELD(Health, current, VARVE_I32));
    game->gun = VARVE_COMPONENT(world, Gun, VARVE_FIELD(Gun, ready_at, VARVE_U32));
    game->rock = VARVE_TAG(world, Rock);
    game->shot = VARVE_TAG(world, Shot);
    game->blast =
        VARVE_COMPONENT(world, Blast, VARVE_FIELD(Blast, x, VARVE_I32), VARVE_FIELD(Blast, y, VARVE_I32));
    game->input = VARVE_COMPONENT(world, Input, VARVE_ARRAY(Input, buttons, VARVE_U64));
    game->match = VARVE_COMPONENT(
        world, Match, VARVE_FIELD(Match, dice, VARVE_U64), VARVE_FIELD(Match, rocks_shot, VARVE_U32),
        VARVE_FIELD(Match, ships_lost, VARVE_U32), VARVE_ARRAY(Match, ships, VARVE_ENTITY));
}

static void add_systems(Game *game) {
    varve_system_desc systems[] = {
        {.name = "steer",
         .phase = VARVE_PHASE_INPUT,
         .run = steer,
         .reads = {game->match, game->input},
         .writes = {game->position, game->gun}},
        {.name = "drop rocks",
         .phase = VARVE_PHASE_INPUT,
         .run = drop_rock,
         .interval = 2 * TICK_SECONDS,
         .writes = {game->match}},
        {.name = "fly",
         .phase = VARVE_PHASE_PHYSICS,
         .each = fly,
         .query.terms = {{game->position, VARVE_WRITE}, {game->velocity, VARVE_READ}}},
        {.name = "collide",
         .phase = VARVE_PHASE_POST_PHYSICS,
         .run = collide,
         .query.terms = {{game->position, VARVE_READ}, {game->rock, VARVE_READ}},
         .reads = {game->position},
         .writes = {game->health},
         .sends = {game->blast}},
        {.name = "keep score", .run = keep_score, .exclusive = true, .receives = {game->blast}},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        systems[i].user = game;
        varve_system_add(game->world, &systems[i]);
    }
}

static const varve_query *all_of(const Game *game, varve_component kind) {
    return varve_query_get(game->world,
                           &(varve_query_desc){.terms = {{game->position, VARVE_READ}, {kind, VARVE_READ}}});
}

void game_open(Game *game) {
    *game = (Game){.world = create_world()};
    register_types(game);
    game->shots = all_of(game, game->shot);
    game->ships = all_of(game, game->gun);
    add_systems(game);
    Match match = {.dice = 1};
    for (int player = 0; player < PLAYERS; player++) {
        match.ships[player] = launch_ship(game, player);
    }
    varve_resource_set(game->world, game->match, &match);
}

void game_step(const Game *game, const uint64_t buttons[PLAYERS]) {
    varve_resource_set(game->world, game->input, &(Input){{buttons[0], buttons[1]}});
    varve_step_simulation(game->world, TICK_SECONDS);
}

void game_close(const Game *game) {
    varve_world_destroy(game->world);
}
