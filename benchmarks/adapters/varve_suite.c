/* varve's tasks in the community's suites. */
#include <varve/json.h>

#include "benchmarks/adapters/varve_scene.h"
#include "benchmarks/scenes/suite.h"

typedef struct suite_world {
    varve_world *world;
    varve_component parts[SUITE_PARTS];
    const varve_entity *handles;
} suite_world;

static suite_world open_suite(bench_trial *trial, const varve_entity *handles) {
    suite_world scene = {.world = scene_world(trial, NULL), .handles = handles};
    for (suite_part part = 0; part < SUITE_PARTS; part++) {
        const size_t size = suite_size(part);
        const varve_field floats = {
            .name = "v", .kind = VARVE_F32, .size = size, .count = size / sizeof(float)};
        const varve_component_desc desc = {
            .name = suite_name(part), .size = size, .fields = &floats, .field_count = part >= SUITE_MATRIX};
        if (suite_has(suite_parts(trial), part)) {
            scene.parts[part] = varve_register(scene.world, &desc);
        }
    }
    return scene;
}

static suite_world populate(bench_trial *trial) {
    varve_entity *handles = scene_handles(trial);
    const suite_world scene = open_suite(trial, handles);
    for (size_t i = 0; i < trial->entities; i++) {
        suite_value firsts[SUITE_PARTS];
        varve_value values[SUITE_PARTS];
        size_t count = 0;
        for (suite_set left = suite_parts_of(trial, i); left; left &= left - 1, count++) {
            const suite_part part = (suite_part)__builtin_ctzll(left);
            firsts[count] = suite_first_value(part, i);
            values[count] = (varve_value){scene.parts[part], &firsts[count]};
        }
        handles[i] = varve_spawn(scene.world, values, count);
    }
    return scene;
}

static const void *read_part(const void *world, size_t index, suite_part part) {
    const suite_world *scene = world;
    return varve_get(scene->world, scene->handles[index], scene->parts[part]);
}

/* ---- Entities ---- */

void task_suite_create(bench_trial *trial) {
    varve_entity *handles = scene_handles(trial);
    const suite_world scene = open_suite(trial, handles);
    suite_pair place;
    const varve_value values[] = {{scene.parts[SUITE_PLACE], &place},
                                  {scene.parts[SUITE_SPEED], &(suite_pair){1, 1}}};
    trial_start(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        place = suite_pair_of(i);
        handles[i] = varve_spawn(scene.world, values, 2);
    }
    trial_stop(trial);
    suite_check(trial, read_part, &scene, 0);
}

void task_suite_insert(bench_trial *trial) {
    varve_entity *handles = scene_handles(trial);
    const suite_world scene = open_suite(trial, handles);
    varve_column columns[4];
    for (suite_part part = SUITE_MATRIX; part <= SUITE_VELOCITY; part++) {
        columns[part - SUITE_MATRIX] =
            (varve_column){scene.parts[part], suite_first_values(trial, part), suite_size(part)};
    }
    trial_start(trial);
    varve_spawn_many(scene.world, columns, 4, trial->entities, handles);
    trial_stop(trial);
    suite_check(trial, read_part, &scene, 0);
}

void task_suite_destroy(bench_trial *trial) {
    const suite_world scene = populate(trial);
    trial_start(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        varve_destroy(scene.world, scene.handles[i]);
    }
    trial_stop(trial);
    trial_check(trial, varve_entity_count(scene.world) == 0, "an entity survived");
}

void task_suite_get(bench_trial *trial) {
    const suite_world scene = populate(trial);
    varve_world *world = scene.world;
    const varve_component place = scene.parts[SUITE_PLACE], speed = scene.parts[SUITE_SPEED],
                          data = scene.parts[SUITE_DATA];
    const unsigned lookups = trial->workload->lookups;
    int64_t sum = 0;
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            const varve_entity entity = scene.handles[i];
            sum += suite_read(
                varve_get_mut(world, entity, place), lookups > 1 ? varve_get(world, entity, speed) : NULL,
                lookups > 2 && varve_has(world, entity, data) ? varve_get_mut(world, entity, data) : NULL);
        }
        trial_stop(trial);
    }
    suite_check_sum(trial, sum);
}

void task_suite_remove_add(bench_trial *trial) {
    const suite_world scene = populate(trial);
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            const suite_pair place = suite_pair_of(i);
            varve_remove(scene.world, scene.handles[i], scene.parts[SUITE_PLACE]);
            varve_add(scene.world, scene.handles[i], scene.parts[SUITE_PLACE], &place);
        }
        trial_stop(trial);
    }
    suite_check(trial, read_part, &scene, 0);
}

void task_suite_add_remove(bench_trial *trial) {
    const suite_world scene = populate(trial);
    const varve_component added = scene.parts[SUITE_B];
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            varve_add(scene.world, scene.handles[i], added, &(float){1});
        }
        trial_check(trial, varve_count(scene.world, added) == trial->entities, "an add was lost");
        for (size_t i = 0; i < trial->entities; i++) {
            varve_remove(scene.world, scene.handles[i], added);
        }
        trial_stop(trial);
    }
    suite_check(trial, read_part, &scene, 0);
}

/* ---- Systems ---- */

static varve_query_desc query_of(const suite_world *scene, const suite_system *system) {
    varve_query_desc desc = {0};
    for (size_t i = 0; i < system->term_count; i++) {
        desc.terms[i] =
            (varve_term){scene->parts[system->terms[i]], i < system->write_count ? VARVE_WRITE : VARVE_READ};
    }
    return desc;
}

static inline void visit(const suite_system *system, varve_iter *it) {
    void *columns[SUITE_MOST_TERMS];
    for (uint32_t i = 0; i < system->term_count; i++) {
        columns[i] = i < system->write_count ? varve_write(it, i) : (void *)varve_read(it, i);
    }
    system->kernel(columns, it->count);
}

void task_suite_loops(bench_trial *trial) {
    const suite_world scene = populate(trial);
    const suite_system *systems[SUITE_SYSTEMS];
    const varve_query *queries[SUITE_SYSTEMS];
    size_t count = 0;
    for (suite_set left = suite_systems_of(trial); left; left &= left - 1, count++) {
        systems[count] = &suite_systems[__builtin_ctzll(left)];
        const varve_query_desc desc = query_of(&scene, systems[count]);
        queries[count] = varve_query_get(scene.world, &desc);
    }
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < count; i++) {
            for (varve_iter it = varve_query_iter(queries[i]); varve_next(&it);) {
                visit(systems[i], &it);
            }
        }
        trial_stop(trial);
    }
    suite_check(trial, read_part, &scene, trial->pass);
}

static varve_verdict visit_as_system(varve_context *context, varve_iter *it) {
    visit(context->user, it);
    return VARVE_CONTINUE;
}

void task_suite_threads(bench_trial *trial) {
    const suite_world scene = populate(trial);
    varve_schedule_configure(scene.world, &(varve_schedule_desc){.threads = trial->workload->threads});
    for (suite_set left = suite_systems_of(trial); left; left &= left - 1) {
        const suite_system *system = &suite_systems[__builtin_ctzll(left)];
        varve_system_add(scene.world, &(varve_system_desc){.name = system->name,
                                                           .query = query_of(&scene, system),
                                                           .each = visit_as_system,
                                                           .user = (void *)system});
    }
    while (trial_next(trial)) {
        trial_start(trial);
        varve_step(scene.world, TIME_STEP);
        trial_stop(trial);
    }
    suite_check(trial, read_part, &scene, trial->pass);
}

/* ---- Files ---- */

static void save_and_load(bench_trial *trial, bool as_text) {
    const suite_world scene = populate(trial);
    while (trial_next(trial)) {
        suite_world copy = open_suite(trial, NULL);
        varve_bytes file = {0};
        varve_file_report report;
        trial_start(trial);
        (as_text ? varve_json_save_memory : varve_save_memory)(scene.world, &file, NULL);
        (as_text ? varve_json_load_memory : varve_load_memory)(copy.world, file.data, file.size,
                                                               &(varve_load_desc){.report = &report});
        trial_stop(trial);
        trial_check(trial, report.root_count == trial->entities, "the count of roots is wrong");
        copy.handles = report.roots;
        suite_check(trial, read_part, &copy, 0);
        varve_file_report_release(&report);
        varve_bytes_release(&file);
        varve_world_destroy(copy.world);
    }
}

void task_suite_text(bench_trial *trial) {
    save_and_load(trial, true);
}

void task_suite_binary(bench_trial *trial) {
    save_and_load(trial, false);
}
