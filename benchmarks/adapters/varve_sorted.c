/* varve's task on the sprites. */
#include "benchmarks/adapters/varve_scene.h"
#include "benchmarks/scenes/sprites.h"

static sprite_canvas draw(const varve_world *world, varve_component sprite, const varve_entity *entities,
                          size_t count) {
    sprite_canvas canvas = {0};
    for (size_t i = 0; i < count; i++) {
        sprite_draw(&canvas, varve_get(world, entities[i], sprite));
    }
    return canvas;
}

void task_sorted(bench_trial *trial) {
    varve_world *world = scene_world(trial, NULL);
    const varve_component sprite =
        VARVE_COMPONENT_WITH(world, VARVE_TRACK_ROWS, Sprite, VARVE_FIELD(Sprite, depth, VARVE_U32));
    varve_entity *handles = scene_handles(trial), *sorted = scene_handles(trial);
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
        size_t count;
        varve_order_list(by_depth, sorted, trial->entities, &count);
        const sprite_canvas canvas = draw(world, sprite, sorted, count);
        varve_mark(world); /* as any frame does, so the order takes its second look at these writes */
        trial_stop(trial);
        sprite_check(trial, canvas);
    }
}
