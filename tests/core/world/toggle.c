/* Toggles, on types in tables and in sparse sets. What queries make of them is in tests/query. */
#include "tests/support/journal.h"
#include "tests/support/sample.h"

static varve_component number_type(varve_world *world, const char *name, uint32_t flags) {
    const varve_component made =
        varve_register(world, &(varve_component_desc){.name = name, .size = sizeof(int32_t), .flags = flags});
    CHECK(made.id);
    return made;
}

/* A test that runs with `glow` as a toggled type of each storage. */
#define TOGGLE_TEST(name)                                                                     \
    static void name##_with(fixture *f, varve_world *world, varve_component glow);            \
    static void name##_in_tables(fixture *f) {                                                \
        name##_with(f, f->world, number_type(f->world, "glow", VARVE_TOGGLE));                \
    }                                                                                         \
    static void name##_in_a_set(fixture *f) {                                                 \
        name##_with(f, f->world, number_type(f->world, "glow", VARVE_TOGGLE | VARVE_SPARSE)); \
    }                                                                                         \
    Test(toggle, name) {                                                                      \
        fixture_run(name##_in_tables);                                                        \
        fixture_run(name##_in_a_set);                                                         \
    }                                                                                         \
    static void name##_with(__attribute__((unused)) fixture *f, varve_world *world, varve_component glow)

static varve_entity spawn_off(varve_world *world, varve_component glow, int32_t number) {
    const varve_entity entity = spawn_number(world, glow, number);
    CHECK_OK(world, varve_toggle(world, entity, glow, false));
    return entity;
}

TOGGLE_TEST(a_component_that_is_off_keeps_its_value_and_its_place) {
    const varve_entity entity = spawn_number(world, glow, 7), other = spawn_number(world, glow, 8);
    const void *value = varve_get(world, entity, glow);
    const uint64_t on = varve_checksum(world, 0);
    for (int repeat = 0; repeat < 2; repeat++) {
        CHECK_OK(world, varve_toggle(world, entity, glow, false));
        CHECK(!varve_is_on(world, entity, glow) && varve_is_on(world, other, glow));
    }
    CHECK(varve_get(world, entity, glow) == value && varve_checksum(world, 0) != on);
    CHECK_OK(world, varve_set(world, entity, glow, &(int32_t){9}));
    CHECK_OK(world, varve_reshape(world, entity, &(varve_value){glow, &(int32_t){7}}, 1, NULL, 0));
    CHECK(!varve_is_on(world, entity, glow));
    for (int repeat = 0; repeat < 2; repeat++) {
        CHECK_OK(world, varve_toggle(world, entity, glow, true));
        CHECK(varve_is_on(world, entity, glow));
    }
    CHECK_EQ(varve_checksum(world, 0), on);
    CHECK(varve_is_on(world, spawn_number(world, f->health, 1), f->health));
    CHECK(!varve_is_on(world, entity, f->health) && !varve_is_on(world, 0, glow) &&
          !varve_is_on(NULL, entity, glow));
}

TOGGLE_TEST(a_toggle_moves_the_components_ticks_and_a_repeat_does_not) {
    const varve_entity entity = spawn_number(world, glow, 1);
    for (int on = 0; on <= 1; on++) {
        varve_tick before = varve_mark(world);
        CHECK_OK(world, varve_toggle(world, entity, glow, on));
        CHECK(varve_changed_tick(world, glow) > before && varve_structure_tick(world, glow) > before);
        before = varve_mark(world);
        CHECK_OK(world, varve_toggle(world, entity, glow, on));
        CHECK_LE(varve_changed_tick(world, glow), before);
    }
}

enum {
    LOSSES = 10
};

static void lose(fixture *f, varve_entity entity, varve_component glow, int way) {
    varve_world *world = f->world;
    varve_commands *commands = varve_commands_create(world);
    int32_t taken;
    switch (way) {
    case 0:
        CHECK_OK(world, varve_remove(world, entity, glow));
        break;
    case 1:
        CHECK_OK(world, varve_reshape(world, entity, &(varve_value){f->enemy, NULL}, 1, &glow, 1));
        break;
    case 2:
        CHECK_OK(world, varve_take(world, entity, glow, &taken));
        break;
    case 3:
        CHECK_OK(world, varve_remove_all(world, QUERY(world, {f->health, VARVE_READ}), glow));
        break;
    case 4:
        CHECK_OK(world, varve_defer_remove(commands, entity, glow));
        break;
    case 5:
        CHECK_OK(world, varve_detach(world, entity, glow));
        CHECK_OK(world, varve_discard_detached(world, entity, glow));
        break;
    case 6:
        CHECK_OK(world, varve_destroy(world, entity));
        break;
    case 7:
        CHECK_OK(world, varve_destroy_all(world, QUERY(world, {f->health, VARVE_READ})));
        break;
    case 8:
        CHECK_OK(world, varve_drain(world, glow, NULL, NULL, 0));
        break;
    default:
        CHECK_OK(world, varve_world_clear(world));
    }
    CHECK_OK(world, varve_commands_apply(commands));
    varve_commands_destroy(commands);
}

TOGGLE_TEST(every_way_of_losing_a_component_drops_its_switch) {
    for (int way = 0; way < 2 * LOSSES; way++) { /* twice, since a short path needs its tables to exist */
        check_context("way %d", way);
        varve_entity entity = spawn_off(world, glow, 1);
        CHECK_OK(world, varve_add(world, entity, f->health, NULL));
        lose(f, entity, glow, way / 2);
        CHECK_VALID(world);
        entity = varve_is_alive(world, entity) ? entity : varve_create_at(world, varve_slot(entity));
        CHECK_OK(world, varve_add(world, entity, glow, NULL));
        CHECK(varve_is_on(world, entity, glow));
        CHECK_OK(world, varve_destroy(world, entity));
    }
}

WORLD_TEST(toggle, leaving_a_group_drops_the_switches_of_member_and_base) {
    varve_world *world = f->world;
    const varve_component base = number_type(world, "Shape", VARVE_TOGGLE);
    const varve_component member = varve_register(
        world, &(varve_component_desc){.name = "Circle", .size = 4, .flags = VARVE_TOGGLE, .base = "Shape"});
    for (int in_bulk = 0; in_bulk <= 1; in_bulk++) {
        const varve_entity entity = spawn_off(world, member, 1);
        CHECK_OK(world, varve_toggle(world, entity, base, false));
        CHECK_OK(world, in_bulk ? varve_remove_all(world, varve_query_get(world, NULL), base)
                                : varve_remove(world, entity, base));
        CHECK_OK(world, varve_add(world, entity, member, NULL));
        CHECK(varve_is_on(world, entity, base) && varve_is_on(world, entity, member));
    }
}

TOGGLE_TEST(a_switch_is_no_component) {
    const varve_entity entity = spawn_off(world, glow, 1);
    const varve_component off = varve_lookup(world, "varve.Off.glow");
    varve_commands *commands = varve_commands_create(world);
    CHECK(off.id && !varve_next_component(world, glow).id);
    CHECK_EQ(varve_components_of(world, entity, NULL, 0), 1);
    CHECK_FAILS(world, varve_remove(world, entity, off), VARVE_ERR_ARGUMENT, "is a switch");
    CHECK_FAILS(world, varve_set(world, entity, off, NULL), VARVE_ERR_ARGUMENT, "is a switch");
    CHECK_FAILS(world, varve_add(world, varve_create(world), off, NULL), VARVE_ERR_ARGUMENT, "is a switch");
    CHECK_FAILS(world, varve_resource_set(world, off, NULL), VARVE_ERR_ARGUMENT, "is a switch");
    CHECK_FAILS(world, varve_unregister(world, off), VARVE_ERR_ARGUMENT, "is a switch");
    CHECK_REFUSED(world, varve_spawn(world, &(varve_value){off, NULL}, 1), VARVE_ERR_ARGUMENT, "is a switch");
    CHECK_REFUSED(world, varve_removals_create(world, off), VARVE_ERR_ARGUMENT, "is a switch");
    CHECK_EQ(varve_defer_add(commands, entity, off, NULL), VARVE_ERR_ARGUMENT);
    CHECK_REFUSED(
        world,
        varve_register(world, &(varve_component_desc){.name = "varve.Off.Health", .flags = VARVE_SPARSE}).id,
        VARVE_ERR_ARGUMENT, "a switch comes with its type");

    static journal notices;
    journal_observe(&notices, world, ALL_EVENTS, ANY_COMPONENT);
    CHECK_OK(world, varve_toggle(world, entity, glow, true));
    CHECK_OK(world, varve_toggle(world, entity, glow, false));
    CHECK_OK(world, varve_destroy(world, varve_clone(world, entity, 0)));
    CHECK_TEXT(journal_take(&notices), "add 3 glow=1; destroy 3; remove 3 glow=1");
}

TOGGLE_TEST(bad_input_is_named) {
    const varve_entity entity = spawn_number(world, f->health, 1), dead = spawn_off(world, glow, 1);
    varve_commands *commands = varve_commands_create(world);
    CHECK_OK(world, varve_destroy(world, dead));
    spawn_off(world, glow, 2);
    for (int on = 0; on <= 1; on++) {
        CHECK_FAILS(world, varve_toggle(world, entity, f->health, on), VARVE_ERR_ARGUMENT,
                    "without the flag VARVE_TOGGLE");
        CHECK_FAILS(world, varve_toggle(world, entity, glow, on), VARVE_ERR_MISSING,
                    "has no component 'glow'");
        CHECK_FAILS(world, varve_toggle(world, dead, glow, on), VARVE_ERR_STALE, "not alive");
        CHECK_FAILS(world, varve_toggle(world, entity, (varve_component){999}, on), VARVE_ERR_ARGUMENT,
                    "unknown component");
        CHECK_FAILS(world, varve_toggle_all(world, NULL, glow, on), VARVE_ERR_ARGUMENT, "the query is NULL");
        CHECK_FAILS(world, varve_toggle_all(world, QUERY(world, {f->health, VARVE_READ}), f->health, on),
                    VARVE_ERR_ARGUMENT, "VARVE_TOGGLE");
        CHECK_EQ(varve_defer_toggle(commands, entity, f->health, on), VARVE_ERR_ARGUMENT);
        CHECK_EQ(varve_defer_toggle_all(commands, NULL, glow, on), VARVE_ERR_ARGUMENT);
        CHECK_EQ(varve_toggle(NULL, entity, glow, on), VARVE_ERR_ARGUMENT);
    }
    const varve_component_desc both = {.name = "Both", .flags = VARVE_LOCAL | VARVE_TOGGLE};
    CHECK_REFUSED(world, varve_register(world, &both).id, VARVE_ERR_ARGUMENT,
                  "VARVE_LOCAL contradicts VARVE_TOGGLE");
    number_type(world, "varve.Off.Taken", 0);
    CHECK_REFUSED(world,
                  varve_register(world, &(varve_component_desc){.name = "Taken", .flags = VARVE_TOGGLE}).id,
                  VARVE_ERR_EXISTS, "another type has the name");
    CHECK(!varve_lookup(world, "Taken").id);
}

WORLD_TEST(toggle, a_type_and_its_switch_come_and_go_together) {
    varve_world *world = f->world;
    const varve_component_desc desc = {.name = "Glow", .size = 4, .flags = VARVE_TOGGLE};
    const uint32_t next_id = number_type(world, "Last", 0).id + 1;
    varve_component glow = {0};
    for (size_t nth = 1; !glow.id; nth++) {
        counter_fail_at(&f->memory, nth);
        glow = varve_register(world, &desc);
        counter_recover(&f->memory);
        CHECK_EQ(!varve_lookup(world, "Glow").id, !glow.id);
        CHECK_EQ(!varve_lookup(world, "varve.Off.Glow").id, !glow.id);
    }
    CHECK_EQ(glow.id, next_id);
    CHECK_EQ(varve_register(world, &desc).id, glow.id);

    const varve_component later = number_type(world, "Later", 0);
    varve_world *twin = fixture_twin(f);
    CHECK_EQ(varve_lookup(twin, "Later").id, later.id);
    const varve_entity entity = spawn_off(twin, glow, 1);
    CHECK_OK(world, varve_world_swap(world, twin));
    varve_world_destroy(twin);
    CHECK(varve_has(world, entity, glow) && !varve_is_on(world, entity, glow));

    CHECK_OK(world, varve_unregister(world, glow));
    CHECK(!varve_lookup(world, "varve.Off.Glow").id);
    glow = varve_register(world, &desc);
    CHECK_OK(world, varve_add(world, entity, glow, NULL));
    CHECK(varve_is_on(world, entity, glow));
}

TOGGLE_TEST(a_toggle_ends_no_loop_and_all_of_a_query_can_be_toggled) {
    varve_entity entities[100];
    spawn_numbered(world, f->health, LENGTH(entities), entities);
    for (size_t i = 0; i < LENGTH(entities); i += 2) {
        CHECK_OK(world, varve_add(world, entities[i], glow, NULL));
    }
    const varve_entity outsider = spawn_number(world, glow, 0);
    const varve_query *healthy = QUERY(world, {f->health, VARVE_READ});
    size_t visited = 0;
    for (varve_iter it = varve_query_iter(healthy); varve_next(&it); visited += it.count) {
        CHECK_OK(world, varve_toggle(world, entities[0], glow, true));
        CHECK_OK(world, varve_toggle_all(world, healthy, glow, false));
    }
    CHECK_EQ(visited, LENGTH(entities));
    for (size_t i = 0; i < LENGTH(entities); i++) {
        CHECK(!varve_is_on(world, entities[i], glow));
    }
    CHECK(varve_is_on(world, outsider, glow));

    varve_commands *commands = varve_commands_create(world);
    CHECK_OK(world, varve_defer_toggle_all(commands, healthy, glow, true));
    CHECK_OK(world, varve_defer_toggle(commands, entities[1], glow, false)); /* skipped */
    CHECK_OK(world, varve_defer_toggle(commands, entities[2], glow, false));
    const varve_entity made = varve_defer_spawn(commands, &(varve_value){glow, NULL}, 1);
    CHECK_OK(world, varve_defer_toggle(commands, made, glow, false));
    CHECK_OK(world, varve_commands_apply(commands));
    for (size_t i = 0; i < LENGTH(entities); i++) {
        CHECK_EQ(varve_is_on(world, entities[i], glow), i % 2 == 0 && i != 2);
    }
    const varve_entity newest = varve_next_entity(world, outsider);
    CHECK(varve_has(world, newest, glow) && !varve_is_on(world, newest, glow));
}

TOGGLE_TEST(toggling_all_is_all_or_nothing) {
    const varve_entity far[] = {varve_create_at(world, 1), varve_create_at(world, 5000),
                                varve_create_at(world, 9000)};
    const varve_query *all = varve_query_get(world, NULL);
    CHECK_OK(world, varve_add_all(world, all, glow, NULL));
    varve_status status = VARVE_ERR_MEMORY;
    for (size_t nth = 1; status != VARVE_OK; nth++) {
        counter_fail_at(&f->memory, nth);
        status = varve_toggle_all(world, all, glow, false);
        counter_recover(&f->memory);
        for (size_t i = 0; i < LENGTH(far); i++) {
            CHECK_EQ(varve_is_on(world, far[i], glow), status != VARVE_OK);
        }
    }
}

static void flip_glow(const varve_notice *notice, void *user) {
    const varve_component glow = *(const varve_component *)user;
    CHECK_OK(notice->world, varve_toggle(notice->world, notice->entity, glow,
                                         !varve_is_on(notice->world, notice->entity, glow)));
}

TOGGLE_TEST(an_observer_may_toggle_what_is_about_to_go) {
    const varve_component last = number_type(world, "zest", VARVE_SPARSE); /* sorts after the switch */
    static journal notices;
    journal_observe(&notices, world, VARVE_ON_REMOVE, last);
    varve_observe(world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_REMOVE, .component = glow, .callback = flip_glow, .user = &glow});
    for (int on = 0; on <= 1; on++) {
        const varve_entity entity = spawn_number(world, last, 5);
        CHECK_OK(world, varve_add(world, entity, glow, NULL));
        CHECK_OK(world, varve_remove(world, entity, glow));
        CHECK_OK(world, varve_add(world, entity, glow, NULL));
        CHECK(varve_is_on(world, entity, glow));
        CHECK_OK(world, varve_toggle(world, entity, glow, on));
        CHECK_OK(world, varve_destroy(world, entity));
        CHECK_TEXT(journal_take(&notices), "remove 1 zest=5");
        CHECK_VALID(world);
    }
}

typedef struct meddler {
    varve_world *world;
    varve_entity entity;
    varve_component glow;
    varve_status status;
} meddler;

static void meddle(void *values, size_t count, void *user) {
    (void)values, (void)count;
    meddler *hook = user;
    hook->status = varve_toggle(hook->world, hook->entity, hook->glow, false);
}

TOGGLE_TEST(a_destroy_hook_may_not_toggle) {
    meddler hook = {world, spawn_number(world, glow, 1), glow, VARVE_OK};
    const varve_component hooked = varve_register(
        world, &(varve_component_desc){.name = "Hooked", .size = 4, .destroy = meddle, .user = &hook});
    CHECK_OK(world, varve_add(world, hook.entity, hooked, NULL));
    CHECK_OK(world, varve_destroy(world, hook.entity));
    CHECK_EQ(hook.status, VARVE_ERR_BUSY);
    CHECK_ERROR(varve_last_error(world), VARVE_ERR_BUSY, "copy or destroy hook");
}

TOGGLE_TEST(an_observer_may_toggle_while_a_diff_is_applied) {
    for (int on = 0; on <= 1; on++) {
        const varve_entity entity = spawn_number(world, f->health, 1);
        CHECK_OK(world, varve_add(world, entity, glow, NULL));
        CHECK_OK(world, varve_toggle(world, entity, glow, !on));
        varve_snapshot *before = varve_snapshot_take(world, 0);
        CHECK_OK(world, varve_remove(world, entity, f->health));
        CHECK_OK(world, varve_toggle(world, entity, glow, on));
        varve_diff *diff = varve_diff_to_world(before, world, 0);
        CHECK_OK(world, varve_snapshot_restore(world, before, 0));
        const varve_observer observer = varve_observe(world, &(varve_observer_desc){.events = VARVE_ON_REMOVE,
                                                                                    .component = f->health,
                                                                                    .callback = flip_glow,
                                                                                    .user = &glow});
        CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
        CHECK_EQ(varve_is_on(world, entity, glow), on);
        CHECK_VALID(world);
        varve_unobserve(world, observer);
        varve_diff_destroy(diff);
        varve_snapshot_destroy(before);
    }
}

TOGGLE_TEST(a_restore_brings_back_the_switches) {
    const varve_entity off = spawn_off(world, glow, 1), on = spawn_number(world, glow, 2);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_toggle(world, off, glow, true));
    CHECK_OK(world, varve_toggle(world, on, glow, false));
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    CHECK(!varve_is_on(world, off, glow) && varve_is_on(world, on, glow));
    CHECK_EQ(varve_checksum(world, 0), varve_snapshot_checksum(snapshot, 0));
    varve_snapshot_destroy(snapshot);
}
