/* What a reload does to types and their values. */
#include "tests/serialize/module/game.h"

#include <string.h>

enum {
    MANY = 700
};

static int32_t wide_of(const void *value) {
    CHECK(value != NULL);
    CHECK_EQ(((const Wide *)value)->before, 0);
    return ((const Wide *)value)->number;
}

static void spawn_units(fixture *f, varve_component unit, varve_entity *units, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const OldUnit value = {(int16_t)i, (float)i / 2, i ? units[i - 1] : 0, {.text = "private"}, 3};
        const varve_value values[] = {{unit, &value}, {f->score, &(Score){(int32_t)i}}, {f->owned, NULL}};
        units[i] = varve_spawn(f->world, values, 1 + i % 3);
    }
}

WORLD_TEST(module_values, migrate_by_name_under_the_same_ids_handles_and_queries) {
    varve_world *world = f->world;
    game old = {.types = {old_unit()}}, next = {.types = {new_unit()}};
    CHECK_OK(world, game_load(world, &old));
    varve_entity units[MANY], before[MANY], after[MANY];
    spawn_units(f, old.ids[0], units, MANY);
    CHECK_OK(world, varve_set_parent(world, units[1], units[0]));
    const varve_query *query = QUERY(world, {old.ids[0], VARVE_READ});
    collect(varve_query_iter(query), before, MANY);
    const uint64_t epoch = varve_world_epoch(world);

    game_replace(world, &old, &next);
    CHECK_EQ(next.ids[0].id, old.ids[0].id);
    CHECK_EQ(varve_world_epoch(world), epoch);
    CHECK_EQ(collect(varve_query_iter(query), after, MANY), MANY);
    CHECK(memcmp(before, after, sizeof before) == 0);
    CHECK_EQ(varve_parent(world, units[1]), units[0]);
    for (size_t i = 0; i < MANY; i++) {
        const NewUnit *unit = varve_get(world, units[i], next.ids[0]);
        CHECK(unit->health == (int32_t)i && unit->speed == (double)i / 2 && unit->armour == 5);
        CHECK_EQ(unit->rival, i ? units[i - 1] : 0);
        CHECK_TEXT(unit->title.text, "private");
        CHECK(i % 3 == 0 || number_of(world, units[i], f->score) == (int32_t)i);
        CHECK(i % 3 != 2 || owned_value(f, units[i]) == 0);
    }
}

WORLD_TEST(module_values, come_out_as_those_of_a_file_do) {
    game old = {.types = {old_unit()}}, next = {.types = {new_unit()}};
    varve_world *loaded = fixture_twin(f);
    CHECK_OK(f->world, game_load(f->world, &old));
    varve_entity units[30];
    spawn_units(f, old.ids[0], units, LENGTH(units));
    varve_bytes file = {0};
    varve_file_report of_file, of_reload;
    CHECK_OK(f->world, varve_save_memory(f->world, &file, NULL));
    CHECK_OK(loaded, game_load(loaded, &next));
    CHECK_OK(loaded, varve_load_memory(loaded, file.data, file.size, &(varve_load_desc){.report = &of_file}));
    CHECK_OK(f->world,
             varve_module_load(f->world, &(varve_module_desc){"game", game_setup, &next}, &of_reload));

    CHECK_EQ(of_reload.note_count, 5);
    CHECK_EQ(of_file.note_count, 5);
    for (size_t i = 0; i < of_file.note_count; i++) {
        CHECK_EQ(of_reload.notes[i].kind, of_file.notes[i].kind);
        CHECK_EQ(of_reload.notes[i].count, LENGTH(units));
        CHECK_TEXT(of_reload.notes[i].field, of_file.notes[i].field);
    }
    varve_bytes again[2] = {{0}};
    CHECK_OK(f->world, varve_save_memory(f->world, &again[0], NULL));
    CHECK_OK(loaded, varve_save_memory(loaded, &again[1], NULL));
    CHECK(again[0].size == again[1].size && memcmp(again[0].data, again[1].data, again[0].size) == 0);
    varve_bytes_release(&again[0]);
    varve_bytes_release(&again[1]);
    varve_bytes_release(&file);
    varve_file_report_release(&of_file);
    varve_file_report_release(&of_reload);
    varve_world_destroy(loaded);
}

WORLD_TEST(module_values, migrate_in_resources_prefabs_local_sets_and_twins) {
    varve_world *world = f->world;
    game old = {.types = {narrow_number("Gold", 0), narrow_number("Handle", VARVE_LOCAL)}};
    game next = {.types = {wide_number("Gold", 0), wide_number("Handle", VARVE_LOCAL)}};
    CHECK_OK(world, game_load(world, &old));
    const varve_component gold = old.ids[0], handle = old.ids[1];
    const varve_entity prefab = spawn_number(world, gold, 1), detached = spawn_number(world, gold, 2);
    static varve_entity drawn[20000]; /* more than one block of a local set */
    spawn_numbered(world, handle, LENGTH(drawn), drawn);
    CHECK_OK(world, varve_add(world, prefab, VARVE_PREFAB, NULL));
    CHECK_OK(world, varve_detach(world, detached, gold));
    CHECK_OK(world, varve_resource_set(world, gold, &(int32_t){3}));
    CHECK_OK(world, varve_resource_set(world, handle, &(int32_t){4}));

    game_replace(world, &old, &next);
    CHECK_EQ(wide_of(varve_get(world, prefab, gold)), 1);
    CHECK_OK(world, varve_attach(world, detached, gold));
    CHECK_EQ(wide_of(varve_get(world, detached, gold)), 2);
    CHECK_EQ(wide_of(varve_resource(world, gold)), 3);
    CHECK_EQ(wide_of(varve_resource(world, handle)), 4);
    CHECK_OK(world, varve_destroy(world, drawn[0]));
    for (size_t i = 1; i < LENGTH(drawn); i++) {
        CHECK_EQ(wide_of(varve_get(world, drawn[i], handle)), i);
    }
}

WORLD_TEST(module_values, that_keep_their_layout_stay_where_they_are_unchanged) {
    varve_world *world = f->world;
    game old = {.types = {narrow_number("Gold", 0), narrow_number("Handle", VARVE_LOCAL)}}, next = old;
    next.types[0].initial = &(int32_t){50};
    CHECK_OK(world, game_load(world, &old));
    const varve_entity entity = spawn_number(world, old.ids[0], 1),
                       drawn = spawn_number(world, old.ids[1], 2);
    const void *place = varve_get(world, entity, old.ids[0]);
    const uint64_t checksum = varve_checksum(world, 0);
    const varve_tick since = varve_mark(world);

    game_replace(world, &old, &next);
    CHECK(varve_get(world, entity, next.ids[0]) == place);
    CHECK_EQ(number_of(world, drawn, next.ids[1]), 2);
    CHECK_EQ(varve_checksum(world, 0), checksum);
    CHECK_EQ(collect(varve_query_since(QUERY(world, {next.ids[0], VARVE_CHANGED}), since), NULL, 0), 0);
    CHECK_OK(world, varve_add(world, drawn, next.ids[0], NULL));
    CHECK_EQ(number_of(world, drawn, next.ids[0]), 50);
}

WORLD_TEST(module_values, count_as_changed_if_they_migrate_and_never_as_added) {
    varve_world *world = f->world;
    game old = {.types = {narrow_number("Gold", 0)}},
         next = {.types = {wide_number("Gold", VARVE_TRACK_ROWS)}};
    CHECK_OK(world, game_load(world, &old));
    varve_entity entities[MANY];
    for (size_t i = 0; i < MANY; i++) {
        entities[i] = varve_spawn(world, (varve_value[]){{old.ids[0], NULL}, {f->score, NULL}}, 2);
    }
    const varve_tick since = varve_mark(world);
    write_number(world, entities[500], f->score, 1);

    game_replace(world, &old, &next);
    CHECK_EQ(collect(varve_query_since(QUERY(world, {next.ids[0], VARVE_CHANGED}), since), NULL, 0), MANY);
    CHECK_EQ(collect(varve_query_since(QUERY(world, {next.ids[0], VARVE_ADDED}), since), NULL, 0), 0);
    varve_entity scored;
    CHECK_EQ(collect(varve_query_since(QUERY(world, {f->score, VARVE_CHANGED}), since), &scored, 1), 1);
    CHECK_EQ(scored, entities[500]);
}

WORLD_TEST(module_values, keep_bytes_that_no_field_covers_when_only_flags_change) {
    varve_world *world = f->world;
    game old = {.types = {{.name = "Seed", .size = sizeof(int32_t)}}}, next = old;
    next.types[0].flags = VARVE_UNHASHED | VARVE_TRACK_ROWS;
    CHECK_OK(world, game_load(world, &old));
    const varve_entity entity = spawn_number(world, old.ids[0], 7);
    CHECK_OK(world, varve_resource_set(world, old.ids[0], &(int32_t){8}));
    varve_checksum(world, 0);

    game_replace(world, &old, &next);
    CHECK_EQ(number_of(world, entity, next.ids[0]), 7);
    const uint64_t checksum = varve_checksum(world, 0);
    write_number(world, entity, next.ids[0], 9);
    CHECK_OK(world, varve_resource_set(world, old.ids[0], &(int32_t){10}));
    CHECK_EQ(varve_checksum(world, 0), checksum);
}

WORLD_TEST(module_values, of_a_tag_gain_fields_and_lose_them) {
    varve_world *world = f->world;
    game tag = {.types = {{.name = "Gold"}}}, data = {.types = {narrow_number("Gold", 0)}};
    data.types[0].initial = &(int32_t){6};
    CHECK_OK(world, game_load(world, &tag));
    const varve_entity entity = varve_spawn(world, &(varve_value){tag.ids[0], NULL}, 1);
    CHECK_OK(world, varve_resource_set(world, tag.ids[0], NULL));
    game_replace(world, &tag, &data);
    CHECK_EQ(number_of(world, entity, data.ids[0]), 6);
    CHECK_EQ(*(const int32_t *)varve_resource(world, data.ids[0]), 6);
    game_replace(world, &data, &tag);
    CHECK(varve_has(world, entity, tag.ids[0]) && varve_resource(world, tag.ids[0]));
}

WORLD_TEST(module_values, of_a_base_migrate_under_the_hosts_members) {
    varve_world *world = f->world;
    game old = {.types = {narrow_number("Shape", 0)}}, next = {.types = {wide_number("Shape", 0)}};
    CHECK_OK(world, game_load(world, &old));
    const varve_component circle =
        varve_register(world, &(varve_component_desc){.name = "Circle", .base = "Shape"});
    const varve_entity entity =
        varve_spawn(world, (varve_value[]){{circle, NULL}, {old.ids[0], &(int32_t){4}}}, 2);
    CHECK_OK(world, varve_detach(world, entity, circle));
    game_replace(world, &old, &next);
    CHECK_OK(world, varve_attach(world, entity, circle));
    CHECK(varve_is_a(world, circle, next.ids[0]));
    CHECK_EQ(wide_of(varve_get(world, entity, next.ids[0])), 4);
    CHECK(varve_has(world, varve_spawn(world, &(varve_value){circle, NULL}, 1), next.ids[0]));
}

/* ---- Versions ---- */

static bool double_it(varve_migration *migration, void *user) {
    (void)user;
    const int32_t old = *(const int32_t *)migration->old_value;
    *(int32_t *)migration->value = old * 2;
    return old >= 0;
}

WORLD_TEST(module_values, go_through_the_callback_once_for_each_new_version) {
    varve_world *world = f->world;
    game old = {.types = {narrow_number("Gold", 0)}}, next = old;
    next.types[0].version = 1;
    next.types[0].migrate = double_it;
    game same = next;
    CHECK_OK(world, game_load(world, &old));
    const varve_entity good = spawn_number(world, old.ids[0], 21), bad = spawn_number(world, old.ids[0], -1);
    game_check_refused(world, &next, VARVE_ERR_MISMATCH, "'Gold' of entity 2: its migrate callback refused");
    CHECK_OK(world, varve_destroy(world, bad));
    game_replace(world, &old, &next);
    game_replace(world, &next, &same);
    CHECK_EQ(number_of(world, good, same.ids[0]), 42);
    game_check_refused(world, &old, VARVE_ERR_MISMATCH, "newer than this program's 0");
}

WORLD_TEST(module_values, that_do_not_fit_refuse_the_reload) {
    varve_world *world = f->world;
    game old = {.types = {new_unit()}}, next = {.types = {old_unit()}};
    varve_field fields[5];
    next.types[0].fields = memcpy(fields, next.types[0].fields, sizeof fields);
    fields[0].was = "health";
    CHECK_OK(world, game_load(world, &old));
    varve_spawn(world, &(varve_value){old.ids[0], &(NewUnit){.health = 1, .title = {.text = "fits"}}}, 1);
    varve_spawn(world, &(varve_value){old.ids[0], &(NewUnit){.health = 70000}}, 1);
    game_check_refused(world, &next, VARVE_ERR_LIMIT, "'Unit' of entity 2: hp");
    CHECK_EQ(varve_describe(world, old.ids[0])->size, sizeof(NewUnit));
}

WORLD_TEST(module_values, with_no_fields_need_a_callback_to_change) {
    varve_world *world = f->world;
    game old = {.types = {{.name = "Seed", .size = 4}}}, next = {.types = {{.name = "Seed", .size = 8}}};
    CHECK_OK(world, game_load(world, &old));
    const varve_entity entity = spawn_number(world, old.ids[0], 4);
    game_check_refused(world, &next, VARVE_ERR_MISMATCH, "'Seed' changes, and has no fields");
    next.types[0].version = 1;
    next.types[0].migrate = double_it;
    game_replace(world, &old, &next);
    CHECK_EQ(number_of(world, entity, next.ids[0]), 8);
}

WORLD_TEST(module_values, cannot_change_base_locality_or_name) {
    varve_world *world = f->world;
    game old = {.types = {narrow_number("Gold", 0)}}, next = {.types = {narrow_number("Gold", VARVE_LOCAL)}};
    CHECK_OK(world, game_load(world, &old));
    const varve_entity entity = spawn_number(world, old.ids[0], 4);
    game_check_refused(world, &next, VARVE_ERR_MISMATCH, "'Gold' cannot gain or lose VARVE_LOCAL");
    next.types[0] = old.types[0];
    next.types[0].base = "Enemy";
    game_check_refused(world, &next, VARVE_ERR_MISMATCH, "'Gold' cannot change its base");
    next.types[0] = narrow_number("Coins", 0);
    next.types[0].was = "Gold";
    game_check_refused(world, &next, VARVE_ERR_MISMATCH, "'Gold' has values, so it can be renamed only");
    CHECK_EQ(varve_lookup(world, "Coins").id, 0);
    CHECK_OK(world, varve_destroy(world, entity));
    game_replace(world, &old, &next);
}

/* ---- Hooks ---- */

static void close_world(fixture *f) {
    CHECK_VALID(f->world);
    varve_world_destroy(f->world);
    f->world = NULL;
}

WORLD_TEST(module_values, that_own_pass_to_the_new_hooks) {
    varve_world *world = f->world;
    game old = {0}, same = {0}, wide = {0};
    old.types[0] = game_owned(&old, &f->tokens, false);
    same.types[0] = game_owned(&same, &f->tokens, false);
    wide.types[0] = game_owned(&wide, &f->tokens, true);
    CHECK_OK(world, game_load(world, &old));
    const varve_value cargo = {old.ids[0], &(Owned){.value = 7}};
    const varve_entity entity = varve_spawn(world, &cargo, 1), detached = varve_spawn(world, &cargo, 1);
    CHECK_OK(world, varve_detach(world, detached, cargo.component));
    CHECK_OK(world, varve_resource_set(world, cargo.component, cargo.data));
    const Owned before = *(const Owned *)varve_get(world, entity, cargo.component);
    const size_t live = f->tokens.live;

    game_replace(world, &old, &same);
    CHECK(memcmp(varve_get(world, entity, cargo.component), &before, sizeof before) == 0);
    game_replace(world, &same, &wide);
    CHECK_OK(world, varve_attach(world, detached, cargo.component));
    const WideOwned *after = varve_get(world, detached, cargo.component);
    CHECK(after->owned.value == 7 && after->extra == 9 && owned_is_live(&f->tokens, &after->owned));
    CHECK_EQ(f->tokens.live, live);
    close_world(f);
}

WORLD_TEST(module_values, that_stop_owning_are_destroyed_by_the_old_hooks) {
    varve_world *world = f->world;
    static const varve_field field = {.name = "value", .kind = VARVE_I32, .size = 4};
    game old = {0}, plain = {.types = {{.name = "Cargo", .size = 4, .fields = &field, .field_count = 1}}};
    old.types[0] = game_owned(&old, &f->tokens, false);
    CHECK_OK(world, game_load(world, &old));
    const varve_entity entity = varve_spawn(world, &(varve_value){old.ids[0], &(Owned){.value = 7}}, 1);
    game_check_refused(world, &plain, VARVE_ERR_MISMATCH, "'Cargo' changes, and its values cannot be copied");
    plain.types[0].version = 1;
    plain.types[0].migrate = double_it;
    const uint32_t token = ((const Owned *)varve_get(world, entity, old.ids[0]))->token;
    game_replace(world, &old, &plain);
    CHECK_EQ(number_of(world, entity, plain.ids[0]), token * 2);
    CHECK_EQ(f->tokens.live, 0);
}

/* ---- Types that come and go ---- */

WORLD_TEST(module_values, outlast_an_unload_and_migrate_on_the_next_load) {
    varve_world *world = f->world;
    game old = {.types = {narrow_number("Gold", 0)}}, empty = {0}, next = {.types = {wide_number("Gold", 0)}};
    old.types[0].migrate = double_it;
    old.types[0].user = &old;
    CHECK(!varve_module_is_loaded(world, "game"));
    CHECK_OK(world, game_load(world, &old));
    CHECK(varve_module_is_loaded(world, "game"));
    const varve_entity entity = spawn_number(world, old.ids[0], 4);
    CHECK_OK(world, varve_module_unload(world, "game"));
    CHECK(!varve_module_is_loaded(world, "game"));
    CHECK_FAILS(world, varve_module_unload(world, "game"), VARVE_ERR_MISSING, "no module 'game'");
    CHECK(!varve_describe(world, old.ids[0])->migrate && !varve_describe(world, old.ids[0])->user);

    varve_file_report report;
    CHECK_OK(world, varve_module_load(world, &(varve_module_desc){"game", game_setup, &empty}, &report));
    CHECK(report.note_count == 1 && report.notes[0].kind == VARVE_NOTE_UNKNOWN && report.notes[0].count == 1);
    varve_file_report_release(&report);
    game_replace(world, &empty, &next);
    CHECK_EQ(wide_of(varve_get(world, entity, old.ids[0])), 4);
}

WORLD_TEST(module_values, that_need_hooks_refuse_an_unload) {
    varve_world *world = f->world;
    game old = {0};
    old.types[0] = game_owned(&old, &f->tokens, false);
    CHECK_OK(world, game_load(world, &old));
    const varve_entity entity = varve_spawn(world, &(varve_value){old.ids[0], NULL}, 1);
    CHECK_FAILS(world, varve_module_unload(world, "game"), VARVE_ERR_BUSY, "'Cargo' would lose the hooks");
    CHECK_OK(world, varve_detach(world, entity, old.ids[0]));
    CHECK_FAILS(world, varve_module_unload(world, "game"), VARVE_ERR_BUSY, "Detached.Cargo' would lose");
    CHECK(varve_module_is_loaded(world, "game"));
    CHECK_OK(world, varve_destroy(world, entity));
    CHECK_OK(world, varve_module_unload(world, "game"));
    old.is_closed = true;
    CHECK_EQ(f->tokens.live, 0);
    close_world(f);
}

WORLD_TEST(module_values, of_the_host_or_another_module_must_match) {
    varve_world *world = f->world;
    game other = {.types = {narrow_number("Gold", 0)}};
    game old = {.types = {narrow_number("Gold", 0), *varve_describe(world, f->position)}}, next = old;
    CHECK_OK(world, varve_module_load(world, &(varve_module_desc){"other", game_setup, &other}, NULL));
    CHECK_OK(world, game_load(world, &old));
    CHECK(old.ids[0].id == other.ids[0].id && old.ids[1].id == f->position.id);
    next.types[0] = wide_number("Gold", 0);
    game_check_refused(world, &next, VARVE_ERR_MISMATCH, "cannot load module 'game': component 'Gold'");
    next.types[0] = wide_number("Position", 0);
    game_check_refused(world, &next, VARVE_ERR_MISMATCH, "component 'Position' is registered with size");
}

WORLD_TEST(module_values, registered_twice_in_one_set_up_must_agree) {
    game old = {.types = {narrow_number("Gold", 0)}};
    game next = {.types = {wide_number("Gold", 0), narrow_number("Gold", 0)}};
    CHECK_OK(f->world, game_load(f->world, &old));
    game_check_refused(f->world, &next, VARVE_ERR_MISMATCH, "'Gold' is registered with size 16");
    next.types[1] = next.types[0];
    game_replace(f->world, &old, &next);
    CHECK_EQ(next.ids[1].id, old.ids[0].id);
}

WORLD_TEST(module_values, a_value_with_an_old_ranged_write_is_hashed_when_it_moves_after_a_reload) {
    varve_world *world = f->world;
    game old = {.types = {old_unit()}}, next = {.types = {new_unit()}};
    CHECK_OK(world, game_load(world, &old));
    CHECK(varve_spawn(world, &(varve_value){old.ids[0], NULL}, 1));
    const varve_component map = varve_register(world, &(varve_component_desc){.name = "Map", .size = 40000});
    const varve_entity entity = varve_spawn(world, &(varve_value){map, NULL}, 1);
    varve_checksum(world, 0);
    *(uint8_t *)varve_get_mut_range(world, entity, map, 0, 1) = 1;
    varve_checksum(world, 0);

    game_replace(world, &old, &next);
    CHECK_OK(world, varve_add(world, entity, f->enemy, NULL));
    const uint64_t checksum = varve_checksum(world, 0);
    CHECK(varve_get_mut(world, entity, map));
    CHECK_EQ(varve_checksum(world, 0), checksum);
}

/* Entity 0 stands for the resource. */
static void write_one_byte(varve_world *world, varve_entity entity, varve_component type, size_t offset) {
    uint8_t *byte = entity ? varve_get_mut_range(world, entity, type, offset, 1)
                           : varve_resource_mut_range(world, type, offset, 1);
    *byte = 1;
}

Test(module_values, what_was_written_while_a_build_left_a_type_unhashed_counts_afterwards) {
    for (int place = 0; place < 3; place++) { /* a table, a sparse set, a resource */
        varve_world *world = varve_world_create(NULL);
        const varve_component_desc desc = {
            .name = "Map", .size = 40000, .flags = place == 1 ? VARVE_SPARSE : 0};
        game first = {.types = {desc}}, unhashed = first, last = first;
        unhashed.types[0].flags |= VARVE_UNHASHED;
        CHECK_OK(world, game_load(world, &first));
        const varve_component map = first.ids[0];
        const varve_entity entity = place < 2 ? varve_spawn(world, &(varve_value){map, NULL}, 1) : 0;
        CHECK(entity || varve_resource_set(world, map, NULL) == VARVE_OK);
        varve_checksum(world, 0);

        game_replace(world, &first, &unhashed);
        write_one_byte(world, entity, map, 0);
        varve_checksum(world, 0);
        game_replace(world, &unhashed, &last);
        write_one_byte(world, entity, map, desc.size - 1);
        const uint64_t checksum = varve_checksum(world, 0);
        CHECK(entity ? varve_get_mut(world, entity, map) : varve_resource_mut(world, map));
        CHECK_EQ(varve_checksum(world, 0), checksum);
        varve_world_destroy(world);
    }
}
