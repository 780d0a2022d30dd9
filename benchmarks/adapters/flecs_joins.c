/* flecs's loops over a sparse or toggled term. DontFragment is the sparse storage that moves no row. */
#include "benchmarks/adapters/flecs_adapter.h"
#include "benchmarks/scenes/joins.h"

static void step_sparse(const ecs_world_t *world, const ecs_query_t *movers) {
    for (ecs_iter_t it = ecs_query_iter(world, movers); ecs_query_next(&it);) {
        Position *positions = ecs_field(&it, Position, 0);
        for (int32_t i = 0; i < it.count; i++) {
            advance_all(&positions[i], ecs_field_at(&it, Velocity, 1, i), 1);
        }
    }
}

static void iterate_with(bench_trial *trial, bool is_sparse) {
    ecs_world_t *world = ecs_mini();
    const ecs_entity_t position = peer_component(world, sizeof(Position));
    const ecs_entity_t velocity = peer_component(world, sizeof(Velocity));
    ecs_add_id(world, velocity, is_sparse ? EcsDontFragment : EcsCanToggle);
    ecs_entity_t *handles = peer_handles(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        const Position start = position_of(i);
        const Velocity speed = velocity_of(i);
        handles[i] = ecs_new(world);
        ecs_set_id(world, handles[i], position, sizeof start, &start);
        if (!is_sparse || is_singled_out(i)) {
            ecs_set_id(world, handles[i], velocity, sizeof speed, &speed);
        }
        /* An entity that was never toggled lies in a table without the bitset. All are, as in a game that has
         * run for a while. */
        if (!is_sparse) {
            ecs_enable_id(world, handles[i], velocity, !is_singled_out(i));
        }
    }
    const ecs_query_t *movers = peer_cached_query(world, position, velocity);
    while (trial_next(trial)) {
        trial_start(trial);
        (is_sparse ? step_sparse : peer_step)(world, movers);
        trial_stop(trial);
    }
    for (size_t i = 0; i < trial->entities; i++) {
        joins_check(trial, i, ecs_get_id(world, handles[i], position), is_singled_out(i) == is_sparse);
    }
}

void peer_iterate_sparse(bench_trial *trial) {
    iterate_with(trial, true);
}

void peer_iterate_toggled(bench_trial *trial) {
    iterate_with(trial, false);
}
