/* Instantiating and cloning through command buffers. */
#include "tests/support/journal.h"
#include "tests/support/sample.h"

/* A root with Health that targets its one child, which has a Score. */
static varve_entity make_prefab(const fixture *f, varve_world *world) {
    const varve_entity root = spawn_number(world, f->health, 7), part = spawn_number(world, f->score, 8);
    CHECK_OK(world, varve_set(world, root, f->target, &(Target){part}));
    CHECK_OK(world, varve_set_parent(world, part, root));
    CHECK_OK(world, varve_set_prefab(world, root, true));
    return root;
}

WORLD_TEST(deferred_copies, give_the_same_entities_values_and_notices_as_direct_calls) {
    varve_world *direct = fixture_twin(f);
    const varve_entity prefab = make_prefab(f, f->world);
    CHECK_EQ(make_prefab(f, direct), prefab);
    journal expected = {0}, heard = {0};
    journal_observe(&expected, direct, ALL_EVENTS, ANY_COMPONENT);
    journal_observe(&heard, f->world, ALL_EVENTS, ANY_COMPONENT);

    const varve_entity level = varve_create(direct), instance = varve_instantiate(direct, prefab, level);
    CHECK_OK(direct, varve_set(direct, instance, f->health, &(Health){1}));
    const varve_entity twin = varve_clone(direct, instance, 0), spare = varve_clone(direct, prefab, level);

    varve_commands *commands = varve_commands_create(f->world);
    const varve_entity next_level = varve_defer_create(commands);
    const varve_entity next_instance = varve_defer_instantiate(commands, prefab, next_level);
    CHECK_OK(f->world, varve_defer_set(commands, next_instance, f->health, &(Health){1}));
    const varve_entity next_twin = varve_defer_clone(commands, next_instance, 0);
    const varve_entity next_spare = varve_defer_clone(commands, prefab, next_level);
    CHECK_EQ(varve_entity_count(f->world), 2);
    CHECK_OK(f->world, varve_commands_apply(commands));

    CHECK_EQ(varve_commands_resolve(commands, next_instance), instance);
    CHECK_EQ(varve_commands_resolve(commands, next_twin), twin);
    CHECK_EQ(varve_commands_resolve(commands, next_spare), spare);
    CHECK_EQ(portrait(f->world), portrait(direct));
    CHECK_TEXT(journal_take(&heard), journal_take(&expected));
    varve_world_destroy(direct);
}

WORLD_TEST(deferred_copies, one_whose_source_or_parent_died_is_skipped_with_all_that_depends_on_it) {
    const varve_entity prefab = make_prefab(f, f->world), doomed = varve_create(f->world);
    varve_commands *commands = varve_commands_create(f->world);
    CHECK_OK(f->world, varve_defer_destroy(commands, doomed));
    const varve_entity orphan = varve_defer_instantiate(commands, prefab, doomed);
    CHECK(orphan && varve_defer_clone(commands, doomed, 0));
    CHECK(varve_defer_instantiate(commands, prefab, orphan));
    CHECK_OK(f->world, varve_defer_set(commands, orphan, f->owned, &(Owned){.value = 3}));
    CHECK_OK(f->world, varve_commands_apply(commands));
    CHECK_EQ(varve_commands_measure(commands).skipped, 4);
    CHECK_EQ(varve_commands_resolve(commands, orphan), 0);
    CHECK_EQ(varve_entity_count(f->world), 2);
}

WORLD_TEST(deferred_copies, bad_sources_and_parents_are_refused) {
    const varve_entity plain = varve_create(f->world);
    varve_commands *commands = varve_commands_create(f->world);
    const varve_entity foreign = varve_defer_create(varve_commands_create(f->world));
    CHECK(!varve_defer_instantiate(NULL, plain, 0));
    CHECK_REFUSED(f->world, varve_defer_instantiate(commands, 0, 0), VARVE_ERR_ARGUMENT, "null entity");
    CHECK_REFUSED(f->world, varve_defer_clone(commands, foreign, 0), VARVE_ERR_ARGUMENT, "another command");
    CHECK_REFUSED(f->world, varve_defer_clone(commands, plain, foreign), VARVE_ERR_ARGUMENT,
                  "another command");
    CHECK_EQ(varve_commands_measure(commands).pending, 0);

    const varve_entity instance = varve_defer_instantiate(commands, plain, 0);
    CHECK_FAILS(f->world, varve_commands_apply(commands), VARVE_ERR_PARTIAL, "is not a prefab");
    CHECK_OK(f->world, varve_set_prefab(f->world, plain, true));
    CHECK_OK(f->world, varve_commands_apply(commands));
    CHECK(varve_is_alive(f->world, varve_commands_resolve(commands, instance)));
}

WORLD_TEST(deferred_copies, running_out_of_memory_makes_the_copy_once_or_not_at_all) {
    const varve_entity prefab = make_prefab(f, f->world);
    varve_commands *commands = varve_commands_create(f->world);
    varve_entity instance = 0;
    for (size_t failing = 1; !instance; failing++) {
        CHECK_EQ(varve_commands_measure(commands).pending, 0);
        counter_fail_from(&f->memory, failing);
        instance = varve_defer_instantiate(commands, prefab, 0);
    }
    for (size_t failing = 1; varve_commands_measure(commands).pending > 0; failing++) {
        CHECK_EQ(varve_entity_count(f->world), 2);
        counter_fail_from(&f->memory, failing);
        varve_commands_apply(commands);
    }
    counter_recover(&f->memory);
    CHECK_EQ(varve_entity_count(f->world), 4);
    CHECK_EQ(number_of(f->world, varve_commands_resolve(commands, instance), f->health), 7);
}

static varve_verdict fire(varve_context *context, varve_iter *it) {
    const varve_entity *prefab = context->user;
    for (size_t i = 0; i < it->count; i++) {
        varve_defer_instantiate(context->commands, *prefab, it->entities[i]);
    }
    return VARVE_CONTINUE;
}

WORLD_TEST(deferred_copies, a_parallel_system_instantiates_in_row_order) {
    varve_entity prefab = make_prefab(f, f->world), guns[200];
    for (size_t i = 0; i < LENGTH(guns); i++) {
        guns[i] = varve_spawn(f->world, &(varve_value){f->position, NULL}, 1);
    }
    const varve_system_desc desc = {
        .name = "fire", .query.terms = {{f->position, VARVE_READ}}, .each = fire, .user = &prefab};
    CHECK_OK(f->world, varve_system_add(f->world, &desc));
    CHECK_OK(f->world, varve_step(f->world, 1));
    for (size_t i = 0; i < LENGTH(guns); i++) {
        const varve_entity shot = varve_first_child(f->world, guns[i]);
        CHECK_EQ(varve_slot(shot), 3 + LENGTH(guns) + 2 * i);
        CHECK_EQ(((const Target *)varve_get(f->world, shot, f->target))->entity,
                 varve_first_child(f->world, shot));
    }
}
