/* A first snapshot that is prepared piece by piece, while the world runs on. */
#include "serialize/snapshot/head_start.h"
#include "tests/support/fixture.h"

enum {
    SLOTS = 200
};

typedef struct Map { /* saved in pages */
    uint8_t tiles[20000];
} Map;

typedef struct game {
    fixture *f;
    uint64_t random;
    varve_component mark, note, map;
    varve_snapshot *kept;
} game;

static uint32_t draw(game *g, uint32_t limit) {
    g->random = g->random * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(g->random >> 33) % limit;
}

static void register_note(game *g) {
    typedef struct Note {
        varve_string text;
    } Note;
    g->note = VARVE_COMPONENT_WITH(g->f->world, VARVE_SPARSE, Note, VARVE_FIELD(Note, text, VARVE_STRING));
}

static void change_an_entity(game *g) {
    static const char *const words[] = {"\"oak\"", "\"ash\"", "\"elm\""};
    varve_world *world = g->f->world;
    const varve_entity entity = varve_entity_at(world, 1 + draw(g, SLOTS));
    const varve_component plain[] = {g->f->position, g->f->score, g->f->owned, g->mark, g->note, VARVE_NAME};
    const uint32_t choice = draw(g, 16);
    if (!entity) {
        varve_spawn(world, &(varve_value){g->f->health, NULL}, 1);
    } else if (choice == 0) {
        varve_destroy(world, entity);
    } else if (choice == 1) {
        varve_set_parent(world, entity, varve_entity_at(world, 1 + draw(g, SLOTS)));
    } else if (choice < 4) {
        varve_remove(world, entity, plain[draw(g, LENGTH(plain))]);
    } else if (choice < 7) {
        varve_set(world, entity, plain[draw(g, LENGTH(plain))], NULL);
    } else if (choice < 9) {
        varve_set(world, entity, g->f->health, &(Health){(int32_t)draw(g, 1000)});
    } else if (choice < 12) {
        varve_set_name(world, entity, words[draw(g, LENGTH(words))]);
    } else if (choice < 14) {
        varve_set(world, entity, g->note, NULL);
        CHECK_OK(world, varve_field_parse(world, entity, "Note.text", words[draw(g, LENGTH(words))]));
    } else {
        const varve_entity holder = varve_entity_at(world, 1 + 50 * draw(g, 3));
        const uint32_t offset = draw(g, sizeof(Map));
        if (holder &&
            (varve_has(world, holder, g->map) || varve_set(world, holder, g->map, NULL) == VARVE_OK)) {
            ++*(uint8_t *)varve_get_mut_range(world, holder, g->map, offset, 1);
        }
    }
}

/* It leaves the world with no base, though `kept` may live on. */
static void restore_from_elsewhere(fixture *f) {
    varve_world *other = fixture_twin(f);
    varve_snapshot *own = varve_snapshot_take(f->world, 0);
    CHECK_OK(other, varve_snapshot_restore(other, own, 0));
    varve_snapshot *foreign = varve_snapshot_take(other, 0);
    varve_snapshot_destroy(own);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, foreign, 0));
    varve_snapshot_destroy(foreign);
    varve_world_destroy(other);
}

static void change_the_world(game *g) {
    varve_world *world = g->f->world;
    const uint32_t choice = draw(g, 200);
    if (choice < 4) {
        varve_snapshot_destroy(g->kept);
        g->kept = varve_snapshot_take(world, choice == 0 ? VARVE_SNAPSHOT_FULL : VARVE_SNAPSHOT_VERIFY);
        CHECK(g->kept != NULL);
    } else if (choice < 8) {
        CHECK_OK(world, varve_world_compact(world));
    } else if (choice < 30) {
        varve_checksum(world, 0);
    } else if (choice == 30 && !g->kept) {
        for (varve_entity each = 0; (each = varve_next_entity(world, each));) {
            varve_remove(world, each, g->note);
        }
        CHECK_OK(world, varve_unregister(world, g->note));
        register_note(g);
    } else if (choice == 31) {
        varve_world *other = fixture_twin(g->f);
        varve_create(other);
        CHECK_OK(world, varve_world_swap(world, other));
        CHECK_VALID(world);
        CHECK_OK(world, varve_world_swap(world, other));
        varve_world_destroy(other);
    } else if (choice == 32 || (choice < 60 && g->kept)) {
        restore_from_elsewhere(g->f);
    } else if (choice > 190 && g->kept) {
        if (choice % 2) {
            CHECK_OK(world, varve_snapshot_restore(world, g->kept, 0));
        }
        varve_snapshot_destroy(g->kept);
        g->kept = NULL;
    }
}

static void check_diff(const game *g) {
    varve_diff *live = varve_diff_to_world(g->kept, g->f->world, 0);
    varve_snapshot *now = varve_snapshot_take(g->f->world, 0);
    varve_diff *saved = varve_diff_snapshots(g->kept, now, 0, NULL);
    CHECK(live && saved);
    CHECK_EQ(varve_diff_count(live), varve_diff_count(saved));
    varve_diff_destroy(live);
    varve_diff_destroy(saved);
    varve_snapshot_destroy(now);
}

/* A new world has nothing cached, so its checksum says what the snapshot really holds. */
static void check_take(fixture *f) {
    varve_snapshot *snapshot = varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY);
    varve_world *copy = fixture_twin(f);
    CHECK(snapshot != NULL);
    CHECK_VALID(f->world);
    CHECK_OK(copy, varve_snapshot_restore(copy, snapshot, 0));
    CHECK_EQ(varve_checksum(copy, 0), varve_checksum(f->world, 0));
    varve_snapshot *full = varve_snapshot_take(f->world, VARVE_SNAPSHOT_FULL);
    CHECK_EQ(varve_snapshot_measure(snapshot).table_count, varve_snapshot_measure(full).table_count);
    varve_snapshot_destroy(full);
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(copy);
}

static game open_game(fixture *f) {
    game g = {.f = f, .random = f->chunk_size};
    g.mark = varve_register(f->world, &(varve_component_desc){.name = "Mark", .flags = VARVE_SPARSE});
    g.map = VARVE_COMPONENT_WITH(f->world, VARVE_SPARSE, Map, VARVE_ARRAY(Map, tiles, VARVE_U8));
    register_note(&g);
    for (int i = 0; i < 4 * SLOTS; i++) {
        change_an_entity(&g);
    }
    return g;
}

WORLD_TEST(head_start, gives_a_true_snapshot_whatever_happens_between_steps) {
    game g = open_game(f);
    for (int round = 0; round < 12; round++) {
        varve_head_start start = {0};
        const uint32_t steps = draw(&g, 150);
        for (uint32_t step = 0; step < steps && (g.kept || !varve_head_start_is_done(&start, f->world));
             step++) {
            check_context("round %d, step %u", round, (unsigned)step);
            CHECK(varve_head_start_step(&start, f->world, 0));
            for (uint32_t i = draw(&g, 12); i > 0; i--) {
                change_an_entity(&g);
            }
            change_the_world(&g);
            CHECK_VALID(f->world);
        }
        if (g.kept) {
            check_diff(&g);
        }
        check_take(f);
        varve_head_start_discard(&start);
        varve_snapshot_destroy(g.kept);
        g.kept = NULL;
    }
}

WORLD_TEST(head_start, leaves_the_take_nothing_to_copy_though_memory_runs_out_on_the_way) {
    open_game(f);
    varve_head_start start = {0};
    size_t steps = 0;
    for (; !varve_head_start_is_done(&start, f->world); steps++) {
        bool succeeded = false;
        for (size_t nth = 1; !succeeded; nth += 1 + nth / 4) {
            counter_fail_at(&f->memory, nth);
            succeeded = varve_head_start_step(&start, f->world, 0);
            CHECK(counter_recover(&f->memory) > 0 || succeeded);
        }
    }
    CHECK_LE(10, steps);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_head_start_discard(&start);
    CHECK_EQ(varve_snapshot_measure(snapshot).copied_bytes, 0);
    check_take(f);
    CHECK(varve_head_start_is_done(&start, f->world));
    varve_snapshot_destroy(snapshot);
}
