/* Bringing a destroyed subtree back from a snapshot. */
#include "tests/serialize/diff/expect.h"
#include "tests/support/journal.h"

/* A root in slot 1, with children in 2, 3 and 4. The middle one has two of its own. */
typedef struct family {
    varve_entity root, children[3], grandchild;
    varve_snapshot *whole;
} family;

static family raise_family(fixture *f) {
    family made = {.root = spawn_one(f->world, f->health, NULL)};
    for (size_t i = 0; i < LENGTH(made.children); i++) {
        made.children[i] = spawn_child(f->world, made.root);
    }
    made.grandchild = spawn_child(f->world, made.children[1]);
    CHECK_OK(f->world, varve_insert_before(f->world, spawn_one(f->world, f->owned, &(Owned){.value = 7}),
                                           made.grandchild));
    CHECK_OK(f->world, varve_add(f->world, made.grandchild, f->target, &(Target){made.children[1]}));
    made.whole = take(f->world);
    return made;
}

WORLD_TEST(revive_subtree, brings_back_handles_values_and_place_and_nothing_else) {
    const family was = raise_family(f);
    CHECK_OK(f->world, varve_destroy(f->world, was.children[1]));
    CHECK_OK(f->world, varve_set(f->world, was.root, f->health, &(Health){1}));
    journal notices = {0};
    journal_observe(&notices, f->world, ALL_EVENTS, ANY_COMPONENT);
    CHECK_OK(f->world, varve_revive_subtree(f->world, was.whole, was.children[1]));
    CHECK_TEXT(children_of(f->world, was.root), "2 3 4");
    CHECK_TEXT(children_of(f->world, was.children[1]), "6 5");
    CHECK_TEXT(journal_take(&notices), "add 5 Target; add 6 Owned");
    CHECK_SINCE(was.whole, f->world,
                "1 Health.points 100 -> 1\n4 is where its table's row order first differs\n");
    varve_snapshot_destroy(was.whole);
}

WORLD_TEST(revive_subtree, finds_its_place_whichever_siblings_are_left) {
    const family was = raise_family(f);
    for (size_t order = 0; order < 6; order++) {
        for (size_t i = 0; i < 3; i++) {
            CHECK_OK(f->world, varve_destroy(f->world, was.children[i]));
        }
        for (size_t i = 0; i < 3; i++) {
            const varve_entity child = was.children[(order + i * (1 + order / 3)) % 3];
            CHECK_OK(f->world, varve_revive_subtree(f->world, was.whole, child));
        }
        CHECK_TEXT(children_of(f->world, was.root), "2 3 4");
    }
    varve_snapshot_destroy(was.whole);
}

WORLD_TEST(revive_subtree, names_what_is_in_the_way_and_changes_nothing) {
    varve_world *world = f->world;
    const family was = raise_family(f);
    CHECK_OK(world, varve_destroy(world, was.children[1]));
    const varve_entity squatter = varve_create_at(world, varve_slot(was.grandchild));
    const uint64_t checksum = varve_checksum(world, 0);
    CHECK_FAILS(world, varve_revive_subtree(world, was.whole, was.children[1]), VARVE_ERR_EXISTS,
                "slot 5 is taken");
    CHECK_FAILS(world, varve_revive_subtree(world, was.whole, was.children[0]), VARVE_ERR_EXISTS,
                "slot 2 is taken");
    CHECK_FAILS(world, varve_revive_subtree(world, was.whole, was.grandchild), VARVE_ERR_STALE,
                "parent, entity 3v0");
    CHECK_FAILS(world, varve_revive_subtree(world, was.whole, squatter), VARVE_ERR_MISSING, "entity 5v1");
    CHECK_FAILS(world, varve_revive_subtree(world, NULL, was.root), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_EQ(varve_checksum(world, 0), checksum);

    CHECK_OK(world, varve_destroy(world, squatter));
    CHECK_OK(world, varve_revive_subtree(world, was.whole, was.children[1]));
    CHECK_OK(world, varve_destroy(world, was.grandchild));
    CHECK(varve_create(world) != squatter);

    varve_world *other = varve_world_create(NULL);
    CHECK_FAILS(other, varve_revive_subtree(other, was.whole, was.root), VARVE_ERR_MISMATCH, "Health");
    CHECK_EQ(varve_entity_count(other), 0);
    varve_world_destroy(other);
    varve_snapshot_destroy(was.whole);
}

Test(revive_subtree, takes_a_deep_chain_and_a_wide_parent_without_recursion) {
    varve_world *world = varve_world_create(NULL);
    const varve_entity root = varve_create(world);
    varve_entity deepest = root;
    for (size_t i = 0; i < 30000; i++) {
        deepest = spawn_child(world, deepest);
        spawn_child(world, root);
    }
    varve_snapshot *whole = take(world);
    CHECK_OK(world, varve_destroy(world, root));
    varve_diff *destroys = varve_diff_to_world(whole, world, 0);
    CHECK_OK(world, varve_revive_subtree(world, whole, root));
    CHECK_DIFF(varve_diff_to_world(whole, world, 0), "");
    CHECK_OK(world, varve_diff_apply_all(world, destroys, 0));
    CHECK_EQ(varve_entity_count(world), 0);
    varve_diff_destroy(destroys);
    varve_snapshot_destroy(whole);
    varve_world_destroy(world);
}
