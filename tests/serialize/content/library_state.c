/* What the library itself keeps in a world, in saves: the clock, pending events and detached values. */
#include "tests/serialize/content/saving.h"

typedef struct OldHit {
    int32_t percent;
    varve_entity victim;
} OldHit;

typedef struct Hit {
    varve_entity victim;
    float share;
    uint8_t percent;
    uint8_t rounds;
    varve_string cause;
} Hit;

static bool migrate_hit(varve_migration *migration, void *user) {
    (void)user;
    Hit *hit = migration->value;
    float percent = 0;
    const bool found = varve_content_field(migration->old_type, migration->old_value, "percent", VARVE_F32,
                                           &percent, sizeof percent);
    hit->share = percent / 100;
    migration->fits = true;
    return found;
}

static varve_component register_old_hit(varve_world *world) {
    return VARVE_COMPONENT(world, OldHit, VARVE_FIELD(OldHit, percent, VARVE_I32),
                           VARVE_FIELD(OldHit, victim, VARVE_ENTITY));
}

static varve_component register_hit(varve_world *world, uint32_t version) {
    static const varve_field fields[] = {
        VARVE_FIELD(Hit, victim, VARVE_ENTITY), VARVE_FIELD(Hit, share, VARVE_F32),
        VARVE_FIELD(Hit, percent, VARVE_U8),    VARVE_FIELD(Hit, rounds, VARVE_U8),
        VARVE_FIELD(Hit, cause, VARVE_STRING),
    };
    return varve_register(world,
                          &(varve_component_desc){.name = "Hit",
                                                  .size = sizeof(Hit),
                                                  .fields = fields,
                                                  .field_count = LENGTH(fields),
                                                  .initial = &(Hit){.rounds = 3, .cause.text = "sword"},
                                                  .was = "OldHit",
                                                  .version = version,
                                                  .migrate = migrate_hit});
}

static void play_old_game(varve_world *world) {
    const varve_component hit = register_old_hit(world);
    const varve_entity hero = varve_create(world);
    CHECK_OK(world, varve_set_name(world, hero, "hero"));
    CHECK_OK(world, varve_events_send(world, hit, &(OldHit){50, hero}));
    CHECK_OK(world, varve_events_send(world, hit, &(OldHit){400, 0}));
    CHECK_OK(world, varve_add(world, hero, hit, &(OldHit){25, hero}));
    CHECK_OK(world, varve_detach(world, hero, hit));
}

static void check_migrated(varve_world *world, varve_component hit) {
    const varve_entity hero = varve_find(world, "hero");
    const varve_events events = varve_events_read(world, hit, NULL);
    const Hit *hits = events.items;
    CHECK_EQ(events.count, 2);
    CHECK(hits[0].victim == hero && hits[0].share == 0.5F && hits[0].percent == 50 && hits[0].rounds == 3);
    CHECK(hits[1].victim == 0 && hits[1].share == 4);
    CHECK_TEXT(hits[1].cause.text, "sword");
    CHECK_OK(world, varve_attach(world, hero, hit));
    const Hit *held = varve_get(world, hero, hit);
    CHECK(held->victim == hero && held->share == 0.25F);
}

WORLD_TEST(library_state, pending_events_and_detached_values_migrate_as_their_types_do) {
    play_old_game(f->world);
    varve_world *world = bare_world(f);
    CHECK(varve_create(world));
    const varve_component hit = register_hit(world, 1);
    CHECK_OK(world, carry_over(f->world, world, NULL));
    check_migrated(world, hit);

    varve_world *older = bare_world(f);
    CHECK(register_hit(older, 0).id);
    CHECK_FAILS(older, carry_over(f->world, older, NULL), VARVE_ERR_LIMIT, "400 does not fit");
    CHECK_OK(world, varve_destroy(world, varve_find(world, "hero")));
    CHECK_FAILS(older, carry_over(world, older, NULL), VARVE_ERR_MISMATCH, "newer than this program's");
    close_world(older);
    close_world(world);
}

WORLD_TEST(library_state, pending_events_and_detached_values_are_adopted_with_their_types) {
    play_old_game(f->world);
    varve_world *world = bare_world(f);
    CHECK_OK(world, carry_over(f->world, world, NULL));
    const varve_component hit = register_hit(world, 1);
    CHECK_OK(world, varve_adopt_unknown(world, NULL));
    check_migrated(world, hit);
    close_world(world);
}

WORLD_TEST(library_state, adding_a_level_leaves_a_running_worlds_clock_and_events_alone) {
    CHECK_OK(f->world, varve_step(f->world, 1));
    CHECK_OK(f->world, varve_events_send(f->world, register_old_hit(f->world), &(OldHit){1, 0}));

    varve_world *world = bare_world(f);
    const varve_component hit = register_old_hit(world);
    CHECK_OK(world, carry_over(f->world, world, NULL));
    CHECK_EQ(varve_schedule_clock(world).frame, 1);
    CHECK_OK(world, varve_step(world, 1));
    CHECK_OK(world, varve_events_send(world, hit, &(OldHit){2, 0}));

    varve_file_report report;
    CHECK_OK(world, carry_over(f->world, world, &report));
    CHECK(strstr(take_notes(&report), "varve.Events.OldHit dropped 1"));
    CHECK_EQ(varve_schedule_clock(world).frame, 2);
    CHECK_EQ(varve_events_read(world, hit, NULL).count, 2);

    varve_bytes bytes = save_bytes(f->world, 0);
    load_bytes(world, &bytes, VARVE_LOAD_REPLACE);
    CHECK_EQ(varve_schedule_clock(world).frame, 1);
    CHECK_EQ(varve_events_read(world, hit, NULL).count, 1);
    varve_bytes_release(&bytes);
    close_world(world);
}
