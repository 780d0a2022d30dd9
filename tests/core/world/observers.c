/* Observers: what they hear, in what order, and what they may do about it. */
#include "tests/support/journal.h"
#include "tests/support/sample.h"

#include <string.h>

WORLD_TEST(observers, run_after_an_add_or_set_and_before_a_remove_with_the_value_readable) {
    const varve_component components[] = {f->health, f->buffer};
    const char *const expected[] = {
        "add 1 Health=1; set 1 Health=2; remove 1 Health=3; add 1 Health=4; remove 1 Health=4",
        "add 1 Buffer=1; set 1 Buffer=2; remove 1 Buffer=3; add 1 Buffer=4; remove 1 Buffer=4"};
    journal notices = {0};
    journal_observe(&notices, f->world, ALL_EVENTS, ANY_COMPONENT);
    const varve_entity entity = varve_create(f->world);
    for (size_t i = 0; i < LENGTH(components); i++) {
        const varve_component component = components[i];
        CHECK_OK(f->world, varve_add(f->world, entity, component, &(int32_t){1}));
        CHECK_EQ(varve_add(f->world, entity, component, NULL), VARVE_ERR_EXISTS);
        CHECK_OK(f->world, varve_set(f->world, entity, component, &(int32_t){2}));
        write_number(f->world, entity, component, 3);
        CHECK_OK(f->world, varve_remove(f->world, entity, component));
        CHECK_OK(f->world, varve_remove(f->world, entity, component));
        CHECK_OK(f->world, varve_set(f->world, entity, component, &(int32_t){4}));
        CHECK_OK(f->world, varve_take(f->world, entity, component, &(int32_t){0}));
        CHECK_OK(f->world, varve_resource_set(f->world, component, NULL));
        CHECK_TEXT(journal_take(&notices), expected[i]);
    }
}

WORLD_TEST(observers, hear_only_the_events_and_component_that_they_ask_for) {
    journal notices = {0};
    journal_observe(&notices, f->world, VARVE_ON_SET | VARVE_ON_DESTROY, f->score);
    const varve_entity healthy = spawn_number(f->world, f->health, 1),
                       scored = spawn_number(f->world, f->score, 2);
    CHECK_OK(f->world, varve_set(f->world, healthy, f->health, NULL));
    CHECK_OK(f->world, varve_set(f->world, scored, f->score, &(Score){3}));
    CHECK_OK(f->world, varve_destroy(f->world, healthy));
    CHECK_OK(f->world, varve_destroy(f->world, scored));
    CHECK_TEXT(journal_take(&notices), "set 2 Score=3; destroy 2 Score=3");
}

WORLD_TEST(observers, the_destroy_notice_comes_first_then_a_remove_notice_per_component_by_name) {
    const varve_value values[] = {{f->velocity, NULL}, {f->health, NULL}, {f->enemy, NULL}};
    const varve_entity entity = varve_spawn(f->world, values, LENGTH(values));
    journal notices = {0};
    journal_observe(&notices, f->world, VARVE_ON_REMOVE, ANY_COMPONENT);
    journal_observe(&notices, f->world, VARVE_ON_DESTROY, ANY_COMPONENT);
    CHECK_OK(f->world, varve_destroy(f->world, entity));
    CHECK_TEXT(journal_take(&notices), "destroy 1; remove 1 Enemy; remove 1 Health=100; remove 1 Velocity");
}

WORLD_TEST(observers, a_reshape_tells_of_removals_then_of_adds_and_sets_in_the_order_given) {
    const varve_value values[] = {{f->velocity, NULL}, {f->health, NULL}, {f->enemy, NULL}};
    const varve_entity entity = varve_spawn(f->world, values, LENGTH(values));
    journal notices = {0};
    journal_observe(&notices, f->world, ALL_EVENTS, ANY_COMPONENT);
    const varve_value set[] = {{f->score, &(Score){1}}, {f->health, &(Health){2}}, {f->frozen, NULL}};
    const varve_component remove[] = {f->velocity, f->target, f->enemy};
    CHECK_OK(f->world, varve_reshape(f->world, entity, set, LENGTH(set), remove, LENGTH(remove)));
    CHECK_TEXT(journal_take(&notices),
               "remove 1 Velocity; remove 1 Enemy; add 1 Score=1; set 1 Health=2; add 1 Frozen");
}

WORLD_TEST(observers, hear_of_each_entity_in_a_bulk_call) {
    varve_world *world = f->world;
    const varve_query *all = varve_query_get(world, NULL);
    journal notices = {0};
    journal_observe(&notices, world, ALL_EVENTS, ANY_COMPONENT);
    varve_entity entities[2];
    spawn_numbered(world, f->health, 2, entities);
    CHECK_TEXT(journal_take(&notices), "add 1 Health=0; add 2 Health=1");
    CHECK_OK(world, varve_add_all(world, all, f->enemy, NULL));
    CHECK_OK(world, varve_add_all(world, all, f->enemy, NULL));
    CHECK_TEXT(journal_take(&notices), "add 1 Enemy; add 2 Enemy");
    CHECK_OK(world, varve_remove_all(world, all, f->health));
    CHECK_TEXT(journal_take(&notices), "remove 1 Health=0; remove 2 Health=1");
    CHECK_OK(world, varve_destroy_all(world, all));
    CHECK_TEXT(journal_take(&notices), "destroy 1; remove 1 Enemy; destroy 2; remove 2 Enemy");
    CHECK(varve_ensure(world, varve_create(world), f->health) != NULL);
    CHECK_OK(world, varve_drain(world, f->health, NULL, &(Health){0}, 1));
    CHECK_TEXT(journal_take(&notices), "add 1 Health=100; destroy 1; remove 1 Health=100");
}

/* An observer that appends its letter to a shared string, and may end or start another. */
typedef struct speaker {
    char letter;
    char *spoken;
    varve_observer ends;
    struct speaker *starts;
} speaker;

static varve_observer listen_as(varve_world *world, speaker *who, varve_component component);

static void speak(const varve_notice *notice, void *user) {
    speaker *who = user;
    who->spoken[strlen(who->spoken)] = who->letter;
    varve_unobserve(notice->world, who->ends);
    for (int i = 0; who->starts && i < 40; i++) { /* enough to outgrow the list being walked */
        const varve_observer started = listen_as(notice->world, who->starts, ANY_COMPONENT);
        varve_unobserve(notice->world, i ? started : (varve_observer){0});
    }
    who->starts = NULL;
}

static varve_observer listen_as(varve_world *world, speaker *who, varve_component component) {
    return varve_observe(world,
                         &(varve_observer_desc){
                             .events = VARVE_ON_ADD, .component = component, .callback = speak, .user = who});
}

WORLD_TEST(observers, run_in_registration_order_and_unobserving_twice_is_fine) {
    char spoken[16] = "";
    speaker speakers[5];
    varve_observer observers[5];
    for (size_t i = 0; i < LENGTH(speakers); i++) {
        speakers[i] = (speaker){.letter = (char)('a' + i), .spoken = spoken};
        if (i == 4) {
            varve_unobserve(f->world, observers[1]);
        }
        observers[i] = listen_as(f->world, &speakers[i], i % 2 ? ANY_COMPONENT : f->health);
    }
    varve_unobserve(f->world, observers[1]);
    varve_unobserve(f->world, (varve_observer){777});
    spawn_number(f->world, f->health, 1);
    CHECK_TEXT(spoken, "acde");
}

WORLD_TEST(observers, one_ended_from_a_callback_stops_at_once) {
    char spoken[16] = "";
    speaker speakers[4];
    varve_observer observers[4];
    for (size_t i = 0; i < LENGTH(speakers); i++) {
        speakers[i] = (speaker){.letter = (char)('a' + i), .spoken = spoken};
        observers[i] = listen_as(f->world, &speakers[i], f->health);
    }
    speakers[0].ends = observers[0];
    speakers[1].ends = observers[2];
    spawn_numbered(f->world, f->health, 2, NULL);
    CHECK_TEXT(spoken, "abdbd");
}

WORLD_TEST(observers, one_added_from_a_callback_starts_with_the_next_notice) {
    char spoken[16] = "";
    speaker late = {.letter = 'b', .spoken = spoken},
            first = {.letter = 'a', .spoken = spoken, .starts = &late};
    listen_as(f->world, &first, f->health);
    spawn_numbered(f->world, f->health, 2, NULL);
    CHECK_TEXT(spoken, "aab");
}

WORLD_TEST(observers, a_desc_that_makes_no_sense_is_refused) {
    const varve_observer_desc descs[] = {
        {.events = VARVE_ON_ADD, .component = f->health},
        {.component = f->health, .callback = speak},
        {.events = VARVE_ON_ADD | VARVE_WRITE, .component = f->health, .callback = speak},
        {.events = VARVE_ON_ADD, .component = {777}, .callback = speak}};
    const char *const causes[] = {"callback", "event", "flag", "777"};
    for (size_t i = 0; i < LENGTH(descs); i++) {
        CHECK_REFUSED(f->world, varve_observe(f->world, &descs[i]).id, VARVE_ERR_ARGUMENT, causes[i]);
    }
    CHECK_REFUSED(f->world, varve_observe(f->world, NULL).id, VARVE_ERR_ARGUMENT, "an observer needs");
}

static void clamp_health(const varve_notice *notice, void *user) {
    (void)user;
    Health *health = varve_get_mut(notice->world, notice->entity, notice->component);
    health->points = health->points > FULL_HEALTH ? FULL_HEALTH : health->points;
}

WORLD_TEST(observers, may_write_through_get_mut) {
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_REMOVE,
                                                   .component = f->health,
                                                   .callback = clamp_health});
    const varve_entity entity = spawn_number(f->world, f->health, 500);
    CHECK_EQ(number_of(f->world, entity, f->health), FULL_HEALTH);
    write_number(f->world, entity, f->health, 500);
    Health taken;
    CHECK_OK(f->world, varve_take(f->world, entity, f->health, &taken));
    CHECK_EQ(taken.points, FULL_HEALTH);
}

typedef struct trespass {
    fixture *f;
    varve_world *other;
    varve_snapshot *snapshot;
    varve_commands *commands;
    int visits;
} trespass;

static void try_structural_calls(const varve_notice *notice, void *user) {
    trespass *with = user;
    const fixture *f = with->f;
    varve_world *world = notice->world;
    const varve_entity entity = notice->entity;
    const varve_query *all = varve_query_get(world, NULL);
    const varve_status busy = VARVE_ERR_BUSY;
    const char *cause = "from inside";
    Health out;
    CHECK_REFUSED(world, varve_create(world), busy, cause);
    CHECK_REFUSED(world, varve_create_at(world, 99), busy, cause);
    CHECK_REFUSED(world, varve_spawn(world, NULL, 0), busy, cause);
    CHECK_REFUSED(world, varve_ensure(world, entity, f->score), busy, cause);
    CHECK_REFUSED(world, VARVE_TAG(world, Late).id, busy, cause);
    CHECK_FAILS(world, varve_revive(world, entity + 99), busy, cause);
    CHECK_FAILS(world, varve_destroy(world, entity), busy, cause);
    CHECK_FAILS(world, varve_add(world, entity, f->score, NULL), busy, cause);
    CHECK_FAILS(world, varve_add(world, entity, f->buffer, NULL), busy, cause);
    CHECK_FAILS(world, varve_set(world, entity, f->health, NULL), busy, cause);
    CHECK_FAILS(world, varve_remove(world, entity, f->health), busy, cause);
    CHECK_FAILS(world, varve_take(world, entity, f->health, &out), busy, cause);
    CHECK_FAILS(world, varve_reshape(world, entity, NULL, 0, &f->health, 1), busy, cause);
    CHECK_FAILS(world, varve_spawn_many(world, NULL, 0, 1, NULL), busy, cause);
    CHECK_FAILS(world, varve_add_all(world, all, f->enemy, NULL), busy, cause);
    CHECK_FAILS(world, varve_remove_all(world, all, f->health), busy, cause);
    CHECK_FAILS(world, varve_destroy_all(world, all), busy, cause);
    CHECK_FAILS(world, varve_drain(world, f->health, NULL, NULL, 9), busy, cause);
    CHECK_FAILS(world, varve_set_parent(world, entity, 0), busy, cause);
    CHECK_FAILS(world, varve_insert_before(world, entity, entity), busy, cause);
    CHECK_FAILS(world, varve_resource_set(world, f->health, NULL), busy, cause);
    CHECK_FAILS(world, varve_resource_replace(world, f->health, NULL, NULL), busy, cause);
    CHECK_FAILS(world, varve_resource_take(world, f->health, &out), busy, cause);
    CHECK_FAILS(world, varve_resource_remove(world, f->health, NULL), busy, cause);
    CHECK_FAILS(world, varve_unregister(world, f->score), busy, cause);
    CHECK_FAILS(world, varve_world_clear(world), busy, cause);
    CHECK_FAILS(world, varve_world_compact(world), busy, cause);
    CHECK_FAILS(world, varve_world_swap(world, with->other), busy, cause);
    CHECK_FAILS(with->other, varve_world_swap(with->other, world), busy, cause);
    CHECK_FAILS(world, varve_snapshot_restore(world, with->snapshot, 0), busy, cause);
    CHECK_FAILS(world, varve_commands_apply(with->commands), busy, cause);
    CHECK_FAILS(world, varve_commands_apply(notice->commands), busy, cause);
    varve_world_destroy(world);
    CHECK_EQ(VARVE_TAG(world, Enemy).id, f->enemy.id);
    with->visits++;
}

WORLD_TEST(observers, a_structural_call_from_a_callback_is_refused) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, &(Health){1}));
    trespass with = {f, fixture_twin(f), varve_snapshot_take(f->world, 0), varve_commands_create(f->world),
                     0};
    varve_defer_create(with.commands);
    const uint64_t before = portrait(f->world);
    varve_observe(f->world, &(varve_observer_desc){.events = ALL_EVENTS,
                                                   .component = f->health,
                                                   .callback = try_structural_calls,
                                                   .user = &with});
    CHECK_OK(f->world, varve_set(f->world, entity, f->health, &(Health){1}));
    CHECK_OK(f->world, varve_destroy(f->world, spawn_number(f->world, f->health, 2)));
    CHECK_EQ(with.visits, 4);
    CHECK_EQ(portrait(f->world), before);
    CHECK_EQ(varve_commands_measure(with.commands).pending, 1);
    varve_snapshot_destroy(with.snapshot);
    varve_world_destroy(with.other);
}

/* A dying entity drops an Owned and takes its target with it. */
static void avenge(const varve_notice *notice, void *user) {
    const fixture *f = user;
    const Target *target = varve_get(notice->world, notice->entity, f->target);
    CHECK(varve_defer_spawn(notice->commands, &(varve_value){f->owned, &(Owned){.value = 7}}, 1) != 0);
    CHECK_EQ(varve_defer_destroy(notice->commands, target->entity), VARVE_OK);
    CHECK_EQ(varve_defer_set(notice->commands, notice->entity, f->owned, &(Owned){0}), VARVE_OK);
}

WORLD_TEST(observers, may_create_and_destroy_through_their_buffer_during_a_destroy) {
    varve_observe(f->world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_DESTROY, .component = f->target, .callback = avenge, .user = f});
    const varve_query *ring = QUERY(f->world, {f->target, VARVE_READ});
    for (size_t way = 0; way < 2; way++) {
        varve_entity entities[20];
        spawn_numbered(f->world, f->health, LENGTH(entities), entities);
        for (size_t i = 0; i < LENGTH(entities); i++) {
            CHECK_OK(f->world, varve_add(f->world, entities[i], f->target, &entities[(i + 1) % 20]));
        }
        CHECK_OK(f->world, way ? varve_destroy_all(f->world, ring) : varve_destroy(f->world, entities[4]));
        CHECK_EQ(varve_query_count(ring), 0);
        CHECK_EQ(varve_entity_count(f->world), 20 * (way + 1));
        CHECK_EQ(f->tokens.live, 20 * (way + 1));
    }
}

static void count_down(const varve_notice *notice, void *user) {
    const fixture *f = user;
    const int32_t left = number_of(notice->world, notice->entity, f->health);
    if (left > 0) {
        const varve_value values[] = {{f->health, &(Health){left - 1}}, {f->owned, &(Owned){0}}};
        CHECK(varve_defer_spawn(notice->commands, values, 2) != 0);
    }
}

WORLD_TEST(observers, a_chain_may_run_to_the_stated_depth_and_stops_there_as_partial) {
    varve_world *world = f->world;
    varve_observe(world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_ADD, .component = f->health, .callback = count_down, .user = f});
    CHECK_OK(world, varve_add(world, varve_create(world), f->health, &(Health){VARVE_MAX_REACTION_DEPTH}));
    CHECK_EQ(varve_entity_count(world), 1 + VARVE_MAX_REACTION_DEPTH);
    CHECK_OK(world, varve_world_clear(world));

    CHECK_FAILS(world, varve_add(world, varve_create(world), f->health, &(Health){INT32_MAX}),
                VARVE_ERR_PARTIAL, "128");
    CHECK_EQ(varve_entity_count(world), 1 + VARVE_MAX_REACTION_DEPTH);
    CHECK_EQ(f->tokens.live, VARVE_MAX_REACTION_DEPTH);
    CHECK_VALID(world);
    spawn_number(world, f->health, 0); /* nothing of the chain is left to run */
    CHECK_EQ(varve_entity_count(world), 2 + VARVE_MAX_REACTION_DEPTH);
}

static void set_twice(const varve_notice *notice, void *user) {
    if (++*(size_t *)user > 20000000) {
        FAIL("the chain does not stop");
    }
    for (int i = 0; i < 2; i++) {
        varve_defer_set(notice->commands, notice->entity, notice->component, NULL);
    }
}

Test(observers, an_endless_chain_that_branches_stops_too) {
    varve_world *world = varve_world_create(NULL);
    const varve_component health = VARVE_COMPONENT(world, Health);
    const varve_entity entity = spawn_number(world, health, 1);
    varve_observe(
        world, &(varve_observer_desc){
                   .events = VARVE_ON_SET, .component = health, .callback = set_twice, .user = &(size_t){0}});
    CHECK_FAILS(world, varve_set(world, entity, health, NULL), VARVE_ERR_PARTIAL, "observers");
    CHECK_VALID(world);
    varve_world_destroy(world);
}

static void toggle(const varve_notice *notice, void *user) {
    const fixture *f = user;
    CHECK_EQ(varve_defer_add(notice->commands, notice->entity, f->score, &(Score){9}), VARVE_OK);
    if (varve_has(notice->world, notice->entity, f->frozen)) {
        CHECK_EQ(varve_defer_destroy(notice->commands, notice->entity), VARVE_OK);
    }
}

WORLD_TEST(observers, ensure_answers_for_the_entity_as_reactions_left_it) {
    varve_observe(f->world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_ADD, .component = f->health, .callback = toggle, .user = f});
    const varve_entity moved = varve_create(f->world);
    const void *value = varve_ensure(f->world, moved, f->health);
    CHECK(value && value == varve_get(f->world, moved, f->health));
    CHECK_EQ(number_of(f->world, moved, f->score), 9);
    const varve_entity doomed = varve_spawn(f->world, &(varve_value){f->frozen, NULL}, 1);
    CHECK_REFUSED(f->world, varve_ensure(f->world, doomed, f->health), VARVE_ERR_STALE, "not alive");
}
