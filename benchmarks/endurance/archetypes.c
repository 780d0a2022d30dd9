/* The scene of both axes, and the operations that only a world of many archetypes has.
 *
 * An archetype is a set of sixteen tags, dealt so that any number of them is a fair sample of all 65,536.
 * Each query requires or excludes three tags, and so matches an eighth of the tables. */
#include "benchmarks/endurance/scale.h"

#include <stdio.h>

enum {
    ALL_ARCHETYPES = 1 << ARCHETYPE_TAGS,
    SYSTEM_COUNT = 16,
    CHECKED_QUERIES = 16
};

/* A permutation of the 16-bit numbers. */
static uint32_t tags_of(size_t index) {
    uint32_t tags = (uint32_t)index * 40503 % ALL_ARCHETYPES;
    tags = (tags ^ tags >> 7) * 23497 % ALL_ARCHETYPES;
    return tags ^ tags >> 8;
}

typedef struct tag_filter {
    uint32_t named, required;
} tag_filter;

/* No two numbers under 1,024 have the same one. */
static tag_filter filter_of(size_t number) {
    const uint32_t bits = (uint32_t)number;
    const uint32_t tags[] = {bits % 4, 4 + bits / 4 % 4, 8 + bits / 16 % 8};
    tag_filter filter = {0};
    for (uint32_t i = 0; i < 3; i++) {
        filter.named |= 1U << tags[i];
        filter.required |= (bits >> (7 + i) & 1) << tags[i];
    }
    return filter;
}

static varve_query_desc query_of(const scale_scene *scene, size_t number, uint32_t access) {
    const tag_filter filter = filter_of(number);
    varve_query_desc desc = {.terms = {{scene->movers.position, access}}};
    for (uint32_t tag = 0, term = 1; tag < ARCHETYPE_TAGS; tag++) {
        if (filter.named >> tag & 1) {
            desc.terms[term++] =
                (varve_term){scene->tags[tag], filter.required >> tag & 1 ? VARVE_READ : VARVE_WITHOUT};
        }
    }
    return desc;
}

static size_t count_matches(size_t number, size_t archetypes) {
    const tag_filter filter = filter_of(number);
    size_t count = 0;
    for (size_t i = 0; i < archetypes; i++) {
        count += (tags_of(i) & filter.named) == filter.required;
    }
    return count;
}

static varve_component register_tag(varve_world *world, const char *stem, size_t number) {
    char name[32];
    snprintf(name, sizeof name, "%s%zu", stem, number);
    return varve_register(world, &(varve_component_desc){.name = name});
}

scale_scene scale_open(bench_trial *trial) {
    scale_scene scene = {.movers = scene_open(trial, scene_handles(trial))};
    /* Unused types lie between the tags, as in a program that has a hundred. */
    for (size_t i = 0; has_archetypes(trial) && i < 6 * ARCHETYPE_TAGS; i++) {
        scene.tags[i / 6] = register_tag(scene.movers.world, "Trait", i);
    }
    for (size_t i = 0; has_archetypes(trial) && i < QUERY_COUNT; i++) {
        const varve_query_desc desc = query_of(&scene, i, VARVE_READ);
        scene.queries[i] = varve_query_get(scene.movers.world, &desc);
    }
    return scene;
}

void scale_spawn(const bench_trial *trial, const scale_scene *scene, size_t index) {
    const Position position = position_of(index);
    const Velocity velocity = velocity_of(index);
    varve_value values[2 + ARCHETYPE_TAGS];
    values[0] = (varve_value){scene->movers.position, &position};
    values[1] = (varve_value){scene->movers.velocity, &velocity};
    size_t count = 2;
    for (uint32_t tags = has_archetypes(trial) ? tags_of(index) : 0; tags; tags &= tags - 1) {
        values[count++] = (varve_value){scene->tags[__builtin_ctz(tags)], NULL};
    }
    scene->movers.handles[index] = varve_spawn(scene->movers.world, values, count);
}

static void read_queries(const bench_trial *trial, const scale_scene *scene) {
    for (size_t i = 0; has_archetypes(trial) && i < QUERY_COUNT; i++) {
        varve_iter it = varve_query_iter(scene->queries[i]);
        trial_check(trial, varve_next(&it), "a query matches nothing");
    }
}

static scale_scene fill(bench_trial *trial, size_t count) {
    const scale_scene scene = scale_open(trial);
    for (size_t i = 0; i < count; i++) {
        scale_spawn(trial, &scene, i);
    }
    return scene;
}

scale_scene scale_populate(bench_trial *trial) {
    return fill(trial, trial->entities);
}

scale_scene scale_populate_and_read(bench_trial *trial) {
    const scale_scene scene = fill(trial, trial->entities);
    read_queries(trial, &scene);
    return scene;
}

void scale_verify(const bench_trial *trial, const scale_scene *scene, uint32_t steps) {
    scene_verify(trial, &scene->movers, steps);
    for (size_t i = 0; has_archetypes(trial) && i < QUERY_COUNT; i += QUERY_COUNT / CHECKED_QUERIES) {
        trial_check(trial, varve_query_count(scene->queries[i]) == count_matches(i, trial->entities),
                    "a query matches the wrong tables");
    }
}

/* ---- Queries ---- */

/* A query puts the tables that it has gained in order when it is next read. */
void scale_first_read(bench_trial *trial) {
    const scale_scene scene = fill(trial, trial->entities);
    trial_start(trial);
    read_queries(trial, &scene);
    trial_stop(trial);
    scale_verify(trial, &scene, 0);
}

void scale_make_query(bench_trial *trial) {
    const scale_scene scene = scale_populate_and_read(trial);
    while (trial_next(trial)) {
        for (size_t i = 0; i < QUERY_COUNT; i += QUERY_COUNT / FEW) {
            const varve_query_desc desc = query_of(&scene, i, VARVE_WRITE);
            trial_start(trial);
            varve_query *query = varve_query_create(scene.movers.world, &desc);
            trial_stop(trial);
            trial_check(trial, varve_query_count(query) == varve_query_count(scene.queries[i]),
                        "a new query matches the wrong tables");
            trial_start(trial);
            varve_query_destroy(query);
            trial_stop(trial);
        }
    }
}

void scale_find_query(bench_trial *trial) {
    const scale_scene scene = scale_populate_and_read(trial);
    varve_query_desc *descs = trial_array(trial, FEW, sizeof *descs);
    for (size_t i = 0; i < FEW; i++) {
        descs[i] = query_of(&scene, i, VARVE_READ);
    }
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < FEW; i++) {
            trial_check(trial, varve_query_get(scene.movers.world, &descs[i]) == scene.queries[i],
                        "the cache gave another query");
        }
        trial_stop(trial);
    }
}

/* Each pass is a frame that makes a table and then steps every mover. */
void scale_iterate_growing(bench_trial *trial) {
    size_t count = trial->entities - FEW;
    const scale_scene scene = fill(trial, count);
    const varve_query *movers = scene_movers(&scene.movers);
    while (trial_next_of(trial, 1, FEW - 1)) {
        trial_start(trial);
        scale_spawn(trial, &scene, count++);
        scene_step(movers);
        trial_stop(trial);
    }
    for (size_t i = 0; i < count; i++) {
        movers_check(trial, i, varve_get(scene.movers.world, scene.movers.handles[i], scene.movers.position),
                     varve_get(scene.movers.world, scene.movers.handles[i], scene.movers.velocity),
                     (uint32_t)(count - i < FEW ? count - i : FEW));
    }
}

static varve_verdict count_rows(varve_context *context, varve_iter *it) {
    *(size_t *)context->user += it->count;
    return VARVE_CONTINUE;
}

void scale_step(bench_trial *trial) {
    const scale_scene scene = scale_populate_and_read(trial);
    size_t visited = 0, expected = 0;
    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "count %zu", i);
        const size_t number = i * (QUERY_COUNT / SYSTEM_COUNT);
        varve_system_add(scene.movers.world,
                         &(varve_system_desc){.name = name,
                                              .query = query_of(&scene, number, VARVE_READ),
                                              .each = count_rows,
                                              .user = &visited,
                                              .local = i % 2});
        expected += count_matches(number, trial->entities);
    }
    while (trial_next(trial)) {
        trial_start(trial);
        varve_step(scene.movers.world, TIME_STEP);
        trial_stop(trial);
    }
    trial_check(trial, visited == expected * trial->pass, "the systems visited the wrong rows");
}

/* ---- Tables that go ---- */

/* Half of the entities change tables. */
void scale_unregister(bench_trial *trial) {
    const scale_scene scene = scale_populate_and_read(trial);
    trial_start(trial);
    varve_unregister(scene.movers.world, scene.tags[0]);
    trial_stop(trial);
    scene_verify(trial, &scene.movers, 0);
    trial_check(trial, varve_query_count(scene.queries[128]) == 0, "a query still finds the tag");
}

static void check_table_count(const bench_trial *trial, const scale_scene *scene) {
    trial_check(trial, varve_tables_measure(scene->movers.world, NULL, 0) == trial->entities,
                "the count of tables is wrong");
    scale_verify(trial, scene, 0);
}

void scale_unregister_rare(bench_trial *trial) {
    const scale_scene scene = scale_populate_and_read(trial);
    while (trial_next_of(trial, 1, 8)) {
        const varve_component rare = register_tag(scene.movers.world, "Rare", trial->pass);
        varve_add(scene.movers.world, scene.movers.handles[trial->pass], rare, NULL);
        trial_start(trial);
        varve_unregister(scene.movers.world, rare);
        trial_stop(trial);
    }
    check_table_count(trial, &scene);
}

void scale_compact_few(bench_trial *trial) {
    const scale_scene scene = scale_populate_and_read(trial);
    while (trial_next_of(trial, 1, 8)) {
        varve_add(scene.movers.world, scene.movers.handles[trial->pass], scene.movers.health, NULL);
        varve_remove(scene.movers.world, scene.movers.handles[trial->pass], scene.movers.health);
        trial_start(trial);
        varve_world_compact(scene.movers.world);
        trial_stop(trial);
    }
    check_table_count(trial, &scene);
}
