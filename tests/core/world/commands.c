/* Command buffers and their placeholders. */
#include "tests/support/journal.h"
#include "tests/support/sample.h"

static void check_report(const varve_commands *commands, size_t applied, size_t skipped, size_t pending) {
    const varve_commands_stats report = varve_commands_measure(commands);
    CHECK_EQ(report.applied, applied);
    CHECK_EQ(report.skipped, skipped);
    CHECK_EQ(report.pending, pending);
}

WORLD_TEST(commands, recording_copies_values_and_leaves_the_world_alone) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    const uint64_t before = portrait(f->world);
    varve_commands *commands = varve_commands_create(f->world);
    Score score = {5};
    CHECK_OK(f->world, varve_defer_add(commands, entity, f->score, &score));
    CHECK_OK(f->world, varve_defer_set(commands, entity, f->health, NULL));
    score.points = 6;
    check_report(commands, 0, 0, 2);
    CHECK_EQ(portrait(f->world), before);
    CHECK_OK(f->world, varve_commands_apply(commands));
    check_report(commands, 2, 0, 0);
    CHECK_EQ(number_of(f->world, entity, f->score), 5);
    CHECK_EQ(number_of(f->world, entity, f->health), FULL_HEALTH);
    CHECK_OK(f->world, varve_commands_apply(commands));
    check_report(commands, 0, 0, 0);
    varve_commands_destroy(commands);
}

static void tag_the_scored(const varve_notice *notice, void *user) {
    CHECK_EQ(varve_defer_set(notice->commands, notice->entity, ((fixture *)user)->enemy, NULL), VARVE_OK);
}

WORLD_TEST(commands, applying_gives_the_same_entities_values_and_notices_as_direct_calls) {
    varve_world *direct = fixture_twin(f), *worlds[] = {direct, f->world};
    journal notices[2] = {0};
    for (size_t w = 0; w < 2; w++) {
        journal_observe(&notices[w], worlds[w], ALL_EVENTS, ANY_COMPONENT);
        varve_observe(worlds[w], &(varve_observer_desc){.events = VARVE_ON_ADD,
                                                        .component = f->score,
                                                        .callback = tag_the_scored,
                                                        .user = f});
    }
    varve_commands *commands = varve_commands_create(f->world);
    varve_entity made[60], promised[60];
    for (int32_t i = 0; i < 60; i++) {
        const varve_value values[] = {{f->owned, &(Owned){.value = i}}, {f->health, &i}, {f->buffer, &i}};
        made[i] = i % 2 ? varve_create(direct) : varve_spawn(direct, values, 3);
        promised[i] = i % 2 ? varve_defer_create(commands) : varve_defer_spawn(commands, values, 3);
        CHECK_OK(direct, varve_add(direct, made[i], f->score, &i));
        CHECK_OK(f->world, varve_defer_add(commands, promised[i], f->score, &i));
        CHECK_OK(direct, varve_set(direct, made[i], f->health, NULL));
        CHECK_OK(f->world, varve_defer_set(commands, promised[i], f->health, NULL));
        if (i % 4 == 1) {
            CHECK_OK(direct, varve_set_parent(direct, made[i - 1], made[i]));
            CHECK_OK(f->world, varve_defer_set_parent(commands, promised[i - 1], promised[i]));
            CHECK_OK(direct, varve_remove(direct, made[i - 1], f->score));
            CHECK_OK(f->world, varve_defer_remove(commands, promised[i - 1], f->score));
        } else if (i % 8 == 3) {
            CHECK_OK(direct, varve_destroy(direct, made[i - 2]));
            CHECK_OK(f->world, varve_defer_destroy(commands, promised[i - 2]));
        }
    }
    CHECK_OK(f->world, varve_commands_apply(commands));
    for (size_t i = 0; i < 60; i++) {
        CHECK_EQ(varve_commands_resolve(commands, promised[i]), made[i]);
    }
    CHECK_EQ(portrait(f->world), portrait(direct));
    CHECK_TEXT(journal_take(&notices[1]), journal_take(&notices[0]));
    varve_world_destroy(direct);
}

WORLD_TEST(commands, one_for_a_dead_entity_is_skipped_and_counted_and_its_value_destroyed) {
    const varve_entity doomed = varve_create(f->world), bystander = varve_create(f->world);
    varve_commands *commands = varve_commands_create(f->world);
    CHECK_OK(f->world, varve_defer_add(commands, doomed, f->owned, &(Owned){0}));
    CHECK_OK(f->world, varve_defer_set(commands, doomed, f->owned, &(Owned){0}));
    CHECK_OK(f->world, varve_defer_remove(commands, doomed, f->health));
    CHECK_OK(f->world, varve_defer_set_parent(commands, doomed, bystander));
    CHECK_OK(f->world, varve_defer_set_parent(commands, bystander, doomed));
    CHECK_OK(f->world, varve_destroy(f->world, doomed));
    CHECK_OK(f->world, varve_defer_destroy(commands, doomed));
    CHECK_EQ(varve_slot(spawn_number(f->world, f->health, 1)), varve_slot(doomed));
    const uint64_t before = portrait(f->world);
    CHECK_OK(f->world, varve_commands_apply(commands));
    check_report(commands, 0, 6, 0);
    CHECK_EQ(portrait(f->world), before);
    CHECK_EQ(f->tokens.live, 0);
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
}

WORLD_TEST(commands, an_add_of_what_is_there_and_a_cycle_are_skipped) {
    const varve_entity parent = spawn_owned(f, 1), child = varve_create(f->world);
    varve_commands *commands = varve_commands_create(f->world);
    CHECK_OK(f->world, varve_defer_add(commands, parent, f->owned, &(Owned){.value = 2}));
    CHECK_OK(f->world, varve_defer_set_parent(commands, child, parent));
    CHECK_OK(f->world, varve_defer_set_parent(commands, parent, child));
    CHECK_OK(f->world, varve_defer_remove(commands, child, f->score));
    CHECK_OK(f->world, varve_commands_apply(commands));
    check_report(commands, 2, 2, 0);
    CHECK_EQ(owned_value(f, parent), 1);
    CHECK_EQ(f->tokens.live, 1);
    CHECK_EQ(varve_parent(f->world, parent), 0);
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
}

WORLD_TEST(commands, a_placeholder_is_never_alive_and_resolves_on_apply) {
    varve_entity entities[100];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    varve_commands *commands = varve_commands_create(f->world);
    const varve_entity placeholder = varve_defer_create(commands);
    CHECK(placeholder && !varve_is_alive(f->world, placeholder));
    CHECK_EQ(varve_commands_resolve(commands, placeholder), 0);
    CHECK_FAILS(f->world, varve_add(f->world, placeholder, f->health, NULL), VARVE_ERR_STALE, "placeholder");
    CHECK(varve_revive(f->world, placeholder) != VARVE_OK);

    CHECK_OK(f->world, varve_commands_apply(commands));
    CHECK(!varve_is_alive(f->world, placeholder));
    CHECK_EQ(varve_commands_resolve(commands, placeholder), varve_entity_at(f->world, 101));
    CHECK_EQ(varve_entity_count(f->world), 101);
    CHECK_EQ(varve_commands_resolve(commands, entities[0]), entities[0]);

    CHECK(varve_defer_create(commands) != placeholder);
    CHECK_OK(f->world, varve_commands_apply(commands));
    CHECK_EQ(varve_commands_resolve(commands, placeholder), 0);
}

typedef struct Squad {
    varve_entity leader;
    varve_entity flanks[2];
    uint64_t badge;
    varve_list members;
} Squad;

WORLD_TEST(commands, placeholders_resolve_inside_entity_fields_and_nowhere_else) {
    const varve_component squad_type = VARVE_COMPONENT(
        f->world, Squad, VARVE_FIELD(Squad, leader, VARVE_ENTITY), VARVE_ARRAY(Squad, flanks, VARVE_ENTITY),
        VARVE_FIELD(Squad, badge, VARVE_U64), VARVE_LIST_FIELD(Squad, members, varve_entity, VARVE_ENTITY));
    const varve_entity veteran = varve_create(f->world);
    varve_commands *commands = varve_commands_create(f->world);
    const varve_entity recruit = varve_defer_create(commands);
    const varve_entity scout = varve_defer_spawn(commands, &(varve_value){f->target, &recruit}, 1);
    varve_entity members[] = {scout, veteran, recruit};
    CHECK_OK(f->world, varve_defer_set(commands, recruit, squad_type,
                                       &(Squad){recruit, {0, scout}, scout, {members, 3, 0}}));
    CHECK_OK(f->world, varve_commands_apply(commands));

    const varve_entity first = varve_commands_resolve(commands, recruit);
    const varve_entity second = varve_commands_resolve(commands, scout);
    const Squad *squad = varve_get(f->world, first, squad_type);
    const varve_entity *listed = squad->members.items;
    CHECK_EQ(((const Target *)varve_get(f->world, second, f->target))->entity, first);
    CHECK(squad->leader == first && squad->flanks[0] == 0 && squad->flanks[1] == second);
    CHECK(listed[0] == second && listed[1] == veteran && listed[2] == first);
    CHECK(squad->badge == scout && members[0] == scout);
}

WORLD_TEST(commands, a_placeholder_from_another_buffer_or_an_earlier_apply_is_refused) {
    varve_commands *commands = varve_commands_create(f->world), *other = varve_commands_create(f->world);
    const varve_entity spent = varve_defer_create(commands);
    CHECK_OK(f->world, varve_commands_apply(commands));
    const varve_entity own = varve_defer_create(commands);
    const varve_entity refused[] = {varve_defer_create(other), spent};
    for (size_t i = 0; i < LENGTH(refused); i++) {
        const varve_entity stray = refused[i];
        const varve_status status = VARVE_ERR_ARGUMENT;
        CHECK_FAILS(f->world, varve_defer_add(commands, stray, f->owned, &(Owned){0}), status, "placeholder");
        CHECK_FAILS(f->world, varve_defer_remove(commands, stray, f->health), status, "placeholder");
        CHECK_FAILS(f->world, varve_defer_destroy(commands, stray), status, "placeholder");
        CHECK_FAILS(f->world, varve_defer_set_parent(commands, own, stray), status, "placeholder");
        CHECK_FAILS(f->world, varve_defer_set(commands, own, f->target, &stray), status, "placeholder");
        CHECK_REFUSED(f->world, varve_defer_spawn(commands, &(varve_value){f->target, &stray}, 1), status,
                      "placeholder");
        CHECK_ERROR(varve_commands_error(commands), status, "placeholder");
    }
    CHECK_EQ(varve_commands_error(other)->status, VARVE_OK);
    CHECK_OK(f->world, varve_commands_apply(commands));
    check_report(commands, 1, 0, 0);
    CHECK_EQ(varve_commands_resolve(commands, refused[0]), 0);
}

WORLD_TEST(commands, a_recording_that_fails_leaves_its_reason_and_no_command) {
    const varve_entity entity = varve_create(f->world);
    varve_commands *commands = varve_commands_create(f->world);
    const varve_value twice[] = {{f->owned, &(Owned){0}}, {f->owned, &(Owned){0}}};
    CHECK_FAILS(f->world, varve_defer_add(commands, entity, (varve_component){777}, NULL), VARVE_ERR_ARGUMENT,
                "777");
    CHECK_FAILS(f->world, varve_defer_remove(commands, entity, (varve_component){778}), VARVE_ERR_ARGUMENT,
                "778");
    CHECK_REFUSED(f->world, varve_defer_spawn(commands, twice, 2), VARVE_ERR_ARGUMENT, "Owned");
    f->tokens.failing_copy = f->tokens.copies + 1;
    CHECK_FAILS(f->world, varve_defer_set(commands, entity, f->owned, &(Owned){0}), VARVE_ERR_MEMORY,
                "Owned");
    CHECK_ERROR(varve_commands_error(commands), VARVE_ERR_MEMORY, "Owned");
    check_report(commands, 0, 0, 0);
    CHECK_EQ(f->tokens.live, 0);
}

WORLD_TEST(commands, clearing_or_destroying_a_buffer_destroys_its_values) {
    varve_commands *commands = varve_commands_create(f->world);
    for (int way = 0; way < 2; way++) {
        const varve_entity placeholder =
            varve_defer_spawn(commands, &(varve_value){f->owned, &(Owned){0}}, 1);
        CHECK_OK(f->world, varve_defer_set(commands, placeholder, f->owned, &(Owned){0}));
        CHECK_EQ(f->tokens.live, 2);
        if (way == 0) {
            CHECK_OK(f->world, varve_commands_clear(commands));
            CHECK_OK(f->world, varve_commands_apply(commands));
            CHECK_EQ(varve_commands_resolve(commands, placeholder), 0);
        } else {
            varve_commands_destroy(commands);
        }
        CHECK_EQ(f->tokens.live + varve_entity_count(f->world), 0);
    }
}

WORLD_TEST(commands, carry_move_only_large_and_overaligned_values) {
    varve_component_desc desc = owned_desc(&f->tokens, "Unique");
    desc.copy = NULL;
    const varve_component unique = varve_register(f->world, &desc);
    static int32_t page[32768];
    const varve_component large = varve_register(
        f->world, &(varve_component_desc){.name = "Large", .size = sizeof page, .align = VARVE_MAX_ALIGN});
    varve_commands *commands = varve_commands_create(f->world);
    varve_entity promised[5];
    for (int32_t i = 0; i < 5; i++) {
        const Owned value = owned_make(&f->tokens, i);
        page[LENGTH(page) - 1] = i;
        promised[i] = varve_defer_spawn(commands, (varve_value[]){{unique, &value}, {large, page}}, 2);
    }
    CHECK_OK(f->world, varve_commands_apply(commands));
    for (int32_t i = 0; i < 5; i++) {
        const varve_entity entity = varve_commands_resolve(commands, promised[i]);
        CHECK_EQ(((const int32_t *)varve_get(f->world, entity, large))[LENGTH(page) - 1], i);
        CHECK(owned_is_live(&f->tokens, varve_get(f->world, entity, unique)));
    }
    CHECK_EQ(f->tokens.live, 5);
}

WORLD_TEST(commands, when_memory_runs_out_the_rest_stay_for_another_try) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    varve_commands *commands = varve_commands_create(f->world);
    const varve_entity early = varve_defer_spawn(commands, &(varve_value){f->health, NULL}, 1);
    CHECK_OK(f->world, varve_defer_set(commands, entity, f->health, &(Health){2}));
    CHECK_OK(f->world, varve_defer_add(commands, entity, f->owned, &(Owned){.value = 3})); /* a new table */
    CHECK_OK(f->world, varve_defer_add(commands, entity, f->target, &early));
    CHECK_OK(f->world, varve_destroy(f->world, spawn_number(f->world, f->health, 0))); /* room for `early` */

    counter_fail_from(&f->memory, 1);
    CHECK_FAILS(f->world, varve_commands_apply(commands), VARVE_ERR_PARTIAL, "out of memory");
    counter_recover(&f->memory);
    check_report(commands, 2, 0, 2);
    CHECK_EQ(number_of(f->world, entity, f->health), 2);
    CHECK_VALID(f->world);

    CHECK_OK(f->world, varve_commands_apply(commands));
    check_report(commands, 2, 0, 0);
    CHECK_EQ(owned_value(f, entity), 3);
    CHECK_EQ(((const Target *)varve_get(f->world, entity, f->target))->entity, varve_entity_at(f->world, 2));
    CHECK_EQ(varve_entity_count(f->world), 2);
}

Test(commands, when_a_limit_is_met_the_rest_stay_for_another_try) {
    varve_world *world = varve_world_create(&(varve_world_desc){.max_slot = 2});
    varve_commands *commands = varve_commands_create(world);
    const varve_entity first = varve_defer_create(commands);
    varve_defer_create(commands);
    varve_defer_create(commands);
    CHECK_FAILS(world, varve_commands_apply(commands), VARVE_ERR_PARTIAL, "slot");
    check_report(commands, 2, 0, 1);
    CHECK_OK(world, varve_destroy(world, varve_commands_resolve(commands, first)));
    CHECK_OK(world, varve_commands_apply(commands));
    check_report(commands, 1, 0, 0);
    varve_world_destroy(world);
}
