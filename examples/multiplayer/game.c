#include "game.h"

#include <math.h>
#include <stdio.h>

#define STEPS_A_METRE 64.0

static void print_error(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "error: %s\n", error->message);
}

Game game_open(void) {
    /* Two bytes for each coordinate. */
    static const varve_quantiser field = {.min = -500, .max = 500, .step = 1 / STEPS_A_METRE};
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = print_error});
    Game game = {.world = world};
    game.position = VARVE_COMPONENT(world, Position, VARVE_FIELD(Position, x, VARVE_F32),
                                    VARVE_FIELD(Position, y, VARVE_F32));
    game.animal = VARVE_COMPONENT(world, Animal, VARVE_FIELD(Animal, hunger, VARVE_I32),
                                  VARVE_FIELD(Animal, leader, VARVE_ENTITY));
    game.weather = VARVE_COMPONENT(world, Weather, VARVE_FIELD(Weather, wind, VARVE_F32));
    game.replicated[0] = (varve_replicated_type){
        .component = game.position, .interpolated = true, .quantisers = &field, .quantiser_count = 1};
    game.replicated[1] = (varve_replicated_type){.component = game.animal};
    game.replicated[2] = (varve_replicated_type){.component = VARVE_NAME};
    game.replicated[3] = (varve_replicated_type){.component = game.weather, .resource = true};
    return game;
}

void game_apply_input(const Game *game, varve_entity avatar, Input input) {
    Position *position = varve_get_mut(game->world, avatar, game->position);
    position->x += (float)input.x / 256;
    position->y += (float)input.y / 256;
}

static uint64_t mix(uint64_t digest, uint64_t number) {
    digest = (digest ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 29;
}

static uint64_t steps_of(float metres) {
    return (uint64_t)(int64_t)floor((double)metres * STEPS_A_METRE + 0.5);
}

uint64_t game_digest(const Game *game, varve_entity entity, varve_entity self, varve_entity parent,
                     varve_entity leader) {
    const Position *position = varve_get(game->world, entity, game->position);
    const Animal *animal = varve_get(game->world, entity, game->animal);
    uint64_t digest = mix(mix(mix(1, self), parent), leader);
    digest = position ? mix(mix(digest, steps_of(position->x)), steps_of(position->y)) : digest;
    digest = animal ? mix(digest, (uint64_t)animal->hunger) : digest;
    for (const char *letter = varve_name(game->world, entity); letter && *letter; letter++) {
        digest = mix(digest, (uint8_t)*letter);
    }
    return digest;
}
