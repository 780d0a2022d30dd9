/* What strings and lists cost a history or an undo stack. */
#include "tests/support/bulky.h"
#include "tests/support/sample.h"
#include "tools/demo/random.h"

enum {
    COUNT = 200,
    STEPS = 1000,
    BUDGET = 2 << 20,
    WARM_FRAMES = 300,
};

typedef struct game {
    fixture f;
    demo_random random;
    varve_component route;
    varve_entity walkers[COUNT]; /* each has a name and a Route */
    varve_entity sparks[COUNT];  /* these own nothing */
} game;

static void open_game(game *g) {
    static uint32_t steps[STEPS];
    fixture_open(&g->f, 0);
    varve_world *world = g->f.world;
    g->random.state = 1;
    g->route = varve_register(world, &route_desc);
    const varve_column columns[] = {{g->route, &(Route){.steps = {steps, STEPS, 0}}, 0},
                                    {VARVE_NAME, &(varve_string){.text = "walker"}, 0},
                                    {g->f.health, NULL, 0}};
    CHECK_OK(world, varve_spawn_many(world, columns, LENGTH(columns), COUNT, g->walkers));
    spawn_numbered(world, g->f.health, COUNT, g->sparks);
}

static varve_entity any_walker(game *g) {
    return g->walkers[demo_random_below(&g->random, COUNT)];
}

static void change_an_item(game *g) {
    ++*(uint32_t *)((Route *)varve_get_mut(g->f.world, any_walker(g), g->route))->steps.items;
}

/* ---- Budgets ---- */

Test(owned_memory, max_bytes_bounds_the_lists_that_a_history_holds) {
    game g;
    open_game(&g);
    const size_t before = g.f.memory.live_bytes;
    varve_history *history = varve_history_create(g.f.world, &(varve_history_desc){.max_bytes = BUDGET});
    for (uint64_t frame = 0; frame < 1500; frame++) {
        change_an_item(&g);
        CHECK_OK(g.f.world, varve_history_record(history, frame));
        CHECK_LE(varve_history_measure(history).bytes, BUDGET);
        CHECK_LE(g.f.memory.live_bytes - before, BUDGET * 3 / 2); /* with its spare memory */
    }
    const varve_history_stats stats = varve_history_measure(history);
    CHECK_LE(COUNT * STEPS * sizeof(uint32_t), stats.bytes);
    CHECK(stats.frame_count > 150 && stats.frame_count < 350);
    varve_history_destroy(history);
    fixture_close(&g.f);
}

Test(owned_memory, max_bytes_bounds_the_lists_that_an_undo_stack_holds) {
    game g;
    open_game(&g);
    const size_t before = g.f.memory.live_bytes;
    varve_undo_stack *stack = varve_undo_create(g.f.world, &(varve_undo_desc){.max_bytes = BUDGET});
    for (int i = 0; i < 1500; i++) {
        change_an_item(&g);
        CHECK_OK(g.f.world, varve_undo_commit(stack, "edit"));
        CHECK_LE(varve_undo_measure(stack).bytes, BUDGET);
        CHECK_LE(g.f.memory.live_bytes - before, BUDGET * 9 / 8);
    }
    CHECK(varve_undo_measure(stack).undo_count > 150 && varve_undo_measure(stack).undo_count < 350);
    varve_undo_destroy(stack);
    fixture_close(&g.f);
}

/* ---- A warm history ---- */

/* Walkers are hurt and change tables, and sparks come and go. No string or list changes. */
static void stir(game *g, uint64_t frame) {
    fixture *f = &g->f;
    for (int i = 0; i < 3; i++) {
        write_number(f->world, any_walker(g), f->health, (int32_t)frame);
        const varve_entity walker = any_walker(g);
        CHECK_OK(f->world, varve_has(f->world, walker, f->frozen)
                               ? varve_remove(f->world, walker, f->frozen)
                               : varve_add(f->world, walker, f->frozen, NULL));
        const uint32_t slot = varve_slot(g->sparks[demo_random_below(&g->random, COUNT)]);
        CHECK_OK(f->world, varve_destroy(f->world, varve_entity_at(f->world, slot)));
        spawn_number(f->world, f->health, 0);
    }
}

/* Plays frames, and rolls back three of every ten. Returns the most allocations that a record made, and that
 * a restore did, once the history was warm. */
typedef struct allocations {
    size_t record, restore;
} allocations;

static void raise_to(size_t *most, size_t count) {
    *most = count > *most ? count : *most;
}

static allocations play(void (*change)(game *g)) {
    game g;
    allocations most = {0};
    open_game(&g);
    varve_history *history =
        varve_history_create(g.f.world, &(varve_history_desc){.max_frames = 16, .checksums = true});
    for (uint64_t turn = 1, frame = 0; turn < 4 * WARM_FRAMES; turn++) {
        stir(&g, ++frame);
        change(&g);
        size_t before = g.f.memory.allocations;
        CHECK_OK(g.f.world, varve_history_record(history, frame));
        raise_to(&most.record, turn > WARM_FRAMES ? g.f.memory.allocations - before : 0);
        if (turn % 10 == 0) {
            before = g.f.memory.allocations;
            CHECK_OK(g.f.world, varve_history_restore(history, frame -= 3, 0));
            raise_to(&most.restore, turn > WARM_FRAMES ? g.f.memory.allocations - before : 0);
            CHECK_EQ(varve_checksum(g.f.world, 0), varve_history_checksum(history, frame));
        }
    }
    varve_history_destroy(history);
    fixture_close(&g.f);
    return most;
}

static void ask_for_every_route(game *g) {
    for (varve_iter it = varve_query_iter(QUERY(g->f.world, {g->route, VARVE_WRITE})); varve_next(&it);) {
        CHECK(varve_write(&it, 0) != NULL);
    }
}

static void rename_one(game *g) {
    static const char *const names[] = {"a", "runner", "the one who walks behind the others"};
    const varve_entity walker = any_walker(g);
    const varve_string name = {.text = names[demo_random_below(&g->random, LENGTH(names))]};
    CHECK_OK(g->f.world, varve_set(g->f.world, walker, VARVE_NAME, &name));
    change_an_item(g);
}

Test(owned_memory, a_warm_history_allocates_nothing_for_names_and_lists_that_stay_as_they_are) {
    const allocations most = play(ask_for_every_route);
    CHECK_EQ(most.record, 0);
    CHECK_EQ(most.restore, 0);
}

Test(owned_memory, a_warm_history_allocates_at_most_once_for_each_that_changed) {
    const allocations most = play(rename_one);
    CHECK_LE(most.record, 2);
    CHECK_LE(most.restore, 3 * 2);
}

/* ---- Frames that are lent ---- */

Test(owned_memory, a_retained_frame_outlives_its_place_in_the_ring_the_history_and_the_world) {
    game g;
    open_game(&g);
    varve_history *history =
        varve_history_create(g.f.world, &(varve_history_desc){.max_frames = 2, .checksums = true});
    CHECK_OK(g.f.world, varve_history_record(history, 0));
    const uint64_t checksum = varve_history_checksum(history, 0);
    varve_snapshot *kept = varve_snapshot_retain(varve_history_snapshot(history, 0));
    for (uint64_t frame = 1; frame < 50; frame++) {
        stir(&g, frame);
        rename_one(&g);
        CHECK_OK(g.f.world, varve_history_record(history, frame));
    }
    CHECK(!varve_history_has(history, 0));
    varve_history_destroy(history);
    CHECK_OK(g.f.world, varve_snapshot_restore(g.f.world, kept, 0));
    CHECK_EQ(varve_checksum(g.f.world, 0), checksum);
    varve_world_destroy(g.f.world);
    g.f.world = NULL;
    CHECK_EQ(varve_snapshot_checksum(kept, 0), checksum);
    CHECK_TEXT(((const varve_string *)varve_snapshot_get(kept, g.walkers[0], "varve.Name"))->text, "walker");
    varve_snapshot_destroy(kept);
    fixture_close(&g.f);
}
