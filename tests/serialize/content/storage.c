/* Sparse components and toggles in content, and types that change their storage between a save and a load. */
#include "tests/serialize/content/battle.h"
#include "tests/serialize/content/saving.h"
#include "tests/support/sample.h"

#include <stdlib.h>

enum {
    FEW = 60,
    TWO_PAGES = 5000
};

static const varve_load_desc replace = {.flags = VARVE_LOAD_REPLACE};

static uint32_t version_of(const varve_bytes *file) {
    return ((const uint8_t *)file->data)[8];
}

/* Bit i of `sparse` makes type i sparse. */
static battle_flags storage_of(unsigned sparse, uint32_t common) {
    return (battle_flags){(sparse & 1 ? VARVE_SPARSE : 0) | common, (sparse & 2 ? VARVE_SPARSE : 0) | common,
                          (sparse & 4 ? VARVE_SPARSE : 0) | common};
}

static battle open_battle(fixture *f, battle_flags flags, int32_t count) {
    const battle field = battle_register(bare_world(f), flags);
    if (count > 0) {
        battle_fill(&field, count);
    }
    return field;
}

static void check_saves_as(varve_world *world, uint32_t flags, const varve_bytes *expected) {
    varve_bytes again = save_bytes(world, flags);
    CHECK(same_bytes(&again, expected));
    varve_bytes_release(&again);
}

WORLD_TEST(stored_sparse, a_world_with_handles_comes_back_exactly) {
    const battle saved = open_battle(f, BATTLE_MIXED, FEW), loaded = open_battle(f, BATTLE_MIXED, FEW / 2);
    varve_bytes file = save_bytes(saved.world, VARVE_SAVE_HANDLES);
    CHECK_EQ(version_of(&file), VARVE_NEWEST_FORMAT_VERSION);
    load_bytes(loaded.world, &file, VARVE_LOAD_REPLACE);
    CHECK_EQ(varve_checksum(loaded.world, 0), varve_checksum(saved.world, 0));
    CHECK_EQ(battle_portrait(&loaded, true), battle_portrait(&saved, true));
    varve_entity before[FEW], after[FEW];
    CHECK_EQ(collect(varve_query_iter(QUERY(saved.world, {saved.rank, VARVE_READ})), before, FEW), FEW);
    CHECK_EQ(collect(varve_query_iter(QUERY(loaded.world, {loaded.rank, VARVE_READ})), after, FEW), FEW);
    CHECK(memcmp(before, after, sizeof before) == 0);
    check_saves_as(loaded.world, VARVE_SAVE_HANDLES,
                   &file); /* though its sets were filled in another order */
    varve_bytes_release(&file);
    close_world(saved.world);
    close_world(loaded.world);
}

WORLD_TEST(stored_sparse, a_world_that_holds_no_such_value_is_still_version_1) {
    populate(f, 20, NULL);
    varve_bytes plain = save_bytes(f->world, 0);
    CHECK_EQ(version_of(&plain), VARVE_FORMAT_VERSION);
    battle_register(f->world, BATTLE_MIXED);
    check_saves_as(f->world, 0, &plain);
    varve_bytes_release(&plain);
}

Test(stored_sparse, the_sample_of_format_version_2_loads) {
    const battle built = battle_register(varve_world_create(NULL), BATTLE_MIXED);
    const battle loaded = battle_register(varve_world_create(NULL), BATTLE_MIXED);
    battle_fill(&built, BATTLE_SAMPLE_COUNT);
    CHECK_OK(loaded.world,
             varve_load_file(loaded.world, VARVE_TEST_FOLDER "/serialize/binary/samples/version-2.varve",
                             &replace));
    CHECK_EQ(varve_checksum(loaded.world, 0), varve_checksum(built.world, 0));
    close_world(built.world);
    close_world(loaded.world);
}

WORLD_TEST(stored_sparse, content_lists_values_and_switches_beside_whole_blocks) {
    const battle field = open_battle(f, BATTLE_MIXED, BATTLE_SAMPLE_COUNT);
    varve_content *content = varve_content_capture(field.world, NULL);
    const varve_content_view *view = varve_content_inspect(content);
    CHECK_EQ(varve_content_validate(content, NULL), VARVE_OK);
    CHECK(view->type_count == 4 && view->block_count == 2 && view->sparse_count == 2 && view->off_count == 2);
    CHECK_TEXT(view->sparse[0].column.type->name, "Poison");
    CHECK(view->sparse[0].count == 8 && view->sparse[1].count == 3);
    CHECK_TEXT(view->off[1].column.type->name, "Shield");
    CHECK(view->off[0].count == 2 && view->off[1].count == 2 && !view->off[1].column.values);
    for (size_t number = 0; number < view->entity_count; number++) {
        const varve_content_column rank = varve_content_get(content, number, "Rank");
        const varve_content_column poison = varve_content_get(content, number, "Poison");
        int32_t n, damage = -1;
        CHECK(varve_content_field(rank.type, rank.values, "n", VARVE_I32, &n, sizeof n));
        varve_content_field(poison.type, poison.values, "damage", VARVE_I32, &damage, sizeof damage);
        CHECK_EQ(damage, n % 3 != 1 ? n * 2 : -1);
    }
    varve_content_destroy(content);
    close_world(field.world);
}

WORLD_TEST(stored_sparse, a_snapshot_gives_the_bytes_of_its_world) {
    const battle field = open_battle(f, BATTLE_MIXED, FEW);
    varve_bytes file = save_bytes(field.world, VARVE_SAVE_HANDLES), of_snapshot = {0};
    varve_snapshot *snapshot = varve_snapshot_take(field.world, 0);
    battle_fill(&field, FEW);
    varve_content *content =
        varve_content_capture_snapshot(snapshot, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}, NULL);
    CHECK_EQ(varve_content_write_memory(content, &of_snapshot, NULL, NULL), VARVE_OK);
    CHECK(same_bytes(&file, &of_snapshot));
    varve_content_destroy(content);
    varve_snapshot_destroy(snapshot);
    varve_bytes_release(&file);
    varve_bytes_release(&of_snapshot);
    close_world(field.world);
}

WORLD_TEST(stored_sparse, a_subtree_takes_only_its_own_values_and_switches) {
    const battle field = open_battle(f, BATTLE_MIXED, FEW);
    varve_world *world = field.world;
    const varve_entity outsider = varve_next_entity(world, 0), root = spawn_number(world, field.shield, 1);
    const varve_entity child = varve_spawn(world, &(varve_value){field.poison, &(Poison){.source = root}}, 1);
    CHECK_OK(world, varve_add(world, root, field.poison, &(Poison){.source = outsider}));
    CHECK_OK(world, varve_set_parent(world, child, root));
    CHECK_OK(world, varve_toggle(world, child, field.poison, false));
    varve_file_report report;
    varve_content *content =
        varve_content_capture(world, &(varve_save_desc){.roots = &root, .root_count = 1, .report = &report});
    CHECK_TEXT(take_notes(&report), "Poison references nulled 1");
    const varve_content_view *view = varve_content_inspect(content);
    CHECK(view->type_count == 2 && view->sparse_count == 1 && view->off_count == 1);

    CHECK_OK(world,
             varve_content_load(world, content, &(varve_load_desc){.parent = outsider, .report = &report}));
    const varve_entity copy = report.roots[0], copied_child = varve_first_child(world, copy);
    CHECK_EQ(((const Poison *)varve_get(world, copy, field.poison))->source, 0);
    CHECK_EQ(((const Poison *)varve_get(world, copied_child, field.poison))->source, copy);
    CHECK(varve_is_on(world, copy, field.poison) && !varve_is_on(world, copied_child, field.poison));
    varve_file_report_release(&report);
    varve_content_destroy(content);
    close_world(world);
}

WORLD_TEST(stored_sparse, a_switch_is_left_out_with_its_component) {
    const battle field = open_battle(
        f, (battle_flags){VARVE_SPARSE | VARVE_TOGGLE | VARVE_UNSAVED, VARVE_TOGGLE | VARVE_UNSAVED, 0},
        BATTLE_SAMPLE_COUNT);
    varve_file_report report;
    varve_bytes file = {0};
    CHECK_OK(field.world, varve_save_memory(field.world, &file, &(varve_save_desc){.report = &report}));
    CHECK_TEXT(take_notes(&report), "Poison dropped 8; Shield dropped 6");
    CHECK_EQ(version_of(&file), 1);
    load_bytes(field.world, &file, VARVE_LOAD_REPLACE);
    varve_bytes_release(&file);
    close_world(field.world);
}

/* Without toggles, a file that has no sparse type is of version 1. */
WORLD_TEST(stored_sparse, any_storage_loads_into_any_other) {
    for (unsigned from = 0; from < 16; from++) {
        const uint32_t common = from & 8 ? VARVE_TOGGLE : 0;
        const battle saved = open_battle(f, storage_of(from, common), FEW);
        varve_bytes file = save_bytes(saved.world, from % 3 ? VARVE_SAVE_HANDLES : 0);
        CHECK_EQ(version_of(&file), from == 0 ? 1 : 2);
        for (unsigned to = 0; to < 8; to++) {
            check_context("from %u to %u", from, to);
            const battle loaded = open_battle(f, storage_of(to, VARVE_TOGGLE), to % 2 ? FEW / 2 : 0);
            load_bytes(loaded.world, &file, VARVE_LOAD_REPLACE);
            CHECK_EQ(battle_portrait(&loaded, true), battle_portrait(&saved, true));
            load_bytes(loaded.world, &file, 0);
            CHECK_EQ(battle_portrait(&loaded, true), 2 * battle_portrait(&saved, true));
            close_world(loaded.world);
        }
        varve_bytes_release(&file);
        close_world(saved.world);
    }
}

/* Each set has its only value in the file's last entity, so a page that is reserved wrongly is missing. */
Test(stored_sparse, sets_get_the_pages_that_new_handles_fall_in) {
    for (int is_replacing = 0; is_replacing <= 1; is_replacing++) {
        const battle saved = battle_register(varve_world_create(NULL), BATTLE_MIXED);
        const battle loaded = battle_register(varve_world_create(NULL), BATTLE_MIXED);
        varve_entity *crowd = calloc(2 * (size_t)TWO_PAGES, sizeof *crowd);
        spawn_numbered(saved.world, saved.rank, TWO_PAGES, crowd);
        CHECK_OK(saved.world, varve_add(saved.world, crowd[TWO_PAGES - 1], saved.poison, NULL));
        CHECK_OK(saved.world, varve_toggle(saved.world, crowd[TWO_PAGES - 1], saved.poison, false));
        spawn_numbered(loaded.world, loaded.shield, 2 * (size_t)TWO_PAGES, crowd);
        for (size_t i = 0; i < 2 * (size_t)TWO_PAGES; i += 5) {
            CHECK_OK(loaded.world, varve_destroy(loaded.world, crowd[i]));
        }
        varve_bytes file = save_bytes(saved.world, 0);
        load_bytes(loaded.world, &file, is_replacing ? VARVE_LOAD_REPLACE : 0);
        CHECK_EQ(battle_portrait(&loaded, true), battle_portrait(&saved, true));
        free(crowd);
        varve_bytes_release(&file);
        close_world(saved.world);
        close_world(loaded.world);
    }
}

WORLD_TEST(stored_sparse, a_type_that_is_no_longer_a_toggle_loads_as_on) {
    const battle saved = open_battle(f, BATTLE_MIXED, BATTLE_SAMPLE_COUNT),
                 loaded = open_battle(f, storage_of(2, 0), 0);
    varve_file_report report;
    CHECK_OK(loaded.world, carry_over(saved.world, loaded.world, &report));
    CHECK_TEXT(take_notes(&report), "Poison switched on 2; Shield switched on 2");
    CHECK_EQ(battle_portrait(&loaded, false), battle_portrait(&saved, false));
    close_world(saved.world);
    close_world(loaded.world);
}

WORLD_TEST(stored_sparse, values_and_switches_follow_a_rename_and_a_new_layout) {
    typedef struct Venom {
        varve_entity source;
        double strength;
    } Venom;
    varve_field fields[] = {VARVE_FIELD(Venom, source, VARVE_ENTITY),
                            VARVE_FIELD(Venom, strength, VARVE_F64)};
    fields[1].was = "damage";
    const battle saved = open_battle(f, BATTLE_MIXED, FEW);
    const varve_component venom =
        varve_register(f->world, &(varve_component_desc){.name = "Venom",
                                                         .was = "Poison",
                                                         .size = sizeof(Venom),
                                                         .flags = VARVE_SPARSE | VARVE_TOGGLE,
                                                         .fields = fields,
                                                         .field_count = 2});
    varve_bytes file = save_bytes(saved.world, VARVE_SAVE_HANDLES);
    load_bytes(f->world, &file, VARVE_LOAD_REPLACE);
    for (varve_entity entity = 0; (entity = varve_next_entity(saved.world, entity));) {
        const Poison *old = varve_get(saved.world, entity, saved.poison);
        const Venom *now = varve_get(f->world, entity, venom);
        CHECK(old ? now && now->source == old->source && now->strength == old->damage : !now);
        CHECK_EQ(varve_is_on(f->world, entity, venom), varve_is_on(saved.world, entity, saved.poison));
    }
    varve_bytes_release(&file);
    close_world(saved.world);
}

static void count_whole_arrival(const varve_notice *notice, void *user) {
    const varve_world *world = notice->world;
    const Poison *poison = varve_get(world, notice->entity, notice->component);
    *(size_t *)user += varve_is_alive(world, poison->source);
}

WORLD_TEST(stored_sparse, observers_hear_of_each_sparse_value_once_it_is_whole) {
    const battle saved = open_battle(f, BATTLE_MIXED, BATTLE_SAMPLE_COUNT),
                 loaded = open_battle(f, BATTLE_MIXED, 0);
    size_t count = 0;
    CHECK(varve_observe(loaded.world, &(varve_observer_desc){.events = VARVE_ON_ADD,
                                                             .component = loaded.poison,
                                                             .callback = count_whole_arrival,
                                                             .user = &count})
              .id);
    CHECK_OK(loaded.world, carry_over(saved.world, loaded.world, NULL));
    CHECK_EQ(count, 8);
    close_world(saved.world);
    close_world(loaded.world);
}

WORLD_TEST(stored_sparse, a_program_with_no_game_code_has_the_same_checksum) {
    const battle saved = open_battle(f, BATTLE_MIXED, FEW);
    varve_content *content =
        varve_content_capture(saved.world, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES});
    CHECK_OK(f->world, varve_content_register_types(f->world, content));
    CHECK_OK(f->world, varve_content_load(f->world, content, &replace));
    CHECK_EQ(varve_checksum(f->world, 0), varve_checksum(saved.world, 0));
    varve_content_destroy(content);
    close_world(saved.world);
}

/* ---- Types that the program does not know ---- */

WORLD_TEST(stored_sparse, unknown_types_are_kept_and_then_adopted_into_any_storage) {
    for (unsigned from = 0; from < 8; from++) {
        const battle saved = open_battle(f, storage_of(from, VARVE_TOGGLE), FEW);
        varve_bytes file = save_bytes(saved.world, 0);
        for (unsigned to = 0; to < 8; to++) {
            check_context("from %u to %u", from, to);
            varve_world *editor = bare_world(f);
            load_bytes(editor, &file, 0);
            check_saves_as(editor, 0, &file);
            const battle adopted = battle_register(editor, storage_of(to, VARVE_TOGGLE));
            varve_file_report report;
            CHECK_OK(editor, varve_adopt_unknown(editor, &report));
            CHECK(report.entity_count == FEW && report.note_count == 0);
            varve_file_report_release(&report);
            CHECK_EQ(battle_portrait(&adopted, true), battle_portrait(&saved, true));
            close_world(editor);
        }
        varve_bytes_release(&file);
        close_world(saved.world);
    }
}

/* With Rank known, the table of Rank alone both gains the entities that lose a column and loses those that
 * gain one. */
WORLD_TEST(stored_sparse, adopting_may_move_rows_both_into_and_out_of_one_table) {
    for (unsigned from = 0; from < 8; from++) {
        check_context("from %u", from);
        const battle saved = open_battle(f, storage_of(from, 0), 5 * FEW);
        varve_world *editor = bare_world(f);
        CHECK(varve_register(editor, varve_describe(saved.world, saved.rank)).id);
        CHECK_OK(editor, carry_over(saved.world, editor, NULL));
        const battle adopted = battle_register(editor, storage_of(~from, 0));
        CHECK_OK(editor, varve_adopt_unknown(editor, NULL));
        CHECK_EQ(battle_portrait(&adopted, true), battle_portrait(&saved, true));
        close_world(editor);
        close_world(saved.world);
    }
}

WORLD_TEST(stored_sparse, adopting_notes_the_switches_that_it_cannot_keep) {
    const battle saved = open_battle(f, BATTLE_MIXED, BATTLE_SAMPLE_COUNT);
    CHECK_OK(f->world, carry_over(saved.world, f->world, NULL));
    const battle adopted = battle_register(f->world, storage_of(2, 0));
    varve_file_report report;
    CHECK_OK(f->world, varve_adopt_unknown(f->world, &report));
    CHECK_TEXT(take_notes(&report), "Poison switched on 2; Shield switched on 2");
    CHECK_EQ(battle_portrait(&adopted, false), battle_portrait(&saved, false));
    close_world(saved.world);
}

static void check_real_shield_wins(const battle *field, varve_entity both, varve_entity only_kept) {
    CHECK(number_of(field->world, both, field->shield) == 7 &&
          varve_is_on(field->world, both, field->shield));
    CHECK(number_of(field->world, only_kept, field->shield) == 2 &&
          !varve_is_on(field->world, only_kept, field->shield));
    varve_content *content = varve_content_capture(field->world, NULL);
    const varve_content_view *view = varve_content_inspect(content);
    CHECK(view->type_count == 2 && view->off_count == 2 &&
          view->off[1].count == 1); /* the other is kept, and off */
    varve_content_destroy(content);
}

WORLD_TEST(stored_sparse, an_entity_with_a_real_and_a_kept_value_keeps_both_and_their_switches) {
    for (unsigned storages = 0; storages < 4; storages++) {
        check_context("storages %u", storages);
        const battle saved = open_battle(f, storage_of(storages & 1 ? 7 : 0, VARVE_TOGGLE), 0);
        const varve_entity both = spawn_number(saved.world, saved.shield, 1),
                           only_kept = spawn_number(saved.world, saved.shield, 2);
        CHECK_OK(saved.world, varve_toggle(saved.world, both, saved.shield, false));
        CHECK_OK(saved.world, varve_toggle(saved.world, only_kept, saved.shield, false));
        varve_bytes file = save_bytes(saved.world, VARVE_SAVE_HANDLES);
        varve_world *editor = bare_world(f);
        load_bytes(editor, &file, VARVE_LOAD_REPLACE);
        const battle_flags flags = storage_of(storages & 2 ? 7 : 0, VARVE_TOGGLE);
        const battle edited = battle_register(editor, flags), loaded = open_battle(f, flags, 0);
        CHECK_OK(editor, varve_add(editor, both, edited.shield, &(int32_t){7}));

        CHECK_OK(editor, varve_save_memory(editor, &file, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}));
        load_bytes(loaded.world, &file, VARVE_LOAD_REPLACE);
        check_real_shield_wins(&loaded, both, only_kept);
        CHECK_OK(editor, varve_adopt_unknown(editor, NULL));
        check_real_shield_wins(&edited, both, only_kept);
        varve_bytes_release(&file);
        close_world(saved.world);
        close_world(editor);
        close_world(loaded.world);
    }
}

/* ---- Failures ---- */

WORLD_TEST(stored_sparse, a_save_a_load_or_an_adoption_that_runs_out_of_memory_changes_nothing) {
    const battle saved = open_battle(f, BATTLE_MIXED, BATTLE_SAMPLE_COUNT);
    const battle loaded = open_battle(f, storage_of(6, VARVE_TOGGLE), 4);
    varve_world *editor = bare_world(f);
    CHECK_OK(editor, carry_over(saved.world, editor, NULL));
    const battle adopted = battle_register(editor, storage_of(6, VARVE_TOGGLE));
    varve_world *const worlds[] = {saved.world, loaded.world, editor};
    varve_bytes file = {0};
    for (size_t step = 0; step < LENGTH(worlds); step++) {
        varve_world *world = worlds[step];
        const uint64_t checksum = varve_checksum(world, 0);
        for (size_t nth = 1;; nth++) {
            check_context("step %zu, allocation %zu", step, nth);
            counter_fail_at(&f->memory, nth);
            const varve_status status = step == 0   ? varve_save_memory(world, &file, NULL)
                                        : step == 1 ? varve_load_memory(world, file.data, file.size, &replace)
                                                    : varve_adopt_unknown(world, NULL);
            counter_recover(&f->memory);
            if (status == VARVE_OK) {
                break;
            }
            CHECK_FAILED(world, status, VARVE_ERR_MEMORY, "memory");
            CHECK_VALID(world);
            CHECK_EQ(varve_checksum(world, 0), checksum);
        }
    }
    CHECK_EQ(battle_portrait(&loaded, true), battle_portrait(&saved, true));
    CHECK_EQ(battle_portrait(&adopted, true), battle_portrait(&saved, true));
    varve_bytes_release(&file);
    for (size_t i = 0; i < LENGTH(worlds); i++) {
        close_world(worlds[i]);
    }
}

/* Each value takes a page of its set, which is far more than its bytes in the file. */
Test(stored_sparse, the_pages_of_sets_count_towards_the_limit_on_expansion) {
    varve_world *world = varve_world_create(NULL), *bare = varve_world_create(NULL);
    const varve_entity entity = varve_spawn(world, NULL, 0);
    for (int i = 0; i < 2200; i++) {
        const char name[] = {(char)('0' + i % 50), (char)('0' + i / 50), 0};
        CHECK_OK(world, varve_add(world, entity,
                                  varve_register(
                                      world, &(varve_component_desc){.name = name, .flags = VARVE_SPARSE}),
                                  NULL));
    }
    const varve_limits tight = {.max_expansion = 1};
    varve_bytes file = {0};
    CHECK_FAILS(world, varve_save_memory(world, &file, &(varve_save_desc){.limits = tight}), VARVE_ERR_LIMIT,
                "its sparse components are thinly scattered");
    const varve_limits enough = {
        .max_expansion = (uint32_t)strtoul(strrchr(varve_last_error(world)->message, ' '), NULL, 10)};
    CHECK_OK(world, varve_save_memory(world, &file, &(varve_save_desc){.limits = enough}));
    CHECK_FAILS(bare, varve_load_memory(bare, file.data, file.size, &(varve_load_desc){.limits = tight}),
                VARVE_ERR_LIMIT, "too much for sparse components");
    CHECK_OK(bare, varve_load_memory(bare, file.data, file.size, &(varve_load_desc){.limits = enough}));
    varve_bytes_release(&file);
    varve_world_destroy(world);
    varve_world_destroy(bare);
}
