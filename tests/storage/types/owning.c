/* Values with copy and destroy hooks. The ledger fails a test that destroys one twice or leaks one. */
#include "tests/support/sample.h"

static varve_component register_move_only(fixture *f) {
    varve_component_desc desc = owned_desc(&f->tokens, "Unique");
    desc.copy = NULL;
    return varve_register(f->world, &desc);
}

WORLD_TEST(owning, a_value_passed_in_is_copied_and_stays_the_callers) {
    Owned mine = owned_make(&f->tokens, 4);
    const varve_entity entity = varve_create(f->world);
    CHECK_OK(f->world, varve_add(f->world, entity, f->owned, &mine));
    CHECK_EQ(f->tokens.live, 2);
    CHECK_OK(f->world, varve_destroy_values(f->world, f->owned, &mine, 1));
    CHECK_EQ(f->tokens.live, 1);
    CHECK_EQ(owned_value(f, entity), 4);
}

WORLD_TEST(owning, moving_a_row_calls_no_hook) {
    varve_entity entities[100];
    for (int32_t i = 0; i < 100; i++) {
        entities[i] = spawn_owned(f, i);
    }
    for (size_t i = 0; i < 100; i += 2) {
        CHECK_OK(f->world, varve_add(f->world, entities[i], f->health, NULL));
    }
    CHECK_OK(f->world, varve_add_all(f->world, varve_query_get(f->world, NULL), f->enemy, NULL));
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_EQ(f->tokens.copies, 100);
    for (int32_t i = 0; i < 100; i++) {
        CHECK_EQ(owned_value(f, entities[i]), i);
    }
}

WORLD_TEST(owning, a_value_is_destroyed_exactly_once_whichever_way_it_leaves) {
    varve_world *world = f->world;
    const varve_query *owners = QUERY(world, {f->owned, VARVE_READ});
    varve_snapshot *empty = varve_snapshot_take(world, 0);
    for (int way = 0; way < 11; way++) {
        const varve_entity parent = varve_create(world), entity = spawn_owned(f, way);
        CHECK_OK(world, varve_set_parent(world, entity, parent));
        CHECK_EQ(f->tokens.live, 1);
        CHECK_OK(world, way == 0   ? varve_remove(world, entity, f->owned)
                        : way == 1 ? varve_destroy(world, entity)
                        : way == 2 ? varve_destroy(world, parent)
                        : way == 3 ? varve_reshape(world, entity, NULL, 0, &f->owned, 1)
                        : way == 4 ? varve_remove_all(world, owners, f->owned)
                        : way == 5 ? varve_destroy_all(world, owners)
                        : way == 6 ? varve_drain(world, f->owned, NULL, NULL, 1)
                        : way == 7 ? varve_world_clear(world)
                        : way == 8 ? varve_snapshot_restore(world, empty, 0)
                        : way == 9 ? varve_destroy_all(world, QUERY(world, {f->owned, VARVE_WITHOUT}))
                                   : varve_unregister(world, f->owned));
        CHECK_EQ(f->tokens.live, 0);
    }
    varve_snapshot_destroy(empty);
}

WORLD_TEST(owning, destroying_the_world_destroys_its_values) {
    populate(f, 100, NULL);
    CHECK_EQ(f->tokens.live, 25 + 1);
    varve_world_destroy(f->world);
    f->world = NULL;
    CHECK_EQ(f->tokens.live, 0);
}

WORLD_TEST(owning, replacing_destroys_the_old_value_even_when_it_is_the_source) {
    const varve_entity entity = spawn_owned(f, 1);
    CHECK_OK(f->world, varve_set(f->world, entity, f->owned, &(Owned){.value = 2}));
    CHECK_OK(f->world, varve_set(f->world, entity, f->owned, varve_get(f->world, entity, f->owned)));
    const varve_value same = {f->owned, varve_get(f->world, entity, f->owned)};
    CHECK_OK(f->world, varve_reshape(f->world, entity, (varve_value[]){same, {f->enemy, NULL}}, 2, NULL, 0));
    CHECK_EQ(owned_value(f, entity), 2);
    CHECK_EQ(f->tokens.live, 1);
}

WORLD_TEST(owning, take_hands_the_value_to_the_caller) {
    Owned out;
    CHECK_OK(f->world, varve_take(f->world, spawn_owned(f, 3), f->owned, &out));
    CHECK(out.value == 3 && owned_is_live(&f->tokens, &out));
    CHECK_EQ(f->tokens.copies, 1);
    CHECK_OK(f->world, varve_destroy_values(f->world, f->owned, &out, 1));
    CHECK_OK(f->world, varve_destroy_values(f->world, f->health, &(Health){1}, 1));
}

WORLD_TEST(owning, an_initial_value_is_copied_for_the_type_and_for_each_use) {
    varve_component_desc desc = owned_desc(&f->tokens, "Preset");
    Owned initial = owned_make(&f->tokens, 9);
    desc.initial = &initial;
    const varve_component preset = varve_register(f->world, &desc);
    CHECK_OK(f->world, varve_destroy_values(f->world, preset, &initial, 1));
    varve_entity entities[30];
    CHECK_OK(f->world, varve_spawn_many(f->world, &(varve_column){preset, NULL, 0}, 1, 30, entities));
    CHECK_EQ(f->tokens.live, 31);
    CHECK_EQ(((const Owned *)varve_get(f->world, entities[29], preset))->value, 9);
    CHECK_OK(f->world, varve_unregister(f->world, preset));
    CHECK_EQ(f->tokens.live, 0);
}

WORLD_TEST(owning, a_copy_that_fails_is_named_and_changes_nothing) {
    varve_world *world = f->world;
    varve_entity entities[60];
    populate(f, LENGTH(entities), entities);
    const varve_query *all = varve_query_get(world, NULL);
    const uint64_t before = portrait(world);
    const size_t live = f->tokens.live;
    const Owned value = {.value = 1};
    const varve_value values[] = {{f->health, NULL}, {f->owned, &value}, {f->frozen, NULL}};
    Owned out[15];
    for (int call = 0; call < 9; call++) {
        f->tokens.failing_copy = f->tokens.copies + (call < 6 ? 1 : 14); /* bulk calls fail part way */
        const varve_status status =
            call == 0   ? varve_add(world, entities[1], f->owned, &value)
            : call == 1 ? varve_set(world, entities[0], f->owned, &value)
            : call == 2 ? varve_reshape(world, entities[0], values, 3, &f->position, 1)
            : call == 3 ? (varve_spawn(world, values, 3) ? VARVE_OK : VARVE_ERR_MEMORY)
            : call == 4 ? varve_resource_set(world, f->owned, &value)
            : call == 5 ? varve_resource_replace(world, f->owned, &value, out)
            : call == 6 ? varve_spawn_many(world, &(varve_column){f->owned, &value, 0}, 1, 50, NULL)
            : call == 7 ? varve_add_all(world, all, f->owned, &value)
                        : varve_copy_all(world, f->owned, NULL, out, LENGTH(out));
        CHECK_FAILED(world, status, VARVE_ERR_MEMORY, "Owned");
        CHECK_EQ(f->tokens.live, live);
        CHECK_EQ(portrait(world), before);
        CHECK_VALID(world);
    }
    CHECK_EQ(varve_create(world), entities[59] + 1);
}

WORLD_TEST(owning, the_world_takes_a_move_only_value_over_on_success_alone) {
    const varve_component unique = register_move_only(f);
    const varve_entity entity = varve_create(f->world);
    Owned first = owned_make(&f->tokens, 1), second = owned_make(&f->tokens, 2);
    CHECK_OK(f->world, varve_add(f->world, entity, unique, &first));
    CHECK_FAILS(f->world, varve_add(f->world, entity, unique, &second), VARVE_ERR_EXISTS, "Unique");
    f->tokens.failing_copy = 1;
    const varve_value values[] = {{unique, &second}, {f->owned, &(Owned){0}}};
    CHECK_REFUSED(f->world, varve_spawn(f->world, values, 2), VARVE_ERR_MEMORY, "Owned");
    CHECK_EQ(f->tokens.live, 2);

    CHECK_OK(f->world, varve_set(f->world, entity, unique, &second));
    CHECK(!owned_is_live(&f->tokens, &first));
    CHECK_EQ(((const Owned *)varve_get(f->world, entity, unique))->token, second.token);
}

WORLD_TEST(owning, a_move_only_value_that_the_world_owns_already_is_refused) {
    const varve_component unique = register_move_only(f);
    const Owned value = owned_make(&f->tokens, 1);
    const varve_entity entity = varve_spawn(f->world, &(varve_value){unique, &value}, 1);
    void *owned = varve_get_mut(f->world, entity, unique);
    CHECK_FAILS(f->world, varve_set(f->world, entity, unique, owned), VARVE_ERR_ARGUMENT, "Unique");
    CHECK_REFUSED(f->world, varve_spawn(f->world, &(varve_value){unique, owned}, 1), VARVE_ERR_ARGUMENT,
                  "Unique");
    CHECK_FAILS(f->world, varve_destroy_values(f->world, unique, owned, 1), VARVE_ERR_ARGUMENT, "Unique");
    CHECK(owned_is_live(&f->tokens, &value));
}

WORLD_TEST(owning, a_move_only_value_is_never_given_to_two_owners) {
    varve_world *world = f->world;
    const varve_component unique = register_move_only(f);
    Owned values[] = {owned_make(&f->tokens, 0), owned_make(&f->tokens, 1)};
    spawn_numbered(world, f->health, 2, NULL);
    CHECK_FAILS(world, varve_spawn_many(world, &(varve_column){unique, values, 0}, 1, 2, NULL),
                VARVE_ERR_ARGUMENT, "Unique");
    CHECK_FAILS(world, varve_add_all(world, varve_query_get(world, NULL), unique, values), VARVE_ERR_ARGUMENT,
                "Unique");
    CHECK_OK(world, varve_spawn_many(world, &(varve_column){unique, values, sizeof(Owned)}, 1, 2, NULL));
    CHECK_FAILS(world, varve_copy_all(world, unique, NULL, values, 2), VARVE_ERR_ARGUMENT, "Unique");
    CHECK_EQ(f->tokens.live, 2);
}

typedef struct meddler {
    varve_world *world;
    int refusals;
} meddler;

static void meddle(void *values, size_t count, void *user) {
    (void)values, (void)count;
    meddler *state = user;
    CHECK_REFUSED(state->world, varve_create(state->world), VARVE_ERR_BUSY, "hook");
    state->refusals++;
}

static bool meddle_and_copy(void *to, const void *from, size_t count, void *user) {
    for (size_t i = 0; i < count; i++) {
        ((int32_t *)to)[i] = ((const int32_t *)from)[i];
    }
    meddle(NULL, 0, user);
    return true;
}

WORLD_TEST(owning, a_structural_call_from_a_hook_is_refused) {
    meddler state = {.world = f->world};
    const varve_component type = varve_register(
        f->world,
        &(varve_component_desc){
            .name = "Meddler", .size = 4, .copy = meddle_and_copy, .destroy = meddle, .user = &state});
    const varve_entity entity = spawn_number(f->world, type, 1);
    CHECK_EQ(state.refusals, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_EQ(state.refusals, 2);
    varve_snapshot_destroy(snapshot);
    CHECK_OK(f->world, varve_destroy(f->world, entity));
    CHECK_EQ(state.refusals, 4);
    CHECK_EQ(varve_entity_count(f->world), 0);

    spawn_number(f->world, type, 1);
    varve_world_destroy(f->world);
    f->world = NULL;
    CHECK_EQ(state.refusals, 6);
}
