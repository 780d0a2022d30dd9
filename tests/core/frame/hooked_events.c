/* Events whose type has hooks: owned, move-only, and with strings and lists of the program's own. */
#include "tests/core/frame/probe.h"
#include "tests/support/dialogue.h"

/* Sends each Owned that it receives again, with its value one higher. */
static varve_verdict relay(varve_context *context) {
    const fixture *f = context->user;
    const varve_events events = varve_context_receive(context, f->owned);
    const Owned *values = events.items;
    for (size_t i = 0; i < events.count; i++) {
        CHECK(owned_is_live(&f->tokens, &values[i]));
        varve_context_send(context, f->owned, &(Owned){.value = values[i].value + 1});
    }
    return VARVE_CONTINUE;
}

static int32_t newest_value(const varve_world *world, varve_component type) {
    const varve_events events = varve_events_read(world, type, NULL);
    CHECK(events.count > 0);
    return ((const Owned *)events.items)[events.count - 1].value;
}

WORLD_TEST(hooked_events, they_are_copied_rolled_back_hashed_saved_and_destroyed_once) {
    varve_world *world = f->world;
    probe slow = {.event = f->owned}, local = slow;
    add_system(
        f, (varve_system_desc){.name = "relay", .run = relay, .receives = {f->owned}, .sends = {f->owned}});
    probe_add(f, &slow, (varve_system_desc){.name = "slow", .interval = 4});
    probe_add(f, &local, (varve_system_desc){.name = "local", .local = true});
    CHECK_OK(world, varve_events_send(world, f->owned, &(Owned){.value = 10}));
    step_frames(f, 2, 1);
    varve_snapshot *snapshot = varve_snapshot_take(world, VARVE_SNAPSHOT_VERIFY);
    varve_bytes bytes = {0};
    CHECK_OK(world, varve_save_memory(world, &bytes,
                                      &(varve_save_desc){.flags = VARVE_SAVE_LOSSY | VARVE_SAVE_HANDLES}));
    step_frames(f, 3, 1);
    const uint64_t checksum = varve_checksum(world, 0);

    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    CHECK_EQ(newest_value(world, f->owned), 12);
    step_frames(f, 3, 1);
    CHECK(varve_checksum(world, 0) == checksum && slow.received == 2 * 5 && local.received == 6);

    CHECK_OK(world, varve_load_memory(world, bytes.data, bytes.size,
                                      &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    step_frames(f, 3, 1);
    CHECK(newest_value(world, f->owned) == 15 && varve_checksum(world, 0) == checksum);
    varve_bytes_release(&bytes);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(hooked_events, a_twin_a_snapshot_and_a_diff_outlive_the_world_that_made_the_queue) {
    varve_world *first = fixture_twin(f);
    varve_snapshot *before = varve_snapshot_take(first, 0);
    CHECK_OK(first, varve_events_send(first, f->owned, &(Owned){.value = 3}));
    varve_snapshot *after = varve_snapshot_take(first, 0);
    varve_diff *diff = varve_diff_to_world(before, first, 0);
    varve_world *second = varve_world_create(&(varve_world_desc){.like = first});
    varve_world_destroy(first);
    CHECK_OK(second, varve_diff_apply_all(second, diff, 0));
    CHECK_EQ(newest_value(second, f->owned), 3);
    CHECK_OK(second, varve_events_send(second, f->owned, NULL));
    CHECK_OK(second, varve_snapshot_restore(second, after, 0));
    CHECK_EQ(newest_value(second, f->owned), 3);
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
    varve_world_destroy(second);
    varve_diff_destroy(diff);
}

WORLD_TEST(hooked_events, the_type_goes_only_after_its_queue) {
    probe local = {.event = f->owned};
    probe_add(f, &local, (varve_system_desc){.name = "local", .local = true});
    add_system(
        f, (varve_system_desc){.name = "relay", .run = relay, .receives = {f->owned}, .sends = {f->owned}});
    CHECK_OK(f->world, varve_events_send(f->world, f->owned, NULL));
    step_frames(f, 1, 1);
    CHECK_FAILS(f->world, varve_unregister(f->world, f->owned), VARVE_ERR_BUSY, "varve_events_close");
    CHECK_OK(f->world, varve_events_close(f->world, f->owned));
    CHECK_OK(f->world, varve_unregister(f->world, f->owned));
    CHECK_EQ(f->tokens.live, 0);
}

WORLD_TEST(hooked_events, those_with_no_fields_roll_back_and_their_bytes_are_not_hashed) {
    varve_component_desc desc = owned_desc(&f->tokens, "Opaque");
    desc.field_count = 0;
    const varve_component opaque = varve_register(f->world, &desc);
    varve_snapshot *empty = varve_snapshot_take(f->world, 0);
    uint64_t checksums[2];
    for (int i = 0; i < 2; i++) {
        CHECK_OK(f->world, varve_snapshot_restore(f->world, empty, 0));
        CHECK_OK(f->world, varve_events_send(f->world, opaque, &(Owned){.value = i}));
        CHECK_OK(f->world, varve_events_advance(f->world));
        varve_snapshot_destroy(varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY));
        CHECK_EQ(newest_value(f->world, opaque), i);
        checksums[i] = varve_checksum(f->world, 0);
    }
    CHECK(checksums[0] == checksums[1] && checksums[0] != varve_snapshot_checksum(empty, 0));
    varve_snapshot_destroy(empty);
}

static varve_verdict hand_over(varve_context *context) {
    fixture *f = context->user;
    const Owned value = owned_make(&f->tokens, 1);
    CHECK_OK(f->world, varve_context_send(context, varve_lookup(f->world, "Ticket"), &value));
    return VARVE_CONTINUE;
}

WORLD_TEST(hooked_events, a_move_only_one_is_taken_and_local_systems_read_it_only_if_it_is_local) {
    varve_component_desc desc = owned_desc(&f->tokens, "Shared");
    desc.copy = NULL;
    const varve_component shared = varve_register(f->world, &desc);
    desc.name = "Ticket";
    desc.flags = VARVE_LOCAL;
    probe slow = {.event = varve_register(f->world, &desc)};
    CHECK_FAILS(f->world,
                varve_system_add(
                    f->world,
                    &(varve_system_desc){.name = "a", .run = probe_run, .receives = {shared}, .local = true}),
                VARVE_ERR_ARGUMENT, "cannot keep copies of event 'Shared'");
    add_system(f, (varve_system_desc){.name = "give", .run = hand_over, .sends = {slow.event}});
    probe_add(f, &slow, (varve_system_desc){.name = "slow", .local = true, .interval = 5});
    step_frames(f, 10, 1);
    CHECK(slow.received == 10 && f->tokens.copies == 0);
    CHECK_FAILS(f->world,
                varve_events_send(f->world, slow.event, varve_events_read(f->world, slow.event, NULL).items),
                VARVE_ERR_ARGUMENT, "owns this one already");
}

WORLD_TEST(hooked_events, a_failed_allocation_or_copy_leaves_the_queue_as_it_was) {
    for (size_t count = 0, nth = 1; count < 5; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_events_send(f->world, f->owned, &(Owned){.value = 1});
        CHECK_EQ(status, counter_recover(&f->memory) ? VARVE_ERR_MEMORY : VARVE_OK);
        count += status == VARVE_OK;
        nth = status == VARVE_OK ? 0 : nth;
        f->tokens.failing_copy = f->tokens.copies + 1;
        CHECK_EQ(varve_events_send(f->world, f->owned, NULL), VARVE_ERR_MEMORY);
        f->tokens.failing_copy = 0;
        CHECK_EQ(varve_events_read(f->world, f->owned, NULL).count, count);
    }
    f->tokens.failing_copy = f->tokens.copies + 1;
    CHECK_REFUSED(f->world, varve_snapshot_take(f->world, 0), VARVE_ERR_MEMORY, "copy hook");
}

/* ---- A type that memcpy may not move ---- */

typedef struct stage {
    dialogue_type *type;
    varve_component dialogue;
    int32_t offset;
} stage;

typedef struct audience {
    varve_component dialogue;
    int32_t sum;
} audience;

static varve_verdict recite(varve_context *context) {
    const stage *self = context->user;
    for (int32_t i = 0; i < 5; i++) {
        Dialogue value;
        dialogue_make(self->type, &value, 20 + i + (i == 4 ? self->offset : 0),
                      varve_defer_create(context->commands));
        CHECK_OK(context->world, varve_context_send(context, self->dialogue, &value));
        dialogue_destroy(self->type, &value);
    }
    CHECK_OK(context->world, varve_context_send(context, self->dialogue, NULL));
    return VARVE_CONTINUE;
}

static int32_t sum_of(varve_events events) {
    int32_t sum = 0;
    for (size_t i = 0; i < events.count; i++) {
        sum += dialogue_number((const Dialogue *)events.items + i);
    }
    return sum;
}

static varve_verdict attend(varve_context *context) {
    audience *self = context->user;
    self->sum += sum_of(varve_context_receive(context, self->dialogue)) -
                 sum_of(varve_context_withdrawn(context, self->dialogue));
    return VARVE_CONTINUE;
}

DIALOGUE_TEST(hooked_events, adapted_strings_and_lists_survive_queues_replays_and_files) {
    enum {
        EACH_FRAME = 20 + 21 + 22 + 23 + 24 + DEFAULT_NUMBER
    };
    varve_world *world = f->world;
    stage play = {type, dialogue, 0};
    audience slow = {dialogue, 0}, local = slow;
    add_system(f, (varve_system_desc){.name = "recite", .run = recite, .user = &play, .sends = {dialogue}});
    add_system(f, (varve_system_desc){
                      .name = "slow", .run = attend, .user = &slow, .receives = {dialogue}, .interval = 3});
    add_system(f, (varve_system_desc){
                      .name = "local", .run = attend, .user = &local, .receives = {dialogue}, .local = true});
    step_frames(f, 3, 1);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    step_frames(f, 2, 1);
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    play.offset = 100;
    step_frames(f, 2, 1);
    CHECK(slow.sum == 3 * EACH_FRAME && local.sum == 5 * EACH_FRAME + 200);
    varve_snapshot_destroy(snapshot);

    const uint64_t checksum = varve_checksum(world, 0);
    varve_bytes bytes = {0};
    CHECK_OK(world, varve_save_memory(world, &bytes,
                                      &(varve_save_desc){.flags = VARVE_SAVE_LOSSY | VARVE_SAVE_HANDLES}));
    CHECK_OK(world, varve_world_clear(world));
    CHECK_OK(world, varve_load_memory(world, bytes.data, bytes.size,
                                      &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_EQ(varve_checksum(world, 0), checksum);
    step_frames(f, 1, 1);
    CHECK_EQ(slow.sum, 6 * EACH_FRAME + 300);
    varve_bytes_release(&bytes);
}

DIALOGUE_TEST(hooked_events, a_program_in_c_loads_them_as_plain_events) {
    Dialogue value;
    dialogue_make(type, &value, 21, 0);
    CHECK_OK(f->world, varve_events_send(f->world, dialogue, &value));
    dialogue_destroy(type, &value);
    varve_bytes bytes = {0};
    CHECK_OK(f->world, varve_save_memory(f->world, &bytes,
                                         &(varve_save_desc){.flags = VARVE_SAVE_LOSSY | VARVE_SAVE_HANDLES}));
    varve_world *plain = varve_world_create(NULL);
    const varve_component event = plain_dialogue_register(plain, 0);
    CHECK_OK(plain, varve_load_memory(plain, bytes.data, bytes.size, NULL));
    CHECK_EQ(((const PlainDialogue *)varve_events_read(plain, event, NULL).items)->number, 21);
    CHECK_EQ(varve_checksum(plain, 0), varve_checksum(f->world, 0));
    varve_world_destroy(plain);

    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_load_memory(f->world, bytes.data, bytes.size,
                                                      &(varve_load_desc){.flags = VARVE_LOAD_REPLACE});
        failures = counter_recover(&f->memory);
        CHECK((status == VARVE_OK || failures > 0) &&
              sum_of(varve_events_read(f->world, dialogue, NULL)) == 21);
    }
    varve_bytes_release(&bytes);
}

static bool load_dialogue(varve_world *world, void *type) {
    return varve_register(world, &((const dialogue_type *)type)->desc).id != 0;
}

static bool add_a_hundred(varve_migration *migration, void *user) {
    (void)user;
    ((Dialogue *)migration->value)->secret = 100;
    return true;
}

Test(hooked_events, a_reload_migrates_adapted_ones) {
    dialogue_type first, second;
    dialogue_describe(&first, 0);
    dialogue_describe(&second, 0);
    second.desc.version = 1;
    second.desc.migrate = add_a_hundred;
    varve_world *world = varve_world_create(NULL);
    CHECK_OK(world,
             varve_module_load(
                 world, &(varve_module_desc){.name = "game", .setup = load_dialogue, .user = &first}, NULL));
    const varve_component dialogue = varve_lookup(world, "Dialogue");
    Dialogue value;
    dialogue_make(&first, &value, 21, 0);
    CHECK_OK(world, varve_events_send(world, dialogue, &value));
    dialogue_destroy(&first, &value);
    CHECK_OK(world,
             varve_module_load(
                 world, &(varve_module_desc){.name = "game", .setup = load_dialogue, .user = &second}, NULL));
    const Dialogue *migrated = varve_events_read(world, dialogue, NULL).items;
    CHECK(migrated->number == 21 && migrated->secret == 100 && first.counts.live == 0);
    varve_world_destroy(world);
    CHECK_EQ(second.counts.live, 0);
}
