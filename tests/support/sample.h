/* Ways to fill a fixture's world and to look at it, all through the public API. */
#ifndef VARVE_TESTS_SAMPLE_H
#define VARVE_TESTS_SAMPLE_H

#include "tests/support/fixture.h"

/** `QUERY(world, {position, VARVE_WRITE}, {velocity, VARVE_READ})` */
#define QUERY(world, ...) varve_query_get(world, &(varve_query_desc){.terms = {__VA_ARGS__}})

/** An entity with one component that is a single int32_t, as Health, Score and Buffer are. */
varve_entity spawn_number(varve_world *world, varve_component component, int32_t number);

/** That many such entities, numbered from 0. */
void spawn_numbered(varve_world *world, varve_component component, size_t count, varve_entity *out_or_null);

/** The test fails if the entity lacks the component. */
int32_t number_of(const varve_world *world, varve_entity entity, varve_component component);
void write_number(varve_world *world, varve_entity entity, varve_component component, int32_t number);

/** An entity with only an Owned. */
varve_entity spawn_owned(fixture *f, int32_t value);

/** The test fails unless the entity has an Owned that holds a token. */
int32_t owned_value(const fixture *f, varve_entity entity);

/** Entities of many archetypes, with owned values, references, parents and two resources. No local ones. */
void populate(fixture *f, size_t count, varve_entity *out_or_null);

/** Seeded writes, adds, removes, spawns, deaths and changes of parent. */
void churn(fixture *f, uint32_t seed, size_t steps);

/** Runs an iterator to its end, lists as many entities as fit, and returns how many it visited. */
size_t collect(varve_iter it, varve_entity *out, size_t capacity);

bool contains(const varve_entity *entities, size_t count, varve_entity entity);

/** A hash of handles, values, links, resources and iteration order. It leaves out local types, and does not
 * depend on ids or chunk size. It shares no code with varve_checksum. */
uint64_t portrait(const varve_world *world);

#endif
