/* What the files of the flecs adapter share. The prefix flecs_ on functions belongs to flecs. */
#ifndef VARVE_BENCHMARKS_FLECS_ADAPTER_H
#define VARVE_BENCHMARKS_FLECS_ADAPTER_H

#include <flecs.h>

#include "benchmarks/scenes/movers.h"

static inline ecs_entity_t peer_component(ecs_world_t *world, size_t size) {
    return ecs_component_init(
        world, &(ecs_component_desc_t){.entity = ecs_new_low_id(world),
                                       .type = {.size = (ecs_size_t)size, .alignment = size % 4 ? 1 : 4}});
}

static inline ecs_entity_t *peer_handles(const bench_trial *trial) {
    return trial_array(trial, trial->entities, sizeof(ecs_entity_t));
}

/* The second term may be zero. */
static inline ecs_query_t *peer_cached_query(ecs_world_t *world, ecs_id_t first, ecs_id_t second) {
    return ecs_query_init(world, &(ecs_query_desc_t){.terms = {{.id = first}, {.id = second}},
                                                     .cache_kind = EcsQueryCacheAuto});
}

static inline void peer_step(const ecs_world_t *world, const ecs_query_t *movers) {
    for (ecs_iter_t it = ecs_query_iter(world, movers); ecs_query_next(&it);) {
        advance_all(ecs_field(&it, Position, 0), ecs_field(&it, Velocity, 1), (size_t)it.count);
    }
}

/* flecs_frame.c */
bench_function peer_hierarchy_parent, peer_hierarchy_child_of, peer_frame;
/* flecs_joins.c */
bench_function peer_iterate_sparse, peer_iterate_toggled;
/* flecs_json.c */
bench_function peer_save_json_world, peer_save_json_query, peer_load_json;
/* flecs_references.c */
bench_function peer_reference_set, peer_reference_set_unfragmented, peer_reference_cleanup,
    peer_reference_cleanup_unfragmented;
/* flecs_sorted.c */
bench_function peer_sorted;
/* flecs_suite.c */
bench_function peer_suite_create, peer_suite_insert, peer_suite_destroy, peer_suite_get,
    peer_suite_remove_add, peer_suite_add_remove, peer_suite_loops, peer_suite_threads, peer_suite_text;

#endif
