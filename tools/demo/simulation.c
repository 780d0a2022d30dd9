/* A frame is a row of passes, each over one query. A structural change would end a query's loop, so a pass
 * that makes any lists its entities first and changes them afterwards. */
#include "tools/demo/simulation.h"

#include <stdlib.h>

#include "tools/demo/random.h"

enum {
    SPARK_FRAMES = 120,
    ENTITIES_PER_NEW_SPARK = 1000
};
static const float frame_seconds = 1.0f / 60;

struct demo_simulation {
    varve_world *world;
    demo_components components;
    demo_random random;
    demo_totals totals;
    size_t sparks_per_frame;
    varve_entity due[]; /* room for the whole level and every spark that can be alive at once */
};

demo_simulation *demo_simulation_create(varve_world *world, const demo_components *components) {
    size_t entity_count = varve_entity_count(world);
    size_t sparks_per_frame = 1 + entity_count / ENTITIES_PER_NEW_SPARK;
    size_t most_alive = entity_count + sparks_per_frame * SPARK_FRAMES;
    demo_simulation *simulation = malloc(sizeof *simulation + most_alive * sizeof(varve_entity));
    if (simulation) {
        *simulation = (demo_simulation){
            .world = world, .components = *components, .random = {2}, .sparks_per_frame = sparks_per_frame};
    }
    return simulation;
}

void demo_simulation_destroy(demo_simulation *simulation) {
    free(simulation);
}

demo_totals demo_simulation_totals(const demo_simulation *simulation) {
    return simulation->totals;
}

static bool steer_hunters(demo_simulation *simulation) {
    const demo_components *types = &simulation->components;
    varve_query *hunters =
        varve_query_get(simulation->world, &(varve_query_desc){.terms = {{types->velocity, VARVE_WRITE},
                                                                         {types->position, VARVE_READ},
                                                                         {types->target, VARVE_READ}}});
    if (!hunters) {
        return false;
    }
    for (varve_iter it = varve_query_iter(hunters); varve_next(&it);) {
        Velocity *velocity = varve_write(&it, 0);
        const Position *position = varve_read(&it, 1);
        const Target *target = varve_read(&it, 2);
        for (size_t i = 0; i < it.count; i++) {
            const Position *goal = varve_get(simulation->world, target[i].entity, types->position);
            if (goal) {
                velocity[i] =
                    (Velocity){goal->x - position[i].x, goal->y - position[i].y, goal->z - position[i].z};
            }
        }
    }
    return true;
}

static bool move(demo_simulation *simulation) {
    const demo_components *types = &simulation->components;
    varve_query *movers = varve_query_get(
        simulation->world,
        &(varve_query_desc){.terms = {{types->position, VARVE_WRITE}, {types->velocity, VARVE_READ}}});
    if (!movers) {
        return false;
    }
    for (varve_iter it = varve_query_iter(movers); varve_next(&it);) {
        Position *position = varve_write(&it, 0);
        const Velocity *velocity = varve_read(&it, 1);
        for (size_t i = 0; i < it.count; i++) {
            position[i].x += velocity[i].x * frame_seconds;
            position[i].y += velocity[i].y * frame_seconds;
            position[i].z += velocity[i].z * frame_seconds;
        }
    }
    return true;
}

static bool tire_hunters(demo_simulation *simulation) {
    varve_world *world = simulation->world;
    const demo_components *types = &simulation->components;
    varve_query *active = varve_query_get(
        world,
        &(varve_query_desc){.terms = {{types->stamina, VARVE_WRITE}, {types->resting, VARVE_WITHOUT}}});
    if (!active) {
        return false;
    }
    size_t tired = 0;
    for (varve_iter it = varve_query_iter(active); varve_next(&it);) {
        Stamina *stamina = varve_write(&it, 0);
        for (size_t i = 0; i < it.count; i++) {
            if (--stamina[i].frames == 0) {
                simulation->due[tired++] = it.entities[i];
            }
        }
    }
    for (size_t i = 0; i < tired; i++) {
        if (varve_remove(world, simulation->due[i], types->velocity) != VARVE_OK ||
            varve_add(world, simulation->due[i], types->resting, NULL) != VARVE_OK) {
            return false;
        }
    }
    simulation->totals.rested += tired;
    return true;
}

static bool burn_sparks(demo_simulation *simulation) {
    varve_query *sparks = varve_query_get(
        simulation->world, &(varve_query_desc){.terms = {{simulation->components.lifetime, VARVE_WRITE}}});
    if (!sparks) {
        return false;
    }
    size_t burnt_out = 0;
    for (varve_iter it = varve_query_iter(sparks); varve_next(&it);) {
        Lifetime *lifetime = varve_write(&it, 0);
        for (size_t i = 0; i < it.count; i++) {
            if (--lifetime[i].frames == 0) {
                simulation->due[burnt_out++] = it.entities[i];
            }
        }
    }
    for (size_t i = 0; i < burnt_out; i++) {
        if (varve_destroy(simulation->world, simulation->due[i]) != VARVE_OK) {
            return false;
        }
    }
    simulation->totals.died += burnt_out;
    return true;
}

static bool emit_sparks(demo_simulation *simulation) {
    const demo_components *types = &simulation->components;
    for (size_t i = 0; i < simulation->sparks_per_frame; i++) {
        Position origin = {0, 0, 0};
        Velocity velocity;
        demo_random_vector(&simulation->random, 50, &velocity.x, &velocity.y, &velocity.z);
        Lifetime lifetime = {1 + demo_random_below(&simulation->random, SPARK_FRAMES)};
        varve_value values[] = {
            {types->position, &origin}, {types->velocity, &velocity}, {types->lifetime, &lifetime}};
        if (!varve_spawn(simulation->world, values, sizeof values / sizeof values[0])) {
            return false;
        }
    }
    simulation->totals.spawned += simulation->sparks_per_frame;
    return true;
}

bool demo_simulation_step(demo_simulation *simulation) {
    return steer_hunters(simulation) && move(simulation) && tire_hunters(simulation) &&
           burn_sparks(simulation) && emit_sparks(simulation);
}
