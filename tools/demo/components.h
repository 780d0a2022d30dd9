/* The demo's component types. None has padding, so values can be compared as bytes. */
#ifndef VARVE_DEMO_COMPONENTS_H
#define VARVE_DEMO_COMPONENTS_H

#include <varve/varve.h>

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

typedef struct demo_components {
    varve_component position, velocity, mesh, target, stamina, lifetime;
    varve_component resting; /* a tag */
} demo_components;

/* Returns false if the world refuses a type. */
bool demo_components_register(demo_components *components, varve_world *world);

#endif
