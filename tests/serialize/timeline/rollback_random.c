/* Seeded games with rollbacks. Each entity's Score is a serial number, which says what thing it is. Its local
 * Mesh is made for that thing, so a mesh that is lost, or that strays to another thing, shows. */
#include "tests/support/fixture.h"
#include "tools/demo/random.h"

typedef struct game {
    fixture f;
    varve_component mesh;
    demo_random random;
    int32_t last_serial;
    size_t meshes_made;
    size_t meshes_mourned; /* of which an observer heard the end */
} game;

static int32_t serial_of(const game *g, varve_entity entity) {
    return ((const Score *)varve_get(g->f.world, entity, g->f.score))->points;
}

static uint64_t identify(const varve_world *world, varve_entity entity, void *user) {
    (void)world;
    return (uint64_t)serial_of(user, entity);
}

static void mourn(const varve_notice *notice, void *user) {
    game *g = user;
    CHECK(owned_is_live(&g->f.tokens, varve_get(notice->world, notice->entity, g->mesh)));
    g->meshes_mourned++;
}

static void game_open(game *g, uint64_t seed) {
    *g = (game){.random = {seed}};
    fixture_open(&g->f, seed % 2 ? SMALL_CHUNK : 0);
    varve_component_desc mesh = owned_desc(&g->f.tokens, "Mesh");
    mesh.flags = VARVE_LOCAL;
    mesh.copy = NULL;
    g->mesh = varve_register(g->f.world, &mesh);
    varve_observe(g->f.world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_REMOVE, .component = g->mesh, .callback = mourn, .user = g});
}

static void check_meshes(const game *g) {
    for (varve_entity entity = 0; (entity = varve_next_entity(g->f.world, entity));) {
        const Owned *mesh = varve_get(g->f.world, entity, g->mesh);
        CHECK(!mesh || mesh->value == serial_of(g, entity));
    }
    CHECK_EQ(g->meshes_made - g->meshes_mourned, g->f.tokens.live);
    CHECK_EQ(varve_count(g->f.world, g->mesh) + varve_rollback_parked_count(g->f.world), g->f.tokens.live);
}

/* Gives a mesh to each entity that has none, and returns how many those were. */
static size_t draw(game *g) {
    const size_t before = g->meshes_made;
    for (varve_entity entity = 0; (entity = varve_next_entity(g->f.world, entity));) {
        if (!varve_has(g->f.world, entity, g->mesh)) {
            const Owned mesh = owned_make(&g->f.tokens, serial_of(g, entity));
            CHECK_OK(g->f.world, varve_add(g->f.world, entity, g->mesh, &mesh));
            g->meshes_made++;
        }
    }
    return g->meshes_made - before;
}

/* ---- A shooter whose guesses are always right ---- */

static void shoot(game *g, uint64_t frame) {
    varve_world *world = g->f.world;
    demo_random random = {frame};
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        const uint32_t fate = demo_random_below(&random, 20);
        if (fate < 2) {
            CHECK_OK(world,
                     fate ? varve_destroy(world, entity) : varve_set(world, entity, g->f.frozen, NULL));
        }
    }
    for (int32_t shot = 0; shot < 8; shot++) {
        const varve_value values[] = {{g->f.score, &(Score){(int32_t)frame * 8 + shot}}, {g->f.enemy, NULL}};
        CHECK(varve_spawn(world, values, 1 + (size_t)shot % 2));
    }
}

/* Returns how many meshes the rollbacks lost. */
static size_t play_shooter(bool parks) {
    game g;
    game_open(&g, 1);
    varve_world *world = g.f.world;
    varve_history *history =
        varve_history_create(world, &(varve_history_desc){.max_frames = 10, .checksums = true});
    size_t lost = 0;
    CHECK_OK(world, varve_history_record(history, 0));
    for (uint64_t present = 1; present <= 120; present++) {
        shoot(&g, present - 1);
        CHECK_OK(world, varve_history_record(history, present));
        draw(&g);
        const uint64_t checksum = varve_checksum(world, 0), depth = demo_random_below(&g.random, 9);
        CHECK(!parks || varve_rollback_begin(world, NULL) == VARVE_OK);
        const uint64_t wrong = depth < present ? present - depth : 0;
        CHECK_OK(world, varve_history_restore(history, wrong, VARVE_RESTORE_NOTIFY));
        for (uint64_t frame = wrong; frame < present; frame++) {
            shoot(&g, frame);
            CHECK_OK(world, varve_history_record(history, frame + 1));
        }
        CHECK(!parks || varve_rollback_end(world) == VARVE_OK);
        CHECK_EQ(varve_checksum(world, 0), checksum);
        check_meshes(&g);
        lost += draw(&g);
    }
    varve_history_destroy(history);
    fixture_close(&g.f);
    return lost;
}

Test(rollback, that_ends_in_the_same_world_loses_no_local_value) {
    CHECK(play_shooter(false) > 1000);
    CHECK_EQ(play_shooter(true), 0);
}

/* ---- Jumping between branches and worlds ---- */

static void change(game *g, varve_world *world) {
    const varve_entity entity = varve_entity_at(world, 1 + demo_random_below(&g->random, 8));
    if (!entity) {
        CHECK(varve_spawn(world, &(varve_value){g->f.score, &(Score){++g->last_serial}}, 1));
    } else if (demo_random_below(&g->random, 3) == 0) {
        CHECK_OK(world, varve_destroy(world, entity));
    } else {
        CHECK_OK(world, varve_set(world, entity, g->f.frozen, NULL));
    }
}

/* Restores any snapshots, and then the present again: each entity must end up with the very mesh it had. */
static void make_a_round_trip(game *g, varve_snapshot *const *saves, size_t save_count) {
    varve_world *world = g->f.world;
    uint32_t tokens[16] = {0};
    CHECK_OK(world, varve_rollback_end(world));
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        const Owned *mesh = varve_get(world, entity, g->mesh);
        tokens[varve_slot(entity)] = mesh ? mesh->token : 0;
    }
    varve_snapshot *present = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_rollback_begin(world, &(varve_rollback_desc){identify, g, true}));
    for (int jump = 0; jump < 3; jump++) {
        CHECK_OK(world,
                 varve_snapshot_restore(world, saves[demo_random_below(&g->random, (uint32_t)save_count)],
                                        VARVE_RESTORE_NOTIFY));
        draw(g);
    }
    CHECK_OK(world, varve_snapshot_restore(world, present, VARVE_RESTORE_NOTIFY));
    CHECK_OK(world, varve_rollback_reclaim(world));
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        const Owned *mesh = varve_get(world, entity, g->mesh);
        CHECK(!tokens[varve_slot(entity)] || (mesh && mesh->token == tokens[varve_slot(entity)]));
    }
    varve_snapshot_destroy(present);
}

static void wander(game *g, varve_world *server, varve_snapshot **saves, size_t save_count) {
    varve_world *world = g->f.world;
    varve_snapshot **save = &saves[demo_random_below(&g->random, (uint32_t)save_count)];
    const uint32_t choice = demo_random_below(&g->random, 20);
    if (choice < 8) {
        change(g, choice < 6 ? world : server);
    } else if (choice < 11) {
        varve_snapshot_destroy(*save);
        *save = varve_snapshot_take(choice < 10 ? world : server, 0);
    } else if (choice < 14) {
        CHECK_OK(world, varve_snapshot_restore(world, *save, VARVE_RESTORE_NOTIFY));
    } else if (choice < 17) {
        draw(g);
    } else if (choice < 19) {
        CHECK_OK(world, varve_rollback_reclaim(world));
    } else {
        make_a_round_trip(g, saves, save_count);
    }
}

Test(rollback, passes_no_value_to_another_thing_whatever_is_restored) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        game g;
        game_open(&g, seed);
        varve_world *server = fixture_twin(&g.f);
        varve_snapshot *saves[5];
        for (size_t i = 0; i < LENGTH(saves); i++) {
            saves[i] = varve_snapshot_take(g.f.world, 0);
        }
        CHECK_OK(g.f.world, varve_rollback_begin(g.f.world, &(varve_rollback_desc){identify, &g, true}));
        for (int step = 0; step < 500; step++) {
            check_context("seed %d, step %d", (int)seed, step);
            wander(&g, server, saves, LENGTH(saves));
            check_meshes(&g);
        }
        for (size_t i = 0; i < LENGTH(saves); i++) {
            varve_snapshot_destroy(saves[i]);
        }
        varve_world_destroy(server);
        fixture_close(&g.f);
    }
}
