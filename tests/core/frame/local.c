/* Local systems: their clock and state, what they may change, and their blend. */
#include "tests/core/frame/probe.h"

#include <math.h>

static void add_local(fixture *f, probe *p, varve_system_desc desc) {
    desc.local = true;
    probe_add(f, p, desc);
}

static void fix_step(fixture *f, double step) {
    CHECK_OK(f->world, varve_schedule_configure(f->world, &(varve_schedule_desc){.fixed_step = step}));
}

WORLD_TEST(local, they_run_after_the_simulation_and_each_half_has_its_clock) {
    char log[16] = "";
    probe keys = {log, 'k', .turns = 0}, move = {log, 'm', .turns = 0}, cloth = {log, 'c', .turns = 0},
          hud = {log, 'h', .turns = 0};
    fix_step(f, 0.5);
    add_local(f, &keys, (varve_system_desc){.name = "keys", .phase = VARVE_PHASE_INPUT, .after = {"move"}});
    add_local(f, &cloth, (varve_system_desc){.name = "cloth", .phase = VARVE_PHASE_PHYSICS});
    probe_add(f, &move, (varve_system_desc){.name = "move"});
    step_frames(f, 1, 1);
    CHECK_OK(f->world, varve_step_simulation(f->world, 1));
    CHECK_OK(f->world, varve_step_local(f->world, 0.25));
    CHECK_OK(f->world, varve_step_local(f->world, 0.25));
    CHECK_TEXT(log, "mkccmkkc");
    CHECK(keys.last.frame == 3 && keys.last.time == 1.5 && keys.last.delta == 0.25F &&
          cloth.last.delta == 0.5F);
    CHECK(varve_schedule_clock(f->world).frame == 2 && varve_schedule_local_clock(f->world).frame == 3);

    CHECK_FAILS(f->world,
                varve_system_add(
                    f->world,
                    &(varve_system_desc){
                        .name = "hud", .run = probe_run, .user = &hud, .local = true, .before = {"move"}}),
                VARVE_ERR_CYCLE, "'hud' cannot run before 'move', since local systems run after");
    char graph[4096];
    varve_schedule_graph(f->world, graph, sizeof graph);
    CHECK(strstr(graph, "physics (local) (fixed step)"));
}

WORLD_TEST(local, a_timer_a_verdict_and_a_switch_are_in_no_checksum_or_snapshot) {
    probe slow = {.event = f->score}, once = {.verdict = VARVE_DONE | VARVE_STOP}, off = {0};
    const uint64_t checksum = varve_checksum(f->world, 0);
    add_local(f, &slow, (varve_system_desc){.name = "slow", .interval = 2});
    add_local(f, &once, (varve_system_desc){.name = "once"});
    add_local(f, &off, (varve_system_desc){.name = "off"});
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_system_toggle(f->world, "off", false));
    CHECK_OK(f->world, varve_step_local(f->world, 1));
    CHECK(varve_schedule_local_clock(f->world).stopped && !varve_schedule_clock(f->world).stopped);
    CHECK_EQ(varve_checksum(f->world, 0), checksum);

    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_OK(f->world, varve_system_replace(f->world, varve_system_at(f->world, 0)));
    CHECK_OK(f->world, varve_step_local(f->world, 1));
    CHECK(slow.turns == 1 && once.turns == 1 && off.turns == 0 && slow.last.frame == 2);
    CHECK(varve_system_is_done(f->world, "once") && !varve_system_is_on(f->world, "off"));

    /* A system that joins the simulation starts afresh. */
    CHECK_OK(f->world, varve_system_replace(
                           f->world, &(varve_system_desc){.name = "once", .run = probe_run, .user = &once}));
    CHECK(!varve_system_is_done(f->world, "once"));
    varve_snapshot_destroy(snapshot);
}

typedef struct Leash {
    varve_entity owner;
} Leash;

static varve_verdict tie_first_two(varve_context *context) {
    const varve_entity owner = varve_next_entity(context->world, 0);
    varve_defer_add(context->commands, varve_next_entity(context->world, owner),
                    varve_lookup(context->world, "Leash"), &(Leash){owner});
    return VARVE_CONTINUE;
}

WORLD_TEST(local, a_local_reference_that_would_destroy_its_entity_is_refused) {
    static const varve_field field = VARVE_REFERENCE(Leash, owner, VARVE_CLEANUP_DESTROY);
    const varve_component leash = varve_register(f->world, &(varve_component_desc){.name = "Leash",
                                                                                   .size = sizeof(Leash),
                                                                                   .flags = VARVE_LOCAL,
                                                                                   .fields = &field,
                                                                                   .field_count = 1});
    const varve_entity owner = varve_create(f->world), dog = varve_create(f->world);
    varve_system_desc desc = {.name = "tie", .run = tie_first_two, .writes = {leash}, .local = true};
    CHECK_FAILS(f->world, varve_system_add(f->world, &desc), VARVE_ERR_ARGUMENT,
                "'Leash', which has VARVE_CLEANUP_DESTROY");
    desc.writes[0] = (varve_component){0};
    add_system(f, desc);
    CHECK_FAILS(f->world, varve_step_local(f->world, 1), VARVE_ERR_PARTIAL,
                "'Leash', which has VARVE_CLEANUP_DESTROY");
    CHECK_OK(f->world, varve_destroy(f->world, owner));
    CHECK(varve_is_alive(f->world, dog));
}

WORLD_TEST(local, one_that_says_stop_ends_the_loop) {
    probe quit = {.verdict = VARVE_STOP}, game = {0};
    add_local(f, &quit, (varve_system_desc){.name = "quit", .interval = 3});
    probe_add(f, &game, (varve_system_desc){.name = "game"});
    CHECK_OK(f->world, varve_loop(f->world, 1));
    CHECK_EQ(game.turns, 3);
}

WORLD_TEST(local, one_that_says_stop_pauses_play) {
    probe quit = {.verdict = VARVE_STOP};
    add_local(f, &quit, (varve_system_desc){.name = "quit", .interval = 2});
    CHECK_OK(f->world, varve_scene_set_root(f->world, varve_create(f->world)));
    CHECK_OK(f->world, varve_play_start(f->world, NULL));
    for (int frame = 1; frame <= 3; frame++) {
        CHECK_OK(f->world, varve_play_resume(f->world));
        CHECK_OK(f->world, varve_play_advance(f->world, 1));
        CHECK_EQ(varve_play_inspect(f->world).mode, frame == 2 ? VARVE_PAUSED : VARVE_PLAYING);
    }
}

WORLD_TEST(local, drawing_does_not_block_undo) {
    probe draw = {.event = f->score};
    add_local(f, &draw, (varve_system_desc){.name = "draw", .phase = VARVE_PHASE_RENDER, .interval = 0.5});
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    CHECK_OK(f->world, varve_events_send(f->world, f->score, NULL));
    const varve_entity made = varve_create(f->world);
    CHECK_OK(f->world, varve_undo_commit(stack, "create"));
    for (int i = 0; i < 4; i++) {
        CHECK_OK(f->world, varve_step_local(f->world, 1));
        CHECK_OK(f->world, varve_run_phase(f->world, VARVE_PHASE_RENDER, 1));
    }
    CHECK(draw.turns == 8 && !varve_undo_has_edits(stack));
    CHECK_OK(f->world, varve_undo_commit(stack, "nothing"));
    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK_OK(f->world, varve_step_local(f->world, 1));
    CHECK_EQ(draw.received, 1); /* though the undo brought the pending event back */
    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK(!varve_is_alive(f->world, made));
    varve_undo_destroy(stack);
}

/* ---- What they may change ---- */

static varve_verdict try_everything(varve_context *context) {
    const fixture *f = context->user;
    varve_world *world = context->world;
    const varve_entity entity = varve_next_entity(world, 0);
    const varve_query *all = varve_query_get(world, &(varve_query_desc){.terms = {{f->score, VARVE_READ}}});
    const uint64_t checksum = varve_checksum(world, 0);
    CHECK_OK(world, varve_add_all(world, all, f->buffer, NULL));
    CHECK_OK(world, varve_remove(world, entity, f->buffer));
    CHECK_OK(world, varve_set(world, entity, f->buffer, &(Buffer){7}));
    CHECK_OK(world, varve_resource_set(world, f->buffer, &(Buffer){8}));
    CHECK_OK(world, varve_events_send(world, f->buffer, NULL));
    CHECK_OK(world, varve_system_toggle(world, "meddle", true));

    const char *const refusal = "a local system cannot change 'Score'";
    CHECK_FAILS(world, varve_set(world, entity, f->score, NULL), VARVE_ERR_ARGUMENT, refusal);
    CHECK_FAILS(world, varve_remove(world, entity, f->score), VARVE_ERR_ARGUMENT, refusal);
    CHECK_FAILS(world, varve_remove_all(world, all, f->score), VARVE_ERR_ARGUMENT, refusal);
    CHECK_FAILS(world, varve_resource_set(world, f->score, NULL), VARVE_ERR_ARGUMENT, refusal);
    CHECK_FAILS(world, varve_events_send(world, f->score, NULL), VARVE_ERR_ARGUMENT, refusal);
    CHECK_FAILS(world, varve_system_toggle(world, "game", false), VARVE_ERR_ARGUMENT,
                "'game', which is not local");
    CHECK_REFUSED(world, varve_create(world), VARVE_ERR_BUSY, "from inside a local system");
    CHECK_FAILS(world, varve_destroy(world, entity), VARVE_ERR_BUSY, "from inside a local system");
    CHECK_FAILS(world, varve_destroy_all(world, all), VARVE_ERR_BUSY, "from inside a local system");
    CHECK_FAILS(world, varve_world_clear(world), VARVE_ERR_BUSY, "from inside a local system");
    CHECK_EQ(varve_checksum(world, 0), checksum);
    return VARVE_CONTINUE;
}

WORLD_TEST(local, an_event_that_was_undone_does_not_hide_the_next_equal_one) {
    probe draw = {.event = f->score};
    add_local(f, &draw, (varve_system_desc){.name = "draw"});
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    for (size_t sent = 1; sent <= 3; sent++) {
        CHECK_OK(f->world, varve_events_send(f->world, f->score, NULL));
        CHECK_OK(f->world, varve_undo_commit(stack, "send"));
        CHECK_OK(f->world, varve_step_local(f->world, 1));
        CHECK_EQ(draw.received, sent);
        CHECK_OK(f->world, varve_undo(stack, 0));
        CHECK_OK(f->world, varve_step_local(f->world, 1));
        CHECK_EQ(draw.received, sent);
    }
    varve_undo_destroy(stack);
}

WORLD_TEST(local, an_exclusive_one_changes_what_is_local_and_nothing_else) {
    probe game = {0};
    spawn_scores(f, 3);
    probe_add(f, &game, (varve_system_desc){.name = "game"});
    add_system(
        f,
        (varve_system_desc){
            .name = "meddle", .run = try_everything, .exclusive = true, .local = true, .sends = {f->buffer}});
    CHECK_OK(f->world, varve_step_local(f->world, 0));
    CHECK(varve_count(f->world, f->buffer) == 3 && varve_events_read(f->world, f->buffer, NULL).count == 1);
    CHECK(varve_create(f->world));
}

static varve_verdict defer_both_kinds(varve_context *context, varve_iter *it) {
    const fixture *f = context->user;
    for (size_t i = 0; i < it->count; i++) {
        varve_defer_add(context->commands, it->entities[i], f->health, NULL);
        varve_defer_destroy(context->commands, it->entities[i]);
        varve_defer_add(context->commands, it->entities[i], f->buffer, NULL);
    }
    varve_defer_create(context->commands);
    varve_defer_resource_set(context->commands, f->score, NULL);
    return VARVE_CONTINUE;
}

WORLD_TEST(local, commands_on_simulation_state_are_refused_by_name_and_the_rest_apply) {
    spawn_scores(f, 3);
    add_system(f, (varve_system_desc){.name = "meddle",
                                      .each = defer_both_kinds,
                                      .local = true,
                                      .query.terms = {{f->score, VARVE_READ}}});
    const uint64_t checksum = varve_checksum(f->world, 0);
    CHECK_FAILS(f->world, varve_step_local(f->world, 0), VARVE_ERR_PARTIAL,
                "system 'meddle': a command was dropped: a local system cannot change 'Score'");
    CHECK(varve_count(f->world, f->buffer) == 3 && varve_checksum(f->world, 0) == checksum);
}

static varve_verdict write_resource(varve_context *context) {
    CHECK(!varve_resource_mut(context->world, ((const fixture *)context->user)->score));
    return VARVE_CONTINUE;
}

WORLD_TEST(local, a_pointer_to_write_a_simulated_resource_is_refused) {
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, NULL));
    add_system(f, (varve_system_desc){.name = "meddle", .run = write_resource, .local = true});
    CHECK_FAILS(f->world, varve_step_local(f->world, 0), VARVE_ERR_PARTIAL, "'Score'");
}

static varve_verdict write_resource_range(varve_context *context) {
    CHECK(!varve_resource_mut_range(context->world, *(const varve_component *)context->user, 0, 1));
    return VARVE_CONTINUE;
}

/* A large resource logs its ranges, and a small one is marked whole. */
WORLD_TEST(local, a_pointer_to_write_part_of_a_simulated_resource_is_refused) {
    const size_t sizes[] = {8, 1 << 16};
    for (size_t i = 0; i < 2; i++) {
        varve_component map =
            varve_register(f->world, &(varve_component_desc){.name = "Map", .size = sizes[i]});
        CHECK_OK(f->world, varve_resource_set(f->world, map, NULL));
        CHECK_OK(f->world, varve_system_add(f->world, &(varve_system_desc){.name = "meddle",
                                                                           .run = write_resource_range,
                                                                           .user = &map,
                                                                           .local = true,
                                                                           .exclusive = true}));
        const varve_tick tick = varve_resource_tick(f->world, map);
        CHECK_OK(f->world, varve_step_local(f->world, 0));
        CHECK(strstr(varve_last_error(f->world)->message, "a local system cannot change 'Map'"));
        CHECK(varve_resource_tick(f->world, map) == tick);
        CHECK_OK(f->world, varve_system_remove(f->world, "meddle"));
        CHECK_OK(f->world, varve_unregister(f->world, map));
    }
}

static varve_verdict write_value(varve_context *context) {
    varve_get_mut(context->world, varve_next_entity(context->world, 0),
                  ((const fixture *)context->user)->score);
    return VARVE_CONTINUE;
}

WORLD_TEST(local, a_pointer_to_write_a_simulated_value_is_reported) {
    spawn_scores(f, 1);
    add_system(f,
               (varve_system_desc){.name = "meddle", .run = write_value, .local = true, .exclusive = true});
    CHECK_FAILS(f->world, varve_step_local(f->world, 0), VARVE_ERR_PARTIAL,
                "local system 'meddle' wrote to 'Score'");
}

/* ---- Events of local types ---- */

static varve_verdict click(varve_context *context) {
    varve_context_send(context, ((const fixture *)context->user)->buffer, NULL);
    return VARVE_CONTINUE;
}

WORLD_TEST(local, their_events_arrive_once_and_age_with_no_simulation) {
    probe before = {.event = f->buffer}, after = before, slow = before;
    add_local(f, &before, (varve_system_desc){.name = "before"});
    add_system(f, (varve_system_desc){.name = "click", .run = click, .sends = {f->buffer}, .local = true});
    add_local(f, &after, (varve_system_desc){.name = "after"});
    add_local(f, &slow, (varve_system_desc){.name = "slow", .interval = 10});
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    size_t warm_bytes = 0;
    for (int i = 1; i <= 100; i++) {
        CHECK_OK(f->world, varve_step_local(f->world, 1));
        CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, i % 2 ? VARVE_RESTORE_RETIRE : 0));
        warm_bytes = i == 80 ? f->memory.live_bytes : warm_bytes;
    }
    CHECK(before.received == 99 && after.received == 100 && slow.received == 100);
    CHECK(varve_events_read(f->world, f->buffer, NULL).count == 1 && f->memory.live_bytes == warm_bytes);
    varve_snapshot_destroy(snapshot);
}

/* ---- The blend ---- */

WORLD_TEST(local, the_blend_is_the_hosts_own_remainder_through_any_frame_rate_and_rollback) {
    static const double deltas[] = {1.0 / 144, 1.0 / 60, 1.0 / 25, 1.0 / 61, 0, 1.0 / 240, 1.0 / 30};
    const double tick = 1.0 / 60;
    probe draw = {0};
    add_local(f, &draw, (varve_system_desc){.name = "draw"});
    double lag = 0;
    for (size_t i = 0; i < 200; i++) {
        if (i == 100) {
            fix_step(f, tick);
        }
        const double delta = deltas[i * i / 3 % LENGTH(deltas)];
        for (lag += delta; lag >= tick - 1e-12; lag -= tick) {
            varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
            CHECK_OK(f->world, varve_step_simulation(f->world, tick));
            CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
            CHECK_OK(f->world, varve_step_simulation(f->world, tick));
            varve_snapshot_destroy(snapshot);
        }
        CHECK_OK(f->world, varve_step_local(f->world, delta));
        check_context("frame %zu", i);
        CHECK(varve_schedule_clock(f->world).frame == 0 || fabs(draw.last.blend - lag / tick) < 1e-4);
    }
}

WORLD_TEST(local, the_blend_runs_from_a_step_and_waits_at_the_next) {
    probe draw = {0};
    add_local(f, &draw, (varve_system_desc){.name = "draw"});
    CHECK_OK(f->world, varve_step_simulation(f->world, 1));
    for (int i = 1; i <= 6; i++) {
        CHECK_OK(f->world, varve_step_local(f->world, 0.25));
        CHECK(draw.last.blend == fminf(0.25F * (float)i, 1));
    }
}

WORLD_TEST(local, with_one_delta_for_both_halves_the_blend_is_the_simulations) {
    probe draw = {0}, render = {0};
    add_local(f, &draw, (varve_system_desc){.name = "draw"});
    probe_add(f, &render, (varve_system_desc){.name = "render"});
    step_frames(f, 1, 0.375);
    CHECK(draw.last.blend == 1);
    fix_step(f, 1);
    for (int i = 0; i < 12; i++) {
        if (i == 5) {
            CHECK_OK(f->world, varve_step_local(f->world, 3)); /* a pause */
        }
        CHECK_OK(f->world, varve_step_simulation(f->world, 0.375));
        CHECK_OK(f->world, varve_step_local(f->world, 0.375));
        CHECK(draw.last.blend == render.last.blend);
    }
}
