/* What a reload does to sparse components and toggles. */
#include "tests/serialize/module/game.h"

enum {
    COUNT = 150
};

static const uint32_t storages[] = {VARVE_SPARSE, VARVE_TOGGLE, VARVE_SPARSE | VARVE_TOGGLE};

static void spawn_units(varve_world *world, varve_component unit, varve_entity units[COUNT]) {
    for (size_t i = 0; i < COUNT; i++) {
        const OldUnit value = {(int16_t)i, 0, i ? units[i - 1] : 0, {.text = "private"}, 3};
        units[i] = varve_spawn(world, &(varve_value){unit, &value}, 1);
        if (i % 3 == 0 && (varve_describe(world, unit)->flags & VARVE_TOGGLE)) {
            CHECK_OK(world, varve_toggle(world, units[i], unit, false));
        }
    }
}

static game unit_game(varve_component_desc desc, uint32_t flags) {
    desc.flags = flags;
    return (game){.types = {desc}};
}

WORLD_TEST(module_storage, values_and_switches_outlast_a_change_of_layout) {
    for (size_t i = 0; i < LENGTH(storages); i++) {
        varve_world *world = fixture_twin(f);
        game old = unit_game(old_unit(), storages[i]), next = unit_game(new_unit(), storages[i]);
        varve_entity units[COUNT];
        CHECK_OK(world, game_load(world, &old));
        spawn_units(world, old.ids[0], units);
        varve_checksum(world, 0);
        varve_snapshot_destroy(varve_snapshot_take(world, 0));

        game_replace(world, &old, &next);
        const uint64_t checksum = varve_checksum(world, 0);
        varve_snapshot *snapshot = varve_snapshot_take(world, 0);
        CHECK_OK(world, varve_destroy(world, units[0]));
        CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
        CHECK_EQ(varve_checksum(world, 0), checksum);
        for (size_t n = 0; n < COUNT; n++) {
            const NewUnit *unit = varve_get(world, units[n], next.ids[0]);
            CHECK(unit->health == (int32_t)n && unit->armour == 5 && unit->rival == (n ? units[n - 1] : 0));
            CHECK_TEXT(unit->title.text, "private");
            CHECK_EQ(varve_is_on(world, units[n], next.ids[0]), n % 3 != 0 || !(storages[i] & VARVE_TOGGLE));
        }
        CHECK_VALID(world);
        varve_snapshot_destroy(snapshot);
        varve_world_destroy(world);
    }
}

static bool give_next_number(varve_migration *migration, void *last) {
    ((Wide *)migration->value)->before = ++*(int64_t *)last;
    return true;
}

/* Peers whose sets were filled in different orders must still agree. */
Test(module_storage, migrate_sees_sparse_values_in_slot_order) {
    enum {
        MANY = 20000 /* more than one block of the set */
    };
    varve_world *world = varve_world_create(NULL);
    game old = {.types = {narrow_number("Mark", VARVE_SPARSE)}},
         next = {.types = {wide_number("Mark", VARVE_SPARSE)}};
    int64_t last = 0;
    next.types[0].version = 1;
    next.types[0].migrate = give_next_number;
    next.types[0].user = &last;
    CHECK_OK(world, game_load(world, &old));
    for (int32_t slot = MANY; slot > 0; slot--) {
        CHECK_OK(world, varve_add(world, varve_create_at(world, (uint32_t)slot), old.ids[0], &slot));
    }
    game_replace(world, &old, &next);
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        const Wide *mark = varve_get(world, entity, next.ids[0]);
        CHECK(mark->before == varve_slot(entity) && mark->number == mark->before);
    }
    CHECK_EQ(last, MANY);
    varve_world_destroy(world);
}

WORLD_TEST(module_storage, a_sparse_type_that_only_changes_its_flags_is_hashed_and_saved_anew) {
    varve_world *world = f->world, *fresh = fixture_twin(f);
    game old = unit_game(old_unit(), VARVE_SPARSE),
         next = unit_game(old_unit(), VARVE_SPARSE | VARVE_UNHASHED);
    game same = next;
    varve_entity units[COUNT];
    CHECK_OK(fresh, game_load(fresh, &same));
    spawn_units(fresh, same.ids[0], units);
    CHECK_OK(world, game_load(world, &old));
    spawn_units(world, old.ids[0], units);
    CHECK(varve_checksum(world, 0) != varve_checksum(fresh, 0));
    varve_snapshot *before = varve_snapshot_take(world, 0);

    game_replace(world, &old, &next);
    CHECK_EQ(varve_checksum(world, 0), varve_checksum(fresh, 0));
    varve_snapshot *after = varve_snapshot_take(world, 0);
    CHECK_EQ(varve_snapshot_checksum(after, 0), varve_checksum(fresh, 0));
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
    varve_world_destroy(fresh);
}

WORLD_TEST(module_storage, a_change_of_storage_or_of_the_toggle_flag_is_refused) {
    const uint32_t all[] = {0, VARVE_SPARSE, VARVE_TOGGLE, VARVE_SPARSE | VARVE_TOGGLE};
    for (size_t from = 0; from < LENGTH(all); from++) {
        varve_world *world = fixture_twin(f);
        game old = unit_game(old_unit(), all[from]);
        varve_entity units[COUNT];
        CHECK_OK(world, game_load(world, &old));
        spawn_units(world, old.ids[0], units);
        for (size_t step = 1; step < LENGTH(all); step++) {
            game next = unit_game(step % 2 ? new_unit() : old_unit(), all[(from + step) % LENGTH(all)]);
            game_check_refused(world, &next, VARVE_ERR_MISMATCH,
                               "component 'Unit' cannot gain or lose VARVE_SPARSE or VARVE_TOGGLE");
            CHECK_EQ(varve_lookup(world, "varve.Off.Unit").id != 0, (all[from] & VARVE_TOGGLE) != 0);
        }
        varve_world_destroy(world);
    }
}

WORLD_TEST(module_storage, a_refused_build_leaves_no_switch_of_its_new_types) {
    game old = unit_game(old_unit(), 0), next = unit_game(old_unit(), VARVE_SPARSE);
    next.types[1] = narrow_number("Aura", VARVE_TOGGLE);
    CHECK_OK(f->world, game_load(f->world, &old));
    game_check_refused(f->world, &next, VARVE_ERR_MISMATCH, "'Unit'");
    CHECK_EQ(varve_lookup(f->world, "varve.Off.Aura").id, 0);
}

WORLD_TEST(module_storage, switches_wait_for_a_later_build_while_their_type_is_dropped) {
    const uint32_t flags = VARVE_SPARSE | VARVE_TOGGLE;
    game old = unit_game(old_unit(), flags), between = {0}, next = unit_game(new_unit(), flags);
    varve_entity units[COUNT];
    CHECK_OK(f->world, game_load(f->world, &old));
    spawn_units(f->world, old.ids[0], units);
    game_replace(f->world, &old, &between);
    game_replace(f->world, &between, &next);
    CHECK(!varve_is_on(f->world, units[3], next.ids[0]) && varve_is_on(f->world, units[4], next.ids[0]));
    CHECK_EQ(((const NewUnit *)varve_get(f->world, units[3], next.ids[0]))->health, 3);
}
