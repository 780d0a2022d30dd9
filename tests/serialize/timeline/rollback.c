/* Local components through a rollback: what is parked, what goes back, and who hears of it. */
#include "tests/support/theatre.h"

#include <stdio.h>

static varve_entity spawn(fixture *f, varve_component kind, int32_t buffer) {
    const varve_value values[] = {{f->position, NULL}, {kind, NULL}, {f->buffer, &(Buffer){buffer}}};
    const varve_entity entity = varve_spawn(f->world, values, buffer ? 3 : 2);
    CHECK(entity != 0);
    return entity;
}

/* 0 if it has none. */
static int32_t buffer_of(const fixture *f, varve_entity entity) {
    const Buffer *buffer = varve_get(f->world, entity, f->buffer);
    return buffer ? buffer->handle : 0;
}

static varve_snapshot *take(varve_world *world) {
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK(snapshot != NULL);
    return snapshot;
}

static void roll_back(fixture *f, const varve_snapshot *to, const varve_rollback_desc *desc, uint32_t flags) {
    CHECK_OK(f->world, varve_rollback_begin(f->world, desc));
    CHECK_OK(f->world, varve_snapshot_restore(f->world, to, flags));
}

static uint64_t score_of(const varve_world *world, varve_entity entity, void *user) {
    const Score *score = varve_get(world, entity, ((const fixture *)user)->score);
    return score ? (uint64_t)score->points : 0;
}

static varve_component register_mesh(fixture *f) {
    varve_component_desc mesh = owned_desc(&f->tokens, "Mesh");
    mesh.flags = VARVE_LOCAL;
    mesh.copy = NULL;
    return varve_register(f->world, &mesh);
}

static void add_mesh(fixture *f, varve_entity entity, varve_component mesh, int32_t value) {
    const Owned made = owned_make(&f->tokens, value);
    CHECK_OK(f->world, varve_add(f->world, entity, mesh, &made));
}

/* ---- The same entity ---- */

static varve_entity make_by_path(fixture *f, int path, varve_entity prefab) {
    varve_world *world = f->world;
    varve_entity entity = 0;
    if (path == 0) {
        entity = spawn(f, f->enemy, 0);
    } else if (path == 1) {
        const varve_column columns[] = {{f->position, NULL, 0}, {f->enemy, NULL, 0}};
        CHECK_OK(world, varve_spawn_many(world, columns, 2, 1, &entity));
    } else if (path == 2) {
        varve_commands *commands = varve_commands_create(world);
        entity = varve_defer_spawn(commands, (varve_value[]){{f->enemy, NULL}, {f->position, NULL}}, 2);
        CHECK_OK(world, varve_commands_apply(commands));
        entity = varve_commands_resolve(commands, entity);
        varve_commands_destroy(commands);
    } else if (path == 3) {
        entity = varve_instantiate(world, prefab, 0);
    } else {
        entity = spawn(f, f->frozen, 0);
        CHECK_OK(world, varve_add(world, entity, f->enemy, NULL));
        CHECK_OK(world, varve_remove(world, entity, f->frozen));
    }
    return entity;
}

WORLD_TEST(rollback, gives_a_value_back_however_its_entity_is_made_again) {
    const varve_entity prefab = spawn(f, f->enemy, 0);
    CHECK_OK(f->world, varve_set_prefab(f->world, prefab, true));
    varve_snapshot *start = take(f->world);
    const varve_entity entity = spawn(f, f->enemy, 7);
    for (int path = 0; path < 5; path++) {
        roll_back(f, start, NULL, 0);
        CHECK_EQ(varve_rollback_parked_count(f->world), 1);
        CHECK_EQ(varve_count(f->world, f->buffer), 0);
        CHECK_EQ(make_by_path(f, path, prefab), entity);
        const uint64_t checksum = varve_checksum(f->world, 0);
        CHECK_OK(f->world, varve_rollback_end(f->world));
        CHECK_EQ(buffer_of(f, entity), 7);
        CHECK_EQ(varve_rollback_parked_count(f->world), 0);
        CHECK_EQ(varve_checksum(f->world, 0), checksum);
    }
    CHECK_OK(f->world, varve_snapshot_restore(f->world, start, 0));
    CHECK_EQ(varve_rollback_parked_count(f->world), 0); /* outside a rollback */
    varve_snapshot_destroy(start);
}

WORLD_TEST(rollback, leaves_values_with_entities_from_before_the_window) {
    varve_history *history = varve_history_create(f->world, NULL);
    const varve_entity old = spawn(f, f->enemy, 0);
    CHECK_OK(f->world, varve_history_record(history, 0));
    for (uint64_t frame = 0; frame < 4; frame++) {
        CHECK_OK(f->world, varve_set(f->world, old, f->buffer, &(Buffer){1}));
        CHECK_OK(f->world, varve_history_record(history, frame + 1));
        CHECK_OK(f->world, varve_set(f->world, old, f->frozen, NULL));
        CHECK_OK(f->world, varve_rollback_begin(f->world, NULL));
        CHECK_OK(f->world, varve_history_restore(history, frame + 1, 0));
        CHECK_OK(f->world, varve_history_restore(history, 0, 0));
        CHECK_EQ(buffer_of(f, old), 1);
        CHECK_OK(f->world, varve_rollback_end(f->world));
        CHECK_OK(f->world, varve_remove(f->world, old, f->buffer));
    }
    varve_history_destroy(history);
}

WORLD_TEST(rollback, keeps_every_value_while_scrubbing_back_and_forth) {
    varve_history *history = varve_history_create(f->world, NULL);
    const varve_entity old = spawn(f, f->enemy, 0);
    CHECK_OK(f->world, varve_history_record(history, 0));
    const varve_entity young = spawn(f, f->enemy, 2);
    CHECK_OK(f->world, varve_history_record(history, 1));
    CHECK_OK(f->world, varve_add(f->world, old, f->frozen, NULL));
    CHECK_OK(f->world, varve_add(f->world, young, f->frozen, NULL));
    CHECK_OK(f->world, varve_history_record(history, 2));
    CHECK_OK(f->world, varve_add(f->world, old, f->buffer, &(Buffer){1}));

    CHECK_OK(f->world, varve_rollback_begin(f->world, NULL));
    const uint64_t frames[] = {0, 1, 2, 0, 2};
    for (size_t i = 0; i < LENGTH(frames); i++) {
        CHECK_OK(f->world, varve_history_restore(history, frames[i], 0));
        CHECK_OK(f->world, varve_rollback_reclaim(f->world));
        CHECK_EQ(buffer_of(f, old), 1);
        CHECK_EQ(buffer_of(f, young), frames[i] == 2 ? 2 : 0);
        CHECK_EQ(varve_rollback_parked_count(f->world), frames[i] != 2);
    }
    CHECK_OK(f->world, varve_rollback_end(f->world));
    varve_history_destroy(history);
}

WORLD_TEST(rollback, covers_undo_and_redo) {
    varve_undo_stack *undo = varve_undo_create(f->world, NULL);
    const varve_entity entity = spawn(f, f->enemy, 7);
    CHECK_OK(f->world, varve_undo_commit(undo, "spawn"));
    CHECK_OK(f->world, varve_rollback_begin(f->world, NULL));
    CHECK_OK(f->world, varve_undo(undo, 0));
    CHECK_OK(f->world, varve_redo(undo, 0));
    CHECK_OK(f->world, varve_rollback_end(f->world));
    CHECK_EQ(buffer_of(f, entity), 7);
    varve_undo_destroy(undo);
}

/* ---- Another thing with the same handle ---- */

WORLD_TEST(rollback, gives_nothing_to_an_entity_with_other_components) {
    const varve_component burning =
        varve_register(f->world, &(varve_component_desc){.name = "Burning", .flags = VARVE_SPARSE});
    const varve_component extras[] = {f->frozen, burning};
    varve_snapshot *start = take(f->world);
    for (size_t i = 0; i < LENGTH(extras); i++) {
        const varve_entity entity = spawn(f, f->enemy, 7);
        roll_back(f, start, NULL, 0);
        CHECK_EQ(spawn(f, f->enemy, 0), entity); /* for now it looks the same */
        CHECK_OK(f->world, varve_add(f->world, entity, extras[i], NULL));
        CHECK_OK(f->world, varve_rollback_end(f->world));
        CHECK_EQ(varve_count(f->world, f->buffer), 0);
        CHECK_OK(f->world, varve_snapshot_restore(f->world, start, 0));
    }
    varve_snapshot_destroy(start);
}

WORLD_TEST(rollback, lets_the_game_say_what_is_the_same) {
    varve_snapshot *start = take(f->world);
    for (int ignores = 0; ignores < 2; ignores++) {
        varve_entity shots[3];
        for (int32_t i = 0; i < 3; i++) {
            shots[i] = spawn(f, f->score, 1 + i);
        }
        roll_back(f, start, &(varve_rollback_desc){score_of, f, ignores}, 0);
        for (size_t i = 0; i < 3; i++) {
            CHECK_EQ(spawn(f, f->score, 0), shots[i]);
        }
        CHECK_OK(f->world, varve_set(f->world, shots[1], f->score, &(Score){9}));
        CHECK_OK(f->world, varve_add(f->world, shots[2], f->frozen, NULL));
        CHECK_OK(f->world, varve_rollback_end(f->world));
        CHECK_EQ(buffer_of(f, shots[0]), 1);
        CHECK_EQ(buffer_of(f, shots[1]), 0);
        CHECK_EQ(buffer_of(f, shots[2]), ignores ? 3 : 0);
        CHECK_OK(f->world, varve_snapshot_restore(f->world, start, 0));
    }
    varve_snapshot_destroy(start);
}

WORLD_TEST(rollback, gives_nothing_to_another_thing_in_another_worlds_snapshot) {
    fixture server;
    fixture_open(&server, 0);
    const varve_entity same = spawn(&server, server.enemy, 0), other = spawn(&server, server.velocity, 0);
    varve_snapshot *state = take(server.world);
    CHECK_EQ(spawn(f, f->enemy, 1), same);
    CHECK_EQ(spawn(f, f->enemy, 2), other);
    roll_back(f, state, NULL, 0);
    CHECK_EQ(buffer_of(f, other), 0);
    CHECK_OK(f->world, varve_rollback_end(f->world));
    CHECK_EQ(buffer_of(f, same), 1);
    CHECK_EQ(buffer_of(f, other), 0);
    varve_snapshot_destroy(state);
    fixture_close(&server);
}

WORLD_TEST(rollback, leaves_an_ordinary_restore_to_keep_values_by_handle) {
    fixture server;
    fixture_open(&server, 0);
    const varve_entity other = spawn(&server, server.velocity, 0);
    varve_snapshot *state = take(server.world);
    CHECK_EQ(spawn(f, f->enemy, 1), other);
    CHECK_OK(f->world, varve_rollback_begin(f->world, NULL)); /* one that has ended makes no difference */
    CHECK_OK(f->world, varve_rollback_end(f->world));
    CHECK_OK(f->world, varve_snapshot_restore(f->world, state, 0));
    CHECK(buffer_of(f, other) == 1 && varve_rollback_parked_count(f->world) == 0);
    varve_snapshot_destroy(state);
    fixture_close(&server);
}

WORLD_TEST(rollback, gives_nothing_to_another_thing_in_an_abandoned_future) {
    varve_snapshot *start = take(f->world);
    const varve_entity entity = spawn(f, f->enemy, 0);
    varve_snapshot *abandoned = take(f->world);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, start, 0));
    CHECK_EQ(spawn(f, f->velocity, 2), entity);
    roll_back(f, abandoned, NULL, 0);
    CHECK_OK(f->world, varve_rollback_end(f->world));
    CHECK(varve_has(f->world, entity, f->enemy));
    CHECK_EQ(buffer_of(f, entity), 0);
    varve_snapshot_destroy(start);
    varve_snapshot_destroy(abandoned);
}

/* ---- Notices ---- */

typedef struct notes {
    char text[512];
    char taken[512];
} notes;

/* "-1=7": the event, the slot, and the buffer that varve_get finds. */
static void note(const varve_notice *notice, void *user) {
    notes *heard = user;
    const varve_component buffer = varve_lookup(notice->world, "Buffer");
    const Buffer *value = varve_get(notice->world, notice->entity, buffer);
    CHECK(!value || varve_get_mut(notice->world, notice->entity, buffer) == value);
    const char *event = notice->event == VARVE_ON_ADD       ? "+"
                        : notice->event == VARVE_ON_REMOVE  ? "-"
                        : notice->event == VARVE_ON_DESTROY ? "x"
                        : notice->event == VARVE_ON_ENTER   ? ">"
                                                            : "<";
    const size_t length = strlen(heard->text);
    snprintf(heard->text + length, sizeof heard->text - length, "%s%s%u=%d", length ? " " : "", event,
             varve_slot(notice->entity), value ? value->handle : 0);
}

static const char *take_notes(notes *heard) {
    memcpy(heard->taken, heard->text, sizeof heard->text);
    heard->text[0] = 0;
    return heard->taken;
}

static void listen(fixture *f, notes *heard, varve_component component) {
    CHECK(varve_observe(f->world,
                        &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_REMOVE | VARVE_ON_DESTROY,
                                               .component = component,
                                               .callback = note,
                                               .user = heard})
              .id);
}

WORLD_TEST(rollback, tells_of_each_value_when_it_is_destroyed_and_not_before) {
    notes heard = {0};
    varve_snapshot *start = take(f->world);
    varve_entity entities[5];
    for (int32_t i = 0; i < 5; i++) {
        entities[i] = spawn(f, f->enemy, 1 + i);
    }
    listen(f, &heard, f->buffer);
    varve_removals *losses = varve_removals_create(f->world, f->buffer);
    varve_removals *deaths = varve_removals_create(f->world, (varve_component){0});
    roll_back(f, start, NULL, VARVE_RESTORE_NOTIFY);
    CHECK_TEXT(take_notes(&heard), "");
    CHECK_EQ(varve_removals_next(losses), 0);
    CHECK(varve_removals_next(deaths) != 0);

    spawn(f, f->enemy, 0);     /* the same */
    spawn(f, f->enemy, 20);    /* the same, with a value of its own */
    spawn(f, f->velocity, 0);  /* another thing */
    spawn(f, f->velocity, 40); /* another thing, with a value of its own; and the fifth stays dead */
    CHECK_TEXT(take_notes(&heard), "+2=20 +4=40");
    CHECK_OK(f->world, varve_rollback_end(f->world));
    CHECK_TEXT(take_notes(&heard), "-2=20 x3=3 -3=3 x4=4 -4=4 x5=5 -5=5");
    const int32_t expected[] = {1, 2, 0, 40, 0};
    for (size_t i = 0; i < 5; i++) {
        CHECK_EQ(buffer_of(f, entities[i]), expected[i]);
        CHECK_EQ(varve_removals_next(losses), i < 4 ? entities[i + 1] : 0);
    }
    varve_snapshot_destroy(start);
}

WORLD_TEST(rollback, lets_other_observers_hear_of_a_death_as_usual) {
    notes heard = {0};
    varve_snapshot *start = take(f->world);
    spawn(f, f->enemy, 7);
    listen(f, &heard, (varve_component){0});
    roll_back(f, start, NULL, VARVE_RESTORE_NOTIFY);
    CHECK_TEXT(take_notes(&heard), "x1=7 -1=7 -1=7"); /* Enemy and Position */
    CHECK_OK(f->world, varve_rollback_end(f->world));
    CHECK_TEXT(take_notes(&heard), "-1=7");
    varve_snapshot_destroy(start);
}

WORLD_TEST(rollback, keeps_observers_of_queries_in_step) {
    notes heard = {0};
    varve_world *twin = fixture_twin(f);
    const varve_entity entity = spawn(f, f->enemy, 1);
    varve_snapshot *start = take(f->world);
    CHECK_OK(twin, varve_snapshot_restore(twin, start, 0));
    varve_snapshot *foreign = take(twin);
    spawn(f, f->enemy, 2);
    CHECK(varve_observe_query(f->world, &(varve_query_desc){.terms = {{f->enemy, 0}, {f->buffer, 0}}},
                              &(varve_observer_desc){.events = VARVE_ON_ENTER | VARVE_ON_LEAVE,
                                                     .callback = note,
                                                     .user = &heard})
              .id);
    roll_back(f, foreign, NULL, VARVE_RESTORE_NOTIFY);
    CHECK_TEXT(take_notes(&heard), "<1=1 <2=2");
    spawn(f, f->enemy, 0);
    CHECK_OK(f->world, varve_rollback_end(f->world));
    CHECK_TEXT(take_notes(&heard), ">1=1 >2=2");
    CHECK_EQ(buffer_of(f, entity), 1);
    varve_snapshot_destroy(start);
    varve_snapshot_destroy(foreign);
    varve_world_destroy(twin);
}

WORLD_TEST(rollback, gives_back_the_oldest_value_after_several_restores) {
    notes heard = {0};
    varve_snapshot *start = take(f->world);
    const varve_entity entity = spawn(f, f->enemy, 1);
    listen(f, &heard, f->buffer);
    CHECK_OK(f->world, varve_rollback_begin(f->world, NULL));
    for (int32_t replay = 2; replay <= 4; replay++) {
        CHECK_OK(f->world, varve_snapshot_restore(f->world, start, VARVE_RESTORE_NOTIFY));
        spawn(f, replay == 2 ? f->velocity : f->enemy, replay);
    }
    CHECK_OK(f->world, varve_rollback_reclaim(f->world));
    CHECK_TEXT(take_notes(&heard), "+1=2 +1=3 +1=4 -1=4 x1=3 -1=3");
    CHECK_OK(f->world, varve_rollback_end(f->world));
    CHECK_TEXT(take_notes(&heard), "x1=2 -1=2");
    CHECK_EQ(buffer_of(f, entity), 1);
    varve_snapshot_destroy(start);
}

static bool add_buffer_on_ending(theatre *t, const varve_hook *hook, char cue) {
    if (cue == '-') {
        const varve_component buffer = varve_lookup(t->world, "Buffer");
        t->count = varve_defer_add(hook->commands, hook->entity, buffer, &(Buffer){5}) == VARVE_OK;
    }
    return false;
}

SCENE_TEST(rollback, parks_what_a_scenes_ending_hooks_leave) {
    const varve_component mesh = register_mesh(f);
    varve_snapshot *start = take(world);
    const varve_entity actor = theatre_cast(t, "e", "A", t->root);
    add_mesh(f, actor, mesh, 1);
    varve_snapshot *present = take(world);
    t->direct = add_buffer_on_ending;
    theatre_take(t);
    roll_back(f, start, NULL, VARVE_RESTORE_NOTIFY);
    CHECK_OK(world, varve_snapshot_restore(world, present, VARVE_RESTORE_NOTIFY));
    CHECK_OK(world, varve_rollback_end(world));
    CHECK_SCRIPT(t, "-e.A +e.A'");
    CHECK(varve_has(world, actor, mesh));
    CHECK_EQ(buffer_of(f, actor), 5);
    t->direct = NULL;
    varve_snapshot_destroy(start);
    varve_snapshot_destroy(present);
}

SCENE_TEST(rollback, says_so_if_what_ending_hooks_add_cannot_be_parked) {
    varve_snapshot *start = take(world);
    size_t losses = 0;
    t->direct = add_buffer_on_ending;
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        CHECK_OK(world, varve_snapshot_restore(world, start, 0));
        CHECK_OK(world, varve_world_compact(world));
        theatre_cast(t, "e", "A", t->root);
        CHECK_OK(world, varve_rollback_begin(world, NULL));
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_snapshot_restore(world, start, VARVE_RESTORE_NOTIFY);
        failures = counter_recover(&f->memory);
        CHECK(status != VARVE_OK || varve_rollback_parked_count(world) == (size_t)t->count);
        losses +=
            status == VARVE_ERR_PARTIAL && strstr(varve_last_error(world)->message, "could not be parked");
        CHECK_EQ(varve_count(world, f->buffer), 0);
        CHECK_OK(world, varve_rollback_end(world));
        CHECK_VALID(world);
        theatre_take(t);
    }
    CHECK(losses > 0);
    t->direct = NULL;
    varve_snapshot_destroy(start);
}

/* ---- Upheavals ---- */

WORLD_TEST(rollback, keeps_values_parked_through_a_swap_a_compaction_and_a_clear) {
    const varve_component mesh = register_mesh(f);
    varve_world *other = fixture_twin(f);
    varve_snapshot *start = take(f->world);
    const varve_entity entity = spawn(f, f->enemy, 0);
    add_mesh(f, entity, mesh, 7);
    varve_snapshot *present = take(f->world);
    roll_back(f, start, NULL, 0);
    CHECK_OK(f->world, varve_world_swap(f->world, other));
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_EQ(varve_rollback_parked_count(other), 0);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, present, 0));
    CHECK_OK(f->world, varve_rollback_end(f->world));
    CHECK(owned_is_live(&f->tokens, varve_get(f->world, entity, mesh)));

    roll_back(f, start, NULL, 0); /* and the world ends with it parked */
    CHECK_EQ(f->tokens.live, 1);
    varve_snapshot_destroy(start);
    varve_snapshot_destroy(present);
    varve_world_destroy(other);
}

static bool declare_sound(varve_world *world, void *size) {
    return varve_register(world, &(varve_component_desc){.name = "Sound",
                                                         .size = *(size_t *)size,
                                                         .align = *(size_t *)size,
                                                         .flags = VARVE_LOCAL})
        .id;
}

WORLD_TEST(rollback, lets_types_change_only_between_rollbacks) {
    size_t size = 0;
    const varve_module_desc module = {"audio", declare_sound, &size};
    for (size = 4; size <= 256; size *= 64) {
        CHECK_OK(f->world, varve_module_load(f->world, &module, NULL));
        const varve_component sound = varve_lookup(f->world, "Sound");
        varve_snapshot *start = take(f->world);
        const varve_entity entity = spawn(f, sound, 0);
        memset(varve_get_mut(f->world, entity, sound), 7, size);
        roll_back(f, start, NULL, 0);
        CHECK_FAILS(f->world, varve_unregister(f->world, sound), VARVE_ERR_BUSY, "during a rollback");
        CHECK_FAILS(f->world, varve_module_load(f->world, &module, NULL), VARVE_ERR_BUSY,
                    "during a rollback");
        CHECK_FAILS(f->world, varve_module_unload(f->world, "audio"), VARVE_ERR_BUSY, "during a rollback");
        CHECK_EQ(varve_spawn(f->world, &(varve_value){f->position, NULL}, 1), entity);
        CHECK_OK(f->world, varve_rollback_end(f->world));
        CHECK_EQ(((const char *)varve_get(f->world, entity, sound))[size - 1], 7);
        CHECK_OK(f->world, varve_destroy(f->world, entity));
        varve_snapshot_destroy(start);
    }
    CHECK_OK(f->world, varve_unregister(f->world, varve_lookup(f->world, "Sound")));
}

static uint64_t meddle(const varve_world *world, varve_entity entity, void *user) {
    fixture *f = user;
    CHECK(world == f->world);
    CHECK_FAILS(f->world, varve_destroy(f->world, entity), VARVE_ERR_BUSY, "callback");
    CHECK_FAILS(f->world, varve_rollback_end(f->world), VARVE_ERR_BUSY, "end a rollback");
    return 0;
}

WORLD_TEST(rollback, refuses_calls_out_of_turn) {
    varve_world *world = f->world;
    CHECK_EQ(varve_rollback_begin(NULL, NULL), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_rollback_end(NULL), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_rollback_parked_count(NULL), 0);
    CHECK_FAILS(world, varve_rollback_end(world), VARVE_ERR_MISSING, "no varve_rollback_begin");
    CHECK_FAILS(world, varve_rollback_reclaim(world), VARVE_ERR_MISSING, "no varve_rollback_begin");
    CHECK_FAILS(world, varve_rollback_begin(world, &(varve_rollback_desc){.ignore_components = true}),
                VARVE_ERR_ARGUMENT, "needs `identify`");
    varve_snapshot *start = take(world);
    const varve_entity entity = spawn(f, f->enemy, 7);
    roll_back(f, start, &(varve_rollback_desc){.identify = meddle, .user = f}, 0);
    CHECK_FAILS(world, varve_rollback_begin(world, NULL), VARVE_ERR_EXISTS, "begun already");
    spawn(f, f->enemy, 0);
    CHECK_OK(world, varve_rollback_end(world));
    CHECK_EQ(buffer_of(f, entity), 7);
    varve_snapshot_destroy(start);
}

/* ---- Memory ---- */

static void spawn_a_wave(fixture *f, varve_entity wave[40]) {
    for (size_t i = 0; i < 40; i++) {
        wave[i] = spawn(f, f->enemy, 0);
    }
}

WORLD_TEST(rollback, loses_nothing_when_memory_runs_out) {
    varve_world *world = f->world;
    const varve_component mesh = register_mesh(f);
    varve_snapshot *start = take(world);
    varve_entity wave[40];
    spawn_a_wave(f, wave);
    for (int32_t i = 0; i < 40; i++) {
        add_mesh(f, wave[i], mesh, i);
    }
    varve_removals_create(world, mesh);
    counter_fail_at(&f->memory, 1);
    CHECK_FAILS(world, varve_rollback_begin(world, NULL), VARVE_ERR_MEMORY, "a rollback");
    CHECK_OK(world, varve_rollback_begin(world, NULL));
    for (int ends = 0; ends < 2; ends++) {
        for (size_t nth = 1;; nth++) {
            CHECK_OK(world, varve_world_compact(world));
            counter_fail_from(&f->memory, nth);
            const varve_status status =
                ends ? varve_rollback_end(world) : varve_snapshot_restore(world, start, 0);
            counter_recover(&f->memory);
            if (status == VARVE_OK) {
                CHECK(nth > 2);
                break;
            }
            CHECK_FAILED(world, status, VARVE_ERR_MEMORY, "out of memory");
            CHECK_EQ(varve_rollback_parked_count(world), ends ? 40 : 0);
            CHECK_EQ(varve_count(world, mesh), ends ? 0 : 40);
            CHECK_VALID(world);
        }
        if (!ends) {
            spawn_a_wave(f, wave);
            CHECK_OK(world, varve_destroy(world, wave[39]));
        }
    }
    CHECK_EQ(f->tokens.live, 39);
    for (int32_t i = 0; i < 39; i++) {
        CHECK_EQ(((const Owned *)varve_get(world, wave[i], mesh))->value, i);
    }
    varve_snapshot_destroy(start);
}

WORLD_TEST(rollback, allocates_nothing_once_warm) {
    varve_snapshot *start = take(f->world);
    varve_entity wave[40];
    size_t allocations = 0;
    for (int round = 0; round < 4; round++) {
        allocations = f->memory.allocations;
        roll_back(f, start, NULL, 0);
        spawn_a_wave(f, wave);
        CHECK_OK(f->world, varve_rollback_end(f->world));
        CHECK_EQ(varve_count(f->world, f->buffer), round > 0 ? 40 : 0);
        for (size_t i = 0; i < 40; i++) {
            CHECK_OK(f->world, varve_set(f->world, wave[i], f->buffer, NULL));
        }
    }
    CHECK_EQ(f->memory.allocations, allocations);
    varve_snapshot_destroy(start);
}
