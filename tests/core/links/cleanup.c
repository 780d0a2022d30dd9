#include "tests/core/links/relations.h"
#include "tests/support/journal.h"

static const Squad *squad_of(const varve_world *world, varve_entity entity, varve_component squad) {
    return varve_get(world, entity, squad);
}

#define CHECK_MEMBERS(squad, ...) CHECK_ENTITIES((squad)->members.items, (squad)->members.count, __VA_ARGS__)

typedef enum death {
    DIRECT,
    SUBTREE,
    BULK,
    PARTIAL_BULK,
    DRAIN,
    DEFERRED,
    BY_POLICY,
    DEATH_COUNT
} death;

/* Makes a target, and returns the entity to give to `bring_about`. */
static varve_entity prepare(fixture *f, death way, varve_entity target) {
    varve_world *world = f->world;
    const varve_entity other = varve_create(world);
    if (way == SUBTREE) {
        CHECK_OK(world, varve_set_parent(world, target, other));
    } else if (way == BY_POLICY) {
        CHECK_OK(world, varve_set(world, target, register_bond(world, "Liege", VARVE_CLEANUP_DESTROY, 0),
                                  &(Bond){.to = other}));
    }
    CHECK_OK(world, varve_add(world, target, way == PARTIAL_BULK ? f->buffer : f->enemy, NULL));
    return way == SUBTREE || way == BY_POLICY ? other : target;
}

static void bring_about(fixture *f, death way, varve_entity victim) {
    varve_world *world = f->world;
    if (way == BULK || way == PARTIAL_BULK) {
        const varve_query_desc doomed = {.terms = {{way == BULK ? f->enemy : f->buffer, VARVE_READ}}};
        CHECK_OK(world, varve_destroy_all(world, varve_query_get(world, &doomed)));
    } else if (way == DRAIN) {
        CHECK_OK(world, varve_drain(world, f->enemy, NULL, NULL, 0));
    } else if (way == DEFERRED) {
        varve_commands *commands = varve_commands_create(world);
        CHECK_OK(world, varve_defer_destroy(commands, victim));
        CHECK_OK(world, varve_commands_apply(commands));
        varve_commands_destroy(commands);
    } else {
        CHECK_OK(world, varve_destroy(world, victim));
    }
}

WORLD_TEST(cleanup, each_policy_runs_however_the_target_dies) {
    varve_world *world = f->world;
    for (int round = 0; round < DEATH_COUNT * 2; round++) {
        const death way = (death)(round / 2);
        check_context("death %d", round);
        varve_component bonds[4];
        varve_entity holders[4];
        const varve_entity target = varve_create(world), victim = prepare(f, way, target);
        for (int policy = 0; policy < 4; policy++) {
            const char name[] = {'B', (char)('0' + policy), (char)('0' + round % 2), 0};
            bonds[policy] = register_bond(world, name, (varve_cleanup)policy, round % 2 ? VARVE_SPARSE : 0);
            holders[policy] = spawn_bond(world, bonds[policy], target);
        }
        bring_about(f, way, victim);
        CHECK(!varve_is_alive(world, target));
        CHECK_EQ(((const Bond *)varve_get(world, holders[0], bonds[0]))->to, target);
        CHECK_EQ(((const Bond *)varve_get(world, holders[1], bonds[1]))->to, 0);
        CHECK(varve_is_alive(world, holders[2]) && !varve_has(world, holders[2], bonds[2]));
        CHECK(!varve_is_alive(world, holders[3]));
        CHECK_VALID(world);
    }
}

WORLD_TEST(cleanup, takes_items_out_of_lists_at_any_depth) {
    varve_world *world = f->world;
    const varve_component tangle = register_tangle(world, "Tangle", 0);
    const varve_component treaties = register_treaties(world, "Treaties", VARVE_CLEANUP_NULL, 0);
    const varve_entity x = varve_create(world), y = varve_create(world), holder = varve_create(world);
    Squad squads[] = {{{.items = (varve_entity[]){x, x, y, x, 0, x}, .count = 6}},
                      {{.items = (varve_entity[]){x}, .count = 1}}};
    Treaty signed_ones[] = {{{.text = "first"}, x}, {{.text = "second"}, y}, {{.text = "third"}, x}};
    CHECK_OK(world,
             varve_set(
                 world, holder, tangle,
                 &(Tangle){.plain = x, .stale = x, .pair = {y, x}, .squads = {.items = squads, .count = 2}}));
    CHECK_OK(world, varve_add(world, holder, treaties, NULL));
    *(Treaties *)varve_get_mut(world, holder, treaties) =
        (Treaties){{.items = signed_ones, .count = 3}}; /* borrowed */
    CHECK_OK(world, varve_destroy(world, x));

    const Tangle *left = varve_get(world, holder, tangle);
    CHECK(left->plain == x && left->stale == x && left->pair[0] == y && left->pair[1] == 0 &&
          left->squads.count == 2);
    CHECK_MEMBERS((const Squad *)left->squads.items, ENTITIES(y, 0));
    CHECK_MEMBERS((const Squad *)left->squads.items + 1, NOBODY);
    const varve_list *kept = varve_get(world, holder, treaties);
    CHECK_EQ(kept->count, 1);
    CHECK_TEXT(((const Treaty *)kept->items)->title.text, "second");
    CHECK_EQ(signed_ones[0].with, x);
}

WORLD_TEST(cleanup, the_strongest_policy_that_is_hit_wins) {
    varve_world *world = f->world;
    const varve_component tangle = register_tangle(world, "Tangle", 0);
    const varve_entity x = varve_create(world), y = varve_create(world);
    const varve_entity loses =
        varve_spawn(world, &(varve_value){tangle, &(Tangle){.inner.to = x, .pair = {x}, .lord = y}}, 1);
    const varve_entity dies =
        varve_spawn(world, &(varve_value){tangle, &(Tangle){.inner.to = x, .lord = x}}, 1);
    const varve_entity keeps = varve_spawn(
        world, &(varve_value){tangle, &(Tangle){.inner.to = y, .pair = {dies, loses}, .lord = y}}, 1);
    CHECK_OK(world, varve_destroy(world, x));
    CHECK(varve_is_alive(world, loses) && !varve_has(world, loses, tangle) && !varve_is_alive(world, dies));
    CHECK_ENTITIES(((const Tangle *)varve_get(world, keeps, tangle))->pair, 2, ENTITIES(0, loses));
}

Test(cleanup, a_long_chain_a_cycle_and_a_reference_to_oneself_end) {
    fixture room, *f = &room;
    fixture_open(f, 0);
    varve_world *world = f->world;
    const varve_component owner = register_bond(world, "Owner", VARVE_CLEANUP_DESTROY, 0);
    const varve_entity first = spawn_bond(world, owner, 0), bystander = spawn_bond(world, owner, 0);
    varve_entity last = first;
    for (int i = 0; i < 100000; i++) {
        const varve_entity next = i % 2 ? spawn_bond(world, owner, last) : varve_create(world);
        CHECK_OK(world, i % 2 ? VARVE_OK : varve_set_parent(world, next, last));
        last = next;
    }
    CHECK_OK(world, varve_set(world, first, owner, &(Bond){.to = last}));
    CHECK_OK(world, varve_set(world, bystander, owner, &(Bond){.to = bystander}));
    CHECK_OK(world, varve_destroy(world, last));
    CHECK_EQ(varve_entity_count(world), 1);
    CHECK_REFERRERS(world, bystander, owner, ENTITIES(bystander));
    CHECK_OK(world, varve_destroy(world, bystander));
    CHECK_EQ(varve_entity_count(world), 0);
    fixture_close(f);
}

typedef struct witness {
    varve_component bond;
    size_t referrers_at_death, leaves;
    varve_entity old_target;
} witness;

static void bear_witness(const varve_notice *notice, void *user) {
    witness *seen = user;
    if (notice->event == VARVE_ON_DESTROY) {
        seen->referrers_at_death +=
            varve_referrers(notice->world, notice->entity, (varve_component){0}, NULL, 0);
    } else if (notice->event == VARVE_ON_SET) {
        seen->old_target = ((const Bond *)notice->old_value)->to;
    } else {
        seen->leaves++;
    }
}

WORLD_TEST(cleanup, observers_and_removal_readers_hear_of_it_all) {
    varve_world *world = f->world;
    const varve_component nulls = register_bond(world, "Nulls", VARVE_CLEANUP_NULL, 0);
    const varve_component goes = register_bond(world, "Goes", VARVE_CLEANUP_REMOVE, 0);
    const varve_component dies = register_bond(world, "Dies", VARVE_CLEANUP_DESTROY, 0);
    const varve_entity target = varve_create(world);
    const varve_entity a = spawn_bond(world, nulls, target), b = spawn_bond(world, goes, target);
    spawn_bond(world, dies, target);
    static journal notices;
    witness seen = {0};
    journal_observe(&notices, world, ALL_EVENTS, ANY_COMPONENT);
    varve_observe(world, &(varve_observer_desc){.events = VARVE_ON_DESTROY | VARVE_ON_SET,
                                                .flags = VARVE_OBSERVE_OLD_VALUE,
                                                .callback = bear_witness,
                                                .user = &seen});
    varve_observe_query(
        world, &(varve_query_desc){.terms = {{goes, VARVE_READ}}},
        &(varve_observer_desc){.events = VARVE_ON_LEAVE, .callback = bear_witness, .user = &seen});
    varve_removals *reader = varve_removals_create(world, goes);
    const varve_tick before = varve_mark(world);
    CHECK_OK(world, varve_destroy(world, target));

    CHECK_TEXT(journal_take(&notices), "destroy 1; destroy 4; remove 4 Dies; remove 3 Goes; set 2 Nulls");
    CHECK(seen.referrers_at_death == 3 && seen.leaves == 1 && seen.old_target == target);
    CHECK_EQ(varve_removals_next(reader), b);
    CHECK_EQ(varve_removals_next(reader), 0);
    varve_iter it = varve_query_since(
        varve_query_get(world, &(varve_query_desc){.terms = {{nulls, VARVE_CHANGED}}}), before);
    CHECK(varve_next(&it) && it.count == 1 && it.entities[0] == a);
    varve_removals_destroy(reader);
}

WORLD_TEST(cleanup, a_survivor_may_move_into_a_table_that_dies_whole_or_that_others_leave) {
    varve_world *world = f->world;
    const varve_component first = register_bond(world, "First", VARVE_CLEANUP_REMOVE, 0);
    const varve_component second = register_bond(world, "Second", VARVE_CLEANUP_REMOVE, 0);
    const varve_entity target = varve_create(world);
    for (int i = 0; i < 300; i++) {
        const varve_entity holder = spawn_bond(world, first, i < 100 ? target : 0);
        CHECK_OK(world, i < 100 ? VARVE_OK : varve_set(world, holder, second, &(Bond){.to = target}));
    }
    CHECK_OK(world, varve_destroy_all(world, varve_query_get(world, &(varve_query_desc){
                                                                        .terms = {{first, VARVE_WITHOUT}}})));
    CHECK(varve_entity_count(world) == 300 && varve_count(world, first) == 200 &&
          varve_count(world, second) == 0);
}

WORLD_TEST(cleanup, removing_a_base_takes_the_members_of_its_group) {
    varve_world *world = f->world;
    const varve_component base = register_bond(world, "Order", VARVE_CLEANUP_REMOVE, 0);
    const varve_component member =
        varve_register(world, &(varve_component_desc){.name = "Attack", .base = "Order"});
    const varve_entity target = varve_create(world), unit = spawn_bond(world, base, target);
    CHECK_OK(world, varve_add(world, unit, member, NULL));
    CHECK_OK(world, varve_destroy(world, target));
    CHECK(varve_is_alive(world, unit) && !varve_has(world, unit, base) && !varve_has(world, unit, member));
}

WORLD_TEST(cleanup, runs_in_resources) {
    varve_world *world = f->world;
    const varve_component selection = register_squad(world, "Selection", VARVE_CLEANUP_NULL, VARVE_LOCAL);
    const varve_component camera = register_bond(world, "Camera", VARVE_CLEANUP_REMOVE, 0);
    const varve_entity x = varve_create(world), y = varve_create(world), z = varve_create(world);
    CHECK_OK(world, varve_resource_set(world, selection,
                                       &(Squad){{.items = (varve_entity[]){x, y, z}, .count = 3}}));
    CHECK_OK(world, varve_resource_set(world, camera, &(Bond){.to = y}));
    CHECK_OK(world, varve_destroy(world, x));
    CHECK(varve_resource(world, camera) != NULL);
    CHECK_OK(world, varve_add(world, y, f->enemy, NULL));
    CHECK_OK(world, varve_drain(world, f->enemy, NULL, NULL, 0));
    CHECK(varve_resource(world, camera) == NULL);
    CHECK_MEMBERS((const Squad *)varve_resource(world, selection), ENTITIES(z));
}

WORLD_TEST(cleanup, a_restore_an_undo_and_a_diff_never_cascade) {
    varve_world *world = f->world;
    const varve_component owner = register_bond(world, "Owner", VARVE_CLEANUP_DESTROY, VARVE_LOCAL);
    const varve_component squad = register_squad(world, "Squad", VARVE_CLEANUP_NULL, 0);
    const varve_entity holder = varve_create(world);
    varve_snapshot *start = varve_snapshot_take(world, 0);
    varve_undo_stack *undo = varve_undo_create(world, NULL);
    for (int way = 0; way < 3; way++) {
        const varve_entity target = varve_create(world);
        CHECK_OK(world, varve_set(world, holder, owner, &(Bond){.to = target}));
        if (way == 0) {
            CHECK_OK(world, varve_undo_commit(undo, "spawn"));
            CHECK_OK(world, varve_undo(undo, 0));
        } else if (way == 1) {
            CHECK_OK(world, varve_snapshot_restore(world, start, 0));
        } else {
            varve_diff *diff = varve_diff_from_world(world, start, 0);
            CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
            varve_diff_destroy(diff);
        }
        CHECK(!varve_is_alive(world, target));
        CHECK_REFERRERS(world, target, owner, ENTITIES(holder));
    }
    varve_undo_destroy(undo);

    undo = varve_undo_create(world, NULL);
    const varve_entity team = spawn_squad(world, squad, ENTITIES(holder));
    CHECK_OK(world, varve_undo_commit(undo, "team"));
    CHECK_OK(world, varve_destroy(world, holder));
    CHECK_MEMBERS(squad_of(world, team, squad), NOBODY);
    CHECK_OK(world, varve_undo_commit(undo, "delete"));
    CHECK_OK(world, varve_undo(undo, 0));
    CHECK_REFERRERS(world, holder, squad, ENTITIES(team));
    varve_undo_destroy(undo);
    varve_snapshot_destroy(start);
}

WORLD_TEST(cleanup, a_destroy_that_hits_no_reference_needs_no_memory) {
    varve_world *world = f->world;
    const varve_component owner = register_bond(world, "Owner", VARVE_CLEANUP_DESTROY, 0);
    const varve_entity target = varve_create(world), holder = spawn_bond(world, owner, target);
    CHECK_REFERRERS(world, target, owner, ENTITIES(holder));
    const size_t allocations = f->memory.allocations;
    CHECK_OK(world, varve_destroy(world, holder));
    CHECK_OK(world, varve_destroy(world, target));
    CHECK_EQ(f->memory.allocations, allocations);
}

static void loot_the_old_target(const varve_notice *notice, void *user) {
    const fixture *f = user;
    Health *health = varve_get_mut(notice->world, ((const Bond *)notice->old_value)->to, f->health);
    health->points = 7;
}

WORLD_TEST(cleanup, a_drain_takes_its_values_after_the_last_observer_has_run) {
    varve_world *world = f->world;
    const varve_component aim = register_bond(world, "Aim", VARVE_CLEANUP_NULL, 0);
    spawn_bond(world, aim, varve_spawn(world, &(varve_value){f->health, NULL}, 1));
    varve_observe(world, &(varve_observer_desc){.events = VARVE_ON_SET,
                                                .component = aim,
                                                .flags = VARVE_OBSERVE_OLD_VALUE,
                                                .callback = loot_the_old_target,
                                                .user = f});
    Health drained = {0};
    CHECK_OK(world, varve_drain(world, f->health, NULL, &drained, 1));
    CHECK_EQ(drained.points, 7);
}

WORLD_TEST(cleanup, an_instance_refers_to_its_own_parts_and_is_cleaned_up_by_itself) {
    varve_world *world = f->world;
    const varve_component owner = register_bond(world, "Owner", VARVE_CLEANUP_DESTROY, VARVE_SPARSE);
    const varve_component squad = register_squad(world, "Squad", VARVE_CLEANUP_NULL, 0);
    const varve_entity king = varve_create(world), rider = varve_create(world);
    const varve_entity horse = spawn_bond(world, owner, rider);
    const varve_entity prefab = spawn_squad(world, squad, ENTITIES(rider, king, horse));
    CHECK_OK(world, varve_set_parent(world, rider, prefab));
    CHECK_OK(world, varve_set_parent(world, horse, prefab));
    CHECK_OK(world, varve_set_prefab_root(world, prefab, true));
    CHECK_REFERRERS(world, king, squad, ENTITIES(prefab));
    varve_entity made[2];
    CHECK_OK(world, varve_instantiate_many(world, prefab, 0, LENGTH(made), made));
    const varve_entity first = varve_first_child(world, made[0]), second = varve_first_child(world, made[1]);
    CHECK_REFERRERS(world, king, squad, ENTITIES(prefab, made[0], made[1]));
    CHECK_REFERRERS(world, rider, ANY_COMPONENT, ENTITIES(horse, prefab));
    CHECK_REFERRERS(world, first, ANY_COMPONENT, ENTITIES(made[0], varve_next_sibling(world, first)));

    CHECK_OK(world, varve_destroy(world, first));
    CHECK_MEMBERS(squad_of(world, made[0], squad), ENTITIES(king));
    CHECK_OK(world, varve_destroy(world, king));
    CHECK_MEMBERS(squad_of(world, prefab, squad), ENTITIES(rider, horse));
    CHECK_OK(world, varve_destroy(world, prefab));
    CHECK_MEMBERS(squad_of(world, made[1], squad), ENTITIES(second, varve_next_sibling(world, second)));
}
