/* flecs's tasks in the community's suites. A world gets an addon only where a task needs it. */
#include <string.h>

#include "benchmarks/adapters/flecs_adapter.h"
#include "benchmarks/scenes/suite.h"

typedef struct suite_world {
    ecs_world_t *world;
    ecs_entity_t parts[SUITE_PARTS];
    ecs_entity_t *handles;
} suite_world;

static ecs_entity_t reflected_floats(ecs_world_t *world, suite_part part) {
    const ecs_entity_t type = ecs_entity(world, {.name = suite_name(part), .use_low_id = true});
    return ecs_struct(
        world, {.entity = type,
                .members = {{"v", .type = ecs_id(ecs_f32_t), .count = suite_size(part) / sizeof(float)}}});
}

static suite_world open_suite(const bench_trial *trial, ecs_entity_t *handles, bool reflected) {
    suite_world scene = {.world = ecs_mini()};
    scene.handles = handles;
    if (reflected) {
        ECS_IMPORT(scene.world, FlecsMeta);
    }
    for (suite_set left = suite_parts(trial); left; left &= left - 1) {
        const suite_part part = __builtin_ctzll(left);
        scene.parts[part] =
            reflected ? reflected_floats(scene.world, part) : peer_component(scene.world, suite_size(part));
    }
    return scene;
}

static ecs_table_t *table_of(const suite_world *scene, suite_set parts) {
    ecs_id_t ids[SUITE_PARTS];
    int32_t count = 0;
    for (; parts; parts &= parts - 1) {
        ids[count++] = scene->parts[__builtin_ctzll(parts)];
    }
    return ecs_table_find(scene->world, ids, count);
}

static suite_world populate(const bench_trial *trial, bool reflected) {
    const suite_world scene = open_suite(trial, peer_handles(trial), reflected);
    for (size_t i = 0; i < trial->entities; i++) {
        scene.handles[i] = ecs_new_w_table(scene.world, table_of(&scene, suite_parts_of(trial, i)));
        for (suite_set left = suite_parts_of(trial, i); left; left &= left - 1) {
            const suite_part part = __builtin_ctzll(left);
            const suite_value value = suite_first_value(part, i);
            memcpy(ecs_get_mut_id(scene.world, scene.handles[i], scene.parts[part]), &value,
                   suite_size(part));
        }
    }
    return scene;
}

static const void *read_part(const void *world, size_t index, suite_part part) {
    const suite_world *scene = world;
    return ecs_get_id(scene->world, scene->handles[index], scene->parts[part]);
}

/* ---- Entities ---- */

void peer_suite_create(bench_trial *trial) {
    const suite_world scene = open_suite(trial, peer_handles(trial), false);
    trial_start(trial);
    ecs_table_t *table = table_of(&scene, suite_parts(trial));
    for (size_t i = 0; i < trial->entities; i++) {
        const ecs_entity_t entity = scene.handles[i] = ecs_new_w_table(scene.world, table);
        *(suite_pair *)ecs_get_mut_id(scene.world, entity, scene.parts[SUITE_PLACE]) = suite_pair_of(i);
        *(suite_pair *)ecs_get_mut_id(scene.world, entity, scene.parts[SUITE_SPEED]) = (suite_pair){1, 1};
    }
    trial_stop(trial);
    suite_check(trial, read_part, &scene, 0);
}

void peer_suite_insert(bench_trial *trial) {
    suite_world scene = open_suite(trial, NULL, false);
    void *columns[4];
    ecs_bulk_desc_t desc = {.count = (int32_t)trial->entities, .data = columns};
    for (suite_part part = SUITE_MATRIX; part <= SUITE_VELOCITY; part++) {
        desc.ids[part - SUITE_MATRIX] = scene.parts[part];
        columns[part - SUITE_MATRIX] = suite_first_values(trial, part);
    }
    trial_start(trial);
    scene.handles = (ecs_entity_t *)ecs_bulk_init(scene.world, &desc);
    trial_stop(trial);
    suite_check(trial, read_part, &scene, 0);
}

void peer_suite_destroy(bench_trial *trial) {
    const suite_world scene = populate(trial, false);
    trial_start(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        ecs_delete(scene.world, scene.handles[i]);
    }
    trial_stop(trial);
    trial_check(trial, ecs_count_id(scene.world, scene.parts[SUITE_PLACE]) == 0, "an entity survived");
}

void peer_suite_get(bench_trial *trial) {
    const suite_world scene = populate(trial, false);
    ecs_world_t *world = scene.world;
    const unsigned lookups = trial->workload->lookups;
    int64_t sum = 0;
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            const ecs_entity_t entity = scene.handles[i];
            sum += suite_read(ecs_get_mut_id(world, entity, scene.parts[SUITE_PLACE]),
                              lookups > 1 ? ecs_get_mut_id(world, entity, scene.parts[SUITE_SPEED]) : NULL,
                              lookups > 2 ? ecs_get_mut_id(world, entity, scene.parts[SUITE_DATA]) : NULL);
        }
        trial_stop(trial);
    }
    suite_check_sum(trial, sum);
}

void peer_suite_remove_add(bench_trial *trial) {
    const suite_world scene = populate(trial, false);
    const ecs_entity_t place = scene.parts[SUITE_PLACE];
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            ecs_remove_id(scene.world, scene.handles[i], place);
            *(suite_pair *)ecs_emplace_id(scene.world, scene.handles[i], place, sizeof(suite_pair), NULL) =
                suite_pair_of(i);
        }
        trial_stop(trial);
    }
    suite_check(trial, read_part, &scene, 0);
}

void peer_suite_add_remove(bench_trial *trial) {
    const suite_world scene = populate(trial, false);
    const ecs_entity_t added = scene.parts[SUITE_B];
    const ecs_table_t *both = table_of(&scene, suite_parts(trial));
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            *(float *)ecs_emplace_id(scene.world, scene.handles[i], added, sizeof(float), NULL) = 1;
        }
        trial_check(trial, (size_t)ecs_table_count(both) == trial->entities, "an add was lost");
        for (size_t i = 0; i < trial->entities; i++) {
            ecs_remove_id(scene.world, scene.handles[i], added);
        }
        trial_stop(trial);
    }
    suite_check(trial, read_part, &scene, 0);
}

/* ---- Systems ---- */

static ecs_query_desc_t query_of(const suite_world *scene, const suite_system *system) {
    ecs_query_desc_t desc = {.cache_kind = EcsQueryCacheAuto};
    for (size_t i = 0; i < system->term_count; i++) {
        desc.terms[i] = (ecs_term_t){.id = scene->parts[system->terms[i]],
                                     .inout = i < system->write_count ? EcsInOut : EcsIn};
    }
    return desc;
}

static inline void visit(const suite_system *system, const ecs_iter_t *it) {
    void *columns[SUITE_MOST_TERMS];
    for (int8_t i = 0; i < it->field_count; i++) {
        columns[i] = ecs_field_w_size(it, (size_t)it->sizes[i], i);
    }
    system->kernel(columns, (size_t)it->count);
}

void peer_suite_loops(bench_trial *trial) {
    const suite_world scene = populate(trial, false);
    const suite_system *systems[SUITE_SYSTEMS];
    const ecs_query_t *queries[SUITE_SYSTEMS];
    size_t count = 0;
    for (suite_set left = suite_systems_of(trial); left; left &= left - 1, count++) {
        systems[count] = &suite_systems[__builtin_ctzll(left)];
        const ecs_query_desc_t desc = query_of(&scene, systems[count]);
        queries[count] = ecs_query_init(scene.world, &desc);
    }
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < count; i++) {
            for (ecs_iter_t it = ecs_query_iter(scene.world, queries[i]); ecs_query_next(&it);) {
                visit(systems[i], &it);
            }
        }
        trial_stop(trial);
    }
    suite_check(trial, read_part, &scene, trial->pass);
}

static void visit_as_system(ecs_iter_t *it) {
    visit(it->ctx, it);
}

void peer_suite_threads(bench_trial *trial) {
    const suite_world scene = populate(trial, false);
    ECS_IMPORT(scene.world, FlecsPipeline);
    for (suite_set left = suite_systems_of(trial); left; left &= left - 1) {
        const suite_system *system = &suite_systems[__builtin_ctzll(left)];
        ecs_system(scene.world, {.phase = EcsOnUpdate,
                                 .query = query_of(&scene, system),
                                 .callback = visit_as_system,
                                 .ctx = (void *)system,
                                 .multi_threaded = true});
    }
    ecs_set_threads(scene.world, (int32_t)trial->workload->threads);
    while (trial_next(trial)) {
        trial_start(trial);
        ecs_progress(scene.world, TIME_STEP);
        trial_stop(trial);
    }
    suite_check(trial, read_part, &scene, trial->pass);
}

/* ---- Files ---- */

/* It saves a query's tables, as in save-json. Loaded entities have the ids that they had. */
void peer_suite_text(bench_trial *trial) {
    const suite_world scene = populate(trial, true);
    const ecs_query_t *all = peer_cached_query(scene.world, scene.parts[SUITE_MATRIX], 0);
    while (trial_next(trial)) {
        const suite_world copy = open_suite(trial, scene.handles, true);
        trial_start(trial);
        ecs_iter_t it = ecs_query_iter(scene.world, all);
        char *text = ecs_iter_to_json(&it, &(ecs_iter_to_json_desc_t){.serialize_entity_ids = true,
                                                                      .serialize_table = true,
                                                                      .serialize_values = true});
        trial_check(trial, text && ecs_world_from_json(copy.world, text, NULL), "the JSON did not load");
        trial_stop(trial);
        suite_check(trial, read_part, &copy, 0);
        ecs_os_free(text);
        ecs_fini(copy.world);
    }
}
