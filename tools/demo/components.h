/* The demo's component types. None has padding, so all but a Bag can be compared as bytes. */
#ifndef VARVE_DEMO_COMPONENTS_H
#define VARVE_DEMO_COMPONENTS_H

#include <varve/varve.h>

enum {
    DEMO_MAP_SIDE = 2048, /* in tiles */
    DEMO_TRAIT_COUNT = 6,
    DEMO_SPARK_FRAMES = 20 /* the longest Lifetime */
};

typedef struct Position {
    float x, y, z;
} Position;

typedef struct Velocity {
    float x, y, z;
} Velocity;

typedef struct Mesh {
    uint32_t model;
} Mesh;

typedef struct Target {
    varve_entity entity;
} Target;

typedef struct Stamina {
    uint32_t frames;
} Stamina;

typedef struct Lifetime {
    uint32_t frames;
} Lifetime;

typedef struct Bag {
    varve_list items; /* of uint32_t */
} Bag;

typedef struct Terrain {
    uint8_t tiles[DEMO_MAP_SIDE * DEMO_MAP_SIDE];
} Terrain;

typedef struct demo_components {
    varve_component position, velocity, mesh, target, stamina, lifetime, bag;
    varve_component terrain;                  /* a resource */
    varve_component resting;                  /* a tag */
    varve_component traits[DEMO_TRAIT_COUNT]; /* tags, whose combinations make a game's many archetypes */
} demo_components;

/* Returns false if the world refuses a type. */
bool demo_components_register(demo_components *components, varve_world *world);

#endif
