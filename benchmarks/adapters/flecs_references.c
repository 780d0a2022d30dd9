/* flecs's tasks on the hunters: an exclusive relationship, with a table for each target or with DontFragment.
 */
#include "benchmarks/adapters/flecs_adapter.h"
#include "benchmarks/scenes/hunters.h"

#include <string.h>

typedef struct hunting_ground {
    hunt scene;
    ecs_world_t *world;
    ecs_entity_t lair, hunts;
    ecs_entity_t *hunters, *targets;
} hunting_ground;

static ecs_entity_t spawn_hunter(const hunting_ground *ground, size_t index) {
    const ecs_entity_t hunter = ecs_new_w_id(ground->world, ground->lair);
    ecs_add_pair(ground->world, hunter, ground->hunts, ground->targets[ground->scene.target_of[index]]);
    return hunter;
}

static hunting_ground populate(bench_trial *trial, bool fragments) {
    ecs_world_t *world = ecs_mini();
    hunting_ground ground = {
        hunt_make(trial),   world, peer_component(world, sizeof(Lair)), ecs_new(world), peer_handles(trial),
        peer_handles(trial)};
    ecs_add_id(world, ground.hunts, EcsExclusive);
    ecs_add_pair(world, ground.hunts, EcsOnDeleteTarget, EcsDelete);
    if (!fragments) {
        ecs_add_id(world, ground.hunts, EcsDontFragment);
    }
    for (size_t i = 0; i < ground.scene.target_count; i++) {
        ground.targets[i] = ecs_new_w_id(world, ground.lair);
    }
    for (size_t i = 0; i < trial->entities; i++) {
        ground.hunters[i] = spawn_hunter(&ground, i);
    }
    return ground;
}

/* Copies out what an iterator finds, as varve does. */
static size_t list_all(ecs_iter_t *it, ecs_iter_next_action_t next) {
    static ecs_entity_t referrers[MOST_HUNTERS];
    size_t count = 0;
    for (; next(it) && count + (size_t)it->count <= MOST_HUNTERS; count += (size_t)it->count) {
        memcpy(referrers + count, it->entities, (size_t)it->count * sizeof *referrers);
    }
    return count;
}

static void reference_set(bench_trial *trial, bool fragments) {
    hunting_ground ground = populate(trial, fragments);
    /* Only a query finds pairs that do not fragment. */
    const ecs_query_t *query =
        fragments ? NULL
                  : ecs_query_init(ground.world, &(ecs_query_desc_t){.terms = {{.first.id = ground.hunts,
                                                                                .second.name = "$target"}}});
    const int32_t variable = query ? ecs_query_find_var(query, "target") : 0;
    while (trial_next_in_batch(trial, 2, 1)) {
        trial_start(trial);
        for (size_t i = 0; i < hunt_change_count(trial); i++) {
            ecs_add_pair(ground.world, ground.hunters[hunt_changed_hunter(trial, i)], ground.hunts,
                         ground.targets[hunt_new_target(trial, &ground.scene, i)]);
        }
        size_t listed = 0;
        for (size_t i = 0; i < hunt_change_count(trial); i++) {
            const ecs_entity_t target = ground.targets[hunt_new_target(trial, &ground.scene, i)];
            ecs_iter_t it = query ? ecs_query_iter(ground.world, query)
                                  : ecs_each_id(ground.world, ecs_pair(ground.hunts, target));
            if (query) {
                ecs_iter_set_var(&it, variable, target);
            }
            listed += list_all(&it, query ? ecs_query_next : ecs_each_next);
        }
        trial_stop(trial);
        hunt_check_listed(trial, &ground.scene, listed);
    }
}

static void reference_cleanup(bench_trial *trial, bool fragments) {
    hunting_ground ground = populate(trial, fragments);
    while (trial_next_in_batch(trial, 2, 1)) {
        trial_start(trial);
        for (size_t i = trial->pass % 100; i < ground.scene.target_count; i += 100) {
            ecs_delete(ground.world, ground.targets[i]);
        }
        trial_stop(trial);
        for (size_t i = trial->pass % 100; i < ground.scene.target_count; i += 100) {
            ground.targets[i] = ecs_new_w_id(ground.world, ground.lair);
        }
        for (size_t i = 0; i < trial->entities; i++) {
            const bool is_killed = hunt_is_killed(trial, ground.scene.target_of[i]);
            trial_check(trial, ecs_is_alive(ground.world, ground.hunters[i]) != is_killed,
                        "a hunter's fate is wrong");
            ground.hunters[i] = is_killed ? spawn_hunter(&ground, i) : ground.hunters[i];
        }
    }
}

void peer_reference_set(bench_trial *trial) {
    reference_set(trial, true);
}

void peer_reference_set_unfragmented(bench_trial *trial) {
    reference_set(trial, false);
}

void peer_reference_cleanup(bench_trial *trial) {
    reference_cleanup(trial, true);
}

void peer_reference_cleanup_unfragmented(bench_trial *trial) {
    reference_cleanup(trial, false);
}
