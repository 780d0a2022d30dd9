/* The entities are in runs, one for each archetype, and every entity has a record with room for all the
 * components. The scenery comes first, so its handles are known when the hunters that aim at it spawn. */
#include "tools/demo/level.h"

#include <stdlib.h>
#include <string.h>

#include "tools/demo/random.h"

enum {
    POSITION,
    VELOCITY,
    MESH,
    TARGET,
    STAMINA,
    LIFETIME,
    MEMBER_COUNT
};
enum {
    SCENERY,
    DRIFTERS,
    HUNTERS,
    SPARKS,
    ARCHETYPE_COUNT
};

static const struct {
    size_t cumulative_percent; /* of all entities, in this run and the earlier ones */
    bool has[MEMBER_COUNT];
} archetypes[ARCHETYPE_COUNT] = {
    [SCENERY] = {50, {[POSITION] = true, [MESH] = true}},
    [DRIFTERS] = {85, {[POSITION] = true, [VELOCITY] = true, [MESH] = true}},
    [HUNTERS] = {90, {[POSITION] = true, [VELOCITY] = true, [TARGET] = true, [STAMINA] = true}},
    [SPARKS] = {100, {[POSITION] = true, [VELOCITY] = true, [LIFETIME] = true}},
};

typedef struct record {
    Position position;
    Velocity velocity;
    Mesh mesh;
    Stamina stamina;
    Lifetime lifetime;
    uint32_t landmark; /* the index of the scenery that becomes its target */
    Target target;
} record;

typedef struct member {
    varve_component component;
    size_t offset; /* in a record */
    size_t size;
} member;

struct demo_level {
    member members[MEMBER_COUNT];
    varve_component resting;            /* no entity starts with it */
    size_t starts[ARCHETYPE_COUNT + 1]; /* of each run, and then the entity count */
    record *records;
    varve_entity *entities;
};

#define MEMBER(components, name)                                                \
    (member) {                                                                  \
        (components)->name, offsetof(record, name), sizeof(((record *)0)->name) \
    }

static void invent_record(record *to, demo_random *random, uint32_t scenery_count) {
    demo_random_vector(random, 1000, &to->position.x, &to->position.y, &to->position.z);
    demo_random_vector(random, 10, &to->velocity.x, &to->velocity.y, &to->velocity.z);
    to->mesh.model = demo_random_below(random, 256);
    to->stamina.frames = 1 + demo_random_below(random, 600);
    to->lifetime.frames = 1 + demo_random_below(random, 120);
    to->landmark = demo_random_below(random, scenery_count);
}

demo_level *demo_level_create(const demo_components *components, size_t entity_count) {
    demo_level *level = malloc(sizeof *level);
    if (!level) {
        return NULL;
    }
    *level = (demo_level){
        .members =
            {
                [POSITION] = MEMBER(components, position),
                [VELOCITY] = MEMBER(components, velocity),
                [MESH] = MEMBER(components, mesh),
                [TARGET] = MEMBER(components, target),
                [STAMINA] = MEMBER(components, stamina),
                [LIFETIME] = MEMBER(components, lifetime),
            },
        .resting = components->resting,
        .records = calloc(entity_count, sizeof(record)),
        .entities = calloc(entity_count, sizeof(varve_entity)),
    };
    if (!level->records || !level->entities) {
        demo_level_destroy(level);
        return NULL;
    }
    for (size_t run = 0; run < ARCHETYPE_COUNT; run++) {
        level->starts[run + 1] = (size_t)((uint64_t)entity_count * archetypes[run].cumulative_percent / 100);
    }
    demo_random random = {1};
    for (size_t i = 0; i < entity_count; i++) {
        invent_record(&level->records[i], &random, (uint32_t)level->starts[SCENERY + 1]);
    }
    return level;
}

void demo_level_destroy(demo_level *level) {
    if (level) {
        free(level->records);
        free(level->entities);
        free(level);
    }
}

static const void *value_in(const record *from, const member *which) {
    return (const char *)from + which->offset;
}

static bool spawn_run(demo_level *level, varve_world *world, size_t run) {
    size_t start = level->starts[run];
    size_t end = level->starts[run + 1];
    if (archetypes[run].has[TARGET]) {
        for (size_t i = start; i < end; i++) {
            level->records[i].target.entity = level->entities[level->records[i].landmark];
        }
    }
    varve_column columns[MEMBER_COUNT];
    size_t column_count = 0;
    for (size_t m = 0; m < MEMBER_COUNT; m++) {
        if (archetypes[run].has[m]) {
            const member *which = &level->members[m];
            columns[column_count++] =
                (varve_column){which->component, value_in(&level->records[start], which), sizeof(record)};
        }
    }
    return varve_spawn_many(world, columns, column_count, end - start, &level->entities[start]) == VARVE_OK;
}

bool demo_level_spawn(demo_level *level, varve_world *world) {
    for (size_t run = 0; run < ARCHETYPE_COUNT; run++) {
        if (!spawn_run(level, world, run)) {
            return false;
        }
    }
    return true;
}

static bool matches_record(const demo_level *level, const varve_world *world, size_t run, size_t index) {
    varve_entity entity = level->entities[index];
    for (size_t m = 0; m < MEMBER_COUNT; m++) {
        const member *which = &level->members[m];
        const void *value = varve_get(world, entity, which->component);
        if ((value != NULL) != archetypes[run].has[m]) {
            return false;
        }
        if (value && memcmp(value, value_in(&level->records[index], which), which->size) != 0) {
            return false;
        }
    }
    return varve_is_alive(world, entity) && !varve_has(world, entity, level->resting);
}

size_t demo_level_count_changed(const demo_level *level, const varve_world *world) {
    size_t changed = 0;
    for (size_t run = 0; run < ARCHETYPE_COUNT; run++) {
        for (size_t i = level->starts[run]; i < level->starts[run + 1]; i++) {
            changed += !matches_record(level, world, run, i);
        }
    }
    return changed;
}
