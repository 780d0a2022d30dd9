/* varve's task on the sprites. */
#include "benchmarks/adapters/varve_scene.h"
#include "benchmarks/scenes/sprites.h"

/* A batch gives the addresses of many values at once, so that their cache misses overlap. */
static sprite_canvas draw(varve_order *by_depth) {
    sprite_canvas canvas = {0};
    varve_batch batch;
    const void *sprites[VARVE_MAX_BATCH];
    for (varve_iter it = varve_order_iter(by_depth);
         varve_next_batch(&it, &batch) && varve_batch_read(&batch, 0, sizeof(Sprite), sprites);) {
        for (size_t i = 0; i < batch.count; i++) {
            sprite_draw(&canvas, sprites[i]);
        }
    }
    return canvas;
}

void task_sorted(bench_trial *trial) {
    varve_world *world = scene_world(trial, NULL);
    const varve_component sprite =
        VARVE_COMPONENT_WITH(world, VARVE_TRACK_ROWS, Sprite, VARVE_FIELD(Sprite, depth, VARVE_U32));
    varve_entity *handles = scene_handles(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        const Sprite value = sprite_at(i);
        handles[i] = varve_spawn(world, &(varve_value){sprite, &value}, 1);
    }
    varve_order *by_depth = varve_order_create(
        world, &(varve_order_desc){
                   .query = {.terms = {{sprite, VARVE_READ}}}, .component = sprite, .field = "depth"});
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < sprite_change_count(trial); i++) {
            Sprite *value = varve_get_mut(world, handles[sprite_changed(trial, i)], sprite);
            value->depth = sprite_depth(trial->pass, i);
        }
        const sprite_canvas canvas = draw(by_depth);
        trial_stop(trial);
        sprite_check(trial, canvas);
    }
}
