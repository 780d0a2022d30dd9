/* The old value in a set notice. */
#include "tests/support/sample.h"
#include "tests/support/transcript.h"

static varve_observer observe_sets(varve_world *world, varve_component component, uint32_t flags,
                                   void (*callback)(const varve_notice *, void *), void *user) {
    const varve_observer observer = varve_observe(world, &(varve_observer_desc){.events = VARVE_ON_SET,
                                                                                .component = component,
                                                                                .callback = callback,
                                                                                .user = user,
                                                                                .flags = flags});
    CHECK(observer.id != 0);
    return observer;
}

WORLD_TEST(old_values, every_way_to_set_gives_it_to_those_who_ask) {
    varve_world *world = f->world;
    const varve_entity entity = spawn_number(world, f->health, 1);
    transcript heard = {0}, plain = {0};
    observe_sets(world, f->health, VARVE_OBSERVE_OLD_VALUE, transcribe, &heard);
    observe_sets(world, f->health, 0, transcribe, &plain);
    varve_snapshot *start = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_set(world, entity, f->health, &(Health){2}));
    CHECK_TEXT(transcript_take(&plain), "set 1 Health");

    varve_commands *commands = varve_commands_create(world);
    CHECK_OK(world, varve_defer_set(commands, entity, f->health, &(Health){3}));
    CHECK_OK(world, varve_commands_apply(commands));
    CHECK_FAILS(world, varve_field_parse(world, entity, "Health.points", "many"), VARVE_ERR_FORMAT, "Health");
    write_number(world, entity, f->health, 4);
    CHECK_OK(world, varve_field_parse(world, entity, "Health.points", "5"));
    varve_diff *diff = varve_diff_to_world(start, world, 0);
    CHECK_OK(world, varve_snapshot_restore(world, start, VARVE_RESTORE_NOTIFY));
    CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
    CHECK_TEXT(transcript_take(&heard),
               "set 1 Health 1>2; set 1 Health 2>3; set 1 Health 4>5; set 1 Health 5>1; set 1 Health 1>5");
    varve_diff_destroy(diff);
    varve_snapshot_destroy(start);
}

typedef struct witness {
    const ledger *tokens;
    int32_t old; /* -1 if there was none */
} witness;

static void note_owned(const varve_notice *notice, void *user) {
    witness *seen = user;
    const Owned *old = notice->old_value;
    CHECK(!old || owned_is_live(seen->tokens, old));
    seen->old = old ? old->value : -1;
}

WORLD_TEST(old_values, a_set_moves_it_and_destroys_it_after_the_notice) {
    varve_component_desc desc = owned_desc(&f->tokens, "Unique");
    desc.copy = NULL;
    const varve_component unique = varve_register(f->world, &desc);
    witness seen = {&f->tokens, 0};
    observe_sets(f->world, unique, VARVE_OBSERVE_OLD_VALUE, note_owned, &seen);
    const Owned first = owned_make(&f->tokens, 1), second = owned_make(&f->tokens, 2);
    const varve_entity entity = varve_spawn(f->world, &(varve_value){unique, &first}, 1);
    CHECK_OK(f->world, varve_set(f->world, entity, unique, &second));
    CHECK_EQ(seen.old, 1);
    CHECK_EQ(f->tokens.live, 1);
    CHECK_OK(f->world, varve_field_set_int(f->world, entity, "Unique.value", 3));
    CHECK_EQ(seen.old, -1);
}

WORLD_TEST(old_values, a_write_in_place_fails_if_the_copy_does) {
    const varve_entity entity = spawn_owned(f, 1);
    witness seen = {&f->tokens, 0};
    const varve_observer observer =
        observe_sets(f->world, f->owned, VARVE_OBSERVE_OLD_VALUE, note_owned, &seen);
    f->tokens.failing_copy = f->tokens.copies + 1;
    CHECK_FAILS(f->world, varve_field_set_int(f->world, entity, "Owned.value", 2), VARVE_ERR_MEMORY, "Owned");
    CHECK_EQ(owned_value(f, entity), 1);
    CHECK_OK(f->world, varve_field_set_int(f->world, entity, "Owned.value", 2));
    CHECK(seen.old == 1 && f->tokens.live == 1);

    varve_unobserve(f->world, observer);
    const size_t copies = f->tokens.copies;
    CHECK_OK(f->world, varve_field_set_int(f->world, entity, "Owned.value", 3));
    CHECK_EQ(f->tokens.copies, copies);
}
