/* The game as eight systems. A call that fails inside one fails the step, so they check none. */
#include "tools/demo/simulation.h"

#include "tools/demo/random.h"

enum {
    ENTITIES_PER_NEW_SPARK = 200,
    SCORCHES_PER_FRAME = 4
};

typedef struct Lit {
    varve_entity spark;
} Lit;

typedef struct BurntOut {
    float x, y, z;
} BurntOut;

typedef struct Tired {
    varve_entity hunter;
} Tired;

static varve_verdict steer(varve_context *context, varve_iter *it) {
    const demo_simulation *game = context->user;
    Velocity *velocity = varve_write(it, 0);
    const Position *position = varve_read(it, 1);
    const Target *target = varve_read(it, 2);
    for (size_t i = 0; i < it->count; i++) {
        const Position *goal = varve_get(context->world, target[i].entity, game->types.position);
        if (goal) {
            velocity[i] =
                (Velocity){goal->x - position[i].x, goal->y - position[i].y, goal->z - position[i].z};
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict move(varve_context *context, varve_iter *it) {
    const float delta = context->delta;
    Position *position = varve_write(it, 0);
    const Velocity *velocity = varve_read(it, 1);
    for (size_t i = 0; i < it->count; i++) {
        position[i].x += velocity[i].x * delta;
        position[i].y += velocity[i].y * delta;
        position[i].z += velocity[i].z * delta;
    }
    return VARVE_CONTINUE;
}

static varve_verdict tire(varve_context *context, varve_iter *it) {
    const demo_simulation *game = context->user;
    Stamina *stamina = varve_write(it, 0);
    for (size_t i = 0; i < it->count; i++) {
        if (--stamina[i].frames == 0) {
            varve_defer_remove(context->commands, it->entities[i], game->types.velocity);
            varve_defer_add(context->commands, it->entities[i], game->types.resting, NULL);
            varve_context_send(context, game->tired, &(Tired){it->entities[i]});
        }
    }
    return VARVE_CONTINUE;
}

/* It writes bags by handle, not through a query, so that the other bags do not count as changed. */
static varve_verdict gather(varve_context *context) {
    const demo_simulation *game = context->user;
    const varve_events events = varve_context_receive(context, game->tired);
    const Tired *tired = events.items;
    for (size_t i = 0; i < events.count; i++) {
        const uint32_t find = (uint32_t)context->frame;
        Bag *bag = varve_get_mut(context->world, tired[i].hunter, game->types.bag);
        if (bag) {
            varve_list_append(context->world, game->types.bag, bag, &bag->items, &find);
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict burn(varve_context *context, varve_iter *it) {
    const demo_simulation *game = context->user;
    Lifetime *lifetime = varve_write(it, 0);
    const Position *position = varve_read(it, 1);
    for (size_t i = 0; i < it->count; i++) {
        if (--lifetime[i].frames == 0) {
            varve_defer_destroy(context->commands, it->entities[i]);
            varve_context_send(context, game->burnt_out,
                               &(BurntOut){position[i].x, position[i].y, position[i].z});
        }
    }
    return VARVE_CONTINUE;
}

/* The map is centred on the origin, and wraps around. */
static size_t tile_along(float coordinate) {
    return (size_t)((int64_t)coordinate + DEMO_MAP_SIDE / 2) % DEMO_MAP_SIDE;
}

/* It names the one tile that it writes, so that a snapshot need not look at the rest of the map. */
static varve_verdict scorch(varve_context *context) {
    const demo_simulation *game = context->user;
    const varve_events events = varve_context_receive(context, game->burnt_out);
    const BurntOut *embers = events.items;
    for (size_t i = 0; i < events.count && i < SCORCHES_PER_FRAME; i++) {
        const size_t offset = tile_along(embers[i].y) * DEMO_MAP_SIDE + tile_along(embers[i].x);
        uint8_t *tile = varve_resource_mut_range(context->world, game->types.terrain, offset, sizeof *tile);
        *tile = UINT8_MAX;
    }
    return VARVE_CONTINUE;
}

static varve_verdict emit(varve_context *context) {
    const demo_simulation *game = context->user;
    demo_random *random = varve_resource_mut(context->world, game->random);
    const varve_events events = varve_context_receive(context, game->burnt_out);
    const BurntOut *embers = events.items;
    for (size_t i = 0; i < game->sparks_per_frame; i++) {
        const Position origin =
            i < events.count ? (Position){embers[i].x, embers[i].y, embers[i].z} : (Position){0, 0, 0};
        Velocity velocity;
        demo_random_vector(random, 50, &velocity.x, &velocity.y, &velocity.z);
        const Lifetime lifetime = {1 + demo_random_below(random, DEMO_SPARK_FRAMES)};
        const varve_value values[] = {{game->types.position, &origin},
                                      {game->types.velocity, &velocity},
                                      {game->types.lifetime, &lifetime}};
        const Lit lit = {varve_defer_spawn(context->commands, values, sizeof values / sizeof values[0])};
        varve_context_send(context, game->lit, &lit);
    }
    return VARVE_CONTINUE;
}

static varve_verdict tally(varve_context *context) {
    const demo_simulation *game = context->user;
    demo_totals *totals = varve_resource_mut(context->world, game->totals);
    totals->spawned += varve_context_receive(context, game->lit).count;
    totals->died += varve_context_receive(context, game->burnt_out).count;
    totals->rested += varve_context_receive(context, game->tired).count;
    return VARVE_CONTINUE;
}

static bool add_systems(demo_simulation *game, varve_world *world) {
    const demo_components *types = &game->types;
    varve_system_desc systems[] = {
        {.name = "steer",
         .phase = VARVE_PHASE_PRE_PHYSICS,
         .query.terms = {{types->velocity, VARVE_WRITE},
                         {types->position, VARVE_READ},
                         {types->target, VARVE_READ}},
         .reads = {types->position},
         .each = steer},
        {.name = "move",
         .phase = VARVE_PHASE_PHYSICS,
         .query.terms = {{types->position, VARVE_WRITE}, {types->velocity, VARVE_READ}},
         .each = move},
        {.name = "tire",
         .query.terms = {{types->stamina, VARVE_WRITE}, {types->resting, VARVE_WITHOUT}},
         .sends = {game->tired},
         .each = tire},
        {.name = "burn",
         .query.terms = {{types->lifetime, VARVE_WRITE}, {types->position, VARVE_READ}},
         .sends = {game->burnt_out},
         .each = burn},
        {.name = "gather", .writes = {types->bag}, .receives = {game->tired}, .run = gather},
        {.name = "scorch", .writes = {types->terrain}, .receives = {game->burnt_out}, .run = scorch},
        {.name = "emit",
         .writes = {game->random},
         .receives = {game->burnt_out},
         .sends = {game->lit},
         .run = emit},
        {.name = "tally",
         .writes = {game->totals},
         .receives = {game->lit, game->burnt_out, game->tired},
         .run = tally},
    };
    for (size_t i = 0; i < sizeof systems / sizeof systems[0]; i++) {
        systems[i].user = game;
        if (varve_system_add(world, &systems[i]) != VARVE_OK) {
            return false;
        }
    }
    return true;
}

bool demo_simulation_start(demo_simulation *simulation, varve_world *world, const demo_components *components,
                           uint32_t threads) {
    simulation->types = *components;
    simulation->sparks_per_frame = 1 + varve_entity_count(world) / ENTITIES_PER_NEW_SPARK;
    simulation->random = VARVE_COMPONENT(world, demo_random, VARVE_FIELD(demo_random, state, VARVE_U64));
    simulation->totals = VARVE_COMPONENT(world, demo_totals, VARVE_FIELD(demo_totals, spawned, VARVE_U64),
                                         VARVE_FIELD(demo_totals, died, VARVE_U64),
                                         VARVE_FIELD(demo_totals, rested, VARVE_U64));
    simulation->lit = VARVE_COMPONENT(world, Lit, VARVE_FIELD(Lit, spark, VARVE_ENTITY));
    simulation->burnt_out =
        VARVE_COMPONENT(world, BurntOut, VARVE_FIELD(BurntOut, x, VARVE_F32),
                        VARVE_FIELD(BurntOut, y, VARVE_F32), VARVE_FIELD(BurntOut, z, VARVE_F32));
    simulation->tired = VARVE_COMPONENT(world, Tired, VARVE_FIELD(Tired, hunter, VARVE_ENTITY));

    return simulation->lit.id && simulation->burnt_out.id && simulation->tired.id &&
           varve_resource_set(world, simulation->random, &(demo_random){2}) == VARVE_OK &&
           varve_resource_set(world, simulation->totals, NULL) == VARVE_OK &&
           varve_schedule_configure(world, &(varve_schedule_desc){.threads = threads}) == VARVE_OK &&
           add_systems(simulation, world);
}

bool demo_simulation_step(varve_world *world) {
    return varve_step(world, 1.0 / 60) == VARVE_OK;
}

demo_totals demo_simulation_totals(const demo_simulation *simulation, const varve_world *world) {
    return *(const demo_totals *)varve_resource(world, simulation->totals);
}
