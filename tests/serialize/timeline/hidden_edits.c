/* Undo, and edits to what no field declares. */
#include "tests/support/dialogue.h"

static int32_t *secret_of(varve_world *world, varve_entity entity) {
    return &((Dialogue *)varve_get_mut(world, entity, varve_lookup(world, "Dialogue")))->secret;
}

DIALOGUE_TEST(hidden_edits, the_equal_hook_tells_an_edit_from_a_write) {
    const varve_entity entity = dialogue_put(type, f->world, 0, 11, 0);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    *secret_of(f->world, entity) = 0;
    CHECK(!varve_undo_has_edits(stack));
    *secret_of(f->world, entity) = 1;
    CHECK(varve_undo_has_edits(stack));
    CHECK_OK(f->world, varve_undo_commit(stack, "one"));
    *secret_of(f->world, entity) = 2;
    CHECK_FAILS(f->world, varve_undo(stack, 0), VARVE_ERR_BUSY, "uncommitted edits");
    CHECK_OK(f->world, varve_undo_discard(stack, 0));
    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK_EQ(((const Dialogue *)varve_get(f->world, entity, dialogue))->secret, 0);
    varve_undo_destroy(stack);
}

WORLD_TEST(hidden_edits, a_value_that_cannot_be_compared_counts_once_it_is_written) {
    const varve_entity entity = varve_spawn(f->world, &(varve_value){f->owned, NULL}, 1);
    CHECK_OK(f->world, varve_resource_set(f->world, f->owned, NULL));
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    CHECK_OK(f->world, varve_add(f->world, entity, f->enemy, NULL)); /* moving it is no write */
    CHECK_OK(f->world, varve_remove(f->world, entity, f->enemy));
    CHECK(!varve_undo_has_edits(stack));
    for (int is_resource = 0; is_resource < 2; is_resource++) {
        CHECK(is_resource ? varve_resource_mut(f->world, f->owned)
                          : varve_get_mut(f->world, entity, f->owned));
        varve_snapshot_destroy(varve_snapshot_take(f->world, 0));
        CHECK(varve_undo_has_edits(stack));
        CHECK_OK(f->world, varve_undo_commit(stack, "written"));
        CHECK(!varve_undo_has_edits(stack));
    }
    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK_OK(f->world, varve_redo(stack, 0));
    varve_undo_destroy(stack);
}

WORLD_TEST(hidden_edits, a_value_that_its_fields_cover_or_that_is_unhashed_does_not_count) {
    static const varve_field fields[] = {VARVE_FIELD(Owned, token, VARVE_U32),
                                         VARVE_FIELD(Owned, value, VARVE_I32)};
    varve_component_desc covered = owned_desc(&f->tokens, "Covered"),
                         unhashed = owned_desc(&f->tokens, "Unhashed");
    covered.fields = fields;
    covered.field_count = LENGTH(fields);
    unhashed.flags = VARVE_UNHASHED;
    const varve_value values[] = {{varve_register(f->world, &covered), NULL},
                                  {varve_register(f->world, &unhashed), NULL}};
    const varve_entity entity = varve_spawn(f->world, values, 2);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    CHECK(varve_get_mut(f->world, entity, values[0].component) &&
          varve_get_mut(f->world, entity, values[1].component));
    CHECK(!varve_undo_has_edits(stack));
    varve_undo_destroy(stack);
}

WORLD_TEST(hidden_edits, play_neither_adds_one_nor_hides_one) {
    CHECK_OK(f->world, varve_scene_set_root(f->world, varve_create(f->world)));
    const varve_entity entity = varve_spawn(f->world, &(varve_value){f->owned, NULL}, 1);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    for (int is_edited = 0; is_edited < 2; is_edited++) {
        CHECK(!is_edited || varve_get_mut(f->world, entity, f->owned));
        CHECK_OK(f->world, varve_play_start(f->world, NULL));
        CHECK(!varve_undo_has_edits(stack));
        CHECK(varve_get_mut(f->world, entity, f->owned));
        CHECK(varve_undo_has_edits(stack));
        CHECK_OK(f->world, varve_undo_commit(stack, "in play"));
        CHECK_OK(f->world, varve_play_stop(f->world));
        CHECK_EQ(varve_undo_has_edits(stack), is_edited);
    }
    varve_undo_destroy(stack);
}

/* ---- Types without hooks ---- */

/* Byte 0 is its one field, and its last byte is a member that no field declares. */
static varve_component register_partly_declared(varve_world *world, size_t size, uint32_t flags) {
    static const varve_field field = {.name = "shown", .kind = VARVE_U8, .size = 1};
    return varve_register(world, &(varve_component_desc){.name = "Partial",
                                                         .size = size,
                                                         .flags = flags,
                                                         .fields = &field,
                                                         .field_count = 1,
                                                         .partly_declared = true});
}

/* Entity 0 stands for the resource. */
static uint8_t *last_byte(varve_world *world, varve_entity entity, varve_component type) {
    uint8_t *value = entity ? varve_get_mut(world, entity, type) : varve_resource_mut(world, type);
    return value + varve_describe(world, type)->size - 1;
}

static void check_last_byte_is_undone(varve_world *world, varve_entity entity, varve_component type) {
    varve_undo_stack *stack = varve_undo_create(world, NULL);
    const uint64_t checksum = varve_checksum(world, 0);
    *last_byte(world, entity, type) = 0;
    CHECK(!varve_undo_has_edits(stack));
    *last_byte(world, entity, type) = 1;
    CHECK(varve_undo_has_edits(stack));
    varve_snapshot_destroy(varve_snapshot_take(world, 0)); /* the value is no longer dirty */
    CHECK(varve_undo_has_edits(stack));
    CHECK_EQ(varve_checksum(world, 0), checksum);
    CHECK_OK(world, varve_undo_commit(stack, "one"));
    CHECK(!varve_undo_has_edits(stack));
    *last_byte(world, entity, type) = 2;
    CHECK_FAILS(world, varve_undo(stack, 0), VARVE_ERR_BUSY, "uncommitted edits");
    CHECK_OK(world, varve_undo_discard(stack, 0));
    CHECK_EQ(*last_byte(world, entity, type), 1);
    CHECK_OK(world, varve_undo(stack, 0));
    CHECK_EQ(*last_byte(world, entity, type), 0);
    CHECK(!varve_undo_has_edits(stack));
    varve_undo_destroy(stack);
}

WORLD_TEST(hidden_edits, partly_declared_plain_data_is_compared_by_its_bytes_wherever_it_is_stored) {
    static const size_t sizes[] = {2, 20000};
    for (size_t i = 0; i < 2 * LENGTH(sizes); i++) {
        const varve_component type =
            register_partly_declared(f->world, sizes[i / 2], i % 2 ? VARVE_SPARSE : 0);
        varve_entity last = 0;
        for (int left = 100; left > 0; left--) {
            last = varve_spawn(f->world, &(varve_value){type, NULL}, 1);
        }
        CHECK_OK(f->world, varve_resource_set(f->world, type, NULL));
        check_last_byte_is_undone(f->world, last, type);
        check_last_byte_is_undone(f->world, 0, type);
        CHECK_OK(f->world, varve_unregister(f->world, type));
    }
}

WORLD_TEST(hidden_edits, play_keeps_an_uncommitted_edit_to_plain_data_and_adds_none) {
    const varve_component type = register_partly_declared(f->world, 2, 0);
    CHECK_OK(f->world, varve_scene_set_root(f->world, varve_create(f->world)));
    const varve_entity entity = varve_spawn(f->world, &(varve_value){type, NULL}, 1);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    for (uint8_t edited = 0; edited < 2; edited++) {
        *last_byte(f->world, entity, type) = edited;
        CHECK_OK(f->world, varve_play_start(f->world, NULL));
        CHECK(!varve_undo_has_edits(stack));
        *last_byte(f->world, entity, type) = 7;
        CHECK(varve_undo_has_edits(stack));
        CHECK_OK(f->world, varve_play_stop(f->world));
        CHECK_EQ(varve_undo_has_edits(stack), edited);
        CHECK_EQ(*last_byte(f->world, entity, type), edited);
    }
    varve_undo_destroy(stack);
}

WORLD_TEST(hidden_edits, a_partly_declared_value_with_a_string_counts_once_it_is_written) {
    typedef struct Sign {
        varve_string text;
        uint8_t secret;
    } Sign;
    static const varve_field field = VARVE_FIELD(Sign, text, VARVE_STRING);
    const varve_component_desc desc = {
        .name = "Sign", .size = sizeof(Sign), .fields = &field, .field_count = 1, .partly_declared = true};
    const varve_component type = varve_register(f->world, &desc);
    const varve_entity entity = varve_spawn(f->world, &(varve_value){type, &(Sign){{.text = "inn"}, 0}}, 1);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    CHECK(!varve_undo_has_edits(stack));
    ((Sign *)varve_get_mut(f->world, entity, type))->secret = 1;
    CHECK(varve_undo_has_edits(stack));
    CHECK_OK(f->world, varve_undo_commit(stack, "one"));
    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK_EQ(((const Sign *)varve_get(f->world, entity, type))->secret, 0);
    varve_undo_destroy(stack);
}

static void count_notice(const varve_notice *notice, void *count) {
    (void)notice;
    ++*(int *)count;
}

WORLD_TEST(hidden_edits, observers_hear_that_one_is_undone) {
    static const uint32_t storages[] = {0, VARVE_SPARSE};
    for (size_t i = 0; i < LENGTH(storages); i++) {
        const varve_component type = register_partly_declared(f->world, 2, storages[i]);
        const varve_entity edited = varve_spawn(f->world, &(varve_value){type, NULL}, 1);
        const varve_entity rewritten = varve_spawn(f->world, &(varve_value){type, NULL}, 1);
        int count = 0;
        varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_SET,
                                                       .component = type,
                                                       .callback = count_notice,
                                                       .user = &count});
        varve_undo_stack *stack = varve_undo_create(f->world, NULL);
        *last_byte(f->world, edited, type) = 1;
        *last_byte(f->world, rewritten, type) = 0;
        CHECK_OK(f->world, varve_undo_discard(stack, VARVE_RESTORE_NOTIFY));
        CHECK_EQ(count, 1);
        varve_undo_destroy(stack);
        CHECK_OK(f->world, varve_unregister(f->world, type));
    }
}

typedef struct reaction {
    varve_entity entity; /* 0 for the resource */
    varve_component type;
} reaction;

static void write_and_spawn(const varve_notice *notice, void *user) {
    const reaction *target = user;
    *last_byte(notice->world, target->entity, target->type) = 5;
    CHECK(varve_defer_spawn(notice->commands, &(varve_value){target->type, NULL}, 1));
}

WORLD_TEST(hidden_edits, what_observers_do_to_plain_data_during_an_undo_is_none) {
    static const size_t sizes[] = {2, 20000};
    for (size_t i = 0; i < 3 * LENGTH(sizes); i++) { /* a table, a sparse set, a resource */
        varve_world *world = f->world;
        const varve_component type =
            register_partly_declared(world, sizes[i / 3], i % 3 == 1 ? VARVE_SPARSE : 0);
        reaction target = {i % 3 < 2 ? varve_spawn(world, &(varve_value){type, NULL}, 1) : 0, type};
        CHECK(target.entity || varve_resource_set(world, type, NULL) == VARVE_OK);
        varve_undo_stack *stack = varve_undo_create(world, NULL);
        CHECK(varve_spawn(world, &(varve_value){f->enemy, NULL}, 1));
        CHECK_OK(world, varve_undo_commit(stack, "spawn"));
        const varve_observer observer = varve_observe(
            world,
            &(varve_observer_desc){
                .events = VARVE_ON_ADD, .component = f->enemy, .callback = write_and_spawn, .user = &target});
        CHECK_OK(world, varve_undo(stack, VARVE_RESTORE_NOTIFY));
        CHECK_OK(world, varve_redo(stack, VARVE_RESTORE_NOTIFY));

        CHECK_EQ(*last_byte(world, target.entity, type), 5);
        CHECK(!varve_undo_has_edits(stack));
        for (uint8_t edit = 0; edit < 2; edit++) { /* 0 is what the step itself has */
            *last_byte(world, target.entity, type) = edit;
            CHECK(varve_undo_has_edits(stack));
        }
        *last_byte(world, target.entity, type) = 5;
        CHECK_OK(world, varve_undo(stack, 0));
        varve_unobserve(world, observer);
        varve_undo_destroy(stack);
        CHECK_OK(world, varve_unregister(world, type));
    }
}

static void write_and_starve(const varve_notice *notice, void *user) {
    fixture *f = user;
    *last_byte(notice->world, 0, varve_lookup(notice->world, "Partial")) = 5;
    counter_fail_from(&f->memory, 1);
}

WORLD_TEST(hidden_edits, without_memory_to_note_what_observers_did_it_is_one_and_can_be_discarded) {
    const varve_component type = register_partly_declared(f->world, 20000, 0);
    CHECK_OK(f->world, varve_resource_set(f->world, type, NULL));
    const varve_entity entity = varve_spawn(f->world, &(varve_value){f->enemy, NULL}, 1);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    CHECK_OK(f->world, varve_destroy(f->world, entity));
    CHECK_OK(f->world, varve_undo_commit(stack, "destroy"));
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD,
                                                   .component = f->enemy,
                                                   .callback = write_and_starve,
                                                   .user = f});
    CHECK_FAILS(f->world, varve_undo(stack, VARVE_RESTORE_NOTIFY), VARVE_ERR_PARTIAL,
                "what observers changed");
    counter_recover(&f->memory);
    CHECK(varve_is_alive(f->world, entity) && varve_undo_has_edits(stack));
    CHECK_OK(f->world, varve_undo_discard(stack, 0));
    CHECK_OK(f->world, varve_redo(stack, 0));
    varve_undo_destroy(stack);
}

typedef struct build {
    size_t size;
    uint32_t flags;
} build;

static bool set_up(varve_world *world, void *user) {
    const build *next = user;
    return register_partly_declared(world, next->size, next->flags).id != 0;
}

Test(hidden_edits, a_reload_is_one_only_if_it_resizes_the_type) {
    static const size_t sizes[] = {2, 20000};
    for (size_t i = 0; i < 3 * LENGTH(sizes); i++) { /* a table, a sparse set, a resource */
        varve_world *world = varve_world_create(NULL);
        build next = {sizes[i / 3], i % 3 == 1 ? VARVE_SPARSE : 0};
        const varve_module_desc module = {.name = "game", .setup = set_up, .user = &next};
        CHECK_OK(world, varve_module_load(world, &module, NULL));
        const varve_component type = varve_lookup(world, "Partial");
        const varve_entity entity = i % 3 < 2 ? varve_spawn(world, &(varve_value){type, NULL}, 1) : 0;
        CHECK(entity || varve_resource_set(world, type, NULL) == VARVE_OK);
        varve_undo_stack *stack = varve_undo_create(world, NULL);

        CHECK_OK(world, varve_module_load(world, &module, NULL));
        *last_byte(world, entity, type) = 1;
        CHECK(varve_undo_has_edits(stack));
        *last_byte(world, entity, type) = 0;
        CHECK(!varve_undo_has_edits(stack));
        next.size++;
        CHECK_OK(world, varve_module_load(world, &module, NULL));
        CHECK(varve_undo_has_edits(stack));
        varve_undo_destroy(stack);
        varve_world_destroy(world);
    }
}
