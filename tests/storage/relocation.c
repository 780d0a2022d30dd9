/* Values that memcpy may not move, on each path that moves one. The hooks of a Dialogue check every step. */
#include "tests/support/dialogue.h"

enum {
    FIRST = 100, /* the number of the first of a crowd */
    CROWD = 70
};

static void spawn_crowd(fixture *f, dialogue_type *type, varve_entity *entities, size_t count) {
    for (size_t i = 0; i < count; i++) {
        entities[i] = dialogue_put(type, f->world, 0, FIRST + (int32_t)i, 0);
    }
}

static varve_query *holders_of(varve_world *world, varve_component component) {
    return varve_query_get(world, &(varve_query_desc){.terms = {{component, VARVE_READ}}});
}

/* Each that is alive and has a value has its own. Returns how many do. */
static size_t check_crowd(const varve_world *world, const varve_entity *entities, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const Dialogue *value = varve_get(world, entities[i], varve_lookup(world, "Dialogue"));
        CHECK(!value || dialogue_number(value) == FIRST + (int32_t)i);
        found += value != NULL;
    }
    return found;
}

DIALOGUE_TEST(relocation, values_follow_their_rows_and_are_never_copied) {
    varve_entity crowd[CROWD];
    spawn_crowd(f, type, crowd, CROWD);
    for (size_t i = 0; i < CROWD; i += 2) {
        CHECK_OK(f->world, varve_add(f->world, crowd[i], f->position, NULL));
    }
    for (size_t i = 0; i < CROWD; i += 5) {
        CHECK_OK(f->world,
                 i % 2 ? varve_destroy(f->world, crowd[i]) : varve_remove(f->world, crowd[i], dialogue));
    }
    CHECK_OK(f->world, varve_add_all(f->world, holders_of(f->world, dialogue), f->velocity, NULL));
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_EQ(check_crowd(f->world, crowd, CROWD), CROWD - CROWD / 5);
    CHECK_EQ(type->counts.copies, 0);
}

DIALOGUE_TEST(relocation, compaction_moves_whole_chunks) {
    static varve_entity crowd[1500];
    CHECK_OK(f->world, varve_spawn_many(f->world, &(varve_column){.component = f->position}, 1, 30000, NULL));
    spawn_crowd(f, type, crowd, LENGTH(crowd));
    CHECK_OK(f->world, varve_drain(f->world, f->position, NULL, NULL, 0));
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_EQ(check_crowd(f->world, crowd, LENGTH(crowd)), LENGTH(crowd));
    CHECK_EQ(varve_count(f->world, dialogue), LENGTH(crowd));
}

DIALOGUE_TEST(relocation, a_table_grows_under_rows_that_are_still_to_be_filled) {
    varve_entity first, many[20], clones[30];
    spawn_crowd(f, type, &first, 1);
    CHECK_OK(f->world,
             varve_spawn_many(f->world, &(varve_column){.component = dialogue}, 1, LENGTH(many), many));
    CHECK_OK(f->world, varve_clone_many(f->world, first, 0, LENGTH(clones), clones));
    CHECK_EQ(dialogue_number(varve_get(f->world, many[0], dialogue)), DEFAULT_NUMBER);
    CHECK_EQ(dialogue_number(varve_get(f->world, clones[0], dialogue)), FIRST);
    CHECK_EQ(type->counts.copies, LENGTH(clones));
}

DIALOGUE_TEST(relocation, some_rows_of_a_table_lose_their_values_at_once) {
    varve_entity crowd[CROWD];
    const varve_component marked =
        varve_register(f->world, &(varve_component_desc){.name = "Marked", .flags = VARVE_SPARSE});
    spawn_crowd(f, type, crowd, CROWD);
    for (size_t i = 0; i < CROWD; i += 3) {
        CHECK_OK(f->world, varve_add(f->world, crowd[i], marked, NULL));
    }
    CHECK_OK(f->world, varve_remove_all(f->world, holders_of(f->world, marked), dialogue));
    CHECK_EQ(check_crowd(f->world, crowd, CROWD), CROWD - (CROWD + 2) / 3);
}

DIALOGUE_TEST(relocation, values_are_taken_detached_and_drained) {
    varve_entity crowd[CROWD], drained[CROWD];
    static Dialogue out[CROWD];
    spawn_crowd(f, type, crowd, CROWD);
    CHECK_OK(f->world, varve_take(f->world, crowd[0], dialogue, out));
    CHECK_EQ(dialogue_number(out), FIRST);
    CHECK_OK(f->world, varve_add_moved(f->world, crowd[0], dialogue, out));
    CHECK_OK(f->world, varve_detach(f->world, crowd[1], dialogue));
    CHECK_EQ(dialogue_number(varve_detached(f->world, crowd[1], dialogue)), FIRST + 1);
    CHECK_OK(f->world, varve_attach(f->world, crowd[1], dialogue));
    CHECK_OK(f->world, varve_set_parent(f->world, crowd[3], crowd[2]));
    CHECK_OK(f->world, varve_drain(f->world, dialogue, drained, out, CROWD));
    for (size_t i = 0; i < CROWD; i++) {
        CHECK_EQ(drained[i], crowd[dialogue_number(&out[i]) - FIRST]);
    }
    CHECK_OK(f->world, varve_destroy_values(f->world, dialogue, out, CROWD));
    CHECK_EQ(type->counts.copies, 0);
}

DIALOGUE_TEST(relocation, resources_are_set_exchanged_and_taken) {
    Dialogue value;
    dialogue_make(type, &value, 11, 0);
    CHECK_OK(f->world, varve_resource_set_moved(f->world, dialogue, &value));
    CHECK_EQ(type->counts.copies, 0);
    dialogue_make(type, &value, 12, 0);
    Dialogue old;
    CHECK_OK(f->world, varve_resource_replace(f->world, dialogue, &value, &old));
    CHECK_EQ(dialogue_number(&old), 11);
    dialogue_destroy(type, &old);
    dialogue_destroy(type, &value);
    CHECK_OK(f->world, varve_resource_take(f->world, dialogue, &old));
    CHECK_EQ(dialogue_number(&old), 12);
    CHECK_EQ(dialogue_number(varve_resource(f->world, dialogue)), DEFAULT_NUMBER);
    dialogue_destroy(type, &old);
}

DIALOGUE_TEST(relocation, snapshots_are_restored_here_and_in_another_world) {
    varve_entity crowd[CROWD];
    spawn_crowd(f, type, crowd, CROWD);
    CHECK_OK(f->world, varve_resource_set(f->world, dialogue, varve_get(f->world, crowd[1], dialogue)));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    for (size_t i = 2; i < CROWD; i++) {
        CHECK_OK(f->world, varve_destroy(f->world, crowd[i]));
    }
    dialogue_put(type, f->world, crowd[0], 1, 0);
    dialogue_put(type, f->world, 0, 2, 0); /* it ends in a chunk that has to grow */
    CHECK_OK(f->world, varve_resource_set(f->world, dialogue, NULL));
    CHECK_OK(f->world, varve_world_compact(f->world));
    varve_world *twin = fixture_twin(f);
    dialogue_put(type, twin, 0, 3, 0);
    varve_world *worlds[] = {f->world, twin};
    for (size_t i = 0; i < LENGTH(worlds); i++) {
        CHECK_OK(worlds[i], varve_snapshot_restore(worlds[i], snapshot, 0));
        CHECK_EQ(check_crowd(worlds[i], crowd, CROWD), CROWD);
        CHECK_EQ(dialogue_number(varve_resource(worlds[i], dialogue)), FIRST + 1);
        CHECK_EQ(varve_checksum(worlds[i], 0), varve_snapshot_checksum(snapshot, 0));
    }
    varve_world_destroy(twin);
    CHECK_EQ(dialogue_number(varve_snapshot_get(snapshot, crowd[5], "Dialogue")), FIRST + 5);

    static Dialogue buffer[CROWD];
    varve_iter it = varve_query_iter(holders_of(f->world, dialogue));
    CHECK(varve_next(&it));
    CHECK_REFUSED(f->world, varve_read_snapshot(&it, 0, snapshot, buffer, sizeof buffer), VARVE_ERR_ARGUMENT,
                  "varve_snapshot_get");
    varve_snapshot_destroy(snapshot);
}

DIALOGUE_TEST(relocation, a_staging_world_is_swapped_in) {
    varve_world *staging = fixture_twin(f);
    const varve_entity staged = dialogue_put(type, staging, 0, 11, 0),
                       old = dialogue_put(type, f->world, 0, 12, 0);
    CHECK_OK(f->world, varve_world_swap(f->world, staging));
    CHECK_EQ(dialogue_number(varve_get(f->world, staged, dialogue)), 11);
    CHECK_EQ(dialogue_number(varve_get(staging, old, dialogue)), 12);
    varve_world_destroy(staging);
}

/* ---- Moving in ---- */

DIALOGUE_TEST(relocation, values_are_moved_in_at_once_and_through_commands) {
    varve_commands *commands = varve_commands_create(f->world);
    Dialogue values[6];
    for (int32_t i = 0; i < 5; i++) {
        dialogue_make(type, &values[i], 10 + i, 0);
    }
    const varve_entity a = varve_spawn_moved(
        f->world, (varve_value[]){{f->position, &(Position){1, 2}}, {dialogue, &values[0]}}, 2);
    CHECK_OK(f->world,
             varve_reshape_moved(f->world, a, &(varve_value){dialogue, &values[1]}, 1, &f->position, 1));
    const varve_entity b = varve_defer_spawn_moved(
        commands, (varve_value[]){{f->health, &(Health){3}}, {dialogue, &values[2]}}, 2);
    const varve_entity c = varve_defer_spawn_moved(commands, NULL, 0);
    CHECK_OK(f->world, varve_defer_add_moved(commands, c, dialogue, &values[3]));
    CHECK_OK(f->world, varve_defer_add_moved(commands, c, dialogue, &values[4])); /* skipped, and destroyed */
    dialogue_make(type, &values[5], 17, c);
    CHECK_OK(f->world, varve_defer_set_moved(commands, a, dialogue, &values[5]));
    CHECK_OK(f->world, varve_defer_set_moved(commands, a, f->health, &(Health){4}));
    CHECK_OK(f->world, varve_commands_apply(commands));

    const Dialogue *last = varve_get(f->world, a, dialogue);
    CHECK_EQ(dialogue_number(last), 17);
    CHECK_EQ(last->replies.items[1].speaker, varve_commands_resolve(commands, c));
    CHECK_EQ(dialogue_number(varve_get(f->world, varve_commands_resolve(commands, b), dialogue)), 12);
    CHECK_EQ(dialogue_number(varve_get(f->world, varve_commands_resolve(commands, c), dialogue)), 13);
    CHECK_EQ(((const Health *)varve_get(f->world, a, f->health))->points, 4);
    CHECK_EQ(type->counts.copies, 0);
    varve_commands_destroy(commands);
}

DIALOGUE_TEST(relocation, a_value_that_is_refused_stays_the_callers) {
    varve_commands *commands = varve_commands_create(f->world), *other = varve_commands_create(f->world);
    const varve_entity entity = dialogue_put(type, f->world, 0, 10, 0);
    void *owned = varve_get_mut(f->world, entity, dialogue);
    Dialogue value;
    dialogue_make(type, &value, 11, varve_defer_create(other));
    CHECK_FAILS(f->world, varve_add_moved(f->world, entity, dialogue, &value), VARVE_ERR_EXISTS, "already");
    CHECK_FAILS(f->world, varve_defer_set_moved(commands, entity, dialogue, &value), VARVE_ERR_ARGUMENT,
                "placeholder");
    CHECK_FAILS(f->world, varve_set_moved(f->world, entity, dialogue, owned), VARVE_ERR_ARGUMENT,
                "take it first");
    CHECK_FAILS(f->world, varve_resource_set_moved(f->world, dialogue, owned), VARVE_ERR_ARGUMENT,
                "take it first");
    CHECK_REFUSED(f->world, varve_spawn_moved(f->world, &(varve_value){dialogue, owned}, 1),
                  VARVE_ERR_ARGUMENT, "take it first");
    CHECK_REFUSED(f->world, varve_defer_spawn_moved(commands, &(varve_value){dialogue, owned}, 1),
                  VARVE_ERR_ARGUMENT, "take it first");
    CHECK_EQ(varve_set_moved(NULL, entity, dialogue, &value), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_defer_set_moved(NULL, entity, dialogue, &value), VARVE_ERR_ARGUMENT);
    CHECK_EQ(dialogue_number(&value), 11);
    dialogue_destroy(type, &value);
    varve_commands_destroy(commands);
    varve_commands_destroy(other);
}

static varve_status try_spawn(fixture *f, const varve_value *values, int form) {
    varve_commands *commands = form > 0 ? varve_commands_create(f->world) : NULL;
    const varve_entity made = form == 0   ? varve_spawn_moved(f->world, values, 2)
                              : form == 1 ? varve_defer_spawn_moved(commands, values, 2)
                              : form == 2 ? varve_defer_spawn(commands, values, 2)
                                          : varve_spawn(f->world, values, 2);
    varve_commands_destroy(commands);
    return made ? VARVE_OK : VARVE_ERR_MEMORY;
}

Test(relocation, a_move_only_value_stays_the_callers_when_memory_runs_out) {
    for (int form = 0; form < 4; form++) {
        fixture f;
        dialogue_type type;
        fixture_open(&f, 0);
        dialogue_describe(&type, VARVE_LOCAL);
        type.desc.copy = NULL;
        Dialogue value;
        const varve_value values[] = {{varve_register(f.world, &type.desc), &value},
                                      {VARVE_NAME, &(varve_string){.text = "copied last"}}};
        dialogue_make(&type, &value, 11, 0);
        size_t nth = 1;
        for (;; nth++) {
            counter_fail_from(&f.memory, nth);
            const varve_status status = try_spawn(&f, values, form);
            counter_recover(&f.memory);
            if (status == VARVE_OK) {
                break;
            }
            CHECK_EQ(dialogue_number(&value), 11);
        }
        CHECK_LE(2, nth);
        fixture_close(&f);
        CHECK_EQ(type.counts.live, 0);
    }
}

WORLD_TEST(relocation, a_move_only_type_works_as_a_local_component_and_resource) {
    static dialogue_type type; /* it outlives the world */
    dialogue_describe(&type, VARVE_LOCAL);
    type.desc.copy = NULL;
    const varve_component dialogue = varve_register(f->world, &type.desc);
    varve_entity crowd[CROWD];
    spawn_crowd(f, &type, crowd, CROWD);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_set(f->world, varve_create(f->world), dialogue, NULL));
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    varve_snapshot_destroy(snapshot);
    CHECK_EQ(check_crowd(f->world, crowd, CROWD), CROWD);

    Dialogue value;
    dialogue_make(&type, &value, 11, 0);
    CHECK_OK(f->world, varve_resource_set(f->world, dialogue, NULL));
    CHECK_OK(f->world, varve_resource_replace(f->world, dialogue, &value, &value));
    CHECK_EQ(dialogue_number(&value), DEFAULT_NUMBER);
    CHECK_EQ(dialogue_number(varve_resource(f->world, dialogue)), 11);
    dialogue_destroy(&type, &value);
    CHECK_OK(f->world, varve_unregister(f->world, dialogue));
    CHECK_EQ(type.counts.live, 0);
}

/* ---- Default values ---- */

DIALOGUE_TEST(relocation, a_construct_hook_that_fails_changes_nothing) {
    const varve_entity entity = varve_create(f->world);
    type->counts.failing = 1;
    CHECK_FAILS(f->world, varve_add(f->world, entity, dialogue, NULL), VARVE_ERR_MEMORY,
                "construct hook of component 'Dialogue'");
    CHECK(!varve_has(f->world, entity, dialogue));
    type->counts.failing = 1;
    type->desc.name = "Other";
    CHECK_REFUSED(f->world, varve_register(f->world, &type->desc).id, VARVE_ERR_MEMORY, "construct hook");
}

WORLD_TEST(relocation, a_type_may_have_an_initial_value_or_no_default_at_all) {
    static dialogue_type type;
    dialogue_describe(&type, 0);
    type.desc.construct = NULL;
    type.desc.field_count = 1;
    const varve_component bare = varve_register(f->world, &type.desc);
    const varve_entity entity = dialogue_put(&type, f->world, 0, 11, 0);
    CHECK_FAILS(f->world, varve_set(f->world, entity, bare, NULL), VARVE_ERR_ARGUMENT, "no default value");

    type.desc.name = "Initialised";
    type.desc.initial = varve_get(f->world, entity, bare);
    const varve_component initialised = varve_register(f->world, &type.desc);
    CHECK_EQ(dialogue_number(varve_ensure(f->world, entity, initialised)), 11);
    type.counts.failing = 3;
    CHECK_FAILS(f->world, varve_spawn_many(f->world, &(varve_column){.component = initialised}, 1, 5, NULL),
                VARVE_ERR_MEMORY, "copy hook");
    CHECK_OK(f->world, varve_unregister(f->world, bare));
    CHECK_OK(f->world, varve_unregister(f->world, initialised));
    CHECK_EQ(type.counts.live, 0);
}

/* ---- Scene events ---- */

static bool note_number(const varve_hook *hook) {
    *(int32_t *)hook->user = dialogue_number(hook->event);
    return true;
}

WORLD_TEST(relocation, a_scene_event_is_copied_lent_or_constructed) {
    static dialogue_type type; /* it outlives the world */
    int32_t heard = 0;
    const varve_entity root = varve_spawn(f->world, &(varve_value){f->health, NULL}, 1);
    CHECK_OK(f->world, varve_behaviour_set(f->world, &(varve_behaviour_desc){.component = f->health,
                                                                             .receive = note_number,
                                                                             .user = &heard}));
    CHECK_OK(f->world, varve_scene_set_root(f->world, root));
    for (int is_move_only = 0; is_move_only < 2; is_move_only++) {
        dialogue_describe(&type, 0);
        type.desc.copy = is_move_only ? NULL : type.desc.copy;
        Dialogue value;
        dialogue_make(&type, &value, 11, 0);
        varve_scene_event event = {
            .entity = root, .type = varve_register(f->world, &type.desc), .value = &value};
        CHECK_OK(f->world, varve_scene_send(f->world, &event, NULL));
        CHECK_EQ(heard, 11);
        event.value = NULL;
        CHECK_OK(f->world, varve_scene_send(f->world, &event, NULL));
        CHECK_EQ(heard, DEFAULT_NUMBER);
        dialogue_destroy(&type, &value);
        CHECK_OK(f->world, varve_unregister(f->world, event.type));
        CHECK_EQ(type.counts.live, 0);
    }
}
