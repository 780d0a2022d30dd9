/* What the tests of diffs share: a type with every sort of field, and comparing a diff with its text. */
#ifndef VARVE_TESTS_SERIALIZE_DIFF_EXPECT_H
#define VARVE_TESTS_SERIALIZE_DIFF_EXPECT_H

#include "tests/support/fixture.h"

typedef struct Item {
    varve_string label;
    int32_t count;
} Item;

typedef struct Bag {
    uint8_t level;
    float size[2];
    varve_string owner;
    varve_list items; /**< of Item */
} Bag;

varve_component register_bag(varve_world *world);

/** These fail the test unless they succeed. */
varve_snapshot *take(varve_world *world);
varve_entity spawn_one(varve_world *world, varve_component component, const void *value);
varve_entity spawn_child(varve_world *world, varve_entity parent);

/** The diff prints as this text. It is then destroyed. */
#define CHECK_DIFF(diff, text) check_diff((diff), (text), CHECK_SITE(#diff))
void check_diff(varve_diff *diff, const char *expected, const char *file, int line, const char *what);

/** The same for the diff from a snapshot to the world, and to a new snapshot of it. */
#define CHECK_SINCE(snapshot, world, text) check_since((snapshot), (world), (text), CHECK_SITE(#snapshot))
void check_since(const varve_snapshot *before, varve_world *world, const char *expected, const char *file,
                 int line, const char *what);

/** The index of the first entry whose line contains this text. */
size_t entry_with(const varve_diff *diff, const char *text);

/** The slots of an entity's children, as "2 3 4". It lasts until the next call. */
const char *children_of(const varve_world *world, varve_entity parent);

#endif
