/* What binding.h gives a layer for another language. */
#include "tests/support/check.h"
#include "tests/support/counter.h"

#include <criterion/criterion.h>

typedef struct Owner {
    varve_entity who;
} Owner;

/* A block or a command's data, which counts its releases. */
typedef struct token {
    int *releases;
    varve_status answer;
    bool skips;
    varve_component type;
    Owner value;
} token;

static void count_release(void *block) {
    ++*((token *)block)->releases;
}

static token *keep_token(varve_world *world, const char *name, int *releases) {
    token *kept = varve_binding_keep(
        world, &(varve_binding_keep_desc){.size = sizeof *kept, .name = name, .release = count_release});
    kept->releases = releases;
    return kept;
}

Test(binding, a_kept_block_is_released_once) {
    counter memory = {0};
    varve_world *world = varve_world_create(&(varve_world_desc){.allocator = counter_allocator(&memory)});
    int releases = 0;
    CHECK(!varve_binding_find(world, "state"));
    token *older = keep_token(world, "state", &releases), *newer = keep_token(world, "state", &releases);
    keep_token(world, NULL, &releases);
    CHECK(varve_binding_find(world, "state") == newer && !varve_binding_find(world, "other") &&
          !varve_binding_find(world, NULL));
    CHECK_OK(world, varve_binding_drop(world, newer));
    CHECK_OK(world, varve_binding_drop(world, NULL));
    CHECK(varve_binding_find(world, "state") == older && releases == 1);

    const char *aligned = varve_binding_keep(world, &(varve_binding_keep_desc){.size = 3, .align = 256});
    CHECK((uintptr_t)aligned % 256 == 0 && aligned[2] == 0);
    CHECK_REFUSED(world, varve_binding_keep(world, &(varve_binding_keep_desc){.align = 3}),
                  VARVE_ERR_ARGUMENT, "power of two");
    CHECK_REFUSED(world, varve_binding_keep(world, &(varve_binding_keep_desc){.size = SIZE_MAX}),
                  VARVE_ERR_LIMIT, "past the limit");
    counter_fail_at(&memory, 1);
    CHECK_REFUSED(world, varve_binding_keep(world, &(varve_binding_keep_desc){.size = 8}), VARVE_ERR_MEMORY,
                  "a binding's state");
    varve_world_destroy(world);
    CHECK(releases == 3 && memory.live_blocks == 0);
}

static bool keep_in_setup(varve_world *world, void *releases) {
    CHECK(varve_binding_caller(world).is_in_setup && varve_binding_caller(world).is_busy);
    keep_token(world, NULL, releases);
    return *(int *)releases == 0;
}

Test(binding, blocks_follow_types_and_modules) {
    varve_world *world = varve_world_create(NULL);
    int *cache =
        varve_binding_keep(world, &(varve_binding_keep_desc){.size = sizeof *cache, .cache_types = true});
    *cache = 1;
    CHECK_OK(world, varve_unregister(world, VARVE_TAG(world, Passing)));
    CHECK_EQ(*cache, 0);

    int releases = 0, host_releases = 0;
    keep_token(world, NULL, &host_releases);
    const varve_module_desc module = {.name = "game", .setup = keep_in_setup, .user = &releases};
    *cache = 1;
    CHECK_OK(world, varve_module_load(world, &module, NULL));
    CHECK(*cache == 0 && releases == 0);
    CHECK_OK(world, varve_module_load(world, &module, NULL));
    CHECK_EQ(releases, 1);
    CHECK_FAILS(world, varve_module_load(world, &module, NULL), VARVE_ERR_ARGUMENT, "returned false");
    CHECK_EQ(releases, 2);
    CHECK_OK(world, varve_module_unload(world, "game"));
    CHECK(releases == 3 && host_releases == 0);
    varve_world_destroy(world);
}

static bool register_for_owner(varve_world *world, void *owner) {
    return varve_binding_register(world, &(varve_component_desc){.name = "Brain"}, owner).id != 0;
}

Test(binding, a_name_has_one_owner) {
    varve_world *world = varve_world_create(NULL);
    const varve_component_desc body = {.name = "Body", .size = 4};
    CHECK_REFUSED(world,
                  varve_binding_register(
                      world, &(varve_component_desc){.name = "Body", .size = 4, .align = 3}, "bad::Body")
                      .id,
                  VARVE_ERR_ARGUMENT, "Body");
    const varve_component first = varve_binding_register(world, &body, "physics::Body");
    CHECK(first.id && varve_binding_register(world, &body, "physics::Body").id == first.id);
    CHECK_EQ(varve_binding_register(world, &body, NULL).id, first.id);
    CHECK_REFUSED(world, varve_binding_register(world, &body, "ai::Body").id, VARVE_ERR_MISMATCH,
                  "physics::Body, not ai::Body");

    /* A new build may move its type. */
    CHECK_OK(world,
             varve_module_load(world, &(varve_module_desc){"game", register_for_owner, "Brain"}, NULL));
    CHECK_OK(world,
             varve_module_load(world, &(varve_module_desc){"game", register_for_owner, "ai::Brain"}, NULL));
    varve_world_destroy(world);
}

static varve_status spawn_owner(varve_deferred *deferred) {
    token *data = deferred->data;
    deferred->skipped = data->skips;
    if (data->answer != VARVE_OK || data->skips) {
        const varve_status answer = data->answer;
        data->answer = VARVE_OK;
        return varve_report_error(deferred->world, answer, "not yet");
    }
    data->type = VARVE_COMPONENT(deferred->world, Owner, VARVE_FIELD(Owner, who, VARVE_ENTITY));
    varve_commands_resolve_value(deferred->commands, data->type, &data->value);
    deferred->made = varve_spawn(deferred->world, &(varve_value){data->type, &data->value}, 1);
    return VARVE_OK;
}

static varve_entity defer_token(varve_commands *commands, token contents) {
    varve_entity placeholder = 0;
    token *data = varve_defer_callback(commands, &(varve_defer_desc){.apply = spawn_owner,
                                                                     .release = count_release,
                                                                     .size = sizeof *data,
                                                                     .placeholder = &placeholder});
    *data = contents;
    return placeholder;
}

Test(binding, a_deferred_callback_is_released_once_whatever_becomes_of_it) {
    varve_world *world = varve_world_create(NULL);
    varve_commands *commands = varve_commands_create(world);
    int releases = 0;
    const varve_entity first = varve_defer_create(commands);
    const varve_entity skipped = defer_token(commands, (token){&releases, .skips = true});
    const varve_entity second = defer_token(commands, (token){&releases, VARVE_ERR_MEMORY, .value = {first}});
    CHECK_FAILS(world, varve_commands_apply(commands), VARVE_ERR_PARTIAL, "not yet");
    CHECK_EQ(releases, 1);
    CHECK_OK(world, varve_commands_apply(commands));
    const Owner *owner =
        varve_get(world, varve_commands_resolve(commands, second), varve_lookup(world, "Owner"));
    CHECK(releases == 2 && owner->who == varve_commands_resolve(commands, first) &&
          !varve_commands_resolve(commands, skipped));

    defer_token(commands, (token){.releases = &releases});
    CHECK_OK(world, varve_commands_clear(commands));
    CHECK_REFUSED(world, varve_defer_callback(commands, &(varve_defer_desc){0}), VARVE_ERR_ARGUMENT,
                  "needs `apply`");
    defer_token(commands, (token){.releases = &releases});
    varve_world_destroy(world);
    CHECK_EQ(releases, 4);
}

Test(binding, placeholders_that_were_written_in_place_are_replaced) {
    varve_world *world = varve_world_create(NULL);
    const varve_component owner = VARVE_COMPONENT(world, Owner, VARVE_FIELD(Owner, who, VARVE_ENTITY));
    const varve_entity holder = varve_spawn(world, &(varve_value){owner, NULL}, 1);
    varve_commands *commands = varve_commands_create(world), *other = varve_commands_create(world);
    const varve_entity others = varve_defer_create(other);
    CHECK_OK(world, varve_defer_resolve(commands, holder, owner));
    CHECK_OK(world, varve_defer_resolve(commands, 0, owner));
    CHECK_OK(world, varve_defer_resolve(other, 0, owner));
    CHECK_FAILS(world, varve_defer_resolve(commands, holder, (varve_component){99}), VARVE_ERR_ARGUMENT,
                "unknown component");
    const varve_entity own = varve_defer_create(commands);
    CHECK_OK(world, varve_resource_set(world, owner, NULL));
    VARVE_GET_MUT_AS(Owner, world, holder, owner)->who = own;
    VARVE_RESOURCE_MUT_AS(Owner, world, owner)->who = others;

    CHECK_OK(world, varve_commands_apply(commands));
    CHECK(varve_is_alive(world, VARVE_GET_AS(Owner, world, holder, owner)->who));
    CHECK_EQ(VARVE_RESOURCE_AS(Owner, world, owner)->who, others);
    CHECK_OK(world, varve_commands_clear(other));
    CHECK_EQ(VARVE_RESOURCE_AS(Owner, world, owner)->who, 0);

    /* A world that ends with notes pending has no values left to look at. */
    CHECK(varve_defer_create(commands) && varve_defer_resolve(commands, holder, owner) == VARVE_OK);
    varve_world_destroy(world);
}

static varve_verdict look_around(varve_context *context) {
    varve_world *world = context->world;
    const varve_caller caller = varve_binding_caller(world);
    CHECK(varve_is_parallel(world) && caller.is_busy && caller.commands == context->commands);
    varve_report_error(world, VARVE_ERR_LIMIT, "first");
    CHECK(!varve_binding_keep(world, &(varve_binding_keep_desc){.size = 1}));
    CHECK_ERROR(caller.error, VARVE_ERR_BUSY, "cannot keep a block");
    CHECK_EQ(varve_binding_drop(world, context->user), VARVE_ERR_BUSY);
    return VARVE_CONTINUE;
}

Test(binding, a_parallel_system_has_its_own_buffer_and_error) {
    varve_world *world = varve_world_create(NULL);
    const varve_caller outside = varve_binding_caller(world);
    CHECK(!varve_is_parallel(world) && !outside.is_busy && !outside.commands &&
          outside.error == varve_last_error(world));
    void *block = varve_binding_keep(world, &(varve_binding_keep_desc){.size = 1});
    CHECK_OK(world, varve_system_add(
                        world, &(varve_system_desc){.name = "look", .run = look_around, .user = block}));
    CHECK_FAILS(world, varve_step(world, 1), VARVE_ERR_PARTIAL, "first");
    varve_world_destroy(world);
}
