/* What a system with a change filter sees after a restore. */
#include "tests/support/bulky.h"
#include "tests/support/sample.h"

enum {
    COUNT = 100
};

typedef struct watcher {
    varve_entity seen[2 * COUNT];
    size_t count;
} watcher;

static varve_entity entities[COUNT];
static watcher changed, added;

static varve_verdict note(varve_context *context, varve_iter *it) {
    watcher *self = context->user;
    for (size_t i = 0; i < it->count; i++) {
        CHECK(self->count < LENGTH(self->seen));
        self->seen[self->count++] = it->entities[i];
    }
    return VARVE_CONTINUE;
}

static varve_system_desc watching(const char *name, varve_component component, uint32_t filter,
                                  watcher *self) {
    return (varve_system_desc){
        .name = name, .query = {.terms = {{component, filter}}}, .each = note, .user = self};
}

static void watch(varve_world *world, const char *name, varve_component component, uint32_t filter,
                  watcher *self) {
    const varve_system_desc desc = watching(name, component, filter, self);
    CHECK_OK(world, varve_system_add(world, &desc));
}

static void step(varve_world *world) {
    changed.count = added.count = 0;
    CHECK_OK(world, varve_step(world, 1));
}

/* Two systems that have seen every entity. */
static void begin(varve_world *world, varve_component component) {
    CHECK_OK(world, varve_spawn_many(world, &(varve_column){component, NULL, 0}, 1, COUNT, entities));
    watch(world, "changed", component, VARVE_CHANGED, &changed);
    watch(world, "added", component, VARVE_ADDED, &added);
    step(world);
    CHECK(changed.count == COUNT && added.count == COUNT);
}

static bool saw(const watcher *self, varve_entity entity) {
    return contains(self->seen, self->count, entity);
}

static void restore_and_step(varve_world *world, const varve_snapshot *snapshot) {
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    step(world);
}

WORLD_TEST(bookmarks, a_restore_that_reverts_nothing_shows_nothing) {
    begin(f->world, f->score);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    step(f->world);
    restore_and_step(f->world, snapshot);
    CHECK(changed.count == 0 && added.count == 0);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(bookmarks, a_system_sees_again_what_it_had_still_to_see_at_the_snapshot) {
    begin(f->world, f->score);
    write_number(f->world, entities[5], f->score, 1);
    const varve_entity newcomer = spawn_number(f->world, f->score, 2);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    step(f->world);
    for (int round = 0; round < 2; round++) {
        restore_and_step(f->world, snapshot);
        CHECK(changed.count == 2 && saw(&changed, entities[5]) && saw(&changed, newcomer));
        CHECK(added.count == 1 && saw(&added, newcomer));
        step(f->world);
        CHECK(changed.count == 0 && added.count == 0);
    }
    varve_snapshot_destroy(snapshot);
}

/* The component begins with a 32-bit number. */
static void check_sees_only_what_was_reverted(fixture *f, varve_component component) {
    begin(f->world, component);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    write_number(f->world, entities[5], component, 1);
    CHECK_OK(f->world, varve_destroy(f->world, entities[10]));
    CHECK_OK(f->world, varve_remove(f->world, entities[20], component));
    CHECK_OK(f->world, varve_add(f->world, entities[30], f->frozen, NULL)); /* it only moves */
    CHECK(varve_spawn(f->world, &(varve_value){component, NULL}, 1));
    step(f->world);
    varve_snapshot *later = varve_snapshot_take(f->world, 0);

    restore_and_step(f->world, snapshot);
    CHECK(saw(&changed, entities[5]) && saw(&changed, entities[10]) && saw(&changed, entities[20]));
    CHECK(saw(&added, entities[10]) && saw(&added, entities[20]));
    CHECK_EQ(changed.count, 3);
    CHECK_EQ(added.count, 2);
    varve_snapshot_destroy(snapshot);
    varve_snapshot_destroy(later);
}

WORLD_TEST(bookmarks, a_system_sees_the_rows_that_were_reverted_and_no_others) {
    check_sees_only_what_was_reverted(f, f->score);
}

WORLD_TEST(bookmarks, a_system_sees_the_reverted_rows_of_a_type_with_lists_and_no_others) {
    check_sees_only_what_was_reverted(f, varve_register(f->world, &route_desc));
}

WORLD_TEST(bookmarks, a_system_sees_the_reverted_rows_of_a_large_type_and_no_others) {
    check_sees_only_what_was_reverted(f, varve_register(f->world, &grid_desc));
}

WORLD_TEST(bookmarks, without_row_ticks_no_reverted_row_is_missed) {
    begin(f->world, f->health);
    write_number(f->world, entities[90], f->health, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    write_number(f->world, entities[5], f->health, 1);
    CHECK_OK(f->world, varve_destroy(f->world, entities[40]));
    CHECK_OK(f->world, varve_add(f->world, entities[90], f->frozen, NULL));
    step(f->world);
    restore_and_step(f->world, snapshot);
    CHECK(saw(&changed, entities[5]) && saw(&changed, entities[40]) && saw(&changed, entities[90]));
    CHECK(saw(&added, entities[40]));
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(bookmarks, a_system_added_after_the_snapshot_sees_everything) {
    begin(f->world, f->score);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_system_remove(f->world, "added"));
    watch(f->world, "successor", f->score, VARVE_ADDED, &added);
    step(f->world);
    restore_and_step(f->world, snapshot);
    CHECK(changed.count == 0 && added.count == COUNT);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(bookmarks, a_system_replaced_after_the_snapshot_sees_everything) {
    begin(f->world, f->score);
    const varve_entity newcomer = spawn_number(f->world, f->score, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    step(f->world);
    const varve_system_desc desc = watching("added", f->score, VARVE_ADDED, &added);
    CHECK_OK(f->world, varve_system_replace(f->world, &desc));
    step(f->world);
    restore_and_step(f->world, snapshot);
    CHECK(added.count == COUNT + 1 && saw(&added, newcomer));
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(bookmarks, another_worlds_snapshot_shows_everything) {
    begin(f->world, f->score);
    varve_world *twin = fixture_twin(f);
    varve_snapshot *own = varve_snapshot_take(f->world, 0);
    CHECK_OK(twin, varve_snapshot_restore(twin, own, 0));
    varve_snapshot *foreign = varve_snapshot_take(twin, 0);
    restore_and_step(f->world, foreign);
    CHECK(changed.count == COUNT && added.count == COUNT);
    varve_snapshot_destroy(own);
    varve_snapshot_destroy(foreign);
    varve_world_destroy(twin);
}

static varve_verdict restore_once(varve_context *context) {
    varve_snapshot **snapshot = context->user;
    if (*snapshot) {
        CHECK_OK(context->world, varve_snapshot_restore(context->world, *snapshot, 0));
        varve_snapshot_destroy(*snapshot);
        *snapshot = NULL;
    }
    return VARVE_CONTINUE;
}

WORLD_TEST(bookmarks, systems_before_and_after_an_exclusive_one_that_restores_each_see_it_once) {
    varve_snapshot *due = NULL;
    begin(f->world, f->score);
    CHECK_OK(f->world, varve_system_add(f->world, &(varve_system_desc){.name = "restore",
                                                                       .run = restore_once,
                                                                       .user = &due,
                                                                       .exclusive = true,
                                                                       .after = {"changed"},
                                                                       .before = {"added"}}));
    const varve_entity newcomer = spawn_number(f->world, f->score, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_destroy(f->world, entities[10]));
    step(f->world);

    due = snapshot;
    step(f->world);
    CHECK(changed.count == 0 && added.count == 2 && saw(&added, newcomer) && saw(&added, entities[10]));
    step(f->world);
    CHECK(added.count == 0 && changed.count == 2 && saw(&changed, newcomer) && saw(&changed, entities[10]));
    step(f->world);
    CHECK(added.count == 0 && changed.count == 0);
}

static bool set_up_module(varve_world *world, void *user) {
    (void)user;
    watch(world, "added", varve_lookup(world, "Score"), VARVE_ADDED, &added);
    return true;
}

WORLD_TEST(bookmarks, a_reloaded_system_goes_on_from_where_its_forerunner_was_at_the_snapshot) {
    const varve_module_desc module = {.name = "game", .setup = set_up_module};
    spawn_numbered(f->world, f->score, COUNT, entities);
    CHECK_OK(f->world, varve_module_load(f->world, &module, NULL));
    step(f->world);
    const varve_entity newcomer = spawn_number(f->world, f->score, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    step(f->world);
    CHECK_OK(f->world, varve_module_load(f->world, &module, NULL));
    restore_and_step(f->world, snapshot);
    CHECK(saw(&added, newcomer));
    CHECK_EQ(added.count, 1);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(bookmarks, a_full_snapshot_in_between_has_nothing_set_up_twice) {
    begin(f->world, f->score);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    write_number(f->world, entities[5], f->score, 1);
    varve_snapshot_destroy(varve_snapshot_take(f->world, VARVE_SNAPSHOT_FULL));
    step(f->world);
    restore_and_step(f->world, snapshot);
    CHECK(saw(&changed, entities[5]));
    CHECK_EQ(changed.count, 1);
    CHECK_EQ(added.count, 0);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(bookmarks, a_compact_in_between_has_nothing_set_up_twice) {
    begin(f->world, f->score);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_add_all(f->world, QUERY(f->world, {f->score, VARVE_READ}), f->frozen, NULL));
    CHECK_OK(f->world, varve_world_compact(f->world));
    step(f->world);
    restore_and_step(f->world, snapshot);
    CHECK_EQ(changed.count, 0);
    CHECK_EQ(added.count, 0);
    varve_snapshot_destroy(snapshot);
}
