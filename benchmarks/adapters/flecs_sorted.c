/* flecs's task on the sprites: a query with order_by, whose table sort has the comparison inlined. */
#include "benchmarks/adapters/flecs_adapter.h"
#include "benchmarks/scenes/sprites.h"

static int by_depth(ecs_entity_t first, const void *a, ecs_entity_t second, const void *b) {
    const uint32_t left = ((const Sprite *)a)->depth, right = ((const Sprite *)b)->depth;
    (void)first, (void)second;
    return (left > right) - (left < right);
}

ECS_SORT_TABLE_WITH_COMPARE(Sprite, sort_sprites, by_depth, static)

void peer_sorted(bench_trial *trial) {
    ecs_world_t *world = ecs_mini();
    const ecs_entity_t sprite = peer_component(world, sizeof(Sprite));
    ecs_entity_t *handles = peer_handles(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        const Sprite value = sprite_at(i);
        handles[i] = ecs_new(world);
        ecs_set_id(world, handles[i], sprite, sizeof value, &value);
    }
    const ecs_query_t *sorted =
        ecs_query_init(world, &(ecs_query_desc_t){.terms = {{.id = sprite, .inout = EcsIn}},
                                                  .order_by = sprite,
                                                  .order_by_callback = by_depth,
                                                  .order_by_table_callback = sort_sprites});
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < sprite_change_count(trial); i++) {
            const ecs_entity_t entity = handles[sprite_changed(trial, i)];
            ((Sprite *)ecs_get_mut_id(world, entity, sprite))->depth = sprite_depth(trial->pass, i);
            ecs_modified_id(world, entity, sprite);
        }
        sprite_canvas canvas = {0};
        for (ecs_iter_t it = ecs_query_iter(world, sorted); ecs_query_next(&it);) {
            const Sprite *sprites = ecs_field(&it, Sprite, 0);
            for (int32_t i = 0; i < it.count; i++) {
                sprite_draw(&canvas, &sprites[i]);
            }
        }
        trial_stop(trial);
        sprite_check(trial, canvas);
    }
}
