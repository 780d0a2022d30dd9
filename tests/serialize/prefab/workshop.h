/* A fixture that is open to linked prefabs, with the prefab "tower":
 *
 *     tower       Position {1, 2}, Health, Target -> gun
 *       gun       Position {0, 5}, Shield {3}
 *         barrel  Score {7}
 *       flag      Enemy
 */
#ifndef VARVE_TESTS_PREFAB_WORKSHOP_H
#define VARVE_TESTS_PREFAB_WORKSHOP_H

#include "tests/support/fixture.h"
#include "tools/demo/random.h"

/** Registered with VARVE_TOGGLE and VARVE_SPARSE. */
typedef struct Shield {
    int32_t points;
} Shield;

typedef struct workshop {
    fixture f;
    varve_world *world;
    varve_component shield;
    varve_entity tower, gun, barrel, flag;
} workshop;

/** The first leaves the world empty. Close either with fixture_close. */
void workshop_open_empty(workshop *w, size_t chunk_size);
void workshop_open(workshop *w, size_t chunk_size);

#define WORKSHOP_TEST(suite, name)                                      \
    static void suite##_##name##_body(workshop *w, varve_world *world); \
    Test(suite, name) {                                                 \
        workshop w;                                                     \
        workshop_open(&w, SMALL_CHUNK);                                 \
        suite##_##name##_body(&w, w.world);                             \
        fixture_close(&w.f);                                            \
    }                                                                   \
    static void suite##_##name##_body(workshop *w, varve_world *world)

varve_entity add_child(varve_world *world, varve_entity parent, const char *name);

/** A linked instance, which is a root with this name. */
varve_entity place(varve_world *world, varve_entity prefab, const char *name);

/** The entity at a path below another. It must be there. */
varve_entity at(varve_world *world, varve_entity root, const char *path);

int64_t number(varve_world *world, varve_entity entity, const char *path);
void set_number(varve_world *world, varve_entity entity, const char *path, int64_t value);
void update(varve_world *world);

/** The count that varve_overrides_of gives. The call must succeed. */
size_t list_overrides(varve_world *world, varve_entity entity, const char *path, varve_override *out,
                      size_t capacity);

/* Each text lasts until the second call of these after it. */

/** The names in a subtree, such as "tower(gun(barrel) flag)". */
const char *tree_text(varve_world *world, varve_entity root);

/** A subtree's names, values and switches, but for its root's name and what makes it a prefab. A reference is
 * its target's place in the subtree, or else that one's name. */
const char *values_text(workshop *w, varve_entity root);

/** The overrides at and under an entity, such as "gun:Position.x gate:$order". A removed child is "-name". */
const char *overrides_text(varve_world *world, varve_entity entity);

/** Adds "castle", which has two towers, and "keep", a variant of that, and instances of all three. */
void workshop_furnish(workshop *w);

/** Any live entity. */
varve_entity workshop_choose(workshop *w, demo_random *random);

/** Makes one edit of any kind to a prefab or an instance, but never writes a Position, and keeps the roots.
 */
void workshop_edit(workshop *w, demo_random *random);

/** Fails unless the entities that have ids in both worlds hold the same, and override the same. */
void workshop_compare(workshop *w, workshop *other);

#endif
