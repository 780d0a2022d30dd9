/* Persistent ids in a world. Those in files are tested with the levels. */
#include "tests/support/sample.h"

/* A root with two children, of which only the first has an id. */
static varve_entity make_family(fixture *f, varve_world *world) {
    const varve_entity root = spawn_number(world, f->health, 1);
    CHECK_OK(world, varve_set_parent(world, spawn_number(world, f->health, 2), root));
    CHECK_OK(world, varve_set_parent(world, spawn_number(world, f->health, 3), root));
    CHECK(varve_ensure_id(world, root) && varve_ensure_id(world, varve_first_child(world, root)));
    return root;
}

WORLD_TEST(ids, an_entity_is_found_by_its_id_until_it_dies) {
    varve_world *world = f->world;
    varve_entity entities[200];
    varve_id ids[LENGTH(entities)];
    spawn_numbered(world, f->health, LENGTH(entities), entities);
    CHECK(!varve_id_of(world, entities[0]) && !varve_find_id(world, 7) && !varve_find_id(NULL, 7));
    for (size_t i = 0; i < LENGTH(entities); i++) {
        CHECK((ids[i] = varve_ensure_id(world, entities[i])) != 0);
    }
    CHECK_OK(world, varve_set_enabled(world, entities[1], false));
    CHECK_OK(world, varve_destroy(world, entities[0]));
    const varve_entity successor = varve_create(world);
    CHECK(!varve_find_id(world, ids[0]) && !varve_id_of(world, entities[0]) && !varve_find_id(world, 0));
    CHECK(varve_ensure_id(world, successor) != ids[0]);
    for (size_t i = 1; i < LENGTH(entities); i++) {
        CHECK_EQ(varve_find_id(world, ids[i]), entities[i]);
        CHECK_EQ(varve_ensure_id(world, entities[i]), ids[i]);
    }
    CHECK_REFUSED(world, varve_ensure_id(world, entities[0]), VARVE_ERR_STALE, "not alive");
}

WORLD_TEST(ids, an_id_is_set_unless_another_entity_has_it) {
    varve_world *world = f->world;
    const varve_entity hero = varve_create(world), other = varve_create(world);
    CHECK_OK(world, varve_set_id(world, hero, 0xabc));
    CHECK_OK(world, varve_set_id(world, hero, 0xabc));
    CHECK_FAILS(world, varve_set_id(world, other, 0xabc), VARVE_ERR_EXISTS, "0000000000000abc");
    CHECK_OK(world, varve_set_id(world, hero, 0xdef));
    CHECK(!varve_find_id(world, 0xabc) && varve_find_id(world, 0xdef) == hero);
    CHECK_OK(world, varve_set_id(world, hero, 0));
    CHECK_OK(world, varve_set_id(world, hero, 0));
    CHECK(!varve_id_of(world, hero) && !varve_find_id(world, 0xdef));
    CHECK_EQ(varve_set_id(NULL, hero, 1), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_seed_ids(NULL, 1), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_ensure_id(NULL, hero), 0);
}

Test(ids, text_is_hex_digits_or_is_hashed) {
    CHECK_EQ(varve_id_from_text("00000000000000fF"), 255);
    CHECK_EQ(varve_id_from_text("hero"), 0x5a3384393157acf1U); /* files depend on it */
    CHECK(varve_id_from_text("ff") != 255 && varve_id_from_text("00000000000000fg") > 255);
    CHECK(!varve_id_from_text("") && !varve_id_from_text(NULL));
}

WORLD_TEST(ids, clones_and_instances_get_their_own) {
    varve_world *world = f->world;
    const varve_entity root = make_family(f, world);
    const varve_id original = varve_id_of(world, root);
    varve_entity copies[7] = {root};
    CHECK_OK(world, varve_clone_many(world, root, 0, 3, copies + 1));
    CHECK_OK(world, varve_set_prefab(world, root, true));
    CHECK_OK(world, varve_instantiate_many(world, root, 0, 3, copies + 4));
    for (size_t i = 0; i < LENGTH(copies); i++) {
        const varve_entity child = varve_first_child(world, copies[i]);
        CHECK_EQ(varve_find_id(world, varve_id_of(world, copies[i])), copies[i]);
        CHECK_EQ(varve_find_id(world, varve_id_of(world, child)), child);
        CHECK_EQ(varve_id_of(world, varve_last_child(world, copies[i])), 0);
    }
    CHECK_EQ(varve_id_of(world, root), original);
}

WORLD_TEST(ids, worlds_that_make_the_same_calls_get_other_ids_and_one_checksum) {
    varve_world *twin = fixture_twin(f);
    const varve_entity here = varve_clone(f->world, make_family(f, f->world), 0);
    const varve_entity there = varve_clone(twin, make_family(f, twin), 0);
    CHECK(here == there && varve_id_of(f->world, here) != varve_id_of(twin, there));
    CHECK_EQ(varve_checksum(f->world, 0), varve_checksum(twin, 0));
    varve_world_destroy(twin);
}

WORLD_TEST(ids, giving_one_changes_no_checksum_and_makes_no_diff) {
    varve_world *world = f->world;
    const varve_entity entity = spawn_number(world, f->health, 1);
    const uint64_t checksum = varve_checksum(world, 0);
    varve_snapshot *before = varve_snapshot_take(world, 0);
    CHECK(varve_ensure_id(world, entity) != 0);
    varve_snapshot *after = varve_snapshot_take(world, 0);
    CHECK_EQ(varve_checksum(world, 0), checksum);
    CHECK_EQ(varve_snapshot_checksum(after, 0), checksum);
    CHECK_OK(world, varve_add(world, entity, f->enemy, NULL));
    varve_diff *diff = varve_diff_to_world(before, world, 0);
    CHECK_EQ(varve_diff_count(diff), 1);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
}

WORLD_TEST(ids, a_seed_gives_the_same_ids_to_peers_and_to_frames_that_run_again) {
    varve_world *world = f->world, *twin = fixture_twin(f);
    CHECK_OK(world, varve_seed_ids(world, 42));
    CHECK_OK(twin, varve_seed_ids(twin, 42));
    const varve_entity root = make_family(f, world);
    make_family(f, twin);
    varve_snapshot *start = varve_snapshot_take(world, 0);
    const varve_id id = varve_id_of(world, varve_clone(world, root, 0));
    CHECK_EQ(varve_id_of(twin, varve_clone(twin, root, 0)), id);
    CHECK_OK(world, varve_snapshot_restore(world, start, 0));
    CHECK_EQ(varve_find_id(world, id), 0);
    CHECK_EQ(varve_id_of(world, varve_clone(world, root, 0)), id);

    /* The id that is due goes to no second entity. */
    CHECK_OK(world, varve_snapshot_restore(world, start, 0));
    CHECK_OK(world, varve_set_id(world, root, id));
    const varve_entity clone = varve_clone(world, root, 0);
    CHECK_EQ(varve_find_id(world, varve_id_of(world, clone)), clone);
    varve_snapshot_destroy(start);
    varve_world_destroy(twin);
}

WORLD_TEST(ids, a_handle_that_is_issued_again_gets_another_id) {
    varve_world *world = f->world;
    varve_snapshot *empty = varve_snapshot_take(world, 0);
    const varve_entity entity = varve_create(world);
    const varve_id first = varve_ensure_id(world, entity);
    CHECK_OK(world, varve_snapshot_restore(world, empty, 0));
    CHECK_EQ(varve_create(world), entity);
    const varve_id second = varve_ensure_id(world, entity);

    varve_world *staging = fixture_twin(f);
    CHECK_OK(world, varve_world_swap(world, staging));
    CHECK_EQ(varve_create(world), entity);
    const varve_id third = varve_ensure_id(world, entity);
    CHECK(first != second && second != third && first != third);
    CHECK_EQ(varve_find_id(staging, second), entity);
    varve_world_destroy(staging);
    varve_snapshot_destroy(empty);
}

WORLD_TEST(ids, a_snapshot_brings_them_to_a_world_that_has_had_none) {
    varve_world *twin = fixture_twin(f);
    CHECK_OK(f->world, varve_seed_ids(f->world, 7));
    const varve_entity root = make_family(f, f->world);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(twin, varve_snapshot_restore(twin, snapshot, 0));
    CHECK_EQ(varve_find_id(twin, varve_id_of(f->world, root)), root);
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(twin);
}
