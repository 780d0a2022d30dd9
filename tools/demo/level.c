/* Every entity has a record with room for all the components. The scenery comes first, so its handles are
 * known when the hunters that aim at it spawn. */
#include "tools/demo/level.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/demo/random.h"

enum {
    NAME_BYTES = 20,
    FIRST_ITEMS = 4,                  /* in a hunter's bag */
    MOST_PLAIN = 4 + DEMO_TRAIT_COUNT /* components of one entity, besides its name and bag */
};

typedef enum role {
    SCENERY,
    DRIFTER,
    HUNTER,
    SPARK
} role;

static const struct {
    const char *name;
    size_t cumulative_percent; /* of all entities, in this role and the earlier ones */
} roles[] = {[SCENERY] = {"rock", 70},
             [DRIFTER] = {"drifter", 85},
             [HUNTER] = {"hunter", 95},
             [SPARK] = {"spark", 100}};

typedef struct record {
    varve_entity entity;
    role role;
    uint32_t traits; /* a bit for each that it has */
    char name[NAME_BYTES];
    Position position;
    Velocity velocity;
    Mesh mesh;
    Stamina stamina;
    Lifetime lifetime;
    uint32_t items[FIRST_ITEMS];
    uint32_t landmark; /* the index of the scenery that becomes its target */
    Target target;
} record;

/* A value that owns nothing, and so can be compared as bytes. */
typedef struct plain_value {
    varve_component component;
    const void *bytes;
    size_t size;
} plain_value;

struct demo_level {
    demo_components types;
    size_t count;
    record *records;
    Terrain terrain;
};

static size_t end_of_role(role which, size_t entity_count) {
    return (size_t)((uint64_t)entity_count * roles[which].cumulative_percent / 100);
}

static void invent_record(record *to, demo_random *random, uint32_t index, size_t entity_count) {
    while (index >= end_of_role(to->role, entity_count)) {
        to->role++;
    }
    snprintf(to->name, sizeof to->name, "%s_%" PRIu32, roles[to->role].name, index);
    to->traits = to->role == SPARK ? 0 : demo_random_below(random, 1 << DEMO_TRAIT_COUNT);
    demo_random_vector(random, 1000, &to->position.x, &to->position.y, &to->position.z);
    demo_random_vector(random, 10, &to->velocity.x, &to->velocity.y, &to->velocity.z);
    to->mesh.model = demo_random_below(random, 256);
    to->stamina.frames = 1 + demo_random_below(random, 120);
    to->lifetime.frames = 1 + demo_random_below(random, DEMO_SPARK_FRAMES);
    for (size_t i = 0; i < FIRST_ITEMS; i++) {
        to->items[i] = demo_random_below(random, 256);
    }
    to->landmark = demo_random_below(random, (uint32_t)end_of_role(SCENERY, entity_count));
}

demo_level *demo_level_create(const demo_components *components, size_t entity_count) {
    demo_level *level = malloc(sizeof *level);
    record *records = calloc(entity_count, sizeof *records);
    if (!level || !records) {
        free(level);
        free(records);
        return NULL;
    }
    level->types = *components;
    level->count = entity_count;
    level->records = records;
    demo_random random = {1};
    for (uint32_t i = 0; i < entity_count; i++) {
        invent_record(&records[i], &random, i, entity_count);
    }
    for (size_t i = 0; i < sizeof level->terrain.tiles; i++) {
        level->terrain.tiles[i] = (uint8_t)demo_random_below(&random, 16);
    }
    return level;
}

void demo_level_destroy(demo_level *level) {
    if (level) {
        free(level->records);
        free(level);
    }
}

/* Lists all of a record's components but its name and its bag, and returns how many there are. */
static size_t list_plain(const demo_components *types, const record *from, plain_value out[MOST_PLAIN]) {
    size_t count = 0;
    out[count++] = (plain_value){types->position, &from->position, sizeof from->position};
    if (from->role != SCENERY) {
        out[count++] = (plain_value){types->velocity, &from->velocity, sizeof from->velocity};
    }
    if (from->role == HUNTER) {
        out[count++] = (plain_value){types->target, &from->target, sizeof from->target};
        out[count++] = (plain_value){types->stamina, &from->stamina, sizeof from->stamina};
    } else if (from->role == SPARK) {
        out[count++] = (plain_value){types->lifetime, &from->lifetime, sizeof from->lifetime};
    } else {
        out[count++] = (plain_value){types->mesh, &from->mesh, sizeof from->mesh};
    }
    for (size_t trait = 0; trait < DEMO_TRAIT_COUNT; trait++) {
        if (from->traits >> trait & 1) {
            out[count++] = (plain_value){types->traits[trait], NULL, 0};
        }
    }
    return count;
}

static varve_entity spawn(const demo_components *types, record *from, varve_world *world) {
    plain_value plain[MOST_PLAIN];
    varve_value values[MOST_PLAIN + 2];
    size_t count = list_plain(types, from, plain);
    for (size_t i = 0; i < count; i++) {
        values[i] = (varve_value){plain[i].component, plain[i].bytes};
    }
    /* These two borrow from the record, and the world makes copies of its own. */
    const varve_string name = {.text = from->name};
    const Bag bag = {{.items = from->items, .count = FIRST_ITEMS}};
    values[count++] = (varve_value){VARVE_NAME, &name};
    if (from->role == HUNTER) {
        values[count++] = (varve_value){types->bag, &bag};
    }
    return varve_spawn(world, values, count);
}

bool demo_level_spawn(demo_level *level, varve_world *world) {
    for (record *next = level->records; next < level->records + level->count; next++) {
        next->target.entity = level->records[next->landmark].entity;
        next->entity = spawn(&level->types, next, world);
        if (!next->entity) {
            return false;
        }
    }
    return varve_resource_set(world, level->types.terrain, &level->terrain) == VARVE_OK;
}

size_t demo_level_bytes(const demo_level *level) {
    size_t bytes = sizeof level->terrain;
    for (const record *next = level->records; next < level->records + level->count; next++) {
        plain_value plain[MOST_PLAIN];
        const size_t count = list_plain(&level->types, next, plain);
        for (size_t i = 0; i < count; i++) {
            bytes += plain[i].size;
        }
        bytes +=
            sizeof next->entity + strlen(next->name) + 1 + (next->role == HUNTER ? sizeof next->items : 0);
    }
    return bytes;
}

static bool has_value(const varve_world *world, varve_entity entity, const plain_value *value) {
    return varve_has(world, entity, value->component) &&
           (value->size == 0 ||
            memcmp(varve_get(world, entity, value->component), value->bytes, value->size) == 0);
}

static bool has_first_items(const Bag *bag, const record *expected) {
    return bag && bag->items.count == FIRST_ITEMS &&
           memcmp(bag->items.items, expected->items, sizeof expected->items) == 0;
}

static bool matches_record(const demo_components *types, const record *expected, const varve_world *world) {
    const varve_entity entity = expected->entity;
    if (!varve_is_alive(world, entity)) {
        return false;
    }
    plain_value plain[MOST_PLAIN];
    const size_t count = list_plain(types, expected, plain);
    for (size_t i = 0; i < count; i++) {
        if (!has_value(world, entity, &plain[i])) {
            return false;
        }
    }
    const bool is_hunter = expected->role == HUNTER;
    if (is_hunter && !has_first_items(varve_get(world, entity, types->bag), expected)) {
        return false;
    }
    const char *name = varve_name(world, entity);
    return name && strcmp(name, expected->name) == 0 &&
           varve_components_of(world, entity, NULL, 0) == count + 1 + is_hunter;
}

demo_changes demo_level_count_changes(const demo_level *level, const varve_world *world) {
    demo_changes changes = {0};
    for (size_t i = 0; i < level->count; i++) {
        changes.entities += !matches_record(&level->types, &level->records[i], world);
    }
    const Terrain *terrain = varve_resource(world, level->types.terrain);
    for (size_t i = 0; i < sizeof level->terrain.tiles; i++) {
        changes.tiles += !terrain || terrain->tiles[i] != level->terrain.tiles[i];
    }
    return changes;
}
