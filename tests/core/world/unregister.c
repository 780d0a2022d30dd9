/* Unregistering types one by one, among many tables, queries and observers that stay. */
#include "tests/support/fixture.h"
#include "tests/support/journal.h"

#include <stdio.h>

enum {
    TYPES = 10,
    ARCHETYPES = 1 << TYPES
};

static varve_component register_tag(varve_world *world, size_t number) {
    char name[32];
    snprintf(name, sizeof name, "Tag%zu", number);
    return varve_register(world, &(varve_component_desc){.name = name});
}

/* The first type has more tables than are dropped one by one, and the later ones fewer. */
WORLD_TEST(unregister, leaves_the_other_tables_in_every_list_and_no_edge_to_its_own) {
    varve_world *world = f->world;
    varve_component tags[TYPES];
    const varve_query *with[TYPES];
    for (size_t i = 0; i < TYPES; i++) {
        tags[i] = register_tag(world, i);
        with[i] = varve_query_get(world, &(varve_query_desc){.terms = {{f->health, 0}, {tags[i], 0}}});
    }
    const varve_query *all = varve_query_get(world, NULL);
    for (size_t mask = 0; mask < ARCHETYPES; mask++) {
        const varve_entity entity = varve_spawn(world, &(varve_value){f->health, NULL}, 1);
        for (size_t i = 0; i < TYPES; i++) {
            CHECK_OK(world, mask >> i & 1 ? varve_add(world, entity, tags[i], NULL) : VARVE_OK);
        }
    }
    const varve_entity bare = varve_entity_at(world, 1);
    for (size_t i = 0; i < TYPES; i++) {
        for (int twice = 0; twice < 2; twice++) { /* so that the edge is cached */
            CHECK_OK(world, varve_add(world, bare, tags[i], NULL));
            CHECK_OK(world, varve_remove(world, bare, tags[i]));
        }
        CHECK_OK(world, varve_unregister(world, tags[i]));
        CHECK_FAILS(world, varve_add(world, bare, tags[i], NULL), VARVE_ERR_ARGUMENT, "it was unregistered");
        CHECK_EQ(varve_world_measure(world).table_count, ARCHETYPES >> (i + 1));
        CHECK_EQ(varve_query_count(all), ARCHETYPES);
        for (size_t other = 0; other < TYPES; other++) {
            CHECK_EQ(varve_query_count(with[other]), other > i ? ARCHETYPES / 2 : 0);
        }
        CHECK_VALID(world);
    }
}

WORLD_TEST(unregister, announces_a_rare_local_component_in_iteration_order) {
    varve_world *world = f->world;
    static journal notices, expected;
    for (size_t i = 0; i < 600; i++) {
        const varve_component types[] = {f->health, f->position, f->enemy};
        CHECK(varve_spawn(world, &(varve_value){types[i % 3], NULL}, 1) != 0);
    }
    for (uint32_t i = 1; i < 30; i++) {
        CHECK_OK(world, varve_add(world, varve_entity_at(world, i * 317 % 599), f->buffer, NULL));
    }
    expected.length = 0;
    for (varve_iter it = varve_query_iter(varve_query_get(world, NULL)); varve_next(&it);) {
        for (size_t row = 0; row < it.count; row++) {
            if (varve_has(world, it.entities[row], f->buffer)) {
                expected.length +=
                    (size_t)snprintf(expected.text + expected.length, 32, "%sremove %u Buffer=0",
                                     expected.length ? "; " : "", varve_slot(it.entities[row]));
            }
        }
    }
    journal_observe(&notices, world, VARVE_ON_REMOVE, f->buffer);
    CHECK_OK(world, varve_unregister(world, f->buffer));
    CHECK_TEXT(journal_take(&notices), expected.text);
}
