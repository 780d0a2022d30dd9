/* Observers of queries. The model test holds them to a scan after every operation. */
#include "tests/support/sample.h"
#include "tests/support/transcript.h"

enum {
    CROSSINGS = VARVE_ON_ENTER | VARVE_ON_LEAVE
};

#define CHECK_HEARD(expected) CHECK_TEXT(transcript_take(&heard), expected)

static varve_component add_type(varve_world *world, const char *name, uint32_t flags) {
    static const varve_field field = VARVE_FIELD(Health, points, VARVE_I32);
    return varve_register(
        world, &(varve_component_desc){
                   .name = name, .size = sizeof(Health), .flags = flags, .fields = &field, .field_count = 1});
}

static varve_entity spawn_mover(const fixture *f) {
    return varve_spawn(f->world, (varve_value[]){{f->position, NULL}, {f->velocity, NULL}}, 2);
}

static varve_observer follow_movers(const fixture *f, transcript *heard, uint32_t events) {
    return FOLLOW(f->world, heard, events, {f->position, VARVE_READ}, {f->velocity, VARVE_READ},
                  {f->frozen, VARVE_WITHOUT});
}

WORLD_TEST(query_observers, an_entity_enters_and_leaves_once_however_many_components_change) {
    varve_world *world = f->world;
    transcript heard = {0};
    follow_movers(f, &heard, CROSSINGS);
    const varve_entity mover = spawn_mover(f), other = varve_create(world);
    const varve_value both[] = {{f->position, NULL}, {f->velocity, NULL}};
    CHECK_OK(world, varve_reshape(world, other, both, 2, NULL, 0));
    CHECK_HEARD("enter 1; enter 2");
    CHECK_OK(world, varve_reshape(world, other, NULL, 0, (varve_component[]){f->position, f->velocity}, 2));
    CHECK_HEARD("leave 2");

    for (int round = 0; round < 2; round++) { /* the second has tables and edges for the short paths */
        CHECK_OK(world, varve_add(world, mover, f->frozen, NULL));
        CHECK_OK(world, varve_remove(world, mover, f->frozen));
        CHECK_OK(world, varve_remove(world, mover, f->velocity));
        CHECK_OK(world, varve_set(world, mover, f->velocity, &(Velocity){1, 0}));
        CHECK_OK(world, varve_add(world, mover, f->enemy, NULL));
        CHECK_OK(world, varve_remove(world, mover, f->enemy));
        CHECK_OK(world, varve_destroy(world, spawn_mover(f)));
        CHECK_HEARD("leave 1; enter 1; leave 1; enter 1; enter 3; leave 3");
    }
    /* It would match halfway, with what it gains and without what it loses. */
    CHECK_OK(world, varve_add(world, other, f->position, NULL));
    CHECK_OK(world, varve_reshape(world, other, &both[1], 1, &f->position, 1));
    CHECK_HEARD("");
}

WORLD_TEST(query_observers, one_prefab_and_its_instance_make_one_body) {
    varve_world *world = f->world;
    transcript heard = {0};
    follow_movers(f, &heard, CROSSINGS);
    const varve_entity prefab = varve_spawn(
        world, (varve_value[]){{f->position, NULL}, {f->velocity, NULL}, {VARVE_PREFAB, NULL}}, 3);
    CHECK(varve_clone(world, prefab, 0));
    const varve_entity instance = varve_instantiate(world, prefab, 0);
    CHECK_HEARD("enter 3");
    CHECK_OK(world, varve_set_enabled(world, instance, false));
    CHECK_HEARD("leave 3");
    CHECK_OK(world, varve_destroy(world, instance));
    CHECK_HEARD("");

    FOLLOW(world, &heard, CROSSINGS, {f->position, VARVE_READ}, {VARVE_PREFAB, VARVE_READ});
    CHECK_OK(world, varve_set_prefab(world, prefab, false));
    CHECK_HEARD("leave 1; enter 1");
}

WORLD_TEST(query_observers, they_hear_before_others_of_what_goes_and_after_them_of_what_comes) {
    varve_world *world = f->world;
    transcript heard = {0};
    FOLLOW(world, &heard, CROSSINGS | VARVE_ON_DESTROY, {f->health, VARVE_READ});
    CHECK(varve_observe(world, &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_REMOVE,
                                                      .callback = transcribe,
                                                      .user = &heard})
              .id);
    CHECK_OK(world, varve_destroy(world, spawn_number(world, f->health, 1)));
    CHECK_HEARD("add 1 Health; enter 1; destroy 1; leave 1; remove 1 Health");
}

static void note_health(const varve_notice *notice, void *user) {
    *(int32_t *)user = number_of(notice->world, notice->entity, varve_lookup(notice->world, "Health"));
}

WORLD_TEST(query_observers, what_is_removed_can_still_be_read) {
    int32_t last = 0;
    CHECK(varve_observe_query(
              f->world, &(varve_query_desc){.terms = {{f->health, VARVE_READ}}},
              &(varve_observer_desc){.events = VARVE_ON_LEAVE, .callback = note_health, .user = &last})
              .id);
    CHECK_OK(f->world, varve_remove(f->world, spawn_number(f->world, f->health, 42), f->health));
    CHECK_EQ(last, 42);
}

WORLD_TEST(query_observers, a_query_that_requires_nothing_hears_of_empty_entities) {
    varve_world *world = f->world;
    transcript heard = {0};
    CHECK(varve_create(world) && varve_create(world));
    varve_snapshot *before = varve_snapshot_take(world, 0);
    FOLLOW(world, &heard, CROSSINGS, {f->enemy, VARVE_WITHOUT});
    const varve_entity empty = varve_create(world);
    CHECK(varve_create_at(world, 9));
    CHECK_OK(world, varve_destroy(world, empty));
    CHECK_OK(world, varve_revive(world, empty));
    CHECK_OK(world, varve_destroy(world, varve_entity_at(world, 1)));
    CHECK_HEARD("enter 3; enter 9; leave 3; enter 3; leave 1");
    CHECK_OK(world, varve_destroy(world, empty));
    CHECK_OK(world, varve_snapshot_restore(world, before, VARVE_RESTORE_NOTIFY));
    CHECK_HEARD("leave 3; leave 9; enter 1");
    varve_snapshot_destroy(before);
}

WORLD_TEST(query_observers, any_terms_count_as_one) {
    varve_world *world = f->world;
    transcript heard = {0};
    FOLLOW(world, &heard, CROSSINGS, {f->health, VARVE_ANY}, {f->buffer, VARVE_ANY},
           {f->score, VARVE_OPTIONAL});
    const varve_entity entity = varve_spawn(world, (varve_value[]){{f->health, NULL}, {f->buffer, NULL}}, 2);
    CHECK_OK(world, varve_remove(world, entity, f->health));
    CHECK_OK(world, varve_reshape(world, entity, &(varve_value){f->health, NULL}, 1, &f->buffer, 1));
    CHECK_HEARD("enter 1");
    CHECK_OK(world, varve_reshape(world, entity, &(varve_value){f->score, NULL}, 1, &f->health, 1));
    CHECK_HEARD("leave 1");
}

WORLD_TEST(query_observers, a_set_is_heard_only_of_an_entity_that_matches_throughout) {
    varve_world *world = f->world;
    transcript heard = {0};
    transcript_follow(&heard, world, CROSSINGS | VARVE_ON_SET, VARVE_OBSERVE_OLD_VALUE,
                      &(varve_query_desc){.terms = {{f->health, VARVE_READ}, {f->enemy, VARVE_READ}}});
    const varve_entity entity = varve_spawn(world, (varve_value[]){{f->health, NULL}, {f->score, NULL}}, 2);
    CHECK_OK(world, varve_set(world, entity, f->health, &(Health){1}));
    CHECK_OK(world, varve_reshape(world, entity, (varve_value[]){{f->health, &(Health){2}}, {f->enemy, NULL}},
                                  2, NULL, 0));
    CHECK_OK(world, varve_set(world, entity, f->health, &(Health){3}));
    CHECK_OK(world, varve_set(world, entity, f->score, &(Score){1}));
    CHECK_OK(world, varve_field_set_int(world, entity, "Health.points", 4));
    CHECK_OK(world, varve_reshape(world, entity, &(varve_value){f->health, NULL}, 1, &f->enemy, 1));
    CHECK_HEARD("enter 1; set 1 Health 2>3; set 1 Health 3>4; leave 1");
}

WORLD_TEST(query_observers, bulk_calls_and_a_clear_tell_of_each_entity) {
    varve_world *world = f->world;
    const varve_component wet = add_type(world, "Wet", VARVE_SPARSE);
    transcript heard = {0};
    FOLLOW(world, &heard, CROSSINGS, {f->health, VARVE_READ}, {f->frozen, VARVE_WITHOUT},
           {wet, VARVE_WITHOUT});
    spawn_numbered(world, f->health, 2, NULL);
    CHECK_HEARD("enter 1; enter 2");
    const varve_query *all = QUERY(world, {f->health, VARVE_READ});
    const varve_component hiding[] = {f->frozen, wet};
    for (size_t i = 0; i < LENGTH(hiding); i++) {
        CHECK_OK(world, varve_add_all(world, all, hiding[i], NULL));
        CHECK_HEARD("leave 1; leave 2");
        CHECK_OK(world, varve_remove_all(world, all, hiding[i]));
        CHECK_HEARD("enter 1; enter 2");
    }
    CHECK_OK(world, varve_world_clear(world));
    CHECK_HEARD("leave 1; leave 2");
}

WORLD_TEST(query_observers, an_undo_tells_only_of_the_net_change) {
    varve_world *world = f->world;
    const varve_entity stays = spawn_mover(f), freezes = spawn_mover(f), dies = spawn_mover(f);
    varve_undo_stack *edits = varve_undo_create(world, NULL);
    CHECK_OK(world, varve_add(world, stays, f->enemy, NULL));
    CHECK_OK(world, varve_add(world, freezes, f->frozen, NULL));
    CHECK(spawn_mover(f));
    CHECK_OK(world, varve_destroy(world, dies));
    CHECK_OK(world, varve_undo_commit(edits, "edit"));
    transcript heard = {0};
    follow_movers(f, &heard, CROSSINGS);
    CHECK_OK(world, varve_undo(edits, VARVE_RESTORE_NOTIFY));
    CHECK_HEARD("leave 4; enter 2; enter 3");
    CHECK_OK(world, varve_redo(edits, 0));
    CHECK_HEARD("");
    varve_undo_destroy(edits);
}

WORLD_TEST(query_observers, loading_and_adopting_tell_of_what_arrives) {
    const varve_component shield = add_type(f->world, "Shield", VARVE_TOGGLE);
    varve_entity shielded[2];
    spawn_numbered(f->world, shield, 2, shielded);
    CHECK_OK(f->world, varve_toggle(f->world, shielded[0], shield, false));
    varve_content *content = varve_content_capture(f->world, NULL);
    varve_world *editor = varve_world_create(NULL);
    CHECK_OK(editor, varve_content_load(editor, content, NULL));
    const varve_component known = add_type(editor, "Shield", VARVE_TOGGLE);
    transcript heard = {0};
    FOLLOW(editor, &heard, CROSSINGS, {known, VARVE_WITHOUT});
    CHECK_OK(editor, varve_adopt_unknown(editor, NULL));
    CHECK_HEARD("leave 2");
    CHECK_OK(editor, varve_content_load(editor, content, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_HEARD("leave 1; enter 1");
    varve_world_destroy(editor);
    varve_content_destroy(content);
}

/* ---- What is there already ---- */

static void make_an_enemy(const varve_notice *notice, void *user) {
    CHECK_OK(notice->world,
             varve_defer_add(notice->commands, notice->entity, *(varve_component *)user, NULL));
}

WORLD_TEST(query_observers, one_can_start_with_what_is_there) {
    varve_world *world = f->world;
    transcript heard = {0}, earlier = {0};
    varve_entity entities[3];
    spawn_numbered(world, f->health, 3, entities);
    CHECK_OK(world, varve_set_enabled(world, entities[2], false));
    CHECK_OK(world, varve_add(world, entities[1], f->buffer, NULL));
    const varve_query_desc healthy = {.terms = {{f->health, VARVE_READ}}};
    transcript_follow(&earlier, world, CROSSINGS, 0, &healthy);
    transcript_follow(&heard, world, CROSSINGS, VARVE_OBSERVE_EXISTING, &healthy);
    CHECK_HEARD("enter 1; enter 2");
    CHECK_TEXT(transcript_take(&earlier), "");

    varve_observer_desc desc = {.events = VARVE_ON_ADD,
                                .component = f->buffer,
                                .callback = transcribe,
                                .user = &heard,
                                .flags = VARVE_OBSERVE_EXISTING};
    CHECK(varve_observe(world, &desc).id);
    CHECK_HEARD("add 2 Buffer");
    CHECK_OK(world, varve_destroy(world, entities[2]));
    desc.component.id = 0;
    varve_unobserve(world, varve_observe(world, &desc));
    CHECK_HEARD("add 1 Health; add 2 Health; add 2 Buffer");

    desc = (varve_observer_desc){.events = VARVE_ON_ENTER,
                                 .callback = make_an_enemy,
                                 .user = &f->enemy,
                                 .flags = VARVE_OBSERVE_EXISTING};
    CHECK(varve_observe_query(world, &healthy, &desc).id);
    CHECK_EQ(varve_count(world, f->enemy), 2);
}

/* ---- Toggles ---- */

WORLD_TEST(query_observers, a_component_that_is_off_counts_as_absent) {
    varve_world *world = f->world;
    const varve_component awake = add_type(world, "Awake", VARVE_TOGGLE);
    const varve_entity entity = spawn_number(world, awake, 0);
    transcript heard = {0}, asleep = {0}, either = {0};
    FOLLOW(world, &heard, CROSSINGS, {awake, VARVE_READ});
    FOLLOW(world, &asleep, CROSSINGS, {awake, VARVE_WITHOUT});
    FOLLOW(world, &either, CROSSINGS, {awake, VARVE_INCLUDE_OFF});
    varve_snapshot *on = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_toggle(world, entity, awake, false));
    CHECK_OK(world, varve_toggle(world, entity, awake, false));
    CHECK_OK(world, varve_toggle(world, entity, awake, true));
    CHECK_OK(world, varve_toggle_all(world, QUERY(world, {awake, VARVE_READ}), awake, false));
    CHECK_OK(world, varve_snapshot_restore(world, on, VARVE_RESTORE_NOTIFY));
    CHECK_OK(world, varve_toggle(world, entity, awake, false));
    CHECK_OK(world, varve_remove(world, entity, awake));
    CHECK_HEARD("leave 1; enter 1; leave 1; enter 1; leave 1");
    CHECK_TEXT(transcript_take(&asleep), "enter 1; leave 1; enter 1; leave 1; enter 1");
    CHECK_TEXT(transcript_take(&either), "leave 1");
    varve_snapshot_destroy(on);
}

static void fall_asleep(const varve_notice *notice, void *user) {
    const varve_component awake = *(varve_component *)user;
    CHECK_FAILS(notice->world, varve_toggle(notice->world, notice->entity, awake, false), VARVE_ERR_BUSY,
                "use varve_defer_toggle");
    CHECK_OK(notice->world, varve_defer_toggle(notice->commands, notice->entity, awake, false));
}

WORLD_TEST(query_observers, a_callback_must_defer_a_toggle_that_is_followed) {
    varve_component awake = add_type(f->world, "Awake", VARVE_TOGGLE);
    transcript heard = {0};
    FOLLOW(f->world, &heard, CROSSINGS, {awake, VARVE_READ});
    CHECK(varve_observe_query(
              f->world, &(varve_query_desc){.terms = {{awake, VARVE_READ}}},
              &(varve_observer_desc){.events = VARVE_ON_ENTER, .callback = fall_asleep, .user = &awake})
              .id);
    CHECK_OK(f->world, varve_toggle(f->world, spawn_number(f->world, awake, 0), awake, true));
    CHECK_HEARD("enter 1; leave 1; enter 1; leave 1");
}

typedef struct switches {
    varve_world *world;
    varve_component awake, armed;
} switches;

/* Slots 1, 4 and so on lose both, slots 2, 5 and so on lose one and get it back, and the rest stay. */
static void flip_some(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    (void)commands, (void)worker;
    const switches *both = user;
    for (size_t i = 0; i < it->count; i++) {
        const uint32_t kind = varve_slot(it->entities[i]) % 3;
        varve_toggle(both->world, it->entities[i], both->awake, kind == 0);
        varve_toggle(both->world, it->entities[i], kind == 1 ? both->armed : both->awake, kind != 1);
    }
}

WORLD_TEST(query_observers, toggles_on_threads_are_heard_afterwards_by_slot) {
    varve_world *world = f->world;
    switches both = {world, add_type(world, "Awake", VARVE_TOGGLE), add_type(world, "Armed", VARVE_TOGGLE)};
    const varve_column columns[] = {{both.awake, NULL, 0}, {both.armed, NULL, 0}};
    CHECK_OK(world, varve_spawn_many(world, columns, 2, 10, NULL));
    const varve_query_desc terms = {.terms = {{both.awake, VARVE_WRITE}, {both.armed, VARVE_WRITE}}};
    transcript heard = {0};
    transcript_follow(&heard, world, CROSSINGS, 0, &terms);
    CHECK(varve_observe_query(
              world, &terms,
              &(varve_observer_desc){.events = VARVE_ON_LEAVE, .callback = make_an_enemy, .user = &f->enemy})
              .id);
    varve_thread_pool *pool = varve_thread_pool_create(NULL);
    const varve_jobs jobs = varve_thread_pool_jobs(pool);
    const varve_query *query = varve_query_get(world, &terms);
    CHECK_OK(world, varve_each_parallel(varve_query_iter(query), &jobs, flip_some, &both));
    CHECK_HEARD("leave 1; leave 4; leave 7; leave 10");
    CHECK_EQ(varve_count(world, f->enemy), 4);
    CHECK_OK(world, varve_each_parallel(varve_query_iter(query), &jobs, flip_some, &both));
    CHECK_HEARD("");
    varve_thread_pool_destroy(pool);
}

static varve_verdict doze(varve_context *context, varve_iter *it) {
    for (size_t i = 0; i < it->count; i++) {
        varve_toggle(context->world, it->entities[i], *(varve_component *)context->user, false);
    }
    return VARVE_CONTINUE;
}

WORLD_TEST(query_observers, a_system_may_toggle_what_is_followed) {
    varve_world *world = f->world;
    varve_component awake = add_type(world, "Awake", VARVE_TOGGLE);
    spawn_numbered(world, awake, 2, NULL);
    transcript heard = {0};
    FOLLOW(world, &heard, CROSSINGS, {awake, VARVE_READ});
    CHECK_OK(world, varve_system_add(world, &(varve_system_desc){.name = "doze",
                                                                 .query.terms = {{awake, VARVE_WRITE}},
                                                                 .each = doze,
                                                                 .user = &awake}));
    CHECK_OK(world, varve_step(world, 1));
    CHECK_HEARD("leave 1; leave 2");
}

/* ---- Ending, and refusals ---- */

WORLD_TEST(query_observers, one_ends_when_asked_to_or_with_a_type_of_its_terms) {
    varve_world *world = f->world;
    transcript heard = {0};
    const varve_observer first = follow_movers(f, &heard, CROSSINGS);
    follow_movers(f, &heard, CROSSINGS);
    varve_unobserve(world, first);
    CHECK(spawn_mover(f));
    CHECK_OK(world, varve_unregister(world, f->frozen));
    CHECK(spawn_mover(f));
    CHECK_HEARD("enter 1");
}

static bool follow_health(varve_world *world, void *heard) {
    return FOLLOW(world, heard, CROSSINGS, {varve_lookup(world, "Health"), VARVE_READ}).id != 0;
}

WORLD_TEST(query_observers, a_reload_replaces_those_of_a_module) {
    transcript heard = {0}, old = {0};
    varve_module_desc module = {.name = "game", .setup = follow_health, .user = &old};
    CHECK_OK(f->world, varve_module_load(f->world, &module, NULL));
    module.user = &heard;
    CHECK_OK(f->world, varve_module_load(f->world, &module, NULL));
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    CHECK_OK(f->world, varve_module_unload(f->world, "game"));
    CHECK_OK(f->world, varve_destroy(f->world, entity));
    CHECK_HEARD("enter 1");
    CHECK_TEXT(transcript_take(&old), "");
}

static void observe_from_inside(const varve_notice *notice, void *user) {
    const varve_observer_desc desc = {
        .events = VARVE_ON_ENTER, .callback = transcribe, .user = user, .flags = VARVE_OBSERVE_EXISTING};
    CHECK_REFUSED(notice->world, varve_observe_query(notice->world, &(varve_query_desc){0}, &desc).id,
                  VARVE_ERR_BUSY, "VARVE_OBSERVE_EXISTING");
    transcribe(notice, user);
}

WORLD_TEST(query_observers, what_cannot_be_followed_is_refused_by_name) {
    varve_world *world = f->world;
    CHECK(add_type(world, "Awake", VARVE_TOGGLE).id);
    const varve_term health = {f->health, VARVE_READ};
    const struct {
        varve_term term;
        varve_observer_desc desc;
        const char *cause;
    } cases[] = {
        {{f->health, VARVE_FROM_PARENT},
         {.events = CROSSINGS},
         "term 0, component 'Health': it looks in another"},
        {{f->health, VARVE_FROM_ANCESTOR}, {.events = CROSSINGS}, "another entity"},
        {{f->health, VARVE_CHANGED}, {.events = CROSSINGS}, "VARVE_CHANGED"},
        {{f->health, VARVE_ADDED}, {.events = CROSSINGS}, "VARVE_ADDED"},
        {{varve_lookup(world, "varve.Off.Awake"), VARVE_READ}, {.events = CROSSINGS}, "is a switch"},
        {{{999}, VARVE_READ}, {.events = CROSSINGS}, "unknown component 999"},
        {health, {.events = 0}, "such as VARVE_ON_ENTER"},
        {health, {.events = VARVE_ON_ADD}, "not VARVE_ON_ADD"},
        {health, {.events = CROSSINGS, .component = f->health}, "no `component`"},
        {health, {.events = CROSSINGS, .flags = VARVE_ON_ENTER}, "not for an observer"},
        {health, {.events = CROSSINGS, .flags = VARVE_OBSERVE_OLD_VALUE}, "needs the event VARVE_ON_SET"},
        {health,
         {.events = VARVE_ON_LEAVE, .flags = VARVE_OBSERVE_EXISTING},
         "needs the event VARVE_ON_ENTER"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        varve_observer_desc desc = cases[i].desc;
        desc.callback = transcribe;
        CHECK_REFUSED(world,
                      varve_observe_query(world, &(varve_query_desc){.terms = {cases[i].term}}, &desc).id,
                      VARVE_ERR_ARGUMENT, cases[i].cause);
    }
    transcript heard = {0};
    const varve_observer_desc desc = {
        .events = VARVE_ON_ENTER, .callback = observe_from_inside, .user = &heard};
    CHECK_REFUSED(world, varve_observe_query(world, NULL, &desc).id, VARVE_ERR_ARGUMENT, "NULL");
    CHECK_REFUSED(world, varve_observe(world, &desc).id, VARVE_ERR_ARGUMENT, "use varve_observe_query");
    CHECK(varve_observe_query(world, &(varve_query_desc){0}, &desc).id && varve_create(world));
    CHECK_HEARD("enter 1");
}

WORLD_TEST(query_observers, a_call_that_runs_out_of_memory_tells_nobody) {
    varve_world *world = f->world;
    transcript heard = {0};
    spawn_numbered(world, f->health, 300, NULL);
    FOLLOW(world, &heard, VARVE_ON_LEAVE, {f->health, VARVE_READ}, {f->frozen, VARVE_WITHOUT});
    const varve_query *all = QUERY(world, {f->health, VARVE_READ});
    for (size_t nth = 1;; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_add_all(world, all, f->frozen, NULL);
        counter_recover(&f->memory);
        if (status == VARVE_OK) {
            CHECK(nth > 1);
            break;
        }
        CHECK_FAILED(world, status, VARVE_ERR_MEMORY, "memory");
        CHECK_HEARD("");
        CHECK_EQ(varve_count(world, f->frozen), 0);
    }
    CHECK(strstr(transcript_take(&heard), "leave 299; leave 300"));
}
