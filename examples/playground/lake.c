/* The lake's types and systems. All that they remember is in the world, so a restore turns it all back. */
#include "lake.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LANDINGS_PER_SILT = 3,
    SILT_PER_YEAR = 11 * LAKE_WIDTH,
    BED_RUN = 40, /* silt rolls this far to get one pixel lower */
};

/* ---- The water ---- */

static varve_verdict age(varve_context *context, varve_iter *it) {
    Eddy *eddies = VARVE_WRITE_AS(Eddy, it, 0);
    for (size_t i = 0; i < it->count; i++) {
        eddies[i].age += context->delta;
        if (eddies[i].age >= EDDY_SECONDS) {
            varve_defer_destroy(context->commands, it->entities[i]);
        }
    }
    return VARVE_CONTINUE;
}

/* Water runs along the contours of a potential, and so never piles up. */
typedef float Potential[GRID_HEIGHT][GRID_WIDTH];

static void add_waves(Potential potential, double time) {
    static const struct {
        float across, down, across_speed, down_speed, height;
    } waves[] = {{2, 1.0f, 0.31f, 0.23f, 5200}, {3, 1.5f, -0.43f, 0.37f, 3000}, {7, 3.5f, 0.7f, -0.6f, 700}};
    const float onset = fminf((float)(time * time) / 6, 1);
    for (size_t i = 0; i < sizeof waves / sizeof waves[0]; i++) {
        const float shift = (float)fmod(waves[i].across_speed * time, TAU);
        const float drop = (float)fmod(waves[i].down_speed * time, TAU);
        float across[GRID_WIDTH];
        for (int x = 0; x < GRID_WIDTH; x++) {
            across[x] =
                onset * waves[i].height * sinf(TAU * waves[i].across * (float)x / (GRID_WIDTH - 1) + shift);
        }
        for (int y = 0; y < GRID_HEIGHT; y++) {
            const float down = sinf(TAU * waves[i].down * (float)y / (GRID_HEIGHT - 1) + drop);
            for (int x = 0; x < GRID_WIDTH; x++) {
                potential[y][x] += across[x] * down;
            }
        }
    }
}

static void add_eddy(Potential potential, const Eddy *eddy) {
    const float radius = 70, height = 22000 * eddy->spin * (1 - eddy->age / EDDY_SECONDS);
    for (int x = 0; x < GRID_WIDTH; x++) {
        const float dx = remainderf((float)(x * CELL) - eddy->centre.x, LAKE_WIDTH);
        for (int y = 0; y < GRID_HEIGHT; y++) {
            const float dy = (float)(y * CELL) - eddy->centre.y;
            potential[y][x] += height / (1 + (dx * dx + dy * dy) / (radius * radius));
        }
    }
}

static varve_verdict flow(varve_context *context) {
    const Lake *lake = context->user;
    Potential potential = {{0}};
    add_waves(potential, context->time);
    for (varve_iter it = varve_query_iter(context->query); varve_next(&it);) {
        const Eddy *eddies = VARVE_READ_AS(Eddy, &it, 0);
        for (size_t i = 0; i < it.count; i++) {
            add_eddy(potential, &eddies[i]);
        }
    }
    for (int y = 0; y < GRID_HEIGHT; y++) { /* calm at the surface and the bed */
        const float freedom = sinf(TAU / 2 * (float)y / (GRID_HEIGHT - 1));
        for (int x = 0; x < GRID_WIDTH; x++) {
            potential[y][x] *= freedom;
        }
    }
    Currents *currents = VARVE_RESOURCE_MUT_AS(Currents, context->world, lake->currents);
    for (int y = 0; y < GRID_HEIGHT; y++) {
        const int above = y > 0 ? y - 1 : y, below = y < GRID_HEIGHT - 1 ? y + 1 : y;
        for (int x = 0; x < GRID_WIDTH; x++) { /* the last column is the first again */
            const int left = x > 0 ? x - 1 : GRID_WIDTH - 2, right = x < GRID_WIDTH - 1 ? x + 1 : 1;
            currents->velocity[y][x] =
                (Position){(potential[below][x] - potential[above][x]) / (float)((below - above) * CELL),
                           (potential[y][left] - potential[y][right]) / (2 * CELL)};
        }
    }
    return VARVE_CONTINUE;
}

/* ---- The grains ---- */

static Position between(Position from, Position to, float part) {
    return (Position){from.x + (to.x - from.x) * part, from.y + (to.y - from.y) * part};
}

static int clamp(int value, int last) {
    return value < 0 ? 0 : value > last ? last : value;
}

static Position current_at(const Currents *currents, Position place) {
    const float x = place.x * (1.0f / CELL), y = place.y * (1.0f / CELL);
    const int column = clamp((int)x, GRID_WIDTH - 2), row = clamp((int)y, GRID_HEIGHT - 2);
    const Position *upper = &currents->velocity[row][column], *lower = &currents->velocity[row + 1][column];
    return between(between(upper[0], upper[1], x - (float)column),
                   between(lower[0], lower[1], x - (float)column), y - (float)row);
}

static varve_verdict drift(varve_context *context, varve_iter *it) {
    const Lake *lake = context->user;
    const Currents *currents = VARVE_RESOURCE_AS(Currents, context->world, lake->currents);
    const float delta = context->delta;
    Position *positions = VARVE_WRITE_AS(Position, it, 0);
    const Grain *grains = VARVE_READ_AS(Grain, it, 1);
    for (size_t i = 0; i < it->count; i++) {
        const Position current = current_at(currents, positions[i]);
        const float x = positions[i].x + current.x * delta;
        positions[i].x = x < 0 ? x + LAKE_WIDTH : x >= LAKE_WIDTH ? x - LAKE_WIDTH : x;
        positions[i].y += (current.y + grains[i].sink_speed) * delta;
    }
    return VARVE_CONTINUE;
}

static Position stream_mouth(uint32_t stream, double time, uint64_t seed) {
    const float sway = (float)sin(time * 1.1 + stream * 2.4), spread = noise(seed) - noise(seed + 1);
    const float place = (float)stream + 0.5f + 0.2f * sway + 0.28f * spread * fabsf(spread);
    return (Position){place * LAKE_WIDTH / STREAM_COUNT, noise(seed + 2)};
}

static varve_verdict land(varve_context *context, varve_iter *it) {
    const Lake *lake = context->user;
    const Position *positions = VARVE_READ_AS(Position, it, 0);
    const Grain *grains = VARVE_READ_AS(Grain, it, 1);
    for (size_t i = 0; i < it->count; i++) {
        if (positions[i].y >= WATER_DEPTH) {
            const uint64_t seed = (context->frame << 32 | varve_slot(it->entities[i])) * 4;
            if (noise(seed + 3) * LANDINGS_PER_SILT < 1) {
                varve_context_send(context, lake->landing, &(Landing){positions[i].x});
            }
            *VARVE_WRITE_ROW_AS(Position, it, 0, i) = stream_mouth(grains[i].stream, context->time, seed);
        }
    }
    return VARVE_CONTINUE;
}

/* ---- The bed ---- */

float bed_season(const Bed *bed) {
    const float part_of_year = (float)(bed->laid % SILT_PER_YEAR) / SILT_PER_YEAR;
    return (1 - part_of_year * part_of_year) * (0.65f + 0.35f * noise(bed->laid / SILT_PER_YEAR));
}

Silt bed_lay(Bed *bed, float x) {
    int best = 0;
    uint64_t least = UINT64_MAX;
    for (int column = 0; column < LAKE_WIDTH; column++) {
        const uint64_t effort = (uint64_t)bed->levels[column] * BED_RUN + (uint64_t)abs(column - (int)x);
        if (effort < least) {
            least = effort;
            best = column;
        }
    }
    const Silt silt = {bed->levels[best]++, (uint16_t)best, (uint16_t)(bed_season(bed) * 255)};
    bed->laid++;
    return silt;
}

static varve_verdict settle(varve_context *context) {
    const Lake *lake = context->user;
    const varve_events events = varve_context_receive(context, lake->landing);
    const Landing *landings = events.items;
    varve_entity oldest = varve_first_child(context->world, lake->sediment);
    for (size_t i = 0; i < events.count && oldest; i++) {
        const Silt silt = bed_lay(VARVE_RESOURCE_MUT_AS(Bed, context->world, lake->bed), landings[i].x);
        varve_defer_spawn_child(context->commands, lake->sediment, &(varve_value){lake->silt, &silt}, 1);
        varve_defer_destroy(context->commands, oldest);
        oldest = varve_next_sibling(context->world, oldest);
    }
    return VARVE_CONTINUE;
}

/* ---- The world ---- */

void lake_add_eddy(const Lake *lake, Position centre, float spin) {
    if (varve_count(lake->world, lake->eddy) < MAX_EDDIES) {
        const varve_entity eddy =
            varve_spawn(lake->world, &(varve_value){lake->eddy, &(Eddy){centre, spin, 0}}, 1);
        varve_set_parent(lake->world, eddy, varve_scene_root(lake->world));
    }
}

static void fail(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "playground: %s\n", error->message);
    exit(EXIT_FAILURE);
}

/* The fields are for the inspector. */
static void register_types(Lake *lake) {
    static const varve_field point[] = {
        VARVE_FIELD_WITH(Position, x, VARVE_F32, .max = LAKE_WIDTH, .unit = "px"),
        VARVE_FIELD_WITH(Position, y, VARVE_F32, .max = WATER_DEPTH, .unit = "px")};
    static const varve_field velocity[] = {VARVE_FIELD_WITH(Position, x, VARVE_F32, .unit = "px/s"),
                                           VARVE_FIELD_WITH(Position, y, VARVE_F32, .unit = "px/s")};
    varve_world *world = lake->world;
    lake->position = VARVE_COMPONENT(world, Position, point[0], point[1]);
    lake->grain = VARVE_COMPONENT(world, Grain,
                                  VARVE_FIELD_WITH(Grain, sink_speed, VARVE_F32, .max = 200, .unit = "px/s"),
                                  VARVE_FIELD_WITH(Grain, stream, VARVE_U32, .max = STREAM_COUNT - 1));
    lake->silt = VARVE_COMPONENT(world, Silt, VARVE_FIELD(Silt, level, VARVE_U32),
                                 VARVE_FIELD_WITH(Silt, column, VARVE_U16, .max = LAKE_WIDTH - 1),
                                 VARVE_FIELD_WITH(Silt, paleness, VARVE_U16, .max = 255));
    lake->eddy = VARVE_COMPONENT(world, Eddy, VARVE_STRUCT_FIELD(Eddy, centre, point),
                                 VARVE_FIELD_WITH(Eddy, spin, VARVE_F32, .min = -4, .max = 4),
                                 VARVE_FIELD_WITH(Eddy, age, VARVE_F32, .max = EDDY_SECONDS, .unit = "s"));
    lake->landing = VARVE_COMPONENT(world, Landing, VARVE_FIELD(Landing, x, VARVE_F32));
    lake->currents =
        VARVE_COMPONENT(world, Currents,
                        VARVE_FIELD_WITH(Currents, velocity, VARVE_STRUCT, .count = GRID_HEIGHT * GRID_WIDTH,
                                         .fields = velocity, .field_count = 2));
    lake->bed =
        VARVE_COMPONENT(world, Bed, VARVE_FIELD(Bed, laid, VARVE_U64), VARVE_ARRAY(Bed, levels, VARVE_U32));
}

void lake_create(Lake *lake) {
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = fail});
    *lake = (Lake){.world = world};
    register_types(lake);

    varve_system_desc systems[] = {
        {.name = "age", .query.terms = {{lake->eddy, VARVE_WRITE}}, .each = age},
        {.name = "flow",
         .query.terms = {{lake->eddy, VARVE_READ}},
         .writes = {lake->currents},
         .after = {"age"},
         .run = flow},
        {.name = "drift",
         .query.terms = {{lake->position, VARVE_WRITE}, {lake->grain, VARVE_READ}},
         .reads = {lake->currents},
         .each = drift},
        {.name = "land",
         .query.terms = {{lake->position, VARVE_WRITE}, {lake->grain, VARVE_READ}},
         .sends = {lake->landing},
         .each = land},
        {.name = "settle", .receives = {lake->landing}, .writes = {lake->bed}, .run = settle},
    };
    for (size_t i = 0; i < sizeof systems / sizeof systems[0]; i++) {
        systems[i].user = lake;
        varve_system_add(world, &systems[i]);
    }
}
