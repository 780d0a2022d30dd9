/* Operations on many of something other than entities or archetypes: listeners, observers, types, systems.
 * A trial's `entities` is how many. Each pass has a world of its own, unless it leaves the world as it was.
 */
#include "benchmarks/endurance/scale.h"

#include <stdio.h>

typedef struct label {
    char text[32];
} label;

static label label_of(const char *stem, size_t number) {
    label name;
    snprintf(name.text, sizeof name.text, "%s%zu", stem, number);
    return name;
}

static varve_component register_type(varve_world *world, const char *name, uint32_t flags) {
    return varve_register(world, &(varve_component_desc){.name = name, .size = sizeof(int), .flags = flags});
}

/* A new world with as many types as the trial counts, and one more that is called Common. */
typedef struct typed_world {
    varve_world *world;
    varve_component *types;
    varve_component common;
} typed_world;

static void open_types(bench_trial *trial, typed_world *scene, uint32_t flags) {
    varve_world_destroy(scene->world);
    scene->world = scene_world(trial, NULL);
    scene->types = scene->types ? scene->types : trial_array(trial, trial->entities, sizeof *scene->types);
    scene->common = register_type(scene->world, "Common", 0);
    for (size_t i = 0; i < trial->entities; i++) {
        scene->types[i] = register_type(scene->world, label_of("Type", i).text, flags);
    }
}

static varve_entity spawn_one(const typed_world *scene, size_t type) {
    return varve_spawn(scene->world, (varve_value[]){{scene->common, NULL}, {scene->types[type], NULL}}, 2);
}

/* ---- Play mode ---- */

typedef struct hook_counts {
    size_t begun, ended;
} hook_counts;

static void count_begin(const varve_hook *hook) {
    ((hook_counts *)hook->user)->begun++;
}

static void count_end(const varve_hook *hook) {
    ((hook_counts *)hook->user)->ended++;
}

/* Makes a scene of the trial's entities, with a behaviour on each of the first `type_count` types. */
static varve_entity *open_scene(bench_trial *trial, const typed_world *scene, size_t type_count,
                                hook_counts *hooks) {
    varve_entity *entities = scene_handles(trial);
    const varve_entity root = varve_create(scene->world);
    for (size_t i = 0; i < type_count; i++) {
        varve_behaviour_set(scene->world, &(varve_behaviour_desc){.component = scene->types[i],
                                                                  .begin = count_begin,
                                                                  .end = count_end,
                                                                  .user = hooks});
    }
    for (size_t i = 0; i < trial->entities; i++) {
        varve_set_parent(scene->world, entities[i] = spawn_one(scene, i % type_count), root);
    }
    varve_scene_set_root(scene->world, root);
    return entities;
}

/* Plays a frame that writes a few values and destroys one entity. */
static void play_frame(const bench_trial *trial, const typed_world *scene, const varve_entity *entities) {
    for (size_t i = 1; i <= 10; i++) {
        varve_set(scene->world, entities[i * (trial->entities - 1) / 10], scene->common, &(int){1});
    }
    varve_destroy(scene->world, entities[0]);
    varve_play_step(scene->world, TIME_STEP);
}

static void check_unplayed(const bench_trial *trial, const typed_world *scene, const varve_entity *entities) {
    const int *last = varve_get(scene->world, entities[trial->entities - 1], scene->common);
    trial_check(trial, varve_is_alive(scene->world, entities[0]) && last && *last == 0,
                "the frame was not undone");
}

static void time_rewinds(bench_trial *trial, const typed_world *scene, size_t type_count) {
    hook_counts hooks = {0};
    const varve_entity *entities = open_scene(trial, scene, type_count, &hooks);
    varve_play_start(scene->world, &(varve_play_desc){.history.max_frames = 8});
    while (trial_next(trial)) {
        play_frame(trial, scene, entities);
        trial_start(trial);
        varve_play_rewind(scene->world, 1);
        trial_stop(trial);
        check_unplayed(trial, scene, entities);
    }
    trial_check(trial, hooks.begun == hooks.ended + trial->entities, "the hooks are not paired");
}

void scale_rewind_behaviours(bench_trial *trial) {
    typed_world scene = {0};
    open_types(trial, &scene, 0);
    time_rewinds(trial, &scene, trial->entities);
}

static typed_world open_one_type(bench_trial *trial) {
    typed_world scene = {.world = scene_world(trial, NULL),
                         .types = trial_array(trial, 1, sizeof *scene.types)};
    scene.common = register_type(scene.world, "Common", 0);
    scene.types[0] = register_type(scene.world, "Actor", 0);
    return scene;
}

void scale_rewind_few(bench_trial *trial) {
    const typed_world scene = open_one_type(trial);
    time_rewinds(trial, &scene, 1);
}

/* A stop must run the `end` hook of all that simulates, so only a few of these entities have a behaviour. */
void scale_stop_few(bench_trial *trial) {
    const typed_world scene = open_one_type(trial);
    const varve_component scripted = register_type(scene.world, "Scripted", 0);
    hook_counts hooks = {0};
    varve_behaviour_set(scene.world,
                        &(varve_behaviour_desc){
                            .component = scripted, .begin = count_begin, .end = count_end, .user = &hooks});
    varve_entity *entities = scene_handles(trial);
    const varve_entity root = varve_create(scene.world);
    for (size_t i = 0; i < trial->entities; i++) {
        varve_set_parent(scene.world, entities[i] = spawn_one(&scene, 0), root);
        if (i < FEW) {
            varve_add(scene.world, entities[i], scripted, NULL);
        }
    }
    varve_scene_set_root(scene.world, root);
    while (trial_next(trial)) {
        varve_play_start(scene.world, NULL);
        play_frame(trial, &scene, entities);
        trial_start(trial);
        varve_play_stop(scene.world);
        trial_stop(trial);
        check_unplayed(trial, &scene, entities);
    }
    trial_check(trial, hooks.begun == FEW * trial->pass && hooks.ended == hooks.begun,
                "the hooks are not paired");
}

/* ---- Listeners, observers and readers ---- */

static void count_change(const varve_stack_change *change, void *user) {
    (void)change;
    ++*(size_t *)user;
}

void scale_resize_stacks(bench_trial *trial) {
    varve_world *world = scene_world(trial, NULL);
    varve_entity *stacks = scene_handles(trial);
    size_t heard = 0;
    for (size_t i = 0; i < trial->entities; i++) {
        stacks[i] = varve_spawn(world, &(varve_value){varve_stack_component(world), NULL}, 1);
        varve_stack_listen(world, &(varve_stack_listener_desc){stacks[i], count_change, &heard});
    }
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            varve_stack_set_size(world, stacks[i], (int64_t)trial->pass + 1);
        }
        trial_stop(trial);
    }
    trial_check(trial, heard == trial->entities * trial->pass, "the listeners heard the wrong changes");
}

static void count_notice(const varve_notice *notice, void *user) {
    (void)notice;
    ++*(size_t *)user;
}

static varve_observer observe(varve_world *world, varve_component component, size_t *heard) {
    return varve_observe(world, &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_DESTROY,
                                                       .component = component,
                                                       .callback = count_notice,
                                                       .user = heard});
}

void scale_unobserve(bench_trial *trial) {
    typed_world scene = {0};
    varve_observer *observers = trial_array(trial, trial->entities, sizeof *observers);
    size_t heard = 0;
    open_types(trial, &scene, 0);
    while (trial_next(trial)) {
        for (size_t i = 0; i < trial->entities; i++) {
            observers[i] = observe(scene.world, i % 2 ? scene.types[i] : scene.common, &heard);
        }
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            varve_unobserve(scene.world, observers[i]);
        }
        trial_stop(trial);
        varve_destroy(scene.world, spawn_one(&scene, 1));
    }
    trial_check(trial, heard == 0, "an observer that had ended was called");
}

void scale_spawn_observed(bench_trial *trial) {
    typed_world scene = {0};
    size_t heard = 0;
    open_types(trial, &scene, 0);
    for (size_t i = 0; i < trial->entities; i++) {
        observe(scene.world, scene.types[i], &heard);
    }
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < FEW; i++) {
            varve_destroy(scene.world, spawn_one(&scene, 0));
        }
        trial_stop(trial);
    }
    trial_check(trial, heard == (size_t)2 * FEW * trial->pass, "the wrong observers were called");
}

void scale_removal_readers(bench_trial *trial) {
    typed_world scene = {0};
    varve_removals **readers = trial_array(trial, trial->entities, sizeof *readers);
    open_types(trial, &scene, 0);
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            readers[i] = varve_removals_create(scene.world, scene.types[i]);
        }
        for (size_t i = 0; i < trial->entities; i++) {
            const varve_entity entity = spawn_one(&scene, i);
            varve_destroy(scene.world, entity);
            trial_check(trial, varve_removals_next(readers[i]) == entity, "a reader missed a death");
            varve_removals_destroy(readers[i]);
        }
        trial_stop(trial);
    }
}

/* ---- Types, queries and command buffers ---- */

static void time_unregistering(bench_trial *trial, uint32_t flags) {
    typed_world scene = {0};
    while (trial_next(trial)) {
        open_types(trial, &scene, flags);
        for (size_t i = 0; i < trial->entities; i++) {
            spawn_one(&scene, i);
        }
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            varve_unregister(scene.world, scene.types[i]);
        }
        trial_stop(trial);
        trial_check(trial,
                    varve_count(scene.world, scene.common) == trial->entities &&
                        varve_tables_measure(scene.world, NULL, 0) == 1,
                    "the entities are not all in one table");
    }
}

void scale_unregister_types(bench_trial *trial) {
    time_unregistering(trial, 0);
}

void scale_unregister_locals(bench_trial *trial) {
    time_unregistering(trial, VARVE_LOCAL);
}

void scale_queries(bench_trial *trial) {
    typed_world scene = {0};
    varve_query **queries = trial_array(trial, trial->entities, sizeof *queries);
    while (trial_next(trial)) {
        open_types(trial, &scene, 0);
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            queries[i] = varve_query_create(
                scene.world,
                &(varve_query_desc){.terms = {{scene.common, VARVE_READ}, {scene.types[i], VARVE_READ}}});
        }
        for (size_t i = 0; i < trial->entities; i++) {
            spawn_one(&scene, i);
        }
        for (size_t i = 0; i < trial->entities; i++) {
            trial_check(trial, varve_query_count(queries[i]) == 1, "a query matches the wrong tables");
            varve_query_destroy(queries[i]);
        }
        trial_stop(trial);
    }
}

void scale_command_buffers(bench_trial *trial) {
    varve_world *world = scene_world(trial, NULL);
    varve_commands **buffers = trial_array(trial, trial->entities, sizeof *buffers);
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            varve_defer_spawn(buffers[i] = varve_commands_create(world), NULL, 0);
        }
        for (size_t i = 0; i < trial->entities; i++) {
            varve_commands_apply(buffers[i]);
            varve_commands_destroy(buffers[i]);
        }
        trial_stop(trial);
        trial_check(trial, varve_entity_count(world) == trial->entities, "a buffer was not applied");
        varve_world_clear(world);
    }
}

/* ---- Systems ---- */

typedef enum system_layout {
    SIDE_BY_SIDE,
    CHAINED, /* each after the one before, and before the last */
    OWN_PHASES
} system_layout;

static varve_verdict count_turn(varve_context *context) {
    ++*(size_t *)context->user;
    return VARVE_CONTINUE;
}

/* Each writes its own type. Every eighth also writes the common one, which the rest read. */
static void add_systems(const bench_trial *trial, const typed_world *scene, system_layout layout,
                        size_t *turns) {
    const label last = label_of("system ", trial->entities - 1);
    for (size_t i = 0; i < trial->entities; i++) {
        const label name = label_of("system ", i), previous = label_of("system ", i - 1);
        if (layout == OWN_PHASES) {
            varve_phase_add(scene->world, name.text, VARVE_PHASE_RENDER);
        }
        varve_system_add(scene->world,
                         &(varve_system_desc){
                             .name = name.text,
                             .phase = layout == OWN_PHASES ? name.text : NULL,
                             .query.terms = {{scene->types[i], VARVE_WRITE},
                                             {scene->common, i % 8 ? VARVE_READ : VARVE_WRITE}},
                             .run = count_turn,
                             .user = turns,
                             .after = {layout == CHAINED && i > 0 ? previous.text : NULL},
                             .before = {layout == CHAINED && i + 1 < trial->entities ? last.text : NULL}});
    }
}

static void time_adding(bench_trial *trial, system_layout layout) {
    typed_world scene = {0};
    size_t turns = 0;
    while (trial_next(trial)) {
        open_types(trial, &scene, 0);
        trial_start(trial);
        add_systems(trial, &scene, layout, &turns);
        varve_step(scene.world, TIME_STEP);
        trial_stop(trial);
    }
    trial_check(trial, turns == trial->entities * trial->pass, "a system did not run once");
}

void scale_add_systems(bench_trial *trial) {
    time_adding(trial, SIDE_BY_SIDE);
}

void scale_add_chained(bench_trial *trial) {
    time_adding(trial, CHAINED);
}

void scale_add_phases(bench_trial *trial) {
    time_adding(trial, OWN_PHASES);
}

void scale_remove_systems(bench_trial *trial) {
    typed_world scene = {0};
    size_t turns = 0;
    open_types(trial, &scene, 0);
    while (trial_next(trial)) {
        add_systems(trial, &scene, CHAINED, &turns);
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            varve_system_remove(scene.world, label_of("system ", i).text);
        }
        trial_stop(trial);
        trial_check(trial, !varve_system_at(scene.world, 0), "a system is left");
    }
}
