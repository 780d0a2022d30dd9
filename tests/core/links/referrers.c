#include "tests/core/links/relations.h"

#include <stdlib.h>

static const varve_component any = {0};
static const uint32_t storages[] = {0, VARVE_SPARSE, VARVE_LOCAL, VARVE_TOGGLE};

static varve_component bond_stored(fixture *f, size_t storage) {
    char name[] = {'B', (char)('0' + storage), 0};
    check_context("storage %zu", storage);
    return register_bond(f->world, name, VARVE_CLEANUP_NONE, storages[storage]);
}

WORLD_TEST(referrers, follow_every_kind_of_write) {
    varve_world *world = f->world;
    for (size_t storage = 0; storage < LENGTH(storages); storage++) {
        const varve_component bond = bond_stored(f, storage);
        const varve_query *query =
            varve_query_get(world, &(varve_query_desc){.terms = {{bond, VARVE_WRITE}}});
        const varve_entity x = varve_create(world), y = varve_create(world);
        const varve_entity a = spawn_bond(world, bond, x), b = spawn_bond(world, bond, y),
                           c = spawn_bond(world, bond, x);
        CHECK_REFERRERS(world, x, bond, ENTITIES(a, c));
        CHECK_REFERRERS(world, 0, bond, NOBODY);

        CHECK_OK(world, varve_set(world, a, bond, &(Bond){.to = y}));
        CHECK_REFERRERS(world, y, bond, ENTITIES(a, b));
        ((Bond *)varve_get_mut(world, c, bond))->to = y;
        CHECK_REFERRERS(world, x, bond, NOBODY);
        for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
            Bond *bonds = varve_write(&it, 0);
            for (size_t i = 0; i < it.count; i++) {
                bonds[i].to = it.entities[i] == b ? 0 : x;
            }
        }
        CHECK_REFERRERS(world, x, bond, ENTITIES(a, c));
        varve_slice_mut slices[3];
        for (size_t i = 0, count = varve_slices_mut(world, bond, slices, 3); i < count; i++) {
            for (size_t row = 0; row < slices[i].count; row++) {
                ((Bond *)slices[i].values)[row].to = y;
            }
        }
        CHECK_REFERRERS(world, y, bond, ENTITIES(a, b, c));
        *(varve_entity *)varve_get_mut_range(world, b, bond, offsetof(Bond, to), sizeof x) = x;
        CHECK_OK(world, varve_remove(world, a, bond));
        CHECK_OK(world, varve_add(world, c, VARVE_DISABLED, NULL));
        CHECK_REFERRERS(world, y, bond, ENTITIES(c));
        CHECK_OK(world, varve_destroy(world, x));
        CHECK_REFERRERS(world, x, bond, ENTITIES(b));
        CHECK_REFERRERS(world, varve_create(world), bond, NOBODY);
        CHECK_VALID(world);
    }
}

WORLD_TEST(referrers, see_a_write_through_a_pointer_from_before_a_lookup) {
    varve_world *world = f->world;
    for (size_t storage = 0; storage < LENGTH(storages); storage++) {
        const varve_component bond = bond_stored(f, storage);
        const varve_entity prey = varve_create(world);
        varve_entity hunters[700];
        for (size_t i = 0; i < LENGTH(hunters); i++) {
            hunters[i] = spawn_bond(world, bond, 0);
        }
        for (size_t i = 0; i < 10; i++) {
            Bond *mine = varve_get_mut(world, hunters[i], bond);
            CHECK_EQ(varve_referrers(world, prey, bond, NULL, 0), i);
            mine->to = prey;
        }
        size_t expected = 10;
        const varve_query *query =
            varve_query_get(world, &(varve_query_desc){.terms = {{bond, VARVE_WRITE}}});
        for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
            Bond *bonds = varve_write(&it, 0);
            for (size_t i = 0; i < it.count; i++) {
                CHECK_EQ(varve_referrers(world, prey, bond, NULL, 0), expected);
                expected += bonds[i].to ? -1 : 1;
                bonds[i].to = bonds[i].to ? 0 : prey;
            }
        }
        CHECK_REFERRERS(world, prey, bond, hunters + 10, LENGTH(hunters) - 10);
    }
}

typedef struct Roster {
    varve_entity seats[2000];
} Roster;

WORLD_TEST(referrers, see_a_write_to_a_range_from_before_a_lookup) {
    static const varve_field fields[] = {VARVE_REFERENCE_ARRAY(Roster, seats, VARVE_CLEANUP_NULL)};
    varve_world *world = f->world;
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        const varve_component roster =
            varve_register(world, &(varve_component_desc){.name = is_sparse ? "SparseRoster" : "Roster",
                                                          .size = sizeof(Roster),
                                                          .align = _Alignof(Roster),
                                                          .flags = is_sparse ? VARVE_SPARSE : 0,
                                                          .fields = fields,
                                                          .field_count = LENGTH(fields)});
        const varve_entity guest = varve_create(world);
        const varve_entity hall = varve_spawn(world, &(varve_value){roster, NULL}, 1);
        varve_entity *seat = varve_get_mut_range(world, hall, roster, 1500 * sizeof *seat, sizeof *seat);
        CHECK_REFERRERS(world, guest, roster, NOBODY);
        *seat = guest;
        CHECK_REFERRERS(world, guest, roster, ENTITIES(hall));
    }
}

WORLD_TEST(referrers, see_writes_through_many_pointers_from_one_call) {
    varve_world *world = f->world;
    for (size_t round = 0; round < LENGTH(storages) * 3; round++) {
        const varve_component bond = bond_stored(f, round / 3);
        const varve_entity prey = varve_create(world);
        varve_entity hunters[40];
        void *bonds[VARVE_MAX_BATCH];
        for (size_t i = 0; i < LENGTH(hunters); i++) {
            hunters[i] = spawn_bond(world, bond, 0);
        }
        varve_iter it =
            varve_query_iter(varve_query_get(world, &(varve_query_desc){.terms = {{bond, VARVE_WRITE}}}));
        varve_batch batch;
        varve_slice_mut slices[LENGTH(hunters)];
        if (round % 3 == 0) {
            CHECK(varve_next_batch(&it, &batch) && varve_batch_write(&batch, 0, sizeof(Bond), bonds));
        } else if (round % 3 == 1) {
            CHECK_EQ(varve_get_mut_many(world, hunters, LENGTH(hunters), bond, bonds), LENGTH(hunters));
        }
        for (size_t i = 0, at = 0,
                    count = round % 3 == 2 ? varve_slices_mut(world, bond, slices, LENGTH(slices)) : 0;
             i < count; i++) {
            for (size_t row = 0; row < slices[i].count; row++) {
                bonds[at++] = (Bond *)slices[i].values + row;
            }
        }
        for (size_t i = 0; i < LENGTH(hunters); i++) {
            CHECK_EQ(varve_referrers(world, prey, bond, NULL, 0), i);
            ((Bond *)bonds[i])->to = prey;
        }
        CHECK_OK(world, varve_drain(world, bond, NULL, NULL, 0));
    }
}

WORLD_TEST(referrers, see_a_write_through_an_old_pointer_once_it_has_ended) {
    varve_world *world = f->world;
    const varve_component bond = register_bond(world, "Bond", VARVE_CLEANUP_DESTROY, 0);
    for (int ending = 0; ending < 3; ending++) {
        const varve_entity prey = varve_create(world);
        varve_entity hunters[20];
        Bond *bonds[LENGTH(hunters)];
        for (size_t i = 0; i < LENGTH(hunters); i++) {
            hunters[i] = spawn_bond(world, bond, 0);
        }
        for (size_t i = 0; i < LENGTH(hunters); i++) {
            bonds[i] = varve_get_mut(world, hunters[i], bond);
        }
        CHECK_EQ(varve_referrers(world, prey, bond, NULL, 0), 0);
        bonds[0]->to = prey;
        if (ending == 2) {
            CHECK_OK(world, varve_destroy(world, prey));
            CHECK(!varve_is_alive(world, hunters[0]));
        } else {
            CHECK(ending == 0 ? varve_mark(world) : varve_create(world));
            CHECK_REFERRERS(world, prey, bond, ENTITIES(hunters[0]));
        }
    }
}

WORLD_TEST(referrers, are_found_at_any_depth_and_come_once) {
    varve_world *world = f->world;
    const varve_component tangle = register_tangle(world, "Tangle", 0);
    const varve_component squad = register_squad(world, "Squad", VARVE_CLEANUP_NONE, VARVE_SPARSE);
    varve_entity t[6];
    for (size_t i = 0; i < LENGTH(t); i++) {
        t[i] = varve_create(world);
    }
    const varve_entity early = spawn_squad(world, squad, ENTITIES(t[5], t[5], t[1]));
    Squad squads[] = {{{0}}, {{.items = (varve_entity[]){0, t[5], t[5]}, .count = 3}}};
    const Tangle value = {t[0], t[1], {.to = t[2]}, {t[1], t[3]}, t[4], {.items = squads, .count = 2}};
    const varve_entity knot = varve_spawn(world, &(varve_value){tangle, &value}, 1);
    CHECK_OK(world, varve_set(world, knot, squad, &squads[1]));
    const varve_entity late = varve_clone(world, knot, 0);

    CHECK_REFERRERS(world, t[0], any, NOBODY);
    CHECK(!varve_refers_to(world, knot, any, t[0]) && !varve_refers_to(world, knot, any, 0));
    for (size_t i = 1; i < LENGTH(t); i++) {
        CHECK_REFERRERS(world, t[i], tangle, ENTITIES(knot, late));
        CHECK(varve_refers_to(world, knot, tangle, t[i]) && varve_refers_to(world, knot, any, t[i]));
    }
    CHECK(!varve_refers_to(world, early, tangle, t[5]) && !varve_refers_to(world, knot, f->health, t[5]));
    CHECK_OK(world, varve_remove(world, knot, squad));
    CHECK_REFERRERS(world, t[5], any, ENTITIES(early, knot, late));
    CHECK_REFERRERS(world, t[5], squad, ENTITIES(early, late));

    varve_entity targets[8];
    CHECK_ENTITIES(targets, varve_targets(world, any, targets, 8), t + 1, 5);
    CHECK_OK(world, varve_destroy(world, t[1]));
    CHECK_ENTITIES(targets, varve_targets(world, squad, targets, 8), ENTITIES(t[5]));
}

WORLD_TEST(referrers, of_one_target_may_be_many) {
    varve_world *world = f->world;
    const varve_component bond = register_bond(world, "Bond", VARVE_CLEANUP_NONE, 0);
    const varve_entity sides[] = {varve_create(world), varve_create(world)};
    enum {
        COUNT = 3000
    };
    static varve_entity all[COUNT], kept[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        all[i] = spawn_bond(world, bond, sides[0]);
    }
    CHECK_REFERRERS(world, sides[0], bond, all, COUNT);
    for (size_t step = 0; step < COUNT; step++) {
        ((Bond *)varve_get_mut(world, all[step * 1237 % COUNT], bond))->to = sides[1];
        CHECK_EQ(varve_referrers(world, sides[step % 2], bond, NULL, 0),
                 step % 2 ? step + 1 : COUNT - step - 1);
    }
    CHECK_VALID(world);
    for (size_t i = 0; i < COUNT; i++) {
        kept[i / 7] = all[i / 7 * 7];
        CHECK(i % 7 == 0 || varve_destroy(world, all[i]) == VARVE_OK);
    }
    CHECK_REFERRERS(world, sides[1], bond, kept, (COUNT + 6) / 7);
}

WORLD_TEST(referrers, are_right_after_a_restore_a_swap_a_load_and_a_compaction) {
    varve_world *world = f->world;
    const varve_component squad = register_squad(world, "Squad", VARVE_CLEANUP_DESTROY, 0);
    const varve_entity x = varve_create(world), y = varve_create(world);
    const varve_entity a = spawn_squad(world, squad, ENTITIES(x)),
                       b = spawn_squad(world, squad, ENTITIES(y, x));
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    varve_bytes bytes = {0};
    CHECK_OK(world, varve_save_memory(world, &bytes, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}));
    CHECK_OK(world, varve_destroy(world, y));
    CHECK_REFERRERS(world, x, squad, ENTITIES(a));
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    CHECK_REFERRERS(world, x, squad, ENTITIES(a, b));

    varve_world *other = fixture_twin(f);
    CHECK_REFERRERS(other, x, squad, NOBODY);
    CHECK_OK(world, varve_world_swap(world, other));
    CHECK_REFERRERS(world, x, squad, NOBODY);
    CHECK_REFERRERS(other, x, squad, ENTITIES(a, b));
    CHECK_OK(other, varve_destroy(other, x));
    CHECK_EQ(varve_entity_count(other), 1);
    varve_world_destroy(other);

    CHECK_OK(world, varve_load_memory(world, bytes.data, bytes.size,
                                      &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_REFERRERS(world, y, any, ENTITIES(b));
    CHECK_OK(world, varve_world_compact(world));
    CHECK_REFERRERS(world, x, any, ENTITIES(a, b));
    varve_bytes_release(&bytes);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(referrers, follow_types_that_come_and_go) {
    varve_world *world = f->world;
    const varve_entity x = varve_create(world);
    CHECK_REFERRERS(world, x, any, NOBODY);
    const varve_component first = register_bond(world, "First", VARVE_CLEANUP_DESTROY, 0);
    const varve_entity a = spawn_bond(world, first, x);
    CHECK_REFERRERS(world, x, any, ENTITIES(a));
    const varve_entity b = spawn_bond(world, register_bond(world, "Second", VARVE_CLEANUP_NONE, 0), x);
    CHECK_REFERRERS(world, x, any, ENTITIES(a, b));
    CHECK_OK(world, varve_unregister(world, first));
    CHECK_OK(world, varve_set_name(world, a, "caught up with the names"));
    CHECK_EQ(varve_find(world, "caught up with the names"), a);
    CHECK_REFERRERS(world, x, any, ENTITIES(b));
    CHECK_REFUSED(world, varve_referrers(world, x, first, NULL, 0), VARVE_ERR_ARGUMENT,
                  "it was unregistered");
    CHECK_OK(world, varve_destroy(world, x));
    CHECK(varve_is_alive(world, a));
}

WORLD_TEST(referrers, are_scanned_for_without_memory) {
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        varve_world *world = fixture_twin(f);
        const varve_component bond = register_bond(world, "Bond", VARVE_CLEANUP_NONE, 0);
        const varve_component squad = register_squad(world, "Squad", VARVE_CLEANUP_NONE, 0);
        const varve_entity x = varve_create(world), y = varve_create(world);
        const varve_entity a = spawn_squad(world, squad, ENTITIES(y, x, x)), b = spawn_bond(world, bond, x);
        const varve_entity c = spawn_bond(world, bond, x), d = spawn_bond(world, bond, x);
        CHECK_OK(world, varve_set(world, a, bond, &(Bond){.to = x}));
        varve_entity found[4];
        counter_fail_from(&f->memory, nth);
        CHECK_ENTITIES(found, varve_referrers(world, x, any, found, 4), ENTITIES(a, b, c, d));
        CHECK_EQ(varve_referrers(world, x, bond, found, 2), 4);
        CHECK_ENTITIES(found, 2, ENTITIES(a, b));
        CHECK_ENTITIES(found, varve_targets(world, any, found, 4), ENTITIES(x, y));
        failures = counter_recover(&f->memory);
        CHECK_EQ(varve_last_error(world)->status, VARVE_OK);
        CHECK_REFERRERS(world, x, any, ENTITIES(a, b, c, d));
        CHECK_VALID(world);
        varve_world_destroy(world);
    }
}

typedef struct hunt {
    varve_component bond;
    varve_entity prey;
    size_t counted;
} hunt;

static varve_verdict join_the_hunt(varve_context *call) {
    const hunt *game = call->user;
    for (varve_iter it = varve_query_iter(call->query); varve_next(&it);) {
        Bond *bonds = varve_write(&it, 0);
        for (size_t i = 0; i < it.count; i++) {
            bonds[i].to =
                bonds[i].strength == 0 && varve_referrers(call->world, game->prey, game->bond, NULL, 0) < 5
                    ? game->prey
                    : bonds[i].to;
        }
    }
    return VARVE_CONTINUE;
}

static varve_verdict count_the_hunt(varve_context *call) {
    hunt *game = call->user;
    size_t all;
    varve_referrers_transitive(call->world, game->prey, game->bond, NULL, 0, &all);
    game->counted = varve_referrers(call->world, game->prey, game->bond, NULL, 0) + all;
    return VARVE_CONTINUE;
}

WORLD_TEST(referrers, work_in_parallel_systems) {
    varve_world *world = f->world;
    hunt game = {register_bond(world, "Bond", VARVE_CLEANUP_NONE, 0), varve_create(world), 0};
    varve_entity hunters[40];
    for (size_t i = 0; i < LENGTH(hunters); i++) {
        hunters[i] = spawn_bond(world, game.bond, i == 30 ? game.prey : 0);
    }
    CHECK_OK(world, varve_system_add(world, &(varve_system_desc){.name = "join",
                                                                 .query.terms = {{game.bond, VARVE_WRITE}},
                                                                 .reads = {game.bond},
                                                                 .run = join_the_hunt,
                                                                 .user = &game}));
    CHECK_OK(world, varve_system_add(world, &(varve_system_desc){.name = "count",
                                                                 .after = {"join"},
                                                                 .reads = {game.bond},
                                                                 .run = count_the_hunt,
                                                                 .user = &game}));
    CHECK_OK(world, varve_step(world, 1));
    CHECK_EQ(game.counted, 10);
    CHECK_REFERRERS(world, game.prey, game.bond,
                    ENTITIES(hunters[0], hunters[1], hunters[2], hunters[3], hunters[30]));
}

WORLD_TEST(referrers, limit_and_group_a_query) {
    varve_world *world = f->world;
    const varve_component bond = register_bond(world, "Bond", VARVE_CLEANUP_NONE, 0);
    const varve_entity sides[] = {varve_create(world), varve_create(world), varve_create(world)};
    for (int32_t i = 0; i < 30; i++) {
        const varve_entity unit = spawn_bond(world, bond, sides[i % 2 * 2]);
        CHECK_OK(world, i < 10 ? varve_set(world, unit, f->health, &(Health){i}) : VARVE_OK);
        CHECK_OK(world, i == 9 ? varve_add(world, unit, f->buffer, NULL) : VARVE_OK);
    }
    const varve_query *query = varve_query_get(
        world, &(varve_query_desc){
                   .terms = {{f->health, VARVE_READ}, {bond, VARVE_WRITE}, {f->buffer, VARVE_WITHOUT}}});
    varve_entity targets[3];
    CHECK_ENTITIES(targets, varve_targets(world, bond, targets, 3), ENTITIES(sides[0], sides[2]));
    for (size_t group = 0; group < 2; group++) {
        int32_t points = 0;
        for (varve_iter it = varve_query_referrers(query, targets[group], bond); varve_next(&it);) {
            points += ((const Health *)varve_read(&it, 0))->points;
            ((Bond *)varve_write(&it, 1))->to = sides[1];
        }
        CHECK_EQ(points, group == 0 ? 0 + 2 + 4 + 6 + 8 : 1 + 3 + 5 + 7);
    }
    CHECK_EQ(varve_referrers(world, sides[1], bond, NULL, 0), 9);

    varve_iter it = varve_query_referrers(query, sides[1], bond);
    CHECK(varve_next(&it) && varve_create(world) && !varve_next(&it));
    CHECK_EQ(it.status, VARVE_ERR_INVALIDATED);
    CHECK_EQ(varve_query_referrers(query, sides[1], f->health).status, VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_query_referrers(NULL, sides[1], bond).status, VARVE_ERR_ARGUMENT);
}

WORLD_TEST(referrers, a_walk_visits_each_entity_once_and_the_nearest_first) {
    varve_world *world = f->world;
    const varve_component squad = register_squad(world, "Squad", VARVE_CLEANUP_NONE, 0);
    const varve_component bond = register_bond(world, "Bond", VARVE_CLEANUP_NONE, 0);
    const varve_entity gone = varve_create(world), base = varve_create(world);
    const varve_entity left = spawn_squad(world, squad, ENTITIES(base, gone)),
                       right = spawn_squad(world, squad, ENTITIES(base, base));
    const varve_entity top = spawn_squad(world, squad, ENTITIES(right, left)),
                       aside = spawn_bond(world, bond, top);
    CHECK_OK(world,
             varve_set(world, base, squad, &(Squad){{.items = (varve_entity[]){top, base}, .count = 2}}));
    CHECK_OK(world, varve_destroy(world, gone));
    varve_entity found[8];
    size_t count;
    CHECK_OK(world, varve_targets_transitive(world, top, squad, found, 8, &count));
    CHECK_ENTITIES(found, count, ENTITIES(right, left, base));
    CHECK_OK(world, varve_targets_transitive(world, aside, any, found, 8, &count));
    CHECK_ENTITIES(found, count, ENTITIES(top, right, left, base));
    CHECK_OK(world, varve_referrers_transitive(world, base, squad, found, 8, &count));
    CHECK_ENTITIES(found, count, ENTITIES(left, right, top));
    CHECK_OK(world, varve_referrers_transitive(world, base, any, found, 8, &count));
    CHECK_ENTITIES(found, count, ENTITIES(left, right, top, aside));
    CHECK_OK(world, varve_targets_transitive(world, aside, squad, NULL, 0, &count));
    CHECK_EQ(count, 0);
    CHECK_FAILS(world, varve_targets_transitive(world, gone, squad, found, 8, &count), VARVE_ERR_STALE,
                "stale");
    counter_fail_from(&f->memory, 2);
    count = 1;
    CHECK_FAILS(world, varve_targets_transitive(world, top, squad, found, 8, &count), VARVE_ERR_MEMORY,
                "a walk along references");
    CHECK_EQ(count, 0);
    counter_recover(&f->memory);
}

WORLD_TEST(referrers, bad_arguments_are_refused_by_name) {
    varve_world *world = f->world;
    const varve_entity x = varve_create(world);
    CHECK_REFUSED(world, varve_referrers(world, x, f->target, NULL, 0), VARVE_ERR_ARGUMENT,
                  "'Target' has no reference");
    CHECK_REFUSED(world, varve_targets(world, (varve_component){999}, NULL, 0), VARVE_ERR_ARGUMENT,
                  "unknown component 999");
    CHECK_REFUSED(world, varve_referrers(world, x, any, NULL, 2), VARVE_ERR_ARGUMENT, "2 results is NULL");
    CHECK(!varve_referrers(NULL, x, any, NULL, 0) && !varve_refers_to(NULL, x, any, x) &&
          !varve_refers_to(world, x, (varve_component){999}, x));

    varve_field field = VARVE_FIELD(Bond, strength, VARVE_I32);
    const varve_component_desc desc = {
        .name = "Bad", .size = sizeof(Bond), .fields = &field, .field_count = 1};
    field.cleanup = VARVE_CLEANUP_NULL;
    CHECK_REFUSED(world, varve_register(world, &desc).id, VARVE_ERR_ARGUMENT, "only a field of entities");
    field = (varve_field)VARVE_FIELD(Bond, to, VARVE_ENTITY);
    field.cleanup = VARVE_CLEANUP_NULL;
    CHECK_REFUSED(world, varve_register(world, &desc).id, VARVE_ERR_ARGUMENT, "use VARVE_REFERENCE");
    field = (varve_field)VARVE_REFERENCE(Bond, to, (varve_cleanup)9);
    CHECK_REFUSED(world, varve_register(world, &desc).id, VARVE_ERR_ARGUMENT, "9 is no varve_cleanup");
}
