/* Starting and ending an inspector, and what it leaves alone. */
#include "tests/tools/inspector/client.h"

#include <math.h>
#include <string.h>

Test(inspector_life, refuses_bad_arguments_and_a_port_in_use) {
    client *c = client_open();
    varve_world *world = c->f.world;
    CHECK(!varve_inspector_create(NULL, NULL) && varve_inspector_poll(NULL));
    CHECK_TEXT(varve_inspector_url(NULL), "");
    varve_inspector_destroy(NULL);
    CHECK_REFUSED(world, varve_inspector_create(world, &(varve_inspector_desc){.step_delta = NAN}),
                  VARVE_ERR_ARGUMENT, "step_delta");
    counter_fail_at(&c->f.memory, 1);
    CHECK_REFUSED(world, varve_inspector_create(world, NULL), VARVE_ERR_MEMORY, "an inspector");
    client_start(c, &(varve_inspector_desc){.title = "A \"game\""});
    CHECK_REFUSED(world, varve_inspector_create(world, &(varve_inspector_desc){.port = (uint16_t)c->port}),
                  VARVE_ERR_IO, "is in use");
    CHECK_REPLY(c, get(c, "state"), 200, "'title':'A \\'game\\''");
    client_close(c);
}

Test(inspector_life, touches_nothing_without_a_client_and_lets_go_after_one) {
    client *c = client_open();
    varve_world *world = c->f.world;
    varve_spawn(world, &(varve_value){c->f.owned, NULL}, 1);
    client_start(c, NULL);
    const size_t allocations = c->f.memory.allocations;
    const uint64_t tick = varve_mark(world);
    for (int i = 0; i < 100; i++) {
        client_poll(c);
    }
    CHECK(c->f.memory.allocations == allocations && varve_mark(world) == tick + 1);

    const uint64_t checksum = varve_checksum(world, 0);
    CHECK_REPLY(c, get(c, "rows"), 200, "'total':1");
    CHECK_EQ(varve_world_measure(world).snapshot_count, 1);
    for (size_t turn = 0; varve_world_measure(world).snapshot_count > 0; turn++) {
        CHECK_LE(turn, 200000);
        client_poll(c);
    }
    CHECK_EQ(varve_checksum(world, 0), checksum);
    CHECK_OK(world, varve_unregister(world, c->f.owned));
    CHECK_REPLY(c, get(c, "rows"), 200, "'components':[]");
    client_close(c);
}

Test(inspector_life, answers_about_a_moment_without_the_game) {
    client *c = client_open();
    client_start(c, NULL);
    varve_create(c->f.world);
    get(c, "state");
    const unsigned moment = (unsigned)reply_number(c, "moment");
    get(c, "state");
    CHECK_EQ(reply_number(c, "moment"), moment);
    varve_create(c->f.world);
    c->is_stuck = true;
    CHECK_REPLY(c, get(c, "rows?moment=%u", moment), 200, "'total':1");
    c->is_stuck = false;
    CHECK_REPLY(c, get(c, "rows"), 200, "'total':2");
    CHECK_REPLY(c, get(c, "rows?moment=%u", moment), 200, "'total':2");
    client_close(c);
}

Test(inspector_life, may_outlive_its_world) {
    client *c = client_open();
    varve_spawn(c->f.world, &(varve_value){c->f.owned, NULL}, 1);
    client_start(c, &(varve_inspector_desc){.allow_edits = true});
    CHECK_REPLY(c, get(c, "rows"), 200, "'total':1");
    CHECK_REPLY(c, post(c, "", "pause"), 200, "{}");
    varve_world_destroy(c->f.world);
    c->f.world = NULL;
    CHECK_REPLY(c, get(c, "state"), 503, "the world has been destroyed");
    client_close(c);
}

static varve_verdict ask_in_exclusive(varve_context *context) {
    client *c = context->user;
    CHECK_REPLY(c, get(c, "systems"), 200, "'name':'exclusive'");
    CHECK_REPLY(c, get(c, "rows"), 200, "'total':0");
    CHECK_REPLY(c, post(c, "", "step"), 409, "inside a step");
    return VARVE_CONTINUE;
}

static varve_verdict ask_in_parallel(varve_context *context) {
    client *c = context->user;
    CHECK_REPLY(c, get(c, "state"), 503, "not calling");
    return VARVE_CONTINUE;
}

Test(inspector_life, a_poll_works_in_an_exclusive_system_and_does_nothing_in_another) {
    client *c = client_open();
    client_start(c, &(varve_inspector_desc){.allow_edits = true});
    varve_system_add(
        c->f.world,
        &(varve_system_desc){.name = "exclusive", .run = ask_in_exclusive, .user = c, .exclusive = true});
    varve_system_add(c->f.world, &(varve_system_desc){.name = "parallel", .run = ask_in_parallel, .user = c});
    CHECK_OK(c->f.world, varve_step(c->f.world, 1));
    client_close(c);
}

Test(inspector_life, reads_a_world_that_has_no_snapshots_in_the_poll) {
    client *c = client_open();
    varve_world *world = c->f.world;
    varve_component_desc desc = owned_desc(&c->f.tokens, "Unique");
    desc.copy = NULL;
    const varve_component unique = varve_register(world, &desc);
    const varve_component mark =
        varve_register(world, &(varve_component_desc){.name = "Mark", .flags = VARVE_SPARSE});
    varve_history *history = varve_history_create(world, NULL);
    varve_history_record(history, 1);
    const Owned value = owned_make(&c->f.tokens, 7);
    const varve_entity entity = varve_spawn(world, (varve_value[]){{unique, &value}, {mark, NULL}}, 2);
    varve_set_name(world, entity, "only");
    varve_resource_set(world, c->f.health, NULL);
    client_start(c, &(varve_inspector_desc){.history = history});
    CHECK_REPLY(c, get(c, "state"), 200, "'entities':1");
    CHECK_REPLY(c, get(c, "rows?search=value=7&query=Mark, ?Enemy"), 200,
                "'absent':['Enemy'],'rows':[{'id':'1v0','name':'only'");
    CHECK_REPLY(c, get(c, "entity?entity=1v0"), 200, "{'name':'value','kind':'i32','text':'7'}");
    CHECK_REPLY(c, get(c, "resources"), 200, "'text':'100'");
    CHECK_REPLY(c, get(c, "archetypes"), 200, "'count':1,'row_size':24,'owned':4");
    CHECK_REPLY(c, get(c, "change?component=Health"), 200, "{'previous':1}");
    CHECK_REPLY(c, get(c, "diff?from=1"), 409, "move-only");
    CHECK_EQ(varve_last_error(world)->status, VARVE_OK);
    varve_history_destroy(history);
    client_close(c);
}

Test(inspector_life, survives_a_world_without_memory) {
    client *c = client_open();
    varve_world *world = c->f.world;
    const varve_entity entity = varve_create(world);
    varve_set_name(world, entity, "old");
    varve_undo_stack *stack = varve_undo_create(world, NULL);
    client_start(c, &(varve_inspector_desc){.allow_edits = true, .undo = stack});
    for (size_t nth = 1; c->status != 200; nth++) {
        CHECK_TEXT(varve_name(world, entity), "old");
        counter_fail_at(&c->f.memory, nth);
        CHECK(post(c, "\"new\"", "set?entity=1v0&component=varve.Name&field=text") == 200 ||
              c->status == 503);
        counter_recover(&c->f.memory);
    }
    CHECK_TEXT(varve_name(world, entity), "new");
    varve_undo_destroy(stack);
    varve_inspector_destroy(c->inspector);

    client_start(c, NULL);
    counter_fail_from(&c->f.memory, 1);
    CHECK_REPLY(c, get(c, "rows"), 503, "memory");
    counter_recover(&c->f.memory);
    CHECK_REPLY(c, get(c, "rows"), 200, "'name':'new'");
    client_close(c);
}
