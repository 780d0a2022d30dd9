/* Builds, steps and checks the scene of movers in varve, through the public API alone. */
#include "benchmarks/adapters/varve_scene.h"

#include <stdio.h>
#include <string.h>

static void fail_trial(const varve_error *error, void *trial) {
    trial_fail(trial, error->message);
}

varve_world *scene_world(bench_trial *trial, const varve_world *like) {
    return varve_world_create(&(varve_world_desc){.like = like,
                                                  .on_error = fail_trial,
                                                  .user = trial,
                                                  .no_huge_pages = trial->workload->no_huge_pages});
}

varve_entity *scene_handles(const bench_trial *trial) {
    return trial_array(trial, trial->entities, sizeof(varve_entity));
}

static void register_tags(bench_scene *scene, unsigned first, unsigned end) {
    for (unsigned i = first; i < end; i++) {
        char name[16];
        snprintf(name, sizeof name, "Tag%u", i);
        scene->tags[i] = varve_register(scene->world, &(varve_component_desc){.name = name});
    }
}

bench_scene scene_open(bench_trial *trial, varve_entity *handles) {
    varve_world *world = scene_world(trial, NULL);
    uint32_t tracking = trial->workload->track_rows ? VARVE_TRACK_ROWS : 0;
    bench_scene scene = {.world = world, .handles = handles};
    scene.position =
        VARVE_COMPONENT_WITH(world, tracking, Position, VARVE_FIELD(Position, x, VARVE_F32),
                             VARVE_FIELD(Position, y, VARVE_F32), VARVE_FIELD(Position, z, VARVE_F32));
    scene.velocity =
        VARVE_COMPONENT(world, Velocity, VARVE_FIELD(Velocity, x, VARVE_F32),
                        VARVE_FIELD(Velocity, y, VARVE_F32), VARVE_FIELD(Velocity, z, VARVE_F32));
    uint32_t storage = (trial->workload->sparse_health ? VARVE_SPARSE : 0U) |
                       (trial->workload->toggled_health ? VARVE_TOGGLE : 0U);
    scene.health = VARVE_COMPONENT_WITH(world, storage, Health, VARVE_FIELD(Health, current, VARVE_I32),
                                        VARVE_FIELD(Health, maximum, VARVE_I32));
    register_tags(&scene, 0, MOST_TAGS);
    return scene;
}

void scene_fill(const bench_trial *trial, const bench_scene *scene) {
    Position position;
    Velocity velocity;
    varve_value values[2 + SCENE_MOST_TAGS] = {{scene->position, &position}, {scene->velocity, &velocity}};
    const unsigned tags = trial->workload->tags;
    const size_t archetypes = movers_archetypes(trial);
    size_t archetype = 0;
    for (size_t i = 0; i < trial->entities; i++) {
        position = position_of(i);
        velocity = velocity_of(i);
        size_t count = 2;
        for (unsigned tag = 0; tag < tags; tag++) {
            if (archetype >> tag & 1) {
                values[count++].component = scene->tags[tag];
            }
        }
        scene->handles[i] = varve_spawn(scene->world, values, count);
        archetype = next_archetype(archetype, archetypes);
    }
}

bench_scene scene_populate(bench_trial *trial) {
    bench_scene scene = scene_open(trial, scene_handles(trial));
    register_tags(&scene, MOST_TAGS, trial->workload->tags);
    scene_fill(trial, &scene);
    return scene;
}

varve_entity *scene_shuffled(const bench_trial *trial, const bench_scene *scene) {
    varve_entity *order = memcpy(scene_handles(trial), scene->handles, trial->entities * sizeof *order);
    movers_shuffle(trial, order, sizeof *order);
    return order;
}

const varve_query *scene_movers(const bench_scene *scene) {
    return varve_query_get(scene->world, &(varve_query_desc){.terms = {{scene->position, VARVE_WRITE},
                                                                       {scene->velocity, VARVE_READ}}});
}

void scene_step(const varve_query *movers) {
    for (varve_iter it = varve_query_iter(movers); varve_next(&it);) {
        advance_all(varve_write(&it, 0), varve_read(&it, 1), it.count);
    }
}

void scene_write(const bench_scene *scene, const varve_entity *handles, size_t count, uint32_t pass) {
    varve_world *world = scene->world;
    varve_component position = scene->position;
    Position value = {0, 0, (float)pass};
    for (size_t i = 0; i < count; i++) {
        *(Position *)varve_get_mut(world, handles[i], position) = value;
    }
}

void scene_verify(const bench_trial *trial, const bench_scene *scene, uint32_t steps) {
    trial_check(trial, varve_entity_count(scene->world) == trial->entities, "the count of entities is wrong");
    for (size_t i = 0; i < trial->entities; i++) {
        movers_check(trial, i, varve_get(scene->world, scene->handles[i], scene->position),
                     varve_get(scene->world, scene->handles[i], scene->velocity), steps);
    }
}
