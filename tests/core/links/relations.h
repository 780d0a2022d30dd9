/* Component types with references, one for each shape and policy, and a scan to check lookups against. */
#ifndef VARVE_TESTS_RELATIONS_H
#define VARVE_TESTS_RELATIONS_H

#include "tests/support/fixture.h"

/** One reference. */
typedef struct Bond {
    int32_t strength;
    varve_entity to;
} Bond;

/** A list of references. */
typedef struct Squad {
    varve_list members;
} Squad;

typedef struct Treaty {
    varve_string title;
    varve_entity with;
} Treaty;

/** A list of edges with data. */
typedef struct Treaties {
    varve_list signed_ones;
} Treaties;

/** References of every policy in one value, beside an entity that is no reference. */
typedef struct Tangle {
    varve_entity plain;
    varve_entity stale;   /**< VARVE_CLEANUP_NONE */
    Bond inner;           /**< VARVE_CLEANUP_REMOVE */
    varve_entity pair[2]; /**< VARVE_CLEANUP_NULL */
    varve_entity lord;    /**< VARVE_CLEANUP_DESTROY */
    varve_list squads;    /**< of Squad, with VARVE_CLEANUP_NULL */
} Tangle;

varve_component register_bond(varve_world *world, const char *name, varve_cleanup cleanup, uint32_t flags);
varve_component register_squad(varve_world *world, const char *name, varve_cleanup cleanup, uint32_t flags);
varve_component register_treaties(varve_world *world, const char *name, varve_cleanup cleanup,
                                  uint32_t flags);
varve_component register_tangle(varve_world *world, const char *name, uint32_t flags);

varve_entity spawn_bond(varve_world *world, varve_component bond, varve_entity to);

/** `spawn_squad(world, squad, ENTITIES(a, b))`. */
varve_entity spawn_squad(varve_world *world, varve_component squad, const varve_entity *members,
                         size_t count);

#define ENTITIES(...) (const varve_entity[]){__VA_ARGS__}, LENGTH(((const varve_entity[]){__VA_ARGS__}))
#define NOBODY NULL, 0

#define CHECK_REFERRERS(world, target, component, ...) \
    check_referrers((world), (target), (component), __VA_ARGS__, CHECK_SITE("the referrers of " #target))
#define CHECK_ENTITIES(actual, count, ...) check_entities((actual), (count), __VA_ARGS__, CHECK_SITE(#actual))

/** Checks the list at every capacity, and through an iterator and a batch. */
void check_referrers(varve_world *world, varve_entity target, varve_component component,
                     const varve_entity *expected, size_t count, const char *file, int line,
                     const char *what);
void check_entities(const varve_entity *actual, size_t actual_count, const varve_entity *expected,
                    size_t count, const char *file, int line, const char *what);

#endif
