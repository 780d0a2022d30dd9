/* varve's task on the game frame, as plain query loops and one command buffer. */
#include "benchmarks/adapters/varve_scene.h"
#include "benchmarks/scenes/game.h"

typedef struct bench_game {
    varve_world *world;
    varve_commands *commands;
    varve_component parts[PART_COUNT];
    const varve_query *accelerated, *movers, *bounded, *healing, *burning, *fused, *ageing;
} bench_game;

static size_t list_values(const bench_game *game, const game_actor *actor, varve_value values[PART_COUNT]) {
    size_t count = 0;
    for (game_part part = 0; part < PART_COUNT; part++) {
        if (game_has(actor, part)) {
            values[count++] = (varve_value){game->parts[part], game_value(actor, part)};
        }
    }
    return count;
}

/* Writes the first component. The second may be null. */
static const varve_query *query(varve_world *world, varve_component first, varve_component second,
                                uint32_t second_flags) {
    return varve_query_get(world,
                           &(varve_query_desc){.terms = {{first, VARVE_WRITE}, {second, second_flags}}});
}

static bench_game open_game(bench_trial *trial) {
    varve_world *world = scene_world(trial, NULL);
    bench_game game = {.world = world, .commands = varve_commands_create(world)};
    varve_component *parts = game.parts;
    for (game_part part = 0; part < PART_COUNT; part++) {
        parts[part] = varve_register(
            world, &(varve_component_desc){.name = game_layouts[part].name, .size = game_layouts[part].size});
    }
    game.accelerated = query(world, parts[PART_VELOCITY], parts[PART_ACCELERATION], VARVE_READ);
    game.movers = query(world, parts[PART_POSITION], parts[PART_VELOCITY], VARVE_READ);
    game.bounded = query(world, parts[PART_BOUNDS], parts[PART_POSITION], VARVE_READ);
    game.healing = query(world, parts[PART_HEALTH], parts[PART_BURNING], VARVE_WITHOUT);
    game.burning = query(world, parts[PART_HEALTH], parts[PART_BURNING], VARVE_WRITE);
    game.fused = query(world, parts[PART_FUSE], (varve_component){0}, 0);
    game.ageing = query(world, parts[PART_LIFETIME], (varve_component){0}, 0);
    for (size_t i = 0; i < trial->entities; i++) {
        game_actor actor = game_first_actor(i);
        varve_value values[PART_COUNT];
        varve_spawn(world, values, list_values(&game, &actor, values));
    }
    return game;
}

static void simulate(const bench_game *game) {
    for (varve_iter it = varve_query_iter(game->accelerated); varve_next(&it);) {
        Velocity *velocities = varve_write(&it, 0);
        const Acceleration *accelerations = varve_read(&it, 1);
        for (size_t i = 0; i < it.count; i++) {
            game_accelerate(&velocities[i], &accelerations[i]);
        }
    }
    scene_step(game->movers);
    for (varve_iter it = varve_query_iter(game->bounded); varve_next(&it);) {
        Bounds *bounds = varve_write(&it, 0);
        const Position *positions = varve_read(&it, 1);
        for (size_t i = 0; i < it.count; i++) {
            game_bound(&bounds[i], &positions[i]);
        }
    }
    for (varve_iter it = varve_query_iter(game->healing); varve_next(&it);) {
        Health *healths = varve_write(&it, 0);
        for (size_t i = 0; i < it.count; i++) {
            game_heal(&healths[i]);
        }
    }
}

static void restructure(const bench_game *game) {
    varve_commands *commands = game->commands;
    for (varve_iter it = varve_query_iter(game->burning); varve_next(&it);) {
        Health *healths = varve_write(&it, 0);
        Burning *burnings = varve_write(&it, 1);
        for (size_t i = 0, count = it.count; i < count; i++) {
            if (game_burn(&healths[i], &burnings[i])) {
                varve_defer_remove(commands, it.entities[i], game->parts[PART_BURNING]);
            }
        }
    }
    for (varve_iter it = varve_query_iter(game->fused); varve_next(&it);) {
        Fuse *fuses = varve_write(&it, 0);
        for (size_t i = 0, count = it.count; i < count; i++) {
            if (game_ignite(&fuses[i])) {
                varve_defer_add(commands, it.entities[i], game->parts[PART_BURNING],
                                &(Burning){GAME_BURN_FRAMES});
            }
        }
    }
    for (varve_iter it = varve_query_iter(game->ageing); varve_next(&it);) {
        Lifetime *lifetimes = varve_write(&it, 0);
        for (size_t i = 0, count = it.count; i < count; i++) {
            if (game_age(&lifetimes[i])) {
                game_actor successor = game_successor(&lifetimes[i]);
                varve_value values[PART_COUNT];
                varve_defer_destroy(commands, it.entities[i]);
                varve_defer_spawn(commands, values, list_values(game, &successor, values));
            }
        }
    }
    varve_commands_apply(commands);
}

static uint64_t digest(const bench_game *game) {
    uint64_t sum = 0;
    for (game_part part = 0; part < PART_COUNT; part++) {
        const varve_query *owners = query(game->world, game->parts[part], (varve_component){0}, 0);
        for (varve_iter it = varve_query_iter(owners); varve_next(&it);) {
            const char *values = varve_read(&it, 0);
            for (size_t i = 0; i < it.count; i++) {
                const Position *owner = varve_get(game->world, it.entities[i], game->parts[PART_POSITION]);
                sum += game_digest(part, values + i * game_layouts[part].size, owner);
            }
        }
    }
    return sum;
}

void task_frame(bench_trial *trial) {
    bench_game game = open_game(trial);
    while (trial_next_of(trial, GAME_WARM_FRAMES, GAME_TIMED_FRAMES)) {
        trial_start(trial);
        simulate(&game);
        restructure(&game);
        trial_stop(trial);
    }
    game_check(trial, digest(&game));
}
