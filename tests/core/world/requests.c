/* The less common deferred calls. The model test compares each with its direct call; these are the cases that
 * it does not draw. */
#include "tests/support/sample.h"
#include "tests/support/theatre.h"

static void check_applies(varve_world *world, varve_commands *commands, size_t applied, size_t skipped) {
    CHECK_OK(world, varve_commands_apply(commands));
    CHECK_EQ(varve_commands_measure(commands).applied, applied);
    CHECK_EQ(varve_commands_measure(commands).skipped, skipped);
}

static varve_component register_member(varve_world *world, const char *name, const char *base) {
    return varve_register(world, &(varve_component_desc){.name = name, .base = base});
}

WORLD_TEST(requests, a_spawn_under_a_dead_parent_is_skipped_with_all_that_hangs_on_it) {
    varve_commands *commands = varve_commands_create(f->world);
    const varve_entity parent = varve_create(f->world);
    const varve_value owned = {f->owned, &(Owned){.value = 1}};
    const varve_entity child = varve_defer_spawn_child(commands, parent, &owned, 1);
    const varve_entity grandchild = varve_defer_spawn_child(commands, child, &owned, 1);
    const varve_entity root = varve_defer_spawn_child(commands, 0, NULL, 0);
    CHECK_OK(f->world, varve_destroy(f->world, parent));
    check_applies(f->world, commands, 1, 2);
    CHECK(!varve_commands_resolve(commands, child) && !varve_commands_resolve(commands, grandchild));
    CHECK(varve_is_alive(f->world, varve_commands_resolve(commands, root)));
    CHECK_EQ(varve_entity_count(f->world), 1);
    CHECK_EQ(f->tokens.live, 0);
}

static void destroy_the_target(const varve_notice *notice, void *user) {
    (void)user;
    varve_defer_destroy(notice->commands,
                        VARVE_GET_AS(Target, notice->world, notice->entity, notice->component)->entity);
}

WORLD_TEST(requests, a_reaction_that_destroys_the_parent_takes_the_new_child_too) {
    varve_commands *commands = varve_commands_create(f->world);
    const varve_entity parent = varve_create(f->world);
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD,
                                                   .component = f->target,
                                                   .callback = destroy_the_target});
    CHECK(varve_defer_spawn_child(commands, parent, &(varve_value){f->target, &(Target){parent}}, 1));
    check_applies(f->world, commands, 1, 0);
    CHECK_EQ(varve_entity_count(f->world), 0);
}

SCENE_TEST(requests, a_child_that_is_spawned_under_the_root_enters_the_scene) {
    varve_commands *commands = varve_commands_create(world);
    const varve_value values[] = {{VARVE_NAME, &(varve_string){.text = "door"}}, {t->a, NULL}};
    CHECK(varve_defer_spawn_child(commands, t->root, values, LENGTH(values)));
    check_applies(world, commands, 1, 0);
    CHECK_SCRIPT(t, "+door.A");
}

SCENE_TEST(requests, a_detached_value_can_be_discarded_later) {
    varve_commands *commands = varve_commands_create(world);
    const varve_entity door = theatre_cast(t, "door", "AB", t->root);
    CHECK_OK(world, varve_defer_detach(commands, door, t->a));
    CHECK_OK(world, varve_defer_detach(commands, door, t->b));
    CHECK_OK(world, varve_defer_discard_detached(commands, door, t->a));
    CHECK_OK(world, varve_defer_discard_detached(commands, 0, t->a));
    check_applies(world, commands, 3, 1);
    CHECK(!varve_detached(world, door, t->a) && varve_detached(world, door, t->b));
}

WORLD_TEST(requests, one_that_would_give_two_members_of_a_group_is_skipped_whole) {
    const varve_component light = register_member(f->world, "Light", NULL);
    const varve_component spot = register_member(f->world, "Spot", "Light");
    const varve_component sphere = register_member(f->world, "Sphere", "Light");
    const varve_entity lamp = varve_spawn(f->world, &(varve_value){spot, NULL}, 1),
                       bare = varve_create(f->world);
    const varve_value values[] = {{f->owned, &(Owned){.value = 1}}, {sphere, NULL}};
    varve_commands *commands = varve_commands_create(f->world);
    CHECK_OK(f->world, varve_defer_reshape(commands, lamp, values, 2, NULL, 0));
    CHECK_OK(f->world, varve_defer_add_all(commands, varve_query_get(f->world, NULL), sphere, NULL));
    check_applies(f->world, commands, 0, 2);
    CHECK(!varve_has(f->world, lamp, f->owned) && !varve_has(f->world, bare, sphere));

    CHECK_FAILS(f->world, varve_defer_reshape(commands, lamp, values, 2, &light, 1), VARVE_ERR_ARGUMENT,
                "cannot remove component 'Light'");
    CHECK_OK(f->world, varve_defer_reshape(commands, lamp, values, 2, &spot, 1));
    check_applies(f->world, commands, 1, 0);
    CHECK_EQ(varve_member_of(f->world, lamp, light).id, sphere.id);
}

WORLD_TEST(requests, a_bulk_call_outlives_its_query_and_sees_earlier_commands) {
    varve_commands *commands = varve_commands_create(f->world);
    varve_query *query = varve_query_create(f->world, &(varve_query_desc){.terms = {{f->enemy, VARVE_READ}}});
    const varve_entity bystander = varve_create(f->world);
    CHECK(varve_defer_spawn(commands, &(varve_value){f->enemy, NULL}, 1));
    CHECK_OK(f->world, varve_defer_destroy_all(commands, query));
    varve_query_destroy(query);
    check_applies(f->world, commands, 2, 0);
    CHECK(varve_entity_count(f->world) == 1 && varve_is_alive(f->world, bystander));
    CHECK_EQ(varve_world_measure(f->world).query_count, 0);
}

WORLD_TEST(requests, unregistering_cancels_those_that_name_the_type_and_waits_for_those_that_hold_it) {
    varve_commands *commands = varve_commands_create(f->world);
    const varve_entity entity = varve_create(f->world);
    const varve_value owned = {f->owned, &(Owned){.value = 1}};
    CHECK_OK(f->world, varve_defer_destroy_all(commands, QUERY(f->world, {f->enemy, VARVE_WITHOUT})));
    CHECK_OK(f->world, varve_defer_reshape(commands, entity, &owned, 1, &f->enemy, 1));
    CHECK_FAILS(f->world, varve_unregister(f->world, f->owned), VARVE_ERR_BUSY, "command buffer");
    CHECK_OK(f->world, varve_unregister(f->world, f->enemy));
    CHECK_EQ(f->tokens.live, 0);
    check_applies(f->world, commands, 0, 2);
    CHECK(varve_is_alive(f->world, entity));
}

WORLD_TEST(requests, arguments_that_can_never_work_are_refused_at_once) {
    varve_world *world = f->world, *other = fixture_twin(f);
    varve_commands *commands = varve_commands_create(world), *stranger = varve_commands_create(world);
    const varve_entity entity = varve_create(world), foreign = varve_defer_create(stranger);
    varve_component_desc desc = owned_desc(&f->tokens, "Unique");
    desc.copy = NULL;
    const varve_component unique = varve_register(world, &desc), twice[] = {f->enemy, f->enemy};
    const varve_query *all = varve_query_get(world, NULL);
    CHECK_REFUSED(world, varve_defer_create_at(commands, 0), VARVE_ERR_ARGUMENT, "slot 0");
    CHECK_FAILS(world, varve_defer_revive(commands, foreign), VARVE_ERR_LIMIT, "max_slot");
    CHECK_REFUSED(world, varve_defer_spawn_child(commands, foreign, NULL, 0), VARVE_ERR_ARGUMENT,
                  "placeholder");
    CHECK_REFUSED(world, varve_defer_spawn_child(commands, entity, NULL, 1), VARVE_ERR_ARGUMENT, "is NULL");
    CHECK_FAILS(world, varve_defer_reshape(commands, entity, NULL, 0, twice, 2), VARVE_ERR_ARGUMENT, "twice");
    CHECK_FAILS(world, varve_defer_reshape(commands, entity, &(varve_value){f->enemy, NULL}, 1, twice, 1),
                VARVE_ERR_ARGUMENT, "twice");
    CHECK_FAILS(world, varve_defer_reshape(commands, entity, NULL, 0, NULL, 1), VARVE_ERR_ARGUMENT,
                "is NULL");
    CHECK_FAILS(world, varve_defer_resource_remove(commands, (varve_component){777}), VARVE_ERR_ARGUMENT,
                "777");
    CHECK_FAILS(world, varve_defer_resource_set(commands, f->target, &(Target){foreign}), VARVE_ERR_ARGUMENT,
                "placeholder");
    CHECK_FAILS(world, varve_defer_add_all(commands, all, unique, &(Owned){0}), VARVE_ERR_ARGUMENT,
                "move-only");
    CHECK_FAILS(world, varve_defer_destroy_all(commands, NULL), VARVE_ERR_ARGUMENT, "is NULL");
    CHECK_FAILS(world, varve_defer_destroy_all(commands, varve_query_get(other, NULL)), VARVE_ERR_ARGUMENT,
                "another world's");
    CHECK_EQ(varve_commands_measure(commands).pending, 0);
    varve_world_destroy(other);

    CHECK(!varve_defer_create_at(NULL, 1) && !varve_defer_spawn_child(NULL, entity, NULL, 0));
    CHECK_EQ(varve_defer_reshape(NULL, entity, NULL, 0, twice, 1), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_defer_add_all(NULL, all, f->enemy, NULL), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_defer_set_enabled(NULL, entity, true), VARVE_ERR_ARGUMENT);
}

static void arm(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    const fixture *f = user;
    (void)worker;
    for (size_t i = 0; i < it->count; i++) {
        const varve_entity gun = varve_defer_spawn_child(commands, it->entities[i], NULL, 0);
        varve_defer_reshape(commands, it->entities[i], &(varve_value){f->target, &(Target){gun}}, 1,
                            &f->health, 1);
        varve_defer_set_name(commands, gun, "gun");
        varve_defer_set_enabled(commands, gun, false);
    }
}

Test(requests, parallel_loops_can_record_them) {
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = SMALL_CHUNK});
    fixture types = {.health = VARVE_COMPONENT(world, Health),
                     .target = VARVE_COMPONENT(world, Target, VARVE_FIELD(Target, entity, VARVE_ENTITY))};
    varve_entity ships[500];
    spawn_numbered(world, types.health, LENGTH(ships), ships);
    varve_thread_pool *pool = varve_thread_pool_create(NULL);
    const varve_jobs jobs = varve_thread_pool_jobs(pool);
    CHECK_OK(world, varve_each_parallel(varve_query_iter(QUERY(world, {types.health, VARVE_READ})), &jobs,
                                        arm, &types));
    for (size_t i = 0; i < LENGTH(ships); i++) {
        const varve_entity gun = varve_first_child(world, ships[i]);
        CHECK_EQ(VARVE_GET_AS(Target, world, ships[i], types.target)->entity, gun);
        CHECK_TEXT(varve_name(world, gun), "gun");
        CHECK(varve_has(world, gun, VARVE_DISABLED) && !varve_has(world, ships[i], types.health));
    }
    varve_thread_pool_destroy(pool);
    varve_world_destroy(world);
}
