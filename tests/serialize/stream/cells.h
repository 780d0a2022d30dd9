/* Components that refer to entities in every way, and short forms of the streaming calls. */
#ifndef VARVE_TESTS_SERIALIZE_STREAM_CELLS_H
#define VARVE_TESTS_SERIALIZE_STREAM_CELLS_H

#include "tests/support/fixture.h"

#include <varve/stream.h>

/** An indexed reference, whose holder dies with its target. */
typedef struct Owner {
    varve_entity entity;
} Owner;

/** A sparse list of indexed references, which loses the item of a dead target. */
typedef struct Route {
    varve_list stops;
} Route;

/** Registered with VARVE_TOGGLE. */
typedef struct Lamp {
    int32_t watts;
} Lamp;

typedef struct cell_types {
    varve_component owner, route, lamp;
} cell_types;

cell_types cells_register(varve_world *world);

/** An entity with this id and as much Health, as the last child of `parent`. */
varve_entity cells_make(fixture *f, varve_id id, varve_entity parent);

/** The subtree, or with root 0 the world, as it is read back from a .varve file. */
varve_content *cells_save(varve_world *world, varve_entity root, uint32_t flags);

/** A loader that has been prepared. */
varve_loader *cells_prepare(varve_world *world, const varve_content *content, const varve_stream_desc *desc);

/** Loads by id, `count` entities at a time, and validates the world after each step. */
void cells_load(varve_world *world, const varve_content *content, const varve_stream_desc *desc,
                size_t count);

/** The entity in a component that is one entity field. */
varve_entity cells_target(const varve_world *world, varve_entity entity, varve_component component);

#endif
