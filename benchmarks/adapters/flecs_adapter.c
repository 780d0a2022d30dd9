/* flecs, through its C API: a world without addons (ecs_mini), low ids for components and tags,
 * entities made straight into their table, and cached queries. */
#include <string.h>

#include "benchmarks/adapters/adapters.h"
#include "benchmarks/adapters/flecs_adapter.h"

typedef struct flecs_scene {
    ecs_world_t *world;
    ecs_entity_t position, velocity, health;
    ecs_entity_t tags[MOST_TAGS];
    ecs_entity_t *handles;
} flecs_scene;

static flecs_scene open_scene(ecs_entity_t *handles) {
    flecs_scene scene = {.world = ecs_mini()};
    scene.handles = handles;
    scene.position = peer_component(scene.world, sizeof(Position));
    scene.velocity = peer_component(scene.world, sizeof(Velocity));
    scene.health = peer_component(scene.world, sizeof(Health));
    for (size_t i = 0; i < MOST_TAGS; i++) {
        scene.tags[i] = ecs_new_low_id(scene.world);
    }
    return scene;
}

/* By its ids, in ascending order. Reaching it by edges instead would take four times the memory. */
static ecs_table_t *find_table(const flecs_scene *scene, size_t archetype) {
    ecs_id_t ids[2 + MOST_TAGS] = {scene->position, scene->velocity};
    int32_t count = 2;
    for (unsigned tag = 0; tag < MOST_TAGS; tag++) {
        if (archetype >> tag & 1) {
            ids[count++] = scene->tags[tag];
        }
    }
    return ecs_table_find(scene->world, ids, count);
}

static void fill(const bench_trial *trial, const flecs_scene *scene) {
    ecs_world_t *world = scene->world;
    ecs_table_t *tables[1 << MOST_TAGS] = {0};
    size_t archetypes = movers_archetypes(trial);
    for (size_t i = 0; i < archetypes; i++) {
        tables[i] = find_table(scene, i);
    }
    size_t archetype = 0;
    for (size_t i = 0; i < trial->entities; i++) {
        ecs_entity_t entity = ecs_new_w_table(world, tables[archetype]);
        *(Position *)ecs_get_mut_id(world, entity, scene->position) = position_of(i);
        *(Velocity *)ecs_get_mut_id(world, entity, scene->velocity) = velocity_of(i);
        scene->handles[i] = entity;
        archetype = next_archetype(archetype, archetypes);
    }
}

static flecs_scene populate(const bench_trial *trial) {
    flecs_scene scene = open_scene(peer_handles(trial));
    fill(trial, &scene);
    return scene;
}

static void verify(const bench_trial *trial, const flecs_scene *scene, uint32_t steps) {
    for (size_t i = 0; i < trial->entities; i++) {
        movers_check(trial, i, ecs_get_id(scene->world, scene->handles[i], scene->position),
                     ecs_get_id(scene->world, scene->handles[i], scene->velocity), steps);
    }
}

static const ecs_entity_t *shuffled(const bench_trial *trial, const flecs_scene *scene) {
    ecs_entity_t *order = memcpy(peer_handles(trial), scene->handles, trial->entities * sizeof *order);
    movers_shuffle(trial, order, sizeof *order);
    return order;
}

static void check_count(const bench_trial *trial, const flecs_scene *scene, ecs_id_t id, size_t count) {
    trial_check(trial, (size_t)ecs_count_id(scene->world, id) == count, "a component's count is wrong");
}

static void iterate(bench_trial *trial) {
    flecs_scene scene = populate(trial);
    const ecs_query_t *movers = peer_cached_query(scene.world, scene.position, scene.velocity);
    while (trial_next(trial)) {
        trial_start(trial);
        peer_step(scene.world, movers);
        trial_stop(trial);
    }
    verify(trial, &scene, trial->pass);
}

static void create(bench_trial *trial) {
    flecs_scene scene = open_scene(peer_handles(trial));
    trial_start(trial);
    fill(trial, &scene);
    trial_stop(trial);
    verify(trial, &scene, 0);
}

static void create_bulk(bench_trial *trial) {
    flecs_scene scene = open_scene(peer_handles(trial));
    void *data[] = {movers_positions(trial), movers_velocities(trial)};
    trial_start(trial);
    const ecs_entity_t *made =
        ecs_bulk_init(scene.world, &(ecs_bulk_desc_t){.count = (int32_t)trial->entities,
                                                      .ids = {scene.position, scene.velocity},
                                                      .data = data});
    trial_stop(trial);
    memcpy(scene.handles, made, trial->entities * sizeof *made);
    verify(trial, &scene, 0);
}

static void destroy(bench_trial *trial) {
    flecs_scene scene = populate(trial);
    const ecs_entity_t *order = shuffled(trial, &scene);
    trial_start(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        ecs_delete(scene.world, order[i]);
    }
    trial_stop(trial);
    check_count(trial, &scene, scene.position, 0);
}

/* ecs_get_mut_id marks nothing, and is a little faster than ecs_get_id, which allows for inheritance. */
static void get(bench_trial *trial) {
    flecs_scene scene = populate(trial);
    const ecs_entity_t *order = shuffled(trial, &scene);
    int64_t sum = 0;
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            sum += (int64_t)((const Position *)ecs_get_mut_id(scene.world, order[i], scene.position))->x;
        }
        trial_stop(trial);
    }
    movers_check_sum(trial, sum);
}

/* flecs tracks a table's changes only once a query has asked about them. */
static ecs_query_t *watch_positions(const flecs_scene *scene) {
    ecs_query_t *watcher =
        ecs_query_init(scene->world, &(ecs_query_desc_t){.terms = {{.id = scene->position, .inout = EcsIn}},
                                                         .flags = EcsQueryDetectChanges});
    ecs_query_changed(watcher);
    for (ecs_iter_t it = ecs_query_iter(scene->world, watcher); ecs_query_next(&it);) {
        ecs_iter_changed(&it);
    }
    return watcher;
}

static void write_positions(const flecs_scene *scene, const ecs_entity_t *handles, size_t count,
                            uint32_t pass) {
    Position value = {0, 0, (float)pass};
    for (size_t i = 0; i < count; i++) {
        ecs_set_id(scene->world, handles[i], scene->position, sizeof value, &value);
    }
}

static size_t visit_changed(const flecs_scene *scene, const ecs_query_t *watcher, uint32_t pass) {
    size_t written = 0;
    for (ecs_iter_t it = ecs_query_iter(scene->world, watcher); ecs_query_next(&it);) {
        if (ecs_iter_changed(&it)) {
            written += count_written(ecs_field(&it, Position, 0), (size_t)it.count, pass);
        }
    }
    return written;
}

static void write_tracked(bench_trial *trial) {
    flecs_scene scene = populate(trial);
    const ecs_entity_t *order = shuffled(trial, &scene);
    const ecs_query_t *watcher = watch_positions(&scene);
    while (trial_next(trial)) {
        trial_start(trial);
        write_positions(&scene, order, trial->entities, trial->pass);
        trial_stop(trial);
        trial_check(trial, visit_changed(&scene, watcher, trial->pass) == trial->entities,
                    "a write was missed");
    }
}

static void changed(bench_trial *trial) {
    flecs_scene scene = populate(trial);
    const ecs_query_t *watcher = watch_positions(&scene);
    while (trial_next(trial)) {
        bench_range run = movers_share(trial, 100);
        write_positions(&scene, scene.handles + run.first, run.count, trial->pass);
        trial_start(trial);
        size_t written = visit_changed(&scene, watcher, trial->pass);
        trial_stop(trial);
        trial_check(trial, written == run.count, "a write was missed");
    }
}

static void set_healths(const flecs_scene *scene, const ecs_entity_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Health health = health_of(i);
        ecs_set_id(scene->world, order[i], scene->health, sizeof health, &health);
    }
}

static void emplace_healths(const flecs_scene *scene, const ecs_entity_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        *(Health *)ecs_emplace_id(scene->world, order[i], scene->health, sizeof(Health), NULL) = health_of(i);
    }
}

static void remove_healths(const flecs_scene *scene, const ecs_entity_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ecs_remove_id(scene->world, order[i], scene->health);
    }
}

typedef void health_edit(const flecs_scene *scene, const ecs_entity_t *order, size_t count);

static void add_and_remove_health(bench_trial *trial, health_edit *add, bool deferred) {
    flecs_scene scene = populate(trial);
    const ecs_entity_t *order = trial->workload->shuffled ? shuffled(trial, &scene) : scene.handles;
    while (trial_next(trial)) {
        for (int adding = 1; adding >= 0; adding--) {
            trial_start(trial);
            if (deferred) {
                ecs_defer_begin(scene.world);
            }
            (adding ? add : remove_healths)(&scene, order, trial->entities);
            if (deferred) {
                ecs_defer_end(scene.world);
            }
            trial_stop(trial);
            check_count(trial, &scene, scene.health, adding ? trial->entities : 0);
        }
    }
    verify(trial, &scene, 0);
}

/* Emplacing is the faster when direct, and setting when deferred. EcsDontFragment slows both. */
static void add_remove(bench_trial *trial) {
    add_and_remove_health(trial, emplace_healths, false);
}

static void add_remove_deferred(bench_trial *trial) {
    add_and_remove_health(trial, set_healths, true);
}

/* The warm-up pass moves each entity to the table with the toggle's bitset. */
static void toggle(bench_trial *trial) {
    flecs_scene scene = populate(trial);
    ecs_add_id(scene.world, scene.health, EcsCanToggle);
    set_healths(&scene, scene.handles, trial->entities);
    while (trial_next(trial)) {
        for (int on = 0; on <= 1; on++) {
            trial_start(trial);
            for (size_t i = 0; i < trial->entities; i++) {
                ecs_enable_id(scene.world, scene.handles[i], scene.health, on);
            }
            trial_stop(trial);
            for (size_t i = 0; i < trial->entities; i++) {
                trial_check(trial, ecs_is_enabled_id(scene.world, scene.handles[i], scene.health) == on,
                            "a toggle was missed");
            }
        }
    }
    verify(trial, &scene, 0);
}

/* flecs has no call that adds to a whole table. Taking rows from the end at least moves no others. */
static void tag_all(bench_trial *trial) {
    flecs_scene scene = populate(trial);
    ecs_entity_t tag = scene.tags[0];
    const ecs_table_t *untagged = ecs_get_table(scene.world, scene.handles[0]);
    while (trial_next(trial)) {
        for (size_t i = 0; trial->workload->half_tagged && i < trial->entities; i += 2) {
            ecs_add_id(scene.world, scene.handles[i], tag);
        }
        trial_start(trial);
        const ecs_entity_t *rows = ecs_table_entities(untagged);
        for (int32_t row = ecs_table_count(untagged); row-- > 0;) {
            ecs_add_id(scene.world, rows[row], tag);
        }
        trial_stop(trial);
        check_count(trial, &scene, tag, trial->entities);
        trial_start(trial);
        ecs_remove_all(scene.world, tag);
        trial_stop(trial);
        check_count(trial, &scene, tag, 0);
    }
    verify(trial, &scene, 0);
}

static void query_create(bench_trial *trial) {
    flecs_scene scene = populate(trial);
    ecs_query_desc_t desc = {.terms = {{.id = scene.position}, {.id = scene.velocity}},
                             .cache_kind = trial->workload->uncached ? EcsQueryCacheNone : EcsQueryCacheAuto};
    while (trial_next(trial)) {
        trial_start(trial);
        ecs_query_t *made = ecs_query_init(scene.world, &desc);
        int32_t count = ecs_query_count(made).entities;
        ecs_query_fini(made);
        trial_stop(trial);
        trial_check(trial, (size_t)count == trial->entities, "the query's count is wrong");
    }
}

static void memory(bench_trial *trial) {
    ecs_entity_t *handles = peer_handles(trial);
    trial_start(trial);
    flecs_scene scene = open_scene(handles);
    fill(trial, &scene);
    trial_stop(trial);
    verify(trial, &scene, 0);
}

static void world_create(bench_trial *trial) {
    while (trial_next(trial)) {
        trial_start(trial);
        ecs_world_t *world = ecs_mini();
        trial_check(trial, world && ecs_fini(world) == 0, "no world was made");
        trial_stop(trial);
    }
}

static const bench_task tasks[] = {
    {"iterate", iterate},
    {"iterate-sparse", peer_iterate_sparse},
    {"iterate-toggled", peer_iterate_toggled},
    {"create", create},
    {"create-bulk", create_bulk},
    {"destroy", destroy},
    {"get", get},
    {"write", write_tracked},
    {"add-remove", add_remove},
    {"add-remove-deferred", add_remove_deferred},
    {"toggle", toggle},
    {"tag-all", tag_all},
    {"query-create", query_create},
    {"changed", changed},
    {"sorted", peer_sorted},
    {"reference-set", peer_reference_set},
    {"reference-set", peer_reference_set_unfragmented},
    {"reference-cleanup", peer_reference_cleanup},
    {"reference-cleanup", peer_reference_cleanup_unfragmented},
    {"hierarchy", peer_hierarchy_parent},
    {"hierarchy", peer_hierarchy_child_of},
    {"frame", peer_frame},
    {"save-json", peer_save_json_world},
    {"save-json", peer_save_json_query},
    {"load-json", peer_load_json},
    {"memory", memory},
    {"world-create", world_create},
    {"ecs-create", peer_suite_create},
    {"ecs-destroy", peer_suite_destroy},
    {"ecs-get", peer_suite_get},
    {"ecs-remove-add", peer_suite_remove_add},
    {"suite-loops", peer_suite_loops},
    {"rust-insert", peer_suite_insert},
    {"rust-schedule", peer_suite_loops},
    {"rust-schedule", peer_suite_threads},
    {"rust-heavy", peer_suite_threads},
    {"rust-add-remove", peer_suite_add_remove},
    {"rust-text", peer_suite_text},
    {NULL, NULL},
};

const bench_adapter adapter_flecs = {
    BENCH_VERSION_OF(FLECS_VERSION_MAJOR, FLECS_VERSION_MINOR, FLECS_VERSION_PATCH), tasks, SIZE_MAX, NULL};
