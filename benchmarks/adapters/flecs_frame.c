/* flecs's tasks with scenes of their own: the tree of transforms, in each of its two hierarchy
 * storages, and the game frame. */
#include <string.h>

#include "benchmarks/adapters/flecs_adapter.h"
#include "benchmarks/scenes/game.h"
#include "benchmarks/scenes/tree.h"

typedef struct flecs_tree {
    ecs_world_t *world;
    ecs_entity_t local, global;
    ecs_entity_t *nodes;
} flecs_tree;

static flecs_tree grow_tree(const bench_trial *trial, bool child_of) {
    flecs_tree tree = {.world = ecs_mini(), .nodes = peer_handles(trial)};
    tree.local = peer_component(tree.world, sizeof(Local));
    tree.global = peer_component(tree.world, sizeof(Global));
    for (size_t i = 0; i < trial->entities; i++) {
        if (i == 0) {
            tree.nodes[i] = ecs_new(tree.world);
        } else {
            ecs_entity_t parent = tree.nodes[tree_parent(i)];
            tree.nodes[i] = child_of ? ecs_new_w_pair(tree.world, EcsChildOf, parent)
                                     : ecs_new_w_parent(tree.world, parent, NULL);
        }
        Local local = tree_local(i);
        ecs_set_id(tree.world, tree.nodes[i], tree.local, sizeof local, &local);
        ecs_set_id(tree.world, tree.nodes[i], tree.global, sizeof(Global), &(Global){0});
    }
    return tree;
}

static void verify_tree(const bench_trial *trial, const flecs_tree *tree) {
    Global *expected = trial_array(trial, trial->entities, sizeof *expected);
    for (size_t i = 0; i < trial->entities; i++) {
        tree_check(trial, expected, i, ecs_get_id(tree->world, tree->nodes[i], tree->global));
    }
}

/* Siblings in a row share one lookup of their parent, as they do inside varve_propagate. */
void peer_hierarchy_parent(bench_trial *trial) {
    flecs_tree tree = grow_tree(trial, false);
    const ecs_query_t *by_depth = ecs_query_init(
        tree.world,
        &(ecs_query_desc_t){.terms = {{.id = tree.local}, {.id = tree.global}, {.id = ecs_id(EcsParent)}},
                            .group_by = EcsParentDepth,
                            .flags = EcsQueryGroupByOrdered,
                            .cache_kind = EcsQueryCacheAuto});
    while (trial_next(trial)) {
        *(Global *)ecs_get_mut_id(tree.world, tree.nodes[0], tree.global) = tree_root(trial);
        trial_start(trial);
        for (ecs_iter_t it = ecs_query_iter(tree.world, by_depth); ecs_query_next(&it);) {
            const Local *locals = ecs_field(&it, Local, 0);
            Global *globals = ecs_field(&it, Global, 1);
            const EcsParent *parents = ecs_field(&it, EcsParent, 2);
            const Global *inherited = NULL;
            for (int32_t i = 0, count = it.count; i < count; i++) {
                if (i == 0 || parents[i].value != parents[i - 1].value) {
                    inherited = ecs_get_mut_id(tree.world, parents[i].value, tree.global);
                }
                globals[i] = tree_compose(inherited, &locals[i]);
            }
        }
        trial_stop(trial);
    }
    verify_tree(trial, &tree);
}

void peer_hierarchy_child_of(bench_trial *trial) {
    flecs_tree tree = grow_tree(trial, true);
    const ecs_query_t *cascade =
        ecs_query_init(tree.world, &(ecs_query_desc_t){.terms = {{.id = tree.local},
                                                                 {.id = tree.global},
                                                                 {.id = tree.global, .src.id = EcsCascade}},
                                                       .cache_kind = EcsQueryCacheAuto});
    while (trial_next(trial)) {
        *(Global *)ecs_get_mut_id(tree.world, tree.nodes[0], tree.global) = tree_root(trial);
        trial_start(trial);
        for (ecs_iter_t it = ecs_query_iter(tree.world, cascade); ecs_query_next(&it);) {
            const Local *locals = ecs_field(&it, Local, 0);
            Global *globals = ecs_field(&it, Global, 1);
            const Global *parent = ecs_field(&it, Global, 2);
            for (int32_t i = 0; i < it.count; i++) {
                globals[i] = tree_compose(parent, &locals[i]);
            }
        }
        trial_stop(trial);
    }
    verify_tree(trial, &tree);
}

typedef struct flecs_game {
    ecs_world_t *world;
    ecs_entity_t parts[PART_COUNT];
    ecs_table_t *tables[1 << PART_COUNT]; /* by an actor's parts, found on first use */
    ecs_query_t *accelerated, *movers, *bounded, *healing, *burning, *fused, *ageing;
    /* Direct calls from lists, after the last system, beat the command queue. */
    ecs_entity_t *quenched, *ignited, *dead;
    Lifetime *ended;
} flecs_game;

static void spawn(flecs_game *game, game_actor actor) {
    ecs_table_t **table = &game->tables[actor.parts];
    if (!*table) {
        for (game_part part = 0; part < PART_COUNT; part++) {
            *table =
                game_has(&actor, part) ? ecs_table_add_id(game->world, *table, game->parts[part]) : *table;
        }
    }
    ecs_entity_t entity = ecs_new_w_table(game->world, *table);
    for (game_part part = 0; part < PART_COUNT; part++) {
        if (game_has(&actor, part)) {
            memcpy(ecs_get_mut_id(game->world, entity, game->parts[part]), game_value(&actor, part),
                   game_layouts[part].size);
        }
    }
}

static void simulate(const flecs_game *game) {
    for (ecs_iter_t it = ecs_query_iter(game->world, game->accelerated); ecs_query_next(&it);) {
        Velocity *velocities = ecs_field(&it, Velocity, 0);
        const Acceleration *accelerations = ecs_field(&it, Acceleration, 1);
        for (int32_t i = 0, count = it.count; i < count; i++) {
            game_accelerate(&velocities[i], &accelerations[i]);
        }
    }
    peer_step(game->world, game->movers);
    for (ecs_iter_t it = ecs_query_iter(game->world, game->bounded); ecs_query_next(&it);) {
        Bounds *bounds = ecs_field(&it, Bounds, 0);
        const Position *positions = ecs_field(&it, Position, 1);
        for (int32_t i = 0, count = it.count; i < count; i++) {
            game_bound(&bounds[i], &positions[i]);
        }
    }
    for (ecs_iter_t it = ecs_query_iter(game->world, game->healing); ecs_query_next(&it);) {
        Health *healths = ecs_field(&it, Health, 0);
        for (int32_t i = 0, count = it.count; i < count; i++) {
            game_heal(&healths[i]);
        }
    }
}

static void restructure(flecs_game *game) {
    ecs_world_t *world = game->world;
    size_t quenched = 0, ignited = 0, ended = 0;
    for (ecs_iter_t it = ecs_query_iter(world, game->burning); ecs_query_next(&it);) {
        Health *healths = ecs_field(&it, Health, 0);
        Burning *burnings = ecs_field(&it, Burning, 1);
        for (int32_t i = 0, count = it.count; i < count; i++) {
            if (game_burn(&healths[i], &burnings[i])) {
                game->quenched[quenched++] = it.entities[i];
            }
        }
    }
    for (ecs_iter_t it = ecs_query_iter(world, game->fused); ecs_query_next(&it);) {
        Fuse *fuses = ecs_field(&it, Fuse, 0);
        for (int32_t i = 0, count = it.count; i < count; i++) {
            if (game_ignite(&fuses[i])) {
                game->ignited[ignited++] = it.entities[i];
            }
        }
    }
    for (ecs_iter_t it = ecs_query_iter(world, game->ageing); ecs_query_next(&it);) {
        Lifetime *lifetimes = ecs_field(&it, Lifetime, 0);
        for (int32_t i = 0, count = it.count; i < count; i++) {
            if (game_age(&lifetimes[i])) {
                game->dead[ended] = it.entities[i];
                game->ended[ended++] = lifetimes[i];
            }
        }
    }
    for (size_t i = 0; i < quenched; i++) {
        ecs_remove_id(world, game->quenched[i], game->parts[PART_BURNING]);
    }
    for (size_t i = 0; i < ignited; i++) {
        *(Burning *)ecs_emplace_id(world, game->ignited[i], game->parts[PART_BURNING], sizeof(Burning),
                                   NULL) = (Burning){GAME_BURN_FRAMES};
    }
    for (size_t i = 0; i < ended; i++) {
        ecs_delete(world, game->dead[i]);
        spawn(game, game_successor(&game->ended[i]));
    }
}

static uint64_t digest(const flecs_game *game) {
    uint64_t sum = 0;
    for (game_part part = 0; part < PART_COUNT; part++) {
        size_t size = game_layouts[part].size;
        const ecs_query_t *owners =
            peer_cached_query(game->world, game->parts[part], game->parts[PART_POSITION]);
        for (ecs_iter_t it = ecs_query_iter(game->world, owners); ecs_query_next(&it);) {
            const char *values = ecs_field_w_size(&it, size, 0);
            const Position *positions = ecs_field(&it, Position, 1);
            for (size_t i = 0; i < (size_t)it.count; i++) {
                sum += game_digest(part, values + i * size, &positions[i]);
            }
        }
    }
    return sum;
}

void peer_frame(bench_trial *trial) {
    ecs_world_t *world = ecs_mini();
    flecs_game game = {.world = world,
                       .quenched = peer_handles(trial),
                       .ignited = peer_handles(trial),
                       .dead = peer_handles(trial),
                       .ended = trial_array(trial, trial->entities, sizeof(Lifetime))};
    ecs_entity_t *parts = game.parts;
    for (game_part part = 0; part < PART_COUNT; part++) {
        parts[part] = peer_component(world, game_layouts[part].size);
    }
    game.accelerated = peer_cached_query(world, parts[PART_VELOCITY], parts[PART_ACCELERATION]);
    game.movers = peer_cached_query(world, parts[PART_POSITION], parts[PART_VELOCITY]);
    game.bounded = peer_cached_query(world, parts[PART_BOUNDS], parts[PART_POSITION]);
    game.healing =
        ecs_query_init(world, &(ecs_query_desc_t){.terms = {{.id = parts[PART_HEALTH]},
                                                            {.id = parts[PART_BURNING], .oper = EcsNot}},
                                                  .cache_kind = EcsQueryCacheAuto});
    game.burning = peer_cached_query(world, parts[PART_HEALTH], parts[PART_BURNING]);
    game.fused = peer_cached_query(world, parts[PART_FUSE], 0);
    game.ageing = peer_cached_query(world, parts[PART_LIFETIME], 0);
    for (size_t i = 0; i < trial->entities; i++) {
        spawn(&game, game_first_actor(i));
    }
    while (trial_next_of(trial, GAME_WARM_FRAMES, GAME_TIMED_FRAMES)) {
        trial_start(trial);
        simulate(&game);
        restructure(&game);
        trial_stop(trial);
    }
    game_check(trial, digest(&game));
}
