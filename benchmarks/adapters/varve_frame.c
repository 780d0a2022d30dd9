/* varve's tasks on the game frame, as plain query loops. One records its changes in a command buffer. The
 * other lists them and makes direct calls, as the peers do. */
#include "benchmarks/adapters/varve_scene.h"
#include "benchmarks/scenes/game.h"

typedef struct bench_game {
    varve_world *world;
    varve_commands *commands;
    varve_component parts[PART_COUNT];
    const varve_query *accelerated, *movers, *bounded, *healing, *burning, *fused, *ageing;
} bench_game;

typedef struct change_lists {
    varve_entity *quenched, *ignited, *dead;
    Lifetime *ended;
    size_t quenched_count, ignited_count, dead_count;
} change_lists;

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
        for (size_t i = 0, count = it.count; i < count; i++) {
            game_accelerate(&velocities[i], &accelerations[i]);
        }
    }
    scene_step(game->movers);
    for (varve_iter it = varve_query_iter(game->bounded); varve_next(&it);) {
        Bounds *bounds = varve_write(&it, 0);
        const Position *positions = varve_read(&it, 1);
        for (size_t i = 0, count = it.count; i < count; i++) {
            game_bound(&bounds[i], &positions[i]);
        }
    }
    for (varve_iter it = varve_query_iter(game->healing); varve_next(&it);) {
        Health *healths = varve_write(&it, 0);
        for (size_t i = 0, count = it.count; i < count; i++) {
            game_heal(&healths[i]);
        }
    }
}

static void apply_lists(const bench_game *game, const change_lists *lists) {
    for (size_t i = 0; i < lists->quenched_count; i++) {
        varve_remove(game->world, lists->quenched[i], game->parts[PART_BURNING]);
    }
    for (size_t i = 0; i < lists->ignited_count; i++) {
        varve_add(game->world, lists->ignited[i], game->parts[PART_BURNING], &(Burning){GAME_BURN_FRAMES});
    }
    for (size_t i = 0; i < lists->dead_count; i++) {
        game_actor successor = game_successor(&lists->ended[i]);
        varve_value values[PART_COUNT];
        varve_destroy(game->world, lists->dead[i]);
        varve_spawn(game->world, values, list_values(game, &successor, values));
    }
}

/* `lists` is empty. With `defers` it goes unused. */
static inline __attribute__((always_inline)) void restructure(const bench_game *game, change_lists lists,
                                                              bool defers) {
    varve_commands *commands = game->commands;
    for (varve_iter it = varve_query_iter(game->burning); varve_next(&it);) {
        Health *healths = varve_write(&it, 0);
        Burning *burnings = varve_write(&it, 1);
        for (size_t i = 0, count = it.count; i < count; i++) {
            const bool is_quenched = game_burn(&healths[i], &burnings[i]);
            if (is_quenched && defers) {
                varve_defer_remove(commands, it.entities[i], game->parts[PART_BURNING]);
            } else if (is_quenched) {
                lists.quenched[lists.quenched_count++] = it.entities[i];
            }
        }
    }
    for (varve_iter it = varve_query_iter(game->fused); varve_next(&it);) {
        Fuse *fuses = varve_write(&it, 0);
        for (size_t i = 0, count = it.count; i < count; i++) {
            const bool is_ignited = game_ignite(&fuses[i]);
            if (is_ignited && defers) {
                varve_defer_add(commands, it.entities[i], game->parts[PART_BURNING],
                                &(Burning){GAME_BURN_FRAMES});
            } else if (is_ignited) {
                lists.ignited[lists.ignited_count++] = it.entities[i];
            }
        }
    }
    for (varve_iter it = varve_query_iter(game->ageing); varve_next(&it);) {
        Lifetime *lifetimes = varve_write(&it, 0);
        for (size_t i = 0, count = it.count; i < count; i++) {
            const bool is_dead = game_age(&lifetimes[i]);
            if (is_dead && defers) {
                game_actor successor = game_successor(&lifetimes[i]);
                varve_value values[PART_COUNT];
                varve_defer_destroy(commands, it.entities[i]);
                varve_defer_spawn(commands, values, list_values(game, &successor, values));
            } else if (is_dead) {
                lists.dead[lists.dead_count] = it.entities[i];
                lists.ended[lists.dead_count++] = lifetimes[i];
            }
        }
    }
    if (defers) {
        varve_commands_apply(commands);
    } else {
        apply_lists(game, &lists);
    }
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

static inline __attribute__((always_inline)) void play(bench_trial *trial, change_lists lists, bool defers) {
    bench_game game = open_game(trial);
    while (trial_next_of(trial, GAME_WARM_FRAMES, GAME_TIMED_FRAMES)) {
        trial_start(trial);
        simulate(&game);
        restructure(&game, lists, defers);
        trial_stop(trial);
    }
    game_check(trial, digest(&game));
}

void task_frame(bench_trial *trial) {
    play(trial, (change_lists){0}, true);
}

void task_frame_from_lists(bench_trial *trial) {
    const change_lists lists = {.quenched = scene_handles(trial),
                                .ignited = scene_handles(trial),
                                .dead = scene_handles(trial),
                                .ended = trial_array(trial, trial->entities, sizeof(Lifetime))};
    play(trial, lists, false);
}
