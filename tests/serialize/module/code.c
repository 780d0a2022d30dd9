/* What a reload does to systems, observers, behaviours, events and the hooks of stacks. */
#include "tests/serialize/module/game.h"

#include <string.h>

static game first, second, host;

static void start(void (*declare_first)(game *g, varve_world *world),
                  void (*declare_second)(game *g, varve_world *world)) {
    first = (game){.types = {narrow_number("Gold", 0)}, .declare = declare_first};
    second = (game){.types = {wide_number("Gold", 0)}, .declare = declare_second};
    host = (game){0};
}

static void add_system(game *g, varve_world *world, const char *name, const char *after) {
    varve_system_desc desc = game_system(g, name);
    desc.after[0] = after;
    varve_system_add(world, &desc);
}

/* ---- Systems ---- */

static void declare_b_after_a(game *g, varve_world *world) {
    add_system(g, world, "b", "a");
    add_system(g, world, "a", NULL);
}

static void declare_a_after_b(game *g, varve_world *world) {
    add_system(g, world, "a", "b");
    add_system(g, world, "b", NULL);
    add_system(g, world, "c", NULL);
}

WORLD_TEST(module_code, systems_are_replaced_in_their_places_among_the_hosts) {
    varve_world *world = f->world;
    start(declare_b_after_a, declare_a_after_b);
    add_system(&host, world, "early", NULL);
    CHECK_OK(world, game_load(world, &first));
    add_system(&host, world, "late", NULL);
    CHECK_TEXT(system_names(world), "early a b late");
    game_replace(world, &first, &second);
    CHECK_TEXT(system_names(world), "early b a c late");
    CHECK_OK(world, varve_step(world, 1));
    CHECK_TEXT(game_take(&second), "run run run");
    game_replace(world, &second, &first);
    CHECK_TEXT(system_names(world), "early a b late");
    CHECK_OK(world, varve_module_unload(world, "game"));
    CHECK_TEXT(system_names(world), "early late");
}

static void declare_timed(game *g, varve_world *world) {
    varve_system_desc desc = game_system(g, "timed");
    desc.interval = 3;
    desc.phase = "ai";
    varve_phase_add(world, "ai", VARVE_PHASE_UPDATE);
    varve_system_add(world, &desc);
}

WORLD_TEST(module_code, a_system_keeps_its_timer_and_phase_until_it_is_dropped) {
    varve_world *world = f->world;
    start(declare_timed, declare_timed);
    CHECK_OK(world, game_load(world, &first));
    CHECK_OK(world, varve_step(world, 2));
    game_replace(world, &first, &second);
    CHECK_OK(world, varve_step(world, 2));
    CHECK_TEXT(game_take(&second), "run");
    CHECK_OK(world, varve_module_unload(world, "game"));
    game_replace(world, &second, &first);
    CHECK_OK(world, varve_step(world, 2));
    CHECK_TEXT(game_take(&first), "");
}

static varve_verdict greet(varve_context *context, varve_iter *it) {
    for (size_t i = 0; i < it->count; i++) {
        game_note(context->user, "hello");
    }
    return VARVE_CONTINUE;
}

static void declare_greeter(game *g, varve_world *world) {
    varve_system_add(world, &(varve_system_desc){.name = "greeter",
                                                 .query = {.terms = {{g->ids[0], VARVE_ADDED}}},
                                                 .each = greet,
                                                 .user = g});
}

WORLD_TEST(module_code, a_system_does_not_see_again_what_its_forerunner_saw) {
    varve_world *world = f->world;
    start(declare_greeter, declare_greeter);
    first.types[0].flags = second.types[0].flags = VARVE_TRACK_ROWS;
    CHECK_OK(world, game_load(world, &first));
    spawn_numbered(world, first.ids[0], 2, NULL);
    CHECK_OK(world, varve_step(world, 1));
    CHECK_TEXT(game_take(&first), "hello hello");
    spawn_number(world, first.ids[0], 2);
    game_replace(world, &first, &second);
    CHECK_OK(world, varve_step(world, 1));
    CHECK_TEXT(game_take(&second), "hello");
}

static void declare_cycle(game *g, varve_world *world) {
    varve_phase_add(world, "ai", NULL);
    add_system(g, world, "a", "b");
    add_system(g, world, "b", "a");
}

static void declare_twice(game *g, varve_world *world) {
    add_system(g, world, "a", NULL);
    add_system(g, world, "a", NULL);
}

WORLD_TEST(module_code, a_bad_schedule_leaves_the_old_one) {
    varve_world *world = f->world;
    start(declare_b_after_a, declare_cycle);
    game_check_refused(world, &second, VARVE_ERR_CYCLE, "form a cycle");
    CHECK_TEXT(system_names(world), "");
    CHECK_OK(world, game_load(world, &first));
    game_check_refused(world, &second, VARVE_ERR_CYCLE, "form a cycle");
    second.declare = declare_twice;
    game_check_refused(world, &second, VARVE_ERR_EXISTS, "system 'a' already");
    add_system(&host, world, "c", NULL);
    second.declare = declare_a_after_b;
    game_check_refused(world, &second, VARVE_ERR_EXISTS, "system 'c' already");
    CHECK_TEXT(system_names(world), "a b c");
    CHECK_OK(world, varve_phase_add(world, "ai", NULL));
    CHECK_OK(world, varve_step(world, 1));
    CHECK_TEXT(game_take(&first), "run run");
}

/* ---- Events ---- */

static varve_verdict send_wide(varve_context *context) {
    const varve_component gold = varve_lookup(context->world, "Gold");
    const bool is_wide = varve_describe(context->world, gold)->size == sizeof(Wide);
    varve_context_send(context, gold, is_wide ? (const void *)&(Wide){1, 2} : &(int32_t){1});
    return VARVE_CONTINUE;
}

static varve_verdict count_events(varve_context *context) {
    game *g = context->user;
    game_note(g, (char[]){(char)('0' + varve_context_receive(context, g->ids[0]).count), 0});
    return VARVE_CONTINUE;
}

static void declare_reader(game *g, varve_world *world) {
    varve_system_add(world, &(varve_system_desc){
                                .name = "reader", .run = count_events, .user = g, .receives = {g->ids[0]}});
}

WORLD_TEST(module_code, pending_events_migrate_and_readers_keep_their_cursors) {
    varve_world *world = f->world;
    start(declare_reader, declare_reader);
    CHECK_OK(world, game_load(world, &first));
    const varve_component gold = first.ids[0];
    CHECK_OK(world, varve_system_add(world, &(varve_system_desc){.name = "sender",
                                                                 .run = send_wide,
                                                                 .sends = {gold},
                                                                 .before = {"reader"}}));
    CHECK_OK(world, varve_step(world, 1));
    CHECK_TEXT(game_take(&first), "1");
    CHECK_OK(world, varve_events_send(world, gold, &(int32_t){5}));

    game_replace(world, &first, &second);
    varve_events events = varve_events_read(world, gold, NULL);
    CHECK_EQ(events.count, 2);
    CHECK_EQ(((const Wide *)events.items)[1].number, 5);
    CHECK_OK(world, varve_step(world, 1));
    CHECK_TEXT(game_take(&second), "2");
    events = varve_events_read(world, gold, NULL);
    const Wide *last = (const Wide *)events.items + events.count - 1;
    CHECK(last->before == 1 && last->number == 2);
}

WORLD_TEST(module_code, an_event_with_no_fields_cannot_change_while_some_are_pending) {
    varve_world *world = f->world;
    first = (game){.types = {{.name = "Cargo", .size = 4}}};
    second = (game){.types = {{.name = "Cargo", .size = 8}}};
    CHECK_OK(world, game_load(world, &first));
    CHECK_OK(world, varve_events_send(world, first.ids[0], NULL));
    game_check_refused(world, &second, VARVE_ERR_MISMATCH, "no fields to migrate its pending events by");
    CHECK_OK(world, varve_events_advance(world));
    CHECK_OK(world, varve_events_advance(world));
    game_replace(world, &first, &second);
}

static void declare_local_reader(game *g, varve_world *world) {
    varve_system_add(
        world, &(varve_system_desc){
                   .name = "ear", .run = count_events, .user = g, .receives = {g->ids[0]}, .local = true});
}

WORLD_TEST(module_code, events_with_hooks_and_a_local_readers_copies_pass_to_the_next_build) {
    varve_world *world = f->world;
    first = (game){.declare = declare_local_reader};
    second = first;
    first.types[0] = game_owned(&first, &f->tokens, false);
    second.types[0] = game_owned(&second, &f->tokens, false);
    CHECK_OK(world, game_load(world, &first));
    CHECK_OK(world, varve_events_send(world, first.ids[0], &(Owned){.value = 7}));
    CHECK_OK(world, varve_step_simulation(world, 1));

    game_replace(world, &first, &second);
    CHECK_EQ(((const Owned *)varve_events_read(world, second.ids[0], NULL).items)->value, 7);
    CHECK_OK(world, varve_step_local(world, 1));
    CHECK(strchr(game_take(&second), '1'));

    first = (game){.declare = declare_local_reader};
    first.types[0] = game_owned(&first, &f->tokens, true);
    game_replace(world, &second, &first);
    CHECK_EQ(((const WideOwned *)varve_events_read(world, first.ids[0], NULL).items)->owned.value, 7);
    CHECK_OK(world, varve_step_local(world, 1));
    CHECK(strchr(game_take(&first), '0'));
}

/* ---- Observers ---- */

static void say(const varve_notice *notice, void *word) {
    (void)notice;
    game_note(&host, word);
}

static void observe_saying(varve_world *world, const char *word) {
    varve_observe(world,
                  &(varve_observer_desc){.events = VARVE_ON_ADD, .callback = say, .user = (void *)word});
}

static void declare_observer(game *g, varve_world *world) {
    const varve_observer_desc desc = game_observer(g, g->ids[0]);
    varve_observe(world, &desc);
    observe_saying(world, "old");
}

static void declare_observers(game *g, varve_world *world) {
    (void)g;
    observe_saying(world, "one");
    observe_saying(world, "two");
    observe_saying(world, "three");
}

WORLD_TEST(module_code, observers_are_replaced_in_their_places_and_hear_nothing_of_it) {
    varve_world *world = f->world;
    start(declare_observer, declare_observers);
    observe_saying(world, "early");
    CHECK_OK(world, game_load(world, &first));
    observe_saying(world, "late");
    spawn_number(world, first.ids[0], 1);
    CHECK_TEXT(game_take(&host), "early old late");
    game_replace(world, &first, &second);
    CHECK_TEXT(game_take(&host), "");
    varve_spawn(world, &(varve_value){second.ids[0], NULL}, 1);
    CHECK_TEXT(game_take(&host), "early one two three late");
}

/* ---- Behaviours ---- */

static void declare_behaviour(game *g, varve_world *world) {
    const varve_behaviour_desc desc = game_behaviour(g, g->ids[0]);
    add_system(g, world, "before", NULL);
    varve_behaviour_set(world, &(varve_behaviour_desc){.component = g->ids[0]});
    varve_behaviour_set(world, &desc);
    add_system(g, world, "after", NULL);
}

static varve_entity simulate_gold(varve_world *world) {
    const varve_entity root = spawn_number(world, first.ids[0], 1);
    CHECK_OK(world, varve_scene_set_root(world, root));
    CHECK_OK(world, varve_simulation_begin(world));
    return root;
}

WORLD_TEST(module_code, a_task_goes_on_in_the_new_build) {
    varve_world *world = f->world;
    start(declare_behaviour, declare_behaviour);
    CHECK_OK(world, game_load(world, &first));
    const varve_entity root = simulate_gold(world);
    CHECK_OK(world, varve_step(world, 1));
    CHECK_TEXT(game_take(&first), "begin run 0 run");
    game_replace(world, &first, &second);
    CHECK_OK(world, varve_step(world, 1));
    CHECK_OK(world, varve_destroy(world, root));
    CHECK_TEXT(game_take(&second), "run 1 run end");
}

WORLD_TEST(module_code, a_new_behaviour_begins_after_the_load_and_a_dropped_one_has_no_hooks) {
    varve_world *world = f->world;
    start(NULL, declare_behaviour);
    CHECK_OK(world, game_load(world, &first));
    const varve_entity root = simulate_gold(world);
    game_replace(world, &first, &second);
    CHECK_TEXT(game_take(&second), "begin");
    game_replace(world, &second, &first);
    CHECK_OK(world, varve_step(world, 1));
    CHECK(!varve_has_task(world, root, first.ids[0]));
    CHECK_OK(world, varve_destroy(world, root));
}

/* ---- Stacks ---- */

static bool accept(const varve_world *world, varve_entity stack, varve_entity other, void *user) {
    (void)world, (void)stack, (void)other;
    game_note(user, "rule");
    return true;
}

static void listen_to(const varve_stack_change *change, void *user) {
    (void)change;
    game_note(user, "heard");
}

static void declare_stacks(game *g, varve_world *world) {
    varve_stack_set_rules(world, varve_stack_component(world),
                          &(varve_stack_rules){.accepts = accept, .user = g});
    varve_stack_listen(world, &(varve_stack_listener_desc){.callback = listen_to, .user = g});
}

static void declare_stacks_and_fail(game *g, varve_world *world) {
    declare_stacks(g, world);
    varve_observe(world, NULL);
}

WORLD_TEST(module_code, the_rules_and_listeners_of_stacks_are_replaced) {
    varve_world *world = f->world;
    start(declare_stacks, declare_stacks_and_fail);
    CHECK_OK(world, game_load(world, &first));
    const varve_value parts[] = {{VARVE_PREFAB, NULL}, {varve_stack_component(world), NULL}};
    const varve_entity prefab = varve_spawn(world, parts, 2);
    const varve_entity a = varve_stack_create(world, prefab, 0, 5),
                       b = varve_stack_create(world, prefab, 0, 5);
    game_take(&first);
    game_check_refused(world, &second, VARVE_ERR_ARGUMENT, "an observer needs");
    CHECK_OK(world, varve_stack_merge(world, a, b, 1));
    CHECK_TEXT(game_take(&first), "rule rule heard heard");
    second.declare = declare_stacks;
    game_replace(world, &first, &second);
    CHECK_OK(world, varve_stack_merge(world, a, b, 1));
    CHECK_TEXT(game_take(&second), "rule rule heard heard");
    CHECK_OK(world, varve_module_unload(world, "game"));
    second.is_closed = true;
    CHECK_OK(world, varve_stack_merge(world, a, b, 1));
}

/* ---- Bad calls ---- */

static void declare_spawn(game *g, varve_world *world) {
    (void)g;
    varve_spawn(world, NULL, 0);
    varve_module_unload(world, "game");
}

static bool decline(varve_world *world, void *user) {
    return !game_setup(world, user);
}

static varve_verdict load_in_step(varve_context *context) {
    CHECK_FAILS(context->world, game_load(context->world, &first), VARVE_ERR_BUSY, "during a step");
    game_note(&host, "tried");
    return VARVE_CONTINUE;
}

WORLD_TEST(module_code, bad_calls_are_refused) {
    varve_world *world = f->world;
    start(declare_spawn, declare_reader);
    CHECK_EQ(varve_module_load(NULL, NULL, NULL), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_module_unload(NULL, "game"), VARVE_ERR_ARGUMENT);
    CHECK(!varve_module_is_loaded(NULL, "game") && !varve_module_is_loaded(world, NULL));
    CHECK_FAILS(world, varve_module_load(world, NULL, NULL), VARVE_ERR_ARGUMENT, "needs a set-up function");
    CHECK_FAILS(world, varve_module_load(world, &(varve_module_desc){.setup = game_setup}, NULL),
                VARVE_ERR_ARGUMENT, "a module needs a name");
    CHECK_FAILS(world, varve_module_unload(world, NULL), VARVE_ERR_ARGUMENT, "a module needs a name");
    game_check_refused(world, &first, VARVE_ERR_BUSY, "entity from inside a module's set-up");
    CHECK_FAILS(world, varve_module_load(world, &(varve_module_desc){"game", decline, &second}, NULL),
                VARVE_ERR_ARGUMENT, "its set-up returned false");
    CHECK(!varve_module_is_loaded(world, "game"));
    CHECK(!varve_lookup(world, "Gold").id && !varve_lookup(world, "varve.Events.Gold").id);
    CHECK_OK(world, varve_system_add(world, &(varve_system_desc){
                                                .name = "loader", .run = load_in_step, .exclusive = true}));
    varve_step(world, 1);
    CHECK_TEXT(game_take(&host), "tried");
}

static void count_error(const varve_error *error, void *count) {
    *(int *)count += strstr(error->message, "module's set-up") != NULL;
}

Test(module_code, the_hosts_error_callback_hears_a_set_up) {
    int count = 0;
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = count_error, .user = &count});
    start(declare_spawn, NULL);
    CHECK_EQ(game_load(world, &first), VARVE_ERR_BUSY);
    CHECK_EQ(count, 3);
    varve_world_destroy(world);
}
