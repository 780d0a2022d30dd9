/* Each allocation of a load, a reload and an unload fails in turn, and so does each copy hook. */
#include "tests/serialize/module/game.h"

enum {
    GOLD,
    UNIT,
    HANDLE,
    CARGO,
    FRESH,
    ROWS = 12
};

typedef struct stage {
    fixture f;
    game old, next;
    varve_entity entities[ROWS];
} stage;

static void hear_nothing(const varve_stack_change *change, void *user) {
    (void)change;
    game_note(user, "heard");
}

static void declare(game *g, varve_world *world) {
    varve_system_desc system = game_system(g, "think");
    const varve_observer_desc observer = game_observer(g, g->ids[GOLD]);
    const varve_behaviour_desc behaviour = game_behaviour(g, g->ids[UNIT]);
    system.phase = g->types[FRESH].name ? "late" : "early";
    system.sends[0] = g->ids[GOLD];
    system.receives[0] = g->ids[FRESH];
    varve_phase_add(world, system.phase, VARVE_PHASE_UPDATE);
    varve_system_add(world, &system);
    varve_observe(world, &observer);
    varve_behaviour_set(world, &behaviour);
    varve_stack_set_rules(world, varve_stack_component(world), NULL);
    varve_stack_listen(world, &(varve_stack_listener_desc){.callback = hear_nothing, .user = g});
    if (g->types[FRESH].name) {
        varve_behaviour_set(world, &(varve_behaviour_desc){.component = g->ids[FRESH]});
        varve_behaviour_set(world, &(varve_behaviour_desc){.component = g->ids[CARGO]});
    }
}

static void open_stage(stage *s, size_t chunk_size) {
    fixture_open(&s->f, chunk_size);
    s->old = (game){.types = {narrow_number("Gold", 0), old_unit(), narrow_number("Handle", VARVE_LOCAL),
                              game_owned(&s->old, &s->f.tokens, false)},
                    .declare = declare};
    s->old.tokens = &s->f.tokens;
    s->next = (game){.types = {wide_number("Gold", VARVE_TRACK_ROWS), new_unit(),
                               wide_number("Handle", VARVE_LOCAL), game_owned(&s->next, &s->f.tokens, true),
                               narrow_number("Fresh", 0)},
                     .declare = declare};
    s->next.tokens = &s->f.tokens;
}

static void fill_stage(stage *s) {
    varve_world *world = s->f.world;
    const varve_component *ids = s->old.ids;
    CHECK_OK(world, game_load(world, &s->old));
    for (int32_t i = 0; i < ROWS; i++) {
        const OldUnit unit = {.hp = (int16_t)i, .title = {.text = "private"}};
        const varve_value values[] = {
            {ids[UNIT], &unit}, {ids[HANDLE], &i}, {ids[CARGO], &(Owned){.value = i}}, {ids[GOLD], &i}};
        s->entities[i] = varve_spawn(world, values, 2 + (size_t)i % 3);
    }
    CHECK_OK(world, varve_detach(world, s->entities[1], ids[CARGO]));
    CHECK_OK(world, varve_resource_set(world, ids[CARGO], NULL));
    CHECK_OK(world, varve_resource_set(world, ids[UNIT], &(OldUnit){.title = {.text = "general"}}));
    CHECK_OK(world, varve_events_send(world, ids[GOLD], NULL));
    CHECK_OK(world, varve_scene_set_root(world, s->entities[0]));
    CHECK_OK(world, varve_simulation_begin(world));
    game_take(&s->old);
}

/* The build is the one that runs, and its values are whole. */
static void check_running(stage *s, game *g) {
    varve_world *world = s->f.world;
    CHECK_OK(world, varve_step(world, 1));
    varve_spawn(world, &(varve_value){g->ids[GOLD], NULL}, 1);
    CHECK_TEXT(game_take(g), "run 0 notice");
    for (int32_t i = 0; i < ROWS; i++) {
        const void *unit = varve_get(world, s->entities[i], g->ids[UNIT]);
        const void *handle = varve_get(world, s->entities[i], g->ids[HANDLE]);
        CHECK_EQ(g == &s->old ? ((const OldUnit *)unit)->hp : ((const NewUnit *)unit)->health, i);
        CHECK_EQ(g == &s->old ? *(const int32_t *)handle : ((const Wide *)handle)->number, i);
    }
}

typedef enum fault {
    ONE_ALLOCATION,
    ALL_ALLOCATIONS,
    ONE_COPY
} fault;

/* False once the fault comes too late to be met. */
static bool reload_with_fault(size_t chunk_size, fault kind, size_t nth) {
    stage s;
    open_stage(&s, chunk_size);
    fill_stage(&s);
    varve_world *world = s.f.world;
    const uint64_t before = portrait(world), checksum = varve_checksum(world, 0);
    const size_t live = s.f.tokens.live;
    if (kind == ONE_COPY) {
        s.f.tokens.failing_copy = s.f.tokens.copies + nth;
    } else {
        (kind == ONE_ALLOCATION ? counter_fail_at : counter_fail_from)(&s.f.memory, nth);
    }
    varve_file_report report;
    const varve_status status =
        varve_module_load(world, &(varve_module_desc){"game", game_setup, &s.next}, &report);
    const bool was_met = counter_recover(&s.f.memory) > 0 || status != VARVE_OK;
    s.f.tokens.failing_copy = 0;
    CHECK_VALID(world);
    if (status == VARVE_OK || status == VARVE_ERR_PARTIAL) {
        s.old.is_closed = true;
        CHECK(report.note_count > 0);
        check_running(&s, &s.next);
    } else {
        s.next.is_closed = true;
        CHECK_EQ(status, VARVE_ERR_MEMORY);
        CHECK(report.note_count == 0 && !varve_lookup(world, "Fresh").id);
        CHECK(portrait(world) == before && varve_checksum(world, 0) == checksum);
        CHECK_EQ(s.f.tokens.live, live);
        check_running(&s, &s.old);
        game_replace(world, &s.old, &s.next);
    }
    varve_file_report_release(&report);
    fixture_close(&s.f);
    return was_met;
}

Test(module_memory, a_reload_is_all_or_nothing) {
    const size_t chunk_sizes[] = {TINY_CHUNK, 0};
    for (size_t i = 0; i < LENGTH(chunk_sizes); i++) {
        for (fault kind = ONE_ALLOCATION; kind <= ONE_COPY; kind++) {
            size_t nth = 0;
            do {
                check_context("chunk size %zu, fault %d, number %zu", chunk_sizes[i], (int)kind, ++nth);
            } while (reload_with_fault(chunk_sizes[i], kind, nth));
            CHECK_LE(10, nth);
        }
    }
}

Test(module_memory, a_first_load_and_an_unload_are_all_or_nothing) {
    size_t nth = 0;
    for (bool was_met = true; was_met;) {
        check_context("allocation %zu", ++nth);
        stage s;
        open_stage(&s, 0);
        varve_world *world = s.f.world;
        counter_fail_at(&s.f.memory, nth);
        varve_status status = game_load(world, &s.next);
        const bool is_loaded = status == VARVE_OK;
        status = is_loaded ? varve_module_unload(world, "game") : status;
        was_met = counter_recover(&s.f.memory) > 0;
        CHECK_EQ(status, was_met ? VARVE_ERR_MEMORY : VARVE_OK);
        CHECK_EQ(varve_module_is_loaded(world, "game"), is_loaded && was_met);
        CHECK_EQ(varve_lookup(world, "Cargo").id != 0, is_loaded);
        s.next.is_closed = !varve_module_is_loaded(world, "game");
        CHECK_OK(world, varve_step(world, 1));
        CHECK_TEXT(game_take(&s.next), s.next.is_closed ? "" : "run");
        fixture_close(&s.f);
    }
    CHECK_LE(30, nth);
}
