#include "harbour.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FRAMES_BETWEEN_STORMS = 90,
    FRAMES_IN_PORT = 40
};

typedef struct Position {
    float x, y;
} Position;

typedef enum Duty {
    SAILING,
    LOADING,
    LAID_UP
} Duty;

typedef struct Ship {
    float speed;
    uint8_t duty;
    uint8_t licences;
    bool is_insured;
    varve_entity bound_for;
} Ship;

typedef struct Hull {
    int32_t points;
} Hull;

typedef struct Crate {
    varve_string good;
    uint32_t count;
    varve_entity origin;
} Crate;

typedef struct Cargo {
    varve_list crates;
} Cargo;

typedef struct Sails { /* a ship whose sails are off lies still */
    float area;
} Sails;

typedef struct Port {
    varve_string produce;
    uint32_t visits;
} Port;

typedef struct Weather { /* a resource */
    float wind;
} Weather;

typedef struct Fish {
    uint32_t shoal;
} Fish;

typedef struct Sprite { /* local, and so in no frame */
    uint32_t layer;
} Sprite;

/* ---- Systems ---- */

static varve_verdict blow(varve_context *context) {
    const Harbour *harbour = context->user;
    VARVE_RESOURCE_MUT_AS(Weather, context->world, harbour->weather)->wind =
        8 + 4 * (float)sin(context->time);
    return VARVE_CONTINUE;
}

static varve_verdict sail(varve_context *context, varve_iter *it) {
    const Harbour *harbour = context->user;
    const float wind = VARVE_RESOURCE_AS(Weather, context->world, harbour->weather)->wind;
    Position *positions = VARVE_WRITE_AS(Position, it, 0);
    const Ship *ships = VARVE_READ_AS(Ship, it, 1);
    for (size_t i = 0; i < it->count; i++) {
        for (int port = 0; port < PORT_COUNT && ships[i].duty == SAILING; port++) {
            if (harbour->ports[port] == ships[i].bound_for) {
                const float dx = (float)(port % 2 * 300) - positions[i].x,
                            dy = (port < 2 ? 0.0f : 200.0f) - positions[i].y;
                const float part =
                    fminf(1, ships[i].speed * wind * context->delta / fmaxf(hypotf(dx, dy), 1e-3f));
                positions[i] = (Position){positions[i].x + dx * part, positions[i].y + dy * part};
            }
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict wear(varve_context *context, varve_iter *it) {
    for (size_t i = 0; i < it->count; i++) {
        if ((context->frame + 7 * varve_slot(it->entities[i])) % FRAMES_BETWEEN_STORMS == 0) {
            Hull *hull = VARVE_WRITE_ROW_AS(Hull, it, 0, i);
            hull->points = hull->points > 30 ? hull->points - 9 : 100;
        }
    }
    return VARVE_CONTINUE;
}

static void load(const Harbour *harbour, varve_entity entity, varve_entity origin) {
    varve_world *world = harbour->world;
    Port *port = VARVE_GET_MUT_AS(Port, world, origin, harbour->port);
    Cargo *cargo = VARVE_GET_MUT_AS(Cargo, world, entity, harbour->cargo);
    if (cargo->crates.count >= 2) {
        varve_list_remove(world, harbour->cargo, cargo, &cargo->crates, 0);
    }
    varve_list_append(world, harbour->cargo, cargo, &cargo->crates,
                      &(Crate){{port->produce.text, 0}, 10 + ++port->visits % 7, origin});
}

static varve_verdict dock(varve_context *context) {
    const Harbour *harbour = context->user;
    for (varve_iter it = varve_query_iter(context->query); varve_next(&it);) {
        const Position *positions = VARVE_READ_AS(Position, &it, 0);
        const Ship *ships = VARVE_READ_AS(Ship, &it, 1);
        for (size_t i = 0; i < it.count; i++) {
            const varve_entity port = ships[i].bound_for;
            const Position *quay = VARVE_GET_AS(Position, context->world, port, harbour->position);
            if (ships[i].duty == LOADING && context->frame % FRAMES_IN_PORT == 0) {
                Ship *ship = VARVE_WRITE_ROW_AS(Ship, &it, 1, i);
                ship->duty = SAILING;
                ship->bound_for = harbour->ports[(context->frame / FRAMES_IN_PORT + i) % PORT_COUNT];
            } else if (ships[i].duty == SAILING && varve_has(context->world, port, harbour->port) &&
                       hypotf(quay->x - positions[i].x, quay->y - positions[i].y) < 1) {
                VARVE_WRITE_ROW_AS(Ship, &it, 1, i)->duty = LOADING;
                load(harbour, it.entities[i], port);
            }
        }
    }
    return VARVE_CONTINUE;
}

/* ---- The world ---- */

static void register_types(Harbour *harbour) {
    static const varve_enumerator duties[] = {
        {"Sailing", SAILING}, {"Loading", LOADING}, {"LaidUp", LAID_UP}};
    static const varve_enumerator licences[] = {{"Mail", 1}, {"Spirits", 2}, {"Powder", 4}};
    static const varve_field crate[] = {VARVE_FIELD(Crate, good, VARVE_STRING),
                                        VARVE_FIELD(Crate, count, VARVE_U32),
                                        VARVE_FIELD(Crate, origin, VARVE_ENTITY)};
    varve_world *world = harbour->world;
    harbour->position =
        VARVE_COMPONENT(world, Position, VARVE_FIELD_WITH(Position, x, VARVE_F32, .unit = "km"),
                        VARVE_FIELD_WITH(Position, y, VARVE_F32, .unit = "km"));
    harbour->ship = VARVE_COMPONENT(
        world, Ship,
        VARVE_FIELD_WITH(Ship, speed, VARVE_F32, .max = 30, .unit = "kn", .description = "In a fair wind"),
        VARVE_ENUM_FIELD(Ship, duty, duties),
        VARVE_FIELD_WITH(Ship, licences, VARVE_ENUM, .enumerators = licences, .enumerator_count = 3,
                         .bit_flags = true),
        VARVE_FIELD(Ship, is_insured, VARVE_BOOL), VARVE_REFERENCE(Ship, bound_for, VARVE_CLEANUP_NULL));
    harbour->hull = VARVE_COMPONENT(world, Hull, VARVE_FIELD_WITH(Hull, points, VARVE_I32, .max = 100));
    harbour->cargo = VARVE_COMPONENT(world, Cargo, VARVE_STRUCT_LIST(Cargo, crates, Crate, crate));
    harbour->sails = VARVE_COMPONENT_WITH(world, VARVE_TOGGLE, Sails,
                                          VARVE_FIELD_WITH(Sails, area, VARVE_F32, .unit = "m2"));
    harbour->port = VARVE_COMPONENT(world, Port, VARVE_FIELD(Port, produce, VARVE_STRING),
                                    VARVE_FIELD(Port, visits, VARVE_U32));
    harbour->weather =
        VARVE_COMPONENT(world, Weather, VARVE_FIELD_WITH(Weather, wind, VARVE_F32, .unit = "m/s"));
    harbour->fish = VARVE_COMPONENT(world, Fish, VARVE_FIELD(Fish, shoal, VARVE_U32));
    harbour->sprite = VARVE_COMPONENT_WITH(world, VARVE_LOCAL, Sprite, VARVE_FIELD(Sprite, layer, VARVE_U32));
}

static void add_systems(Harbour *harbour) {
    varve_system_desc systems[] = {
        {.name = "blow", .phase = VARVE_PHASE_INPUT, .writes = {harbour->weather}, .run = blow},
        {.name = "sail",
         .query.terms = {{harbour->position, VARVE_WRITE},
                         {harbour->ship, VARVE_READ},
                         {harbour->sails, VARVE_READ}},
         .reads = {harbour->weather},
         .each = sail},
        {.name = "wear", .query.terms = {{harbour->hull, VARVE_WRITE}}, .each = wear},
        {.name = "dock",
         .query.terms = {{harbour->position, VARVE_READ}, {harbour->ship, VARVE_WRITE}},
         .exclusive = true,
         .run = dock},
    };
    for (size_t i = 0; i < sizeof systems / sizeof systems[0]; i++) {
        systems[i].user = harbour;
        varve_system_add(harbour->world, &systems[i]);
    }
    varve_profile_configure(harbour->world, &(varve_profile_desc){.frames = 30});
}

static varve_entity place(varve_world *world, varve_entity parent, const char *name,
                          const varve_value *values, size_t count) {
    const varve_entity entity = varve_spawn(world, values, count);
    varve_set_name(world, entity, name);
    varve_set_parent(world, entity, parent);
    return entity;
}

static void fill(Harbour *harbour) {
    static const char *const ports[PORT_COUNT][2] = {
        {"Northquay", "timber"}, {"Saltmarsh", "salt"}, {"Ironhead", "nails"}, {"Lantern Bay", "oil"}};
    static const char *const ships[] = {"Albatross", "Petrel", "Cormorant", "Gannet", "Fulmar",    "Tern",
                                        "Skua",      "Puffin", "Kittiwake", "Osprey", "Sandpiper", "Curlew"};
    varve_world *world = harbour->world;
    const varve_entity sea = place(world, 0, "sea", NULL, 0);
    const varve_entity coast = place(world, sea, "coast", NULL, 0),
                       fleet = place(world, sea, "fleet", NULL, 0);
    for (int i = 0; i < PORT_COUNT; i++) {
        const varve_value values[] = {
            {harbour->position, &(Position){(float)(i % 2 * 300), i < 2 ? 0.0f : 200.0f}},
            {harbour->port, &(Port){{ports[i][1], 0}, 0}}};
        harbour->ports[i] = place(world, coast, ports[i][0], values, 2);
    }
    for (size_t i = 0; i < sizeof ships / sizeof ships[0]; i++) {
        const Ship ship = {(float)(14 + i), SAILING, (uint8_t)(i % 7 + 1), i % 2 == 0,
                           harbour->ports[(i + 1) % PORT_COUNT]};
        const varve_value values[] = {{harbour->position, &(Position){(float)(20 * i), 100}},
                                      {harbour->ship, &ship},
                                      {harbour->hull, &(Hull){100}},
                                      {harbour->cargo, NULL},
                                      {harbour->sails, &(Sails){420}}};
        const varve_entity entity = place(world, fleet, ships[i], values, 5);
        varve_add(world, entity, harbour->sprite, &(Sprite){2});
        load(harbour, entity, harbour->ports[i % PORT_COUNT]);
    }
    varve_resource_set(world, harbour->weather, NULL);
}

static void fail(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "harbour: %s\n", error->message);
    exit(EXIT_FAILURE);
}

void harbour_create(Harbour *harbour, size_t fish_count) {
    *harbour = (Harbour){.world = varve_world_create(&(varve_world_desc){.on_error = fail})};
    register_types(harbour);
    add_systems(harbour);
    fill(harbour);
    for (uint32_t i = 0; i < fish_count; i++) {
        const varve_value values[] = {{harbour->position, &(Position){(float)(i % 300), (float)(i % 199)}},
                                      {harbour->fish, &(Fish){i / 50}}};
        varve_spawn(harbour->world, values, 2);
    }
}
