/* What a system sees and may do, and what becomes of its failures. */
#include "tests/core/frame/probe.h"

static varve_verdict count_rows(varve_context *context, varve_iter *it) {
    varve_write(it, 0);
    varve_context_publish(context, "rows", (int64_t)it->count);
    return VARVE_CONTINUE;
}

WORLD_TEST(systems, each_visits_what_changed_since_its_last_run_but_for_its_own_writes) {
    spawn_scores(f, 100);
    add_system(f, (varve_system_desc){.name = "react",
                                      .query.terms = {{f->score, VARVE_WRITE | VARVE_CHANGED}},
                                      .each = count_rows});
    step_frames(f, 2, 0);
    CHECK_EQ(varve_profile_get(f->world, "rows", 1).counter, 100);
    CHECK_EQ(varve_profile_get(f->world, "rows", 0).counter, 0);
    varve_get_mut(f->world, varve_entity_at(f->world, 7), f->score);
    spawn_scores(f, 2);
    step_frames(f, 1, 0);
    CHECK_EQ(varve_profile_get(f->world, "rows", 0).counter, 3);
}

WORLD_TEST(systems, run_gets_its_query_and_the_tick_of_its_last_run) {
    probe p = {0};
    spawn_scores(f, 3);
    probe_add(f, &p, (varve_system_desc){.name = "p", .query.terms = {{f->score, VARVE_READ}}});
    step_frames(f, 1, 0);
    CHECK(p.last.last_run == 0 && varve_query_count(p.last.query) == 3 && p.last.world == f->world);
    const varve_tick before = varve_changed_tick(f->world, f->score);
    spawn_scores(f, 1);
    step_frames(f, 1, 0);
    CHECK(before <= p.last.last_run && p.last.last_run < varve_changed_tick(f->world, f->score));
}

static varve_verdict breed(varve_context *context, varve_iter *it) {
    const fixture *f = context->user;
    const Score *scores = varve_read(it, 0);
    for (size_t i = 0; i < it->count; i++) {
        const varve_value health = {f->health, &(Health){scores[i].points}};
        varve_context_send(context, f->target, &(Target){varve_defer_spawn(context->commands, &health, 1)});
    }
    return scores[0].points == 0 ? VARVE_DONE : VARVE_CONTINUE;
}

WORLD_TEST(systems, commands_and_events_merge_in_row_order_with_placeholders_resolved) {
    spawn_scores(f, 300);
    CHECK_OK(f->world,
             varve_schedule_configure(f->world, &(varve_schedule_desc){.jobs = backward_jobs(NULL)}));
    add_system(f, (varve_system_desc){.name = "breed",
                                      .query.terms = {{f->score, VARVE_READ}},
                                      .sends = {f->target},
                                      .each = breed});
    step_frames(f, 1, 0);
    const varve_events events = varve_events_read(f->world, f->target, NULL);
    CHECK_EQ(events.count, 300);
    for (uint32_t i = 0; i < 300; i++) {
        const varve_entity child = ((const Target *)events.items)[i].entity;
        CHECK_EQ(child, varve_entity_at(f->world, 301 + i));
        CHECK_EQ(((const Health *)varve_get(f->world, child, f->health))->points, i);
    }
    CHECK(varve_system_is_done(f->world, "breed"));
}

static varve_verdict split_in_two(varve_context *context, varve_iter *it) {
    const Score *scores = varve_read(it, 0);
    for (size_t i = 0; i < it->count; i++) {
        const varve_value half = {*(const varve_component *)context->user, &scores[i]};
        varve_defer_destroy(context->commands, it->entities[i]);
        varve_defer_spawn(context->commands, &half, 1);
        varve_defer_spawn(context->commands, &half, 1);
    }
    return VARVE_CONTINUE;
}

WORLD_TEST(systems, a_full_world_loses_only_the_commands_that_fail_whatever_the_workers) {
    uint64_t checksums[2];
    size_t survivors = 0;
    for (size_t round = 0; round < 2; round++) {
        varve_world *world = varve_world_create(
            &(varve_world_desc){.like = f->world, .chunk_size = f->chunk_size, .max_slot = 200});
        for (int32_t i = 0; i < 200; i++) {
            CHECK(varve_spawn(world, &(varve_value){f->score, &(Score){i}}, 1));
        }
        const varve_entity last = varve_entity_at(world, 200);
        const varve_schedule_desc settings = {.jobs = round ? backward_jobs(NULL) : (varve_jobs){0}};
        CHECK_OK(world, varve_schedule_configure(world, &settings));
        CHECK_OK(world, varve_system_add(world, &(varve_system_desc){.name = "split",
                                                                     .query.terms = {{f->score, VARVE_READ}},
                                                                     .each = split_in_two,
                                                                     .user = &f->score}));
        CHECK_FAILS(world, varve_step(world, 0), VARVE_ERR_PARTIAL, "dropped");
        CHECK_EQ(varve_entity_count(world), 200);
        survivors += varve_is_alive(world, last);
        checksums[round] = varve_checksum(world, 0);
        varve_world_destroy(world);
    }
    CHECK_EQ(checksums[0], checksums[1]);
    CHECK_EQ(survivors, 0);
}

static varve_verdict send_kept_placeholder(varve_context *context) {
    const fixture *f = context->user;
    const Target *kept = varve_resource(context->world, f->target);
    if (kept->entity) {
        CHECK_EQ(varve_context_send(context, f->target, kept), VARVE_ERR_ARGUMENT);
    } else {
        *(Target *)varve_resource_mut(context->world, f->target) =
            (Target){varve_defer_create(context->commands)};
    }
    return VARVE_CONTINUE;
}

WORLD_TEST(systems, an_event_cannot_hold_a_placeholder_that_nothing_would_resolve) {
    CHECK_OK(f->world, varve_resource_set(f->world, f->target, NULL));
    add_system(
        f, (varve_system_desc){
               .name = "keep", .writes = {f->target}, .sends = {f->target}, .run = send_kept_placeholder});
    step_frames(f, 1, 0);
    CHECK_FAILS(f->world, varve_step(f->world, 0), VARVE_ERR_PARTIAL, "placeholder");
    CHECK_FAILS(f->world, varve_events_send(f->world, f->target, varve_resource(f->world, f->target)),
                VARVE_ERR_ARGUMENT, "placeholder");
    CHECK_EQ(varve_events_read(f->world, f->target, NULL).count, 0);
    CHECK_OK(f->world, varve_resource_set(f->world, f->target, NULL));
}

/* A system that does one thing, by number. */
typedef struct deed {
    fixture *f;
    int number;
    const varve_query *other;
} deed;

static varve_verdict misbehave(varve_context *context) {
    const deed *d = context->user;
    const fixture *f = d->f;
    varve_world *world = context->world;
    const varve_entity entity = varve_entity_at(world, 1);
    varve_iter it = varve_query_iter(d->other);
    varve_defer_create(context->commands);
    /* clang-format off */
    switch (d->number) {
    case 0: varve_destroy(world, entity); break;
    case 1: varve_defer_add(context->commands, entity, (varve_component){999}, NULL); break;
    case 2: varve_context_send(context, f->enemy, NULL); break;
    case 3: varve_context_receive(context, f->enemy); break;
    case 4: varve_events_send(world, f->enemy, NULL); break;
    case 5: varve_commands_destroy(context->commands); break;
    case 6: varve_scratch_reset(context->scratch); break;
    case 7: varve_context_publish(context, NULL, 1); break;
    case 8: varve_profile_begin(world, "zone"); break;
    case 9: varve_step(world, 0); break;
    case 10: varve_query_get(world, &(varve_query_desc){.terms = {{f->frozen, VARVE_READ}}}); break;
    case 11: return (varve_verdict)64;
    case 12: varve_commands_clear(context->commands); break;
    case 13: varve_get(world, entity, f->score); break;
    case 14: varve_get_mut(world, entity, f->health); break;
    case 15: varve_resource(world, f->position); break;
    case 16: varve_resource_mut(world, f->health); break;
    case 17: varve_next(&it), varve_read(&it, 0); break;
    case 18: varve_next(&it), varve_write(&it, 0); break;
    case 19: varve_slices(world, f->score, NULL, 0); break;
    default:
        CHECK(varve_has(world, entity, f->score) && varve_get(world, entity, f->health) && varve_resource(world, f->health));
        CHECK(varve_schedule_clock(world).frame == context->frame);
    }
    /* clang-format on */
    return VARVE_CONTINUE;
}

/* Each deed fails the step with its text, and the rest of the frame still happens. */
static void check_deeds(fixture *f, int first, const char *const *texts, size_t count) {
    deed d = {f, first, varve_query_get(f->world, &(varve_query_desc){.terms = {{f->score, VARVE_WRITE}}})};
    probe later = {0};
    CHECK(varve_spawn(f->world, (varve_value[]){{f->score, NULL}, {f->health, NULL}}, 2));
    CHECK_OK(f->world, varve_resource_set(f->world, f->position, NULL));
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, NULL));
    add_system(f, (varve_system_desc){.name = "rogue", .reads = {f->health}, .run = misbehave, .user = &d});
    probe_add(f, &later, (varve_system_desc){.name = "later", .phase = VARVE_PHASE_RENDER});
    for (size_t i = 0; i < count; i++, d.number++) {
        CHECK_FAILS(f->world, varve_step(f->world, 0), VARVE_ERR_PARTIAL, texts[i]);
        CHECK(strstr(varve_last_error(f->world)->message, "system 'rogue'"));
        CHECK_EQ(later.entities, i + 2);
    }
    d.number = -1;
    step_frames(f, 1, 0);
}

WORLD_TEST(systems, a_failure_in_a_parallel_system_reaches_the_caller) {
    const char *const texts[] = {"VARVE_ERR_BUSY",
                                 "unknown component 999",
                                 "'Enemy' is not in its `sends`",
                                 "`receives`",
                                 "with varve_context_send",
                                 "cannot be destroyed",
                                 "belongs to the schedule",
                                 "needs a name",
                                 "varve_context_publish",
                                 "cannot step",
                                 "cannot make a query",
                                 "no verdict",
                                 "cannot clear"};
    check_deeds(f, 0, texts, LENGTH(texts));
}

#ifndef NDEBUG
WORLD_TEST(systems, undeclared_access_is_reported) {
    const char *const texts[] = {"'Score' is not in its `reads`",    "'Health' is not in its `writes`",
                                 "'Position' is not in its `reads`", "'Health' is not in its `writes`",
                                 "'Score' is not in its `reads`",    "'Score' is not in its `writes`",
                                 "'Score' is not in its `reads`"};
    check_deeds(f, 13, texts, LENGTH(texts));
}
#endif

static varve_verdict upheave(varve_context *context) {
    fixture *f = context->user;
    varve_world *world = context->world;
    CHECK_EQ(varve_context_receive(context, f->score).count, 1);
    CHECK_OK(world, varve_context_send(context, f->enemy, NULL));
    CHECK(varve_defer_create(context->commands));
    CHECK_OK(world, varve_world_clear(world));
    CHECK_OK(world, varve_events_close(world, f->score));
    CHECK_OK(world, varve_unregister(world, varve_lookup(world, "varve.Systems")));
    CHECK_OK(world, varve_world_compact(world));
    CHECK_EQ(varve_context_receive(context, f->score).count, 0);
    CHECK(varve_create(world));

    CHECK_FAILS(world, varve_step(world, 0), VARVE_ERR_BUSY, "during a step");
    CHECK_FAILS(world, varve_system_remove(world, "upheave"), VARVE_ERR_BUSY, "during a step");
    CHECK_FAILS(world, varve_profile_configure(world, NULL), VARVE_ERR_BUSY, "during a step");
    varve_world_destroy(world);
    CHECK_ERROR(varve_last_error(world), VARVE_ERR_BUSY, "cannot destroy a world");
    return VARVE_DONE;
}

WORLD_TEST(systems, an_exclusive_system_has_the_whole_world_but_not_the_schedule) {
    probe later = {.event = f->enemy};
    spawn_scores(f, 10);
    CHECK_OK(f->world, varve_events_send(f->world, f->score, NULL));
    add_system(f, (varve_system_desc){.name = "upheave",
                                      .receives = {f->score},
                                      .sends = {f->enemy},
                                      .exclusive = true,
                                      .run = upheave});
    probe_add(f, &later, (varve_system_desc){.name = "later"});
    step_frames(f, 2, 0);
    CHECK(later.entities == 2 && later.received == 1);
}

WORLD_TEST(systems, an_unregistered_event_type_is_named_and_the_system_can_go) {
    probe p = {.event = f->score};
    probe_add(f, &p,
              (varve_system_desc){.name = "p", .sends = {f->score}, .query.terms = {{f->score, VARVE_READ}}});
    step_frames(f, 1, 0);
    CHECK_OK(f->world, varve_unregister(f->world, f->score));
    CHECK_FAILS(f->world, varve_step(f->world, 0), VARVE_ERR_ARGUMENT, "system 'p' receives");
    CHECK_OK(f->world, varve_system_remove(f->world, "p"));
    step_frames(f, 1, 0);
}

static varve_verdict use_everything(varve_context *context) {
    varve_scratch_take(context->scratch, 5000, 1, 0);
    varve_context_publish(context, "used", 1);
    return VARVE_DONE | VARVE_STOP;
}

/* False if some call failed, which must have been for memory. */
static bool set_up_and_step(fixture *f) {
    probe p = {.event = f->target};
    const varve_system_desc descs[] = {
        {.name = "breed",
         .query.terms = {{f->score, VARVE_READ}},
         .sends = {f->target},
         .each = breed,
         .user = f},
        {.name = "probe",
         .receives = {f->target},
         .after = {"breed"},
         .interval = 1,
         .run = probe_run,
         .user = &p},
        {.name = "use", .phase = "extra", .run = use_everything},
    };
    varve_status status =
        varve_schedule_configure(f->world, &(varve_schedule_desc){.jobs = backward_jobs(NULL)});
    status = status == VARVE_OK ? varve_phase_add(f->world, "extra", NULL) : status;
    for (size_t i = 0; status == VARVE_OK && i < LENGTH(descs); i++) {
        status = varve_system_add(f->world, &descs[i]);
        CHECK_EQ(varve_system_at(f->world, i) != NULL, status == VARVE_OK);
    }
    status = status == VARVE_OK ? varve_step(f->world, 1) : status;
    CHECK_EQ(varve_schedule_clock(f->world).frame, status == VARVE_OK || status == VARVE_ERR_PARTIAL);
    if (status == VARVE_OK) {
        CHECK(p.received == 3 && varve_count(f->world, f->health) == 3 &&
              varve_schedule_clock(f->world).stopped);
    } else {
        CHECK_ERROR(varve_last_error(f->world), status, "out of memory");
    }
    counter_recover(&f->memory);
    step_frames(f, 1, 1);
    return status == VARVE_OK;
}

Test(systems, any_allocation_may_fail_and_is_reported) {
    size_t reported = 0;
    for (size_t nth = 1, allocations = 1; nth <= allocations; nth++) {
        fixture f;
        check_context("allocation %zu", nth);
        fixture_open(&f, TINY_CHUNK);
        spawn_scores(&f, 3);
        const size_t before = f.memory.allocations;
        counter_fail_at(&f.memory, nth);
        reported += !set_up_and_step(&f);
        allocations =
            f.memory.allocations - before > allocations ? f.memory.allocations - before : allocations;
        fixture_close(&f);
    }
    CHECK_LE(40, reported);
}
