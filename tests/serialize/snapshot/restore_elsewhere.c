/* Restoring a snapshot into another world. */
#include "tests/support/sample.h"

/* A world with the fixture's types under other ids, but for the one that `left_out` names. */
static varve_world *register_backwards(fixture *f, size_t chunk_size, varve_component left_out) {
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = chunk_size});
    VARVE_TAG(world, Extra);
    for (varve_component type = f->frozen; type.id >= f->position.id; type.id--) {
        CHECK(type.id == left_out.id || varve_register(world, varve_describe(f->world, type)).id);
    }
    return world;
}

WORLD_TEST(restore_elsewhere, matches_types_by_name_whatever_the_ids_and_chunk_size) {
    populate(f, 5000, NULL);
    churn(f, 1, 500);
    const uint64_t before = portrait(f->world);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_entity next[200];
    spawn_numbered(f->world, f->health, LENGTH(next), next);

    const size_t chunk_sizes[] = {TINY_CHUNK, SMALL_CHUNK, 0};
    for (size_t i = 0; i < LENGTH(chunk_sizes); i++) {
        varve_world *other = register_backwards(f, chunk_sizes[i], (varve_component){0});
        const varve_component health = varve_lookup(other, "Health");
        const varve_query *changed = QUERY(other, {health, VARVE_CHANGED});
        for (int turn = 0; turn < 2; turn++) {
            spawn_numbered(other, health, 100, NULL);
            const varve_tick mark = varve_mark(other);
            CHECK_OK(other, varve_snapshot_restore(other, snapshot, 0));
            CHECK_VALID(other);
            CHECK_EQ(portrait(other), before);
            CHECK(turn || collect(varve_query_since(changed, mark), NULL, 0) == varve_count(other, health));
            for (size_t n = 0; n < LENGTH(next); n++) {
                CHECK_EQ(varve_create(other), next[n]);
            }
        }
        varve_world_destroy(other);
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore_elsewhere, snapshots_go_back_and_forth_between_worlds) {
    fixture other;
    fixture_open(&other, 300);
    fixture *sides[] = {f, &other};
    for (size_t i = 0; i < 2; i++) { /* a value belongs to the hooks that made it, so both share a ledger */
        CHECK_OK(sides[i]->world, varve_unregister(sides[i]->world, sides[i]->owned));
        const varve_component_desc owned = owned_desc(&f->tokens, "Owned");
        sides[i]->owned = varve_register(sides[i]->world, &owned);
    }
    populate(f, 300, NULL);
    varve_snapshot *snapshots[6];
    for (uint32_t turn = 0; turn < LENGTH(snapshots); turn++) {
        fixture *from = sides[turn % 2], *to = sides[1 - turn % 2];
        churn(from, turn, 50);
        snapshots[turn] = varve_snapshot_take(from->world, VARVE_SNAPSHOT_VERIFY);
        CHECK_OK(to->world, varve_snapshot_restore(to->world, snapshots[turn], 0));
        CHECK_EQ(portrait(to->world), portrait(from->world));
    }
    for (size_t i = 0; i < LENGTH(snapshots); i++) {
        varve_snapshot_destroy(snapshots[i]);
    }
    fixture_close(&other);
}

WORLD_TEST(restore_elsewhere, an_unknown_type_or_another_layout_is_refused_by_name) {
    populate(f, 50, NULL);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    const varve_field swapped[] = {{.name = "y", .kind = VARVE_F32, .offset = 0, .size = 4},
                                   {.name = "x", .kind = VARVE_F32, .offset = 4, .size = 4}};
    const varve_field integers[] = {VARVE_FIELD(Position, x, VARVE_I32), VARVE_FIELD(Position, y, VARVE_I32)};
    const varve_component types[] = {f->position, f->velocity}; /* a component, and a resource alone */
    for (size_t t = 0; t < LENGTH(types); t++) {
        const varve_component_desc original = *varve_describe(f->world, types[t]);
        varve_component_desc descs[] = {original, original, original, original, {.name = "Unrelated"}};
        descs[0].size = 12;
        descs[0].initial = NULL;
        descs[1].fields = swapped;
        descs[2].fields = integers;
        descs[3].flags = VARVE_LOCAL;
        for (size_t i = 0; i < LENGTH(descs); i++) {
            varve_world *other = register_backwards(f, f->chunk_size, types[t]);
            CHECK(varve_register(other, &descs[i]).id != 0);
            spawn_numbered(other, varve_lookup(other, "Health"), 10, NULL);
            const uint64_t before = portrait(other), epoch = varve_world_epoch(other);
            CHECK_FAILS(other, varve_snapshot_restore(other, snapshot, 0), VARVE_ERR_MISMATCH, original.name);
            CHECK(portrait(other) == before && varve_world_epoch(other) == epoch);
            varve_world_destroy(other);
        }
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore_elsewhere, a_type_that_the_snapshot_does_not_use_need_not_be_known) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    CHECK_OK(f->world, varve_destroy(f->world, spawn_number(f->world, f->score, 1)));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_world *other = register_backwards(f, f->chunk_size, f->score);
    CHECK_OK(other, varve_snapshot_restore(other, snapshot, 0));
    CHECK_EQ(number_of(other, entity, varve_lookup(other, "Health")), 1);
    varve_world_destroy(other);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore_elsewhere, an_owning_type_must_own_there_too) {
    spawn_owned(f, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    for (int move_only = 0; move_only < 2; move_only++) {
        varve_world *other = register_backwards(f, f->chunk_size, f->owned);
        varve_component_desc desc = owned_desc(&f->tokens, "Owned");
        desc.copy = NULL;
        desc.destroy = move_only ? desc.destroy : NULL;
        varve_register(other, &desc);
        CHECK_FAILS(other, varve_snapshot_restore(other, snapshot, 0), VARVE_ERR_MISMATCH, "Owned");
        varve_world_destroy(other);
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(restore_elsewhere, slots_past_the_other_worlds_limit_are_refused) {
    varve_create_at(f->world, 11);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_world *other = varve_world_create(&(varve_world_desc){.max_slot = 10});
    CHECK_FAILS(other, varve_snapshot_restore(other, snapshot, 0), VARVE_ERR_LIMIT, "slot");
    CHECK_EQ(varve_entity_count(other), 0);
    varve_world_destroy(other);
    varve_snapshot_destroy(snapshot);
}
