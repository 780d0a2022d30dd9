/* flecs's tasks on JSON, in memory: a world with only the reflection addon, and a load into a new one that
 * has the types. It saves either the world or just a query's tables, which leaves out the types' own
 * entities. */
#include "benchmarks/adapters/flecs_adapter.h"

typedef struct reflected_scene {
    ecs_world_t *world;
    ecs_entity_t position, velocity;
} reflected_scene;

static ecs_entity_t three_floats(ecs_world_t *world, const char *name) {
    const ecs_entity_t type = ecs_entity(world, {.name = name, .use_low_id = true});
    const ecs_entity_t real = ecs_id(ecs_f32_t);
    return ecs_struct(
        world, {.entity = type, .members = {{"x", .type = real}, {"y", .type = real}, {"z", .type = real}}});
}

static reflected_scene open_reflected(void) {
    reflected_scene scene = {.world = ecs_mini()};
    ECS_IMPORT(scene.world, FlecsMeta);
    scene.position = three_floats(scene.world, "Position");
    scene.velocity = three_floats(scene.world, "Velocity");
    return scene;
}

/* One step gives the positions fractions. */
static reflected_scene populate_stepped(const bench_trial *trial, ecs_entity_t *handles) {
    const reflected_scene scene = open_reflected();
    ecs_table_t *table = ecs_table_find(scene.world, (ecs_id_t[]){scene.position, scene.velocity}, 2);
    for (size_t i = 0; i < trial->entities; i++) {
        handles[i] = ecs_new_w_table(scene.world, table);
        Position *position = ecs_get_mut_id(scene.world, handles[i], scene.position);
        Velocity *velocity = ecs_get_mut_id(scene.world, handles[i], scene.velocity);
        *position = position_of(i);
        *velocity = velocity_of(i);
        advance(position, velocity);
    }
    return scene;
}

typedef char *json_saver(const reflected_scene *scene);

static char *save_world(const reflected_scene *scene) {
    return ecs_world_to_json(scene->world, NULL);
}

static char *save_query(const reflected_scene *scene) {
    ecs_query_t *movers = peer_cached_query(scene->world, scene->position, scene->velocity);
    ecs_iter_t it = ecs_query_iter(scene->world, movers);
    char *text = ecs_iter_to_json(&it, &(ecs_iter_to_json_desc_t){.serialize_entity_ids = true,
                                                                  .serialize_table = true,
                                                                  .serialize_values = true});
    ecs_query_fini(movers);
    return text;
}

/* flecs gives loaded entities the ids that they had. */
static void load_and_verify(bench_trial *trial, const char *text, const ecs_entity_t *handles, bool timed) {
    const reflected_scene scene = open_reflected();
    if (timed) {
        trial_start(trial);
    }
    const char *end = text ? ecs_world_from_json(scene.world, text, NULL) : NULL;
    if (timed) {
        trial_stop(trial);
    }
    trial_check(trial, end != NULL, "the JSON did not load");
    for (size_t i = 0; i < trial->entities; i++) {
        movers_check(trial, i, ecs_get_id(scene.world, handles[i], scene.position),
                     ecs_get_id(scene.world, handles[i], scene.velocity), 1);
    }
    ecs_fini(scene.world);
}

static void time_saving(bench_trial *trial, json_saver *save) {
    ecs_entity_t *handles = peer_handles(trial);
    const reflected_scene scene = populate_stepped(trial, handles);
    char *text = NULL;
    while (trial_next(trial)) {
        ecs_os_free(text);
        trial_start(trial);
        text = save(&scene);
        trial_stop(trial);
    }
    load_and_verify(trial, text, handles, false);
}

void peer_save_json_world(bench_trial *trial) {
    time_saving(trial, save_world);
}

void peer_save_json_query(bench_trial *trial) {
    time_saving(trial, save_query);
}

void peer_load_json(bench_trial *trial) {
    ecs_entity_t *handles = peer_handles(trial);
    const reflected_scene scene = populate_stepped(trial, handles);
    const char *text = save_query(&scene);
    while (trial_next(trial)) {
        load_and_verify(trial, text, handles, true);
    }
}
