/* Spawning one entity with strings and lists, into a table that has room for it. */
#include "tests/support/fixture.h"

typedef struct Bag {
    varve_list items;
} Bag;

static varve_component register_bag(const fixture *f) {
    return VARVE_COMPONENT(f->world, Bag, VARVE_LIST_FIELD(Bag, items, uint32_t, VARVE_U32));
}

static varve_entity spawn_carrier(const fixture *f, varve_component bag, uint32_t *items, char *name) {
    const varve_value values[] = {{bag, &(Bag){{.items = items, .count = 2}}},
                                  {f->position, &(Position){3, 4}},
                                  {VARVE_NAME, &(varve_string){.text = name}}};
    return varve_spawn(f->world, values, LENGTH(values));
}

WORLD_TEST(spawn_owners, each_entity_gets_copies_of_its_own) {
    const varve_component bag = register_bag(f);
    uint32_t items[2] = {0};
    char name[] = "?";
    varve_entity entities[12];
    for (uint32_t i = 0; i < LENGTH(entities); i++) {
        items[1] = i;
        name[0] = (char)('a' + i);
        entities[i] = spawn_carrier(f, bag, items, name);
    }
    for (uint32_t i = 0; i < LENGTH(entities); i++) {
        const Bag *held = varve_get(f->world, entities[i], bag);
        CHECK_EQ(((const uint32_t *)held->items.items)[1], i);
        CHECK_EQ(varve_name(f->world, entities[i])[0], 'a' + i);
        CHECK_EQ(((const Position *)varve_get(f->world, entities[i], f->position))->y, 4);
    }
}

WORLD_TEST(spawn_owners, a_copy_that_fails_leaves_no_trace) {
    const varve_component bag = register_bag(f);
    uint32_t items[2] = {1, 2};
    char name[] = "carrier";
    CHECK(spawn_carrier(f, bag, items, name));
    const varve_tick before = varve_mark(f->world);
    const uint64_t checksum = varve_checksum(f->world, 0);
    size_t nth = 1;
    for (;; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_entity entity = spawn_carrier(f, bag, items, name);
        counter_recover(&f->memory);
        if (entity) {
            break;
        }
        CHECK_FAILED(f->world, VARVE_ERR_MEMORY, VARVE_ERR_MEMORY, "out of memory");
        CHECK_VALID(f->world);
        CHECK_EQ(varve_checksum(f->world, 0), checksum);
        CHECK_LE(varve_changed_tick(f->world, f->position), before);
    }
    CHECK_LE(3, nth); /* the list failed, and then the name after it */
    CHECK_EQ(varve_entity_count(f->world), 2);
}
